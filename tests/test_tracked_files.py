"""Git's ignore files hide no file that git tracks."""

import shutil
import subprocess
from pathlib import Path

import pytest

from imblint.sources.discovery import walk
from imblint.sources.patterns import Patterns

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
TRACKED = ["src/data/rows.py", "study.ipynb"]


def found(top):
    paths = walk(str(top), lambda folder: Patterns(folder, []))
    return sorted(Path(path).relative_to(top).as_posix() for path in paths)


@pytest.fixture
def repository(tmp_path):
    for name in (*TRACKED, "src/data/scratch.py", "data/rows.py", "old/study.ipynb"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".gitignore").write_text("data/\n*.ipynb\n")
    for command in (["init", "-q"], ["-c", "index.version=2", "add", "-f", *TRACKED]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    return tmp_path


def test_only_untracked_files_are_ignored(repository):
    assert found(repository) == TRACKED
    assert found(repository / "src") == ["data/rows.py"]


def test_the_tools_ignore_file_still_applies(repository):
    (repository / ".ignore").write_text("study.ipynb\n")
    assert found(repository) == TRACKED[:1]


def test_a_broken_index_tracks_nothing(repository):
    (repository / ".git" / "index").write_text("not an index")
    assert found(repository) == []
