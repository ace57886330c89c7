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


class Series(NamedTuple):
    """One measure of one row."""

    folds: Array
    step: float
    """How far one row of the data can move the mean."""
    sign: int = 1
    """-1 if less is better."""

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
        """Nadeau and Bengio's corrected t interval: folds share training rows, so vary alike."""
        changes = row.folds - other.folds
        error = changes.std(ddof=1) * math.sqrt(1 / self.folds + self.overlap)
        if changes.any():
            # A few rare rows can give every fold the same change by luck.
            error = max(error, max(row.step, other.step) / 2)
        value, reach = float(changes.mean()), float(stdtrit(self.folds - 1, 1 - tail) * error)
        return Estimate(value, value - reach, value + reach)

    def beats(self, row: Series, other: Series, tail: float = ONE_TAIL) -> bool:
        _, low, high = self.difference(row, other, tail)
        return low > 0 if row.sign > 0 else high < 0


def goal_series(folds: list[Predictions], goal: Goal, design: Design) -> Series:
    step = 1 / design.positives if goal.of_counts else 0.0
    step = max(goal.costs) / design.rows if goal.costs else step
    return Series(np.array([goal(fold) for fold in folds]), step, goal.sign)


def measure(folds: list[Predictions], goal: Goal, design: Design) -> dict[str, Series]:
    """The goal first, and then the usual measures."""

    def each(function: Callable[[Predictions], float]) -> Array:
        return np.array([function(fold) for fold in folds])

    counts = [Counts.of(fold.is_positive, fold.is_flagged) for fold in folds]
    step = 1 / design.positives
    ranking = each(lambda fold: Cuts.of(fold.is_positive, fold.scores).average_precision())
    usual = {
        AVERAGE_PRECISION: Series(ranking, step),
        "recall": Series(np.array([fold.recall for fold in counts]), step),
        "precision": _precision(counts, design),
    }
    if folds[0].are_probabilities:
        errors = each(lambda fold: np.mean((fold.scores - fold.is_positive) ** 2))
        usual[BRIER] = Series(errors, 0.0, -1)
    if goal.name in usual:
        return {goal.name: usual[goal.name], **usual}
    return {goal.name: goal_series(folds, goal, design), **usual}


def _precision(counts: list[Counts], design: Design) -> Series:
    """A fold may flag nothing, so the folds are pooled, and each gives its pull on the ratio."""
    hits, flagged = np.array([(fold.hits, fold.flagged) for fold in counts]).T
    if not flagged.any():
        return Series(np.full(len(counts), math.nan), 0.0)
    pooled = hits.sum() / flagged.sum()
    pulls = (hits - pooled * flagged) / flagged.mean()
    return Series(pooled + pulls, design.repeats / flagged.sum())
