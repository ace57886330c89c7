"""The curve that takes a model's scores for one class to true probabilities."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ..labels import Array

_BENDS = 5
_STIFFNESS = 4.0
"""The penalty on a change of slope. A few dozen rare rows bend the curve little."""

_LEAST_SLOPE = 0.01
"""The curve always rises, so the model's ranking is kept."""

_DOUBTED_ROWS = 0.1
"""So many rows of each class count for the other, which keeps a perfect split's slope finite."""


class CalibrationCurve:
    """A sigmoid of the log-odds, which bends where the rows show that it must.

    A sigmoid of the probability itself cannot tell 0.99 from 0.9999, and that is where a
    weighted booster puts the rare rows.
    """

    def __init__(self, scores: Array, is_member: Array, *, are_probabilities: bool) -> None:
        # A forest gives exact 0 and 1, which count as half a step beyond its other values.
        self._margins = (_half_step(scores), _half_step(1 - scores)) if are_probabilities else None
        odds = self._log_odds(scores)
        bends = np.unique(np.quantile(odds[is_member], np.linspace(0, 1, _BENDS + 2)[1:-1]))
        self._starts, self._ends = np.r_[-np.inf, bends], np.r_[bends, np.inf]
        self._centre, self._spread = np.median(odds[is_member]), odds.std() or 1.0
        self._intercept, self._slopes = _fit_rising(self._pieces(odds), is_member)

    def __call__(self, scores: Array) -> Array:
        pieces = self._pieces(self._log_odds(scores))
        return np.asarray(expit(self._intercept + pieces @ self._slopes))

    def _log_odds(self, scores: Array) -> Array:
        if self._margins is None:
            return scores
        low, high = self._margins
        return np.asarray(np.log(scores + low) - np.log(1 - scores + high))

    def _pieces(self, odds: Array) -> Array:
        """How far each row lies from the centre, along each straight piece of the curve."""
        centre = np.clip(self._centre, self._starts, self._ends)
        return np.asarray((odds[:, None].clip(self._starts, self._ends) - centre) / self._spread)


def _half_step(values: Array) -> float:
    return max(float(values[values > 0].min(initial=1)) / 2, 1e-16)


def _fit_rising(pieces: Array, is_member: Array) -> tuple[float, Array]:
    """A logistic regression whose slopes are positive, and near those of their neighbours."""
    members = is_member.sum()
    targets = np.where(
        is_member, 1 - _DOUBTED_ROWS / members, _DOUBTED_ROWS / (len(is_member) - members)
    )

    def loss(weights: Array) -> tuple[float, Array]:
        odds, turns = weights[0] + pieces @ weights[1:], np.diff(weights[1:])
        errors = expit(odds) - targets
        gradient = errors @ pieces - _STIFFNESS * np.diff(np.r_[0, turns, 0])
        value = np.sum(np.logaddexp(0, odds) - targets * odds) + _STIFFNESS / 2 * turns @ turns
        return value, np.r_[errors.sum(), gradient]

    count = pieces.shape[1]
    start = np.r_[logit(is_member.mean()), np.full(count, _LEAST_SLOPE)]
    bounds = [(None, None), *[(_LEAST_SLOPE, None)] * count]
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(weights[0]), weights[1:]
