"""A report's precision-recall and calibration curves."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve

from .figures import literal, subplots
from .measures import Measures, calibration_bands


def draw(report: Measures) -> Any:
    if not report.scored:
        raise ValueError("the curves need y_score, and at least two classes in y_true")
    figure, (ranking, calibration) = subplots(1, 2, figsize=(9, 4))
    for label, (is_member, scores) in report.scored.items():
        measures = report.per_class[label]
        precision, recall, _ = precision_recall_curve(is_member, scores, drop_intermediate=True)
        name = literal(f"class {label}")
        (line,) = ranking.step(recall, precision, where="post", label=name)
        color = line.get_color()
        ranking.axhline(measures.chance, color=color, linestyle=":")
        ranking.plot(measures.recall.value, measures.precision.value, "o", color=color)
        if bands := calibration_bands(is_member, scores):
            predicted, observed, low, high = np.array([(b.predicted, *b.observed) for b in bands]).T
            calibration.vlines(predicted, low, high, color=color, alpha=0.4)
            calibration.plot(predicted, observed, "o-", color=color)
    ranking.plot([], [], "o", color="gray", label="y_pred")
    ranking.plot([], [], ":", color="gray", label="chance")
    ranking.set(title="Precision and recall", xlabel="recall", ylabel="precision")
    if not calibration.has_data():
        calibration.text(0.5, 0.7, "y_score does not hold probabilities", ha="center")
    calibration.plot([0, 1], [0, 1], ":", color="gray", label="perfect")
    calibration.set(
        title="Calibration, with 95% intervals",
        xlabel="predicted probability",
        ylabel="share of rows in the class",
    )
    for axes in (ranking, calibration):
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.legend()
    return figure
