"""Mark what went where it cannot be followed, so that no rule claims it is unused or unscored."""

from __future__ import annotations

from imblint.domain.coercion import reachable
from imblint.domain.loaders import BatchSampler
from imblint.domain.losses import Criterion
from imblint.domain.things import Amount, Data, Estimator, Loss, Network
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance, Remedy
from imblint.flow.values import Function, Seq, Value


def escape(facts: Facts, value: Value, models: bool, opened: set[Estimator]) -> None:
    """Without `models`, the value is only stored or drawn: nothing scores it there.

    `opened` holds the estimators whose parameters are done: ensembles share members.
    """
    for thing in reachable([value]):
        for remedy in _remedies(thing):
            remedy.escaped = True
            if models and isinstance(thing, Data) and isinstance(remedy, Rebalance):
                remedy.handed_on = True
        if isinstance(thing, Function):
            facts.handed_over.add(thing.definition.key)
        if isinstance(thing, Estimator) and thing not in opened:
            opened.add(thing)
            escape(facts, Seq([*thing.parameters.values()]), False, opened)
        if models and isinstance(thing, Estimator | Network):
            thing.model.escaped = True
        if models and isinstance(thing, Data) and thing.prediction:
            thing.prediction.model.escaped = True


def _remedies(thing: Value) -> list[Remedy]:
    if isinstance(thing, Data):
        weightings = thing.role.weightings if isinstance(thing.role, Loss) else ()
        return [*thing.rows.events(Rebalance), *weightings]
    if isinstance(thing, Amount) and thing.source:
        return [thing.source]
    if isinstance(thing, Criterion):
        return [*thing.weightings]
    return [thing.fact.rebalance] if isinstance(thing, BatchSampler) else []
