"""Reading a config file, and the objects that wrap one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce
from pathlib import Path

from imblint.core.paths import shared_depth
from imblint.domain.call import Arg, Call
from imblint.domain.configuration import Offer
from imblint.domain.effects import load
from imblint.domain.saved_files import saved_at
from imblint.flow import containers, settings
from imblint.flow.calls import instantiate
from imblint.flow.domain import Invocation
from imblint.flow.text import CONTENT, pattern_of
from imblint.flow.values import (
    NONE,
    Class,
    Const,
    Dict,
    Either,
    Entries,
    Instance,
    Section,
    Setting,
    Unknown,
    Value,
    constant,
    flag,
    member,
)
from imblint.libraries import named
from imblint.sources import interpolation
from imblint.sources.configs import SUFFIXES, BadConfig, Format, Node


def file(call: Call, *, path: Arg, kind: Format, interpolates: bool = False) -> Value:
    """`yaml.safe_load(open("params.yaml"))`."""
    text = path if kind == "json" and isinstance(path, Unknown) and path.key == CONTENT else None
    if text and (saved := saved_at(call, text.parent)):
        return saved
    unseen = member(Unknown(), None)
    if kind == "json" and not text and call.run.flow.open_loops:
        return unseen  # a line of JSON Lines
    with reading(call, unseen):
        node = _node(call, path, kind, unseen)
        return (node and as_value(call, node, interpolates)) or unseen
    return unseen


def saved_or_file(call: Call, *, path: Arg) -> Value:
    """`json.load(file)`: what a script saved there, or else a config."""
    if saved := saved_at(call, path):
        return saved
    unseen = load.value(call, path=path)
    call.run.parsed.add(unseen)
    with suppress(BadConfig):  # It may well be data.
        node = _node(call, path, "json", unseen)
        return (node and _is_no_data(node) and as_value(call, node)) or unseen
    return unseen


def _is_no_data(node: Node) -> bool:
    """A config is a small mapping, and has no list of records or of examples."""
    if isinstance(node.value, list):
        return bool(node.keys) and len(node.value) <= 50 and not any(map(_is_table, node.value[9:]))
    if isinstance(node.value, dict):
        return len(node.value) <= 100 and all(map(_is_no_data, node.value.values()))
    return True


def _is_table(node: Node) -> bool:
    return isinstance(node.value, dict | list)


def _node(call: Call, path: Value | None, kind: Format, unseen: Value) -> Node | None:
    configuration = call.run.configuration
    if isinstance(path, Unknown) and path.key == CONTENT:
        path = path.parent
    written = pattern_of(path).replace("\\", "/")
    found = configuration.find(written)
    is_fixed = type(path) is Const
    if not (is_fixed and found):
        site, is_named = call.site(), written.strip("*")
        slot = (written,) if is_named else configuration.gate() or site.address
        others = partial(_others, call, written, found, kind, unseen)
        if is_fixed:
            others = partial(_samples, call, Path(written), kind)
        configuration.offers.setdefault(slot, Offer(site, slot, found, others))
        found = configuration.chosen.get(slot, found)
    return configuration.read(found, kind) if found else None


def _others(
    call: Call, written: str, default: Path | None, kind: Format, read: Value
) -> list[Path]:
    """The files beside the default. Without one, the nearest that have the keys which are read."""
    configuration, entry = call.run.configuration, call.run.flow.entry
    name = written.rpartition("/")[2]
    if default and default.parent != call.run.flow.workspace.root:
        pattern = f"{default.parent.as_posix()}/*"
    elif default or "*" not in name:  # A missing default may be meant to be copied into place.
        pattern = "*"
    else:
        pattern = "*" + written.lstrip("./")
    paths = [p for p in configuration.matching(pattern) if p.suffix in SUFFIXES[kind]]
    if kind != "yaml":  # Most such files are data, or are meant for other tools.
        root = call.run.flow.workspace.root
        paths = [p for p in paths if named("configs", "file", str(p.relative_to(root)).lower())]
    if default:
        return [p for p in paths if p != default and _is_like(call, p, default, kind)]
    tail = "/".join(written.lower().split("/")[-2:])  # `configs/first.yaml` is a config too
    if "*" not in name and not named("configs", "file", tail):
        return []
    fitting = (configuration.fitting(near, kind, read) for near in _nearest_first(paths, entry))
    paths = next(filter(None, fitting), [])
    # `run_dir / "config.yaml"` is the copy that a training left, so any one config will do.
    return paths[:1] if "*" in written and "*" not in name else paths


def _nearest_first(paths: list[Path], script: Path) -> list[list[Path]]:
    """In groups, by the innermost folder that they share with the script."""
    by_depth = defaultdict(list)
    for path in paths:
        by_depth[shared_depth(str(script), str(path))].append(path)
    return [by_depth[depth] for depth in sorted(by_depth, reverse=True)]


def _samples(call: Call, missing: Path, kind: Format) -> list[Path]:
    """`sample_config.ini`, where the program reads `config.ini` and that is not there."""
    if kind == "json" and not named("configs", "file", missing.name):
        return []
    paths = call.run.configuration.matching(f"*{missing.stem}*{missing.suffix}")
    paths = [path for path in paths if path.suffix in SUFFIXES[kind] and missing.stem in path.stem]
    return [path for path in paths if named("configs", "sample", path.stem.lower())][:1]


def _is_like(call: Call, path: Path, default: Path, kind: Format) -> bool:
    try:
        one, other = (call.run.configuration.read(p, kind).value for p in (path, default))
    except BadConfig:
        return False
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return False
    return 2 * len(one.keys() & other.keys()) > max(len(one), len(other))


@contextmanager
def reading(call: Call, unseen: Unknown) -> Iterator[None]:
    """Record a gap about `unseen`, which stands in for a config that cannot be found or used."""
    advice = "keep the config in the project, and give its path as a default"
    call.run.gap(call.site(), "config", "the config file was not found", advice, about=unseen)
    try:
        yield
    except BadConfig as error:
        call.run.gap(call.site(), "config", f"the config is not read: {error}", "mend the config")
        del call.run.leads[unseen]


def as_value(call: Call, node: Node, interpolates: bool = False) -> Value | None:
    """None for a config that is no mapping. Raises `BadConfig`."""
    if not isinstance(node.value, dict):
        return None
    made = call.run.configuration.value(interpolation.resolved(node) if interpolates else node)
    if interpolates:
        call.run.configuration.unresolved[made] = node, _contents(made)
    return made


def _contents(value: Value) -> object:
    """Equal as long as the code has not changed the config."""
    return {k: _contents(v) for k, v in value.entries.items()} if isinstance(value, Dict) else value


def wrap(call: Call, *, source: Arg) -> Value:
    """`ConfigBox(content)`, `EasyDict(lr=0.1)` or `OmegaConf.to_container(cfg)`."""
    given = fields_of(source) if call.args and source else containers.new_dict(call.keywords)
    return _as_section(given) if isinstance(given, Dict) else given


def fields(call: Call, settings: Value) -> Value:
    """`dataclasses.asdict(settings)` or `settings.model_dump()`."""
    return fields_of(settings)


def validated(call: Call, cls: Class, *, source: Arg) -> Value | None:
    """`Settings.model_validate(content)`."""
    if not isinstance(source, Dict):
        return None
    given = Invocation(call.node, [], dict(source.entries), bool(source.others))
    return instantiate(call.run.flow, cls, given)


def _as_section(value: Value | None) -> Section:
    if isinstance(value, Section):
        return value
    made = Section(Entries(), [], Unknown())
    if isinstance(value, Dict):
        made.others = list(value.others)
        for key, item in value.entries.items():
            is_plain = type(item) is Dict and all(isinstance(name, str) for name in item.entries)
            made.entries[key] = _as_section(item) if is_plain else item
    return made


def merge(call: Call) -> Value:
    """`OmegaConf.merge(base, experiment, OmegaConf.from_cli())`."""
    given = [fields_of(value) for value in call.args]
    layers = [value for value in given if isinstance(value, Dict)]
    if not layers or any(isinstance(value, Either) for value in given):
        return member(Unknown(), None)
    kept = [call.run.configuration.unresolved.get(layer) for layer in layers]
    nodes = [k[0] for k, layer in zip(kept, layers, strict=True) if k and k[1] == _contents(layer)]
    if len(nodes) == len(layers):  # An interpolation sees the later layers too.
        with suppress(BadConfig):
            return as_value(call, reduce(interpolation.merged, nodes), True) or Unknown()
    result = _as_section(None)
    for layer in layers:
        _overlay(call, result, layer)
    return result


def fields_of(value: Value, depth: int = 4) -> Value:
    """A dataclass as a dict. Its class stands for its defaults."""
    if not isinstance(value, Instance | Class) or not depth:
        return value
    cls = value.cls if isinstance(value, Instance) else value
    held = {name: value.attributes.get(name) or cls.find(name) for name in cls.fields()}
    if not held:
        return value
    return containers.new_dict({k: fields_of(v or flag(None), depth - 1) for k, v in held.items()})


def _overlay(call: Call, target: Dict, layer: Dict) -> None:
    for key, value in list(layer.entries.items()):
        if isinstance(value, Dict) and value is not layer:
            old, inner = target.entries.get(key), _as_section(None)
            for part in (old, value):
                if isinstance(part, Dict):
                    _overlay(call, inner, part)
            value = inner
        elif type(value) is Const:
            value = settings.setting(value.value)
        call.run.flow.write(target.entries, key, value)


def empty(call: Call) -> Value:
    """`configparser.ConfigParser()`."""
    return _as_section(None)


def read_into(call: Call, config: Section, *, path: Arg, kind: Format) -> Value:
    """`parser.read("train.ini")` or `cfg.merge_from_file(args.config)`."""
    _overlay(call, config, Dict(Entries(config.entries), []))  # Its defaults are settings now.
    loaded = file(call, path=path, kind=kind)
    if isinstance(loaded, Dict):
        _overlay(call, config, loaded)
    else:
        _forget(call, config)
    return NONE


def _forget(call: Call, config: Dict) -> None:
    """A file that was not found may have set any key."""
    for key, value in list(config.entries.items()):
        if isinstance(value, Dict):
            _forget(call, value)
        else:
            call.run.flow.write(config.entries, key, settings.as_flag(value))


def select(call: Call, config: Value, *, key: Arg, default: Arg) -> Value | None:
    """`OmegaConf.select(cfg, "loss.weight", default=None)`."""
    if not isinstance(dotted := constant(key), str):
        return None
    for name in dotted.split("."):
        if isinstance(config, Section) and name not in config.entries:
            return settings.absent(config, name, default or NONE)
        config = containers.get_item(call.run.flow, config, Const(name), call.node)
    return config


def option(call: Call, config: Section, *, fallback: Arg, converts: str) -> Value:
    """`parser.getboolean("train", "smote")`, or `parser["train"].getfloat("weight")`."""
    found: Value = config
    for name in map(constant, call.args[:2]):
        if isinstance(found, Section):
            inner = found.entries.get(name) or found.entries.get(str(name).lower())
            found = inner or settings.absent(found, name, fallback)
    if not isinstance(found, Setting) or not isinstance(found.value, str):
        return found
    if converts == "bool":
        return settings.derived(found, found.value.lower() in ("1", "yes", "true", "on"))
    try:
        return settings.derived(found, float(found.value)) if converts == "number" else found
    except ValueError:
        return found.flag
