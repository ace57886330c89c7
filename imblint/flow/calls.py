"""Calls and attributes: the user's functions run once per call, with that call's values."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from imblint.flow import containers, settings, text
from imblint.flow.domain import Invocation
from imblint.flow.functions import run_function as run_function
from imblint.flow.machine import Flow
from imblint.flow.modules import module_attribute
from imblint.flow.values import (
    NONE,
    Class,
    Const,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Module,
    Partial,
    Ref,
    Section,
    Seq,
    Setting,
    Super,
    Thing,
    Unknown,
    Value,
    constant,
    contents,
    flag,
    member,
    needed,
)
from imblint.syntax import nodes as n


def call(flow: Flow, callee: Value, invocation: Invocation) -> Value:
    if isinstance(callee, Ref):
        if builtin := BUILTINS.get(callee.name):
            result = builtin(flow, invocation)
            if result is not None:
                return result
        return flow.domain.call(callee.name, invocation)
    if isinstance(callee, Function):
        if callee.wrapper:
            return call(flow, needed(callee.wrapper), invocation)
        return flow.domain.intercept(callee, invocation) or run_function(flow, callee, invocation)
    if isinstance(callee, Partial):
        args, keywords = callee.args + invocation.args, callee.keywords | invocation.keywords
        return call(
            flow, callee.callee, Invocation(invocation.node, args, keywords, invocation.open)
        )
    if isinstance(callee, Class):
        given = invocation.args
        if len(given) == 1 and isinstance(given[0], Section) and settings.only_wraps(callee):
            return given[0]
        if len(given) == 1 and any(base.startswith("enum.") for base in callee.library_bases()):
            return given[0]
        if any(base.endswith(".TypedDict") for base in callee.library_bases()):
            return call(flow, Ref("builtins.dict"), invocation)
        return instantiate(flow, callee, invocation)
    if isinstance(callee, Either):
        return flow.each(callee, lambda option: call(flow, option, invocation))
    if isinstance(callee, Instance) and (result := flow.domain.intercept(callee, invocation)):
        return result
    if isinstance(callee, Unknown) and isinstance(callee.parent, Thing | Dict | Seq) and callee.key:
        return call_method(flow, callee.parent, str(callee.key), invocation)
    return call_method(flow, callee, "__call__", invocation)


def call_with(flow: Flow, callee: Value, node: n.Expr, *args: Value) -> Value:
    return call(flow, callee, Invocation(node, list(args), {}))


def call_method(flow: Flow, receiver: Value, name: str, invocation: Invocation) -> Value:
    result: Value | None = None
    if name == "__new__" and invocation.args and isinstance(invocation.args[0], Class):
        return blank(flow, invocation.args[0], Invocation(invocation.node, [], {}))
    if isinstance(receiver, Ref) and receiver.name in flow.objects:
        receiver = flow.objects[receiver.name]
        if receiver.children and name in receiver.children:
            return call(flow, flow.narrow(receiver.children[name]), invocation)
    if isinstance(receiver, Ref) and name != "__call__":
        return call(flow, Ref(f"{receiver.name}.{name}"), invocation)
    if isinstance(receiver, Either):
        return flow.each(receiver, lambda option: call_method(flow, option, name, invocation))
    if isinstance(receiver, Instance | Class | Super | Module):
        if found := own_attribute(flow, receiver, name, invocation.node):
            return call(flow, found, invocation)
        if isinstance(receiver, Super):
            receiver = receiver.instance
        elif name == "_replace" and isinstance(receiver, Instance) and not invocation.open:
            return containers.with_fields(flow, receiver, invocation.keywords)
    elif isinstance(receiver, Seq):
        result = containers.list_method(flow, receiver, name, invocation)
    elif isinstance(receiver, Dict):
        result = containers.dict_method(flow, receiver, name, invocation)
    elif name in text.READS and not invocation.args and _may_be_path(receiver):
        result = member(receiver, text.CONTENT)
    elif text.is_text(receiver):
        result = text.method(receiver, name, invocation.args, invocation.keywords)
    elif isinstance(receiver, Unknown):
        result = _on_unknown(flow, receiver, name, invocation)
    return result or flow.domain.method(receiver, name, invocation)


def _may_be_path(value: Value) -> bool:
    return text.is_text(value) or (isinstance(value, Unknown) and not value.meaning)


def _on_unknown(flow: Flow, receiver: Unknown, name: str, invocation: Invocation) -> Value | None:
    """Reading a setting, or tidying one, gives the same flag each time."""
    args = invocation.args
    if name == "get" and args and isinstance(args[0], Const):
        setting = receiver.child(args[0].value)
        if isinstance(setting, Unknown) and len(args) > 1:
            setting.default = setting.default or args[1]
        return setting
    if name == "update" and args and isinstance(args[0], Dict):
        for key, value in args[0].entries.items():
            containers.set_child(flow, receiver, key, value)
        return NONE
    if name in ("open", "resolve", "expanduser") and receiver.is_setting and len(args) < 2:
        return receiver if all(isinstance(arg, Const) for arg in args) else None
    default = constant(receiver)
    if name in ("startswith", "endswith") and not receiver.meaning:
        return settings.text_test(receiver, name, constant(args[0]) if args else None)
    if name not in ("lower", "upper", "strip"):
        return None
    is_text = isinstance(default, str)
    return settings.derived_flag(receiver, getattr(default, name)()) if is_text else receiver


def own_attribute(flow: Flow, value: Value, name: str, node: n.Expr) -> Value | None:
    """An attribute that the user's own code defines."""
    if isinstance(value, Module):
        return value if name == "__dict__" else module_attribute(flow, value, name)
    if isinstance(value, Section) and name in value.entries:
        return flow.narrow(value.entries[name])
    if name == "__dict__" and isinstance(value, Instance | Section | Unknown):
        return Dict(cast(Entries, value.attributes), []) if isinstance(value, Instance) else value
    if isinstance(value, Class):
        return _bind(flow, value.find(name), value, None, node)
    if isinstance(value, Super):
        instance = value.instance
        return _bind(flow, instance.cls.find(name, value.after), instance.cls, instance, node)
    if not isinstance(value, Instance):
        return None
    if name in value.attributes:
        return flow.narrow(value.attributes[name])
    return _bind(flow, value.cls.find(name), value.cls, value, node)


