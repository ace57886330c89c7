"""The language server: the protocol's messages, mapped onto one editing session."""

from __future__ import annotations

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from imblint.core.version import __version__
from imblint.server import pages
from imblint.server.actions import quick_fixes
from imblint.server.session import Session

# With no cell selector every cell is sent, so cells are numbered as on the command line.
_NOTEBOOKS = lsp.NotebookDocumentSyncOptions(
    [lsp.NotebookDocumentFilterWithNotebook(notebook="*")], save=True
)
_WATCHED = "**/*.{py,ipynb,toml,yaml,yml,json,ini,cfg,csv,tsv,parquet}"
"""Code, config files, baselines and data."""

server = LanguageServer("imblint", __version__, notebook_document_sync=_NOTEBOOKS)
session = Session(server)
documents = session.documents


def serve() -> None:
    server.start_io()


@server.feature(lsp.INITIALIZED)
def _register(_params: lsp.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    watching = workspace and workspace.did_change_watched_files
    if watching and watching.dynamic_registration:
        options = {"watchers": [{"globPattern": _WATCHED}]}
        wanted = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(lsp.RegistrationParams([wanted]))
    if pages.can_be_shown(server.client_capabilities):
        schemes = {"schemes": [pages.SCHEME]}
        wanted = lsp.Registration("pages", lsp.WORKSPACE_TEXT_DOCUMENT_CONTENT, schemes)
        server.client_register_capability(lsp.RegistrationParams([wanted]))


@server.feature(lsp.WORKSPACE_TEXT_DOCUMENT_CONTENT)
async def _page(params: lsp.TextDocumentContentParams) -> lsp.TextDocumentContentResult:
    uri = params.uri
    text = await session.experiments(uri) if pages.subject_of(uri) else pages.rule_page(uri)
    return lsp.TextDocumentContentResult(text)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _open(params: lsp.DidOpenTextDocumentParams) -> None:
    documents.open_buffer(params.text_document)
    session.edited([documents.open_script(params.text_document.uri)])


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _change(params: lsp.DidChangeTextDocumentParams) -> None:
    documents.change_buffer(params.text_document, params.content_changes)
    session.edited(documents.holding(params.text_document.uri))


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _close(params: lsp.DidCloseTextDocumentParams) -> None:
    session.close(params.text_document.uri, [params.text_document])


@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_OPEN)
def _open_notebook(params: lsp.DidOpenNotebookDocumentParams) -> None:
    for cell in params.cell_text_documents:
        documents.open_buffer(cell)
    path = documents.open_notebook(params.notebook_document.uri)
    documents.read_outputs(path)
    session.edited([path])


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
    session.edited([documents.open_notebook(params.notebook_document.uri)])


@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_CLOSE)
def _close_notebook(params: lsp.DidCloseNotebookDocumentParams) -> None:
    session.close(params.notebook_document.uri, params.cell_text_documents)


@server.feature(lsp.NOTEBOOK_DOCUMENT_DID_SAVE)
def _save_notebook(params: lsp.DidSaveNotebookDocumentParams) -> None:
    for path in documents.holding(params.notebook_document.uri):
        documents.read_outputs(path)
    session.files_changed()


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _files_changed(_: lsp.DidSaveTextDocumentParams | lsp.DidChangeWatchedFilesParams) -> None:
    session.files_changed()


# No `source.fixAll`: every fix changes results, so none may be applied on save.
@server.feature(
    lsp.TEXT_DOCUMENT_CODE_ACTION,
    lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix]),
)
async def _code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    only = params.context.only
    if only and not {lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.Empty} & set(only):
        return []
    return [
        action
        for finding, diagnostic in await session.fixable(params.text_document.uri)
        if diagnostic.range.start.line <= params.range.end.line
        and params.range.start.line <= diagnostic.range.end.line
        for action in quick_fixes(finding, diagnostic, documents)
    ]
