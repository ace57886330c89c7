"""Counts of findings: the closing line, and the table of `--statistics`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from imblint.core.findings import Finding, Severity
from imblint.core.picture import Coverage
from imblint.reports.terminal import Terminal, counted

SEVERITIES = ("error", "warning", "note")
"""The gravest first."""


def closing_line(
    findings: Sequence[Finding],
    terminal: Terminal,
    *,
    files: int,
    fixable: int,
    baselined: int,
    unchecked: int = 0,
    coverage: Coverage | None = None,
) -> str:
    """`unchecked` of the `files` could not be checked, or only in part."""
    by_severity = Counter(finding.severity for finding in findings)
    counts = [
        terminal.paint(counted(count, severity), severity)
        for severity, count in sorted(by_severity.items(), key=lambda c: SEVERITIES.index(c[0]))
    ]
    found = ", ".join(counts) or terminal.paint("no findings", "good")
    gaps = f" ({terminal.paint(f'{unchecked:,} not checked', 'warning')})" if unchecked else ""
    line = f"Checked {counted(files - unchecked, 'file')}{gaps}: {found}"
    line += f" ({baselined:,} in the baseline)." if baselined else "."
    if coverage and any(coverage):
        line += f" {followed(coverage, terminal)}; see `imblint show`."
    if fixable:
        line += f" {fixable:,} fixable with --fix; --diff shows how."
    return line


def followed(coverage: Coverage, terminal: Terminal) -> str:
    """`Followed 5 trainings, 2 with gaps`."""
    line = f"Followed {counted(coverage.trainings, 'training')}"
    if coverage.with_gaps:
        line += ", " + terminal.paint(f"{coverage.with_gaps:,} with gaps", "gap")
    if coverage.other_gaps:
        line += ", " + terminal.paint(f"{counted(coverage.other_gaps, 'gap')} elsewhere", "gap")
    return line


def statistics(findings: Sequence[Finding]) -> list[dict[str, int | str]]:
    """One row a rule, the most frequent first."""
    counts = Counter(sorted((finding.code, finding.name) for finding in findings))
    fixable = Counter(finding.code for finding in findings if finding.fix)
    return [
        {"code": code, "name": name, "count": count, "fixable": fixable[code]}
        for (code, name), count in counts.most_common()
    ]


def statistics_table(findings: Sequence[Finding], terminal: Terminal) -> str:
    rows = statistics(findings)
    digits = max((len(str(row["count"])) for row in rows), default=0)
    return "".join(
        f"{row['count']:>{digits}}  {terminal.paint(str(row['code']), 'strong')}  {row['name']}"
        + (f" ({row['fixable']} fixable)\n" if row["fixable"] else "\n")
        for row in rows
    )


def reaches(findings: Sequence[Finding], severity: Severity) -> bool:
    """Whether a finding is at least this severe."""
    return any(SEVERITIES.index(f.severity) <= SEVERITIES.index(severity) for f in findings)
