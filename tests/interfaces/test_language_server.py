"""The real server over stdio, driven by pygls's client."""

import asyncio
import functools
import itertools
import json
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

import pytest
from interface_samples import (
    CLEAN,
    DATA,
    IMBLINT,
    IMPORTS,
    LEAKY,
    RESAMPLE,
    SCORE,
    SPLIT_RESAMPLED,
    UNSTRATIFIED,
    imblint,
)
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from imblint.core import interruption
from imblint.server.checker import Checker

PATIENCE = 60
READS_A_TABLE = """\
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
df = pd.read_csv("d.csv")
X, X_test, y, y_test = train_test_split(df[["a"]], df["y"], stratify=df["y"])
print(LogisticRegression().fit(X, y).score(X_test, y_test))
"""


def at(line, start, end=None):
    return lsp.Range(lsp.Position(line, start), lsp.Position(line, start if end is None else end))


class Editor:
    def __init__(self):
        self.client = LanguageClient("editor", "1")
        self.published = defaultdict(asyncio.Queue)
        self.messages = asyncio.Queue()
        self.registered = asyncio.Queue()
        self.refreshed = asyncio.Queue()
        self.versions = itertools.count(2)

        @self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[params.uri].put_nowait(list(params.diagnostics))

        @self.client.feature(lsp.WINDOW_SHOW_MESSAGE)
        def shown(params):
            self.messages.put_nowait(params.message)

        @self.client.feature(lsp.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            for registration in params.registrations:
                self.registered.put_nowait(registration)

        @self.client.feature(lsp.WORKSPACE_TEXT_DOCUMENT_CONTENT_REFRESH)
        def refresh(params):
            self.refreshed.put_nowait(params.uri)

    async def diagnostics(self, uri):
        """The next ones that the server publishes for `uri`."""
        return await self.published[uri].get()

    def open(self, name, text):
        uri = name if ":" in name else Path(name).absolute().as_uri()
        item = lsp.TextDocumentItem(uri, "python", 1, text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        return uri

    def type(self, uri, where, text):
        self.client.text_document_did_change(
            lsp.DidChangeTextDocumentParams(
                lsp.VersionedTextDocumentIdentifier(next(self.versions), uri),
                [lsp.TextDocumentContentChangePartial(where, text)],
            )
        )

    async def actions(self, uri, where, only=None):
        context = lsp.CodeActionContext([], only)
        params = lsp.CodeActionParams(lsp.TextDocumentIdentifier(uri), where, context)
        return list(await self.client.text_document_code_action_async(params))

    async def apply(self, action):
        [(uri, edits)] = action.edit.changes.items()
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            self.type(uri, edit.range, edit.new_text)
        return await self.diagnostics(uri)


CAPABILITIES = lsp.ClientCapabilities(
    lsp.WorkspaceClientCapabilities(
        did_change_watched_files=lsp.DidChangeWatchedFilesClientCapabilities(True),
        text_document_content=lsp.TextDocumentContentClientCapabilities(True),
    )
)


def in_an_editor(test):
    async def run():
        editor = Editor()
        await editor.client.start_io(*IMBLINT, "server")
        try:
            async with asyncio.timeout(PATIENCE):
                await editor.client.initialize_async(
                    lsp.InitializeParams(CAPABILITIES, root_uri=Path.cwd().as_uri())
                )
                editor.client.initialized(lsp.InitializedParams())
                await test(editor)
        finally:
            await asyncio.wait_for(editor.client.shutdown_async(None), PATIENCE)
            editor.client.exit(None)
            await editor.client.stop()

    @functools.wraps(test, assigned=("__name__",))
    def synchronous():
        asyncio.run(run())

    del synchronous.__wrapped__
    return synchronous


@in_an_editor
async def test_diagnostics_follow_the_unsaved_text(editor):
    Path("train.py").write_text(CLEAN)
    uri = editor.open("train.py", LEAKY)
    [leak] = await editor.diagnostics(uri)
    assert (leak.code, leak.severity) == ("IMB001", lsp.DiagnosticSeverity.Error)
    assert leak.range == at(6, 15, 41) and "\nhelp: " in leak.message
    assert {6, 7} <= {step.location.range.start.line for step in leak.related_information}

    editor.type(uri, at(6, 15, 41), "X, y")
    assert await editor.diagnostics(uri) == []
    editor.type(uri, at(6, 15, 19), "SMOTE().fit_resample(X, y)")
    assert await editor.diagnostics(uri) == [leak]
    editor.client.text_document_did_close(
        lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri))
    )
    assert await editor.diagnostics(uri) == []


@in_an_editor
async def test_the_link_to_a_rule_is_served_without_a_network(editor):
    [leak] = await editor.diagnostics(editor.open("train.py", LEAKY))
    link = lsp.TextDocumentContentParams(leak.code_description.href)
    page = await editor.client.workspace_text_document_content_async(link)
    assert page.text.startswith("# IMB001: resample-before-split") and "## Good" in page.text


