"""Loops: unrolled over a known collection, otherwise passed over with one stand-in element."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations

from imblint.flow.conditions import Condition, compatible
from imblint.flow.containers import are_alike, elements
from imblint.flow.machine import Exit, Flow
from imblint.flow.values import Const, Either, Seq, Unknown, Value, flag
from imblint.syntax import nodes as n

MOST_UNROLLED = 100
"""Passes in all, counting those of the loops around."""
MOST_CONSTANTS = 6
"""A longer list of constants holds column names or settings, which change nothing."""
_MOST_LISTS = 3


def repeat(
    flow: Flow,
    source: Value,
    node: n.Expr,
    body: Callable[[Value], Exit],
    assigned: set[str] | None = None,
) -> Exit:
    if lists := _lists_apart(flow, source):
        return flow.branch(
            [(when, partial(repeat, flow, one, node, body, assigned)) for when, one in lists]
        )
    sequence = elements(flow, source, node)
    items, exact = _passes(flow, sequence)
    names = flow.scope.names
    before = {} if exact else {name: names[name] for name in assigned or () if name in names}
    for name, value in before.items():
        if isinstance(value, Const):
            flow.write(names, name, flag(None))  # a counter is not its first value
    start, loops, repeats = flow.when, flow.loops, flow.repeats
    flow.repeats *= len(items)
    if not exact:
        flow.open_loops.append(items[0])
        flow.looped_over[items[0]] = node

    def run_passes() -> Exit:
        for item in items:
            flow.spend()
            flow.loops = (*loops, object())
            ended = body(flow.narrow(item))
            certain = exact and flow.when == start
            flow.when = start
            if certain and ended in ("break", "return"):
                return ended if ended == "return" else None
        return None

    earlier = len(flow.counters)
    ended = run_passes()
    changed = flow.domain.changes_next_pass
    counted = not exact and _counted_on(flow, earlier)
    if flow.repeats * 2 <= MOST_UNROLLED and (
        counted or any(changed(v, names[k]) for k, v in before.items())
    ):
        flow.repeats *= 2
        run_passes()
    if not exact:
        flow.open_loops.pop()
    flow.loops, flow.repeats = loops, repeats
    return ended


def _lists_apart(flow: Flow, source: Value) -> list[tuple[Condition, Value]]:
    """Each branch chose its own metrics or steps, which go only with what else it chose."""
    options = flow.options(source) if isinstance(source, Either) else []
    if not 1 < len(options) <= _MOST_LISTS:
        return []
    lists = [one for _, one in options]
    are_known = all(isinstance(one, Seq) and one.exact and one.items for one in lists)
    is_exclusive = not any(compatible(a, b) for (a, _), (b, _) in combinations(options, 2))
    return options if are_known and is_exclusive and not are_alike(lists) else []


def _counted_on(flow: Flow, earlier: int) -> bool:
    """Whether a pass compared an attribute as a constant, and then made a counter of it."""
    met = flow.counters[earlier:]
    kept = [pair for pair in met if not isinstance(pair[0].attributes.get(pair[1]), Unknown)]
    flow.counters[earlier:] = dict.fromkeys(kept) if flow.open_loops[1:] else ()
    return len(kept) < len(met)


def _passes(flow: Flow, sequence: Seq) -> tuple[list[Value], bool]:
    items = list(sequence.items)
    numeric = any(map(_is_number, items)) and all(map(_may_be_number, items))
    is_plain = numeric or all(isinstance(item, Const) for item in items)
    if is_plain and (not sequence.exact or len(items) > (2 if numeric else MOST_CONSTANTS)):
        return [flag(None)], False
    passes = len(items) * (1 if sequence.kind == "settings" else flow.repeats)
    if len(items) > 1 and passes > MOST_UNROLLED:
        return [flow.any_of(items)], False
    return items, sequence.exact


def _is_number(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, int | float)


def _may_be_number(value: Value) -> bool:
    """As the last of `[20, 40, X.shape[1]]` is."""
    return _is_number(value) or (isinstance(value, Unknown) and not value.meaning)
