"""IMB004: add `stratify=`, or use the splitter's stratified twin."""

from __future__ import annotations

import ast
from collections import defaultdict

from imblint.core.findings import Edit, Fix
from imblint.facts.events import Score, by_event
from imblint.facts.questions import Facts
from imblint.facts.rows import Event, Filter, Labels, Rebalance, Split
from imblint.fixes.code import edits
from imblint.fixes.code.calls import constant, is_repeatable, keywords, name_of, optional_argument
from imblint.fixes.code.imports import imported
from imblint.fixes.code.tree import Code, expect, only, remembered, require
from imblint.fixes.code.values import literals
from imblint.fixes.code.variables import definition, holds_at, is_changed_at, readers, target_of
from imblint.fixes.plans import sizes
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import is_imported, require_unimported
from imblint.fixes.plans.same_rows import require_free_to_choose_rows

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
_MOST_FOLDS = 20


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
    splits = case.recorded_at(case.mistake.site, case.facts.splits)
    labels = only([*{_spell_labels(case, split) for split in splits}])
    change = edits.set_keyword(code, call, "stratify", labels)
    require_free_to_choose_rows(case, call, splits)
    return Fix(f"pass `stratify={labels}`", (change,))


def _spell_labels(case: Case, split: Split) -> str:
    code, call = case.code, case.call
    target = _target(case, split)
    _require_two_rows_of_each(case, split, target)
    sizes.require_roomy_parts(case, call, target)
    name = target.column.name
    if len(call.args) == 1:
        frame = call.args[0]
        require(isinstance(frame, ast.Name | ast.Attribute))
        require(not target.column.coding or case.facts.balance_of(target).known_from == _COUNTED)
        require(_parts_have_column(code, call, name) or _frame_has_column(code, frame, name))
        return f"{code.text(frame)}[{code.quoted(expect(name, str))}]"
    _require_given(split, target)
    require(call.args[1:] and is_repeatable(call.args[1]) and "\n" not in code.text(call.args[1]))
    if name is None:
        require(len(call.args) == 2 and not _second_is_features(code, call))
    return code.text(call.args[1])


def _parts_have_column(code: Code, call: ast.Call, column: object) -> bool:
    """`train["label"]`, before anything could have added the column to the part."""
    for part in getattr(target_of(code, call), "elts", ()):
        for read in readers(code, part) if isinstance(part, ast.Name) else ():
            if _reads_column(code, read, column) and definition(code, read) is part:
                return True
            if is_changed_at(code, read):
                break
    return False


def _frame_has_column(code: Code, frame: ast.expr, column: object) -> bool:
    """`df["label"]`, earlier, with no change to the frame since."""
    return isinstance(frame, ast.Name) and any(
        _reads_column(code, read, column)
        and not is_changed_at(code, read)
        and holds_at(code, read, frame)
        for read in readers(code, expect(definition(code, frame), ast.Name))
    )


def _reads_column(code: Code, frame: ast.Name, column: object) -> bool:
    match code.parent[frame]:
        case ast.Subscript(slice=key, ctx=ast.Load()) if key is not frame:
            return literals(code, key) == {column}
        case ast.Attribute(attr="pop") as method:
            return [*map(constant, getattr(code.parent[method], "args", ()))] == [column]
        case ast.Attribute(attr=name, ctx=ast.Load()):
            return name == column
    return False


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


def _target(case: Case, split: Split) -> Labels:
    """The one column of classes that is learnt from this split, if it can be stratified on."""
    facts, parts = case.facts, (split.training, split.held_out)
    fits = [fit for part in parts for fit in facts.fits_after[part]]
    fits = fits or case.recorded_at(split.site, facts.fits)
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
        for rebalance in _samplings(case, split)
        if rebalance.labels and rebalance.kind != "batches" and rebalance.name
    ]
    require(len({use.column.name for use in uses}) == 1)
    target = uses[0]
    require(target.rows.origin.is_classes is not False)
    history = target.rows.history
    since = next((history[i:] for i, event in enumerate(history) if event in parts), ())
    # Rows that are dropped afterwards may be those without a label.
    require(not any(isinstance(event, Filter) and not event.blind for event in since))
    return target


