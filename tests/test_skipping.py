"""Passing over code that cannot matter changes no finding."""

import shutil

import pytest
from marked_code import FIXTURES, check_folder

from imblint.flow.machine import Flow

PROJECTS = [path for path in (FIXTURES / "projects").iterdir() if path.is_dir()]
SCRIPTS = [path for path in FIXTURES.glob("*/*.py") if b"def " in path.read_bytes()]


@pytest.mark.parametrize("fixture", sorted(PROJECTS + SCRIPTS), ids=lambda path: path.name)
def test_findings_are_the_same_without_skipping(fixture, tmp_path, monkeypatch):
    def findings(folder):
        if fixture.is_dir():
            shutil.copytree(fixture, folder)
        else:
            folder.mkdir()
            shutil.copy(fixture, folder)
        return [(f.code, f.severity, f.line, f.column) for f in check_folder(folder)]

    skipping = findings(tmp_path / "skipping")
    monkeypatch.setattr(Flow, "skips", False)
    assert findings(tmp_path / "whole") == skipping
