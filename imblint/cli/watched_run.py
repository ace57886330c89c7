"""What `imblint run` does: the script runs in this process, and its findings follow its output."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import runtime_checks
from imblint import reports
from imblint.cli.console import Console
from imblint.cli.parameters import split_rules
from imblint.core.errors import UsageError
from imblint.core.findings import Finding, Span
from imblint.core.paths import relative
from imblint.project.config import Configs, Options
from imblint.reports import baseline, summary
from imblint.reports.report import Report
from imblint.reports.terminal import counted, printable
from imblint.sources import reading
from imblint.sources.patterns import is_within
from imblint.sources.source import Source
from runtime_checks.hooks.script import Program, QuietWatcher, execute, unwatched_libraries
from runtime_checks.hooks.watcher import SEVERITIES

DOCUMENTS = ("json", "sarif", "gitlab")
"""The formats that the script's own output would spoil."""


class Flags(NamedTuple):
    script: str
    arguments: tuple[str, ...]
    is_module: bool
    ignore: tuple[str, ...]
    output_format: str
    baseline: Path | None
    write_baseline: Path | None
    config: Path | None
    color: str


class WatchedRun:
    def __init__(self, flags: Flags) -> None:
        self.flags = flags
        self.program = _program(flags)
        try:
            runtime_checks.watch  # noqa: B018
        except ModuleNotFoundError as error:
            raise UsageError(str(error).replace("runtime_checks.watch", "`imblint run`")) from None
        ignore = split_rules(flags.ignore)
        options = Options(ignore=ignore, config_file=flags.config, baseline=flags.baseline)
        self.folder = os.getcwd()
        # `-m pytest` runs a library, and the project is then the folder that it runs in.
        is_elsewhere = flags.is_module and not is_within(self.program.path, self.folder)
        home = self.folder if is_elsewhere else os.path.dirname(self.program.path)
        self.config = Configs(options).at(home)
        self.source = cache(_source)
        self._accept([])  # A missing or broken baseline must not wait for the end of a long run.

    def run(self) -> int:
        """The exit status."""
        flags, config = self.flags, self.config
        console = _console(flags)
        watcher = QuietWatcher(ignore=SEVERITIES.keys() - config.selected, settings=config.settings)
        status = execute(self.program, flags.arguments, watcher)
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        unwatched = [*unwatched_libraries(self.program), *sorted(watcher.unwatched)]

        left_in = os.getcwd() if os.path.isdir(os.curdir) else self.folder
        os.chdir(self.folder)
        found = [
            replace(finding, entry=self.program.path).with_spans(self._as_typed)
            for finding in watcher.findings
            if finding.code in config.selected_for(os.path.abspath(finding.path))
        ]
        if flags.write_baseline:
            self._write_baseline(flags.write_baseline, found, console)
            findings = []
        else:
            findings = self._accept(found)
            report = Report(findings, self.source, console.out)
            console.write(reports.render(flags.output_format, report))
            baselined = len(found) - len(findings)
            line = summary.closing_line(
                findings, console.err, files=1, fixable=0, baselined=baselined
            )
            console.say(line + (f" The script stopped with status {status}." if status else ""))
        console.say(_coverage(watcher.counts, unwatched))
        os.chdir(left_in)
        return status or int(summary.reaches(findings, config.fail_on))

    def _accept(self, findings: list[Finding]) -> list[Finding]:
        if self.config.baseline is None or self.flags.write_baseline:
            return findings
        return baseline.unbaselined(findings, self.config.baseline, self.source)

    def _write_baseline(self, file: Path, findings: list[Finding], console: Console) -> None:
        """It only adds: one run takes one path through a program, so it rules nothing out."""
        change = baseline.update(file, findings, self.source, checked=(), codes=(), add=True)
        total = counted(change.total, "finding")
        console.say(f"{printable(relative(file))} holds {total}: {change.added:,} added.")

    def _as_typed(self, span: Span) -> Span:
        return (
            replace(span, path=relative(span.path)) if is_within(span.path, self.folder) else span
        )


def _program(flags: Flags) -> Program:
    if flags.is_module:
        return Program.of_module(flags.script)
    if not os.path.isfile(flags.script):
        problem = "is a folder" if os.path.isdir(flags.script) else "does not exist"
        raise UsageError(f"{flags.script} {problem}; to run a module, put -m before its name")
    if reading.is_notebook(flags.script):
        raise UsageError("a notebook cannot be run here; put `%load_ext runtime_checks` in it")
    return Program(os.path.abspath(flags.script))


def _console(flags: Flags) -> Console:
    """It writes to a copy of standard output, which the script cannot close or redirect."""
    sys.stdout.flush()
    results = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding=sys.stdout.encoding)
    if flags.output_format in DOCUMENTS:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return Console(flags.color, results)


def _coverage(counts: dict[str, int], unwatched: list[str]) -> str:
    """So that "no findings" cannot pass for a verdict on what was never seen."""
    seen = [counted(count, noun) for noun, count in counts.items() if count]
    line = f"Saw {_listed(seen)}." if seen else "Saw no split, fit or score, so nothing was judged."
    if unwatched:
        line += f" Not watched: {_listed(unwatched)}."
    return line


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _source(path: str) -> Source | None:
    try:
        source = reading.load(path, reading.read_content(path))
    except OSError:
        return None
    return source if isinstance(source, Source) else None
