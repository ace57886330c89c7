"""Predicting, scoring and cross-validating with scikit-learn's interface."""

from __future__ import annotations

from imblint.domain import imblearn, metrics, sklearn, splitting, unseen
from imblint.domain.coercion import as_data, fresh
from imblint.domain.escapes import reachable
from imblint.domain.fitting import fit, sample_weights, score_folds
from imblint.domain.registry import Call, attributes, function, method
from imblint.domain.run import Run
from imblint.domain.values import (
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


def current_fits(run: Run, model: Model) -> list[Fit]:
    """The trainings that may be the latest, given the branches taken."""
    found: list[Fit] = []
    for one in reversed(model.fits):
        if not one.trial and (model.reloaded or compatible(one.site.when, run.flow.when)):
            if not any(set(later.site.when) <= set(one.site.when) for later in found):
                found.append(one)
            if set(one.site.when) <= set(run.flow.when):
                break
    return found


@method(Estimator, "predict predict_proba decision_function predict_log_proba fit_predict", "X")
def predict(call: Call, made: Estimator) -> Value:
    model, data = made.model, as_data(call.run, call.get("X", "x", "data"))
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
    prediction = Prediction(call.site(), model, current_fits(call.run, model), level)
    return Data(data.rows, role=prediction, single=data.single)


_RAW_OUTPUT = {"raw_score", "output_margin", "prediction_type", "pred_contrib", "pred_leaf"}


@method(Estimator, "score", "X y")
def _score(call: Call, made: Estimator) -> Value:
    guess = predict(changed(call, name="predict"), made)
    assert isinstance(guess, Data)
    scoring = made.parameters.get("scoring") if made.kind == "search" else None
    truth = as_data(call.run, call.get("y"))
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
def _attribute(run: Run, made: Estimator, name: str) -> Value | None:
    if name in ("oob_score_", "oob_decision_function_"):
        for one in current_fits(run, made.model):
            run.facts.splits.append(
                Split(run.here(), "the out-of-bag score", [one.rows], folds=True)
            )
    return sklearn.estimator_attribute(run, made, name)


@function("sklearn.model_selection", "cross_val_score cross_validate", "estimator X y")
@function("sklearn.model_selection", "cross_val_predict learning_curve", "estimator X y")
@function("sklearn.model_selection", "validation_curve permutation_test_score", "estimator X y")
def _cross_validate(call: Call) -> Value:
    run, given = call.run, call.get("estimator") or Unknown()
    features, labels = as_data(run, call.get("X")), as_data(run, call.get("y"))
    split = splitting.fold_split(call, features, labels, call.get("cv"))
    made = unseen.as_estimator(run, given)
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
