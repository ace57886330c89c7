"""What NumPy, pandas, torch and the built-in functions have in common."""

from __future__ import annotations

from imblint.domain import amounts, arithmetic, drawing, indexing, judging, pandas
from imblint.domain.coercion import as_data, fresh, mask_of, seen_data
from imblint.domain.registry import Call, method, words
from imblint.domain.values import (
    INDICES,
    OPAQUE,
    Among,
    Amount,
    Cutoff,
    Data,
    Groups,
    Hits,
    Loss,
    Mask,
    Measure,
    changed,
    meaning,
)
from imblint.flow.assignment import assign
from imblint.flow.calls import call_with
from imblint.flow.values import (
    Const,
    Dict,
    Function,
    Partial,
    Ref,
    Seq,
    Unknown,
    Value,
    constant,
    contents,
    number,
)

UNCHANGED = words("""
    array asarray asanyarray ascontiguousarray tensor as_tensor from_numpy Tensor FloatTensor
    LongTensor DoubleTensor IntTensor Variable Parameter constant convert_to_tensor cast Series
    copy deepcopy clone astype type type_as to cpu cuda detach numpy float double long int half
    bool float32 float64 int32 int64 uint8 item tolist to_list to_numpy to_frame to_dict as_matrix
    to_pandas toarray todense tocsr csr_matrix ravel flatten reshape view view_as squeeze
    unsqueeze expand_dims expand expand_as contiguous permute transpose t atleast_2d reset_index
    set_index sort_index fillna ffill bfill interpolate dropna drop_duplicates nan_to_num
    select_dtypes to_numeric infer_objects clip clamp shuffle permutation list tuple batch cache
    prefetch set_format with_format requires_grad_ pin_memory one_hot to_categorical
    label_binarize resize cvtColor convert img_to_array preprocess_input collect lazy set_postfix
    set_description
""")
"""Calls after which the rows, and what their values mean, are as before."""
_OPERATORS = {
    "eq": "==", "equal": "==", "ne": "!=", "not_equal": "!=", "gt": ">", "greater": ">",
    "ge": ">=", "greater_equal": ">=", "lt": "<", "less": "<", "le": "<=", "add": "+", "add_": "+",
    "sub": "-", "subtract": "-", "mul": "*", "mul_": "*", "multiply": "*", "div": "/",
    "divide": "/", "true_divide": "/", "pow": "**", "power": "**", "logical_and": "&",
    "logical_or": "|",
}  # fmt: skip


def _operator(call: Call, data: Data) -> Value | None:
    if not call.args:
        return None
    op = _OPERATORS[call.name]
    return call.run.flow.each(
        call.args[0],
        lambda other: arithmetic.binary(call.run, op, data, other, call.node) or Unknown(),
    )


method(Data, " ".join(_OPERATORS))(_operator)


@method(Data, "exp neg negative logical_not")
def _unary(call: Call, data: Data) -> Value | None:
    op = {"exp": "exp", "logical_not": "~"}.get(call.name, "-")
    return arithmetic.unary(call.run, op, data)


@method(Data, "sum mean nansum nanmean average count_nonzero reduce_sum reduce_mean", "axis")
def _reduce(call: Call, data: Data) -> Value:
    role, along_axis = data.role, call.get("axis", "dim") is not None
    if isinstance(role, Hits):
        return judging.count_hits(call.run, data)
    if isinstance(role, Loss):
        return data if along_axis else changed(data, role=changed(role, reduced=True))
    if data.prediction:
        level = data.prediction.level
        if level == "squared error" and "mean" in call.name:
            return data
        if along_axis:
            averages = ("mean" in call.name or call.name == "average") and level != "labels"
            return data if averages else data.at("derived")
        return data.at("total" if level in ("probability", "scaled") else "derived")
    if isinstance(role, Mask):
        return amounts.count_of(role.labels, role.label)
    if isinstance(role, Measure | Cutoff):
        return data
    if isinstance(role, Groups):
        return fresh(unseen=True)
    if data.augmented or data.single or (along_axis and "sum" not in call.name):
        return data.recoded()
    return amounts.count_of(data.labels, "1")


@method(Data, "argmax argmin idxmax idxmin nanargmax nanargmin")
def _argmax(call: Call, data: Data) -> Value:
    judging.note_pick(call.run, [data], call.node)
    if data.prediction:
        return judging.hardened(data, call.site())
    return data if isinstance(data.role, Measure) else data.relabelled()


@method(Data, "max min amax topk", "dim")
def _max(call: Call, data: Data) -> Value:
    if isinstance(data.role, Measure) and data.role.sweep and not call.args:
        return judging.pick(call.run, data, data.role.sweep, call.node) or data
    gives_positions = call.name == "topk" or (
        "axis" not in call.keywords
        and number(call.get("dim")) is not None
        and not call.dotted.startswith(("numpy", "builtins"))
    )
    if gives_positions and call.run.uses("torch"):
        scores = data if data.prediction else call.run.guessed_prediction(data, call.node)
        return Seq([scores, judging.hardened(scores, call.site())], kind="extremes")
    return data if data.role else Unknown()


@method(Data, "sort_values sort sorted nlargest nsmallest")
def _sort(call: Call, data: Data) -> Value:
    names = [constant(item) for value in call.values() for item in contents(value)]
    keys = [data.columns[name] for name in names if data.columns and name in data.columns]
    judging.note_pick(call.run, keys[:1] or [data], call.node)
    return data


@method(Data, "next __next__ as_numpy_iterator unbatch")
def _next_batch(call: Call, data: Data) -> Value | None:
    return indexing.element(call.run, data)


