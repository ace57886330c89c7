"""Which modules imports lead to and which files are entries."""

import os

import pytest
from project_samples import HELPER, LEAK

from imblint.project.config import Options
from imblint.project.gathering import Gatherer


def _project(*names):
    [project] = Gatherer(Options(cache=False), {}).projects(names or ["."])
    return project


def _entries(*names):
    project = _project(*names)
    return sorted(map(os.path.relpath, project.entries_through(project.requested)))


@pytest.mark.parametrize(
    ("importer", "name", "files", "expected"),
    [
        ("a/run.py", "utils", ["a/utils.py", "utils.py"], "a/utils.py"),
        ("a/b/run.py", "a.utils", ["a/utils.py"], "a/utils.py"),
        ("a/run.py", "utils", ["b/utils.py"], None),
        ("tests/run.py", "pkg", ["src/pkg/__init__.py"], "src/pkg/__init__.py"),
        ("run.py", "pkg", ["pkg/__init__.py", "pkg.py"], "pkg/__init__.py"),
        ("pkg/run.py", "pkg", ["pkg/__init__.py", "pkg/pkg.py"], "pkg/__init__.py"),
        ("run.py", "models", ["models/deep/net.py"], "models"),
        ("run.py", "datasets", ["datasets/rows.csv"], None),
        ("evaluate.py", "evaluate", [], None),
        ("pkg/a/run.py", "..utils", ["pkg/utils.py"], "pkg/utils.py"),
        ("pkg/run.py", ".", ["pkg/__init__.py"], "pkg/__init__.py"),
        ("run.py", "xgboost", ["xgboost.py"], "xgboost.py"),
        ("xgboost.py", "xgboost", [], None),
        ("a/run.py", "xgboost", ["xgboost.py"], None),
        ("pkg/run.py", "torch", ["pkg/__init__.py", "pkg/torch.py"], None),
        ("run.py", "torch", ["torch/train.py"], None),
    ],
)
def test_where_an_import_leads(write, importer, name, files, expected):
    write({importer: f"import {name.strip('.') or 'os'}", **dict.fromkeys(files, "")})
    level = len(name) - len(name.lstrip("."))
    module = _project(importer).modules.find(os.path.abspath(importer), name[level:], level)
    assert (module and os.path.relpath(module)) == expected


def test_edit_of_sys_path_leads_to_the_folder_that_it_names(write):
    write({"a/run.py": "sys.path.append(ROOT / 'lib')", "lib/utils.py": "", "b/utils.py": ""})
    module = _project().modules.find(os.path.abspath("a/run.py"), "utils", 0)
    assert module == os.path.abspath("lib/utils.py")


def test_library_in_its_own_tree_stays_a_library(write):
    write({"sklearn/__init__.py": "__version__ = '1'", "sklearn/svm.py": "", "sklearn/a/b.py": ""})
    for importer in ("sklearn/a/b.py", "setup.py"):
        assert _project().modules.find(os.path.abspath(importer), "sklearn.svm", 0) is None


def test_files_that_cannot_matter_are_skipped(write):
    write(
        {
            "web.py": "import flask\ndef train_schedule(:",
            "prose.py": '"""Like sklearn.fit"""\n# from sklearn import metrics\nscore = 1',
            "layers.py": "import torch\nblock = torch.nn.Linear(1, 1)  # no training here",
        }
    )
    assert _entries() == []


@pytest.mark.parametrize(
    "text",
    [
        "import os, torch\nloss.backward()",
        "from sklearn.svm \\\n  import SVC\nSVC().fit(X, y)",
        "print(model.predict_proba(X))",
        "%run setup\nparts = train_test_split(X, y)",
        "rows = pd.concat([a, b.sample(9, replace=True)])\ntrain, test = rows[:8], rows[8:]",
        "import torch\ndef broken(:",
        "# Databricks notebook source\n# MAGIC %python\n# MAGIC import keras\n# MAGIC m.fit(X)",
    ],
)
def test_files_that_can_are_not(write, text):
    write({"a.py": text})
    assert _entries() == ["a.py"]


def test_declared_function_makes_a_file_matter(write):
    write({"a.py": "import inhouse\nrows = inhouse.even_out(rows)"})
    assert _entries() == []
    write({"pyproject.toml": "[tool.imblint.functions]\n'inhouse.even_out' = 'sampler'"})
    assert _entries() == ["a.py"]


@pytest.mark.parametrize(
    "text",
    [
        'ADVICE = "import torch"',
        'def f():\n    """\n    import torch\n    """',
        "'''\n>>> import torch\nfrom keras import Model\n'''",
        "x = 1  # needs: import torch",
    ],
)
def test_import_in_a_string_or_a_comment_does_not_count(write, text):
    write({"a.py": f"import os\n{text}\ncurve.fit(x)"})
    assert _entries() == []


@pytest.mark.parametrize(
    "text",
    [
        'QUOTE = \'"""\'\nimport torch\n"""a"""',
        '# """\nimport torch\n"""a"""',
        '"""a"""\ntry: import torch\nexcept ImportError: pass',
        "import os; from torch import nn",
        "import numpy as np, torch",
    ],
)
def test_import_beside_strings_does(write, text):
    write({"a.py": f"{text}\nloss.backward()"})
    assert _entries() == ["a.py"]


def test_programs_and_direct_importers_are_entries_too(write):
    write({"pkg/helper.py": HELPER, "pkg/steps.py": "from . import (\n  helper,\n)"})
    write({"pkg/__init__.py": "", "pkg/far.py": "from . import steps"})
    write({"pkg/cli.py": "from . import far\nif __name__ == '__main__': far.go()"})
    write({"main.ipynb": ["from pkg.far import *"], "unrelated.py": LEAK})
    expected = ["main.ipynb", "pkg/cli.py", "pkg/helper.py", "pkg/steps.py"]
    assert _entries("pkg/helper.py") == expected


def test_root_without_a_repository(tmp_path, monkeypatch):
    for name in ("plain/src/a.py", "packaged/pyproject.toml", "packaged/deep/a.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    assert _project("packaged/deep/a.py").root == str(tmp_path / "packaged")
    assert _project("plain/src/a.py").root == str(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert _project("plain/src/a.py").root == str(tmp_path / "plain")


@pytest.mark.parametrize(("name", "is_the_root"), [("churn-model", True), ("churn", False)])
def test_only_a_folder_that_can_be_imported_is_a_package(tmp_path, monkeypatch, name, is_the_root):
    folder = tmp_path / name
    folder.mkdir()
    (folder / "__init__.py").touch()
    monkeypatch.chdir(folder)
    assert _project().root == str(folder if is_the_root else tmp_path)
