"""What the interpreter asks of the library knowledge."""

from __future__ import annotations

from collections.abc import Sequence, Set
from enum import Enum
from typing import Any, Protocol

from imblint.core.record import record
from imblint.flow.conditions import Assumption
from imblint.flow.site import Site
from imblint.flow.values import Function, Instance, Unknown, Value
from imblint.syntax import nodes as n


class Limit(Enum):
    """Why a part of the program was not followed."""

    RECURSION = "a function calls itself"
    DEPTH = "the calls go too deep"
    REPEATS = "a costly function is called again with nothing new"
    EFFORT = "a call runs more code than it is worth"
    OPTIONS = "a value has too many alternatives"
    ITEMS = "a collection has too many items"
    CONDITIONS = "too many conditions hold at once"


@record
class Invocation:
    node: n.Expr
    args: list[Value]
    keywords: dict[str, Value]
    open: bool = False
    """It has `*` or `**` arguments that cannot be seen."""

    @staticmethod
    def unseen(node: n.Expr) -> Invocation:
        """A call made by other code, with arguments that could be anything."""
        return Invocation(node, [], {}, open=True)

    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]


class Domain(Protocol):
    """A hook that returns None leaves the matter to Python's own rules."""

    flow: Any
    """The `Flow` that asks, which sets this itself."""

    def knows(self, name: str) -> bool:
        """Whether this dotted name is in the tables."""

    def can_report(self, names: Set[str]) -> bool:
        """Whether one of these functions, methods or keywords can take part in a finding."""

    def is_of_note(self, value: Value) -> bool:
        """Whether it is or holds rows, labels, weights or a model."""

    def carries_remedy(self, value: Value) -> bool:
        """Whether it is or holds something that a remedy made, such as rebalanced rows."""

    def guess(self, name: str) -> str | None:
        """The dotted name that an undefined variable conventionally has."""

    def call(self, name: str, call: Invocation) -> Value:
        """Call a library function. One that does not return gives a `Never`."""

    def method(self, receiver: Value, name: str, call: Invocation) -> Value:
        """Call a method whose code cannot be seen; `__call__` calls the receiver."""

    def intercept(self, callee: Function | Instance, call: Invocation) -> Value | None:
        """Stand in for the user's own function or callable object."""

    def injected(self, function: Function, default: Value) -> bool:
        """Whether the unseen caller of `function` surely leaves a parameter at this default."""

    def supplied(self, function: Function, name: str) -> Value | None:
        """What a library's decorator passes for a parameter: `@click.option("--smote")`."""

    def start_frameworks(self) -> None:
        """Run what the program has left to a framework, such as the steps of a pipeline."""

    def turn(self, function: Function) -> int | None:
        """If a server calls `function`, when: below 0 before its routes, and above after."""

    def may_be_fed(self, function: Function) -> bool:
        """Whether that call may bring it a model or rows that its own words do not show."""

    def requested(self, function: Function) -> dict[str, Value]:
        """The arguments that are known of that call."""

    def attribute(self, value: Value, name: str, node: n.Expr) -> Value | None: ...

    def has_attribute(self, value: Value, name: str) -> bool | None: ...

    def class_name(self, value: Value) -> str | None: ...

    def item(self, value: Value, index: Value, node: n.Expr) -> Value | None: ...

    def store(self, container: Value, index: Value, value: Value, node: n.Expr) -> Value | None:
        """Set an item or attribute. A result replaces the container."""

    def tally(self, container: Value, index: Value, node: n.Expr) -> Value | None:
        """`container[index] += 1`. A result replaces the container."""

    def filed(self, container: Value, value: Value, node: n.Expr) -> None:
        """`container.append(value)`."""

    def operate(self, op: str, left: Value, right: Value | None, node: n.Expr) -> Value | None: ...

    def element(self, value: Value, node: n.Expr) -> Value | None:
        """What a loop over `value` gives."""

    def unpack(self, value: Value, count: int) -> list[Value] | None: ...

    def tested(self, value: Value, node: n.Expr) -> None:
        """A branch depends on `value`."""

    def selected(self, test: Value, *constants: Value) -> Value | None:
        """One of two constants, chosen by `test`. They are given where both are known."""

    def tallied(self, test: Value) -> Value | None:
        """What each 1 stands for in `sum(1 for y in labels if y == 0)`."""

    def counted(self, counter: Unknown) -> bool:
        """A loop adds one to `counter`. True if it now stands for the whole count."""

    def guarded(self, value: Value, assumption: Assumption) -> Value | None:
        """A loop keeps `value` only where this holds."""

    def grouped(self, value: Value, key: Value, node: n.Expr) -> Value | None:
        """A loop adds `value` to the list that it keeps for `key`."""

    def named(self, name: str, value: Value, node: n.Expr, is_key: bool) -> None:
        """`value` is given a name: a variable's, an attribute's or a dict key."""

    def displayed(self, value: Value, node: n.Expr) -> None:
        """A notebook cell ends in `value`."""

    def served(self, function: Function, value: Value, node: n.Expr) -> None:
        """A function, perhaps a web route, returns `value`."""

    def escape(self, value: Value) -> None:
        """`value` goes where it cannot be followed."""

    def lost(self, site: Site, cause: Limit, values: Sequence[Value]) -> None:
        """A limit cut the analysis short here. The values have escaped."""

    def changes_next_pass(self, before: Value, after: Value) -> bool:
        """Whether a loop that turned `before` into `after` needs a second pass."""
