"""Run a program with each config that the project ships for it, and say which one is at fault."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from imblint.analysis.result import Analysis
from imblint.analysis.switches import is_switched_off
from imblint.core.findings import Finding
from imblint.core.paths import relative
from imblint.domain.knowledge import Knowledge

MOST_CONFIGS = 100
MOST_STEPS = 400_000
"""For all the runs of one program together."""
_MOST_NAMED = 3

Chosen = dict[object, Path]
Runner = Callable[[Chosen], tuple[Analysis, Knowledge]]


def with_each_config(run: Runner) -> Analysis:
    """The default config decides what the program saves and loads. The others add findings."""
    analysis, knowledge = run({})
    facts = knowledge.facts
    if not knowledge.configuration.offers:
        return analysis
    chosen: Chosen = {}
    choices = [(offer, offer.others()) for offer in knowledge.configuration.offers.values()]
    unset = [(offer, others) for offer, others in choices if others and not offer.default]
    for offer, others in unset[:1]:
        chosen[offer.slot] = others.pop(0)
        analysis, knowledge = run(chosen)
        facts = knowledge.facts
    if not (facts.fits or facts.splits or facts.scores or facts.rebalances or facts.weightings):
        return analysis
    variants = [(offer.slot, path) for offer, others in choices for path in others]
    if not variants:
        return analysis
    defaults = (offer.default for offer, others in choices if others and offer.default)
    usual = next(iter(chosen.values()), None) or next(defaults, None) or variants[0][1]
    runs = [(usual, analysis.findings)]
    steps, doubts, trainings = knowledge.flow.steps, [*analysis.doubts], [*analysis.trainings]
    for slot, path in variants[:MOST_CONFIGS]:
        if steps > MOST_STEPS:
            break
        other, its = run({**chosen, slot: path})
        steps += its.flow.steps
        doubts += other.doubts
        trainings += other.trainings
        # Whether another file scores a model is settled only for the default config.
        runs.append((path, tuple(f for f in other.findings if _rests_on_own_run(f))))
    return replace(
        analysis,
        findings=tuple(_attributed(runs, knowledge.flow.workspace.root)),
        doubts=tuple(dict.fromkeys(doubts)),
        trainings=tuple(dict.fromkeys(trainings)),
    )


def _rests_on_own_run(finding: Finding) -> bool:
    return set(finding.assumes) <= {finding.assumes_uncalled} and not finding.code.startswith(
        "IMB9"
    )


def _attributed(runs: list[tuple[Path, tuple[Finding, ...]]], root: Path) -> Iterator[Finding]:
    """Each finding once. One that not every config makes names those that do."""
    made: dict[object, dict[Path, Finding]] = defaultdict(dict)
    for path, findings in runs:
        for found in findings:
            made[found.key, found.hidden_by, found.assumes_uncalled].setdefault(path, found)
    usual = runs[0][0]
    for by_config in made.values():
        guilty = {path: found for path, found in by_config.items() if not is_switched_off(found)}
        first = next(iter((guilty or by_config).values()))
        if not guilty or len(guilty) == len(runs) or (usual in guilty and first.assumes):
            yield first
            continue
        names = [f"`{Path(relative(path, root)).as_posix()}`" for path in guilty]
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        yield replace(
            first, message=f"{first.message} (with {', '.join(names[:_MOST_NAMED])}{more})"
        )
