"""Where a value comes from, and where it goes."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator

from imblint.fixes.code.calls import constant, name_of
from imblint.fixes.code.tree import Code, expect, remembered
from imblint.fixes.code.variables import (
    definitions,
    later_reads,
    parameter_for,
    readers,
    scope_of,
    target_of,
)

COLLECTING = {"append", "extend", "insert", "add", "update"}


def literals(code: Code, node: ast.expr | None, default: object = None) -> set[object]:
    """The values that an argument may have. `...` stands for one that cannot be told."""
    return {default} if node is None else set(map(constant, origins(code, node)))


def origins(code: Code, node: ast.expr) -> list[ast.expr]:
    """The expressions behind variables and parameters. A name that leads nowhere is its own."""
    found, reached, seen = [], [node], {node}
    for one in reached:
        bindings = []
        if isinstance(one, ast.Name) and one.id not in code.unseen:
            bindings = definitions(code, one)
        values = [_bound_to(code, binding) for binding in bindings]
        if not values or not all(values):
            found.append(one)
        for value in (value for some in values for value in some if value not in seen):
            seen.add(value)
            reached.append(value)
    return found


@remembered
def _bound_to(code: Code, binding: ast.AST) -> list[ast.expr]:
    """Empty if any of the values cannot be told."""
    match code.parent[binding]:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return [value]
        case ast.For(iter=ast.List(elts=items) | ast.Tuple(elts=items)):
            return items
        case ast.arguments() as signature if isinstance(binding, ast.arg):
            return _passed_to(code, binding, signature)
    return []


def _passed_to(code: Code, parameter: ast.arg, signature: ast.arguments) -> list[ast.expr]:
    function = code.parent[signature]
    if not isinstance(function, ast.FunctionDef) or scope_of(code, function) is not code.module:
        return []
    defaults = dict(zip(signature.args[::-1], signature.defaults[::-1], strict=False))
    default = (defaults | dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))).get(
        parameter
    )
    values = []
    for mention in code.mentions[function.name]:
        call = code.parent[mention]
        if mention is function:
            continue
        if not isinstance(call, ast.Call) or call.func is not mention:
            return []
        given = {parameter_for(code, v): v for v in (*call.args, *(k.value for k in call.keywords))}
        values.append(given.get(parameter, None if None in given else default))
    values = values or [default]
    return [value for value in values if value] if all(values) else []


def uses(code: Code, node: ast.expr) -> list[ast.expr]:
    """Where this very value is used, behind the variables and parameters that hand it on."""
    found, reached = [], [node]
    for one in reached:
        holder = one if _is_target(one) else target_of(code, one) or parameter_for(code, one)
        if isinstance(holder, ast.Name | ast.arg):
            reached += [read for read in readers(code, holder) if read not in reached]
        else:
            found.append(one)
    return found


def receiving_call(code: Code, node: ast.AST) -> ast.Call | None:
    """The call of which this is a whole argument."""
    outer = code.parent[node]
    call = code.parent[outer] if isinstance(outer, ast.keyword) else outer
    return call if isinstance(call, ast.Call) and call.func is not node else None


def dependents(code: Code, start: ast.expr, ends: Container[ast.AST]) -> set[ast.AST]:
    """The statements that work on anything computed from `start`, or the `ends` within them.

    What comes out of one of the `ends` is not followed.
    """
    found: set[ast.AST] = set()
    waiting: list[ast.AST] = [start]
    while waiting:
        node = waiting.pop()
        user = next(n for n in code.ancestors(node) if n in ends or isinstance(n, ast.stmt))
        if user not in found and not _is_measured(code, node):
            found.add(user)
            waiting += _results(code, user) if isinstance(user, ast.stmt) else ()
    return found


def header(statement: ast.AST) -> Iterator[ast.AST]:
    """A statement's nodes, without the statements inside it."""
    for child in ast.iter_child_nodes(statement):
        if not isinstance(child, ast.stmt):
            yield from ast.walk(child)


def _is_measured(code: Code, node: ast.AST) -> bool:
    return name_of(code.parent[node]) in ("shape", "len")


def _is_target(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _results(code: Code, statement: ast.stmt) -> Iterator[ast.AST]:
    """The reads of what the statement assigns, collects or returns."""
    for node in (statement, *header(statement)):
        if isinstance(node, ast.Name) and _is_target(node):
            yield from readers(code, node)
        elif isinstance(node, ast.Attribute | ast.Subscript) and _is_target(node):
            yield from _reads_of_holder(code, node)
        elif isinstance(node, ast.Attribute) and node.attr in COLLECTING:
            yield from _reads_of_holder(code, node.value)
        elif isinstance(node, ast.Return | ast.Yield):
            function = scope_of(code, node)
            name = expect(function, ast.FunctionDef).name
            yield from (n for n in code.mentions[name] if isinstance(n, ast.Name))
            yield from code.attributes[name]


def _reads_of_holder(code: Code, holder: ast.expr) -> list[ast.Name] | list[ast.Attribute]:
    while isinstance(holder, ast.Subscript):
        holder = holder.value
    if isinstance(holder, ast.Attribute) and holder.attr in ("loc", "iloc", "at", "iat"):
        return _reads_of_holder(code, holder.value)
    if isinstance(holder, ast.Attribute):
        return [other for other in code.attributes[holder.attr] if not _is_target(other)]
    return later_reads(code, holder) if isinstance(holder, ast.Name) else []
