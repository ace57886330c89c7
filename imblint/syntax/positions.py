"""Positions on demand.

Lowering only numbers the logical lines and the expressions in each. When a finding cites one,
its line is parsed and lowered again, alone.
"""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

from imblint.sources.source import Cell
from imblint.syntax import nodes as n
from imblint.syntax.extents import Extents
from imblint.syntax.lines import Block, Line, Part
from imblint.syntax.parser import Rejected, cst, parse_module
from imblint.syntax.statements import Lowering

_SURROUNDINGS = {
    "@": ("", "\ndef f(): pass"),
    "elif": ("if 0: pass\n", ""),
    "else": ("if 0: pass\n", ""),
    "try": ("", "\nfinally: pass"),
    "except": ("try: pass\n", ""),
    "finally": ("try: pass\n", ""),
    "case": ("match 0:\n ", ""),
}
"""What a line needs before and after it to be parsed alone, by its first word."""


def offsets(node: n.Expr, otherwise: Line) -> tuple[int, int]:
    """Where the node lies in its cell's code, or where `otherwise` does if it has no place."""
    if node.line is None or node.line.block is not otherwise.block:
        return otherwise.offsets()
    start, end = node.line.offsets()
    extent = _extents(node.line.text()).get(node.ordinal)
    return (start + extent[0], start + extent[1]) if extent else (start, end)


def text(node: n.Expr) -> str | None:
    """The node as the user wrote it."""
    return node.line.block.cell.code[slice(*offsets(node, node.line))] if node.line else None


@lru_cache(256)
def _extents(written: str) -> dict[int, tuple[int, int]]:
    """The offsets of a logical line's expressions, by their ordinals."""
    word = re.match(r"@|\w*", written)
    first = word[0] if word else ""
    body = ("\n case _: pass" if first == "match" else " pass") if written.endswith(":") else ""
    # `case` may also be a variable.
    for before, after in _SURROUNDINGS.get(first, ("", "")), ("", ""):
        code = f"{before}{written}{body}{after}\n"
        try:
            module = parse_module(code)
        except Rejected:
            continue
        lowering = _Recording(Part(Block(Path(), Cell(None, code, code))))
        lowering.statements(module.body)
        found, shift = Extents(code, module).of, len(before)
        return {
            lowered.ordinal: (extent[0] - shift, extent[1] - shift)
            for lowered, node in lowering.origins.items()
            if (extent := found.get(id(node))) and extent[0] >= shift
        }
    return {}


class _Recording(Lowering):
    def __init__(self, part: Part) -> None:
        super().__init__(part, ())
        self.origins: dict[n.Expr, cst.CSTNode] = {}

    def expr(self, node: cst.CSTNode) -> n.Expr:
        lowered = super().expr(node)
        self.origins.setdefault(lowered, node)
        return lowered
