"""When to check, and which diagnostics each open buffer shows."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from imblint.checking.check import Memo, Options, check
from imblint.checking.fix_selection import file_of
from imblint.core.errors import ImblintError
from imblint.core.findings import Finding, Step
from imblint.reports.quoting import Quoter
from imblint.server.documents import Documents

TYPING_PAUSE = 0.15
"""Seconds without a change before a check starts."""

_OPTIONS = Options(cache=False, jobs=1, force_exclude=True)
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self.documents = Documents(server)
        self._diagnostics: dict[Finding, lsp.Diagnostic] = {}
        self._published: set[str] = set()
        self._memo: Memo = {}
        self._waiting: set[Path] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._told: set[str] = set()

    def check_soon(self, paths: Iterable[Path], pause: float = TYPING_PAUSE) -> None:
        self._waiting.update(paths)
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(pause, self.check_now)

    def check_now(self) -> None:
        """Runs between messages, so the text cannot change under it."""
        paths, self._waiting = self._waiting & self.documents.by_path.keys(), set()
        if not paths:
            return
        # A check of a file gives every finding whose trace touches it, wherever that is shown.
        changed = set(paths)
        for finding in list(self._diagnostics):
            if _files(finding) & paths:
                changed.add(file_of(finding.span))
                del self._diagnostics[finding]
        for finding, diagnostic in self._check(paths):
            changed.add(file_of(finding.span))
            self._diagnostics[finding] = diagnostic
        self._publish(changed)

    def close(self, uri: str, buffers: Iterable[lsp.TextDocumentIdentifier]) -> None:
        """Unsaved text is gone now, so what it caused in other open files is checked again."""
        self.documents.close_buffers(buffers)
        for path in self.documents.holding(uri):
            del self.documents.by_path[path]
            self._diagnostics = {
                f: d for f, d in self._diagnostics.items() if file_of(f.span) != path
            }
        self._publish(())
        self.check_soon(self.documents.by_path)

    def shown(self, uri: str) -> list[tuple[Finding, lsp.Diagnostic]]:
        return [
            (finding, diagnostic)
            for finding, diagnostic in self._diagnostics.items()
            if (buffer := self.documents.buffer_at(finding.span)) and buffer.uri == uri
        ]

    def _check(self, paths: Collection[Path]) -> Iterator[tuple[Finding, lsp.Diagnostic]]:
        overlays = self.documents.overlays()
        problems: set[str] = set()
        # One at a time, so that a bad config in one project does not silence another.
        for path in sorted(paths):
            try:
                result = check([path], _OPTIONS, overlays=overlays, memo=self._memo)
            except ImblintError as error:
                problems.add(str(error))
                continue
            problems.update(result.failures)
            quoter = Quoter(result.source)
            for finding in result.findings:
                if self.documents.buffer_at(finding.span):
                    yield finding, self._diagnostic(finding, quoter)
        for problem in sorted(problems - self._told):
            message = lsp.ShowMessageParams(lsp.MessageType.Error, f"imblint: {problem}")
            self._server.window_show_message(message)
        self._told = problems

    def _diagnostic(self, finding: Finding, quoter: Quoter) -> lsp.Diagnostic:
        return lsp.Diagnostic(
            range=self.documents.range(finding.span, quoter.cell_lines(finding.span)),
            message=finding.message + (f"\nhelp: {finding.help}" if finding.help else ""),
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            source="imblint",
            related_information=[self._related(step, quoter) for step in finding.trace],
        )

    def _related(self, step: Step, quoter: Quoter) -> lsp.DiagnosticRelatedInformation:
        span, message = step.span, step.message
        where = self.documents.range(span, quoter.cell_lines(span))
        buffer = self.documents.buffer_at(span)
        if buffer is None and span.cell is not None:
            # Only an open notebook's cells have an address.
            where = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
            message = f"cell {span.cell}, line {span.line}: {message}"
        uri = buffer.uri if buffer else file_of(span).as_uri()
        return lsp.DiagnosticRelatedInformation(lsp.Location(uri, where), message)

    def _publish(self, paths: Iterable[Path]) -> None:
        """Every cell of each file, since flow crosses cells; and nothing for what was closed."""
        buffers = self.documents.buffers
        closed = self._published - buffers.keys()
        documents = filter(None, map(self.documents.by_path.get, paths))
        shown: dict[str, list[lsp.Diagnostic]] = {uri: [] for uri in closed}
        shown |= {uri: [] for d in documents for uri in d.cells or [d.uri] if uri in buffers}
        for finding, diagnostic in self._diagnostics.items():
            if (buffer := self.documents.buffer_at(finding.span)) and buffer.uri in shown:
                shown[buffer.uri].append(diagnostic)
        for uri, diagnostics in shown.items():
            version = buffers[uri].version if uri in buffers else None
            self._server.text_document_publish_diagnostics(
                lsp.PublishDiagnosticsParams(uri, diagnostics, version)
            )
        self._published = (self._published | shown.keys()) - closed


def _files(finding: Finding) -> set[Path]:
    return {file_of(span) for span in (finding.span, *(step.span for step in finding.trace))}
