"""Join the trainings into trees, and mark findings and gaps on their steps."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from imblint.analysis.result import Doubt, Spot, Stage
from imblint.checking import folding
from imblint.core.findings import Finding, Span
from imblint.core.picture import Coverage, Experiment, Gap, Node, Picture
from imblint.core.problems import GAP_CODE, UNCHECKED_CODE
from imblint.project.coverage import Followed, Runs
from imblint.project.merging import place

_BLAMED_FIRST = ("remedy", "use", "score", "split", "model", "data")
"""Of several steps in one statement, as in `cross_val_score(...)`, which one a finding is about."""
_ABOUT_SPLITS = ("IMB004",)


@dataclass(eq=False)
class _Step:
    stage: Stage
    span: Span
    statement: Span
    above: list[_Step]
    entries: dict[str, None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    children: dict[Stage, _Step] = field(default_factory=dict)

    def holds(self, span: Span) -> bool:
        own = self.statement
        is_in_cell = (own.path, own.cell) == (span.path, span.cell)
        return is_in_cell and own.line <= span.line <= own.end_line

    def below(self) -> Iterator[_Step]:
        yield self
        for child in self.children.values():
            yield from child.below()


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
        experiments = folding.experiments(
            Experiment(tuple(map(self._shown, root.entries)), _node(root))
            for root in self._roots.values()
        )
        on_steps = [gap for one in experiments for node in one.root.walk() for gap in node.gaps]
        gaps = folding.distinct([*on_steps, *sorted(self._gaps, key=lambda gap: place(gap.span))])
        return Picture(tuple(experiments), gaps, tuple(others.values()), coverage)

    def _add_training(self, followed: Followed, runs: Runs) -> list[_Step]:
        """The steps up to its model."""
        drawn: list[Any] = [(entry, *json.loads(training.stages)) for entry, training in runs]
        trunk = max((stages for _, stages, _ in drawn), key=len)
        entries = [entry for entry, stages, branches in drawn if stages or branches]
        steps = self._follow(followed, [], trunk, entries)
        for entry, _, branches in drawn:
            for branch in branches:
                self._follow(followed, steps, branch, [entry])
        return steps

    def _follow(
        self, followed: Followed, above: list[_Step], stages: list[Any], entries: list[str]
    ) -> list[_Step]:
        steps = list(above)
        for *words, spot in stages:
            among = steps[-1].children if steps else self._roots
            stage = Stage._make([*words, Spot(*spot)])
            key = stage._replace(spot=stage.spot._replace(word=""))
            if key not in among:
                span, statement = (self._span(followed, at) for at in (stage.spot, key.spot))
                among[key] = _Step(stage, span, statement, list(steps))
                self._by_cell[span.path, span.cell].append(among[key])
            steps.append(among[key])
            among[key].entries.update(dict.fromkeys(entries))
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
        """On the steps at its own place, or else at another place of its trace."""
        kinds = ("split", *_BLAMED_FIRST) if finding.code in _ABOUT_SPLITS else _BLAMED_FIRST
        trace = [step.span for step in finding.trace]
        here = self._at(finding.span) or [step for span in trace for step in self._at(span)]

        def fit(step: _Step) -> tuple[bool, int, bool, int]:
            """A helper's line is a step of many trainings. The trace tells which are meant."""
            # A score's trace cites evidence of the balance, which may lie on any one branch.
            around = [] if step.stage.kind == "score" else [*step.above, *step.below()]
            return (
                finding.entry in step.entries,
                -kinds.index(step.stage.kind),
                finding.line <= step.span.line <= finding.end_line,
                sum(any(other.holds(span) for other in around) for span in trace),
            )

        fits = {step: fit(step) for step in here}
        best = max(fits.values(), default=None)
        for step in fits:
            step.findings += [finding] if fits[step] == best else []
        return bool(here)

    def _at(self, span: Span) -> list[_Step]:
        steps = (step for step in self._by_cell[span.path, span.cell] if step.holds(span))
        return [step for step in steps if step.stage.kind != "data" and step.stage.name != "loss"]


def _node(step: _Step) -> Node:
    stage, children = step.stage, tuple(map(_node, step.children.values()))
    findings, gaps = tuple(step.findings), tuple(step.gaps)
    return Node(stage.kind, (stage.name,), stage.detail, (step.span,), findings, gaps, children)
