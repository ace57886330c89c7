"""Frames: their columns, filters and groups."""

from __future__ import annotations

import re

from imblint.core.record import changed
from imblint.domain.arrays import amounts, indexing, manual_scores, sampling
from imblint.domain.arrays.coercion import (
    as_data,
    fresh,
    is_probability,
    opposite,
    pooled_predictions,
    seen_data,
)
from imblint.domain.arrays.joining import is_each_class, side_by_side, stack
from imblint.domain.call import Arg, Call
from imblint.domain.effects.array import weights_by_label
from imblint.domain.values import Data, Groups, Mask, meaning
from imblint.facts.counts import label_of
from imblint.facts.orders import Order
from imblint.facts.rows import FILLED, ClassPick, Column, Draw, Filter, Origin, Rows
from imblint.flow.containers import pair
from imblint.flow.values import NONE, Const, Dict, Function, Seq, Unknown, Value, constant, contents

_QUERY = re.compile(r"\s*`?([\w ]+?)`?\s*([=!]?=)\s*['\"]?([\w.-]+)['\"]?\s*")


def new(call: Call, *, data: Arg, columns: Arg) -> Value:
    """`pd.DataFrame({"truth": y, "score": p})`."""
    run, given = call.run, meaning(data)
    by_name = _columns(given, columns)
    if by_name is None:
        if given is None:
            return Data(Rows(Origin(empty=True)))
        whole = amounts.as_amount(run, given) or as_data(run, data)
        if isinstance(whole, Data) and isinstance(columns, Seq) and len(columns.items) == 1:
            return changed(whole, columns={constant(columns.items[0]): whole})
        return whole
    held = {key: seen_data(run, value) for key, value in by_name.items()}
    found = [one for one in held.values() if one]
    rows = side_by_side(found).rows if found else fresh().rows
    if isinstance(given, Seq) and rows.events(Draw) and is_each_class(rows):
        rows = stack(run, [Data(rows)], call.site(), copies=False).rows  # records of every class
    return Data(rows, columns={key: held[key] or value for key, value in by_name.items()})


def _columns(given: Value | None, names: Value | None) -> dict[object, Value] | None:
    """The columns of a dict, of a list of dicts, or of a list of tuples."""
    row = given.items[-1] if isinstance(given, Seq) and given.items else given
    if isinstance(row, Dict) and row.entries:
        return dict(row.entries)
    if isinstance(row, Seq) and row is not given and isinstance(names, Seq):
        return {constant(name): item for name, item in zip(names.items, row.items, strict=False)}
    return None


def expression(call: Call, *, name: Arg) -> Value:
    """`pl.col("y")`: a column of whichever frame it is used on."""
    key = constant(name)
    return changed(fresh(unseen=True), column=Column(key if isinstance(key, str) else None))


def alias(call: Call, data: Data, *, name: Arg) -> Value:
    """`expression.alias("y")`."""
    return changed(data, selection=(constant(name),))


def _name_of(expression: Value) -> object:
    if isinstance(expression, Data):
        return expression.selection[0] if expression.selection else expression.column.name
    return constant(expression)


def column(call: Call, data: Data, *, name: Arg) -> Value:
    """`df.pop("y")`."""
    return indexing.select(call.run, data, name or Unknown(), call.node)


def select(call: Call, data: Data) -> Value:
    """`df.select("age", pl.col("income"))`."""
    names: list[Value] = [Const(_name_of(item)) for arg in call.args for item in contents(arg)]
    return indexing.select(call.run, data, Seq(names), call.node)


def drop(call: Call, data: Data, *, rows: Arg, axis: Arg, columns: Arg) -> Value:
    """`df.drop(part.index)` leaves the other rows; `df.drop(columns="y")` leaves them all."""
    dropped = seen_data(call.run, rows) if call.constant(axis, 0) in (0, "index") else None
    if dropped:
        return sampling.without(call.run, data, dropped)
    gone = [constant(name) for name in contents(columns or rows or NONE)]
    return changed(indexing.hiding_predictions(data, gone), as_loaded=False)


def rename(call: Call, data: Data, *, names: Arg, new: Arg) -> Value:
    """`df.rename(columns={"Class": "y"})`, or one name and its `new` one."""
    columns = dict(data.columns or {})
    if isinstance(constant(names), str) and isinstance(constant(new), str):
        columns[constant(new)] = indexing.column_of(call.run, data, constant(names))
    for old, name in names.entries.items() if isinstance(names, Dict) else ():
        columns[constant(name)] = indexing.column_of(call.run, data, old)
    return changed(data, columns=columns or None)


def replace(call: Call, data: Data, *, mapping: Arg) -> Value:
    """`y.replace({2: 1})` or `df.replace({"y": {2: 1}})`, which may merge classes."""
    if weights := weights_by_label(call, data, mapping):
        return weights
    if data.prediction or data.column.name is not None:
        return data if data.prediction else data.recoded()
    columns = dict(data.columns or {})
    for name, inner in mapping.entries.items() if isinstance(mapping, Dict) else ():
        if isinstance(inner, Dict):
            columns[name] = as_data(call.run, indexing.column_of(call.run, data, name)).recoded()
    return changed(data, columns=columns or None)


