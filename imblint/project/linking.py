"""Join the entries' summaries: which saved model or table each load gets."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

from imblint.core.paths import shared_depth
from imblint.facts.sorts import is_shown_remedied, is_sort, likeness
from imblint.facts.summary import Link, Save, Summary, Tail, agreement, is_of_folder
from imblint.project.families import Families, Family, are_related

_MOST_WRITER_FOLDERS = 3
"""Equally near writers in more folders than this are separate projects."""
_ByName = dict[str, dict[str, list[Save]]]
"""One family's saves, by the file's name and the writer."""


class Match(NamedTuple):
    writer: str
    save: Save


class Shelf:
    """What some entries have saved, and which of it a load gets."""

    def __init__(self, families: Families) -> None:
        self._families = families
        self._graphs: dict[str, str] = {}
        self._loads: dict[str, tuple[Tail, ...]] = {}
        self._refuters: dict[str, set[str]] = defaultdict(set)
        self._saves: dict[Family, _ByName] = defaultdict(dict)
        self._related: dict[tuple[Family, int], list[_ByName]] = {}
        """By a reader's family and the number of families that had saved by then."""

    def add(self, entry: str, summary: Summary) -> None:
        self._graphs[entry], self._loads[entry] = summary.graph, summary.loads
        for assumption in summary.refutes:
            self._refuters[assumption].add(entry)
        for name in dict.fromkeys(save.tail[-1] for save in summary.saves):
            by_writer = self._saves[self._families.of(entry)].setdefault(name, {})
            by_writer[entry] = [save for save in summary.saves if save.tail[-1] == name]

    def holds(self, assumptions: tuple[str, ...], entry: str) -> bool:
        """Whether no other entry has seen what `entry` assumed not to happen."""
        return all(self._refuters.get(claim, set()) <= {entry} for claim in assumptions)

    def best(self, reader: str, tail: Tail) -> list[Match]:
        """The writers in the reader's nearest folder, and of those the closest spelling."""
        ranked = [
            (rank, Match(writer, save))
            for by_name in self._within_reach(reader)
            for name, by_writer in by_name.items()
            if agreement((name,), tail[-1:])
            for writer, saves in by_writer.items()
            if writer != reader
            for save in saves
            if (rank := _rank(save, tail, writer, reader)) and self.holds(save.assumes, writer)
        ]
        best = max((rank for rank, _ in ranked), default=(0,))
        found = sorted((match for rank, match in ranked if rank == best), key=_by_place)
        depth = shared_depth(found[0].writer, reader) if found else 0
        branches = {tuple(os.path.dirname(m.writer).split(os.sep)[: depth + 1]) for m in found}
        return self._rewritten(found) if len(branches) <= _MOST_WRITER_FOLDERS else []

    def _rewritten(self, found: list[Match]) -> list[Match]:
        """A stage that reads a table and writes it back comes after the one that made it."""
        later = [m for m in found if not m.save.is_model and m.save.tail in self._loads[m.writer]]
        return later if len({m.writer for m in later}) == 1 and later[0].save.node else found

    def _within_reach(self, reader: str) -> list[_ByName]:
        question = self._families.of(reader) if self._saves else (), len(self._saves)
        if question not in self._related:
            related = filter(partial(are_related, question[0]), self._saves)
            self._related[question] = [self._saves[family] for family in related]
        return self._related[question]

    def link(self, chosen: list[Match]) -> Link:
        return Link(self._graphs[chosen[0].writer], tuple(match.save for match in chosen))


class Guessed(dict[Tail, Link]):
    """Links for a first run, from the entries that its process has run. They are usually right."""

    def __init__(self, shelf: Shelf, reader: str) -> None:
        self._shelf, self._reader = shelf, reader

    def get(self, tail: Tail, default: Any = None) -> Any:
        if tail not in self and (chosen := _agreed(self._shelf.best(self._reader, tail), tail)):
            self[tail] = self._shelf.link(chosen)
        return super().get(tail, default)


class Linking(Shelf):
    def __init__(self, summaries: Mapping[str, Summary], families: Families) -> None:
        super().__init__(families)
        self.may_link = families.may_link
        for entry, summary in summaries.items():
            self.add(entry, summary)
        self.matches = {
            reader: {tail: found for tail in summary.loads if (found := self.best(reader, tail))}
            for reader, summary in sorted(summaries.items())
        }
        """For each reader and path, the saves that fit it best, even if they disagree."""
        self._chosen = {
            reader: {
                tail: chosen for tail, found in loads.items() if (chosen := _agreed(found, tail))
            }
            for reader, loads in self.matches.items()
        }
        self._break_cycles()

    def writers(self, reader: str) -> set[str]:
        return {chosen[0].writer for chosen in self._chosen[reader].values()}

    def links(self, reader: str) -> dict[Tail, Link]:
        return {tail: self.link(chosen) for tail, chosen in self._chosen[reader].items()}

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


def _by_place(match: Match) -> tuple[str, Tail]:
    return match.writer, match.save.tail


def _rank(save: Save, loaded: Tail, writer: str, reader: str) -> tuple[int, ...] | None:
    if is_sort(loaded):
        found = likeness(save.tail, loaded)
        # A training that was not followed counts only where it is clearly the one meant.
        if not found or not (save.node or found.is_clear):
            return None
        clues = shared_depth(writer, reader), found.shared_words, found.shared_folders
        return found.same_name, found.same_class, found.is_written, *clues
    shared = 0 if is_sort(save.tail) else agreement(save.tail, loaded)
    return (shared_depth(writer, reader), shared, save.tail == loaded) if shared else None


def _likeliest_remedied(matches: list[Match], loaded: Tail) -> list[Match]:
    """For a load that asks by its sort."""
    saves = [match.save for match in matches]
    if any(save.is_calibrated for save in saves):
        return []  # Whoever calibrates a model does so after it was trained.
    found = likeness(saves[0].tail, loaded)
    remedied = [(save.call, save.is_remedied) for save in saves if save.node]
    if not (found and is_shown_remedied(found, remedied)):
        return []
    return [match for match in matches if match.save.is_remedied][-1:]


def _agreed(matches: list[Match], loaded: Tail) -> list[Match]:
    """One writer's saves. Several writers count as one only if they would tell the same story."""
    if matches and is_sort(loaded):
        return _likeliest_remedied(matches, loaded)
    if is_of_folder(loaded):  # Each writer adds to it, and none replaces another's files.
        return sorted((m for m in matches if m.save.node), key=lambda m: m.save.is_remedied)[-1:]
    saves = [match.save for match in matches]
    are_alike = len({(save.call, save.is_remedied) for save in saves}) == 1
    are_remedied = all(save.is_model and save.is_remedied for save in saves)
    writers = {match.writer for match in matches}
    if len(writers) > 1 and not (are_alike or are_remedied):
        return []
    writer = max((match.writer for match in matches if match.save.node), default=None)
    return [match for match in matches if match.writer == writer]
