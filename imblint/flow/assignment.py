"""Bind a value to a name, a pattern, an attribute or an item."""

from __future__ import annotations

from imblint.flow import containers
from imblint.flow.machine import Flow
from imblint.flow.values import Class, Const, Dict, Instance, Module, Seq, Unknown, Value
from imblint.syntax import nodes as n


def assign(flow: Flow, target: n.Expr, value: Value) -> None:
    if isinstance(target, n.Name):
        scope = flow.scope
        flow.write(scope.outer.get(target.id, scope).names, target.id, value)
        flow.domain.named(target.id, value, target, False)
    elif isinstance(target, n.Collection):
        _destructure(flow, target, value)
    elif isinstance(target, n.Attribute):
        for _, owner in flow.options(flow.evaluate(target.value)):
            _set_attribute(flow, owner, target, value)
        flow.domain.named(target.name, value, target, True)
    elif isinstance(target, n.Subscript):
        index = flow.evaluate(target.index)
        if not isinstance(index, Const):
            value = containers.as_decided(flow, value, flow.when)
        elif isinstance(index.value, str):
            flow.domain.named(index.value, value, target, True)
        store(flow, target, flow.evaluate(target.value), index, value)


def store(flow: Flow, target: n.Subscript, container: Value, index: Value, value: Value) -> None:
    def put(option: Value) -> Value:
        replacement = flow.domain.store(option, index, value, target)
        if replacement is None:
            containers.put(flow, option, index, value)
        return replacement or option

    changed = flow.each(container, put)
    rebind(flow, target.value, container, changed)
    if changed is not container:
        _rebind_in_callers(flow, container, changed)


def _rebind_in_callers(flow: Flow, old: Value, new: Value) -> None:
    """`fill(pooled)` changes the caller's `pooled` too."""
    for frame in reversed(flow.frames):
        call = frame.calls[-1][0] if frame.calls else None
        if not frame.caller or not isinstance(call, n.Call):
            return
        names = frame.caller.names
        for given in (*call.args, *(value for _, value in call.keywords)):
            if isinstance(given, n.Name) and names.get(given.id) is old:
                flow.write(names, given.id, new)


def rebind(flow: Flow, place: n.Expr, old: Value, new: Value) -> None:
    """Let the variable that held `old` hold `new`, as a change in place would."""
    if new is old:
        return
    if isinstance(place, n.Name):
        scope = flow.scope
        while place.id not in scope.names and scope.parent:
            scope = scope.parent
        flow.write(scope.names, place.id, new)
    elif isinstance(place, n.Attribute):
        owner = flow.evaluate(place.value)
        if isinstance(owner, Instance):
            flow.write(owner.attributes, place.name, new)
        elif isinstance(owner, Unknown) and (owner.children or {}).get(place.name) is old:
            containers.set_child(flow, owner, place.name, new)
    elif isinstance(place, n.Subscript) and isinstance(table := flow.evaluate(place.value), Dict):
        containers.put(flow, table, flow.evaluate(place.index), new)


def _destructure(flow: Flow, target: n.Collection, value: Value) -> None:
    patterns = target.items
    star = next((i for i, pattern in enumerate(patterns) if isinstance(pattern, n.Starred)), None)
    if star is not None and isinstance(value, Seq) and value.exact:
        end = len(value.items) - (len(patterns) - star - 1)
        value = Seq([*value.items[:star], Seq(value.items[star:end]), *value.items[end:]])
    parts = containers.unpack(flow, value, len(patterns), target)
    for pattern, part in zip(patterns, list(parts), strict=True):
        assign(flow, pattern.value if isinstance(pattern, n.Starred) else pattern, part)


def _set_attribute(flow: Flow, owner: Value, target: n.Attribute, value: Value) -> None:
    if isinstance(owner, Instance | Class):
        flow.write(owner.attributes, target.name, value)
    elif isinstance(owner, Module):
        flow.write(owner.scope.names, target.name, value)
    elif flow.domain.store(owner, Const(target.name), value, target) is None:
        containers.put(flow, owner, Const(target.name), value)
