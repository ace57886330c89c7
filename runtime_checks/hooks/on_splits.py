"""Observers of samplers and splits: IMB001, IMB004 and IMB007."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..labels import SKEW_RATIO, Labels, read_label_pair, row_count
from ..leakage.copies import find_copies
from ..leakage.neighbours import find_interpolated
from ..leakage.table import Table, read_parts
from ..problems import Problem, percent
from .calls import Call
from .history import BlindSplit, Fingerprint, Probe, Resampling, class_labels, first_rows
from .watcher import Watcher

_HELP = {
    "IMB001": "split first, then resample only the training part, as "
    "`runtime_checks.split_then_resample` does",
    "IMB007": "put the sampler in an `imblearn.pipeline.Pipeline`, and cross-validate that on the "
    "original rows",
}
_STRATIFIED_FORM = {
    "KFold": "StratifiedKFold",
    "RepeatedKFold": "RepeatedStratifiedKFold",
    "ShuffleSplit": "StratifiedShuffleSplit",
}
_PLENTY_OF_ROWS = 5000
"""A class this large is shared out evenly enough by chance."""

_MOST_VALUES_SEARCHED = 5_000_000


def resample(watcher: Watcher, call: Call) -> None:
    sampler, (X_after, y_after, *_) = call.args[0], call.result
    before, after = class_labels(call.argument(2)), class_labels(y_after)
    if not before or not after or before.classes != after.classes:
        return
    judge_blind_split(watcher, before)
    only_cleans = getattr(sampler, "_sampling_type", None) == "clean-sampling"
    is_unchanged = Fingerprint.of(before).counts == Fingerprint.of(after).counts
    if is_unchanged or (not only_cleans and after.skew > 0.9 * before.skew):
        return
    history = watcher.history
    record = Resampling(
        call.site(),
        type(sampler).__name__,
        Fingerprint.of(after),
        before.counts,
        after.counts,
        first_rows(after),
        None if only_cleans else Probe.of(X_after, after),
        only_cleans,
        history.role_of(before),
    )
    if earlier := history.resampling_of(before, call.argument(1)):
        record.before, record.source = earlier.original_counts(before), earlier.source
        if not earlier.only_cleans:
            record.site, record.sampler, record.only_cleans = earlier.site, earlier.sampler, False
    history.resamplings.append(record)


def train_test_split(watcher: Watcher, call: Call) -> None:
    history, parts, site = watcher.history, call.result, call.site()
    X, stratify = call.args[0], call.kwargs.get("stratify")
    position, labels = next(_labels_among(call.args), (None, None))
    train = test = None
    if position is not None:
        train, test = read_label_pair(train=parts[2 * position], test=parts[2 * position + 1])
        history.parts += [(Fingerprint.of(train), "training"), (Fingerprint.of(test), "held out")]
    elif stratify is not None:
        labels = class_labels(stratify)

    resampling = history.resampling_of(labels, X)
    if resampling is None and labels is None:
        labels, resampling = _resampled_column(watcher, X)
    evidence = None
    if train and test and position and _may_hold_copies(train, resampling):
        evidence = _leak(parts[0], parts[1], train, test)
    elif labels and position is None and not resampling and _may_hold_copies(labels, None):
        evidence = _leak_across_a_fold(X, labels)
    if (resampling or evidence) and labels and "IMB001" not in watcher.ignored:
        for part in filter(None, (train, test)):
            _remember_part(watcher, part, labels, resampling, site)
    history.blind_splits.pop(row_count(parts[0]), None)
    if resampling or evidence:
        _report_leak(watcher, "IMB001", site, "split", labels, resampling, evidence)
    elif stratify is None and call.kwargs.get("shuffle", True):
        help = "pass `stratify=y`"
        if labels and test and _is_surely_classes(labels):
            judge_unstratified(watcher, site, labels, help, test)
        else:
            history.blind_splits[row_count(parts[0])] = BlindSplit(site, help)


def splitter(watcher: Watcher, call: Call) -> None:
    cv, X, site = call.args[0], call.argument(1), call.site()
    labels = class_labels(call.argument(2))
    watcher.history.blind_splits.clear()
    code = "IMB001" if getattr(cv, "n_splits", None) == 1 else "IMB007"
    if judge_resampled(watcher, code, site, X, labels) or not (help := stratifying_help(cv)):
        return
    if labels and _is_surely_classes(labels):
        judge_unstratified(watcher, site, labels, help)
    else:
        twin = copy(cv)
        twin.random_state = 0  # The user's random stream is left alone.
        watcher.history.blind_splits[len(next(twin.split(X))[0])] = BlindSplit(site, help)


def judge_blind_split(watcher: Watcher, labels: Labels) -> None:
    """Judge the split that these training labels come from, if it could not be judged then."""
    if split := watcher.history.blind_splits.pop(len(labels), None):
        judge_unstratified(watcher, split.site, labels, split.help, rows="training rows")


def _is_surely_classes(labels: Labels) -> bool:
    """Several whole numbers may be ratings for a regression, until a classifier gets them."""
    return len(labels.classes) == 2 or isinstance(labels.classes[0], str)


def stratifying_help(cv: Any) -> str | None:
    """What to use instead of a splitter that ignores the labels for no reason."""
    better = _STRATIFIED_FORM.get(type(cv).__name__)
    return f"use `{better}`" if better else None


def judge_resampled(watcher: Watcher, code: str, site: Span, X: Any, labels: Labels | None) -> bool:
    """Report rows that were rebalanced before they are split at `site`; False if they were not."""
    resampling = watcher.history.resampling_of(labels, X)
    if resampling and resampling.is_explained:
        return True
    evidence = None
    if resampling is None and labels and X is not None and _may_hold_copies(labels, None):
        evidence = _leak_across_a_fold(X, labels)
    if resampling or evidence:
        verb = "split" if code == "IMB001" else "cross-validated"
        _report_leak(watcher, code, site, verb, labels, resampling, evidence)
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
    if labels.skew < SKEW_RATIO or not 2 <= count < _PLENTY_OF_ROWS:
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


def _report_leak(
    watcher: Watcher,
    code: str,
    site: Span,
    verb: str,
    labels: Labels | None,
    resampling: Resampling | None,
    evidence: Problem | None,
) -> None:
    if resampling is None:
        assert evidence
        message = f"the rows look oversampled before they are {verb}: {evidence.message}"
        return watcher.report(Problem(code, message, _HELP[code]), site, (site, verb))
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
    watcher.report(
        Problem(code, message, _HELP[code]),
        resampling.site,
        (resampling.site, "resampled"),
        (site, verb),
        severity="warning" if resampling.only_cleans else None,
    )


def _remember_part(
    watcher: Watcher, part: Labels, whole: Labels, resampling: Resampling | None, site: Span
) -> None:
    """A part of leaked rows is still resampled, but needs no second finding."""
    if not part.counts.all():
        return
    record = Resampling(
        site, "resampling", Fingerprint.of(part), part.counts, part.counts, first_rows(part)
    )
    if resampling:
        before = resampling.original_counts(whole)
        record = replace(record, site=resampling.site, sampler=resampling.sampler, before=before)
    watcher.history.resamplings.append(replace(record, is_explained=True))


def _labels_among(arrays: tuple[Any, ...]) -> Iterator[tuple[int, Labels]]:
    """The target is the second array by custom, unless that one is more features."""
    for position in range(min(1, len(arrays) - 1), len(arrays)):
        shape: tuple[int, ...] = getattr(arrays[position], "shape", ())
        is_flat = len(shape) < 2 or shape[1] == 1
        is_narrow = is_flat or (position and len(shape) == 2 and shape[1] <= 100)
        if is_narrow and (labels := class_labels(arrays[position])):
            yield position, labels
        if is_flat:
            return


def _resampled_column(watcher: Watcher, X: Any) -> tuple[Labels | None, Resampling | None]:
    """A sampler's labels, joined to their features in one frame."""
    history = watcher.history
    if not any(r.after.sum() == row_count(X) for r in history.resamplings):
        return None, None
    for name in getattr(X, "columns", ()):
        labels = class_labels(X[name])
        if labels and (resampling := history.resampling_of(labels, X)):
            return labels, resampling
    return None, None


def _may_hold_copies(labels: Labels, resampling: Resampling | None) -> bool:
    if resampling:
        return bool((resampling.after > resampling.before).any())
    return labels.skew < SKEW_RATIO and len(labels.classes) <= 20


def _is_searchable(X: Any) -> bool:
    return bool(np.prod(X.shape if hasattr(X, "shape") else len(X)) <= _MOST_VALUES_SEARCHED)


def _leak(X_train: Any, X_test: Any, y_train: Labels, y_test: Labels) -> Problem | None:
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


def _leak_across_a_fold(X: Any, labels: Labels) -> Problem | None:
    from sklearn.utils import _safe_indexing

    if not _is_searchable(X):
        return None
    is_held_out = np.random.default_rng(0).random(len(labels)) < 0.2
    train, test = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)
    parts = _safe_indexing(X, train), _safe_indexing(X, test)
    return _leak(*parts, labels.take(train), labels.take(test))
