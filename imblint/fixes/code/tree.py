"""One file's whole syntax, with positions.

The interpreter's tree leaves out what the flow does not need, such as `del` and `assert`, but an
edit has to respect every use of a name. Python's own parser gives that for little time.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from itertools import accumulate
from typing import Any, Concatenate, ParamSpec, TypeVar

from imblint.flow.site import Site
from imblint.sources.source import Source
from imblint.syntax.lines import Block

P = ParamSpec("P")
T = TypeVar("T")
Position = tuple[int, int, int]
"""Cell, line and column, for telling what comes first."""
_LEAVES = {ast.Name, ast.Constant, ast.Load, ast.Store}
_READ_BY_NAME = ("eval", "exec", "globals", "locals")
"""With one of these in the file, any word of a string may be a variable."""
_PLAIN_COMMAND = re.compile(r"\s*(?:!|%(?:pip|conda|cd|matplotlib|load_ext)\b)[^${]*")
"""A magic that names no variable."""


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


def remembered(ask: Callable[Concatenate[Code, P], T]) -> Callable[Concatenate[Code, P], T]:
    """Answer a question about the whole file once, however many findings ask it."""

    @wraps(ask)
    def recall(code: Code, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = ask, *args
        if key not in code.answers:
            code.answers[key] = ask(code, *args, **kwargs)
        answer: T = code.answers[key]
        return answer

    return recall


class Code:
    """A notebook's cells are joined into one module."""

    def __init__(self, source: Source) -> None:
        self.path = source.path
        self.written = "\n".join(cell.text for cell in source.cells)
        self.module = ast.Module([], [])
        self.parent: dict[ast.AST, ast.AST] = {}
        self.block: dict[ast.AST, Block] = {}
        self.mentions: defaultdict[str, list[ast.AST]] = defaultdict(list)
        """The nodes that read or bind each name, in any scope."""
        self.attributes: defaultdict[str, list[ast.Attribute]] = defaultdict(list)
        self.calls: list[ast.Call] = []
        self.unseen: set[str] = set()
        """Names that cannot be followed: `global` ones, and those in magics or broken cells."""
        self.answers: dict[object, Any] = {}
        self._bodies: dict[ast.stmt, tuple[list[ast.stmt], int]] = {}
        self._calls_ending: dict[tuple[int | None, int | None], list[ast.Call]] = defaultdict(list)
        self._lines: dict[Block, list[tuple[int, str]]] = {}
        """Each line with its offset."""
        for cell in source.cells:
            self._add(Block(source.path, cell))
        if not self.mentions.keys().isdisjoint(_READ_BY_NAME):
            texts = (n.value for n in self.parent if isinstance(n, ast.Constant))
            self.unseen.update(_words(" ".join(t for t in texts if isinstance(t, str))))

    def _add(self, block: Block) -> None:
        cell = block.cell
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(cell.code).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.unseen.update(_words(cell.text))
            return
        lines = cell.code.split("\n")
        starts = accumulate((len(line) + 1 for line in lines), initial=0)
        self._lines[block] = list(zip(starts, lines, strict=False))
        if cell.text != cell.code:
            for written, read in zip(cell.text.split("\n"), lines, strict=False):
                if not _PLAIN_COMMAND.fullmatch(written):
                    self.unseen.update(_words(written) - _words(read))
        self.module.body += body
        waiting: list[ast.AST] = [*body]
        self.parent.update(dict.fromkeys(body, self.module))
        for node in waiting:
            if type(node) is ast.Call:
                self.calls.append(node)
                self._calls_ending[cell.number, node.end_lineno].append(node)
            elif type(node) is ast.Attribute:
                self.attributes[node.attr].append(node)
            elif name := _name_in(node):
                self.mentions[name].append(node)
            elif isinstance(node, (ast.Global, ast.Nonlocal)):
                self.unseen.update(node.names)
            if type(node) not in _LEAVES:
                for child in ast.iter_child_nodes(node):
                    self.parent[child] = node
                    waiting.append(child)
        self.block.update(dict.fromkeys(waiting, block))

    def find_call(self, site: Site) -> ast.Call | None:
        """None if the site is in another file, or is no call."""
        if site.place.path != str(self.path):
            return None
        calls = self._calls_ending.get((site.place.cell, site.span.end_line), [])
        return next((call for call in calls if self.offsets(call) == site.offsets), None)

    def call_at(self, site: Site) -> ast.Call:
        return expect(self.find_call(site), ast.Call)

    def offsets(self, node: Any) -> tuple[int, int]:
        """Where the node lies in its cell's code."""
        lines = self._lines[self.block[node]]

        def offset(number: int, utf8_column: int) -> int:
            start, line = lines[number - 1]
            return start + len(line.encode()[:utf8_column].decode(errors="ignore"))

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
        return self._place(statement)[0]

    def previous(self, statement: ast.stmt) -> ast.stmt | None:
        body, index = self._place(statement)
        return body[index - 1] if index else None

    def _place(self, statement: ast.stmt) -> tuple[list[ast.stmt], int]:
        if statement not in self._bodies:
            for field in "body", "orelse", "finalbody":
                body = getattr(self.parent[statement], field, [])
                self._bodies.update({member: (body, index) for index, member in enumerate(body)})
        return self._bodies[statement]

    @remembered
    def uses_any(self, *words: str) -> bool:
        return any(word in self.written for word in words)

    @property
    def is_marimo(self) -> bool:
        """Its cells list the names that they share, so no fix may bring in a new one."""
        return self.uses_any("marimo.App(")

    def is_free(self, name: str) -> bool:
        return not self.mentions.get(name) and name not in self.unseen

    def quoted(self, text: str) -> str:
        """A string literal with the quotes that the file prefers."""
        require(text.isprintable() and self._quote not in text and "\\" not in text)
        return f"{self._quote}{text}{self._quote}"

    @cached_property
    def _quote(self) -> str:
        text = self.written.replace('"""', "")
        return "'" if text.count("'") > text.count('"') else '"'


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _name_in(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    # Definitions, `except ... as` and match patterns.
    return getattr(node, "name", None)
