"""What is known of one target's class balance."""

from __future__ import annotations

from imblint.core.record import record
from imblint.facts.counts import Counts
from imblint.flow.site import Site


@record
class Balance:
    state: str
    """`skewed`, `balanced` or `unknown`."""
    known_from: str = ""
    counts: Counts | None = None
    column: str | None = None
    site: Site | None = None
    """Where the evidence stands in the code."""
    labels_hold: bool = False
    """The counts' labels are still those that the model sees."""

    is_guess: bool = False
    rare_rows_in_part: float | None = None
    """Where only one part of a split was counted."""

    @property
    def rare_share(self) -> float | None:
        return min(self.counts.values) / sum(self.counts.values) if self.counts else None

    @property
    def rare_rows(self) -> float | None:
        return min(self.counts.values) if self.counts and not self.counts.are_shares else None

    @property
    def least_rare_rows(self) -> float | None:
        """The rarest class has at least so many."""
        return self.rare_rows or self.rare_rows_in_part

    @property
    def floor(self) -> float | None:
        """The accuracy of a constant answer."""
        return max(self.counts.values) / sum(self.counts.values) if self.counts else None

    @property
    def majority(self) -> str | None:
        if not self.counts or not self.labels_hold:
            return None
        return self.counts.labels[self.counts.values.index(max(self.counts.values))]

    def describe(self) -> str:
        target = f"`{self.column}`" if self.column else "the target"
        if self.rare_share is None:
            return f"{target} is skewed ({self.known_from})"
        of = f" of {target}" if self.column else ""
        return f"the rare class{of} is {percent(self.rare_share)} of the rows"


def percent(share: float) -> str:
    digits = 2 if share < 0.01 or share > 0.999 else 1
    return f"{100 * share:.{digits}f}".rstrip("0").rstrip(".") + "%"
