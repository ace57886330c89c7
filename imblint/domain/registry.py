"""The tables: a library's dotted name, its parameters, and what it does to the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from imblint.core.record import record
from imblint.flow.site import Site
from imblint.flow.values import Value, constant, is_none
from imblint.syntax import nodes as n

if TYPE_CHECKING:
    from imblint.domain.knowledge import Knowledge

_SAME_LIBRARY = {
    "tensorflow": "keras", "tf_keras": "keras", "tensorflow_addons": "keras",
    "keras_preprocessing": "keras", "pytorch_lightning": "lightning", "cuml": "sklearn",
    "sklearnex": "sklearn", "cupy": "numpy", "cudf": "pandas", "modin": "pandas",
    "dill": "pickle", "cloudpickle": "pickle", "_pickle": "pickle",
}  # fmt: skip


@record
class Call:
    lib: Knowledge
    name: str
    """The last part of the dotted name."""
    node: n.Expr
    args: list[Value]
    keywords: dict[str, Value]
    open: bool
    parameters: tuple[str, ...] = ()
    dotted: str = ""

    def get(self, *names: str) -> Value | None:
        """The argument for the first of these parameters that is given and is not None."""
        for name in names:
            value = self.keywords.get(name)
            if value is None and name in self.parameters:
                position = self.parameters.index(name)
                value = self.args[position] if position < len(self.args) else None
            if not is_none(value):
                return value
        return None

    def constant(self, name: str, default: Any = None) -> Any:
        """A constant argument or a flag's default; `...` if it cannot be seen."""
        value = self.get(name)
        if value is None:
            return ... if self.open else default
        known = constant(value)
        return ... if known is None else known

    def named(self) -> dict[str, Value]:
        return dict(zip(self.parameters, self.args, strict=False)) | self.keywords

    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]

    def site(self) -> Site:
        return self.lib.flow.site(self.node)


class Api(NamedTuple):
    dotted: str
    parameters: tuple[str, ...]
    """The leading positional ones, in order."""
    effect: Callable[..., Value | None]

    def run(self, call: Call, *receiver: Value) -> Value | None:
        call.parameters = self.parameters
        return self.effect(call, *receiver)


FUNCTIONS: dict[tuple[str, str], Api] = {}
"""By library and last name, since libraries export one function under several paths."""
FAMILIES: dict[str, Callable[[Call], Value | None]] = {}
"""By library: what to make of a name that has no row of its own."""
METHODS: dict[tuple[type, str], Api] = {}
ATTRIBUTES: dict[type, Callable[[Knowledge, Any, str], Value | None]] = {}

F = TypeVar("F", bound=Callable[..., Value | None])


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def key_of(dotted: str) -> tuple[str, str]:
    library = dotted.partition(".")[0]
    return _SAME_LIBRARY.get(library, library), dotted.rpartition(".")[2]


def function(module: str, names: str, parameters: str = "") -> Callable[[F], F]:
    """Rows for `effect(call)`. An effect that returns None leaves the call to the defaults."""

    def register(effect: F) -> F:
        for name in names.split():
            dotted = f"{module}.{name}"
            FUNCTIONS[key_of(dotted)] = Api(dotted, tuple(parameters.split()), effect)
        return effect

    return register


def method(kind: type, names: str, parameters: str = "") -> Callable[[F], F]:
    """Rows for `effect(call, receiver)`. An array library's `f(x)` is looked up as `x.f()`."""

    def register(effect: F) -> F:
        for name in names.split():
            METHODS[kind, name] = Api(name, tuple(parameters.split()), effect)
        return effect

    return register


def family(libraries: str) -> Callable[[F], F]:
    def register(effect: F) -> F:
        FAMILIES.update(dict.fromkeys(libraries.split(), effect))
        return effect

    return register


def attributes(kind: type) -> Callable[[F], F]:
    def register(effect: F) -> F:
        ATTRIBUTES[kind] = effect
        return effect

    return register
