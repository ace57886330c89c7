"""IMB004: add `stratify=`, or use the splitter's stratified twin."""

from __future__ import annotations

import ast
from contextlib import suppress

from imblint.core.findings import Edit, Fix
from imblint.facts.events import Score
from imblint.facts.questions import Facts
from imblint.facts.rows import Filter, Labels, Split
from imblint.fixes.plans import edits
from imblint.fixes.plans.calls import constant, is_repeatable, keywords, name_of, optional_argument
from imblint.fixes.plans.case import Case, recorded_at
from imblint.fixes.plans.code import Code, Unproven, expect, only, require
from imblint.fixes.plans.imports import imported
from imblint.fixes.plans.variables import assigned_value, definition, readers, target_of

_TWINS = {
    "KFold": "StratifiedKFold",
    "RepeatedKFold": "RepeatedStratifiedKFold",
    "ShuffleSplit": "StratifiedShuffleSplit",
}
_ONE_HOT = ("OneHotEncoder", "LabelBinarizer", "get_dummies")
_ONE_HOT_FOR_LABELS = ("to_categorical", "label_binarize", "one_hot")
_TAKE_FEATURES_FIRST = {"fit", "fit_resample", "predict", "predict_proba", "score"}
_FOR_TWO_CLASSES = {
    "f1_score", "fbeta_score", "precision_score", "recall_score", "roc_auc_score", "roc_curve",
    "precision_recall_curve",
}  # fmt: skip
"""Given labels of more classes and no options, these raise."""
_COUNTED = "the data file"
_FEWEST_ROWS = 20
_SMALLEST_SHARE = 0.01
_MOST_FOLDS = 20
_ROWS_TO_SPLIT_AGAIN = 20
"""With fewer in the rarest class, an earlier split may have left a single one."""


def plan(case: Case) -> Fix:
    split: Split = case.subject
    if split.splitter in _TWINS:
        return _use_twin(case, _TWINS[split.splitter])
    require(split.name == "train_test_split")
    return _add_keyword(case)


def _add_keyword(case: Case) -> Fix:
    code, call = case.code, case.call
    given = {name: constant(keyword.value) for name, keyword in keywords(call).items()}
    require(given.get("shuffle", True) is True and given.get("stratify") is None)
    _require_roomy_parts(code, call)
    splits = recorded_at(case.mistake.site, case.facts.splits)
    labels = only([*{_spell_labels(case, split) for split in splits}])
    return Fix(f"pass `stratify={labels}`", (edits.set_keyword(code, call, "stratify", labels),))


def _require_roomy_parts(code: Code, call: ast.Call) -> None:
    """Stratifying raises if a part has fewer rows than there are classes."""
    for name in ("test_size", "train_size"):
        size = constant(_setting(code, call, None, name))
        require(not (isinstance(size, int) and size < _FEWEST_ROWS))
        require(not (isinstance(size, float) and size < _SMALLEST_SHARE))


def _require_few_folds(code: Code, call: ast.Call) -> None:
    """Stratifying raises if no class has a row for each fold, as in leave-one-out."""
    folds = _setting(code, call, 0, "n_splits")
    number = constant(folds)
    require(not (isinstance(number, int) and number > _MOST_FOLDS))
    require(not isinstance(folds, ast.Call | ast.Subscript | ast.BinOp))


def _setting(code: Code, call: ast.Call, position: int | None, name: str) -> ast.expr | None:
    """An argument, or what its variable was assigned where that can be told."""
    given = optional_argument(call, position, name)
    if isinstance(given, ast.Name):
        with suppress(Unproven):
            return assigned_value(code, given)
    return given


def _spell_labels(case: Case, split: Split) -> str:
    code, call = case.code, case.call
    target = _target(case.facts, split)
    _require_no_lone_row(case, target)
    name = target.column.name
    if len(call.args) == 1:
        frame = call.args[0]
        require(isinstance(frame, ast.Name | ast.Attribute))
        require(not target.column.coding or case.facts.balance_of(target).known_from == _COUNTED)
        return f"{code.text(frame)}[{code.quoted(expect(name, str))}]"
    _require_given(split, target)
    require(call.args[1:] and is_repeatable(call.args[1]) and "\n" not in code.text(call.args[1]))
    if name is None:
        require(len(call.args) == 2 and not _second_is_features(code, call))
    return code.text(call.args[1])


def _second_is_features(code: Code, call: ast.Call) -> bool:
    results = getattr(target_of(code, call), "elts", [])[2:]
    return any(
        isinstance(user := code.parent[read], ast.Call)
        and name_of(user) in _TAKE_FEATURES_FIRST
        and user.args[1:]
        and user.args[0] is read
        for result in results
        if isinstance(result, ast.Name)
        for read in readers(code, result)
    )


