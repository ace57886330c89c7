"""What makes one decision better than another: a metric, a scorer, or costs."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.metaestimators import available_if

from ..labels import Array
from .decisions import Costs, Counts, Cuts


def _matthews(c: Counts) -> Array:
    unflagged = c.positives + c.negatives - c.flagged
    spread = np.sqrt(1.0 * c.flagged * unflagged * c.positives * c.negatives)
    return np.asarray((c.hits * c.negatives - c.false_alarms * c.positives) / spread.clip(min=1))


_OF_COUNTS: dict[str, Callable[[Counts], Array]] = {
    "accuracy": lambda c: (c.hits + c.negatives - c.false_alarms) / (c.positives + c.negatives),
    "balanced_accuracy": lambda c: (c.recall + 1 - c.false_alarms / c.negatives) / 2,
    "f1": lambda c: 2 * c.hits / (c.flagged + c.positives),
    "jaccard": lambda c: c.hits / (c.false_alarms + c.positives),
    "matthews_corrcoef": _matthews,
    "precision": lambda c: c.precision,
    "recall": lambda c: c.recall,
}
"""The scorers that are worked out for all thresholds at once."""

_TITLES = {"f1": "F1", "roc_auc": "ROC AUC", "matthews_corrcoef": "MCC"}


@dataclass(frozen=True)
class Predictions:
    """What a model says about some rows. `scores` are for the positive class."""

    is_positive: Array
    scores: Array
    is_flagged: Array
    are_probabilities: bool
    X: Any = None
    """For a scorer that reads the rows, such as their amounts."""

    def cut_at(self, threshold: float) -> Predictions:
        return replace(self, is_flagged=self.scores >= threshold)


@dataclass(frozen=True)
class Goal:
    name: str
    of_counts: Callable[[Counts], Array] | None = None
    scorer: Any = None
    labels: tuple[Any, Any] = (0, 1)
    """What the scorer calls the other class and the positive one."""
    sign: int = 1
    """-1 if less is better."""
    costs: Costs | None = None
    reads_rows: bool = False
    """A function of the user's may read `X`."""

    def __call__(self, predictions: Predictions) -> float:
        if self.of_counts:
            return float(self.of_counts(Counts.of(predictions.is_positive, predictions.is_flagged)))
        y = np.array(self.labels)[predictions.is_positive.astype(int)]
        X = predictions.scores[:, None] if predictions.X is None else predictions.X
        with config_context(skip_parameter_validation=True):
            return float(self.scorer(_Replay(predictions, self.labels), X, y))

    def has_threshold(self, predictions: Predictions) -> bool:
        """Whether decisions count. For ROC AUC or log loss only the scores do."""
        is_right = predictions.is_positive
        right, wrong = (replace(predictions, is_flagged=each) for each in (is_right, ~is_right))
        return self(right) != self(wrong)

    def best_threshold(self, predictions: Predictions, tries: int = 50) -> float:
        """Of equally good thresholds, the highest.

        A scorer is slow, so it gets `tries` thresholds, and as many around the best of them.
        """
        thresholds, counts = Cuts.of(predictions.is_positive, predictions.scores)
        if self.of_counts:
            return float(thresholds[np.argmax(self.sign * self.of_counts(counts))])
        # The best cut is at either end, or just after a positive row.
        gains = np.flatnonzero(np.diff(counts.hits)) + 1
        candidates = thresholds[np.unique(np.r_[0, gains, len(thresholds) - 1])]
        stride = -(-len(candidates) // tries)
        best = stride * self._best_of(candidates[::stride], predictions)
        around = candidates[max(best - stride + 1, 0) : best + stride]
        around = np.r_[around[:: -(-len(around) // tries)], candidates[best]]
        around = np.unique(around)[::-1]
        return float(around[self._best_of(around, predictions)])

    def _best_of(self, thresholds: Array, predictions: Predictions) -> int:
        values = np.array([self(predictions.cut_at(each)) for each in thresholds])
        return int(np.argmax(np.where(np.isnan(values), -np.inf, values)))


F1 = Goal(_TITLES["f1"], _OF_COUNTS["f1"])


def read_goal(scoring: Any, costs: Costs | None, labels: tuple[Any, Any]) -> Goal:
    """`labels` are the other class and the positive one. The default goal is F1."""
    if costs:
        return Goal("cost", costs.mean, sign=-1, costs=costs)
    if scoring is None:
        return F1
    if isinstance(scoring, str):
        if scoring not in get_scorer_names():
            raise ValueError(
                f"scoring={scoring!r} is not in `sklearn.metrics.get_scorer_names()`; "
                'try "f1", "balanced_accuracy" or "average_precision"'
            )
        title = _TITLES.get(scoring, scoring.replace("_", " "))
        return Goal(title, _OF_COUNTS.get(scoring), get_scorer(scoring))
    if not _takes_three_arguments(scoring):
        raise ValueError(
            "scoring must be one name or one scorer(estimator, X, y), not "
            f"{getattr(scoring, '__name__', scoring)!r}; wrap a metric in `make_scorer`"
        )
    return Goal("score", scorer=scoring, labels=labels, reads_rows=True)


def _takes_three_arguments(scoring: Any) -> bool:
    try:
        inspect.signature(scoring).bind("estimator", "X", "y")
    except TypeError:
        return False
    return True


class _Replay(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Gives a scorer the predictions that were already made."""

    def __init__(self, predictions: Predictions, labels: tuple[Any, Any]) -> None:
        self.predictions = predictions
        self.labels = labels
        self.classes_ = np.sort(labels)
        self._direction = 1 if labels[0] < labels[1] else -1

    def predict(self, X: Any) -> Array:
        return np.asarray(np.array(self.labels)[self.predictions.is_flagged.astype(int)])

    @available_if(lambda self: self.predictions.are_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        scores = self.predictions.scores
        return np.column_stack([1 - scores, scores])[:, :: self._direction]

    @available_if(lambda self: not self.predictions.are_probabilities)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Array:
        return self._direction * self.predictions.scores
