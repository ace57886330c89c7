"""The tables: a library's dotted name, its parameters, and what it does to the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from imblint.domain.call import Call as Call
from imblint.domain.call import as_call as as_call
from imblint.domain.run import Run
from imblint.flow.values import Value

_SAME_LIBRARY = {
    "tensorflow": "keras", "tf_keras": "keras", "tensorflow_addons": "keras",
    "keras_preprocessing": "keras", "pytorch_lightning": "lightning", "cuml": "sklearn",
    "sklearnex": "sklearn", "cupy": "numpy", "cudf": "pandas", "modin": "pandas",
    "dill": "pickle", "cloudpickle": "pickle", "_pickle": "pickle",
}  # fmt: skip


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
ATTRIBUTES: dict[type, Callable[[Run, Any, str], Value | None]] = {}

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
