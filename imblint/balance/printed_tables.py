"""Counts printed a class to a line: pandas series and frames, polars frames, reports."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from imblint.balance.printed import Printed, listing
from imblint.facts.counts import MAX_CLASSES, number_in

_MAX_LINE = 400
_SERIES_FOOTER = re.compile(r"( *+)(?:Name: (.+), )?dtype: (?:[uU]?[iI]nt|[fF]loat|object|str)")
_GAP = re.compile(r" {2,}")
_COUNT_NAMES = frozenset({"count", "counts", "size", "len", "n", "frequency", "freq"})
_SHARE_NAMES = frozenset({"proportion", "percent", "percentage", "share"})
_FIGURE_NAMES = _COUNT_NAMES | _SHARE_NAMES
_REPORT_COLUMNS = (
    ["precision", "recall", "f1-score", "support"],
    ["pre", "rec", "spe", "f1", "geo", "iba", "sup"],
)
_REPORT_TOTALS = frozenset({"accuracy", "macro avg", "weighted avg", "avg / total", "micro avg"})


def tables(lines: Sequence[str]) -> Iterator[tuple[int, Printed]]:
    """Each table, with the index of one of its lines."""
    lines = [line[-_MAX_LINE:] for line in lines]
    for at, line in enumerate(lines):
        if "dtype: " in line:
            reader = _series
        elif line.endswith(("support", "sup")):
            reader = _report
        elif line.startswith("╞"):
            reader = _polars_frame
        elif line.startswith("  ") and line.strip(" ."):
            reader = _pandas_frame
        else:
            continue
        for printed in reader(lines, at):
            yield at, printed


def _cells(line: str) -> list[str]:
    return _GAP.split(line.strip())


def _is_series_row(line: str) -> bool:
    label, gap, figure = line.rpartition("   ")
    figure = figure.removesuffix("%").strip()
    is_figure = number_in(figure) is not None or figure in ("..", "...", "NaN")
    return bool(gap and is_figure and (label.strip() or figure.startswith(".")))


def _series(lines: Sequence[str], at: int) -> Iterator[Printed]:
    """Read upwards from the footer: pandas pads every row to one width."""
    footer = _SERIES_FOOTER.match(lines[at])
    if footer is None or "Length: " in lines[at] or at == 0:
        return
    width = len(lines[at - 1]) - len(footer[1])
    rows: list[list[str]] = []
    above = at - 1
    while above >= 0 and len(lines[above]) >= width and _is_series_row(lines[above][-width:]):
        line = lines[above]
        rows.append(_cells(line[-width:]))
        above -= 1
        if len(line) != len(lines[at - 1]) or line[:-width].strip():
            # Other text shares the first row's line, so no index name stands above it.
            above = -1
    # More cells mean an index of several levels.
    if all(len(row) == 2 for row in rows):
        name = _series_name(lines[above] if above >= 0 else "", footer[2])
        # Figures by column, such as missing values, have no name; an absent class has no row.
        if name is None and any(n == "0" for _, n in rows):
            return
        yield from listing("series", name, ((label, n) for label, n in reversed(rows)))


def _series_name(line_above: str, footer_name: str | None) -> str | None:
    """The index's name, which stands above the rows, where a title may stand as well."""
    heading = line_above.rpartition(": ")[2].strip().lstrip("([")
    is_name = re.fullmatch(r"\w(?:[^=,:]*[\w)?])?", heading) and "dtype" not in line_above
    if footer_name is None or footer_name in _FIGURE_NAMES:
        return heading if is_name else None
    # `groupby(key)[other].count()` names `other` in the footer; old `value_counts` has no heading.
    return heading if is_name and " " not in line_above.strip() else footer_name


def _pandas_frame(lines: Sequence[str], at: int) -> Iterator[Printed]:
    if lines[at].endswith("  "):  # the last columns of a frame too wide for one block
        return
    columns = _cells(lines[at])
    body: list[str] = []
    for below in range(at + 1, len(lines)):
        line = lines[below]
        if line.startswith("  ") or not line.strip() or (body and len(line) != len(body[0])):
            break
        body.append(line)
    after = lines[at + len(body) + 1 : at + len(body) + 3]
    if len(body) < 2 or any(line.startswith("  ") and line.strip() for line in after[:1]):
        return
    rows = [_cells(line) for line in body]
    index_name = rows.pop(0)[0] if len(rows[0]) == 1 else None
    if columns[-1] == "\\":
        columns.pop()
    if any(len(row) != len(columns) + 1 for row in rows):
        return
    figures = [n for n, name in enumerate(columns, 1) if name.lower() in _FIGURE_NAMES]
    if index_name is None and len(columns) > 1 and figures[:1] != [1]:
        # After `reset_index` the classes are the first column.
        if columns[0] == "index" and len(columns) == 2:
            yield from listing("series", columns[1], ((row[1], row[2]) for row in rows))
        elif figures[:1] == [2] or columns[1:] == ["0"]:
            yield from listing("series", columns[0], ((row[1], row[2]) for row in rows))
    elif figures or len(columns) == 1:
        name = index_name or (None if figures else columns[0])
        column = figures[0] if figures else 1
        yield from listing("series", name, ((row[0], row[column]) for row in rows))
    else:
        yield from _group_sizes(index_name, rows)


def _group_sizes(name: str | None, rows: list[list[str]]) -> Iterator[Printed]:
    """`groupby(key).count()` repeats a group's size in each column that has no gaps."""
    sizes = []
    for label, *cells in rows:
        figures = [cell for cell in cells if cell != "..."]
        if not figures or not all(figure.isdecimal() for figure in figures):
            return
        size = max(figures, key=int)
        if figures.count(size) * 2 <= len(figures):
            return
        sizes.append((label, size))
    yield from listing("series", name, sizes)


def _polars_frame(lines: Sequence[str], at: int) -> Iterator[Printed]:
    def cells(line: str) -> list[str]:
        return [cell.strip() for cell in line.strip("│").split("┆")]

    columns = cells(lines[at - 3]) if at >= 3 else []
    if len(columns) != 2 or columns[1] not in _FIGURE_NAMES:
        return
    rows: list[tuple[str, str]] = []
    for below in range(at + 1, len(lines)):
        if lines[below].startswith("└"):
            yield from listing("series", columns[0], rows)
        row = cells(lines[below])
        if not lines[below].startswith("│") or len(row) != 2:
            return
        rows.append((row[0], row[1].replace("_", "")))


def _report(lines: Sequence[str], at: int) -> Iterator[Printed]:
    heading = lines[at].split()
    width = next((len(c) for c in _REPORT_COLUMNS if heading[-len(c) :] == c), None)
    if width is None:
        return
    rows: list[tuple[str, str]] = []
    for line in lines[at + 1 : at + MAX_CLASSES + 4]:
        if not line.strip():
            continue
        label, *figures = line.strip().rsplit(maxsplit=width)
        if label in _REPORT_TOTALS:
            # Micro precision and recall differ only for a subset of the classes, or multi-label.
            if label != "micro avg" or len(set(figures[:2])) == 1:
                yield from listing("report", None, rows)
            return
        if len(figures) != width or number_in(figures[0]) is None:
            return
        rows.append((label, figures[-1]))
