"""Plain addresses of the lowered tree's nodes, for data that outlives the tree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from imblint.syntax import nodes as n
from imblint.syntax.parse import Parsed


class Place(NamedTuple):
    """A spot in the code. Edits of comments, blank lines and line breaks do not change it."""

    path: str
    cell: int | None
    line: int
    """The statement's logical line, counted from 0 in its cell."""
    statement: int
    """Which of that line's statements it is."""
    node_line: int
    """The expression's logical line, which differs for a decorator; -1 if it is not written."""
    node: int


def place_of(node: n.Expr, statement: n.Stmt) -> Place:
    line, block = statement.line, statement.line.block
    own = (node.line.index, node.ordinal) if node.line and node.line.block is block else (-1, -1)
    return Place(str(block.path), block.cell.number, line.index, statement.ordinal, *own)


def resolve(parsed: Parsed, place: Place) -> tuple[n.Expr, n.Stmt]:
    """The expression and statement at a place. Raises `LookupError` if the code has changed."""
    body = [body for block, body in parsed.cells if block.cell.number == place.cell]
    node, statement = n.Expr(), None
    for found in _walk(body, (place.line, place.node_line)):
        spot = found.line and (found.line.index, found.ordinal)
        if isinstance(found, n.Stmt) and spot == (place.line, place.statement):
            statement = found
        elif isinstance(found, n.Expr) and spot == (place.node_line, place.node):
            node = found
    if statement is None:
        raise LookupError(place)
    return node, statement


def _walk(tree: object, lines: tuple[int, ...]) -> Iterator[n.Expr | n.Stmt]:
    """The statements, and the expressions that are on these lines."""
    waiting = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, (list, tuple)):
            waiting += item
        elif not (isinstance(item, n.Expr) and item.line and item.line.index not in lines):
            if isinstance(item, (n.Expr, n.Stmt)):
                yield item
            if isinstance(item, n.FunctionDef):
                below = [line - item.line.index for line in lines]
                waiting += item.parameters if 0 in below else ()
                waiting += item.body if any(0 <= line <= item.size for line in below) else ()
            waiting += [getattr(item, field) for field in getattr(item, "_fields", ())]
