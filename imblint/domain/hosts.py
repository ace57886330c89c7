"""What the program has handed to frameworks that will call it back."""

from __future__ import annotations

from imblint.core.record import record
from imblint.flow.site import Site
from imblint.flow.values import Thing, Unknown, Value
from imblint.syntax import nodes as n


@record
class Dependency(Thing):
    """`Depends(provider)`, whose provider runs only when a request comes."""

    provider: Value | None


@record
class Step(Thing):
    """A function of a pipeline, with the names of the data sets that it takes and gives."""

    function: Value
    inputs: dict[int | str, str | None]
    """By position or parameter."""
    outputs: dict[object, str | None]
    """By the place in its result; `None` stands for all of it."""
    node: n.Expr
    statement: n.Stmt


class Hosts:
    def __init__(self) -> None:
        self.app: Unknown | None = None
        """The web application."""
        self.is_own_app = False
        """The entry itself makes it, and so runs the routes of its other modules too."""
        self.lifespan: tuple[Value, Site] | None = None
        """It has yet to run, and was handed over there."""
        self.handlers: list[tuple[Value, Site, bool]] = []
        """Those of a page that have yet to run, and whether each is a service's route."""
        self.request = Unknown()
        self.request.is_input = True
        self.provided: dict[Value, Value] = {}
        """What each dependency's provider gave."""
        self.unset: dict[object, Value] = {}
        """What each key of a page's session gives where this run has not stored it."""
        self.steps: list[Step] = []
        """Those that have yet to run."""
        self.data_sets: dict[str, Value] = {}
        self.assets: set[n.Stmt] = set()
        """The definitions that were searched for a decorator that makes them steps."""
        self.futures: set[Value] = set()
        """The results of tasks that were submitted."""
