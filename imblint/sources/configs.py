"""Read a YAML, JSON, TOML or INI file as plain data. Nothing in it is ever executed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from imblint.core.findings import Span
from imblint.core.paths import stamp

Format = Literal["yaml", "json", "toml", "ini"]
SUFFIXES: dict[Format, tuple[str, ...]] = {
    "yaml": (".yaml", ".yml"),
    "json": (".json",),
    "toml": (".toml",),
    "ini": (".ini", ".cfg", ".conf"),
}
ALL_SUFFIXES = tuple(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
MOST_FILES = 2_000
"""In one project."""
MOST_BYTES = 256_000
MOST_VALUES = 10_000
"""Each use of an alias or an interpolation counts anew."""
MOST_DEPTH = 32
_PLAIN_TAGS = ("null", "bool", "int", "float", "str")


class BadConfig(ValueError):
    """Why a config cannot be used."""


class Node(NamedTuple):
    """A value, and where it is written."""

    value: Any
    """A scalar, a list or dict of nodes, or `...` for what only running code could give."""
    path: str
    keys: tuple[str, ...] = ()
    line: int | None = None
    """Only YAML's parser tells it."""

    def get(self, key: object) -> Node | None:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def holding(self, value: Any) -> Node:
        return self._replace(value=value)

    def span(self) -> Span:
        """The line of its key."""
        text, start = text_of(self.path), 0
        for key in () if self.line else self.keys:
            written = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*[:=\].]""", re.IGNORECASE)
            start = found.start() if (found := written.search(text, start)) else start
        number = self.line or text.count("\n", 0, start) + 1
        line = "".join(text.split("\n")[number - 1 : number]).partition(" #")[0].rstrip()
        return Span(
            self.path, None, number, len(line) - len(line.lstrip()) + 1, number, len(line) + 1
        )


class Budget:
    """Stops a config that nests or repeats itself without end."""

    def __init__(self) -> None:
        self._left = MOST_VALUES

    def spend(self, depth: int) -> None:
        self._left -= 1
        if depth > MOST_DEPTH:
            raise BadConfig(f"it refers to itself, or nests more than {MOST_DEPTH} deep")
        if self._left < 0:
            raise BadConfig(f"it expands to more than {MOST_VALUES:,} values")


def text_of(path: str) -> str:
    return Path(path).read_text("utf-8-sig", "replace")


def read(path: Path, kind: Format) -> Node:
    """Raises `BadConfig`."""
    found = _read(str(path), kind, str(stamp(str(path))))
    if isinstance(found, str):
        raise BadConfig(found)
    return found


@lru_cache(maxsize=MOST_FILES)  # With fewer, a search through them all would parse each anew.
def _read(path: str, kind: Format, version: str) -> Node | str:
    try:
        if os.path.getsize(path) > MOST_BYTES:
            return f"it is larger than {MOST_BYTES // 1000} KB"
        text = text_of(path)
        if kind == "yaml":
            return _yaml(text, path)
        return _plain(_PARSERS[kind](text), Node(None, path), Budget())
    except RecursionError:
        return f"it nests more than {MOST_DEPTH} deep"
    except (OSError, ValueError) as error:
        return " ".join(str(error).split())[:200]


def keys_in(path: Path, kind: Format) -> frozenset[str]:
    """At any depth, in lower case."""
    return _keys_in(str(path), kind, str(stamp(str(path))))


@lru_cache(maxsize=MOST_FILES)
def _keys_in(path: str, kind: Format, version: str) -> frozenset[str]:
    found = _read(path, kind, version)
    return frozenset(_keys(found) if isinstance(found, Node) else ())


def _keys(node: Node) -> Iterator[str]:
    for key, item in node.value.items() if isinstance(node.value, dict) else ():
        yield str(key).lower()
        yield from _keys(item)


def _plain(value: Any, place: Node, budget: Budget, depth: int = 0) -> Node:
    budget.spend(depth)
    if isinstance(value, list):
        return place.holding([_plain(item, place, budget, depth + 1) for item in value])
    if isinstance(value, dict):
        return place.holding(
            {
                key: _plain(item, Node(None, place.path, (*place.keys, key)), budget, depth + 1)
                for key, item in value.items()
            }
        )
    return place.holding(value if isinstance(value, str | int | float | None) else ...)


def _json(text: str) -> Any:
    import json

    return json.loads(text)


def _toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


def _ini(text: str) -> Any:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise BadConfig(error) from None
    if len(parser) * len(parser.defaults()) > MOST_VALUES:
        raise BadConfig(f"it expands to more than {MOST_VALUES:,} values")
    return {
        name: {key: ... if re.search(r"%\(|\$\{", v) else v for key, v in section.items()}
        for name, section in parser.items()
    }


_PARSERS = {"json": _json, "toml": _toml, "ini": _ini}


def _yaml(text: str, path: str) -> Node:
    import yaml

    kind = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        depth, budget = 0, Budget()
        for event in yaml.parse(text, kind):  # Composing recurses in C, where depth is fatal.
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.CollectionStartEvent):
                budget.spend(depth)
        loader = kind(text)
        root, top = loader.get_single_node(), Node(None, path, (), 1)
        return _Yaml(loader).node(root, top, 0) if root else top
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BadConfig(f"{where}{error.problem}") from None
    except (yaml.YAMLError, LookupError) as error:
        raise BadConfig(error) from None


class _Yaml:
    def __init__(self, loader: Any) -> None:
        self._loader = loader
        self._budget = Budget()

    def node(self, node: Any, place: Node, depth: int) -> Node:
        self._budget.spend(depth)
        tag = node.tag.removeprefix("tag:yaml.org,2002:")
        if node.id == "sequence" and tag in ("seq", "python/tuple"):
            return place.holding([self.node(item, place, depth + 1) for item in node.value])
        if node.id == "mapping" and tag == "map":
            return place.holding(self._pairs(node.value, place, depth + 1))
        is_plain = node.id == "scalar" and tag in _PLAIN_TAGS
        return place.holding(self._loader.construct_object(node) if is_plain else ...)

    def _pairs(self, pairs: Iterable[Any], place: Node, depth: int) -> dict[object, Node]:
        merged: dict[object, Node] = {}
        own: dict[object, Node] = {}
        for key, value in pairs:
            if key.tag.endswith(":merge"):
                source = self.node(value, place, depth)
                for part in source.value if isinstance(source.value, list) else [source]:
                    merged = {**part.value, **merged} if isinstance(part.value, dict) else merged
            elif key.id == "scalar":
                name = self.node(key, place, depth).value
                inner = Node(None, place.path, (*place.keys, str(name)), key.start_mark.line + 1)
                own[name] = self.node(value, inner, depth)
        return merged | own
