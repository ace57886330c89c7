"""Run files through the flow engine and the rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from imblint.analysis.findings import rule_findings
from imblint.analysis.suites import Suites
from imblint.balance.evidence import Evidence
from imblint.core import problems
from imblint.core.findings import Finding, Span
from imblint.core.settings import Settings
from imblint.domain.knowledge import Knowledge
from imblint.domain.saved_files import writers_first
from imblint.facts.questions import Facts
from imblint.fixes.plans import Planner
from imblint.flow.entry import run_entry
from imblint.flow.machine import Flow
from imblint.sources.workspace import Analysis, TargetBalance, Workspace


def analyse(
    entries: Sequence[Path], workspace: Workspace, settings: Settings, *, targets: bool = False
) -> Analysis:
    """Check `entries` together, writers of saved files first. `targets` also lists balances."""
    knowledge, findings = _run(entries, workspace, settings)
    if (order := writers_first(knowledge, entries)) != list(entries):
        # The order was guessed from the text, and the run has shown it to be wrong.
        knowledge, findings = _run(order, workspace, settings)
    flow, facts = knowledge.flow, knowledge.finish()
    evidence = Evidence(facts, workspace, settings)
    facts.balance_of = evidence.balance_of
    suites = Suites(workspace.root, flow.parsed, flow.called)
    findings += rule_findings(facts, Planner(facts, flow.parsed), suites)
    called = frozenset(definition.key for definition in flow.called)
    return Analysis(tuple(findings), called, tuple(_targets(facts, evidence)) if targets else ())


def _run(
    entries: Sequence[Path], workspace: Workspace, settings: Settings
) -> tuple[Knowledge, list[Finding]]:
    knowledge = Knowledge(settings)
    flow = Flow(workspace, knowledge)
    findings: list[Finding] = []
    for path in entries:
        if not run_entry(flow, path):
            knowledge.facts.complete = False
            findings.append(problems.unfinished(Span(str(path), None, 1, 1, 1, 1)))
        findings += _syntax_errors(flow, path)
    return knowledge, findings


def _syntax_errors(flow: Flow, path: Path) -> Iterator[Finding]:
    from imblint.project.relevance import has_trigger

    for failure in flow.parsed[path].failures if path in flow.parsed else ():
        cell = failure.block.cell
        matters = cell.number is None or has_trigger(cell.text.encode(errors="replace"))
        yield problems.syntax_error(failure.span, failure.reason, matters)


def _targets(facts: Facts, evidence: Evidence) -> Iterator[TargetBalance]:
    seen = set()
    for fit in facts.fits:
        if fit.labels is None or fit.model.classifies is False:
            continue
        balance, key = evidence.balance_of(fit.labels), evidence.config_key(fit.labels)
        if (key, balance) not in seen:
            seen.add((key, balance))
            counts = balance.counts
            rows = tuple(map(int, counts.values)) if counts and not counts.are_shares else ()
            span = (balance.site or fit.site).span
            yield TargetBalance(
                key, span, balance.state, rows, balance.known_from, balance.is_guess
            )
