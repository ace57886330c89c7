"""Class counts of one column of a data file, read as the checked code reads it."""

from __future__ import annotations

import csv
import lzma
import zlib
from collections.abc import Mapping
from pathlib import Path
from zipfile import BadZipFile

from imblint.balance.delimited import rows_by_value
from imblint.balance.layouts import Options, Unfollowed, layout_of
from imblint.balance.records import excel_column, json_column
from imblint.core.paths import stamp
from imblint.facts.counts import MAX_CLASSES, Counts, tallied

MAX_PARQUET_ROWS = 20_000_000

_RECORDS = {"read_excel": excel_column, "read_json": json_column}
_UNREADABLE = (
    OSError,
    EOFError,
    LookupError,  # an encoding that does not exist
    RuntimeError,  # an archive that is encrypted, or packed by an unknown method
    csv.Error,
    zlib.error,
    lzma.LZMAError,
    BadZipFile,
)
_BROKEN = "the file could not be opened or parsed"
_NO_COLUMN = "read as this call reads it, the file has no such column"
_NO_CLASSES = "the values of that column are not classes"
_TOO_LARGE = "the file is too large, or a tar archive"
_LIMITS = dict.fromkeys(("file", "size", "rows"), _TOO_LARGE) | {"too many values": _NO_CLASSES}
_MOST_KEPT = 256
_counted: dict[object, tuple[list[int] | None, Counts | str]] = {}
"""Each answer, with the stamp that its file had."""


def column_counts(
    path: Path, reader: str, options: Mapping[str, object], column: str | int
) -> Counts | None:
    """Rows of each class in `column`, a name or a position; missing labels are left out.

    `reader` is `read_csv`, `read_table`, `read_parquet`, `read_excel`, `read_json`,
    `polars.read_csv`, `loadtxt` or `genfromtxt`, and `options` its keyword arguments, with `...`
    for a value that is not known. None whenever the answer could differ from that call's.
    """
    found = counts_or_reason(path, reader, options, column)
    return None if isinstance(found, str) else found


def counts_or_reason(
    path: Path, reader: str, options: Mapping[str, object], column: str | int
) -> Counts | str:
    # An editor asks again at each keystroke.
    question = path, reader, repr(options), column
    now = stamp(str(path))
    if question not in _counted or _counted[question][0] != now:
        if len(_counted) >= _MOST_KEPT:
            del _counted[next(iter(_counted))]
        _counted[question] = now, _count(path, reader, options, column)
    return _counted[question][1]


def _count(
    path: Path, reader: str, options: Mapping[str, object], column: str | int
) -> Counts | str:
    try:
        if not path.is_file():
            return "the path is not that of a file"
        if reader == "read_parquet":
            return _parquet_counts(path, Options(options), column)
        if reader in _RECORDS:
            return tallied(_RECORDS[reader](path, Options(options), column)) or _NO_CLASSES
        return tallied(rows_by_value(path, layout_of(reader, options), column)) or _NO_CLASSES
    except Unfollowed as error:
        what = "".join(error.args)
        unlike = f"imblint cannot read the file as this call does ({what or 'an argument'})"
        return _LIMITS.get(what, unlike)
    except ImportError:
        return "reading Excel needs `pip install imblint[excel]`"
    except UnicodeError:
        return "the file is not in the encoding that it is read with"
    except (ValueError, IndexError):
        return _NO_COLUMN
    except _UNREADABLE:
        return _BROKEN


def _parquet_counts(path: Path, options: Options, column: str | int) -> Counts | str:
    selected = options.items("columns")
    options.finish(harmless="engine dtype_backend use_nullable_dtypes memory_map use_pyarrow")
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        return "reading Parquet needs pyarrow"
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            schema = file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", ())
            names = [name for name in selected or schema.names if name not in index]
            name = names[column if isinstance(column, int) else names.index(column)]
            if file.metadata.num_rows > MAX_PARQUET_ROWS:
                return _TOO_LARGE
            tally = file.read(columns=[str(name)]).column(0).drop_null().value_counts()
    except pyarrow.ArrowException:
        return _BROKEN
    if len(tally) > MAX_CLASSES + 1:
        return _NO_CLASSES
    pairs = ((item["values"], item["counts"]) for item in tally.to_pylist())
    present = ((value, rows) for value, rows in pairs if value == value)  # NaN is missing
    return tallied(present) or _NO_CLASSES
