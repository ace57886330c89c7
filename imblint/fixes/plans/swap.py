"""IMB015: give a metric the labels first."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.fixes.plans.calls import truth_and_guess
from imblint.fixes.plans.case import Case, recorded_at
from imblint.fixes.plans.code import require
from imblint.fixes.plans.edits import exchange


def plan(case: Case) -> Fix:
    code = case.code
    require(all(score.swapped for score in recorded_at(case.mistake.site, case.facts.scores)))
    first, second = truth_and_guess(case.call)
    # A helper that says `y_true, y_pred` is right, and its caller is what has to change.
    says_so = "pred" in code.text(second).lower() and "pred" not in code.text(first).lower()
    require(not (says_so and isinstance(first, ast.Name)))
    return Fix("swap the two arguments", exchange(code, first, second))
