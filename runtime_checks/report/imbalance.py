"""`imbalance_report`: what a classifier does for each class, beside what guessing would do."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, confusion_matrix

from ..assertions.predictions import miscalibrated_mean
from ..labels import Array, Labels, read_label_pair, read_scores, require_equal_lengths
from ..remedies.decisions import Cuts, positive_code, read_costs
from . import curves, layout, measures, tables
from .measures import ClassMeasures, Estimate, Measures, rate

_USUAL_FPR = 0.01


class ImbalanceReport(Measures):
    """Text when printed, a table in a notebook, and curves from `plot()`."""

    def __repr__(self) -> str:
        return tables.as_text(layout.tables(self), layout.notes(self))

    def _repr_html_(self) -> str:
        return tables.as_html(layout.tables(self), layout.notes(self))

    def plot(self) -> Any:
        """A matplotlib figure of the precision-recall and calibration curves."""
        return curves.draw(self)


def imbalance_report(
    y_true: Any,
    y_pred: Any,
    y_score: Any = None,
    *,
    pos_label: Any = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    k: int | None = None,
    fpr: float | None = None,
) -> ImbalanceReport:
    """What a classifier does for each class, beside what guessing would do.

    `y_score` has a column for each class in sorted order, as from `predict_proba`, or is the
    score of `pos_label`, by default the greater label.

    For `pos_label`, or else the rarest class, it also gives the mean cost if a false alarm costs
    `cost_fp` and a miss `cost_fn`; and from `y_score` the precision among the `k` highest scores
    (by default as many as the class has rows), the recall at a false-positive rate of `fpr`
    (by default 0.01), and the calibration.
    """
    truth, predicted = read_label_pair(y_true=y_true, y_pred=y_pred)
    require_equal_lengths(y_true=len(truth), y_pred=len(predicted))
    classes, rows = truth.classes, len(truth)
    if len(classes) > max(100, rows / 2):
        raise ValueError(f"{len(classes):,} different labels in {rows:,} rows are not classes")
    scores = None if y_score is None else read_scores(y_score, truth, "y_score", pos_label)
    costs = read_costs(cost_fp, cost_fn)
    _check_cutoffs(k, fpr, rows, has_scores=scores is not None)
    confusion = np.array([[rows]])
    if len(classes) > 1:
        confusion = confusion_matrix(truth.codes, predicted.codes, labels=range(len(classes)))

    per_class, scored = {}, {}
    for code, label in enumerate(classes):
        hits, support, flagged = confusion[code, code], truth.counts[code], predicted.counts[code]
        average_precision = None
        if scores is not None and 0 < support < rows and (len(classes) > 2 or code == truth.rare):
            scored[label] = truth.codes == code, scores[:, code]
            average_precision = rate(average_precision_score(*scored[label]) * support, support)
        # F1 is a rising function of hits over the rows that are true or flagged.
        f1 = Estimate(*(2 * j / (1 + j) for j in rate(hits, support + flagged - hits)))
        per_class[label] = ClassMeasures(
            int(support),
            rate(hits, flagged),
            rate(hits, support),
            f1,
            average_precision,
            float(support / rows),
        )
    rare_class = classes[truth.rare]
    notes = _notes(rare_class, per_class)
    is_backwards = rare_class in scored and _runs_backwards(*scored[rare_class])
    if is_backwards:
        notes.append(
            f"y_score is lower for class {rare_class!r} than for other rows. If it scores that "
            f"class, pass pos_label={rare_class!r}."
        )

    positive = positive_code(truth, pos_label) if len(classes) > 1 else 0
    is_positive = truth.codes == positive
    k, fpr = int(k or is_positive.sum()), _USUAL_FPR if fpr is None else fpr
    extra: dict[str, Any] = {}
    if costs:
        if len(classes) < 2 or (pos_label is None and is_positive.all()):
            raise ValueError(
                "y_true holds one class, so a cost cannot tell misses from false alarms"
            )
        extra["cost"] = measures.mean_cost(is_positive, predicted.codes == positive, costs)
    if scores is not None and 0 < is_positive.sum() < rows:
        extra |= _from_scores(is_positive, scores[:, positive], k, fpr)
        if extra["calibration"] and not is_backwards:
            notes += _calibration_notes(truth, positive, scores[:, positive])
    return ImbalanceReport(
        confusion,
        rate(np.trace(confusion), rows),
        float(truth.counts.max() / rows),
        measures.mean_rate([each.recall for each in per_class.values() if each.support]),
        per_class,
        rare_class,
        tuple(notes),
        scored,
        classes[positive],
        costs,
        k,
        fpr,
        **extra,
    )


def _check_cutoffs(k: Any, fpr: Any, rows: int, *, has_scores: bool) -> None:
    if not has_scores and (k is not None or fpr is not None):
        raise ValueError("k and fpr need y_score, to rank the rows")
    if k is not None and not (isinstance(k, Integral) and 1 <= int(k) <= rows):
        raise ValueError(f"k must be a whole number of rows from 1 to {rows:,}, not {k!r}")
    if fpr is not None and not (isinstance(fpr, Real) and 0 <= float(fpr) <= 1):
        raise ValueError(f"fpr must be a share from 0 to 1, not {fpr!r}")


def _from_scores(is_positive: Array, scores: Array, k: int, fpr: float) -> dict[str, Any]:
    cuts, bands = Cuts.of(is_positive, scores), measures.calibration_bands(is_positive, scores)
    return {
        "precision_at_k": measures.precision_at(k, cuts),
        "recall_at_fpr": measures.recall_at(fpr, cuts),
        "brier": measures.brier(is_positive, scores) if bands else None,
        "calibration": bands,
    }


def _calibration_notes(truth: Labels, code: int, probabilities: Array) -> list[str]:
    problem = miscalibrated_mean(truth, code, probabilities)
    return [f"The scores are not calibrated: {problem.message}."] if problem else []


def _runs_backwards(is_member: Array, scores: Array) -> bool:
    return bool(np.mean(scores[is_member] < np.median(scores[~is_member])) > 0.75)


def _notes(rare_class: Any, per_class: dict[Any, ClassMeasures]) -> list[str]:
    notes = [
        f"The model never predicts class {label!r}."
        for label, each in per_class.items()
        if math.isnan(each.precision.value)
    ]
    support, _, recall, *_ = per_class[rare_class]
    if sum(each.support > 0 for each in per_class.values()) < 2:
        notes.append(f"y_true holds only class {rare_class!r}, so it shows nothing about others.")
    elif recall.high - recall.low > 0.2:
        notes.append(
            f"With only {support} of class {rare_class!r}, its recall could be anywhere from "
            f"{recall.low:.0%} to {recall.high:.0%}."
        )
    return notes
