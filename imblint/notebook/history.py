"""The cells that a kernel has run, as one program.

A cell that is run again moves to the end. It also keeps its old place, with its new text, while a
cell that ran in between reads what it defines: running the imports again must not undo them.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from imblint.sources.magics import mask_cell
from imblint.sources.source import CellText, SeenLabels


@dataclass(eq=False, slots=True)
class Cell:
    """A cell of the user's notebook, as it last ran to its end."""

    id: str | None
    """Given by the front end. Without one, a cell is known by its text."""
    text: str = ""
    count: int = 0
    """The number in `In [3]`."""
    is_deleted: bool = False


@dataclass(eq=False, slots=True)
class Run:
    number: int
    cell: Cell
    count: int
    written: str
    outputs: tuple[str, ...] = ()
    seen_labels: SeenLabels = ()
    until_error: str | None = None
    """If the cell raised, the statements before that."""

    @property
    def text(self) -> str:
        """What is checked."""
        return self.cell.text if self.until_error is None else self.until_error


@dataclass(slots=True)
class History:
    runs: list[Run] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)

    def add(self, cell_id: str | None, text: str, count: int, error_line: int | None = None) -> Run:
        known = (cell for cell in self.cells if cell_id and cell.id == cell_id)
        alike = (r.cell for r in self.runs if r.written == text and not (cell_id and r.cell.id))
        if (cell := next(known, None) or next(alike, None)) is None:
            self.cells.append(cell := Cell(cell_id))
        cell.id, cell.is_deleted = cell_id or cell.id, False
        self.runs.append(run := Run(len(self.runs) + 1, cell, count, text))
        if error_line is not None:
            run.until_error = _before(error_line, text)
            return run
        for earlier in self.runs if text != cell.text else ():
            if earlier.cell is cell:
                earlier.outputs, earlier.seen_labels = (), ()
        cell.text, cell.count = text, count
        return run

    def program(self) -> tuple[CellText, ...]:
        kept: list[Run] = []
        replaced: set[Cell] = set()
        readers: dict[str, set[Cell]] = {}
        """By name, the later cells that read the value that it has here."""
        modules = frozenset().union(*(_names(cell.text).imported for cell in self.cells))
        for run in reversed(self.runs):
            cell, names = run.cell, _names(run.text)
            changed = names.bound | (names.changed - modules)
            is_latest = not cell.is_deleted and cell not in replaced
            if not is_latest and all(readers.get(name, set()) <= {cell} for name in changed):
                continue
            kept.append(run)
            replaced.add(cell)
            for name in changed:
                if name in names.bound:
                    readers.pop(name, None)
                else:  # Later cells see this run's change in place of the earlier runs'.
                    readers[name] = {cell}
            for name in names.read:
                readers.setdefault(name, set()).add(cell)
        return tuple(CellText(r.number, r.text, r.outputs, r.seen_labels) for r in reversed(kept))

    def delete(self, cell_ids: Container[str | None]) -> None:
        for cell in self.cells:
            cell.is_deleted |= cell.id in cell_ids

    def run(self, number: int) -> Run:
        return self.runs[number - 1]


class _Names(NamedTuple):
    read: frozenset[str]
    """Before the cell binds them."""
    bound: frozenset[str]
    changed: frozenset[str]
    """In place: `df["y"] = ...`, `model.fit(X, y)`."""
    imported: frozenset[str]


@lru_cache(maxsize=4096)
def _names(text: str) -> _Names:
    read: set[str] = set()
    bound: set[str] = set()
    changed: set[str] = set()
    imported: set[str] = set()
    for statement in _statements(text):
        nodes = list(ast.walk(statement))
        loads = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
        read |= {name.id for name in loads} - bound
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            bound.add(statement.name)
            continue
        for node in nodes:
            match node:
                case ast.Name(name, ast.Store()):
                    bound.add(name)
                case ast.alias(name, other):
                    imported.add(other or name.partition(".")[0])
                case ast.AugAssign(ast.Name(name)) if name not in bound:
                    read.add(name)
                case (
                    ast.Subscript(ast.Name(name), _, ast.Store())
                    | ast.Attribute(ast.Name(name), _, ast.Store())
                    | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
                ):
                    changed.add(name)
    return _Names(*map(frozenset, (read, bound | imported, changed, imported)))


def _statements(text: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(mask_cell(text)[0]).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _before(line: int, text: str) -> str:
    ends = [end for statement in _statements(text) if (end := statement.end_lineno or line) < line]
    return "\n".join(text.split("\n")[: max(ends, default=0)])
