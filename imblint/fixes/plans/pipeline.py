"""IMB007: resample inside each fold, by giving cross-validation a pipeline."""

from __future__ import annotations

import ast

from imblint.core.findings import Edit, Fix
from imblint.facts.rows import Split
from imblint.fixes.plans import edits
from imblint.fixes.plans.calls import (
    argument,
    constant,
    keywords,
    name_of,
    optional_argument,
    receiver,
)
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.code import Code, expect, only, require
from imblint.fixes.plans.imports import imported
from imblint.fixes.plans.resampling import Resampling
from imblint.fixes.plans.variables import (
    assigned_value,
    holds_at,
    is_shown,
    readers,
    sole_value,
    target_of,
)

_VALIDATORS = {"cross_val_score", "cross_validate"}
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV"}
_HARMLESS_OPTIONS = {
    "estimator", "X", "y", "cv", "scoring", "n_jobs", "verbose", "error_score", "pre_dispatch",
    "return_train_score", "param_grid", "param_distributions", "n_iter", "random_state", "refit",
}  # fmt: skip
_SAME_ON_A_PIPELINE = {
    "predict", "predict_proba", "decision_function", "score", "classes_", "best_score_",
}  # fmt: skip


def plan(case: Case) -> Fix:
    code, resampling = case.code, Resampling(case)
    resampling.require_works_on_a_part()
    splits = {
        (split.site.node, split.name): split
        for split in case.facts.splits
        if any(event in rows.history for rows in split.inputs for event in resampling.events)
    }
    calls = {code.call_at(split.site): split for split in splits.values()}
    require(len(calls) == len(splits))
    pipeline, changes = imported(
        code, "imblearn.pipeline", "Pipeline", resampling.statement, alias="ImbPipeline"
    )
    replaced = []
    for call, split in calls.items():
        if split.name in _VALIDATORS:
            validator, first = call, 1
        else:
            validator, first = _search(code, call, split), 0
            changes += _prefix_grid(code, validator)
        changes.append(_wrap_model(code, validator, split, resampling, pipeline))
        for index, given in enumerate(resampling.inputs):
            read = argument(call, first + index, "Xy"[index])
            require(resampling.is_result(read, index))
            require(holds_at(code, given, read, without=resampling.statement))
            changes.append(edits.replace(code, read, code.text(given)))
            replaced.append(read)
    if set(replaced).issuperset(read for reads in resampling.readers for read in reads):
        require(not code.uses_any("sample_indices_"))
        changes.append(edits.remove(code, resampling.statement))
    else:
        # Unless another training reads the resampled rows, they would be a dead remedy (IMB014).
        mended = {split.site.node for split in splits.values()}
        others = [fit for fit in case.facts.fits if fit.site.node not in mended]
        require(any(event in fit.rebalances for fit in others for event in resampling.events))
        # The resampling stays for its other readers, so the rows as they were must outlive it.
        require(all(holds_at(code, given, replaced[0]) for given in resampling.inputs))
    return Fix("resample inside each fold, with an imbalanced-learn `Pipeline`", tuple(changes))


def _wrap_model(
    code: Code, validator: ast.Call, split: Split, resampling: Resampling, pipeline: str
) -> Edit:
    require(keywords(validator).keys() <= _HARMLESS_OPTIONS and len(validator.args) <= 3)
    folds = optional_argument(validator, None, "cv")
    if folds and not split.splitter:
        # Folds that are given as indices belong to the resampled rows.
        known = assigned_value(code, folds) if isinstance(folds, ast.Name) else folds
        require(constant(known) is not ...)
    require(holds_at(code, resampling.sampler, validator))
    model = argument(validator, 0, "estimator")
    steps = (("sampler", resampling.sampler), ("model", model))
    pairs = ", ".join(f"({code.quoted(name)}, {code.text(step)})" for name, step in steps)
    require(not any(isinstance(outer, ast.JoinedStr) for outer in code.ancestors(model)))
    return edits.replace(code, model, f"{pipeline}([{pairs}])")


def _search(code: Code, fit: ast.Call, split: Split) -> ast.Call:
    """The constructor of the search that `fit` trains, if nothing minds it holding a pipeline."""
    require(split.name in _SEARCHES and name_of(fit) == "fit")
    require(len(fit.args) + len(fit.keywords) == 2)
    search = receiver(fit)
    if isinstance(search, ast.Name):
        constructor = assigned_value(code, search)
        for read in readers(code, expect(target_of(code, constructor), ast.Name)):
            require(read is search or _suits_a_pipeline(code, read))
    else:
        constructor = search
    require(name_of(constructor) == split.name and _suits_a_pipeline(code, fit))
    return expect(constructor, ast.Call)


def _suits_a_pipeline(code: Code, use: ast.expr) -> bool:
    outer = code.parent[use]
    if isinstance(outer, ast.Attribute):
        if outer.attr == "best_estimator_":
            return _suits_a_pipeline(code, outer)
        if outer.attr == "best_params_":
            return _is_printed_whole(code, outer)
        if outer.attr == "cv_results_":
            key = constant(getattr(code.parent[outer], "slice", None))
            return isinstance(key, str) and not key.startswith("param")
        return outer.attr in _SAME_ON_A_PIPELINE
    if isinstance(variable := target_of(code, use), ast.Name):
        return all(_suits_a_pipeline(code, read) for read in readers(code, variable))
    return _is_printed_whole(code, use)


def _is_printed_whole(code: Code, node: ast.expr) -> bool:
    outer = code.parent[node]
    if isinstance(variable := target_of(code, node), ast.Name):
        return all(_is_printed_whole(code, read) for read in readers(code, variable))
    if isinstance(outer, ast.Call):
        return name_of(outer) in ("print", "format", "str") and is_shown(code, node)
    whole = isinstance(outer, ast.FormattedValue | ast.Tuple | ast.BinOp)
    return isinstance(outer, ast.Expr) or (whole and is_shown(code, node))


def _prefix_grid(code: Code, search: ast.Call) -> list[Edit]:
    given = sole_value(code, argument(search, 1, "param_grid", "param_distributions"))
    changes = []
    for grid in given.elts if isinstance(given, ast.List) else [given]:
        for key in expect(grid, ast.Dict).keys:
            literal = expect(key, ast.Constant)
            quote = only([q for q in "'\"" if code.text(literal) == f"{q}{literal.value!s}{q}"])
            changes.append(edits.replace(code, literal, f"{quote}model__{literal.value!s}{quote}"))
    return changes
