"""Spans as a code host knows them: from the repository's root, and by the line of the file."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from imblint.core.findings import Span
from imblint.core.paths import relative
from imblint.fixes.notebook_json import NotebookJson
from imblint.fixes.positions import Positions
from imblint.reports.baseline_file import entries_for
from imblint.reports.report import Report


class Repository:
    def __init__(self, report: Report) -> None:
        here = Path.cwd()
        self.root = next((f for f in (here, *here.parents) if (f / ".git").exists()), here)
        self._report = report
        self._notebook = lru_cache(maxsize=4)(self._read_notebook)  # Findings come file by file.

    def locate(self, span: Span) -> Span:
        if span.cell is not None:
            try:
                span = self._in_notebook_file(span, span.cell)
            except (OSError, ValueError, LookupError):
                # The notebook changed after it was checked.
                span = Span(span.path, span.cell, 1, 1, 1, 1)
        return replace(span, path=Path(relative(span.path, self.root)).as_posix())

    def fingerprints(self) -> Iterator[str]:
        """One a finding, all different, and the same after its lines have moved."""
        seen: Counter[tuple[str, ...]] = Counter()
        for entry in entries_for(self._report.findings, self.root, self._report.source):
            identity = entry.identity()
            seen[identity] += 1
            yield hashlib.sha256(ascii((identity, seen[identity])).encode()).hexdigest()[:32]

    def _read_notebook(self, path: str) -> tuple[NotebookJson, Positions]:
        notebook = NotebookJson(self._report.read_bytes(Path(path)))
        return notebook, Positions(notebook.text)

    def _in_notebook_file(self, span: Span, cell: int) -> Span:
        notebook, positions = self._notebook(span.path)
        source = notebook.source(cell)
        characters = notebook.characters(source)
        first, last = Positions(notebook.decoded(source)).offsets(span)
        start = characters[min(first, len(characters) - 1)].start()
        end = characters[last - 1].end() if last > first else start
        return Span(
            span.path, cell, *positions.line_and_column(start), *positions.line_and_column(end)
        )


def with_cell(message: str, span: Span) -> str:
    """A host shows a notebook's JSON, so the message has to name the cell."""
    return message if span.cell is None else f"cell {span.cell}, line {span.line}: {message}"
