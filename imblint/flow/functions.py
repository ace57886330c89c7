"""Run the body of one of the project's functions, or tell the domain why not."""

from __future__ import annotations

from math import inf

from imblint.flow import containers, demand
from imblint.flow.domain import Invocation, Limit
from imblint.flow.machine import Exit, Flow, Frame
from imblint.flow.settings import is_config
from imblint.flow.values import (
    Const,
    Either,
    Function,
    Instance,
    Never,
    Ref,
    Scope,
    Seq,
    Test,
    Text,
    Unknown,
    Value,
    flag,
    needed,
)
from imblint.syntax import nodes as n

DEEPEST_CALL = 200
DEEPEST_CONFIG = 4
_UNFOLLOWED = "?.<unfollowed>"


def run_function(flow: Flow, function: Function, invocation: Invocation) -> Value:
    definition = function.definition
    ends = demand.last_step(flow, function, invocation)
    if limit := _limit(flow, function, invocation, ends):
        return _pass_over(flow, function, invocation, limit)
    if _is_for_another_version(flow, function, invocation):
        return flow.domain.call(_UNFOLLOWED, invocation)
    flow.calls[definition] = flow.calls.get(definition, 0) + 1
    cuts = flow.cuts
    given = _bound_arguments(flow, function, invocation)
    yields = Seq([], False) if definition.is_generator and not function.pauses else None
    calls = *flow.frames[-1].calls, (invocation.node, flow.statement)
    frame = Frame(function, [], yields, calls, flow.steps, ends, flow.scope)

    def body() -> Exit:
        flow.scope = Scope(function.scope, function.scope.module, flow.slots())
        flow.scope.names.update(given)
        return flow.run(definition.body)

    place = flow.scope, flow.statement
    result = flow.through_returns(frame, body)
    last = flow.statement
    flow.scope, flow.statement = place
    flow.spent[definition] += flow.steps - frame.began
    if ends < inf and demand.enters_library(flow, function):
        flow.steps_in_libraries += flow.steps - frame.began
    if ends == inf or flow.cuts == cuts:  # else it is still to be checked in its own file
        flow.called.add(definition)
    return yields or result or (Never() if _only_leaves(function, last) else Unknown())


def _pass_over(flow: Flow, function: Function, invocation: Invocation, limit: Limit) -> Value:
    """A call that is not followed is one to unseen code, which may have set its object's fields."""
    if limit is not Limit.EFFORT:
        given = invocation.values()
        if limit is Limit.REPEATS and function.owner and given:
            given[:1] = _fields_read(function, given[0])
        flow.lose(limit, given, invocation.node)
        return Unknown()
    flow.cuts += 1
    flow.lose(limit, node=invocation.node)
    if function.owner and invocation.args and isinstance(owner := invocation.args[0], Instance):
        for name in function.definition.mentions & owner.attributes.keys():
            if isinstance(old := owner.attributes[name], Const):
                flow.write(owner.attributes, name, flag(old))
    given = [value for value in invocation.values() if not _is_setting(value)]
    return flow.domain.call(_UNFOLLOWED, Invocation(invocation.node, given, {}))


def _is_for_another_version(flow: Flow, function: Function, invocation: Invocation) -> bool:
    """A notebook's cell that leaves out required arguments ran before the function was edited."""
    if flow.cell is None or invocation.open or function.decorators:
        return False
    definition = function.definition
    if n.dotted(getattr(invocation.node, "func", None)) != definition.name:
        return False
    by_position = (p for p in definition.parameters if p.kind == "positional")
    left = list(by_position)[len(invocation.args) :]
    return any(not p.default and p.name not in invocation.keywords for p in left)


def _fields_read(method: Function, owner: Value) -> list[Value]:
    """What a method can return of its object: the fields that it names, unless it calls others."""
    names = method.definition.mentions
    if not isinstance(owner, Instance) or owner.meaning:
        return [owner]
    if any(isinstance(owner.cls.find(name), Function) for name in names):
        return [owner]
    return [value for name, value in owner.attributes.items() if name in names]


def _is_setting(value: Value) -> bool:
    """A choice of plain values, for each of which the domain would look at the call anew."""
    return isinstance(value, Either) and all(
        isinstance(option, Const | Text | Test | Ref) for _, option in value.options
    )


def _only_leaves(function: Function, last: n.Stmt) -> bool:
    """`def fail(why): print(why); sys.exit(1)`. A method that just raises awaits a subclass."""
    body = function.definition.body
    return last is body[-1] and not (function.owner and isinstance(last, n.Jump))


def _limit(flow: Flow, function: Function, invocation: Invocation, ends: float) -> Limit | None:
    if flow.steps + function.definition.size > ends:
        return Limit.EFFORT
    if depth := sum(frame.function is function for frame in flow.frames):
        # `merge(base[key], value)` ends where the config does.
        walks = depth < DEEPEST_CONFIG and any(map(is_config, invocation.args))
        return None if walks else Limit.RECURSION
    if len(flow.frames) > DEEPEST_CALL:
        return Limit.DEPTH
    if not demand.is_worth_calling(flow, function, invocation):
        return Limit.EFFORT
    return Limit.REPEATS if demand.is_repeat(flow, function, invocation) else None


def _bound_arguments(flow: Flow, function: Function, invocation: Invocation) -> dict[str, Value]:
    names: dict[str, Value] = {}
    args, keywords = list(invocation.args), dict(invocation.keywords)
    for parameter in function.definition.parameters:
        name = parameter.name
        if parameter.kind == "*":
            names[name], args = Seq(args, not invocation.open, "tuple"), []
        elif parameter.kind == "**":
            names[name] = rest = containers.new_dict(keywords)
            keywords = {}
            if invocation.open:
                rest.others.append((Unknown(), Unknown()))
        elif args and parameter.kind == "positional":
            names[name] = args.pop(0)
        elif name in keywords:
            names[name] = keywords.pop(name)
        else:
            names[name] = _left_out(flow, function, name, invocation.open)
    # No parameter takes these, so the call is meant for a definition that was not seen.
    for value in keywords.values():
        flow.domain.escape(value)
    return names


def _left_out(flow: Flow, function: Function, name: str, may_be_given: bool) -> Value:
    if function.decorators and (supplied := flow.domain.supplied(function, name)):
        return supplied
    default = needed(function.defaults[name]) if name in function.defaults else None
    if default and (not may_be_given or flow.domain.injected(function, default)):
        return default
    unseen = flag(default)
    unseen.is_input = True
    return unseen
