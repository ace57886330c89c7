"""Test rows that lie between, or right beside, training rows of their class."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..chance import too_many
from ..labels import Array
from ..problems import Doubt, Problem, Verdict
from .copies import HELP
from .table import Part, occurrences, spread

_QUERY_ROWS = 200
_FIRST_QUERY_ROWS = 60
_NEIGHBOURS = 40
_SAMPLE_ROWS = 2000
_MOST_CLASSES = 20
_BLOCK_VALUES = 1 << 19
_ROUNDING = 4 * float(np.finfo(np.float32).eps)
"""The error of a value that was cast to float32, relative to its column's largest."""

_MIN_HITS = 5
_MIN_HIT_SHARE = 0.1
_NUDGES = (-90, -60, -30, 30, 60, 90)
_GAP = 4
"""A near-duplicate is this many times closer than the next row."""


@dataclass(frozen=True)
class _Space:
    """The columns worth comparing, each divided by its spread."""

    usable: Array
    centre: Array
    scale: Array
    tolerance: Array

    def place(self, part: Part, rows: Array) -> Array:
        values = part.table.values(rows, part.columns[self.usable])
        values -= self.centre
        values /= self.scale
        values[~(np.abs(values) < 1e9)] = 0  # Missing, or too far out to square.
        return values


def find_interpolated(train: Part, test: Part) -> Iterator[Verdict]:
    """SMOTE puts new rows on the line between two old ones, and scaling keeps them there."""
    yield _blended_levels(test)
    space = _space(test, allow_grid=False)
    if space.usable.sum() < 2:
        yield Doubt(
            "rows interpolated by SMOTE show only in two or more columns of unrounded floats "
            "(interpolated=False skips this check)"
        )
        return
    counts = test.labels.counts
    for code in _smallest_first(test):
        others = [other for other in _smallest_first(test) if other != code]
        if others and counts[code] > 2 * counts[others[-1]]:
            continue  # Oversampling does not take a class this far past the rest.
        if not _between(train, test, space, code, _FIRST_QUERY_ROWS)[0]:
            continue
        hits, tried = _between(train, test, space, code, _QUERY_ROWS)
        if hits < max(_MIN_HITS, _MIN_HIT_SHARE * tried):
            continue
        controls = (_between(train, test, space, other, _QUERY_ROWS) for other in others)
        if any(3 * found / max(of, 1) <= hits / tried for found, of in controls):
            yield Problem(
                "IMB001",
                f"{hits} of {tried} test rows of {test.labels.name(code)} that were tried lie "
                "exactly between two training rows, as SMOTE's interpolated rows do",
                HELP,
            )
        else:
            yield Doubt(
                "test rows of every class lie between training rows, as in an interpolated "
                "series, which would hide SMOTE"
            )
        return


