"""A fix minds the project's other files, and the links between them."""

import os

import pytest
from click.testing import CliRunner
from fixed_code import DATA, FIT, SCORE, SPLIT, script

from imblint.cli import cli

SEEDED = SPLIT.replace("stratify=y, ", "")
SAVE = "import joblib\njoblib.dump(model, 'model.pkl')\n"
LOAD = "import joblib\nmodel = joblib.load('model.pkl')\n"
UNSTRATIFIED = script(DATA, SEEDED, FIT, SCORE)
LEAKING = script(
    DATA,
    "X_even, y_even = SMOTE().fit_resample(X, y)\n",
    SPLIT.replace("X, y, stratify=y", "X_even, y_even, stratify=y_even"),
    FIT,
    SCORE,
)
HELPER = script(
    DATA,
    SPLIT,
    FIT,
    "def report(model):\n    print(roc_auc_score(y_test, model.predict(X_test)))\nreport(model)\n",
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "pyproject.toml").write_text("[tool.imblint]\n")
    monkeypatch.chdir(folder)
    return folder


def fix(*paths):
    result = CliRunner().invoke(cli, ["check", "--fix", "--jobs", "1", *paths])
    assert result.exit_code in (0, 1) and isinstance(result.exception, SystemExit | None)
    return result.output


def changed(project, *paths, **files):
    for name, text in files.items():
        (project / f"{name}.py").write_text(text)
    fix(*paths)
    return {name for name, text in files.items() if (project / f"{name}.py").read_text() != text}


DEPENDENT = {
    "split_is_repeated_to_score_the_saved_model": (
        UNSTRATIFIED + SAVE,
        DATA + SEEDED + LOAD + SCORE,
    ),
    "split_is_repeated_to_score_the_imported_model": (
        UNSTRATIFIED,
        DATA + SEEDED + "from train import model\n" + SCORE,
    ),
    "split_is_repeated_to_score_saved_predictions": (
        UNSTRATIFIED + "import numpy as np\nnp.save('guessed.npy', model.predict(X_test))\n",
        DATA + SEEDED + "import numpy as np\nprint(f1_score(y_test, np.load('guessed.npy')))\n",
    ),
    "variable_is_imported": (LEAKING, "from train import (\n    model,\n    X_even,\n)\n"),
    "variable_is_read_from_the_module": (LEAKING, "import os, train\nprint(train.y_even)\n"),
    "everything_is_imported": (LEAKING, "from train import *\n"),
    "function_has_another_caller": (HELPER, "import train\ntrain.report(unknown())\n"),
}


@pytest.mark.parametrize("name", DEPENDENT)
@pytest.mark.parametrize("paths", [(), ("train.py",)], ids=["folder", "file"])
def test_what_another_file_depends_on_stays(name, paths, project):
    train, other = DEPENDENT[name]

    assert changed(project, *paths, train=train, other=other) == set()
    (project / "other.py").unlink()
    assert changed(project, *paths, train=train) == {"train"}


def test_scripts_that_each_train_their_own_model_are_fixed(project):
    text = UNSTRATIFIED.replace(FIT, f"model = {FIT}") + SAVE

    assert changed(project, one=text, two=text) == {"one", "two"}


def test_a_helper_may_repeat_the_split_for_the_script_that_loads_the_model(project):
    helper = script(DATA, SEEDED, "scaler = make_scaler().fit(X_train)\n")
    other = DATA + "from helper import X_test, y_test\n" + LOAD + SCORE

    assert "train" not in changed(project, train=UNSTRATIFIED + SAVE, helper=helper, other=other)


def test_a_split_with_another_seed_is_no_repeat(project):
    other = DATA + SEEDED.replace("=0", "=1") + LOAD + SCORE

    assert changed(project, train=UNSTRATIFIED + SAVE, other=other) == {"train"}


def test_an_importer_of_other_names_is_no_obstacle(project):
    assert changed(project, train=LEAKING, other="from train import model\n") == {"train"}


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_file_with_two_names_is_fixed_once_and_keeps_both(link, project):
    (project / "train.py").write_text(UNSTRATIFIED)
    link("train.py", "latest.py")

    output = fix()

    assert "1 fix in 1 file" in output and "IMB004 " not in output.partition("Applied")[2]
    assert (project / "train.py").read_text().count("stratify=y") == 1
    assert os.path.samefile("train.py", "latest.py")


@pytest.mark.parametrize("paths", [(), ("train.py",), ("elsewhere/train.py",), ("elsewhere",)])
def test_nothing_outside_the_project_is_written(paths, project):
    outside = project.parent / "outside"
    outside.mkdir()
    (outside / "train.py").write_text(UNSTRATIFIED)
    (project / "train.py").symlink_to(outside / "train.py")
    (project / "elsewhere").symlink_to(outside)

    assert "outside the project" in fix(*paths)
    assert (outside / "train.py").read_text() == UNSTRATIFIED


def test_a_link_into_another_folder_of_the_project_is_written_through(project):
    for folder in "runs", "code":
        (project / folder).mkdir()
    (project / "code/train.py").write_text(UNSTRATIFIED)
    (project / "runs/latest.py").symlink_to("../code/train.py")

    fix("runs")

    assert "stratify=y" in (project / "code/train.py").read_text()
    assert (project / "runs/latest.py").is_symlink()
