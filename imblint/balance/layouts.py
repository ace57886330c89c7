"""What the arguments of pandas', polars' and NumPy's text readers say about a file's layout."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

T = TypeVar("T")
D = TypeVar("D")
Column = str | int

WHITESPACE = r"\s+"
# Other patterns are the user's own regular expressions, which may take any time to match.
_PLAIN_PATTERN = re.compile(r"(?:\\s\*)?(?:[,;: \t]|\\[t|])++\+?(?:\\s[*+])?")
PANDAS_MISSING = (
    *("NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
)


class Unfollowed(Exception):
    """The call or the file does something that could change the rows in an unknown way."""


@dataclass(frozen=True)
class Layout:
    separator: str
    """One character, `WHITESPACE`, or a regular expression."""
    encoding: str = "utf-8"
    encoding_errors: str = "strict"
    compression: str | None = "infer"
    quote: str | None = None
    escape: str | None = None
    skip_initial_space: bool = False
    comment: str | None = None
    comment_ends_any_line: bool = True
    skip_first: int = 0
    skip_rows: frozenset[int] = frozenset()
    header: int | None = None
    """The header's position among the rows that are neither skipped nor blank."""
    names: tuple[Column, ...] | None = None
    max_rows: int | None = None
    selected: tuple[Column, ...] | None = None
    selected_in_file_order: bool = True
    index: tuple[Column, ...] | None = ()
    """None if leading fields that the header does not name become the index."""
    long_rows: Literal["error", "skip", "cut"] = "error"
    short_rows_allowed: bool = True
    missing: tuple[object, ...] = ()
    missing_by_column: Mapping[object, tuple[object, ...]] = field(default_factory=dict)
    decimal: str = "."
    text_labels: Literal["keep", "missing", "error"] = "keep"


class Options:
    """A call's keyword arguments. Each is taken once, so that those left over are known."""

    def __init__(self, given: Mapping[str, object]) -> None:
        self._left = dict(given)

    def raw(self, name: str, default: object = None) -> object:
        return self._left.pop(name, default)

    def take(self, name: str, kind: type[T], default: D) -> T | D:
        value = self.raw(name)
        if value is None:
            return default
        if not isinstance(value, kind):
            raise Unfollowed(name)
        return value

    def text_or_none(self, name: str, default: str) -> str | None:
        """For an option to which `None` means off, not the default."""
        return self.take(name, str, None) if name in self._left else default

    def items(self, name: str) -> tuple[Column, ...] | None:
        return _columns(self.raw(name))

    def finish(self, harmless: str) -> None:
        for name, value in self._left.items():
            if value is not None and name not in harmless.split():
                raise Unfollowed(name)


def as_tuple(value: object) -> tuple[object, ...]:
    """An option that takes one value or several."""
    if value is None:
        return ()
    items = tuple(value) if isinstance(value, list | tuple | set | frozenset | range) else (value,)
    if not all(isinstance(item, str | int | float) for item in items):
        raise Unfollowed
    return items


def _columns(value: object) -> tuple[Column, ...] | None:
    if value is None:
        return None
    return tuple(item if isinstance(item, int) else str(item) for item in as_tuple(value))


def layout_of(reader: str, given: Mapping[str, object]) -> Layout:
    options = Options(given)
    match reader:
        case "read_csv" | "read_table":
            return _pandas(options, "," if reader == "read_csv" else "\t")
        case "polars.read_csv":
            return _polars(options)
        case "loadtxt" | "genfromtxt":
            return _numpy(options, strict=reader == "loadtxt")
    raise Unfollowed(reader)


