"""Making arrays: filling, joining, cutting and shuffling them."""

from __future__ import annotations

from imblint.domain import amounts, arithmetic, drawing
from imblint.domain.coercion import as_data, fresh, seen_data
from imblint.domain.joining import side_by_side, stack
from imblint.domain.registry import Call, function, method
from imblint.domain.values import (
    NOISE,
    Amount,
    Data,
    changed,
)
from imblint.flow.containers import pair
from imblint.flow.values import (
    Const,
    Either,
    Ref,
    Seq,
    Slice,
    Unknown,
    Value,
    number,
)


@method(Data, "append extend union", "values axis")
def _append(call: Call, data: Data) -> Value:
    others = [d for arg in call.args[:1] for d in _pieces(call, arg)]
    if not others:
        return data
    if call.constant("axis") in (1, -1):
        return side_by_side([data, *others])
    joined = stack(call.run, [data, *others], call.site())
    if call.name == "extend":
        data.rows = joined.rows
    return joined


def _pieces(call: Call, value: Value | None) -> list[Data]:
    items = value.items if isinstance(value, Seq) else [value] if value else []
    plain = (item for item in items if not isinstance(item, Const))
    pieces = [as_data(call.run, item) for item in plain]
    return [data for data in pieces if data.columns or not data.rows.origin.empty] or pieces


@function("numpy", "concatenate stack", "arrays axis")
@function("numpy", "vstack hstack column_stack dstack", "tup")
@function("pandas", "concat", "objs axis")
@function("polars", "concat", "items")
@function("torch", "cat concat stack vstack hstack", "tensors dim")
@function("torch.utils.data", "ConcatDataset", "datasets")
@function("scipy.sparse", "vstack hstack", "blocks")
@function("tensorflow", "concat", "values axis")
@function("datasets", "concatenate_datasets", "dsets")
def concatenate(call: Call) -> Value | None:
    def join(given: Value) -> Value:
        weights = amounts.as_amount(call.run, given)
        if weights and not seen_data(call.run, given):
            return weights if weights.shape == "example" else changed(weights, shape="unknown")
        if not isinstance(given, Seq) or not given.items:
            return given
        if not given.exact and not any(isinstance(item, Either) for item in given.items):
            gathered = seen_data(call.run, given)
            if gathered and gathered.rows.course != as_data(call.run, given.items[0]).rows.course:
                return gathered
        pieces = _pieces(call, given)
        if not pieces:
            return Unknown()
        by_column = call.constant("axis", call.constant("dim", 0)) in (1, -1, "columns")
        same_rows = len({data.rows.history for data in pieces}) == 1
        if by_column or call.name in ("column_stack", "dstack", "stack"):
            return side_by_side(pieces)
        if literal := arithmetic.joined_literals(pieces):
            return literal
        if call.name == "hstack" and same_rows and not drawing.picked_class(pieces[0].rows):
            return side_by_side(pieces)
        return stack(call.run, pieces, call.site(), copies=given.exact)

    given = call.get(call.parameters[0])
    return call.run.flow.each(given, join) if given else None


@function("numpy", "zeros ones empty", "shape")
@function("numpy", "full", "shape fill_value")
@function("torch", "zeros ones empty", "size")
def _filled(call: Call) -> Value:
    label = call.constant("fill_value") if call.name == "full" else int(call.name == "ones")
    count = number(call.get("shape", "size"))
    if count:
        return arithmetic.constant_labels(label, count)
    return Amount("unknown", {}) if call.dotted == "torch.ones" else Unknown()


@function("numpy", "zeros_like ones_like empty_like full_like")
@function("torch", "zeros_like ones_like empty_like full_like")
def _filled_like(call: Call) -> Value:
    return Unknown()


@function("numpy.random", "rand randn random normal uniform standard_normal random_sample")
@function("torch", "rand randn randn_like rand_like normal")
def noise(call: Call) -> Value:
    return changed(fresh(), role=NOISE)


@function("numpy.random", "default_rng RandomState Generator")
@function("random", "Random")
def _generator(call: Call) -> Value:
    return Ref("random" if call.name == "Random" else "numpy.random")


@function("numpy", "split array_split", "ary indices_or_sections")
def _split(call: Call) -> Value | None:
    cuts = call.get("indices_or_sections")
    if not isinstance(cuts, Seq) or not cuts.exact or not cuts.items:
        return None
    data, site = as_data(call.run, call.get("ary")), call.site()
    bounds = zip([None, *cuts.items], [*cuts.items, None], strict=True)
    parts = [drawing.sliced(call.run, data, Slice(a, b, None), site) for a, b in bounds]
    return pair(*parts)


@function("numpy", "vectorize", "pyfunc")
def _vectorize(call: Call) -> Value | None:
    return call.get("pyfunc")


@function("sklearn.utils", "shuffle")
def _shuffle(call: Call) -> Value:
    return call.args[0] if len(call.args) == 1 else call.run.flow.sequence(list(call.args))
