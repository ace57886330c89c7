"""Which modules imports lead to, which files are skipped, and which are analysed together."""

import os

import pytest
from project_samples import APP, HELPER, LEAK, TRAIN

from imblint.project.config import Options
from imblint.project.gathering import Gatherer
from imblint.project.units import MAX_UNIT_SIZE, Units


def _project(*names):
    [project] = Gatherer(Options(cache=False), {}).projects(names or ["."])
    return project


def _units(*names):
    project = _project(*names)
    units = Units(project).touching(project.requested)
    return sorted([os.path.relpath(path) for path in unit] for unit in units)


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
    assert _units() == []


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
    assert _units() == [["a.py"]]


def test_declared_function_makes_a_file_matter(write):
    write({"a.py": "import inhouse\nrows = inhouse.even_out(rows)"})
    assert _units() == []
    write({"pyproject.toml": "[tool.imblint.functions]\n'inhouse.even_out' = 'sampler'"})
    assert _units() == [["a.py"]]


def test_importers_are_entries_too(write):
    write({"pkg/helper.py": HELPER, "pkg/steps.py": "from . import (\n  helper,\n)"})
    write({"main.ipynb": ["from pkg.steps import *"], "unrelated.py": LEAK})
    assert _units("pkg/helper.py") == [["main.ipynb"], ["pkg/helper.py"], ["pkg/steps.py"]]


def test_writer_comes_before_its_reader_whichever_is_named(write):
    write({"src/train.py": TRAIN, "app/app.py": APP})
    expected = [["src/train.py", "app/app.py"]]
    assert _units() == _units("app/app.py") == _units("src") == expected


@pytest.mark.parametrize(
    ("saved", "loaded"),
    [
        ("paths.MODEL", "paths.MODEL"),
        ('f"out/{name}_model.pkl"', r'r"C:\out\best_model.pkl"'),
        ('open("classifier", "wb")', 'open("../classifier", "rb")'),
    ],
)
def test_names_that_link(write, saved, loaded):
    write(
        {
            "paths.py": "MODEL = ROOT / 'model.joblib'",
            "train.py": "import paths\n" + TRAIN.replace('"model.pkl"', saved),
            "app.py": "import paths\n" + APP.replace('"model.pkl"', loaded),
        }
    )
    assert _units() == [["train.py", "app.py"]]


def test_two_projects_with_one_model_name_stay_apart(write):
    for name in "ab":
        write({f"{name}/src/train.py": TRAIN, f"{name}/app.py": APP})
    assert _units() == [[f"{name}/src/train.py", f"{name}/app.py"] for name in "ab"]


def test_nothing_is_linked_across_a_collection_of_projects(write):
    write({"a/train.py": TRAIN, "b/app.py": APP} | {f"{n}/run.py": LEAK for n in range(8)})
    assert _units("b") == [["b/app.py"]]


def test_import_in_a_collection_joins_only_its_own_folders(write):
    write({f"{n}/run.py": LEAK for n in range(9)} | {"shared/names.py": "", "c/app.py": APP})
    write({"a/train.py": TRAIN + "import shared.names", "b/app.py": APP + "import shared.names"})
    assert _units("b") == [["a/train.py", "b/app.py"]]
    assert _units("c") == [["c/app.py"]]


def test_readers_of_a_table_are_independent(write):
    write({"clean.py": "frame.to_csv('rows.csv')", "a.py": LEAK, "b.py": LEAK})
    write({"plot.py": "pd.read_csv('rows.csv').plot()"})
    assert _units("clean.py") == [["clean.py", "a.py"], ["clean.py", "b.py"]]
    assert _units("a.py") == [["clean.py", "a.py"]]


def test_large_group_is_divided_and_each_reader_keeps_its_writer(write):
    readers = {f"app{n}.py": APP for n in range(2 * MAX_UNIT_SIZE)}
    write({"train.py": TRAIN, **readers})
    units = _units()
    assert all(unit[0] == "train.py" and len(unit) <= MAX_UNIT_SIZE for unit in units)
    assert sorted(path for unit in units for path in unit[1:]) == sorted(readers)


def test_root_without_a_repository(tmp_path, monkeypatch):
    for name in ("plain/src/a.py", "packaged/pyproject.toml", "packaged/deep/a.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    assert _project("packaged/deep/a.py").root == str(tmp_path / "packaged")
    assert _project("plain/src/a.py").root == str(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert _project("plain/src/a.py").root == str(tmp_path / "plain")


def test_path_that_is_only_read_makes_no_writer(write):
    scores = "ROWS = 'rows.csv'\nframe = pd.read_csv(ROWS)\nframe.to_csv('scores.csv')\n"
    write({"scores.py": scores, "a.py": LEAK})
    assert _units() == [["a.py"]]
    write({"scores.py": scores + "keep(frame, ROWS)"})
    assert _units() == [["scores.py", "a.py"]]
