import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from project_samples import (
    APP,
    HELPER,
    LEAK,
    LOAD,
    RESAMPLE,
    SPLIT_AND_SCORE,
    TRAIN,
    USES_HELPER,
    found,
)

import imblint
from imblint.checking.check import Options, check
from imblint.core.findings import Edit, Finding, Fix, Span
from imblint.project.gathering import Gatherer
from imblint.project.project import Project
from imblint.project.running import RecordingWorkspace
from imblint.reports import baseline

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_python_functions(write):
    [finding] = imblint.check_source(LEAK, filename="new/train.py")
    assert str(finding).startswith("new/train.py:6:8: IMB001 ")
    assert (finding.cell, finding.end_line, finding.end_column) == (None, 6, len(RESAMPLE) + 1)
    write({"new/train.py": LEAK})
    assert imblint.check_paths([Path("new")]) == [finding]
    assert not Path(".imblint_cache").exists()


def test_importing_the_package_loads_nothing_else():
    loaded = ["imblint.core", "imblint.core.version"]
    code = "import imblint, sys; print([m for m in sys.modules if m.startswith('imblint.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{loaded}\n"


def test_paths_are_shown_as_they_would_be_typed(write, tmp_path, monkeypatch):
    write({"a/train.py": LEAK, "b/empty.py": ""})
    absolute = str(tmp_path / "a/train.py")
    assert found(absolute, "./a") == [("IMB001", "a/train.py", 6)]
    monkeypatch.chdir("b")
    assert found("../a") == [("IMB001", "../a/train.py", 6)]
    assert found(absolute) == [("IMB001", absolute, 6)]


def test_finding_in_a_shared_helper_appears_once_whichever_file_is_named(write):
    write({"helper.py": HELPER, "a.py": USES_HELPER, "b.py": USES_HELPER, "other.py": LEAK})
    for names in (["helper.py"], ["b.py"], ["b.py", "helper.py", "a.py"]):
        assert found(*names) == [("IMB001", "helper.py", 3)]


def test_change_to_the_trainer_shows_what_it_breaks_in_the_app(write):
    write({"a/train.py": TRAIN, "a/app.py": APP})
    write({"b/train.py": TRAIN.replace('class_weight="balanced"', ""), "b/app.py": APP})
    [finding] = found("a/train.py")
    assert finding[:2] == ("IMB006", "a/app.py")
    assert found("a/app.py") == found() == [finding]


def test_unsaved_text_stands_in_for_an_imported_file(write):
    write({"helper.py": HELPER, "train.py": USES_HELPER})
    assert found("train.py")
    mended = {Path("helper.py"): "def prepare(X, y):\n    return X, y\n"}
    assert check(["train.py"], overlays=mended).findings == ()
    assert found("train.py")


def test_nameless_text_is_not_linked_to_the_project(write):
    write({"app.py": APP})
    assert imblint.check_source(TRAIN) == []
    assert [f.path for f in imblint.check_source(TRAIN, filename="train.py")] == ["app.py"]


def test_excluded_module_is_followed_but_not_reported(write):
    write({"helper.py": HELPER, "train.py": USES_HELPER})
    write({"pyproject.toml": "[tool.imblint]\nexclude = ['helper.py']"})
    assert found() == []


def test_rule_that_is_not_selected_hides_nothing(write):
    write({"a.py": LEAK.replace(", stratify=y", "").replace("f1_score", "accuracy_score")})
    assert [code for code, _, _ in found()] == ["IMB001"]
    assert "IMB002" in [code for code, _, _ in found(ignore=["IMB001"])]


@pytest.mark.parametrize("cell", ["{}", "%time {}", "%%time\n  {}", "    {}", ">>> {}"])
def test_columns_are_those_of_the_cell_as_written(write, cell):
    cell = cell.format(RESAMPLE)
    write({"a.ipynb": ["!pip install x\n" + LOAD, cell, SPLIT_AND_SCORE]})
    [finding] = imblint.check_paths(".")
    line = cell.split("\n")[finding.line - 1]
    assert finding.cell == 2
    assert line[finding.column - 1 : finding.end_column - 1] == "SMOTE().fit_resample(X, y)"


def test_unreadable_file_is_reported_only_if_it_may_hold_ml(write):
    write({"ml.py": LEAK.encode("utf-16"), "plain.py": "x = 1".encode("utf-16")})
    write({"ml.ipynb": b'<<<<<<<\n"import torch\\n",\n', "plain.ipynb": b"<<<<<<<"})
    assert found() == [("IMB900", "ml.ipynb", 1), ("IMB900", "ml.py", 1)]


def test_configured_baseline_holds_in_the_python_functions(write):
    write({"a.py": LEAK, "pyproject.toml": "[tool.imblint]\nbaseline = 'known.json'"})
    result = check(["."], Options(use_baseline=False))
    scope = {"checked": result.checked, "codes": result.config.selected}
    baseline.update(result.config.baseline, result.findings, result.source, add=True, **scope)
    assert imblint.check_source(LEAK, filename="a.py") == []
    assert check(["."]).baselined == 1


def test_progress_ends_at_the_number_of_files(write):
    write({"a.py": LEAK, "b.py": LEAK, "plain.py": ""})
    calls = []
    result = check(["."], progress=lambda done, total: calls.append((done, total)))
    assert calls[-1] == (3, 3) == (len(result.checked),) * 2


def test_skipping_changes_no_finding_in_the_fixtures(write, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")  # Away from imblint's own source.
    skipping = found("fixtures", cache=False, ignore=["IMB9"])
    monkeypatch.setattr(Project, "_is_entry", lambda self, path: True)
    assert found("fixtures", cache=False, ignore=["IMB9"]) == skipping != []


def test_function_is_judged_alone_only_until_another_file_calls_it(write):
    body = f"if leak:\n    {RESAMPLE}\n{SPLIT_AND_SCORE}"
    write({"steps.py": f"{LOAD}def run(X, y, leak):\n{textwrap.indent(body, '    ')}"})
    assert found("steps.py") == [("IMB001", "steps.py", 8)]
    write({"main.py": f"{LOAD}from steps import run\nrun(X, y, leak=False)"})
    assert found("steps.py") == found() == []


@pytest.mark.parametrize(("text", "columns"), [("g", [3]), ("import g\n", None)])
def test_fix_in_an_indented_cell_is_moved_or_withdrawn(write, tmp_path, text, columns):
    write({"a.ipynb": ["  f(X)"]})
    [project] = Gatherer(Options(), {}).projects(["."])
    workspace = RecordingWorkspace(project)
    span = Span(str(workspace.source(tmp_path / "a.ipynb").path), 1, 1, 1, 1, 2)
    finding = Finding("IMB004", "", "note", "", "", span, fix=Fix("", (Edit(span, text),)))
    fix = workspace.as_written(finding).fix
    assert (fix and [edit.span.column for edit in fix.edits]) == columns
