"""Run a script or a module in this process as `python` would, under a watcher."""

from __future__ import annotations

import builtins
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import NamedTuple

from imblint.core.errors import UsageError
from imblint.core.findings import Span

from .calls import is_library_file
from .source import imported_packages
from .targets import UNWATCHED
from .watcher import Watcher

_INTERRUPTED = 130


class QuietWatcher(Watcher):
    def announce(self, warning: Warning, site: Span) -> None:
        """The findings are printed together at the end."""


class Program(NamedTuple):
    path: str
    """Absolute."""
    module: str | None = None
    """Its full name, if it is run as with `python -m`."""

    @classmethod
    def of_module(cls, name: str) -> Program:
        """Found without importing its packages, whose code has to run under the watcher too."""
        folders: Sequence[str] | None = [os.getcwd(), *sys.path]
        for part in [*name.split("."), "__main__"]:
            spec = importlib.machinery.PathFinder.find_spec(part, folders) if folders else None
            if spec is None and folders and part == name.partition(".")[0]:
                spec = importlib.util.find_spec(part)  # An editable install has its own finder.
            if spec is None:
                raise UsageError(f"there is no module `{name}` to run")
            folders = _folders(spec)
            if folders is None and spec.origin and name.endswith(part):
                return cls(os.path.abspath(spec.origin), name)
        if spec is None or not spec.origin:
            raise UsageError(f"there is no module `{name}` to run")
        return cls(os.path.abspath(spec.origin), f"{name}.__main__")


def execute(program: Program, arguments: Sequence[str], watcher: Watcher) -> int:
    """The status that `python` would give.

    The program stays `__main__`, with its `sys.argv` and `sys.path`, for what it runs at exit.
    """
    main = ModuleType("__main__")
    vars(main).update(__file__=program.path, __builtins__=builtins, __cached__=None)
    loader = main.__loader__ = SourceFileLoader("__main__", program.path)
    sys.argv = [program.path, *arguments]
    folder = os.getcwd() if program.module else os.path.dirname(os.path.realpath(program.path))
    sys.path.insert(0, folder)
    sys.modules["__main__"], stderr = main, sys.stderr
    try:
        with watcher:
            if program.module:
                main.__spec__ = importlib.util.find_spec(program.module)
                main.__package__ = program.module.rpartition(".")[0]
            code = compile(loader.get_data(program.path), program.path, "exec", dont_inherit=True)
            exec(code, vars(main))
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return _INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    finally:
        sys.stderr = stderr
    return 0


def unwatched_libraries(program: Program) -> list[str]:
    """The ML libraries that the program's own files imported, and whose calls are not watched."""
    loaded = UNWATCHED.keys() & sys.modules.keys()
    if not loaded:
        return []
    files = (getattr(m, "__dict__", {}).get("__file__") for m in list(sys.modules.values()))
    own = {f for f in files if isinstance(f, str) and os.path.isabs(f) and not is_library_file(f)}
    imported = set().union(*map(imported_packages, own | {program.path}))
    return sorted({UNWATCHED[name] for name in loaded & imported}, key=str.lower)


def _folders(spec: ModuleSpec) -> list[str] | None:
    locations = spec.submodule_search_locations
    return None if locations is None else list(locations)
