"""Judgements of a split, whichever library makes it: IMB001, IMB004 and IMB007."""

from __future__ import annotations

from itertools import chain
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..labels import SKEW_RATIO, Labels
from ..leakage.copies import HELP as INTERPOLATED_HELP
from ..leakage.copies import find_copies
from ..leakage.neighbours import find_interpolated
from ..leakage.table import Table, read_parts
from ..problems import Problem, percent
from .history import LeakedFolds, Resampling
from .true_scores import TrueScores
from .watcher import Watcher

SPLIT_FIRST_HELP = (
    "split first, then resample only the training part, as "
    "`runtime_checks.split_then_resample` does"
)
IN_PIPELINE_HELP = (
    "put the sampler in an `imblearn.pipeline.Pipeline`, and cross-validate that on the "
    "original rows"
)
_STRATIFIED_FORM = {
    "KFold": "StratifiedKFold",
    "RepeatedKFold": "RepeatedStratifiedKFold",
    "ShuffleSplit": "StratifiedShuffleSplit",
}
_PLENTY_OF_ROWS = 5000
"""A class this large is shared out evenly enough by chance."""

_MOST_VALUES_SEARCHED = 5_000_000


def own_weights_help(name: str, option: str = '`class_weight="balanced"`') -> str:
    """For what draws its folds itself, where no sampler can reach."""
    return f"give `{name}` the original rows, and {option} in place of the resampling"


def judge_blind_split(watcher: Watcher, labels: Labels) -> None:
    """Judge the split that these training labels come from, if it could not be judged then."""
    if split := watcher.history.blind_splits.pop(len(labels), None):
        judge_unstratified(watcher, split.site, labels, split.help, rows="training rows")


def stratifying_help(cv: Any) -> str | None:
    """What to use instead of a splitter that ignores the labels for no reason."""
    better = _STRATIFIED_FORM.get(type(cv).__name__)
    return f"use `{better}`" if better else None


def judge_resampled(
    watcher: Watcher, code: str, site: Span, X: Any, labels: Labels | None, help: str
) -> bool:
    """Report rows that were rebalanced before they are split at `site`; False if they were not."""
    resampling = watcher.history.resampling_of(labels, X)
    if resampling and resampling.is_explained:
        return True
    evidence = None
    if resampling is None and labels and X is not None and may_hold_copies(labels, None):
        evidence = leak_across_a_fold(X, labels)
    if resampling or evidence:
        true_scores = report_leak(watcher, code, site, labels, resampling, evidence, help)
        if true_scores and resampling:
            before = resampling.original_counts(labels) if labels else resampling.before
            after = labels.counts if labels else resampling.after
            watcher.history.leaked_folds = LeakedFolds(site, before, after, true_scores)
    return bool(resampling or evidence)


def judge_unstratified(
    watcher: Watcher,
    site: Span,
    labels: Labels,
    help: str,
    test: Labels | None = None,
    rows: str = "rows",
) -> None:
    rare = labels.rare
    count = labels.counts[rare]
    if not watcher.history.is_skewed(labels) or not 2 <= count < _PLENTY_OF_ROWS:
        return
    message = (
        f"the split ignores the labels, though {labels.name(rare)} has only {count:,} of "
        f"{len(labels):,} {rows} ({percent(count / len(labels))})"
    )
    if test:
        fair = count * len(test) / len(labels)
        if abs(test.counts[rare] - fair) >= 1:
            message += f"; the test part got {test.counts[rare]:,} of them instead of {fair:,.0f}"
    watcher.report(Problem("IMB004", message, help), site, (site, "split"))


def report_leak(
    watcher: Watcher,
    code: str,
    site: Span,
    labels: Labels | None,
    resampling: Resampling | None,
    evidence: Problem | None,
    help: str,
) -> TrueScores | None:
    """If the true base rate is known, it returns where the scores that follow are to be added."""
    verb = "split" if code == "IMB001" else "cross-validated"
    if resampling is None:
        assert evidence
        message = f"the rows look oversampled before they are {verb}: {evidence.message}"
        if evidence.help != INTERPOLATED_HELP:
            help += "; if the source itself repeats rows, drop the duplicates first"
        watcher.report(Problem(code, message, help), site, (site, verb))
        return None
    before = resampling.original_counts(labels) if labels else resampling.before
    after = labels.counts if labels else resampling.after
    rare = int(before.argmin())
    name = labels.name(rare) if labels else "the rare class"
    if resampling.only_cleans:
        change = f"removed {before.sum() - after.sum():,} hard rows"
        harm = "so the held-out rows are easier than real ones"
    elif after[rare] > before[rare]:
        change = f"grew {name} from {before[rare]:,} to {after[rare]:,} rows"
        harm = "so rows made from held-out rows are trained on"
    else:
        shares = percent(before[rare] / before.sum()), percent(after[rare] / after.sum())
        change = f"took {name} from {shares[0]} to {shares[1]} of the rows"
        harm = "so the held-out rows have a false base rate"
    message = f"{resampling.sampler} {change} before they are {verb}"
    message += f": {evidence.message}" if evidence else f", {harm}"
    resampling.is_trained_on = True
    is_shown = watcher.report(
        Problem(code, message, help),
        resampling.site,
        (resampling.site, "resampled"),
        (site, verb),
        severity="warning" if resampling.only_cleans else None,
    )
    if not is_shown or resampling.only_cleans:
        return None
    return TrueScores(bool((after > before).any()), (code, resampling.site, f"{message}; "))


def may_hold_copies(labels: Labels, resampling: Resampling | None) -> bool:
    if resampling:
        return bool((resampling.after > resampling.before).any())
    return labels.skew < SKEW_RATIO and len(labels.classes) <= 20


def _is_searchable(X: Any) -> bool:
    return bool(np.prod(X.shape if hasattr(X, "shape") else len(X)) <= _MOST_VALUES_SEARCHED)


def leak_between(X_train: Any, X_test: Any, y_train: Labels, y_test: Labels) -> Problem | None:
    """What the rows themselves show. This finds oversampling by hand, too."""
    if not _is_searchable(X_train):
        return None
    try:
        tables = Table(X_train, "X_train"), Table(X_test, "X_test")
    except (TypeError, ValueError):
        return None
    train, test = read_parts(*tables, y_train, y_test)
    verdicts = chain(
        find_copies(train, test, oversampled_only=True), find_interpolated(train, test)
    )
    return next((verdict for verdict in verdicts if isinstance(verdict, Problem)), None)


def leak_across_a_fold(X: Any, labels: Labels) -> Problem | None:
    from sklearn.utils import _safe_indexing

    if not _is_searchable(X):
        return None
    is_held_out = np.random.default_rng(0).random(len(labels)) < 0.2
    train, test = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    parts = _safe_indexing(X, train), _safe_indexing(X, test)
    return leak_between(*parts, labels.take(train), labels.take(test))
