"""Parse a source cell by cell, so that a broken cell costs only itself."""

from __future__ import annotations

import re
from pathlib import Path
from threading import Lock

from imblint.core.findings import Span
from imblint.core.record import record
from imblint.sources.source import Cell, Source
from imblint.syntax import nodes as n
from imblint.syntax.lines import Block
from imblint.syntax.on_demand import Body, Earlier, lower
from imblint.syntax.parser import Rejected

_MOST_KEPT = 2_000_000
"""Characters of code. Their trees take up to thirty bytes each."""
_PYTHON_2 = r"(?m)^[ \t]*(?:print[ \t]+[\"'\w]|except [\w.]+, *\w+:)"
_REJECTED = "libcst cannot parse it"


@record
class Unparsed:
    block: Block
    span: Span
    reason: str
    advice: str = "mend the syntax error"


@record
class Parsed:
    cells: list[tuple[Block, list[n.Stmt]]]
    broken: list[Unparsed]
    lines: int

    @property
    def failures(self) -> list[Unparsed]:
        """The broken cells, and the functions that libcst has refused so far."""
        return self.broken + [
            Unparsed(block, block.span(*block.offsets(line)), _REJECTED)
            for block, _ in self.cells
            for line in block.rejected
        ]


_Cells = dict[Cell, tuple[Parsed, list[Body]]]


class _Recent:
    """The cells of the latest files: the next entry file or keystroke needs most of them again."""

    def __init__(self) -> None:
        self._files: dict[Path, _Cells] = {}
        self._size = 0

    def take(self, path: Path) -> _Cells:
        cells = self._files.pop(path, {})
        self._size -= sum(len(cell.code) for cell in cells)
        return cells

    def keep(self, path: Path, cells: _Cells) -> None:
        while self._size > _MOST_KEPT:
            self.take(next(iter(self._files)))
        self._files[path] = cells
        self._size += sum(len(cell.code) for cell in cells)


_recent = _Recent()
_one_at_a_time = Lock()


def parse(source: Source) -> Parsed:
    """The lowered cells. A file's new version takes over the unchanged functions of the last."""
    with _one_at_a_time:
        known = _recent.take(source.path)
        wanted = {cell: known.pop(cell, None) for cell in source.cells if cell.code.strip()}
        earlier = {b.text: b for _, bodies in known.values() for b in bodies if b.statements}
        cells = {
            cell: kept or _parse_cell(Block(source.path, cell), earlier)
            for cell, kept in wanted.items()
        }
        _recent.keep(source.path, cells)
    parts = [part for part, _ in cells.values()]
    return Parsed(
        [body for part in parts for body in part.cells],
        [failure for part in parts for failure in part.broken],
        sum(part.lines for part in parts),
    )


def _parse_cell(block: Block, earlier: Earlier) -> tuple[Parsed, list[Body]]:
    try:
        statements, bodies, lines = lower(block, earlier)
    except Rejected as error:
        # While an edit is half typed, the functions wait for the next version that parses.
        waiting = [earlier.pop(text) for text in list(earlier)]
        return Parsed([], [_explain(block, error)], 0), waiting
    if "marimo.App(" in block.cell.code:
        from imblint.syntax import marimo

        statements = marimo.flatten(statements)
    return Parsed([(block, statements)], [], lines), bodies


def _explain(block: Block, error: Rejected) -> Unparsed:
    """CPython's parser names the place and the cause better than libcst's."""
    import ast
    import warnings

    code = block.cell.code
    line, column, reason = error.args[0], 1, _REJECTED
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError as cause:
        line, column, reason = cause.lineno or line, cause.offset or 1, cause.msg
    except (ValueError, RecursionError, MemoryError) as cause:
        reason = str(cause) or reason
    line = max(1, min(line, code.count("\n") + 1))
    column = max(column, 1)
    span = Span(str(block.path), block.cell.number, line, column, line, column + 1)
    if re.search(_PYTHON_2, code):
        reason = "it is Python 2, and imblint reads Python 3"
        return Unparsed(block, span, reason, "port it to Python 3, or add it to `exclude`")
    return Unparsed(block, span, reason)
