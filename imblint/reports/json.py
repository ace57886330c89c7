"""One JSON array with everything that is known of each finding."""

from __future__ import annotations

import json

from imblint.core.findings import Finding, Fix, Span
from imblint.reports.report import Report


def render(report: Report) -> str:
    return dump([_finding(finding) for finding in report.findings])


def dump(document: object) -> str:
    """ASCII only, and with no `##[`, so that it is inert in a terminal or a CI log."""
    return json.dumps(document, indent=2).replace("##", "#\\u0023") + "\n"


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        **_span(finding.span),
        "trace": [{**_span(step.span), "message": step.message} for step in finding.trace],
        "fix": finding.fix and _fix(finding.fix),
    }


def _fix(fix: Fix) -> dict[str, object]:
    return {
        "message": fix.message,
        "edits": [{**_span(edit.span), "text": edit.text} for edit in fix.edits],
    }


def _span(span: Span) -> dict[str, object]:
    return {
        "path": span.path,
        "cell": span.cell,
        "line": span.line,
        "column": span.column,
        "end_line": span.end_line,
        "end_column": span.end_column,
    }
