"""Which fixes a run may apply."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from imblint.checking.check import Result
from imblint.core.findings import Edit, Finding, Span


def fixable(result: Result) -> list[Finding]:
    """The findings with a fix that stays inside the files that were asked for."""
    checked = set(result.checked)
    return [
        finding
        for finding in result.findings
        if finding.fix and all(file_of(edit.span) in checked for edit in finding.fix.edits)
    ]


def edits_of(findings: Iterable[Finding]) -> list[Edit]:
    return [edit for finding in findings if finding.fix for edit in finding.fix.edits]


def file_of(span: Span) -> Path:
    return Path(os.path.abspath(span.path))
