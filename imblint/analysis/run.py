"""Run one entry through the flow engine and the rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from imblint import libraries
from imblint.analysis import doubts, stages
from imblint.analysis.findings import rule_findings
from imblint.analysis.result import Analysis, Target
from imblint.analysis.spots import spot
from imblint.analysis.suites import Suites
from imblint.analysis.summarising import Summariser
from imblint.analysis.trainings import Trainings
from imblint.analysis.variants import Chosen, with_each_config
from imblint.analysis.witnesses import target_name, witnesses
from imblint.balance.evidence import Evidence
from imblint.core import problems
from imblint.core.findings import Finding, Span
from imblint.core.settings import Settings
from imblint.domain.knowledge import Knowledge
from imblint.facts.events import Fit
from imblint.facts.questions import Facts
from imblint.facts.summary import Links, Summary
from imblint.fixes.plans import Planner
from imblint.flow.entry import run_entry
from imblint.flow.machine import Flow
from imblint.sources.workspace import Workspace


def analyse(
    entry: Path, workspace: Workspace, settings: Settings, links: Links, *, targets: bool = False
) -> Analysis:
    """`links` is what it loads from other entries. `targets` reads data that no rule asks for."""

    def run(chosen: Chosen, usual: Summary | None) -> tuple[Analysis, Knowledge]:
        knowledge = Knowledge(settings)
        knowledge.exchange.links = links
        knowledge.chosen_configs.update(chosen)
        return _analyse(entry, workspace, knowledge, targets, usual), knowledge

    return with_each_config(run)


def _analyse(
    entry: Path, workspace: Workspace, knowledge: Knowledge, targets: bool, usual: Summary | None
) -> Analysis:
    """`usual` is the default config's summary, if this run has another config."""
    flow = Flow(workspace, knowledge)
    findings: list[Finding] = []
    if not run_entry(flow, entry):
        knowledge.facts.complete = False
        findings.append(problems.unfinished(Span(str(entry), None, 1, 1, 1, 1)))
    findings += _syntax_errors(flow, entry)
    facts = knowledge.finish()
    evidence = Evidence(facts, entry, workspace, knowledge.settings)
    facts.balance_of = evidence.balance_of
    facts.name_of = lambda labels: target_name(evidence.named(labels))
    facts.names_read = flow.modules[entry].read if entry in flow.modules else ()
    suites = Suites(workspace.root, flow.parsed, flow.called)
    for split in facts.splits:
        stages.name_parts(split)
    summariser = Summariser(knowledge, is_test=suites.hold(entry))
    summary = usual if usual and not summariser.adds_to(usual) else summariser.summary()
    findings += rule_findings(entry, facts, Planner(facts, workspace), suites, summariser)
    shown = () if suites.hold(entry) else tuple(witnesses(facts, evidence))
    is_counted = targets or all(evidence.is_at_hand(f.labels) for f in _by_target(facts.fits))
    balances = tuple(_targets(facts, evidence)) if is_counted else ()
    analysis = Analysis(tuple(findings), summary, balances, is_counted, witnesses=shown)
    if suites.hold(entry):
        return analysis
    balance_of = evidence.balance_of if is_counted else lambda _: None
    gaps = (gap for gap in facts.gaps if gap.site.root not in summariser.called)
    return replace(
        analysis,
        trainings=tuple(dict.fromkeys(Trainings(facts, entry, summariser.called, balance_of))),
        doubts=tuple(dict.fromkeys(map(doubts.recorded, gaps))),
        saved_rows=tuple(dict.fromkeys(doubts.saved_rows(knowledge.exchange))),
    )


def _syntax_errors(flow: Flow, path: Path) -> Iterator[Finding]:
    for failure in flow.parsed[path].failures if path in flow.parsed else ():
        cell = failure.block.cell
        actions = libraries.vocabulary(flow.imported, *libraries.ACTIONS)
        matters = cell.number is None or actions.any_of(set(re.findall(r"\w+", cell.text)))
        yield problems.syntax_error(failure.span, failure.reason, failure.advice, matters)


def _by_target(fits: list[Fit]) -> Iterable[Fit]:
    """The first of those with the same labels, as the members of an ensemble have."""
    first: dict[object, Fit] = {}
    for fit in fits:
        target = fit.labels and (fit.labels.rows, fit.labels.column)
        first.setdefault((target, fit.model.classifies), fit)
    return first.values()


def _targets(facts: Facts, evidence: Evidence) -> Iterator[Target]:
    seen = set()
    for fit in _by_target(facts.fits):
        if fit.labels is None or fit.model.classifies is False:
            continue
        balance, key = evidence.balance_of(fit.labels), evidence.config_key(fit.labels)
        if (key, balance) not in seen:
            seen.add((key, balance))
            counts = balance.counts
            rows = tuple(map(int, counts.values)) if counts and not counts.are_shares else ()
            where = spot(balance.site or fit.site)
            why = balance.is_guess and evidence.why_uncounted(evidence.named(fit.labels))
            known_from = f"{balance.known_from}; {why}" if why else balance.known_from
            yield Target(key, where, balance.state, rows, known_from, balance.is_guess)
