"""A call of a library's function or method, as an effect sees it."""

from __future__ import annotations

from typing import Any

from imblint.core.record import record
from imblint.domain.run import Run
from imblint.facts.events import Fit
from imblint.flow.domain import Invocation
from imblint.flow.site import Site
from imblint.flow.values import Value, constant, is_none
from imblint.syntax import nodes as n

Arg = Value | None
"""The argument that a row gives a role; None if it is left out or is `None`."""


@record
class Call:
    run: Run
    name: str
    """The last part of the dotted name."""
    node: n.Expr
    args: list[Value]
    keywords: dict[str, Value]
    open: bool
    dotted: str = ""
    library: str | None = None
    parameters: tuple[str, ...] = ()
    """The leading positional ones, as the row lists them."""
    members: dict[object, list[Fit]] | None = None
    """The members of ensembles that it has trained, by what they were trained on."""

    def argument(self, place: str | int) -> Value | None:
        """By name or position. Position 0 is the first argument, however it is passed."""
        if isinstance(place, str):
            if place in self.keywords or place not in self.parameters:
                return self.keywords.get(place)
            given, place = self.args, self.parameters.index(place)
        else:
            given = self.args if place else self.values()
        return given[place] if -len(given) <= place < len(given) else None

    def constant(self, value: Arg, default: Any = None) -> Any:
        """A constant argument or a flag's default; `...` if it cannot be seen."""
        if value is None:
            return ... if self.open else default
        known = constant(value)
        return ... if known is None and not is_none(value) else known

    def node_of(self, value: Arg) -> n.Expr | None:
        """An argument as it is written."""
        if not isinstance(self.node, n.Call):
            return None
        written = [(self.keywords.get(name or ""), node) for name, node in self.node.keywords]
        if len(self.args) == len(self.node.args):
            written += zip(self.args, self.node.args, strict=True)
        found = next((node for given, node in written if value and given is value), None)
        return None if isinstance(found, n.Starred) else found

    def named(self) -> dict[str, Value]:
        return dict(zip(self.parameters, self.args, strict=False)) | self.keywords

    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]

    def site(self) -> Site:
        return self.run.flow.site(self.node)


def as_call(run: Run, name: str, call: Invocation) -> Call:
    return Call(run, name, call.node, call.args, call.keywords, call.open)
