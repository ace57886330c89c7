"""What `imblint show` draws. Plain data, shared by every interface."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from imblint.core.findings import Finding, Span

StepKind = Literal["data", "split", "remedy", "model", "score", "use"]
GapKind = Literal[
    "rows", "model", "weights", "loss", "writer", "path", "config", "library", "limit", "skipped"
]


class Gap(NamedTuple):
    """Something that could not be followed, and that could change a finding."""

    span: Span
    kind: GapKind
    cause: str
    advice: str


class Node(NamedTuple):
    """One step of an experiment, or several alike that are folded into one."""

    kind: StepKind
    names: tuple[str, ...]
    """The file, the call, or each model or metric."""
    detail: str
    spans: tuple[Span, ...]
    findings: tuple[Finding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    children: tuple[Node, ...] = ()

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


class Experiment(NamedTuple):
    """All that is trained on one source of rows."""

    programs: tuple[str, ...]
    """The scripts and notebooks that run it."""
    root: Node


class Coverage(NamedTuple):
    trainings: int = 0
    with_gaps: int = 0
    other_gaps: int = 0
    """Those that belong to no training."""


class Picture(NamedTuple):
    experiments: tuple[Experiment, ...] = ()
    gaps: tuple[Gap, ...] = ()
    """All of them, whether or not a step has them."""
    other_findings: tuple[Finding, ...] = ()
    """Those that lie on no step."""
    coverage: Coverage = Coverage()
