"""Arithmetic and comparisons."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from imblint.flow import text
from imblint.flow.conditions import TRUTHY
from imblint.flow.domain import Limit
from imblint.flow.machine import Flow
from imblint.flow.settings import absent, as_flag
from imblint.flow.values import (
    FALSE,
    TRUE,
    Const,
    Dict,
    Either,
    Entries,
    Instance,
    Ref,
    Section,
    Seq,
    Setting,
    Share,
    Test,
    Text,
    Unknown,
    Value,
    is_none,
    member,
)
from imblint.syntax import nodes as n

MOST_ITEMS = 200
_LARGEST = 1e18
_FOLD: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": lambda a, b: float(a) ** b,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "is": operator.eq, "is not": operator.ne,
    "in": lambda a, b: a in b, "not in": lambda a, b: a not in b,
}  # fmt: skip
_EQUALITY = {"==": True, "is": True, "!=": False, "is not": False}
_TESTS = {*_EQUALITY, "in", "not in", "<", "<=", ">", ">="}


def at_most(flow: Flow, items: list[Value], room: int = MOST_ITEMS) -> list[Value]:
    """The items that there is room for. The others are lost, but for constants and repeats."""
    if len(items) <= room:
        return items
    kept = set(items[:room])
    if dropped := [item for item in items[room:] if not (isinstance(item, Const) or item in kept)]:
        flow.lose(Limit.ITEMS, dropped)
    return items[:room]


def fold(op: str, left: Any, right: Any) -> Any:
    """The result on two constants, or None where there is none of a modest size."""
    if op not in _FOLD or (op in ("*", "%") and str in (type(left), type(right))):
        return None
    try:
        result = _FOLD[op](left, right)
    except (TypeError, ValueError, ArithmeticError):
        return None
    return result if isinstance(result, int | float) and abs(result) < _LARGEST else None


def binary(flow: Flow, op: str, left: Value, right: Value, node: n.Expr) -> Value:
    if op == "+":
        left = text.as_one_page(left)
    if isinstance(left, Either):
        return flow.each(left, lambda option: binary(flow, op, option, right, node))
    if isinstance(right, Either):
        return flow.each(right, lambda option: binary(flow, op, left, option, node))
    if op in _TESTS:
        left, right = _tested(left, right), _tested(right, left)
    if isinstance(left, Const) and isinstance(right, Const):
        result = fold(op, left.value, right.value)
        if result is not None:
            return Share(result) if _is_share(node) else Const(result)
    if op in _EQUALITY and (is_none(left) or is_none(right)):
        other = right if is_none(left) else left
        if isinstance(other, Unknown) and not other.is_object:
            return Test(other, TRUTHY, not _EQUALITY[op])
        return FALSE if _EQUALITY[op] else TRUE
    if op in ("is", "is not") and isinstance(left, Instance) and isinstance(right, Instance):
        return Const((left is right) == (op == "is"))
    return (
        _on_text(op, left, right)
        or _on_containers(flow, op, left, right)
        or flow.domain.operate(op, left, right, node)
        or _on_unknown(op, left, right)
    )


def _tested(value: Value, other: Value) -> Value:
    """A setting's flag, where it is held against what the code spells out."""
    if not isinstance(value, Setting) or (is_none(other) and value.value in (False, "")):
        return value
    return value.flag if type(other) in (Const, Seq, Dict) else value


def _is_share(node: n.Expr) -> bool:
    if not isinstance(node, n.Binary) or node.op != "/" or not isinstance(node.right, n.Binary):
        return False
    terms = n.dotted(node.right.left), n.dotted(node.right.right)
    return node.right.op == "+" and None not in terms and n.dotted(node.left) in terms


def unary(flow: Flow, op: str, value: Value, node: n.Expr) -> Value:
    if op == "+":
        return value
    if op == "-" and isinstance(value, Const) and isinstance(value.value, int | float):
        return Const(-value.value)
    if op == "~" and isinstance(value, Test):
        return Test(value.subject, value.key, not value.holds)
    return flow.domain.operate(op, value, None, node) or Unknown()


