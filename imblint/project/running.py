"""Run the analysis on one entry."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from imblint.analysis import run as analysis
from imblint.analysis.result import Analysis
from imblint.core.findings import Finding, Span
from imblint.core.paths import stamp
from imblint.core.problems import over_limit
from imblint.facts.summary import Links
from imblint.project.graph import reachable
from imblint.project.outcome import Dependencies, Outcome, fingerprint
from imblint.project.project import Project
from imblint.sources.source import Source
from imblint.syntax import process

_MOST_DATA_FOLDERS = 20_000


class RecordingWorkspace:
    """The `Workspace` of one entry. It notes every answer that it gives."""

    def __init__(self, project: Project) -> None:
        self.root = Path(project.root)
        self.dependencies = Dependencies()
        self.problems: list[Finding] = []
        self._project = project
        self._sources: dict[str, Source | None] = {}
        self._modules: dict[tuple[Path, str, int], Path | None] = {}
        self._libraries: dict[Path, Path | None] = {}

    def source(self, path: Path) -> Source | None:
        name = str(path)
        if name not in self._sources:
            _, self.dependencies.digests[name] = self._project.files.load(name)
            self._sources[name], problems = self._project.files.parsable(name)
            self.problems += problems
        return self._sources[name]

    def find_module(self, importer: Path, name: str, level: int) -> Path | None:
        if (question := (importer, name, level)) not in self._modules:
            found = self._project.modules.find(str(importer), name, level)
            self.dependencies.modules.append((str(importer), name, level, found))
            self._modules[question] = None if found is None else Path(found)
        return self._modules[question]

    def library_of(self, path: Path) -> Path | None:
        if path not in self._libraries:
            folder = os.path.dirname(path)
            found = self.dependencies.libraries[folder] = self._project.modules.own_library(folder)
            self._libraries[path] = None if found is None else Path(found)
        return self._libraries[path]

    def paths_matching(self, near: Path, *patterns: str) -> list[Path]:
        found = self._project.matching(str(near), patterns)
        self.dependencies.searches.append((str(near), list(patterns), found))
        return list(map(Path, found))

    def config_files(self, near: Path) -> list[Path]:
        self.dependencies.configs[str(near)] = self._project.configs_digest(str(near))
        return self._project.config_files(str(near))

    def depend_on(self, path: Path) -> None:
        stamps = self.dependencies.stamps
        if str(path) not in stamps:
            # A new image changes the stamp of its class folder only.
            for place in islice(reachable([str(path)], _subfolders), _MOST_DATA_FOLDERS):
                stamps[place] = stamp(place)

    def as_written(self, finding: Finding) -> Finding:
        """The finding with its columns in the user's text, and no fix that margins would spoil."""
        if finding.fix and any(
            (edit.span.line != edit.span.end_line or "\n" in edit.text)
            and any(self._margins(edit.span)[edit.span.line - 1 : edit.span.end_line])
            for edit in finding.fix.edits
        ):
            finding = replace(finding, fix=None)
        return finding.with_spans(self._with_margins)

    def _with_margins(self, span: Span) -> Span:
        if not (margins := self._margins(span)):
            return span
        start, end = (sum(margins[line - 1 : line]) for line in (span.line, span.end_line))
        return replace(span, column=span.column + start, end_column=span.end_column + end)

    def _margins(self, span: Span) -> tuple[int, ...]:
        source = self._sources.get(span.path)
        cells = source.cells if source else ()
        return next((cell.margins for cell in cells if cell.number == span.cell), ())


def run_entry(project: Project, entry: str, links: Links, targets: bool) -> Outcome:
    workspace = RecordingWorkspace(project)
    settings, found = project.config.settings, Analysis()
    try:
        with _without_collections():
            if workspace.source(Path(entry)):
                found = analysis.analyse(Path(entry), workspace, settings, links, targets=targets)
    except (KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        return out_of_memory(entry)
    except BaseException as error:  # A panic in libcst is no `Exception`.
        return Outcome(failure=_describe(error))
    findings = tuple(map(workspace.as_written, (*workspace.problems, *found.findings)))
    used = {tail: links[tail] for tail in found.summary.loads if tail in links}
    return Outcome(replace(found, findings=findings), workspace.dependencies, fingerprint(used))


def out_of_memory(entry: str) -> Outcome:
    reason = "its analysis died, most likely for lack of memory"
    advice = "move large literals out of it and the modules that it imports, or split them up"
    return Outcome(Analysis((over_limit(Span(entry, None, 1, 1, 1, 1), reason, advice),)))


@contextmanager
def _without_collections() -> Iterator[None]:
    """A run holds on to nearly all that it makes, so garbage is looked for only between runs."""
    if not process.is_ours:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _subfolders(path: str) -> list[str]:
    return _listed(path, str(stamp(path)))


@lru_cache(maxsize=2 * _MOST_DATA_FOLDERS)
def _listed(path: str, version: str) -> list[str]:
    """Each entry and each keystroke asks again, and a folder may hold a million images."""
    try:
        with os.scandir(path) as entries:
            return [entry.path for entry in entries if entry.is_dir()]
    except (OSError, ValueError):
        return []


def _describe(error: BaseException) -> str:
    """One line, with the place in imblint that a bug report needs."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__, limit=-1)[0]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return " ".join(f"{type(error).__name__} at {place}: {error}".split())[:300]
