"""Keras: building, compiling, fitting and evaluating a model."""

from __future__ import annotations

from imblint.core.record import record
from imblint.domain import fitting, judging, saved_files, splitting
from imblint.domain.coercion import as_data
from imblint.domain.metrics import named_metric
from imblint.domain.registry import Call, family, function, method
from imblint.domain.torch import new_network
from imblint.domain.values import Criterion, Data, Inert, Network, changed, meaning
from imblint.domain.weights import weightings
from imblint.facts.events import ACCURACY, Fit, Prediction, Score
from imblint.facts.rows import Augment
from imblint.flow.site import Site
from imblint.flow.values import Seq, Thing, Unknown, Value, constant, contents, number


@record
class Named(Thing):
    """A metric, a loss, or a callback's monitor."""

    name: str
    site: Site


@record
class Compiled(Thing):
    site: Site
    loss: Value | None
    metrics: Value | None


@function("keras", "Sequential Model")
def _model(call: Call) -> Value:
    return new_network(call, level="probability")


@function("keras.models", "load_model", "filepath")
def _load_model(call: Call) -> Value:
    return saved_files.saved_at(call, call.get("filepath")) or _model(call)


@function("keras.callbacks", "EarlyStopping ReduceLROnPlateau", "monitor")
@function("keras.callbacks", "ModelCheckpoint", "filepath monitor")
@function("lightning.pytorch.callbacks", "EarlyStopping", "monitor")
@function("lightning.pytorch.callbacks", "ModelCheckpoint", "dirpath filename monitor")
def _callback(call: Call) -> Value:
    monitor = "" if call.name == "ReduceLROnPlateau" else str(call.constant("monitor"))
    return Callback(monitor, call.site(), call.get("filepath"))


@record
class Callback(Thing):
    monitor: str
    site: Site
    saves_to: Value | None


@family("keras")
def _by_convention(call: Call) -> Value | None:
    if ".metrics." in call.dotted or ".losses." in call.dotted:
        pr = call.constant("curve") == "PR"
        return Named("aucpr" if pr else call.name, call.site())
    if not call.name[0].isupper() or call.name == "Variable":
        return None
    if ".applications" in call.dotted:
        return new_network(call, call.name)
    return Inert("keras")


def _name(value: Value | None) -> str | None:
    known = meaning(value)
    if isinstance(known, Named):
        return known.name
    name = constant(known) or getattr(known, "name", None)
    return name if isinstance(name, str) else None


@method(Named, "update_state __call__", "y_true y_pred")
def _update_metric(call: Call, metric: Named) -> Value | None:
    truth, guess = as_data(call.run, call.get("y_true")), as_data(call.run, call.get("y_pred"))
    if kind := named_metric(metric.name):
        score = Score(call.site(), metric.name, kind, guess.prediction, truth.labels, guess.rows)
        return judging.scored(call.run, score)
    return Unknown()


@method(Network, "compile", "optimizer loss metrics")
def _compile(call: Call, network: Network) -> Value:
    loss, model = call.get("loss"), network.model
    name = (_name(loss) or "").lower()
    if isinstance(loss, Criterion) or "entropy" in name or "hinge" in name:
        model.classifies = True
    elif name.startswith(("mse", "mae", "mean", "huber")):
        model.classifies = False
    model.predicts_labels = False
    metrics = Seq([v for v in (call.get("metrics"), call.get("weighted_metrics")) if v])
    network.state = {**(network.state or {}), "compiled": Compiled(call.site(), loss, metrics)}
    return network


def _compiled(network: Network) -> Compiled | None:
    compiled = (network.state or {}).get("compiled")
    return compiled if isinstance(compiled, Compiled) else None


def _report(call: Call, network: Network, data: Data, truth: Data) -> None:
    """Score rows with the loss and the compiled metrics."""
    model, compiled = network.model, _compiled(network)
    fitting.watch(call, model, [], data)
    prediction = Prediction(call.site(), model, [], "labels")
    for metric in contents(compiled.metrics) if compiled and compiled.metrics else ():
        name = _name(metric)
        if name is None:
            model.escaped = True  # the user's own metric
        elif compiled and (kind := named_metric(name.rpartition(".")[2])):
            site = changed(compiled.site, when=call.run.flow.when)
            judging.scored(call.run, Score(site, name, kind, prediction, truth.labels, data.rows))


@method(Network, "fit fit_generator train_on_batch", "x y")
def _fit(call: Call, network: Network) -> Value:
    run, site, model = call.run, call.site(), network.model
    data, truth = fitting.examples(call, call.get("x", "generator"), call.get("y"))
    rows, validation = data.rows, call.get("validation_data")
    if validation:
        parts = validation.items if isinstance(validation, Seq) else [validation]
        _report(call, network, *fitting.examples(call, *[*parts, None, None][:2]))
    elif call.get("validation_split") and number(call.get("validation_split")) != 0:
        split = splitting.fold_split(call, data, truth, None)
        if model.classifies is False and not rows.events(Augment):
            split.inputs = []  # an autoencoder's or a regressor's loss says nothing of classes
        split.name, rows = "validation_split", rows.then(split.training)
        held_out = (changed(d, rows=d.rows.then(split.held_out)) for d in (data, truth))
        _report(call, network, *held_out)
    elif call.name != "train_on_batch":
        _report(call, network, data, truth)
    found = [
        w for p in ("class_weight", "sample_weight") for w in weightings(run, site, p, call.get(p))
    ]
    fit = Fit(site, model, rows, truth.labels, found)
    compiled = _compiled(network)
    if compiled and isinstance(compiled.loss, Criterion):
        fit.weightings += compiled.loss.weightings
        fit.focal = compiled.loss.site if compiled.loss.focal else None
    elif compiled and compiled.loss:
        run.escape(compiled.loss)
    run.facts.add_fit(fit)
    note_callbacks(call, network, call.get("callbacks"))
    return Unknown()


def note_callbacks(call: Call, network: Network, callbacks: Value | None) -> None:
    model = network.model
    for callback in contents(callbacks) if callbacks else ():
        if not isinstance(callback, Callback):
            model.escaped = model.escaped or not isinstance(callback, Inert)
            continue
        if callback.saves_to:
            saved_files.save(call, callback.saves_to, network)
        if named_metric(callback.monitor) == ACCURACY:
            prediction = Prediction(callback.site, model, [], "labels")
            score = Score(callback.site, "accuracy", ACCURACY, prediction, None, None, selects=True)
            call.run.facts.scores.append(score)


@method(Network, "evaluate evaluate_generator test_on_batch", "x y")
def _evaluate(call: Call, network: Network) -> Value:
    _report(call, network, *fitting.examples(call, call.get("x", "generator"), call.get("y")))
    return Unknown()


@method(Network, "predict predict_generator predict_on_batch predict_proba predict_classes", "x")
def _predict(call: Call, network: Network) -> Value:
    data = as_data(call.run, call.get("x", "generator"))
    level = "labels" if call.name == "predict_classes" else network.level
    if network.model.classifies is False or level == "unread":
        level = "derived"
    prediction = Prediction(call.site(), network.model, [], level)
    if level == "raw" and not network.model.fits:
        return data.recoded()  # a backbone's features
    return Data(data.rows, role=prediction, single=data.single)


@method(Network, "add")
def _add(call: Call, network: Network) -> Value:
    return network
