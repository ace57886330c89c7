"""Callbacks that save a network while it trains, and loading what they saved."""

from __future__ import annotations

import re

from imblint.core.record import changed
from imblint.domain.call import Arg, Call
from imblint.domain.effects import load
from imblint.domain.effects.network import callback, network_of
from imblint.domain.saved_files import saved_at
from imblint.domain.values import Callback, Network
from imblint.flow import calls
from imblint.flow.domain import Invocation
from imblint.flow.text import concatenate, join_path, parts_of
from imblint.flow.values import Class, Const, Instance, Unknown, Value
from imblint.libraries import named

_FIELD = re.compile(r"\{[^{}]*\}")


def _pattern(path: Value, suffix: str) -> Value:
    """`"net-{epoch:02d}"` names a file for each epoch."""
    written = "".join("{}" if part is None else part for part in parts_of(path))
    first, *others = _FIELD.split(written)
    pieces: list[str | tuple[Value, str]] = [first]
    for text in others:
        pieces += [(Unknown(), ""), text]
    return concatenate([*pieces, suffix])


def saver(
    call: Call, *, monitor: Arg, path: Arg, folder: Arg = None, suffix: str = "", unnamed: str = ""
) -> Value:
    """`ModelCheckpoint(dirpath="saved", filename="best")`. `unnamed` is the default name."""
    if path or unnamed:
        path = path or Const(unnamed)
        path = _pattern(join_path([folder, path]) if folder else path, suffix)
    return callback(call, monitor=monitor, path=path)


def best_path(call: Call, saving: Callback) -> Value | None:
    """`checkpoint.best_model_path`."""
    return saving.saves_to


def restore(call: Call, cls: Class, *, path: Arg) -> Value | None:
    """`Task.load_from_checkpoint(path)`: the module that this run trained, or else a new one."""
    flow, trained = call.run.flow, cls.instance
    saved = saved_at(call, path)
    network = network_of(trained) if trained else None
    if trained and network and network.model.fits:
        module = changed(trained, attributes=flow.slots(), meaning=changed(network))
        module.attributes.update(trained.attributes)
    else:
        keywords = {key: value for key, value in call.keywords.items() if value is not path}
        module = calls.instantiate(flow, cls, Invocation(call.node, [], keywords, open=True))
        call.run.escape(module, models=False)  # its loss served the training that saved it
    if network := network_of(module):
        load.into(call, network, path=path or Const(None), state=saved)
        held = module.attributes.values() if isinstance(module, Instance) else ()
        inner = [networks for value in held if (networks := _networks(call, value))]
        # `task.net`; of several attributes, it is not known which one was trained.
        for one in inner[0] if len(inner) == 1 else ():
            load.into(call, one, path=path or Const(None), state=saved)
    return module


def _networks(call: Call, value: Value) -> list[Network]:
    """Each architecture that a setting may have picked. A loss of the user's own is none."""
    options = (option for _, option in call.run.flow.options(value))
    known = [network_of(one) if isinstance(one, Instance) else one for one in options]
    networks = [one for one in known if isinstance(one, Network) and not _is_loss(one)]
    return networks if len(networks) == len(known) else []


def _is_loss(network: Network) -> bool:
    return named("models", "base", network.model.name or "").get("of") == "loss"


def pretrained(call: Call, cls: Class, *, path: Arg, config: Arg) -> Value | None:
    """`Tagger.from_pretrained(path, weights=w)`: the user's class gets the unknown keywords."""
    if not cls.find("forward"):
        return None
    keywords = {name: given for name, given in call.keywords.items() if given not in (path, config)}
    arguments = [config or Unknown(), *call.args[1:]]
    module = calls.instantiate(call.run.flow, cls, Invocation(call.node, arguments, keywords))
    network, saved = network_of(module), saved_at(call, path)
    if network and (saved or not load.may_be_on_a_hub(path)):
        load.into(call, network, path=path or Const(None), state=saved)
    return module
