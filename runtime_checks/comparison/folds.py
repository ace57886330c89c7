"""The folds of a comparison, and the folds inside them that choose a threshold."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from ..labels import Array, Labels, require_equal_lengths, to_numpy

_USUAL_FOLDS = 5
_MOST_PAIRED_FOLDS = 2 * _USUAL_FOLDS
"""Beyond this, a fit for each pair of folds is more work than inner folds."""


class Split(NamedTuple):
    """One fit, and the rows that it predicts for each fold that it serves."""

    train: Array
    tests: dict[int, Array]


def read_groups(groups: Any, rows: int) -> Array | None:
    if groups is None:
        return None
    values = to_numpy(groups)
    if not values.ndim or values.size != len(values):
        raise ValueError(f"groups must hold one id a row, not shape {values.shape}")
    require_equal_lengths(y=rows, groups=len(values))
    try:
        ids, codes = np.unique(values.ravel(), return_inverse=True)
    except TypeError:
        raise ValueError("groups holds missing ids, or ids of different types") from None
    if (ids != ids).any():
        raise ValueError("groups holds missing ids")
    return np.asarray(codes)


def outer_splits(cv: Any, X: Any, labels: Labels, groups: Array | None, seed: int) -> list[Split]:
    cv = _USUAL_FOLDS if cv is None else cv
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv must be at least 2, not {cv}")
        pairs = _stratified(int(cv), labels, groups, seed)
    else:
        pairs = list(check_cv(cv).split(X, labels.codes, groups))
    if len(pairs) < 2:
        raise ValueError(f"an interval needs two folds or more, but cv gives {len(pairs)}")
    rows = np.arange(len(labels))
    try:
        splits = [
            Split(rows[train], {fold: rows[test]}) for fold, (train, test) in enumerate(pairs)
        ]
    except IndexError as error:
        raise ValueError(f"cv must give the positions of rows: {error}") from None
    for fold, (train, tests) in enumerate(splits):
        _check_fold(f"fold {fold + 1}", train, tests[fold], labels, groups)
    return splits


def inner_splits(
    outer: list[Split], labels: Labels, groups: Array | None, seed: int
) -> list[Split]:
    """Fits that score each fold's training rows, and never see its test rows."""
    if partitions := _partitions(outer, len(labels)):
        return [split for folds in partitions for split in _without_each_pair(outer, folds)]
    return [
        Split(rows[train], {fold: rows[test]})
        for fold, (rows, _) in enumerate(outer)
        for train, test in _stratified(
            _USUAL_FOLDS, labels.take(rows), None if groups is None else groups[rows], seed
        )
    ]


def _without_each_pair(outer: list[Split], folds: range) -> Iterator[Split]:
    """A model that has seen neither of two folds scores each for the other's threshold."""
    for first, second in combinations(folds, 2):
        tests = {first: outer[second].tests[second], second: outer[first].tests[first]}
        yield Split(np.setdiff1d(outer[first].train, tests[first], assume_unique=True), tests)


def _partitions(outer: list[Split], rows: int) -> list[range]:
    """The runs of folds that each deal out all rows, as k-fold does; none for other splitters."""
    runs, start, held_out = [], 0, np.zeros(rows, dtype=bool)
    for fold, (train, tests) in enumerate(outer):
        if held_out[tests[fold]].any() or len(np.union1d(train, tests[fold])) != rows:
            return []
        held_out[tests[fold]] = True
        if held_out.all():
            runs.append(range(start, fold + 1))
            start, held_out[:] = fold + 1, False
    is_usable = start == len(outer) and all(3 <= len(run) <= _MOST_PAIRED_FOLDS for run in runs)
    return runs if is_usable else []


def _stratified(folds: int, labels: Labels, groups: Array | None, seed: int) -> list[Any]:
    """No more folds than can each hold out every class."""
    ids, unit = (np.arange(len(labels)), "row") if groups is None else (groups, "group")
    spread = [len(np.unique(ids[labels.codes == code])) for code in (0, 1)]
    if min(spread) < 2:
        name = labels.name(int(np.argmin(spread)))
        raise ValueError(f"{name} is in only one {unit}, so it cannot be both learned and tested")
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    pairs = []
    for count in range(min(folds, *spread), 1, -1):
        pairs = list(kind(count, shuffle=True, random_state=seed).split(ids, labels.codes, groups))
        if all(labels.take(test).counts.all() for _, test in pairs):
            break
    return pairs


def _check_fold(name: str, train: Array, test: Array, labels: Labels, groups: Array | None) -> None:
    for verb, rows in (("trains on", train), ("holds out", test)):
        if not (counts := labels.take(rows).counts).all():
            raise ValueError(
                f"{name} {verb} no row of {labels.name(int(counts.argmin()))}; "
                "use fewer folds, or a cv that stratifies"
            )
    if np.isin(test, train).any():
        raise ValueError(f"{name} trains on rows that it holds out")
    if groups is not None and np.isin(groups[test], groups[train]).any():
        raise ValueError(f"{name} has a group on both sides; give cv a number or a group splitter")
