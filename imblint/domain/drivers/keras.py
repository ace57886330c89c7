"""Keras, which runs the loss and the metrics that a model was compiled with."""

from __future__ import annotations

from collections.abc import Callable

from imblint.core.record import changed
from imblint.domain import leads
from imblint.domain.arrays import manual_scores
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.arrays.weights import weightings
from imblint.domain.batches import labels_each_cell
from imblint.domain.call import Arg, Call
from imblint.domain.drivers import keras_functions
from imblint.domain.drivers.hooks import call_hook, own_and_other
from imblint.domain.effects import layer
from imblint.domain.effects.estimator import objective_named
from imblint.domain.effects.fit import backward
from imblint.domain.effects.loader import weights_in_items
from imblint.domain.effects.network import is_finished, new_network, note_callbacks
from imblint.domain.effects.score import averaged
from imblint.domain.effects.split import fold_split
from imblint.domain.effects.trainings import examples, sample_weights, watch
from imblint.domain.values import Compiled, Criterion, Data, Metric, Network, meaning
from imblint.facts.events import (
    ACCURACY,
    SEES_RARE,
    Fit,
    Level,
    Model,
    Prediction,
    Score,
    ScoreKind,
)
from imblint.facts.rows import Augment
from imblint.flow.site import Site
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Function,
    Instance,
    Seq,
    Unknown,
    Value,
    constant,
    contents,
    number,
)
from imblint.libraries import named, table_of
from imblint.syntax import nodes as n

_WEIGHTS = "sample_weight"
_HOOKS = (
    "on_train_begin", "on_epoch_begin", "on_batch_end", "on_train_batch_end", "on_test_end",
    "on_epoch_end", "on_train_end",
)  # fmt: skip


def functional(call: Call, *, outputs: Arg) -> Value:
    """`Model(inputs, outputs)`."""
    if isinstance(outputs, Seq) and (tapped := _tapped(outputs.items)):
        return tapped
    last = outputs.items[0] if isinstance(outputs, Seq) and len(outputs.items) == 1 else outputs
    network = new_network(call, level="probability")
    return changed(network, last=layer.stacked(call.run, [last or NONE]))


def _tapped(outputs: list[Value]) -> Network | None:
    """`[layer.output, model.output]`, for a heat map, is that model with one more output."""
    for place, output in enumerate(outputs if outputs[1:] else ()):
        if isinstance(output, Unknown) and output.key == "output":
            whole = meaning(output.parent)
            if isinstance(whole, Network) and whole.level and is_finished(whole.model):
                inner: dict[object, Level] = dict.fromkeys(range(len(outputs)), "derived")
                return changed(whole, parts={**inner, place: whole.level}, last=NONE)
    return None


def named_object(
    call: Call, *, curve: Arg, average: Arg, class_id: Arg, pools: bool = False
) -> Value:
    """`keras.metrics.AUC(curve="PR")`, or a loss. Without a `class_id`, one `pools` the classes."""
    name = "aucpr" if str(constant(curve)).upper() == "PR" else call.name
    kind = averaged(name, manual_scores.metric_named(name).get("kind"), constant(average))
    return Metric(name, kind, pools_classes=pools and class_id is None and not call.open)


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
    if model.classifies and (last := layer.last_of(call.run, network)):
        model.stated_classes = last.head.width
    compiled = Compiled(call.site(), loss, Seq([v for v in (metrics, weighted_metrics) if v]))
    compiled.weighted_metrics = weighted_metrics or NONE
    call.run.overwrite(network, compiled=compiled)
    return network


def _as_compiled(call: Call, network: Network, action: Callable[[Compiled | None], None]) -> Value:
    """Act once for each way in which the branches may have compiled it."""

    def act(option: Value) -> Value:
        action(option if isinstance(option, Compiled) else None)
        return Unknown()

    return call.run.flow.each(network.compiled or NONE, act)


def _kind(metric: Value, name: str, compiled: Compiled, weighted: bool) -> ScoreKind | None:
    if weighted and metric in contents(compiled.weighted_metrics):
        return SEES_RARE  # each class may count alike
    if not isinstance(metric, Metric):
        return manual_scores.metric_named(name).get("kind")
    one_hot = objective_named(Const(_name(compiled.loss))).get("one_hot")
    return ACCURACY if metric.pools_classes and one_hot else metric.kind


