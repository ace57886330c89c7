"""Look an array operation up by what its first argument is."""

from __future__ import annotations

from imblint.domain import amounts, judging
from imblint.domain.arrays import UNCHANGED
from imblint.domain.coercion import as_data, is_data_set, seen_data
from imblint.domain.registry import METHODS, Call
from imblint.domain.values import (
    Amount,
    Data,
    changed,
    meaning,
)
from imblint.flow.calls import call_with
from imblint.flow.loops import repeat
from imblint.flow.values import (
    Const,
    Dict,
    Either,
    Function,
    Instance,
    Seq,
    Test,
    Unknown,
    Value,
    flag,
)

_PICKING = {"max", "min", "sorted", "sort"}
_TAKE_ANY_ARRAY = {"bincount", "unique", "argmax", "sigmoid", "softmax", "where", "flatnonzero"}


def on_array(call: Call, value: Value) -> Value:
    """An array operation, as a method of `value` or as a function that takes it first."""
    run, name, known = call.run, call.name, meaning(value)
    if isinstance(known, Either):
        return run.flow.each(known, lambda option: on_array(call, option))
    if name in _PICKING and isinstance(key := call.keywords.get("key"), Function):
        return _pick_by_key(call, value, key)
    if isinstance(known, Seq | Dict):
        if name in _PICKING:
            items = known.items if isinstance(known, Seq) else [key for key, _ in known.others]
            if "key" in call.keywords or any(isinstance(item, Seq) for item in items):
                judging.note_pick(run, [known], call.node)
                if isinstance(known, Dict) and not items:
                    return Unknown()
                return known if name.startswith("sort") else run.flow.any_of(items)
        known = seen_data(run, known) or amounts.as_amount(run, known) or known
    elif isinstance(known, Instance) and is_data_set(known):
        known = as_data(run, known)
    elif isinstance(known, Const) and (other := next(map(meaning, call.args), None)):
        if isinstance(other, Amount) and name in ("max", "min", "maximum", "minimum"):
            return known if name == "min" and other.share == 1 else other  # a cap on a count
        if isinstance(other, Amount) and name in ("power", "pow", "divide"):
            return amounts.arithmetic("/" if name == "divide" else "**", known, other)
    if name in UNCHANGED and (type(known), name) not in METHODS:
        return (
            changed(known)
            if name in ("copy", "deepcopy") and type(known) is Data
            else known or value
        )
    needs_rows = name in _TAKE_ANY_ARRAY or name in ("len", "max", "sum") or (Data, name) in METHODS
    if isinstance(known, Test) or (isinstance(known, Unknown | Seq) and needs_rows):
        known = as_data(run, value)
    api = METHODS.get((type(known), name))
    if api and known and (result := api.run(call, known)):
        return result
    for other in call.values():
        if amount := amounts.as_amount(run, other):
            run.escape(amount)
    if isinstance(known, Data):
        return known.recoded()
    if isinstance(known, Amount):
        run.escape(known)
        return (
            changed(known, powers=None, numbers=None, share=None)
            if known.shape != "one"
            else flag(None)
        )
    return Seq([flag(None)], False) if name in ("range", "arange", "linspace") else Unknown()


def _pick_by_key(call: Call, values: Value, key: Function) -> Value:
    flow, candidates = call.run.flow, []

    def rate(candidate: Value) -> None:
        candidates.append(candidate)
        judging.note_pick(call.run, [call_with(flow, key, call.node, candidate)], call.node)

    repeat(flow, values, call.node, rate)
    return values if call.name.startswith("sort") else flow.any_of(candidates)
