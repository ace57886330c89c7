"""One project: its files, which import which, and which are entries."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from imblint.project.cache import Cache, digest
from imblint.project.config import Config
from imblint.project.families import Families
from imblint.project.files import Files
from imblint.project.graph import Search, reachable
from imblint.project.linking import Shelf
from imblint.project.modules import Modules
from imblint.project.roots import is_catch_all
from imblint.project.traits import Trait
from imblint.sources.configs import ALL_SUFFIXES, MOST_FILES
from imblint.sources.discovery import ancestors, walk
from imblint.sources.patterns import is_within
from imblint.sources.reading import Content, is_notebook

_MOST_CONFIG_FOLDERS = 2_000
_NO_CONFIGS = (".", "wandb", "mlruns", "lightning_logs", "multirun")
"""Folders of other tools' settings, and of the copies of configs that past runs left."""


class Project:
    def __init__(
        self,
        root: str,
        config: Config,
        requested: Iterable[str],
        discover: Callable[[], Iterable[str]],
        overlays: Mapping[str, Content],
        *,
        stands_alone: bool = False,
        use_cache: bool = False,
    ) -> None:
        self.root = root
        self.config = config
        named = frozenset(requested)
        self.named_configs = frozenset(path for path in named if path.endswith(ALL_SUFFIXES))
        """They stand for the programs that read them."""
        self.requested = named - self.named_configs
        self.cache = Cache(root, config.settings, enabled=use_cache)
        self.files = Files(overlays, self.cache, config.settings.functions)
        self._all_paths = cache(lambda: self.requested.union(discover()))
        self.modules = Modules(root, self.files, self._all_paths)
        self.imported_by = cache(self.modules.imported_by)
        self.is_entry = cache(self._is_entry)
        self._is_active = cache(self._acts_on_ml)
        self.families = Families(self)
        self._configs_below = cache(self._find_configs)
        self._digest_below = cache(lambda top: digest(ascii(self._configs_below(top)).encode()))
        self.shelf = Shelf(self.families)
        """What the entries that this process ran have saved."""
        self._stands_alone = stands_alone
        self._leads_to_action = Search(self.imported_by, self._is_active)

    def __reduce__(self) -> tuple[Any, ...]:
        """For a worker that was not forked."""
        make = partial(Project, stands_alone=self._stands_alone)
        discover = self._all_paths().copy
        named = self.requested | self.named_configs
        return make, (self.root, self.config, named, discover, self.files.overlays)

    @property
    def paths(self) -> frozenset[str]:
        """Every file of the project that may be an entry."""
        return self.requested if self._stands_alone else self._all_paths()

    @property
    def paths_to_search(self) -> frozenset[str]:
        """Those that a check is sure to look at: any file may import a module, none a notebook."""
        return self.paths if self.named_configs or _has_module(self.requested) else self.requested

    def config_files(self, near: str) -> list[Path]:
        """In a collection, those of this file's project and those that belong to none."""
        return [path for top in self._tops(near) for path in self._configs_below(top)]

    def configs_digest(self, near: str) -> str:
        return " ".join(map(self._digest_below, self._tops(near)))

    def _tops(self, path: str) -> list[str]:
        above = ancestors(os.path.dirname(path))
        inner = takewhile(lambda folder: is_within(folder, self.root), above)
        return [self.root, *filter(self.families.is_apart, inner)]

    def _find_configs(self, top: str) -> list[Path]:
        found = walk(
            top,
            lambda folder: self.config.exclude,
            suffixes=ALL_SUFFIXES,
            max_folders=1 if is_catch_all(top) else _MOST_CONFIG_FOLDERS,
            stops_at=lambda folder, _: (
                os.path.basename(folder).startswith(_NO_CONFIGS) or self.families.is_apart(folder)
            ),
        )
        return [Path(path) for path in islice(found, MOST_FILES)]

    def entries_through(self, paths: Iterable[str]) -> set[str]:
        """The entries whose runs can pass through these files: they, and their importers."""
        paths = set(paths)
        if _has_module(paths) and not paths >= self.paths:
            paths |= self.paths.intersection(reachable(paths, self._importers_of))
        elif _has_module(paths) and not any(self.has(path, "ml") for path in self._all_paths()):
            return set()  # No import needs to be resolved.
        return set(filter(self.is_entry, paths))

    def matching(self, near: str, patterns: Sequence[str]) -> list[str]:
        """The other files of this one's family whose code matches all the patterns."""
        return [
            path
            for path in self.families.around(self.families.of(near))
            if path != near and all(self.files.matches(path, pattern) for pattern in patterns)
        ]

    def index(self, path: str) -> dict[str, Any]:
        """The facts about a file that a check is likely to ask for."""
        self.files.may_suppress(path)
        if self.has(path, "ml"):
            self.files.size(path)
        return self.files.facts(path)

    def has(self, path: str, trait: Trait) -> bool:
        return not self._is_plain(path) and trait in self.files.traits(path)

    def _is_plain(self, path: str) -> bool:
        return self.files.is_plain(path) or self.modules.is_data_library(os.path.dirname(path))

    def _is_entry(self, path: str) -> bool:
        """A module is followed from the programs that use it, and alone only near its ML."""
        if self._is_active(path) or any(map(self._is_active, self.imported_by(path))):
            return True
        return self._is_program(path) and self._leads_to_action.succeeds_from(path)

    def _acts_on_ml(self, path: str) -> bool:
        """Whether it names a call that a rule needs, and it or a module it imports shows ML."""
        shows_ml = any(self.has(near, "ml") for near in reachable([path], self.imported_by, 1))
        return shows_ml and "acts" in self.files.traits(path)

    def _is_program(self, path: str) -> bool:
        in_package = self.modules.is_package(os.path.dirname(path))
        return not in_package or is_notebook(path) or self.files.holds(path, "__main__")

    def _importers_of(self, path: str) -> list[str]:
        return self._importers.get(path, [])

    @cached_property
    def _importers(self) -> dict[str, list[str]]:
        importers = defaultdict(list)
        for path in reachable(self.paths, self.imported_by):
            for imported in self.imported_by(path):
                importers[imported].append(path)
        return importers


def _has_module(paths: Iterable[str]) -> bool:
    return any(path.endswith(".py") for path in paths)
