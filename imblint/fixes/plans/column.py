"""IMB024: take the positive class's column of the probabilities."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.facts.events import Score
from imblint.fixes.code.calls import constant, truth_and_guess
from imblint.fixes.code.edits import replace
from imblint.fixes.code.tree import expect, require
from imblint.fixes.code.values import receiving_call, uses
from imblint.fixes.code.variables import sole_value
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import require_unimported


def plan(case: Case) -> Fix:
    code, score = case.code, expect(case.subject, Score)
    require(score.ranks_plain_labels and score.asked_by == "function")
    require(all(other in case.faulty for other in case.recorded_at(score.site, case.facts.scores)))
    # Average precision of the labels 1 and 2 is right with column 0.
    balance = case.facts.balance_of(score.truth)
    labels = set(balance.counts.labels) if balance.counts and balance.labels_hold else None
    require(labels == {"0", "1"} or score.metric == "roc_auc_score")
    call = case.call
    # `1 - roc_auc_score(...)` makes up for the column.
    require(not any(isinstance(code.parent[use], ast.BinOp) for use in (call, *uses(code, call))))
    given = truth_and_guess(call)[1]
    taken = expect(sole_value(code, given), ast.Subscript)
    require(all(receiving_call(code, use) is call for use in uses(code, taken)))
    if taken is not given:
        require_unimported(case, expect(given, ast.Name))
    index = expect(taken.slice, ast.Tuple).elts
    require(len(index) == 2 and constant(index[1]) == 0)
    return Fix("take column 1", (replace(code, index[1], "1"),))
