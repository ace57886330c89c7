"""What a plan is given."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

from imblint.core.record import record
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.fixes.plans.code import Code
from imblint.flow.site import Site


class _Placed(Protocol):
    site: Site


F = TypeVar("F", bound=_Placed)


@record
class Case:
    code: Code
    facts: Facts
    mistake: Mistake
    faulty: list[Any]
    """The subjects of all the rule's mistakes."""

    @property
    def subject(self) -> Any:
        return self.mistake.subject

    @property
    def call(self) -> ast.Call:
        return self.code.call_at(self.mistake.site)


def recorded_at(site: Site, facts: Iterable[F]) -> list[F]:
    """A helper or a loop reaches one place many times, and an edit there changes them all."""
    return [fact for fact in facts if fact.site.node is site.node]
