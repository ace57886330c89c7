"""Ask every rule for its mistakes, and turn them into findings."""

from __future__ import annotations

from collections.abc import Iterator

from imblint.core import catalog
from imblint.core.findings import Finding, Step
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.fixes.plans import Planner
from imblint.flow.site import Site


def rule_findings(facts: Facts, planner: Planner) -> Iterator[Finding]:
    for rule in catalog.rules().values():
        yield from _findings(rule, facts, planner)


def _findings(rule: catalog.Rule, facts: Facts, planner: Planner) -> Iterator[Finding]:
    module = rule.load()
    # A helper or a loop meets the same mistake many times; the gravest stands for them all.
    gravest: dict[object, Mistake] = {}
    mistakes = list(module.check(facts))
    for mistake in mistakes:
        place = mistake.site.place, _root(mistake), _entry(mistake)
        if place not in gravest or _weakness(mistake) < _weakness(gravest[place]):
            gravest[place] = mistake
    for mistake in gravest.values():
        site = mistake.site
        steps = [(step, message) for step, message in mistake.trace if step]
        elsewhere = all(step.statement.line.block.path != site.entry for step, _ in steps)
        if elsewhere and (caller := site.caller(0)):
            steps.insert(0, (caller, "reached from here"))
        yield Finding(
            rule.code,
            rule.name,
            mistake.severity or module.SEVERITY,
            mistake.message,
            mistake.help,
            site.span,
            _trace(steps, site),
            planner.fix(rule.code, mistake, mistakes),
            statement=site.statement.line.span(),
            hidden_by=mistake.hidden_by,
            assumes_uncalled=_root(mistake),
            entry=_entry(mistake),
        )


def _entry(mistake: Mistake) -> str:
    """The program that completes it: of a writer and a reader, the reader."""
    sites = [mistake.site, *(step for step, _ in mistake.trace if step)]
    return str(max(sites, key=lambda site: site.order).entry)


def _root(mistake: Mistake) -> str | None:
    """The function that had to be checked on its own to find it."""
    return next((step.root for step, _ in reversed(mistake.trace) if step and step.root), None)


def _weakness(mistake: Mistake) -> tuple[bool, bool]:
    return bool(mistake.hidden_by), mistake.severity is not None


def _trace(steps: list[tuple[Site, str]], primary: Site) -> tuple[Step, ...]:
    """One label a place, and the finding's own place keeps its own."""
    labels = {site.span: message for site, message in reversed(steps)}
    labels.update({site.span: message for site, message in steps if site is primary})
    return tuple(Step(span, labels[span]) for span in dict.fromkeys(s.span for s, _ in steps))
