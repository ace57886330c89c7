"""The runtime checks in a notebook session: the labels that they saw, and their findings."""

from __future__ import annotations

import linecache
import os
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from imblint.core.findings import Finding, Span
from imblint.core.paths import relative
from imblint.notebook.history import Run
from imblint.notebook.mistakes import IN_A_MAGIC, Mistake, Origin


def is_installed() -> bool:
    return all(map(find_spec, ("numpy", "sklearn")))


class Live:
    def __init__(self, shell: Any) -> None:
        from runtime_checks.hooks import notebook

        self._shell, self._hook = shell, notebook
        self._watcher = notebook.watcher_of(shell)
        self._watcher.is_quiet = True
        self._seen: list[tuple[Run, Finding, Mistake]] = []

    @property
    def ignored(self) -> frozenset[str]:
        return self._watcher.ignored

    @property
    def mistakes(self) -> list[Mistake]:
        return [mistake for run, _, mistake in self._seen if not run.cell.is_deleted]

    def after(self, ran: Run, runs: Mapping[str, Run]) -> None:
        """`runs` is by the file name that Python gave the cell's code."""

        def origin(span: Span) -> Origin:
            if run := runs.get(span.path):
                return Origin(run.cell, f"In [{run.count}]", run.written)
            if not os.path.isfile(span.path):
                return IN_A_MAGIC
            return Origin(span.path, relative(span.path), "".join(linecache.getlines(span.path)))

        def still_holds(run: Run, finding: Finding, _: Mistake) -> bool:
            cited = map(runs.get, finding.paths)
            is_edited = any(r and r.cell is ran.cell and r.written != ran.written for r in cited)
            return not (is_edited or run.cell is ran.cell or finding.key in settled)

        watcher = self._watcher
        settled = {finding.key for finding in watcher.settled}
        ran.seen_labels = tuple(
            (run.number, span.line, counts)
            for span, counts in watcher.labels
            if (run := runs.get(span.path))
        )
        self._seen = [seen for seen in self._seen if still_holds(*seen)]
        self._seen += [(ran, f, Mistake.of(f, origin, is_live=True)) for f in watcher.findings]

    def close(self) -> None:
        self._watcher.is_quiet = False
        if "runtime_checks" not in self._shell.extension_manager.loaded:
            self._hook.unload_ipython_extension(self._shell)
