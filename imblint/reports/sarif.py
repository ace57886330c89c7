"""SARIF 2.1.0, with each trace as a code flow."""

from __future__ import annotations

import os
from urllib.parse import quote

from imblint.core.findings import Finding, Span, Step
from imblint.core.version import __version__
from imblint.reports.json import dump
from imblint.reports.manual import Page, pages
from imblint.reports.report import Report
from imblint.reports.repository import Repository, with_cell

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
MOST_DESCRIPTION = 1024
"""GitHub's limit, in characters."""

Json = dict[str, object]


def render(report: Report) -> str:
    repository = Repository(report)
    manual = pages()
    indices = {page.code: index for index, page in enumerate(manual)}
    results = [
        {
            "ruleId": finding.code,
            "ruleIndex": indices[finding.code],
            **_result(finding, repository),
            "partialFingerprints": {"imblintStatement/v1": fingerprint},
        }
        for finding, fingerprint in zip(report.findings, repository.fingerprints(), strict=True)
    ]
    driver = {"name": "imblint", "version": __version__, "rules": [_rule(page) for page in manual]}
    invocation = {
        "executionSuccessful": not report.failures,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(failure)} for failure in report.failures
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return dump({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(page: Page) -> Json:
    return {
        "id": page.code,
        "name": page.name,
        "shortDescription": {"text": page.summary},
        "fullDescription": {"text": page.description()[:MOST_DESCRIPTION]},
        "help": {"text": page.markdown, "markdown": page.markdown},
        "defaultConfiguration": {"level": page.severity},
    }


def _result(finding: Finding, repository: Repository) -> Json:
    text = with_cell(finding.message, finding.span)
    result: Json = {
        "level": finding.severity,
        "message": _message(f"{text}\nhelp: {finding.help}" if finding.help else text),
        "locations": [_location(finding.span, repository)],
    }
    if finding.trace:
        steps = [{"location": _step(step, repository)} for step in finding.trace]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _step(step: Step, repository: Repository) -> Json:
    message = _message(with_cell(step.message, step.span))
    return {**_location(step.span, repository), "message": message}


def _location(span: Span, repository: Repository) -> Json:
    span = repository.locate(span)
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(os.fsencode(span.path)), "uriBaseId": "%SRCROOT%"},
            "region": {
                "startLine": span.line,
                "startColumn": span.column,
                "endLine": span.end_line,
                "endColumn": span.end_column,
            },
        }
    }


def _message(text: str) -> Json:
    """Single braces would mark a placeholder, and code such as `models[0](X)` a link."""
    text = text.replace("{", "{{").replace("}", "}}")
    if "](" in text:
        text = text.replace("[", "\\[").replace("]", "\\]")
    return {"text": text}
