"""What a score on rebalanced rows comes to once each class has its true share again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..labels import Array, Labels, read_label_pair, read_scores, to_numpy
from ..problems import percent

_TITLES = {
    "accuracy_score": "accuracy",
    "average_precision_score": "average precision",
    "brier_score_loss": "the Brier score",
    "cohen_kappa_score": "kappa",
    "f1_score": "F1",
    "fbeta_score": "F-beta",
    "jaccard_score": "the Jaccard score",
    "log_loss": "log loss",
    "matthews_corrcoef": "MCC",
    "precision_score": "precision",
}
"""The metrics that depend on the base rate and give one number."""

_OPTIONS = ("average", "beta", "labels", "normalize", "pos_label", "weights", "zero_division")
_MOST_SHOWN = 3


@dataclass
class TrueScores:
    """The scores that follow from one mistake."""

    has_leak: bool = False
    finding: tuple[str, Span, str] | None = None
    """The code and place of the finding that they belong to, and its message up to them."""
    _rate: float = 0.0
    _totals: dict[str, tuple[Span, Array]] = field(default_factory=dict)
    """By title: the call, and the sums of its score, its true score and 1."""

    def add(
        self,
        site: Span,
        metric: str,
        options: Mapping[str, Any],
        truth: Any,
        given: Any,
        labels: Labels,
        original_counts: Array,
    ) -> None:
        """`labels` are `truth`, read. `given` is what the metric got beside it."""
        shares = original_counts / original_counts.sum()
        weights = (shares * len(labels) / labels.counts)[labels.codes]
        rare = int(shares.argmin())
        title, here, true = _as_asked(metric, options, truth, given, weights) or _of_rare_class(
            truth, given, labels, rare, weights
        )
        first, totals = self._totals.setdefault(title, (site, np.zeros(3)))
        if first == site:  # Again at the same call, as in each fold.
            totals += (here, true, 1)
        self._rate = float(shares[rare])

    def __str__(self) -> str:
        parts: list[str] = []
        for title, (_, (here, true, calls)) in list(self._totals.items())[:_MOST_SHOWN]:
            verb = "is" if calls == 1 else "averages"
            rate = "" if parts else f" of {percent(self._rate)}"
            parts.append(
                f"{title} {verb} {here / calls:.2f} here, "
                f"and {true / calls:.2f} at the true rate{rate}"
            )
        if parts and self.has_leak:
            is_loss = any(title in ("the Brier score", "log loss") for title in self._totals)
            bound = "too kind" if is_loss else "an upper bound"
            parts.append(f"as rows leaked, that is still {bound}")
        return "; ".join(parts)


def _as_asked(
    metric: str, options: Mapping[str, Any], truth: Any, given: Any, weights: Array
) -> tuple[str, float, float] | None:
    from sklearn import metrics

    if metric not in _TITLES or options.get("average", "binary") is None:
        return None
    kept = {name: options[name] for name in _OPTIONS if name in options}
    if not kept.get("normalize", True):
        return None
    truth, given, score = to_numpy(truth), to_numpy(given), getattr(metrics, metric)
    here, true = (float(score(truth, given, sample_weight=w, **kept)) for w in (None, weights))
    return _TITLES[metric], here, true


def _of_rare_class(
    truth: Any, given: Any, labels: Labels, rare: int, weights: Array
) -> tuple[str, float, float]:
    """For a report, a curve, or a metric that no base rate moves, such as recall and ROC AUC."""
    from sklearn.metrics import average_precision_score, precision_score

    is_rare = labels.codes == rare
    of_class = f" of {labels.name(rare)}" if (len(labels.classes), rare) != (2, 1) else ""
    try:
        _, predicted = read_label_pair(y_true=truth, y_pred=given)
    except ValueError:
        scores = read_scores(given, labels, "y_score")[:, rare]
        pair = [average_precision_score(is_rare, scores, sample_weight=w) for w in (None, weights)]
        return f"average precision{of_class}", float(pair[0]), float(pair[1])
    flagged = predicted.codes == predicted.classes.index(labels.classes[rare])
    pair = [
        precision_score(is_rare, flagged, sample_weight=w, zero_division=0) for w in (None, weights)
    ]
    return f"precision{of_class}", float(pair[0]), float(pair[1])
