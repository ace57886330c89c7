"""What a plan is given."""

from __future__ import annotations

import ast
from collections import defaultdict
from typing import Any, Protocol, TypeVar

from imblint.core.record import record
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.fixes.code.tree import Code
from imblint.flow.site import Site
from imblint.sources.workspace import Workspace


class _Placed(Protocol):
    site: Site


F = TypeVar("F", bound=_Placed)


@record
class Case:
    code: Code
    facts: Facts
    workspace: Workspace
    mistake: Mistake
    faulty: set[object]
    """The facts at fault in all the rule's mistakes; of a subject that is a tuple, the first."""

    @property
    def subject(self) -> Any:
        return self.mistake.subject

    @property
    def call(self) -> ast.Call:
        return self.code.call_at(self.mistake.site)

    def recorded_at(self, site: Site, facts: list[F]) -> list[F]:
        """A helper or a loop reaches one place many times, and an edit there changes them all.

        `facts` is one of the lists in `self.facts`.
        """
        if id(facts) not in self.code.answers:
            by_place = self.code.answers[id(facts)] = defaultdict(list)
            for fact in facts:
                by_place[fact.site.place].append(fact)
        found: list[F] = self.code.answers[id(facts)][site.place]
        return found
