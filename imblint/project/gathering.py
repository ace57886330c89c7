"""From the paths that were named to the projects that hold them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import islice

from imblint.core.errors import UsageError, did_you_mean
from imblint.project.config import Configs, Options
from imblint.project.project import Project
from imblint.project.roots import Roots, is_catch_all
from imblint.sources.discovery import ancestors, is_skipped_by_default, walk
from imblint.sources.patterns import is_within
from imblint.sources.reading import Content

MAX_UNNAMED_FILES = 2_000
MAX_UNNAMED_FOLDERS = 2_000
"""How much of a project is searched for importers and readers, beyond what was named."""
_NAMES_FOR_TEXT = ("stdin.py", "<string>")


class Gatherer:
    def __init__(self, options: Options, overlays: Mapping[str, Content]) -> None:
        self.configs = Configs(options)
        self._options = options
        self._overlays = overlays
        self._roots = Roots(self.configs)
        self._walked: set[str] = set()

    def projects(self, names: Sequence[str]) -> list[Project]:
        root_of: dict[str, str] = {}
        # The outermost folder first, so that the order of the names makes no difference.
        for named_folder, paths in sorted(map(self._expand, names), key=lambda pair: pair[0]):
            for path in paths:
                root_of.setdefault(path, self._roots.of(os.path.dirname(path), named_folder))
        requested = defaultdict(set)
        for path, root in root_of.items():
            requested[root].add(path)
        return [self._project(root, paths) for root, paths in sorted(requested.items())]

    def _expand(self, name: str) -> tuple[str, list[str]]:
        """The folder that a name is or is in, and the files that it stands for."""
        path = os.path.abspath(name)
        if path not in self._overlays and not os.path.exists(name):
            raise UsageError(f"no such file or folder: `{name}`{_nearest_path(name)}")
        is_folder = path not in self._overlays and os.path.isdir(path)
        folder = path if is_folder else os.path.dirname(path)
        if self._options.force_exclude and self._is_excluded(path, is_folder=is_folder):
            return folder, []
        if not is_folder:
            return folder, [path]
        if not os.access(path, os.R_OK | os.X_OK):
            raise UsageError(f"cannot read the folder `{name}`: permission denied")
        self._walked.add(path)
        return folder, list(walk(path, lambda folder: self.configs.at(folder).exclude))

    def _is_excluded(self, path: str, *, is_folder: bool) -> bool:
        """Whether any config above excludes it, as a walk from the top would find."""
        folder = os.path.dirname(path)
        config = self.configs.at(folder)
        if config.exclude.cover(path, is_folder=is_folder):
            return True
        if is_skipped_by_default(path, str(config.root)):
            return True
        return any(
            self.configs.at(os.path.dirname(above)).exclude.cover(above, is_folder=True)
            for above in ancestors(folder)
            if self.configs.starts_at(above)
        )

    def _project(self, root: str, requested: set[str]) -> Project:
        is_nameless = all(map(_is_nameless, requested))
        is_complete = root in self._walked
        return Project(
            root,
            self.configs.at(root),
            requested,
            list if is_complete else partial(self._discover, root, requested),
            self._overlays,
            stands_alone=is_nameless,
            use_cache=self._options.cache and not is_nameless,
        )

    def _discover(self, root: str, requested: set[str]) -> list[str]:
        """The project's files; of a huge one, the widest small folder around each named file."""

        @cache
        def files_in(top: str) -> list[str]:
            found = walk(
                top,
                lambda folder: self.configs.at(root).exclude,
                max_folders=1 if is_catch_all(top) else MAX_UNNAMED_FOLDERS,
                stops_at=partial(self._roots.starts_another, root),
            )
            return list(islice(found, MAX_UNNAMED_FILES + 1))

        tops: set[str] = set()
        for folder in set(map(os.path.dirname, requested)):
            around = [above for above in ancestors(folder) if is_within(above, root)] or [root]
            small = (top for top in reversed(around) if len(files_in(top)) <= MAX_UNNAMED_FILES)
            tops.update(islice(small, 1))
        return [path for top in tops for path in files_in(top)]


def _is_nameless(path: str) -> bool:
    """Whether it is text from a pipe or a program, and so no part of the project around it."""
    is_made_up = os.path.basename(path) in _NAMES_FOR_TEXT and not os.path.exists(path)
    return is_made_up or path.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/fd/"))


def _nearest_path(name: str) -> str:
    folder, base = os.path.split(os.path.normpath(name))
    try:
        nearest = did_you_mean(base, os.listdir(folder or "."))
    except (OSError, ValueError):
        return ""
    return nearest.replace("`", "`" + os.path.join(folder, ""), 1)
