"""Confusion matrices, the figures that are taken from them, and what the code calls those."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from imblint.core.record import record
from imblint.facts.rows import Labels
from imblint.flow.site import Site

Sum = tuple[float, ...]
"""How often each cell of a two-class matrix is added, in the order of `ravel()`."""
CELLS = ("tn", "fp", "fn", "tp")
AS_IT_IS, TRANSPOSED, CLASSES_SWAPPED = (0, 1, 2, 3), (0, 2, 1, 3), (3, 2, 1, 0)


class Figure(NamedTuple):
    """A sum of cells, or a ratio of two sums."""

    top: Sum
    bottom: Sum | None = None

    def rearranged(self, order: Sequence[int]) -> Figure:
        return Figure(*(part and tuple(part[i] for i in order) for part in self))  # type: ignore[arg-type]


def cells(*names: str) -> Sum:
    return tuple(float(cell in names) for cell in CELLS)


FIGURES = {cell: Figure(cells(cell)) for cell in CELLS} | {
    name: Figure(cells(top), cells(top, other))
    for name, top, other in (
        ("recall", "tp", "fn"),
        ("specificity", "tn", "fp"),
        ("precision", "tp", "fp"),
        ("negative predictive value", "tn", "fn"),
        ("false positive rate", "fp", "tn"),
        ("false negative rate", "fn", "tp"),
        ("false discovery rate", "fp", "tp"),
        ("false omission rate", "fn", "tn"),
    )
}
"""With true classes in the rows, and the positive class second."""


@record
class Reading:
    """`tp = matrix[0, 0]`: a figure gets a name that says what it is."""

    site: Site
    name: str
    """A key of `FIGURES`."""
    figure: Figure
    of_each_class: bool
    """It is computed for every class alike, and `figure` is the second one's."""
    qualified: bool
    """The name has more words, which may name a class: `recall_healthy`."""


@record
class Matrix:
    site: Site
    truth: Labels | None
    transposed: bool | None
    """Its rows are the predictions. None if the two arguments cannot be told apart."""
    position_of_one: int | None
    """Where class 1 stands, as far as `labels=` tells."""
    readings: list[Reading]
    results: list[Figure]
    """The ratios that were kept, and all that was shown or returned."""
