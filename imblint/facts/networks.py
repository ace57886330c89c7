"""What is known of a network's last layers, of its loss, and of the loops over its batches."""

from __future__ import annotations

from typing import Literal

from imblint.core.record import record
from imblint.flow.site import Site

Squash = Literal["sigmoid", "softmax"]


@record
class Head:
    """The last steps that made an output. It is dropped once anything else is done to that."""

    layer: Site | None = None
    """The dense layer that gives the output its columns."""
    width: int | None = None
    squashed: Site | None = None
    squash: Squash | None = None
    of_many_rows: bool = False
    """The network got a whole array, so one element of its output is one row."""


@record
class BatchLoop:
    trains: bool = False
    named_held_out: bool = False
    words: tuple[str, ...] = ()
    """The names in what it loops over."""
    built_in: tuple[str, ...] = ()
    """The functions that made the loaders that it may loop over."""


@record
class Entropy:
    """One application of torch's cross-entropy."""

    site: Site
    criterion: Site
    """Where it got its options: its constructor, or `site` for a function."""
    name: str
    takes_logits: bool
    squashed: Head | None = None
    """Its input is the output of a sigmoid or softmax."""
    by_default: bool = False
    """No test or other setting is needed for that to happen."""
    weight: Literal["one number", "class pair"] | None = None
    """A binary loss's `weight`, where it is the same for every example."""
    weight_site: Site | None = None
    raises_positives: bool = False
    """As `pos_weight`, that number would favour class 1."""
    trained: bool = False
    trained_alone: bool = False
    """It reaches `backward` with nothing added to it."""
    model: object = None


@record
class Alpha:
    """A number that multiplies every example of a loss."""

    site: Site
    name: str
    value: float
    entropy: Site | None = None
    """The cross-entropy that the loss is built on."""
    picking: bool = False
    """It met an unknown factor: the one-hot labels, if a sum over the classes follows."""


@record
class SingleArgmax:
    site: Site
    head: Head
    may_pool: bool
    """Its axis may be one of steps or instances, unless the result is scored as labels."""


def only_tempers(weights: dict[str, float] | None) -> bool:
    """A focal alpha of 0.25 lowers class 1, which the focusing has raised. It is no remedy."""
    return (
        weights is not None and weights.keys() == {"0", "1"} and weights["1"] <= weights["0"] <= 1
    )
