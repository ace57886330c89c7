"""Ask every rule for its mistakes, and turn them into findings: one for each cause."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from imblint.analysis.suites import Suites
from imblint.analysis.summarising import Summariser
from imblint.analysis.switches import config_steps
from imblint.core import catalog
from imblint.core.findings import Finding, Fix, Step
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.fixes.plans import Planner
from imblint.flow.conditions import changed_settings
from imblint.flow.site import Site

HIDES = {
    "IMB001": ("IMB002", "IMB004", "IMB006", "IMB007"),
    "IMB005": ("IMB002", "IMB006"),
    "IMB007": ("IMB004", "IMB006"),
    "IMB012": ("IMB003", "IMB005", "IMB011"),
    "IMB013": ("IMB022",),
    "IMB015": ("IMB016",),
}
"""A rule's mistake hides those of these rules that share one of its `causes`."""
SILENT_IN_TESTS = ("IMB002", "IMB004", "IMB014", "IMB017")
"""They are about what a report leaves out, and tests are not reports."""


def rule_findings(
    entry: Path, facts: Facts, planner: Planner, suites: Suites, summariser: Summariser
) -> Iterator[Finding]:
    found = {rule: _mistakes(rule, facts, suites) for rule in catalog.rules().values()}
    hiders: dict[tuple[str, object], set[str]] = defaultdict(set)
    for rule, mistakes in found.items():
        for cause in (cause for mistake in mistakes for cause in mistake.causes):
            for hidden in HIDES.get(rule.code, ()):
                hiders[hidden, cause].add(rule.code)
    for rule, mistakes in found.items():
        # A helper or a loop meets the same mistake many times; the gravest, on the way
        # nearest to the usual run, stands for them all.
        alike: dict[tuple[object, tuple[str, ...]], list[Mistake]] = defaultdict(list)
        for mistake in mistakes:
            if _root(mistake) in summariser.called or not _involves(mistake, entry):
                continue
            hidden_by = {code for cause in mistake.causes for code in hiders[rule.code, cause]}
            alike[_identity(mistake), tuple(sorted(hidden_by))].append(mistake)
        for (_, codes), ways in alike.items():
            mistake = min(ways, key=lambda m: (bool(m.severity), changed_settings(m.conditions)))
            # A helper is right as it is, and of a writer only a summary is known.
            has_plan = not mistake.wrong_call and mistake.site.entry == entry
            fix = planner.fix(rule.code, mistake, mistakes) if has_plan else None
            made = _finding(rule, mistake, entry, fix, codes, summariser.assumed_by(mistake))
            yield replace(made, trace=config_steps(mistake, ways) + made.trace)


def _mistakes(rule: catalog.Rule, facts: Facts, suites: Suites) -> list[Mistake]:
    def in_tests(site: Site) -> bool:
        return suites.hold(site.entry) or suites.hold(site.statement.line.block.path)

    mistakes = rule.load().check(facts)
    return [m for m in mistakes if not (rule.code in SILENT_IN_TESTS and in_tests(m.site))]


def _identity(mistake: Mistake) -> object:
    site = mistake.written_at or mistake.wrong_call or mistake.site
    return site.place, _root(mistake)


def _finding(
    rule: catalog.Rule,
    mistake: Mistake,
    entry: Path,
    fix: Fix | None,
    hidden_by: tuple[str, ...],
    assumes: tuple[str, ...],
) -> Finding:
    site = mistake.wrong_call or mistake.site
    steps = [(step, message) for step, message in mistake.trace if step]
    if mistake.wrong_call:
        inside = next(index for index, (step, _) in enumerate(steps) if step is mistake.site)
        steps.insert(inside, (site, "this call has to change"))
    elsewhere = all(step.statement.line.block.path != site.entry for step, _ in steps)
    if elsewhere and (caller := mistake.site.caller(0)):
        steps.insert(0, (caller, "reached from here"))
    return Finding(
        rule.code,
        rule.name,
        mistake.severity or rule.load().SEVERITY,
        mistake.message,
        mistake.help,
        site.span,
        _trace(steps, site),
        fix,
        statement=site.statement.line.span(),
        hidden_by=hidden_by,
        assumes_uncalled=(root := _root(mistake)),
        assumes=(root, *assumes) if root else assumes,
        entry=str(entry),
        if_skewed=mistake.if_skewed,
    )


def _involves(mistake: Mistake, entry: Path) -> bool:
    """False if it all happened before a value was saved, so that the writer's run reports it."""
    sites = [mistake.site, *(step for step, _ in mistake.trace if step)]
    return any(site.entry == entry for site in sites)


def _root(mistake: Mistake) -> str | None:
    """The function that had to be checked on its own to find it."""
    return next((step.root for step, _ in reversed(mistake.trace) if step and step.root), None)


def _trace(steps: list[tuple[Site, str]], primary: Site) -> tuple[Step, ...]:
    """One label a place, and the finding's own place keeps its own."""
    labels = {site.span: message for site, message in reversed(steps)}
    labels.update({site.span: message for site, message in steps if site is primary})
    return tuple(Step(span, labels[span]) for span in dict.fromkeys(s.span for s, _ in steps))
