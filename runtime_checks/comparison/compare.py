"""`compare_remedies`: one cross-validation of every remedy, each inside its fold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.utils import _safe_indexing, check_random_state, indexable

from ..labels import Array, Labels, read_training_labels, require_equal_lengths, row_count
from ..problems import percent
from ..remedies.decisions import positive_code, read_costs, require_two_classes
from ..remedies.goals import F1, Goal, Predictions, read_goal
from ..remedies.remedied import last_step, with_last_step
from . import fits, folds
from .candidates import (
    MOVED_THRESHOLD,
    NO_REMEDY,
    Skipped,
    candidates,
    check_estimator,
    seeded,
    transformers,
)
from .result import RemedyComparison
from .statistics import Design
from .verdict import summarise

_FEW_POSITIVES = 50


def compare_remedies(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    samplers: Any = None,
    cv: Any = 5,
    groups: Any = None,
    scoring: Any = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    pos_label: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    progress: bool | None = None,
) -> RemedyComparison:
    """Cross-validate no remedy, a moved threshold, class weights and samplers on the same folds.

    Parameters
    ----------
    estimator : classifier or pipeline
        Without a remedy. In a pipeline each remedy applies to the last step.
    X, y : training rows of two classes, not resampled
    samplers : list or dict of samplers, default=None
        They take the place of random undersampling, random oversampling and SMOTE.
    cv : int, splitter or list of splits, default=5
        A number gives shuffled, stratified folds; fewer if each cannot hold out a rare row.
    groups : one id a row, default=None
        A group stays on one side of every split.
    scoring : name or scorer, default=None
        The goal that sets the threshold and picks the winner; F1 if None.
    cost_fp, cost_fn : float, default=None
        The costs of a false alarm and of a miss. Their mean is then the goal.
    pos_label : default=None
        The class to find; the rarer one if None.
    n_jobs : int, default=None
        The number of processes; -1 for all cores.
    random_state : int, RandomState or None, default=0
        Seeds the folds, and whatever has no seed in the estimator and the samplers.
    progress : bool, default=None
        Whether a long run shows a bar; if None, only in a terminal or a notebook.
    """
    labels = read_training_labels(y)
    require_two_classes(labels, "a comparison", "y")
    X = _read_rows(X, labels)
    positive = positive_code(labels, pos_label)
    label, is_positive = labels.classes[positive], labels.codes == positive
    costs = read_costs(cost_fp, cost_fn, scoring)
    goal = read_goal(scoring, costs, (labels.classes[1 - positive], label))
    check_estimator(estimator, labels)
    seed = int(check_random_state(random_state).randint(2**31 - 1))
    estimator = seeded(estimator, seed)
    models = candidates(last_step(estimator), samplers, seed, X)
    groups = folds.read_groups(groups, len(labels))
    outer = folds.outer_splits(cv, X, labels, groups, seed)
    _check_goal(goal, estimator, X, outer[0], is_positive)

    data = fits.Data(X, np.array(labels.classes)[labels.codes], label, transformers(estimator))
    skipped = {name: model for name, model in models.items() if isinstance(model, Skipped)}
    tasks = fits.plan(outer, {n: m for n, m in models.items() if n not in skipped}, data)
    try:
        inner = folds.inner_splits(outer, labels, groups, seed)
        tasks += fits.plan(inner, {MOVED_THRESHOLD: models[NO_REMEDY]}, data)
    except ValueError as error:
        skipped[MOVED_THRESHOLD] = Skipped(f"inside a fold, {error}")
    predicted, failed = fits.run(tasks, data, n_jobs, progress)
    skipped |= failed

    by_fold = {
        name: [fits.joined(parts[fold], X, goal) for fold in range(len(outer))]
        for name, parts in predicted.items()
    }
    estimators = {name: _ending_in(estimator, models[name]) for name in models if name in by_fold}
    notes = [costs.sentence(label)] if costs else []
    if MOVED_THRESHOLD in by_fold:
        aim = goal if goal.has_threshold(by_fold[NO_REMEDY][0]) else F1
        pairs = zip(by_fold[NO_REMEDY], by_fold[MOVED_THRESHOLD], strict=True)
        by_fold[MOVED_THRESHOLD] = [
            fold.cut_at(aim.best_threshold(inside)) for fold, inside in pairs
        ]
        # The same choice for a fit on all rows, whose inner folds are these outer ones.
        held_out = [part for parts in predicted[NO_REMEDY].values() for part in parts]
        threshold = aim.best_threshold(fits.joined(held_out, X, aim))
        estimators[MOVED_THRESHOLD] = FixedThresholdClassifier(
            estimators[NO_REMEDY], threshold=threshold, pos_label=label
        )
        notes.append(_about_the_threshold(aim, threshold))

    design = Design.of(outer, is_positive)
    names = dict.fromkeys([NO_REMEDY, MOVED_THRESHOLD, *models])
    outcomes = {name: skipped.get(name) or by_fold[name] for name in names}
    rows, (winner, verdict) = summarise(outcomes, goal, design)
    reasons = [f"Skipped {name}: {row.skipped}." for name, row in rows.items() if row.skipped]
    notes = [*reasons, *notes, *_about_the_data(labels, positive, design)]
    return RemedyComparison(rows, goal.name, winner, tuple(verdict), tuple(notes), estimators)


def _read_rows(X: Any, labels: Labels) -> Any:
    if isinstance(X, str | dict) or not (getattr(X, "shape", ()) or isinstance(X, list | tuple)):
        raise ValueError(f"X must be an array, a frame or a list of rows, not {type(X).__name__}")
    require_equal_lengths(X=row_count(X), y=len(labels))
    return indexable(X)[0]


def _check_goal(goal: Goal, estimator: Any, X: Any, split: folds.Split, is_positive: Array) -> None:
    """A scorer that cannot work should say so before the fits, not after."""
    rows = split.tests[0]
    truth = is_positive[rows]
    X = _safe_indexing(X, rows) if goal.reads_rows else None
    perfect = Predictions(truth, truth / 2 + 0.25, truth, hasattr(estimator, "predict_proba"), X)
    try:
        value = goal(perfect)
    except (AttributeError, TypeError, ValueError) as error:
        model = type(last_step(estimator)).__name__
        reason = str(error).replace("_Replay", model)
        raise ValueError(f"scoring cannot judge the predictions of {model}: {reason}") from error
    if math.isnan(value):
        raise ValueError("scoring gives NaN, even for predictions that are all right")


def _ending_in(estimator: Any, model: Any) -> Any:
    return with_last_step(estimator, lambda _: model)


def _about_the_threshold(aim: Goal, threshold: float) -> str:
    overall = f"it is {threshold:.3g}" if threshold < math.inf else "it is best to flag nothing"
    return f"Each fold moved its own threshold, for {aim.name}. Over all rows {overall}."


def _about_the_data(labels: Labels, positive: int, design: Design) -> list[str]:
    count = int(labels.counts[positive])
    is_few = design.positives < _FEW_POSITIVES
    return [
        f"{design.folds} folds of {len(labels):,} rows, of which {count:,} "
        f"({percent(count / len(labels))}) are {labels.name(positive)}."
        + " With so few, only a large gain can show."
        * is_few,
        "Brackets hold 95% intervals for the change from no remedy.",
    ]
