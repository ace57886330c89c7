"""Observers of `train` and `cv` in XGBoost, LightGBM and CatBoost."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..corrections import Correction, class_weights, weightings
from ..labels import Labels
from .calls import Call
from .fingerprints import class_labels
from .models import Model
from .monitors import judge_monitors
from .splitting import judge_resampled, judge_unstratified, own_weights_help
from .training import by_class, judge_training
from .watcher import Watcher


class _Booster(NamedTuple):
    classifier: str
    """The estimator that takes the same options."""
    weighting: str
    rare_metrics: tuple[str, str]
    """For two classes, and for more."""


BOOSTERS = {
    "xgboost": _Booster("XGBClassifier", "`scale_pos_weight`", ('"aucpr"', '"aucpr"')),
    "lightgbm": _Booster("LGBMClassifier", "`is_unbalance`", ('"average_precision"', '"auc_mu"')),
    "catboost": _Booster("CatBoostClassifier", "`auto_class_weights`", ('"PRAUC"', '"MCC"')),
}
_OBJECTIVES = ("objective", "objective_type", "application", "app", "loss", "loss_function")
_CLASSIFYING = ("binary", "multi", "softmax", "ova", "reg:logistic", "logloss", "crossentropy")
_METRICS = ("eval_metric", "metric", "metrics", "metric_types", "custom_metric", "custom_loss")
_WATCHED = ("evals", "valid_sets", "eval_set")


def train(watcher: Watcher, call: Call) -> None:
    is_cv = call.name == "cv"
    watcher.count("cross-validation" if is_cv else "fit")
    package = call.function.__module__.partition(".")[0]
    if call.name == "fit":  # `CatBoost(params).fit(X, y)`
        params, data, y = call.args[0].get_params(), call.argument(1), call.argument(2)
    else:
        params, y = dict(call.option("params") or {}), None
        data = next(_given(call, ("dtrain", "train_set", "pool")), None)
    objective = str(next((params[key] for key in _OBJECTIVES if key in params), "")).lower()
    labels = class_labels(labels_in(data) if y is None else y)
    # With an objective of the user's own, only two classes are surely no ratings.
    is_own = call.option("obj") is not None or objective.startswith("<")
    if not labels or not (
        objective.startswith(_CLASSIFYING) or (is_own and len(labels.classes) == 2)
    ):
        watcher.history.note_unseen_training()
        return
    site, model, booster = call.site(), Model(), BOOSTERS[package]
    if objective in ("binary:hinge", "multi:softmax"):
        model.scores_help = "predict with `output_margin=True`"
    if is_cv:
        weighting = booster.weighting if len(labels.classes) == 2 else "weights for its rows"
        help = own_weights_help(f"{package}.cv", weighting)
        if not judge_resampled(watcher, "IMB007", site, None, labels, help) and _is_blind(call):
            judge_unstratified(watcher, site, labels, "pass `stratified=True`")

    # The native interfaces have no `class_weight`.
    options, weights = params | {"class_weight": None}, by_class(weights_in(data), labels)
    name = f"{package}.{booster.classifier}"
    corrections = list(
        weightings(name, options, labels, labels.counts, has_sample_weight=weights is not None)
    )
    if weights is not None:
        corrections.append(Correction("the rows' weight", class_weights(weights, labels, "weight")))
    judge_training(watcher, site, model, None, labels, corrections)
    judge_evaluation(watcher, call, package, model, params, labels if is_cv else None)


def trained(watcher: Watcher, call: Call) -> None:
    if model := watcher.history.last_trained:
        watcher.history.models.set(call.result, model)


def judge_evaluation(
    watcher: Watcher,
    call: Call,
    package: str,
    model: Model,
    params: Mapping[str, Any],
    folded: Labels | None = None,
) -> None:
    """What a booster measures as it trains: on its folds, or on `evals` and the like."""
    parts = [folded] if folded else [class_labels(y) for y in _watched_labels(call)]
    metrics = [*map(params.get, _METRICS), *_given(call, (*_METRICS, "feval"))]
    for labels in filter(None, parts):
        watcher.count("score")
        watcher.history.note_labels(None, labels)
        better = BOOSTERS[package].rare_metrics[len(labels.classes) > 2]
        help = f"measure {better} too, which sees the rare class"
        judge_monitors(watcher, call.site(), model, labels, metrics, help)


def labels_in(data: Any) -> Any:
    """Of a `DMatrix`, `Dataset` or `Pool`."""
    return _field(data, "label")


def weights_in(data: Any) -> Any:
    weights = _field(data, "weight")
    return weights if weights is not None and len(weights) and np.ptp(weights) else None


def _field(data: Any, name: str) -> Any:
    package = type(data).__module__.partition(".")[0].lstrip("_")
    if package == "lightgbm":  # Its getters raise until the data set is built.
        return getattr(data, name)
    return getattr(data, f"get_{name}")() if package in BOOSTERS else None


def _given(call: Call, names: tuple[str, ...]) -> Iterator[Any]:
    return (value for name in names if (value := call.option(name)) is not None)


def _watched_labels(call: Call) -> Iterator[Any]:
    """Each is a matrix, `(matrix, "name")` or `(X, y)`, alone or in a list."""
    for given in _given(call, _WATCHED):
        is_list = isinstance(given, list) or (isinstance(given, tuple) and type(given[0]) is tuple)
        for part in given if is_list else [given]:
            if not isinstance(part, tuple | list):
                yield labels_in(part)
            else:
                yield labels_in(part[0]) if isinstance(part[1], str) else part[1]
    for given in _given(call, ("eval_y",)):
        yield from given if isinstance(given, tuple) else [given]


def _is_blind(call: Call) -> bool:
    stratified = call.option("stratified")
    if stratified is None:
        stratified = not call.function.__module__.startswith("xgboost")
    is_ordered = call.option("shuffle") is False or call.option("type") == "TimeSeries"
    return not (stratified or is_ordered) and call.option("folds") is None
