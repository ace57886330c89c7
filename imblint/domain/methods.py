"""Look a method up by the type of its receiver. `np.sum(x)` is looked up as `x.sum()`."""

from __future__ import annotations

from functools import cache

from imblint.core.record import changed
from imblint.domain.arrays import amounts, manual_scores
from imblint.domain.arrays.coercion import as_data, fresh, is_data_set, seen_data
from imblint.domain.binding import run_rows
from imblint.domain.call import Call
from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, Typed, meaning
from imblint.flow.values import Const, Dict, Either, Instance, Seq, Test, Unknown, Value, flag
from imblint.libraries import Row, headers, method_row

ANY_VALUE = "arrays.Value"
_UNTYPED = ("arrays.Data", "pandas.DataFrame")
"""A frame that is passed in as a parameter needs no import."""


def types_of(run: Run, value: Value) -> tuple[str, ...]:
    """Its library's type, then what all values of its class share."""
    own = value.library_type if isinstance(value, Typed) else None
    if isinstance(value, Data) and not own:
        return (*(guess for names, guess in _guesses() if names & run.flow.imported), *_UNTYPED)
    table = "arrays" if isinstance(value, Data | Amount | Seq | Const) else "models"
    shared = f"{table}.{type(value).__name__}"
    return (own, shared) if own else (shared,)


@cache
def _guesses() -> list[tuple[set[str], str]]:
    return [(set(h.imports), f"{table}.{h.guessed}") for table, h in headers().items() if h.guessed]


@cache
def methods_of(types: tuple[str, ...], name: str) -> list[Row]:
    return [row for kind in dict.fromkeys(types) if (row := method_row(kind, name))]


def as_array_method(call: Call, table: str) -> Value:
    """`torch.max(x, 1)`: the function's library says what it means, whatever `x` is."""
    given, own = call.values(), headers()[table].guessed
    if not given:
        return Unknown()
    rest = call.keywords if call.args else dict(list(call.keywords.items())[1:])
    types = (f"{table}.{own}", *_UNTYPED) if own else _UNTYPED
    result = on_array(changed(call, args=call.args[1:], keywords=rest), given[0], types)
    _write_out(call, result)
    converted = own and isinstance(result, Data) and result.library_type not in (None, types[0])
    return changed(result, library_type=None) if converted else result


def _write_out(call: Call, result: Value) -> None:
    """`np.divide(total, counts, out=weights)`."""
    if isinstance(out := call.keywords.get("out"), Amount):
        lost = {"powers": None, "numbers": None, "share": None}
        call.run.overwrite(out, **(vars(result) if isinstance(result, Amount) else lost))


def on_array(call: Call, value: Value, data_types: tuple[str, ...] = ()) -> Value:
    """An array operation, as a method of `value` or as a function that takes it first."""
    run, name, known = call.run, call.name, meaning(value) or value

    def rows_for(known: Value) -> list[Row]:
        is_data = isinstance(known, Data)
        return methods_of((is_data and data_types) or types_of(run, known), name)

    if isinstance(known, Seq):
        known = amounts.lifted(run, known)
    if isinstance(known, Either):
        return run.flow.each(known, lambda option: on_array(call, option, data_types))
    if isinstance(known, Seq | Const) and (result := run_rows(rows_for(known), call, known)):
        return result
    if isinstance(known, Seq | Dict):
        known = seen_data(run, known) or amounts.as_amount(run, known) or known
    elif isinstance(known, Instance) and is_data_set(known):
        known = as_data(run, known)
    rows = rows_for(known) if isinstance(known, Data | Amount) else []
    if not rows and (result := run_rows(methods_of((ANY_VALUE,), name), call, known)):
        return result
    if isinstance(known, Test) or (isinstance(known, Unknown | Seq) and rows_for(fresh())):
        known = as_data(run, value)
        rows = rows_for(known)
    return run_rows(rows, call, known) or _unlisted(call, known)


def _unlisted(call: Call, known: Value) -> Value:
    for other in call.values():
        if amount := amounts.as_amount(call.run, other):
            call.run.escape(amount)
    manual_scores.note_unlisted(call.run, [known, *call.values()])
    if isinstance(known, Data):
        return known.recoded()
    if not isinstance(known, Amount):
        return Unknown()
    call.run.escape(known)
    if known.shape == "one":
        return flag(None)
    if call.name.endswith(("_", "reverse", "update")):  # `counts.reciprocal_()` works in place
        call.run.overwrite(known, powers=None, numbers=None, share=None)
    shape = "unknown" if known.shape == "class" else known.shape
    return changed(known, shape=shape, powers=None, numbers=None, share=None)
