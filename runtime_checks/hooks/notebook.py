"""`%load_ext runtime_checks`: one watcher for a whole notebook, judging each cell as it ends."""

from __future__ import annotations

import linecache
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from imblint.core.findings import Finding, Span

from ..problems import ImbalanceWarning
from . import dispatch
from .watcher import Watcher, rule_codes

if TYPE_CHECKING:
    from ..labels import Labels
    from .sightings import Sighting, Unsettled

_MAGIC = "imblint_ignore"
_MOST_FOLDS = 20


class NotebookWatcher(Watcher):
    def __init__(self, shell: Any) -> None:
        super().__init__()
        self.shell = shell
        self.events = {"pre_run_cell": self.before_cell, "post_run_cell": self.after_cell}
        self.is_quiet = False
        """Someone else shows `findings` after each cell."""
        self.labels: list[tuple[Span, tuple[int, ...]]] = []
        """For this cell's splits, samplers and fits: the call, and the rows of each class."""
        self.settled: list[Finding] = []
        """The findings of earlier cells that this one has settled."""
        self._cell: str | None = None
        self._sightings_by_cell: dict[str | None, set[Sighting]] = {}
        self._reporting: Unsettled | None = None
        self._shown: list[tuple[Unsettled, Callable[[], None]]] = []
        """Findings that a later cell may still settle, each with the way to take it back."""

    def before_cell(self, cell: Any) -> None:
        self.begin()
        self.findings.clear()
        self.labels.clear()
        self.settled.clear()
        self._cell = getattr(cell, "cell_id", None)
        if self._cell and self._history:
            # A cell that is run again may have lost its metric.
            self._history.sightings -= self._sightings_by_cell.pop(self._cell, set())

    def after_cell(self, result: Any) -> None:
        if result is not None and result.success:
            self.judge()
        if self._history:
            new = self._history.sightings.difference(*self._sightings_by_cell.values())
            self._sightings_by_cell.setdefault(self._cell, set()).update(new)
        shown, self._shown = self._shown, []
        for unsettled, take_back in shown:
            if self.history.settles(unsettled):
                take_back()
            else:
                self._shown.append((unsettled, take_back))

    def note_classes(self, site: Span, labels: Labels) -> None:
        entry = site, tuple(labels.counts.tolist())
        if not self.history.resampling_of(labels) and entry not in self.labels[-_MOST_FOLDS:]:
            self.labels.append(entry)

    def report_unsettled(self, unsettled: Unsettled) -> None:
        self._reporting = unsettled
        try:
            super().report_unsettled(unsettled)
        finally:
            self._reporting = None

    def ignore(self, line: str) -> None:
        """Stop reporting these rules: `%imblint_ignore IMB002 IMB004`. With none, report all."""
        from IPython.core.error import UsageError

        try:
            self.ignored = rule_codes(line)
        except ValueError as error:
            raise UsageError(str(error)) from None

    def tell_later(self, key: tuple[str, Span], warning: Warning, site: Span) -> None:
        # Whoever shows this cell's findings shows their scores with them.
        if not (self.is_quiet and any(finding.key == key for finding in self.findings)):
            super().tell_later(key, warning, site)

    def announce(self, warning: Warning, site: Span) -> None:
        unsettled = self._reporting
        if self.is_quiet and isinstance(warning, ImbalanceWarning):
            if unsettled:
                self._shown.append((unsettled, partial(self.settled.append, self.findings[-1])))
            return
        # Past the filters: many notebooks begin by ignoring all warnings, and this was asked for.
        line = linecache.getline(site.path, site.line)
        name = self.file_name(site.path)
        if unsettled and hasattr(self.shell, "kernel"):
            text = warnings.formatwarning(warning, type(warning), name, site.line, line)
            self._shown.append((unsettled, _display(text)))
            return
        warnings.showwarning(warning, type(warning), name, site.line, line=line)
        if unsettled:  # A terminal cannot take its output back.
            settled = f"{name}:{site.line}: {unsettled.problem.code} is settled"
            self._shown.append((unsettled, lambda: print(settled, file=sys.stderr)))

    def file_name(self, path: str) -> str:
        # Colab's IPython 7 does not name its cells.
        cell = getattr(self.shell.compile, "format_code_name", lambda _: None)(path)
        return " ".join(cell) if cell else path


def _display(text: str) -> Callable[[], None]:
    """Show text as an output of this cell, and return the way to empty it from a later one."""
    display: Any = import_module("IPython.display").display
    output = {"text/plain": text, "application/vnd.jupyter.stderr": text}
    handle = display(output, raw=True, display_id=True)
    return partial(handle.update, {"text/plain": ""}, raw=True)


def watcher_of(shell: Any) -> NotebookWatcher:
    """The shell's watcher, which is started if it has none."""
    for watcher in dispatch.watchers:
        if isinstance(watcher, NotebookWatcher):
            return watcher
    watcher = NotebookWatcher(shell)
    dispatch.attach(watcher)
    for event, callback in watcher.events.items():
        shell.events.register(event, callback)
    shell.register_magic_function(watcher.ignore, magic_name=_MAGIC)
    return watcher


def load_ipython_extension(shell: Any) -> None:
    watcher_of(shell)


def unload_ipython_extension(shell: Any) -> None:
    for watcher in list(dispatch.watchers):
        if isinstance(watcher, NotebookWatcher):
            for event, callback in watcher.events.items():
                shell.events.unregister(event, callback)
            del shell.magics_manager.magics["line"][_MAGIC]
            dispatch.detach(watcher)
