"""The native interfaces of XGBoost, LightGBM and CatBoost, and statsmodels' classifiers."""

from __future__ import annotations

from imblint.domain import fitting, judging, saved_files, splitting
from imblint.domain.coercion import as_data
from imblint.domain.metrics import named_metric
from imblint.domain.registry import Call, function
from imblint.domain.values import Data, Estimator, changed
from imblint.domain.weights import weightings
from imblint.facts.events import Model, Prediction, Score
from imblint.flow.values import Dict, Unknown, Value, constant, contents

_LABEL_OBJECTIVES = ("multi:softmax", "binary:hinge")
_CLASS_OBJECTIVES = ("binary", "multi", "logloss", "crossentropy", "cross_entropy", "softmax")


@function("xgboost", "DMatrix QuantileDMatrix", "data label")
@function("lightgbm", "Dataset", "data label")
@function("catboost", "Pool", "data label")
def _matrix(call: Call) -> Value:
    features = as_data(call.run, call.get("data"))
    if call.get("label") is None:
        return features
    labels = as_data(call.run, call.get("label"))
    features.rows.origin.link(labels.rows.origin)
    weight = call.get("weight")
    columns: dict[object, Value] | None = {"weight": weight} if weight else None
    return Data(features.rows, members=(features, labels), columns=columns)


def _booster(call: Call) -> Estimator:
    given, site = call.get("params"), call.site()
    parameters = dict(given.entries) if isinstance(given, Dict) else {}
    objective = constant(parameters.get("objective") or parameters.get("loss_function"))
    model = Model(site, "Booster", [], predicts_labels=objective in _LABEL_OBJECTIVES)
    if isinstance(objective, str):
        model.classifies = objective.lower().startswith(_CLASS_OBJECTIVES)
    return Estimator("Booster", site, model, parameters)


@function("xgboost", "train cv", "params dtrain")
@function("lightgbm", "train cv", "params train_set")
@function("catboost", "train cv", "pool params")
def _train(call: Call) -> Value:
    run, made = call.run, _booster(call)
    data = as_data(run, call.get("dtrain", "train_set", "pool"))
    labels = data.members[-1] if data.members else data
    given = weightings(run, made.site, "sample_weight", (data.columns or {}).get("weight"))
    watched = call.get("evals", "valid_sets", "eval_set")
    scored = [rows for rows in contents(watched) if isinstance(rows, Data)] if watched else []
    if call.name == "cv":
        folds = call.get("folds")
        split = splitting.fold_split(call, data, labels, folds)
        stratified = call.constant("stratified", not call.dotted.startswith("xgboost"))
        if not folds and stratified is False:
            split.unstratified = split.site
        scored = [changed(data, rows=data.rows.then(split.held_out))]
        data = changed(data, rows=data.rows.then(split.training))
    fits = fitting.fit(call, made, data, labels, given, trial=call.name == "cv")
    metrics = call.get("metrics") or made.parameters.get(
        "eval_metric", made.parameters.get("metric")
    )
    prediction = Prediction(made.site, made.model, fits, "labels")
    for rows in scored:
        fitting.watch(call, made.model, fits, rows)
        for name in map(constant, contents(metrics)) if metrics else ():
            if kind := named_metric(str(name).removeprefix("binary_").removeprefix("multi_")):
                judging.scored(
                    run, Score(made.site, name, kind, prediction, labels.labels, rows.rows)
                )
    made.model.escaped = call.get("feval", "custom_metric") is not None
    return made if call.name == "train" else Unknown()


@function("statsmodels.api", "Logit Probit MNLogit", "endog exog")
def _discrete_choice(call: Call) -> Value:
    site = call.site()
    model = Model(site, call.name, [], classifies=True, predicts_labels=False)
    given = {"X": call.get("exog") or Unknown(), "y": call.get("endog") or Unknown()}
    made = Estimator(call.name, site, model, {})
    fitting.fit_method(changed(call, args=[], keywords=given), made)
    return changed(made, kind="frozen")


@function("xgboost", "Booster", "params")
@function("lightgbm", "Booster", "params")
def _loaded_booster(call: Call) -> Value:
    return saved_files.saved_at(call, call.get("model_file")) or _booster(call)
