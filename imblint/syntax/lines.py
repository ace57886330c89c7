"""The logical lines of a cell. The lowered tree knows its place only by their numbers."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from imblint.core.findings import Span
from imblint.sources.lexing import logical_lines
from imblint.sources.source import Cell


class Block:
    """One parsed cell, or a whole script."""

    def __init__(self, path: Path, cell: Cell) -> None:
        self.path = path
        self.cell = cell
        self.rejected: list[int] = []
        """The logical lines of the functions that libcst refused after Python had accepted them."""

    @cached_property
    def logical_lines(self) -> list[tuple[int, int]]:
        return logical_lines(self.cell.code)

    @cached_property
    def indents(self) -> list[int]:
        before = self.cell.code.rfind
        return [start - before("\n", 0, start) - 1 for start, _ in self.logical_lines]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.cell.code.split("\n"))]

    def offsets(self, first: int, count: int = 1) -> tuple[int, int]:
        """Where some logical lines lie in the code."""
        lines = self.logical_lines
        last = min(first + count, len(lines)) - 1
        return lines[min(first, last)][0], lines[last][1]

    def text(self, first: int, count: int = 1) -> str:
        return self.cell.code[slice(*self.offsets(first, count))]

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


class Part:
    """Logical lines that are parsed together. An edit elsewhere moves it to the new block."""

    def __init__(self, block: Block, first: int = 0) -> None:
        self.block = block
        self.first = first


class Line:
    """A logical line: a simple statement, a decorator, or the header of a compound statement."""

    __slots__ = ("offset", "part", "statements")

    def __init__(self, part: Part, offset: int) -> None:
        self.part = part
        self.offset = offset
        self.statements = 0
        """How many statements were lowered from it."""

    @property
    def block(self) -> Block:
        return self.part.block

    @property
    def index(self) -> int:
        return self.part.first + self.offset

    def offsets(self) -> tuple[int, int]:
        return self.block.offsets(self.index)

    def span(self) -> Span:
        return self.block.span(*self.offsets())

    def text(self) -> str:
        return self.block.text(self.index)
