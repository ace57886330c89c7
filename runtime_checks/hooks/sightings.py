"""Which target a metric was about. A recall on one says nothing of an accuracy on another."""

from __future__ import annotations

from dataclasses import dataclass

from imblint.core.findings import Span

from ..chance import too_few, too_many
from ..problems import Problem
from .fingerprints import Origin
from .models import Model

_DRIFT = 2.0
"""Parts of one target may differ in a class's odds by this factor and by chance, as years do."""


@dataclass(frozen=True)
class Target:
    """The labels that a metric was given."""

    counts: tuple[tuple[object, int], ...] = ()
    """Each class and its rows, before any resampling. Empty if the labels were out of sight."""
    model: Model | None = None
    origin: Origin | None = None

    def may_be(self, other: Target) -> bool:
        if not self.counts or not other.counts or (self.model and self.model is other.model):
            return True
        ours, theirs = self.origin, other.origin
        if ours and theirs and ours.rows is not None and ours.rows == theirs.rows:
            return ours.labels == theirs.labels
        small, large = sorted(
            (dict(self.counts), dict(other.counts)), key=lambda c: sum(c.values())
        )
        if len(small) == len(large):  # By size, since one of them may be encoded.
            return _same_shares(sorted(small.values()), sorted(large.values()))
        # A small part may lack a class.
        in_small = [small.get(label, 0) for label in large]
        return small.keys() <= large.keys() and _same_shares(in_small, list(large.values()))


@dataclass(frozen=True)
class Sighting:
    """A metric other than accuracy."""

    target: Target
    sees_rare_class: bool = True


@dataclass(frozen=True)
class Unsettled:
    """A finding that stands unless its target also gets a better metric, earlier or later."""

    problem: Problem
    site: Span
    target: Target

    def is_settled_by(self, sighting: Sighting) -> bool:
        # A recall of the common class is a finding of its own, so accuracy beside it is none.
        is_better = sighting.sees_rare_class or self.problem.code == "IMB002"
        return is_better and self.target.may_be(sighting.target)


def _same_shares(small: list[int], large: list[int]) -> bool:
    rows = sum(small)
    for found, expected in zip(small, large, strict=True):
        odds = expected / max(sum(large) - expected, 1)
        low, high = (o / (1 + o) for o in (odds / _DRIFT, odds * _DRIFT))
        if too_few(found, rows, low) or too_many(found, rows, high):
            return False
    return True
