"""IMB015: give a metric the labels first."""

from __future__ import annotations

import ast
import re

from imblint.core.findings import Fix
from imblint.facts.events import Score
from imblint.fixes.code.calls import name_of, truth_and_guess
from imblint.fixes.code.edits import exchange
from imblint.fixes.code.tree import expect, require
from imblint.fixes.code.values import receiving_call, uses
from imblint.fixes.code.variables import is_shown
from imblint.fixes.plans.case import Case

_TWINS = {"precision_score": ("prec", "recall"), "recall_score": ("rec", "precision")}
"""With swapped arguments each gives the other's value."""


def plan(case: Case) -> Fix:
    code, score = case.code, expect(case.subject, Score)
    # A finding at a helper's caller is not mended in the helper.
    require(score.site.place == case.mistake.site.place)
    require(all(other.swapped for other in case.recorded_at(score.site, case.facts.scores)))
    call = case.call
    first, second = truth_and_guess(call)
    # A helper that says `y_true, y_pred` is right, and its caller is what has to change.
    says_so = "pred" in code.text(second).lower() and "pred" not in code.text(first).lower()
    require(not (says_so and isinstance(first, ast.Name)))
    if twin := _TWINS.get(score.metric):
        # `recall = precision_score(y_pred, y_test)` makes up for the order.
        words = re.sub(r"\w+_score\(", "", code.text(code.statement(call))).lower()
        require(twin[1] not in words or twin[0] in words.replace(twin[1], ""))
    elif "confusion" in score.metric.lower():
        # So may the code that unpacks the matrix, or labels its axes.
        for use in uses(code, call):
            user = receiving_call(code, use)
            require(is_shown(code, use) and (name_of(user) == "print" if user else True))
            require(not isinstance(code.parent[use], ast.Subscript | ast.Attribute))
    return Fix("swap the two arguments", exchange(code, first, second))
