"""Turn saved values into JSON and back, so that a reader sees their history without their writer.

Each object has an id that starts with the entry that made it, and keeps it through later entries.
So a split that reaches `evaluate.py` both in `test.csv` and inside `model.pkl` is one split.
"""

from __future__ import annotations

import json
import sys
import zlib
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache, lru_cache, reduce
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

from imblint.facts.events import Fit, Model, Prediction
from imblint.facts.summary import packed, unpacked
from imblint.flow import modules
from imblint.flow.conditions import Assumption
from imblint.flow.machine import Flow
from imblint.flow.site import Site
from imblint.flow.values import Class, Function, Instance, Module, Thing, Unknown
from imblint.syntax import nodes as n
from imblint.syntax.places import Place, resolve

T = TypeVar("T")

_PACKAGES = ("imblint.domain", "imblint.facts", "imblint.flow", "imblint.libraries")
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_PLAIN = frozenset({type(None), bool, int, float, str})
_KEPT_OF_UNKNOWN = ("meaning", "default", "is_input")


class SavedSite(Site):
    """A site of another entry's run. Its file is parsed only if a finding cites it."""

    places: tuple[Place, ...]
    flow: Flow

    @property
    def place(self) -> Place:
        return self.places[0]

    @property
    def address(self) -> tuple[Place, ...]:
        return self.places

    def __getattr__(self, name: str) -> Any:
        if name not in ("node", "statement", "calls"):
            raise AttributeError(name)
        if name == "calls":
            self.calls = tuple(map(self._resolve, self.places[1:]))
        else:
            self.node, self.statement = self._resolve(self.place)
        return vars(self)[name]

    def _resolve(self, place: Place) -> tuple[n.Expr, n.Stmt]:
        return resolve(modules.parsed(self.flow, Path(place.path)), place)


class Freezer:
    """The ids of one run's objects: those that it thawed, and those that it froze."""

    def __init__(self, flow: Flow, adopt: Callable[[object], None], configs: str) -> None:
        self._flow = flow
        self._adopt = adopt
        self._objects: dict[str, Any] = {}
        self._ids: dict[tuple[int, bool], str] = {}
        self._unwritten: dict[str, object] = {}
        self._met: set[str] = set()
        self._graph: dict[str, list[Any]] = {}
        self._shared: dict[object, tuple[list[str], object]] = {}
        self._thawed: dict[str, object] = {}
        self._constants: dict[int, str] = {}
        self._loaded = zlib.crc32(configs.encode())
        """A checksum of its configs and of what it thawed. It tells an entry's runs apart."""

    def ids_of(self, kind: type[T]) -> dict[T, str]:
        """The objects of this class that other entries can have too."""
        return {value: name for name, value in self._objects.items() if isinstance(value, kind)}

    def freeze(self, roots: Iterable[object]) -> tuple[list[str], str]:
        """The id of each root, and the graph of all that they refer to."""
        self._constants = _constants(len(sys.modules))
        ids = [self._refer(root)[1] for root in roots]
        while self._unwritten:
            name, value = self._unwritten.popitem()
            self._graph[name] = self._node(value)
        text = json.dumps(self._graph, separators=(",", ":"), check_circular=False)
        return ids, packed(text)

    def thaw(self, graph: str, name: str) -> Any:
        self._loaded = zlib.crc32(graph.encode(), self._loaded)
        return self._decode(["node", name], _nodes(graph))

    def _refer(self, value: object, *, opaque: bool = False) -> list[str]:
        """Of an opaque value, only its identity is kept."""
        opaque = opaque or not type(value).__module__.startswith(_PACKAGES)
        name = self._ids.get((id(value), opaque))
        if name is None:
            name = f"{self._flow.entry}#{self._loaded:x}.{len(self._objects)}"
            self._keep(name, value, opaque)
        if not opaque and name not in self._met:
            self._met.add(name)
            self._unwritten[name] = value
        return ["token" if opaque else "node", name]

    def _keep(self, name: str, value: Any, opaque: bool = False) -> Any:
        self._objects[name] = value
        self._ids.setdefault((id(value), opaque), name)
        return value

    def _node(self, value: object) -> list[Any]:
        kind: type = type(value)
        fields = dict(vars(value))
        if isinstance(value, Site):
            kind = SavedSite
            for name in ("node", "statement", "calls", "flow"):
                fields.pop(name, None)
            fields["places"] = value.address
        elif isinstance(value, Instance) and value.meaning:
            kind, fields = Unknown, {"meaning": value.meaning}
        elif isinstance(value, Model | Prediction):
            fields["fits"] = _distinct(value.fits) if value.fits[1:] else value.fits
        elif isinstance(value, Class):
            path = value.module.path
            fields = {"path": path, "name": value.definition.name, "own": path == self._flow.entry}
        elif isinstance(value, Unknown | Function | Module):
            kind = Unknown
            fields = {name: fields[name] for name in _KEPT_OF_UNKNOWN if name in fields}
        usual = _defaults(kind)
        given = (pair for pair in fields.items() if usual.get(pair[0], usual) is not pair[1])
        return [_name_of(kind), {name: self._encode(item) for name, item in given}]

    def _encode(self, value: Any) -> Any:
        kind: type = type(value)
        if kind in _PLAIN:
            return value
        if kind is Place or kind is Assumption:
            return self._share(value)
        if name := self._constants.get(id(value)):
            return ["named", name]
        if kind.__name__ in _COLLECTIONS:
            return [kind.__name__, *map(self._encode, value)]
        if isinstance(value, Enum):
            return ["named", f"{_name_of(kind)}.{value.name}"]
        if isinstance(value, Path):
            return ["path", str(value)]
        if isinstance(value, dict):
            return ["dict", _name_of(kind), *map(self._encode, value.items())]
        if isinstance(value, tuple):
            return ["fields", _name_of(kind), *map(self._encode, value)]
        return self._refer(value, opaque=not hasattr(value, "__dict__"))

    def _share(self, value: Place | Assumption) -> list[str]:
        """Most sites repeat the places and assumptions of others, so each is written once."""
        key = value if isinstance(value, Place) else id(value)
        if key not in self._shared:
            fields = list(value)
            if isinstance(value, Assumption):
                is_plain = not isinstance(value.key, Thing | Instance | Unknown)
                fields[0] = self._refer(value.subject, opaque=True)
                fields[1] = (
                    self._encode(value.key) if is_plain else self._refer(value.key, opaque=True)
                )
            name = f"{self._flow.entry}#{self._loaded:x}:{len(self._shared)}"
            self._shared[key] = ["shared", name], value
            kind: type = type(value)
            self._graph[name] = ["fields", _name_of(kind), *fields]
        return self._shared[key][0]

    def _decode(self, data: Any, graph: dict[str, Any]) -> Any:
        if type(data) is not list:
            return sys.intern(data) if type(data) is str else data
        tag, *rest = data
        if tag == "shared":
            if rest[0] not in self._thawed:
                self._thawed[rest[0]] = self._decode(graph[rest[0]], graph)
            return self._thawed[rest[0]]
        if tag in ("node", "token") and rest[0] in self._objects:
            return self._objects[rest[0]]
        if tag == "node":
            return self._revive(rest[0], graph)
        if tag == "token":
            return self._keep(rest[0], object(), opaque=True)
        if tag in ("named", "path"):
            return (_named if tag == "named" else Path)(rest[0])
        items = [self._decode(item, graph) for item in rest]
        if tag == "dict":
            return _named(items[0])(items[1:])
        return _named(items[0])(*items[1:]) if tag == "fields" else _COLLECTIONS[tag](items)

    def _revive(self, name: str, graph: dict[str, Any]) -> Any:
        kind_name, fields = graph[name]
        kind = _named(kind_name)
        if kind is Class:
            return self._keep(name, self._class(*(self._decode(f, graph) for f in fields.values())))
        if kind is Instance and self._decode(fields["cls"], graph) is None:
            holder = self._keep(name, Unknown())
            holder.children = self._decode(fields["attributes"], graph)
            return holder
        value = self._keep(name, object.__new__(kind))
        given = {field: self._decode(item, graph) for field, item in fields.items()}
        vars(value).update(_defaults(kind), **given)
        if isinstance(value, SavedSite):
            value.flow = self._flow
        self._adopt(value)
        return value

    def _class(self, path: Path, name: str, is_of_script: bool) -> Class | None:
        """As in a pickle, a class of the writer's own script has to be defined by the reader."""
        flow = self._flow
        module = flow.modules.get(path) or flow.modules[flow.entry]
        found = modules.module_attribute(flow, module, name)
        if found is None and (not is_of_script or (path.parent / "__init__.py").exists()):
            found = modules.module_attribute(flow, modules.module_at(flow, path), name)
        return found if isinstance(found, Class) else None


