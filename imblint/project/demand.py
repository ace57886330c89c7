"""Which entries a check needs, and which of them have to run next.

A check starts from the entries that pass through the named files. Their summaries name the paths
that they load and save, which brings in the files that may be at the other end. An entry runs when
its code has changed, and again only if what it loads has.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property

from imblint.facts.sorts import is_sort
from imblint.facts.summary import Links, Summary, Tail
from imblint.project.families import Family
from imblint.project.graph import reachable
from imblint.project.linking import Linking
from imblint.project.outcome import UNRUN, Memo, Outcome, Outcomes, fingerprint
from imblint.project.project import Project
from imblint.project.traits import Trait

_MOST_RUNS = 5
"""Of one entry. More are needed only if what it loads keeps changing which paths it uses."""
_IMPORT_STEPS = 3
"""How far from an entry the name of a file, and the call that saves it, may be."""


class Demand:
    def __init__(self, project: Project, memo: Memo, *, counts: bool = False) -> None:
        """With `counts`, an entry also runs again if it left a target's data file unread."""
        self.project = project
        self.outcomes: dict[str, Outcome] = {}
        self._kept = Outcomes(project, memo)
        self._counts = counts
        self._stale: set[str] = set()
        self._runs: Counter[str] = Counter()
        self._asked: set[tuple[Family, Tail, Trait]] = set()
        self._program = cache(lambda p: list(reachable([p], project.imported_by, _IMPORT_STEPS)))
        self._others = cache(self._other_ends)
        self._touching = project.entries_through(project.requested) | self._may_read_configs()
        others = project.requested - self._touching
        # In a check of everything, the readers of their tables ask for those that matter.
        if others and not project.requested >= project.paths:
            self._touching.update(filter(self._passes_tables_on, others))
        self._add(self._touching)

    @cached_property
    def linking(self) -> Linking:
        summaries = {entry: self._summary(entry) for entry in self.outcomes}
        return Linking(summaries, self.project.families)

    @property
    def asked_for(self) -> frozenset[str]:
        """The files whose findings are wanted: those named, and those that read a named config."""
        named = self.project.named_configs
        readers = (
            entry
            for entry, outcome in self.outcomes.items()
            if named and outcome.dependencies and not named.isdisjoint(outcome.dependencies.stamps)
        )
        return self.project.requested.union(readers)

    def _may_read_configs(self) -> set[str]:
        paths = self.project.paths if self.project.named_configs else ()
        return set(filter(self._is_configured, filter(self.project.is_entry, paths)))

    def _is_configured(self, path: str) -> bool:
        return any("configured" in self.project.files.traits(m) for m in self._program(path))

    def due(self) -> dict[str, Links | None]:
        """The entries to run now, each with what it loads, if that is known from an earlier run."""
        while more := set(self._wanted()) - self.outcomes.keys():
            self._add(more)
        links = {entry: self.linking.links(entry) for entry in self.outcomes}
        due = set(self._stale)
        for entry, outcome in self.outcomes.items():
            if outcome.links == (linked := fingerprint(links[entry])):
                continue
            if self._runs[entry] < _MOST_RUNS:
                due.add(entry)
            else:  # Or every later check would try again.
                self._kept.remember(entry, replace(outcome, links=linked))
        return {
            entry: None if self.outcomes[entry] is UNRUN else links[entry]
            for entry in sorted(due)
            if due.isdisjoint(reachable(self.linking.writers(entry), self.linking.writers))
        }

    def record(self, entry: str, outcome: Outcome) -> None:
        self.outcomes[entry] = outcome
        self._stale.discard(entry)
        self._runs[entry] += 1
        self._kept.remember(entry, outcome)
        vars(self).pop("linking", None)

    def edited(self, path: str, shown_by: Collection[str]) -> dict[str, Links]:
        """After an edit of one file: its own entry, and those whose findings were shown in it.

        What the other entries found in the old text is dropped until the next full check.
        """
        for entry, outcome in self.outcomes.items():
            kept = tuple(f for f in outcome.analysis.findings if path not in f.paths)
            if len(kept) < len(outcome.analysis.findings):
                analysis = replace(outcome.analysis, findings=kept)
                self.outcomes[entry] = replace(outcome, analysis=analysis)
        return {e: self.linking.links(e) for e in self.outcomes if e == path or e in shown_by}

    def _add(self, entries: set[str]) -> None:
        for entry in entries:
            # Even a stale summary helps: an edited reader then gets its links in its first run.
            self.outcomes[entry], holds = self._kept.recall(entry)
            if not holds or (self._counts and not self.outcomes[entry].analysis.is_counted):
                self._stale.add(entry)
        vars(self).pop("linking", None)

    def _summary(self, entry: str) -> Summary:
        return self.outcomes[entry].analysis.summary

    def _wanted(self) -> Iterator[str]:
        partners = defaultdict(set)
        for reader, loads in self.linking.matches.items():
            for writer, save in (match for matches in loads.values() for match in matches):
                partners[reader].add(writer)
                if save.node:
                    partners[writer].add(reader)
        for entry in reachable(self._touching, partners.__getitem__):
            analysis = self.outcomes[entry].analysis
            saves = [save for save in analysis.summary.saves if save.node]
            for tail in analysis.summary.loads:
                yield from self._spelling(entry, tail, "saves")
                if is_sort(tail):  # A framework may save what it trains.
                    yield from self._spelling(entry, tail, "fits")
            for save in saves:
                yield from self._spelling(
                    entry, save.tail, "restores" if save.is_model else "loads"
                )
            for waiting in {f.if_skewed for f in analysis.findings if f.if_skewed}:
                yield from self._naming(entry, waiting.target.source[-1])
            alone = any(f.assumes_uncalled for f in analysis.findings)
            if entry not in self.project.requested and (alone or any(s.assumes for s in saves)):
                yield from self.project.entries_through([entry])  # One of them may call it.

    def _spelling(self, entry: str, tail: Tail, trait: Trait) -> Iterator[str]:
        """The files near `entry` that may save, or load, a file of this name."""
        question = self.project.families.of(entry), tail[-1:], trait
        if question in self._asked:
            return
        self._asked.add(question)
        words = re.findall(r"[^\W\d_]+", tail[-1].rpartition(".")[0] or tail[-1])
        spells = self.project.files.spells
        for path in self._others(question[0], trait):
            spelled = (spells(m, w) for w in (*words[:1], *words[-1:]) for m in self._program(path))
            # A program that reads a config file may use a path that its code does not spell.
            if not words or any(spelled) or self._is_configured(path):
                yield path

    def _naming(self, entry: str, source: str) -> Iterator[str]:
        """The entries near `entry` that name this data, and so may show its class balance."""
        question: tuple[Family, Tail, Trait] = self.project.families.of(entry), (source,), "acts"
        if question not in self._asked:
            self._asked.add(question)
            name, files = source.partition("(")[0], self.project.files
            for path in filter(self.project.is_entry, self._others(question[0], "acts")):
                if any(files.holds(module, name) for module in self._program(path)):
                    yield path

    def _other_ends(self, family: Family, trait: Trait) -> list[str]:
        """Entries, and scripts without ML that may prepare a table or pass one on."""
        project = self.project
        return [
            path
            for path in project.families.around(family)
            if path not in self._touching
            and (
                any(project.has(module, trait) for module in self._program(path))
                if project.is_entry(path)
                else self._passes_tables_on(path)
            )
        ]

    def _passes_tables_on(self, path: str) -> bool:
        has = self.project.has
        return has(path, "saves") and any(has(module, "loads") for module in self._program(path))
