"""Which saved models a load can mean, where its path leads to no one save.

Each model is also saved under a tail that no real file has: its class (an estimator's library),
its file's path and its sort. A load asks in the same terms.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from imblint.facts.summary import Tail, agreement

if TYPE_CHECKING:  # A check from the cache loads no parser.
    from imblint.facts.events import Model

UNSAVED: Tail = ("*.unsaved",)
"""The file of a network that was trained, and not seen to be saved."""
_MARK = "=."
_ESTIMATOR = f"{_MARK}estimator"
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])")
_VERSION = re.compile(r"(?<=[a-z])V\d+")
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
    is_written: bool
    same_words: bool
    """The names differ only as `lungs.h5` and `lungs_v2_best.h5` do."""
    shared_words: int
    shared_folders: int

    @property
    def is_clear(self) -> bool:
        return self.same_name or self.same_class or self.same_words


def sort_tail(model: Model, file: Tail, parts: Iterable[Model] = ()) -> Tail | None:
    """None for a regressor. A network's class is followed by those of its `parts`."""
    file = file or ("*",)
    if not model.is_network:
        is_regressor = model.classifies is False
        return None if is_regressor else (model.library or "", *file, _ESTIMATOR)
    if model.library == "keras":
        return "", *file, f"{_MARK}keras"
    inner = sorted({part.name for part in parts if part.name and part is not model})
    return " ".join([model.name, *inner]) if model.name else "", *file, f"{_MARK}network"


def is_sort(tail: Tail) -> bool:
    return len(tail) >= 3 and tail[-1].startswith(_MARK)


def words(name: str) -> set[str]:
    stem = _VERSION.sub("", name.rpartition(".")[0] or name)
    return set(re.findall(r"[^\W\d_]+", stem.lower())) - _SAY_NOTHING


def likeness(saved: Tail, loaded: Tail) -> Likeness | None:
    """`best.h5` may be a copy of `lungs.h5`, but `faces.h5` is another model."""
    if saved[-1] != loaded[-1] or not is_sort(saved):
        return None
    (classes, *folders, one, sort), (wanted, *other_folders, other, _) = saved, loaded
    same_class = sort != _ESTIMATOR and bool(wanted) and classes.partition(" ")[0] == wanted
    found = Likeness(
        not (_is_open(one) or _is_open(other)) and agreement((one,), (other,)) > 0,
        same_class,
        (one,) != UNSAVED,
        words(one) == words(other) != set(),
        len(words(one) & words(other)),
        sum(bool(words(folder)) for folder in set(folders) & set(other_folders)),
    )
    if found.shared_words and len(words(one) - words(other)) == len(words(other) - words(one)) == 1:
        return None  # `heart_disease.pkl` and `kidney_disease.pkl`
    if same_class:
        return found
    if _are_siblings(folders, other_folders):
        return None
    # Where the names agree the classes may differ, since an app often defines its own.
    if found.same_name or found.shared_words:
        return found
    return found if (_is_open(one) or not words(other)) and _may_hold(classes, wanted) else None


def _are_siblings(one: list[str], other: list[str]) -> bool:
    """`models/churn` and `models/spam` keep two models apart."""
    if len(one) < 2 or len(other) < 2 or one[-2] != other[-2]:
        return False
    here, there = words(one[-1]), words(other[-1])
    return bool(here and there) and here.isdisjoint(there)


def _may_hold(classes: str, wanted: str) -> bool:
    """Their names share a word, as `AutoModelForTagging` and `BertForTagging` do."""
    saved, asked = (words(_HUMP.sub(" ", name)) or {name} for name in (classes, wanted))
    return not (classes and wanted) or wanted in classes.split() or not saved.isdisjoint(asked)


def is_shown_remedied(found: Likeness, saves: Collection[tuple[object, bool]]) -> bool:
    """Of the likeliest saves, each given as its call and whether its model had a remedy.

    Any writer of the very file can be the last to run, and one call may save any of its models.
    Of other candidates, all must agree.
    """
    calls, remedied = {call for call, _ in saves}, [had for _, had in saves]
    is_any = found.same_name or len(calls) == 1
    return any(remedied) and (is_any or all(remedied))


def _is_open(name: str) -> bool:
    return name.startswith("*") and not words(name)
