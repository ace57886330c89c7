"""Observers of fitting, cross-validating and predicting in scikit-learn's manner."""

from __future__ import annotations

from typing import Any

from imblint.core.findings import Span

from ..corrections import estimator_corrections, searches_weights
from ..labels import Labels, row_count, to_numpy
from ..problems import Problem, percent
from .calls import Call
from .fingerprints import class_labels
from .models import Model, Prediction
from .on_boosters import BOOSTERS, judge_evaluation, labels_in, weights_in
from .on_metrics import is_classifier, judge_scoring
from .splitting import (
    IN_PIPELINE_HELP,
    judge_resampled,
    judge_unstratified,
    own_weights_help,
    stratifying_help,
)
from .training import by_class, judge_training
from .watcher import Watcher

_CALIBRATORS = ("CalibratedClassifierCV", "BaseRateClassifier")
_FEWEST_ROWS = 10
"""A service predicts a row at a time, and no metric is computed from that."""


def fit(watcher: Watcher, call: Call) -> None:
    watcher.count("fit")
    history, model, X = watcher.history, call.args[0], call.argument(1)
    y = labels_in(X) if call.argument(2) is None else call.argument(2)
    labels = class_labels(y) if is_classifier(model) else None
    if labels is None:
        return
    site, record = call.site(), history.models.set(model, Model.of(model))
    resampling = history.resampling_of(labels, X)
    last_step = model.steps[-1][1] if hasattr(model, "steps") else model
    kind, cv = type(last_step).__name__, getattr(last_step, "cv", None)
    if kind in _CALIBRATORS:
        if resampling and not resampling.only_cleans and not resampling.is_explained:
            _report_calibration(watcher, site, kind, labels, resampling.site)
    elif kind.endswith("CV") and cv != "prefit":
        # `LogisticRegressionCV` takes no estimator, so no sampler can go inside its folds.
        help = IN_PIPELINE_HELP if hasattr(last_step, "estimator") else own_weights_help(kind)
        _judge_folds(watcher, site, X, labels, cv, help)
        history.leaked_folds = None  # A mean over a search's candidates would say nothing.
        if kind.endswith("SearchCV"):
            judge_scoring(watcher, site, record, last_step.scoring, labels)
    elif getattr(last_step, "oob_score", False) and resampling:
        help = "drop `oob_score`, and score on rows that were held out before the resampling"
        judge_resampled(watcher, "IMB007", site, X, labels, help)

    weight = call.option("sample_weight")
    if weight is None:
        weight = next((v for k, v in call.kwargs.items() if k.endswith("__sample_weight")), None)
    if weight is None:
        weight = weights_in(X)
    _judge_estimator(watcher, site, model, record, X, labels, weight)
    if (package := type(model).__module__.partition(".")[0]) in BOOSTERS:
        judge_evaluation(watcher, call, package, record, model.get_params())


def partial_fit(watcher: Watcher, call: Call) -> None:
    watcher.count("fit")
    watcher.history.note_unseen_training()


def cross_validate(watcher: Watcher, call: Call) -> None:
    watcher.count("cross-validation")
    history, model, X = watcher.history, call.argument(0), call.argument(1)
    labels = class_labels(call.argument(2)) if is_classifier(model) else None
    if labels is None:
        return
    site, record = call.site(), Model.of(model)
    _judge_folds(watcher, site, X, labels, call.option("cv"), IN_PIPELINE_HELP)
    folds = history.leaked_folds
    if call.name != "cross_val_predict":
        judge_scoring(watcher, site, record, call.option("scoring"), labels)
    elif folds and folds.site == site and (resampling := history.resampling_of(labels, X)):
        resampling.is_explained, resampling.true_scores = True, folds.true_scores
    weight = (call.option("params") or {}).get("sample_weight")
    _judge_estimator(watcher, site, model, record, X, labels, weight)


def out_of_fold_predictions(watcher: Watcher, call: Call) -> None:
    model = watcher.history.last_trained
    if model and is_classifier(call.argument(0)):
        are_scores = (call.option("method") or "predict") != "predict"
        watcher.history.predictions.append(Prediction.of(model, call.result, are_scores=are_scores))


def compare_remedies(watcher: Watcher, call: Call) -> None:
    watcher.count("cross-validation")
    if labels := class_labels(call.argument(2)):
        help = "pass the original rows: `compare_remedies` resamples inside each fold"
        _judge_folds(watcher, call.site(), call.argument(1), labels, call.option("cv"), help)
        watcher.history.leaked_folds = None
        watcher.history.note_metric(labels, None)


def predict(watcher: Watcher, call: Call) -> None:
    if isinstance(call.result, list | tuple | dict) or row_count(call.result) < _FEWEST_ROWS:
        return  # Several outputs, or too few rows.
    output, history = to_numpy(call.result), watcher.history
    are_scores = call.name != "predict" or (
        output.dtype.kind == "f" and bool((output[:100] % 1 != 0).any())
    )
    model = history.model_of(call.args[0])
    history.predictions.append(Prediction.of(model, output, are_scores=are_scores))


def _judge_folds(watcher: Watcher, site: Span, X: Any, labels: Labels, cv: Any, help: str) -> None:
    if judge_resampled(watcher, "IMB007", site, X, labels, help):
        return
    if better := stratifying_help(cv):
        judge_unstratified(watcher, site, labels, better)


def _judge_estimator(
    watcher: Watcher, site: Span, model: Any, record: Model, X: Any, labels: Labels, weight: Any
) -> None:
    corrections = estimator_corrections(model, labels, by_class(weight, labels))
    if searches_weights(model):
        corrections = [correction for correction in corrections if not correction.is_weighting]
    judge_training(watcher, site, record, X, labels, corrections)


def _report_calibration(
    watcher: Watcher, site: Span, kind: str, labels: Labels, resampled_at: Span
) -> None:
    message = (
        "the calibration is fitted on resampled rows, so it learns their false base rate of "
        f"{percent(labels.counts[labels.rare] / len(labels))}"
    )
    sampler = "as its `remedy`" if kind == "BaseRateClassifier" else "in a pipeline inside it"
    problem = Problem("IMB006", message, f"fit it on the original rows, with the sampler {sampler}")
    watcher.report(problem, site, (resampled_at, "resampled"), (site, "calibrated"))
