"""Tell one project from a collection of them, so that `model.pkl` is not linked across."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Protocol

Family = tuple[str, ...]
"""For each collection above a file, the project in it that holds the file."""

_MOST_ML_FOLDERS = 8
"""More subfolders of ML code than this, which no import joins to another, are separate projects."""
_JOINED = ""


class Project(Protocol):
    root: str

    @property
    def paths(self) -> frozenset[str]: ...
    @property
    def is_entry(self) -> Callable[[str], bool]: ...
    @property
    def imported_by(self) -> Callable[[str], Iterable[str]]: ...


class Families:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._of_folder = cache(self._family_of_folder)
        self._lone = cache(self._lone_subfolders)
        self._subfolders = cache(self._paths_by_subfolder)

    def of(self, path: str) -> Family:
        return self._of_folder(os.path.dirname(path))

    def may_link(self, path: str, other: str) -> bool:
        same_folder = os.path.dirname(path) == os.path.dirname(other)
        return same_folder or are_related(self.of(path), self.of(other))

    def around(self, family: Family) -> list[str]:
        """The files that one of this family may be linked with."""
        related = (paths for other, paths in self._members.items() if are_related(family, other))
        return sorted(path for paths in related for path in paths)

    def is_apart(self, folder: str) -> bool:
        """Whether the folder is one project of a collection."""
        parent, name = os.path.split(folder)
        is_lone = folder != self._project.root and name in self._lone(parent)
        return is_lone and any(map(self._project.is_entry, self._subfolders(parent)[name]))

    @cached_property
    def _members(self) -> dict[Family, list[str]]:
        by_family = defaultdict(list)
        for path in self._project.paths:
            by_family[self.of(path)].append(path)
        return by_family

    def _family_of_folder(self, folder: str) -> Family:
        parent, name = os.path.split(folder)
        if folder == self._project.root or not name:
            return ()
        if lone := self._lone(parent):
            return *self._of_folder(parent), name if name in lone else _JOINED
        return self._of_folder(parent)

    def _paths_by_subfolder(self, folder: str) -> dict[str, list[str]]:
        parent, name = os.path.split(folder)
        is_top = folder == self._project.root or not name
        found = defaultdict(list)
        for path in sorted(self._project.paths) if is_top else self._subfolders(parent)[name]:
            if subfolder := _subfolder(folder, path):
                found[subfolder].append(path)
        return found

    def _lone_subfolders(self, folder: str) -> set[str]:
        """In a collection of projects, those that no import of ML code joins to another."""
        project, subfolders = self._project, self._subfolders(folder)
        if len(subfolders) <= _MOST_ML_FOLDERS:
            return set()
        entries = {
            name: list(filter(project.is_entry, paths)) for name, paths in subfolders.items()
        }
        lone = set(subfolders)
        for name, paths in entries.items():
            others = {_subfolder(folder, m) for path in paths for m in project.imported_by(path)}
            if others := others - {name, ""}:
                lone -= {name, *others}
        return lone if sum(bool(entries[name]) for name in lone) > _MOST_ML_FOLDERS else set()


def are_related(one: Family, other: Family) -> bool:
    return one[: len(other)] == other[: len(one)]


def _subfolder(folder: str, path: str) -> str:
    """The child of `folder` that holds the file; empty if the file is not in one."""
    prefix = os.path.join(folder, "")
    name, separator, _ = path[len(prefix) :].partition(os.sep)
    return name if separator and path.startswith(prefix) else ""
