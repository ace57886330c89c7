"""Calling the methods that a framework expects of the user's class."""

from __future__ import annotations

from imblint.domain.call import Call
from imblint.flow import calls
from imblint.flow.domain import Invocation
from imblint.flow.values import Function, Instance, Value


def call_hook(call: Call, owner: Value | None, name: str, *args: Value) -> Value | None:
    """Call a method if the user's class defines it, with as many arguments as it takes."""
    hook = owner.cls.find(name) if isinstance(owner, Instance) else None
    if not isinstance(hook, Function) or owner is None:
        return None
    given = list(args[: len(hook.definition.parameters) - 1])
    return calls.call_method(call.run.flow, owner, name, Invocation(call.node, given, {}))
