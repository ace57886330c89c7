"""Code that is reached by a name in a string, as a config gives it."""

from __future__ import annotations

from imblint.flow.builtins import builtin
from imblint.flow.calls import get_attribute
from imblint.flow.domain import Invocation
from imblint.flow.machine import Flow
from imblint.flow.modules import lookup, module_at
from imblint.flow.text import spelled
from imblint.flow.values import Dict, Instance, Module, Ref, Unknown, Value, member
from imblint.syntax import nodes as n


def dotted_name(flow: Flow, name: str) -> Value:
    """What `src.models.Net` or `torch.nn.NLLLoss` names."""
    parts = name.split(".")
    if not all(part.isidentifier() for part in parts):
        return Unknown()
    for size in range(len(parts), 0, -1):
        for importer in dict.fromkeys([flow.scope.module.path, flow.entry]):
            if path := flow.workspace.find_module(importer, ".".join(parts[:size]), 0):
                return _follow(flow, module_at(flow, path), parts[size:])
    flow.imported.add(parts[0])
    return Ref(name)


def _follow(flow: Flow, value: Value, names: list[str]) -> Value:
    for name in names:
        value = get_attribute(flow, value, name, n.Expr())
    return value


@builtin("importlib.import_module", "pydoc.locate")
def _import_module(flow: Flow, call: Invocation) -> Value | None:
    name = spelled(call.args[0])
    if name is None or not name.startswith("."):
        return dotted_name(flow, name) if name else None
    package = spelled(call.args[1] if call.args[1:] else call.keywords.get("package"))
    if package:
        return dotted_name(flow, package + name)
    inner = name.lstrip(".")
    path = flow.workspace.find_module(flow.scope.module.path, inner, len(name) - len(inner))
    return module_at(flow, path) if path else None


@builtin("eval")
def _eval(flow: Flow, call: Invocation) -> Value | None:
    """`eval(cfg.loss)(weights)`. Only a dotted name is understood, and nothing is evaluated."""
    first, *rest = (spelled(call.args[0]) or "").split(".")
    if not all(part.isidentifier() for part in (first, *rest)) or not flow.scope.get(first):
        return None
    return _follow(flow, lookup(flow, first), rest)


@builtin("vars")
def _vars(flow: Flow, call: Invocation) -> Value | None:
    source = call.args[0]
    if isinstance(source, Instance | Dict | Module | Unknown):
        return get_attribute(flow, source, "__dict__", call.node)
    return member(Unknown(), None)


@builtin("globals", needs=0)
def _globals(flow: Flow, call: Invocation) -> Value | None:
    return flow.scope.module
