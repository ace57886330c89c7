"""Baselines over whole projects, in which several programs share a helper."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from interface_samples import DATA, IMPORTS, RESAMPLE, ROOT, SCORE, SPLIT_RESAMPLED

from imblint.cli import cli

HELPER = IMPORTS + "def balance(X, y):\n    return SMOTE().fit_resample(X, y)\n"
CALL = "X_res, y_res = balance(X, y)\n"
CALLER = IMPORTS + "from helpers import balance\n" + DATA + CALL + SPLIT_RESAMPLED + SCORE
WHOLE_MISTAKE = (
    IMPORTS
    + "def study(X, y):\n"
    + "".join(f"    {line}\n" for line in (RESAMPLE + SPLIT_RESAMPLED + SCORE).splitlines())
)
STUDY = IMPORTS + "from helpers import study\n" + DATA + "study(X, y)\n"
BROKEN = "def (\n"
REWRITES = [("--prune-baseline",), ("--write-baseline", "baseline.json")]


@pytest.fixture(autouse=True)
def _baseline_in_the_config(project, monkeypatch):
    (project / "pyproject.toml").write_text('[tool.imblint]\nbaseline = "baseline.json"\n')
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)  # The command would tune pytest's.


def check(*arguments):
    flags = ["check", "--no-cache", "--jobs=1", "--output-format=concise"]
    return CliRunner().invoke(cli, [*flags, *arguments], catch_exceptions=False)


def save(**scripts):
    for name, text in scripts.items():
        Path(f"{name}.py").write_text(text)


def accept(**scripts):
    save(**scripts)
    check("--write-baseline", "baseline.json")
    assert check().stdout == ""


def entries():
    return json.loads(Path("baseline.json").read_text())["findings"]


def programs():
    return sorted(entry["program"] for entry in entries() if entry["code"] == "IMB001")


@pytest.mark.parametrize("named", [".", "new.py", "helpers.py"])
def test_a_new_caller_of_an_accepted_helper_is_reported_and_shown(named):
    accept(helpers=HELPER, a_train=CALLER)
    save(new=CALLER)
    done = check(named, "--output-format=json")
    [finding] = json.loads(done.stdout)
    assert done.exit_code == 1
    assert finding["message"].endswith("(not in the baseline for new.py)")
    assert {step["path"] for step in finding["trace"]} == {"helpers.py", "new.py"}
    assert check("a_train.py").exit_code == 0


def test_one_finding_names_every_new_caller():
    accept(helpers=HELPER, train=CALLER)
    save(a=CALLER, b=CALLER)
    [line] = check().stdout.splitlines()
    assert line.endswith("(not in the baseline for a.py, b.py)")


def test_a_new_reader_of_an_accepted_table_is_reported():
    writer = (
        "import pandas as pd\nfrom imblearn.over_sampling import SMOTE\n"
        'df = pd.read_csv("raw.csv")\n'
        'X, y = SMOTE().fit_resample(df.drop(columns="t"), df["t"])\n'
        'pd.concat([X, y], axis=1).to_csv("even.csv")\n'
    )
    read = 'import pandas as pd\ndf = pd.read_csv("even.csv")\n'
    columns = 'X_res, y_res = df.drop(columns="t"), df["t"]\n'
    reader = IMPORTS + read + columns + SPLIT_RESAMPLED + SCORE
    accept(prepare=writer, train=reader)
    save(new=reader)
    assert check().stdout.endswith("(not in the baseline for new.py)\n")


def test_a_renamed_program_is_new_and_its_old_entry_goes():
    accept(helpers=HELPER, train=CALLER)
    Path("train.py").rename("fit.py")
    assert check().exit_code == 1
    accept()
    assert programs() == ["fit.py"]


def test_a_partial_run_keeps_the_entries_of_other_programs():
    accept(helpers=HELPER, train=CALLER, tune=CALLER)
    save(train="")
    check("--prune-baseline", "train.py", "helpers.py")
    assert programs() == ["tune.py"]


def test_a_helper_accepted_on_its_own_is_reported_for_its_first_caller():
    accept(helpers=WHOLE_MISTAKE)
    save(train=STUDY)
    assert check().stdout.endswith("(not in the baseline for train.py)\n")


def test_a_helper_that_loses_its_caller_stays_accepted():
    accept(helpers=WHOLE_MISTAKE, train=STUDY)
    Path("train.py").unlink()
    assert check().exit_code == 0
    check("--prune-baseline")
    assert programs() == ["helpers.py"]


@pytest.mark.parametrize("rewrite", REWRITES)
@pytest.mark.parametrize("broken", ["train", "steps", "helpers"])
@pytest.mark.parametrize(("helper", "caller"), [(HELPER, CALLER), (WHOLE_MISTAKE, STUDY)], ids="ab")
def test_entries_outlast_a_file_that_cannot_be_checked(helper, caller, broken, rewrite):
    scripts = {
        "helpers": helper,
        "steps": "from helpers import *\n",
        "train": caller.replace("from helpers", "from steps"),
    }
    accept(**scripts)
    save(**{broken: scripts[broken] + BROKEN})
    assert f"{broken}.py was not checked in full" in check(*rewrite).stderr
    assert programs() == ["train.py"]
    save(**scripts)
    assert check().exit_code == 0


def test_a_file_counts_as_not_checked_even_when_that_is_accepted():
    accept(helpers=HELPER, train=CALLER + BROKEN)
    assert check().stderr == "Checked 1 file (1 not checked): no findings (1 in the baseline).\n"


@pytest.fixture
def version_1(project):
    """A project whose baseline was written by imblint 0.1.0."""
    shutil.copytree(ROOT / "fixtures/baselines/version_1", project, dirs_exist_ok=True)
    return entries()


def test_version_1_accepts_what_it_accepted(version_1):
    done = check()
    assert (done.exit_code, done.stdout) == (0, "")
    assert f"({len(version_1)} in the baseline)" in done.stderr


@pytest.mark.parametrize("rewrite", REWRITES)
def test_rewriting_version_1_binds_its_entries_to_todays_programs(version_1, rewrite):
    assert "0 added, 0 removed" in check(*rewrite).stderr
    assert {entry["statement"] for entry in entries()} == {e["statement"] for e in version_1}
    assert programs() == ["train.py", "tune.py"]
    assert check().exit_code == 0
    save(new=CALLER)
    assert check().exit_code == 1


@pytest.mark.usefixtures("version_1")
def test_version_1_entries_wait_for_a_run_that_sees_all_their_programs():
    check("--prune-baseline", "train.py")
    tune = Path("tune.py").read_text()
    save(tune=tune + BROKEN)
    check("--prune-baseline")
    save(tune=tune)
    assert check().exit_code == 0
    check("--prune-baseline")
    assert programs() == ["train.py", "tune.py"]
