"""The configs that one run reads, and the others that its program could be started with."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from imblint.core.record import record
from imblint.flow import settings
from imblint.flow.conditions import TRUTHY, Assumption
from imblint.flow.machine import Flow
from imblint.flow.site import Site
from imblint.flow.values import (
    NONE,
    Const,
    Either,
    Entries,
    Section,
    Seq,
    Text,
    Unknown,
    Value,
    flag,
    is_none,
)
from imblint.libraries import named
from imblint.sources import configs
from imblint.sources.configs import BadConfig, Format, Node
from imblint.sources.interpolation import GAP
from imblint.sources.locate import locate

_LONGEST_LIST = 200
"""A longer one is data."""
_SHARE_OF_KEYS = 0.6
"""Of a file's keys, the code has to name this share for the file to be one of its configs."""
_FEWEST_KEYS = 2


@record
class Offer:
    """A place where the command line chooses a config: `--config PATH`, or Hydra's `model=vit`."""

    site: Site
    slot: object
    """A string is the name of a flag, without which the program reads no config here."""
    default: Path | None
    others: Callable[[], list[Path]]
    """The project's files that fit. Ask once the run is over."""


class Configuration:
    def __init__(self, flow: Flow, chosen: dict[object, Path]) -> None:
        self.flow = flow
        self.chosen = chosen
        """The file that this run takes in an offer's slot, in place of its default."""
        self.offers: dict[object, Offer] = {}
        self.folder = ".", flow.entry
        """Hydra's config folder as it is written, and the file that names it."""
        self.stored: dict[str, Node] = {}
        """What the code put into Hydra's `ConfigStore`, by group and name."""
        self.unresolved: dict[Value, tuple[Node, object]] = {}
        """OmegaConf's configs before interpolation, and what each held when it was read."""
        self._names: dict[object, str] = {}
        self._flags: dict[tuple[str, tuple[str, ...], object], Value] = {}

    def command_line_flag(self, name: str, default: Value | None) -> Unknown:
        """Where this run is for one config, `--config` has its path."""
        made = flag(Const(self.chosen[name].as_posix()) if name in self.chosen else default)
        self._names[made] = name
        return made

    def gate(self) -> str | None:
        """The flag in `if args.config:` around the current statement, unset by default."""
        unset = (a.subject for a in reversed(self.flow.when) if a.by_default is False)
        flags = (s for s in unset if isinstance(s, Unknown) and s.default and is_none(s.default))
        return next((self._names[s] for s in flags if s in self._names), None)

    def find(self, written: str) -> Path | None:
        """The project's file for a path, in which `*` stands for a folder that is not known."""
        flow, (unknown, _, tail) = self.flow, written.rpartition("*")
        if unknown and not tail.startswith("/"):
            return None
        tail = tail.lstrip("/") if "*" in written else tail
        scripts = dict.fromkeys([flow.entry, flow.scope.module.path])
        found = (locate(tail, script, flow.workspace) for script in scripts)
        if path := next(filter(None, found), None):
            return path
        if not tail.endswith(configs.ALL_SUFFIXES):
            return None
        # A path of another machine, such as `/kaggle/working/repo/configs/base.yaml`.
        ending = "/".join(re.sub(r"^(\.*/)+", "", tail).split("/")[-2:])
        matches = self.matching(f"*/{ending}") if "/" in ending or "*" in written else []
        return matches[0] if len(matches) == 1 else None

    def matching(self, pattern: str) -> list[Path]:
        pattern = pattern.replace("[", "[[]")
        paths = self.flow.workspace.config_files(self.flow.entry)
        return [path for path in paths if fnmatchcase(path.as_posix(), pattern)]

    def read(self, path: Path, kind: Format) -> Node:
        """Raises `BadConfig`."""
        if not locate(str(path), self.flow.entry, self.flow.workspace):
            raise BadConfig(f"`{path.name}` lies outside the project")
        try:
            return configs.read(path, kind)
        except BadConfig as error:
            raise BadConfig(f"`{path.name}`: {error}") from None

    def fitting(self, paths: list[Path], kind: Format, read: Value | None = None) -> list[Path]:
        """Those whose keys the program names, best first. `read` has the keys that it asked for."""
        asked = {k for k in getattr(read, "children", None) or () if isinstance(k, str)}
        scored = []
        for path in paths:
            try:
                node = self.read(path, kind)
            except BadConfig:
                continue
            keys = configs.keys_in(path, kind)
            known, found = keys & self._words, {key for key in asked if node.get(key)}
            if len(asked) >= _FEWEST_KEYS:
                fits = len(found) >= max(len(asked) / 2, _FEWEST_KEYS)
            else:
                fits = found == asked and len(known) >= max(
                    len(keys) * _SHARE_OF_KEYS, _FEWEST_KEYS
                )
            if fits:
                is_usual = bool(named("configs", "usual", path.stem.lower()))
                scored.append((not is_usual, -len(known), path))
        return [path for *_, path in sorted(scored)]

    @cached_property
    def _words(self) -> set[str]:
        sources = (self.flow.workspace.source(path) for path in self.flow.parsed if path.suffix)
        cells = (cell for source in sources if source for cell in source.cells)
        return {word.lower() for cell in cells for word in re.findall(r"\w+", cell.code)}

    def value(self, node: Node) -> Value:
        """What the program gets for a config, or a part of one."""
        value = node.value
        if isinstance(value, dict):
            entries = Entries({key: self.value(item) for key, item in value.items()})
            rest = Unknown()
            rest.origin = node
            return self._switchable(node, Section(entries, [], rest), list(value.values()))
        if isinstance(value, list) and len(value) <= _LONGEST_LIST:
            items = [self.value(n) if _is_nested(n) else Const(n.value) for n in value]
            return self._switchable(node, self.flow.sequence(items), value)
        if isinstance(value, list) or value is ...:
            return flag(None)
        if isinstance(value, str) and GAP in value:
            return Text(tuple(None if p == GAP else p for p in re.split(f"({GAP})", value) if p))
        return self._setting(node, value)

    def _setting(self, node: Node, value: object) -> Value:
        """A file that is read twice has the same switches both times."""
        key = node.path, node.keys, value
        if key not in self._flags:
            self._flags[key] = settings.setting(value, node)
        return self._flags[key]

    def _switchable(self, node: Node, made: Section | Seq, items: list[Node]) -> Value:
        """`class_weights: [1, 9]` is a remedy behind a flag, just as `weighted: true` is."""
        by_class = isinstance(made, Seq) or all(str(key).isdecimal() for key in made.entries)
        numbers = items and all(isinstance(item.value, int | float) for item in items)
        if not (numbers and by_class and is_about_weights(node)):
            return made
        if isinstance(made, Section):
            made.entries.update({key: Const(item.value) for key, item in node.value.items()})
        on = Assumption(settings.as_flag(self._setting(node, True)), TRUTHY, True, True, True)
        return Either([((on,), made), ((on.negated(),), NONE)])


def is_about_weights(node: Node) -> bool:
    return bool(node.keys and named("configs", "weights", node.keys[-1].lower()))


def _is_nested(node: Node) -> bool:
    return isinstance(node.value, dict | list) or node.value is ... or GAP in str(node.value)
