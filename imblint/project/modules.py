"""Which local file an import names, when neither the entry script nor `sys.path` is known."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from imblint import libraries
from imblint.core.paths import shared_depth
from imblint.project.files import Files
from imblint.project.imports import top_name
from imblint.sources.discovery import ancestors
from imblint.sources.patterns import is_within

_LIBRARY_FILES = 80
_BUILD_FILES = {"pyproject.toml", "setup.py", "setup.cfg"}
_COMMON_LOCAL_NAMES = {"datasets", "evaluate", "focal_loss"}


class Modules:
    def __init__(self, root: str, files: Files, project_paths: Callable[[], Iterable[str]]) -> None:
        self._root = root
        self._files = files
        self._project_paths = project_paths
        self._names = cache(self._list)
        self._module_at = cache(self._below)
        self._bases = cache(self._search_path)
        self.known_library = cache(self._known_library)
        self.own_library = cache(self._own_library)

    def find(self, importer: str, name: str, level: int) -> str | None:
        """The `.py` file or namespace folder; None for a library."""
        folder = os.path.dirname(importer)
        if self.known_library(folder):
            return None
        parts = tuple(name.split(".")) if name else ()
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._module_at(folder, parts)
        if not parts:
            return None
        top = parts[0]
        if top in sys.stdlib_module_names or _is_library(top):
            return self._module_at(folder, parts) if self._shadows_library(folder, top) else None

        namespace = None
        for base in (*self._bases(folder), *self._added_bases(importer, top)):
            found = self._module_at(base, parts)
            if found and found.endswith(".py") and (found != importer or len(parts) > 1):
                return found
            if found and not found.endswith(".py"):
                namespace = namespace or found
        if namespace is None and (source := self._installed_from(top)):
            return self._module_at(source, parts)
        return namespace

    def imported_by(self, importer: str) -> set[str]:
        """The local files that a file imports."""
        if self.known_library(os.path.dirname(importer)):
            return set()
        found = set()
        for statement in self._files.imports(importer):
            dotted, *members = statement.split(" ")
            name = dotted.lstrip(".")
            level = len(dotted) - len(name)
            if (module := self.find(importer, name, level)) is None:
                continue
            found.add(module)
            if not members:
                found.add(self.find(importer, top_name(name), level) or module)
            elif package := _package_folder(module):
                found.update(
                    filter(None, (self._module_at(package, (member,)) for member in members))
                )
        return {path for path in found if path.endswith(".py") and path != importer}

    def _below(self, folder: str, parts: tuple[str, ...]) -> str | None:
        for index, part in enumerate(parts, 1):
            names = self._names(folder)
            has_file = part + ".py" in names
            if not (has_file or part in names):
                return None
            folder = os.path.join(folder, part)
            if index == len(parts) and has_file and not self.is_package(folder):
                return folder + ".py"
        if self.is_package(folder):
            return os.path.join(folder, "__init__.py")
        has_code = any(name.endswith(".py") for name in self._names(folder))
        return folder if has_code or folder in self._code_folders else None

    def _search_path(self, folder: str) -> list[str]:
        """The script's folder and those above it, each with its `src`. Packages come last."""
        above = [base for base in ancestors(folder) if is_within(base, self._root)] or [folder]
        sources = [os.path.join(base, "src") for base in above if "src" in self._names(base)]
        return sorted(dict.fromkeys([*above, *sources]), key=self.is_package)

    def _added_bases(self, importer: str, top: str) -> Iterator[str]:
        """Where a package is installed from, and what the importer seems to put on `sys.path`."""
        for base in self._bases(os.path.dirname(importer)):
            for name in sorted(self._names(base) & {top, top.replace("_", "-")}):  # `name/src/name`
                yield from (os.path.join(base, name), os.path.join(base, name, "src"))
        if top == os.path.basename(self._root):
            yield os.path.dirname(self._root)
        hints = self._files.search_path_hints(importer)
        named = [folder for hint in hints for folder in self._code_folders_by_name.get(hint, ())]
        yield from sorted(named, key=lambda f: (-shared_depth(f, importer), f))

    def _installed_from(self, top: str) -> str | None:
        """`libs/x/src`, if it alone holds the package and `libs/x` can be installed."""
        parents = map(os.path.dirname, self._code_folders_by_name.get(top, ()))
        found = [
            base
            for base in parents
            if os.path.basename(base) == "src" and self._names(os.path.dirname(base)) & _BUILD_FILES
        ]
        return found[0] if len(found) == 1 else None

    def _shadows_library(self, folder: str, name: str) -> bool:
        """Python finds it before the library only if it lies beside a script."""
        local = None if self.is_package(folder) else self._module_at(folder, (name,))
        if local is None or not local.endswith(".py"):
            return False
        if self.known_library(os.path.dirname(local)):
            return False
        # A module that imports its own name wraps the library, so it cannot be on `sys.path`.
        return name not in map(top_name, self._files.imports(local))

    def is_data_library(self, folder: str) -> bool:
        """Whether the folder is part of NumPy, pandas or the like, which train no model."""
        name = self.known_library(folder)
        return bool(name) and name not in libraries.imports_of("ml")

    def _known_library(self, folder: str) -> str | None:
        """The library, such as scikit-learn or torch, that the folder is a part of."""
        parent, name = os.path.split(folder)
        is_named = _is_library(name) and self.is_package(folder)
        if is_named and self._files.holds(os.path.join(folder, "__init__.py"), "__version__"):
            return name
        return None if parent == folder else self.known_library(parent)

    def _own_library(self, folder: str) -> str | None:
        """The outermost package around the folder, if it is large and released under a version."""
        parent = os.path.dirname(folder)
        if not self.is_package(folder):
            return None
        if self.is_package(parent) and parent != folder:
            return self.own_library(parent)
        if not self._files.holds(os.path.join(folder, "__init__.py"), "__version__"):
            return None
        inside = (path for path in self._project_paths() if is_within(path, folder))
        return folder if sum(path.endswith(".py") for path in inside) >= _LIBRARY_FILES else None

    def is_package(self, folder: str) -> bool:
        return "__init__.py" in self._names(folder)

    def _list(self, folder: str) -> frozenset[str]:
        unsaved = (os.path.split(path) for path in self._files.overlays)
        names = [name for parent, name in unsaved if parent == folder]
        try:
            return frozenset(names + os.listdir(folder))
        except (OSError, ValueError):
            return frozenset(names)

    @cached_property
    def _code_folders(self) -> set[str]:
        """Those with a `.py` file somewhere below. A folder of data is no namespace package."""
        parents = {os.path.dirname(path) for path in self._project_paths() if path.endswith(".py")}
        return {above for parent in parents for above in ancestors(parent)}

    @cached_property
    def _code_folders_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for folder in self._code_folders:
            if is_within(folder, self._root):
                by_name[os.path.basename(folder)].append(folder)
        return by_name


def _package_folder(module: str) -> str | None:
    if os.path.basename(module) == "__init__.py":
        return os.path.dirname(module)
    return None if module.endswith(".py") else module


def _is_library(name: str) -> bool:
    return name not in _COMMON_LOCAL_NAMES and libraries.table_of(name) is not None
