"""imblint's own `runtime_checks`, and the private functions that the config declares."""

from __future__ import annotations

from imblint.domain import fitting, imblearn, judging, sklearn, splitting
from imblint.domain.coercion import as_data, seen_data
from imblint.domain.counting import balanced_weights
from imblint.domain.escapes import reachable
from imblint.domain.registry import Call, family, function
from imblint.domain.values import Data, Estimator, Network, Sampler, changed, meaning
from imblint.facts.events import SEES_RARE, Score
from imblint.facts.rows import Rebalance
from imblint.flow.containers import pair
from imblint.flow.values import NONE, Const, Share, Unknown, Value

_OVERSAMPLER = "over", True, False


@function("runtime_checks", "balanced_class_weights pos_weight", "y")
def _weights(call: Call) -> Value:
    weights = balanced_weights(call, as_data(call.run, call.get("y")))
    if call.name == "pos_weight":
        return changed(weights, shape="one", powers={"0": 1, "1": -1})
    return weights


@function("runtime_checks", "correct_probabilities", "p beta")
def _corrected(call: Call) -> Value:
    return as_data(call.run, call.get("p")).recoded()


@function("runtime_checks", "cost_threshold", "cost_fp cost_fn")
def _cost_threshold(call: Call) -> Value:
    return Share(0.5)


@function("runtime_checks", "split_then_resample", "X y sampler")
def _split_then_resample(call: Call) -> Value:
    features, labels = as_data(call.run, call.get("X")), as_data(call.run, call.get("y"))
    split = splitting.record_split(call, [features, labels], labels.labels, call.name)
    (x_train, x_test), (y_train, y_test) = (splitting.sides(split, d) for d in (features, labels))
    sampler = meaning(call.get("sampler"))
    if not isinstance(sampler, Sampler):
        sampler = Sampler("sampler", call.site(), *_OVERSAMPLER)
    training = changed(call, args=[x_train, y_train], keywords={})
    x_train, y_train = imblearn.fit_resample(training, sampler).items
    return pair(x_train, x_test, y_train, y_test)


@function("runtime_checks", "tune_threshold", "estimator X y")
def _tune_threshold(call: Call) -> Value:
    inner = call.get("estimator") or Unknown()
    search = sklearn.wrapper(call, "search", [inner], inner)
    search.parameters = {"scoring": Const("balanced_accuracy"), "cv": call.get("cv") or NONE}
    return fitting.fit_method(call, search)


@family("runtime_checks")
def _others(call: Call) -> Value:
    """The rest only looks at its arguments, except for the calibrating meta-estimator."""
    if call.name.endswith("Classifier"):
        call.run.escape(call.run.flow.sequence(call.values()), models=False)
        call.parameters = ("estimator",)
        return sklearn.calibrator(call)
    return NONE


def declared(call: Call, role: str) -> Value:
    """A call to a function that the config names as a `sampler`, a `split` or a `metric`."""
    run, site = call.run, call.site()
    given = [v for v in call.values() if not isinstance(v, Const)]
    if role == "metric":
        things = list(reachable(given))
        data = [thing for thing in things if isinstance(thing, Data)]
        judged = next((d for d in data if d.prediction), data[0] if data else None)
        for thing in things:
            if isinstance(thing, Estimator | Network):
                thing.model.escaped = True
        truth = next((d.labels for d in data if not d.role), None)
        prediction, rows = (judged.prediction, judged.rows) if judged else (None, None)
        return judging.scored(run, Score(site, call.name, SEES_RARE, prediction, truth, rows))
    arrays = [d for v in given if (d := seen_data(run, v))] or [as_data(run, v) for v in given[:2]]
    if not arrays:
        return Unknown()
    labels = arrays[1].labels if arrays[1:] else None
    if role == "split":
        split = splitting.record_split(call, arrays, labels, call.name)
        return pair(*(side for data in arrays for side in splitting.sides(split, data)))
    event = Rebalance(site, "declared", arrays[0].rows, labels, name=call.name)
    run.rebalanced(event)
    results = [changed(data, rows=data.rows.then(event)) for data in arrays]
    return pair(*results) if results[1:] else results[0]
