"""Whether a metric's argument was made by an `argmax` over the classes.

An array's methods cannot be hooked, and a high threshold also gives only zeros: so this is read
from the source, once the values have raised the question.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from imblint.core.findings import Span

from .source import argument_at, nodes_around, span_of

_SCOPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_CONVERTING_METHODS = {"astype", "cpu", "detach", "flatten", "long", "numpy", "ravel", "tolist"}
_CONVERTING_FUNCTIONS = {"array", "asarray", "cat", "concatenate", "hstack", "list", "tensor"}
_MOST_STEPS = 12


def argmax_behind(site: Span, position: int, *keywords: str) -> Span | None:
    """The `argmax` that the argument comes from, if nothing else can have made it."""
    argument = argument_at(site, position, *keywords)
    scope = next(node for node in reversed(nodes_around(site)) if isinstance(node, _SCOPES))
    pending, seen, found = [argument], set(), []
    for _ in range(_MOST_STEPS):
        match pending.pop():
            case ast.Call() as call if _is_over_classes(call, "argmax"):
                found.append(call)
            case ast.Subscript(ast.Call() as call, ast.Constant(1)) | ast.Attribute(
                ast.Call() as call, "indices"
            ) if _is_over_classes(call, "max"):
                found.append(call)
            case ast.Call(ast.Attribute(inner, method)) if method in _CONVERTING_METHODS:
                pending.append(inner)
            case ast.Call(ast.Attribute(_, name) | ast.Name(name), [inner, *_]) if (
                name in _CONVERTING_FUNCTIONS
            ):
                pending.append(inner)
            case ast.Name(name):
                pending += [] if name in seen else _values_of(name, scope)
                seen.add(name)
            case ast.List([]):
                pass
            case _:
                return None
        if not pending:
            return span_of(site.path, found[0]) if found else None
    return None


def _is_over_classes(call: ast.Call, function: str) -> bool:
    """`np.argmax(p, axis=1)`, `p.argmax(-1)`, `torch.max(logits, 1)`."""
    axes = [k.value for k in call.keywords if k.arg in ("axis", "dim")] or call.args[-1:]
    is_named = ast.unparse(call.func).rpartition(".")[2] == function
    return is_named and any(ast.unparse(axis) in ("1", "-1") for axis in axes)


def _values_of(name: str, scope: ast.AST) -> list[ast.expr | None]:
    """All that is assigned or appended to a name. None stands for any other way to set it."""
    values: list[ast.expr | None] = []
    writes = 0
    for node in ast.walk(scope):
        match node:
            case ast.Assign([target], value) | ast.AugAssign(target, _, value):
                assigned = [part for each, part in _unpacked(target, value) if each == name]
                values += assigned
                writes -= len(assigned)
            case ast.Call(ast.Attribute(ast.Name(owner), "append" | "extend"), [value]):
                values += [value] if owner == name else []
            case ast.Name(owner, ast.Store()) | ast.arg(owner):
                writes += owner == name
    return [*values, None] if writes else values


def _unpacked(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    """`_, best = torch.max(logits, 1)` gives `best` the value `torch.max(logits, 1)[1]`."""
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple):
        items: list[ast.expr]
        items = [ast.Subscript(value, ast.Constant(index)) for index in range(len(target.elts))]
        for part, item in zip(target.elts, getattr(value, "elts", items), strict=False):
            yield from _unpacked(part, item)
