"""Lightning, which runs a module's steps over its loaders."""

from __future__ import annotations

from functools import partial
from typing import Literal

from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.drivers.hooks import call_hook
from imblint.domain.effects.fit import backward
from imblint.domain.effects.network import network_of, note_callbacks
from imblint.domain.values import LibraryObject
from imblint.flow import containers
from imblint.flow.values import NONE, Const, Dict, Instance, Unknown, Value, flag

_STAGES = {
    "fit": [("train", "training_step"), ("val", "validation_step")],
    "validate": [("val", "validation_step")],
    "test": [("test", "test_step")],
}


def loops(
    call: Call,
    trainer: LibraryObject,
    *,
    model: Arg,
    loader: Arg,
    validation: Arg,
    datamodule: Arg,
    stage: Literal["fit", "validate", "test"],
) -> Value:
    """`trainer.fit(module, loader)` calls `training_step` with each batch."""
    source = datamodule or (loader if isinstance(loader, Instance) else model)
    call_hook(call, source, "prepare_data")
    call_hook(call, source, "setup", Const(stage))
    for (part, step), given in zip(_STAGES[stage], (loader, validation), strict=False):
        if batches := call_hook(call, source, f"{part}_dataloader") or given:
            call.run.flow.each(batches, partial(_run_step, call, model, step))
    network = network_of(model) if isinstance(model, Instance) else None
    if network and stage == "fit":
        note_callbacks(call, network, trainer.arguments.get("callbacks"))
    return Unknown()


def _run_step(call: Call, model: Value | None, step: str, batches: Value) -> Value:
    flow = call.run.flow
    batch = containers.element(flow, batches, call.node)
    flow.open_loops.append(batch)
    result = call_hook(call, model, step, batch, flag(None))
    if result is None:
        call.run.escape(batches)
    elif step == "training_step":
        loss = result.entries.get("loss") if isinstance(result, Dict) else result
        backward(call, as_data(call.run, loss))
    flow.open_loops.pop()
    return NONE
