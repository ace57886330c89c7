"""A data-flow linter for class-imbalance mistakes."""

from __future__ import annotations

from imblint.core.version import __version__ as __version__

TYPE_CHECKING = False  # Importing `typing` for this would slow down every command.
if TYPE_CHECKING:
    from typing import Any

    from imblint.api import check_paths, check_source
    from imblint.core.errors import ImblintError, InternalError, UsageError
    from imblint.core.findings import Finding

__all__ = ["Finding", "ImblintError", "InternalError", "UsageError", "check_paths", "check_source"]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext imblint` calls."""
    from imblint.notebook import load

    load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from imblint.notebook import unload

    unload(shell)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    homes = (import_module(f"imblint.{home}") for home in ("core.errors", "core.findings", "api"))
    return next(getattr(home, name) for home in homes if hasattr(home, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
