"""Judgements of a score, whichever library computes it: IMB002, IMB005, IMB024 and true scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..chance import too_few
from ..labels import SKEW_RATIO, Array, Labels, to_numpy
from ..problems import Problem, percent
from .history import Resampling
from .models import Model
from .sightings import Unsettled
from .true_scores import TrueScores
from .watcher import Watcher

REPORT_HELP = "also report recall and precision, as `runtime_checks.imbalance_report` does"
AVERAGED = ("f1_score", "fbeta_score", "jaccard_score", "precision_score", "recall_score")

_ACCURACY = ("accuracy_score", "hamming_loss", "zero_one_loss")
_LUCK = 1e-4
"""How often a few rows of even classes may pass for skewed ones."""


@dataclass(frozen=True)
class Score:
    """One call of a metric."""

    site: Span
    title: str
    """The metric as the user calls it."""
    metric: str
    """The function of `sklearn.metrics` that does the same."""
    truth: Any
    given: Any
    """The predicted labels, or the scores."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """In scikit-learn's terms."""
    given_first: bool = False
    """The metric takes the predictions before the labels, as torchmetrics does."""
    positive_help: str = "pass `pos_label={rare}`"
    """How to make it score the rare class."""


def is_accuracy(metric: str, options: Mapping[str, Any]) -> bool:
    """Micro and support-weighted averages hide the rare class as well as accuracy does."""
    is_pooled = options.get("average") in ("micro", "weighted") and options.get("labels") is None
    return metric in _ACCURACY or (
        is_pooled and metric in (*AVERAGED, "precision_recall_fscore_support")
    )


def evens_classes(sample_weight: Any, labels: Labels) -> bool:
    """Under such weights, accuracy is balanced accuracy."""
    if sample_weight is None:
        return False
    mass = np.bincount(labels.codes, to_numpy(sample_weight).ravel())
    return bool(mass.max() < SKEW_RATIO * mass.min())


def hold_accuracy(
    watcher: Watcher,
    site: Span,
    model: Model | None,
    labels: Labels,
    help: str,
    detail: Callable[[str], str] = str,
) -> None:
    """Report it at the end, unless a better metric is seen. `detail` words it, given the floor."""
    share = percent(labels.counts.max() / len(labels))
    floor = f"always predicting {labels.name(labels.common)} gives {share}"
    if _is_surely_skewed(watcher, model, labels):
        problem = Problem("IMB002", f"only accuracy judges this model: {detail(floor)}", help)
        _hold(watcher, problem, site, model, labels)


def _is_of_common_class(metric: str, options: Mapping[str, Any], labels: Labels) -> bool:
    """`f1_score(y, predicted)`, where most of `y` is 1."""
    is_binary = len(labels.classes) == 2 and options.get("average", "binary") == "binary"
    is_common = labels.classes[labels.common] == options.get("pos_label", 1)
    return metric in AVERAGED and is_binary and is_common


def judge_choice(watcher: Watcher, score: Score, model: Model | None, labels: Labels) -> None:
    """Note a metric other than accuracy, and hold a finding if it skips the rare class."""
    is_wrong = _is_of_common_class(score.metric, score.options, labels)
    is_wrong = is_wrong and _is_surely_skewed(watcher, model, labels)
    watcher.history.note_metric(labels, model, sees_rare_class=not is_wrong)
    if is_wrong:
        message = (
            f"`{score.title}` scores {labels.name(labels.common)}, which is "
            f"{percent(labels.counts.max() / len(labels))} of the rows, and nothing scores "
            f"{labels.name(labels.rare)}"
        )
        rare = labels.classes[labels.rare]
        help = score.positive_help.format(rare=repr(rare))
        _hold(watcher, Problem("IMB024", message, help), score.site, model, labels)


def _is_surely_skewed(watcher: Watcher, model: Model | None, labels: Labels) -> bool:
    """And that matters, as it does not for a dummy. A batch may be uneven by chance."""
    rare, common = (int(labels.counts[code]) for code in (labels.rare, labels.common))
    history = watcher.history
    if (model and model.is_baseline) or not history.is_skewed(labels):
        return False
    return bool(history.stated_balance(labels)) or too_few(rare, rare + common, 0.5, _LUCK)


def _hold(
    watcher: Watcher, problem: Problem, site: Span, model: Model | None, labels: Labels
) -> None:
    target = watcher.history.target_of(labels, model)
    watcher.unsettled[problem.code, model or site] = Unsettled(problem, site, target)


