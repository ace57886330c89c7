"""IMB016: give the AUC the model's scores."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from imblint.core.findings import Edit, Fix
from imblint.facts.events import Prediction, Score
from imblint.facts.questions import Facts
from imblint.facts.rows import Labels
from imblint.fixes.code import edits
from imblint.fixes.code.calls import (
    constant,
    is_repeatable,
    keywords,
    name_of,
    receiver,
    truth_and_guess,
)
from imblint.fixes.code.tree import Code, Unproven, expect, only, remembered, require
from imblint.fixes.code.values import literals, receiving_call, uses
from imblint.fixes.code.variables import (
    assigned_value,
    holds_at,
    is_changed_at,
    names_in,
    readers,
    target_of,
    unused_name,
)
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.estimators import ONE_LABEL_A_ROW, scoring_method
from imblint.fixes.plans.importers import require_unimported
from imblint.fixes.plans.sizes import rare_rows_in

_SCORERS = {"roc_auc_score": "roc_auc", "average_precision_score": "average_precision"}
_FOR_MANY_CLASSES = {"pos_label", "multi_class", "labels"}
_DUE_TO_THE_TRAINING = 8
_MIND_THE_ORDER = {"roc_auc_score", "roc_curve", "precision_recall_curve", "det_curve"}
"""They take the greater label for positive, or raise unless it is 1."""
_TAKE_A_CURVE = {
    "auc", "trapz", "trapezoid", "plot", "step", "fill_between", "lineplot", "line", "area",
    "Scatter", "RocCurveDisplay", "PrecisionRecallDisplay", "print",
}  # fmt: skip


def plan(case: Case) -> Fix:
    code, call = case.code, case.call
    scores = _scores_at(case, case.subject)
    if name_of(call) == "make_scorer":
        return _name_the_scorer(case, scores)
    _require_curve_only_drawn(code, call)
    guess = truth_and_guess(call)[1]
    source = assigned_value(code, guess) if isinstance(guess, ast.Name) else guess
    variable = target_of(code, source)
    reads = readers(code, variable) if isinstance(variable, ast.Name) else []
    require(not any(is_changed_at(code, read) for read in reads))
    if all(_prediction(score).hardened for score in scores):
        return _skip_the_threshold(case, guess, source, scores)

    predict, method = expect(source, ast.Call), _method(case, call, scores)
    # A class of the user's own may have `predict` and nothing else.
    require(all(code.find_call(_prediction(score).site) is predict for score in scores))
    require(name_of(predict) == "predict" and len(predict.args) == 1 and not predict.keywords)
    column = "[:, 1]" if method == "predict_proba" else ""
    ranked = [read for read in reads if read is guess or _wants(case, read, method)]
    if len(ranked) == len(reads):
        function = expect(predict.func, ast.Attribute)
        changes = [edits.rename(code, function, method), edits.append(code, predict, column)]
        if isinstance(variable, ast.Name):
            require_unimported(case, variable)
    else:
        changes = _add_variable(code, predict, f"{method}({{}}){column}", ranked)
    return Fix(f"pass `{method}(...){column}`", tuple(changes))


def _require_curve_only_drawn(code: Code, metric: ast.Call) -> None:
    """A curve of hard labels has one inner point, which `tpr[1]` reads as the sensitivity."""
    if not name_of(metric).endswith("_curve") or isinstance(code.parent[metric], ast.Expr):
        return
    for array in expect(target_of(code, metric), ast.Tuple).elts:
        for use in uses(code, expect(array, ast.Name)):
            user = receiving_call(code, use)
            require(user and name_of(user) in _TAKE_A_CURVE)


def _prediction(score: Score) -> Prediction:
    return expect(score.prediction, Prediction)


def _scores_at(case: Case, score: Score) -> list[Score]:
    scores = case.recorded_at(score.site, case.facts.scores)
    require(all(other in case.faulty and not other.swapped for other in scores))
    return scores


def _method(case: Case, metric: ast.Call, scores: list[Score]) -> str:
    """The method that gives one score a row, for every model that comes here."""
    require(keywords(metric).keys().isdisjoint(_FOR_MANY_CLASSES))
    require(all(_is_binary(case.facts, score) for score in scores))
    require(all(_second_class_is_positive(case, score) for score in scores))
    # A tree that was given no rare row has no second column of probabilities.
    for fit in (fit for score in scores for fit in _prediction(score).trainings()):
        rare = None if fit.rebalances else rare_rows_in(case, fit.rows, fit.labels)
        require(rare is None or rare >= _DUE_TO_THE_TRAINING)
    require(not any(_prediction(score).hardened for score in scores))
    return scoring_method(case.code, [_prediction(score).model for score in scores])


def _is_binary(facts: Facts, score: Score) -> bool:
    """Hard labels of three classes make these metrics raise, but several tags a row do not."""
    target, model = facts.target_of(score), _prediction(score).model
    if target is None or score.truth is None or target.rows.origin.is_classes is False:
        return False
    if target.rows.related(score.truth.rows) and target.column.coding != score.truth.column.coding:
        return False
    if counts := facts.balance_of(target).counts:
        return len(counts.values) == 2
    return (
        target.column.name is not None
        or score.metric.endswith("_curve")
        or model.name in ONE_LABEL_A_ROW
        or any(other.metric == "confusion_matrix" for other in facts.scores_of[model])
        or any(r.name and r.kind != "batches" for fit in model.fits for r in fit.rebalances)
    )


def _second_class_is_positive(case: Case, score: Score) -> bool:
    """Scores are those of the greater label, but average precision looks for the label 1."""
    if score.metric in _MIND_THE_ORDER:
        return True
    target = expect(case.facts.target_of(score), Labels)
    balance = case.facts.balance_of(target)
    if balance.counts and balance.labels_hold and not target.column.coding:
        return set(balance.counts.labels) in ({"0", "1"}, {"-1", "1"})
    return (target.rows.origin, target.column) in _zero_or_one(case.code, case.facts)


@remembered
def _zero_or_one(code: Code, facts: Facts) -> set[tuple[object, object]]:
    """The labels that a curve gets with no `pos_label`, for which it raises on any others."""
    return {
        (score.truth.rows.origin, score.truth.column)
        for score in facts.scores
        if score.truth and score.metric in ("roc_curve", "precision_recall_curve")
        if (call := code.find_call(score.site)) and not call.keywords and len(call.args) == 2
    }


@remembered
def _scores_by_call(code: Code, facts: Facts) -> dict[ast.Call | None, Score]:
    return {code.find_call(score.site): score for score in facts.scores if score.needs_scores}


def _wants(case: Case, read: ast.Name, method: str) -> bool:
    """Whether this read of the same labels is the same mistake, with the same remedy."""
    code, metric = case.code, receiving_call(case.code, read)
    try:
        score = expect(metric and _scores_by_call(code, case.facts).get(metric), Score)
        metric = code.call_at(score.site)
        assigned_value(code, read)
        _require_curve_only_drawn(code, metric)
        same = _method(case, metric, _scores_at(case, score)) == method
        return same and truth_and_guess(metric)[1] is read
    except Unproven:
        return False


def _add_variable(code: Code, predict: ast.Call, asking: str, reads: list[ast.Name]) -> list[Edit]:
    """Other code needs the labels, so the scores get a variable beside them."""
    model, features, labels = receiver(predict), predict.args[0], reads[0].id
    if isinstance(model, ast.Call) and name_of(model) == "fit":
        model = expect(receiver(model), ast.Name)
    require(not code.is_marimo)
    require(is_repeatable(model) and is_repeatable(features))
    require(labels not in {name.id for name in names_in(predict)})
    wanted = re.sub(r"pred(?:ict(?:ion|ed)?)?", "score", labels, count=1)
    name = unused_name(code, f"{labels}_scores" if wanted == labels else wanted, reads[0])
    line = f"{name} = {code.text(model)}.{asking.format(code.text(features))}"
    return [
        edits.add_line(code, code.statement(predict), line),
        *(edits.replace(code, read, name) for read in reads),
    ]


def _skip_the_threshold(case: Case, guess: ast.expr, source: ast.expr, scores: list[Score]) -> Fix:
    code = case.code
    # A comparison also frees a tensor of its gradient, which scikit-learn could not read.
    require(not (code.uses_any("torch") and any(_prediction(s).model.is_network for s in scores)))
    require("pos_label" not in keywords(case.call))
    if isinstance(source, ast.Call) and name_of(source) == "astype":
        source = receiver(source)
    elif isinstance(source, ast.Call) and name_of(source) == "where":
        require([constant(value) for value in source.args[1:]] == [1, 0])
        source = source.args[0]
    comparison = expect(source, ast.Compare)
    require(isinstance(only(comparison.ops), ast.Gt | ast.GtE))
    soft = comparison.left
    # Without the threshold, a search for the best one would see the same AUC each time.
    require(isinstance(only([*literals(code, only(comparison.comparators))]), float | int))
    thresholds = _thresholds(code, case.facts)
    require(all(len(thresholds[_prediction(score).site.place]) == 1 for score in scores))
    if isinstance(guess, ast.Name):
        require(is_repeatable(soft) and holds_at(code, soft, guess))
    require("#" not in code.text(guess))
    return Fix(
        "pass the scores from before the threshold", (edits.replace(code, guess, code.text(soft)),)
    )


@remembered
def _thresholds(code: Code, facts: Facts) -> dict[object, set[object]]:
    """For each place that predicts, the places that harden its scores for an AUC."""
    found: dict[object, set[object]] = defaultdict(set)
    for score in facts.scores:
        if score.needs_scores and score.prediction and score.prediction.hardened:
            found[score.prediction.site.place].add(score.prediction.hardened.place)
    return found


def _name_the_scorer(case: Case, scores: list[Score]) -> Fix:
    code, call = case.code, case.call
    require(len(call.args) == 1 and keywords(call).keys() <= {"greater_is_better"})
    require(all(constant(keyword.value) is True for keyword in call.keywords))
    name = expect(_SCORERS.get(name_of(call.args[0])), str)
    for score in scores:
        scoring_method(code, [_prediction(score).model])
    variable = target_of(code, call)
    for use in readers(code, expect(variable, ast.Name)) if variable else [call]:
        require(getattr(code.parent[use], "arg", None) == "scoring")
    if isinstance(variable, ast.Name):
        require_unimported(case, variable)
    return Fix(f'use `scoring="{name}"`', (edits.replace(code, call, code.quoted(name)),))
