"""Files that were checked under several names, or that lie outside their project."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from imblint.checking.check import Result


class Links:
    """A file is fixed under one of its names, which is no symbolic link if there is a choice."""

    def __init__(self, result: Result) -> None:
        self._roots = result.roots
        by_file = defaultdict(list)
        for path in result.checked:
            with suppress(OSError):  # standard input has no file
                status = path.stat()
                # Some file systems have no such numbers, and give 0.
                by_file[(status.st_dev, status.st_ino) if status.st_ino else path.resolve()].append(
                    path
                )
        self._names: dict[Path, list[Path]] = {}
        for names in by_file.values():
            if names[1:]:
                inside = [name for name in names if not self.leaves_the_project(name)]
                inside.sort(key=lambda name: name != name.resolve())
                self._names.update(dict.fromkeys(inside, inside))

    def names_of(self, path: Path) -> list[Path]:
        return self._names.get(path, [path])

    def is_second_name(self, path: Path) -> bool:
        return self.names_of(path)[0] != path

    def leaves_the_project(self, path: Path) -> bool:
        return not path.resolve().is_relative_to(self._roots.get(path, path.parent).resolve())

    def under_every_name(self, contents: Mapping[Path, bytes]) -> dict[Path, bytes]:
        return {name: data for path, data in contents.items() for name in self.names_of(path)}
