"""How many rows each class has, in one form whatever the evidence."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

MAX_CLASSES = 200
"""A column or listing with more distinct values is not taken for classes."""

NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
_NUMBER = re.compile(NUMBER)
_BOOLEANS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Counts:
    """The readers give at least two classes, none of them empty."""

    labels: tuple[str, ...]
    """Spelled by `label_of`. They are the data's own text: for matching only, never printed."""
    values: tuple[float, ...]
    are_shares: bool = False
    """The values are fractions that add up to 1, not rows."""


def number_in(text: str) -> float | None:
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return None


def label_of(value: object) -> str:
    """One spelling for a class, so that `1`, `1.0`, `"1"` and `True` match."""
    text = str(value).strip()
    number = number_in(text)
    if number is None:
        return _BOOLEANS.get(text.lower(), text)
    return str(int(number)) if number.is_integer() else str(number)


def tallied(rows_by_value: Iterable[tuple[object, int]]) -> Counts | None:
    """The classes of a column, or None if its values are not classes."""
    rows: Counter[str] = Counter()
    for value, count in rows_by_value:
        rows[label_of(value)] += count
    continuous = any((number_in(label) or 0) % 1 for label in rows)
    if continuous or not 2 <= len(rows) <= min(MAX_CLASSES, rows.total() // 2):
        return None
    labels = sorted(rows, key=lambda label: (number_in(label) or 0, label))
    return Counts(tuple(labels), tuple(rows[label] for label in labels))