def _pandas(options: Options, default_separator: str) -> Layout:
    names = options.items("names")
    header = options.raw("header", "infer")
    if header == "infer":
        header = 0 if names is None else None
    if not (header is None or type(header) is int):
        raise Unfollowed("header")
    skipped = options.raw("skiprows", 0)
    index = options.raw("index_col")
    selected = options.items("usecols")
    skips_bad_lines = options.take("on_bad_lines", str, "error") != "error"
    skips_bad_lines |= not options.take("error_bad_lines", bool, True)
    quote = options.take("quotechar", str, '"')
    missing = options.raw("na_values")
    defaults = PANDAS_MISSING if options.take("keep_default_na", bool, True) else ()
    if not options.take("na_filter", bool, True):
        missing, defaults = None, ()
    by_column = missing if isinstance(missing, dict) else {}
    layout = Layout(
        separator=_pandas_separator(options, default_separator),
        encoding=options.take("encoding", str, "utf-8"),
        encoding_errors=options.take("encoding_errors", str, "strict"),
        compression=options.text_or_none("compression", "infer"),
        quote=None if options.take("quoting", int, 0) == csv.QUOTE_NONE else quote,
        escape=options.take("escapechar", str, None),
        skip_initial_space=options.take("skipinitialspace", bool, False),
        comment=options.take("comment", str, None),
        skip_first=skipped if isinstance(skipped, int) else 0,
        skip_rows=frozenset(
            () if isinstance(skipped, int) else (int(str(row)) for row in as_tuple(skipped))
        ),
        header=header,
        names=names,
        max_rows=options.take("nrows", int, None),
        selected=selected,
        index=() if index is False else _columns(index),
        long_rows="cut" if selected or index is False else "skip" if skips_bad_lines else "error",
        missing=defaults + (() if isinstance(missing, dict) else as_tuple(missing)),
        missing_by_column={name: as_tuple(by_column[name]) for name in as_tuple([*by_column])},
        decimal=options.take("decimal", str, "."),
    )
    if not options.take("skip_blank_lines", bool, True):
        raise Unfollowed("skip_blank_lines")
    options.finish(
        harmless="dtype dtype_backend engine low_memory memory_map float_precision thousands "
        "parse_dates date_format date_parser dayfirst infer_datetime_format cache_dates "
        "warn_bad_lines verbose"
    )
    return layout


def _pandas_separator(options: Options, default: str) -> str:
    written = options.text_or_none("sep", default)
    separator = options.take("delimiter", str, written)
    if options.take("delim_whitespace", bool, False) or separator == WHITESPACE:
        return WHITESPACE
    if separator is None or not (len(separator) == 1 or _PLAIN_PATTERN.fullmatch(separator)):
        raise Unfollowed("sep")
    return separator


def _polars(options: Options) -> Layout:
    encoding = options.take("encoding", str, "utf8")
    has_header = options.take("has_header", bool, True)
    layout = Layout(
        separator=_character(options.take("separator", str, ",")),
        encoding=encoding.removesuffix("-lossy"),
        encoding_errors="replace" if encoding.endswith("-lossy") else "strict",
        quote=options.text_or_none("quote_char", '"'),
        comment=options.take("comment_prefix", str, None),
        comment_ends_any_line=False,
        skip_first=options.take("skip_rows", int, 0),
        header=0 if has_header else None,
        names=options.items("new_columns"),
        max_rows=options.take("n_rows", int, None),
        long_rows="cut" if options.take("truncate_ragged_lines", bool, False) else "error",
        missing=as_tuple(options.raw("null_values")),
    )
    if layout.comment and layout.skip_first:
        raise Unfollowed("skip_rows")  # polars does not count comment lines among them
    options.finish(
        harmless="dtypes schema_overrides infer_schema infer_schema_length try_parse_dates "
        "low_memory rechunk n_threads batch_size"
    )
    return layout


def _numpy(options: Options, strict: bool) -> Layout:
    delimiter = options.take("delimiter", str, None)
    dtype = options.raw("dtype", "float")
    is_numeric = isinstance(dtype, str) and dtype.startswith(("float", "int"))
    if not (strict or is_numeric or dtype in (None, "str", "object")):
        raise Unfollowed("dtype")  # decides whether a header is a class or a missing value
    layout = Layout(
        separator=WHITESPACE if delimiter is None else _character(delimiter),
        encoding=options.take("encoding", str, "utf-8"),
        quote=options.take("quotechar", str, None),
        comment=options.text_or_none("comments", "#"),
        skip_first=options.take("skiprows" if strict else "skip_header", int, 0),
        max_rows=options.take("max_rows", int, None),
        selected=(selected := options.items("usecols")),
        selected_in_file_order=False,
        long_rows="cut" if selected else "error",
        short_rows_allowed=bool(selected),
        missing=("nan", "NaN"),
        text_labels="keep" if not is_numeric else "error" if strict else "missing",
    )
    options.finish(harmless="ndmin autostrip")
    return layout


def _character(separator: str) -> str:
    if len(separator) != 1:
        raise Unfollowed("separator")
    return separator
