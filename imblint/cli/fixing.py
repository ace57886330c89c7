"""Show or save what the fixes changed."""

from __future__ import annotations

from contextlib import suppress

from imblint.checking.check import Result
from imblint.checking.fix_rounds import Fixer
from imblint.checking.fix_selection import edits_of, file_of
from imblint.cli.console import Console
from imblint.core.errors import UsageError
from imblint.core.paths import relative
from imblint.fixes.apply import script_encoding
from imblint.fixes.writing import replace_file
from imblint.reports.diff import diff
from imblint.reports.terminal import counted, place, printable


def warn_of_refusals(fixer: Fixer, console: Console) -> None:
    for finding, reason in fixer.refusals():
        console.warn(f"{place(finding.span)}: the fix for {finding.code} is not used: {reason}")


def show_diff(fixer: Fixer, before: Result, console: Console) -> None:
    names = {edit.span.path: file_of(edit.span) for edit in edits_of(fixer.fixed)}
    for name, path in sorted(names.items()):
        old, new = before.source(name), fixer.result.source(name)
        for cell, fixed in zip(old.cells if old else (), new.cells if new else (), strict=False):
            if cell.number is None:
                console.write(_patch(name, fixer.originals[path], fixer.contents[path], console))
            else:
                title = f"{name}:cell {cell.number}"
                console.write(diff(title, cell.text, fixed.text, console.out, is_file=False))
    left = len(fixer.result.findings)
    console.say(
        f"--fix would apply {_fixes_in_files(fixer)}, leaving {counted(left, 'finding')}."
        if fixer.fixed
        else f"Nothing to fix; {counted(left, 'finding')} in all."
    )


def _patch(name: str, before: bytes, after: bytes, console: Console) -> str | bytes:
    """For a pipe it is in the file's own encoding, as `patch` needs."""
    encoding = script_encoding(before).removesuffix("-sig")
    text = diff(name, before.decode(encoding), after.decode(encoding), console.out, is_file=True)
    return text if console.out.width else text.encode(encoding, "backslashreplace")


def save(fixer: Fixer) -> None:
    """Write every file that can be written, and name those that cannot."""
    problems = []
    for path, data in fixer.contents.items():
        name = relative(path)
        current = None
        with suppress(OSError):
            current = path.read_bytes()
        try:
            if current != fixer.originals[path]:
                raise UsageError(f"{name} changed while it was being fixed, and is left as it is")
            replace_file(path, data, fixer.links.names_of(path))
        except UsageError as error:
            problems.append(str(error))
    if problems:
        written = len(fixer.contents) - len(problems)
        others = f" ({counted(written, 'other file')} fixed)" if written else ""
        raise UsageError("; ".join(problems) + others)


def list_fixed(fixer: Fixer, console: Console) -> None:
    for finding in sorted(fixer.fixed, key=lambda finding: finding.span.path):
        if finding.fix:
            what = f"{finding.code} in {finding.span.path}: {finding.fix.message}"
            console.say(f"{console.err.paint('fixed', 'good')} {printable(what)}")
    if fixer.fixed:
        console.say(f"Applied {_fixes_in_files(fixer)}. Run the code again: its results change.")


def _fixes_in_files(fixer: Fixer) -> str:
    return f"{counted(len(fixer.fixed), 'fix', 'fixes')} in {counted(len(fixer.contents), 'file')}"
