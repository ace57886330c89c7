"""Positions on demand.

libcst's position metadata costs three times the parse. Lowering only numbers the logical lines;
when a finding cites one, a scan finds that line and libcst renders it alone.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import libcst as cst
from libcst._nodes.internal import CodegenState

from imblint.core.findings import Span
from imblint.sources.lexing import STRING
from imblint.sources.source import Cell

_STRUCTURE = re.compile(rf"""(?=["'#\\()\[\]{{}}\n])(?:{STRING}|#[^\n]*|\\\n|.|\n)""")
_BLANK = " \t\f\n\\"
_VISIBLE = re.compile(r"\S")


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
    """A logical line: a simple statement, or the header of a compound one."""

    __slots__ = ("_rendered", "_visible", "block", "index", "node")

    def __init__(self, block: Block, index: int, node: cst.CSTNode) -> None:
        self.block = block
        self.index = index
        self.node = node
        self._rendered: _Renderer | None = None
        self._visible: list[int]

    def offsets(self, node: cst.CSTNode | None = None) -> tuple[int, int]:
        """Where `node` lies in the block's code; without one, the whole line."""
        lines = self.block.logical_lines
        start, end = lines[min(self.index, len(lines) - 1)]
        if node is None:
            return start, end
        if self._rendered is None:
            self._rendered = _Renderer(self.node)
            # Counting visible characters sidesteps the white space that libcst does not round-trip.
            code = self.block.cell.code
            is_elif = isinstance(self.node, cst.If) and code.startswith("elif", start)
            self._visible = [m.start() for m in _VISIBLE.finditer(code, start + 2 * is_elif, end)]
        extent, visible = self._rendered.extent(node), self._visible
        if extent is None or not extent[0] < extent[1] <= len(visible):
            return start, end
        return visible[extent[0]], visible[extent[1] - 1] + 1

    def span(self, node: cst.CSTNode | None = None) -> Span:
        return self.block.span(*self.offsets(node))

    def text(self, node: cst.CSTNode | None = None) -> str:
        start, end = self.offsets(node)
        return self.block.cell.code[start:end]


class _HeaderEnded(Exception):
    pass


class _Renderer(CodegenState):
    """Renders one line, and notes how many visible characters precede each node's ends."""

    def __init__(self, line: cst.CSTNode) -> None:
        super().__init__(default_indent="", default_newline="\n")
        self.visible = 0
        self.starts: dict[cst.CSTNode, int] = {}
        self.ends: dict[cst.CSTNode, int] = {}
        above = ("leading_lines", "decorators", "lines_after_decorators")
        alone = line.with_changes(**{name: () for name in above if hasattr(line, name)})
        try:
            alone._codegen(self)
        except _HeaderEnded:
            return

    def add_token(self, value: str) -> None:
        self.visible += sum(map(len, value.split()))

    def before_codegen(self, node: cst.CSTNode) -> None:
        if isinstance(node, cst.IndentedBlock):
            raise _HeaderEnded
        self.starts[node] = self.visible

    def after_codegen(self, node: cst.CSTNode) -> None:
        self.ends[node] = self.visible

    def extent(self, node: cst.CSTNode) -> tuple[int, int] | None:
        if node not in self.ends:
            return None
        if isinstance(node, cst.BaseExpression) and node.lpar and not isinstance(node, cst.Tuple):
            return self.ends[node.lpar[-1]], self.starts[node.rpar[0]]
        return self.starts[node], self.ends[node]
