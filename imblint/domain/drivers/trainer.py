"""The Hugging Face `Trainer`, which calls `compute_loss` and `compute_metrics`."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.call import Arg, Call
from imblint.domain.drivers.hooks import call_hook
from imblint.domain.effects.fit import backward
from imblint.domain.effects.network import network_of, new_network, note_callbacks
from imblint.domain.effects.trainings import watch
from imblint.domain.saved_files import save
from imblint.domain.values import BatchSampler, Callback, Data, LibraryObject, Network, meaning
from imblint.facts.events import Prediction
from imblint.flow.calls import call_with
from imblint.flow.values import Instance, Unknown, Value


def _network(call: Call, trainer: LibraryObject) -> Network:
    given = trainer.arguments.get("model")
    network = network_of(given) if isinstance(given, Instance) else meaning(given)
    if not isinstance(network, Network):
        network = trainer.arguments["model"] = new_network(call)
    return network


def train(call: Call, trainer: LibraryObject) -> Value:
    """`trainer.train()`."""
    run, network = call.run, _network(call, trainer)
    network.model.library = call.library  # also of the user's own module
    batches = call_hook(call, trainer.owner, "get_train_dataloader")
    data = as_data(run, batches or trainer.arguments.get("train_dataset"))
    sampler = call_hook(call, trainer.owner, "_get_train_sampler")
    rows = data.rows
    if isinstance(sampler, BatchSampler):
        rows = rows.then(sampler.fact.rebalance)
    batch = Data(rows, base=data)
    output = Data(rows, role=Prediction(call.site(), network.model, [], "raw"))
    run.flow.open_loops.append(batch)
    loss = call_hook(call, trainer.owner, "compute_loss", network, batch)
    if custom := trainer.arguments.get("compute_loss_func"):
        loss = call_with(run.flow, custom, call.node, output, batch)
    backward(call, as_data(run, loss or output))
    run.flow.open_loops.pop()
    if isinstance(arguments := trainer.arguments.get("args"), Callback):
        note_callbacks(call, network, arguments)
    if trainer.arguments.get("eval_dataset"):
        evaluate(call, trainer, data=None)
    return Unknown()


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
    return save(call, path, _network(call, trainer))
