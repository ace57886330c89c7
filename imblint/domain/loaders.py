"""PyTorch's data sets, samplers and loaders."""

from __future__ import annotations

from imblint.domain import amounts, indexing
from imblint.domain.coercion import as_data, fresh, seen_data
from imblint.domain.escapes import reachable
from imblint.domain.joining import side_by_side
from imblint.domain.registry import Call, function
from imblint.domain.run import Run
from imblint.domain.values import (
    BATCHES,
    EACH,
    INDICES,
    Amount,
    BatchSampler,
    Data,
    Inert,
    changed,
    meaning,
)
from imblint.domain.weights import weightings
from imblint.facts.events import WeightedSampler
from imblint.facts.rows import Rebalance
from imblint.flow.values import (
    Instance,
    Seq,
    Value,
)


@function("torch.utils.data", "TensorDataset")
@function("tensorflow.data.Dataset", "from_tensor_slices")
def _tensor_data_set(call: Call) -> Value:
    given = [item for arg in call.args for item in getattr(arg, "items", [arg])]
    members = [as_data(call.run, item) for item in given] or [fresh(unseen=True)]
    rows = side_by_side(members[::-1]).rows
    return Data(rows, members[-1].column, members=tuple(members))


@function("torch.utils.data", "Subset", "dataset indices")
def _subset(call: Call) -> Value:
    whole = as_data(call.run, call.get("dataset"))
    rows = indexing.selected_rows(whole.rows, as_data(call.run, call.get("indices")))
    return changed(whole, rows=rows, base=whole)


@function("torch.utils.data", "SubsetRandomSampler", "indices")
def _subset_sampler(call: Call) -> Value:
    return changed(as_data(call.run, call.get("indices")), role=INDICES)


@function("torch.utils.data", "RandomSampler SequentialSampler DistributedSampler")
def _plain_sampler(call: Call) -> Value:
    return Inert("torch")


@function("torch.utils.data", "BatchSampler", "sampler")
def _batch_sampler(call: Call) -> Value | None:
    return call.get("sampler")


def even_sampler(call: Call, labels: Data, name: str) -> BatchSampler:
    rebalance = Rebalance(call.site(), "batches", labels.rows, labels.labels, name=name)
    call.run.facts.rebalances.append(rebalance)
    fact = WeightedSampler(rebalance)
    call.run.facts.samplers.append(fact)
    return BatchSampler(fact)


@function("torchsampler", "ImbalancedDatasetSampler", "dataset")
@function("catalyst.data", "BalanceClassSampler", "labels")
@function("runtime_checks", "balanced_sampler", "y")
def _balancing_sampler(call: Call) -> Value:
    return even_sampler(call, as_data(call.run, call.get(call.parameters[0])), call.name)


@function("torch.utils.data", "WeightedRandomSampler", "weights num_samples replacement")
def _weighted_sampler(call: Call) -> Value:
    run, given = call.run, call.get("weights")
    weights = amounts.as_amount(run, given)
    plain = seen_data(run, given)
    if weights is None and plain and not plain.rows.origin.unseen and not plain.column.coding:
        return Inert("torch")  # a column of the data, not something derived from the classes
    if weights and weights.powers == {} and not weights.numbers:
        return Inert("torch")  # equal weights only shuffle
    labels = weights.labels if weights else None
    sampler = even_sampler(call, Data(labels.rows, labels.column) if labels else fresh(), call.name)
    fact = sampler.fact
    weightings(run, fact.rebalance.site, "weights", weights)  # recorded for the rules on weights
    draws = meaning(call.get("num_samples"))
    replaces = call.constant("replacement", True) is not False
    fact.exhaustive = (
        not replaces and isinstance(draws, Amount) and draws.share == 1 and not draws.powers
    )
    fact.drawn_rows = draws.rows if isinstance(draws, Amount) else None
    if weights is None and fact.drawn_rows and isinstance(given, Seq):
        # A list of constants may leave rows out with zeros, unless its own length is drawn.
        fact.exhaustive &= fact.drawn_rows.origin is as_data(run, given).rows.origin
    if weights:
        fact.counted_at = weights.counted_at
        fact.per_class = weights.shape == "class" and len(weights.numbers or "..") > 1
        fact.weighed_rows = weights.rows if weights.shape == "example" else None
        fact.rebalance.full = replaces and (weights.powers or {}).get(EACH, -1) <= -1
        fact.rebalance.full &= not weights.softened
    fact.rebalance.ineffective = fact.per_class or fact.exhaustive
    return sampler


def _draws_evenly(run: Run, call: Call, sampler: Instance) -> bool:
    if not sampler.cls.find("__iter__"):
        return False
    drawn = seen_data(run, run.call_method(sampler, "__iter__", call.node))
    if drawn:
        run.escape(drawn, models=False)  # the sampler answers for this rebalancing
    return bool(drawn and any(rebalance.full for rebalance in drawn.rows.events(Rebalance)))


def _own_sampler(run: Run, call: Call, sampler: Instance) -> Value:
    """The user's sampler class rebalances if it weights or draws class by class."""
    if not isinstance(sampler.meaning, BatchSampler):
        held = (thing for thing in reachable([sampler]) if isinstance(thing, Amount))
        weighs = any(amount.falls_with_frequency for amount in held)
        if not weighs and not _draws_evenly(run, call, sampler):
            return sampler
        sampler.meaning = even_sampler(call, fresh(), sampler.cls.definition.name)
        sampler.meaning.fact.rebalance.site = sampler.site
    return sampler.meaning


@function("torch.utils.data", "DataLoader", "dataset batch_size shuffle sampler batch_sampler")
@function("torch_geometric.loader", "DataLoader", "dataset batch_size shuffle")
@function("monai.data", "DataLoader", "dataset")
def _loader(call: Call) -> Value:
    run = call.run
    data = as_data(run, call.get("dataset"))
    sampler, rows = meaning(call.get("sampler", "batch_sampler")), data.rows
    if isinstance(sampler, Instance):
        sampler = _own_sampler(run, call, sampler)
    if isinstance(sampler, BatchSampler):
        fact, rebalance = sampler.fact, sampler.fact.rebalance
        if fact.loader is None:
            rebalance.before = rows
            if rebalance.labels:
                rebalance.labels.rows.origin.link(rows.origin)
            fact.loader, fact.loaded_rows = call.site(), rows
            drawn = fact.drawn_rows
            if drawn and drawn.related(rows) and len(drawn.parts) > len(rows.parts):
                fact.exhaustive = False  # it draws one part, whose rows alone have weights
                rebalance.ineffective = fact.per_class
        else:
            again = WeightedSampler(changed(rebalance, before=rows))
            again.weighed_rows, again.loader, again.loaded_rows = (
                fact.weighed_rows,
                call.site(),
                rows,
            )
            run.facts.samplers.append(again)
        rows = rows.then(rebalance)
    elif isinstance(sampler, Data):
        rows = indexing.selected_rows(rows, sampler)
    elif sampler:
        run.escape(sampler)
    return changed(data, rows=rows, role=BATCHES, base=data, single=False)
