"""The contents of files, and the cheap facts about each that the cache remembers."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from operator import contains
from typing import Any, NamedTuple, TypeVar

from imblint.core.findings import Finding
from imblint.core.paths import stamp
from imblint.core.problems import unreadable
from imblint.project import traits
from imblint.project.cache import Cache, digest
from imblint.project.imports import imports_in, search_path_hints
from imblint.sources.reading import (
    Content,
    as_bytes,
    cell_texts,
    is_notebook,
    load,
    read_content,
    within_limits,
)
from imblint.sources.source import Source

T = TypeVar("T")

_CLOCK_TICK_NS = 2_000_000_000
"""On the coarsest file systems, two edits this close together can leave the same stamp."""
_FILES_IN_MEMORY = 512
_LONGEST_PATH = 500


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
        self._own_words = [name.rpartition(".")[2] for name in own_functions]
        self._facts: dict[str, dict[str, Any]] = {}
        self._sizes: dict[str, int] = {}
        self._content = lru_cache(_FILES_IN_MEMORY)(self._read)
        self._code = lru_cache(_FILES_IN_MEMORY)(self._searchable)
        self.load = lru_cache(_FILES_IN_MEMORY)(self._load)
        self.parsable = lru_cache(_FILES_IN_MEMORY)(self._parsable)

    def replace(self, path: str, content: Content) -> None:
        """New unsaved text for one file."""
        self.overlays = {**self.overlays, path: content}
        self._facts.pop(path, None)
        for by_path in (self._content, self._code, self.load, self.parsable):
            by_path.cache_clear()

    def is_plain(self, path: str) -> bool:
        """Whether it imports no library that works on rows or models."""
        return self._search(path, "plain", False, traits.is_plain, self._own_words)

    def traits(self, path: str) -> list[traits.Trait]:
        unreadable: list[traits.Trait] = ["ml", "acts"]
        if "traits" in (facts := self.facts(path)):
            return list(facts["traits"])
        imports = self.imports(path)
        return self._search(path, "traits", unreadable, traits.traits_of, imports, self._own_words)

    def imports(self, path: str) -> list[str]:
        return self._search(path, "imports", [], imports_in)

    def search_path_hints(self, path: str) -> list[str]:
        return self._search(path, "hints", [], search_path_hints, is_notebook(path))

    def may_suppress(self, path: str) -> bool:
        return self._search(path, "comments", False, _may_suppress)

    def size(self, path: str) -> int:
        """Of its code, without a notebook's outputs."""
        return self._search(path, "size", 0, len)

    def holds(self, path: str, word: str) -> bool:
        return self._search(path, f"holds {word}", False, contains, word.encode())

    def matches(self, path: str, pattern: str) -> bool:
        regex = re.compile(pattern.encode())
        return self._search(
            path, f"matches {pattern}", False, lambda code: bool(regex.search(code))
        )

    def spells(self, path: str, word: str) -> bool:
        """Whether the word may stand in a string."""
        return self._search(path, f"spells {word}", False, _spells, word.encode())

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
        """The file's bytes on disk, or 0 if it has been indexed."""
        return 0 if "plain" in self.facts(path) else self._sizes.get(path, 0)

    def _search(self, path: str, fact: str, unreadable: T, find: Callable[..., T], *args: Any) -> T:
        def search(path: str) -> T:
            code = self._code(path)
            return unreadable if code is None else find(code, *args)

        return self._recall(path, fact, search)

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

    def _parsable(self, path: str) -> tuple[Source | None, list[Finding]]:
        loaded = self.load(path).source
        return within_limits(loaded) if isinstance(loaded, Source) else (None, [loaded])

    def _searchable(self, path: str) -> bytes | None:
        """The file's code with LF line ends, as far as it can be made out."""
        content = self._content(path)
        if isinstance(content, OSError):
            return None
        if isinstance(content, tuple) or is_notebook(path):
            try:
                data = as_bytes("\n".join(cell.text for cell in cell_texts(content)))
            except ValueError:
                data = re.sub(rb'\\n|"', b"\n", as_bytes(content))
        else:
            data = as_bytes(content)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # Python cannot run UTF-16, but ML code saved that way has to be seen to be reported.
        return data.replace(b"\0", b"") if b"\0" in data[:100] else data


def _spells(code: bytes, word: bytes) -> bool:
    places = (match.start() for match in re.finditer(re.escape(word), code))
    lines = (code[max(at - _LONGEST_PATH, 0) : at].rpartition(b"\n")[2] for at in places)
    return any(before.count(b'"') % 2 or before.count(b"'") % 2 for before in lines)


def _may_suppress(code: bytes) -> bool:
    return b"imblint" in code or (b"IMB" in code and b"noqa" in code.lower())


def _digest(content: Content | OSError) -> str:
    return str(content) if isinstance(content, OSError) else digest(as_bytes(content))
