"""Findings about the run, as opposed to imbalance."""

from __future__ import annotations

from dataclasses import replace

from imblint.core.findings import Finding, Severity, Span

RUN_PROBLEMS = {
    "IMB900": "unreadable-file",
    "IMB901": "syntax-error",
    "IMB902": "analysis-limit",
    "IMB903": "unused-suppression",
    "IMB904": "analysis-gap",
}
"""Codes about the run, not about imbalance."""
UNCHECKED_CODE = frozenset({"IMB900", "IMB901", "IMB902"})
"""The codes which say that some code was not checked."""
GAP_CODE = "IMB904"
SETTLE_BALANCE = (
    'to settle it, count the classes and set `balance = "skewed"` or `"balanced"`, '
    "or `targets`, in `[tool.imblint]`"
)
"""Ends the help of each note that waits only for the class balance."""


def unreadable(path: str, reason: str, advice: str) -> Finding:
    span = Span(path, None, 1, 1, 1, 1)
    return _problem("IMB900", "warning", f"this file was not checked: {reason}", advice, span)


def over_limit(span: Span, reason: str, advice: str) -> Finding:
    part = "file" if span.cell is None else "code"
    return _problem("IMB902", "warning", f"this {part} was not checked: {reason}", advice, span)


def unfinished(span: Span) -> Finding:
    message = "this file was checked only in part: following it takes too many steps"
    return _problem("IMB902", "warning", message, "split it into smaller files or functions", span)


def syntax_error(span: Span, reason: str, advice: str, holds_ml: bool) -> Finding:
    message = f"this {'file' if span.cell is None else 'cell'} was not checked: {reason}"
    severity: Severity = "warning" if holds_ml else "note"
    return _problem("IMB901", severity, message, advice, span)


def unused_suppression(span: Span, message: str, advice: str) -> Finding:
    return _problem("IMB903", "note", message, advice, span)


def gap(span: Span, statement: Span, cause: str, advice: str) -> Finding:
    return replace(_problem(GAP_CODE, "warning", cause, advice, span), statement=statement)


def _problem(code: str, severity: Severity, message: str, advice: str, span: Span) -> Finding:
    return Finding(code, RUN_PROBLEMS[code], severity, message, advice, span)
