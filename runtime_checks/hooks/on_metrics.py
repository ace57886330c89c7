"""Observers of scikit-learn's metrics, scorers and `.score`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..assertions.predictions import accuracy_beside_floor
from ..labels import Labels, read_label_pair
from ..problems import Problem, percent
from .calls import Call, is_users_call
from .fingerprints import class_labels
from .metric_arguments import OF_RANKS, judge_arguments, judge_order
from .models import Model
from .scoring import (
    REPORT_HELP,
    Score,
    add_inner_score,
    evens_classes,
    hold_accuracy,
    is_accuracy,
    judge_choice,
    judge_held_out,
)
from .watcher import Watcher

SCORING_HELP = (
    'pass a `scoring` that sees the rare class, such as "balanced_accuracy" or "f1_macro"'
)

_GIVEN_KEYWORDS = ("y_proba", "y_prob", "y_pred", "y_score")


def metric(watcher: Watcher, call: Call) -> None:
    history, is_users = watcher.history, is_users_call(call.frame)
    if call.is_nested and not is_users:
        is_wanted = call.depth == 1 or history.leaked_folds
        if is_wanted and history.resamplings and (labels := class_labels(call.argument(0))):
            add_inner_score(watcher, _score_of(call), labels)
        return
    score, labels = _score_of(call), class_labels(call.argument(0))
    if is_users:
        watcher.count("score")
        if judge_order(watcher, score):
            history.note_metric(class_labels(score.given), None)
            return
    if labels is None:
        return
    prediction = history.prediction_for(score.given, len(labels))
    model = prediction.model if prediction else None
    is_weighted = evens_classes(score.options.get("sample_weight"), labels)
    only_accuracy = is_accuracy(score.metric, score.options) and not is_weighted
    if not only_accuracy and score.metric != "log_loss":
        # A library that draws a report for the user counts in their favour, but never against.
        if is_users and (model or history.is_labels(labels)):
            judge_choice(watcher, score, model, labels)
        else:
            history.note_metric(labels, model)
    if not is_users or judge_held_out(
        watcher, score.site, labels, by_known_model=model is not None, score=score
    ):
        return
    if not judge_arguments(watcher, score, labels) and only_accuracy:
        hold_accuracy(watcher, score.site, model, labels, REPORT_HELP, lambda _: _hits(score))


def before_score(watcher: Watcher, call: Call) -> None:
    if watcher.history.resamplings:
        watcher.history.scoring_at = call.site()


def score(watcher: Watcher, call: Call) -> None:
    watcher.count("score")
    model = call.args[0]
    labels = class_labels(call.argument(2)) if is_classifier(model) else None
    if labels and not judge_held_out(watcher, call.site(), labels, by_known_model=True):
        last = model.steps[-1][1] if hasattr(model, "steps") else model
        has_own = hasattr(last, "best_params_") or type(last).__name__ == "LogisticRegressionCV"
        scoring = last.scoring if has_own and last.scoring != "warn" else None
        if scoring is None and evens_classes(call.option("sample_weight"), labels):
            scoring = "balanced_accuracy"
        record = watcher.history.model_of(model)
        judge_scoring(watcher, call.site(), record, scoring, labels, call.result)


def is_classifier(model: Any) -> bool:
    if type(model).__name__ == "CatBoostClassifier":
        return True
    if not hasattr(model, "__sklearn_tags__"):
        return False
    from sklearn import base

    return bool(base.is_classifier(model))


def judge_scoring(
    watcher: Watcher, site: Span, model: Model, scoring: Any, labels: Labels, value: Any = None
) -> None:
    """Judge what a search, a cross-validation or `.score` measures."""
    scorers = list(_scorers(scoring))
    if better := [
        (name, options) for name, options, _ in scorers if not is_accuracy(name, options)
    ]:
        for name, options in better:
            help = f"give `scoring` a `make_scorer({name}, pos_label={{rare}})`"
            asked = Score(site, name, name, None, None, options, positive_help=help)
            judge_choice(watcher, asked, model, labels)
    elif value is None:
        hold_accuracy(watcher, site, model, labels, SCORING_HELP)
    else:
        got = f"the score is {percent(value)}, where "
        hold_accuracy(watcher, site, model, labels, REPORT_HELP, lambda floor: got + floor)
    for name, _, response in scorers:
        if name in OF_RANKS and response == "predict":
            message = f"the scorer gives `{name}` hard class predictions, so it sees one threshold"
            named = "average_precision" if "precision" in name else "roc_auc"
            help = f'use `scoring="{named}"`' if model.gives_scores else model.scores_help
            watcher.report(Problem("IMB016", message, help), site, (site, "scored"))


def _score_of(call: Call) -> Score:
    given = call.argument(1)
    if given is None:  # Its name differs between metrics, and between releases.
        given = next((call.kwargs[name] for name in _GIVEN_KEYWORDS if name in call.kwargs), None)
    return Score(call.site(), call.name, call.name, call.argument(0), given, call.kwargs)


def _hits(score: Score) -> str:
    truth, predicted = read_label_pair(y_true=score.truth, y_pred=score.given)
    found = np.sum((truth.codes == truth.rare) & (predicted.codes == truth.rare))
    return (
        f"{accuracy_beside_floor(truth, predicted)}, and the model finds {found:,} of the "
        f"{truth.counts[truth.rare]:,} rows of {truth.name(truth.rare)}"
    )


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
