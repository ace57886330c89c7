"""What one run saves for other entries, and what it loads from them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from imblint.core.record import record
from imblint.facts.events import Counted, Fit, Model, Weighting
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance, Split
from imblint.facts.summary import Links, Tail
from imblint.flow.machine import Flow
from imblint.flow.site import Site
from imblint.flow.values import Value

if TYPE_CHECKING:
    from imblint.domain.freezing import Freezer


@record
class Saved:
    tail: Tail
    site: Site
    value: Value
    counted: list[Counted]
    """The writer's counts of classes, whose printed output is evidence for a reader too."""


class Exchange:
    def __init__(self, facts: Facts, chosen_configs: Mapping[object, Path]) -> None:
        self.links: Links = {}
        self.saved: list[Saved] = []
        self.nameless: list[Value] = []
        """What was saved at a path that could not be resolved."""
        self.by_sort: dict[tuple[Tail, Model], Saved] = {}
        """The saved models once more, for readers whose paths cannot be compared."""
        self.loads: set[Tail] = set()
        """The paths that were read, and not written by this run."""
        self.frozen: Freezer | None = None
        self._facts = facts
        self._chosen_configs = chosen_configs

    def freezer(self, flow: Flow) -> Freezer:
        if self.frozen is None:
            from imblint.domain.freezing import Freezer

            self.frozen = Freezer(flow, self._adopt, ascii([*self._chosen_configs.values()]))
        return self.frozen

    def received(self, flow: Flow, tail: Tail) -> list[Saved]:
        """What another entry saved at this path, as far as the project has linked it yet."""
        self.loads.add(tail)
        graph, saves = self.links.get(tail, ("", ()))
        return [self.freezer(flow).thaw(graph, save.node) for save in saves if save.node]

    def _adopt(self, thawed: object) -> None:
        """What was done to a loaded value before it was saved is a fact of this run too."""
        facts = self._facts
        if isinstance(thawed, Split):
            facts.splits.append(thawed)
        elif isinstance(thawed, Rebalance):
            facts.rebalances.append(thawed)
        elif isinstance(thawed, Fit):
            facts.fits.append(thawed)
        elif isinstance(thawed, Weighting):
            facts.weightings.append(thawed)
        elif isinstance(thawed, Counted):
            facts.counted.append(thawed)
