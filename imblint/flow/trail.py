"""The writes of each arm of a branch: undone when the arm ends, merged when the branch does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from imblint.flow.conditions import Condition
from imblint.flow.values import NONE, Entries, Value, needed

Writes = dict[tuple[int, object], tuple[dict[Any, Any], int, Any]]
"""By the identity of a dict and a key: that dict, the arm that it was made in, and a value."""
Arm = tuple[int, Writes, "Arm | None"]
"""Its number, which is 0 outside every branch, the values that it has overwritten, and the arm
around it. The body of a called function is an arm too."""
_UNSET = object()


class Trail:
    def __init__(self, join: Callable[[Sequence[tuple[Condition, Value]]], Value]) -> None:
        self.arms = 0
        """How many have begun."""
        self._arm: Arm = 0, {}, None
        self._join = join

    def write(self, slots: dict[Any, Any], key: object, value: object, made_in: int) -> None:
        number, overwritten, _ = self._arm
        if made_in < number and (place := (id(slots), key)) not in overwritten:
            overwritten[place] = slots, made_in, slots.get(key, _UNSET)
        slots[key] = value

    def suspend(self) -> Arm:
        """Until `resume`, writes are for good."""
        outer, self._arm = self._arm, (0, {}, None)
        return outer

    def resume(self, arm: Arm) -> None:
        self._arm = arm

    def begin(self) -> Arm:
        """Start an arm. Gives the one around it, for `undo`."""
        self.arms += 1
        outer, self._arm = self._arm, (self.arms, {}, self._arm)
        return outer

    def undo(self, outer: Arm) -> Writes:
        """End the arm and put back what it overwrote. Gives what it wrote."""
        writes, self._arm = self._arm[1], outer
        for place, (slots, made_in, old) in writes.items():
            writes[place] = slots, made_in, slots[place[1]]
            if old is _UNSET:
                del slots[place[1]]
            else:
                slots[place[1]] = old
        return writes

    def since(self, first: int) -> Writes:
        """What the arms from number `first` on have written so far, to objects older than it."""
        found: Writes = {}
        arm: Arm | None = self._arm
        while arm and arm[0] >= first:
            _, overwritten, arm = arm
            for place, (slots, made_in, _) in overwritten.items():
                if made_in < first:
                    found[place] = slots, made_in, slots[place[1]]
        return found

    def keep(self, writes: Writes) -> None:
        for (_, key), (slots, made_in, value) in writes.items():
            self.write(slots, key, value, made_in)

    def merge(self, arms: Sequence[tuple[Condition, Writes]], only_writers: bool = False) -> None:
        """Give each slot that an arm wrote what it holds after any of the arms.

        Values become a choice, dicts of them a choice for each key, lists and tuples hold the
        items of every arm, a bool is true if it is in every arm, and anything else is the last
        arm's.
        """
        places: Writes = {}
        for _, writes in arms:
            places.update(writes)
        for place, (slots, made_in, _) in places.items():
            before = slots.get(place[1], NONE if isinstance(slots, Entries) else None)
            options = []
            for condition, writes in arms:
                value = writes[place][2] if place in writes else None if only_writers else before
                if value is not None:
                    options.append((condition, needed(value)))
            if options:
                self.write(slots, place[1], self._merged(options, before), made_in)

    def _merged(self, options: list[tuple[Condition, Any]], before: Any) -> object:
        first = options[0][1]
        if len(options) == 1:
            return first
        if isinstance(first, Value):
            return self._join(options)
        if isinstance(first, dict) and all(_holds_values(each) for _, each in options):
            keys = dict.fromkeys(key for _, each in options for key in each)
            return {k: self._join([(c, each.get(k, NONE)) for c, each in options]) for k in keys}
        if isinstance(first, bool):
            return all(value for _, value in options)
        if type(first) not in (list, tuple):
            return next((value for _, value in reversed(options) if value is not before), before)
        same_places = all(len(items) == len(before) for _, items in options)
        if same_places and all(isinstance(item, Value) for item in first):
            return type(first)(
                self._join([(c, items[place]) for c, items in options])
                for place in range(len(first))
            )
        held = set(map(id, first))
        more = {id(item): item for _, items in options for item in items if id(item) not in held}
        return type(first)([*first, *more.values()])


def _holds_values(mapping: dict[object, object]) -> bool:
    return all(isinstance(item, Value) for item in mapping.values())
