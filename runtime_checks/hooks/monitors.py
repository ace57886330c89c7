"""Metrics that a library computes for the user, and that are known only by their names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from imblint.core.findings import Span

from ..labels import Labels
from .models import Model
from .scoring import hold_accuracy, judge_held_out
from .watcher import Watcher

_ACCURACY = re.compile(r"(?<!balanced)(?<!balanced_)accuracy|^acc$|^(m|binary_|multi_)?error")
_LOSS = re.compile(r"loss|entropy|^(binary|multiclass|softmax|none|r?mse|mae|l[12]|mean_.*error)$")


def judge_monitors(
    watcher: Watcher, site: Span, model: Model, labels: Labels | None, metrics: Any, help: str
) -> None:
    """`metrics=["accuracy"]`, `eval_metric="auc"`, or functions, computed on `labels`."""
    names = list(_names(metrics))
    if any(not _ACCURACY.search(name) and not _LOSS.search(name) for name in names):
        watcher.history.note_metric(labels, model)
    if labels is None or judge_held_out(watcher, site, labels, by_known_model=True):
        return
    if any(map(_ACCURACY.search, names)):
        hold_accuracy(watcher, site, model, labels, help)


def _names(metrics: Any) -> Iterator[str]:
    if isinstance(metrics, str):
        yield from metrics.lower().replace(",", " ").split()
    elif isinstance(metrics, Iterable):
        for metric in metrics:
            yield from _names(metric)
    elif metrics is not None:
        yield "the user's own"
