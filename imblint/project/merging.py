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
    """A mistake that several programs make comes once for each; see `merged`."""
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

    unhidden = (
        finding
        for finding in _relevant(project, outcomes)
        if selected(finding.path).isdisjoint(finding.hidden_by)
    )
    findings = list(filter(is_shown, unhidden))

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


def merged(findings: Iterable[Finding], *, by_program: bool = False) -> list[Finding]:
    """One for each code and place, sorted by place: the most severe, and of those the first."""
    chosen: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda f: get_args(Severity).index(f.severity)):
        chosen.setdefault((finding.key, by_program and finding.entry), finding)
    return sorted(chosen.values(), key=lambda f: (place(f.span), f.code))


def unchecked(outcomes: Mapping[Unit, Outcome]) -> set[str]:
    """The files that could not be checked, or only in part, whether or not that is reported."""
    return {path for unit, outcome in outcomes.items() if outcome.failure for path in unit} | {
        finding.path
        for outcome in outcomes.values()
        for finding in outcome.analysis.findings
        if finding.code in UNCHECKED_CODE and finding.severity != "note"
    }


def in_doubt(outcomes: Mapping[Unit, Outcome]) -> set[str]:
    """The unchecked files, and the programs that need one: they may have findings unseen."""
    gaps = unchecked(outcomes)
    return gaps.union(
        *(
            unit
            for unit, outcome in outcomes.items()
            if outcome.dependencies and not gaps.isdisjoint(outcome.dependencies.digests)
        )
    )


def _partly_checked(outcomes: Mapping[Unit, Outcome]) -> set[str]:
    paths: set[str] = set()
    for unit, outcome in outcomes.items():
        gaps = [finding for finding in outcome.analysis.findings if finding.code in UNCHECKED_CODE]
        if outcome.failure or any(gap.severity != "note" for gap in gaps):
            paths.update(unit, outcome.dependencies.digests if outcome.dependencies else ())
    return paths
