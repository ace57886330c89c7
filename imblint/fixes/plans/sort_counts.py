"""IMB023: put class counts in the order of their labels."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.facts.events import LOSS
from imblint.facts.orders import ReadByPosition
from imblint.fixes.code.calls import name_of
from imblint.fixes.code.edits import append
from imblint.fixes.code.tree import expect, require
from imblint.fixes.code.values import uses
from imblint.fixes.code.variables import target_of
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import require_unimported


def plan(case: Case) -> Fix:
    code, order = case.code, expect(case.subject, ReadByPosition).order
    require(case.mistake.severity != "note" and order.site.entry == case.mistake.site.entry)
    counting = code.call_at(order.site)
    # Other code may count on the order of `value_counts().index`.
    require(name_of(counting) == "value_counts" and not code.uses_any("index", "keys"))
    # Sorted names are the model's classes only if nothing numbered them in another way.
    scored = [s.truth for s in case.facts.scores if s.kind == LOSS]
    learned = [one for one in (*scored, *(fit.labels for fit in case.facts.fits)) if one]
    counted = order.labels.rows.origin, order.labels.column
    require(learned and all((one.rows.origin, one.column) == counted for one in learned))
    array: ast.expr = expect(code.parent[counting], ast.Attribute)
    require(name_of(array) in ("values", "to_numpy", "tolist", "to_list"))
    if name_of(array) != "values":
        array = expect(code.parent[array], ast.Call)
    if target := target_of(code, array):
        require_unimported(case, expect(target, ast.Name))
    # `counts[0]` is meant as the largest.
    require(not any(isinstance(code.parent[use], ast.Subscript) for use in uses(code, array)))
    return Fix("sort the counts by label", (append(code, counting, ".sort_index()"),))
