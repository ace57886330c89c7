"""What the analysis may ask of the files around it."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from imblint.sources.source import Source


class Workspace(Protocol):
    """Paths are absolute. Every answer is a dependency of the cached result."""

    root: Path
    """The project's folder. No data outside it is read."""

    def source(self, path: Path) -> Source | None:
        """The file's code, or None if it cannot be read."""

    def find_module(self, importer: Path, name: str, level: int) -> Path | None:
        """The local `.py` file or namespace folder that an import names; None for a library."""

    def library_of(self, path: Path) -> Path | None:
        """The project's own large, versioned package that the file is a part of."""

    def paths_matching(self, near: Path, *patterns: str) -> list[Path]:
        """The other files of this one's project whose code matches all the regular expressions."""

    def config_files(self, near: Path) -> list[Path]:
        """The YAML, JSON, TOML and INI files of this file's project."""

    def depend_on(self, path: Path) -> None:
        """Record that a data file or folder, present or not, was consulted."""
