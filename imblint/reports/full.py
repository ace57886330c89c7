"""A finding as a person reads it: the trace as labelled source lines, then what to write."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from imblint.core.findings import Finding, Span, Step
from imblint.core.problems import SETTLE_BALANCE
from imblint.reports.excerpt import Excerpt, excerpt
from imblint.reports.quoting import Quoter
from imblint.reports.report import Report
from imblint.reports.terminal import Terminal, columns, place, printable

PIPED_WIDTH = 140
MOST_WAITING_NOTES = 5


def render(report: Report) -> str:
    quoter, terminal = Quoter(report.source), report.terminal
    waiting = list(filter(_waits_for_balance, report.findings))
    folds = report.folds_notes and len(waiting) > MOST_WAITING_NOTES
    blocks = [
        _Block(finding, quoter, terminal).lines()
        for finding in report.findings
        if not (folds and _waits_for_balance(finding))
    ]
    if folds:
        blocks.append(_sentence(terminal, "note", "note", _folded(waiting)))
    return "".join("\n".join(block) + "\n\n" for block in blocks)


def _waits_for_balance(finding: Finding) -> bool:
    return finding.severity == "note" and SETTLE_BALANCE in finding.help


def _folded(notes: list[Finding]) -> str:
    codes = ", ".join(sorted({note.code for note in notes}))
    return (
        f"{len(notes):,} notes ({codes}) hold only if one class is rare; to settle them, add the "
        "output of `imblint balance` to pyproject.toml, or list them with --show-notes"
    )


def _sentence(
    terminal: Terminal, title: str, style: str, text: str, strong: bool = False
) -> Iterator[str]:
    lead = terminal.paint(f"{title}:", style) + " "
    for line in terminal.wrap(printable(text), len(title) + 2):
        yield lead + (terminal.paint(line, "strong") if strong else line)
        lead = " " * (len(title) + 2)


def _cell_of(span: Span) -> tuple[str, int | None]:
    return span.path, span.cell


class _Block:
    def __init__(self, finding: Finding, quoter: Quoter, terminal: Terminal) -> None:
        self.finding = finding
        self.quoter = quoter
        self.terminal = terminal
        self.steps = list(dict.fromkeys(finding.trace))
        if all(step.span != finding.span for step in self.steps):
            self.steps.insert(0, Step(finding.span, ""))
        self.digits = max(2, *(len(str(step.span.end_line)) for step in self.steps))
        self.room = max((terminal.width or PIPED_WIDTH) - self.digits - len(" | "), 30)

    def lines(self) -> Iterator[str]:
        finding = self.finding
        title = f"{finding.severity}[{finding.code}]"
        yield from _sentence(self.terminal, title, finding.severity, finding.message, strong=True)
        yield self._heading("-->", place(finding.span))
        shown = _cell_of(finding.span)
        for cell, group in groupby(self.steps, lambda step: _cell_of(step.span)):
            steps = list(group)
            if cell != shown:
                is_same_notebook = cell[0] == shown[0]
                where = f"cell {cell[1]}" if is_same_notebook else place(steps[0].span)
                yield self._heading(":::", where)
                shown = cell
            yield from self._steps_of_one_cell(steps)
        if finding.help:
            title = "help (fixable)" if finding.fix else "help"
            yield from _sentence(self.terminal, title, "good", finding.help)

    def _heading(self, arrow: str, where: str) -> str:
        return f"{' ' * self.digits}{self.terminal.paint(arrow, 'margin')} {printable(where)}"

    def _row(self, number: int | None, text: str) -> str:
        margin = self.terminal.paint(f"{number or '':>{self.digits}} |", "margin")
        return f"{margin} {text}".rstrip()

    def _steps_of_one_cell(self, steps: list[Step]) -> Iterator[str]:
        above = None
        for step in steps:
            quoted = excerpt(self.quoter.cell_lines(step.span), step.span, self.room)
            if quoted is None:
                if step.message:
                    yield self._row(step.span.line, printable(step.message))
                continue
            if quoted.rows != above:
                yield from (self._row(number, text) for number, text in quoted.rows)
                above = quoted.rows
            yield from self._underline(step, quoted)

    def _underline(self, step: Step, quoted: Excerpt) -> Iterator[str]:
        is_primary = step.span == self.finding.span
        mark, style = ("^", self.finding.severity) if is_primary else ("-", "margin")
        marks = mark * (quoted.end - quoted.start)
        label = printable(step.message)
        indent = quoted.start
        if quoted.end + 1 + columns(label) <= self.room or self.terminal.width is None:
            yield self._row(
                None, " " * indent + self.terminal.paint(f"{marks} {label}".strip(), style)
            )
            return
        yield self._row(None, " " * indent + self.terminal.paint(marks, style))
        indent = max(min(indent, self.room - columns(label)), 0)
        for line in filter(None, self.terminal.wrap(label, self.digits + len(" | ") + indent)):
            yield self._row(None, " " * indent + self.terminal.paint(line, style))
