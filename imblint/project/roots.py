"""Which project a file belongs to."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from functools import cache

from imblint.project.config import Configs
from imblint.sources.discovery import PACKAGE_FOLDERS
from imblint.sources.patterns import is_within

_REPOSITORY_MARKERS = (".git", ".hg")
_PACKAGING_MARKERS = ("pyproject.toml", "setup.py")
_INNER_FOLDERS = ("src", "scripts", "notebooks")


class Roots:
    def __init__(self, configs: Configs) -> None:
        self._configs = configs
        self._declared = _nearest(self._is_declared)
        self._packaged = _nearest(lambda folder: _holds(folder, _PACKAGING_MARKERS))
        self._unmarked = cache(_unmarked)

    def of(self, folder: str, named_folder: str) -> str:
        """The root for the files in `folder`, which were reached from `named_folder`."""
        return self._declared(folder) or self._packaged(folder) or self._unmarked(named_folder)

    def starts_another(self, root: str, folder: str, names: Collection[str]) -> bool:
        """Whether a folder below `root`, which holds `names`, is a project of its own."""
        is_marked = any(name in names for name in (*_REPOSITORY_MARKERS, *_PACKAGING_MARKERS))
        return is_marked and self.of(folder, root) != root

    def _is_declared(self, folder: str) -> bool:
        """Whether it is the top of a repository, a config or an installed package."""
        return (
            self._configs.starts_at(folder)
            or _holds(folder, _REPOSITORY_MARKERS)
            or os.path.basename(os.path.dirname(folder)) in PACKAGE_FOLDERS
        )


def _nearest(test: Callable[[str], bool]) -> Callable[[str], str | None]:
    """A function from a folder to the nearest one at or above it that passes the test."""

    @cache
    def find(folder: str) -> str | None:
        if is_catch_all(folder):
            return None
        return folder if test(folder) else find(os.path.dirname(folder))

    return find


def _unmarked(folder: str) -> str:
    cwd = os.getcwd()
    if is_within(folder, cwd) and not is_catch_all(cwd):
        folder = cwd
    while _is_inner(folder) and not is_catch_all(os.path.dirname(folder)):
        folder = os.path.dirname(folder)
    return folder


def is_catch_all(folder: str) -> bool:
    """Whether the folder holds all sorts of things, so that its subfolders are no one project."""
    shared = (os.path.dirname(folder), os.path.expanduser("~"), "/tmp", os.environ.get("TMPDIR"))
    return folder in shared


def _is_inner(folder: str) -> bool:
    """A stray `__init__.py` makes no package of `churn-model`, which nothing can import."""
    name = os.path.basename(folder)
    return name in _INNER_FOLDERS or (name.isidentifier() and _holds(folder, ("__init__.py",)))


def _holds(folder: str, names: tuple[str, ...]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)
