"""Observers of torchmetrics, whose labels arrive a batch at a time, and of Lightning."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from ..labels import Array, Labels, to_numpy
from .calls import Call, is_users_call
from .fingerprints import class_labels
from .metric_arguments import OF_RANKS, judge_arguments, judge_order
from .scoring import AVERAGED, Score, hold_accuracy, is_accuracy, judge_choice, judge_held_out
from .watcher import Watcher

_IN_SKLEARN = {
    "accuracy": "accuracy_score",
    "auroc": "roc_auc_score",
    "averageprecision": "average_precision_score",
    "cohenkappa": "cohen_kappa_score",
    "f1score": "f1_score",
    "fbetascore": "fbeta_score",
    "hammingdistance": "hamming_loss",
    "jaccardindex": "jaccard_score",
    "matthewscorrcoef": "matthews_corrcoef",
    "precision": "precision_score",
    "precisionrecallcurve": "precision_recall_curve",
    "recall": "recall_score",
    "roc": "roc_curve",
}
_SEES_RARE_CLASS = re.compile(r"f1|fbeta|prec|recall|sens|auc|auroc|mcc|kappa|balanced", re.I)
_BATCHES_HELD = 64
_MOST_CLASSES = 1000
_MOST_ROWS = 100_000
"""The rows of all epochs are scaled down to this, as only their shares matter."""


@dataclass
class Tally:
    """The labels that one metric has had at one line."""

    score: Score
    ignore_index: int | None
    counts: Array = field(default_factory=lambda: np.zeros(_MOST_CLASSES, dtype=np.int64))
    batches: list[Any] = field(default_factory=list)
    """Counting each batch as it comes would make the program wait for its GPU."""
    is_rejected: bool = False

    def add(self, target: Any) -> None:
        self.batches.append(target)
        if len(self.batches) >= _BATCHES_HELD or target.numel() > _MOST_CLASSES:
            self.count()

    def count(self) -> None:
        batches, self.batches = self.batches, []
        # Several labels a row are pixels or tokens, which the rules leave alone.
        flat = [
            batch.reshape(-1) for batch in batches if batch.ndim and batch.numel() == len(batch)
        ]
        if flat:
            values = to_numpy(torch.cat(flat)).astype(np.int64)
            values = values[
                (values >= 0) & (values < _MOST_CLASSES) & (values != self.ignore_index)
            ]
            self.counts += np.bincount(values, minlength=_MOST_CLASSES)


def update(watcher: Watcher, call: Call) -> None:
    """`metric(preds, target)` and `metric.update(preds, target)`."""
    metric = call.args[0]
    tally = watcher.tallies_by_metric.get(metric)
    if tally is None:
        own = next(c for c in type(metric).__mro__ if c.__module__.startswith("torchmetrics."))
        tally = _tally(watcher, call, own.__name__, vars(metric), first=1)
        watcher.tallies_by_metric.set(metric, tally)
    tally.add(call.argument(2))


def function(watcher: Watcher, call: Call) -> None:
    """`binary_recall(preds, target)`, which `recall(..., task="binary")` calls too."""
    options = {name: call.option(name) for name in ("beta", "ignore_index", "threshold")}
    has_average = "average" in call.kwargs or "average" in call.parameters[: len(call.args)]
    options["average"] = call.option("average") if has_average else "macro"
    _tally(watcher, call, call.name, options, first=0).add(call.argument(1))


def new_metric(watcher: Watcher, call: Call) -> None:
    """A metric of the user's own making may well see the rare class."""
    if not type(call.args[0]).__module__.startswith("torchmetrics."):
        watcher.history.note_metric(None, None)


def log(watcher: Watcher, call: Call) -> None:
    """`self.log("val_f1", ...)` is taken at its word, as the value may be computed by hand."""
    if _SEES_RARE_CLASS.search(call.argument(1)):
        watcher.history.note_metric(None, None, sees_rare_class=False)


