"""`%load_ext imblint` in a real kernel."""

from pathlib import Path

import pytest
from interface_samples import (
    DATA,
    IMPORTS,
    PLAIN_SPLIT,
    RESAMPLE,
    SCORE,
    SPLIT_RESAMPLED,
    STRATIFIED_SPLIT,
)
from jupyter_client.manager import KernelManager

from imblint.notebook.history import History

WITHOUT_RUNTIME = "import imblint.notebook.live as live; live.is_installed = bool"
WITH_RUNTIME = "import importlib, imblint.notebook.live as live; _ = importlib.reload(live)"
ACCURACY = "model = LogisticRegression().fit(X_tr, y_tr)\nprint(model.score(X_te, y_te))"
UNKNOWN_DATA = """\
import pandas as pd
df = pd.read_pickle("rows.pkl")
X, y = df.drop(columns="fraud"), df["fraud"]
"""


class Notebook:
    """A front end: it names its cells, and keeps their outputs up to date."""

    def __init__(self, client):
        self.client = client
        self.html = ""
        self.outputs = {}

    def run(self, code, cell=None, **metadata):
        """What appears under the cell."""
        shown = []

        def collect(message):
            content = message["content"]
            data, name = content.get("data", {}), content.get("transient", {}).get("display_id")
            text = data.get("text/plain", content.get("text", content.get("evalue", "")))
            if name:
                self.outputs[name] = text
            if message["msg_type"] != "update_display_data":
                shown.append(text)
                self.html = data.get("text/html", self.html)

        self.client.session.metadata = {"cellId": cell, **metadata}
        self.client.execute_interactive(code, output_hook=collect, timeout=120)
        return "".join(shown)

    def codes(self):
        lines = self.run("%imblint").splitlines()
        return [line.partition(":")[0] for line in lines if "[IMB" in line]

    def start(self, *, runtime=False):
        self.run(WITH_RUNTIME if runtime else WITHOUT_RUNTIME)
        self.run("get_ipython().history_manager.reset()")
        assert self.run("%load_ext imblint") == ""
        assert self.run(IMPORTS, "imports") == ""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder))
        manager = KernelManager(connection_file=str(folder / "kernel.json"))
        manager.start_kernel()
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(120)
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def notebook(kernel, project):
    notebook = Notebook(kernel)
    notebook.run(f"import os; os.chdir({str(project)!r})")
    yield notebook
    notebook.run("%unload_ext imblint\n%unload_ext runtime_checks\n%reset -f")


def save_rows(rare):
    import pandas as pd

    labels = [0] * (1000 - rare) + [1] * rare
    pd.DataFrame({"amount": range(1000), "fraud": labels}).to_pickle("rows.pkl")


def test_a_finding_appears_once_under_the_cell_that_completes_it(notebook):
    notebook.start()
    assert notebook.run(DATA, "data") == notebook.run("\n" + RESAMPLE, "resample") == ""
    shown = notebook.run(SPLIT_RESAMPLED, "split")
    assert shown.count("error[IMB001]") == 1 and "oversampled here" in shown
    assert shown.count("In [") == 2 and "]:1:16" in shown
    assert notebook.html.startswith("<pre") and "\x1b" not in notebook.html
    assert "IMB" not in notebook.run(SCORE, "score")
    assert ["is inflated" in text for text in notebook.outputs.values()] == [True]
    assert notebook.run(IMPORTS, "imports") == notebook.run(RESAMPLE, "resample") == ""
    assert notebook.codes() == ["error[IMB001]"]

    # Running a cell clears its output, so what stood there comes back.
    assert "IMB001" in notebook.run(SPLIT_RESAMPLED, "split")
    assert notebook.run("X_res, y_res = X, y", "resample") == ""
    assert notebook.run("%imblint") == "No findings."
    assert list(notebook.outputs.values())[-1] == ""


def test_cells_count_in_the_order_in_which_they_ran(notebook):
    notebook.start()
    for code in DATA, STRATIFIED_SPLIT, "X, y = SMOTE().fit_resample(X, y)":
        assert "IMB001" not in notebook.run(code)
    assert "IMB001" in notebook.run(STRATIFIED_SPLIT)
    assert notebook.run(STRATIFIED_SPLIT) == ""


def test_cells_from_before_the_extension_count(notebook):
    notebook.start()
    notebook.run("%unload_ext imblint")
    notebook.run(DATA + RESAMPLE, "early")
    notebook.run("%load_ext imblint")
    assert "IMB001" in notebook.run(SPLIT_RESAMPLED, "split")
    assert notebook.run("pass", "other", deletedCells=["split"]) == ""
    assert notebook.codes() == []


def test_a_cell_that_fails_counts_up_to_its_error(notebook):
    notebook.start()
    notebook.run(DATA + RESAMPLE)
    assert "IMB" not in notebook.run("1 / 0\n" + SPLIT_RESAMPLED, "split")
    assert "IMB" not in notebook.run(SPLIT_RESAMPLED + "(", "split")
    assert "IMB001" in notebook.run(SPLIT_RESAMPLED + "1 / 0", "split")


