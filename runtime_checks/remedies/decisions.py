"""Flagging rows of a positive class: what each threshold gets right, and what its errors cost."""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..labels import Array, Labels
from .probabilities import cost_threshold


def require_two_classes(labels: Labels, purpose: str, name: str) -> None:
    if (count := len(labels.classes)) != 2:
        hint = f"; take one against the rest, as in `{name} == label`" if count > 2 else ""
        raise ValueError(f"{purpose} needs two classes, but {name} has {count}{hint}")


def positive_code(labels: Labels, pos_label: Any) -> int:
    """Where `pos_label`, or else the rarest class, is among the classes."""
    if pos_label is None:
        return labels.rare
    if pos_label not in labels.classes:
        raise ValueError(f"pos_label {pos_label!r} is not one of {list(labels.classes)}")
    return labels.classes.index(pos_label)


class Counts(NamedTuple):
    """The outcome of one decision or, in arrays, of many on the same rows."""

    hits: Array
    false_alarms: Array
    positives: int
    negatives: int

    @classmethod
    def of(cls, is_positive: Array, is_flagged: Array) -> Counts:
        hits, positives = (is_positive & is_flagged).sum(), int(is_positive.sum())
        return cls(hits, is_flagged.sum() - hits, positives, len(is_positive) - positives)

    @property
    def flagged(self) -> Array:
        return np.asarray(self.hits + self.false_alarms)

    @property
    def recall(self) -> Array:
        return self.hits / self.positives

    @property
    def precision(self) -> Array:
        """0 where nothing is flagged."""
        return np.asarray(self.hits / np.maximum(self.flagged, 1))


class Cuts(NamedTuple):
    """Every way to flag the highest scores, from none of the rows to all."""

    thresholds: Array
    counts: Counts

    @classmethod
    def of(cls, is_positive: Array, scores: Array) -> Cuts:
        values, places = np.unique(scores, return_inverse=True)
        hits, flagged = (
            np.r_[0, np.bincount(places, weights)[::-1].cumsum()] for weights in (is_positive, None)
        )
        # Halfway down to the next score suits new rows best, unless float32 would round it there.
        lower, upper = values[:-1], values[1:]
        halfway = lower / 2 + upper / 2
        with np.errstate(over="ignore"):
            is_apart = halfway.astype(np.float32) > lower.astype(np.float32)
        thresholds = np.r_[values[0], np.where(is_apart, halfway, upper), np.inf][::-1]
        positives = int(hits[-1])
        return cls(thresholds, Counts(hits, flagged - hits, positives, len(scores) - positives))

    def average_precision(self) -> float:
        return float(np.diff(self.counts.recall) @ self.counts.precision[1:])


class Costs(NamedTuple):
    false_alarm: float
    miss: float

    def mean(self, counts: Counts) -> Array:
        total = self.false_alarm * counts.false_alarms + self.miss * (
            counts.positives - counts.hits
        )
        return np.asarray(total / (counts.positives + counts.negatives))

    def without_skill(self, share: float) -> float:
        """The mean cost of flagging every row or none, whichever is lower."""
        return min(self.false_alarm * (1 - share), self.miss * share)

    def sentence(self, label: Any) -> str:
        return (
            f"A missed row of class {label!r} costs {self.miss:,.10g}, "
            f"and a false alarm {self.false_alarm:,.10g}."
        )


def read_costs(cost_fp: Any, cost_fn: Any, scoring: Any = None) -> Costs | None:
    if cost_fp is None and cost_fn is None:
        return None
    if scoring is not None:
        raise ValueError("give either scoring, or both cost_fp and cost_fn")
    if not (isinstance(cost_fp, Real) and isinstance(cost_fn, Real)):
        raise ValueError(
            f"give both cost_fp and cost_fn, as one number each, not {cost_fp!r} and {cost_fn!r}"
        )
    costs = Costs(float(cost_fp), float(cost_fn))
    cost_threshold(*costs)  # Refuses costs that make no sense.
    return costs
