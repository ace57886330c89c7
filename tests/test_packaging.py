"""The package works when it is installed outside the checkout, with no ML library beside it."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHIPPED = ["pyproject.toml", "README.md", "imblint", "rules", "runtime_checks"]


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    folder.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    return folder


def wheel(checkout):
    run(sys.executable, "-m", "build", "--wheel", cwd=checkout)
    return str(next((checkout / "dist").glob("*.whl")))


def git_url(checkout):
    run("git", "init", cwd=checkout)
    run("git", "add", ".", cwd=checkout)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", *identity, "commit", "--message", "Add the package", cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_plain_install_runs_alone(source, checkout, tmp_path):
    environment, project = tmp_path / "environment", tmp_path / "project"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    run(*pip, "install", source(checkout))
    project.mkdir()
    shutil.copy(ROOT / "fixtures" / "cases" / "upsample_frame_then_split.py", project)

    command = [environment / "bin" / "imblint", "check", "--exit-zero", "--output-format", "json"]
    assert [finding["code"] for finding in json.loads(run(*command, cwd=project))] == ["IMB001"]
    installed = {package["name"] for package in json.loads(run(*pip, "list", "--format", "json"))}
    assert installed.isdisjoint({"numpy", "scikit-learn", "torch"})
    assert not list(environment.glob("lib/*/site-packages/rules"))


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    markers = [*ROOT.glob("imblint/**/__init__.py"), *ROOT.glob("runtime_checks/**/__init__.py")]
    assert {".".join(path.parent.relative_to(ROOT).parts) for path in markers} <= set(listed)
