"""Evaluate expressions."""

from __future__ import annotations

from functools import partial

from imblint.flow import calls, containers, operators, text
from imblint.flow.assignment import assign
from imblint.flow.conditions import TRUTHY
from imblint.flow.definitions import define
from imblint.flow.domain import Invocation
from imblint.flow.loops import repeat
from imblint.flow.machine import EVALUATE, Flow
from imblint.flow.modules import lookup
from imblint.flow.truth import Ways, decide, ways
from imblint.flow.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Instance,
    Scope,
    Seq,
    Slice,
    Test,
    Thing,
    Unknown,
    Value,
    is_none,
)
from imblint.syntax import nodes as n


def _items(flow: Flow, nodes: list[n.Expr]) -> tuple[list[Value], bool]:
    """The values, with `*` spread, and whether their number is known."""
    items, exact = [], True
    for node in nodes:
        if type(node) is n.Starred:
            spread = containers.elements(flow, flow.evaluate(node.value), node)
            items += operators.at_most(flow, spread.items)
            exact = exact and spread.exact and len(spread.items) <= operators.MOST_ITEMS
        else:
            items.append(flow.evaluate(node))
    return items, exact


def _call(flow: Flow, node: n.Call) -> Value:
    function = node.func
    target = flow.evaluate(function.value if type(function) is n.Attribute else function)
    args, exact = _items(flow, node.args)
    if args and getattr(function, "name", None) in ("append", "extend", "update"):
        flow.domain.filed(target, containers.as_decided(flow, args[0], flow.when), node)
    invocation = Invocation(node, args, {}, not exact)
    for name, expression in node.keywords:
        value = flow.evaluate(expression)
        if name:
            invocation.keywords[name] = value
            continue
        spread = containers.new_dict()
        containers.update(flow, spread, value, node)
        invocation.keywords.update(spread.entries)
        invocation.open = invocation.open or bool(spread.others)
        for _, unnamed in spread.others:
            flow.domain.escape(unnamed)
        if isinstance(value, Thing):
            invocation.args.append(value)  # a batch, spread over a network's inputs
    if type(function) is n.Attribute:
        return calls.call_method(flow, target, function.name, invocation)
    return calls.call(flow, target, invocation)


def _subscript(flow: Flow, node: n.Subscript) -> Value:
    return _look_up(flow, flow.evaluate(node.value), flow.evaluate(node.index), node)


def _look_up(flow: Flow, value: Value, index: Value, node: n.Subscript) -> Value:
    if isinstance(value, Instance) and value.cls.find("__getitem__"):
        own = flow.domain.item(value, index, node)
        return own or calls.call_method(flow, value, "__getitem__", Invocation(node, [index], {}))
    return containers.get_item(flow, value, index, node)


def _slice(flow: Flow, node: n.Slice) -> Value:
    bounds = (flow.evaluate(b) if b else None for b in (node.lower, node.upper, node.step))
    return Slice(*(None if is_none(bound) else bound for bound in bounds))


def _formatted(flow: Flow, node: n.FString) -> Value:
    return text.concatenate(
        [p if isinstance(p, str) else (flow.evaluate(p[0]), p[1]) for p in node.parts]
    )


def _binary(flow: Flow, node: n.Binary) -> Value:
    left = flow.evaluate(node.left)
    if type(left) is Const and type(left.value) is int and flow.open_loops:
        _note_counter(flow, node)
    return operators.binary(flow, node.op, left, flow.evaluate(node.right), node)


def _note_counter(flow: Flow, node: n.Binary) -> None:
    """`self.epoch >= 160` has another answer once the loop has counted on."""
    place = node.left
    if node.op in ("<", "<=", ">", ">=", "==") and type(place) is n.Attribute:
        owner = flow.scope.get(n.dotted(place.value) or "")
        if isinstance(owner, Instance):
            flow.counters.append((owner, place.name))


def _unary(flow: Flow, node: n.Unary) -> Value:
    value = flow.evaluate(node.value)
    if node.op != "not":
        return flow.each(value, lambda option: operators.unary(flow, node.op, option, node))
    if isinstance(value, Unknown):
        return Test(value, TRUTHY, False)
    return _choose(flow, ways(flow, value), FALSE, TRUE)


def _choose(flow: Flow, outcome: Ways, then: n.Expr | Value, otherwise: n.Expr | Value) -> Value:
    def value_of(arm: n.Expr | Value) -> Value:
        return flow.evaluate(arm) if isinstance(arm, n.Expr) else arm

    arms = zip(outcome, (then, otherwise), strict=True)
    return flow.choose([(when, partial(value_of, arm)) for when, arm in arms if when is not None])