def _samplings(case: Case, split: Split) -> list[Rebalance]:
    after = _rebalances_after(case.code, case.facts)
    return after[split.training] + after[split.held_out]


@remembered
def _rebalances_after(code: Code, facts: Facts) -> dict[Event, list[Rebalance]]:
    return by_event((rebalance.before, rebalance) for rebalance in facts.rebalances)


def _require_two_rows_of_each(case: Case, split: Split, target: Labels) -> None:
    """A stratified draw raises on a class of one row."""
    rows = split.labels.rows if split.labels else split.inputs[0]
    if sizes.is_counted(case, rows, target):
        return
    # SMOTE would have raised on it in the training part, and such a metric on a third class.
    require((target.rows.origin, target.column) in _two_class_targets(case.code, case.facts))
    require(any(map(sizes.needs_two_of_each, _samplings(case, split))))


@remembered
def _two_class_targets(code: Code, facts: Facts) -> set[tuple[object, object]]:
    shown = (score.truth for score in facts.scores if _shows_two_classes(code, score))
    return {(truth.rows.origin, truth.column) for truth in shown if truth}


def _shows_two_classes(code: Code, score: Score) -> bool:
    truth = score.truth
    if score.metric not in _FOR_TWO_CLASSES or truth is None:
        return False
    # ROC AUC also takes a column for each class.
    if score.metric == "roc_auc_score" and (
        truth.column.name is None or _may_be_one_hot(code, truth)
    ):
        return False
    call = code.find_call(score.site)
    plain = {"y_true", "y_pred", "y_score", "beta", "zero_division"}
    return bool(call and name_of(call) == score.metric and {k.arg for k in call.keywords} <= plain)


def _may_be_one_hot(code: Code, labels: Labels) -> bool:
    recoded = labels.column.relabelled and code.uses_any(*_ONE_HOT)
    return recoded or code.uses_any(*_ONE_HOT_FOR_LABELS)


def _require_given(split: Split, target: Labels) -> None:
    """Labels that are binned only after the split may be continuous at it."""
    given = expect(split.labels, Labels)
    require(given.column[:2] == target.column[:2] and given.rows.origin is target.rows.origin)


def _use_twin(case: Case, twin: str) -> Fix:
    code, call = case.code, case.call
    splits = _splits_by_splitter(code, case.facts)[case.mistake.site.place]
    for split in splits:
        target = _target(case, split)
        _require_given(split, target)
        if twin == "StratifiedShuffleSplit":
            _require_two_rows_of_each(case, split, target)
            sizes.require_roomy_parts(case, call, target)
        else:
            # It raises if no class has a row for each fold, as in leave-one-out.
            folds = literals(code, optional_argument(call, 0, "n_splits"), 1)
            require(all(expect(number, int) <= _MOST_FOLDS for number in folds))
        require(not _may_be_one_hot(code, target))
    variable = target_of(code, call)
    uses = [call] if variable is None else readers(code, expect(variable, ast.Name))
    # Each use must be one that the flow saw, or the splitter may meet other labels there.
    require(len(uses) <= len({split.site.place for split in splits}))
    for use in uses:
        outer = code.parent[use]
        require(getattr(outer, "arg", None) == "cv" or name_of(outer) == "split")
    changes = _rename(case, twin)
    require_free_to_choose_rows(case, call, splits)
    if isinstance(variable, ast.Name):
        require_unimported(case, variable)
    return Fix(f"use `{twin}`", tuple(changes))


@remembered
def _splits_by_splitter(code: Code, facts: Facts) -> dict[object, list[Split]]:
    found: dict[object, list[Split]] = defaultdict(list)
    for split in facts.splits:
        if split.unstratified:
            found[split.unstratified.place].append(split)
    return found


def _rename(case: Case, twin: str) -> list[Edit]:
    code, call = case.code, case.call
    if isinstance(call.func, ast.Attribute):
        return [edits.rename(code, call.func, twin)]
    old = expect(call.func, ast.Name)
    spelling, importing = imported(code, "sklearn.model_selection", twin, call)
    if importing and len(code.mentions[old.id]) == 2 and not is_imported(case, old.id):
        # Nothing else uses the old import, so the new one takes its place.
        importing = [edits.replace(code, expect(definition(code, old), ast.alias), twin)]
    return [*importing, edits.replace(code, old, spelling)]
