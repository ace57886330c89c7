"""Parse a source cell by cell, so that a broken cell costs only itself."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock

import libcst as cst

from imblint.core.findings import Span
from imblint.core.record import record
from imblint.sources.source import Cell, Source
from imblint.syntax import nodes as n
from imblint.syntax.lines import Block
from imblint.syntax.statements import Lowering

_MOST_KEPT = 300_000
"""Characters of code. Their trees take about a hundred bytes each."""
_PYTHON_2 = re.compile(r"^[ \t]*(?:print[ \t]+[\"'\w]|except [\w.]+, *\w+:)", re.MULTILINE)


@record
class Unparsed:
    block: Block
    span: Span
    reason: str


@record
class Parsed:
    cells: list[tuple[Block, list[n.Stmt]]]
    failures: list[Unparsed]
    lines: int


_shared_space, _shared_newline = lru_cache(cst.SimpleWhitespace), lru_cache(cst.Newline)


class _Recent:
    """The cells of the latest files: the next entry file or keystroke needs most of them again."""

    def __init__(self) -> None:
        self._files: dict[Path, dict[Cell, Parsed]] = {}
        self._size = 0

    def take(self, path: Path) -> dict[Cell, Parsed]:
        cells = self._files.pop(path, {})
        self._size -= sum(len(cell.code) for cell in cells)
        return cells

    def keep(self, path: Path, cells: dict[Cell, Parsed]) -> None:
        self._files[path] = cells
        self._size += sum(len(cell.code) for cell in cells)
        while self._size > _MOST_KEPT:
            self.take(next(iter(self._files)))


_recent = _Recent()
_one_at_a_time = Lock()
"""Callers' threads share the recent cells and libcst itself."""


def parse(source: Source) -> Parsed:
    with _one_at_a_time, _lean_nodes():
        known = _recent.take(source.path)
        cells = {
            cell: known.get(cell) or _parse_cell(Block(source.path, cell))
            for cell in source.cells
            if cell.code.strip()
        }
        _recent.keep(source.path, cells)
    return Parsed(
        [body for part in cells.values() for body in part.cells],
        [failure for part in cells.values() for failure in part.failures],
        sum(part.lines for part in cells.values()),
    )


@contextmanager
def _lean_nodes() -> Iterator[None]:
    """Take a third off a parse: share the white space, and do not validate what the parser built.

    Two fifths of all nodes are a few immutable strings of spaces. Validation is there for trees
    that are built by hand, and it rejects some valid Python.
    """
    patches = [
        (cst.CSTNode, "__post_init__", object.__init__),
        (cst, "SimpleWhitespace", _shared_space),
        (cst, "Newline", _shared_newline),
    ]
    originals = [(owner, name, getattr(owner, name)) for owner, name, _ in patches]
    try:
        for patch in patches:
            setattr(*patch)
        yield
    finally:
        for original in originals:
            setattr(*original)


def _parse_cell(block: Block) -> Parsed:
    try:
        module = cst.parse_module(block.cell.code)
    except (cst.ParserSyntaxError, UnicodeError) as error:
        return Parsed([], [_explain(block, error)], 0)
    lowering = Lowering(block)
    body = lowering.statements(module.body)
    if "marimo.App(" in block.cell.code:
        from imblint.syntax import marimo

        body = marimo.flatten(body)
    return Parsed([(block, body)], [], lowering.lines)


def _explain(block: Block, error: Exception) -> Unparsed:
    """CPython's parser names the place and the cause better than libcst's."""
    import ast
    import warnings

    code = block.cell.code
    line, column, reason = getattr(error, "raw_line", 1), 1, "libcst cannot parse it"
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError as cause:
        line, column, reason = cause.lineno or line, cause.offset or 1, cause.msg
    except (ValueError, RecursionError, MemoryError) as cause:
        reason = str(cause) or reason
    if _PYTHON_2.search(code):
        reason = "it is Python 2, and imblint reads Python 3"
    line = max(1, min(line, code.count("\n") + 1))
    column = max(column, 1)
    span = Span(str(block.path), block.cell.number, line, column, line, column + 1)
    return Unparsed(block, span, reason)
