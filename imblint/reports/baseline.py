"""The findings that a team has accepted for now, kept in a file without line numbers."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from imblint.core.errors import UsageError
from imblint.core.findings import Finding
from imblint.reports.quoting import Quoter, SourceByPath

FORMAT_VERSION = 1

_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*""")
_WHAT_FORMATTERS_CHANGE = re.compile(r"""[\s\\(),'"]""")


class Entry(NamedTuple):
    """One accepted finding. It hides at most one."""

    path: str
    code: str
    statement: str
    context: str
    """A checksum of the code around it, which only tells equal statements apart."""

    def identity(self) -> tuple[str, ...]:
        return self.path, self.code, _WHAT_FORMATTERS_CHANGE.sub("", self.statement)

    def identity_in_context(self) -> tuple[str, ...]:
        return *self.identity(), self.context


class Change(NamedTuple):
    total: int
    added: int
    removed: int


def unbaselined(
    findings: Iterable[Finding], baseline_file: Path, source: SourceByPath
) -> list[Finding]:
    """The findings that the baseline does not hold. Raises `UsageError` if it cannot be read."""
    findings = list(findings)
    new, _ = _compare(entries_for(findings, baseline_file.parent, source), _read(baseline_file))
    return [findings[index] for index in new]


def update(
    baseline_file: Path,
    findings: Sequence[Finding],
    source: SourceByPath,
    *,
    checked: Collection[Path],
    codes: Collection[str],
    add: bool,
) -> Change:
    """Drop the entries that are gone, and with `add` accept the new findings.

    An entry that this run could not have found, by its file or its rule, stays.
    """
    from imblint.fixes.writing import replace_file

    folder = baseline_file.parent
    is_new_file = add and not (baseline_file.is_file() and baseline_file.stat().st_size)
    accepted = [] if is_new_file else _read(baseline_file)
    current = entries_for(findings, folder, source)
    new, unmatched = _compare(current, accepted)

    judged = {_relative(path, folder) for path in checked}
    entries = [
        entry
        for entry in unmatched
        if not (entry.path in judged and entry.code in codes) and (folder / entry.path).exists()
    ]
    removed = len(unmatched) - len(entries)
    left_out = set() if add else set(new)
    entries += [entry for index, entry in enumerate(current) if index not in left_out]

    document = {"version": FORMAT_VERSION, "findings": [e._asdict() for e in sorted(entries)]}
    replace_file(baseline_file, (json.dumps(document, indent=2) + "\n").encode())
    return Change(len(entries), len(new) if add else 0, removed)


def entries_for(findings: Iterable[Finding], folder: Path, source: SourceByPath) -> list[Entry]:
    """What identifies each finding when its lines move, with paths relative to `folder`."""
    quoter = Quoter(source)
    entries = []
    for finding in findings:
        span = finding.statement or finding.span
        statement = " ".join(_STRING_OR_COMMENT.sub(r"\1", quoter.text(span)).split())
        lines = quoter.cell_lines(span)
        around = [
            *(quoter.text(step.span) for step in finding.trace),
            *lines[max(span.line - 2, 0) : span.line - 1],
            *lines[span.end_line : span.end_line + 1],
        ]
        context = zlib.crc32(ascii(_WHAT_FORMATTERS_CHANGE.sub("", "".join(around))).encode())
        path = _relative(Path(finding.span.path), folder)
        entries.append(Entry(path, finding.code, statement, f"{context:08x}"))
    return entries


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()


def _compare(current: Sequence[Entry], accepted: list[Entry]) -> tuple[list[int], list[Entry]]:
    """The indices of the current entries that are new, and the accepted ones that matched none."""
    new = list(range(len(current)))
    keys: tuple[Callable[[Entry], tuple[str, ...]], ...]
    keys = (Entry.identity_in_context, Entry.identity)
    for key in keys:
        waiting = defaultdict(list)
        for entry in accepted:
            waiting[key(entry)].append(entry)
        still_new = []
        for index in new:
            if twins := waiting.get(key(current[index])):
                twins.pop()
            else:
                still_new.append(index)
        new, accepted = still_new, [entry for twins in waiting.values() for entry in twins]
    return new, accepted


def _read(baseline_file: Path) -> list[Entry]:
    try:
        document = json.loads(baseline_file.read_bytes())
    except FileNotFoundError:
        raise UsageError(
            f"baseline {baseline_file} does not exist; create it with --write-baseline"
        ) from None
    except OSError as error:
        raise UsageError(f"cannot read baseline {baseline_file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"baseline {baseline_file} is not valid JSON: {error}") from None

    match document:
        case {"version": int(version)} if version != FORMAT_VERSION:
            raise UsageError(
                f"baseline {baseline_file} has format version {version}, "
                f"and this imblint reads version {FORMAT_VERSION}"
            )
        case {"version": int(), "findings": list(items)} if all(map(_is_entry, items)):
            return [Entry(**item) for item in items]
    raise UsageError(f"{baseline_file} is not an imblint baseline")


def _is_entry(item: object) -> bool:
    return (
        isinstance(item, dict)
        and item.keys() == set(Entry._fields)
        and all(isinstance(value, str) for value in item.values())
    )
