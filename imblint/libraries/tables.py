"""Read one table."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any, Literal

from imblint.core.record import record

FOLDER = Path(__file__).parent
SHARED = ("arrays", "models")
"""The tables of what many libraries have in common."""

Kind = Literal["ml", "data", "other"]


@record
class Header:
    """The keys above a table's first section."""

    imports: tuple[str, ...] = ()
    kind: Kind = "other"
    arrays: bool = False
    """It neither trains nor scores out of sight, and its `f(x)` means `x.f()`."""
    guessed: str | None = None
    """The type that data of unknown type may have in a file that imports this library."""
    framework: str | None = None
    """The library that its networks are built on."""
    conventional: dict[str, str] | None = None
    """What a name such as `np` means where nothing defines it."""
    known_by_name: bool = False
    """Its functions are recognised without an import, as after `%run`."""


@record
class Row:
    """`"sample(n, replace=False)" = { do = "draw.sample", size = "n" }`, for one of its names."""

    table: str
    section: str
    name: str
    signature: str
    options: dict[str, Any]

    @property
    def is_pattern(self) -> bool:
        return "*" in self.name

    @property
    def word(self) -> str:
        """What every name that matches holds: `Classifier` for `*Classifier`."""
        return max(self.name.rpartition(".")[2].rpartition("]")[2].split("*"), key=len)

    def matches(self, name: str, owner: str = "") -> bool:
        module, _, pattern = self.name.rpartition(".")
        # The plain tests spare compiling most patterns.
        if self.word not in name or max(module.split("*"), key=len) not in owner:
            return False
        return fnmatchcase(name, pattern) and (not module or fnmatchcase(owner, module))


Section = dict[str, Row]


@record
class Table:
    functions: dict[str, list[Row]]
    """By last name, since libraries export one function under several paths."""
    conventions: list[Row]
    methods: dict[str, Section]
    attributes: dict[str, Section]
    names: dict[str, Section]
    classes: dict[str, list[str]]
    """The real classes behind each type, against which the tests check its rows."""

    def rows(self) -> Iterator[Row]:
        """Those that name an effect."""
        yield from (row for rows in self.functions.values() for row in rows)
        yield from self.conventions
        for section in (*self.methods.values(), *self.attributes.values()):
            yield from section.values()


def read_header(path: Path) -> Header:
    return Header(**tomllib.loads(path.read_text("utf-8").partition("\n[")[0]))


@cache
def load(table: str) -> Table:
    return parse(table, (FOLDER / f"{table}.toml").read_text("utf-8"))


def parse(table: str, text: str) -> Table:
    found = tomllib.loads("".join(text.partition("\n[")[1:]))

    def sections(group: str) -> dict[str, Section]:
        return {name: _section(table, name, rows) for name, rows in found.pop(group, {}).items()}

    functions: dict[str, list[Row]] = {}
    for section in sections("functions").values():
        for name, row in section.items():
            functions.setdefault(name, []).append(row)
    conventions = [*_section(table, "conventions", found.pop("conventions", {})).values()]
    groups = sections("methods"), sections("attributes"), sections("names")
    made = Table(functions, conventions, *groups, found.pop("classes", {}))
    if found:
        raise ValueError(f"{table}.toml: unknown section [{next(iter(found))}]")
    return made


def _section(table: str, section: str, rows: dict[str, dict[str, Any]]) -> Section:
    found: Section = {}
    for key, options in rows.items():
        names, _, signature = key.removesuffix(")").partition("(")
        for name in names.split():
            if name in found:
                raise ValueError(f"{table}.toml: `{name}` has two rows in [{section}]")
            found[name] = Row(table, section, name, signature, options)
    return found