def _target(facts: Facts, split: Split) -> Labels:
    """The one column of classes that is learnt from this split, if it can be stratified on."""
    parts = {split.training, split.held_out}
    fits = [fit for fit in facts.fits if parts.intersection(fit.rows.history)] or recorded_at(
        split.site, facts.fits
    )
    require(all(fit.model.classifies is not False for fit in fits))
    # A network's target may be a mask or a set of tags, unless it is a column or was counted.
    uses = [
        fit.labels
        for fit in fits
        if fit.labels
        and fit.model.classifies
        and (
            not fit.model.is_network
            or isinstance(fit.labels.column.name, str)
            or facts.balance_of(fit.labels).counts
        )
    ]
    uses += [
        rebalance.labels
        for rebalance in facts.rebalances
        if rebalance.labels and rebalance.kind != "batches" and rebalance.name
        if parts.intersection(rebalance.before.history)
    ]
    require(len({use.column.name for use in uses}) == 1)
    target = uses[0]
    require(target.rows.origin.is_classes is not False)
    history = target.rows.history
    since = next((history[i:] for i, event in enumerate(history) if event in parts), ())
    # Rows that are dropped afterwards may be those without a label.
    require(not any(isinstance(event, Filter) and not event.blind for event in since))
    rarest = facts.balance_of(target).rare_rows
    fewest = _ROWS_TO_SPLIT_AGAIN if any(rows.parts for rows in split.inputs) else 2
    require(rarest is None or rarest >= fewest)
    return target


def _require_no_lone_row(case: Case, target: Labels) -> None:
    """A stratified draw raises on a class of one row, which a long tail of classes often has.

    Of two classes neither is such a one, or the code could not both learn it and score it.
    """
    balance = case.facts.balance_of(target)
    if balance.rare_rows is None and not (balance.counts and len(balance.counts.values) == 2):
        require(any(_shows_two_classes(case, target, score) for score in case.facts.scores))


def _shows_two_classes(case: Case, target: Labels, score: Score) -> bool:
    truth = score.truth
    if score.metric not in _FOR_TWO_CLASSES or truth is None:
        return False
    if truth.column != target.column or truth.rows.origin is not target.rows.origin:
        return False
    # ROC AUC also takes a column for each class.
    if score.metric == "roc_auc_score" and (
        truth.column.name is None or _may_be_one_hot(case.code, truth)
    ):
        return False
    try:
        call = case.code.call_at(score.site)
        options = keywords(call).keys() - {"y_true", "y_pred", "y_score", "beta", "zero_division"}
    except Unproven:
        return False
    return name_of(call) == score.metric and not options


def _may_be_one_hot(code: Code, labels: Labels) -> bool:
    recoded = labels.column.relabelled and code.uses_any(*_ONE_HOT)
    return recoded or code.uses_any(*_ONE_HOT_FOR_LABELS)


def _require_given(split: Split, target: Labels) -> None:
    """Labels that are binned only after the split may be continuous at it."""
    given = expect(split.labels, Labels)
    require(given.column[:2] == target.column[:2] and given.rows.origin is target.rows.origin)


def _use_twin(case: Case, twin: str) -> Fix:
    code, call, site = case.code, case.call, case.mistake.site
    splits = [s for s in case.facts.splits if s.unstratified and s.unstratified.node is site.node]
    for split in splits:
        target = _target(case.facts, split)
        _require_given(split, target)
        if twin == "StratifiedShuffleSplit":
            _require_no_lone_row(case, target)
            _require_roomy_parts(code, call)
        else:
            _require_few_folds(code, call)
        require(not _may_be_one_hot(code, target))
    variable = target_of(code, call)
    uses = [call] if variable is None else readers(code, expect(variable, ast.Name))
    # Each use must be one that the flow saw, or the splitter may meet other labels there.
    require(len(uses) <= len({split.site.node for split in splits}))
    for use in uses:
        outer = code.parent[use]
        require(getattr(outer, "arg", None) == "cv" or name_of(outer) == "split")
    return Fix(f"use `{twin}`", tuple(_rename(code, call, twin)))


def _rename(code: Code, call: ast.Call, twin: str) -> list[Edit]:
    if isinstance(call.func, ast.Attribute):
        return [edits.rename(code, call.func, twin)]
    old = expect(call.func, ast.Name)
    spelling, importing = imported(code, "sklearn.model_selection", twin, call)
    if importing and len(code.mentions[old.id]) == 2:
        # Nothing else uses the old import, so the new one takes its place.
        importing = [edits.replace(code, expect(definition(code, old), ast.alias), twin)]
    return [*importing, edits.replace(code, old, spelling)]
