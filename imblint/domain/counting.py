"""Calls that count classes, and what array libraries do to counts."""

from __future__ import annotations

from imblint.domain import amounts, indexing
from imblint.domain.coercion import as_data
from imblint.domain.registry import Call, attributes, function, method
from imblint.domain.run import Run
from imblint.domain.values import (
    CLASSES,
    EACH,
    INDICES,
    MAJOR,
    MINOR,
    Amount,
    Data,
    Groups,
    changed,
    meaning,
)
from imblint.facts.events import ComputedWeights, Counted
from imblint.facts.rows import Labels
from imblint.flow.containers import pair
from imblint.flow.values import Const, Seq, Unknown, Value, constant


def counted(call: Call, labels: Labels | None, layout: str) -> None:
    """Note counts that a saved output may show. Without labels, they are of something else."""
    if call.run.flow.cell is not None:
        call.run.facts.counted.append(Counted(call.site(), layout, labels))


def _count(call: Call, data: Data, layout: str, by_size: bool = False) -> Amount:
    counted(call, None if data.prediction else data.labels, layout)
    return changed(amounts.class_counts(data.labels, by_size), counted_at=call.site())


@method(Data, "value_counts")
def _value_counts(call: Call, data: Data) -> Value:
    name = constant(call.args[0]) if call.args else None
    if isinstance(name, str):
        data = as_data(call.run, indexing.column_of(call.run, data, name))
    return _count(call, data, "series", by_size=call.constant("sort", True) is True)


@method(Data, "bincount")
def _bincount(call: Call, data: Data) -> Value:
    return _count(call, data, "array")


@function("collections", "Counter", "iterable")
def _counter(call: Call) -> Value:
    if not call.args:
        return Unknown()
    return _count(call, as_data(call.run, call.args[0]), "mapping")


@method(Data, "unique set")
def _unique(call: Call, data: Data) -> Value:
    classes = Data(data.rows, data.column, CLASSES)
    if call.constant("return_counts") is not True:
        return classes
    inverse = [data] if call.constant("return_inverse") is True else []
    return pair(classes, *inverse, _count(call, data, "unique"))


@method(Data, "size count len __len__")
def _size(call: Call, data: Data) -> Value:
    if isinstance(data.role, Groups):
        return (
            _count(call, Data(data.rows, data.role.by.column), "series") if data.role.by else data
        )
    if call.name == "count" and call.args:
        return amounts.count_of(data.labels, indexing.label_in(call.args[0]))
    return amounts.size_of(data) if not call.args or constant(call.args[0]) == 0 else Unknown()


@method(Data, "nunique")
def _number_of_classes(call: Call, data: Data) -> Value:
    return Amount("one", {})


@function("sklearn.utils.class_weight", "compute_class_weight", "class_weight")
@function("sklearn.utils.class_weight", "compute_sample_weight", "class_weight y")
def _balanced_weights(call: Call) -> Value:
    per_example = call.name == "compute_sample_weight"
    given = call.get("y") or (call.args[-1] if call.args else None)
    scheme = call.get("class_weight")
    data = as_data(call.run, given)
    if scheme is None:
        return Unknown()
    weights = amounts.as_amount(call.run, scheme) or balanced_weights(call, data)
    return changed(weights, shape="example", rows=data.rows) if per_example else weights


def balanced_weights(call: Call, labels: Data) -> Amount:
    source = ComputedWeights(call.site(), labels.labels)
    call.run.facts.computed_weights.append(source)
    return Amount("class", {EACH: -1}, labels.labels, source=source)


@attributes(Amount)
def _attribute(run: Run, amount: Amount, name: str) -> Value | None:
    if name in ("values", "iloc"):
        return changed(amount, positional=True)
    if name == "index" and amount.labels:
        return Data(amount.labels.rows, amount.labels.column, CLASSES)
    if name == "shape":
        return Seq([_length(amount), Unknown()], kind="shape")
    return amount if name in ("loc", "T", "data") else None


def _length(amount: Amount) -> Amount:
    if amount.shape == "example":
        return Amount("one", {}, amount.labels, amount.rows, share=1)
    return Amount("one", {})


