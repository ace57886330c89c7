"""Data sets that are streams of examples, as tf.data's are."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import indexing, sampling
from imblint.domain.arrays.coercion import as_data, seen_data, through_unknown
from imblint.domain.call import Arg, Call
from imblint.domain.effects.draw import head
from imblint.domain.values import Amount, Data, Mask
from imblint.facts.rows import Draw, Filter, Labels, Rebalance, RebalanceKind, Rows
from imblint.flow import containers
from imblint.flow.calls import call_with
from imblint.flow.values import Function, Seq, Slice, Value, constant, contents, number

_EXHAUSTED: dict[object, RebalanceKind] = {"first_exhausted": "under", "all_exhausted": "over"}


def _applied(call: Call, data: Data, function: Arg) -> Value | None:
    """The function gets each member of an example as an argument of its own."""
    if not isinstance(function, Function):
        return None
    count = sum(p.kind == "positional" and not p.default for p in function.definition.parameters)
    example, flow = changed(data, role=None, library_type=None), call.run.flow
    given = containers.unpack(flow, example, count, call.node) if count > 1 else [example]
    return call_with(flow, function, call.node, *given)


def kept(call: Call, data: Data, *, test: Arg) -> Value:
    """`examples.filter(lambda x, label: label == 1)` picks a class."""
    mask = seen_data(call.run, _applied(call, data, test))
    if mask and isinstance(mask.role, Mask):
        return changed(data, rows=indexing.selected_rows(data.rows, mask))
    return data.then(Filter())


def mapped(call: Call, data: Data, *, function: Arg) -> Value:
    """`examples.map(lambda x, y: (x, y, weights[y]))` adds each example's weight."""
    result = _applied(call, data, function)
    if result is None:
        call.run.escape(Seq(call.values()))
        return data
    for one in contents(result):  # weights and predictions are not followed into their columns
        if isinstance(one, Amount) or (isinstance(one, Data) and one.prediction):
            call.run.escape(one)
    items = result.items if isinstance(result, Seq) else []
    if len(items) == 3 and isinstance(items[2], Amount):
        return changed(data, columns={2: items[2]})
    made = (one.augmented for one in contents(result) if isinstance(one, Data))
    return changed(data, augmented=next(filter(None, made), data.augmented))


def part(call: Call, data: Data, *, count: Arg, rest: bool = False) -> Value | None:
    """`examples.take(n)`, and the `rest` that `examples.skip(n)` gives."""
    if not rest and sampling.picked_class(data.rows):
        return head(call, data, size=count)
    bounds = Slice(count, None, None) if rest else Slice(None, count, None)
    return sampling.sliced(call.run, data, bounds, call.site())


def _evened(
    call: Call, like: Data, rows: Rows, labels: Labels, full: bool, kind: RebalanceKind
) -> Data:
    event = Rebalance(call.site(), kind, rows, labels, full, call.name, library=call.library)
    return changed(like, rows=call.run.rebalanced(event))


def _are_even(shares: Arg) -> bool:
    numbers = set(map(number, shares.items)) if isinstance(shares, Seq) else {None}
    return shares is None or (len(numbers) == 1 and None not in numbers)


def mixed(call: Call, *, streams: Arg, shares: Arg, stops: Arg) -> Value:
    """`Dataset.sample_from_datasets([rare.repeat(), common.repeat()], weights=[0.5, 0.5])`.

    Unless a stream repeats or the mix `stops` with the first, it is even only at its start.
    """
    pieces = [as_data(call.run, one) for one in contents(streams)] if streams else []
    lasts = bool(constant(stops)) or any(piece.rows.events(Draw) for piece in pieces)
    return _of_classes(call, pieces, lasts and _are_even(shares), "batches")


def interleaved(call: Call, *, streams: Arg, shares: Arg, until: Arg) -> Value:
    """`interleave_datasets([rare, common])` makes a table, of as many rows as `until` says."""
    pieces = [as_data(call.run, one) for one in contents(streams)] if streams else []
    kind = _EXHAUSTED.get(constant(until))
    return _of_classes(call, pieces if kind else [], _are_even(shares), kind or "over")


def _of_classes(call: Call, pieces: list[Data], full: bool, kind: RebalanceKind) -> Value:
    picks = [sampling.picked_class(piece.rows) for piece in pieces]
    if not (picks and all(picks) and (pick := picks[0])):
        call.run.escape(Seq(call.values()), models=False)
        return through_unknown(call.run, call.values())
    rows = pieces[0].rows
    whole = Rows(rows.origin, rows.history[: rows.history.index(pick)])
    return _evened(call, pieces[0], whole, pick.labels, full, kind)


def rejected(call: Call, data: Data, *, shares: Arg) -> Value:
    """`examples.rejection_resample(class_of, target_dist=[0.5, 0.5])`."""
    return _evened(call, data, data.rows, data.labels, _are_even(shares), "batches")
