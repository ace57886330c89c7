"""Tally one column of a delimited text file."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import lzma
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from imblint.balance.layouts import WHITESPACE, Column, Layout, Unfollowed
from imblint.facts.counts import MAX_CLASSES, label_of, number_in

MAX_BYTES = 200 * 2**20
"""Of the file, and of its contents if it is compressed."""
MAX_ROWS = 2_000_000

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}


def rows_by_value(path: Path, layout: Layout, column: Column) -> Iterator[tuple[str, int]]:
    with io.TextIOWrapper(
        open_unpacked(path, layout.compression), layout.encoding, layout.encoding_errors
    ) as file:
        rows = _rows(chain([file.readline().removeprefix("\ufeff")], file), layout)
        header = None if layout.header is None else next(islice(rows, layout.header, None), [])
        first = next(rows, [])
        names = _names(layout, header, len(first))
        position, width = _field(layout, names, len(first), column)
        rows = chain([first], rows)
        if layout.long_rows == "skip":
            rows = (row for row in rows if len(row) <= width)
        tally = _tally(islice(rows, layout.max_rows), layout, position, width)
    own_missing = layout.missing_by_column.get(names[position - width], ())
    missing = {"", *map(label_of, layout.missing + own_missing)}
    for text, count in tally.items():
        label = label_of(text.replace(layout.decimal, "."))
        is_number = number_in(label) is not None
        label = label if is_number else label_of(text)
        if label in missing:
            continue
        if is_number or layout.text_labels == "keep":
            yield label, count
        elif layout.text_labels == "error":
            raise Unfollowed("text among numbers")


def open_unpacked(path: Path, compression: str | None) -> IO[bytes]:
    if path.stat().st_size > MAX_BYTES or ".tar" in path.suffixes:
        raise Unfollowed("file")
    if compression == "infer":
        compression = _COMPRESSIONS.get(path.suffix.lower())
    if compression is None:
        return path.open("rb")
    if compression == "zip":
        with ZipFile(path) as archive:
            (member,) = archive.infolist()
            if member.file_size > MAX_BYTES:
                raise Unfollowed("size")
            return archive.open(member)
    with {"gzip": gzip, "bz2": bz2, "xz": lzma}[compression].open(path) as packed:
        contents = packed.read(MAX_BYTES + 1)
    if len(contents) > MAX_BYTES:
        raise Unfollowed("size")
    return io.BytesIO(contents)


def _rows(lines: Iterable[str], layout: Layout) -> Iterator[list[str]]:
    """The fields of each row that is neither skipped nor blank."""
    if layout.comment:
        lines = (_uncommented(line, layout.comment, layout) for line in lines)
    is_blank = True
    for number, row in enumerate(_split(chain(lines, ["\n"]), layout)):
        if number > MAX_ROWS:
            raise Unfollowed("rows")
        is_blank = len(row) < 2 and not "".join(row).strip()
        if not (is_blank or number < layout.skip_first or number in layout.skip_rows):
            yield row
    if not is_blank:
        raise Unfollowed("an open quote swallowed the blank line added at the end")


def _uncommented(line: str, comment: str, layout: Layout) -> str:
    kept, found, _ = line.partition(comment)
    if not found or (kept and not layout.comment_ends_any_line):
        return line
    if layout.quote and kept.count(layout.quote) % 2:
        raise Unfollowed("a comment mark inside quotes")
    return kept + "\n"


def _split(lines: Iterable[str], layout: Layout) -> Iterable[list[str]]:
    separator = layout.separator
    if separator == WHITESPACE:
        lines = (" ".join(line.split()) for line in lines)
        separator = " "
    elif len(separator) > 1:
        return (re.split(separator, line.strip()) for line in lines)
    if len(layout.quote or '"') != 1 or len(layout.escape or "\\") != 1:
        raise Unfollowed("quoting")
    return csv.reader(
        lines,
        delimiter=separator,
        quotechar=layout.quote or None,
        quoting=csv.QUOTE_MINIMAL if layout.quote else csv.QUOTE_NONE,
        escapechar=layout.escape or None,
        skipinitialspace=layout.skip_initial_space,
    )


def _names(layout: Layout, header: list[str] | None, first_width: int) -> Sequence[Column]:
    if layout.names is not None:
        if header is not None and len(header) != len(layout.names):
            raise Unfollowed("names")
        return layout.names
    if header is None:
        return range(first_width)
    return [name or f"Unnamed: {position}" for position, name in enumerate(header)]


def _field(
    layout: Layout, names: Sequence[Column], first_width: int, column: Column
) -> tuple[int, int]:
    """Where the frame's `column` stands in a row, and how many fields a row has."""

    def find(wanted: Column, among: Sequence[int]) -> int:
        if isinstance(wanted, int):
            return among[wanted]
        return among[[str(names[position]) for position in among].index(wanted)]

    unnamed = max(0, first_width - len(names))
    if unnamed and (layout.selected or layout.index):
        raise Unfollowed("more fields than names")
    frame = list(range(len(names)))
    if layout.selected is not None:
        frame = [find(wanted, frame) for wanted in layout.selected]
        if layout.selected_in_file_order:
            frame = sorted(set(frame))
    index = {find(wanted, frame) for wanted in layout.index or ()}
    position = find(column, [position for position in frame if position not in index])
    leading = unnamed if layout.index is None else 0
    return leading + position, leading + len(names)


def _tally(rows: Iterable[list[str]], layout: Layout, position: int, width: int) -> dict[str, int]:
    tally: dict[str, int] = {}
    for row in rows:
        if len(row) != width:
            allowed = layout.long_rows == "cut" if len(row) > width else layout.short_rows_allowed
            if not allowed:
                raise Unfollowed("a row of another length")
            if len(row) <= position:
                continue
        value = row[position]
        if value in tally:
            tally[value] += 1
        elif len(tally) > 2 * MAX_CLASSES:  # one class may be spelled in several ways
            raise Unfollowed("too many values")
        else:
            tally[value] = 1
    return tally
