"""Code that is reached by a name in a string, as a config gives it."""

from __future__ import annotations

import os
from pathlib import Path

from imblint.core.record import changed
from imblint.flow.builtins import builtin
from imblint.flow.calls import get_attribute
from imblint.flow.domain import Invocation
from imblint.flow.machine import Flow
from imblint.flow.modules import lookup, module_at
from imblint.flow.text import spelled
from imblint.flow.values import (
    Class,
    Const,
    Dict,
    Instance,
    Module,
    Ref,
    Seq,
    Unknown,
    Value,
    member,
)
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


@builtin("importlib.util.spec_from_file_location", needs=2)
def _spec(flow: Flow, call: Invocation) -> Value | None:
    """The way to import `2_model.py`. The spec stands for its module, which runs when needed."""
    written = spelled(call.args[1]) or ""
    if not written.endswith(".py"):
        return None
    for folder in (flow.scope.module.path.parent, flow.workspace.root):
        path = Path(os.path.normpath(folder / written))
        is_ours = path.is_relative_to(flow.workspace.root)
        if is_ours and (found := flow.workspace.find_module(path, path.stem, 1)):
            return module_at(flow, found)
    return None


@builtin("importlib.util.module_from_spec")
def _module_from_spec(flow: Flow, call: Invocation) -> Value | None:
    return call.args[0] if isinstance(call.args[0], Module) else None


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


@builtin("dataclasses.fields")
def _fields(flow: Flow, call: Invocation) -> Value | None:
    given = call.args[0]
    cls = given.cls if isinstance(given, Instance) else given
    if not isinstance(cls, Class):
        return None
    described = [changed(Unknown(), children={"name": Const(name)}) for name in cls.fields()]
    return Seq([*described], kind="settings")


@builtin("globals", needs=0)
def _globals(flow: Flow, call: Invocation) -> Value | None:
    return flow.scope.module
