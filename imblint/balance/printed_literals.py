"""Counts printed as Python or NumPy values: mappings, pairs, arrays and matrices."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from imblint.balance.printed import Printed, listing
from imblint.facts.counts import MAX_CLASSES, NUMBER, label_of, number_in

# Every repeat is possessive or bounded and stops at the next opening bracket, which keeps a
# search linear in the length of the text.
_PLAIN = rf"""(?:b?'[^'\n]{{0,200}}+'|b?"[^"\n]{{0,200}}+"|{NUMBER}|True|False|nan)"""
_SCALAR = rf"(?:(?:np\.\w{{1,12}}|tensor)\({_PLAIN}\)|np\.(?:True|False)_|{_PLAIN})"
_PAIR = rf"\({_SCALAR}, {_SCALAR}\)"
_ITEM = rf"{_SCALAR}:\s*+{_SCALAR}"
_MORE = f"{{1,{MAX_CLASSES}}}+"
_VECTOR = rf"\[\s*+{_SCALAR}(?:[\s,]++{_SCALAR}){_MORE}\s*+\]"
_LITERAL = re.compile(
    rf"(?P<mapping>\{{\s*+{_ITEM}(?:,\s*+{_ITEM}){_MORE}\s*+\}}"
    rf"|\[{_PAIR}(?:,\s*+{_PAIR}){_MORE}\])"
    rf"|(?P<grid>\[{_VECTOR}(?:[\s,]++{_VECTOR}){_MORE}\])"
    rf"|(?P<vector>{_VECTOR})"
)
_SCALARS = re.compile(_SCALAR)
_VECTORS = re.compile(_VECTOR)
_WRAPPER = re.compile(r"(?:np\.\w+|tensor)\((.*)\)|np\.(True|False)_")
_BETWEEN_PAIR = re.compile(
    r" |(?:,\s*+dtype=[^()\s]{1,20}+)?\)(?:,\s*+| )(?:counts=)?(?:array|tensor)\("
)
# What surrounds a subscript, a shape, a setting, or one row of an array that is cut short.
_BEFORE_NON_COUNTS = re.compile(r"(?:[\w\[]|': |Size\(|Shape\(|\],?\s++|\.\.\.,?\s++)\Z")
_AFTER_NON_COUNTS = re.compile(r"\]|,?\n ++(?:\[|\.\.\.)")


def literals(text: str) -> Iterator[tuple[int, Printed]]:
    """Each value that can be counts, with its offset."""
    position = 0
    while match := _LITERAL.search(text, position):
        position = match.end()
        if match["mapping"]:
            scalars = _scalars(match[0])
            found = listing("mapping", None, zip(scalars[::2], scalars[1::2], strict=True))
        elif match["grid"]:
            found = _grid([_scalars(row) for row in _VECTORS.findall(match[0], 1)])
        elif second := _counts_after(match):
            position = second.end()
            found = listing(
                "unique", None, zip(_scalars(match[0]), _scalars(second[0]), strict=True)
            )
        else:
            found = _array(match)
        for printed in found:
            yield match.start(), printed


def _scalars(text: str) -> list[str]:
    return [_bare(scalar) for scalar in _SCALARS.findall(text)]


def _bare(scalar: str) -> str:
    if wrapped := _WRAPPER.fullmatch(scalar):
        scalar = wrapped[1] or wrapped[2]
    return scalar.removeprefix("b")[1:-1] if scalar.endswith(("'", '"')) else scalar


def _numbers(scalars: Sequence[str]) -> list[float]:
    return [n for scalar in scalars if (n := number_in(label_of(scalar))) is not None]


def _are_sorted_labels(scalars: Sequence[str]) -> bool:
    numbers = _numbers(scalars)
    return len(numbers) < len(scalars) or all(a < b for a, b in pairwise(numbers))


def _are_class_codes(scalars: Sequence[str]) -> bool:
    numbers = _numbers(scalars)
    return numbers == [-1, 1] or any(
        numbers == list(range(first, first + len(scalars))) for first in (0, 1)
    )


def _are_whole(scalars: Sequence[str]) -> bool:
    return all(label_of(scalar).isdecimal() for scalar in scalars)


def _counts_after(vector: re.Match[str]) -> re.Match[str] | None:
    """The second half of what `np.unique(..., return_counts=True)` returns."""
    between = _BETWEEN_PAIR.match(vector.string, vector.end())
    second = between and _VECTORS.match(vector.string, between.end())
    if not second:
        return None
    labels, counts = _scalars(vector[0]), _scalars(second[0])
    # Two bincounts side by side ascend too, when the last class is the largest.
    are_labels = _are_sorted_labels(labels) and max(_numbers(labels), default=0) < len(labels) + 10
    return second if are_labels and len(labels) == len(counts) else None


def _array(vector: re.Match[str]) -> Iterator[Printed]:
    text, start = vector.string, vector.start()
    before = _BEFORE_NON_COUNTS.search(text, max(0, start - 20), start)
    if (before and before[0] not in ("] ", "]\n")) or _AFTER_NON_COUNTS.match(text, vector.end()):
        return
    figures = _scalars(vector[0])
    # Small numbers are the labels themselves.
    if (
        "'" not in vector[0]
        and _are_whole(figures)
        and max(_numbers(figures), default=0) > len(figures)
    ):
        yield from listing("array", None, ((str(n), f) for n, f in enumerate(figures)))


def _grid(rows: list[list[str]]) -> Iterator[Printed]:
    if any(len(row) != len(rows[0]) for row in rows):
        return
    square = len(rows) == len(rows[0]) and all(_are_whole(row) for row in rows)
    are_labels = _are_class_codes if square else _are_sorted_labels
    columns = [list(column) for column in zip(*rows, strict=True)]
    for pair in (columns, rows):
        if len(pair) == 2 and are_labels(pair[0]) and _are_whole(pair[1]):
            yield from listing("unique", None, zip(*pair, strict=True))
            break
    if square:
        sums = ((str(n), str(sum(_numbers(row)))) for n, row in enumerate(rows))
        yield from listing("matrix", None, sums)
