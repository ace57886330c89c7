import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imblint.sources.limits import MAX_CODE_LENGTH, MAX_DEPTH, first_too_deep
from imblint.sources.notebooks import read_without_images
from imblint.sources.reading import load, within_limits
from imblint.sources.source import CellText, Source

TEXT = "# coding: {}\nnaïve = open(name, encoding=other)\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("cookie", "codec"), [("utf-8", "utf-8-sig"), ("latin-1", "latin-1")])
def test_script_as_people_save_it(line_end, cookie, codec):
    text = TEXT.format(cookie)
    saved = text.replace("\n", line_end)
    for content in (saved.encode(codec), "\ufeff" + saved):
        [cell] = load("/a.py", content).cells
        assert (cell.number, cell.text, cell.code) == (None, text, text)


@pytest.mark.parametrize(
    "content", ["\n\nnaïve".encode("latin-1"), "x".encode("utf-16"), b"# coding: hex\nx"]
)
def test_undecodable_script_names_the_cause(content):
    problem = load("/a.py", content)
    assert problem.code == "IMB900"
    assert "encoding" in problem.message


def _cells(notebook):
    source = load("/a.ipynb", json.dumps(notebook).encode())
    return [(cell.number, cell.text, cell.outputs) for cell in source.cells]


def test_cells_are_numbered_among_all_cells():
    outputs = [{"text": ["a\n", "b"]}, {"data": {"text/plain": "c", "image/png": "AAAA"}}]
    cells = [
        {"cell_type": "markdown", "source": "# Title"},
        {"cell_type": "code", "source": ["x = 1\r\n", "y = '\ud800'"], "outputs": outputs},
        {"cell_type": "code", "source": "select 1", "metadata": {"vscode": {"languageId": "sql"}}},
        {"cell_type": "code", "source": ""},
    ]
    assert _cells({"cells": cells}) == [(2, "x = 1\ny = '\ufffd'", ("a\nb", "c")), (4, "", ())]


def test_nbformat_3_reads_like_4():
    nbformat = pytest.importorskip("nbformat")
    result = nbformat.v4.new_output("execute_result", {"text/plain": "3"}, execution_count=1)
    cells = [nbformat.v4.new_markdown_cell("a"), nbformat.v4.new_code_cell("3", outputs=[result])]
    old = nbformat.writes(nbformat.v4.new_notebook(cells=cells), version=3)
    assert _cells(json.loads(old)) == [(2, "3", ("3",))]


def test_other_language_has_no_cells():
    cells = [{"cell_type": "code", "source": "x <- 1"}]
    assert _cells({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}}) == []


def test_editor_cells_keep_their_numbers():
    source = load("/a.ipynb", (CellText(2, "!ls"),))
    assert [(cell.number, cell.code) for cell in source.cells] == [(2, "pass")]


@pytest.mark.parametrize("content", [b"", b"<<<<<<< HEAD", b"[]", b"{}", b"[" * 100_000])
def test_broken_notebook_is_unreadable(content):
    assert load("/a.ipynb", content).code == "IMB900"


KEYS = st.sampled_from(["cells", "worksheets", "cell_type", "source", "outputs", "data", "text"])
JSON = st.recursive(
    st.sampled_from([None, 1, "code", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(JSON)
def test_any_cells_can_be_read(cell):
    assert isinstance(load("/a.ipynb", json.dumps({"cells": [cell]}).encode()), Source)


def test_images_are_never_all_in_memory():
    output = {"data": {"image/png": "A" * 500_000, "text/plain": "<Figure>"}}
    code = 'bundle = {"image/png": "kept"}'
    notebook = {"cells": [{"cell_type": "code", "source": code, "outputs": [output] * 40}]}
    file = io.BytesIO(json.dumps(notebook, indent=1).encode())
    tracemalloc.start()
    data = read_without_images(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000
    assert _cells(json.loads(data)) == [(1, code, ("<Figure>",) * 40)]


MANY = MAX_DEPTH + 1


@pytest.mark.parametrize(
    "statement",
    [
        "x = a" + " or a" * MANY,
        "x = (a" + "\n+ a" * MANY + ")",
        "x = a" + ".f(1, 2)" * MANY,
        "x = " + "[1, " * MANY + "]" * MANY,
        "x = " + "(" * 100 + "a" + (" + a" * 100 + ", 1)") * 100,
        "x = " + "lambda a, b: " * MANY + "0",
        "x = f'{a" + "+a" * MANY + "}'",
        "if a: pass\n" + "elif a:\n  if b: pass\n" * MANY,
    ],
    ids=lambda statement: statement[:16],
)
def test_deep_code_is_refused(statement):
    source, [problem] = within_limits(load("/a.py", f"first = 1\n{statement}\n"))
    assert source is None
    assert problem.code == "IMB902"
    assert problem.line >= 2


@pytest.mark.parametrize(
    "code",
    [
        "x = [" + "-1.5, " * MANY + "]",
        "x = a.b(c) + 1\n" * MANY,
        "if a: pass\nelif b: pass\n" * MANY,
        "x = '" + "+(" * MANY + "'",
    ],
    ids=lambda code: code[:16],
)
def test_long_flat_code_is_not(code):
    assert first_too_deep(code) is None


def test_deep_cell_costs_only_itself():
    cells = tuple(map(CellText, (1, 2, 3), ("a = 1", "-" * MANY + "a", "b = 2")))
    source, [problem] = within_limits(load("/a.ipynb", cells))
    assert [cell.number for cell in source.cells] == [1, 3]
    assert problem.cell == 2


def test_too_much_code_is_refused():
    source, [problem] = within_limits(load("/a.py", "x\n" * MAX_CODE_LENGTH))
    assert source is None
    assert "1,000,000" in problem.message