def _bind(
    flow: Flow, found: Value | None, cls: Class, instance: Instance | None, node: n.Expr
) -> Value | None:
    if not isinstance(found, Function) or "staticmethod" in found.decorators:
        return found
    if "classmethod" in found.decorators:
        return Partial(found, [cls], {})
    if instance is None:
        return found
    if any(decorator.endswith("property") for decorator in found.decorators):
        return call_with(flow, found, node, instance)
    return Partial(found, [instance], {})


def get_attribute(flow: Flow, value: Value, name: str, node: n.Expr) -> Value:
    if isinstance(value, Ref):
        if value.name not in flow.objects:
            return Ref(f"{value.name}.{name}")
        value = flow.objects[value.name]
    if isinstance(value, Either):
        return flow.each(value, lambda option: get_attribute(flow, option, name, node))
    found = own_attribute(flow, value, name, node) or flow.domain.attribute(value, name, node)
    if found:
        return found
    if isinstance(value, Unknown):
        return flow.narrow(value.child(name))
    if isinstance(value, Section) and not hasattr(dict, name):
        return settings.absent(value, name)
    if isinstance(value, Instance):
        return value.attributes.setdefault(name, member(value, name))
    return (text.is_text(value) and text.attribute(value, name)) or member(value, name)


def instantiate(flow: Flow, cls: Class, invocation: Invocation) -> Instance:
    instance = _made_by_new(flow, cls, invocation) or blank(flow, cls, invocation)
    if cls.find("__init__") or not (fields := cls.fields()):
        call_method(flow, instance, "__init__", invocation)
        return instance
    instance.attributes.update(zip(fields, invocation.args, strict=False))
    instance.attributes.update(invocation.keywords)
    for name in fields:  # `field(default_factory=list)` gives each instance its own
        if isinstance(default := cls.find(name), Seq) and not default.items:
            instance.attributes.setdefault(name, flow.sequence([]))
        elif type(default) is Dict and not default.values():
            instance.attributes.setdefault(name, containers.new_dict())
    if invocation.open:
        for name in fields:
            instance.attributes.setdefault(name, flag(cls.find(name)))
    elif _is_configured(cls, invocation):
        for name in fields:
            if isinstance(default := cls.find(name), Const):
                instance.attributes.setdefault(name, settings.setting(default.value))
    if cls.find("__post_init__"):
        call_method(flow, instance, "__post_init__", Invocation(invocation.node, [], {}))
    return instance


def blank(flow: Flow, cls: Class, invocation: Invocation) -> Instance:
    cls.instance = Instance(cls, flow.slots(), flow.site(invocation.node), invocation.values())
    return cls.instance


def _made_by_new(flow: Flow, cls: Class, invocation: Invocation) -> Instance | None:
    """A singleton's `__new__` sets its one instance up, and gives that each time."""
    new = cls.attributes.get("__new__")
    if not isinstance(new, Function):
        return None
    made = contents(call(flow, Partial(new, [cls], {}), invocation))
    return next((one for one in made if isinstance(one, Instance) and one.cls is cls), None)


def _is_configured(cls: Class, invocation: Invocation) -> bool:
    """Whether a config file or the environment can set the fields that the call leaves out."""
    from_file = any(isinstance(value, Setting | Section) for value in invocation.values())
    return from_file or any(base.endswith("Settings") for base in cls.library_bases())


BUILTINS: dict[str, Callable[[Flow, Invocation], Value | None]] = {}
"""Filled by `builtins`. A result of None passes the call on to the domain."""
