"""Keras, which runs the loss and the metrics that a model was compiled with."""

from __future__ import annotations

from collections.abc import Callable

from imblint.core.record import changed
from imblint.domain import leads
from imblint.domain.arrays import manual_scores
from imblint.domain.call import Arg, Call
from imblint.domain.effects.estimator import objective_named
from imblint.domain.effects.network import note_callbacks
from imblint.domain.effects.split import fold_split
from imblint.domain.effects.trainings import examples, sample_weights, watch
from imblint.domain.values import Compiled, Criterion, Data, Metric, Network, meaning
from imblint.facts.events import Fit, Model, Prediction, Score
from imblint.facts.rows import Augment
from imblint.flow.values import NONE, Const, Seq, Unknown, Value, constant, contents, number


def named_object(call: Call, *, curve: Arg) -> Value:
    """`keras.metrics.AUC(curve="PR")`, or a loss."""
    name = "aucpr" if constant(curve) == "PR" else call.name
    return Metric(name, manual_scores.metric_named(name).get("kind"))


def _name(value: Value | None) -> str | None:
    known = meaning(value)
    name = constant(known) or getattr(known, "name", None)
    return name.rpartition(".")[2] if isinstance(name, str) else None


def compile_model(
    call: Call, network: Network, *, loss: Arg, metrics: Arg, weighted_metrics: Arg
) -> Value:
    """`model.compile(loss="binary_crossentropy", metrics=["accuracy"])`."""
    model, known = network.model, objective_named(Const(_name(loss)))
    model.classifies = isinstance(loss, Criterion) or known.get("classifies", model.classifies)
    model.predicts_labels, model.library = False, model.library or "keras"
    compiled = Compiled(call.site(), loss, Seq([v for v in (metrics, weighted_metrics) if v]))
    call.run.overwrite(network, compiled=compiled)
    return network


def _as_compiled(call: Call, network: Network, action: Callable[[Compiled | None], None]) -> Value:
    """Act once for each way in which the branches may have compiled it."""

    def act(option: Value) -> Value:
        action(option if isinstance(option, Compiled) else None)
        return Unknown()

    return call.run.flow.each(network.compiled or NONE, act)


def _report(call: Call, model: Model, compiled: Compiled | None, data: Data, truth: Data) -> None:
    """Score rows with the loss and the compiled metrics."""
    watch(call, model, [], data)
    prediction = Prediction(call.site(), model, [], "labels")
    for name in map(_name, contents(compiled.metrics)) if compiled else ():
        if name is None:
            model.escaped = True  # the user's own metric
        elif compiled and (kind := manual_scores.metric_named(name).get("kind")):
            site = changed(compiled.site, when=call.run.flow.when)
            score = Score(site, name, kind, prediction, truth.labels, data.rows)
            score.library, score.asked_by = "keras", "compile"
            manual_scores.scored(call.run, score)


def fit_model(
    call: Call,
    network: Network,
    *,
    features: Arg,
    labels: Arg,
    validation_data: Arg,
    validation_split: Arg,
    callbacks: Arg,
    reports: bool = True,
) -> Value:
    """`model.fit(X, y, validation_split=0.2, class_weight=w)`."""
    run, model = call.run, network.model
    call.library = "keras"
    data, truth = examples(call, features, labels)
    rows, scored = data.rows, (data, truth) if reports else None
    if validation_data:
        parts = validation_data.items if isinstance(validation_data, Seq) else [validation_data]
        scored = examples(call, *[*parts, None, None][:2])
    elif validation_split and number(validation_split) != 0:
        split = fold_split(call, "validation_split", data, truth, None)
        if model.classifies is False and not rows.events(Augment):
            split.inputs = []  # an autoencoder's or a regressor's loss says nothing of classes
        split.name, rows = "validation_split", rows.then(split.training)
        scored = data.then(split.held_out), truth.then(split.held_out)
    given = sample_weights(call)

    def train(compiled: Compiled | None) -> None:
        fit = Fit(call.site(), model, rows, truth.labels, list(given))
        if scored:
            _report(call, model, compiled, *scored)
        if compiled and isinstance(compiled.loss, Criterion):
            fit.weightings += compiled.loss.weightings
            fit.focal = compiled.loss.site if compiled.loss.focal else None
        elif compiled and compiled.loss:
            run.escape(compiled.loss)
            if _name(compiled.loss) is None:
                fit.gaps = (leads.of_loss(compiled.site, None),)
        run.facts.add_fit(fit)

    _as_compiled(call, network, train)
    note_callbacks(call, network, callbacks)
    return Unknown()


def evaluate(call: Call, network: Network, *, features: Arg, labels: Arg) -> Value:
    """`model.evaluate(X, y)`."""
    scored = examples(call, features, labels)
    return _as_compiled(call, network, lambda how: _report(call, network.model, how, *scored))
