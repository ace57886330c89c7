"""Judgements of a training run, whichever library does it: IMB003, IMB011 and IMB023."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..assertions.corrections import MIN_LIFT, double_correction, inverted_weights
from ..corrections import Correction
from ..labels import Array, Labels, to_numpy
from ..problems import Problem
from .models import Event, Model
from .splitting import judge_blind_split
from .watcher import Watcher

_SLACK = 0.2
"""Weights from all the rows fit the training part within this ratio, as a logarithm."""


def judge_training(
    watcher: Watcher,
    site: Span,
    model: Model,
    X: Any,
    labels: Labels,
    corrections: Sequence[Correction],
) -> None:
    """`corrections` are those that the model applies itself."""
    history = watcher.history
    watcher.note_classes(site, labels)
    judge_blind_split(watcher, labels)
    history.note_training(model, X, labels)
    counts, earlier = labels.counts, []
    if resampling := history.resampling_of(labels, X):
        counts, earlier = resampling.original_counts(labels), [(resampling.site, "resampled")]
        corrections = [resampling.correction(labels), *corrections]
    judge_corrections(watcher, site, model, labels, counts, corrections, earlier)


def judge_corrections(
    watcher: Watcher,
    site: Span,
    model: Model,
    labels: Labels,
    counts: Array,
    corrections: Sequence[Correction],
    earlier: Sequence[Event],
) -> None:
    """`counts` are the rows of each class before any of the `corrections`."""
    rare, common = int(counts.argmin()), int(counts.argmax())
    strong = [c for c in corrections if c.lift(rare, common) >= MIN_LIFT]
    if strong:
        model.is_remedied = True
        model.remedy = earlier[0] if earlier else (site, "trained with a remedy")
        watcher.history.last_remedied = model
    if problem := double_correction(labels, counts, corrections):
        watcher.report(problem, site, *earlier, (site, "trained"))
        return
    for correction in corrections:
        # After a correction, weighting the common class back up is a method, not a mistake.
        is_alone = all(other is correction for other in strong)
        if correction.is_weighting and is_alone:
            judge_weights(watcher, site, labels, counts, correction)


def judge_weights(
    watcher: Watcher, site: Span, labels: Labels, counts: Array, correction: Correction
) -> None:
    if not watcher.history.is_skewed(labels, counts):
        return
    problem = _misordered_weights(labels, counts, correction)
    if not problem and correction.lift(int(counts.argmin()), int(counts.argmax())) < MIN_LIFT:
        problem = inverted_weights(labels, counts, correction)
    if problem:
        watcher.report(problem, site, (site, "weighted"))


def _misordered_weights(labels: Labels, counts: Array, correction: Correction) -> Problem | None:
    """The very weights that these counts call for, but handed to other classes.

    Two classes can only be exchanged, and that gives the same numbers as inverted weights.
    """
    weights = correction.factors
    if len(counts) < 3 or weights.min() <= 0:
        return None
    for power in (1, 0.5):
        right = counts.astype(float) ** -power
        if _are_in_proportion(weights, 1 / right) or _are_in_proportion(weights, right):
            return None
        if not _are_in_proportion(np.sort(weights), np.sort(right)):
            continue
        right *= weights.sum() / right.sum()
        worst = int((weights / right).argmin())
        if right[worst] >= MIN_LIFT * weights[worst]:
            owner = int(np.abs(right - weights[worst]).argmin())
            message = (
                f"{correction.source} has the right numbers in the wrong order: "
                f"{labels.name(worst)} ({counts[worst]:,} rows) gets {weights[worst]:.3g}, which "
                f"was meant for {labels.name(owner)} ({counts[owner]:,} rows)"
            )
            help = "count the classes in the order of their labels, as `np.unique` does"
            return Problem("IMB023", message, help)
    return None


def _are_in_proportion(first: Array, second: Array) -> bool:
    return bool(np.ptp(np.log(first / second)) < _SLACK)


def by_class(sample_weight: Any, labels: Labels) -> Any:
    """None for weights that differ within a class: those for age or amount are no remedy."""
    if sample_weight is None or (weights := to_numpy(sample_weight)).shape != labels.codes.shape:
        return None
    means = np.bincount(labels.codes, weights) / labels.counts
    return weights if np.allclose(weights, means[labels.codes]) else None
