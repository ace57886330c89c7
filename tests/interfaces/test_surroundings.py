"""What lies around the checked files must not stop a check: other folders, and other drives."""

import ntpath
from pathlib import Path
from types import SimpleNamespace

import pytest
from interface_samples import LEAKY, finding_at, report_of, span_of

from imblint import UsageError, check_paths, reports
from imblint.core import paths
from imblint.reports import baseline


@pytest.mark.parametrize(
    "config", ["[tool.imblint\n", "[tool.imblint]\nselct = []\n", "[tool]\nimblint = 1\n"]
)
def test_a_broken_config_stops_only_a_check_of_its_own_folder(config):
    for folder in ("mine", "theirs"):
        Path(folder).mkdir()
        Path(folder, "train.py").write_text(LEAKY)
    Path("theirs/pyproject.toml").write_text(config)
    for mine in ("mine/train.py", "mine"):
        assert [finding.code for finding in check_paths(mine)] == ["IMB001"]
    for theirs in ("theirs/train.py", "."):
        with pytest.raises(UsageError, match=r"theirs.pyproject\.toml"):
            check_paths(theirs)


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath))
    assert paths.relative(r"C:\work\ml\train.py", r"C:\work") == r"ml\train.py"
    assert paths.relative(r"D:\ml\train.py", r"C:\work") == r"D:\ml\train.py"
    assert paths.relative(r"\\host\share\train.py", r"C:\work") == r"\\host\share\train.py"


@pytest.fixture
def elsewhere(monkeypatch):
    """A finding whose file is on drive D, while every folder is on drive C."""
    monkeypatch.setattr(
        "os.path.relpath", lambda path, start=".": ntpath.relpath(f"D:{path}", f"C:{start}")
    )
    path = str(Path("train.py").absolute())
    return report_of([finding_at(span_of("SMOTE()", LEAKY, path))], {path: LEAKY})


@pytest.mark.parametrize("output_format", reports.FORMATS)
def test_every_format_shows_a_file_on_another_drive(elsewhere, output_format):
    assert "project/train.py" in reports.render(output_format, elsewhere).replace("\\", "/")


def test_a_baseline_accepts_a_file_on_another_drive(elsewhere):
    file, findings, source = Path("baseline.json"), elsewhere.findings, elsewhere.source
    baseline.update(file, findings, source, checked=(), codes=(), add=True)
    assert baseline.unbaselined(findings, file, source) == []
