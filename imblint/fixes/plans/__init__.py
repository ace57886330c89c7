"""Plan the edits that mend a mistake, where the flow and the code prove them right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from imblint.core.findings import Fix
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.syntax.parse import Parsed

if TYPE_CHECKING:
    from imblint.fixes.plans.code import Code

PLANS = {
    "IMB001": "split_first",
    "IMB004": "stratify",
    "IMB005": "untouched",
    "IMB007": "pipeline",
    "IMB011": "ratio",
    "IMB013": "focal",
    "IMB015": "swap",
    "IMB016": "scores",
}
"""The module whose `plan(case)` gives each rule's fix, or raises `Unproven`."""
_HOLD_FOR_ANY_CALLER = {"IMB013"}
_MOST_PLANS = 100
"""Of one rule in one file, since each plan reads all of it. Further rounds reach the rest."""


class Planner:
    def __init__(self, facts: Facts, parsed: Mapping[Path, Parsed]) -> None:
        self._facts = facts
        self._parsed = parsed
        self._codes: dict[Path, Code] = {}
        self._tried: Counter[tuple[str, Path]] = Counter()

    def fix(self, rule: str, mistake: Mistake, mistakes: list[Mistake]) -> Fix | None:
        """`mistakes` are all of the rule's, with one for each time that a place is reached."""
        path = mistake.site.statement.line.block.path
        # An imported module may have callers that this run does not see.
        seen_whole = self._facts.complete and path == mistake.site.entry
        if rule not in PLANS or not (seen_whole or rule in _HOLD_FOR_ANY_CALLER):
            return None
        self._tried[rule, path] += 1
        if self._tried[rule, path] > _MOST_PLANS:
            return None
        from imblint.fixes.plans.case import Case
        from imblint.fixes.plans.code import Code, Unproven

        if path not in self._codes:
            self._codes[path] = Code(self._parsed[path])
        case = Case(self._codes[path], self._facts, mistake, [m.subject for m in mistakes])
        try:
            fix: Fix = import_module(f"{__name__}.{PLANS[rule]}").plan(case)
        except (Unproven, RecursionError):
            return None
        return fix
