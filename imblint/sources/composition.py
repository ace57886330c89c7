"""Compose a Hydra config from its defaults lists."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

from imblint.sources.configs import Budget, Node, text_of
from imblint.sources.interpolation import merged, nested

_HEADER = re.compile(r"\s*#\s*@package\s+(\S+)")
"""Below any other comment, Hydra ignores it."""
_SELF = "_self_"
_MOST_PASSES = 4


class _Default(NamedTuple):
    """One item of a defaults list: `- override /loss@model.loss: focal`."""

    group: str
    """From the top of the config folder."""
    written: str
    """The group, as the item spells it."""
    package: str | None
    options: list[str]
    is_override: bool
    is_group: bool


class Composition:
    """`load` gives the file for a name such as `model/resnet`, or None if there is none.

    `chosen` is what a command line would add: `{"model": ["vit"]}` for `model=vit`.
    """

    def __init__(self, load: Callable[[str], Node | None], chosen: dict[str, list[str]]) -> None:
        self._load = load
        self._chosen = chosen
        self._overrides: dict[str, list[str]] = {}
        self._budget = Budget()
        self.groups: dict[str, list[str]] = {}
        """Each group that a defaults list names, with the options that it ended up with."""

    def config(self, name: str) -> Node | None:
        # An override stands after the item that it changes, often in another file.
        for _ in range(_MOST_PASSES):
            known, self.groups = dict(self._overrides), {}
            parts = list(self._parts(name, [], False, 0))
            for group in self._chosen.keys() - self.groups.keys():  # `+experiment=focal`
                for option in self._chosen[group]:
                    parts += self._parts(f"{group}/{option}", group.split("/"), False, 1)
            if known == self._overrides:
                break
        return reduce(merged, parts) if parts else None

    def _parts(self, name: str, package: list[str], is_placed: bool, depth: int) -> Iterator[Node]:
        self._budget.spend(depth)
        node = self._load(name)
        if node is None or not isinstance(node.value, dict):
            return
        if not is_placed and (header := _HEADER.match(text_of(node.path)[:1000])):
            package = _package([], header[1].replace("_group_", posixpath.dirname(name)))
        listed = node.get("defaults")
        items = listed.value if listed and isinstance(listed.value, list) else []
        own = nested(
            node.holding({k: v for k, v in node.value.items() if k != "defaults"}), package
        )
        for item in items:
            if item.value == _SELF:
                yield own
            elif default := _default(item, posixpath.dirname(name)):
                yield from self._included(default, package, depth + 1)
        if all(item.value != _SELF for item in items):
            yield own

    def _included(self, default: _Default, around: list[str], depth: int) -> Iterator[Node]:
        group, options = default.group, default.options
        key = group if default.package is None else f"{group}@{default.package}"
        if default.is_override:
            self._overrides[key] = options
            return
        if default.is_group:
            options = self._chosen.get(group) or self._overrides.get(key, options)
            self.groups[group] = options
        is_placed = default.package is not None
        package = _package(around, default.written if default.package is None else default.package)
        for option in options:
            option = re.sub(r"\$\{([\w/]+)\}", lambda m: "".join(self.groups.get(m[1], ())), option)
            yield from self._parts(posixpath.join(group, option), package, is_placed, depth)


def _default(item: Node, folder: str) -> _Default | None:
    if isinstance(item.value, str):
        path, placed, package = item.value.partition("@")
        written, option = posixpath.split(path)
        words, options = [], [option]
    elif isinstance(item.value, dict) and len(item.value) == 1:
        [(key, given)] = item.value.items()
        *words, path = str(key).split() or [""]
        written, placed, package = path.partition("@")
        listed = given.value if isinstance(given.value, list) else [given]
        options = [str(one.value) for one in listed if isinstance(one.value, str | int | float)]
    else:
        return None
    group = posixpath.normpath(posixpath.join("/", folder, written)).strip("/")
    is_group = isinstance(item.value, dict)
    return _Default(
        group, written, package if placed else None, options, "override" in words, is_group
    )


def _package(around: list[str], written: str) -> list[str]:
    keys = list(around)
    for key in re.findall(r"[^./]+", written):
        keys = [] if key == "_global_" else keys if key == "_here_" else [*keys, key]
    return keys
