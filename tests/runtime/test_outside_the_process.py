"""`imblint run`, a real kernel, and installs that lack an extra."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest
from jupyter_client.manager import KernelManager

PREAMBLE = """\
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split
X, y = make_classification(400, weights=[0.9], flip_y=0, random_state=0)
"""


@pytest.fixture
def python(tmp_path):
    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


@pytest.fixture
def run(tmp_path, python):
    def run(script, *arguments, options=()):
        (tmp_path / "train.py").write_text(dedent(script), encoding="utf-8")
        return python("-m", "imblint", "run", *options, "train.py", *arguments)

    return run


def test_run_prints_findings_as_the_linter_does(run, tmp_path):
    (tmp_path / "helper.py").write_text(PREAMBLE)
    result = run(
        """\
        import sys
        assert "numpy" not in sys.modules and "libcst" not in sys.modules
        from helper import *
        if __name__ == "__main__":
            é, y = SMOTE(random_state=0).fit_resample(X, y)
            train_test_split(é, y, random_state=0)
            print(sys.argv[1:])
        """,
        "--help",
        "--ignore=a b",
    )
    output, title, *rest = result.stdout.splitlines()
    assert output == "['--help', '--ignore=a b']"
    assert title.startswith("error[IMB001]: SMOTE grew class 1 from 39 to 361 rows")
    assert rest[:5] == [
        "  --> train.py:5:12",
        " 5 |     é, y = SMOTE(random_state=0).fit_resample(X, y)",
        "   |            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ resampled here",
        " 6 |     train_test_split(é, y, random_state=0)",
        "   |     -------------------------------------- split here",
    ]
    assert (result.returncode, result.stderr) == (
        1,
        "Checked 1 file: 1 error.\nSaw 1 split and 1 resampling.\n",
    )


def test_run_reports_and_passes_on_a_failure(run):
    result = run(
        PREAMBLE + "import os; os.chdir('..')\ntrain_test_split(X, y)\nraise SystemExit(7)"
    )
    assert result.returncode == 7
    assert " 8 | train_test_split(X, y)" in result.stdout


def test_run_honours_the_config_and_comments(run, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.imblint]\nignore = ["IMB002"]')
    script = PREAMBLE + dedent("""\
        LogisticRegression().fit(X, y).score(X, y)
        train_test_split(*SMOTE().fit_resample(X, y))
        train_test_split(
            X, y
        )  # imblint: ignore[IMB004] a demonstration
        """)
    result = run(script, options=["--ignore", "IMB001"])
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("script", "status", "words"),
    [
        ("pass", 0, "no findings"),
        ("import sys; sys.exit('no data')", 1, "no data\n"),
        ("1 / 0", 1, 'train.py", line 1, in <module>'),
        ("def f(:", 1, "SyntaxError"),
        ("raise KeyboardInterrupt", 130, "KeyboardInterrupt"),
        ("import sys; sys.stdout.close()", 0, "no findings"),
    ],
)
def test_run_ends_as_python_would(run, script, status, words):
    result = run(script)
    assert result.returncode == status
    assert words in result.stderr
    assert "runpy" not in result.stderr


def test_the_script_is_still_main_at_exit(run):
    script = """\
        import atexit, pickle, sys
        class Model: pass
        atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Model()))), sys.argv[1:]))
        """
    result = run(script, "-x")
    assert result.stdout == "<class '__main__.Model'> ['-x']\n"
    assert result.stderr.endswith("Saw no split, fit or score, so nothing was judged.\n")


@pytest.mark.parametrize("module", ["tools.train", "tools"])
def test_run_takes_a_module_as_python_does(python, tmp_path, module):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools" / "__init__.py").write_text("print('package')\nRATE = 3")
    for name in ("train", "__main__"):
        (tmp_path / "tools" / f"{name}.py").write_text(
            "import sys\nfrom . import RATE\nprint(__name__, __spec__.name, __file__, sys.argv)"
        )
    expected = python("-m", module, "-m", "a").stdout
    assert python("-m", "imblint", "run", "-m", module, "-m", "a").stdout == expected
    missing = python("-m", "imblint", "run", "-m", f"{module}.absent")
    assert (missing.returncode, missing.stderr.count("\n")) == (2, 1)


def test_run_in_ci(run, python, tmp_path):
    script = PREAMBLE + dedent("""\
        print("training")
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, random_state=0
        )
        recall_score(y_test, LogisticRegression().fit(X_train, y_train).predict(X_test))
        """)
    (tmp_path / "train.py").write_text(script)
    python("-m", "imblint", "check", "--no-cache", "--write-baseline", "known.json")
    script += "train_test_split(X, y, test_size=0.5)\n"
    result = run(script, options=["--baseline", "known.json", "--output-format", "json"])
    assert [(f["code"], f["line"]) for f in json.loads(result.stdout)] == [("IMB004", 12)]
    assert result.returncode == 1
    assert "training\n" in result.stderr
    assert "(1 in the baseline).\nSaw 2 splits, 1 fit and 1 score.\n" in result.stderr

    assert "2 findings: 1 added" in run(script, options=["--write-baseline", "known.json"]).stderr
    (tmp_path / "pyproject.toml").write_text('[tool.imblint]\nbaseline = "known.json"')
    assert run(script).returncode == 0


def test_a_missing_baseline_is_told_before_the_script_runs(run):
    result = run("print('training')", options=["--baseline", "absent.json"])
    assert (result.returncode, result.stdout) == (2, "")


def test_run_names_the_libraries_that_it_did_not_watch(run, tmp_path):
    (tmp_path / "helper.py").write_text("def load():\n    import transformers\n")
    assert "Not watched" not in run("import helper").stderr
    assert run("import helper; helper.load()").stderr.endswith(" Not watched: Transformers.\n")


def test_run_refuses_what_is_no_script(python, tmp_path):
    (tmp_path / "a.ipynb").write_text("{}")
    for name, words in [("a.ipynb", "%load_ext runtime_checks"), ("absent.py", "does not exist")]:
        result = python("-m", "imblint", "run", name)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1)
        assert words in result.stderr


def test_without_torch(python):
    result = python(
        "-c",
        dedent("""\
        import sys
        class NoTorch:
            def __init__(self, finder):
                self.finder = finder
            def find_spec(self, name, *rest):
                return None if name == "torch" else self.finder.find_spec(name, *rest)
        sys.meta_path = [NoTorch(finder) for finder in sys.meta_path]
        from runtime_checks import *
        with watch():
            print(imbalance_report([0, 1], [0, 1]).accuracy.value)
        from runtime_checks import focal_loss
        """),
    )
    assert result.stdout == "1.0\n"
    assert 'imblint[torch] extra: run `pip install ".[torch]"`' in result.stderr


def test_without_the_runtime_extra(python, tmp_path):
    (tmp_path / "train.py").touch()
    code = "import sys, imblint.cli as c; sys.modules['numpy'] = None; c.main(['run', 'train.py'])"
    result = python("-c", code)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert 'pip install ".[runtime]"' in result.stderr


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Runs a cell in a real kernel, and returns what it showed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    manager = KernelManager(connection_file=str(tmp_path / "kernel.json"))
    manager.start_kernel()
    client = manager.client()
    client.start_channels()

    def run(code, cell_id=None):
        shown = []

        def collect(message):
            content = message["content"]
            shown.extend(content[key] for key in ("text", "evalue") if key in content)
            data = content.get("data", {})
            if name := content.get("transient", {}).get("display_id"):
                run.displays[name] = data["text/plain"]
                shown.append(data["text/plain"])
            else:
                shown.extend(data)

        client.session.metadata = {"cellId": cell_id}
        client.execute_interactive(code, output_hook=collect, timeout=120)
        return " ".join(shown)

    run.displays = {}
    """What each output that can be updated shows now."""
    try:
        client.wait_for_ready(120)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_notebook(cell):
    assert (
        cell("import warnings; warnings.filterwarnings('ignore')\n%load_ext runtime_checks") == ""
    )
    assert cell(PREAMBLE) == ""
    assert cell("pass\nX_all, y_all = SMOTE().fit_resample(X, y)") == ""
    for _ in range(2):
        shown = cell("parts = train_test_split(X_all, y_all)")
        assert shown.startswith("Cell In[3]:2: ImbalanceWarning: IMB001")
        assert shown.count("IMB") == 1

    accuracy = "model = LogisticRegression().fit(X, y)\n_ = model.score(X, y)\n"
    recall = "_ = recall_score(y, model.predict(X))"
    assert "IMB002" in cell(accuracy)
    assert "IMB002" in cell("%%time\n" + accuracy)
    assert cell(accuracy + "1 / 0") == "division by zero"
    assert cell("%imblint_ignore IMB002") + cell(accuracy) + cell("%imblint_ignore") == ""
    assert [text.count("IMB002") for text in cell.displays.values()] == [1, 1]
    assert cell(recall, cell_id="report").strip() == ""
    assert list(cell.displays.values()) == ["", ""]
    assert cell(accuracy) == ""
    assert "IMB002" in cell(accuracy, cell_id="report")
    assert cell(accuracy + recall) == ""

    assert cell("import runtime_checks as rc; r = rc.imbalance_report(y, y, y); r").endswith("html")
    assert cell("r.plot()").count("image/png") == 1

    assert cell("%reload_ext runtime_checks") == ""
    assert cell(accuracy).count("IMB002") == 1
    assert cell("%unload_ext runtime_checks") + cell(accuracy) == ""
