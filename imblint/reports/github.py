"""GitHub Actions workflow commands, which become annotations on a pull request."""

from __future__ import annotations

from imblint.core.findings import Finding
from imblint.reports.report import Report
from imblint.reports.repository import Repository
from imblint.reports.terminal import place, printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_TEXT_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    repository = Repository(report)
    return "".join(_command(finding, repository) for finding in report.findings)


def _command(finding: Finding, repository: Repository) -> str:
    span = repository.locate(finding.span)
    properties = {
        "title": f"{finding.code} {finding.name}",
        "file": span.path,
        "line": span.line,
        "endLine": span.end_line,
    }
    # GitHub rejects columns on a span of several lines.
    if span.line == span.end_line:
        properties |= {"col": span.column, "endColumn": span.end_column}
    listed = ",".join(
        f"{key}={printable(str(value)).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
    )
    # A step shows only ten annotations a level, and the log shows no properties.
    lines = [f"{place(finding.span)}: {finding.code} {finding.message}"]
    lines += [f"  {place(step.span)}: {step.message}" for step in finding.trace]
    lines += [f"help: {finding.help}"] if finding.help else []
    text = "\n".join(map(printable, lines)).translate(_TEXT_ESCAPES)
    return f"::{_COMMANDS[finding.severity]} {listed}::{text}\n"
