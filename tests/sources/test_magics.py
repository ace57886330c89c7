import ast
import inspect
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imblint.sources.exports import mask_script
from imblint.sources.lexing import parses
from imblint.sources.magics import mask_cell, mask_lines

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)

MAGIC_LINES = [
    "%matplotlib inline",
    "!pip install 'scikit-learn",
    "!echo ((",
    "!ls \\\n  -la",
    "?model.fit",
    "model.fit??",
    "files = !ls",
    "a, b = %sx ls",
    "rows['all'] = !cat rows.txt",
    "pip install imbalanced-learn",
    "pip install imblint[runtime]",
    "cd /content/drive/My Drive",
    "/print 1",
    ",print a",
    "%timeit -n 3 run()",
    "%time for i in range(3): run()",
]
PYTHON_LINES = [
    "share = (rare\n% total)",
    "same = (a\n!= b)",
    "rest = a \\\n% b",
    'text = """\n!not a command\n%nor this\n"""',
    "text = '(' # (",
    "cat = 3",
    "ls -la",
    "run if (ready\n% 2) else wait",
    "# why?",
    "x['] = !'] = 2",
    'print(f"{x=!r}")',
    "text = r'\\''",
    "text = f'{{' + '}'",
]


@pytest.mark.parametrize("line", MAGIC_LINES)
def test_magic_leaves_a_block_valid_and_lines_in_place(line):
    code, margins = mask_cell(f"if ready:\n    {line}\nafter = 1")
    assert ast.parse(code).body[-1].lineno == 3 + line.count("\n")
    assert margins == ()


@pytest.mark.parametrize("line", [*PYTHON_LINES, 'x = (f"{d["("]}{d["#"]}"\n% 2)'])
def test_python_is_left_alone(line):
    assert mask_lines(f"{line}\n!ls") == f"{line}\npass"


def test_real_modules_are_left_alone():
    for module in (ast, inspect, textwrap):
        text = inspect.getsource(module)
        assert mask_script(text + "!ls\n") == (text + "pass\n", ())


@pytest.mark.parametrize(
    "text",
    [
        "%time model.fit(X,\n  y)",
        "fitted = %time model.fit(X, y)",
        "for X in parts:\n    %time model.fit(X, y)",
        "\n%%time\nmodel.fit(X, y)",
        "%%capture out\n%%time\nmodel.fit(X, y)",
        "%%time\n  model.fit(X, y)",
        "    # indented\n    if ready:\n        model.fit(X, y)",
        ">>> for X in parts:\n...     model.fit(X, y)",
        "%python\nmodel.fit(X, y)",
        "%%python\nmodel.fit(X, y)",
        "%%some_tracker --name a\n!ls\nmodel.fit(X, y)",
    ],
)
def test_live_code_keeps_its_place(text):
    code, margins = mask_cell(text)
    assert _written_at_call(text, code, margins).startswith("model.fit(")


def _written_at_call(text, code, margins):
    calls = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)]
    [call] = [call for call in calls if ast.unparse(call.func) == "model.fit"]
    margin = margins[call.lineno - 1] if margins else 0
    return text.split("\n")[call.lineno - 1][call.col_offset + margin :]


@pytest.mark.parametrize("magic", ["%%bash", "%%writefile a.py", "%%timeit", "%sql", "# a\n%%R"])
def test_other_cells_are_emptied(magic):
    text = f"{magic}\nSELECT 'x\nmodel.fit(X, y)"
    assert mask_cell(text)[0] == "\n" * text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "%%bigquery rows\nSELECT score FROM fits",
        "@article{a,\n  title = {Predict f(x) well},\n  year = 2020,\n}",
        "Next we train the model (an SVM)\nand print its score.",
    ],
)
def test_what_is_plainly_not_python_is_emptied(text):
    assert not mask_cell(text)[0].strip()


@pytest.mark.parametrize("text", ["model.fit(X y z", "score = a b c", "%%time\nimport a b c"])
def test_broken_python_is_left_to_be_reported(text):
    assert text.endswith(mask_cell(text)[0].strip() or "nothing")


@pytest.mark.parametrize("magic", ["%%R", "%%timeit", "%%script false", "%%writefile a.py"])
def test_code_that_only_looks_like_the_notebooks_is_emptied(magic):
    assert mask_cell(f"{magic}\nmodel = fit(X, y)")[0] == "\n"


def test_shell_output_still_binds_its_name():
    [statement] = ast.parse(mask_cell("files = !ls")[0]).body
    assert statement.targets[0].id == "files"


COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"
DATABRICKS = "# Databricks notebook source\n"


@pytest.mark.parametrize(
    "text",
    [
        "!pip install x\nmodel.fit(X, y)\n",
        COLAB + "# %%time\n# for X in parts:\n# \n#   !ls\n#   model.fit(X, y)\n\nprint(1)\n",
        COLAB + "for X in parts:\n#   %time model.fit(X, y)\n",
        COLAB + "print('%d'\n#       % model.fit(X, y))\n",
        COLAB + "# %%time\n# broken(\n\nmodel.fit(X, y)\n",
        DATABRICKS + "# MAGIC %sql\n# MAGIC x\n\n# MAGIC %python\n# MAGIC model.fit(X, y)\n",
        "# %%\nif ready:\n    a = 1\n    # %time model.fit(X, y)\n",
    ],
)
def test_exports_give_their_code(text):
    assert _written_at_call(text, *mask_script(text)).startswith("model.fit(")


def test_comment_in_a_plain_script_stays_a_comment():
    text = "# %%time\n# model.fit(X, y)\n# %time model.fit(X, y)\n"
    assert mask_script(text) == (text, ())


def test_jupytext_export_gives_its_timed_code():
    jupytext, v4 = pytest.importorskip("jupytext"), pytest.importorskip("nbformat").v4
    cells = [v4.new_code_cell("!ls"), v4.new_code_cell("%time model.fit(X, y)")]
    text = jupytext.writes(v4.new_notebook(cells=cells), "py:percent")
    assert _written_at_call(text, *mask_script(text)).startswith("model.fit(")


@seeded
@given(st.lists(st.sampled_from(MAGIC_LINES + PYTHON_LINES), min_size=1, max_size=8))
def test_each_line_is_masked_as_if_it_stood_alone(lines):
    masked = mask_lines("\n".join(lines))
    assert masked == "\n".join(map(mask_lines, lines))
    assert parses(masked)


PIECES = [*"%!?=()[]{}'\"#\\,; \n\n\t\f", "'''", "f'", "x", "%time ", "%%time", "cd ", ">>> ", "é"]


@seeded
@given(st.sampled_from(["", COLAB, DATABRICKS]), st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_keeps_its_lines_and_valid_python_is_unchanged(header, text):
    for original, (code, margins) in [
        (text, mask_cell(text)),
        (header + text, mask_script(header + text)),
    ]:
        assert code.count("\n") == original.count("\n")
        assert len(margins) in (0, original.count("\n") + 1)
    if parses(text):
        assert mask_lines(text) == text
