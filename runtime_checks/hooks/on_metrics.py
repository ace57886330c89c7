"""Observers of metrics: IMB002, IMB005, IMB006 and IMB016."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..assertions.predictions import accuracy_beside_floor, miscalibrated_mean
from ..labels import SKEW_RATIO, Labels, read_label_pair, read_scores, to_floats
from ..problems import Problem, percent
from . import dispatch
from .calls import Call, is_users_call
from .history import Resampling, class_labels
from .watcher import Watcher

_ACCURACY = ("accuracy_score", "hamming_loss", "zero_one_loss")
_AVERAGED = ("f1", "fbeta", "jaccard", "precision", "recall")
_OF_PROBABILITIES = ("brier_score_loss", "calibration_curve", "log_loss")
_OF_RANKS = (
    "average_precision_score",
    "det_curve",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
)


def metric(watcher: Watcher, call: Call) -> None:
    is_users = is_users_call(call.frame)
    if call.is_nested and not is_users:
        return
    labels = class_labels(call.argument(0))
    if labels is None:
        return
    is_accuracy = _is_accuracy(call.name, call.kwargs)
    # A library that draws a report for the user counts in their favour, but never against.
    if not is_accuracy and call.name != "log_loss":
        _note_rare_class_seen(labels)
    if not is_users:
        return
    site, prediction = call.site(), watcher.history.last_prediction(len(labels))
    if _judge_held_out(watcher, site, labels, by_known_model=prediction is not None):
        return
    if is_accuracy and not (prediction and prediction.is_baseline) and labels.skew >= SKEW_RATIO:
        truth, predicted = read_label_pair(y_true=call.argument(0), y_pred=call.argument(1))
        found = np.sum((truth.codes == truth.rare) & (predicted.codes == truth.rare))
        detail = (
            f"{accuracy_beside_floor(truth, predicted)}, and the model finds {found:,} of the "
            f"{truth.counts[truth.rare]:,} rows of {truth.name(truth.rare)}"
        )
        _defer_accuracy(watcher, site, prediction.model_id if prediction else site, labels, detail)
    elif call.name in _OF_RANKS:
        _judge_hard_labels(watcher, call, site, labels)
    elif call.name in _OF_PROBABILITIES:
        _judge_probabilities(watcher, call, site, labels)


def score(watcher: Watcher, call: Call) -> None:
    model = call.args[0]
    labels = class_labels(call.argument(2)) if is_classifier(model) else None
    if labels and not _judge_held_out(watcher, call.site(), labels, by_known_model=True):
        scoring = model.scoring if hasattr(model, "best_params_") else None
        judge_scoring(watcher, call.site(), model, scoring, labels, call.result)


def is_classifier(model: Any) -> bool:
    if type(model).__name__ == "CatBoostClassifier":
        return True
    from sklearn import base

    return hasattr(model, "__sklearn_tags__") and bool(base.is_classifier(model))


def judge_scoring(
    watcher: Watcher, site: Span, model: Any, scoring: Any, labels: Labels, value: Any = None
) -> None:
    """Judge what a search, a cross-validation or `.score` measures."""
    scorers = list(_scorers(scoring))
    if not all(_is_accuracy(name, options) for name, options, _ in scorers):
        _note_rare_class_seen(labels)
    elif type(model).__name__ != "DummyClassifier" and labels.skew >= SKEW_RATIO:
        floor = percent(labels.counts.max() / len(labels))
        detail = f"always predicting {labels.name(labels.common)} gives {floor}"
        if value is not None:
            detail = f"the score is {percent(value)}, where {detail}"
        _defer_accuracy(watcher, site, id(model), labels, detail)
    for name, _, response in scorers:
        if name in _OF_RANKS and response == "predict":
            message = f"the scorer gives `{name}` hard class predictions, so it sees one threshold"
            help = 'use `scoring="roc_auc"` or `"average_precision"`, or set `response_method`'
            watcher.report(Problem("IMB016", message, help), site, (site, "scored"))


def report_resampled_evaluation(watcher: Watcher, resampling: Resampling, scored_at: Span) -> None:
    rare = int(resampling.before.argmin())
    before, after = (
        counts[rare] / counts.sum() for counts in (resampling.before, resampling.after)
    )
    message = (
        f"held-out rows are scored after {resampling.sampler} took the rare class from "
        f"{percent(before)} to {percent(after)} of them, so precision and F1 will not hold in use"
    )
    problem = Problem("IMB005", message, "score the held-out rows as they are")
    watcher.report(problem, resampling.site, (resampling.site, "resampled"), (scored_at, "scored"))


def _scorers(scoring: Any) -> Iterator[tuple[str, Mapping[str, Any], Any]]:
    """The name, options and response method of each metric."""
    if isinstance(scoring, Mapping | list | tuple | set):
        for each in scoring.values() if isinstance(scoring, Mapping) else scoring:
            yield from _scorers(each)
    elif scoring is None:
        yield "accuracy_score", {}, "predict"
    else:
        from sklearn.metrics import get_scorer

        scorer = get_scorer(scoring)
        name = getattr(getattr(scorer, "_score_func", None), "__name__", "")
        yield name, getattr(scorer, "_kwargs", {}), getattr(scorer, "_response_method", None)


def _is_accuracy(name: str, options: Mapping[str, Any]) -> bool:
    """Micro and support-weighted averages hide the rare class as well as accuracy does."""
    is_pooled = options.get("average") in ("micro", "weighted") and options.get("labels") is None
    return name in _ACCURACY or (is_pooled and name.partition("_")[0] in _AVERAGED)


def _note_rare_class_seen(labels: Labels) -> None:
    for watcher in dispatch.watchers:
        watcher.seen_rare_class.add(len(labels.classes))


def _defer_accuracy(watcher: Watcher, site: Span, model: Any, labels: Labels, detail: str) -> None:
    classes = len(labels.classes)
    problem = Problem(
        "IMB002",
        f"only accuracy judges this model: {detail}",
        "also report recall and precision, as `runtime_checks.imbalance_report` does",
    )

    def judge() -> None:
        if classes not in watcher.seen_rare_class:
            watcher.report(problem, site, (site, "scored"))

    watcher.defer(("accuracy", model), judge)


def _judge_held_out(watcher: Watcher, site: Span, labels: Labels, *, by_known_model: bool) -> bool:
    """Whether the rows are resampled ones whose scores a finding already rejects."""
    resampling = watcher.history.resampling_of(labels)
    if resampling is None or resampling.is_explained:
        return resampling is not None
    # A model whose fit cannot be watched may have been trained on these very rows.
    is_held_out = resampling.source == "held out" or (resampling.source is None and by_known_model)
    if resampling.is_trained_on or not is_held_out:
        return False
    report_resampled_evaluation(watcher, resampling, site)
    return "IMB005" not in watcher.ignored


def _judge_hard_labels(watcher: Watcher, call: Call, site: Span, labels: Labels) -> None:
    scores = to_floats(call.argument(1), "y_score")
    values = set(np.unique(scores).tolist())
    if not (values <= {0, 1} or values <= set(labels.classes)):
        return
    recent = watcher.history.predictions
    is_float = np.asarray(call.argument(1)).dtype.kind == "f"
    if is_float and any(p.has_hard_scores and p.rows == len(scores) for p in recent):
        return
    message = (
        f"`{call.name}` gets hard class predictions, only "
        f"{' and '.join(f'{value:g}' for value in sorted(values))}, so it sees one threshold"
    )
    problem = Problem("IMB016", message, "pass `predict_proba(X)[:, 1]` or `decision_function(X)`")
    watcher.report(problem, site, (site, "scored"))


def _judge_probabilities(watcher: Watcher, call: Call, site: Span, labels: Labels) -> None:
    history = watcher.history
    given = call.argument(1) if len(call.args) > 1 else _probability_keyword(call)
    p = read_scores(given, labels, "y_prob", call.kwargs.get("pos_label"))[:, labels.rare]
    remedy, is_remedied = history.last_remedy, history.last_remedy is not None
    for prediction in history.predictions:
        sums = prediction.score_sums
        if sums is not None and prediction.rows == len(p) and np.isclose(sums, p.sum()).any():
            remedy, is_remedied = prediction.remedy, prediction.is_remedied
    is_overstated = p.sum() > labels.counts[labels.rare]
    if not (is_remedied and is_overstated) or labels.skew < SKEW_RATIO:
        return
    if problem := miscalibrated_mean(labels, labels.rare, p, rtol=0.5):
        message = f"`{call.name}` gets probabilities that a remedy has shifted: {problem.message}"
        events = [remedy] if remedy else []
        watcher.report(Problem("IMB006", message, problem.help), site, *events, (site, "used"))


def _probability_keyword(call: Call) -> Any:
    """Its name differs between these metrics, and between releases."""
    return next(
        call.kwargs[name] for name in ("y_proba", "y_prob", "y_pred") if name in call.kwargs
    )