def _logical(flow: Flow, node: n.Logical) -> Value:
    left = flow.evaluate(node.left)
    if isinstance(left, Thing):
        right = flow.evaluate(node.right)
        return flow.domain.operate(node.op, left, right, node) or left
    if node.op == "and":
        return _choose(flow, ways(flow, left), node.right, FALSE)
    return _choose(flow, ways(flow, left), left, node.right)


def _conditional(flow: Flow, node: n.Conditional) -> Value:
    if isinstance(node.then, n.Literal) and isinstance(node.otherwise, n.Literal):
        test = flow.evaluate(node.test)
        then, otherwise = Const(node.then.value), Const(node.otherwise.value)
        selected = flow.domain.selected(test, then, otherwise)
        return selected or _choose(flow, ways(flow, test), then, otherwise)
    return _choose(flow, decide(flow, node.test), node.then, node.otherwise)


def _collection(flow: Flow, node: n.Collection) -> Value:
    items, exact = _items(flow, node.items)
    return flow.sequence(items, exact, node.kind)


def _mapping(flow: Flow, node: n.Mapping) -> Value:
    result = containers.new_dict()
    for key, expression in node.pairs:
        if key is None:
            containers.update(flow, result, flow.evaluate(expression), node)
            continue
        index, value = flow.evaluate(key), flow.evaluate(expression)
        if isinstance(index, Const):
            result.entries[index.value] = value
            if isinstance(index.value, str):
                flow.domain.named(index.value, value, expression, True)
        else:
            result.others.append((index, value))
    return result


def _comprehension(flow: Flow, node: n.Comprehension) -> Value:
    items, mapping = flow.sequence([]), containers.new_dict()
    tests: list[Value] = []

    def produce(depth: int) -> None:
        if depth == len(node.loops):
            if node.key:
                containers.put(flow, mapping, flow.evaluate(node.key), flow.evaluate(node.element))
            else:
                item = flow.evaluate(node.element)
                if isinstance(node.element, n.Literal) and node.element.value == 1 and tests:
                    item = flow.domain.tallied(tests[-1]) or item
                containers.list_method(flow, items, "append", Invocation(node, [item], {}))
            return
        target, source, filters = node.loops[depth]

        def body(item: Value) -> None:
            assign(flow, target, item)
            for test in filters:
                kept = flow.evaluate(test)
                passes, _ = ways(flow, kept)
                if passes is None:
                    return
                flow.assume(passes)
                tests.append(kept)
                _keep_only(flow, target, kept, node)
            produce(depth + 1)

        repeat(flow, flow.evaluate(source), node, body)

    outside = flow.scope
    flow.scope = Scope(outside, outside.module, flow.slots())
    produce(0)
    flow.scope = outside
    return mapping if node.key else items


def _keep_only(flow: Flow, target: n.Expr, kept: Value, node: n.Expr) -> None:
    """A comprehension's filter selects from its variables as a mask would."""
    for name in n.names_in(target):
        value = flow.scope.names[name]
        if isinstance(kept, Thing) and isinstance(value, Thing | Unknown):
            flow.scope.names[name] = flow.domain.item(value, kept, node) or value


def _walrus(flow: Flow, node: n.Walrus) -> Value:
    value = flow.evaluate(node.value)
    assign(flow, node.target, value)
    return value


def _yield(flow: Flow, node: n.Yield) -> Value:
    yields: Seq | None = flow.frames[-1].yields
    items, _ = _items(flow, [node.value])
    if yields:
        yields.items = operators.at_most(flow, yields.items + items)
    return NONE


EVALUATE.update(
    {
        n.Expr: lambda flow, node: Unknown(),
        n.Starred: lambda flow, node: Unknown(),
        n.Name: lambda flow, node: lookup(flow, node.id),
        n.Literal: lambda flow, node: Const(node.value),
        n.Attribute: lambda flow, node: calls.get_attribute(
            flow, flow.evaluate(node.value), node.name, node
        ),
        n.Lambda: lambda flow, node: define(flow, node.definition),
        n.Call: _call,
        n.Subscript: _subscript,
        n.Slice: _slice,
        n.FString: _formatted,
        n.Binary: _binary,
        n.Unary: _unary,
        n.Logical: _logical,
        n.Conditional: _conditional,
        n.Collection: _collection,
        n.Mapping: _mapping,
        n.Comprehension: _comprehension,
        n.Walrus: _walrus,
        n.Yield: _yield,
    }
)
