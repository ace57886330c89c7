"""Lightning, which runs the hooks of a module and its callbacks over the loaders."""

from __future__ import annotations

from functools import partial
from typing import Literal

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.drivers.hooks import call_hook, logged_kind, own_and_other
from imblint.domain.effects.fit import backward
from imblint.domain.effects.network import network_of, note_callbacks
from imblint.domain.saved_files import save
from imblint.domain.values import Callback, LibraryObject, Network
from imblint.facts.events import ACCURACY
from imblint.flow import calls, containers
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Instance,
    Seq,
    Unknown,
    Value,
    contents,
    flag,
    is_none,
)

Stage = Literal["fit", "validate", "test", "predict"]

_SPELLINGS = {
    "train": ("train", "training"),
    "validation": ("val", "validation"),
    "test": ("test", "test"),
    "predict": ("predict", "predict"),
}
"""Each loop's name in `val_dataloader` and in `validation_step`."""


class _Session:
    """One call of `fit`, `validate`, `test` or `predict`."""

    def __init__(self, call: Call, trainer: LibraryObject, model: Value, source: Value) -> None:
        self.call, self.trainer, self.model, self.source = call, trainer, model, source
        self.callbacks, self.built_in = own_and_other(trainer.arguments.get("callbacks"))

    def notify(self, hook: str, *args: Value) -> None:
        for callback in self.callbacks:
            call_hook(self.call, callback, hook, self.trainer, self.model, *args)
        call_hook(self.call, self.model, hook, *args)

    def loop(self, name: str, given: Value | None) -> Value:
        """One epoch. Gives the list of what the steps return."""
        call, (part, step) = self.call, _SPELLINGS[name]
        batches = given or call_hook(call, self.source, f"{part}_dataloader")
        if batches is None and isinstance(self.source, Instance):
            return Seq([])
        self.notify(f"on_{name}_start")
        self.notify(f"on_{name}_epoch_start")
        output = call.run.flow.each(batches or Unknown(), partial(self._step, name))
        outputs = call.run.flow.sequence([output], exact=False)
        call_hook(call, self.model, f"{step}_epoch_end", outputs)
        self.notify(f"on_{name}_epoch_end")
        self.notify(f"on_{name}_end")
        return outputs

    def _step(self, name: str, batches: Value) -> Value:
        call, flow, step = self.call, self.call.run.flow, f"{_SPELLINGS[name][1]}_step"
        if isinstance(batches, Seq) and batches.exact and batches.items and name != "train":
            return flow.any_of([self._step(name, one) for one in batches.items])
        batch, number = containers.element(flow, batches, call.node), flag(None)
        flow.open_loops.append(batch)
        output = call_hook(call, self.model, step, batch, number, flag(Const(0)))
        if output is None and name == "predict":
            output = calls.call_with(flow, self.model, call.node, batch)
        if output is None:
            call.run.escape(batches)
        else:
            output = call_hook(call, self.model, f"{step}_end", output) or output
            if name == "train":
                flow.each(output, self._learn)
            self.notify(f"on_{name}_batch_end", output, batch, number, flag(Const(0)))
        flow.open_loops.pop()
        return output or Unknown()

    def _learn(self, output: Value) -> Value:
        if isinstance(output, Dict):
            return self.call.run.flow.each(output.entries.get("loss") or Unknown(), self._learn)
        # A step that calls `manual_backward` returns nothing.
        return NONE if is_none(output) else backward(self.call, as_data(self.call.run, output))

    def keep_best(self, network: Network) -> None:
        """A callback monitors whatever the module logs under that name."""
        for one in self.built_in:
            if isinstance(one, Callback):
                if kind := logged_kind(self.model, one.monitor):
                    one = changed(one, monitor="accuracy" if kind == ACCURACY else "")
                if one.saves_to:
                    _save(self.call, one.saves_to, network)
                one = changed(one, saves_to=None)
            note_callbacks(self.call, network, one)


def loops(
    call: Call,
    trainer: LibraryObject,
    *,
    model: Arg,
    loader: Arg,
    validation: Arg,
    datamodule: Arg,
    stage: Stage,
) -> Value:
    """`trainer.fit(module, loader)` calls `training_step` with each batch, and the other hooks."""
    flow, known = call.run.flow, trainer.arguments
    if isinstance(loader, Instance) and loader.cls.find("train_dataloader"):
        datamodule, loader = loader, None
    model = model or known.get("lightning_module") or Unknown()
    source = datamodule or (None if loader else known.get("datamodule")) or model
    flow.write(known, "lightning_module", model)
    if datamodule:
        flow.write(known, "datamodule", datamodule)
    for owner in dict.fromkeys((source, model)):
        if isinstance(owner, Instance):
            flow.write(owner.attributes, "trainer", trainer)
        call_hook(call, owner, "prepare_data")
        call_hook(call, owner, "setup", Const(stage))
    session = _Session(call, trainer, model, source)
    if stage != "fit":
        outputs = session.loop("validation" if stage == "validate" else stage, loader)
        return outputs if stage == "predict" else Unknown()
    session.notify("on_fit_start")
    earlier = len(call.run.facts.fits)
    session.loop("train", loader)
    network = network_of(model) if isinstance(model, Instance) else None
    trained = [fit.model for fit in call.run.facts.fits[earlier:] if fit.model.site]
    if network and trained and not network.model.fits:
        call.run.overwrite(network, model=trained[0])  # the step called `self.net`, not `self`
    session.loop("validation", validation)
    session.notify("on_fit_end")
    if network:
        session.keep_best(network)
    return Unknown()


def _save(call: Call, path: Value | None, network: Network) -> Value:
    return save(call, path, containers.new_dict({"state_dict": network}))


def save_checkpoint(call: Call, trainer: LibraryObject, *, path: Arg) -> Value:
    """`trainer.save_checkpoint(path)`."""
    for module in contents(trainer.arguments.get("lightning_module") or NONE):
        if isinstance(module, Instance) and (network := network_of(module)):
            _save(call, path, network)
    return NONE


def checkpoint_callback(call: Call, trainer: LibraryObject) -> Value | None:
    """`trainer.checkpoint_callback`."""
    given = contents(trainer.arguments.get("callbacks") or NONE)
    return next((one for one in given if isinstance(one, Callback) and one.saves_to), None)
