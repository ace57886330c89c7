"""Apply edits to a file's bytes so that every other byte survives."""

from __future__ import annotations

import json
import tokenize
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from imblint.core.findings import Edit
from imblint.fixes.notebook_json import NotebookJson, Value
from imblint.fixes.positions import LINE_END, Positions
from imblint.sources.source import Source

_STALE = "the file is no longer as it was checked"


class FixError(Exception):
    """Why a fix cannot be applied."""


def apply_edits(data: bytes, edits: Collection[Edit], checked: Source) -> bytes:
    """`data` is one file, which must still hold the `checked` text that `edits` refer to."""
    texts = {cell.number: cell.text for cell in checked.cells}
    try:
        if None in texts:
            return _edit_script(data, edits, texts[None])
        return _edit_notebook(data, edits, texts)
    except UnicodeEncodeError as error:
        raise FixError(f"the new text cannot be written in {error.encoding}") from error
    except (ValueError, SyntaxError, LookupError) as error:
        raise FixError(_STALE) from error


def script_encoding(data: bytes) -> str:
    return tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]


def _edit_script(data: bytes, edits: Collection[Edit], checked: str) -> bytes:
    encoding = script_encoding(data)
    original = data.decode(encoding)
    text = _spliced(original, _splices(original, edits, checked))
    return _encoded(text, encoding, original, data)


def _edit_notebook(data: bytes, edits: Collection[Edit], checked: dict[int | None, str]) -> bytes:
    notebook = NotebookJson(data)
    is_ascii, cells = notebook.text.isascii(), []
    last_first = sorted(edits, key=lambda edit: -(edit.span.cell or 0))
    for number, cell_edits in groupby(last_first, lambda edit: edit.span.cell or 0):
        source = notebook.source(number)
        # Each character keeps the escape that it was saved with.
        spelled = [character[0] for character in notebook.characters(source)]
        for start, end, new in _splices(
            notebook.decoded(source), list(cell_edits), checked[number]
        ):
            spelled[start:end] = [json.dumps(c, ensure_ascii=is_ascii)[1:-1] for c in new]
        strings = notebook.strings(source)
        separator = _separator(notebook, source, strings)
        cells.append((strings[0].start, strings[-1].end, _quoted(spelled, separator)))
    return _encoded(_spliced(notebook.text, cells), notebook.encoding, notebook.text, data)


def _spliced(text: str, last_first: Iterable[tuple[int, int, str]]) -> str:
    pieces, limit = [], len(text)
    for start, end, new in last_first:
        pieces += [text[end:limit], new]
        limit = start
    return text[:limit] + "".join(reversed(pieces))


def _splices(text: str, edits: Collection[Edit], checked: str) -> Iterator[tuple[int, int, str]]:
    """Offsets and new text, the last first, so that applying one does not move the next."""
    if LINE_END.sub("\n", text) != checked:
        raise FixError(_STALE)
    positions = Positions(text)
    limit = len(text)
    in_order = sorted(edits, key=lambda edit: positions.offsets(edit.span))
    for edit in reversed(in_order):
        start, end = positions.offsets(edit.span)
        if end > limit:
            raise FixError("its edits overlap")
        line_end = LINE_END.search(text, start) or LINE_END.search(text)
        yield start, end, edit.text.replace("\n", line_end[0] if line_end else "\n")
        limit = start


def _separator(notebook: NotebookJson, source: Value, strings: list[Value]) -> str | None:
    """What stands between two lines of the source; None if it is a single string."""
    if not notebook.is_list(source):
        return None
    if len(strings) > 1:
        return notebook.text[strings[0].end : strings[1].start]
    return "," + notebook.text[source.start + 1 : strings[0].start]


def _quoted(spelled: list[str], separator: str | None) -> str:
    if separator is not None:
        inner = [f'\\n"{separator}"' if c == "\\n" else c for c in spelled[:-1]]
        spelled = inner + spelled[-1:]
    return f'"{"".join(spelled)}"'


def _encoded(text: str, encoding: str, original: str, data: bytes) -> bytes:
    if original.encode(encoding) != data:
        raise FixError(f"writing it back in {encoding} would change other bytes")
    return text.encode(encoding)
