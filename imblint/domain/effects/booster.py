"""The native interfaces of XGBoost, LightGBM and CatBoost."""

from __future__ import annotations

from collections.abc import Sequence

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.effects.estimator import objective_named
from imblint.domain.effects.split import fold_split
from imblint.domain.effects.trainings import (
    examples,
    train_each,
    watch,
    watch_metrics,
    weights_within,
)
from imblint.domain.values import Data, Estimator, Traits
from imblint.facts.events import Model
from imblint.flow.values import Dict, Unknown, Value, constant, contents


def matrix(call: Call, *, data: Arg, label: Arg, weight: Arg) -> Value:
    """`xgb.DMatrix(X, y, weight=w)`."""
    if label is None:
        return as_data(call.run, data)
    members = examples(call, data, label)
    return Data(members[0].rows, members=members, columns={"weight": weight} if weight else None)


def new_booster(call: Call, params: Value | None) -> Estimator:
    site, parameters = call.site(), dict(params.entries) if isinstance(params, Dict) else {}
    objective = parameters.get("objective") or parameters.get("loss_function")
    known = objective_named(objective)
    model = Model(site, "Booster", [], predicts_labels="labels" in known)
    model.library, model.kind = call.library, "booster"
    model.score_methods = () if "labels" in known else None
    if isinstance(constant(objective), str):
        model.classifies = known.get("classifies", False)
    return Estimator("Booster", site, model, parameters, is_native="labels" not in known)


def native(call: Call, made: Estimator) -> Estimator:
    """`classifier.get_booster()`, whose `predict` gives probabilities."""
    known = objective_named(made.parameters.get("objective"))
    return changed(made, is_native="labels" not in known)


def train(
    call: Call,
    *,
    params: Arg,
    data: Arg,
    watched: Arg,
    metrics: Arg,
    own_metric: Arg,
    folds: Arg,
    stratified: Arg,
    cross_validates: bool = False,
    exclusive: Sequence[str] = (),
    ignores: dict[str, str] | None = None,
) -> Value:
    """`xgb.train(params, matrix, evals=[(held_out, "val")])`, or `xgb.cv(params, matrix)`."""
    made = new_booster(call, params)
    made.traits = Traits(exclusive=exclusive, ignores=ignores)
    features, labels = examples(call, data, None)
    given = weights_within(call, features)
    scored = [rows for rows in contents(watched) if isinstance(rows, Data)] if watched else []
    if cross_validates:
        split = fold_split(call, "booster", features, labels, folds)
        if not folds and constant(stratified) is False:
            split.unstratified = split.site
        features, scored = features.then(split.training), [features.then(split.held_out)]
    fits = train_each(call, made, features, labels, given, trial=cross_validates)
    for rows in scored:
        watch(call, made.model, fits, rows)
        watch_metrics(call, made, fits, rows, labels, metrics)
    made.model.escaped = own_metric is not None
    return Unknown() if cross_validates else made
