"""`def` and `class`, with their decorators. What would import a module waits until it is needed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from imblint.core.record import changed
from imblint.flow import calls
from imblint.flow.assignment import assign
from imblint.flow.machine import Flow
from imblint.flow.values import (
    Class,
    Const,
    Deferred,
    Either,
    Function,
    Imported,
    Instance,
    Partial,
    Scope,
    Value,
    contents,
    needed,
)
from imblint.sources.lexing import words
from imblint.syntax import nodes as n


def define(flow: Flow, node: n.FunctionDef) -> Function:
    def defaults() -> dict[str, Value]:
        return {p.name: _when_needed(flow, p.default) for p in node.parameters if p.default}

    read = (
        defaults().copy
        if _reads_variables(flow, node)
        else partial(flow.detached, flow.scope, defaults)
    )
    return Function(node, flow.scope, read, [_spelling(d) for d in node.decorators])


def _reads_variables(flow: Flow, node: n.FunctionDef) -> bool:
    """`def fit(X=X_train)` means `X_train` as it is now. Other headers are parsed at a call."""
    if node.name == "<lambda>":
        return True
    if flow.scope.module.path != flow.entry and not flow.frames[-1].function:
        return False
    _, _, defaults = node.line.text().partition("=")
    values = filter(None, map(flow.scope.get, words(defaults))) if defaults else ()
    return not all(isinstance(value, Deferred | Function | Class) for value in values)


def execute_function(flow: Flow, node: n.FunctionDef) -> None:
    function = flow.defined[node] = define(flow, node)
    if any(decorator.endswith((".setter", ".deleter")) for decorator in function.decorators):
        return
    if node.decorators:
        # The decorators get a twin that runs the body, rather than going through them again.
        function.bare = changed(function)
        decorate = partial(_decorated, flow, node.decorators, function.bare)
        function.wrapper = decorate() if _registers(flow, node) else _later(flow, decorate)
    assign(flow, n.Name(node.name), function)


def execute_class(flow: Flow, node: n.ClassDef) -> None:
    scope = flow.scope
    bases = [_when_needed(flow, base) for base in node.bases]
    registers = _registers(flow, node)
    if not (registers or scope.parent or flow.when or scope.module.path == flow.entry):
        scope.names[node.name] = _later(flow, partial(_build, flow, node, bases))
        return
    cls = _build(flow, node, bases)
    if registers:
        _decorated(flow, node.decorators, cls)
    assign(flow, n.Name(node.name), cls)


def _build(flow: Flow, node: n.ClassDef, bases: list[Value]) -> Class:
    outside = flow.scope
    inside = flow.scope = Scope(outside, outside.module, flow.slots())
    flow.run(node.body)
    flow.scope = outside
    attributes = {name: needed(value) for name, value in inside.names.items()}
    cls = flow.defined[node] = Class(node, bases, attributes, outside.module)
    for value in attributes.values():
        if isinstance(value, Function) and value.scope is inside:
            for twin in filter(None, (value, value.bare)):
                twin.owner, twin.scope = cls, outside
    return cls


def _spelling(decorator: n.Expr) -> str:
    return n.dotted(decorator.func if isinstance(decorator, n.Call) else decorator) or ""


def _registers(flow: Flow, node: n.FunctionDef | n.ClassDef) -> bool:
    """Whether to apply its decorators now, as they may put it in a table, or at its first call.

    A decorator from another module is worth importing that module only for code that names a
    call of note.
    """
    if not node.decorators:
        return False
    imported = all(_is_imported(flow, decorator) for decorator in node.decorators)
    return not (imported and flow.skips) or flow.domain.can_report(_mentions(node))


def _is_imported(flow: Flow, decorator: n.Expr) -> bool:
    """Whether it comes from another module, or is a builtin."""
    value = flow.scope.get(_spelling(decorator).partition(".")[0])
    return value is None or isinstance(value, Deferred)


def _mentions(node: n.FunctionDef | n.ClassDef) -> set[str]:
    parts = [node] if isinstance(node, n.FunctionDef) else node.body
    return {name for part in parts if isinstance(part, n.FunctionDef) for name in part.mentions}


def _decorated(flow: Flow, decorators: list[n.Expr], defined: Function | Class) -> Value:
    """What the decorators make of a definition. One that cannot be seen keeps it as it is."""
    result: Value = defined
    for node in reversed(decorators):
        named = flow.evaluate(node.func if isinstance(node, n.Call) else node)
        made = None
        if _is_callable(named):
            before = flow.registers_from_afar
            flow.registers_from_afar = _is_imported(flow, node)
            made = calls.call_with(flow, flow.evaluate(node), node, result)
            flow.registers_from_afar = before
        if made and _is_callable(made):
            result = made
        else:
            flow.domain.escape(result)
    return result


def _is_callable(value: Value) -> bool:
    """Whether it is the project's own code, whichever way the program went."""
    if isinstance(value, Either):
        return all(map(_is_callable, contents(value)))
    if isinstance(value, Instance):
        return value.cls.find("__call__") is not None
    return isinstance(value, Function | Class | Partial)


def _when_needed(flow: Flow, node: n.Expr) -> Value:
    """The value of a base or a default. `layers.Block` imports `layers` only once it is used."""
    if isinstance(node, n.Literal):
        return Const(node.value)
    root, *path = (n.dotted(node) or "").split(".")
    imported = flow.scope.get(root)
    if not isinstance(imported, Deferred):
        return flow.evaluate(node)

    def follow() -> Value:
        value = imported.get()
        for name in path:
            value = calls.get_attribute(flow, value, name, node)
        return value

    later = partial(flow.detached, flow.scope, follow)
    return Imported(imported.source, later) if isinstance(imported, Imported) else Deferred(later)


def _later(flow: Flow, compute: Callable[[], Value]) -> Deferred:
    return Deferred(partial(flow.detached, flow.scope, compute))
