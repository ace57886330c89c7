"""Settle a note that waits for its target's balance by what another program shows of it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from imblint.analysis.result import Spot, Witness
from imblint.core.findings import Finding, IfSkewed, Span, Step, TargetName
from imblint.project.demand import Demand

_ANY_DATA = frozenset({"data", "dataset", "train", "training", "test"})


class Balances:
    def __init__(self, demand: Demand, span_of: Callable[[Spot], Span]) -> None:
        self._may_link, self._span_of = demand.project.families.may_link, span_of
        self._by_column: dict[object, list[tuple[str, Witness]]] = defaultdict(list)
        for entry, outcome in sorted(demand.outcomes.items()):
            for witness in outcome.analysis.witnesses:
                self._by_column[witness.target.column].append((entry, witness))

    def settled(self, note: Finding) -> Finding | None:
        """None if its target is balanced."""
        waiting = note.if_skewed
        if waiting is None or note.entry is None:
            return note
        found = [
            witness
            for entry, witness in self._by_column[waiting.target.column]
            if entry != note.entry and _is_of(witness, waiting.target)
            if self._may_link(entry, note.entry)
            if os.path.dirname(entry) == os.path.dirname(note.entry)
            or not (_is_local(witness.target) and _is_local(waiting.target))
        ]
        # As within one program, counts outrank a remedy.
        best = [witness for witness in found if witness.classes] or found
        states = {witness.is_skewed for witness in best}
        if states == {False}:
            return None
        if states != {True} or any(_may_be_judged(waiting, witness) for witness in found):
            return note
        witness = best[0]
        label = "the classes are counted here" if witness.classes else "this shows the skew"
        is_plenty = waiting.enough_rows and (witness.rare_rows or 0) >= waiting.enough_rows
        return replace(
            note,
            severity="note" if is_plenty else "warning",
            message=waiting.before + witness.description + waiting.after,
            help=waiting.help,
            trace=(Step(self._span_of(witness.spot), label), *note.trace),
        )


def _is_of(witness: Witness, target: TargetName) -> bool:
    """Recoding can merge classes, but not two classes into a target."""
    ends = zip(reversed(witness.target.source), reversed(target.source), strict=False)
    return all(a == b for a, b in ends) and (not target.is_recoded or witness.classes == 2)


def _is_local(target: TargetName) -> bool:
    """Each folder may have a `data.csv` of its own."""
    return len(target.source) == 1 and target.source[0].partition(".")[0].lower() in _ANY_DATA


def _may_be_judged(waiting: IfSkewed, witness: Witness) -> bool:
    """Whether the other program may give a model of this class a score that sees the rare class."""
    if waiting.model is None or not witness.judged:
        return False
    return not waiting.model or not {waiting.model, ""}.isdisjoint(witness.judged)