@in_an_editor
async def test_the_experiments_of_unsaved_text(editor):
    uri = editor.open("my train.py", LEAKY)
    page = lsp.TextDocumentContentParams(f"imblint:/experiments?{quote(uri)}")
    drawn = (await editor.client.workspace_text_document_content_async(page)).text
    assert "SMOTE" in drawn and "IMB001" in drawn
    editor.type(uri, at(6, 15, 41), "X, y")
    assert await editor.refreshed.get() == page.uri
    assert "SMOTE" not in (await editor.client.workspace_text_document_content_async(page)).text


def test_an_interrupted_check_ends_inside_its_entry_and_spoils_nothing(monkeypatch):
    checker, path = Checker(), Path("train.py").absolute()
    checker.full(path, {path: CLEAN})
    with monkeypatch.context() as patch, pytest.raises(interruption.Interrupted):
        patch.setattr(interruption, "is_wanted", True)
        checker.first(path, {path: LEAKY})
    for check in checker.first, checker.full:
        assert [found.code for found in check(path, {path: LEAKY}).result.findings] == ["IMB001"]


@in_an_editor
async def test_a_burst_of_edits_ends_in_the_answer_for_the_last(editor):
    uri = editor.open("train.py", LEAKY)
    await editor.diagnostics(uri)
    for _ in range(30):
        editor.type(uri, at(0, 0), "\n")
    [fix, *_] = await editor.actions(uri, at(36, 20))
    assert fix.diagnostics[0].range == at(36, 15, 41)
    lines = []
    while not editor.published[uri].empty():
        [leak] = await editor.diagnostics(uri)
        lines.append(leak.range.start.line)
    assert lines == sorted(set(lines)) and lines[-1] == 36


@in_an_editor
async def test_a_half_typed_line_is_reported_only_after_a_pause(editor):
    uri = editor.open("train.py", LEAKY)
    [leak] = await editor.diagnostics(uri)
    end = LEAKY.count("\n")
    editor.type(uri, at(end, 0), "print(")
    assert await editor.actions(uri, leak.range) == []
    assert [finding.code for finding in await editor.diagnostics(uri)] == ["IMB901"]
    editor.type(uri, at(end, 6), ")")
    assert await editor.diagnostics(uri) == [leak]


@in_an_editor
async def test_a_file_that_becomes_a_training_script_is_settled_after_the_first_answer(editor):
    uri = editor.open("train.py", "")
    assert await editor.diagnostics(uri) == []
    editor.type(uri, at(0, 0), LEAKY)
    while not (found := await editor.diagnostics(uri)):
        pass
    assert [finding.code for finding in found] == ["IMB001"]


