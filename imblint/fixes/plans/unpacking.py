"""IMB019: unpack a confusion matrix in the order of its cells."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.facts.matrices import CELLS, FIGURES
from imblint.fixes.code.edits import replace
from imblint.fixes.code.tree import expect, only, require
from imblint.fixes.plans.case import Case


def plan(case: Case) -> Fix:
    code, (matrix, real, is_settled) = case.code, case.subject
    require(is_settled and matrix.transposed is False and matrix.position_of_one == 1)
    require(
        all(other in case.faulty for other in case.recorded_at(matrix.site, case.facts.matrices))
    )
    # A ratio that is right as it stands makes up for the names.
    require(all(r.name in CELLS or r.figure != FIGURES[r.name] for r in matrix.readings))
    require([*real.values()] == [*CELLS])
    require(all(reading.site.statement is matrix.site.statement for reading in real))
    statement = expect(code.statement(code.call_at(matrix.site)), ast.Assign)
    targets = expect(only(statement.targets), ast.Tuple).elts
    require(len(targets) == len(CELLS))
    names = {
        reading.name: expect(target, ast.Name).id
        for reading, target in zip(real, targets, strict=True)
    }
    pairs = zip(targets, CELLS, strict=True)
    edits = (replace(code, t, names[cell]) for t, cell in pairs if code.text(t) != names[cell])
    return Fix("unpack the cells in their order", tuple(edits))
