"""What an expression can stand for, as far as Python itself is concerned."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imblint.core.record import record
from imblint.flow.conditions import Condition
from imblint.syntax import nodes as n

if TYPE_CHECKING:
    from imblint.flow.site import Site

_MOST_ANCESTORS = 24


class Value:
    def identity(self) -> object:
        """Alternatives with equal identities are merged into one."""
        return self

    def likeness(self) -> object:
        """Of too many alternatives, one of each likeness is kept before any other."""
        return self


class Thing(Value):
    """A value that only the domain understands."""


class Unknown(Value):
    """A value that cannot be seen. It still is one value: two reads of `args.x` agree."""

    parent: Value | None = None
    key: object = None
    """The attribute or item of `parent` that this is."""
    default: Value | None = None
    """What a flag is when nobody sets it."""
    meaning: Thing | None = None
    """What the domain has since taken it for."""
    is_input: bool = False
    """A parameter of a function that is checked on its own."""
    children: dict[object, Value] | None = None

    def identity(self) -> object:
        named = self.is_input or self.default or isinstance(self.key, str)
        return self.meaning or (self if named else Unknown)

    @property
    def is_setting(self) -> bool:
        return self.default is not None or self.key is not None or self.is_input

    def child(self, key: object) -> Value:
        if self.children is None:
            self.children = {}
        if key not in self.children:
            self.children[key] = member(self, key)
        return self.children[key]


def member(parent: Value, key: object) -> Unknown:
    child = Unknown()
    child.parent, child.key = parent, key
    child.is_input = isinstance(parent, Unknown) and parent.is_input
    return child


def flag(default: Value | None) -> Unknown:
    value = member(Unknown(), None)
    value.default = default
    return value


@record
class Const(Value):
    value: Any

    def identity(self) -> object:
        return type(self.value), self.value


class Share(Const):
    """A constant that was written as `a / (a + b)`."""


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


@record
class Text(Value):
    """A string or path that is known in part."""

    parts: tuple[str | None, ...]
    fields: tuple[tuple[Value, str, str], ...] = ()
    """Each value formatted into it, with its format spec and the words around it."""

    def identity(self) -> object:
        return self if self.fields else self.parts


@record
class Test(Value):
    """An unknown value compared with a constant."""

    subject: Value
    key: object
    holds: bool


@record
class Slice(Value):
    lower: Value | None
    upper: Value | None
    step: Value | None


@record
class Seq(Value):
    """A list, tuple or set. Unless `exact`, each item stands for any number of its like."""

    items: list[Value]
    exact: bool = True
    kind: str = "list"
    born: tuple[int, int] = (0, 0)
    """The branch and loop depth where it was made: an append deeper down may not happen once."""
    added: tuple[tuple[Site, Value], ...] = ()
    meaning: Thing | None = None

    def identity(self) -> object:
        """Lists of unknown length that hold nothing of note are all alike."""
        plain = (
            type(i) in (Const, Text, Unknown) and not getattr(i, "meaning", None)
            for i in self.items
        )
        return Seq if not self.exact and all(plain) else self


class Entries(dict[Any, Value]):
    """A dict's known keys. One that a branch does not set is None there."""


@record
class Dict(Value):
    entries: Entries
    others: list[tuple[Value, Value]]
    """Pairs whose key is not a constant."""

    def values(self) -> list[Value]:
        return [*self.entries.values(), *(value for _, value in self.others)]


@record
class Either(Value):
    options: list[tuple[Condition, Value]]


@record
class Ref(Value):
    """A dotted name in a library."""

    name: str

    def identity(self) -> object:
        return self.name


class Scope:
    def __init__(self, parent: Scope | None, module: Module) -> None:
        self.names: dict[str, Value] = {}
        self.parent = parent
        self.module = module
        self.outer: dict[str, Scope] = {}
        """Where `global` and `nonlocal` names are stored."""


class Module(Value):
    """A local file or namespace folder. Its code runs when a name is first needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scope = Scope(None, self)
        self.started = False
        self.stars: list[Value] = []


@record
class Imported(Value):
    """A name from a local module that has not been looked up yet."""

    module: Module
    name: str


@record
class Function(Value):
    definition: n.FunctionDef
    scope: Scope
    defaults: dict[str, Value]
    decorators: list[str]
    owner: Class | None = None


@record
class Class(Value):
    definition: n.ClassDef
    bases: list[Value]
    attributes: dict[str, Value]
    module: Module
    instance: Instance | None = None
    """The latest one."""

    def lineage(self) -> list[Class]:
        found = [self]
        for cls in islice(found, _MOST_ANCESTORS):
            found += [b for b in cls.bases if isinstance(b, Class) and b not in found]
        return found

    def find(self, name: str, after: Class | None = None) -> Value | None:
        lineage = self.lineage()
        start = lineage.index(after) + 1 if after in lineage else 0
        return next((c.attributes[name] for c in lineage[start:] if name in c.attributes), None)

    def library_bases(self) -> list[str]:
        return [b.name for cls in self.lineage() for b in cls.bases if isinstance(b, Ref)]


@record
class Instance(Value):
    cls: Class
    attributes: dict[str, Value]
    site: Site
    arguments: list[Value]
    meaning: Thing | None = None


@record
class Super(Value):
    instance: Instance
    after: Class


@record
class Partial(Value):
    """A bound method or a `functools.partial`."""

    callee: Value
    args: list[Value]
    keywords: dict[str, Value]


def constant(value: Value | None) -> Any:
    """The Python value of a constant, or of a flag's default; else None."""
    if isinstance(value, Unknown):
        value = value.default
    return value.value if isinstance(value, Const) else None


def number(value: Value | None) -> float | None:
    known = constant(value)
    return known if isinstance(known, int | float) else None


def is_none(value: Value | None) -> bool:
    return value is None or (isinstance(value, Const) and value.value is None)


def contents(value: Value, depth: int = 4) -> Iterator[Value]:
    """The value itself, or what lies in it if it is a container or a choice."""
    inner: list[Value]
    if isinstance(value, Seq):
        inner = value.items
    elif isinstance(value, Dict):
        inner = value.values()
    elif isinstance(value, Either):
        inner = [option for _, option in value.options]
    else:
        yield value
        return
    if depth:
        for item in dict.fromkeys(inner):
            yield from contents(item, depth - 1)