@in_an_editor
async def test_a_changed_data_file_is_counted_again(editor):
    watchers = (await editor.registered.get()).register_options["watchers"]
    assert all(
        kind in watchers[0]["globPattern"] for kind in ("yaml", "json", "toml", "ini", "csv")
    )
    Path("d.csv").write_text("a,y\n" + "1,0\n" * 95 + "1,1\n" * 5)
    uri = editor.open("train.py", READS_A_TABLE)
    assert "5%" in (await editor.diagnostics(uri))[0].message
    Path("d.csv").write_text("a,y\n" + "1,0\n" * 50 + "1,1\n" * 50)
    changed = lsp.FileEvent(Path("d.csv").absolute().as_uri(), lsp.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(lsp.DidChangeWatchedFilesParams([changed]))
    assert await editor.diagnostics(uri) == []


@in_an_editor
async def test_a_notebook_keeps_its_saved_outputs(editor):
    text = READS_A_TABLE + "df['y'].value_counts()"
    output = {"data": {"text/plain": "y\n0    960\n1     40\nName: count, dtype: int64"}}
    cell = {"cell_type": "code", "source": text, "outputs": [output]}
    Path("a.ipynb").write_text(json.dumps({"cells": [cell]}))
    cells = [lsp.NotebookCell(lsp.NotebookCellKind.Code, "cell:0")]
    editor.client.notebook_document_did_open(
        lsp.DidOpenNotebookDocumentParams(
            lsp.NotebookDocument(Path("a.ipynb").absolute().as_uri(), "jupyter-notebook", 1, cells),
            [lsp.TextDocumentItem("cell:0", "python", 1, text)],
        )
    )
    assert "4%" in (await editor.diagnostics("cell:0"))[0].message


@in_an_editor
async def test_columns_are_utf16_and_only_line_ends_end_lines(editor):
    text = "# \x0c \u2028\n" + LEAKY.replace(RESAMPLE, f'"\U0001f600"; {RESAMPLE}')
    uri = editor.open("untitled:Untitled-1", text.replace("\n", "\r\n"))
    [leak] = await editor.diagnostics(uri)
    assert leak.range == at(7, 21, 47)
    editor.type(uri, leak.range, "X, y")
    assert await editor.diagnostics(uri) == []


@in_an_editor
async def test_a_quick_fix_mends_the_finding_and_nothing_is_offered_on_save(editor):
    uri = editor.open("train.py", UNSTRATIFIED)
    [finding] = await editor.diagnostics(uri)
    assert await editor.actions(uri, finding.range, [lsp.CodeActionKind.SourceFixAll]) == []
    assert await editor.actions(uri, at(0, 0)) == []
    fix, _ = await editor.actions(uri, finding.range)
    assert "stratify" in fix.title and not fix.is_preferred
    assert await editor.apply(fix) == []


@in_an_editor
async def test_suppress_this_line(editor):
    wrapped = "X_res, y_res = SMOTE().fit_resample(\n    X, y\n)  # noqa: E501\n"
    uri = editor.open("train.py", LEAKY.replace(RESAMPLE, wrapped))
    [leak] = await editor.diagnostics(uri)
    action = (await editor.actions(uri, leak.range))[-1]
    assert list(action.edit.changes[uri]) == [
        lsp.TextEdit(at(8, 15), "  # imblint: ignore[IMB001]")
    ]
    assert await editor.apply(action) == []


@in_an_editor
async def test_an_edit_in_one_file_updates_another(editor):
    helper = IMPORTS + "def balance(X, y):\n    return SMOTE().fit_resample(X, y)\n"
    script = "from helper import balance\n" + LEAKY.replace("SMOTE().fit_resample", "balance")
    Path("helper.py").write_text(helper)
    Path("train.py").write_text(script)
    helper_uri = editor.open("helper.py", helper)
    [leak] = await editor.diagnostics(helper_uri)
    script_uri = Path("train.py").absolute().as_uri()
    assert script_uri in {step.location.uri for step in leak.related_information}

    editor.open("train.py", script.replace("balance(X, y)", "X, y"))
    assert await editor.diagnostics(helper_uri) == []


@in_an_editor
async def test_config_and_baseline_hold_and_a_bad_config_is_shown(editor):
    Path("train.py").write_text(LEAKY)
    imblint("check", "--write-baseline", "old.json")
    Path("pyproject.toml").write_text('[tool.imblint]\nbaseline = "old.json"\n')
    uri = editor.open("train.py", "\n\n" + LEAKY)
    assert await editor.diagnostics(uri) == []

    Path("pyproject.toml").write_text("[tool.imblint]\nselct = []\n")
    saved = lsp.DidSaveTextDocumentParams(lsp.TextDocumentIdentifier(uri))
    editor.client.text_document_did_save(saved)
    assert "did you mean `select`" in await editor.messages.get()

    Path("pyproject.toml").write_text("[tool.imblint]\n")
    editor.client.text_document_did_save(saved)
    assert [finding.code for finding in await editor.diagnostics(uri)] == ["IMB001"]


@in_an_editor
async def test_code_that_could_crash_the_parser_costs_only_its_own_file(editor):
    deep = editor.open("deep.py", LEAKY + "total = " + " + ".join(["X"] * 20_000) + "\n")
    assert "IMB902" in [finding.code for finding in await editor.diagnostics(deep)]
    [leak] = await editor.diagnostics(editor.open("train.py", LEAKY))
    assert leak.code == "IMB001"


@in_an_editor
async def test_a_notebook_flows_across_cells(editor):
    uri = Path("fraud.ipynb").absolute().as_uri()
    texts = ["Don't (parse) me", IMPORTS + DATA, "%%time\n" + RESAMPLE, SPLIT_RESAMPLED + SCORE]
    uris = [f"cell:{index}" for index in range(4)]
    kinds = [lsp.NotebookCellKind.Markup, *[lsp.NotebookCellKind.Code] * 3]
    languages = ["markdown", *["python"] * 3]
    editor.client.notebook_document_did_open(
        lsp.DidOpenNotebookDocumentParams(
            lsp.NotebookDocument(uri, "jupyter-notebook", 1, [*map(lsp.NotebookCell, kinds, uris)]),
            list(map(lsp.TextDocumentItem, uris, languages, [1] * 4, texts)),
        )
    )
    *first_two, [leak], last = [await editor.diagnostics(cell) for cell in uris]
    assert (first_two, leak.range, last) == ([[], []], at(1, 15, 41), [])
    assert uris[3] in {step.location.uri for step in leak.related_information}

    def change(**cells):
        event = lsp.NotebookDocumentChangeEvent(cells=lsp.NotebookDocumentCellChanges(**cells))
        notebook = lsp.VersionedNotebookDocumentIdentifier(2, uri)
        editor.client.notebook_document_did_change(
            lsp.DidChangeNotebookDocumentParams(notebook, event)
        )

    change(
        text_content=[
            lsp.NotebookDocumentCellContentChanges(
                lsp.VersionedTextDocumentIdentifier(2, uris[2]),
                [lsp.TextDocumentContentChangePartial(at(1, 0), "\n")],
            )
        ]
    )
    [moved] = await editor.diagnostics(uris[2])
    assert moved.range == at(2, 15, 41)

    change(
        structure=lsp.NotebookDocumentCellChangeStructure(
            lsp.NotebookCellArrayChange(3, 1), did_close=[lsp.TextDocumentIdentifier(uris[3])]
        )
    )
    assert "IMB001" not in [finding.code for finding in await editor.diagnostics(uris[2])]
