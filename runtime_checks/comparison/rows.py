"""The numbers of a comparison."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ..report.measures import Estimate


class Measure(NamedTuple):
    value: float
    change: Estimate
    """The difference from no remedy, with its 95% interval."""
    sign: int
    """1 if more is better, and -1 if less is."""


@dataclass(frozen=True)
class Row:
    measures: dict[str, Measure] = field(default_factory=dict)
    """By the name of their column, the goal first. Empty if the row was skipped."""
    mean_probability: float | None = None
    skipped: str | None = None
    """Why the remedy could not apply."""


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    rows: dict[str, Row]
    goal: str
    """The name of the measure that decides."""
    winner: str | None
    """The best of the remedies that beat doing nothing; None if none does."""
    verdict: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def tried(self) -> dict[str, Row]:
        return {name: row for name, row in self.rows.items() if not row.skipped}
