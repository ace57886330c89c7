"""What a run knows of its targets' balance, in terms that another program's run shares."""

from __future__ import annotations

import re
from collections.abc import Iterator

from imblint.analysis.result import Witness
from imblint.analysis.spots import spot
from imblint.balance.evidence import Evidence
from imblint.core.findings import TargetName
from imblint.facts.events import ROC_AUC, SEES_RARE
from imblint.facts.questions import Facts
from imblint.facts.rows import Augment, ClassPick, Filter, Labels, Origin, Rebalance


def target_name(target: Labels) -> TargetName | None:
    """None if its source is not known, or only some of its classes are kept."""
    origin, column = target.rows.origin, target.column
    if any(_may_drop_classes(event, target) for event in target.rows.narrowings):
        return None
    name = column.name
    if origin.file and origin.file.path:
        if name is None and origin.file.reader != "folders":
            name = _by_reader(origin)
        source = tuple(re.findall(r"[^/\\]*[^/\\.]", origin.file.path))
    else:
        source = (origin.made_as,) if origin.made_as else ()
    return TargetName(source, name, column.coding is not None) if source else None


def _by_reader(origin: Origin) -> str:
    """A loader's batches have no column, but programs that share the reading code share it."""
    return f"as read at {origin.site and tuple(origin.site.place)}"


def _may_drop_classes(event: object, target: Labels) -> bool:
    if isinstance(event, ClassPick):
        return event.is_class
    tested = event.by if isinstance(event, Filter) else None
    return tested is not None and not tested.other_column(target)


def witnesses(facts: Facts, evidence: Evidence) -> Iterator[Witness]:
    """No data file is read for them: a program that can find the file counts it by itself."""
    trained = [fit.labels for fit in facts.fits if fit.model.classifies is not False]
    trained += [rebalance.labels for rebalance in filter(facts.evens_a_target, facts.rebalances)]
    counted = [one.labels for one in facts.counted if one.labels and _is_as_read(one.labels)]
    first: dict[TargetName, tuple[Labels, bool]] = {}
    for is_trained, group in (True, trained), (False, counted):
        for labels in {(one.rows, one.column): one for one in group if one}.values():
            target = evidence.named(labels)
            if (name := target_name(target)) and not name.is_recoded and _is_no_subset(target):
                first.setdefault(name, (target, is_trained))
                if is_trained and target.rows.origin.file:
                    unnamed = name._replace(column=_by_reader(target.rows.origin))
                    first.setdefault(unnamed, (target, is_trained))
    judged = {
        (score.model and score.model.name) or ""
        for score in facts.scores
        if score.kind in (SEES_RARE, ROC_AUC)
    }
    for name, (target, is_trained) in first.items():
        balance = evidence.balance_of(target) if evidence.is_at_hand(target) else None
        if balance and balance.site and (is_trained or not balance.is_guess):
            yield Witness(
                name,
                balance.state == "skewed",
                balance.describe(),
                spot(balance.site),
                len(balance.counts.values) if balance.counts else None,
                balance.least_rare_rows,
                tuple(sorted(judged)),
            )


def _is_as_read(labels: Labels) -> bool:
    return not any(isinstance(event, Rebalance | Augment) for event in labels.rows.history)


def _is_no_subset(labels: Labels) -> bool:
    """Rows without blanks or duplicates still stand for the source; `df[df.age > 60]` does not."""
    return not any(isinstance(event, Filter) and event.by for event in labels.rows.narrowings)
