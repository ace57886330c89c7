"""What a check returns. Plain data, shared by every interface."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SWITCHED_OFF = "this config does not choose it, but another value here would"


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of source. Numbers count from 1, columns in code points, the end exclusive."""

    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True, slots=True)
class Step:
    """One labelled step of a finding's proof."""

    span: Span
    message: str


@dataclass(frozen=True, slots=True)
class Edit:
    """Replace `span` with `text`, whose lines end in LF whatever the file uses."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """Edits that are applied together or not at all."""

    message: str
    edits: tuple[Edit, ...]


class TargetName(NamedTuple):
    """A target as every program of a project that uses it would name it."""

    source: tuple[str, ...]
    """The names in its path, or how the project's own data set class was called."""
    column: str | int | None
    is_recoded: bool


class IfSkewed(NamedTuple):
    """How a note becomes a warning if another program shows that its target is skewed."""

    target: TargetName
    before: str
    after: str
    """The warning's message, around the evidence."""
    help: str
    model: str | None = None
    """It stays a note if a model of this class gets a better score there. Empty for any class."""
    enough_rows: int | None = None
    """It stays a note if the rarest class has this many."""


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    name: str
    severity: Severity
    message: str
    help: str
    span: Span
    """The call that has to change."""
    trace: tuple[Step, ...] = ()
    """The proof in the order it happens, including a step at `span`."""
    fix: Fix | None = None
    statement: Span | None = None
    """The statement around `span`; of a compound statement, only its header."""
    hidden_by: tuple[str, ...] = ()
    """Rules that report this finding's cause. It is dropped when one of them is selected."""
    assumes_uncalled: str | None = None
    """The function that was checked on its own."""
    assumes: tuple[str, ...] = ()
    """It is dropped if another entry refutes one: by calling that function, or scoring a model."""
    entry: str | None = None
    """The absolute path of the program whose run gave it. None stands for the file of `span`."""
    if_skewed: IfSkewed | None = None

    @property
    def key(self) -> tuple[str, Span]:
        """The same for every program that makes this mistake. A report shows one of them."""
        return self.code, self.span

    @property
    def is_switched_off(self) -> bool:
        return any(step.message == SWITCHED_OFF for step in self.trace)

    def remarking(self, remark: str) -> Finding:
        """With `remark` at the end of its message, also of the one that it may yet get."""
        waiting = self.if_skewed and self.if_skewed._replace(after=self.if_skewed.after + remark)
        return replace(self, message=self.message + remark, if_skewed=waiting)

    @property
    def path(self) -> str:
        return self.span.path

    @property
    def paths(self) -> set[str]:
        """The files that its trace passes through."""
        return {self.path, *(step.span.path for step in self.trace)}

    @property
    def cell(self) -> int | None:
        return self.span.cell

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def end_line(self) -> int:
        return self.span.end_line

    @property
    def end_column(self) -> int:
        return self.span.end_column

    def __str__(self) -> str:
        cell = "" if self.cell is None else f"cell {self.cell}:"
        return f"{self.path}:{cell}{self.line}:{self.column}: {self.code} {self.message}"

    def with_spans(self, move: Callable[[Span], Span]) -> Finding:
        """A copy in which every span, also of the trace and the fix, went through `move`."""
        edits = tuple(Edit(move(e.span), e.text) for e in self.fix.edits) if self.fix else ()
        return replace(
            self,
            span=move(self.span),
            trace=tuple(Step(move(step.span), step.message) for step in self.trace),
            fix=self.fix and replace(self.fix, edits=edits),
            statement=self.statement and move(self.statement),
        )
