"""Run one entry through the flow engine and the rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from imblint import libraries
from imblint.analysis.findings import rule_findings
from imblint.analysis.result import Analysis, TargetBalance
from imblint.analysis.suites import Suites
from imblint.analysis.summarising import Summariser
from imblint.balance.evidence import Evidence
from imblint.core import problems
from imblint.core.findings import Finding, Span
from imblint.core.settings import Settings
from imblint.domain.knowledge import Knowledge
from imblint.facts.questions import Facts
from imblint.facts.summary import Links
from imblint.fixes.plans import Planner
from imblint.flow.entry import run_entry
from imblint.flow.machine import Flow
from imblint.sources.workspace import Workspace


def analyse(
    entry: Path, workspace: Workspace, settings: Settings, links: Links, *, targets: bool = False
) -> Analysis:
    """`links` is what it loads from other entries. `targets` also lists the class balances."""
    knowledge = Knowledge(settings)
    knowledge.exchange.links = links
    flow = Flow(workspace, knowledge)
    findings: list[Finding] = []
    if not run_entry(flow, entry):
        knowledge.facts.complete = False
        findings.append(problems.unfinished(Span(str(entry), None, 1, 1, 1, 1)))
    findings += _syntax_errors(flow, entry)
    facts = knowledge.finish()
    evidence = Evidence(facts, entry, workspace, settings)
    facts.balance_of = evidence.balance_of
    suites = Suites(workspace.root, flow.parsed, flow.called)
    summariser = Summariser(knowledge, is_test=suites.hold(entry))
    findings += rule_findings(entry, facts, Planner(facts, workspace), suites, summariser)
    balances = tuple(_targets(facts, evidence)) if targets else ()
    return Analysis(tuple(findings), summariser.summary, balances)


def _syntax_errors(flow: Flow, path: Path) -> Iterator[Finding]:
    for failure in flow.parsed[path].failures if path in flow.parsed else ():
        cell = failure.block.cell
        actions = libraries.vocabulary(flow.imported, *libraries.ACTIONS)
        matters = cell.number is None or actions.any_of(set(re.findall(r"\w+", cell.text)))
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
