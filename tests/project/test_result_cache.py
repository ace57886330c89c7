import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from project_samples import ACCURACY_ONLY, APP, HELPER, LEAK, TRAIN, USES_HELPER, found

from imblint.checking.check import Options, check
from imblint.project import files
from imblint.project.gathering import Gatherer
from imblint.project.running import RecordingWorkspace

HARMLESS_HELPER = "def prepare(X, y):\n    return X, y\n"


@pytest.fixture(params=[0, files._CLOCK_TICK_NS], ids=["old files", "new files"], autouse=True)
def _file_age(request, monkeypatch):
    monkeypatch.setattr(files, "_CLOCK_TICK_NS", request.param)


def test_only_what_changed_is_analysed_again(write, analysed):
    write({"a.py": LEAK, "b.py": LEAK})
    first = check(["."]).findings
    analysed.clear()
    write({"a.py": LEAK, "b.py": LEAK + "# edited\n"})
    assert check(["."]).findings == first
    assert analysed == ["b.py"]


def _rows(rare):
    return "x,label\n" + "1,0\n" * 100 + "2,1\n" * rare


@pytest.mark.parametrize(
    ("before", "edit"),
    [
        ({"a.py": USES_HELPER, "helper.py": HELPER}, {"helper.py": HARMLESS_HELPER}),
        ({"a/a.py": USES_HELPER, "helper.py": HELPER}, {"a/helper.py": HARMLESS_HELPER}),
        ({"a.py": USES_HELPER}, {"helper.py": HELPER}),
        ({"app.py": APP}, {"train.py": TRAIN}),
        ({"a.py": ACCURACY_ONLY}, {"rows.csv": _rows(2)}),
        ({"a.py": ACCURACY_ONLY, "rows.csv": _rows(2)}, {"rows.csv": _rows(100)}),
        ({"a.py": ACCURACY_ONLY}, {"pyproject.toml": "[tool.imblint]\nbalance = 'balanced'"}),
    ],
    ids=["module", "nearer module", "new module", "new writer", "new data", "data", "config"],
)
def test_edit_elsewhere_is_seen(write, before, edit):
    write(before)
    old = check(["."]).findings
    write(edit)
    assert check(["."]).findings == check(["."], Options(cache=False)).findings != old


def test_new_version_starts_afresh(write, analysed, monkeypatch):
    write({"a.py": LEAK})
    found()
    monkeypatch.setattr("imblint.project.cache.__version__", "99")
    found()
    assert analysed == ["a.py", "a.py"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data.replace(b"IMB001", b"IMB005"), lambda _: b""],
)
def test_damaged_cache_is_only_slower(write, damage):
    write({"a.py": LEAK})
    expected = found()
    [file] = Path(".imblint_cache").glob("*.json")
    file.write_bytes(damage(file.read_bytes()))
    assert found() == expected


def test_cache_that_cannot_be_written_is_only_slower(write):
    write({"a.py": LEAK, ".imblint_cache": "a file in the way"})
    assert found() == found() == [("IMB001", "a.py", 6)]


def test_cached_run_imports_no_parser(write, monkeypatch, tmp_path):
    monkeypatch.setenv("IMBLINT_CACHE_DIR", str(tmp_path / "elsewhere"))
    write({"a.py": LEAK})
    found()
    code = "import imblint, sys; print(len(imblint.check_paths('.', cache=True)), *sys.modules)"
    count, *modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert count == "1"
    assert "libcst" not in modules
    assert not Path(".imblint_cache").exists()


def test_new_image_in_a_class_folder_is_seen(write, tmp_path):
    write({"a.py": LEAK, "pets/dog/0.jpg": ""})
    os.utime("pets/dog", (0, 0))
    [project] = Gatherer(Options(), {}).projects(["."])
    workspace = RecordingWorkspace(project)
    workspace.depend_on(tmp_path / "pets")
    assert workspace.dependencies.still_hold(project)
    write({"pets/dog/1.jpg": ""})
    assert not workspace.dependencies.still_hold(project)


def test_memo_spares_what_an_unsaved_edit_does_not_touch(write, analysed, tmp_path):
    write({"a.py": LEAK, "b.py": LEAK})
    recheck = partial(check, ["."], Options(cache=False), memo={})
    for text, findings, runs in [
        (LEAK + "x = 1", 2, 2),
        (LEAK + "x = 1", 2, 0),
        ("import torch", 1, 0),
        (LEAK, 2, 1),
    ]:
        analysed.clear()
        assert len(recheck(overlays={tmp_path / "a.py": text}).findings) == findings
        assert len(analysed) == runs
