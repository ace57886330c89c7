"""Predicting, scoring and cross-validating with scikit-learn's interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

from imblint.domain import imblearn, metrics, sklearn, splitting
from imblint.domain.coercion import as_data, fresh, reachable
from imblint.domain.fitting import fit, sample_weights, score_folds
from imblint.domain.registry import Call, attributes, function, method
from imblint.domain.things import (
    Data,
    Estimator,
    Measure,
    Sampler,
    changed,
)
from imblint.facts.events import Fit, Model, Prediction
from imblint.facts.rows import Split
from imblint.flow.conditions import compatible
from imblint.flow.values import Unknown, Value

if TYPE_CHECKING:
    from imblint.domain.knowledge import Knowledge


def current_fits(lib: Knowledge, model: Model) -> list[Fit]:
    """The trainings that may be the latest, given the branches taken."""
    found: list[Fit] = []
    for one in reversed(model.fits):
        if not one.trial and (model.reloaded or compatible(one.site.when, lib.flow.when)):
            if not any(set(later.site.when) <= set(one.site.when) for later in found):
                found.append(one)
            if set(one.site.when) <= set(lib.flow.when):
                break
    return found


@method(Estimator, "predict predict_proba decision_function predict_log_proba fit_predict", "X")
def predict(call: Call, made: Estimator) -> Value:
    model, data = made.model, as_data(call.lib, call.get("X", "x", "data"))
    if call.name == "predict_proba":
        level = "probability"
        if model.classifies is None:
            model.classifies = model.predicts_labels = True
    elif call.name.endswith("predict") and not call.keywords.keys() & _RAW_OUTPUT:
        level = {True: "labels", False: "probability", None: "unknown"}[model.predicts_labels]
    else:
        level = "raw"
    if model.classifies is False:
        level = "derived"
    prediction = Prediction(call.site(), model, current_fits(call.lib, model), level)
    return Data(data.rows, role=prediction, single=data.single)


_RAW_OUTPUT = {"raw_score", "output_margin", "prediction_type", "pred_contrib", "pred_leaf"}


@method(Estimator, "score", "X y")
def _score(call: Call, made: Estimator) -> Value:
    guess = predict(changed(call, name="predict"), made)
    assert isinstance(guess, Data)
    scoring = made.parameters.get("scoring") if made.kind == "search" else None
    truth = as_data(call.lib, call.get("y"))
    scores = metrics.apply_scoring(changed(call, open=False), scoring, truth, guess)
    return changed(fresh(), role=Measure(scores[0], None)) if scores else Unknown()


@method(Estimator, "get_params")
def _get_params(call: Call, made: Estimator) -> Value:
    return Unknown()


@method(Estimator, "transform fit_transform", "X y")
def _transform(call: Call, made: Estimator) -> Value:
    return sklearn.transform(call, made)


@method(Estimator, "fit_resample fit_sample", "X y")
def _resample(call: Call, made: Estimator) -> Value | None:
    samplers = [thing for thing in reachable(made.members) if isinstance(thing, Sampler)]
    if not samplers:
        return None
    kind = "over" if any(s.kind == "over" for s in samplers) else samplers[0].kind
    together = changed(samplers[0], kind=kind, full=any(s.full for s in samplers))
    return imblearn.fit_resample(call, together)


@attributes(Estimator)
def _attribute(lib: Knowledge, made: Estimator, name: str) -> Value | None:
    if name in ("oob_score_", "oob_decision_function_"):
        for one in current_fits(lib, made.model):
            lib.facts.splits.append(
                Split(lib.here(), "the out-of-bag score", [one.rows], folds=True)
            )
    return sklearn.estimator_attribute(lib, made, name)


@function("sklearn.model_selection", "cross_val_score cross_validate", "estimator X y")
@function("sklearn.model_selection", "cross_val_predict learning_curve", "estimator X y")
@function("sklearn.model_selection", "validation_curve permutation_test_score", "estimator X y")
def _cross_validate(call: Call) -> Value:
    lib, given = call.lib, call.get("estimator") or Unknown()
    features, labels = as_data(lib, call.get("X")), as_data(lib, call.get("y"))
    split = splitting.fold_split(call, features, labels, call.get("cv"))
    made = lib.as_estimator(given)
    if made is None:
        return Unknown()
    training = changed(features, rows=features.rows.then(split.training))
    training_labels = changed(labels, rows=labels.rows.then(split.training))
    fits = fit(call, made, training, training_labels, sample_weights(call), trial=True)
    if call.name == "cross_val_predict":
        asked = changed(call, name=str(call.constant("method", "predict")), keywords={})
        guess = predict(changed(asked, args=[features], parameters=("X",)), made)
        assert isinstance(guess, Data)
        return Data(guess.rows.then(split.held_out), role=changed(guess.role, fits=fits))
    scoring = call.get("scoring") or made.parameters.get("scoring")
    score_folds(call, split, made.model, fits, features, labels, scoring)
    return Unknown()
