"""From a path as a script spells it to the file or folder in the project."""

from __future__ import annotations

import os
import re
from functools import partial
from itertools import takewhile
from pathlib import Path

from imblint.sources.discovery import ancestors
from imblint.sources.patterns import is_within
from imblint.sources.workspace import Workspace

_URL = re.compile(r"[A-Za-z][\w+.-]++://")


def locate(written: str, script: Path, workspace: Workspace) -> Path | None:
    """The regular file or folder that `written` means, if it is inside the project.

    The working directory is not known, so the script's folder is tried first, then its parents.
    """
    if not written or "\0" in written or _URL.match(written):
        return None
    spelled = written.replace("\\", "/")
    inside = partial(_is_inside, str(workspace.root))
    folders = takewhile(inside, ancestors(os.path.dirname(script)))
    candidates = (os.path.normpath(os.path.join(folder, spelled)) for folder in folders)
    for candidate in map(Path, filter(inside, dict.fromkeys(candidates))):
        workspace.depend_on(candidate)
        # Unlike pathlib, `os.path` answers False for a name that is too long or a loop of links.
        if os.path.isfile(candidate) or os.path.isdir(candidate):
            real_root = os.path.realpath(workspace.root)
            return candidate if _is_inside(real_root, os.path.realpath(candidate)) else None
    return None


def _is_inside(root: str, path: str) -> bool:
    """`Path.is_relative_to` takes several times as long."""
    return is_within(os.path.normcase(path), os.path.normcase(root))
