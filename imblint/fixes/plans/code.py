"""One file's whole syntax, with positions.

The interpreter's tree leaves out what the flow does not need, such as `del` and `assert`, but an
edit has to respect every use of a name. Python's own parser gives that for little time.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

from imblint.flow.site import Site
from imblint.syntax.lines import Block
from imblint.syntax.parse import Parsed

T = TypeVar("T")
Position = tuple[int, int, int]
"""Cell, line and column, for telling what comes first."""
_LEAVES = {ast.Name, ast.Constant, ast.Load, ast.Store}


class Unproven(Exception):
    """The fix might be wrong here, so none is offered."""


def require(condition: object) -> None:
    if not condition:
        raise Unproven


def expect(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise Unproven
    return value


def only(values: list[T]) -> T:
    require(len(values) == 1)
    return values[0]


class Code:
    """A notebook's cells are joined into one module."""

    def __init__(self, parsed: Parsed) -> None:
        self.module = ast.Module([], [])
        self.parent: dict[ast.AST, ast.AST] = {}
        self.block: dict[ast.AST, Block] = {}
        self.mentions: defaultdict[str, list[ast.AST]] = defaultdict(list)
        """The nodes that read or bind each name, in any scope."""
        self.unseen: set[str] = set()
        """Names that cannot be followed: `global` ones, and those in magics or broken cells."""
        self.owners: dict[str, set[ast.AST]] = {}
        """The scopes that bind each name, filled in as they are asked for."""
        self._bodies: dict[ast.stmt, list[ast.stmt]] = {}
        self._calls: dict[tuple[Block, int | None], list[ast.Call]] = defaultdict(list)
        self._lines: dict[Block, list[str]] = {}
        for failure in parsed.failures:
            self.unseen.update(re.findall(r"\w+", failure.block.cell.text))
        for block, _ in parsed.cells:
            self._add(block)

    def _add(self, block: Block) -> None:
        cell = block.cell
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(cell.code).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.unseen.update(re.findall(r"\w+", cell.text))
            return
        self._lines[block] = cell.code.split("\n")
        if cell.text != cell.code:
            for written, read in zip(cell.text.split("\n"), self._lines[block], strict=False):
                if written != read and re.search(r"[${]|%(?:timeit|store)", written):
                    self.unseen.update(re.findall(r"\w+", written))
        self.module.body += body
        waiting: list[ast.AST] = [*body]
        self.parent.update(dict.fromkeys(body, self.module))
        for node in waiting:
            if type(node) is ast.Call:
                self._calls[block, node.end_lineno].append(node)
            elif name := _name_in(node):
                self.mentions[name].append(node)
            elif isinstance(node, (ast.Global, ast.Nonlocal)):
                self.unseen.update(node.names)
            if type(node) not in _LEAVES:
                for child in ast.iter_child_nodes(node):
                    self.parent[child] = node
                    waiting.append(child)
        self.block.update(dict.fromkeys(waiting, block))

    def call_at(self, site: Site) -> ast.Call:
        line = site.statement.line
        calls = self._calls.get((line.block, site.span.end_line), [])
        return only([call for call in calls if self.offsets(call) == site.offsets])

    def offsets(self, node: Any) -> tuple[int, int]:
        """Where the node lies in its cell's code."""
        lines = self._lines[self.block[node]]

        def offset(line: int, utf8_column: int) -> int:
            before = lines[line - 1].encode()[:utf8_column].decode(errors="ignore")
            return sum(map(len, lines[: line - 1])) + line - 1 + len(before)

        return offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)

    def source(self, node: ast.AST) -> str:
        """The code of the node's cell."""
        return self.block[node].cell.code

    def text(self, node: ast.AST) -> str:
        start, end = self.offsets(node)
        return self.source(node)[start:end]

    def start(self, node: Any) -> Position:
        return self.block[node].cell.number or 0, node.lineno, node.col_offset

    def end(self, node: Any) -> Position:
        return self.block[node].cell.number or 0, node.end_lineno, node.end_col_offset

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(n for n in (node, *self.ancestors(node)) if isinstance(n, ast.stmt))

    def body(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements that run in a row with this one."""
        if statement not in self._bodies:
            for field in "body", "orelse", "finalbody":
                body = getattr(self.parent[statement], field, [])
                self._bodies.update(dict.fromkeys(body, body))
        return self._bodies[statement]

    def uses_any(self, *names: str) -> bool:
        return any(name in block.cell.code for block in self._lines for name in names)

    @property
    def is_marimo(self) -> bool:
        """Its cells list the names that they share, so no fix may bring in a new one."""
        return self.uses_any("marimo.App(")

    def is_free(self, name: str) -> bool:
        return not self.mentions.get(name) and name not in self.unseen

    def quoted(self, text: str) -> str:
        """A string literal with the quotes that the file prefers."""
        code = "".join(block.cell.code for block in self._lines).replace('"""', "")
        quote = "'" if code.count("'") > code.count('"') else '"'
        require(text.isprintable() and quote not in text and "\\" not in text)
        return f"{quote}{text}{quote}"


def _name_in(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    # Definitions, `except ... as` and match patterns.
    return getattr(node, "name", None)