def assign(call: Call, data: Data, *, name: Arg, value: Arg) -> Value:
    """`df.assign(y=labels)`, `df.withColumn("y", labels)` or `df.with_columns(e.alias("y"))`."""
    columns = dict(data.columns or {})
    if name and value:
        columns[constant(name)] = value
    else:
        columns |= {_name_of(item): item for arg in call.args for item in contents(arg)}
        columns.update(call.keywords.items())
    return changed(data, columns=columns, as_loaded=False)


def filtered(call: Call, data: Data, *, condition: Arg) -> Value:
    """`df.query("y == 1")` or `df.filter(pl.col("y") == 1)` picks a class."""
    test = meaning(condition)
    if match := _QUERY.fullmatch(str(constant(condition))):
        name: object = match[1]
        label = label_of(match[3]) if match[2] != "!=" else opposite(label_of(match[3]))
    elif isinstance(test, Data) and test.rows.related(data.rows):
        return indexing.select(call.run, data, test, call.node)
    elif isinstance(test, Data) and isinstance(test.role, Mask) and test.role.label:
        name, label = test.role.labels.column.name, test.role.label
    else:
        return data.then(Filter())
    labels = as_data(call.run, indexing.column_of(call.run, data, name)).labels
    return changed(data, rows=data.rows.picked(labels, label))


def filtered_labels(call: Call, data: Data) -> Value | None:
    """`df.filter(like="x")` picks columns, and `groups.filter(function)` drops rows."""
    if any(isinstance(meaning(arg), Data) for arg in call.args):
        return None  # a frame of another library
    if isinstance(data.role, Groups) or any(isinstance(arg, Function) for arg in call.values()):
        return changed(data, role=None).then(Filter())
    return changed(data, as_loaded=False)


def groups(call: Call, data: Data, *, by: Arg) -> Value:
    """`df.groupby("y")`."""
    if isinstance(by, Seq) and len(by.items) == 1:
        by = by.items[0]
    if isinstance(by, Const | Unknown):
        by = indexing.select(call.run, data, by, call.node)
    key = meaning(by)
    manual_scores.note_grouping(call.run, data, call.node)
    labels = key.labels if isinstance(key, Data) else None
    manual_scores.note_cross_table(data, labels)
    return changed(data, role=Groups(labels))


def group(call: Call, data: Data, *, name: Arg) -> Value:
    """`df.groupby("y").get_group(1)`."""
    by, label = data.role.by if isinstance(data.role, Groups) else None, indexing.label_in(name)
    return changed(data, role=None).then(ClassPick(by, label) if by and label else Filter())


def summary(call: Call, data: Data, *, studies: bool = False) -> Value:
    """`df.describe()`: its rows are no longer examples."""
    if call.name == "median" and is_probability(data):
        return data.at("total")  # as a mean over views or windows is
    if data.role and not isinstance(data.role, Groups):
        return data.recoded()
    if data.role and (pooled := _aggregated(call, data) or pooled_predictions(data)):
        return pooled
    if "index" in call.keywords:  # a pivot
        manual_scores.note_cross_table(data, None)
    if studies:
        call.run.escape(data, models=False)  # evened rows are made to study the features too
    return Unknown()


def _aggregated(call: Call, groups: Data) -> Data | None:
    """`agg(risk=("p", "mean"))` or `agg({"p": "mean"})`: a mean of probabilities is one."""
    asked = {name: [*contents(how)] for name, how in call.keywords.items()}
    for table in call.args[:1]:
        if isinstance(table, Dict):
            asked = {str(name): [Const(name), how] for name, how in table.entries.items()}
    pooled: dict[object, Value] = {}
    for name, (source, how) in ((name, two) for name, two in asked.items() if len(two) == 2):
        scores = (groups.columns or {}).get(constant(source))
        if isinstance(scores, Data) and scores.prediction:
            is_kept = is_probability(scores) and constant(how) in ("mean", "median")
            pooled[name] = scores if is_kept else scores.recoded()
    return Data(groups.rows, columns=pooled) if pooled else None


def join(call: Call, data: Data, *, other: Arg, drops_rows: bool = False) -> Value:
    """`df.merge(other)`."""
    joined = side_by_side([data, *filter(None, [seen_data(call.run, other)])])
    return joined.then(Filter()) if drops_rows else joined


def dummies(call: Call, data: Data) -> Value:
    """`pd.get_dummies(y)`."""
    return data.relabelled() if data.column.name is not None else changed(data, as_loaded=False)


def fill(call: Call, data: Data) -> Value:
    """`y.fillna(0)`."""
    if data.column.name is None or data.role:
        return data
    # Blank labels become a class, which a count of the file leaves out.
    return changed(data, column=data.column._replace(coding=FILLED))


def factorize(call: Call, data: Data) -> Value:
    """`codes, names = pd.factorize(y)`."""
    call.run.facts.numberings.append(Order(call.site(), "first appearance", data.labels))
    return pair(data.relabelled(), Unknown())


def pairs(call: Call, data: Data, *, of_rows: bool = False) -> Value:
    """`for _, row in df.iterrows()`."""
    index = changed(Unknown(), is_position=of_rows)
    return Seq([pair(index, changed(data, single=of_rows))], False)