@method(Amount, "len size numel")
def _len(call: Call, amount: Amount) -> Value:
    return _length(amount)


@method(Amount, "sum mean median average")
def _total(call: Call, amount: Amount) -> Value:
    if amount.numbers and amount.shape == "class" and call.name == "sum":
        return Const(sum(amount.numbers.values()))
    return amount if amount.shape == "one" else Amount("one", {}, amount.labels)


@method(Amount, "max min maximum minimum")
def _extreme(call: Call, amount: Amount) -> Value:
    if call.args and amount.shape in ("one", "each"):
        other = meaning(call.args[0])
        if isinstance(other, Amount) and other.share == amount.share == 1 and other.powers:
            return changed(amount, powers={MAJOR if "max" in call.name else MINOR: 1})
        is_cap = call.name == "min" and amount.share == 1 and not isinstance(other, Amount)
        return call.args[0] if is_cap else amount
    if call.args and call.name.endswith("imum"):
        return amount
    power = (amount.powers or {}).get(EACH)
    largest = ("max" in call.name) == ((power or 1) > 0)
    powers = {MAJOR if largest else MINOR: power} if power else None
    return changed(amount, shape="one", powers=powers, numbers=None)


@method(Amount, "idxmax idxmin argmax argmin")
def _which_class(call: Call, amount: Amount) -> Value:
    return Const(MAJOR if "max" in call.name else MINOR)


@method(Amount, "reciprocal")
def _inverse(call: Call, amount: Amount) -> Value:
    return amounts.arithmetic("/", Const(1), amount)


@method(Amount, "pow power", "exponent")
@method(Amount, "div divide true_divide", "exponent")
@method(Amount, "mul multiply", "exponent")
def _operator(call: Call, amount: Amount) -> Value:
    op = {"p": "**", "d": "/", "t": "/", "m": "*"}[call.name[0]]
    return amounts.arithmetic(op, amount, meaning(call.get("exponent")) or Unknown())


@method(Amount, "sqrt log log1p log2 log10 clip clamp clamp_min softmax normalize")
def _monotone(call: Call, amount: Amount) -> Value:
    softened = amount.softened or call.name.startswith(("sqrt", "log"))
    return changed(amount, share=None, numbers=None, softened=softened)


@method(Amount, "tensor as_tensor from_numpy Tensor FloatTensor DoubleTensor")
def _tensor(call: Call, amount: Amount) -> Value:
    """Inverse class counts in a tensor are meant as weights."""
    falls = amount.shape in ("class", "unknown") and amount.falls_with_frequency
    if not falls or amount.source or not amount.labels:
        return amount
    source = ComputedWeights(call.site(), amount.labels)
    call.run.facts.computed_weights.append(source)
    return changed(amount, source=source)


@method(Amount, "sort_index reindex to_dict sorted")
def _by_label(call: Call, amount: Amount) -> Value:
    return changed(amount, by_size=False, positional=False)


@method(Amount, "values tolist to_list to_numpy")
def _values(call: Call, amount: Amount) -> Value:
    return changed(amount, positional=True)


@method(Amount, "items most_common iteritems")
def _items(call: Call, amount: Amount) -> Value:
    return Seq([pair(_keys(call, amount), amounts.element(amount))], False)


@method(Amount, "keys")
def _keys(call: Call, amount: Amount) -> Value:
    if amount.labels is None:
        return Unknown()
    return Data(amount.labels.rows, amount.labels.column, CLASSES, single=call.name != "keys")


@method(Amount, "get gather index_select take")
def _get(call: Call, amount: Amount) -> Value:
    if not call.args:
        return amount
    return amounts.item(call.run, amount, call.args[0 if call.name == "get" else -1])


@method(Amount, "head tail nlargest nsmallest")
def _head(call: Call, amount: Amount) -> Value:
    return amounts.some_classes(call.run, amount)


@method(Amount, "range arange permutation randperm randint")
def _positions(call: Call, amount: Amount) -> Value | None:
    return Data(amount.rows, role=INDICES) if amount.rows and amount.share == 1 else None
