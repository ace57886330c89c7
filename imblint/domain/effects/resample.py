"""Samplers with imbalanced-learn's interface."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.effects.split import record_split, sides
from imblint.domain.escapes import reachable
from imblint.domain.values import BATCHES, INDICES, Data, Estimator, Sampler, meaning
from imblint.facts.rows import Rebalance, RebalanceKind
from imblint.flow.containers import pair
from imblint.flow.values import Dict, Seq, Unknown, Value, constant, number


def new(
    call: Call,
    *,
    strategy: Arg,
    inner: Arg,
    kind: RebalanceKind,
    evens: bool = True,
    interpolates: bool = False,
) -> Value:
    """`SMOTE(sampling_strategy=0.5)`. The strategy of an `inner` sampler wins."""
    full = own.full if isinstance(own := meaning(inner), Sampler) else is_full(strategy)
    made = Sampler(call.name, call.site(), kind, full and evens, interpolates, call.library)
    made.evens_two = constant(strategy) in ("minority", "majority")
    return made


def is_full(strategy: Value | None) -> bool:
    """Whether a `sampling_strategy` makes the classes even."""
    if isinstance(strategy, Dict):
        sizes = {value.identity() for value in strategy.values()}
        return len(sizes) == 1 and len(strategy.entries) > 1
    return strategy is None or isinstance(constant(strategy), str) or number(strategy) == 1


def rebalance_by(sampler: Sampler, features: Data, labels: Data) -> Rebalance:
    features.rows.origin.link(labels.rows.origin)
    event = Rebalance(sampler.site, sampler.kind, features.rows, labels.labels, sampler.full)
    event.name, event.library, event.blends = sampler.name, sampler.library, sampler.interpolates
    event.full = event.full and not (sampler.evens_two and labels.labels.has_many_classes)
    event.interpolates = features.content if sampler.interpolates else None
    return event


def apply(call: Call, sampler: Sampler, *, features: Arg, labels: Arg) -> Seq:
    """`X, y = sampler.fit_resample(X, y)`."""
    data, truth = as_data(call.run, features), as_data(call.run, labels)
    event = rebalance_by(sampler, data, truth)
    event.site = call.site()
    rows = call.run.rebalanced(event)
    call.run.overwrite(sampler, latest=rows)
    return pair(changed(data, rows=rows), truth.then(event))


def pipeline(call: Call, made: Estimator, *, features: Arg, labels: Arg) -> Value | None:
    """`Pipeline([("over", over), ("under", under)]).fit_resample(X, y)`."""
    samplers = [thing for thing in reachable(made.members) if isinstance(thing, Sampler)]
    if not samplers:
        return None
    kind = "over" if any(s.kind == "over" for s in samplers) else samplers[0].kind
    together = changed(samplers[0], kind=kind, full=any(s.full for s in samplers))
    return apply(call, together, features=features, labels=labels)


def kept_rows(call: Call, sampler: Sampler) -> Value | None:
    """`sampler.sample_indices_`."""
    if sampler.latest is None:
        return None
    indices = Data(sampler.latest, role=INDICES)
    call.run.escape(indices, models=False)
    return indices


def batches(call: Call, *, features: Arg, labels: Arg, with_steps: bool = False) -> Value:
    """`BalancedBatchGenerator(X, y)`."""
    members = as_data(call.run, features), as_data(call.run, labels)
    sampler = Sampler(call.name, call.site(), "batches", True, False, call.library)
    made = Data(call.run.rebalanced(rebalance_by(sampler, *members)), role=BATCHES, members=members)
    return pair(made, Unknown()) if with_steps else made


def after_split(call: Call, *, features: Arg, labels: Arg, sampler: Arg) -> Value:
    """`split_then_resample(X, y, SMOTE())`."""
    given = [as_data(call.run, features), as_data(call.run, labels)]
    split = record_split(call, given, given[1].labels)
    (x_train, x_test), (y_train, y_test) = (sides(split, data) for data in given)
    known = meaning(sampler)
    if not isinstance(known, Sampler):
        known = Sampler("sampler", call.site(), "over", True, False, call.library)
    x_even, y_even = apply(call, known, features=x_train, labels=y_train).items
    return pair(x_even, x_test, y_even, y_test)
