"""Fit the source lines of a span to a terminal, and say where to underline them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from imblint.core.findings import Span
from imblint.reports.terminal import columns, printable

MOST_LINES = 5
TAB = " " * 4
CUT = "..."
LEAD_IN = 12
"""How many columns stay before the span when the start of a long line is cut."""


class Excerpt(NamedTuple):
    rows: list[tuple[int | None, str]]
    """Line numbers and printable text. A row with no number stands for lines left out."""
    start: int
    end: int
    """The terminal columns, from 0, that the span covers on any of its rows."""


def excerpt(lines: Sequence[str], span: Span, room: int) -> Excerpt | None:
    """None if the span's text is not at hand."""
    numbers = list(range(span.line, min(span.end_line, len(lines)) + 1))
    if not numbers:
        return None
    is_shortened = len(numbers) > MOST_LINES
    if is_shortened:
        del numbers[MOST_LINES - 2 : -1]

    rows: list[tuple[int | None, str]] = []
    extents = []
    for number in numbers:
        line = lines[number - 1].rstrip()
        first = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
        last = span.end_column - 1 if number == span.end_line else len(line)
        text, start, end = _fit(line, first, last, room)
        rows.append((number, text))
        if line or number == span.line:
            extents.append((start, end))
    if is_shortened:
        rows.insert(-1, (None, CUT))
    start = min(start for start, _ in extents)
    return Excerpt(rows, start, max(start + 1, *(end for _, end in extents)))


def _fit(line: str, first: int, last: int, room: int) -> tuple[str, int, int]:
    """The line in at most `room` columns, and the columns of its part `first:last`."""
    # Nothing further than this from the span's start can be shown, however long the line is.
    skipped = max(first - 2 * room, 0)
    line, first, last = line[skipped : first + 2 * room], first - skipped, last - skipped
    text = _drawn(line)
    before = len(_drawn(line[:first]))
    start, end = columns(text[:before]), columns(_drawn(line[:last]))
    if columns(text) > room and end > room - len(CUT) and start > LEAD_IN + len(CUT):
        lead_in = CUT + _head(text[:before][::-1], LEAD_IN)[::-1]
        text = lead_in + text[before:]
        start, end = columns(lead_in), end - start + columns(lead_in)
    if columns(text) > room:
        text = _head(text, room - len(CUT)) + CUT
    return text, start, min(end, columns(text))


def _head(text: str, width: int) -> str:
    """As much of the start as fits in `width` columns."""
    return text[: bisect_right(list(accumulate(map(columns, text))), width)]


def _drawn(text: str) -> str:
    return printable(text.replace("\t", TAB))
