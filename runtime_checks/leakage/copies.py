"""Test rows that equal a training row, beyond what discrete data gives by chance."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..chance import too_many, wilson
from ..labels import SKEW_RATIO, Array
from ..problems import Doubt, Problem, Verdict, percent
from .table import Part, occurrences, spread

HELP = "split first, then resample or augment only the training part"
_REPEATS_HELP = (
    "drop the duplicated rows before the split, or keep them on one side with "
    "`StratifiedGroupKFold`; if you made the copies yourself, make them after the split"
)

_QUERY_ROWS = 200
_REFERENCE_ROWS = 4000
_MARGIN = 0.15
"""How far past chance the overlap must be, as a share of what chance leaves."""


@dataclass(frozen=True)
class _Overlap:
    """How one class's test rows recur in training."""

    rows: Array
    copied: Array
    """Of `rows`: whether it is in training with the same label."""
    in_other_class: float


def find_copies(train: Part, test: Part, *, oversampled_only: bool = False) -> Iterator[Verdict]:
    """`oversampled_only` asks just for one class that overlaps more than another."""
    repeats = occurrences(test.hashes, train.hashes)
    if not repeats.any():
        return
    overlaps = {}
    for code in np.flatnonzero(test.labels.counts).tolist():
        rows = test.rows_of(code)
        same = occurrences(test.hashes[rows], train.hashes[train.labels.codes == code])
        overlaps[code] = _Overlap(rows, same > 0, float(np.mean(repeats[rows] > same)))

    doubt: Verdict = None
    for code in sorted(overlaps, key=lambda code: (len(overlaps[code].rows), -code)):
        overlap = overlaps[code]
        if not overlap.copied.any():
            continue
        # Copies of one row are one piece of evidence, not many.
        distinct = test.distinct(overlap.rows)
        copied = len(test.distinct(overlap.rows[overlap.copied]))
        bounds = _bounds_from_other_classes(overlaps, code)
        if not oversampled_only:
            bounds.append(_bound_from_repeats(train, test, code))
        chance = max(min(bounds, default=1.0), overlap.in_other_class)
        if _exceeds(copied, len(distinct), chance):
            chance = max(chance, _chance_of_coincidence(train, test, code, distinct))
        if _exceeds(copied, len(distinct), chance):
            yield _copies_of_class(test, overlaps, code)
            return
        is_small = len(overlap.rows) <= 2 * test.labels.counts[test.labels.rare]
        is_blind = not _exceeds(len(distinct), len(distinct), chance)
        if is_small and not doubt and (is_blind or overlap.copied.mean() > max(chance, 0.5)):
            doubt = Doubt(
                f"{percent(overlap.copied.mean())} of the test rows of {test.labels.name(code)} "
                "appear in the training set, but rows repeat so often here that chance could "
                "explain it"
            )
    if not oversampled_only:
        doubt = _precise_copies(train, test, repeats) or doubt
    yield doubt


def _exceeds(copied: int, rows: int, chance: float) -> bool:
    return too_many(copied, rows, chance + _MARGIN * min(chance, 1 - chance))


def _scaled(count: int, rows: int, size_ratio: float) -> float:
    """The most that an overlap of `count` in `rows` grows to with that many times the rows."""
    return float(1 - (1 - wilson(count, rows)[1]) ** max(size_ratio, 1))


def _bounds_from_other_classes(overlaps: dict[int, _Overlap], code: int) -> list[float]:
    size = len(overlaps[code].rows)
    return [
        _scaled(int(other.copied.sum()), len(other.rows), size / len(other.rows))
        for other_code, other in overlaps.items()
        if other_code != code
    ]


def _bound_from_repeats(train: Part, test: Part, code: int) -> float:
    """Rows that coincide across a split also coincide within each side of it."""
    in_train, in_test = (part.hashes[part.labels.codes == code] for part in (train, test))
    # Rows that SMOTE added after the split would thin out the repeats.
    common = test.labels.common
    unresampled = len(in_test) * train.labels.counts[common] // test.labels.counts[common]
    rows = min(len(in_train), int(unresampled))
    bound = _scaled(min(_repeated(in_train), rows), rows, 1)
    if repeated := _repeated(in_test):
        bound = max(bound, _scaled(repeated, len(in_test), len(in_train) / len(in_test)))
    return bound


