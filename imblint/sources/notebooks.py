"""The Python cells of a Jupyter notebook, in nbformat 3 or 4."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from imblint.sources.source import CellText

_IMAGE = rb'"image/(?:png|jpeg|gif)": *"[^"]*+"(?<!\\")'
_LANGUAGE_KEYS = (
    ("application/vnd.databricks.v1+notebook", "language"),
    ("language_info", "name"),
    ("kernelspec", "language"),
    ("language",),
)


def read_without_images(file: BinaryIO) -> bytes:
    """The notebook's JSON. Images go piece by piece, so that they never fill the memory."""
    pieces = []
    while piece := file.read(1 << 20):
        pieces.append(re.sub(_IMAGE, b'"image": ""', piece + file.readline()))
    return b"".join(pieces)


def python_cells(data: bytes) -> Iterator[CellText]:
    """Raises `ValueError` if it is not a notebook."""
    notebook = json.loads(data)
    match notebook:
        case {"cells": list(cells)}:
            pass
        case {"worksheets": list(sheets)}:
            cells = [cell for sheet in sheets for cell in _items(sheet, "cells")]
        case _:
            raise ValueError("it has no list of cells")

    if not _is_python(*(_get(notebook, "metadata", *keys) for keys in _LANGUAGE_KEYS)):
        return
    for number, cell in enumerate(cells, 1):
        languages = _get(cell, "metadata", "vscode", "languageId"), _get(cell, "language")
        # An editor's guess at the language does not undo the fact that the kernel ran the cell.
        ran = languages[0] == "plaintext" and _get(cell, "execution_count")
        if _get(cell, "cell_type") == "code" and (ran or _is_python(*languages)):
            outputs = (
                _text(_get(output, "text") or _get(output, "data", "text/plain"))
                for output in _items(cell, "outputs")
            )
            text = _text(_get(cell, "source") or _get(cell, "input"))
            yield CellText(number, text, tuple(filter(None, outputs)))


def _is_python(*languages: object) -> bool:
    """By the first language that is stated."""
    stated = next((name for name in languages if name and isinstance(name, str)), "python")
    return "python" in stated.lower() or stated == "pyspark"


def _get(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: object, key: str) -> list[object]:
    items = _get(value, key)
    return items if isinstance(items, list) else []


def _text(value: object) -> str:
    """A notebook holds text as a string or as a list of lines."""
    lines = value if isinstance(value, list) else [value or ""]
    try:
        return "".join(lines)  # type: ignore[arg-type]
    except TypeError:
        return "".join(line for line in lines if isinstance(line, str))
