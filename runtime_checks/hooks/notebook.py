"""`%load_ext runtime_checks`: one watcher for a whole notebook, judging each cell alone."""

from __future__ import annotations

import linecache
import warnings
from typing import Any

from imblint.core.findings import Span

from ..problems import ImbalanceWarning
from . import dispatch
from .watcher import Watcher, rule_codes

_MAGIC = "imblint_ignore"


class _NotebookWatcher(Watcher):
    def __init__(self, shell: Any) -> None:
        super().__init__()
        self.shell = shell
        self.events = {"pre_run_cell": self.before_cell, "post_run_cell": self.after_cell}

    def before_cell(self, _: object) -> None:
        self.begin()
        self.findings.clear()

    def after_cell(self, result: Any) -> None:
        if result is not None and result.success:
            self.judge()

    def ignore(self, line: str) -> None:
        """Stop reporting these rules: `%imblint_ignore IMB002 IMB004`. With none, report all."""
        from IPython.core.error import UsageError

        try:
            self.ignored = rule_codes(line)
        except ValueError as error:
            raise UsageError(str(error)) from None

    def announce(self, warning: ImbalanceWarning, site: Span) -> None:
        # Past the filters: many notebooks begin by ignoring all warnings, and this was asked for.
        line = linecache.getline(site.path, site.line)
        name = self.file_name(site.path)
        warnings.showwarning(warning, ImbalanceWarning, name, site.line, line=line)

    def file_name(self, path: str) -> str:
        cell = self.shell.compile.format_code_name(path)
        return " ".join(cell) if cell else path


def load_ipython_extension(shell: Any) -> None:
    unload_ipython_extension(shell)
    watcher = _NotebookWatcher(shell)
    dispatch.attach(watcher)
    for event, callback in watcher.events.items():
        shell.events.register(event, callback)
    shell.register_magic_function(watcher.ignore, magic_name=_MAGIC)


def unload_ipython_extension(shell: Any) -> None:
    for watcher in list(dispatch.watchers):
        if isinstance(watcher, _NotebookWatcher):
            for event, callback in watcher.events.items():
                shell.events.unregister(event, callback)
            del shell.magics_manager.magics["line"][_MAGIC]
            dispatch.detach(watcher)
