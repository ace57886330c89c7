"""Weights, resampling and threshold moving for scikit-learn estimators."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.metrics import f1_score, make_scorer, precision_score, recall_score
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split
from sklearn.utils.class_weight import compute_class_weight

from ..labels import Labels, read_training_labels, require_equal_lengths, row_count, to_numpy
from .decisions import Costs, Counts, positive_code, read_costs, require_two_classes

_ONE_CLASS_METRICS = {"f1": f1_score, "precision": precision_score, "recall": recall_score}


def balanced_class_weights(y: Any) -> dict[Any, float]:
    """`{label: rows / (classes * rows of that label)}`, for `class_weight=`.

    Take `y` from the rows that the model is fitted on: after any split or resampling.
    """
    labels = read_training_labels(y)
    codes = np.arange(len(labels.classes))
    weights = compute_class_weight("balanced", classes=codes, y=labels.codes)
    return dict(zip(labels.classes, weights.tolist(), strict=True))


def split_then_resample(
    X: Any, y: Any, sampler: Any, *, test_size: float = 0.25, random_state: Any = None
) -> tuple[Any, Any, Any, Any]:
    """A stratified `X_train, X_test, y_train, y_test` with only the training part resampled.

    `random_state` seeds the split; the sampler has its own. Polars input comes back as arrays.
    """
    if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
        raise TypeError(f"sampler must be an object such as SMOTE(), not {sampler!r}")
    if hasattr(X, "iter_columns"):  # imbalanced-learn cannot give back a polars frame.
        X, y = to_numpy(X), to_numpy(y)
    labels = read_training_labels(y)
    require_equal_lengths(X=row_count(X), y=len(labels))
    _require_rows(labels, 2, "a split")
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=test_size, random_state=random_state, stratify=labels.codes
    )
    X_train, y_train = sampler.fit_resample(X_train, y_train)
    return X_train, X_test, y_train, y_test


def tune_threshold(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    pos_label: Any = None,
    cv: Any = 5,
    **options: Any,
) -> TunedThresholdClassifierCV:
    """Fit a copy of `estimator` whose threshold is chosen by cross-validation on `X`, `y`.

    The threshold gives the best `scoring` (F1 by default) or, with `cost_fp` and `cost_fn`,
    the lowest mean cost. The positive class is `pos_label`, or else the rarer one. Pass the
    training part, not resampled: put a sampler in an imbalanced-learn pipeline. `options` go
    to `TunedThresholdClassifierCV`, which is returned with its `best_threshold_`.
    """
    labels = read_training_labels(y)
    require_two_classes(labels, "a threshold", "y")
    if isinstance(cv, int):
        _require_rows(labels, cv, f"cv={cv}")
    pos_label = labels.classes[positive_code(labels, pos_label)]
    scorer = _scorer(scoring, read_costs(cost_fp, cost_fn, scoring), pos_label)
    return TunedThresholdClassifierCV(estimator, scoring=scorer, cv=cv, **options).fit(X, y)


def _scorer(scoring: Any, costs: Costs | None, pos_label: Any) -> Any:
    if costs:
        return make_scorer(_minus_mean_cost, costs=costs, pos_label=pos_label)
    metric = _ONE_CLASS_METRICS.get(scoring or "f1")
    return make_scorer(metric, pos_label=pos_label, zero_division=0) if metric else scoring


def _minus_mean_cost(y_true: Any, y_pred: Any, *, costs: Costs, pos_label: Any) -> float:
    counts = Counts.of(np.ravel(y_true) == pos_label, np.ravel(y_pred) == pos_label)
    return -float(costs.mean(counts))


def _require_rows(labels: Labels, needed: int, purpose: str) -> None:
    if (found := labels.counts[labels.rare]) < needed:
        raise ValueError(
            f"{purpose} needs {needed} rows of each class, "
            f"but {labels.name(labels.rare)} has {found}"
        )
