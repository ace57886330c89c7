"""From a file, or what stands in for it, to a `Source` that is safe to parse."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from imblint.core.findings import Finding, Span
from imblint.core.problems import over_limit, unreadable
from imblint.sources.exports import mask_script
from imblint.sources.limits import MAX_CODE_LENGTH, MAX_DEPTH, first_too_deep
from imblint.sources.magics import mask_cell
from imblint.sources.notebooks import python_cells, read_without_images
from imblint.sources.source import Cell, CellText, Source

Content = str | bytes | tuple[CellText, ...]
"""A file's text, its bytes, or a notebook's Python cells in the order in which they run."""


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_content(path: str) -> bytes:
    """The bytes that a result can depend on. Raises `OSError`."""
    with open(path, "rb", buffering=-1 if is_notebook(path) else 0) as file:
        return read_without_images(file) if is_notebook(path) else file.read()


def as_bytes(content: Content) -> bytes:
    """Something to hash and to search."""
    if isinstance(content, tuple):
        return json.dumps(content).encode()
    return content if isinstance(content, bytes) else content.encode(errors="replace")


def cell_texts(content: Content) -> tuple[CellText, ...]:
    """A notebook's Python cells. Raises `ValueError`."""
    if isinstance(content, tuple):
        return content
    try:
        return tuple(python_cells(as_bytes(content)))
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None


def load(path: str, content: Content) -> Source | Finding:
    """The file's cells, or the IMB900 that says why it has none."""
    if isinstance(content, tuple) or is_notebook(path):
        try:
            cells = [_notebook_cell(cell) for cell in cell_texts(content)]
        except ValueError as error:
            advice = "repair its JSON; a merge conflict or an interrupted save is the usual cause"
            return unreadable(path, f"it is not a valid notebook: {error}", advice)
        return Source(Path(path), tuple(cells))

    try:
        text = _clean(content if isinstance(content, str) else _decode(content))
    except (SyntaxError, ValueError, LookupError) as error:
        advice = "save it as UTF-8, or name its encoding in a first line like `# coding: latin-1`"
        return unreadable(path, f"its encoding is not what Python expects: {error}", advice)
    code, margins = mask_script(text)
    return Source(Path(path), (Cell(None, text, code, margins=margins),))


def within_limits(source: Source) -> tuple[Source | None, list[Finding]]:
    """What may be parsed of a source, and an IMB902 for each part that may not."""
    path = str(source.path)
    if sum(len(cell.code) for cell in source.cells) > MAX_CODE_LENGTH:
        reason = f"it has more than {MAX_CODE_LENGTH:,} characters of code"
        span = Span(path, source.cells[0].number, 1, 1, 1, 1)
        return None, [over_limit(span, reason, "move literal data into a data file")]

    cells, problems = [], []
    for cell in source.cells:
        if line := first_too_deep(cell.code):
            reason = f"it chains or nests more than {MAX_DEPTH:,} terms, calls or branches"
            span = Span(path, cell.number, line, 1, line, 1)
            problems.append(over_limit(span, reason, "break it into shorter statements"))
        else:
            cells.append(cell)
    return (replace(source, cells=tuple(cells)) if cells or not problems else None), problems


@lru_cache(maxsize=1024)  # An editor or a kernel sends the same cells again and again.
def _notebook_cell(cell: CellText) -> Cell:
    text = _clean(cell.text)
    code, margins = mask_cell(text)
    return Cell(cell.number, text, code, cell.outputs, margins, cell.seen_labels)


def _decode(data: bytes) -> str:
    # Line ends come first, since a coding cookie counts only in the first two lines.
    return decode_source(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


def _clean(text: str) -> str:
    """LF line ends, no BOM, and no lone surrogate, which libcst cannot take."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