def _on_text(op: str, left: Value, right: Value) -> Value | None:
    in_a_folder = isinstance(right, Text) and right.parts[:-1] == (None,) and text.file_name(right)
    if op in ("in", "not in") and type(left) is Const and in_a_folder:
        # `"train" in path` is about what the code spells, and not about an unknown folder above.
        return Const((str(left.value) in text.words_of(right)) == (op == "in"))
    if op not in ("+", "/", "%") or not (text.is_text(left) or text.is_text(right)):
        return None
    if op == "+":
        return text.concatenate([(left, ""), (right, "")])
    if op == "/":
        return text.join_path([left, right])
    return text.fill(left, right.items if isinstance(right, Seq) else [right], {}, percent=True)


def _on_containers(flow: Flow, op: str, left: Value, right: Value) -> Value | None:
    if op == "+" and isinstance(left, Seq) and isinstance(right, Seq):
        items = left.items + right.items
        exact = left.exact and right.exact and len(items) <= MOST_ITEMS
        joined = flow.sequence(at_most(flow, items), exact, left.kind)
        joined.added = (left.added + right.added)[:MOST_ITEMS]
        return joined
    if op == "|" and {Dict, Section} & {type(left), type(right)}:
        unseen = Dict(Entries({}), [(Unknown(), Unknown())])
        if isinstance(right, Unknown):  # it may override any entry
            flow.domain.escape(left)
            return unseen
        first, second = (side if isinstance(side, Dict) else unseen for side in (left, right))
        return Dict(Entries({**first.entries, **second.entries}), first.others + second.others)
    if op not in ("in", "not in"):
        return None
    if isinstance(right, Section) and isinstance(left, Const) and left.value not in right.entries:
        return Test(as_flag(absent(right, ("has", left.value), FALSE)), TRUTHY, op == "in")
    if isinstance(right, Dict) and not right.others and right.entries:
        members = list(right.entries)
    elif isinstance(right, Seq) and right.exact and right.items:
        members = [item.value for item in right.items if isinstance(item, Const)]
        if len(members) < len(right.items):
            return None
    else:
        return None
    if isinstance(left, Const):
        return Const((left.value in members) == (op == "in"))
    if isinstance(left, Unknown):
        return _membership(left, members, op)
    return None


def _membership(subject: Unknown, members: list[Any], op: str) -> Value:
    if len(members) == 1:
        return Test(subject, members[0], op == "in")
    inside = subject.child(("in", frozenset(members)))
    if isinstance(inside, Unknown) and isinstance(subject.default, Const):
        inside.default = Const(subject.default.value in members)
    return Test(inside, TRUTHY, op == "in")


def _on_unknown(op: str, left: Value, right: Value) -> Value:
    if isinstance(left, Const):
        left, right, mirrored = right, left, True
    else:
        mirrored = False
    if op in _EQUALITY and isinstance(right, Const) and isinstance(left, Unknown | Text):
        if isinstance(right.value, bool):
            return Test(left, TRUTHY, _EQUALITY[op] == right.value)
        return Test(left, right.value, _EQUALITY[op])
    if op in _EQUALITY and isinstance(left, Ref) and isinstance(right, Ref):
        return Const(_EQUALITY[op]) if left.name == right.name else Unknown()
    if isinstance(left, Unknown) and isinstance(right, Const):
        # The same sum or test of a flag is the same value wherever it is written.
        result = left.child((op, mirrored, right.value))
        if isinstance(result, Unknown) and isinstance(left.default, Const):
            operands = (left.default.value, right.value)
            usual = fold(op, *(operands[::-1] if mirrored else operands))
            result.default = None if usual is None else Const(usual)
        return result
    return member(Unknown(), None)
