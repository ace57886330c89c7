"""One line a finding, for editors and grep."""

from __future__ import annotations

from imblint.core.findings import Finding
from imblint.reports.report import Report
from imblint.reports.terminal import place, printable


def render(report: Report) -> str:
    return "".join(_line(finding, report) for finding in report.findings)


def _line(finding: Finding, report: Report) -> str:
    code = report.terminal.paint(finding.code, finding.severity)
    # A path that opens a CI command could have it closed by the message.
    where = printable(place(finding.span)).replace("::", "\\x3a:", 1)
    return f"{where}: {code} {printable(finding.message)}\n"
