"""Building estimators with scikit-learn's interface."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from imblint.core.record import changed
from imblint.domain.arrays.weights import all_weigh, left_to_search
from imblint.domain.call import Arg, Call
from imblint.domain.values import BatchSampler, Estimator, Structure, Traits, Transformer, meaning
from imblint.facts.events import Model, ModelKind
from imblint.flow.containers import new_dict
from imblint.flow.settings import origin_of
from imblint.flow.values import Dict, Section, Seq, Setting, Unknown, Value, constant
from imblint.libraries import named


def new(
    call: Call,
    *,
    members: Arg,
    switch: Arg,
    objective: Arg,
    label_column: Arg,
    classifies: bool = True,
    kind: ModelKind = "estimator",
    scores: Sequence[str] | None = None,
    probabilities_if: Sequence[object] = (),
    decisions_if: Sequence[object] = (),
    baseline: bool = False,
    stacks: bool = False,
    **traits: Any,
) -> Value:
    """`SVC(class_weight="balanced", probability=True)`. See `Traits` for the other settings.

    It has the methods in `scores`, and one more if `switch` is among the values of an `_if`.
    """
    site, asked = call.site(), call.constant(switch)
    model = Model(site, call.name, [], classifies, classifies, is_baseline=baseline)
    model.library, model.kind = call.library, kind
    if not classifies or objective_named(objective).get("labels_only"):
        model.score_methods = ()
    elif scores is not None and not (asked is ... and (probabilities_if or decisions_if)):
        more = {"predict_proba": probabilities_if, "decision_function": decisions_if}
        model.score_methods = (*(name for name in more if asked in more[name]), *scores)
    given = {k: v for k, v in call.named().items() if not _is_for_another_model(call, v)}
    made = Estimator(call.name, site, model, given, open=call.open)
    made.traits = Traits(label_column=constant(label_column), **traits)
    samplers = [value for value in call.values() if isinstance(value, BatchSampler)]
    call.run.escape(Seq([*samplers]))  # `iterator_train__sampler=`
    inner = [value for value in call.values() if isinstance(meaning(value), Estimator)]
    made.members = tuple(_unnamed(call, members) if members else inner)
    if made.members:
        made.kind = "stack" if stacks else "ensemble"
    return made


def _is_for_another_model(call: Call, value: Value) -> bool:
    """`Model(**cfg.params)`: a config lists parameters for the model that it chooses."""
    unchosen = (test.by_default is False and origin_of(test) for test in call.run.flow.when)
    is_spread = isinstance(value, Setting) and not call.node_of(value)
    return (is_spread or isinstance(value, Section)) and any(unchosen)


def objective_named(name: Value | None) -> dict[str, Any]:
    """What `"binary:logistic"` or `"mse"` says of a model."""
    return named("models", "objective", str(constant(name)).lower())


def _around(call: Call, kind: Structure, members: list[Value]) -> Estimator:
    """An estimator that takes after its last member."""
    site = call.site()
    options = call.run.flow.options(members[-1]) if members else []
    inner = [known.model for _, v in options if isinstance(known := meaning(v), Estimator)]
    model = Model(site, None, [], library=call.library, kind="estimator")
    if inner:
        model = changed(inner[0], site=site, fits=[], escaped=False)
        if any(other.score_methods != model.score_methods for other in inner):
            model.score_methods = None
    return Estimator(call.name, site, model, call.named(), kind, tuple(members), call.open)


def _unnamed(call: Call, steps: Value | None) -> list[Value]:
    """The estimators of a list of `(name, estimator)` pairs."""
    items = steps.items if isinstance(steps, Seq) else [Unknown()]

    def second(step: Value) -> Value:
        return step.items[1] if isinstance(step, Seq) and step.items[1:] else step

    return [call.run.flow.each(item, second) for item in items]


def pipeline(call: Call, *, steps: Arg, unpacked: bool = False) -> Value:
    """`Pipeline([("smote", SMOTE()), ("model", model)])`, or `unpacked` as in `make_pipeline`."""
    members = call.args if unpacked else _unnamed(call, steps)
    if members and all(isinstance(step, Transformer) for step in members):
        return Transformer()
    made = _around(call, "pipeline", members)
    if isinstance(steps, Seq):
        made.step_names = tuple(
            constant(p.items[0]) if isinstance(p, Seq) and p.items else None for p in steps.items
        )
    return made


def wrapper(call: Call, *, estimator: Arg, scores: Sequence[str] | None = None) -> Value:
    """`OneVsRestClassifier(model)`."""
    made = _around(call, "pipeline", [estimator or Unknown()])
    if scores is not None:
        made.model.score_methods = tuple(scores)
    return made


def search(call: Call, *, estimator: Arg, grid: Arg, scoring: Arg) -> Estimator:
    """`GridSearchCV(model, grid, scoring="f1")`."""
    if estimator and isinstance(grid, Dict) and not _is_for_another_model(call, grid):
        for name, weight in _weights_in(call, grid).items():
            estimator = _given(call, estimator, name.rpartition("__")[2], weight)
    made = _around(call, "search", [estimator or Unknown()])
    made.grid = grid
    if scoring:
        made.parameters["scoring"] = scoring
    return made


def _weights_in(call: Call, grid: Dict) -> dict[str, Value]:
    """The weights that a grid sets: to its one value, or to one of several that all weight."""
    found = {}
    for name, values in grid.entries.items():
        own = str(name).rpartition("__")[2]
        is_listed = isinstance(values, Seq) and values.exact
        is_inner = str(name).count("__") > 1  # `select__estimator__class_weight`
        if is_inner or not (is_listed and named("models", "weight", own).get("of_estimator")):
            continue
        assert isinstance(values, Seq)
        if len(values.items) == 1:
            found[str(name)] = values.items[0]
        elif all_weigh(call.run, call.site(), own, values.items):
            found[str(name)] = left_to_search(call.run, values.items)
    return found


def _given(call: Call, estimator: Value, name: str, value: Value) -> Value:
    """A copy of the estimator, or of a pipeline's last step, that has this parameter."""
    made = meaning(estimator)
    if isinstance(made, Estimator) and made.kind == "pipeline" and made.members:
        *steps, last = made.members
        return changed(made, members=(*steps, _given(call, last, name, value)))
    if not (isinstance(made, Estimator) and made.kind == "plain"):
        return estimator
    set_at = {**(made.set_at or {}), value: call.site()}
    return changed(made, parameters={**made.parameters, name: value}, set_at=set_at)


