"""Experiments as a tree of text: one line a step, which is indented only where the way forks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from textwrap import wrap
from typing import NamedTuple

from imblint.core.picture import Experiment, Gap, Node, Picture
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
    blocks = [list(tree.experiment(experiment)) for experiment in picture.experiments]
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


def _text(node: Node) -> str:
    return printable(f"{wording.listed(node.names, 6)}  {node.detail}".strip())


class _Tree:
    def __init__(self, terminal: Terminal, numbers: dict[tuple[str, str], int]) -> None:
        self._terminal, self._paint, self._numbers = terminal, terminal.paint, numbers

    def experiment(self, experiment: Experiment) -> Iterator[str]:
        yield self._paint(printable(wording.listed(experiment.programs, 3)), "strong")
        home = experiment.programs[0] if len(experiment.programs) == 1 else None
        rows = list(_rows(experiment.root, "  ", "  "))
        places = [printable(wording.places(row.node, home)) for row in rows]
        widest = max(len(row.lead) + _KIND_WIDTH + columns(_text(row.node)) for row in rows)
        room = (self._terminal.width or PIPED_WIDTH) - max(map(columns, places)) - 3
        edge = min(widest, room)
        for row, place in zip(rows, places, strict=True):
            yield from self._step(row, place, edge)

    def _step(self, row: _Row, place: str, edge: int) -> Iterator[str]:
        paint, node = self._paint, row.node
        room = edge - len(row.lead) - _KIND_WIDTH
        first, *rest = wrap(_text(node), max(room, _NARROWEST), break_on_hyphens=False) or [""]
        names, gap, detail = first.partition("  ")
        yield (
            paint(row.lead, "margin")
            + paint(node.kind.ljust(_KIND_WIDTH), "margin")
            + f"{paint(names, 'strong')}{gap}{detail}{' ' * (room - columns(first))}  "
            + paint(place, "faint")
        )
        indent = paint(row.below, "margin") + " " * _KIND_WIDTH
        yield from (indent + printable(line) for line in rest)
        if marks := list(self._marks(node)):
            yield indent + ", ".join(marks)

    def _marks(self, node: Node) -> Iterator[str]:
        for finding in wording.gravest_of_each_rule(node.findings):
            yield self._paint(
                f"^ {finding.severity} {finding.code} {finding.name}", finding.severity
            )
        for number in sorted({self._numbers[gap.cause, gap.advice] for gap in node.gaps}):
            yield self._paint(f"? gap {number}", "gap")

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
