"""Mark what went where it cannot be followed, so that no rule claims it is unused or unscored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from imblint.domain.values import (
    Amount,
    BatchSampler,
    Criterion,
    Data,
    Estimator,
    Hits,
    Loss,
    Network,
    meaning,
)
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance, Remedy
from imblint.flow.operators import MOST_ITEMS
from imblint.flow.values import (
    Const,
    Dict,
    Function,
    Instance,
    Partial,
    Ref,
    Seq,
    Setting,
    Text,
    Thing,
    Unknown,
    Value,
    contents,
)

_EMPTY = frozenset({Const, Setting, Ref})
"""Most of what objects and calls hold."""


def escape(facts: Facts, value: Value, models: bool, opened: set[Estimator]) -> None:
    """Without `models`, the value is only stored or drawn: nothing scores it there.

    `opened` holds the estimators whose parameters are done: ensembles share members.
    """
    for thing in reachable([value]):
        for remedy in remedies_of(thing):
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
        if models and isinstance(thing, Data) and isinstance(thing.role, Hits) and thing.single:
            thing.role.prediction.model.escaped = True  # it may be filed under its class


def remedies_of(thing: Value) -> list[Remedy]:
    if isinstance(thing, Data):
        weightings = thing.role.weightings if isinstance(thing.role, Loss) else ()
        return [*thing.rows.events(Rebalance), *weightings]
    if isinstance(thing, Amount) and thing.source:
        return [thing.source]
    if isinstance(thing, Criterion):
        return [*thing.weightings]
    return [thing.fact.rebalance] if isinstance(thing, BatchSampler) else []


def reachable(
    values: Iterable[Value], depth: int = 2, opened: set[tuple[Value, int]] | None = None
) -> Iterator[Thing | Function]:
    """Everything of the domain's that code given these values could get at."""
    for value in values:
        if type(value) in _EMPTY:
            continue
        if opened is not None:  # Objects that refer to each other are met again and again.
            if (value, depth) in opened:
                continue
            opened.add((value, depth))
        for item in contents(value):
            if type(item) in _EMPTY:
                continue
            known = meaning(item)
            inner: Iterable[Value] = ()
            if isinstance(known, Instance):
                inner = [*known.attributes.values(), *filter(None, [known.meaning])]
            elif isinstance(known, Text):
                inner = [field for field, _, _ in known.fields]
            elif isinstance(known, Unknown) and isinstance(known.parent, Amount | Dict):
                inner = [known.parent]
            elif isinstance(known, Partial):
                inner = [known.callee, *known.args, *known.keywords.values()]
            elif isinstance(known, Data) and known.columns:
                inner = [*known.columns.values()][-MOST_ITEMS:]
            if isinstance(known, Thing | Function):
                yield known
            if inner and depth:
                opened = set() if opened is None else opened
                yield from reachable(inner, depth - 1, opened)
