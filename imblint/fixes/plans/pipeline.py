"""IMB007: resample inside each fold, by giving cross-validation a pipeline."""

from __future__ import annotations

import ast

from imblint.core.findings import Edit, Fix
from imblint.facts.rows import Split
from imblint.fixes.code import edits
from imblint.fixes.code.calls import (
    argument,
    constant,
    keywords,
    name_of,
    optional_argument,
    receiver,
)
from imblint.fixes.code.imports import imported
from imblint.fixes.code.tree import Code, expect, only, require
from imblint.fixes.code.values import literals, origins, uses
from imblint.fixes.code.variables import (
    assigned_value,
    holds_at,
    is_shown,
    readers,
    sole_value,
    target_of,
)
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import require_unimported
from imblint.fixes.plans.resampling import Resampling

_VALIDATORS = {"cross_val_score", "cross_validate"}
_SEARCHES = {"GridSearchCV", "RandomizedSearchCV"}
_MIXING_FOLDS = {"StratifiedKFold", "RepeatedStratifiedKFold", "RepeatedKFold"}
_USUAL_FOLDS = 5
_MOST_SCORERS = 100
_HARMLESS_OPTIONS = {
    "estimator", "X", "y", "cv", "scoring", "n_jobs", "verbose", "error_score", "pre_dispatch",
    "return_train_score", "param_grid", "param_distributions", "n_iter", "random_state", "refit",
}  # fmt: skip
_SAME_ON_A_PIPELINE = {
    "predict", "predict_proba", "decision_function", "score", "classes_", "best_score_",
}  # fmt: skip


def plan(case: Case) -> Fix:
    code, resampling = case.code, Resampling(case)
    splits = {(split.site.place, split.name): split for split in resampling.splits}
    calls = {code.call_at(split.site): split for split in splits.values()}
    require(len(calls) == len(splits))
    pipeline, changes = imported(
        code, "imblearn.pipeline", "Pipeline", resampling.statement, alias="ImbPipeline"
    )
    replaced, reworked = [], [*resampling.results]
    for call, split in calls.items():
        if split.name in _VALIDATORS:
            validator, first = call, 1
        else:
            validator, first = _search(code, call, split), 0
            changes += _prefix_grid(code, validator)
            reworked += _variables_of(code, validator)
        resampling.require_works_on(_training_share(code, validator, split))
        changes.append(_wrap_model(code, validator, resampling, pipeline))
        for index, given in enumerate(resampling.inputs):
            read = argument(call, first + index, "Xy"[index])
            require(resampling.is_result(read, index))
            require(holds_at(code, given, read, without=resampling.statement))
            changes.append(edits.replace(code, read, code.text(given)))
            replaced.append(read)
    if set(replaced).issuperset(read for reads in resampling.readers for read in reads):
        changes.append(edits.remove(code, resampling.statement))
    else:
        # Unless another training reads the resampled rows, they would be a dead remedy (IMB014).
        mended = {split.site.place for split in splits.values()}
        fits = [fit for event in resampling.events for fit in case.facts.fits_after[event]]
        require(any(fit.site.place not in mended for fit in fits))
        # The resampling stays for its other readers, so the rows as they were must outlive it.
        require(all(holds_at(code, given, replaced[0]) for given in resampling.inputs))
    require_unimported(case, *reworked)
    return Fix("resample inside each fold, with an imbalanced-learn `Pipeline`", tuple(changes))


def _training_share(code: Code, validator: ast.Call, split: Split) -> float:
    """The share of the rows that each fold trains on, and so that the sampler gets."""
    given = optional_argument(validator, None, "cv")
    folds: set[object] = set()
    for made in origins(code, given) if given else [None]:
        if isinstance(made, ast.Call):
            # In the rows as they were, one class may come last.
            shuffles = literals(code, optional_argument(made, 1, "shuffle")) == {True}
            require(split.splitter in _MIXING_FOLDS or (split.splitter == "KFold" and shuffles))
            # `cv=folds.split(X, y)` gives indices of the resampled rows.
            require(name_of(made) == split.splitter)
            made = optional_argument(made, 0, "n_splits")
            folds |= {2 if number is ... else number for number in literals(code, made)}
        else:
            folds |= literals(code, made)
    return 1 - 1 / max(2, min(expect(number or _USUAL_FOLDS, int) for number in folds))


def _require_plain_scoring(code: Code, validator: ast.Call) -> None:
    """A scorer of the user's own gets the model, and may read what a pipeline does not have."""
    waiting = [k.value for name, k in keywords(validator).items() if name in ("scoring", "refit")]
    for given in waiting:
        for scoring in origins(code, given):
            if isinstance(scoring, ast.Dict):
                waiting += scoring.values
            elif isinstance(scoring, ast.List | ast.Tuple):
                waiting += scoring.elts
            else:
                require(isinstance(scoring, ast.Constant) or name_of(scoring) == "make_scorer")
        require(len(waiting) < _MOST_SCORERS)


def _variables_of(code: Code, search: ast.Call) -> list[ast.Name]:
    """Those whose values the fix changes: the search and its grid."""
    grid = argument(search, 1, "param_grid", "param_distributions")
    return [name for name in (target_of(code, search), grid) if isinstance(name, ast.Name)]


def _wrap_model(code: Code, validator: ast.Call, resampling: Resampling, pipeline: str) -> Edit:
    positional = 3 if name_of(validator) in _VALIDATORS else 2
    require(keywords(validator).keys() <= _HARMLESS_OPTIONS and len(validator.args) <= positional)
    _require_plain_scoring(code, validator)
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
    if (further := uses(code, use)) != [use]:
        return all(_suits_a_pipeline(code, read) for read in further)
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
