"""What tells two configs apart, so that a program is not run again for one that adds nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from imblint.domain.knowledge import Knowledge
from imblint.flow.conditions import common
from imblint.flow.settings import origin_of
from imblint.libraries import named
from imblint.sources.configs import SUFFIXES, BadConfig, Node

Leaf = tuple[tuple[str, ...], object]
"""A setting: the keys that lead to it, and its value."""
_SIZE = "a size"
_MOST_KEYS_OF_A_PART = 8
"""In a larger file `name` names the run, and not a loss or a sampler."""


class Differences:
    def __init__(self, first: Knowledge) -> None:
        """`first` is the program's run with its usual config."""
        self._flow, self._configuration = first.flow, first.configuration
        self._switches = set(_switches_of_remedies(first))
        self._remedies: set[object] = set()
        self._code: set[object] = set()

    def essence(self, path: Path) -> frozenset[Leaf]:
        """Equal for two configs that differ only in what cannot change a finding."""
        kind = next(kind for kind, suffixes in SUFFIXES.items() if path.suffix in suffixes)
        group = (path.parent.name,)  # Hydra's `loss/focal.yaml`
        try:
            return frozenset(_leaves(self._configuration.read(path, kind), group))
        except BadConfig:
            return frozenset([(group, path)])

    def remedies(self, essence: frozenset[Leaf]) -> frozenset[Leaf]:
        return frozenset(filter(self._is_about_remedies, essence))

    def brings_more(self, essence: frozenset[Leaf]) -> bool:
        """Whether it has other remedies than each config before it, or names code that none did.

        Other settings seldom change a finding, since a run takes both ways at each test of one.
        """
        known = len(self._remedies) + len(self._code)
        self._remedies.add(self.remedies(essence))
        self._code.update(value for keys, value in essence if self._names_code(keys, value))
        return len(self._remedies) + len(self._code) > known

    def _is_about_remedies(self, leaf: Leaf) -> bool:
        keys, value = leaf
        if not value or value is _SIZE or "${" in str(value):
            return False
        words = [str(word).lower() for word in (*keys, value)]
        return keys[-1] in self._switches or (
            any(named("configs", "remedy", word) for word in words)
            and not any(named("configs", "other", word) for word in words)
        )

    def _names_code(self, keys: tuple[str, ...], value: object) -> bool:
        """`_target_: src.data.Scans`."""
        if not (isinstance(value, str) and named("configs", "code", keys[-1])):
            return False
        return bool(self._flow.workspace.find_module(self._flow.entry, value.partition(".")[0], 0))


def _switches_of_remedies(run: Knowledge) -> Iterator[object]:
    """The keys that the program must test to reach a remedy, whatever their names."""
    ways = defaultdict(list)
    for site in (remedy.site for remedy in (*run.facts.rebalances, *run.facts.weightings)):
        ways[site.place].append(site.when)
    for assumption in {one for found in ways.values() for one in reduce(common, found)}:
        if assumption.holds and (origin := origin_of(assumption)):
            yield from origin.keys[-1:]
            yield getattr(assumption.subject, "key", None)  # if this config leaves it out


def _leaves(node: Node, keys: tuple[str, ...]) -> Iterator[Leaf]:
    value = node.value
    if isinstance(value, dict | list) and value:
        is_whole = not node.keys and len(value) > _MOST_KEYS_OF_A_PART
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not (is_whole and name == "name"):
                yield from _leaves(item, (*keys, str(name)))
        return
    key = next((key for key in reversed(keys) if not key.isdecimal()), "").lower()
    if isinstance(value, dict | list) or (
        type(value) is str and named("configs", "incidental", key)
    ):
        value = None
    is_size = isinstance(value, int | float) and value > 0 and value != 1
    yield keys, _SIZE if is_size and not named("configs", "telling", key) else value
