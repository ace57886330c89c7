"""A moment of the abstract run: where something happened, and under which conditions."""

from __future__ import annotations

from pathlib import Path

from imblint.core.findings import Span
from imblint.core.record import changed, record
from imblint.flow.conditions import Condition
from imblint.syntax import nodes as n
from imblint.syntax import positions
from imblint.syntax.places import Place, place_of

_LONGEST_QUOTE = 40


@record
class Site:
    __slots__ = ("__dict__", "_place")  # Outside `__dict__`, it is neither copied nor saved.

    node: n.Expr
    statement: n.Stmt
    when: Condition
    order: int
    entry: Path
    """The file being run."""
    cell: int | None
    """The notebook cell being run, which may have called into another."""
    root: str | None
    """The function being checked on its own, if any."""
    loops: tuple[object, ...]
    """A token for each pass of a loop that is under way."""

    calls: tuple[tuple[n.Expr, n.Stmt], ...]
    """The calls that led here, outermost first."""

    @property
    def place(self) -> Place:
        """Equal for the same spot in the code, in any run."""
        if not hasattr(self, "_place"):
            self._place = place_of(self.node, self.statement)
        return self._place

    @property
    def address(self) -> tuple[Place, ...]:
        """Its place, then those of its `calls`. `places.resolve` gives the nodes back."""
        return self.place, *(place_of(*call) for call in self.calls)

    @property
    def offsets(self) -> tuple[int, int]:
        """Where it lies in its cell's code."""
        return positions.offsets(self.node, self.statement.line)

    @property
    def span(self) -> Span:
        return self.statement.line.block.span(*self.offsets)

    def caller(self, depth: int) -> Site | None:
        """One of `calls`, by its position."""
        if not self.calls:
            return None
        node, statement = self.calls[depth]
        return changed(self, node=node, statement=statement, calls=())

    def quote(self, node: n.Expr | None, otherwise: str) -> str:
        """A short expression of this statement in backticks, in the user's own words."""
        text = n.dotted(node) or (positions.text(node) if node else None)
        if not text or len(text) > _LONGEST_QUOTE or "\n" in text:
            return otherwise
        return f"`{text}`"

    def argument(self, position: int, keyword: str, otherwise: str) -> str:
        """An argument of this call, quoted."""
        if not isinstance(self.node, n.Call):
            return otherwise
        by_position = self.node.args[position] if position < len(self.node.args) else None
        return self.quote(dict(self.node.keywords).get(keyword, by_position), otherwise)

    def receiver(self, otherwise: str) -> str:
        """The object whose method this calls, unquoted."""
        function = getattr(self.node, "func", None)
        return (
            n.dotted(function.value) or otherwise
            if isinstance(function, n.Attribute)
            else otherwise
        )

    def written(self, position: int, keyword: str, otherwise: str) -> str:
        """An argument of this call, unquoted, for use inside suggested code."""
        return self.argument(position, keyword, otherwise).strip("`")

    def mentions(self, function: str | tuple[str, ...]) -> bool:
        """Whether this is a call written with that name."""
        return isinstance(self.node, n.Call) and (n.dotted(self.node.func) or "").endswith(function)

    def assigned(self) -> list[n.Expr]:
        """What this expression's result is assigned to."""
        statement = self.statement
        if isinstance(statement, n.Assign) and statement.value is self.node and statement.targets:
            target = statement.targets[0]
            return target.items if isinstance(target, n.Collection) else [target]
        return []

    def result(self, otherwise: str, position: int = 0) -> str:
        targets = self.assigned()
        return self.quote(targets[position], otherwise) if position < len(targets) else otherwise
