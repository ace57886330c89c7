"""Find the scripts and notebooks below a folder."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from imblint.sources.patterns import Patterns
from imblint.sources.tracked import tracked_files

SUFFIXES = (".py", ".ipynb")
PACKAGE_FOLDERS = frozenset({"site-packages", "dist-packages", "__pypackages__", "node_modules"})
_SKIPPED_FOLDERS = PACKAGE_FOLDERS | {
    ".eggs",
    ".git",
    ".hg",
    ".imblint_cache",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".nox",
    ".svn",
    ".tox",
    ".venv",
    ".virtual_documents",
    "__MACOSX",
    "__pycache__",
}
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_IGNORE_FILES = (".gitignore", ".ignore")

Excludes = Callable[[str], Patterns]
"""The `exclude` patterns in force in a folder."""


class _GitPatterns(Patterns):
    """They do not apply to tracked files."""


def walk(
    top: str,
    excludes: Excludes,
    *,
    suffixes: tuple[str, ...] = SUFFIXES,
    max_folders: int | None = None,
    stops_at: Callable[[str, Collection[str]], bool] = lambda folder, names: False,
) -> Iterator[str]:
    """The files that nothing ignores, breadth first. `top` is walked even if it is ignored."""
    queue = deque([(top, _inherited_ignores(top), False)])
    is_tracked = tracked_files(suffixes)
    visited = 0
    while queue and visited != max_folders:
        visited += 1
        folder, ignores, is_within_ignored = queue.popleft()
        entries = _entries(folder)
        if folder != top and (
            not _ENVIRONMENT_MARKERS.isdisjoint(entries) or stops_at(folder, entries)
        ):
            continue
        ignores = [*ignores, *_own_ignores(folder, entries)]
        excluded = excludes(folder)
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = name not in _SKIPPED_FOLDERS if is_folder else name.endswith(suffixes)
            if not wanted or excluded.verdict(entry.path, is_folder=is_folder):
                continue
            ignored = is_within_ignored or _is_ignored(ignores, entry.path, is_folder=is_folder)
            if ignored:  # Git ignores nothing that it tracks, as `src/data/` under `data/`.
                others = [one for one in ignores if not isinstance(one, _GitPatterns)]
                if _is_ignored(others, entry.path, is_folder=is_folder):
                    continue
                if not is_tracked(entry.path, is_folder):
                    continue
            if is_folder:
                queue.append((entry.path, ignores, ignored))
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path):
                yield entry.path


def is_skipped_by_default(path: str, root: str) -> bool:
    """Whether a walk from `root` would pass over a folder on the way to `path`."""
    return not _SKIPPED_FOLDERS.isdisjoint(path.removeprefix(root).split(os.sep))


def ancestors(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _entries(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return dict(sorted((entry.name, entry) for entry in entries))
    except OSError:
        return {}


def _is_ignored(ignores: list[Patterns], path: str, *, is_folder: bool) -> bool:
    for patterns in reversed(ignores):
        if (verdict := patterns.verdict(path, is_folder=is_folder)) is not None:
            return verdict
    return False


def _own_ignores(folder: str, names: Iterable[str]) -> list[Patterns]:
    """The folder's ignore files, weakest first."""
    files = [Path(folder, name) for name in _IGNORE_FILES if name in names]
    if ".git" in names:
        files = [_global_ignore_file(), Path(folder, ".git", "info", "exclude"), *files]
    return [
        (Patterns if file.name == ".ignore" else _GitPatterns)(folder, _read(file).splitlines())
        for file in files
    ]


def _inherited_ignores(folder: str) -> list[Patterns]:
    """Those of the folders above, up to the repository's top; none outside a repository."""
    ignores: list[Patterns] = []
    for ancestor in ancestors(folder):
        is_top = os.path.exists(os.path.join(ancestor, ".git"))
        if ancestor != folder:
            names = (".git", *_IGNORE_FILES) if is_top else _IGNORE_FILES
            ignores[:0] = _own_ignores(ancestor, names)
        if is_top:
            return ignores
    return []


def _global_ignore_file() -> Path:
    git = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
    settings = _read(git / "config") + "\n" + _read(Path(os.path.expanduser("~/.gitconfig")))
    named = re.findall(r'(?im)^\s*excludesfile\s*=\s*"?([^"\n]*[^"\s])', settings)
    return Path(os.path.expanduser(named[-1])) if named else git / "ignore"


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", "replace")
    except OSError:
        return ""
