"""Plan the edits that mend a mistake, where the flow and the code prove them right."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from imblint.core.findings import Fix
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.sources.workspace import Workspace

if TYPE_CHECKING:
    from imblint.fixes.code.tree import Code

PLANS = {
    "IMB001": "split_first",
    "IMB004": "stratify",
    "IMB005": "untouched",
    "IMB007": "pipeline",
    "IMB011": "ratio",
    "IMB013": "focal",
    "IMB015": "swap",
    "IMB016": "scores",
    "IMB019": "unpacking",
    "IMB020": "logits",
    "IMB021": "pos_weight",
    "IMB023": "sort_counts",
    "IMB024": "column",
}
"""The module whose `plan(case)` gives each rule's fix, or raises `Unproven`."""
_HOLD_FOR_ANY_CALLER = {"IMB013"}


class Planner:
    """It runs in every check, so it imports and parses nothing until a rule has a finding."""

    def __init__(self, facts: Facts, workspace: Workspace) -> None:
        self._facts = facts
        self._workspace = workspace
        self._codes: dict[Path, Code] = {}
        self._faulty: dict[str, set[object]] = {}

    def fix(self, rule: str, mistake: Mistake, mistakes: list[Mistake]) -> Fix | None:
        """`mistakes` are all of the rule's, with one for each time that a place is reached."""
        path = mistake.site.statement.line.block.path
        # An imported module may have callers that this run does not see.
        seen_whole = self._facts.complete and path == mistake.site.entry
        if rule not in PLANS or not (seen_whole or rule in _HOLD_FOR_ANY_CALLER):
            return None
        from imblint.fixes.code.tree import Code, Unproven
        from imblint.fixes.plans.case import Case
        from imblint.fixes.plans.importers import require_no_other_caller

        if path not in self._codes:
            if (source := self._workspace.source(path)) is None:
                return None
            self._codes[path] = Code(source)
        if rule not in self._faulty:
            subjects = (other.subject for other in mistakes)
            self._faulty[rule] = {s[0] if isinstance(s, tuple) else s for s in subjects}
        case = Case(self._codes[path], self._facts, self._workspace, mistake, self._faulty[rule])
        try:
            fix: Fix = import_module(f"{__name__}.{PLANS[rule]}").plan(case)
            if rule not in _HOLD_FOR_ANY_CALLER:
                require_no_other_caller(case)
        except (Unproven, RecursionError):
            return None
        return fix
