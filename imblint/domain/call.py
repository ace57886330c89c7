"""A call of a library's function or method, as an effect sees it."""

from __future__ import annotations

from typing import Any

from imblint.core.record import record
from imblint.domain.run import Run
from imblint.flow.domain import Invocation
from imblint.flow.site import Site
from imblint.flow.values import Value, constant, is_none
from imblint.syntax import nodes as n


@record
class Call:
    run: Run
    name: str
    """The last part of the dotted name."""
    node: n.Expr
    args: list[Value]
    keywords: dict[str, Value]
    open: bool
    parameters: tuple[str, ...] = ()
    dotted: str = ""

    def get(self, *names: str) -> Value | None:
        """The argument for the first of these parameters that is given and is not None."""
        for name in names:
            value = self.keywords.get(name)
            if value is None and name in self.parameters:
                position = self.parameters.index(name)
                value = self.args[position] if position < len(self.args) else None
            if not is_none(value):
                return value
        return None

    def constant(self, name: str, default: Any = None) -> Any:
        """A constant argument or a flag's default; `...` if it cannot be seen."""
        value = self.get(name)
        if value is None:
            return ... if self.open else default
        known = constant(value)
        return ... if known is None else known

    def named(self) -> dict[str, Value]:
        return dict(zip(self.parameters, self.args, strict=False)) | self.keywords

    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]

    def site(self) -> Site:
        return self.run.flow.site(self.node)


def as_call(run: Run, name: str, call: Invocation) -> Call:
    return Call(run, name, call.node, call.args, call.keywords, call.open)
