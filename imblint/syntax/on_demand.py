"""Lower a cell so that each function is parsed only when it is first read."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from itertools import count
from typing import cast

from imblint.syntax import nodes as n
from imblint.syntax.lines import Block, Line, Part
from imblint.syntax.outline import Outline, can_outline, outline
from imblint.syntax.parser import Rejected, cst, parse_module
from imblint.syntax.statements import Lowering


class Body:
    """The lines below a function's header."""

    def __init__(self, part: Part, size: int, scope: str) -> None:
        self.part = part
        self.size = size
        self.scope = scope
        self.statements: list[n.Stmt] | None = None

    def read(self) -> list[n.Stmt]:
        if self.statements is None:
            part = self.part
            short = outline(part.block, part.first, self.size, with_bodies=True)
            try:
                module = parse_module(short.code)
            except Rejected:
                part.block.rejected.append(part.first - 1)
                return [n.Return(Line(part, 0), n.Expr())]
            self.statements = Lowering(part, short.lines, self.scope).statements(module.body)
        return self.statements

    @property
    def text(self) -> tuple[str, int, str]:
        """All that its lowering depends on."""
        block, first = self.part.block, self.part.first
        return self.scope, block.indents[first], block.text(first, self.size)


Earlier = dict[tuple[str, int, str], Body]
"""The bodies that were read in a file's last version, by their text."""


def lower(block: Block, earlier: Earlier) -> tuple[list[n.Stmt], list[Body], int]:
    """A cell's statements, the bodies left for later and its logical lines. Raises `Rejected`."""
    if can_outline(block.cell.code):
        size = len(block.logical_lines)
        short = outline(block, 0, size, with_bodies=False)
        outlined = _OutlineLowering(block, short, earlier)
        with suppress(Rejected):
            return outlined.statements(parse_module(short.code).body), outlined.bodies, size
    whole = Lowering(Part(block), count())
    return whole.statements(parse_module(block.cell.code).body), [], whole.last_line + 1


class _OutlineLowering(Lowering):
    def __init__(self, block: Block, short: Outline, earlier: Earlier) -> None:
        super().__init__(Part(block), short.lines)
        self.outline = short
        self.earlier = earlier
        self.bodies: list[Body] = []

    def defined(self, function: n.FunctionDef) -> None:
        header = function.line.index
        if header in self.outline.headers:
            function.read_parameters = partial(_parameters, function.line, function.qualified_name)
        if size := self.outline.bodies.get(header):
            body = Body(Part(self.part.block, header + 1), size, function.qualified_name)
            if self.earlier and (known := self.earlier.pop(body.text, None)):
                known.part.block, known.part.first = body.part.block, body.part.first
                body = known
            function.read_body, function.size = body.read, size
            self.last_line = header + size
            self.bodies.append(body)


def _parameters(header: Line, function: str) -> list[n.Parameter]:
    try:
        module = parse_module(f"{header.text()}pass")
    except Rejected:
        header.block.rejected.append(header.index)
        return []
    lowering = Lowering(header.part, (), f"{function}()")
    lowering.line = header
    return lowering.parameters(cast("cst.FunctionDef", module.body[0]).params)
