"""What the analysis of one entry gives back. Plain data, which loads none of the engine."""

from __future__ import annotations

from dataclasses import dataclass, field

from imblint.core.findings import Finding, Span
from imblint.facts.summary import Summary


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


@dataclass(frozen=True, slots=True)
class Analysis:
    findings: tuple[Finding, ...] = ()
    summary: Summary = field(default_factory=Summary)
    targets: tuple[TargetBalance, ...] = ()
