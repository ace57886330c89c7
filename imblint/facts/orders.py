"""Values for each class that do not stand in the order of the labels."""

from __future__ import annotations

from typing import Literal

from imblint.core.record import record
from imblint.facts.rows import Labels
from imblint.flow.site import Site


@record
class Order:
    site: Site
    by: Literal["frequency", "first appearance"]
    labels: Labels
    rising: bool = False

    @property
    def call(self) -> str:
        """The method that gives this order."""
        return getattr(getattr(self.site.node, "func", None), "name", "")


@record
class ReadByPosition:
    """The value at position `i` is taken for that of class `i`."""

    site: Site
    order: Order
