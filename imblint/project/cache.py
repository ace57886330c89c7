"""One JSON file for each project. Any trouble with it only makes a run slower."""

from __future__ import annotations

import json
import os
import sys
import zlib
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec, source_hash
from pathlib import Path
from typing import Any

from imblint.core.catalog import RULES_PACKAGE
from imblint.core.paths import stamp
from imblint.core.settings import Settings
from imblint.core.version import __version__

FOLDER_NAME = ".imblint_cache"
FOLDER_VARIABLE = "IMBLINT_CACHE_DIR"
_CODE = (".py", ".toml")
_FOLDER_TAGS = {
    ".gitignore": "*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}


class Cache:
    """A checksum over the data and all that it depends on stands in the file's first line."""

    def __init__(self, root: str, settings: Settings, *, enabled: bool) -> None:
        self.enabled = enabled
        self.files = _index_in_memory(root, tuple(settings.functions))
        """What the index knows of each file."""
        self.outcomes: dict[str, Any] = {}
        """The outcome of each entry."""
        self.changed = False
        if not enabled:
            return
        folder = os.environ.get(FOLDER_VARIABLE) or os.path.join(root, FOLDER_NAME)
        self._file = Path(folder, f"{zlib.crc32(os.fsencode(root)):08x}.json")
        self._key = ascii((root, settings, __version__, _program_stamps())).encode()
        with suppress(OSError, ValueError, RecursionError):
            checksum, _, body = self._file.read_bytes().partition(b"\n")
            if checksum == self._checksum(body):
                files, self.outcomes = json.loads(body)
                self.files.update(files | self.files)

    def save(self) -> None:
        """Replace the file in one step, so that parallel runs see either version whole."""
        if not (self.enabled and self.changed and self.outcomes):
            return
        files = {path: facts for path, facts in self.files.items() if os.path.exists(path)}
        outcomes = {path: kept for path, kept in self.outcomes.items() if os.path.exists(path)}
        body = json.dumps([files, outcomes], separators=(",", ":")).encode()
        draft = self._file.with_suffix(f".{os.urandom(4).hex()}.tmp")
        with suppress(OSError):
            try:
                self._make_folder()
                draft.write_bytes(self._checksum(body) + b"\n" + body)
                draft.replace(self._file)
            finally:
                draft.unlink(missing_ok=True)

    def _make_folder(self) -> None:
        with suppress(FileExistsError):
            self._file.parent.mkdir(parents=True)
            for name, text in _FOLDER_TAGS.items():
                self._file.with_name(name).write_text(text)

    def _checksum(self, body: bytes) -> bytes:
        return digest(self._key + body).encode()


@lru_cache(maxsize=8)
def _index_in_memory(root: str, functions: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Outlives a check, so that an editor does not read the whole project at each keystroke."""
    return {}


def digest(data: bytes) -> str:
    """The hash that Python trusts for its own bytecode cache. `hashlib` is slow to import."""
    return source_hash(data).hex()


@cache
def _program_stamps() -> list[object]:
    """The code that gives the results: imblint's own, even if edited in place, and its parsers'."""
    folders = [str(Path(__file__).parents[1]), *import_module(RULES_PACKAGE).__path__]
    paths = [spec.origin for spec in map(find_spec, ("libcst", "pyarrow")) if spec and spec.origin]
    for top in folders:
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            paths += [os.path.join(folder, name) for name in names if name.endswith(_CODE)]
    return [sys.version, *map(stamp, sorted(paths))]
