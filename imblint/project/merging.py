"""From the outcomes of a project's units to the findings that it reports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import get_args

from imblint.core.findings import Finding, Severity, Span
from imblint.core.problems import UNCHECKED_CODE
from imblint.project.outcome import Outcome
from imblint.project.project import Project
from imblint.project.suppressions import Suppressions
from imblint.project.units import Unit


def paths_of(finding: Finding) -> set[str]:
    return {finding.path, *(step.span.path for step in finding.trace)}


def place(span: Span) -> tuple[str, int, int, int, int, int]:
    """A key to sort by."""
    return span.path, span.cell or 0, span.line, span.column, span.end_line, span.end_column


def reported(project: Project, outcomes: Mapping[Unit, Outcome]) -> list[Finding]:
    selected = cache(project.config.selected_for)

    @cache
    def suppressions(path: str) -> Suppressions | None:
        source = project.files.outline(path).may_suppress and project.files.source(path)
        return Suppressions(source) if source else None

    def is_shown(finding: Finding) -> bool:
        comments = suppressions(finding.path)
        return finding.code in selected(finding.path) and not (
            comments and comments.silence(finding)
        )

    merged = _merged(
        finding
        for finding in _relevant(project, outcomes)
        if selected(finding.path).isdisjoint(finding.hidden_by)
    )
    findings = list(filter(is_shown, merged))

    # A comment may be there for a finding in code that could not be checked this time.
    unjudged = _partly_checked(outcomes)
    for path in project.requested:
        if comments := suppressions(path):
            findings += filter(
                is_shown, comments.unused(() if path in unjudged else selected(path))
            )
    return findings


def _relevant(project: Project, outcomes: Mapping[Unit, Outcome]) -> Iterator[Finding]:
    called = {name for outcome in outcomes.values() for name in outcome.analysis.called}
    for unit in sorted(outcomes):
        for finding in outcomes[unit].analysis.findings:
            path = finding.path
            if finding.assumes_uncalled in called or project.requested.isdisjoint(
                paths_of(finding)
            ):
                continue
            if path not in project.requested and project.config.exclude.cover(path):
                continue
            if finding.code not in UNCHECKED_CODE or project.matters(path):
                yield finding


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """One for each code and place: the most severe, and of those the first."""
    by_place: dict[tuple[str, Span], Finding] = {}
    for finding in sorted(findings, key=lambda f: get_args(Severity).index(f.severity)):
        by_place.setdefault((finding.code, finding.span), finding)
    return list(by_place.values())


def _partly_checked(outcomes: Mapping[Unit, Outcome]) -> set[str]:
    paths: set[str] = set()
    for unit, outcome in outcomes.items():
        gaps = [finding for finding in outcome.analysis.findings if finding.code in UNCHECKED_CODE]
        if outcome.failure or any(gap.severity != "note" for gap in gaps):
            paths.update(unit, outcome.dependencies.digests if outcome.dependencies else ())
    return paths
