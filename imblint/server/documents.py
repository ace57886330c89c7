"""What the editor has open, and how its places map to the linter's spans.

The text is kept here because pygls breaks lines at characters where the protocol does not.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from imblint.checking.check import Overlay
from imblint.checking.fix_selection import file_of
from imblint.core.findings import Span
from imblint.fixes.positions import LINE_END, Positions
from imblint.sources.reading import cell_texts, read_content
from imblint.sources.source import CellText


@dataclass(slots=True)
class Buffer:
    """A script, or one cell."""

    uri: str
    text: str
    language: str
    version: int
    outputs: tuple[str, ...] = ()
    """A cell's saved outputs, which an editor does not send."""

    def lines(self) -> list[str]:
        return LINE_END.split(self.text)


@dataclass(frozen=True, slots=True)
class Document:
    uri: str
    cells: tuple[str, ...] | None
    """The URI of each cell of a notebook."""

    @property
    def buffers(self) -> tuple[str, ...]:
        return (self.uri,) if self.cells is None else self.cells


class Documents:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self.buffers: dict[str, Buffer] = {}
        self.by_path: dict[Path, Document] = {}

    def open_buffer(self, item: lsp.TextDocumentItem) -> None:
        self.buffers[item.uri] = Buffer(item.uri, item.text, item.language_id, item.version)

    def change_buffer(
        self,
        document: lsp.VersionedTextDocumentIdentifier,
        changes: Iterable[lsp.TextDocumentContentChangeEvent],
    ) -> None:
        buffer = self.buffers[document.uri]
        buffer.version = document.version
        for change in changes:
            start, end = 0, len(buffer.text)
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                start, end = (
                    self._offset(buffer, p) for p in (change.range.start, change.range.end)
                )
            buffer.text = buffer.text[:start] + change.text + buffer.text[end:]

    def close_buffers(self, closed: Iterable[lsp.TextDocumentIdentifier]) -> None:
        for document in closed:
            self.buffers.pop(document.uri, None)

    def open_script(self, uri: str) -> Path:
        path = self._path(uri, ".py")
        if path.suffix == ".ipynb":
            # An editor plug-in that shows a notebook as a script keeps the notebook's name.
            path = path.with_name(f"{path.name}.py")
        self.by_path[path] = Document(uri, None)
        return path

    def open_notebook(self, uri: str) -> Path:
        """Also after its cells have changed."""
        notebook = self._server.workspace.get_notebook_document(notebook_uri=uri)
        path = self._path(uri, ".ipynb")
        cells = notebook.cells if notebook else ()
        self.by_path[path] = Document(uri, tuple(cell.document for cell in cells))
        return path

    def read_outputs(self, path: Path) -> None:
        """When a notebook was just opened or saved, and so has the cells of its file."""
        with suppress(OSError, ValueError):
            saved = {cell.number: cell.outputs for cell in cell_texts(read_content(str(path)))}
            for number, uri in enumerate(self.by_path[path].cells or (), 1):
                if uri in self.buffers:
                    self.buffers[uri].outputs = saved.get(number, ())

    def holding(self, uri: str) -> list[Path]:
        """The open file that a script's, a notebook's or a cell's URI belongs to, if any."""
        return [p for p, d in self.by_path.items() if uri == d.uri or uri in (d.cells or ())]

    def overlays(self) -> dict[Path, Overlay]:
        return {
            path: self.buffers[document.uri].text
            if document.cells is None
            else self._python_cells(document.cells)
            for path, document in self.by_path.items()
        }

    def buffer_at(self, span: Span) -> Buffer | None:
        """None if the span's file is not open."""
        document = self.by_path.get(file_of(span))
        if document is None:
            return None
        if document.cells is None:
            return self.buffers.get(document.uri)
        number = span.cell or 1
        cell = document.cells[number - 1] if number <= len(document.cells) else ""
        return self.buffers.get(cell)

    def range(self, span: Span, lines: Sequence[str]) -> lsp.Range:
        """In the units that the editor counts columns in."""
        units = self._server.workspace.position_codec.client_num_units

        def position(line: int, column: int) -> lsp.Position:
            before = "".join(lines[line - 1 : line])[: column - 1]
            return lsp.Position(line - 1, units(before))

        return lsp.Range(position(span.line, span.column), position(span.end_line, span.end_column))

    def _offset(self, buffer: Buffer, position: lsp.Position) -> int:
        units = self._server.workspace.position_codec.client_num_units
        offset = Positions(buffer.text).offset(position.line + 1, 1)
        left = position.character
        while left > 0 and buffer.text[offset : offset + 1] not in ("", "\r", "\n"):
            left -= units(buffer.text[offset])
            offset += 1
        return offset

    def _python_cells(self, uris: Iterable[str]) -> tuple[CellText, ...]:
        return tuple(
            CellText(number, buffer.text, buffer.outputs)
            for number, buffer in enumerate(map(self.buffers.get, uris), 1)
            if buffer and buffer.language == "python"
        )

    def _path(self, uri: str, suffix: str) -> Path:
        """A document that was never saved gets a name in the workspace's folder."""
        if uri.startswith("file:") and (path := to_fs_path(uri)):
            return Path(os.path.abspath(path))
        digest = hashlib.sha256(uri.encode(errors="replace")).hexdigest()[:8]
        return Path(self._server.workspace.root_path or Path.cwd(), f"unsaved-{digest}{suffix}")
