"""Experiments as a tree of text: one line a step, which is indented only where the way forks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from textwrap import wrap
from typing import NamedTuple

from imblint.core.picture import Gap, Node, Picture
from imblint.reports.pictures import wording
from imblint.reports.terminal import Terminal, columns, printable

PIPED_WIDTH = 120
_KIND_WIDTH = len("remedy ")
_NARROWEST = 30


class _Row(NamedTuple):
    lead: str
    below: str
    """The lead of the lines that continue it."""
    node: Node


def render(picture: Picture, terminal: Terminal) -> str:
    numbers: dict[tuple[str, str], int] = {}
    for gap in picture.gaps:
        numbers.setdefault((gap.cause, gap.advice), len(numbers) + 1)
    tree = _Tree(terminal, numbers)
    blocks = [
        list(tree.program(programs, [experiment.root for experiment in experiments]))
        for programs, experiments in groupby(picture.experiments, lambda one: one.programs)
    ]
    if not picture.coverage.trainings:
        blocks.insert(0, [wording.NOTHING_TRAINED])
    blocks += [list(tree.other_findings(picture)), list(tree.gaps(picture.gaps))]
    return "\n".join("\n".join(block) + "\n" for block in blocks if block)


def _rows(node: Node, lead: str, below: str) -> Iterator[_Row]:
    yield _Row(lead, below, node)
    for child in node.children:
        if len(node.children) == 1:
            yield from _rows(child, below, below)
        elif child is node.children[-1]:
            yield from _rows(child, f"{below}└─ ", f"{below}   ")
        else:
            yield from _rows(child, f"{below}├─ ", f"{below}│  ")


def _without_repeats(root: Node) -> Node:
    """A model that is scored just as the one before it says so in one line."""
    last: list[object] = []

    def shortened(node: Node) -> Node:
        if node.kind != "model":
            return node._replace(children=tuple(map(shortened, node.children)))
        steps = list(node.walk())[1:]
        said = [(*step[:3], {f.code for f in step.findings}) for step in steps]
        is_repeat = len(steps) > 1 and said == last
        last[:] = said if steps else last
        findings = tuple(finding for step in steps for finding in step.findings)
        above = Node("score", (), "as above", steps[-1].spans if steps else (), findings)
        return node._replace(children=(above,)) if is_repeat else node

    return shortened(root)


def _text(node: Node) -> str:
    return printable(f"{wording.names(node)}  {node.detail}".strip())


class _Tree:
    def __init__(self, terminal: Terminal, numbers: dict[tuple[str, str], int]) -> None:
        self._terminal, self._paint, self._numbers = terminal, terminal.paint, numbers

    def program(self, programs: tuple[str, ...], roots: list[Node]) -> Iterator[str]:
        yield self._paint(printable(wording.listed(programs, 3)), "strong")
        home = programs[0] if len(programs) == 1 else None
        rows = [row for root in roots for row in _rows(_without_repeats(root), "  ", "  ")]
        places = [printable(wording.place(row.node, home)) for row in rows]
        widest = max(len(row.lead) + _KIND_WIDTH + columns(_text(row.node)) for row in rows)
        room = (self._terminal.width or PIPED_WIDTH) - max(map(columns, places)) - 3
        for row, place in zip(rows, places, strict=True):
            if any(row.node.spans is root.spans for root in roots[1:]):
                yield ""
            yield from self._step(row, place, min(widest, room))

    def _step(self, row: _Row, place: str, edge: int) -> Iterator[str]:
        paint, node = self._paint, row.node
        room = edge - len(row.lead) - _KIND_WIDTH
        first, *rest = wrap(_text(node), max(room, _NARROWEST), break_on_hyphens=False) or [""]
        names, space, detail = first.partition("  ")
        yield (
            paint(row.lead + node.kind.ljust(_KIND_WIDTH), "margin")
            + f"{paint(names, 'strong')}{space}{detail}{' ' * (room - columns(first))}  "
            + paint(place, "faint")
        )
        # The line down to a fork runs on beside whatever this step adds.
        stem = "│" if len(node.children) > 1 else ""
        indent = paint(row.below + stem.ljust(_KIND_WIDTH), "margin")
        yield from (indent + printable(line) for line in rest)
        if marks := list(self._marks(node)):
            yield f"{indent}^ {', '.join(marks)}"

    def _marks(self, node: Node) -> Iterator[str]:
        for finding in wording.gravest_of_each_rule(node.findings):
            yield self._paint(f"{finding.severity} {finding.code} {finding.name}", finding.severity)
        for number in sorted({self._numbers[gap.cause, gap.advice] for gap in node.gaps}):
            yield self._paint(f"gap {number}", "gap")

    def other_findings(self, picture: Picture) -> Iterator[str]:
        if picture.other_findings:
            yield self._paint("Other findings", "strong")
        by_rule = defaultdict(list)
        for finding in picture.other_findings:
            by_rule[finding.severity, finding.code, finding.name].append(
                wording.where(finding.span)
            )
        for (severity, code, name), places in by_rule.items():
            mark = self._paint(f"{severity} {code} {name}", severity)
            yield f"  {mark}  {self._paint(printable(wording.listed(places, 2)), 'faint')}"

    def gaps(self, gaps: tuple[Gap, ...]) -> Iterator[str]:
        places = defaultdict(list)
        for gap in gaps:
            places[gap.cause, gap.advice].append(wording.where(gap.span))
        for (cause, advice), number in self._numbers.items():
            title = f"gap {number}"
            at = wording.listed(list(dict.fromkeys(places[cause, advice])), 2)
            lead, indent = self._paint(title, "gap"), " " * len(title)
            for sentence in (f"{at}: {cause}", f"to close it, {advice}"):
                for line in self._terminal.wrap(printable(sentence), len(title) + 2):
                    yield f"{lead}  {line}"
                    lead = indent
