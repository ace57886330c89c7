"""When to check, and which diagnostics each open buffer shows.

An edit gets a first answer at once. After a pause, every open file is checked in full, since any
of them may depend on the edit. A newer edit cancels the check that is under way.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from imblint.checking.fix_selection import file_of
from imblint.core import interruption
from imblint.core.errors import ImblintError
from imblint.core.findings import Finding
from imblint.reports.quoting import Quoter
from imblint.server import pages
from imblint.server.checker import Answer, Checker, Overlays
from imblint.server.diagnostics import diagnostic
from imblint.server.documents import Documents

TYPING_PAUSE = 0.4
"""Seconds without an edit before the full checks start."""

_SYNTAX_ERROR = "IMB901"

Checking = Callable[[Path, Overlays], Answer]
Shown = list[tuple[Finding, lsp.Diagnostic]]


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self.documents = Documents(server)
        self._checker = Checker()
        self._turn = asyncio.Lock()
        self._edited: list[Path] = []
        """The files that wait for a first answer."""
        self._unsettled: list[Path] = []
        self._pause_ends = 0.0
        self._news = asyncio.Event()
        self._has_answered = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._shown: dict[Path, tuple[Overlays, Shown]] = {}
        self._published: dict[str, tuple[int, list[lsp.Diagnostic]]] = {}
        self._experiment_pages: dict[Path, str] = {}
        self._problems: dict[Path, set[str]] = {}

    def edited(self, paths: Iterable[Path]) -> None:
        """Also when they were just opened."""
        latest = list(paths)
        self._edited = list(dict.fromkeys([*latest, *self._edited]))
        self._unsettled = latest + self._unsettled
        interruption.is_wanted, self._pause_ends = True, 0.0
        self._has_answered.clear()
        self._withdraw_closed()
        self.files_changed()

    def files_changed(self) -> None:
        """Cancels nothing, or a training that writes a log would hold off every check."""
        self._unsettled = list(dict.fromkeys([*self._unsettled, *self.documents.by_path]))
        self._worker = self._worker or asyncio.create_task(self._work())
        if self._pause_ends < time.monotonic():
            self._pause_ends = time.monotonic() + TYPING_PAUSE
        self._news.set()

    def close(self, uri: str, buffers: Iterable[lsp.TextDocumentIdentifier]) -> None:
        """Unsaved text is gone now, so what it caused in other open files is checked again."""
        self.documents.close_buffers(buffers)
        for path in self.documents.holding(uri):
            del self.documents.by_path[path]
            self._shown.pop(path, None)
        self.edited(())

    async def fixable(self, uri: str) -> Shown:
        """A buffer's findings, but for those that cite text which has changed since."""
        await self._has_answered.wait()
        now = self.documents.overlays()
        return [
            (finding, shown)
            for path in self.documents.holding(uri)
            for checked, pairs in [self._shown.get(path, ({}, []))]
            for finding, shown in pairs
            if all(checked.get(cited) == now.get(cited) for cited in _files(finding))
            and (buffer := self.documents.buffer_at(finding.span))
            and buffer.uri == uri
        ]

    async def experiments(self, page: str) -> str:
        """What `imblint show` draws for the unsaved text of the page's file."""
        while paths := self.documents.holding(pages.subject_of(page)):
            self._experiment_pages[paths[0]] = page
            await self._has_answered.wait()
            try:
                answer = await self._run(paths[0], self._checker.with_experiments)
            except ImblintError as error:
                return f"{error}\n"
            if answer:
                return pages.experiments(answer.result)
        return "Open a Python script or a notebook to see its experiments.\n"

    async def _work(self) -> None:
        try:
            while True:
                if self._edited:
                    path = self._edited.pop(0)
                    is_new = path not in self._checker.kept
                    await self._check(path, self._checker.full if is_new else self._checker.first)
                    continue
                self._has_answered.set()
                pause = self._pause_ends - time.monotonic() if self._unsettled else None
                if pause is not None and pause <= 0:
                    await self._check(path := self._unsettled.pop(0), self._checker.full)
                    # The editor asks for the page again only if it still shows it.
                    if page := self._experiment_pages.pop(path, None):
                        refresh = lsp.TextDocumentContentRefreshParams(page)
                        self._server.workspace_text_document_content_refresh(refresh)
                    continue
                self._news.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), pause)
        finally:
            interruption.is_wanted = True  # The server is ending, and waits for the thread.

    async def _check(self, path: Path, check: Checking) -> None:
        try:
            if answer := await self._run(path, check):
                self._take(path, answer, is_first=check == self._checker.first)
        except Exception as error:  # Or no later check would run.
            self._checker.kept.pop(path, None)
            is_known = isinstance(error, ImblintError)
            self._tell(path, {str(error) if is_known else f"internal error: {error!r}"})
            self._show(path, {}, [])

    def _take(self, path: Path, answer: Answer, *, is_first: bool) -> None:
        self._tell(path, set(answer.result.failures))
        found = [finding for finding in answer.result.findings if file_of(finding.span) == path]
        if is_first and self._is_half_typed(path, found):
            return
        quoter = Quoter(answer.result.source)
        links = pages.can_be_shown(self._server.client_capabilities)
        shown = [(f, diagnostic(f, self.documents, quoter, with_link=links)) for f in found]
        self._show(path, answer.overlays, shown)

    async def _run(self, path: Path, check: Checking) -> Answer | None:
        """None if the file is closed, or an edit came in the meantime."""
        async with self._turn:
            for closed in self._checker.kept.keys() - self.documents.by_path.keys():
                del self._checker.kept[closed]
            overlays = self.documents.overlays()
            if path not in overlays:
                return None
            interruption.is_wanted = False
            with suppress(interruption.Interrupted):
                answer = await asyncio.to_thread(check, path, overlays)
                return None if interruption.is_wanted else answer
            return None

    def _is_half_typed(self, path: Path, found: Iterable[Finding]) -> bool:
        """A new syntax error waits for the pause, so that findings do not blink at each key."""
        _, earlier = self._shown.get(path, ({}, []))
        known = sum(finding.code == _SYNTAX_ERROR for finding, _ in earlier)
        return sum(finding.code == _SYNTAX_ERROR for finding in found) > known

    def _tell(self, path: Path, problems: set[str]) -> None:
        for problem in sorted(problems.difference(*self._problems.values())):
            message = lsp.ShowMessageParams(lsp.MessageType.Error, f"imblint: {problem}")
            self._server.window_show_message(message)
        self._problems[path] = problems

    def _show(self, path: Path, checked: Overlays, shown: Shown) -> None:
        """Publish for each buffer of the file whose text or diagnostics are new."""
        if (document := self.documents.by_path.get(path)) is None:
            return
        self._shown[path] = checked, shown
        placed = [(self.documents.buffer_at(finding.span), one) for finding, one in shown]
        for buffer in filter(None, map(self.documents.buffers.get, document.buffers)):
            diagnostics = [one for holder, one in placed if holder is buffer]
            if self._published.get(buffer.uri) != (buffer.version, diagnostics):
                self._published[buffer.uri] = buffer.version, diagnostics
                self._publish(buffer.uri, diagnostics, buffer.version)

    def _withdraw_closed(self) -> None:
        for uri in self._published.keys() - self.documents.buffers.keys():
            del self._published[uri]
            self._publish(uri, [], None)

    def _publish(self, uri: str, diagnostics: list[lsp.Diagnostic], version: int | None) -> None:
        params = lsp.PublishDiagnosticsParams(uri, diagnostics, version)
        self._server.text_document_publish_diagnostics(params)


def _files(finding: Finding) -> set[Path]:
    edits = finding.fix.edits if finding.fix else ()
    return {file_of(span) for span in (finding.span, *(edit.span for edit in edits))}
