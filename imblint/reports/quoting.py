"""The checked text under a span."""

from __future__ import annotations

from collections.abc import Callable

from imblint.core.findings import Span
from imblint.sources.source import Source

SourceByPath = Callable[[str], Source | None]


class Quoter:
    """Splits each cell into lines once, however many findings cite it."""

    def __init__(self, source: SourceByPath) -> None:
        self._source = source
        self._lines: dict[str, dict[int | None, list[str]]] = {}

    def cell_lines(self, span: Span) -> list[str]:
        """Every line of the span's cell or script; none if the file could not be read."""
        if span.path not in self._lines:
            source = self._source(span.path)
            cells = source.cells if source else ()
            self._lines[span.path] = {cell.number: cell.text.split("\n") for cell in cells}
        return self._lines[span.path].get(span.cell, [])

    def text(self, span: Span) -> str:
        lines = self.cell_lines(span)[span.line - 1 : span.end_line]
        if lines:
            lines[-1] = lines[-1][: span.end_column - 1]
            lines[0] = lines[0][span.column - 1 :]
        return "\n".join(lines)