@method(Data, "type dim ndimension numel get_device is_floating_point")
def _describe(call: Call, data: Data) -> Value:
    return data if call.values() else Unknown()


@method(Data, "argsort")
def _argsort(call: Call, data: Data) -> Value:
    return data if isinstance(data.role, Measure) else Data(data.rows, role=INDICES)


@method(Data, "round rint around", "decimals")
def _round(call: Call, data: Data) -> Value:
    digits = call.get("decimals", "ndigits")
    if data.prediction and not data.prediction.percent and (digits is None or number(digits) == 0):
        return judging.hardened(data, call.site()) if data.prediction.level != "total" else data
    return data


@method(Data, "sigmoid softmax expit")
def to_probability(call: Call, data: Data) -> Value:
    data = data if data.role else call.run.guessed_prediction(data, call.node)
    if not data.prediction or data.prediction.level == "derived":
        return data.recoded()
    return data.at("probability", sure=True)


@method(Data, "nonzero flatnonzero argwhere")
def _positions_where(call: Call, data: Data) -> Value:
    if isinstance(data.role, Measure):
        return data
    mask = data if data.role else mask_of(data, "1")
    return Data(indexing.selected_rows(data.rows, mask), role=INDICES)


@method(Data, "where")
def _where(call: Call, data: Data) -> Value:
    if not call.args:
        return _positions_where(call, data)
    if len(call.args) < 2:
        return data.recoded()
    return selected(call.run.flow.sequence(call.args), call, data)


def selected(choices: Seq, call: Call, test: Data) -> Value:
    """`where(test, a, b)`."""
    given = [meaning(choice) for choice in choices.items]
    if test.prediction and all(isinstance(choice, Const) for choice in given):
        return test
    if isinstance(test.role, Mask) and test.role.label in ("0", "1"):
        by_label = given if test.role.label == "0" else given[::-1]
        weights = amounts.as_amount(call.run, Seq([choice for choice in by_label if choice]))
        if weights and set((weights.numbers or {}).values()) != {0, 1}:
            labels = weights.labels or test.role.labels
            return changed(weights, shape="example", rows=test.rows, labels=labels)
    kept = next((c for c in given if isinstance(c, Data | Amount)), test)
    return kept.recoded() if isinstance(kept, Data) else kept


@method(Data, "isin isna isnull notna notnull between duplicated any all contains")
def _other_mask(call: Call, data: Data) -> Value:
    ids = seen_data(call.run, call.args[0]) if call.name == "isin" and call.args else None
    if ids and ids.rows.parts:
        return changed(data, role=Among(ids.rows.parts))
    return data if data.role and not isinstance(data.role, Mask) else mask_of(data, None)


@method(Data, "take select index_select gather")
def _take(call: Call, data: Data) -> Value:
    if data.role or not call.args:
        return data.recoded() if call.name == "gather" else data
    return indexing.select(call.run, data, call.args[-1], call.node)


@method(Data, "delete setdiff1d difference")
def _delete(call: Call, data: Data) -> Value:
    dropped = seen_data(call.run, call.args[0]) if call.args else None
    return drawing.without(call.run, data, dropped) if dropped else changed(data, as_loaded=False)


@method(Data, "map apply replace applymap transform", "func")
def _map(call: Call, data: Data) -> Value:
    run, how = call.run, meaning(call.get("func", "arg", "function", "to_replace"))
    if isinstance(data.role, Groups):
        return pandas.apply_to_groups(call, data)
    if isinstance(how, Function | Partial | Ref):
        result = call_with(run.flow, how, call.node, changed(data, single=True))
        return _mapped(call, data, result)
    weights = amounts.as_amount(run, how)
    if weights and (not weights.numbers or any(v % 1 for v in weights.numbers.values())):
        return amounts.item(run, weights, data)
    if data.prediction:
        return data
    if call.name == "replace":
        return _replace(call, data, how)
    if isinstance(how, Dict) and call.name == "map" and not how.others:
        targets = [value.identity() for value in how.values()]
        if len(set(targets)) == len(targets):
            return data.relabelled()
    return data.recoded() if data.column.name is not None else changed(data, as_loaded=False)


def _replace(call: Call, data: Data, how: Value | None) -> Data:
    if data.column.name is not None:
        result = data.recoded()
    else:
        by_column = how.entries if isinstance(how, Dict) else {}
        recoded = {
            name: as_data(call.run, indexing.column_of(call.run, data, name)).recoded()
            for name, mapping in by_column.items()
            if isinstance(mapping, Dict)
        }
        result = changed(data, columns={**(data.columns or {}), **recoded} or None)
    receiver = getattr(getattr(call.node, "func", None), "value", None)
    if call.constant("inplace") is True and receiver:
        assign(call.run.flow, receiver, result)
    return result


def _mapped(call: Call, data: Data, result: Value) -> Value:
    known = meaning(result)
    if isinstance(known, Amount):
        return known
    if isinstance(known, Data) and known.role is OPAQUE:
        return changed(known, role=None, single=False)
    if isinstance(known, Data) and (known.role or known.rows.origin is not data.rows.origin):
        return changed(known, rows=data.rows, single=False)
    if data.prediction and all(isinstance(option, Const) for option in contents(result)):
        return judging.hardened(data, call.site())
    if isinstance(known, Data) and data.column.name is None and known.column.name is not None:
        return changed(known, rows=data.rows, single=False)  # a function of each row
    augmented = known.augmented if isinstance(known, Data) else None
    return changed(data.recoded(), augmented=augmented or data.augmented)
