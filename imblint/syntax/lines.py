"""The logical lines of a cell. The lowered tree knows its place only by their numbers."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from imblint.core.findings import Span
from imblint.sources.lexing import STRING
from imblint.sources.source import Cell

_STRUCTURE = re.compile(rf"""(?=["'#\\()\[\]{{}}\n])(?:{STRING}|#[^\n]*|\\\n|.|\n)""")
_BLANK = " \t\f\n\\"


class Block:
    """One parsed cell, or a whole script."""

    def __init__(self, path: Path, cell: Cell) -> None:
        self.path = path
        self.cell = cell

    @cached_property
    def logical_lines(self) -> list[tuple[int, int]]:
        """The offsets of each logical line, without indentation and trailing comment."""
        code = self.cell.code + "\n"
        found = []
        start = depth = 0
        for token in _STRUCTURE.finditer(code):
            first = token[0][0]
            if first in "([{":
                depth += 1
            elif first in ")]}":
                depth -= 1
            elif first in "#\n" and depth <= 0:
                text = code[start : token.start()]
                if visible := text.strip(_BLANK):
                    begin = start + len(text) - len(text.lstrip(_BLANK))
                    found.append((begin, begin + len(visible)))
                start = token.end()
        return found

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.cell.code.split("\n"))]

    def span(self, start: int, end: int) -> Span:
        starts = self._line_starts
        first, last = bisect_right(starts, start), bisect_right(starts, end)
        return Span(
            str(self.path),
            self.cell.number,
            first,
            start - starts[first - 1] + 1,
            last,
            end - starts[last - 1] + 1,
        )


class Line:
    """A logical line: a simple statement, a decorator, or the header of a compound statement."""

    __slots__ = ("block", "index", "statements")

    def __init__(self, block: Block, index: int) -> None:
        self.block = block
        self.index = index
        self.statements = 0
        """How many statements were lowered from it."""

    def offsets(self) -> tuple[int, int]:
        lines = self.block.logical_lines
        return lines[min(self.index, len(lines) - 1)]

    def span(self) -> Span:
        return self.block.span(*self.offsets())

    def text(self) -> str:
        return self.block.cell.code[slice(*self.offsets())]
