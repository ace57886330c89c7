"""One call of a watched function: its arguments, and the user's line behind it."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from imblint.core.findings import Span

from .source import column_at

PACKAGES = (
    "catboost",
    "imblearn",
    "keras",
    "lightgbm",
    "lightning",
    "pytorch_lightning",
    "runtime_checks",
    "sklearn",
    "torch",
    "torchmetrics",
    "xgboost",
)
"""Those with something to watch."""

_STANDARD_LIBRARY = os.path.dirname(inspect.__file__) + os.sep
_GO_BETWEENS = (
    "sklearn/utils/_param_validation.py",
    "sklearn/metrics/_plot/",
    "torch/nn/modules/",
    "torchmetrics/",
    "runtime_checks/assertions/",
    "runtime_checks/hooks/",
    "runtime_checks/remedies/focal.py",
    "runtime_checks/remedies/torch_weights.py",
    "runtime_checks/remedies/training.py",
)


@cache
def is_library_file(path: str) -> bool:
    if {"site-packages", "dist-packages"}.intersection(path.split(os.sep)):
        return True
    # The watched packages may be anywhere: `pip install --target`, or a checkout.
    modules = (sys.modules.get(name) for name in PACKAGES)
    folders = (folder + os.sep for module in modules for folder in getattr(module, "__path__", ()))
    return path.startswith((*folders, _STANDARD_LIBRARY, "<frozen "))


@cache
def _is_go_between(path: str, function: str) -> bool:
    """Code that only passes on what its caller asked for."""
    portable = path.replace(os.sep, "/")
    is_decorator = function == "inner_f" and "/xgboost/" in portable
    return is_decorator or (is_library_file(path) and any(p in portable for p in _GO_BETWEENS))


def is_users_call(frame: FrameType | None) -> bool:
    while frame and _is_go_between(frame.f_code.co_filename, frame.f_code.co_name):
        frame = frame.f_back
    return frame is not None and not is_library_file(frame.f_code.co_filename)


class Call:
    __slots__ = ("args", "depth", "frame", "function", "kwargs", "result")

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        frame: FrameType,
        depth: int,
    ) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs
        self.frame = frame
        self.depth = depth
        """How many other watched calls are under way."""
        self.result: Any = None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def is_nested(self) -> bool:
        return self.depth > 0

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those that can be passed by position."""
        return _parameters(self.function)

    def argument(self, position: int) -> Any:
        """An argument by its place in the signature, however it was passed; None if absent."""
        if position < len(self.args):
            return self.args[position]
        names = self.parameters
        return self.kwargs.get(names[position]) if position < len(names) else None

    def option(self, name: str) -> Any:
        """An argument by name, however it was passed; None if absent."""
        names = self.parameters
        return self.argument(names.index(name)) if name in names else self.kwargs.get(name)

    def site(self) -> Span:
        """The call in the nearest frame of the user's own code."""
        frame = self.frame
        while frame.f_back and is_library_file(frame.f_code.co_filename):
            frame = frame.f_back
        return _span(frame.f_code.co_filename, frame.f_code, frame.f_lasti)


@lru_cache(maxsize=256)
def _span(path: str, code: CodeType, instruction: int) -> Span:
    line, end_line, start, end = next(islice(code.co_positions(), instruction // 2, None))
    line = line or code.co_firstlineno
    end_line = end_line or line
    columns = column_at(path, line, start), column_at(path, end_line, end)
    return Span(path, None, line, columns[0], end_line, columns[1])


@lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    return tuple(p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)
