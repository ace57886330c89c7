"""IMB001: split the rows as they were, then resample the training part."""

from __future__ import annotations

import ast
import re

from imblint.core.findings import Fix
from imblint.fixes.code import edits
from imblint.fixes.code.calls import name_of, optional_argument
from imblint.fixes.code.tree import Code, expect, require
from imblint.fixes.code.values import literals, origins
from imblint.fixes.code.variables import holds_at, is_shown, names_in, target_of
from imblint.fixes.plans import sizes
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import require_unimported
from imblint.fixes.plans.resampling import Resampling
from imblint.fixes.plans.same_rows import require_free_to_choose_rows

_ONE_COLUMN = re.compile(r"\[\[|, 1\)|:, [^\]]*[:\[]")
_VISIBLE = re.compile(r"\S")


def plan(case: Case) -> Fix:
    code, (_, split) = case.code, case.subject
    resampling = Resampling(case)
    require(split.name == "train_test_split")
    # Resampling would still come before a second split of the training part.
    require(all(other.site.place == split.site.place for other in resampling.splits))

    call = code.call_at(split.site)
    splitting, parts = code.statement(call), getattr(target_of(code, call), "elts", [])
    stratify = optional_argument(call, None, "stratify")
    require(len(call.args) == 2 and len(parts) == 4)
    require(code.body(splitting) is code.body(resampling.statement))
    # In the rows as they were, one class may come last.
    require(literals(code, optional_argument(call, None, "shuffle"), True) == {True})
    resampling.require_works_on(sizes.shares(code, call).training)
    resampling.require_no_written_row_count()
    _require_first_part_trains(case, resampling, parts)
    _require_flat_labels(code, resampling.inputs[1])
    if stratify:
        _require_no_lone_row(case, resampling)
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
    require_free_to_choose_rows(case, call, resampling.splits)
    require_unimported(case, *resampling.results)
    return Fix(f"split first, then resample only `{', '.join(training)}`", (*in_place, *moves))


def _require_first_part_trains(case: Case, resampling: Resampling, parts: list[ast.expr]) -> None:
    """`X_test, X_train, ... = train_test_split(...)` would have the scored part resampled."""
    first, second = (case.code.text(part).lower() for part in parts[:2])
    for split in resampling.splits:
        require(not case.facts.fits_after[split.held_out])
        # Where the training is out of sight, only the names tell.
        require(
            case.facts.fits_after[split.training] or ("train" in first and "train" not in second)
        )


def _require_flat_labels(code: Code, labels: ast.expr) -> None:
    """A sampler flattens `y.reshape(-1, 1)`; left as a column, `y_test == y_pred` is a matrix."""
    for origin in origins(code, labels):
        text = ast.unparse(origin)
        is_array = name_of(origin) in ("values", "to_numpy", "array", "asarray", "reshape")
        require(not (is_array and _ONE_COLUMN.search(text)))


def _require_no_lone_row(case: Case, resampling: Resampling) -> None:
    """`stratify=` now gets the rows as they were, and raises on a class of one."""
    for event in resampling.events:
        require(
            sizes.needs_two_of_each(event) or sizes.is_counted(case, event.before, event.labels)
        )


def _report(case: Case, read: ast.Name, resampling: Resampling, splitting: ast.stmt) -> ast.stmt:
    """A look at the resampled rows, which moves along with the resampling."""
    code = case.code
    statement = code.statement(read)
    # A notebook shows a bare value only at the end of a cell.
    ends_cell = not _VISIBLE.search(code.source(splitting), edits.lines_of(code, splitting)[1])
    require(is_shown(code, read) and (ends_cell or code.text(statement).startswith("print(")))
    require(code.body(statement) is code.body(splitting))
    require(code.start(statement) < code.start(splitting))
    require(code.block[statement] is code.block[resampling.statement])
    return statement


def _require_sampler_unread(case: Case, resampling: Resampling, splitting: ast.stmt) -> None:
    """Until the split it is no longer fitted."""
    code, statement = case.code, case.code.previous(splitting)
    while statement and statement is not resampling.statement:
        require(code.text(resampling.sampler) not in map(code.text, names_in(statement)))
        statement = code.previous(statement)