def find_near_duplicates(train: Part, test: Part) -> Iterator[Verdict]:
    """Jittered copies huddle: some training rows are far closer than all the rest."""
    space = _space(test, allow_grid=True)
    if space.usable.sum() < 2:
        yield Doubt("near-duplicates show only in two or more columns with many different values")
        return
    for code in _smallest_first(test):
        queries, neighbours = _neighbourhoods(train, test, space, code, _QUERY_ROWS)
        offsets = neighbours - queries[:, None]
        distances = np.linalg.norm(offsets, axis=2)
        apart = (distances > 0).all(axis=1)
        offsets, distances = offsets[apart], np.sort(distances[apart], axis=1)
        if not len(distances) or distances.shape[1] < 4:
            continue
        hits = int((distances[:, 1:] > _GAP * distances[:, :-1]).any(axis=1).sum())
        # In d dimensions such a gap has a chance near GAP ** -d. The growth of the distances
        # gives d, which redundant columns do not raise.
        growth = np.median(np.log(distances[:, -1] / distances[:, distances.shape[1] // 2 - 1]))
        dimensions = np.minimum(0.7 * np.log(2) / max(growth, 1e-9), (offsets[:, 0] != 0).sum(1))
        chance = 0.02 + 1.5 * float(np.mean(float(_GAP) ** -dimensions))
        if hits >= _MIN_HITS and too_many(hits, len(distances), chance):
            yield Problem(
                "IMB008",
                f"{hits} of {len(distances)} test rows of {test.labels.name(code)} that were "
                "tried have a near-duplicate in the training set",
                HELP,
            )
            return


def _blended_levels(test: Part) -> Problem | None:
    """Where one class holds only a few levels, SMOTE gives another the fractions between them."""
    samples = {
        code: test.values(spread(test.rows_of(code), _SAMPLE_ROWS))
        for code in _smallest_first(test)[-_MOST_CLASSES:]
    }
    for column in range(len(test.columns)):
        tallies = {c: np.unique(rows[:, column], return_counts=True) for c, rows in samples.items()}
        for other, (levels, rows_at_level) in tallies.items():
            if len(levels) < 2 or rows_at_level.min() < 3:
                continue
            for code, (values, _) in tallies.items():
                between = values[(values > levels[0]) & (values < levels[-1])]
                fractions = (between - levels[0]) / np.diff(levels).min()
                blends = int((~np.isin(between, levels) & ~_is_simple(fractions)).sum())
                is_comparable = len(samples[code]) <= 2 * len(samples[other])
                has_the_levels = np.isin(levels, values).sum() >= 2
                if is_comparable and has_the_levels and blends >= max(_MIN_HITS, 2 * len(levels)):
                    return Problem(
                        "IMB001",
                        f"in column {test.columns[column]}, the test rows of "
                        f"{test.labels.name(code)} hold {blends} values between the "
                        f"{len(levels)} levels of {test.labels.name(other)}, as SMOTE's "
                        "interpolated rows do",
                        HELP,
                    )
    return None


def _is_simple(fractions: Array) -> Array:
    multiples = fractions[:, None] * np.arange(1, 13)
    return np.asarray((np.abs(multiples - multiples.round()) < 1e-4).any(axis=1))


def _smallest_first(test: Part) -> list[int]:
    counts = test.labels.counts
    return sorted(np.flatnonzero(counts).tolist(), key=lambda code: (counts[code], -code))


def _space(test: Part, *, allow_grid: bool) -> _Space:
    sample = test.values(test.sample(_SAMPLE_ROWS))
    sample = np.nan_to_num(sample, posinf=0, neginf=0).clip(-1e150, 1e150)
    tolerance = _ROUNDING * np.abs(sample).max(axis=0)
    scale = sample.std(axis=0)
    usable = scale > 100 * tolerance
    for column in np.flatnonzero(usable):
        values = np.unique(sample[:, column])
        usable[column] = len(values) >= 8 and (
            allow_grid or not _is_grid(values, tolerance[column])
        )
    scale = scale[usable]
    return _Space(usable, sample.mean(axis=0)[usable], scale, tolerance[usable] / scale)


def _is_grid(values: Array, tolerance: float) -> bool:
    """Whole or rounded numbers, even if scaled since. Such rows line up by chance."""
    gaps = np.diff(values)
    gaps = gaps[gaps > tolerance]
    if not len(gaps):
        return True
    steps = gaps / gaps.min()
    return bool(gaps.min() > 20 * tolerance and np.mean(np.abs(steps - steps.round()) < 0.02) > 0.9)


def _neighbourhoods(
    train: Part, test: Part, space: _Space, code: int, size: int
) -> tuple[Array, Array]:
    """Up to `size` test rows of a class, and the nearest training rows of that class to each."""
    # A second's import, which a torch script under `watch()` should not pay for nothing.
    from sklearn.neighbors import NearestNeighbors

    rows = spread(test.distinct(test.rows_of(code)), size)
    # Exact copies are judged elsewhere.
    queries = space.place(test, rows[occurrences(test.hashes[rows], train.hashes) == 0])
    members = train.distinct(train.rows_of(code))
    nearest = np.empty((len(queries), 0, queries.shape[1]))
    step = _BLOCK_VALUES // queries.shape[1]
    for start in range(0, len(members) if len(queries) else 0, step):
        block = space.place(train, members[start : start + step])
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(block)), algorithm="brute")
        found = block[search.fit(block).kneighbors(queries, return_distance=False)]
        candidates = np.concatenate([nearest, found], axis=1)
        order = ((candidates - queries[:, None]) ** 2).sum(axis=2).argsort(axis=1)
        nearest = np.take_along_axis(candidates, order[:, :_NEIGHBOURS, None], axis=1)
    return queries, nearest


def _between(train: Part, test: Part, space: _Space, code: int, size: int) -> tuple[int, int]:
    """How many test rows lie between two training rows, less chance, and how many were tried."""
    queries, neighbours = _neighbourhoods(train, test, space, code, size)
    if neighbours.shape[1] < 2:
        return 0, len(queries)
    # A value that other test rows hold too is a level of its column, not an interpolation.
    fresh = (queries[:, None] == queries[None]).sum(axis=1) == 1
    hits = _on_a_segment(queries, neighbours, fresh, space.tolerance)
    if not hits:
        return 0, len(queries)
    # In crowded data some rows line up anyway. Rows nudged off their line show how many.
    nudge = space.tolerance * np.resize([1.0, -0.7], len(space.tolerance))
    by_chance = np.mean(
        [
            _on_a_segment(queries + far * nudge, neighbours, fresh, space.tolerance)
            for far in _NUDGES
        ]
    )
    is_real = too_many(hits, len(queries), float(2 * by_chance / len(queries)))
    return hits * is_real, len(queries)


def _on_a_segment(queries: Array, neighbours: Array, fresh: Array, tolerance: Array) -> int:
    offsets = neighbours - queries[:, None]
    directions = offsets / np.maximum(np.linalg.norm(offsets, axis=2, keepdims=True), 1e-300)
    cosines = directions @ directions.transpose(0, 2, 1)
    first, second = np.divmod(cosines.reshape(len(queries), -1).argmin(axis=1), offsets.shape[1])
    rows = np.arange(len(queries))
    start = offsets[rows, first]
    segment = offsets[rows, second] - start
    position = -(start * segment).sum(axis=1) / np.maximum((segment**2).sum(axis=1), 1e-300)

    moving = np.abs(segment) > 10 * tolerance
    agreeing = moving & (np.abs(start + position[:, None] * segment) <= tolerance)
    enough = ((agreeing & fresh).sum(axis=1) >= min(3, len(tolerance))) & (
        2 * agreeing.sum(axis=1) >= moving.sum(axis=1)
    )
    # Rounded values line up at simple fractions, and a copy sits at 0 or 1.
    return int((enough & ~_is_simple(position) & (position > 0) & (position < 1)).sum())
