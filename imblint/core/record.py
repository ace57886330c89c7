"""A light dataclass for the analysis' many small classes."""

from __future__ import annotations

from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False)
def record(cls: type[T]) -> type[T]:
    """Give the class only an `__init__`, compiled at its first use. Records compare by identity.

    `dataclass` would take a tenth of the time that checking one script does.
    """

    def first_init(self: T, *args: Any, **keywords: Any) -> None:
        cls.__init__ = _compile_init(cls)  # type: ignore[method-assign]
        cls.__init__(self, *args, **keywords)

    made: Any = cls
    made._fields = {**getattr(cls, "_fields", {}), **cls.__annotations__}
    made.__init__ = first_init
    return cls


def _compile_init(cls: Any) -> Any:
    parameters = (f"{name}=cls.{name}" if hasattr(cls, name) else name for name in cls._fields)
    body = [f"self.{name} = {name}" for name in cls._fields]
    body.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    namespace = {"cls": cls}
    exec(f"def __init__(self, {', '.join(parameters)}): {'; '.join(body)}", namespace)
    return namespace["__init__"]


def changed(original: T, **changes: Any) -> T:
    """A copy of a record with other values for some fields."""
    copy = object.__new__(type(original))
    copy.__dict__ = original.__dict__ | changes
    return copy
