"""From a path as a script spells it to the file or folder in the project."""

from __future__ import annotations

import os
import re
from pathlib import Path

from imblint.sources.workspace import Workspace

_URL = re.compile(r"[A-Za-z][\w+.-]++://")


def locate(written: str, script: Path, workspace: Workspace) -> Path | None:
    """The regular file or folder that `written` means, if it is inside the project.

    The working directory is not known, so the script's folder is tried first, then its parents.
    """
    if not written or "\0" in written or _URL.match(written):
        return None
    spelled = written.replace("\\", "/")
    folders = [folder for folder in script.parents if folder.is_relative_to(workspace.root)]
    candidates = (Path(os.path.normpath(folder / spelled)) for folder in folders)
    for candidate in dict.fromkeys(candidates):
        if not candidate.is_relative_to(workspace.root):
            continue
        workspace.depend_on(candidate)
        # Unlike pathlib, `os.path` answers False for a name that is too long or a loop of links.
        if os.path.exists(candidate):
            real = candidate.resolve()
            inside = real.is_relative_to(workspace.root.resolve())
            return candidate if inside and (real.is_file() or real.is_dir()) else None
    return None
