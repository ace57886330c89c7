"""Counting rows and classes."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts, indexing, manual_scores, orders, sampling
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.values import CLASSES, INDICES, Amount, Data, Groups
from imblint.facts.events import Counted
from imblint.facts.orders import Order
from imblint.facts.rows import ClassPick, Labels
from imblint.flow.containers import pair
from imblint.flow.values import Seq, Unknown, Value, constant, member
from imblint.syntax import nodes as n


def counted(call: Call, labels: Labels | None, layout: str) -> None:
    """Note counts that a saved output may show. Without labels, they are of something else."""
    if call.run.flow.cell is not None:
        call.run.facts.counted.append(Counted(call.site(), layout, labels))


def _tally(call: Call, data: Data) -> None:
    if not (data.prediction or data.role):
        call.run.facts.tallied.append(data.labels)


def _count(call: Call, data: Data, layout: str, by_size: bool = False) -> Amount:
    manual_scores.note_grouping(call.run, data, call.node)
    if not data.role and data.column.name is None:
        manual_scores.note_cross_table(data, None)  # `results.value_counts()`
    manual_scores.note_unlisted(call.run, call.args[:1])  # `Counter(zip(labels, said))`
    if data.prediction and sampling.picked_class(data.rows):
        manual_scores.by_class(call.run, data, None, call.node)
    counted(call, None if data.prediction else data.labels, layout)
    _tally(call, data)
    return changed(amounts.class_counts(data.labels, by_size), counted_at=call.site())


def classes(
    call: Call,
    data: Data,
    *,
    column: Arg,
    by_size: Arg,
    ascending: Arg,
    weights: Arg = None,
    layout: str = "series",
) -> Value:
    """`y.value_counts()`, `np.bincount(y)` or `Counter(y)`."""
    if isinstance(name := constant(column), str):
        data = as_data(call.run, indexing.column_of(call.run, data, name))
    if hits := seen_data(call.run, weights):
        manual_scores.note_grouping(call.run, hits, call.node)
    counts = _count(call, data, layout, constant(by_size) is True)
    counts.smallest_first, counts.of_keys = constant(ascending) is True, layout == "mapping"
    if counts.by_size:
        counts.order = Order(call.site(), "frequency", data.labels, counts.smallest_first)
    elif counts.of_keys and not data.sorted_by:
        counts.order = Order(call.site(), "first appearance", data.labels)
    return counts


def _is_of_a_series(call: Call, data: Data) -> bool:
    """`df["y"].unique()`. A tensor's `unique` sorts."""
    if call.dotted or not isinstance(data.column.name, str):
        return False
    written = getattr(getattr(call.node, "func", None), "value", None)
    return isinstance(written, n.Subscript | n.Attribute) or not call.run.uses("torch")


def unique(call: Call, data: Data, *, counts: Arg, inverse: Arg) -> Value:
    """`np.unique(y, return_counts=True)`."""
    if call.name == "set" and data.role is INDICES and data.rows.events(ClassPick):
        return data  # one class's positions, which a union may join to the other's
    distinct = Data(data.rows, data.column, CLASSES)
    if _is_of_a_series(call, data) and not data.sorted_by:
        distinct.order = Order(call.site(), "first appearance", data.labels)
    if constant(counts) is not True:
        return pair(distinct, data.relabelled()) if constant(inverse) is True else distinct
    return pair(
        distinct, *[data] if constant(inverse) is True else [], _count(call, data, "unique")
    )


def position(call: Call, data: Data) -> None:
    """`names.index(label)`."""
    orders.note_lookup(call.run, data)


def size(call: Call, data: Data, *, axis: Arg, label: Arg) -> Value:
    """`len(rare)`, `labels.count(1)` or `df.groupby("y").size()`."""
    if isinstance(data.role, Groups):
        by = data.role.by
        return _count(call, Data(data.rows, by.column), "series") if by else data
    if label:
        _tally(call, data)
        return amounts.count_of(data.labels, indexing.label_in(label))
    if call.name == "size" and isinstance(call.node, n.Call) and not (call.dotted or axis):
        return shape(call, data)  # a tensor's
    return amounts.size_of(data) if not axis or constant(axis) == 0 else Unknown()


def shape(call: Call, data: Data) -> Value:
    """`X.shape`."""
    return Seq([amounts.size_of(data), member(Unknown(), None)], kind="shape")


def number_of_classes(call: Call) -> Value:
    """`y.nunique()`."""
    return Amount("one", {})
