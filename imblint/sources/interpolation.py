"""OmegaConf's merging and its `${a.b}` interpolation, on configs as they were read."""

from __future__ import annotations

import re
from functools import reduce

from imblint.sources.configs import BadConfig, Budget, Node

_INNERMOST = re.compile(r"(?<!\\)\$\{([^${}]*)\}")
_MISSING = "???"
_LONGEST = 1_000
_MOST_STEPS = 50
GAP = "\0"
"""Stands in a string for a part that only running code could give."""

Keys = tuple[object, ...]


def merged(base: Node, other: Node) -> Node:
    """Mappings merge key by key. Anything else, a list too, is replaced, but not by `???`."""
    if not (isinstance(base.value, dict) and isinstance(other.value, dict)):
        return base if other.value == _MISSING else other
    both = {k: merged(base.value[k], v) if k in base.value else v for k, v in other.value.items()}
    return other.holding(base.value | both)


def resolved(root: Node) -> Node:
    """Raises `BadConfig` for a cycle. Of the resolvers, only `oc.env`'s default is read."""
    return _Resolver(root).node(root, (), 0)


class _Resolver:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._budget = Budget()

    def node(self, node: Node, keys: Keys, depth: int) -> Node:
        self._budget.spend(depth)
        value = node.value
        if isinstance(value, dict):
            return node.holding({k: self.node(v, (*keys, k), depth + 1) for k, v in value.items()})
        if isinstance(value, list):
            return node.holding([self.node(v, (*keys, i), depth + 1) for i, v in enumerate(value)])
        if not isinstance(value, str):
            return node
        for _ in range(_MOST_STEPS):
            if not (found := _INNERMOST.search(value)):
                return node.holding(... if value == _MISSING else value)
            target = self._target(found[1].strip(), node, keys, depth + 1)
            if found[0] == value:
                return target
            part = str(target.value) if isinstance(target.value, str | int | float) else GAP
            value = value[: found.start()] + part + value[found.end() :]
            if len(value) > _LONGEST:
                break
        raise BadConfig(f"the interpolation of `{'.'.join(node.keys)}` is too long")

    def _target(self, written: str, node: Node, keys: Keys, depth: int) -> Node:
        if ":" in written:
            default = re.fullmatch(r"oc\.env:[^,]*,\s*(['\"]?)(.*)\1", written)
            return node.holding(
                ... if not default else None if default[2] == "null" else default[2]
            )
        dots = len(written) - len(written.lstrip("."))
        steps = (*(keys[:-dots] if dots else ()), *re.findall(r"[^.\[\]]+", written))
        found: Node | None = self._root
        for taken, step in enumerate(steps):
            if found and isinstance(found.value, str):  # an interpolation on the way
                found = self.node(found, steps[:taken], depth + 1)
            found = found and _child(found, step)
        return self.node(found, steps, depth) if found else node.holding(...)


def _child(node: Node, step: object) -> Node | None:
    if isinstance(node.value, list):
        return next((item for at, item in enumerate(node.value) if str(at) == str(step)), None)
    return node.get(step)


def nested(node: Node, keys: list[str]) -> Node:
    """The config that has `node` at `keys`, and nothing else."""
    return reduce(lambda inner, key: inner.holding({key: inner}), reversed(keys), node)
