import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from interface_samples import (
    CLEAN,
    DATA,
    IMBLINT,
    IMPORTS,
    LEAKY,
    LEAKY_NOTEBOOK,
    PLAIN_SPLIT,
    RESAMPLE,
    SCORE,
    SPLIT_RESAMPLED,
    STRATIFIED_SPLIT,
    UNKNOWN_BALANCE,
    UNSTRATIFIED,
    imblint,
    notebook,
)

CONCISE = ("check", "--output-format", "concise")


def write(**files):
    for name, text in files.items():
        Path(f"{name}.py").write_bytes(text.encode())


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (CLEAN, ["--fail-on", "note"], 0),
        (LEAKY, [], 1),
        (LEAKY, ["--exit-zero"], 0),
        (LEAKY, ["--ignore", "IMB007, resample-before-split"], 0),
        (LEAKY, ["--select", "IMB016", "--select", "IMB001,IMB002"], 1),
        (UNSTRATIFIED, [], 1),
        (UNSTRATIFIED, ["--fail-on", "error"], 0),
        (UNKNOWN_BALANCE, [], 0),
        (UNKNOWN_BALANCE, ["--fail-on", "note"], 1),
    ],
    ids=range(9),
)
def test_exit_status(text, flags, status):
    write(train=text)
    assert imblint("check", *flags).returncode == status


