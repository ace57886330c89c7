"""Observers of imbalanced-learn's samplers and scikit-learn's splits."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from imblint.core.findings import Span

from ..labels import Labels, read_label_pair, row_count
from .calls import Call
from .fingerprints import Fingerprint, Probe, class_labels, first_rows
from .history import BlindSplit, Resampling
from .source import quoted_argument
from .splitting import (
    SPLIT_FIRST_HELP,
    judge_blind_split,
    judge_resampled,
    judge_unstratified,
    leak_across_a_fold,
    leak_between,
    may_hold_copies,
    report_leak,
    stratifying_help,
)
from .true_scores import TrueScores
from .watcher import Watcher

_EACH_FOLD_HELP = "split the original rows, and resample each fold's training rows inside the loop"


def resample(watcher: Watcher, call: Call) -> None:
    watcher.count("resampling")
    sampler, (X_after, y_after, *_) = call.args[0], call.result
    before, after = class_labels(call.argument(2)), class_labels(y_after)
    if not before or not after or before.classes != after.classes:
        return
    watcher.note_classes(call.site(), before)
    judge_blind_split(watcher, before)
    only_cleans = getattr(sampler, "_sampling_type", None) == "clean-sampling"
    is_unchanged = Fingerprint.of(before).counts == Fingerprint.of(after).counts
    if is_unchanged or (not only_cleans and after.skew > 0.9 * before.skew):
        return
    history = watcher.history
    history.note_labels(call.argument(1), before, after)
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
    watcher.count("split")
    history, parts, site = watcher.history, call.result, call.site()
    X, stratify = call.args[0], call.kwargs.get("stratify")
    position, labels = next(_labels_among(call.args), (None, None))
    train = test = None
    if position is not None:
        train, test = read_label_pair(train=parts[2 * position], test=parts[2 * position + 1])
        history.parts += [(Fingerprint.of(train), "training"), (Fingerprint.of(test), "held out")]
        if labels:
            history.note_labels(X if position else None, labels, train, test)
    elif stratify is not None:
        labels = class_labels(stratify)

    resampling = history.resampling_of(labels, X)
    if resampling is None and labels is None:
        labels, resampling = _resampled_column(watcher, X)
    if labels and _is_surely_classes(labels):
        watcher.note_classes(site, labels)
    evidence = None
    if train and test and position and may_hold_copies(train, resampling):
        evidence = leak_between(parts[0], parts[1], train, test)
    elif labels and position is None and not resampling and may_hold_copies(labels, None):
        evidence = leak_across_a_fold(X, labels)
    history.blind_splits.pop(row_count(parts[0]), None)
    if resampling or evidence:
        help = SPLIT_FIRST_HELP
        true_scores = report_leak(watcher, "IMB001", site, labels, resampling, evidence, help)
        if labels and train and test and "IMB001" not in watcher.ignored:
            _remember_part(watcher, train, labels, resampling, site, None)
            _remember_part(watcher, test, labels, resampling, site, true_scores)
    elif stratify is None and call.kwargs.get("shuffle", True):
        help = _stratify_help(call, site, position)
        if labels and test and _is_surely_classes(labels):
            judge_unstratified(watcher, site, labels, help, test)
        else:
            history.blind_splits[row_count(parts[0])] = BlindSplit(site, help)


def splitter(watcher: Watcher, call: Call) -> None:
    watcher.count("split")
    cv, X, site = call.args[0], call.argument(1), call.site()
    labels = class_labels(call.argument(2))
    watcher.history.blind_splits.clear()
    if labels:
        watcher.history.note_labels(X, labels)
        if _is_surely_classes(labels):
            watcher.note_classes(site, labels)
    is_single = getattr(cv, "n_splits", None) == 1
    code, advice = ("IMB001", SPLIT_FIRST_HELP) if is_single else ("IMB007", _EACH_FOLD_HELP)
    if judge_resampled(watcher, code, site, X, labels, advice) or not (
        help := stratifying_help(cv)
    ):
        return
    if call.argument(2) is None:
        help += ", and give its `split` the labels too"
    if labels and _is_surely_classes(labels):
        judge_unstratified(watcher, site, labels, help)
    else:
        twin = copy(cv)
        twin.random_state = 0  # The user's random stream is left alone.
        watcher.history.blind_splits[len(next(twin.split(X))[0])] = BlindSplit(site, help)


def _stratify_help(call: Call, site: Span, position: int | None) -> str:
    name = None if position is None else quoted_argument(site, call.name, position)
    return f"pass `stratify={name}`" if name else "pass the labels as `stratify=`"


def _is_surely_classes(labels: Labels) -> bool:
    """Several whole numbers may be ratings for a regression, until a classifier gets them."""
    return len(labels.classes) == 2 or isinstance(labels.classes[0], str)


def _remember_part(
    watcher: Watcher,
    part: Labels,
    whole: Labels,
    resampling: Resampling | None,
    site: Span,
    true_scores: TrueScores | None,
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
    watcher.history.resamplings.append(replace(record, is_explained=True, true_scores=true_scores))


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