def evaluate(watcher: Watcher, call: Call) -> None:
    """`trainer.test(...)` shows that its loaders are held out, even if nothing is trained here."""
    watcher.history.has_trained_network = True


def _tally(watcher: Watcher, call: Call, title: str, options: dict[str, Any], first: int) -> Tally:
    """One for each line, as a loop may make a new metric for each batch."""
    key = call.site(), title, options.get("average")
    tally: Tally | None = watcher.tallies.get(key)
    if tally is None:
        preds, target = call.argument(first), call.argument(first + 1)
        tally = watcher.tallies[key] = _begin(watcher, call, title, options, preds, target)
        watcher.defer(key, partial(_judge_tally, watcher, tally))
    return tally


def _begin(
    watcher: Watcher, call: Call, title: str, options: dict[str, Any], preds: Any, target: Any
) -> Tally:
    """Judge the first batch, which may well be all the rows."""
    is_binary, metric = _as_in_sklearn(title)
    average = "binary" if is_binary else options.get("average")
    if metric == "accuracy_score" and average not in ("binary", "micro", "weighted"):
        metric = "balanced_accuracy_score"
    if metric not in OF_RANKS:
        preds = _decisions(preds, target, options.get("threshold") or 0.5)
    given = to_numpy(preds)
    in_sklearn = {"beta": options["beta"]} if metric == "fbeta_score" else {}
    if metric in AVERAGED:
        in_sklearn["average"] = None if average == "none" else average
    help = "give it `1 - preds` and `1 - target`, so that class {rare} is the positive one"
    score = Score(call.site(), title, metric, to_numpy(target), given, in_sklearn, True, help)
    tally = Tally(replace(score, truth=None, given=None), options.get("ignore_index"))
    if not is_users_call(call.frame):
        tally.is_rejected = True
        return tally
    watcher.count("score")
    labels = class_labels(target)
    tally.is_rejected = judge_order(watcher, score) or bool(
        labels
        and (
            judge_held_out(watcher, score.site, labels, by_known_model=False, score=score)
            or judge_arguments(watcher, score, labels)
        )
    )
    return tally


def _decisions(preds: Any, target: Any, threshold: float) -> Any:
    """The labels that torchmetrics makes of scores."""
    if preds.ndim > target.ndim:
        return preds.argmax(dim=1)
    if not preds.is_floating_point():
        return preds
    are_logits = preds.min() < 0 or preds.max() > 1
    return ((preds.sigmoid() if are_logits else preds) > threshold).long()


def _judge_tally(watcher: Watcher, tally: Tally) -> None:
    tally.count()
    score, classes = tally.score, np.flatnonzero(tally.counts)
    history, labels = watcher.history, None
    if len(classes) >= 2 and not tally.is_rejected:
        counts = tally.counts[classes]
        counts = np.ceil(counts * min(_MOST_ROWS / counts.sum(), 1)).astype(np.int64)
        labels = Labels(tuple(classes.tolist()), np.repeat(np.arange(len(classes)), counts))
    if not is_accuracy(score.metric, score.options):
        if labels:
            judge_choice(watcher, score, history.network, labels)
        # In a collection only one of several like metrics is updated, so its labels may be more.
        history.note_metric(None, None, sees_rare_class=labels is None)
    elif labels:
        if score.title.lower().startswith("binary"):
            help = "also measure torchmetrics' `BinaryRecall` and `BinaryPrecision`"
        else:
            help = 'also measure torchmetrics\' `MulticlassF1Score` with `average="macro"`'
        hold_accuracy(watcher, score.site, history.network, labels, help)


@cache
def _as_in_sklearn(title: str) -> tuple[bool, str]:
    """Whether `BinaryF1Score` or `multiclass_f1_score` is binary, and its scikit-learn name."""
    name = title.lower().replace("_", "")
    kind = name.removeprefix("binary").removeprefix("multiclass")
    return name.startswith("binary"), _IN_SKLEARN.get(kind, kind)
