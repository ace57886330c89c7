"""Hydra: the config that it composes, and the objects that it builds from one."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from imblint.domain.call import Arg, Call
from imblint.domain.configuration import Offer
from imblint.domain.drivers.config import as_value, fields_of, reading
from imblint.flow import calls, containers, settings
from imblint.flow.domain import Invocation
from imblint.flow.reflection import dotted_name
from imblint.flow.text import parts_of, spelled
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Partial,
    Section,
    Seq,
    Unknown,
    Value,
    constant,
    member,
)
from imblint.libraries import named
from imblint.sources.composition import Composition
from imblint.sources.configs import Node
from imblint.sources.locate import locate

_OWN_KEYS = ("_target_", "_partial_", "_recursive_", "_convert_", "_args_")
_MOST_NESTED = 6


def main(call: Call, *, config_path: Arg, config_name: Arg) -> Value:
    """`@hydra.main(config_path="conf", config_name="train")` gives the first parameter."""
    initialize(call, config_path=config_path)
    return containers.pair(compose(call, config_name=config_name, overrides=None))


def initialize(call: Call, *, config_path: Arg) -> Value:
    """`hydra.initialize(config_path="conf")`: the folder is relative to the calling file."""
    parts = parts_of(config_path) if config_path else (".",)
    written = (parts[-1] or "").lstrip("/" if None in parts else "")
    call.run.configuration.folder = written or ".", call.run.flow.scope.module.path
    return Unknown()


def compose(call: Call, *, config_name: Arg, overrides: Arg) -> Value:
    """`hydra.compose("train", overrides=["loss=focal"])`."""
    unseen, (written, script) = member(Unknown(), None), call.run.configuration.folder
    name = str(constant(config_name)).removesuffix(".yaml")
    with reading(call, unseen):
        if config_name is None and overrides is None:
            return _named_at_start(call, script.parent / written) or unseen
        default = locate(f"{written}/{name}.yaml", script, call.run.flow.workspace)
        folder = default and default.parents[name.count("/")]
        if folder is None and name in call.run.configuration.stored:
            folder = script.parent / written
        node = folder and _composed(call, folder, name, overrides)
        return (node and as_value(call, node, interpolates=True)) or unseen
    return unseen


def _named_at_start(call: Call, folder: Path) -> Value | None:
    """A program without a config of its own is given one with `--config-name`."""
    configuration, folder = call.run.configuration, Path(os.path.normpath(folder))

    def others() -> list[Path]:
        found = configuration.matching(f"{folder.as_posix()}/*.yaml")
        paths = [path for path in found if path.parent == folder]
        return configuration.fitting(paths, "yaml") or paths

    configuration.offers.setdefault(folder, Offer(call.site(), folder, None, others))
    chosen = configuration.chosen.get(folder)
    node = chosen and Composition(partial(_load, call, folder), {}).config(chosen.name)
    return as_value(call, node, interpolates=True) if node else None


def _composed(call: Call, folder: Path, name: str, overrides: Arg) -> Node | None:
    configuration, default = call.run.configuration, folder / f"{name}.yaml"
    written = overrides.items if isinstance(overrides, Seq) else []
    given = dict(text.lstrip("+").partition("=")[::2] for text in map(spelled, written) if text)
    if not all(_load(call, folder, f"{group}/{option}") for group, option in given.items()):
        return None  # The code overrides single values.
    chosen = {group: [option] for group, option in given.items()}
    if (other := configuration.chosen.get(default)) and other.parent == folder:
        name = other.name
    elif other:
        chosen[other.parent.relative_to(folder).as_posix()] = [other.stem]
    composition = Composition(partial(_load, call, folder), chosen)
    node = composition.config(name)
    if not given:
        others = partial(_others, call, folder, default, composition.groups)
        configuration.offers.setdefault(default, Offer(call.site(), default, default, others))
    return node


def _load(call: Call, folder: Path, name: str) -> Node | None:
    flow = call.run.flow
    path = locate(str(folder / f"{name.removesuffix('.yaml')}.yaml"), flow.entry, flow.workspace)
    configuration = call.run.configuration
    return configuration.read(path, "yaml") if path else configuration.stored.get(name)


def store(call: Call, *, name: Arg, node: Arg, group: Arg) -> Value:
    """`ConfigStore.instance().store("train", Settings)` serves where no file has that name."""
    key = "/".join(filter(None, map(spelled, (group, name))))
    path = str(call.run.flow.scope.module.path)
    if node:
        call.run.configuration.stored[key] = _as_node(node, Node(None, path), _MOST_NESTED)
    return NONE


def _as_node(value: Value, place: Node, depth: int) -> Node:
    known = fields_of(value, depth=1)
    known = known.default or known if isinstance(known, Unknown) else known
    if depth and isinstance(known, Seq) and known.exact:
        return place.holding([_as_node(item, place, depth - 1) for item in known.items])
    if depth and isinstance(known, Dict):
        inside = {key: place._replace(keys=(*place.keys, str(key))) for key in known.entries}
        return place.holding(
            {key: _as_node(known.entries[key], at, depth - 1) for key, at in inside.items()}
        )
    return place.holding(known.value if isinstance(known, Const) else ...)


def _others(call: Call, folder: Path, default: Path, groups: dict[str, list[str]]) -> list[Path]:
    """Each other option of a group, each experiment, and each other config for this program."""
    configuration, options, whole = call.run.configuration, [], []
    for path in configuration.matching(f"{folder.as_posix()}/*.yaml"):
        group = path.parent.relative_to(folder).as_posix()
        if path.parent == folder:
            whole += [path] if path != default else []
        elif group in groups or named("hydra", "experiments", group):
            taken = {option.removesuffix(".yaml") for option in groups.get(group, ())}
            options += [] if path.stem in taken or named("hydra", "tools", group) else [path]
    return options + configuration.fitting(whole, "yaml")


def instantiate(call: Call, *, config: Arg) -> Value | None:
    """`hydra.utils.instantiate(cfg.loss, weight=weights)`."""
    if not isinstance(config, Dict):
        return None
    keywords = {name: value for name, value in call.keywords.items() if value is not config}
    return _built(call, config, call.args[1:], keywords, call.open)


def _built(
    call: Call, config: Dict, args: list[Value], keywords: dict[str, Value], is_open: bool = False
) -> Value:
    flow, given = call.run.flow, {**config.entries, **keywords}
    target = given.get("_target_")

    def build() -> Value:
        named = {name: value for name, value in given.items() if name not in _OWN_KEYS}
        if constant(given.get("_recursive_")) is not False:
            named = {name: _inner(call, value) for name, value in named.items()}
        if target is None:
            return Section(containers.new_dict(named).entries, [], Unknown())
        listed = _inner(call, given.get("_args_") or Seq([]))
        positional = args or (listed.items if isinstance(listed, Seq) else [])
        callee = dotted_name(flow, name) if isinstance(name := constant(target), str) else Unknown()
        if constant(given.get("_partial_")):
            return Partial(callee, positional, named)
        is_partly_seen = is_open or bool(config.others)
        return calls.call(flow, callee, Invocation(call.node, positional, named, is_partly_seen))

    return flow.choose([(settings.as_configured(target), build)])


def _inner(call: Call, value: Value) -> Value:
    if isinstance(value, Section) and _has_target(value):
        return _built(call, value, [], {})
    if isinstance(value, Seq) and _has_target(value):
        return call.run.flow.sequence([_inner(call, item) for item in value.items])
    return value


def _has_target(value: Value, depth: int = 8) -> bool:
    if isinstance(value, Section) and "_target_" in value.entries:
        return True
    items = value.values() if isinstance(value, Section) else getattr(value, "items", ())
    return depth > 0 and any(_has_target(item, depth - 1) for item in items)


def located(call: Call, *, path: Arg) -> Value | None:
    """`hydra.utils.get_class("torch.nn.NLLLoss")`."""
    return dotted_name(call.run.flow, name) if isinstance(name := constant(path), str) else None
