"""Paths for people and reports."""

from __future__ import annotations

import os
from itertools import takewhile


def relative(path: str | os.PathLike[str], start: str | os.PathLike[str] = os.curdir) -> str:
    """The way from `start` to `path`. To another Windows drive there is none, so it is absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def shared_depth(one: str, other: str) -> int:
    """How many names two different absolute paths start with in common."""
    pairs = zip(one.split(os.sep), other.split(os.sep), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def stamp(path: str) -> list[int] | None:
    """What changes whenever the file does, ending in the time of the change; None if missing."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
