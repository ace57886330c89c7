"""Data sets of arrays, and the loaders that cut them into batches."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import indexing
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.arrays.joining import side_by_side
from imblint.domain.call import Arg, Call
from imblint.domain.effects.sampler import own_sampler
from imblint.domain.escapes import reachable
from imblint.domain.values import BATCHES, INDICES, Amount, BatchSampler, Data, meaning
from imblint.facts.events import WeightedSampler
from imblint.facts.rows import Filter, Rows
from imblint.flow.values import Function, Instance, Seq, Value, is_none, number


def of_arrays(call: Call) -> Value:
    """`TensorDataset(X, y)`."""
    given = [item for arg in call.args for item in getattr(arg, "items", [arg])]
    members = [as_data(call.run, item) for item in given] or [fresh(unseen=True)]
    rows = side_by_side(members[::-1]).rows
    if len(given) == 3 and isinstance(given[2], Amount) and given[2].shape == "example":
        call.run.escape(given[2])
        return Data(rows, members[1].column, members=tuple(members[:2]), columns={2: given[2]})
    return Data(rows, members[-1].column, members=tuple(members))


def of_examples(call: Call, *, features: Arg, labels: Arg) -> Value:
    """`ImageDataset(paths, labels=y, transform=resize)`."""
    return of_arrays(changed(call, args=[Seq([*filter(None, (features, labels))])]))


def subset(call: Call, whole: Data, *, indices: Arg) -> Value:
    """`Subset(dataset, indices)`."""
    if isinstance(indices, BatchSampler) and indices.fact.by_class:  # `list(sampler)`
        return changed(whole.then(indices.fact.rebalance), base=whole)
    rows = indexing.selected_rows(whole.rows, as_data(call.run, indices))
    return changed(whole, rows=rows, base=whole)


def positions(call: Call, indices: Data) -> Value:
    """`SubsetRandomSampler(indices)`."""
    return changed(indices, role=INDICES)


def new(
    call: Call, *, dataset: Arg, batch_size: Arg, sampler: Arg, input_nodes: Arg = None
) -> Value:
    """`DataLoader(dataset, sampler=sampler)` or `NeighborLoader(graph, input_nodes=mask)`."""
    data, sampler = as_data(call.run, dataset), meaning(sampler)
    rows = data.rows
    if input_nodes and not is_none(input_nodes):
        rows = indexing.selected_rows(rows, as_data(call.run, input_nodes))
    if isinstance(sampler, Instance):
        sampler = own_sampler(call.run, call, sampler)
    if isinstance(sampler, BatchSampler):
        _attach(call, sampler.fact, rows)
        rows = rows.then(sampler.fact.rebalance if sampler.fact.by_class else Filter())
    elif isinstance(sampler, Data):
        rows = indexing.selected_rows(rows, sampler)
    elif sampler:
        call.run.escape(sampler)
    columns = weights_in_items(call, dataset) or data.columns
    is_whole = isinstance(batch_size, Amount) and batch_size.share == 1
    is_default = not (batch_size or call.open or "batch_sampler" in call.keywords)
    unbatched = is_whole or is_default or number(batch_size) == 1
    loader = changed(data, rows=rows, role=BATCHES, base=data, columns=columns)
    function = call.run.flow.frames[-1].function
    built_in = function.definition.name if function else ""
    return changed(loader, single=False, unbatched=unbatched, built_in=built_in)


def weights_in_items(call: Call, dataset: Value | None) -> dict[object, Value]:
    """`return image, label, self.weights[i]`: weights by their place in each batch."""
    if not isinstance(dataset, Instance):
        return {}
    getter = dataset.cls.find("__getitem__")
    names = getter.definition.mentions if isinstance(getter, Function) else frozenset()
    held = [dataset.attributes[name] for name in names & dataset.attributes.keys()]
    weights = [one for one in reachable(held) if isinstance(one, Amount) and one.powers]
    if not weights:
        return {}
    call.run.escape(Seq([*weights]))
    example = changed(as_data(call.run, dataset), role=INDICES, single=True)
    item = call.run.call_method(dataset, "__getitem__", call.node, example)
    parts = dict(enumerate(item.items)) if isinstance(item, Seq) else getattr(item, "entries", {})
    return {
        place: part if part.shape == "example" else changed(part, shape="unknown")
        for place, part in parts.items()
        if isinstance(part, Amount)
    }


def _attach(call: Call, fact: WeightedSampler, rows: Rows) -> None:
    rebalance = fact.rebalance
    if fact.loader:
        fact = WeightedSampler(changed(rebalance, before=rows), weighed_rows=fact.weighed_rows)
        call.run.facts.samplers.append(fact)
    else:
        rebalance.before = rows
        if rebalance.labels:
            rebalance.labels.rows.origin.link(rows.origin)
        drawn = fact.drawn_rows
        if drawn and drawn.related(rows) and len(drawn.parts) > len(rows.parts):
            fact.exhaustive = False  # it draws one part, whose rows alone have weights
            rebalance.ineffective = fact.per_class
    fact.loader, fact.loaded_rows = call.site(), rows
