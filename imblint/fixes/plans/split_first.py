"""IMB001: split the rows as they were, then resample the training part."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.fixes.plans import edits
from imblint.fixes.plans.calls import optional_argument
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.code import expect, require
from imblint.fixes.plans.resampling import Resampling
from imblint.fixes.plans.variables import holds_at, is_shown, names_in, target_of


def plan(case: Case) -> Fix:
    code, (_, split) = case.code, case.subject
    resampling = Resampling(case)
    resampling.require_works_on_a_part()
    require(split.name == "train_test_split")
    # Resampling would still come before a second split of the training part.
    for other in case.facts.splits:
        if any(event in rows.history for rows in other.inputs for event in resampling.events):
            require(other.site.node is split.site.node)

    call = code.call_at(split.site)
    splitting, parts = code.statement(call), getattr(target_of(code, call), "elts", ())
    stratify = optional_argument(call, None, "stratify")
    require(len(call.args) == 2 and len(parts) == 4)
    require(splitting in code.body(resampling.statement))
    require(all(resampling.is_result(given, index) for index, given in enumerate(call.args)))
    require(stratify is None or resampling.is_result(stratify, 1))
    for node in (*resampling.inputs, resampling.sampler):
        require(holds_at(code, node, splitting, without=resampling.statement))
    training = [code.text(expect(part, ast.Name)) for part in parts[::2]]
    require("_" not in training)

    changes: dict[ast.AST, str] = {}
    in_place, moving = [], {resampling.statement}
    for index, name in enumerate(training):
        changes[resampling.inputs[index]] = changes[resampling.results[index]] = name
        for read in resampling.readers[index]:
            if read in (*call.args, stratify):
                in_place.append(edits.replace(code, read, code.text(resampling.inputs[index])))
            else:
                moving.add(_report(case, read, resampling, splitting))
                changes[read] = name
    for statement in moving:
        kept = [name for name in names_in(statement) if name not in changes]
        require(all(holds_at(code, name, splitting) for name in kept))
        require({name.id for name in kept}.isdisjoint(map(code.text, parts)))
    _require_sampler_unread(case, resampling, splitting)
    moves = edits.move(code, sorted(moving, key=code.start), splitting, changes)
    return Fix(f"split first, then resample only `{', '.join(training)}`", (*in_place, *moves))


def _report(case: Case, read: ast.Name, resampling: Resampling, splitting: ast.stmt) -> ast.stmt:
    """A look at the resampled rows, which moves along with the resampling."""
    code = case.code
    statement = code.statement(read)
    # A notebook shows a bare value only at the end of a cell.
    ends_cell = not code.source(splitting)[edits.lines_of(code, splitting)[1] :].strip()
    require(is_shown(code, read) and (ends_cell or code.text(statement).startswith("print(")))
    require(statement in code.body(splitting) and code.start(statement) < code.start(splitting))
    require(code.block[statement] is code.block[resampling.statement])
    return statement


def _require_sampler_unread(case: Case, resampling: Resampling, splitting: ast.stmt) -> None:
    """Until the split it is no longer fitted, and afterwards its indices are of other rows."""
    code = case.code
    require(not code.uses_any("sample_indices_"))
    if isinstance(resampling.sampler, ast.Name):
        start, end = code.end(resampling.statement), code.end(splitting)
        require(not any(start < code.start(n) < end for n in code.mentions[resampling.sampler.id]))