@lru_cache(maxsize=1)
def _constants(modules_loaded: int) -> dict[int, str]:
    """The engine's own objects that are compared by identity, such as `NONE`."""
    found = {id(...): "builtins:Ellipsis"}
    for module in sorted((m for m in list(sys.modules) if m.startswith(_PACKAGES)), reverse=True):
        found.update(_constants_in(module))
    return found


@cache
def _constants_in(module: str) -> dict[int, str]:
    found: dict[int, str] = {}
    for name, value in vars(sys.modules[module]).items():
        owner = value if isinstance(value, type | FunctionType) else type(value)
        if owner is object or owner.__module__.startswith(_PACKAGES):
            found.setdefault(id(value), _name_of(owner) if owner is value else f"{module}:{name}")
    return found


@cache
def _defaults(kind: type) -> dict[str, Any]:
    """Of a record's fields. Most keep theirs, and are left out of the graph."""
    return {
        name: getattr(kind, name) for name in getattr(kind, "_fields", ()) if hasattr(kind, name)
    }


def _distinct(fits: list[Fit]) -> list[Fit]:
    """Folds, searches and ensembles fit one model many times in the same way. The last will do."""
    by_remedies = {
        (
            fit.trial,
            fit.rows.origin,
            fit.focal is None,
            *(remedy.site.place for remedy in (*fit.rebalances, *fit.weightings)),
        ): n
        for n, fit in enumerate(fits)
    }
    return [fits[n] for n in sorted(by_remedies.values())]


@lru_cache(maxsize=16)
def _nodes(graph: str) -> dict[str, Any]:
    nodes: dict[str, Any] = json.loads(unpacked(graph))
    return nodes


@cache
def _name_of(definition: Any) -> str:
    return f"{definition.__module__}:{definition.__qualname__}"


@cache
def _named(name: str) -> Any:
    """Only the engine's own names are looked up, whatever a cache file says."""
    if name in ("builtins:Ellipsis", "builtins:dict"):
        return ... if name.endswith("Ellipsis") else dict
    module, _, path = name.partition(":")
    if not module.startswith("imblint.") or "__" in path:
        raise ValueError(f"not a name of the engine: {name}")
    return reduce(getattr, path.split("."), import_module(module))
