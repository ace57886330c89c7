"""What one entry's run leaves for the others, as plain data without positions."""

from __future__ import annotations

import zlib
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

Tail = tuple[str, ...]
"""The known end of a path: `("models", "*_best.pkl")` for `f"{out}/models/{name}_best.pkl"`."""
AFTER_LOADING = "after loading"
"""For `Mistake.unless_scored`: any score, in a file that loads the model."""
FINAL_PART = "on a final part"
"""The same, on rows that are not called validation rows and did not pick a threshold."""
ANY_FINAL_PART = "a loaded model is scored on a final part"
"""The same for whichever model, since the way from a save to a load is often lost."""


class Save(NamedTuple):
    tail: Tail
    node: str | None
    """The value's id in the summary's graph; None if no reader could learn anything from it."""
    is_model: bool
    is_remedied: bool
    """Its rows were rebalanced, or its model was trained with a remedy."""
    call: str
    """The same for two entries that save through one line of a shared module."""
    assumes: tuple[str, ...]
    is_calibrated: bool = False


class Summary(NamedTuple):
    saves: tuple[Save, ...] = ()
    loads: tuple[Tail, ...] = ()
    graph: str = ""
    """The saved values with their whole history, as compressed JSON."""
    refutes: tuple[str, ...] = ()
    """What other runs may have assumed, in the terms of `Finding.assumes`, and this one saw."""


class Link(NamedTuple):
    """What another entry saved at a path that this one loads."""

    graph: str
    saves: tuple[Save, ...]


Links = Mapping[Tail, Link]


def packed(graph: str) -> str:
    """A graph repeats its paths and class names, so it packs well."""
    return b2a_base64(zlib.compress(graph.encode(), 1), newline=False).decode()


def unpacked(graph: str) -> str:
    return zlib.decompress(a2b_base64(graph)).decode() if graph else "{}"


def is_of_folder(tail: Tail) -> bool:
    """It stands for the copies that were put into a folder, and for no one file."""
    return tail[-1].endswith((".copies", " deep"))


def agreement(one: Tail, other: Tail) -> int:
    """How many names the ends of two paths share; 0 if they name different files."""
    if one[-1] != other[-1] and "*" not in one[-1] and "*" not in other[-1]:
        return 0
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    differing = (
        i for i, (a, b) in enumerate(pairs) if not (fnmatchcase(a, b) or fnmatchcase(b, a))
    )
    shared = next(differing, len(pairs))
    return shared if shared == len(pairs) or shared > 1 else 0
