"""The hook and the action, installed from this checkout and set up as the docs say."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from interface_samples import (
    LEAKY,
    LEAKY_NOTEBOOK,
    ROOT,
    UNKNOWN_BALANCE,
    environment,
    imblint,
)

SHIPPED = ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "action.yml")
PACKAGES = ("imblint", "rules", "runtime_checks")


def snippet(page, containing):
    blocks = re.findall(r"(?ms)^```\w+\n(.*?)^```$", (ROOT / "docs" / page).read_text())
    return next(block for block in blocks if containing in block)


def git(*arguments, folder="."):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.check_output(command, cwd=folder, text=True, env=environment()).strip()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imblint")
    for name in SHIPPED:
        shutil.copy(ROOT / name, folder)
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for step in ("init -q", "add .", "commit -qm release"):
        git(*step.split(), folder=folder)
    return folder


def test_the_pre_commit_hook(clone, tmp_path):
    def pre_commit(*arguments):
        command = [sys.executable, "-m", "pre_commit", *arguments]
        variables = environment(PRE_COMMIT_HOME=str(tmp_path / "hooks"))
        return subprocess.run(command, capture_output=True, text=True, env=variables)

    config = snippet("integrations.md", "repos:").replace("IMBLINT_URL", clone.as_uri())
    revision = git("rev-parse", "HEAD", folder=clone)
    Path(".pre-commit-config.yaml").write_text(config.replace("IMBLINT_REVISION", revision))
    Path("pyproject.toml").write_text('[tool.imblint]\nexclude = ["old.py"]\n')
    Path("old.py").write_text(LEAKY)
    Path("note.py").write_text(UNKNOWN_BALANCE)
    Path("leak.ipynb").write_bytes(LEAKY_NOTEBOOK.encode())
    git("init", "-q")
    git("add", ".")

    passed = pre_commit("run", "--files", "old.py", "note.py")
    assert passed.returncode == 0, passed.stdout
    assert "note[IMB004]" in passed.stdout and "old.py" not in passed.stdout
    failed = pre_commit("try-repo", str(clone), "imblint", "--files", "leak.ipynb")
    assert failed.returncode == 1 and "leak.ipynb:cell 3:1:16" in failed.stdout
    assert git("diff") == ""


def test_the_actions_shell_steps(clone, tmp_path):
    action = yaml.safe_load((clone / "action.yml").read_text())
    values = {f"inputs.{name}": given["default"] for name, given in action["inputs"].items()}
    values["steps.python.outputs.python-path"] = sys.executable
    steps = {step["id"]: step for step in action["runs"]["steps"]}
    outputs = tmp_path / "outputs"

    def run(name, **inputs):
        given = values | {f"inputs.{k.replace('_', '-')}": v for k, v in inputs.items()}
        variables = {key: given[value.strip("${ }")] for key, value in steps[name]["env"].items()}
        variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(outputs)}
        bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", steps[name]["run"]]
        variables = environment(GITHUB_ACTION_PATH=str(clone), **variables)
        return subprocess.run(bash, capture_output=True, text=True, env=variables)

    installed = run("install")
    assert installed.returncode == 0, installed.stderr
    values["steps.install.outputs.imblint"] = outputs.read_text().strip().removeprefix("imblint=")
    Path("my $(model).py").write_text(LEAKY)
    Path("note.py").write_text(UNKNOWN_BALANCE)

    failed = run("check", sarif_file="out.sarif")
    assert failed.returncode == 1
    assert [line.split()[0] for line in failed.stdout.splitlines()] == ["::error", "::notice"]
    assert len(json.loads(Path("out.sarif").read_text())["runs"][0]["results"]) == 2
    assert run("check", paths="note.py\n").returncode == 0
    assert run("check", paths="note.py", args="--no-cache\n--fail-on note").returncode == 1
    assert "file=my $(model).py," in run("check", paths="note.py\nmy $(model).py").stdout


def test_the_problem_matcher_for_vs_code_reads_real_output():
    [task] = json.loads(snippet("editors.md", "problemMatcher"))["tasks"]
    Path("train.py").write_text(LEAKY)
    Path("leak.ipynb").write_bytes(LEAKY_NOTEBOOK.encode())
    pattern = task["problemMatcher"]["pattern"]
    matches = [
        re.match(pattern["regexp"], line) for line in imblint(*task["args"]).stdout.splitlines()
    ]
    assert [[m[pattern[part]] for part in ("file", "line", "column", "code")] for m in matches] == [
        ["leak.ipynb", "1", "16", "IMB001"],
        ["train.py", "7", "16", "IMB001"],
    ]


def test_the_code_scanning_workflow_may_upload_from_a_private_repository():
    blocks = (ROOT / "docs/integrations.md").read_text().split("```")
    [workflow] = [block.removeprefix("yaml") for block in blocks if "upload-sarif" in block]
    needed = {"actions": "read", "contents": "read", "security-events": "write"}
    assert yaml.safe_load(workflow)["permissions"] == needed