def report(
    call: Call,
    model: Model,
    compiled: Compiled | None,
    data: Data,
    truth: Data,
    weighted: bool = False,
) -> None:
    """Score rows with the loss and the compiled metrics."""
    watch(call, model, [], data)
    prediction = Prediction(call.site(), model, [], "labels")
    for metric in contents(compiled.metrics) if compiled else ():
        if (name := _name(metric)) is None:
            model.escaped = True  # the user's own metric
        elif compiled and (kind := _kind(metric, name, compiled, weighted)):
            site = changed(compiled.site, when=call.run.flow.when)
            score = Score(site, name, kind, prediction, truth.labels, data.rows)
            score.library, score.asked_by = call.library or "keras", "compile"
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
    data, truth = examples(call, _as_drawn(call, features), labels)
    rows, scored = data.rows, (data, truth) if reports else None
    riding = _riding(call, features)
    given = sample_weights(call) or weightings(run, call.site(), _WEIGHTS, riding, "keras")
    weighted = bool(given)
    if validation_data:
        parts = validation_data.items if isinstance(validation_data, Seq) else [validation_data]
        weighted = len(parts) > 2 or bool(_riding(call, next(iter(parts), None)))
        run.escape(Seq(parts[2:]), models=False)
        first, second, *_ = *parts, None, None
        scored = examples(call, _as_drawn(call, first), second)
    elif validation_split and number(validation_split) != 0:
        split = fold_split(call, "validation_split", data, truth, None)
        if model.classifies is False and not rows.events(Augment):
            split.inputs = []  # an autoencoder's or a regressor's loss says nothing of classes
        split.name, rows = "validation_split", rows.then(split.training)
        scored = data.then(split.held_out), truth.then(split.held_out)

    def train(compiled: Compiled | None) -> None:
        fit = Fit(call.site(), model, rows, truth.labels, list(given))
        if scored:
            report(call, model, compiled, *scored, weighted=weighted)
        if compiled and scored and (validation_data or validation_split):
            keras_functions.run_metrics(call, network, compiled, scored[1])
        if compiled and compiled.loss:
            by_head = contents(compiled.loss) if isinstance(compiled.loss, Seq | Dict) else ()
            _apply_losses(call, network, [*by_head] or [compiled.loss], compiled.site, truth, fit)
        asked = contents(Seq([compiled.loss or NONE, compiled.metrics])) if compiled else ()
        if labels_each_cell(map(_name, asked)):
            truth.rows.origin.is_classes = False
        run.facts.add_fit(fit)

    _as_compiled(call, network, train)
    own, others = own_and_other(callbacks)
    for callback in own:
        run.flow.write(callback.attributes, "model", network)
        ran = [call_hook(call, callback, hook, Unknown(), Unknown()) for hook in _HOOKS]
        model.escaped |= not any(ran) and table_of([*callback.cls.library_bases(), ""][0]) is None
    note_callbacks(call, network, Seq(others))
    return Unknown()


def _apply_losses(
    call: Call, network: Network, losses: list[Value], compiled_at: Site, truth: Data, fit: Fit
) -> None:
    """Heads are not told apart, so a remedy is sure only if the loss of each has one."""
    heads = [changed(fit, weightings=[], focal=None) for _ in losses] if losses[1:] else [fit]
    for loss, head in zip(losses, heads, strict=True):
        _apply_loss(call, network, loss, compiled_at, truth, head)
    if losses[1:]:
        found = [weighting for head in heads for weighting in head.weightings]
        is_sure = all(head.weightings for head in heads)
        fit.weightings += found if is_sure else [changed(one, certain=False) for one in found]
        fit.focal = heads[0].focal if all(head.focal for head in heads) else None
        fit.gaps += tuple(gap for head in heads for gap in head.gaps if gap not in fit.gaps)
        fit.borrowed = True


def _apply_loss(
    call: Call, network: Network, loss: Value, compiled_at: Site, truth: Data, fit: Fit
) -> None:
    if isinstance(loss, Criterion):
        fit.weightings += loss.weightings
        fit.focal = loss.site if loss.focal else fit.focal
        return
    call.run.escape(loss)
    is_traced = keras_functions.run_loss(call, network, loss, truth, fit)
    if objective_named(Const(_name(loss))).get("focal"):
        fit.focal = compiled_at
    if _name(loss) is None and not is_traced:
        fit.gaps = (leads.of_loss(compiled_at, None),)


def _as_drawn(call: Call, batches: Value | None) -> Value | None:
    """A `Sequence` may even each batch as it draws it."""
    getter = batches.cls.find("__getitem__") if isinstance(batches, Instance) else None
    words = getter.definition.mentions if isinstance(getter, Function) else ()
    if not any(named("arrays", "draw", word) for word in words):
        return batches
    run = call.run
    whole, before = as_data(run, batches), len(run.facts.rebalances)
    item = run.call_method(batches, "__getitem__", call.node, Unknown())
    drawn = seen_data(run, item.items[-1] if isinstance(item, Seq) and item.items else item)
    # Whether two examples match is another target than their class.
    history = drawn.rows.history if drawn and not drawn.role else ()
    evened = [one for one in run.facts.rebalances[before:] if one in history]
    for other in run.facts.rebalances[before:]:
        other.escaped = other.escaped or other not in evened
    return whole.then(*evened) if evened else batches


def _riding(call: Call, batches: Value | None) -> Value | None:
    """The third member of each batch is its examples' weights."""
    if isinstance(batches, Seq) and not batches.exact:  # what a generator yields
        yielded = (one.items[2:] for one in batches.items if isinstance(one, Seq))
        return next((rest[0] for rest in yielded if rest), None)
    return (weights_in_items(call, batches) or as_data(call.run, batches).columns or {}).get(2)


def gradient(call: Call, *, target: Arg, sources: Arg) -> Value:
    """`tape.gradient(loss, model.trainable_variables)` trains. One for a heat map does not."""
    written = n.dotted(call.node_of(sources)) or getattr(sources, "key", None)
    if target and str(written).endswith(("variables", "weights", "vars", "params")):
        call.run.flow.each(target, lambda loss: backward(call, as_data(call.run, loss)))
    return Unknown()


def evaluate(
    call: Call, network: Network, *, features: Arg, labels: Arg, sample_weight: Arg
) -> Value:
    """`model.evaluate(X, y)`."""
    scored = examples(call, features, labels)
    weighted = bool(sample_weight or _riding(call, features))
    call.run.escape(sample_weight or NONE, models=False)

    def score(compiled: Compiled | None) -> None:
        report(call, network.model, compiled, *scored, weighted=weighted)
        if compiled:
            keras_functions.run_metrics(call, network, compiled, scored[1])

    return _as_compiled(call, network, score)
