"""Lightning's command line, which builds a module, its data and a trainer from a config."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from imblint.core.record import changed
from imblint.domain.call import Arg, Call
from imblint.domain.configuration import Offer
from imblint.domain.drivers.lightning import Stage, loops
from imblint.domain.values import LibraryObject
from imblint.flow import calls, settings
from imblint.flow.domain import Invocation
from imblint.flow.reflection import dotted_name
from imblint.flow.values import (
    NONE,
    Class,
    Function,
    Instance,
    Section,
    Seq,
    Unknown,
    Value,
    constant,
)
from imblint.sources.configs import BadConfig, Node


def start(call: Call, *, model: Arg, datamodule: Arg, run: Arg) -> Value | None:
    """`LightningCLI(Task, Data)` builds both from `--config`, and may run any stage."""
    config = _config(call, model)
    module = _part(call, model, config.get("model"))
    if not isinstance(module, Instance):
        return None
    data = _part(call, datamodule, config.get("data"))
    if data is None and not module.cls.find("train_dataloader"):
        data = Unknown()  # a second `--config` names it
    options = config.get("trainer")
    listed = options.entries.get("callbacks") if isinstance(options, Section) else None
    given = {"callbacks": _built(call, listed) if listed else Unknown()}
    trainer = changed(LibraryObject(given), library_type="lightning.Trainer")
    stages: tuple[Stage, ...] = ("fit", "test") if call.constant(run, True) else ()
    for stage in stages:
        loops(
            call, trainer, model=module, loader=None, validation=None, datamodule=data, stage=stage
        )
    return LibraryObject({"trainer": trainer, "model": module, "datamodule": data or NONE})


def _config(call: Call, model: Arg) -> dict[object, Value]:
    configuration, site = call.run.configuration, call.site()
    offer = Offer(site, site.address, None, lambda: list(_fitting(call, model)))
    configuration.offers.setdefault(offer.slot, offer)
    path = configuration.chosen.get(offer.slot)
    found = configuration.value(_of_training(call, path)) if path else None
    return found.entries if isinstance(found, Section) else {}


def _of_training(call: Call, path: Path) -> Node:
    node = call.run.configuration.read(path, "yaml")
    return node.get("fit") or node


def _fitting(call: Call, model: Arg) -> Iterator[Path]:
    """The configs whose `model` names a class, or else only parameters of the given one."""
    constructor = model.find("__init__") if isinstance(model, Class) else None
    taken = constructor.definition.parameters if isinstance(constructor, Function) else ()
    for path in call.run.configuration.matching("*.y*ml"):
        with suppress(BadConfig):
            section = _of_training(call, path).get("model")
            keys = set(section.value) if section and isinstance(section.value, dict) else set()
            if "class_path" in keys or (keys and keys <= {one.name for one in taken}):
                yield path


def _part(call: Call, given: Arg, section: Value | None) -> Value | None:
    if isinstance(section, Section) and "class_path" in section.entries:
        return _built(call, section)
    return _made(call, given, section) if isinstance(given, Class) else None


def _made(call: Call, cls: Value, arguments: Value | None) -> Value:
    """Linked arguments and the command line may give a class of the user's more."""
    entries = arguments.entries if isinstance(arguments, Section) else {}
    keywords = {str(name): _built(call, value) for name, value in entries.items()}
    return calls.call(
        call.run.flow, cls, Invocation(call.node, [], keywords, isinstance(cls, Class))
    )


def _built(call: Call, value: Value) -> Value:
    """`{class_path: torch.nn.NLLLoss, init_args: {...}}`, also in a list."""
    flow = call.run.flow
    if isinstance(value, Seq) and any(isinstance(item, Section) for item in value.items):
        return flow.sequence([_built(call, item) for item in value.items])
    path = value.entries.get("class_path") if isinstance(value, Section) else None
    if not (isinstance(value, Section) and isinstance(name := constant(path), str)):
        return value
    make = partial(_made, call, dotted_name(flow, name), value.entries.get("init_args"))
    return flow.choose([(settings.as_configured(path), make)])
