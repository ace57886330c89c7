"""What `imblint run` does: the script runs in this process, and its findings follow its output."""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from imblint.cli.console import Console
from imblint.cli.status import INTERRUPTED
from imblint.core.errors import UsageError
from imblint.core.findings import Finding, Span
from imblint.project.config import Configs, Options
from imblint.reports import full, summary
from imblint.reports.report import Report
from imblint.sources import reading
from imblint.sources.source import Source

from ..problems import ImbalanceWarning
from .watcher import SEVERITIES, Watcher


class _QuietWatcher(Watcher):
    def announce(self, warning: ImbalanceWarning, site: Span) -> None:
        """The findings are printed together at the end."""


def run_script(script: str, arguments: Sequence[str], options: Options, console: Console) -> int:
    """The exit status."""
    if reading.is_notebook(script):
        raise UsageError("a notebook cannot be run here; put `%load_ext runtime_checks` in it")
    try:
        import_module("runtime_checks").watch  # noqa: B018
    except ModuleNotFoundError as error:
        raise UsageError(str(error).replace("runtime_checks.watch", "`imblint run`")) from None
    path, folder, stdout = os.path.abspath(script), Path.cwd(), sys.stdout
    config = Configs(options).at(os.path.dirname(path))
    watcher = _QuietWatcher(ignore=SEVERITIES.keys() - config.selected)

    status = _execute(path, arguments, watcher)

    findings = [
        _relative(finding, folder)
        for finding in watcher.findings
        if finding.code in config.selected_for(os.path.abspath(finding.span.path))
    ]
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    out = console.on_stderr() if stdout.closed else console
    out.write(full.render(Report(findings, lambda name: _source(folder / name), out.out)))
    line = summary.closing_line(findings, console.err, files=1, fixable=0, baselined=0)
    console.say(line + (f" The script stopped with status {status}." if status else ""))
    return status or int(summary.reaches(findings, config.fail_on))


def _execute(path: str, arguments: Sequence[str], watcher: Watcher) -> int:
    """Run the script as `python` does, and return the status that `python` would."""
    saved = sys.argv, sys.path[:], sys.stderr
    sys.argv = [path, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    try:
        with watcher:
            runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != path:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1
    finally:
        sys.argv, sys.path[:], sys.stderr = saved
    return 0


def _relative(finding: Finding, folder: Path) -> Finding:
    def shorten(span: Span) -> Span:
        path = Path(span.path)
        return replace(span, path=str(path.relative_to(folder))) if folder in path.parents else span

    trace = tuple(replace(step, span=shorten(step.span)) for step in finding.trace)
    return replace(finding, span=shorten(finding.span), trace=trace)


def _source(path: Path) -> Source | None:
    try:
        source = reading.load(str(path), reading.read_content(str(path)))
    except OSError:
        return None
    return source if isinstance(source, Source) else None
