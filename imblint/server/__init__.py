"""The language server: the protocol's messages, mapped onto one editing session."""

from __future__ import annotations

import os
import sys

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from imblint.core.version import __version__
from imblint.server.actions import quick_fixes
from imblint.server.session import Session

# With no cell selector every cell is sent, so cells are numbered as on the command line.
_NOTEBOOKS = lsp.NotebookDocumentSyncOptions(
    [lsp.NotebookDocumentFilterWithNotebook(notebook="*")], save=True
)
_CONFIG_FILES = ("**/pyproject.toml", "**/*baseline*.json")

server = LanguageServer("imblint", __version__, notebook_document_sync=_NOTEBOOKS)
session = Session(server)
documents = session.documents


def serve() -> None:
    # A forked worker closes `sys.stdin`, and would wait for ever on a lock that pygls's reading
    # thread held. So that thread reads through a file object of its own.
    requests = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    server.start_io(requests)


@server.feature(lsp.INITIALIZED)
def _watch_config(_params: lsp.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    watching = workspace and workspace.did_change_watched_files
    if watching and watching.dynamic_registration:
        options = {"watchers": [{"globPattern": pattern} for pattern in _CONFIG_FILES]}
        wanted = lsp.Registration("config", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(lsp.RegistrationParams([wanted]))


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _open(params: lsp.DidOpenTextDocumentParams) -> None:
    documents.open_buffer(params.text_document)
    session.check_soon([documents.open_script(params.text_document.uri)], pause=0)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _change(params: lsp.DidChangeTextDocumentParams) -> None:
    documents.change_buffer(params.text_document, params.content_changes)
    session.check_soon(documents.holding(params.text_document.uri))


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _close(params: lsp.DidCloseTextDocumentParams) -> None:
    session.close(params.text_document.uri, [params.text_document])


@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_OPEN)
def _open_notebook(params: lsp.DidOpenNotebookDocumentParams) -> None:
    for cell in params.cell_text_documents:
        documents.open_buffer(cell)
    session.check_soon([documents.open_notebook(params.notebook_document.uri)], pause=0)


@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_CHANGE)
def _change_notebook(params: lsp.DidChangeNotebookDocumentParams) -> None:
    if not (cells := params.change.cells):
        return
    if cells.structure:
        documents.close_buffers(cells.structure.did_close or ())
        for cell in cells.structure.did_open or ():
            documents.open_buffer(cell)
    for content in cells.text_content or ():
        documents.change_buffer(content.document, content.changes)
    session.check_soon([documents.open_notebook(params.notebook_document.uri)])


@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_CLOSE)
def _close_notebook(params: lsp.DidCloseNotebookDocumentParams) -> None:
    session.close(params.notebook_document.uri, params.cell_text_documents)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _check_everything(
    _params: lsp.DidSaveTextDocumentParams
    | lsp.DidSaveNotebookDocumentParams
    | lsp.DidChangeWatchedFilesParams,
) -> None:
    """The config, the baseline, a data file or a notebook's outputs may have changed."""
    session.check_soon(documents.by_path)


# No `source.fixAll`: every fix changes results, so none may be applied on save.
@server.feature(
    lsp.TEXT_DOCUMENT_CODE_ACTION,
    lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix]),
)
def _code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    only = params.context.only
    if only and not {lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.Empty} & set(only):
        return []
    session.check_now()
    return [
        action
        for finding, diagnostic in session.shown(params.text_document.uri)
        if diagnostic.range.start.line <= params.range.end.line
        and params.range.start.line <= diagnostic.range.end.line
        for action in quick_fixes(finding, diagnostic, documents)
    ]
