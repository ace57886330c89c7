"""Run a program with each config that the project ships for it, and say which one is at fault."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from imblint.analysis.config_differences import Differences
from imblint.analysis.doubts import recorded
from imblint.analysis.result import Analysis, Doubt
from imblint.core.findings import Finding
from imblint.domain.configuration import Offer
from imblint.domain.escapes import reachable
from imblint.domain.knowledge import Knowledge
from imblint.domain.sole_models import is_shifted, model_of
from imblint.facts.gaps import Gap
from imblint.facts.summary import Summary, packed, unpacked

MOST_STEPS = 25_000
"""For all the runs of one program together."""
STEPS_BEFORE_THRIFT = 1_500
"""From then on, it is run only for other remedies or for code that it has not met."""
_STEPS_OF_ANY_RUN = 500
_MOST_NAMED = 3
_MOST_STAND_INS = 2
"""A program that trains nothing and opens more unknown files is not started with one of them."""

Chosen = dict[object, Path]
Run = tuple[Path | None, tuple[Finding, ...]]
"""A config, or None for the defaults in the code, and the findings with it."""
Runner = Callable[[Chosen, Summary | None], tuple[Analysis, Knowledge]]


def with_each_config(run: Runner) -> Analysis:
    """The default config decides what the program loads. The others add findings and models."""
    analysis, knowledge = run({}, None)
    offers = knowledge.configuration.offers.values()
    choices = [(offer, paths) for offer in offers if (paths := offer.others())]
    if not choices:
        return analysis
    chosen: Chosen = {}
    for offer, paths in choices:
        if not offer.default and not isinstance(offer.slot, str):  # The best fit stands in.
            chosen[offer.slot] = paths.pop(0)
    if chosen and (len(chosen) <= _MOST_STAND_INS or _trains(knowledge)):
        analysis, knowledge = run(chosen, None)
    variants = [(offer, path) for offer, paths in choices for path in paths]
    if not (variants and _trains(knowledge)):
        return analysis
    first = variants[0][0]
    usual = chosen.get(first.slot, first.default)
    runs: list[Run] = [(usual, analysis.findings)]
    differences = Differences(knowledge)
    known = {}
    if usual:
        differences.brings_more(essence := differences.essence(usual))
        known[first.slot, usual.parent, essence] = analysis
    steps, doubts, trainings = knowledge.flow.steps, [*analysis.doubts], [*analysis.trainings]
    summary = analysis.summary
    essences = {path: differences.essence(path) for _, path in variants}
    # Should the steps run out, those with the most remedies have been checked.
    for offer, path in sorted(variants, key=lambda v: -len(differences.remedies(essences[v[1]]))):
        essence = essences[path]
        if (key := (offer.slot, path.parent, essence)) not in known:
            if not differences.brings_more(essence) and steps > STEPS_BEFORE_THRIFT:
                continue
            if steps > MOST_STEPS:
                doubts.append(_unchecked(offer))
                continue
            known[key], its = run({**chosen, offer.slot: path}, summary)
            steps += max(its.flow.steps, _STEPS_OF_ANY_RUN)
            summary = _with_models(summary, known[key].summary, its)
            doubts += known[key].doubts
            trainings += known[key].trainings
        # Whether another file scores a model is settled only for the default config.
        runs.append((path, tuple(filter(_rests_on_own_run, known[key].findings))))
    return replace(
        analysis,
        summary=summary,
        findings=tuple(_attributed(runs, knowledge.flow.workspace.root)),
        doubts=tuple(dict.fromkeys(doubts)),
        trainings=tuple(dict.fromkeys(trainings)),
    )


def _with_models(summary: Summary, other: Summary, knowledge: Knowledge) -> Summary:
    """Add the models that another config saves under names of their own."""
    taken = {save.tail for save in summary.saves}
    exchange = knowledge.exchange
    shifted = {
        saved.tail
        for saved in (*exchange.saved, *exchange.by_sort.values())
        if any(is_shifted(model_of(thing)) for thing in reachable([saved.value]))
    }
    saves = [
        save if save.tail in shifted else save._replace(node=None, is_remedied=False)
        for save in other.saves
        if save.is_model and save.tail not in taken
    ]
    graph = summary.graph
    if any(save.node for save in saves):
        graph = packed(json.dumps(json.loads(unpacked(other.graph)) | json.loads(unpacked(graph))))
    return summary._replace(saves=(*summary.saves, *saves), graph=graph)


def _trains(knowledge: Knowledge) -> bool:
    """A program that only scores or serves gets its remedies from the default config's links."""
    facts = knowledge.facts
    sites = [fit.site for fit in facts.fits]
    sites += [rebalance.site for rebalance in facts.rebalances if rebalance.kind != "batches"]
    return any(site.entry == knowledge.flow.entry for site in sites)


def _unchecked(offer: Offer) -> Doubt:
    cause = "the program has too many configs to be checked with each"
    return recorded(Gap(offer.site, "config", cause, "list those not in use under `exclude`"))


def _rests_on_own_run(finding: Finding) -> bool:
    return set(finding.assumes) <= {finding.assumes_uncalled} and not finding.code.startswith(
        "IMB9"
    )


def _attributed(runs: list[Run], root: Path) -> Iterator[Finding]:
    """Each finding once. One that not every config makes names those that do."""
    made: dict[object, dict[Path | None, Finding]] = defaultdict(dict)
    for path, findings in runs:
        for found in findings:
            made[found.key, found.hidden_by, found.assumes_uncalled].setdefault(path, found)
    paths = {path for path, _ in runs}
    for by_config in made.values():
        guilty = {path: found for path, found in by_config.items() if not found.is_switched_off}
        first = next(iter((guilty or by_config).values()))
        if not guilty or None in guilty or guilty.keys() == paths or not _rests_on_own_run(first):
            yield first
            continue
        if runs[0][0] in guilty and len({path and path.parent for path in guilty}) > 1:
            yield first  # The defaults make it, and the other groups' configs merely leave it so.
            continue
        names = [f"`{path.relative_to(root).as_posix()}`" for path in sorted(filter(None, guilty))]
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        named = ", ".join(names[:_MOST_NAMED]) + more
        yield first.remarking(f" (with {named})")