def _repeated(hashes: Array) -> int:
    ordered = np.sort(hashes)
    same = ordered[1:] == ordered[:-1]
    return int(np.count_nonzero(np.r_[same, False] | np.r_[False, same]))


def _comparable(part: Part, rows: Array) -> Array:
    """Values that are equal if they differ only by a cast, or are both missing."""
    return np.nan_to_num(part.values(rows), nan=-1e38).clip(-1e38, 1e38).astype(np.float32)


def _holders(asked: Array, known: Array) -> Array:
    """For each value in `asked`, how many `known` rows hold it in that column."""
    return np.column_stack([occurrences(a, k) for a, k in zip(asked.T, known.T, strict=True)])


def _unique_values(train: Part, test: Part, rows: Array) -> Array:
    """Which values of the test `rows` no different training row holds, as measurements go."""
    reference = train.sample(_REFERENCE_ROWS)
    holders = _holders(_comparable(test, rows), _comparable(train, reference))
    itself = occurrences(test.hashes[rows], train.hashes[reference])
    return np.asarray(holders <= itself[:, None])


def _join_one_hot(values: Array) -> Array:
    """Neighbouring flags that are never set together become one column."""
    is_set = values != values.min(axis=0)
    is_flag = (~is_set | (values == values.max(axis=0))).all(axis=0)
    columns: list[Array] = []
    for index, column in enumerate(is_set.T):
        if not is_flag[index]:
            columns.append(values[:, index])
        elif index and is_flag[index - 1] and not columns[-1][column].any():
            columns[-1] += column * (index + 1)
        else:
            columns.append(column * (index + 1))
    return np.column_stack(columns)


def _chance_of_coincidence(train: Part, test: Part, code: int, rows: Array) -> float:
    """The overlap expected of a class whose columns took their values independently."""
    rows = spread(rows, _QUERY_ROWS)
    members = train.rows_of(code)
    reference = spread(members, _REFERENCE_ROWS)
    values = _join_one_hot(np.vstack([_comparable(test, rows), _comparable(train, reference)]))
    probability = np.prod(_holders(values[: len(rows)], values[len(rows) :]) / len(reference), 1)
    # One unique value may be a rare level, but several do not come up twice.
    probability[_unique_values(train, test, rows).sum(axis=1) >= min(2, len(test.columns))] = 0
    return float(np.mean(-np.expm1(-len(members) * probability)))


def _precise_copies(train: Part, test: Part, repeats: Array) -> Verdict:
    """Matched rows with so many unique values that they cannot agree by chance."""
    rows = spread(test.distinct(np.flatnonzero(repeats)), _QUERY_ROWS)
    pairs = len(train.labels) * len(test.labels)
    needed = math.log(100 * pairs, max(len(train.sample(_REFERENCE_ROWS)), 2))
    rows = rows[_unique_values(train, test, rows).sum(axis=1) >= max(3, needed)]
    if not len(rows):
        return None
    overlap = (
        f"{np.count_nonzero(repeats):,} of the {len(repeats):,} test rows also appear in the "
        "training set"
    )
    # Categories that are described by numbers look precise too, but some recur more than others.
    times = repeats[rows] + occurrences(test.hashes[rows], test.hashes)
    is_uniform = len(rows) >= 30 and times.min() == times.max()
    if _repeated(train.hashes) and not is_uniform:
        return Doubt(f"{overlap}, where rows repeat too: they are duplicated records or categories")
    return Problem(
        "IMB001",
        f"{overlap}, with values too precise to agree by chance",
        _REPEATS_HELP,
    )


def _copies_of_class(test: Part, overlaps: dict[int, _Overlap], code: int) -> Problem:
    copied = overlaps[code].copied
    message = (
        f"{copied.sum():,} of the {len(copied):,} test rows of {test.labels.name(code)} "
        "also appear in the training set"
    )
    if others := [other.copied for key, other in overlaps.items() if key != code]:
        rest = np.concatenate(others)
        message += f", against {rest.sum():,} of the other {len(rest):,}"
    # Oversampling leaves a class about as large as the others; a spam folder repeats itself.
    if test.labels.counts.max() >= SKEW_RATIO * test.labels.counts[code]:
        return Problem("IMB001", message, _REPEATS_HELP)
    return Problem("IMB001", message, f"{HELP}; if the source repeats rows, drop the duplicates")
