"""IMB016: give the AUC the model's scores."""

from __future__ import annotations

import ast
import re

from imblint.core.findings import Edit, Fix
from imblint.facts.events import Prediction, Score
from imblint.facts.questions import Facts
from imblint.fixes.plans import edits
from imblint.fixes.plans.calls import (
    constant,
    is_repeatable,
    keywords,
    name_of,
    receiver,
    truth_and_guess,
)
from imblint.fixes.plans.case import Case, recorded_at
from imblint.fixes.plans.code import Code, Unproven, expect, only, require
from imblint.fixes.plans.estimators import ONE_LABEL_A_ROW, scoring_method
from imblint.fixes.plans.variables import (
    assigned_value,
    holds_at,
    is_changed_at,
    names_in,
    readers,
    target_of,
    unused_name,
)

_SCORERS = {"roc_auc_score": "roc_auc", "average_precision_score": "average_precision"}
_FOR_MANY_CLASSES = {"pos_label", "multi_class", "labels"}


def plan(case: Case) -> Fix:
    code, call = case.code, case.call
    scores = _scores_at(case, case.subject)
    if name_of(call) == "make_scorer":
        return _name_the_scorer(case, scores)
    guess = truth_and_guess(call)[1]
    source = assigned_value(code, guess) if isinstance(guess, ast.Name) else guess
    variable = target_of(code, source)
    reads = readers(code, variable) if isinstance(variable, ast.Name) else []
    require(not any(is_changed_at(code, read) for read in reads))
    if all(_prediction(score).hardened for score in scores):
        return _skip_the_threshold(case, guess, source, scores)

    predict, method = expect(source, ast.Call), _method(case, call, scores)
    require(name_of(predict) == "predict" and len(predict.args) == 1 and not predict.keywords)
    column = "[:, 1]" if method == "predict_proba" else ""
    ranked = [read for read in reads if read is guess or _wants(case, read, method)]
    if len(ranked) == len(reads):
        function = expect(predict.func, ast.Attribute)
        changes = [edits.rename(code, function, method), edits.append(code, predict, column)]
    else:
        changes = _add_variable(code, predict, f"{method}({{}}){column}", ranked)
    return Fix(f"pass `{method}(...){column}`", tuple(changes))


def _prediction(score: Score) -> Prediction:
    return expect(score.prediction, Prediction)


def _scores_at(case: Case, score: Score) -> list[Score]:
    scores = recorded_at(score.site, case.facts.scores)
    require(all(other in case.faulty and not other.swapped for other in scores))
    return scores


def _method(case: Case, metric: ast.Call, scores: list[Score]) -> str:
    """The method that gives one score a row, for every model that comes here."""
    require(keywords(metric).keys().isdisjoint(_FOR_MANY_CLASSES))
    require(all(_is_binary(case.facts, score) for score in scores))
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
        or any(
            other.model is model and other.metric == "confusion_matrix" for other in facts.scores
        )
        or any(r.name and r.kind != "batches" for fit in model.fits for r in fit.rebalances)
    )


def _wants(case: Case, read: ast.Name, method: str) -> bool:
    """Whether this read of the same labels is the same mistake, with the same remedy."""
    metric = case.code.parent[read]
    for score in case.faulty:
        try:
            if case.code.call_at(score.site) is metric:
                call = expect(metric, ast.Call)
                assigned_value(case.code, read)
                same = _method(case, call, _scores_at(case, score)) == method
                return same and truth_and_guess(call)[1] is read
        except Unproven:
            continue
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
    name = unused_name(code, f"{labels}_scores" if wanted == labels else wanted, predict)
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
    require(isinstance(constant(only(comparison.comparators)), float | int) or _is_soft(soft))
    if isinstance(guess, ast.Name):
        require(is_repeatable(soft) and holds_at(code, soft, guess))
    require("#" not in code.text(guess))
    return Fix(
        "pass the scores from before the threshold", (edits.replace(code, guess, code.text(soft)),)
    )


def _is_soft(node: ast.expr) -> bool:
    """Of two variables in a comparison, only its spelling tells which is the threshold."""
    return bool(re.search(r"prob|score|pred", ast.unparse(node), re.IGNORECASE))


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
    return Fix(f'use `scoring="{name}"`', (edits.replace(code, call, code.quoted(name)),))
