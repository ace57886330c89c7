"""What `imblint check` does with its flags."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from imblint import reports
from imblint.checking.check import Memo, Options, Result, check
from imblint.checking.fix_selection import fixable
from imblint.cli.console import Console
from imblint.cli.parameters import split_rules
from imblint.cli.status import TROUBLE
from imblint.core.errors import UsageError
from imblint.core.findings import Severity
from imblint.core.paths import relative
from imblint.reports import summary
from imblint.reports.report import Report
from imblint.reports.terminal import counted, printable

FOR_PEOPLE = ("full", "concise")


class Flags(NamedTuple):
    paths: tuple[str, ...]
    select: tuple[str, ...]
    ignore: tuple[str, ...]
    output_format: str
    show_notes: bool
    statistics: bool
    fail_on: Severity | None
    strict: bool
    exit_zero: bool
    diff: bool
    fix: bool
    baseline: Path | None
    write_baseline: Path | None
    prune_baseline: bool
    config: Path | None
    stdin_filename: str | None
    force_exclude: bool
    no_data: bool
    no_cache: bool
    jobs: int | None
    color: str

    def options(self) -> Options:
        return Options(
            select=split_rules(self.select) if self.select else None,
            ignore=split_rules(self.ignore),
            config_file=self.config,
            fail_on=self.fail_on,
            baseline=self.baseline,
            use_baseline=not (self.write_baseline or self.prune_baseline),
            read_data=not self.no_data,
            cache=not self.no_cache,
            jobs=self.jobs,
            force_exclude=self.force_exclude,
            strict=self.strict,
        )

    @property
    def reads_stdin(self) -> bool:
        return "-" in self.paths or self.stdin_filename is not None

    def refuse_contradictions(self) -> None:
        modes = [
            f"--{name.replace('_', '-')}"
            for name in ("fix", "diff", "write_baseline", "prune_baseline")
            if getattr(self, name)
        ]
        if len(modes) > 1:
            raise UsageError(f"{modes[0]} and {modes[1]} cannot be used together")
        if self.reads_stdin and set(self.paths) - {"-"}:
            raise UsageError("give either paths or standard input (`-`), not both")
        if self.select and not split_rules(self.select):
            raise UsageError("--select names no rule")


class CheckRun:
    def __init__(self, flags: Flags) -> None:
        flags.refuse_contradictions()
        self.flags = flags
        self.console = Console(flags.color)
        self.paths = flags.paths or (".",)
        self.stdin: dict[Path, bytes] = {}
        if flags.reads_stdin:
            data = sys.stdin.buffer.read()
            if not flags.stdin_filename and data.lstrip()[:1] == b"{" and b'"nbformat"' in data:
                raise UsageError("standard input is a notebook; add --stdin-filename NAME.ipynb")
            self.paths = (flags.stdin_filename or "stdin.py",)
            self.stdin = {Path(os.path.abspath(self.paths[0])): data}
        self.contents = self.stdin
        self._memo: Memo = {}

    def run(self) -> int:
        """The exit status."""
        result = self._check({})
        if self.flags.write_baseline or self.flags.prune_baseline:
            self._update_baseline(result)
            failing = False
        elif self.flags.fix or self.flags.diff:
            result, failing = self._fix(result)
        else:
            self._report(result, len(fixable(result)))
            failing = _fails(result)
        for failure in result.failures:
            self.console.error(failure)
        return TROUBLE if result.failures else int(failing and not self.flags.exit_zero)

    def _check(self, contents: Mapping[Path, bytes]) -> Result:
        options, overlays = self.flags.options(), {**self.stdin, **contents}
        with self.console.progress() as progress:
            return check(self.paths, options, overlays=overlays, progress=progress, memo=self._memo)

    def _read_bytes(self, path: Path) -> bytes:
        data = self.contents.get(Path(os.path.abspath(path)))
        return path.read_bytes() if data is None else data

    def _fix(self, before: Result) -> tuple[Result, bool]:
        from imblint.checking.fix_rounds import Fixer
        from imblint.cli import fixing

        fixer = Fixer(self._check, before, self._read_bytes)
        fixer.run()
        fixing.warn_of_refusals(fixer, self.console)
        if self.flags.diff:
            fixing.show_diff(fixer, before, self.console)
            return before, bool(fixer.fixed) or _fails(before)
        self.contents = self.stdin | fixer.contents
        if self.stdin:
            self.console.write(self._read_bytes(Path(self.paths[0])))
        else:
            fixing.save(fixer)
        fixing.list_fixed(fixer, self.console)
        self._report(fixer.result, fixable=0)
        return fixer.result, _fails(fixer.result)

    def _report(self, result: Result, fixable: int) -> None:
        flags, console = self.flags, self.console
        # With --fix, standard output carries the source that came in on standard input.
        out = console.on_stderr() if flags.fix and self.stdin else console
        if flags.statistics and flags.output_format == "json":
            from imblint.reports.json import dump

            out.write(dump(summary.statistics(result.findings)))
        elif flags.statistics and flags.output_format in FOR_PEOPLE:
            out.write(summary.statistics_table(result.findings, out.out))
        else:
            report = Report(
                result.findings, result.source, out.out, self._read_bytes, result.failures
            )
            report = report._replace(folds_notes=not flags.show_notes)
            out.write(reports.render(flags.output_format, report))
            if flags.statistics:
                console.on_stderr().write(summary.statistics_table(result.findings, console.err))

        if not result.checked and not flags.force_exclude:
            console.warn(f"found no scripts or notebooks in {', '.join(self.paths)}")
        elif flags.output_format in (*FOR_PEOPLE, "github"):
            line = summary.closing_line(
                result.findings,
                console.err,
                files=len(result.checked),
                fixable=fixable,
                baselined=result.baselined,
                unchecked=len(result.unchecked),
                coverage=result.coverage,
            )
            console.say(line)

    def _update_baseline(self, result: Result) -> None:
        from imblint.reports import baseline

        file = self.flags.write_baseline or self.flags.baseline or result.config.baseline
        if file is None:
            raise UsageError("--prune-baseline needs --baseline FILE, or `baseline` in the config")
        if result.failures:
            self.console.warn(f"{file} was not written, because some files could not be checked")
            return
        change = baseline.update(
            file,
            result.by_program,
            result.source,
            checked=result.checked,
            unchecked=result.in_doubt,
            codes=result.config.selected,
            add=not self.flags.prune_baseline,
        )
        for path in sorted(result.unchecked):
            self.console.warn(f"{relative(path)} was not checked in full, so its entries are kept")
        self.console.say(
            f"{printable(relative(file))} holds {counted(change.total, 'finding')}: "
            f"{change.added:,} added, {change.removed:,} removed."
        )


def _fails(result: Result) -> bool:
    return summary.reaches(result.findings, result.config.fail_on)
