"""What the analysis of one entry gives back. Plain data, which loads none of the engine."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from imblint.core.findings import Finding, Span, TargetName
from imblint.core.picture import GapKind, StepKind
from imblint.facts.summary import Summary, Tail


class Spot(NamedTuple):
    """A place that costs nothing to note. It becomes a span only when it is shown."""

    path: str
    cell: int | None
    line: int
    """The logical line, counted from 0 in its cell."""
    word: str = ""
    """What to point at in that line."""


class Stage(NamedTuple):
    """One step of a training."""

    kind: StepKind
    name: str
    detail: str
    spot: Spot


class Doubt(NamedTuple):
    """A gap, unless the other entries show that nothing is missing."""

    kind: GapKind
    spot: Spot
    cause: str
    advice: str
    step: StepKind = "model"
    """The step of its training that it is marked on."""
    loads: Literal["rows", "model"] | None = None
    """What is loaded here with no known writer. A file that nothing may have written is raw."""
    tail: Tail = ()


class SavedRows(NamedTuple):
    """Rows that an entry saves after it has split or resampled them."""

    is_named: bool
    """False if their path could not be resolved."""
    source: Spot | None


class Training(NamedTuple):
    key: str
    """The same in each entry that runs it or loads its model."""
    role: Literal["trains", "loads", "scores"]
    """`loads`: another entry trains it. `scores`: no training of the model was seen."""
    paths: tuple[str, ...]
    """The files that it passes through."""
    stages: str
    """JSON, read only to draw: the stages up to the model, and each way on from there."""
    doubts: tuple[Doubt, ...] = ()
    assumes: tuple[str, ...] = ()
    """As for a finding."""


@dataclass(frozen=True, slots=True)
class TargetBalance:
    """What `imblint balance` shows of one target."""

    key: str | None
    """Its key in the `targets` config, if it has one."""
    span: Span
    balance: str
    """`skewed`, `balanced` or `unknown`."""
    counts: tuple[int, ...]
    """Rows of each class, where they are known."""
    known_from: str
    is_guess: bool = False
    """Only a remedy in the code suggests it, so as config it would outrank better evidence."""


class Target(NamedTuple):
    """A `TargetBalance` before it has a span."""

    key: str | None
    spot: Spot
    balance: str
    counts: tuple[int, ...]
    known_from: str
    is_guess: bool


class Witness(NamedTuple):
    """Evidence of a target's balance, for the programs that have none of their own."""

    target: TargetName
    is_skewed: bool
    description: str
    spot: Spot
    classes: int | None
    """How many were counted; None if only a remedy shows the skew."""
    rare_rows: float | None
    judged: tuple[str, ...]
    """The classes of the models that get a score which sees the rare class; empty if unknown."""


@dataclass(frozen=True, slots=True)
class Analysis:
    findings: tuple[Finding, ...] = ()
    summary: Summary = field(default_factory=Summary)
    targets: tuple[Target, ...] = ()
    is_counted: bool = True
    """False if a target's data file was left unread, because no rule asked for it."""
    trainings: tuple[Training, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    """Those that belong to no one training."""
    saved_rows: tuple[SavedRows, ...] = ()
    witnesses: tuple[Witness, ...] = ()
