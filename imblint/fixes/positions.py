"""Between lines and columns, and offsets into text as it is saved."""

from __future__ import annotations

import re
from bisect import bisect_right

from imblint.core.findings import Span

LINE_END = re.compile(r"\r\n?|\n")
"""Not `str.splitlines`, which also breaks at a form feed and other marks that end no line."""


class Positions:
    def __init__(self, text: str) -> None:
        self._length = len(text)
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(text))]

    def offset(self, line: int, column: int) -> int:
        if line > len(self._line_starts):
            return self._length
        return min(self._line_starts[line - 1] + column - 1, self._length)

    def offsets(self, span: Span) -> tuple[int, int]:
        return self.offset(span.line, span.column), self.offset(span.end_line, span.end_column)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1
