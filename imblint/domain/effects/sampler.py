"""Samplers that make a loader's batches even."""

from __future__ import annotations

from imblint.domain.arrays import amounts
from imblint.domain.arrays.coercion import as_data, fresh, seen_data
from imblint.domain.arrays.joining import is_each_class
from imblint.domain.arrays.weights import weightings
from imblint.domain.call import Arg, Call
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import EACH, Amount, BatchSampler, Data, Inert, meaning
from imblint.facts.events import WeightedSampler
from imblint.facts.rows import Filter, Rebalance
from imblint.flow.values import Function, Instance, Seq, Value, constant, contents
from imblint.syntax import nodes as n

_ODDS = ("p", "weights", "multinomial")
"""The words by which a random draw is given odds."""

_MILD_BOOST = 2
"""Written weights within this factor of each other even no skewed target."""


def even_sampler(call: Call, labels: Data, name: str) -> BatchSampler:
    rebalance = Rebalance(call.site(), "batches", labels.rows, labels.labels, name=name)
    rebalance.library = call.library
    call.run.facts.rebalances.append(rebalance)
    fact = WeightedSampler(rebalance)
    call.run.facts.samplers.append(fact)
    return BatchSampler(fact)


def even(call: Call, *, labels: Arg) -> Value:
    """`ImbalancedDatasetSampler(dataset)`."""
    return even_sampler(call, as_data(call.run, labels), call.name)


def weighted(call: Call, *, weights: Arg, size: Arg, replace: Arg) -> Value:
    """`WeightedRandomSampler(class_weights[y], len(y))`."""
    run, odds = call.run, amounts.as_amount(call.run, weights)
    plain = seen_data(run, weights)
    if odds is None and plain and not plain.rows.origin.unseen and not plain.column.coding:
        return Inert(None)  # a column of the data, not something derived from the classes
    if odds and odds.powers == {} and len(odds.numbers or ()) < 2:
        return Inert(None)  # equal weights only shuffle
    labels = odds.labels if odds else None
    sampler = even_sampler(call, Data(labels.rows, labels.column) if labels else fresh(), call.name)
    if odds is None:  # nothing shows that they come from the labels
        run.facts.rebalances.pop()
        run.escape(weights or Seq([]), models=False)
        sampler.fact.by_class = False
        cause = "the sampler's weights were not traced to the labels"
        run.gap(call.site(), "weights", cause, "compute them from the class counts in checked code")
    fact, draws, repeats = sampler.fact, meaning(size), constant(replace) is not False
    weightings(run, fact.rebalance.site, "weights", odds, call.library)  # for the rules on weights
    if isinstance(draws, Amount):
        fact.exhaustive = not repeats and draws.share == 1 and not draws.powers
        fact.drawn_rows = draws.rows
    if odds is None and fact.drawn_rows and isinstance(weights, Seq):
        # A list of constants may leave rows out with zeros, unless its own length is drawn.
        fact.exhaustive &= fact.drawn_rows.origin is as_data(run, weights).rows.origin
    if odds:
        fact.exhaustive |= not repeats and _is_its_length(call, size, weights)
        fact.counted_at = odds.counted_at
        fact.per_class = odds.shape == "class" and len(odds.numbers or "..") > 1
        fact.weighed_rows = odds.rows if odds.shape == "example" else None
        fact.rebalance.full = repeats and _evens_in_full(odds)
    fact.rebalance.ineffective = fact.per_class or fact.exhaustive
    return sampler


def _is_its_length(call: Call, size: Arg, weights: Arg) -> bool:
    """`WeightedRandomSampler(weights, len(weights))`."""
    length, name = call.node_of(size), n.dotted(call.node_of(weights))
    if not (name and isinstance(length, n.Call) and n.dotted(length.func) == "len"):
        return False
    return [*map(n.dotted, length.args)] == [name]


def _evens_in_full(odds: Amount) -> bool:
    written = [] if odds.powers else [*(odds.numbers or {}).values()]
    if written and max(written) <= _MILD_BOOST * min(written):
        return False
    return (odds.powers or {}).get(EACH, -1) <= -1 and not odds.softened


def _draws_evenly(run: Run, call: Call, sampler: Instance) -> bool:
    if not sampler.cls.find("__iter__"):
        return False
    yielded = run.call_method(sampler, "__iter__", call.node)
    if drawn := seen_data(run, yielded):
        run.escape(drawn, models=False)  # the sampler answers for this rebalancing
        if any(rebalance.full for rebalance in drawn.rows.events(Rebalance)):
            return True
    return _never_runs_out(sampler, yielded) and not _has_quotas(sampler)


def _of_each_class(value: Value) -> list[Data]:
    return [d for d in reachable([value]) if isinstance(d, Data) and is_each_class(d.rows)]


def _never_runs_out(sampler: Instance, yielded: Value) -> bool:
    """Each class in turn gives `random.choice(rows)`, or the next of an endless iterator."""
    picks = (event for data in _of_each_class(yielded) for event in data.rows.events(Filter))
    if any(event.few_at_random for event in picks):
        return True
    held = (one for value in sampler.attributes.values() for one in contents(value))
    return any(
        isinstance(one, Instance)
        and isinstance(step := one.cls.find("__next__"), Function)
        and "StopIteration" not in step.definition.mentions
        and _of_each_class(one)
        for one in held
    )


def _has_quotas(sampler: Instance) -> bool:
    """Numbers by class may say how often each class has its turn."""
    draws = sampler.cls.find("__iter__")
    if isinstance(draws, Function) and not draws.definition.mentions.isdisjoint(_ODDS):
        return True
    return any(
        isinstance(one, Amount) and (one is not value or one.shape not in ("one", "each"))
        for value in sampler.attributes.values()
        for one in contents(value)
    )


def own_sampler(run: Run, call: Call, sampler: Instance) -> Value:
    """The user's sampler class rebalances if it weights or draws class by class."""
    if not isinstance(sampler.meaning, BatchSampler):
        held = (thing for thing in reachable([sampler]) if isinstance(thing, Amount))
        odds = [amount for amount in held if amount.falls_with_frequency]
        if not odds and not _draws_evenly(run, call, sampler):
            return sampler
        run.escape(sampler, models=False)  # from here on the sampler answers for its weights
        sampler.meaning = even_sampler(call, fresh(), sampler.cls.definition.name)
        sampler.meaning.fact.rebalance.site = sampler.site
        sampler.meaning.fact.rebalance.full = all(map(_evens_in_full, odds))
    return sampler.meaning
