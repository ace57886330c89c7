"""One project: its files, which import which, and which can matter."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property

from imblint.project.cache import Cache
from imblint.project.config import Config
from imblint.project.files import Files
from imblint.project.graph import Search, reachable
from imblint.project.modules import Modules
from imblint.sources.reading import Content


class Project:
    def __init__(
        self,
        root: str,
        config: Config,
        *,
        requested: Iterable[str],
        discover: Callable[[], Iterable[str]],
        stands_alone: bool,
        overlays: Mapping[str, Content],
        use_cache: bool,
    ) -> None:
        self.root = root
        self.config = config
        self.requested = frozenset(requested)
        self.cache = Cache(root, config.settings, enabled=use_cache)
        self.files = Files(overlays, self.cache, config.settings.functions)
        self._all_paths = cache(lambda: self.requested.union(discover()))
        self.modules = Modules(root, self.files, self._all_paths)
        self.imported_by = cache(self.modules.imported_by)
        self._holding = cache(lambda word: {p for p in self.paths if self.files.holds(p, word)})
        self._stands_alone = stands_alone
        self._ml = Search(self.imported_by, lambda path: self.files.outline(path).shows_ml)
        self._trigger = Search(self.imported_by, self.files.has_trigger)

    @property
    def paths(self) -> frozenset[str]:
        """Every file of the project that may be an entry."""
        return self.requested if self._stands_alone else self._all_paths()

    @property
    def paths_to_search(self) -> frozenset[str]:
        """Those that a check is sure to look at: any file may import a module, none a notebook."""
        return self.paths if _has_module(self.requested) else self.requested

    def index(self, path: str) -> dict[str, object]:
        """The facts that planning is likely to ask about a file."""
        files = self.files
        if files.outline(path).shows_ml:
            files.has_trigger(path)
        if not self.is_library_source(path) and files.saved_names(path):
            files.saving_verbs(path)
        return files.facts(path)

    def matters(self, path: str) -> bool:
        """Whether the file or the local modules that it imports can give a finding."""
        return self._ml.succeeds_from(path) and self._trigger.succeeds_from(path)

    def with_importers(self, paths: Iterable[str]) -> set[str]:
        """The files, and those of the project that import them, directly or not."""
        paths = set(paths)
        if not _has_module(paths) or paths >= self.paths:
            return paths
        return set(reachable(paths, lambda path: self._importers.get(path, ()))) & self.paths

    def holding(self, words: Iterable[str]) -> list[str]:
        """The files whose code holds all the words."""
        return sorted(self.paths.intersection(*map(self._holding, words)))

    def is_library_source(self, path: str) -> bool:
        return self.modules.is_library_source(os.path.dirname(path))

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers = defaultdict(list)
        for path in reachable(self.paths, self.imported_by):
            for imported in self.imported_by(path):
                importers[imported].append(path)
        return importers


def _has_module(paths: Iterable[str]) -> bool:
    return any(path.endswith(".py") for path in paths)
