"""The interpreter's state: scopes, the current condition, and branching with merged writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any, Literal, TypeVar

from imblint.core import interruption
from imblint.core.record import record
from imblint.flow.conditions import (
    COMPOUND,
    Assumption,
    Condition,
    Known,
    both,
    by_default,
    common,
    compatible,
    one_of,
)
from imblint.flow.domain import Domain, Limit
from imblint.flow.site import Site
from imblint.flow.trail import Trail, Writes
from imblint.flow.values import (
    NONE,
    Class,
    Either,
    Function,
    Instance,
    Module,
    Scope,
    Seq,
    Slots,
    Thing,
    Unknown,
    Value,
)
from imblint.sources.workspace import Workspace
from imblint.syntax import nodes as n
from imblint.syntax.parse import Parsed

T = TypeVar("T")

MOST_OPTIONS = 16
MOST_ASSUMPTIONS = 24
_OPTIONS_PER_STEP = 4
"""Weighing alternatives counts against the budget, or one step could take any time."""

Exit = Literal["return", "raise", "break", "continue"] | None
"""How a block ended early."""


class BudgetSpent(Exception):
    """The analysis of one file took more steps than its size allows."""


@record
class Frame:
    function: Function | None
    returns: list[tuple[Condition, Value, Writes]]
    yields: Seq | None = None
    calls: tuple[tuple[n.Expr, n.Stmt], ...] = ()
    """The calls that led here, outermost first."""
    began: int = 0
    """The step at which it did."""
    ends: float = inf
    """The step after which its calls are no longer followed."""
    caller: Scope | None = None
    arm: int = 0
    """The one that its body runs in."""


class Flow:
    """One abstract run over an entry file and the local modules that it uses."""

    entry: Path
    skips = True
    """Whether to pass over code that cannot matter. Only tests turn it off."""

    def __init__(self, workspace: Workspace, domain: Domain) -> None:
        self.workspace = workspace
        self.domain = domain
        domain.flow = self
        self.scope = Module(Path()).scope
        self.statement: n.Stmt = object.__new__(n.Stmt)
        """Before the first one runs, a blank."""
        self.when: Condition = ()
        self.impossible: list[Condition] = []
        """Conditions under which the program raises."""
        self.frames = [Frame(None, [])]
        self.loops: tuple[object, ...] = ()
        self.open_loops: list[Value] = []
        """What each loop of unknown length runs over."""
        self.looped_over: dict[Value, n.Expr] = {}
        """How the source of each of those is written."""
        self.keys: dict[Value, Thing] = {}
        """What each item of a table was last looked up by, if that was no plain key."""
        self.counters: list[tuple[Instance, str]] = []
        """The attributes whose whole number decided a comparison in the loops under way."""
        self.repeats = 1
        self.registers_from_afar = False
        """A decorator from another module is running, which files that never ran may use too."""
        self.cell: int | None = None
        self.root: str | None = None
        self.steps = 0
        self.budget = 0
        self.modules: dict[Path, Module] = {}
        self.parsed: dict[Path, Parsed] = {}
        self.defined: dict[n.Stmt, Function | Class] = {}
        self.calls: dict[n.FunctionDef, int] = {}
        self.spent: Counter[n.FunctionDef] = Counter()
        """The steps that the runs of each function took."""
        self.met: dict[n.FunctionDef, set[object]] = {}
        """What each function has been called with."""
        self.verdicts: dict[object, bool] = {}
        """Which functions and classes can matter."""
        self.members: dict[Class, dict[str, list[Value]]] = {}
        self.steps_in_libraries = 0
        self.cuts = 0
        """How many calls were not worth following."""
        self.called: set[n.FunctionDef] = set()
        self.imported: set[str] = set()
        """The top-level names of the libraries in use."""
        self.objects: dict[str, Unknown] = {}
        """The names in libraries under which the program keeps values: `st.session_state`."""
        self._order = 0
        self._trail = Trail(self.join)
        self._known = Known(())
        self._allowed: dict[Either, list[tuple[Condition, Value]]] = {}
        """The options of each choice that was read under that condition."""
        self._losses: set[tuple[n.Stmt, Limit]] = set()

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
        if interruption.is_wanted:
            raise interruption.Interrupted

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
            self.frames[-1].calls,
        )

    def lose(self, cause: Limit, values: Sequence[Value] = (), node: n.Expr | None = None) -> None:
        """A limit stops the analysis from following `values` any further."""
        for value in values:
            self.domain.escape(value)
        if (self.statement, cause) not in self._losses:
            self._losses.add((self.statement, cause))
            self.domain.lost(self.site(node or n.Expr()), cause, values)

    def sequence(self, items: list[Value], exact: bool = True, kind: str = "list") -> Seq:
        born = len(self.when), len(self.open_loops)
        return Seq(items, exact, kind, born, made_in=self._trail.arms)

    def slots(self) -> Slots:
        slots = Slots()
        slots.made_in = self._trail.arms
        return slots

    def write(self, slots: dict[Any, Any], key: object, value: Value) -> None:
        """`slots[key] = value`, which the other arms of a branch do not see."""
        self._trail.write(slots, key, value, getattr(slots, "made_in", 0))

    def set_field(self, owner: object, name: str, value: object) -> None:
        """`owner.name = value`, which the other arms of a branch do not see.

        Give a new value rather than a changed one. `Trail.merge` tells what follows the branch.
        """
        self._trail.write(vars(owner), name, value, getattr(owner, "made_in", 0))

    def detached(self, scope: Scope, action: Callable[[], T]) -> T:
        """Run `action` in `scope`, outside every call, branch and loop, as an import is."""
        saved = self.when, self.loops, self.open_loops, self.repeats, self.root, self.frames
        place, arm = (self.scope, self.statement), self._trail.suspend()
        self.when, self.loops, self.open_loops, self.repeats, self.root = (), (), [], 1, None
        self.scope, self.frames = scope, [Frame(None, [])]
        try:
            return action()
        finally:
            self.when, self.loops, self.open_loops, self.repeats, self.root, self.frames = saved
            self.scope, self.statement = place
            self._trail.resume(arm)

    def assume(self, condition: Condition) -> None:
        if condition:
            self.when = self._shortened(both(self.when, condition))

    def _shortened(self, condition: Condition) -> Condition:
        if len(condition) <= MOST_ASSUMPTIONS:
            return condition
        self.lose(Limit.CONDITIONS)
        return condition[-MOST_ASSUMPTIONS:]

    def allows(self, condition: Condition) -> bool:
        """Whether `condition` can hold here."""
        return compatible(condition, self.when)

    def _arm(self, condition: Condition, action: Callable[[], T]) -> tuple[T, Condition, Writes]:
        """Run `action` and undo it. Gives its result, the condition at its end, and its writes."""
        start, outer = self.when, self._trail.begin()
        try:
            self.assume(condition)
            result, end = action(), self.when
        finally:
            self.when, writes = start, self._trail.undo(outer)
        return result, end, writes

    def branch(self, arms: Sequence[tuple[Condition, Callable[[], Exit]]]) -> Exit:
        """Run each arm from the same state, then give every slot the choice of their writes."""
        done: list[tuple[Condition, Writes]] = []
        going_on: list[Condition] = []
        left: Exit = None
        for condition, action in arms:
            ended, end, writes = self._arm(condition, action)
            if ended == "raise":
                if plain := tuple(a for a in condition if a.key is not COMPOUND):
                    self.impossible.append(both(self.when, plain))
                continue
            done.append((condition, writes))
            left = left or ended
            if not ended:
                going_on.append(end)
        self._trail.merge(done)
        if not going_on:
            return left or "raise"
        if len(going_on) == 1:
            self.when = going_on[0]
        return None

    def leave(self, value: Value) -> None:
        frame = self.frames[-1]
        frame.returns.append((self.when, value, self._trail.since(frame.arm)))

    def through_returns(self, frame: Frame, body: Callable[[], Exit]) -> Value | None:
        """Run a call, and merge what its returns give and leave. None if it has none."""
        start, outer = self.when, self._trail.begin()
        frame.arm = self._trail.arms
        self.frames.append(frame)
        if not body():
            self.leave(NONE)
        self.frames.pop()
        self.when, writes = start, self._trail.undo(outer)
        if len(frame.returns) < 2:
            _, value, writes = frame.returns[0] if frame.returns else (start, None, writes)
            self._trail.keep(writes)
            return value
        outside = set(start)
        ways = [(tuple(a for a in c if a not in outside), v, w) for c, v, w in frame.returns]
        self._trail.merge([(when, writes) for when, _, writes in ways])
        return self.join([(when, value) for when, value, _ in ways])

    def choose(self, arms: Sequence[tuple[Condition, Callable[[], Value]]]) -> Value:
        """`a if test else b`: a branch whose arms give values."""
        done = [(condition, self._arm(condition, action)) for condition, action in arms]
        self._trail.merge([(condition, writes) for condition, (_, _, writes) in done])
        return self.join([(condition, value) for condition, (value, _, _) in done])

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
                when = self._shortened(both(condition, extra))
                either = one_of if isinstance(option, Thing) else common
                merged[key] = (either(known[0], when), known[1]) if known else (when, option)
        kept = list(merged.values())
        if len(kept) > MOST_OPTIONS:
            kept = self._fewer(kept)
        if len(kept) > 1:
            return Either(kept)
        return kept[0][1] if kept else Unknown()

    def _fewer(self, options: list[tuple[Condition, Value]]) -> list[tuple[Condition, Value]]:
        """One of each likeness comes first, then those that the flags' defaults give.

        An unknown value stands for Python values that go.
        """
        distinct = set({option.likeness(): option for _, option in options}.values())
        options.sort(key=lambda pair: by_default(pair[0]) is False)
        options.sort(key=lambda pair: pair[1] not in distinct)
        dropped = [option for _, option in options[MOST_OPTIONS - 1 :]]
        self.lose(Limit.OPTIONS, dropped)
        kept = options[: MOST_OPTIONS - 1]
        if all(isinstance(option, Thing) for option in dropped):
            return kept
        return [*kept, ((), Unknown())]

    def any_of(self, values: Sequence[Value], subject: object = None) -> Value:
        """One of `values`, with no telling which."""
        subject = subject or object()
        return self.join([((Assumption(subject, i, True),), v) for i, v in enumerate(values)])

    def options(self, value: Value) -> list[tuple[Condition, Value]]:
        """What `value` can be under the current condition."""
        if not isinstance(value, Either):
            return [((), value)]
        self.steps += len(value.options) // _OPTIONS_PER_STEP
        if not self.when:
            return value.options
        if self._known.condition is not self.when:
            self._known, self._allowed = Known(self.when), {}
        if value not in self._allowed:
            allows = self._known.allows
            self._allowed[value] = [option for option in value.options if allows(option[0])]
        return self._allowed[value] or [((), Unknown())]

    def narrow(self, value: Value) -> Value:
        if not isinstance(value, Either) or not self.when:
            return value
        options = self.options(value)
        if len(options) == 1:
            return options[0][1]
        self._allowed[narrowed := Either(options)] = options
        return narrowed

    def each(self, value: Value, action: Callable[[Value], Value]) -> Value:
        """Apply `action` to each thing that `value` can be, under that option's condition."""
        if not isinstance(value, Either):
            return action(value)
        results, changes = [], []
        options = self.options(value)
        overlap = any(compatible(a[0], b[0]) for a, b in pairwise(options))
        for condition, option in options:
            self.spend()
            if overlap:  # so that the results of different options never meet
                condition = (*condition, Assumption(value, option, True, True))
            result, _, writes = self._arm(condition, partial(action, option))
            results.append((condition, result))
            if writes:
                changes.append((condition, writes))
        # Each option changes its own object, and under another option that object is not meant.
        if changes:
            self._trail.merge(changes, only_writers=True)
        return self.join(results)


EVALUATE: dict[type, Callable[[Flow, Any], Value]] = {}
EXECUTE: dict[type, Callable[[Flow, Any], Exit]] = {}
