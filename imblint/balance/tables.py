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
from imblint.core.paths import stamp
from imblint.facts.counts import MAX_CLASSES, Counts, tallied

MAX_PARQUET_ROWS = 20_000_000

_UNREADABLE = (
    Unfollowed,
    OSError,
    EOFError,
    ValueError,  # also text that is not in the given encoding
    LookupError,  # an encoding or a column that does not exist
    RuntimeError,  # an archive that is encrypted, or packed by an unknown method
    csv.Error,
    zlib.error,
    lzma.LZMAError,
    BadZipFile,
)
_MOST_KEPT = 256
_counted: dict[object, tuple[list[int] | None, Counts | None]] = {}
"""Each answer, with the stamp that its file had."""


def column_counts(
    path: Path, reader: str, options: Mapping[str, object], column: str | int
) -> Counts | None:
    """Rows of each class in `column`, a name or a position; missing labels are left out.

    `reader` is `read_csv`, `read_table`, `read_parquet`, `polars.read_csv`, `loadtxt` or
    `genfromtxt`, and `options` its keyword arguments, with `...` for a value that is not known.
    None whenever the answer could differ from that call's.
    """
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
) -> Counts | None:
    try:
        if not path.is_file():
            return None
        if reader == "read_parquet":
            return _parquet_counts(path, Options(options), column)
        return tallied(rows_by_value(path, layout_of(reader, options), column))
    except _UNREADABLE:
        return None


def _parquet_counts(path: Path, options: Options, column: str | int) -> Counts | None:
    selected = options.items("columns")
    options.finish(harmless="engine dtype_backend use_nullable_dtypes memory_map use_pyarrow")
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        return None
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            schema = file.schema_arrow
            index = (schema.pandas_metadata or {}).get("index_columns", ())
            names = [name for name in selected or schema.names if name not in index]
            name = names[column if isinstance(column, int) else names.index(column)]
            if file.metadata.num_rows > MAX_PARQUET_ROWS:
                return None
            tally = file.read(columns=[str(name)]).column(0).drop_null().value_counts()
    except pyarrow.ArrowException:
        return None
    if len(tally) > MAX_CLASSES + 1:
        return None
    pairs = ((item["values"], item["counts"]) for item in tally.to_pylist())
    return tallied((value, rows) for value, rows in pairs if value == value)  # NaN is missing
