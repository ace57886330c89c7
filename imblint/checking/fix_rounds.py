"""Fix, check again and repeat, all in memory, until nothing is fixable."""

from __future__ import annotations

import ast
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from imblint.checking.check import Result
from imblint.checking.fix_links import Links
from imblint.checking.fix_selection import Batch, edits_of, file_of, fixable
from imblint.core.findings import Finding
from imblint.fixes.apply import FixError, apply_edits
from imblint.sources.source import Source

MOST_ROUNDS = 1000
"""Only fixes that keep making work for each other get this far."""

Check = Callable[[Mapping[Path, bytes]], Result]
"""Checks the same paths each time, with these contents in place of the files."""


class Fixer:
    def __init__(self, check: Check, result: Result, read_bytes: Callable[[Path], bytes]) -> None:
        self._check = check
        self._read_bytes = read_bytes
        self._most: dict[frozenset[str], int] = {}
        """For files whose last batch failed, the size of the next."""
        self._reasons: dict[Finding, str] = {}
        self._earlier: set[int] = set()
        self.links = Links(result)
        self.result = result
        """Of the fixed contents."""
        self.originals: dict[Path, bytes] = {}
        self.contents: dict[Path, bytes] = {}
        """A file with several names is here under one."""
        self.fixed: list[Finding] = []

    def run(self) -> None:
        for _ in range(MOST_ROUNDS):
            if not (batches := self._next_batches()):
                return
            self._try(batches)

    def refusals(self) -> list[tuple[Finding, str]]:
        """The remaining findings whose fix was tried and taken back, with the reason."""
        return [(f, self._reasons[f]) for f in self.result.findings if f in self._reasons]

    def _next_batches(self) -> list[list[Finding]]:
        """No two batches edit the same file."""
        batches: dict[frozenset[str], Batch] = {}
        taken: set[str] = set()
        for finding in sorted(fixable(self.result), key=lambda finding: finding.code):
            if finding in self._reasons or self.links.is_second_name(file_of(finding.span)):
                continue
            paths = _paths([finding])
            if taken.isdisjoint(paths):
                batches[paths] = Batch()
                taken |= paths
            if paths in batches:
                batches[paths].offer(finding)
        return [batch.findings[: self._most.pop(paths, None)] for paths, batch in batches.items()]

    def _try(self, batches: list[list[Finding]]) -> None:
        """Keep every batch, or keep none and remember which were at fault."""
        trial = dict(self.contents)
        applied = []
        for batch in batches:
            try:
                trial |= self._edited(batch)
                applied.append(batch)
            except FixError as error:
                self._refuse(batch, str(error))
        if not applied:
            return
        after = self._check(self.links.under_every_name(trial))
        gone = _census(self.result.findings) - _census(after.findings)
        faults = [(batch, fault) for batch in applied if (fault := self._fault(batch, after, gone))]
        for batch, fault in faults:
            self._refuse(batch, fault)
        if not faults:
            self._earlier.update(map(hash, (self.originals | self.contents).items()))
            self.contents, self.result = trial, after
            self.fixed += [finding for batch in applied for finding in batch]

    def _edited(self, batch: list[Finding]) -> dict[Path, bytes]:
        by_path = defaultdict(list)
        for edit in edits_of(batch):
            by_path[edit.span.path].append(edit)
        edited = {}
        for name, edits in by_path.items():
            path, checked = file_of(edits[0].span), self.result.source(name)
            if self.links.leaves_the_project(path):
                raise FixError(f"{name} is a link to a file outside the project")
            try:
                if path not in self.originals:
                    self.originals[path] = self._read_bytes(path)
            except OSError as error:
                raise FixError(f"{name} cannot be read: {error.strerror}") from error
            if checked is None:
                raise FixError(f"{name} cannot be read")
            data = self.contents.get(path, self.originals[path])
            edited[path] = apply_edits(data, edits, checked)
            if edited[path] != data and hash((path, edited[path])) in self._earlier:
                raise FixError("it would undo an earlier fix")
        return edited

    def _fault(self, batch: list[Finding], after: Result, gone: Counter[object]) -> str | None:
        for path in _paths(batch):
            if not _still_parses(self.result.source(path), after.source(path)):
                return "the result would not parse"
        if len(after.failures) > len(self.result.failures):
            return "the result could not be checked"
        return "it would not remove the finding" if _census(batch) - gone else None

    def _refuse(self, batch: list[Finding], reason: str) -> None:
        if len(batch) > 1:
            self._most[_paths(batch)] = len(batch) // 2
        else:
            self._reasons[batch[0]] = reason


def _census(findings: Iterable[Finding]) -> Counter[object]:
    return Counter((finding.span.path, finding.code) for finding in findings)


def _paths(findings: list[Finding]) -> frozenset[str]:
    return frozenset(edit.span.path for edit in edits_of(findings))


def _still_parses(before: Source | None, after: Source | None) -> bool:
    if before is None or after is None:
        return False
    old = {cell.number: cell.code for cell in before.cells}
    # Python's compiler is the stricter judge, but libcst also knows syntax newer than this Python.
    return all(
        _compiles(cell.code) or (not _compiles(old.get(cell.number, "")) and _parses(cell.code))
        for cell in after.cells
        if cell.code != old.get(cell.number)
    )


def _compiles(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<fixed>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _parses(code: str) -> bool:
    from imblint.syntax.parser import parses

    return parses(code)
