"""Run one entry file: its top level, then each function that nothing called."""

from __future__ import annotations

import re
from collections import Counter
from functools import partial
from pathlib import Path

from imblint.flow import builtins, calls, copies, demand, expressions, reflection, statements
from imblint.flow.domain import Invocation
from imblint.flow.machine import BudgetSpent, Flow
from imblint.flow.modules import module_at, run_module
from imblint.flow.values import Class, Function, Instance, Partial, Value
from imblint.syntax import nodes as n

# The imports fill the tables.
__all__ = ["builtins", "copies", "expressions", "reflection", "run_entry", "statements"]

BASE_STEPS = 20_000
_LOADS = re.compile(r"_?load(_|$)|from_pretrained")


def run_entry(flow: Flow, path: Path) -> bool:
    """Whether the analysis finished within its budget."""
    flow.entry, flow.budget = path, BASE_STEPS
    module = module_at(flow, path)
    try:
        flow.detached(module.scope, partial(run_module, flow, module, "__main__"))
        flow.verdicts.clear()  # The top level has bound more names since they were given.
        # What a framework calls needs a place to be called from: the end of the file.
        cells = flow.parsed[path].cells if path in flow.parsed else []
        flow.statement = next((body[-1] for _, body in reversed(cells) if body), flow.statement)
        flow.detached(module.scope, flow.domain.start_frameworks)
        tried: set[n.Stmt] = set()
        while waiting := _uncalled(flow, tried):
            for function in waiting:
                tried.add(function.definition)
                if function.definition not in flow.calls:
                    flow.detached(function.scope, partial(_run_alone, flow, function))
                    flow.detached(module.scope, flow.domain.start_frameworks)
    except (BudgetSpent, RecursionError):
        return False
    return True


def _uncalled(flow: Flow, tried: set[n.Stmt]) -> list[Function]:
    """Callers before the helpers that they mention, so that helpers get real arguments."""
    functions = [
        value
        for node, value in flow.defined.items()
        if isinstance(value, Function)
        and (value.scope.module.path == flow.entry or flow.domain.turn(value) is not None)
        and node not in tried
        and node not in flow.calls
        and not _is_unit_test(value, flow.entry)
    ]
    mentioned = Counter(
        name for f in functions for name in f.definition.mentions - {f.definition.name, "__init__"}
    )

    def is_helper(function: Function) -> bool:
        owner = function.owner.definition.name if function.owner else ""
        return bool(mentioned[function.definition.name] or mentioned[owner])

    return sorted(functions, key=lambda f: (flow.domain.turn(f) or 0, is_helper(f), not loads(f)))


def loads(function: Function) -> bool:
    """Of a page's handlers it runs first: the others give up while the model is still None."""
    return any(map(_LOADS.match, function.definition.mentions))


def _is_unit_test(function: Function, path: Path) -> bool:
    """Tests report no numbers, and misuse things on purpose."""
    in_test_file = path.stem.startswith("test_") or path.stem.endswith("_test")
    return in_test_file and function.definition.name.startswith("test")


def _run_alone(flow: Flow, function: Function) -> None:
    flow.root, flow.statement = function.definition.key, function.definition
    flow.cell = None
    is_served = flow.domain.turn(function) is not None
    is_fed = is_served and flow.domain.may_be_fed(function)
    if not (is_fed or demand.is_worth_checking(flow, function)):
        return
    if function.owner or function.decorators:
        flow.domain.escape(function)
    unseen = Invocation.unseen(n.Expr())
    was_called = function.definition in flow.called
    callee: Value = function.bare or function
    if function.owner and "staticmethod" not in function.decorators:
        owner: Class | Instance = function.owner
        if "classmethod" not in function.decorators:
            owner = function.owner.instance or calls.instantiate(flow, function.owner, unseen)
        callee = Partial(callee, [owner], {})
    if function.definition not in flow.calls:
        given = flow.domain.requested(function) if is_served else {}
        flow.domain.escape(calls.call(flow, callee, Invocation(n.Expr(), [], given, open=True)))
    if function.owner and (instance := function.owner.instance) and instance.site.root:
        flow.domain.escape(instance)  # made only to be checked, so its real users are unseen
    if not was_called:
        flow.called.discard(function.definition)
