"""`best_threshold`: where to cut scores that one already has."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from ..labels import Array, Labels, read_labels, require_equal_lengths, to_floats
from .decisions import Cuts, positive_code, read_costs, require_two_classes
from .goals import Predictions, read_goal


def best_threshold(
    y_true: Any,
    y_score: Any,
    *,
    scoring: Any = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    pos_label: Any = None,
) -> float:
    """The threshold at which flagging `y_score >= threshold` serves one goal best.

    The goal is `scoring` (F1 by default), the lowest cost, the most recall at `min_precision`,
    or the most precision at `min_recall`. `y_score` is the score of `pos_label`, by default the
    rarer class, or both columns of `predict_proba`. The result is infinity if flagging nothing
    is best.

    Choose on validation rows or out-of-fold scores, and report on other rows.
    """
    labels = read_labels(y_true, "y_true")
    require_two_classes(labels, "a threshold", "y_true")
    positive = positive_code(labels, pos_label)
    is_positive = labels.codes == positive
    scores = _read_scores(y_score, labels, positive, is_chosen=pos_label is not None)
    costs = read_costs(cost_fp, cost_fn, scoring)
    if sum(goal is not None for goal in (scoring, costs, min_precision, min_recall)) > 1:
        raise ValueError("give one goal: scoring, the two costs, min_precision or min_recall")
    if min_precision is not None or min_recall is not None:
        return _above_floor(Cuts.of(is_positive, scores), min_precision, min_recall)

    goal = read_goal(scoring, costs, (labels.classes[1 - positive], labels.classes[positive]))
    are_probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    predictions = Predictions(is_positive, scores, is_positive, are_probabilities)
    if not goal.has_threshold(predictions):
        raise ValueError(f"scoring={scoring!r} is the same at every threshold; try 'f1', or costs")
    return goal.best_threshold(predictions, tries=500)


def _read_scores(y_score: Any, labels: Labels, positive: int, *, is_chosen: bool) -> Array:
    values = to_floats(y_score, "y_score")
    if not values.ndim or values.shape[1:] not in ((), (1,), (2,)):
        raise ValueError(f"y_score must have one or two columns, not shape {values.shape}")
    require_equal_lengths(y_true=len(labels), y_score=len(values))
    if values.shape[1:] == (2,):
        return values[:, positive]
    scores, is_positive = values.ravel(), labels.codes == positive
    if np.isin(scores, (0, 1)).all():
        raise ValueError(
            "y_score holds only 0 and 1, so there is no threshold to choose; "
            "pass `predict_proba(X)` or `decision_function(X)`"
        )
    # `predict_proba(X)[:, 1]` scores the greater label, which need not be the rarer one.
    if not (is_chosen or positive) and scores[is_positive].mean() < scores[~is_positive].mean():
        raise ValueError(
            f"y_score is lower for the rarer {labels.name(0)} than for the other rows; pass that "
            f"class's scores, or pos_label={labels.classes[1]!r} to flag the other class"
        )
    return scores


def _above_floor(cuts: Cuts, min_precision: float | None, min_recall: float | None) -> float:
    precision, recall = cuts.counts.precision, cuts.counts.recall
    name, floor, bound, gain = "precision", min_precision, precision, recall
    if min_precision is None:
        name, floor, bound, gain = "recall", min_recall, recall, precision
    if not (isinstance(floor, Real) and 0 < float(floor) <= 1):
        raise ValueError(f"min_{name} must be a share above 0 and up to 1, not {floor!r}")
    allowed = np.flatnonzero(bound >= floor)
    if not len(allowed):
        raise ValueError(
            f"no threshold reaches a {name} of {floor:g}; the highest is {bound.max():.3g}"
        )
    best = allowed[np.lexsort((bound[allowed], gain[allowed]))[-1]]
    return float(cuts.thresholds[best])
