"""Which way a test can go, and what each way then tells."""

from __future__ import annotations

from functools import reduce

from imblint.flow.conditions import (
    COMPOUND,
    FALLBACK,
    TRUTHY,
    Assumption,
    Condition,
    Spelling,
    both,
    by_default,
    common,
    compatible,
)
from imblint.flow.machine import Flow
from imblint.flow.settings import as_flag, origin_of
from imblint.flow.values import Const, Dict, Either, Seq, Test, Thing, Unknown, Value, constant
from imblint.syntax import nodes as n

Ways = tuple[Condition | None, Condition | None]
"""The conditions for true and for false; None for a way that cannot be taken."""


def decide(flow: Flow, test: n.Expr) -> Ways:
    if isinstance(test, n.Unary) and test.op == "not":
        yes, no = decide(flow, test.value)
        return no, yes
    if not isinstance(test, n.Logical):
        value = flow.evaluate(test)
        flow.domain.tested(value, test)
        return ways(flow, value)
    step = 1 if test.op == "and" else -1
    go_on, stop = decide(flow, test.left)[::step]
    if go_on is None:
        return (None, ()) if step == 1 else ((), None)
    start = flow.when
    flow.assume(go_on)
    passed, failed = decide(flow, test.right)[::step]
    flow.when = start
    whole = None if passed is None else both(go_on, passed)
    short = _either([stop, None if failed is None else both(go_on, failed)])
    return _exclusive(whole, short) if step == 1 else _exclusive(short, whole)


def ways(flow: Flow, value: Value) -> Ways:
    value = as_flag(value)
    if isinstance(value, Const):
        return ((), None) if value.value else (None, ())
    if isinstance(value, Either):
        found = [(when, ways(flow, option)) for when, option in flow.options(value)]
        yes, no = (
            [None if (c := way[i]) is None else both(when, c) for when, way in found]
            for i in (0, 1)
        )
        return _exclusive(_either(yes), _either(no), _usual_way(yes, no))
    if isinstance(value, Seq | Dict):
        if value.entries if isinstance(value, Dict) else value.items and value.exact:
            return (), None
    elif not isinstance(value, Unknown | Test | Thing):
        return (), None
    assumption = _assumption(value)
    holds, fails = (assumption,), (assumption.negated(),)
    if not flow.allows(holds):
        return None, ()
    return (holds, fails) if flow.allows(fails) else ((), None)


def _assumption(value: Value) -> Assumption:
    test = value if isinstance(value, Test) else Test(value, TRUTHY, True)
    default = test.subject.default if isinstance(test.subject, Unknown) else None
    is_flag = isinstance(test.subject, Unknown) and test.subject.is_setting
    usual = None
    if test.key is FALLBACK:
        usual = not test.holds
    elif isinstance(default, Const):
        matches = bool(default.value) if test.key is TRUTHY else default.value == test.key
        usual = matches == test.holds
    match test.subject if test.key is TRUTHY else None:
        case Unknown(key=("in" | "not in" as op, True, str() as word), parent=parent):
            holds = test.holds == (op == "in")
            return Assumption(parent, Spelling("__contains__", word), holds, usual, is_flag)
        case Unknown(key=("startswith" | "endswith" as method, str() as word), parent=parent):
            return Assumption(parent, Spelling(method, word), test.holds, usual, is_flag)
        case Unknown(key=("in", frozenset() as members), parent=parent):
            # `name in ("a", "b")` is about `name`, so that it also decides `name == "a"`.
            return Assumption(parent, tuple(sorted(members, key=repr)), test.holds, usual, is_flag)
    return Assumption(test.subject, test.key, test.holds, usual, is_flag)


def _either(conditions: list[Condition | None]) -> Condition | None:
    possible = [condition for condition in conditions if condition is not None]
    return reduce(common, possible) if possible else None


def _usual_way(yes: list[Condition | None], no: list[Condition | None]) -> Unknown:
    """A flag for a setting that the command line may override. Its default is the way taken."""
    way = Unknown()
    usual = [(i, c) for i, side in enumerate((no, yes)) for c in side if c and by_default(c)]
    if len({i for i, _ in usual}) == 1:
        way.default = Const(bool(usual[0][0]))
        way.origin = next(filter(None, map(origin_of, reversed(usual[0][1]))), None)
    return way


def _exclusive(yes: Condition | None, no: Condition | None, way: Unknown | None = None) -> Ways:
    """Make sure that the two ways contradict each other."""
    if yes is None or no is None:
        return (None, ()) if yes is None else ((), None)
    if not compatible(yes, no):
        return yes, no
    usual = constant(way)
    if usual is None and yes:
        # Beside a flag, a test of the data is a guard that usually passes.
        usual = by_default(tuple(a for a in yes if a.is_flag or a.by_default is False) or yes)
    if usual is None and no and by_default(no) is not None:
        usual = not by_default(no)
    mark = Assumption(
        way or object(), COMPOUND, True, usual, any(a.is_flag for a in yes + no) or not yes + no
    )
    return (*yes, mark), (*no, mark.negated())
