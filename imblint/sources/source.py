"""A script or notebook as the analysis sees it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

SeenLabels = tuple[tuple[int, int, tuple[int, ...]], ...]
"""For each call that got labels while a cell ran: its cell, its line and each class's rows."""


class CellText(NamedTuple):
    """A Python cell as a file, an editor or a kernel holds it."""

    number: int
    text: str
    outputs: tuple[str, ...] = ()
    seen_labels: SeenLabels = ()


@dataclass(frozen=True, slots=True)
class Cell:
    number: int | None
    """Counted from 1 over all cells of a notebook; None for a script, which is one cell."""
    text: str
    """As the user wrote it, with LF line ends."""
    code: str
    """Plain Python: `text` with magics masked, keeping every line and column."""
    outputs: tuple[str, ...] = ()
    """The text of each saved output."""
    margins: tuple[int, ...] = ()
    """For each line, the columns that `code` lacks, as in an indented cell. Empty if none do.

    The analysis need not know: its spans are moved back afterwards.
    """
    seen_labels: SeenLabels = ()


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    cells: tuple[Cell, ...]
    """The Python cells only."""