def test_findings_go_to_stdout_and_the_summary_to_stderr():
    write(leaky=LEAKY, plain=UNSTRATIFIED, clean=CLEAN)
    done = imblint("check")
    assert done.stdout.startswith("error[IMB001]: ")
    assert "  --> leaky.py:7:16\n" in done.stdout and f" 7 | {RESAMPLE}" in done.stdout
    assert done.stderr.startswith("Checked 3 files: 1 error, 1 warning.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("chek", "did you mean `check`?"),
        ("train.py", "run `imblint check train.py`"),
        ("check trian.py --exit-zero", "train.py"),
        ("check --selct IMB001", "--select"),
        ("check --select IMB01O", "did you mean"),
        ("check --select ,", "names no rule"),
        ("check --output-format sarf", "sarif"),
        ("check --jobs 0", "--jobs"),
        ("check --fix --diff", "--fix and --diff cannot be used together"),
        ("check - train.py", "not both"),
        ("check --baseline none.json", "--write-baseline"),
        ("check --prune-baseline", "needs --baseline"),
        ("check --write-baseline no/folder.json", "cannot write no/folder.json"),
        ("check --config none.toml", "none.toml"),
        ("explain resample-before-spilt", "did you mean `resample-before-split`?"),
        ("balance none.py", "none.py"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(arguments, cause):
    write(train=LEAKY)
    done = imblint(*arguments.split())
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert line.startswith("error: ") and cause in line


def test_an_empty_folder_warns_and_passes():
    done = imblint("check", "--output-format", "json")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert done.stderr == "warning: found no scripts or notebooks in .\n"


def test_standard_input_takes_its_mode_and_exclusion_from_the_name():
    assert imblint(*CONCISE, "-", stdin=LEAKY.encode()).stdout.startswith("stdin.py:7:16: IMB001")
    cells = LEAKY_NOTEBOOK.encode()
    nameless = imblint(*CONCISE, "-", stdin=cells)
    assert nameless.returncode == 2 and "--stdin-filename" in nameless.stderr
    named = (*CONCISE, "--stdin-filename", "old/a.ipynb", "-")
    assert imblint(*named, stdin=cells).stdout.startswith("old/a.ipynb:cell 3:1:16: IMB001")
    Path("pyproject.toml").write_text('[tool.imblint]\nexclude = ["old"]\n')
    assert imblint(*named, "--force-exclude", "--force-exclude", stdin=cells).returncode == 0


def test_statistics():
    write(a=UNSTRATIFIED, b=UNSTRATIFIED, c=LEAKY)
    done = imblint("check", "--statistics")
    assert done.returncode == 1
    assert [line.split()[:3] for line in done.stdout.splitlines()] == [
        ["2", "IMB004", "unstratified-split"],
        ["1", "IMB001", "resample-before-split"],
    ]
    rows = json.loads(imblint("check", "--statistics", "--output-format", "json").stdout)
    assert [(row["code"], row["count"]) for row in rows] == [("IMB004", 2), ("IMB001", 1)]


def test_a_baseline_from_adoption_to_pruning():
    write(a=LEAKY, b=UNSTRATIFIED)
    done = imblint("check", "--write-baseline", "old.json")
    assert (done.returncode, done.stderr) == (0, "old.json holds 2 findings: 2 added, 0 removed.\n")

    Path("pyproject.toml").write_text('[tool.imblint]\nbaseline = "old.json"\n')
    write(a="# moved down\n" + LEAKY)
    done = imblint("check")
    assert done.returncode == 0
    assert done.stderr.startswith("Checked 2 files: no findings (2 in the baseline). Followed")

    write(a=LEAKY + RESAMPLE + SPLIT_RESAMPLED + SCORE, b=CLEAN)
    assert "1 finding: 0 added, 1 removed" in imblint("check", "--prune-baseline").stderr
    [line] = imblint(*CONCISE).stdout.splitlines()
    assert line.startswith("a.py:11:16: IMB001")


def test_a_committed_balance_stands_in_for_the_data():
    write(train=UNKNOWN_BALANCE)
    Path("rows.csv").write_text("amount,fraud\n" + "1,0\n" * 95 + "2,1\n" * 5)
    assert imblint("check").returncode == 1
    assert imblint("check", "--no-data").returncode == 0

    config = imblint("balance").stdout
    assert " = [95, 5]\n" in config
    Path("rows.csv").unlink()
    assert imblint("check").returncode == 0
    Path("pyproject.toml").write_text("[tool.imblint]\n" + config)
    assert imblint("check").returncode == 1


def test_fix_changes_only_the_fix_and_only_once():
    write(train="\ufeff" + UNSTRATIFIED.replace("\n", "\r\n"))
    Path("train.py").chmod(0o750)
    assert "1 fixable with --fix" in imblint("check").stderr

    done = imblint("check", "--fix")
    assert done.returncode == 0 and done.stderr.startswith("fixed IMB004 in train.py: ")
    assert Path("train.py").read_bytes().decode() == "\ufeff" + CLEAN.replace("\n", "\r\n")
    saved = os.stat("train.py")
    assert saved.st_mode & 0o777 == 0o750
    assert imblint("check", "--fix").stderr.startswith("Checked 1 file: no findings. Followed")
    assert os.stat("train.py").st_mtime_ns == saved.st_mtime_ns


def test_fix_in_a_notebook():
    Path("a.ipynb").write_bytes(notebook(IMPORTS + DATA, "%time " + PLAIN_SPLIT, SCORE).encode())
    assert "--- a.ipynb:cell 3\n" in imblint("check", "--diff").stdout
    assert imblint("check", "--fix").returncode == 0
    expected = notebook(IMPORTS + DATA, "%time " + STRATIFIED_SPLIT, SCORE)
    assert Path("a.ipynb").read_bytes().decode() == expected


@pytest.mark.parametrize("text", [UNSTRATIFIED, CLEAN], ids=["fixable", "clean"])
def test_fix_on_standard_input_prints_only_the_source(text):
    done = imblint("check", "--fix", "--output-format", "json", "-", stdin=text.encode())
    assert (done.returncode, done.stdout) == (0, CLEAN)
    assert not Path("stdin.py").exists()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_diff_writes_nothing_and_is_a_patch(line_end):
    def saved(text):
        text = "# coding: latin-1\n" + text.replace("0.95])", "0.95])\t# é").removesuffix("\n")
        return text.replace("\n", line_end).encode("latin-1")

    file = Path("my train.py")
    file.write_bytes(saved(UNSTRATIFIED))
    done = imblint("check", "--diff")
    assert done.returncode == 1 and file.read_bytes() == saved(UNSTRATIFIED)
    subprocess.run(["git", "apply", "-p0"], input=done.raw, check=True, capture_output=True)
    assert file.read_bytes() == saved(CLEAN)
    assert imblint("check", "--diff").returncode == 0


def test_explain():
    index = imblint("explain").stdout
    assert "IMB001  resample-before-split" in index and "IMB903  unused-suppression" in index
    page = imblint("explain", "imb001").stdout
    assert page.startswith("# IMB001 resample-before-split (error)\n") and "\n## Good\n" in page
    assert imblint("explain", "resample-before-split").stdout == page
    assert "## What it finds" in imblint("explain", "IMB901").stdout
    coloured = imblint("explain", "IMB001", "--color", "always").stdout
    assert "```" not in coloured and "from imblearn.over_sampling import SMOTE" in coloured


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("imblint ex", "explain"),
        ("imblint check --select IMB001,unstr", "IMB001,unstratified-split"),
    ],
)
def test_shell_completion(words, offered):
    variables = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert imblint(_IMBLINT_COMPLETE="bash_complete", **variables).stdout == f"plain,{offered}\n"


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["check"]], ids=" ".join)
def test_help_and_a_cached_check_import_nothing_heavy(arguments):
    write(train=LEAKY)
    imblint("check")
    command = [sys.executable, "-X", "importtime", *IMBLINT[1:], *arguments]
    log = subprocess.run(command, capture_output=True, text=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in modules
    assert not modules & {"libcst", "pygls", "numpy", "multiprocessing", "imblint.flow"}
