"""The contents of files, and the cheap facts about each that the cache remembers."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from imblint.core.findings import Finding
from imblint.core.problems import unreadable
from imblint.project import relevance, saved_files
from imblint.project.cache import Cache, digest, stamp
from imblint.project.imports import imports_in, search_path_hints
from imblint.sources.reading import Content, as_bytes, cell_texts, is_notebook, load, read_content
from imblint.sources.source import Source

T = TypeVar("T")

_CLOCK_TICK_NS = 2_000_000_000
"""On the coarsest file systems, two edits this close together can leave the same stamp."""
_FILES_IN_MEMORY = 512


class Outline(NamedTuple):
    """What is asked of every file, so that most are read just once."""

    imports: list[str]
    shows_ml: bool
    may_suppress: bool
    search_path_hints: list[str]
    size: int


class Loaded(NamedTuple):
    source: Source | Finding
    """The cells, or the IMB900 that says why there are none."""
    digest: str


class Files:
    def __init__(
        self, overlays: Mapping[str, Content], cache: Cache, own_functions: Iterable[str]
    ) -> None:
        self.overlays = overlays
        self._cache = cache
        self._own_words = [name.rpartition(".")[2].encode() for name in own_functions]
        self._facts: dict[str, dict[str, Any]] = {}
        self._sizes: dict[str, int] = {}
        self._outlines: dict[str, Outline] = {}
        self._content = lru_cache(_FILES_IN_MEMORY)(self._read)
        self._code = lru_cache(_FILES_IN_MEMORY)(self._searchable)
        self.load = lru_cache(_FILES_IN_MEMORY)(self._load)

    def outline(self, path: str) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = Outline(*self._recall(path, "outline", self._outline))
        return self._outlines[path]

    def has_trigger(self, path: str) -> bool:
        def search(path: str) -> bool:
            code = self._code(path)
            return (
                code is None
                or relevance.has_trigger(code, self._own_words)
                or (self.outline(path).shows_ml and relevance.is_broken(code))
            )

        return self._recall(path, "trigger", search)

    def saved_names(self, path: str) -> list[tuple[str, saved_files.Role]]:
        return self._recall(path, "names", lambda p: saved_files.names_in(self._code(p) or b""))

    def saving_verbs(self, path: str) -> list[str]:
        return self._recall(path, "verbs", lambda p: saved_files.verbs_in(self._code(p) or b""))

    def holds(self, path: str, word: str) -> bool:
        return self._recall(
            path, f"holds {word}", lambda p: word.encode() in (self._code(p) or b"")
        )

    def digest(self, path: str) -> str:
        return self._recall(path, "digest", lambda p: _digest(self._content(p)))

    def source(self, path: str) -> Source | None:
        source = self.load(path).source
        return source if isinstance(source, Source) else None

    def facts(self, path: str) -> dict[str, Any]:
        """What is known so far. It has a stamp if it can be kept."""
        if path not in self._facts:
            self._facts[path] = self._remembered(path)
        return self._facts[path]

    def learn(self, path: str, found: Mapping[str, object]) -> None:
        self.facts(path).update(found)
        self._cache.changed |= "stamp" in self.facts(path)

    def unread_size(self, path: str) -> int:
        """The file's bytes on disk, or 0 if its outline is known."""
        return 0 if "outline" in self.facts(path) else self._sizes.get(path, 0)

    def _recall(self, path: str, fact: str, compute: Callable[[str], T]) -> T:
        facts = self.facts(path)
        if fact not in facts:
            self.learn(path, {fact: compute(path)})
        value: T = facts[fact]
        return value

    def _remembered(self, path: str) -> dict[str, Any]:
        if path in self.overlays or (now := stamp(path)) is None:
            return {}
        _, self._sizes[path], _, changed_at = now
        if time.time_ns() - changed_at < _CLOCK_TICK_NS:
            return {}
        if self._cache.files.get(path, {}).get("stamp") != now:
            self._cache.files[path] = {"stamp": now}
        return self._cache.files[path]

    def _read(self, path: str) -> Content | OSError:
        try:
            return self.overlays[path] if path in self.overlays else read_content(path)
        except OSError as error:
            return error

    def _load(self, path: str) -> Loaded:
        content = self._content(path)
        if isinstance(content, OSError):
            advice = "make it readable, or add it to `exclude`"
            reason = f"it cannot be read: {content.strerror}"
            return Loaded(unreadable(path, reason, advice), _digest(content))
        return Loaded(load(path, content), _digest(content))

    def _searchable(self, path: str) -> bytes | None:
        """The file's code with LF line ends, as far as it can be made out."""
        content = self._content(path)
        if isinstance(content, OSError):
            return None
        if isinstance(content, tuple) or is_notebook(path):
            try:
                data = as_bytes("\n".join(text for _, text, _ in cell_texts(content)))
            except ValueError:
                data = re.sub(rb'\\n|"', b"\n", as_bytes(content))
        else:
            data = as_bytes(content)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # Python cannot run UTF-16, but ML code saved that way has to be seen to be reported.
        return data.replace(b"\0", b"") if b"\0" in data[:100] else data

    def _outline(self, path: str) -> Outline:
        code = self._code(path)
        if code is None:
            return Outline([], shows_ml=True, may_suppress=False, search_path_hints=[], size=0)
        imports = imports_in(code)
        return Outline(
            imports=imports,
            shows_ml=relevance.shows_ml(code, imports, self._own_words),
            may_suppress=b"imblint" in code or (b"IMB" in code and b"noqa" in code.lower()),
            search_path_hints=search_path_hints(code, is_notebook=is_notebook(path)),
            size=len(code),
        )


def _digest(content: Content | OSError) -> str:
    return str(content) if isinstance(content, OSError) else digest(as_bytes(content))