def best_parameters(call: Call, made: Estimator) -> Value | None:
    """`search.best_params_`, of which only the weights are followed."""
    weights = _weights_in(call, made.grid) if isinstance(made.grid, Dict) else {}
    return changed(new_dict({**weights}), others=[(Unknown(), Unknown())]) if weights else None


def calibrator(call: Call, *, estimator: Arg, takes_over: bool = False) -> Value:
    """`CalibratedClassifierCV(model)`. If it `takes_over`, it answers for the remedies inside."""
    if takes_over:
        call.run.escape(Seq(call.values()), models=False)
    made = _around(call, "calibrator", [estimator or Unknown()])
    made.model.classifies = made.model.predicts_labels = True
    made.model.score_methods = ("predict_proba",)
    return made


def frozen(call: Call, *, estimator: Arg) -> Value | None:
    """`FrozenEstimator(model)`."""
    inner = meaning(estimator)
    return changed(inner, kind="frozen") if isinstance(inner, Estimator) else inner


def clone(call: Call, *, estimator: Arg) -> Value | None:
    """`clone(model)`."""
    original = meaning(estimator)
    if not isinstance(original, Estimator):
        return estimator
    return changed(original, model=changed(original.model, fits=[]))


def set_parameters(call: Call, made: Estimator) -> Value:
    """`pipeline.set_params(model__class_weight="balanced")`."""
    for name, value in call.keywords.items():
        last = made.members[-1] if made.members and "__" in name else made
        for _, option in call.run.flow.options(last):
            if isinstance(owner := meaning(option), Estimator):
                call.run.set_parameter(owner, name.rpartition("__")[2], value, call.site())
    return made
