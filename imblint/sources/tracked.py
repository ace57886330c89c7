"""Which files git tracks, told from its index without running git."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path


def tracked_files(suffixes: tuple[str, ...]) -> Callable[[str, bool], bool]:
    """A test of whether a file is tracked, or a folder may hold a tracked file of these kinds.

    Versions 2 and 3 of the index spell each path out. In version 4 nothing counts as tracked.
    """
    ending = b"|".join(re.escape(suffix.encode()) for suffix in suffixes)

    @cache
    def repository(folder: str) -> tuple[str, bytes]:
        if os.path.exists(os.path.join(folder, ".git")):
            return folder, _index(Path(folder, ".git"))
        above = os.path.dirname(folder)
        return (folder, b"") if above == folder else repository(above)

    def is_tracked(path: str, is_folder: bool) -> bool:
        top, index = repository(os.path.dirname(path))
        if not index:
            return False
        name = os.fsencode(os.path.relpath(path, top).replace(os.sep, "/"))
        if is_folder:
            return bool(re.search(re.escape(name) + rb"/[^\0]*(?:%b)\0" % ending, index))
        return bytes([len(name) % 256]) + name + b"\0" in index  # its length comes just before it

    return is_tracked


def _index(git: Path) -> bytes:
    try:
        if git.is_file():  # a work tree or a submodule
            git = git.parent / git.read_text("utf-8", "replace").removeprefix("gitdir:").strip()
        index = (git / "index").read_bytes()
    except (OSError, ValueError):
        return b""
    return index if index[:8] in (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3") else b""
