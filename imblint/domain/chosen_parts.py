"""A flag picks the part to score: `loader = val if args.split == "val" else test`."""

from __future__ import annotations

from imblint.domain.values import BATCHES, Data
from imblint.facts.rows import names_a_part
from imblint.flow.conditions import Assumption
from imblint.flow.domain import Invocation
from imblint.flow.functions import run_function
from imblint.flow.machine import Flow
from imblint.flow.values import Either, Function, Value


def call_for_each(flow: Flow, function: Function, call: Invocation) -> Value | None:
    """Lists that gather the batches would let one loader stand for all, so each gets a call."""
    choices = (_choices(flow, value) for value in call.values() if isinstance(value, Either))
    ways = next(filter(None, choices), None)
    if not ways:
        return None

    def run() -> Value:
        flow.met.get(function.definition, set()).discard(call.node)  # this is no repeat
        return run_function(flow, function, call)

    return flow.choose([((way,), run) for way in ways])


def _choices(flow: Flow, value: Either) -> list[Assumption]:
    """What the flag is for each loader, if it is tested against the names of parts."""
    ways: list[Assumption] = []
    for when, option in flow.options(value):
        if not isinstance(option, Data) or option.role is not BATCHES:
            continue
        tests = [test for test in when if test.is_flag and names_a_part(test.key)]
        if not tests:
            return []
        if tests[-1] not in ways:
            ways.append(tests[-1])
    is_one_flag = len({id(way.subject) for way in ways}) == 1
    return ways if len(ways) > 1 and is_one_flag else []
