"""The interpreter's state: scopes, the current condition, and branching with merged writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from imblint.core.record import record
from imblint.flow.conditions import (
    COMPOUND,
    Assumption,
    Condition,
    both,
    common,
    compatible,
    possible,
)
from imblint.flow.domain import Domain
from imblint.flow.site import Site
from imblint.flow.values import (
    NONE,
    Class,
    Either,
    Entries,
    Function,
    Module,
    Scope,
    Seq,
    Unknown,
    Value,
)
from imblint.sources.workspace import Workspace
from imblint.syntax import nodes as n
from imblint.syntax.parse import Parsed

MOST_OPTIONS = 12
MOST_ASSUMPTIONS = 24
_OPTIONS_PER_STEP = 4
"""Weighing alternatives counts against the budget, or one step could take any time."""

Slots = dict[Any, Value]
Exit = str | None
"""How a block ended early: `return`, `raise`, `break` or `continue`."""


class BudgetSpent(Exception):
    """The analysis of one file took more steps than its size allows."""


@record
class Frame:
    function: Function | None
    returns: list[tuple[Condition, Value]]
    yields: Seq | None = None
    called_at: tuple[n.Expr, n.Stmt] | None = None


class Flow:
    """One abstract run over some entry files and the local modules that they use."""

    statement: n.Stmt
    scope: Scope
    entry: Path

    def __init__(self, workspace: Workspace, domain: Domain) -> None:
        self.workspace = workspace
        self.domain = domain
        domain.flow = self
        self.when: Condition = ()
        self.impossible: list[Condition] = []
        """Conditions under which the program raises."""
        self.frames = [Frame(None, [])]
        self.loops: tuple[object, ...] = ()
        self.open_loops: list[Value] = []
        """What each loop of unknown length runs over."""
        self.repeats = 1
        self.cell: int | None = None
        self.root: str | None = None
        self.steps = 0
        self.budget = 0
        self.modules: dict[Path, Module] = {}
        self.parsed: dict[Path, Parsed] = {}
        self.defined: dict[n.Stmt, Function | Class] = {}
        self.calls: dict[n.FunctionDef, int] = {}
        self.called: set[n.FunctionDef] = set()
        self.imported: set[str] = set()
        """The top-level names of the libraries in use."""
        self._order = 0
        self._trail: list[tuple[Slots, Any, Value | None]] | None = None

    def evaluate(self, node: n.Expr) -> Value:
        return EVALUATE[type(node)](self, node)

    def run(self, body: Sequence[n.Stmt]) -> Exit:
        for statement in body:
            self.spend()
            self.statement = statement
            if ended := EXECUTE[type(statement)](self, statement):
                return ended
        return None

    def spend(self) -> None:
        self.steps += 1
        if self.steps > self.budget:
            raise BudgetSpent

    def site(self, node: n.Expr) -> Site:
        self._order += 1
        return Site(
            node,
            self.statement,
            self.when,
            self._order,
            self.entry,
            self.cell,
            self.root,
            self.loops,
            tuple([frame.called_at for frame in self.frames if frame.called_at]),
        )

    def sequence(self, items: list[Value], exact: bool = True, kind: str = "list") -> Seq:
        return Seq(items, exact, kind, (len(self.when), len(self.open_loops)))

    def write(self, slots: Slots, key: object, value: Value) -> None:
        if self._trail is not None:
            self._trail.append((slots, key, slots.get(key)))
        slots[key] = value

    def detached(self, action: Callable[[], object]) -> None:
        """Run `action` outside every branch and loop, as a module's import is."""
        saved = self.when, self._trail, self.loops, self.open_loops, self.repeats, self.root
        self.when, self._trail, self.loops, self.open_loops = (), None, (), []
        self.repeats, self.root = 1, None
        try:
            action()
        finally:
            self.when, self._trail, self.loops, self.open_loops, self.repeats, self.root = saved

    def assume(self, condition: Condition) -> None:
        self.when = both(self.when, condition)[-MOST_ASSUMPTIONS:]

    def branch(self, arms: Sequence[tuple[Condition, Callable[[], Exit]]]) -> Exit:
        """Run each arm from the same state, then give every slot the choice of their writes."""
        start, outer = self.when, self._trail
        done: list[tuple[Condition, dict[tuple[int, object], Value]]] = []
        places: dict[tuple[int, object], Slots] = {}
        exits, going_on = [], []
        for condition, action in arms:
            trail: list[tuple[Slots, Any, Value | None]] = []
            self._trail = trail
            self.assume(condition)
            try:
                ended = action()
            finally:
                end, self.when, self._trail = self.when, start, outer
            written = {(id(slots), key): slots[key] for slots, key, _ in trail}
            for slots, key, old in reversed(trail):
                places[id(slots), key] = slots
                if old is None:
                    slots.pop(key, None)
                else:
                    slots[key] = old
            if ended == "raise":
                if plain := tuple(a for a in condition if a.key is not COMPOUND):
                    self.impossible.append(both(start, plain))
            else:
                done.append((condition, written))
            exits.append(ended)
            if not ended:
                going_on.append(end)
        for place, slots in places.items():
            before = slots.get(place[1], NONE if isinstance(slots, Entries) else None)
            options = [(c, value) for c, writes in done if (value := writes.get(place, before))]
            if options:
                self.write(slots, place[1], self.join(options))
        if not going_on:
            return next((ended for ended in exits if ended != "raise"), "raise")
        if len(going_on) == 1:
            self.when = going_on[0]
        return None

    def join(self, options: Sequence[tuple[Condition, Value]]) -> Value:
        """One value for several that hold under different conditions."""
        if len(options) == 1:
            return options[0][1]
        merged: dict[object, tuple[Condition, Value]] = {}
        for condition, value in options:
            inner = value.options if isinstance(value, Either) else [((), value)]
            self.steps += len(inner) // _OPTIONS_PER_STEP
            for extra, option in inner:
                known = merged.get(key := option.identity())
                if (known and not known[0]) or (extra and not compatible(condition, extra)):
                    continue
                when = both(condition, extra)[-MOST_ASSUMPTIONS:]
                merged[key] = (common(known[0], when), known[1]) if known else (when, option)
        kept = list(merged.values())
        if len(kept) > MOST_OPTIONS:
            distinct = {option.likeness(): option for _, option in kept}.values()
            kept.sort(key=lambda pair: pair[1] not in distinct)
            for _, dropped in kept[MOST_OPTIONS:]:
                self.domain.escape(dropped)
        if len(kept) > 1:
            return Either(kept[:MOST_OPTIONS])
        return kept[0][1] if kept else Unknown()

    def any_of(self, values: Sequence[Value], subject: object = None) -> Value:
        """One of `values`, with no telling which."""
        subject = subject or object()
        return self.join([((Assumption(subject, i, True),), v) for i, v in enumerate(values)])

    def options(self, value: Value) -> list[tuple[Condition, Value]]:
        """What `value` can be under the current condition."""
        if not isinstance(value, Either):
            return [((), value)]
        self.steps += len(value.options) // _OPTIONS_PER_STEP
        return possible(value.options, self.when) or [((), Unknown())]

    def narrow(self, value: Value) -> Value:
        if not isinstance(value, Either) or not self.when:
            return value
        options = self.options(value)
        return options[0][1] if len(options) == 1 else Either(options)

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Apply `action` to each thing that `value` can be, under that option's condition."""
        if not isinstance(value, Either):
            return action(value)
        start, results = self.when, []
        options = self.options(value)
        overlap = any(compatible(a[0], b[0]) for a, b in pairwise(options))
        for condition, option in options:
            self.spend()
            if overlap:  # so that the results of different options never meet
                condition = (*condition, Assumption(value, option, True, True))
            self.assume(condition)
            results.append((condition, action(option)))
            self.when = start
        return self.join(results)


EVALUATE: dict[type, Callable[[Flow, Any], Value]] = {}
EXECUTE: dict[type, Callable[[Flow, Any], Exit]] = {}
