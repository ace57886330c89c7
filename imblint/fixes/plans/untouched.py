"""IMB005: score the held-out rows as they are."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.fixes.code import edits
from imblint.fixes.code.calls import name_of
from imblint.fixes.code.tree import expect, only, require
from imblint.fixes.code.variables import definition, holds_at, is_changed_at, readers, target_of
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import require_unimported
from imblint.fixes.plans.resampling import Resampling


def plan(case: Case) -> Fix:
    rebalance, _ = expect(case.subject, tuple)
    return _drop_sampler(case) if rebalance.kind == "batches" else _drop_resampling(case)


def _drop_resampling(case: Case) -> Fix:
    code, resampling = case.code, Resampling(case)
    resampling.require_no_written_row_count()
    changes = [edits.remove(code, resampling.statement)]
    for index, given in enumerate(resampling.inputs):
        original = code.text(given)
        if original == resampling.results[index].id:
            continue
        for read in resampling.readers[index]:
            require(resampling.is_result(read, index) and not is_changed_at(code, read))
            require(holds_at(code, given, read, without=resampling.statement))
            changes.append(edits.replace(code, read, edits.operand(code, given)))
    require_unimported(case, *resampling.results)
    return Fix("score the held-out rows without resampling them", tuple(changes))


def _drop_sampler(case: Case) -> Fix:
    code, call = case.code, case.call
    require(case.faulty.issuperset(case.recorded_at(case.mistake.site, case.facts.rebalances)))
    use: ast.expr = call
    changes = []
    if variable := target_of(code, call):
        use = read = only(readers(code, expect(variable, ast.Name)))
        require(definition(code, read) is variable)
        changes.append(edits.remove(code, code.statement(call)))
    keyword = expect(code.parent[use], ast.keyword)
    loader = expect(code.parent[keyword], ast.Call)
    require(keyword.arg == "sampler" and name_of(loader) == "DataLoader")
    changes.append(edits.remove_keyword(code, loader, keyword))
    if isinstance(variable, ast.Name):
        require_unimported(case, variable)
    return Fix("take the sampler off this loader", tuple(changes))
