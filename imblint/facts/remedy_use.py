"""Which of the remedies that a run builds are of use in it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from imblint.facts.rows import Rebalance, Remedy, Rows

if TYPE_CHECKING:
    from imblint.facts.questions import Facts


def in_use(facts: Facts) -> set[Remedy]:
    """Those that a training gets, or that go where they cannot be followed."""
    used: set[Remedy] = {r for fit in facts.fits for r in (*fit.rebalances, *fit.weightings)}
    used.update(rebalance for rows in _consumed(facts) for rebalance in rows.events(Rebalance))
    built = (*facts.rebalances, *facts.computed_weights, *facts.weightings)
    used.update(remedy for remedy in built if remedy.escaped)
    return used | {rebalance for rebalance in facts.rebalances if rebalance.in_training_loop}


def _consumed(facts: Facts) -> Iterator[Rows]:
    """Rows that go on to something else, where another rule or remedy answers for them."""
    yield from (fit.labels.rows for fit in facts.fits if fit.labels)
    yield from (score.rows for score in facts.scores if score.rows)
    yield from (score.truth.rows for score in facts.scores if score.truth)
    yield from (rebalance.before for rebalance in facts.rebalances)
    yield from (rows for split in facts.splits if split.complete for rows in split.inputs)
