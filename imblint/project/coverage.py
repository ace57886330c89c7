"""Which of a project's trainings were followed, and which doubts its other entries leave open."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from imblint.analysis.result import Doubt, Spot, Training
from imblint.core import problems
from imblint.core.findings import Finding, Span
from imblint.core.paths import relative
from imblint.core.picture import Coverage
from imblint.project.demand import Demand
from imblint.syntax.lines import Block

Runs = list[tuple[str, Training]]
"""One training, as each entry has it that runs it or loads its model."""


class Followed:
    def __init__(self, demand: Demand) -> None:
        self._demand, self._project = demand, demand.project
        self._analyses = {entry: o.analysis for entry, o in sorted(demand.outcomes.items())}
        self._asked_for = demand.asked_for
        self._block = cache(self._read_block)
        by_key: dict[str, Runs] = defaultdict(list)
        found = [(entry, t) for entry, one in self._analyses.items() for t in one.trainings]
        for entry, training in sorted(found, key=lambda run: run[1].role != "trains"):
            if demand.linking.holds(training.assumes, entry):
                by_key[training.key].append((entry, training))
        self._saved = [(e, rows) for e, one in self._analyses.items() for rows in one.saved_rows]
        self._trainers = {e for runs in by_key.values() for e, t in runs if t.role == "trains"}
        self.trainings = {key: runs for key, runs in by_key.items() if self._is_asked_for(runs)}
        self.doubts = {key: self._open(runs) for key, runs in self.trainings.items()}
        """By the key of their training."""
        self.other_doubts = [
            doubt
            for entry, analysis in self._analyses.items()
            for doubt in analysis.doubts
            if not self._asked_for.isdisjoint((entry, doubt.spot.path))
        ]

    def _is_asked_for(self, runs: Runs) -> bool:
        paths = (path for entry, training in runs for path in (entry, *training.paths))
        has_trunk = any(training.role != "loads" for _, training in runs)
        return has_trunk and not self._asked_for.isdisjoint(paths)

    def _open(self, runs: Runs) -> list[Doubt]:
        settled = (self._settled(entry, doubt) for entry, t in runs for doubt in t.doubts)
        return list(dict.fromkeys(filter(None, settled)))

    def _settled(self, entry: str, doubt: Doubt) -> Doubt | None:
        """A load is a gap only if the project holds a program that may have written the file."""
        if doubt.loads is None:
            return doubt
        linking = self._demand.linking
        if matches := linking.matches[entry].get(doubt.tail):
            writers = sorted({match.writer for match in matches if match.save.node})
            if not writers or doubt.tail in linking.links(entry):
                return None
            cause = f"this file has several possible writers, such as {self._named(writers[0])}"
            return doubt._replace(cause=cause, advice="give each program's file its own name")
        if doubt.loads == "model":
            is_trained_near = any(linking.may_link(other, entry) for other in self._trainers)
            return doubt if is_trained_near else None
        if any(saved.source and saved.source[:3] == doubt.spot[:3] for _, saved in self._saved):
            return None  # These rows are what the project starts from.
        for other, saved in self._saved:
            if not (saved.is_named and doubt.tail) and linking.may_link(other, entry):
                cause = f"{doubt.cause}, and {self._named(other)} saves split or resampled rows"
                return doubt._replace(cause=cause)
        return None

    def _named(self, entry: str) -> str:
        return f"`{relative(entry, self._project.root)}`".replace("\\", "/")

    @cached_property
    def skipped(self) -> dict[str, list[Finding]]:
        """For each entry, the findings which say that some of its code was not checked."""
        return {
            entry: [
                finding
                for finding in analysis.findings
                if finding.code in problems.UNCHECKED_CODE and finding.severity != "note"
            ]
            for entry, analysis in self._analyses.items()
        }

    def coverage(self) -> Coverage:
        trained = {
            key: bool(self.doubts[key]) or any(self.skipped[entry] for entry, _ in runs)
            for key, runs in self.trainings.items()
            if any(training.role == "trains" for _, training in runs)
        }
        others = [d for key, doubts in self.doubts.items() if key not in trained for d in doubts]
        places = {doubt[:3] for doubt in (*others, *self.other_doubts)}
        return Coverage(len(trained), sum(trained.values()), len(places))

    def warnings(self) -> Iterator[Finding]:
        """Each gap as IMB904. Skipped code has its own warning already."""
        doubts = [doubt for found in self.doubts.values() for doubt in found] + self.other_doubts
        for doubt in dict.fromkeys(doubts):
            statement = self.span(doubt.spot._replace(word=""))
            yield problems.gap(self.span(doubt.spot), statement, doubt.cause, doubt.advice)

    def span(self, spot: Spot) -> Span:
        """The spot's word, or else its whole logical line."""
        block = self._block(spot.path, spot.cell)
        if block is None or not block.logical_lines:
            return Span(spot.path, spot.cell, 1, 1, 1, 1)
        start, end = block.offsets(spot.line)
        if spot.word and (found := block.cell.code.find(spot.word, start, end)) >= 0:
            start, end = found, found + len(spot.word)
        span, margins = block.span(start, end), block.cell.margins
        first, last = (sum(margins[line - 1 : line]) for line in (span.line, span.end_line))
        return replace(span, column=span.column + first, end_column=span.end_column + last)

    def _read_block(self, path: str, number: int | None) -> Block | None:
        source = self._project.files.source(path)
        cells = [cell for cell in source.cells if cell.number == number] if source else []
        return Block(source.path, cells[0]) if source and cells else None
