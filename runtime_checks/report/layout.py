"""What a report's tables hold."""

from __future__ import annotations

import math

from .measures import Estimate, Measures
from .tables import Table


def tables(report: Measures) -> list[Table]:
    names = [str(label) for label in report.per_class]
    confusion = [["confusion matrix", *(f"predicted {name}" for name in names)]]
    for name, counts in zip(names, report.confusion.tolist(), strict=True):
        confusion.append([f"true {name}", *(f"{count:,}" for count in counts)])

    present = sum(measures.support > 0 for measures in report.per_class.values())
    overall = [
        ["", "model", "without skill"],
        ["accuracy", _estimate(report.accuracy, 3), f"{report.majority_floor:.3f}"],
        ["balanced accuracy", _estimate(report.balanced_accuracy, 3), f"{1 / present:.3f}"],
    ]
    by_class = [["class", "rows", "precision", "recall", "F1"]]
    for name, measures in zip(names, report.per_class.values(), strict=True):
        rates = (measures.precision, measures.recall, measures.f1)
        by_class.append([name, f"{measures.support:,}", *(_estimate(rate, 2) for rate in rates)])
        if precision := measures.average_precision:
            title = f"average precision, class {name}"
            overall.append([title, _estimate(precision, 3), _share(measures.chance)])
    return [confusion, overall + _positive_class_rows(report), by_class, *_calibration(report)]


def notes(report: Measures) -> list[str]:
    lines = list(report.notes)
    if report.costs:
        lines.append(report.costs.sentence(report.positive_class))
    return [*lines, "Brackets hold 95% intervals."]


def decimals(size: float, least: int = 0) -> int:
    """Enough decimal places to show two digits of a number of this size."""
    return max(least, 1 - math.floor(math.log10(size))) if 1e-9 < size < math.inf else least


def _positive_class_rows(report: Measures) -> Table:
    share, rows = report.per_class[report.positive_class].chance, []
    of_class = f"class {report.positive_class}"
    if report.precision_at_k:
        title = f"precision in the top {report.k:,}, {of_class}"
        rows.append([title, _estimate(report.precision_at_k, 3), _share(share)])
    if report.recall_at_fpr:
        title = f"recall at {100 * report.fpr:g}% false positives, {of_class}"
        rows.append([title, _estimate(report.recall_at_fpr, 3), _share(report.fpr)])
    blind_cost = report.costs.without_skill(share) if report.costs else 0.0
    for title, loss, blind in (
        (f"Brier score, {of_class}", report.brier, share * (1 - share)),
        ("cost a row", report.cost, blind_cost),
    ):
        if loss:
            digits = decimals(blind / 2, 3)
            rows.append([title, _estimate(loss, digits), f"{blind:.{digits}f}"])
    return rows


def _calibration(report: Measures) -> list[Table]:
    heading = [f"probability of class {report.positive_class}", "rows", "predicted", "observed"]
    rows = [
        [f"{start:g} to {end:g}", f"{count:,}", _share(predicted), _estimate(observed, 3)]
        for start, end, count, predicted, observed in report.calibration
    ]
    return [[heading, *rows]] if rows else []


def _share(share: float) -> str:
    return f"{share:.2g}" if 0 < share < 0.001 else f"{share:.3f}"


def _estimate(estimate: Estimate, digits: int) -> str:
    if math.isnan(estimate.value):
        return "undefined"
    value, low, high = (f"{number:z.{digits}f}" for number in estimate)
    return f"{value} [{low}, {high}]"
