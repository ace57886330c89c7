"""Copies of containers and objects, which a later change must not carry back to the original."""

from __future__ import annotations

from functools import partial

from imblint.core.record import changed
from imblint.flow.builtins import builtin
from imblint.flow.containers import with_fields
from imblint.flow.domain import Invocation
from imblint.flow.machine import Flow
from imblint.flow.values import (
    Dict,
    Either,
    Entries,
    Instance,
    Seq,
    Text,
    Thing,
    Unknown,
    Value,
    constant,
    contents,
)

_DEEPEST = 4
_OF_A_MODEL = ("forward", "call", "fit")


@builtin("copy.copy")
def _copy(flow: Flow, call: Invocation) -> Value | None:
    return None if isinstance(call.args[0], Thing) else _copied(flow, 1, call.args[0])


@builtin("copy.deepcopy")
def _deep_copy(flow: Flow, call: Invocation) -> Value | None:
    return None if isinstance(call.args[0], Thing) else _copied(flow, _DEEPEST, call.args[0])


@builtin("json.loads")
def _round_trip(flow: Flow, call: Invocation) -> Value | None:
    """`json.loads(json.dumps(config))` is a deep copy."""
    text = call.args[0]
    if not isinstance(text, Text) or any(text.parts) or len(text.fields) != 1:
        return None
    dumped = text.fields[0][0]
    return _copied(flow, _DEEPEST, dumped) if isinstance(dumped, Dict) else None


@builtin("dataclasses.replace")
def _replace(flow: Flow, call: Invocation) -> Value | None:
    def replaced(old: Value) -> Value:
        return with_fields(flow, old, call.keywords) if isinstance(old, Instance) else old

    is_seen = not call.open and all(isinstance(one, Instance) for one in contents(call.args[0]))
    return flow.each(call.args[0], replaced) if is_seen else None


def _copied(flow: Flow, depth: int, value: Value) -> Value:
    if not depth:
        return value
    inner = partial(_copied, flow, depth - 1)
    if isinstance(value, Either):
        return flow.each(value, partial(_copied, flow, depth))
    if isinstance(value, Dict):
        entries = Entries({key: inner(item) for key, item in value.entries.items()})
        return changed(value, entries=entries, others=list(value.others))
    if isinstance(value, Seq) and value.kind != "tuple":
        return flow.sequence(list(map(inner, value.items)), value.exact, value.kind)
    if isinstance(value, Instance) and not _is_a_model(value):
        return with_fields(flow, value, {key: inner(v) for key, v in value.attributes.items()})
    if isinstance(value, Unknown) and _holds_settings(value):
        return changed(value, children=dict(value.children or {}))
    return value


def _holds_settings(namespace: Unknown) -> bool:
    """What `parse_args` gives. Any other unknown value may be rows, and so stays one value."""
    fields = (namespace.children or {}).values()
    return not namespace.meaning and any(constant(field) is not None for field in fields)


def _is_a_model(instance: Instance) -> bool:
    """Its copy stands for it: both have the same training."""
    is_data = instance.cls.find("__getitem__") is not None
    return any(map(instance.cls.find, _OF_A_MODEL)) or bool(instance.meaning and not is_data)
