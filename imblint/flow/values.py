"""What an expression can stand for, as far as Python itself is concerned."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from imblint.core.record import record
from imblint.flow.conditions import Condition
from imblint.flow.site import Site
from imblint.sources.configs import Node
from imblint.syntax import nodes as n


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
    is_position: bool = False
    """The index that `enumerate` or `iterrows` gives."""
    is_object: bool = False
    """Whatever it is, it is not None."""
    sought: str | None = None
    """It tells whether this file exists."""
    children: dict[object, Value] | None = None
    origin: Node | None = None
    """Where a config file gives its default."""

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


class Never(Unknown):
    """The result of a call that does not return: `sys.exit(1)`, `parser.error("...")`."""


def member(parent: Value, key: object) -> Unknown:
    child = Unknown()
    child.parent, child.key = parent, key
    child.is_input = isinstance(parent, Unknown) and parent.is_input
    return child


def flag(default: Value | None) -> Unknown:
    value = member(Unknown(), None)
    value.default = default.default or default if isinstance(default, Unknown) else default
    value.origin = default.flag.origin if isinstance(default, Setting) else None
    return value


@record
class Const(Value):
    value: Any

    def identity(self) -> object:
        return type(self.value), self.value


class Share(Const):
    """A constant that was written as `a / (a + b)`."""


@record
class Setting(Const):
    """A config's value. A branch tests its `flag`, since another run may set another value."""

    flag: Unknown

    def identity(self) -> object:
        return self.flag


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
    made_in: int = 0
    """As for `Slots`."""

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
class Section(Dict):
    """A mapping of a config. Its keys are attributes too."""

    rest: Unknown
    """Its children are the keys that the config leaves out."""


@record
class Either(Value):
    options: list[tuple[Condition, Value]]


@record
class Ref(Value):
    """A dotted name in a library."""

    name: str

    def identity(self) -> object:
        return self.name


class Slots(dict[str, Value]):
    """The variables of a scope, or the attributes of an object."""

    made_in = 0
    """The latest arm of a branch to begin before it was made. That arm's writes need no undoing."""


class Scope:
    def __init__(self, parent: Scope | None, module: Module, names: Slots) -> None:
        self.names = names
        self.parent = parent
        self.module = module
        self.outer: dict[str, Scope] = {}
        """Where `global` and `nonlocal` names are stored."""

    def get(self, name: str) -> Value | None:
        """What `name` is bound to here or further out. It may still be `Deferred`."""
        scope: Scope | None = self
        while scope:
            if (value := scope.names.get(name)) is not None:
                return value
            scope = scope.parent
        return self.module.bind(name) if self.module.bind else None


class Module(Value):
    """A local file or namespace folder. Its code runs when a name is first needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scope = Scope(None, self, Slots())
        self.started = False
        self.stars: list[Value] = []
        self.read: set[str] = set()
        """The names that its code has looked up."""
        self.bind: Callable[[str], Value | None] | None = None
        """In a library: runs just the statements that give this name its value."""


class Deferred(Value):
    """What a name will stand for once it is needed: an import, a default, a class of a module."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self._compute = compute
        self._value: Value | None = None
        self.is_under_way = False

    def get(self) -> Value:
        if self._value is None:
            if self.is_under_way:
                return Ref("?")  # a cycle of imports
            self.is_under_way = True
            self._value, self.is_under_way = self._compute(), False
        return self._value


class Imported(Deferred):
    """A name that `import` binds. Finding where it comes from reads no code."""

    def __init__(self, source: Callable[[], Module | Ref], compute: Callable[[], Value]) -> None:
        super().__init__(compute)
        self.source = source


def needed(value: Value) -> Value:
    return value.get() if isinstance(value, Deferred) else value


@record
class Function(Value):
    definition: n.FunctionDef
    scope: Scope
    read_defaults: Callable[[], dict[str, Value]]
    decorators: list[str]
    """As they are written, without their arguments."""
    owner: Class | None = None
    wrapper: Value | None = None
    """What its decorators make of it. A call goes there."""
    bare: Function | None = None
    """The same function without that wrapper."""

    @cached_property
    def defaults(self) -> dict[str, Value]:
        return self.read_defaults()

    @property
    def pauses(self) -> bool:
        """Whether it stays at its `yield` while the program works, as a server's lifespan does."""
        return any(name.endswith("asynccontextmanager") for name in self.decorators)


@record
class Class(Value):
    definition: n.ClassDef
    declared_bases: list[Value]
    attributes: dict[str, Value]
    module: Module
    instance: Instance | None = None
    """The latest one."""

    @cached_property
    def bases(self) -> list[Value]:
        """A base that a flag or an `except ImportError` chooses gives all that it can be."""
        return [option for base in self.declared_bases for option in contents(needed(base))]

    def lineage(self) -> Iterator[Class]:
        """The class and its local ancestors, nearest first. Each is imported when it is reached."""
        found, seen = [self], {self}
        for cls in found:
            yield cls
            new = [base for base in cls.bases if isinstance(base, Class) and base not in seen]
            found += new
            seen.update(new)

    def find(self, name: str, after: Class | None = None) -> Value | None:
        if after is None and name in self.attributes:
            return self.attributes[name]
        lineage = self.lineage()
        if after:
            next((cls for cls in lineage if cls is after), None)
        return next((cls.attributes[name] for cls in lineage if name in cls.attributes), None)

    def fields(self) -> list[str]:
        """Its annotated names, which a dataclass takes as arguments."""
        bodies = (ancestor.definition.body for ancestor in reversed(list(self.lineage())))
        return [s.name for body in bodies for s in body if isinstance(s, n.Declare)]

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


def contents(value: Value, depth: int = 12) -> Iterator[Value]:
    """The value itself, or what lies in it if it is a container or a choice."""
    if not isinstance(value, _HOLDERS):
        return iter((value,))
    found: dict[Value, None] = {}
    _gather(value, depth, found, set())
    return iter(found)


_HOLDERS = Seq, Dict, Either


def _gather(
    holder: Seq | Dict | Either, depth: int, found: dict[Value, None], opened: set[Value]
) -> None:
    if not depth or holder in opened:
        return
    opened.add(holder)
    if isinstance(holder, Either):
        inner = [option for _, option in holder.options]
    else:
        inner = holder.items if isinstance(holder, Seq) else holder.values()
    for item in inner:
        if isinstance(item, _HOLDERS):
            _gather(item, depth - 1, found, opened)
        else:
            found[item] = None
