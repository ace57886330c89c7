"""Which saved models a load can mean, where its path leads to no one save.

Each model is also saved under a tail that no real file has: its class, its file's name and its
sort. A load asks in the same terms.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from imblint.facts.summary import Tail, agreement

if TYPE_CHECKING:  # A check from the cache loads no parser.
    from imblint.facts.events import Model

_MARK = "=."
_SAY_NOTHING = frozenset({
    "model", "models", "best", "final", "last", "latest", "trained", "saved", "my", "weights",
    "checkpoint", "checkpoints", "ckpt", "classifier", "clf", "pipeline", "net", "epoch", "fold",
    "state", "dict", "output", "outputs", "results", "v",
})  # fmt: skip
"""Words that do not tell one model's file from another's."""


class Likeness(NamedTuple):
    """The greater, the likelier that a save is the one meant."""

    same_name: bool
    same_class: bool
    shared_words: int

    @property
    def is_clear(self) -> bool:
        return self.same_name or self.same_class


def sort_tail(model: Model, file: Tail) -> Tail | None:
    """None for a regressor."""
    name = file[-1] if file else "*"
    if not model.is_network:
        return None if model.classifies is False else ("", name, f"{_MARK}estimator")
    if model.library == "keras":
        return "", name, f"{_MARK}keras"
    return model.name or "", name, f"{_MARK}network"


def is_sort(tail: Tail) -> bool:
    return len(tail) == 3 and tail[-1].startswith(_MARK)


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", (name.rpartition(".")[0] or name).lower())) - _SAY_NOTHING


def likeness(saved: Tail, loaded: Tail) -> Likeness | None:
    """`best.h5` may be a copy of `lungs.h5`, but `faces.h5` is another model."""
    if saved[-1] != loaded[-1] or not is_sort(saved):
        return None
    (one_class, one, _), (other_class, other, _) = saved, loaded
    same_name = not (_is_open(one) or _is_open(other)) and agreement((one,), (other,)) > 0
    same_class = bool(one_class) and one_class == other_class
    shared = words(one) & words(other)
    # The classes may differ: an app defines its own, or loads just the one inside a trained module.
    if same_name or same_class or shared or not words(one) or not words(other):
        return Likeness(same_name, same_class, len(shared))
    return None


def is_shown_remedied(
    found: Likeness, loaded: Tail, saves: Collection[tuple[object, bool]]
) -> bool:
    """Of the likeliest saves, each given as its call and whether its model had a remedy.

    Any writer of the very file can be the last to run, any checkpoint of the class can be picked,
    and one call may save any of its models. Of other candidates, all must agree.
    """
    calls, remedied = {call for call, _ in saves}, [had for _, had in saves]
    is_any = found.same_name or (found.same_class and _is_open(loaded[1])) or len(calls) == 1
    return any(remedied) and (is_any or all(remedied))


def _is_open(name: str) -> bool:
    return name.startswith("*") and not words(name)
