"""Measures fold by fold, and how far a difference between two rows can be trusted."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..labels import Array
from ..remedies.decisions import Counts, Cuts
from ..remedies.goals import Goal, Predictions
from ..report.measures import Estimate
from .folds import Split

AVERAGE_PRECISION = "average precision"
BRIER = "Brier score"
RATES = ("F1", AVERAGE_PRECISION, "recall", "precision")

ONE_TAIL = 0.025
"""What lies beyond each end of a 95% interval."""


class Decisions(NamedTuple):
    """The held-out rows of all folds, and a measure that depends only on their counts."""

    is_positive: Array
    is_flagged: Array
    of_counts: Callable[[Counts], Array]


class Series(NamedTuple):
    """One measure of one row."""

    folds: Array
    step: float = 0.0
    """How far one row of the data can move the mean. No standard error is less."""
    sign: int = 1
    """-1 if less is better."""
    decisions: Decisions | None = None

    @property
    def mean(self) -> float:
        return float(self.folds.mean())


class Design(NamedTuple):
    """What the folds allow."""

    folds: int
    overlap: float
    """Held-out rows over training rows."""
    rows: int
    positives: int
    """Like `rows`, of those that are ever held out."""
    repeats: float

    @classmethod
    def of(cls, splits: list[Split], is_positive: Array) -> Design:
        tested = np.concatenate([tests[fold] for fold, (_, tests) in enumerate(splits)])
        distinct = np.unique(tested)
        overlap = len(tested) / sum(len(train) for train, _ in splits)
        positives = int(is_positive[distinct].sum())
        return cls(len(splits), overlap, len(distinct), positives, len(tested) / len(distinct))

    def difference(self, row: Series, other: Series, tail: float = ONE_TAIL) -> Estimate:
        """Nadeau and Bengio's corrected t interval, which allows for shared training rows.

        Five folds give a poor estimate of their own variance. But part of it is known, from the
        rows on which two decisions differ. That part is a floor, and only the rest is in doubt.
        """
        changes = row.folds - other.folds
        value, share = float(changes.mean()), 1 / self.folds + self.overlap
        if not changes.any() or math.isnan(value):
            return Estimate(value, value, value)
        known = max(share * self.folds * _row_variance(row, other), row.step**2, other.step**2)
        variance = max(share * changes.var(ddof=1), known)
        in_doubt = 1 - known / variance if variance else 0.0
        freedom = (self.folds - 1) / max(in_doubt, 0.01) ** 2  # Satterthwaite's formula.
        reach = float(stdtrit(freedom, 1 - tail) * math.sqrt(variance))
        return Estimate(value, value - reach, value + reach)

    def beats(self, row: Series, other: Series, tail: float = ONE_TAIL) -> bool:
        _, low, high = self.difference(row, other, tail)
        return low > 0 if row.sign > 0 else high < 0


def goal_series(folds: list[Predictions], goal: Goal, design: Design) -> Series:
    values = np.array([goal(fold) for fold in folds])
    if not goal.of_counts:
        return Series(values)
    step = max(goal.costs) / design.rows if goal.costs else 1 / design.positives
    return Series(values, step, goal.sign, _decisions(folds, goal.of_counts))


def measure(folds: list[Predictions], goal: Goal, design: Design) -> dict[str, Series]:
    """The goal first, and then the usual measures."""
    ranking = [Cuts.of(fold.is_positive, fold.scores).average_precision() for fold in folds]
    usual = {
        AVERAGE_PRECISION: Series(np.array(ranking), 1 / design.positives),
        "recall": goal_series(folds, Goal("recall", lambda counts: counts.recall), design),
        "precision": _precision(folds, design),
    }
    if folds[0].are_probabilities:
        errors = [np.mean((fold.scores - fold.is_positive) ** 2) for fold in folds]
        usual[BRIER] = Series(np.array(errors), sign=-1)
    return {goal.name: usual.get(goal.name) or goal_series(folds, goal, design), **usual}


def _precision(folds: list[Predictions], design: Design) -> Series:
    """A fold may flag nothing, so the folds are pooled, and each gives its pull on the ratio."""
    counts = [Counts.of(fold.is_positive, fold.is_flagged) for fold in folds]
    hits, flagged = np.array([(fold.hits, fold.flagged) for fold in counts]).T
    if not flagged.any():
        return Series(np.full(len(counts), math.nan))
    pooled = hits.sum() / flagged.sum()
    pulls = (hits - pooled * flagged) / flagged.mean()
    decisions = _decisions(folds, lambda counts: counts.precision)
    return Series(pooled + pulls, design.repeats / flagged.sum(), 1, decisions)


def _decisions(folds: list[Predictions], of_counts: Callable[[Counts], Array]) -> Decisions:
    is_positive = np.concatenate([fold.is_positive for fold in folds])
    return Decisions(is_positive, np.concatenate([fold.is_flagged for fold in folds]), of_counts)


def _row_variance(row: Series, other: Series) -> float:
    """The jackknife variance of a change, over the held-out rows of each class."""
    if not (row.decisions and other.decisions):
        return 0.0
    is_positive, first, of_counts = row.decisions
    second = other.decisions.is_flagged
    # Rows come in four kinds a class: flagged by neither, the second, the first or both.
    kinds = np.bincount(4 * is_positive + 2 * first + second, minlength=8).reshape(2, 4)
    variance = 0.0
    for label, sizes in enumerate(kinds):
        changes = np.zeros(4)
        for kind in np.flatnonzero(sizes):
            rest = kinds.copy()
            rest[label, kind] -= 1
            negatives, positives = rest.sum(axis=1)
            for sign, flagged in ((1, rest[:, 2:]), (-1, rest[:, 1::2])):
                false_alarms, hits = flagged.sum(axis=1)
                changes[kind] += sign * of_counts(Counts(hits, false_alarms, positives, negatives))
        variance += float(sizes @ (changes - np.average(changes, weights=sizes)) ** 2)
    return variance
