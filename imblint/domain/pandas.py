"""Frames: reading them, building them, and the methods that only they have."""

from __future__ import annotations

import re

from imblint.domain import amounts, drawing, indexing, saved_files, storage
from imblint.domain.coercion import as_data, fresh, opposite, seen_data
from imblint.domain.joining import side_by_side, stack
from imblint.domain.registry import Call, function, method
from imblint.domain.values import EACH, Data, Groups, changed, meaning
from imblint.facts.counts import label_of
from imblint.facts.rows import FILLED, ClassPick, Filter, Origin, Rows
from imblint.flow.calls import call_with
from imblint.flow.containers import pair
from imblint.flow.values import Const, Dict, Function, Seq, Unknown, Value, constant

_QUERY = re.compile(r"\s*`?([\w ]+?)`?\s*([=!]=)\s*['\"]?([\w.-]+)['\"]?\s*")


@function("pandas", "read_csv read_table", "filepath_or_buffer")
@function("pandas", "read_parquet read_feather", "path")
@function("pandas", "read_excel", "io")
@function("pandas", "read_json read_hdf", "path_or_buf")
@function("pandas", "read_sql read_sql_query", "sql")
@function("polars", "read_csv read_parquet", "source")
@function("numpy", "loadtxt genfromtxt", "fname")
def _read(call: Call) -> Value:
    path = call.get(call.parameters[0])
    reader = f"polars.{call.name}" if call.dotted == "polars.read_csv" else call.name
    return saved_files.saved_at(call, path) or storage.source(call, path, reader)


@function("pandas", "DataFrame", "data index columns")
@function("pandas.DataFrame", "from_dict from_records", "data")
def _frame(call: Call) -> Value:
    run, given = call.run, meaning(call.get("data"))
    columns = _columns(given, call.get("columns"))
    if columns is None:
        if given is None:
            return Data(Rows(Origin(empty=True)))
        data = amounts.as_amount(run, given) or as_data(run, call.get("data"))
        names = call.get("columns")
        if isinstance(data, Data) and isinstance(names, Seq) and len(names.items) == 1:
            return changed(data, columns={constant(names.items[0]): data})
        return data
    held = {key: seen_data(run, value) for key, value in columns.items()}
    found = [data for data in held.values() if data]
    rows = side_by_side(found).rows if found else fresh().rows
    return Data(rows, columns={key: held[key] or value for key, value in columns.items()})


def _columns(given: Value | None, names: Value | None) -> dict[object, Value] | None:
    """The columns of a dict, of a list of dicts, or of a list of tuples."""
    row = given.items[-1] if isinstance(given, Seq) and given.items else given
    if isinstance(row, Dict) and row.entries:
        return dict(row.entries)
    if isinstance(row, Seq) and row is not given and isinstance(names, Seq):
        return {constant(name): item for name, item in zip(names.items, row.items, strict=False)}
    return None


@method(Data, "pop get get_column", "item")
def _pop(call: Call, data: Data) -> Value:
    return indexing.select(call.run, data, call.get("item") or Unknown(), call.node)


def _result(call: Call, data: Data, result: Data) -> Data:
    if call.constant("inplace") is True:
        data.__dict__.update(result.__dict__)
    return result


@method(Data, "drop", "labels axis")
def _drop(call: Call, data: Data) -> Value:
    by_row = call.constant("axis", 0) in (0, "index") and call.get("labels", "index")
    dropped = seen_data(call.run, by_row) if by_row else None
    if dropped is None:
        return _result(call, data, changed(data, as_loaded=False))
    return _result(call, data, drawing.without(call.run, data, dropped))


@method(Data, "rename rename_column")
def _rename(call: Call, data: Data) -> Value:
    names = call.get("columns")
    columns = dict(data.columns or {})
    for old, new in names.entries.items() if isinstance(names, Dict) else ():
        columns[constant(new)] = indexing.column_of(call.run, data, old)
    return _result(call, data, changed(data, columns=columns or None))


@method(Data, "assign")
def _assign(call: Call, data: Data) -> Value:
    return changed(data, columns={**(data.columns or {}), **call.keywords}, as_loaded=False)


@method(Data, "query filter", "expr")
def _query(call: Call, data: Data) -> Value:
    match = _QUERY.fullmatch(str(call.constant("expr")))
    if match is None:
        return changed(data, rows=data.rows.then(Filter()))
    labels = as_data(call.run, indexing.column_of(call.run, data, match[1])).labels
    label = label_of(match[3])
    pick = ClassPick(labels, label if match[2] == "==" else opposite(label))
    return changed(data, rows=data.rows.then(pick))


@method(Data, "groupby group_by", "by")
def _groupby(call: Call, data: Data) -> Value:
    by = call.get("by")
    if isinstance(by, Seq) and len(by.items) == 1:
        by = by.items[0]
    if isinstance(by, Const | Unknown):
        by = indexing.select(call.run, data, by, call.node)
    key = meaning(by)
    return changed(data, role=Groups(key.labels if isinstance(key, Data) else None))


def apply_to_groups(call: Call, data: Data) -> Value:
    by, how = data.role.by if isinstance(data.role, Groups) else None, call.get("func")
    frame = changed(data, role=None)
    if by and constant(how) in ("count", "size"):
        return changed(amounts.class_counts(by), shape="example", rows=data.rows)
    if by is None or not isinstance(how, Function) or call.name != "apply":
        return frame.recoded()
    group = changed(frame, rows=data.rows.then(ClassPick(by, EACH)))
    result = seen_data(call.run, call_with(call.run.flow, how, call.node, group))
    return stack(call.run, [result], call.site()) if result else fresh(unseen=True)


@method(Data, "agg aggregate describe corr pivot_table pivot resample rolling std var quantile")
@method(Data, "median info first last")
def _summary(call: Call, data: Data) -> Value:
    """Its rows are no longer examples."""
    if data.role and not isinstance(data.role, Groups):
        return data.recoded()
    if call.name == "corr":
        call.run.escape(data, models=False)  # evened rows are made to study the features too
    return Unknown()


@method(Data, "merge join")
def _merge(call: Call, data: Data) -> Value:
    others = [other for arg in call.args[:1] if (other := seen_data(call.run, arg))]
    joined = side_by_side([data, *others])
    return changed(joined, rows=joined.rows.then(Filter())) if call.name == "merge" else joined


@method(Data, "get_dummies")
def _dummies(call: Call, data: Data) -> Value:
    return data.relabelled() if data.column.name is not None else changed(data, as_loaded=False)


@method(Data, "fillna")
def _fill(call: Call, data: Data) -> Value:
    if data.column.name is None or data.role:
        return data
    # Blank labels become a class, which a count of the file leaves out.
    return changed(data, column=data.column._replace(coding=FILLED))


@method(Data, "factorize")
def _factorize(call: Call, data: Data) -> Value:
    return pair(data.relabelled(), Unknown())


@method(Data, "iterrows items")
def _iterrows(call: Call, data: Data) -> Value:
    row = changed(data, single=call.name == "iterrows")
    return Seq([pair(Unknown(), row)], False)
