"""Join the trainings into trees, mark findings and gaps on their steps, and fold what is alike."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from imblint.analysis.result import Doubt, Spot, Stage
from imblint.core.findings import Finding, Span
from imblint.core.picture import Coverage, Experiment, Gap, Node, Picture
from imblint.core.problems import GAP_CODE, UNCHECKED_CODE
from imblint.project.coverage import Followed, Runs
from imblint.project.merging import place

T = TypeVar("T")

_BLAMED_FIRST = ("remedy", "use", "score", "split", "model", "data")
"""Of several steps in one statement, as in `cross_val_score(...)`, which one a finding is about."""
_ABOUT_SPLITS = ("IMB004",)


@dataclass(eq=False)
class _Step:
    stage: Stage
    span: Span
    statement: Span
    entries: dict[str, None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    children: dict[Stage, _Step] = field(default_factory=dict)


class Drawing:
    """`shown` gives a path as the user would type it."""

    def __init__(self, shown: Callable[[str], str]) -> None:
        self._shown = shown
        self._roots: dict[Stage, _Step] = {}
        self._by_cell: dict[tuple[str, int | None], list[_Step]] = defaultdict(list)
        self._gaps: list[Gap] = []

    def add(self, followed: Followed) -> None:
        for key, runs in followed.trainings.items():
            steps = self._add_training(followed, runs)
            for doubt in followed.doubts[key]:
                marked = next((s for s in reversed(steps) if s.stage.kind == doubt.step), steps[-1])
                marked.gaps.append(self._gap(followed, doubt))
            for finding in (f for entry, _ in runs for f in followed.skipped[entry]):
                steps[0].gaps.append(self._skipped(finding))
        for doubt in followed.other_doubts:
            self._gap(followed, doubt)

    def picture(self, findings: Sequence[Finding], coverage: Coverage) -> Picture:
        """`findings` come once for each program that makes the mistake."""
        for finding in findings:
            if finding.code in UNCHECKED_CODE and finding.severity != "note":
                self._skipped(finding)
        mistakes = [f for f in findings if f.code not in (GAP_CODE, *UNCHECKED_CODE)]
        marked = {finding.key for finding in mistakes if self._mark(finding)}
        others = {finding.key: finding for finding in mistakes if finding.key not in marked}
        alike = _grouped(self._roots.values(), lambda root: _shape(_node(root)))
        experiments = [
            Experiment(
                _distinct(self._shown(entry) for root in roots for entry in root.entries),
                _joined([_node(root) for root in roots]),
            )
            for roots in alike
        ]
        experiments.sort(key=lambda experiment: experiment.root.kind != "data")
        on_steps = [gap for one in experiments for node in one.root.walk() for gap in node.gaps]
        gaps = _distinct([*on_steps, *sorted(self._gaps, key=lambda gap: place(gap.span))])
        return Picture(tuple(experiments), gaps, tuple(others.values()), coverage)

    def _add_training(self, followed: Followed, runs: Runs) -> list[_Step]:
        """The steps up to its model."""
        drawn = [(entry, *json.loads(training.stages)) for entry, training in runs]
        trunk = max((stages for _, stages, _ in drawn), key=len)
        entries = [entry for entry, stages, branches in drawn if stages or branches]
        steps = self._follow(followed, self._roots, trunk, entries)
        for entry, _, branches in drawn:
            for branch in branches:
                self._follow(followed, steps[-1].children, branch, [entry])
        return steps

    def _follow(
        self, followed: Followed, among: dict[Stage, _Step], stages: list[Any], entries: list[str]
    ) -> list[_Step]:
        steps = []
        for *words, spot in stages:
            stage = Stage._make([*words, Spot(*spot)])
            key = stage._replace(spot=stage.spot._replace(word=""))
            if key not in among:
                span, statement = (self._span(followed, at) for at in (stage.spot, key.spot))
                among[key] = _Step(stage, span, statement)
                self._by_cell[span.path, span.cell].append(among[key])
            steps.append(among[key])
            steps[-1].entries.update(dict.fromkeys(entries))
            among = steps[-1].children
        return steps

    def _span(self, followed: Followed, spot: Spot) -> Span:
        return replace(followed.span(spot), path=self._shown(spot.path))

    def _gap(self, followed: Followed, doubt: Doubt) -> Gap:
        gap = Gap(self._span(followed, doubt.spot), doubt.kind, doubt.cause, doubt.advice)
        self._gaps.append(gap)
        return gap

    def _skipped(self, finding: Finding) -> Gap:
        span = replace(finding.span, path=self._shown(os.path.abspath(finding.path)))
        gap = Gap(span, "skipped", finding.message, finding.help)
        self._gaps.append(gap)
        return gap

    def _mark(self, finding: Finding) -> bool:
        """On the steps at its own place, or else at the nearest place of its trace."""
        kinds = ("split", *_BLAMED_FIRST) if finding.code in _ABOUT_SPLITS else _BLAMED_FIRST
        for span in (finding.span, *(step.span for step in reversed(finding.trace))):
            here = [
                step
                for step in self._by_cell[span.path, span.cell]
                if step.statement.line <= span.line <= step.statement.end_line
                and step.stage.kind != "data"
            ]
            here = [step for step in here if finding.entry in step.entries] or here
            here = [step for step in here if span.line <= step.span.line <= span.end_line] or here
            if here:
                kind = min((step.stage.kind for step in here), key=kinds.index)
                for step in here:
                    step.findings += [finding] if step.stage.kind == kind else []
                return True
        return False


def _node(step: _Step) -> Node:
    stage, children = step.stage, _folded(map(_node, step.children.values()))
    findings, gaps = _one_each(step.findings), _distinct(step.gaps)
    return Node(stage.kind, (stage.name,), stage.detail, (step.span,), findings, gaps, children)


def _folded(siblings: Iterable[Node]) -> tuple[Node, ...]:
    return tuple(map(_joined, _grouped(siblings, _likeness)))


def _likeness(node: Node) -> Hashable:
    """Scores on the same rows share a line, and so do models that are used alike."""
    if node.kind == "score":
        return node.kind, node.detail
    if node.kind == "model":
        return _shape(node)
    return node.kind, node.names, node.detail, _marks(node)


def _shape(node: Node) -> Hashable:
    names = frozenset(() if node.kind == "model" else node.names)
    return node.kind, names, node.detail, _marks(node), frozenset(map(_shape, node.children))


def _marks(node: Node) -> Hashable:
    return frozenset(f.code for f in node.findings), frozenset(gap.kind for gap in node.gaps)


def _joined(nodes: list[Node]) -> Node:
    if len(nodes) == 1:
        return nodes[0]
    return nodes[0]._replace(
        names=_distinct(name for node in nodes for name in node.names),
        spans=_distinct(span for node in nodes for span in node.spans),
        findings=_one_each(finding for node in nodes for finding in node.findings),
        gaps=_distinct(gap for node in nodes for gap in node.gaps),
        children=_folded(child for node in nodes for child in node.children),
    )


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _one_each(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple({finding.key: finding for finding in findings}.values())
