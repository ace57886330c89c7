"""The Hugging Face `Trainer`, which calls `compute_loss` and `compute_metrics`."""

from __future__ import annotations

from functools import partial

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.call import Arg, Call
from imblint.domain.drivers.hooks import call_hook
from imblint.domain.effects import load, loader
from imblint.domain.effects.fit import backward
from imblint.domain.effects.network import network_of, new_network, note_callbacks
from imblint.domain.effects.trainings import watch
from imblint.domain.saved_files import save
from imblint.domain.values import (
    BatchSampler,
    Callback,
    Data,
    LibraryObject,
    Loss,
    Network,
    meaning,
)
from imblint.facts.events import Prediction
from imblint.flow import calls
from imblint.flow.calls import call_with
from imblint.flow.domain import Invocation
from imblint.flow.values import (
    NONE,
    Entries,
    Function,
    Instance,
    Section,
    Unknown,
    Value,
    constant,
    contents,
    is_none,
)


def _network(call: Call, trainer: LibraryObject) -> Network:
    known = trainer.arguments
    if is_none(known.get("model")) and (build := known.get("model_init")):
        known["model"] = call_with(call.run.flow, build, call.node)
    given = next(contents(known.get("model") or NONE), None)
    network = network_of(given) if isinstance(given, Instance) else meaning(given)
    if not isinstance(network, Network):
        network = trainer.arguments["model"] = new_network(call)
    return network


def _hook(call: Call, trainer: LibraryObject, name: str, *args: Value) -> Value | None:
    """A subclass's method, or a function that was assigned in its place."""
    if assigned := trainer.arguments.get(name):
        return call_with(call.run.flow, assigned, call.node, *args)
    return call_hook(call, trainer.owner, name, *args)


def _output_folder(trainer: LibraryObject) -> Value | None:
    arguments = trainer.arguments.get("args")
    return arguments.saves_to if isinstance(arguments, Callback) else None


def train(call: Call, trainer: LibraryObject) -> Value:
    """`trainer.train()`."""
    run, network = call.run, _network(call, trainer)
    network.model.library = call.library  # also of the user's own module
    run.flow.each(_batches(call, trainer), partial(_learn, call, trainer, network))
    if isinstance(arguments := trainer.arguments.get("args"), Callback):
        note_callbacks(call, network, arguments)
    if trainer.arguments.get("eval_dataset"):
        evaluate(call, trainer, data=None)
    return Unknown()


def _batches(call: Call, trainer: LibraryObject) -> Value:
    """A subclass's loader, or else the usual one with the subclass's sampler."""
    flow, rows = call.run.flow, trainer.arguments.get("train_dataset")

    def usual(sampler: Value) -> Value:
        if not isinstance(meaning(sampler), BatchSampler | Instance):
            return as_data(call.run, rows)
        return loader.new(call, dataset=rows, batch_size=Unknown(), sampler=sampler)

    def chosen(given: Value) -> Value:
        if isinstance(meaning(given), Data | Instance):
            return given
        return flow.each(_hook(call, trainer, "_get_train_sampler") or NONE, usual)

    return flow.each(_hook(call, trainer, "get_train_dataloader") or NONE, chosen)


def held_out_batches(call: Call, trainer: LibraryObject, *, data: Arg) -> Value:
    """`trainer.get_eval_dataloader()`."""
    rows = data or trainer.arguments.get("eval_dataset")
    return loader.new(call, dataset=rows, batch_size=Unknown(), sampler=None)


def _learn(call: Call, trainer: LibraryObject, network: Network, batches: Value) -> Value:
    run, data = call.run, as_data(call.run, batches)
    batch = Data(data.rows, base=data)
    output = Data(data.rows, role=Prediction(call.site(), network.model, [], "raw"))
    run.flow.open_loops.append(batch)
    own = trainer.arguments.get("model")
    loss = _hook(
        call, trainer, "compute_loss", own if isinstance(own, Instance) else network, batch
    )
    if loss is None and isinstance(own, Instance):
        loss = _own_loss(call, own, batch, output)
    elif loss is None and network.model.name:  # the library's own model weights no class
        loss = changed(output, role=Loss(call.site(), output.prediction))
    if custom := trainer.arguments.get("compute_loss_func"):
        loss = call_with(run.flow, custom, call.node, output, batch)
    run.flow.each(loss or output, lambda one: backward(call, as_data(run, one)))
    run.flow.open_loops.pop()
    return NONE


def _own_loss(call: Call, model: Instance, batch: Data, output: Data) -> Value | None:
    """A model that is given `labels` returns its loss with its logits."""
    given: dict[str, Value] = {"input_ids": batch, "labels": Data(batch.rows)}
    forward = model.cls.find("forward")
    if not isinstance(forward, Function) or "labels" not in forward.definition.mentions:
        return None
    result = calls.call(call.run.flow, model, Invocation(call.node, [], given, open=True))
    losses = [d for d in contents(result) if isinstance(d, Data) and isinstance(d.role, Loss)]
    # Inside `forward`, the logits are those of its last layer.
    losses = [changed(d, role=changed(d.role, prediction=output.prediction)) for d in losses]
    return call.run.flow.any_of([*losses]) if losses else None


def output(call: Call) -> Value:
    """`SequenceClassifierOutput(loss=loss, logits=logits)`."""
    return Section(Entries(call.keywords), [], Unknown())


def evaluate(call: Call, trainer: LibraryObject, *, data: Arg, predicts: bool = False) -> Value:
    """`trainer.evaluate()`, or `trainer.predict(data)`."""
    run, network = call.run, _network(call, trainer)
    given = as_data(run, data or trainer.arguments.get("eval_dataset"))
    logits = Data(given.rows, role=Prediction(call.site(), network.model, [], "raw"))
    labels = Data(given.rows)
    columns: dict[object, Value] = {"predictions": logits, "label_ids": labels}
    result = Data(given.rows, members=(logits, labels), columns=columns)
    watch(call, network.model, [], given)
    if compute := trainer.arguments.get("compute_metrics"):
        call_with(run.flow, compute, call.node, result)
    return changed(result, members=(logits, labels, fresh())) if predicts else Unknown()


def save_model(call: Call, trainer: LibraryObject, *, path: Arg) -> Value:
    """`trainer.save_model(path)`."""
    return save(call, path or _output_folder(trainer), _network(call, trainer))


def network(call: Call, trainer: LibraryObject) -> Value:
    """`trainer.model`."""
    return _network(call, trainer)


def pipeline(call: Call, *, task: Arg, model: Arg) -> Value | None:
    """`pipeline("text-classification", model=path)`."""
    name = str(constant(task) or call.name).lower().removesuffix("pipeline")
    if not model or "zero-shot" in name or not name.endswith(("classification", "analysis")):
        return None
    if not any(isinstance(meaning(one), Network) for one in contents(model)):
        model = load.network(call, path=model, named=False)
        if isinstance(model, Network) and load.may_be_on_a_hub(call.argument("model")):
            model.model.lead = None
    for one in contents(model):
        if isinstance(known := meaning(one), Network):
            return LibraryObject({"model": known})
    return None


def classify(call: Call, made: LibraryObject, *, data: Arg) -> Value:
    """`classifier(text)` gives lists of labels, each with its probability as `score`."""
    prediction = Prediction(call.site(), _network(call, made).model, [], "probability")
    scores = Data(as_data(call.run, data).rows, role=prediction)
    return changed(scores, columns={"label": scores.at("labels"), "score": scores})
