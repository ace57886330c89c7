"""Tally one column of an Excel sheet or of JSON records, as pandas reads them."""

from __future__ import annotations

import io
import json
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

from imblint.balance.delimited import MAX_ROWS, open_unpacked
from imblint.balance.layouts import PANDAS_MISSING, Column, Options, Unfollowed, as_tuple
from imblint.facts.counts import MAX_CLASSES, label_of

MAX_SHEET_BYTES = 20 * 2**20
"""Of a workbook, unpacked. Its cells take far longer to read than text does."""


def _tally(values: Iterable[object]) -> Iterable[tuple[object, int]]:
    tally: Counter[object] = Counter()
    for number, value in enumerate(values):
        if number > MAX_ROWS:
            raise Unfollowed("rows")
        if isinstance(value, list | dict) or len(tally) > MAX_CLASSES:
            raise Unfollowed("too many values")
        if value is not None and value == value:  # NaN is missing
            tally[value] += 1
    return tally.items()


def json_column(path: Path, options: Options, column: Column) -> Iterable[tuple[object, int]]:
    """`pd.read_json(path, lines=True)`, or a file with one list of records."""
    by_line, limit = options.take("lines", bool, False), options.take("nrows", int, None)
    encoding = options.take("encoding", str, "utf-8")
    if options.take("orient", str, "records") != "records" or isinstance(column, int):
        raise Unfollowed("the layout of the records")
    compression = options.text_or_none("compression", "infer")
    options.finish(harmless="engine dtype_backend convert_dates precise_float")
    with io.TextIOWrapper(open_unpacked(path, compression), encoding) as file:
        try:
            lines = (json.loads(line) for line in file if line.strip())
            records = islice(lines, limit) if by_line else json.load(file)
            tally = _tally(_field(record, column) for record in records)
        except (json.JSONDecodeError, TypeError) as error:
            raise OSError from error
    if not tally:
        raise ValueError(column)
    return tally


def _field(record: object, name: str) -> object:
    if not isinstance(record, dict):
        raise Unfollowed("the layout of the records")
    return record.get(name)


def excel_column(path: Path, options: Options, column: Column) -> Iterable[tuple[object, int]]:
    """`pd.read_excel(path, sheet_name="claims", header=1)`."""
    sheet, header = options.raw("sheet_name", 0), options.raw("header", 0)
    skipped, limit = options.take("skiprows", int, 0), options.take("nrows", int, None)
    missing = {"", *map(label_of, PANDAS_MISSING + as_tuple(options.raw("na_values")))}
    options.finish(harmless="engine" + " index_col" * isinstance(column, str))
    if not isinstance(sheet, int | str) or type(header) is not int:
        raise Unfollowed("sheet_name or header")
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise Unfollowed("only .xlsx is read")
    with warnings.catch_warnings(action="ignore"):  # about styles
        rows = islice(_sheet_rows(path, sheet), skipped + header, None)
        names = next(rows, [])
        position = names.index(column) if isinstance(column, str) else range(len(names))[column]
        tally = _tally(_cell(row, position, names, column) for row in islice(rows, limit))
    return [(value, count) for value, count in tally if label_of(value) not in missing]


def _cell(row: list[object], position: int, names: list[object], column: Column) -> object:
    if isinstance(column, int) and column < 0 and len(row) > len(names):
        raise Unfollowed("cells beyond the header")
    return row[position] if position < len(row) else None


def _sheet_rows(path: Path, sheet: int | str) -> Iterator[list[object]]:
    """Each row up to its last filled cell. An error such as `#DIV/0!` is a missing value."""
    import openpyxl

    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_SHEET_BYTES:
            raise Unfollowed("size")
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            cells = book[sheet] if isinstance(sheet, str) else book.worksheets[sheet]
            cells.reset_dimensions()  # Some programs write wrong ones.
            for row in cells.iter_rows():
                values = [None if cell.data_type == "e" else cell.value for cell in row]
                while values and values[-1] is None:
                    values.pop()
                yield values
        except (SyntaxError, TypeError, AttributeError) as error:  # its XML is broken
            raise OSError from error
