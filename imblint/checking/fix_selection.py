"""Which fixes a run may apply, and which of them together."""

from __future__ import annotations

import os
from bisect import bisect_left, insort
from collections.abc import Iterable
from pathlib import Path

from imblint.checking.check import Result
from imblint.core.findings import Edit, Finding, Span

_Extent = tuple[tuple[str, int, int, int], tuple[str, int, int, int]]


def fixable(result: Result) -> list[Finding]:
    """The findings with a fix that stays inside the files that were asked for."""
    checked = set(result.checked)
    return [
        finding
        for finding in result.findings
        if finding.fix and all(file_of(edit.span) in checked for edit in finding.fix.edits)
    ]


def edits_of(findings: Iterable[Finding]) -> list[Edit]:
    """An edit that several fixes share, such as an import, comes once."""
    fixes = (finding.fix for finding in findings if finding.fix)
    return list(dict.fromkeys(edit for fix in fixes for edit in fix.edits))


def file_of(span: Span) -> Path:
    return Path(os.path.abspath(span.path))


class Batch:
    """Fixes of one file that cannot disturb each other.

    Each was proved on the code as it stands. Those of one rule leave each other's proofs intact,
    so a file takes a few rounds however long it is. Those of different rules go together only if
    each stays inside a statement of its own.
    """

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._edits: set[Edit] = set()
        self._extents: list[_Extent] = []
        """Of the edits, in order."""
        self._codes: dict[Span | None, str] = {}
        """The rule that changes each statement."""
        self._is_local = True

    def offer(self, finding: Finding) -> None:
        is_local = self._is_local and _stays_in_its_statement(finding)
        if self.findings and finding.code != self.findings[0].code and not is_local:
            return
        if self._codes.get(finding.statement, finding.code) != finding.code:
            return
        edits = [edit for edit in edits_of([finding]) if edit not in self._edits]
        if any(self._collides(_extent(edit.span)) for edit in edits):
            return
        self.findings.append(finding)
        self._edits.update(edits)
        self._codes[finding.statement], self._is_local = finding.code, is_local
        for edit in edits:
            insort(self._extents, _extent(edit.span))

    def _collides(self, extent: _Extent) -> bool:
        index = bisect_left(self._extents, extent)
        neighbours = self._extents[max(index - 1, 0) : index + 1]
        return any(start <= extent[1] and extent[0] <= end for start, end in neighbours)


def _extent(span: Span) -> _Extent:
    cell = span.path, span.cell or 0
    return (*cell, span.line, span.column), (*cell, span.end_line, span.end_column)


def _stays_in_its_statement(finding: Finding) -> bool:
    if finding.statement is None:
        return False
    first, last = _extent(finding.statement)
    extents = (_extent(edit.span) for edit in edits_of([finding]))
    return all(first <= start and end <= last for start, end in extents)
