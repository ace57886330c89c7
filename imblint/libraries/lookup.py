"""Find the row for a name. A table is read only when one of its names is asked for."""

from __future__ import annotations

from functools import cache
from typing import Any

from imblint.libraries.tables import FOLDER, Header, Kind, Row, load, read_header


@cache
def headers() -> dict[str, Header]:
    paths = sorted(path for path in FOLDER.iterdir() if path.suffix == ".toml")
    return {path.stem: read_header(path) for path in paths}


@cache
def _tables_by_import() -> dict[str, str]:
    return {name: table for table, header in headers().items() for name in header.imports}


def table_of(dotted: str) -> str | None:
    """`keras` for `tensorflow.keras.Model`."""
    return _tables_by_import().get(dotted.partition(".")[0])


def imports_of(kind: Kind) -> frozenset[str]:
    """The top-level import names of all libraries of one kind."""
    return frozenset(name for h in headers().values() if h.kind == kind for name in h.imports)


@cache
def function_rows(dotted: str, table: str | None = None) -> tuple[Row, ...]:
    """The function's own row, then each convention that its name follows."""
    table = table or table_of(dotted)
    if table is None:
        return ()
    owner, _, name = dotted.rpartition(".")
    parent = owner.rpartition(".")[2]
    listed = load(table).functions.get(name, [])
    # Of `torch.load` and `torch.hub.load` the nearer wins. A class's row fits only that class.
    own = [row for row in listed if row.section.rpartition(".")[2] == parent]
    own += [row for row in listed if row.section.rpartition(".")[2][0].islower()]
    return (*own[:1], *(row for row in load(table).conventions if row.matches(name, owner)))


def method_row(type_name: str, name: str) -> Row | None:
    """`type_name` is a table and one of its types: `polars.DataFrame`."""
    table, _, section = type_name.partition(".")
    return load(table).methods.get(section, {}).get(name)


def attribute_row(type_name: str, name: str) -> Row | None:
    table, _, section = type_name.partition(".")
    return load(table).attributes.get(section, {}).get(name)


@cache
def named(table: str, group: str, name: str) -> dict[str, Any]:
    """What a string means to a library, such as `scoring="f1"`; empty if it is not listed."""
    rows = load(table).names[group]
    patterns = (row for row in rows.values() if row.is_pattern and row.matches(name))
    row = rows.get(name) or next(patterns, None)
    return row.options if row else {}


def setting(dotted: str, key: str) -> Any:
    """One option of a function's row, or None: `setting("sklearn.LinearSVC", "scores")`."""
    return next((row.options.get(key) for row in function_rows(dotted)), None)
