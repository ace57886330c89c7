"""Paths for people and reports."""

from __future__ import annotations

import os


def relative(path: str | os.PathLike[str], start: str | os.PathLike[str] = os.curdir) -> str:
    """The way from `start` to `path`. To another Windows drive there is none, so it is absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)
