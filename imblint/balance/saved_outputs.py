"""Tie the counts in a notebook's saved outputs, or those seen in its kernel, to their code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from imblint.balance.outputs import printed_counts
from imblint.balance.printed import Printed
from imblint.facts.counts import Counts
from imblint.facts.events import Counted
from imblint.facts.questions import Facts
from imblint.facts.rows import Augment, ClassPick, Column, Event, Labels, Rebalance
from imblint.flow.site import Site
from imblint.sources.source import SeenLabels
from imblint.sources.workspace import Workspace
from imblint.syntax.nodes import Evaluate

_BEST_FIRST = ["series", "mapping", "unique", "array", "report", "matrix"]


def printed_for(
    target: Labels, facts: Facts, workspace: Workspace
) -> tuple[Counts, Counted] | None:
    """The best printed counts of this target from before any rebalancing."""
    by_cell: defaultdict[tuple[object, ...], list[Counted]] = defaultdict(list)
    for counted in facts.counted:
        counted = _with_name(counted, target, workspace)
        by_cell[counted.site.entry, counted.site.cell, counted.layout].append(counted)
    found = [
        (counts, counted)
        for group in by_cell.values()
        if any(_is_of(counted, target) for counted in group)
        for counts, counted in _tie(group, _printed(workspace, group[0].site), target)
        if _still_holds(counted, counts, target)
    ]
    return min(found, key=lambda pair: _rank(pair[0], pair[1], target), default=None)


def seen_for(
    target: Labels, facts: Facts, seen: Mapping[int | None, SeenLabels]
) -> tuple[Counts, Counted] | None:
    """`train_test_split(X, y)` in a kernel: the best counts of this target that a call got."""
    calls = [
        Counted(site, "array", labels)
        for site, labels in (
            *((split.site, split.labels) for split in facts.splits),
            *((rebalance.site, rebalance.labels) for rebalance in facts.rebalances),
            *((fit.site, fit.labels) for fit in facts.fits),
        )
        if site.cell in seen
    ]
    by_line: defaultdict[tuple[int | None, ...], list[Counted]] = defaultdict(list)
    for call in calls:
        span = call.site.span
        for line in range(span.line, span.end_line + 1):
            by_line[call.site.cell, span.cell, line].append(call)
    found = [
        (counts, group[0])
        for ran, sightings in seen.items()
        for cell, line, rows in sightings
        # A line that serves two targets, as in a loop, does not say which counts are whose.
        if (group := by_line[ran, cell, line]) and all(_is_of(call, target) for call in group)
        for counts in [Counts(("",) * len(rows), rows)]
        if len(rows) > 1 and _still_holds(group[0], counts, target)
    ]
    return min(found, key=lambda pair: _rank(pair[0], pair[1], target), default=None)


def _with_name(counted: Counted, target: Labels, workspace: Workspace) -> Counted:
    """A loop over columns counts the target if the output names it."""
    labels, name = counted.labels, target.column.name
    if labels is None or labels.column.name is not None or not counted.site.loops:
        return counted
    if name is None or all(one.name != name for one in _printed(workspace, counted.site)):
        return counted
    return Counted(counted.site, counted.layout, Labels(labels.rows, Column(name)))


def _printed(workspace: Workspace, site: Site) -> list[Printed]:
    source = workspace.source(site.entry)
    cell = next((c for c in source.cells if c.number == site.cell), None) if source else None
    return [printed for text in cell.outputs for printed in _parsed(text)] if cell else []


_parsed = lru_cache(maxsize=1024)(printed_counts)  # bounded, as the language server lives long


def _is_of(counted: Counted, target: Labels) -> bool:
    labels = counted.labels
    if labels is None or any(isinstance(e, Rebalance | Augment) for e in labels.rows.history):
        return False
    if labels.column.name != target.column.name or not labels.rows.related(target.rows):
        return False
    if labels.column.name is None and labels.rows.origin is not target.rows.origin:
        return False
    counted_after, needed = labels.rows.narrowings, target.rows.narrowings
    if any(event not in needed for event in counted_after):
        return False  # counts of a subset on the side
    return not any(_drops_classes(e, target) for e in needed if e not in counted_after)


def _drops_classes(event: Event, target: Labels) -> bool:
    tested = event.labels if isinstance(event, ClassPick) else getattr(event, "by", None)
    return tested is not None and tested.column.name == target.column.name


def _tie(
    group: list[Counted], printed: list[Printed], target: Labels
) -> Iterator[tuple[Counts, Counted]]:
    """Pair what a cell counted with what it printed, where only one pairing is possible."""
    shown = [one for one in printed if one.kind == group[0].layout]
    name = target.column.name
    if isinstance(name, str) and any(one.name == name for one in shown):
        shown = [one for one in shown if one.name == name]
        group = [c for c in group if c.labels and c.labels.column.name == name]
    else:
        others = {c.labels.column.name for c in group if c.labels} & {one.name for one in shown}
        others -= {None}
        shown = [one for one in shown if one.name not in others]
        group = [c for c in group if not c.labels or c.labels.column.name not in others]
    if not shown or not group:
        return
    if all(_is_of(counted, target) for counted in group):
        yield shown[0].counts, group[0]
    elif len(group) == len(shown):
        yield from ((p.counts, c) for p, c in zip(shown, group, strict=True) if _is_of(c, target))
    elif (
        len(shown) == 1
        and _is_of(group[-1], target)
        and isinstance(group[-1].site.statement, Evaluate)
    ):
        yield shown[0].counts, group[-1]  # a cell shows only its last expression


def _still_holds(counted: Counted, counts: Counts, target: Labels) -> bool:
    """Recoding can merge classes, but not two classes into a target."""
    assert counted.labels
    coding = counted.labels.column.coding
    return coding is target.column.coding or (coding is None and len(counts.values) == 2)


def _rank(counts: Counts, counted: Counted, target: Labels) -> tuple[object, ...]:
    """Counts of the whole target, as late in its preparation as possible."""
    assert counted.labels
    history = counted.labels.rows.history
    foreign = sum(event not in target.rows.history for event in history)
    return (
        bool(counted.labels.rows.parts),
        foreign,
        -len(history),
        counts.are_shares,
        _BEST_FIRST.index(counted.layout),
    )
