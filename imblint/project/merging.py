"""From the outcomes of a project's entries to the findings that it reports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import get_args

from imblint.core.findings import Finding, Severity, Span
from imblint.core.problems import GAP_CODE, UNCHECKED_CODE
from imblint.project.balances import Balances
from imblint.project.coverage import Followed
from imblint.project.demand import Demand
from imblint.project.outcome import Outcome
from imblint.project.suppressions import Suppressions


def place(span: Span) -> tuple[str, int, int, int, int, int]:
    """A key to sort by."""
    return span.path, span.cell or 0, span.line, span.column, span.end_line, span.end_column


def reported(demand: Demand, followed: Followed) -> list[Finding]:
    """A mistake that several programs make comes once for each; see `merged`."""
    project, outcomes = demand.project, demand.outcomes
    selected = cache(project.config.selected_for)

    @cache
    def suppressions(path: str) -> Suppressions | None:
        source = project.files.may_suppress(path) and project.files.source(path)
        return Suppressions(source) if source else None

    def is_shown(finding: Finding) -> bool:
        comments = suppressions(finding.path)
        return finding.code in selected(finding.path) and not (
            comments and comments.silence(finding)
        )

    settled = map(Balances(demand, followed.span).settled, _relevant(demand))
    unhidden = (
        finding
        for finding in filter(None, settled)
        if selected(finding.path).isdisjoint(finding.hidden_by)
    )
    gaps = followed.warnings() if GAP_CODE in project.config.selected else ()
    findings = list(filter(is_shown, (*unhidden, *gaps)))

    # A comment may be there for a finding in code that could not be checked this time.
    unjudged = _partly_checked(outcomes)
    for path in project.requested:
        if comments := suppressions(path):
            findings += filter(
                is_shown, comments.unused(() if path in unjudged else selected(path))
            )
    return findings


def _relevant(demand: Demand) -> Iterator[Finding]:
    project, asked_for = demand.project, demand.asked_for
    for entry, outcome in sorted(demand.outcomes.items()):
        for finding in outcome.analysis.findings:
            path = finding.path
            is_of_a_reader = entry in asked_for and entry not in project.requested
            if asked_for.isdisjoint(finding.paths) and not is_of_a_reader:
                continue
            if path not in project.requested and project.config.exclude.cover(path):
                continue
            if finding.code in UNCHECKED_CODE and not project.is_entry(path):
                continue
            if demand.linking.holds(finding.assumes, entry):
                yield finding


def merged(findings: Iterable[Finding], *, by_program: bool = False) -> list[Finding]:
    """One for each code and place, sorted by place: the most severe, and then the most helpful."""

    def rank(finding: Finding) -> tuple[int, bool, bool, int]:
        severity = get_args(Severity).index(finding.severity)
        return severity, not finding.fix, finding.is_switched_off, -len(finding.trace)

    chosen: dict[object, Finding] = {}
    for finding in sorted(findings, key=rank):
        chosen.setdefault((finding.key, by_program and finding.entry), finding)
    return sorted(chosen.values(), key=lambda f: (place(f.span), f.code))


def unchecked(outcomes: Mapping[str, Outcome]) -> set[str]:
    """The files that could not be checked, or only in part, whether or not that is reported."""
    return {entry for entry, outcome in outcomes.items() if outcome.failure} | {
        finding.path
        for outcome in outcomes.values()
        for finding in outcome.analysis.findings
        if finding.code in UNCHECKED_CODE and finding.severity != "note"
    }


def in_doubt(demand: Demand) -> set[str]:
    """The unchecked files, and the programs that need one: they may have findings unseen."""
    gaps = unchecked(demand.outcomes)
    return gaps | {
        entry
        for entry, outcome in demand.outcomes.items()
        if outcome.dependencies
        and gaps
        # A broken file saves nothing, so any load that finds no writer may have been of its work.
        and (not gaps.isdisjoint(outcome.dependencies.digests) or outcome.analysis.summary.loads)
    }


def _partly_checked(outcomes: Mapping[str, Outcome]) -> set[str]:
    paths: set[str] = set()
    for entry, outcome in outcomes.items():
        gaps = [finding for finding in outcome.analysis.findings if finding.code in UNCHECKED_CODE]
        if outcome.failure or any(gap.severity != "note" for gap in gaps):
            paths.update([entry], outcome.dependencies.digests if outcome.dependencies else ())
    return paths
