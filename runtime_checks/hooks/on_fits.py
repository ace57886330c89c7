"""Observers of fitting and predicting: IMB003, IMB011, and what cross-validation is given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..assertions.corrections import MIN_LIFT, double_correction, inverted_weights
from ..assertions.predictions import CALIBRATION_HELP
from ..corrections import Correction, estimator_corrections, has_remedy, searches_weights
from ..labels import SKEW_RATIO, Array, Labels, to_numpy
from ..problems import Problem, percent
from .calls import Call
from .history import Prediction, class_labels
from .on_metrics import is_classifier, judge_scoring
from .on_splits import judge_blind_split, judge_resampled, judge_unstratified, stratifying_help
from .watcher import Event, Watcher


def fit(watcher: Watcher, call: Call) -> None:
    model, X = call.args[0], call.argument(1)
    labels = class_labels(call.argument(2)) if is_classifier(model) else None
    if labels is None:
        return
    site = call.site()
    resampling = watcher.history.resampling_of(labels, X)
    last_step = model.steps[-1][1] if hasattr(model, "steps") else model
    kind = type(last_step).__name__
    if kind == "CalibratedClassifierCV":
        if resampling and not resampling.only_cleans and not resampling.is_explained:
            _report_calibration(watcher, site, labels, resampling.site)
    elif kind.endswith("CV") and getattr(last_step, "cv", None) != "prefit":
        _judge_folds(watcher, site, X, labels, getattr(last_step, "cv", None))
        if kind.endswith("SearchCV"):
            judge_scoring(watcher, site, model, last_step.scoring, labels)
    elif getattr(last_step, "oob_score", False) and resampling:
        judge_resampled(watcher, "IMB007", site, X, labels)

    weight = call.option("sample_weight")
    if weight is None:
        weight = next((v for k, v in call.kwargs.items() if k.endswith("__sample_weight")), None)
    _judge_training(watcher, site, model, X, labels, weight)


def partial_fit(watcher: Watcher, call: Call) -> None:
    """A batch cannot be traced, so it may come from any resampled rows that are not held out."""
    for resampling in watcher.history.resamplings:
        resampling.is_trained_on |= resampling.source is None


def cross_validate(watcher: Watcher, call: Call) -> None:
    model, X = call.argument(0), call.argument(1)
    labels = class_labels(call.argument(2)) if is_classifier(model) else None
    if labels is None:
        return
    site = call.site()
    _judge_folds(watcher, site, X, labels, call.option("cv"))
    if call.name != "cross_val_predict":
        judge_scoring(watcher, site, model, call.option("scoring"), labels)
    weight = (call.option("params") or {}).get("sample_weight")
    _judge_training(watcher, site, model, X, labels, weight)


def predict(watcher: Watcher, call: Call) -> None:
    model, history = call.args[0], watcher.history
    result = to_numpy(call.result)
    sums, is_hard = None, False
    if call.name != "predict":
        sums = np.atleast_1d(result.sum(axis=0, dtype=np.float64))
        is_hard = bool(((result == 0) | (np.abs(result) == 1)).all())
    remedy = history.remedies.get(id(model))
    is_remedied = remedy is not None or has_remedy(model)
    is_baseline = type(model).__name__ == "DummyClassifier"
    history.predictions.append(
        Prediction(id(model), is_baseline, len(result), is_remedied, remedy, sums, is_hard)
    )


def judge_corrections(
    watcher: Watcher,
    site: Span,
    labels: Labels,
    counts: Array,
    corrections: Sequence[Correction],
    earlier: Sequence[Event],
) -> Event | None:
    """Judge one training run, and return where it got its remedy, if it has one."""
    rare, common = int(counts.argmin()), int(counts.argmax())
    strong = [c for c in corrections if c.lift(rare, common) >= MIN_LIFT]
    remedy = (earlier[0] if earlier else (site, "trained with a remedy")) if strong else None
    watcher.history.last_remedy = remedy or watcher.history.last_remedy
    if problem := double_correction(labels, counts, corrections):
        watcher.report(problem, site, *earlier, (site, "trained"))
    # After a correction, weighting the common class back up is a method, not a mistake.
    elif not strong and counts[common] >= SKEW_RATIO * counts[rare]:
        for correction in corrections:
            if correction.is_weighting and (
                problem := inverted_weights(labels, counts, correction)
            ):
                watcher.report(problem, site, (site, "weighted"))
    return remedy


def _judge_folds(watcher: Watcher, site: Span, X: Any, labels: Labels, cv: Any) -> None:
    if not judge_resampled(watcher, "IMB007", site, X, labels) and (help := stratifying_help(cv)):
        judge_unstratified(watcher, site, labels, help)


def _judge_training(
    watcher: Watcher, site: Span, model: Any, X: Any, labels: Labels, sample_weight: Any
) -> None:
    history = watcher.history
    judge_blind_split(watcher, labels)
    history.note_training(labels)
    history.remedies.pop(id(model), None)
    if sample_weight is not None and not _follows_classes(to_numpy(sample_weight), labels):
        sample_weight = None
    corrections = estimator_corrections(model, labels, sample_weight)
    if searches_weights(model):
        corrections = [correction for correction in corrections if not correction.is_weighting]
    counts, earlier = labels.counts, []
    if resampling := history.resampling_of(labels, X):
        counts, earlier = resampling.original_counts(labels), [(resampling.site, "resampled")]
        corrections.insert(0, resampling.correction(labels))
    if remedy := judge_corrections(watcher, site, labels, counts, corrections, earlier):
        history.remedies[id(model)] = remedy


def _follows_classes(weights: Array, labels: Labels) -> bool:
    """Weights for age, amount or survey design differ within a class, and are no remedy."""
    if weights.shape != labels.codes.shape:
        return False
    by_class = np.bincount(labels.codes, weights) / labels.counts
    return bool(np.allclose(weights, by_class[labels.codes]))


def _report_calibration(watcher: Watcher, site: Span, labels: Labels, resampled_at: Span) -> None:
    message = (
        "the calibration is fitted on resampled rows, so it learns their false base rate of "
        f"{percent(labels.counts[labels.rare] / len(labels))}"
    )
    problem = Problem("IMB006", message, CALIBRATION_HELP)
    watcher.report(problem, site, (resampled_at, "resampled"), (site, "calibrated"))
