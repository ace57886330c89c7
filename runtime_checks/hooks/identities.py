"""Notes about the user's objects that neither keep them alive nor outlive them."""

from __future__ import annotations

import weakref
from typing import Generic, TypeVar

Note = TypeVar("Note")


class ByIdentity(Generic[Note]):
    """A `WeakKeyDictionary` that goes by identity: some models define `==` and have no hash.

    A bare `id()` will not do, as Python gives a dead object's id to the next one.
    """

    def __init__(self) -> None:
        self._notes: dict[int, tuple[Note, object]] = {}

    def get(self, owner: object) -> Note | None:
        entry = self._notes.get(id(owner))
        return entry[0] if entry else None

    def set(self, owner: object, note: Note) -> Note:
        key, notes = id(owner), self._notes
        try:
            reference = weakref.ref(owner, lambda _: notes.pop(key, None))
        except TypeError:  # A list, which cannot tell of its end.
            reference = None
        notes[key] = note, reference
        return note
