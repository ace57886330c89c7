"""Join the entries' summaries: which saved model or table each load gets."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from imblint.core.paths import shared_depth
from imblint.facts.summary import Link, Save, Summary, Tail, agreement

_MOST_WRITER_FOLDERS = 3
"""Equally near writers in more folders than this are separate projects."""


class Match(NamedTuple):
    writer: str
    save: Save


class Linking:
    def __init__(
        self, summaries: Mapping[str, Summary], may_link: Callable[[str, str], bool]
    ) -> None:
        self._summaries = summaries
        self.may_link = may_link
        self.refuters: dict[str, set[str]] = defaultdict(set)
        """The entries that refute each assumption."""
        for entry, summary in summaries.items():
            for assumption in summary.refutes:
                self.refuters[assumption].add(entry)
        self._by_name: dict[str, list[Match]] = defaultdict(list)
        for writer, summary in sorted(summaries.items()):
            for save in summary.saves:
                if self.holds(save.assumes, writer):
                    self._by_name[save.tail[-1]].append(Match(writer, save))
        self._patterns = [name for name in self._by_name if "*" in name]
        self.matches = {
            reader: {tail: found for tail in summary.loads if (found := self._best(reader, tail))}
            for reader, summary in sorted(summaries.items())
        }
        """For each reader and path, the saves that fit it best, even if they disagree."""
        self._chosen = {
            reader: {tail: chosen for tail, found in loads.items() if (chosen := _agreed(found))}
            for reader, loads in self.matches.items()
        }
        self._break_cycles()

    def holds(self, assumptions: tuple[str, ...], entry: str) -> bool:
        """Whether no other entry has seen what `entry` assumed not to happen."""
        return all(self.refuters.get(claim, set()) <= {entry} for claim in assumptions)

    def writers(self, reader: str) -> set[str]:
        return {chosen[0].writer for chosen in self._chosen[reader].values()}

    def links(self, reader: str) -> dict[Tail, Link]:
        return {
            tail: Link(self._summaries[chosen[0].writer].graph, tuple(m.save for m in chosen))
            for tail, chosen in self._chosen[reader].items()
        }

    def _best(self, reader: str, tail: Tail) -> list[Match]:
        """The writers in the reader's nearest folder, and of those the closest spelling."""
        names = self._by_name if "*" in tail[-1] else [tail[-1], *self._patterns]
        ranked = [
            ((shared_depth(match.writer, reader), shared, match.save.tail == tail), match)
            for name in names
            for match in self._by_name.get(name, ())
            if match.writer != reader and (shared := agreement(match.save.tail, tail))
        ]
        ranked = [(rank, match) for rank, match in ranked if self.may_link(match.writer, reader)]
        best = max((rank for rank, _ in ranked), default=(0, 0, False))
        found = [match for rank, match in ranked if rank == best]
        branches = {tuple(os.path.dirname(m.writer).split(os.sep)[: best[0] + 1]) for m in found}
        return found if len(branches) <= _MOST_WRITER_FOLDERS else []

    def _break_cycles(self) -> None:
        """Where entries feed each other, a table gives way before a model, a pattern first."""
        while True:
            try:
                order = {r: sorted(self.writers(r)) for r, links in self._chosen.items() if links}
                TopologicalSorter(order).prepare()
                return
            except CycleError as error:
                *_, reader, tail = min(
                    (chosen[0].save.is_model, "*" not in tail[-1], reader, tail)
                    for writer, reader in pairwise(error.args[1])
                    for tail, chosen in self._chosen[reader].items()
                    if chosen[0].writer == writer
                )
                del self._chosen[reader][tail]


def _agreed(matches: list[Match]) -> list[Match]:
    """One writer's saves. Several writers count as one only if they would tell the same story."""
    saves = [match.save for match in matches]
    are_alike = len({(save.call, save.is_remedied) for save in saves}) == 1
    are_remedied = all(save.is_model and save.is_remedied for save in saves)
    writers = {match.writer for match in matches}
    if len(writers) > 1 and not (are_alike or are_remedied):
        return []
    writer = max((match.writer for match in matches if match.save.node), default=None)
    return [match for match in matches if match.writer == writer]