def judge_held_out(
    watcher: Watcher,
    site: Span,
    labels: Labels,
    *,
    by_known_model: bool,
    score: Score | None = None,
) -> bool:
    """Whether the rows are resampled ones whose scores a finding rejects, now or already."""
    resampling = watcher.history.resampling_of(labels)
    if resampling is None:
        return bool(score and _add_fold(watcher, score, labels))
    if score and _restores_base_rate(score, labels, resampling.original_counts(labels)):
        return resampling.is_explained
    if score:
        add_true_score(watcher, score, labels, resampling)
    if resampling.is_explained:
        return True
    # A model whose fit cannot be watched may have been trained on these very rows.
    is_held_out = resampling.source == "held out" or (resampling.source is None and by_known_model)
    if resampling.is_trained_on or not is_held_out:
        return False
    report_resampled_evaluation(watcher, resampling, site)
    return "IMB005" not in watcher.ignored


def report_resampled_evaluation(watcher: Watcher, resampling: Resampling, scored_at: Span) -> None:
    rare = int(resampling.before.argmin())
    before, after = (
        counts[rare] / counts.sum() for counts in (resampling.before, resampling.after)
    )
    message = (
        f"held-out rows are scored after {resampling.sampler} took the rare class from "
        f"{percent(before)} to {percent(after)} of them"
    )
    true_scores = resampling.true_scores = resampling.true_scores or TrueScores()
    harm = f": {true_scores}" if str(true_scores) else ", so precision and F1 will not hold in use"
    problem = Problem("IMB005", message + harm, "score the held-out rows as they are")
    events = (resampling.site, "resampled"), (scored_at, "scored")
    if watcher.report(problem, resampling.site, *events):
        true_scores.finding = ("IMB005", resampling.site, f"{message}: ")


def add_true_score(watcher: Watcher, score: Score, labels: Labels, resampling: Resampling) -> None:
    """Work out the score at the true base rate, if these rows may be held out."""
    is_training = resampling.source == "training" or resampling.is_trained_on
    if resampling.only_cleans or (is_training and not resampling.is_explained):
        return
    if not resampling.is_explained:
        resampling.true_scores = resampling.true_scores or TrueScores()
    if resampling.true_scores:
        _add(watcher, resampling.true_scores, score, labels, resampling.original_counts(labels))


def add_inner_score(watcher: Watcher, score: Score, labels: Labels) -> None:
    """The same for what `.score` or `cross_val_score` computes inside."""
    history = watcher.history
    folds = history.leaked_folds
    if folds and folds.site == score.site:
        if len(labels.classes) == len(folds.before) and 2 * len(labels) <= folds.after.sum() + 1:
            _add(watcher, folds.true_scores, score, labels, folds.before)
    elif score.site == history.scoring_at and (resampling := history.resampling_of(labels)):
        add_true_score(watcher, score, labels, resampling)


def _add_fold(watcher: Watcher, score: Score, labels: Labels) -> bool:
    """A fold is known by this: with the last model's training rows, it makes up the whole."""
    folds, model = watcher.history.leaked_folds, watcher.history.last_trained
    if (
        not folds
        or not model
        or not len(model.trained_on) == len(folds.after) == len(labels.counts)
    ):
        return False
    is_fold = bool((labels.counts + model.trained_on == folds.after).all())
    if is_fold:
        _add(watcher, folds.true_scores, score, labels, folds.before)
    return is_fold


def _add(
    watcher: Watcher, true_scores: TrueScores, score: Score, labels: Labels, before: Array
) -> None:
    told = str(true_scores)
    true_scores.add(
        score.site, score.metric, score.options, score.truth, score.given, labels, before
    )
    if true_scores.finding and str(true_scores) != told:
        watcher.add_true_scores(*true_scores.finding, str(true_scores), score.site)


def _restores_base_rate(score: Score, labels: Labels, before: Array) -> bool:
    """`precision_score(y, predicted, sample_weight=w)`, where `w` undoes the resampling."""
    if score.options.get("sample_weight") is None:
        return False
    weights, rare = to_numpy(score.options["sample_weight"]), before.argmin()
    share = weights[labels.codes == rare].sum() / weights.sum()
    return bool(share < 1.5 * before[rare] / before.sum())
