"""Counts as a notebook printed them, and the test of whether figures can be counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from imblint.facts.counts import MAX_CLASSES, Counts, label_of, number_in

Kind = Literal["series", "mapping", "unique", "array", "report", "matrix"]

_MISSING = frozenset({"NaN", "nan", "<NA>", "null"})
_MAX_ROWS = 1e12
# Shares are often rounded to two places, so their sum is only near the whole.
_ROUNDING = 0.021


@dataclass(frozen=True)
class Printed:
    kind: Kind
    name: str | None
    """The counted column, where the output shows it."""
    counts: Counts


def listing(kind: Kind, name: str | None, rows: Iterable[tuple[str, str]]) -> Iterator[Printed]:
    """The rows of label and figure as counts or shares; nothing if they can be neither."""
    figures: dict[str, float] = {}
    fractional = False
    for text, figure in rows:
        label, number = label_of(text), number_in(figure.removesuffix("%").strip())
        if number is None or not 0 <= number < _MAX_ROWS or label in figures:
            return
        figures[label] = number
        fractional |= "." in figure or "%" in figure
    classes = {label: n for label, n in figures.items() if label not in _MISSING}
    if len(classes) > MAX_CLASSES:
        return
    total = sum(figures.values())
    are_shares = (fractional and total == 100) or not all(n.is_integer() for n in figures.values())
    if are_shares:
        if all(abs(total / whole - 1) > _ROUNDING for whole in (1, 100)):
            return
        # A share rounded to zero hides the rarest class, which is the one that matters.
        if 0 in classes.values():
            return
    elif max(classes.values(), default=0) <= 1:
        return
    present = {label: n for label, n in classes.items() if n}
    if len(present) >= 2:
        whole = sum(present.values())
        values = tuple(n / whole if are_shares else int(n) for n in present.values())
        yield Printed(kind, name, Counts(tuple(present), values, are_shares))
