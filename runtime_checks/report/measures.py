"""The numbers of a report, each with its 95% interval."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..chance import Z_95, wilson
from ..labels import Array
from ..remedies.decisions import Costs, Cuts

_BAND_EDGES = (0.02, 0.1, 0.25, 0.5, 0.75)
"""Finer near 0, where most rows of a skewed problem are."""


class Estimate(NamedTuple):
    """A measure and its 95% interval. `value` is NaN if there are no rows to measure."""

    value: float
    low: float
    high: float


class ClassMeasures(NamedTuple):
    support: int
    precision: Estimate
    recall: Estimate
    f1: Estimate
    average_precision: Estimate | None
    """None without scores."""
    chance: float
    """The class's share of the rows, which is the average precision of guessing."""


class Band(NamedTuple):
    """The rows whose probability is from `start` to `end`."""

    start: float
    end: float
    rows: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True, repr=False, eq=False)
class Measures:
    confusion: Array
    """Rows are true classes and columns predicted ones, in the order of `per_class`."""
    accuracy: Estimate
    majority_floor: float
    """The accuracy of always predicting the largest class."""
    balanced_accuracy: Estimate
    per_class: dict[Any, ClassMeasures]
    rare_class: Any
    notes: tuple[str, ...]
    scored: dict[Any, tuple[Array, Array]]
    """For each class with a curve: which rows belong to it, and their scores."""
    positive_class: Any
    """The class that the remaining measures are about."""
    costs: Costs | None
    k: int
    fpr: float
    cost: Estimate | None = None
    """The mean cost of a row."""
    precision_at_k: Estimate | None = None
    recall_at_fpr: Estimate | None = None
    brier: Estimate | None = None
    calibration: list[Band] = field(default_factory=list)


def rate(count: float, trials: float) -> Estimate:
    value = float(count / trials) if trials else math.nan
    return Estimate(value, *wilson(float(count), float(trials)))


def mean_rate(estimates: list[Estimate]) -> Estimate:
    """The mean of independent rates."""
    return _weighted_sum(estimates, [1 / len(estimates)] * len(estimates))


def mean_cost(is_member: Array, is_flagged: Array, costs: Costs) -> Estimate:
    errors = np.sum(is_flagged & ~is_member), np.sum(is_member & ~is_flagged)
    return _weighted_sum([rate(int(count), len(is_member)) for count in errors], list(costs))


def precision_at(k: int, cuts: Cuts) -> Estimate:
    """Rows that tie for the last places count by their share of hits."""
    return rate(np.interp(k, cuts.counts.flagged, cuts.counts.hits), k)


def recall_at(fpr: float, cuts: Cuts) -> Estimate:
    counts = cuts.counts
    is_allowed = counts.false_alarms / counts.negatives <= fpr
    return rate(counts.hits[is_allowed].max(), counts.positives)


def brier(is_member: Array, probabilities: Array) -> Estimate:
    errors = (probabilities - is_member) ** 2
    value, reach = float(errors.mean()), Z_95 * float(errors.std()) / math.sqrt(len(errors))
    return Estimate(value, max(value - reach, 0.0), min(value + reach, 1.0))


def calibration_bands(is_member: Array, scores: Array) -> list[Band]:
    """The bands that hold rows; none if the scores are not probabilities."""
    if scores.min() < 0 or scores.max() > 1:
        return []
    edges, places = (0.0, *_BAND_EDGES, 1.0), np.digitize(scores, _BAND_EDGES)
    rows, sums, hits = (np.bincount(places, each) for each in (None, scores, is_member))
    return [
        Band(edges[b], edges[b + 1], int(rows[b]), float(sums[b] / rows[b]), rate(hits[b], rows[b]))
        for b in np.flatnonzero(rows).tolist()
    ]


def _weighted_sum(estimates: list[Estimate], weights: list[float]) -> Estimate:
    """The reaches of independent intervals add as variances do."""
    pairs = list(zip(estimates, weights, strict=True))
    value = sum(weight * e.value for e, weight in pairs)
    below = math.hypot(*(weight * (e.value - e.low) for e, weight in pairs))
    above = math.hypot(*(weight * (e.high - e.value) for e, weight in pairs))
    return Estimate(value, value - below, value + above)
