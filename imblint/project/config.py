"""`[tool.imblint]`: finding it, checking it, and letting flags override it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, get_args

from imblint.core import catalog
from imblint.core.errors import UsageError, did_you_mean
from imblint.core.findings import Severity
from imblint.core.problems import GAP_CODE, RUN_PROBLEMS, UNCHECKED_CODE
from imblint.core.settings import Balance, FunctionRole, Settings
from imblint.sources.patterns import Patterns

KEYS = (
    "select",
    "ignore",
    "exclude",
    "per-file-ignores",
    "fail-on",
    "strict",
    "baseline",
    "read-data",
    "skew-ratio",
    "balance",
    "targets",
    "functions",
)


@dataclass(frozen=True, slots=True)
class Options:
    """What flags say. Each outranks the config file."""

    select: Sequence[str] | None = None
    """Codes, prefixes or names. Replaces the file's `select` and `ignore`."""
    ignore: Sequence[str] = ()
    config_file: Path | None = None
    fail_on: Severity | None = None
    baseline: Path | None = None
    use_baseline: bool = True
    """False reports what a baseline would hide, as writing one needs."""
    read_data: bool = True
    cache: bool = True
    jobs: int | None = None
    """The most worker processes; None for one a core."""
    force_exclude: bool = False
    strict: bool = False
    """Report each gap as a warning."""


@dataclass(frozen=True, slots=True)
class Config:
    """The configuration in force for a folder, flags included."""

    root: Path
    """The folder that patterns are relative to."""
    selected: frozenset[str]
    fail_on: Severity = "warning"
    baseline: Path | None = None
    """Absolute."""
    settings: Settings = field(default_factory=Settings)
    exclude: Patterns = field(default_factory=lambda: Patterns("", ()))
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...] = ()

    def selected_for(self, path: str) -> frozenset[str]:
        """The codes that are reported in the file at an absolute path."""
        ignored = (codes for patterns, codes in self.per_file_ignores if patterns.cover(path))
        return self.selected.difference(*ignored)