def test_a_later_metric_takes_a_finding_back(notebook):
    notebook.start(runtime=True)
    assert notebook.run(DATA + STRATIFIED_SPLIT + ACCURACY).count("IMB002") == 1
    notebook.run("print(f1_score(y_te, model.predict(X_te)))")
    assert notebook.codes() == [] and set(notebook.outputs.values()) == {""}


def test_a_shown_count_settles_the_balance(notebook):
    save_rows(rare=40)
    notebook.start()
    notebook.run(UNKNOWN_DATA)
    assert "note[IMB004]" in notebook.run(PLAIN_SPLIT + SCORE)
    assert "warning[IMB004]" in notebook.run("y.value_counts()")


@pytest.mark.parametrize(("rare", "codes"), [(40, ["warning[IMB004]"]), (500, [])])
def test_live_labels_settle_the_balance(notebook, rare, codes):
    save_rows(rare)
    notebook.start(runtime=True)
    notebook.run(UNKNOWN_DATA)
    notebook.run(f"def run(X, y):\n    {PLAIN_SPLIT}    LogisticRegression().fit(X_tr, y_tr)")
    notebook.run("run(X, y)")
    assert notebook.codes() == codes


@pytest.mark.parametrize("magic", ["", "%%time\n", "%%capture\n"])
def test_a_mistake_that_both_see_is_told_once(notebook, magic):
    notebook.start(runtime=True)
    notebook.run("%load_ext runtime_checks")
    cells = DATA, magic + RESAMPLE, magic + SPLIT_RESAMPLED, SCORE
    shown = "".join(map(notebook.run, cells))
    assert shown.count("[IMB") == 1 and "ImbalanceWarning" not in shown
    assert notebook.codes() == ["error[IMB001]"]

    notebook.run("%unload_ext imblint")
    assert "ImbalanceWarning: IMB001" in notebook.run(SPLIT_RESAMPLED)


def test_the_runtime_checks_see_what_the_linter_cannot(notebook):
    notebook.start(runtime=True)
    notebook.run(DATA + "X_res, y_res = eval('SMOTE')().fit_resample(X, y)", "resample")
    assert "error[IMB001]" in notebook.run(SPLIT_RESAMPLED, "split")
    notebook.run(STRATIFIED_SPLIT, "split")
    assert notebook.codes() == []


def test_show_draws_the_experiments(notebook):
    notebook.start()
    assert "No training" in notebook.run("%imblint show")
    for code in DATA + RESAMPLE, SPLIT_RESAMPLED, SCORE:
        notebook.run(code)
    drawn = notebook.run("%imblint show")
    assert all(word in drawn for word in ("SMOTE", "IMB001", "LogisticRegression", "In ["))
    assert "<string>" not in drawn


def test_the_users_text_stays_text(notebook):
    notebook.start()
    notebook.run(DATA + RESAMPLE + SPLIT_RESAMPLED.replace("\n", "  # <img src=x>\x1b[31m"))
    assert "&lt;img" in notebook.html and "<img" not in notebook.html


def test_a_fault_of_ours_is_one_line_and_stops_nothing(notebook):
    notebook.start()
    Path("pyproject.toml").write_text("[tool.imblint]\nselct = []\n")
    assert "did you mean `select`" in notebook.run("a = 1")
    assert notebook.run("print(a)") == "1\n"
    assert "write `%imblint`" in notebook.run("%imblint what")


def test_the_kernel_is_left_as_it_was(notebook):
    state = "import gc, sys; print(gc.isenabled(), gc.get_threshold(), sys.getrecursionlimit())"
    before = notebook.run(state)
    notebook.start()
    notebook.run(DATA + RESAMPLE + SPLIT_RESAMPLED)
    assert notebook.run(state) == before
    assert notebook.run("import libcst; print(libcst.parse_module('a = 1').code)") == "a = 1\n"


CELLS = {
    "i": "import plt",
    "l": "X = load()",
    "r": "X = resample(X)",
    "s": "part = split(X)\nplt.show()",
    "p": "plt.plot(X)",
    "f": "model = fit(part)",
}


@pytest.mark.parametrize(
    ("ran", "checked"),
    [
        ("ilrsf" * 3, "ilrsf"),
        ("ilrsfi", "ilrsfi"),
        ("ilrrrs", "ilrs"),
        ("ilrsl", "ilrsl"),
        ("ilrsls", "ilrls"),
        ("ilsfrsf", "ilrsf"),
        ("ilsps", "ilps"),
    ],
)
def test_an_earlier_run_stays_only_for_the_cells_that_read_it(ran, checked):
    history = History()
    for count, name in enumerate(ran, 1):
        history.add(name, CELLS[name], count)
    assert [cell.text for cell in history.program()] == [CELLS[name] for name in checked]
