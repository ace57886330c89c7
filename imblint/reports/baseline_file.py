"""The file of a baseline: entries that name a finding without its line numbers."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from imblint.core.errors import UsageError
from imblint.core.findings import Finding
from imblint.core.paths import relative
from imblint.reports.quoting import Quoter, SourceByPath

FORMAT_VERSION = 2

_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*""")
_WHAT_FORMATTERS_CHANGE = re.compile(r"""[\s\\(),'"]""")


class Entry(NamedTuple):
    """One accepted mistake, as one program makes it."""

    path: str
    code: str
    statement: str
    context: str
    """A checksum of the code around it, which only tells equal statements apart."""
    program: str = ""
    """The entry file whose run makes it. Empty in an entry of version 1, which accepts any."""

    def identity(self) -> tuple[str, ...]:
        return self.path, self.code, _WHAT_FORMATTERS_CHANGE.sub("", self.statement)


def entries_for(findings: Iterable[Finding], folder: Path, source: SourceByPath) -> list[Entry]:
    """What identifies each finding when its lines move, with paths relative to `folder`."""
    quoter, name = Quoter(source), cache(partial(name_in, folder))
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
        path, program = name(finding.path), name(finding.entry or finding.path)
        entries.append(Entry(path, finding.code, statement, f"{context:08x}", program))
    return entries


def name_in(folder: Path, path: str | Path) -> str:
    """How a baseline in `folder` spells a path."""
    path = Path(path)
    return Path(relative(path.parent.resolve() / path.name, folder.resolve())).as_posix()


def write(baseline_file: Path, entries: Iterable[Entry]) -> None:
    from imblint.fixes.writing import replace_file

    document = {"version": FORMAT_VERSION, "findings": [e._asdict() for e in sorted(entries)]}
    replace_file(baseline_file, (json.dumps(document, indent=2) + "\n").encode())


def read(baseline_file: Path) -> list[Entry]:
    """Raises `UsageError` if the file is missing or is no baseline."""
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
        case {"version": int(version)} if not 1 <= version <= FORMAT_VERSION:
            raise UsageError(
                f"baseline {baseline_file} has format version {version}, "
                f"and this imblint reads versions 1 to {FORMAT_VERSION}"
            )
        case {"version": int(), "findings": list(items)} if all(map(_is_entry, items)):
            return [Entry(**item) for item in items]
    raise UsageError(f"{baseline_file} is not an imblint baseline")


def _is_entry(item: object) -> bool:
    return (
        isinstance(item, dict)
        and item.keys() | {"program"} == set(Entry._fields)
        and all(isinstance(value, str) for value in item.values())
    )
