"""Run a row: find its effect, and hand each argument to the role that the row gives it."""

from __future__ import annotations

from ast import literal_eval
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any

from imblint.core.record import changed, record
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Call
from imblint.domain.values import Data, Estimator, Network, Typed
from imblint.flow.assignment import assign
from imblint.flow.values import Const, Value, constant, is_none
from imblint.libraries import Row, headers
from imblint.syntax import nodes as n

GENERAL_OPTIONS = {
    "do",
    "on",
    "gives",
    "in_place",
    "inherited",
    "subscripted",
    "supplies",
    "unchecked",
}
_PACKAGES = ("effects", "drivers")
Places = tuple[str | int, ...]


@record
class Effect:
    function: Callable[..., Value | None]
    receiver: str | None
    """The annotation of its second parameter, if it acts on a value."""
    parameters: tuple[str, ...]
    defaults: dict[str, Const]
    roles: dict[str, Places]
    settings: dict[str, Any]


@cache
def effect_of(row: Row) -> Effect:
    """An effect's keyword parameters of type `Arg` are roles, and the others are settings."""
    module, _, name = row.options["do"].partition(".")
    here = Path(__file__).parent
    package = next(p for p in _PACKAGES if (here / p / f"{module}.py").exists())
    function = getattr(import_module(f"{__package__}.{package}.{module}"), name)
    types = function.__annotations__
    roles = {key: places(row.options.get(key, key)) for key in types if types[key] == "Arg"}
    listed = [part.strip().partition("=") for part in row.signature.split(",") if part]
    return Effect(
        function,
        list(types.values())[1] if function.__code__.co_argcount > 1 else None,
        tuple(takewhile("*".__ne__, (parameter for parameter, _, _ in listed))),
        {parameter: Const(literal_eval(default)) for parameter, _, default in listed if default},
        roles,
        {k: v for k, v in row.options.items() if k not in roles and k not in GENERAL_OPTIONS},
    )


def places(option: str | int | list[str | int]) -> Places:
    return tuple(option) if isinstance(option, list) else (option,)


def _bound(call: Call, effect: Effect, role: Places) -> Value | None:
    for place in role:
        value = call.argument(place)
        if place in effect.defaults and (value or not call.open):
            return value or effect.defaults[str(place)]
        if not is_none(value):
            return value
    return None


def run_rows(rows: Iterable[Row], call: Call, receiver: Value | None = None) -> Value | None:
    """The result of the first row that gives one. A row without an effect ends the search."""
    for row in takewhile(lambda row: "do" in row.options, rows):
        if result := _run_row(row, changed(call), receiver):
            return result
    return None


def _run_row(row: Row, call: Call, receiver: Value | None) -> Value | None:
    effect, options = effect_of(row), row.options
    call.parameters = effect.parameters
    if headers()[row.table].imports:
        call.library = row.table
    elif isinstance(receiver, Estimator | Network):
        call.library = receiver.model.library
    if "on" in options:
        receiver = _bound(call, effect, places(options["on"]))
        if receiver is None:
            return None
        if effect.receiver == "Data":
            receiver = as_data(call.run, receiver)
    roles = {name: _bound(call, effect, role) for name, role in effect.roles.items()}
    result = effect.function(
        call, *[receiver] if effect.receiver else [], **roles, **effect.settings
    )
    if (switch := options.get("in_place")) and (
        switch is True or constant(call.argument(switch)) is True
    ):
        _change_in_place(call, receiver, result)
    if result and (type_name := options.get("gives")):
        type_name = type_name if "." in type_name else f"{row.table}.{type_name}"
        return call.run.flow.each(result, lambda option: _typed(option, type_name))
    return result


def _typed(value: Value, type_name: str) -> Value:
    return changed(value, library_type=type_name) if isinstance(value, Typed) else value


def _change_in_place(call: Call, old: Value | None, new: Value | None) -> None:
    """`df.drop(rows, inplace=True)`: every alias sees it, and so does the frame of a column."""
    if not isinstance(old, Data) or not isinstance(new, Data):
        return
    call.run.overwrite(old, **vars(new))
    place = getattr(getattr(call.node, "func", None), "value", None)
    if isinstance(place, n.Subscript | n.Attribute) and old.column.name is not None:
        assign(call.run.flow, place, new)
