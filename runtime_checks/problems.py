"""What a check can conclude, and how it tells the caller."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Problem:
    """A mistake, with the real numbers in `message` and what to write instead in `help`."""

    code: str
    message: str
    help: str


@dataclass(frozen=True, slots=True)
class Doubt:
    """The reason why the data cannot settle a question."""

    reason: str


Verdict = Problem | Doubt | None


class _RuleViolation(Exception):
    def __init__(self, code: str, message: str, help: str) -> None:
        super().__init__(code, message, help)
        self.code = code
        self.message = message
        self.help = help

    def __str__(self) -> str:
        return f"{self.code}: {self.message}\nhelp: {self.help}"


class ImbalanceError(_RuleViolation, AssertionError):
    """A failed check. It has the rule's `code`, a `message` and a `help` line."""


class ImbalanceWarning(_RuleViolation, UserWarning):
    """A mistake that `watch()` saw. It has the rule's `code`, a `message` and a `help` line."""


class TrueScoreWarning(UserWarning):
    """The scores that followed from a mistake that `watch()` has shown, at the true base rate."""


class InconclusiveWarning(UserWarning):
    """An assertion found nothing wrong, but the data could have hidden the mistake."""


def conclude(verdicts: Iterable[Verdict], err_msg: str) -> None:
    """End an assertion: raise the first problem, or else warn of any doubts."""
    __tracebackhide__ = True
    suffix = f"\n{err_msg}" if err_msg else ""
    doubts = []
    for verdict in verdicts:
        if isinstance(verdict, Problem):
            raise ImbalanceError(verdict.code, verdict.message + suffix, verdict.help)
        if verdict:
            doubts.append(verdict.reason)
    if doubts:
        message = f"cannot tell: {'; also, '.join(doubts)}{suffix}"
        warnings.warn(message, InconclusiveWarning, stacklevel=3)


def percent(share: float) -> str:
    """Two significant digits for a small share, which must not read as 0%."""
    return f"{100 * share:.2g}%" if 1e-6 < share < 0.01 else f"{share:.1%}"