class Configs:
    """Finds the config in force for each folder: the nearest one, never merged with its parents."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._by_folder: dict[str, Config] = {}
        self._table_in = cache(self._read_table)
        table = _read_named(options.config_file) if options.config_file else {}
        self._fallback = _build(table, options.config_file, Path.cwd(), options)

    def at(self, folder: str) -> Config:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder)
        return self._by_folder[folder]

    def starts_at(self, folder: str) -> bool:
        """Whether the folder has a config of its own. A broken one fails only its own files."""
        try:
            return self._table_in(folder) is not None
        except UsageError:
            return True

    def _read_table(self, folder: str) -> Mapping[str, Any] | None:
        file = os.path.join(folder, "pyproject.toml")
        return None if self._options.config_file else _read_nearby(file)

    def _find(self, folder: str) -> Config:
        if (table := self._table_in(folder)) is not None:
            return _build(table, Path(folder, "pyproject.toml"), Path(folder), self._options)
        parent = os.path.dirname(folder)
        return self._fallback if parent == folder else self.at(parent)


def codes_by_name() -> dict[str, str]:
    return {rule.name: rule.code for rule in catalog.rules().values()} | {
        name: code for code, name in RUN_PROBLEMS.items()
    }


def resolve_codes(selectors: Iterable[str]) -> frozenset[str]:
    """The codes that codes, prefixes, names or `ALL` stand for. Raises `UsageError`."""
    by_name = codes_by_name()
    codes = set()
    for selector in map(str.strip, selectors):
        prefix = "IMB" if selector.upper() == "ALL" else selector.upper()
        matching = {
            code
            for name, code in by_name.items()
            if name == selector.lower() or (prefix.startswith("IMB") and code.startswith(prefix))
        }
        if not matching:
            raise UsageError(f"unknown rule `{selector}`{nearest_rule(selector)}")
        codes |= matching
    return frozenset(codes)


def nearest_rule(selector: str) -> str:
    """The end of a message about an unknown rule."""
    by_name = codes_by_name()
    number = "".join(filter(str.isdigit, selector)).lstrip("0").zfill(3)
    if f"IMB{number}" in by_name.values():
        return did_you_mean(f"IMB{number}", by_name.values())
    nearest = did_you_mean(selector, [*by_name, *by_name.values()])
    return nearest or "; `imblint explain` lists the rules"


def _read_nearby(file: str) -> Mapping[str, Any] | None:
    """A broken `pyproject.toml` that does not mention imblint is no concern of ours."""
    if not os.path.isfile(file):
        return None
    text = _read_text(Path(file))
    return _tool_table(_parse(text, file), file) if "imblint" in text else None


def _read_named(file: Path) -> Mapping[str, Any]:
    """A file given by `--config` may also hold the keys at its top level."""
    document = _parse(_read_text(file), file)
    if (table := _tool_table(document, file)) is not None:
        return table
    if file.name == "pyproject.toml":
        raise UsageError(f"{file} has no [tool.imblint] table")
    return document


def _read_text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise UsageError(f"cannot read config {file}: {error.strerror}") from None


def _parse(text: str, file: str | Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None


def _tool_table(document: Mapping[str, Any], file: str | Path) -> Mapping[str, Any] | None:
    match document:
        case {"tool": {"imblint": dict(table)}}:
            return table
        case {"tool": {"imblint": _}}:
            raise UsageError(f"{file}: `tool.imblint` must be a table")
    return None


def _build(table: Mapping[str, Any], file: Path | None, root: Path, options: Options) -> Config:
    try:
        for key in table.keys() - KEYS:
            known = did_you_mean(key, KEYS) or f"; the keys are {', '.join(KEYS)}"
            raise UsageError(f"unknown key `{key}`{known}")
        strict = _typed(table, "strict", False, "true or false") or options.strict
        select, ignore = _strings(table, "select", ["ALL"]), _strings(table, "ignore")
        selected = _selection(select, ignore, strict)
        fail_on = _choice("fail-on", table.get("fail-on", "warning"), Severity)
        baseline = _typed(table, "baseline", "", "a path")
        exclude = Patterns(str(root), map(_pattern, _strings(table, "exclude")))
        per_file = _typed(table, "per-file-ignores", {}, "a table of patterns and their rules")
        per_file_ignores = tuple(
            (Patterns(str(root), [_pattern(key)]), resolve_codes(_strings(per_file, key)))
            for key in per_file
        )
        settings = _settings(table, options)
    except UsageError as error:
        raise UsageError(f"{file}: {error}") from None

    if options.select is not None:
        selected = _selection(options.select, (), strict)
    baseline_file = options.baseline or (file.parent / baseline if file and baseline else None)
    return Config(
        root=root,
        selected=selected - resolve_codes(options.ignore),
        fail_on=options.fail_on or fail_on,
        baseline=baseline_file and Path(os.path.abspath(baseline_file)),
        settings=settings,
        exclude=exclude,
        per_file_ignores=per_file_ignores,
    )


def _selection(select: Sequence[str], ignore: Iterable[str], strict: bool) -> frozenset[str]:
    """Code that was not checked is reported whichever rules are selected; gaps only on request."""
    gaps = {GAP_CODE}
    codes = resolve_codes(select) | UNCHECKED_CODE
    is_asked = strict or any(resolve_codes([selector]) == gaps for selector in select)
    return (codes | gaps if is_asked else codes - gaps) - resolve_codes(ignore)


def _pattern(text: str) -> str:
    return text[1:] if text.startswith("./") else text


def _settings(table: Mapping[str, Any], options: Options) -> Settings:
    defaults = Settings()
    ratio = table.get("skew-ratio", defaults.skew_ratio)
    if type(ratio) not in (int, float) or not 1 < ratio < 1e9:
        raise UsageError(f"`skew-ratio` must be a number above 1, not {ratio!r}")
    targets = _flatten(_typed(table, "targets", {}, "a table"))
    functions = _flatten(_typed(table, "functions", {}, "a table"))
    return Settings(
        read_data=_typed(table, "read-data", True, "true or false") and options.read_data,
        skew_ratio=float(ratio),
        balance=_choice("balance", table.get("balance", defaults.balance), Balance),
        targets={key: _target(key, value) for key, value in targets.items()},
        functions={
            name: _choice(f"functions.{name}", role, FunctionRole)
            for name, role in functions.items()
        },
    )


def _flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads an unquoted `utils.rebalance` as nested tables."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_nested = isinstance(value, dict) and not all(type(v) is int for v in value.values())
        flat |= _flatten(value, f"{prefix}{key}.") if is_nested else {prefix + key: value}
    return flat


def _target(key: str, value: object) -> Any:
    if isinstance(value, str):
        return _choice(f"targets.{key}", value, Balance)
    if isinstance(value, list) and len(value) > 1 and all(type(n) is int and n > 0 for n in value):
        return tuple(value)
    raise UsageError(
        f'`targets.{key}` must be "skewed", "balanced" or the rows of each class, '
        f"like [9900, 100], not {value!r}"
    )


def _choice(key: str, value: object, literal_type: object) -> Any:
    choices = get_args(literal_type)
    if value not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        nearest = did_you_mean(str(value), choices)
        raise UsageError(f"`{key}` must be one of {listed}, not {value!r}{nearest}")
    return value


def _typed(table: Mapping[str, Any], key: str, default: object, description: str) -> Any:
    value = table.get(key, default)
    if type(value) is not type(default):
        raise UsageError(f"`{key}` must be {description}, not {value!r}")
    return value


def _strings(table: Mapping[str, Any], key: str, default: Sequence[str] = ()) -> list[str]:
    values: list[str] = _typed(table, key, list(default), "a list of strings")
    if not all(isinstance(value, str) for value in values):
        raise UsageError(f"`{key}` must be a list of strings, not {values!r}")
    return values
