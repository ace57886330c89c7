"""What one entry saves reaches the entries that load it, and nothing runs without need."""

from pathlib import Path

import pytest
from project_samples import APP, LEAK, LOAD, RESAMPLE, SPLIT_AND_SCORE, TRAIN, found

from imblint.checking.check import Check, Options, check

RISK = ("IMB006", "app.py", 5)
PREPARE = f"{LOAD}{RESAMPLE}\npd.concat([X, y], axis=1).to_csv('even.csv')\n"
USES_TABLE = LOAD.replace("rows.csv", "even.csv") + SPLIT_AND_SCORE
ACCURACY_THEN_SAVE = (
    LOAD
    + SPLIT_AND_SCORE.replace("f1_score", "accuracy_score")
    + "import joblib\njoblib.dump(model, 'model.pkl')\n"
)
REPORT = """\
import joblib, pandas as pd
from sklearn.metrics import recall_score
later = pd.read_csv("later.csv")
print(recall_score(later["label"], joblib.load("model.pkl").predict(later)))
"""


def test_link_is_the_same_whichever_file_is_named(write):
    write({"src/train.py": TRAIN, "app.py": APP})
    assert found() == found("app.py", cache=False) == found("src", cache=False) == [RISK]


@pytest.mark.parametrize(
    ("saved", "loaded"),
    [
        ("paths.MODEL", "paths.MODEL"),
        ("paths.named('best')", "paths.named('best')"),
        ('f"out/{name}_model.pkl"', r'r"C:\out\best_model.pkl"'),
        ('open("classifier", "wb")', 'open("../classifier", "rb")'),
    ],
)
def test_paths_that_link(write, saved, loaded):
    paths = "MODEL = ROOT / 'model.joblib'\ndef named(x):\n    return x + '.' + 'weights'"
    write({"paths.py": paths})
    write({"train.py": "import paths\n" + TRAIN.replace('"model.pkl"', saved)})
    write({"app.py": APP.replace("joblib\n", "joblib, paths\n").replace('"model.pkl"', loaded)})
    assert found() == found("app.py", cache=False) == found("train.py", cache=False) == [RISK]


def test_nothing_is_linked_across_a_collection_of_projects(write):
    write({"a/train.py": TRAIN, "b/app.py": APP} | {f"{n}/run.py": LEAK for n in range(8)})
    assert found("b") == []


def test_import_in_a_collection_joins_only_its_own_folders(write):
    write({f"{n}/run.py": LEAK for n in range(9)} | {"shared/names.py": "", "c/app.py": APP})
    write({"a/train.py": TRAIN + "import shared.names", "b/app.py": APP + "import shared.names"})
    assert found("b", "c") == [("IMB006", "b/app.py", 5)]


def test_any_number_of_readers_keep_their_writer(write):
    write({"train.py": TRAIN} | {f"app{n}.py": APP for n in range(40)})
    assert len(found(jobs=1)) == 40


def test_history_passes_through_a_script_without_ml(write):
    relay = "import pandas as pd\npd.read_csv('even.csv').dropna().to_csv('tidy.csv')"
    write({"prepare.py": PREPARE, "tidy.py": relay, "fit.py": USES_TABLE.replace("even", "tidy")})
    expected = [("IMB001", "prepare.py", 6)]
    assert found() == found("fit.py", cache=False) == found("prepare.py", cache=False) == expected


def test_script_without_ml_gets_its_finding_when_named_alone(write):
    thin = """\
import pandas as pd
rows = pd.read_csv("rows.csv")
rare, common = rows[rows["label"] == 1], rows[rows["label"] == 0]
pd.concat([rare, common.sample(len(rare))]).to_csv("even.csv")
"""
    write({"thin.py": thin, "fit.py": USES_TABLE})
    assert found("thin.py", cache=False) == found() == [("IMB001", "thin.py", 4)]


def test_entries_that_feed_each_other_settle(write, analysed):
    again = USES_TABLE + "frame.sample(frac=0.5).to_csv('rows.csv')"
    write({"prepare.py": PREPARE, "again.py": again})
    assert found(jobs=1) == found(jobs=1, cache=False)
    assert len(analysed) <= 8


def test_report_in_the_reader_clears_the_writer_but_a_test_does_not(write):
    write({"train.py": ACCURACY_THEN_SAVE, "tests/check.py": REPORT})
    assert [code for code, _, _ in found("train.py")] == ["IMB002"]
    write({"evaluate.py": REPORT})
    assert found("train.py") == found() == []


def test_each_entry_of_a_pipeline_runs_once(write, analysed):
    write({"prepare.py": PREPARE, "fit.py": TRAIN.replace("rows.csv", "even.csv"), "app.py": APP})
    assert RISK in found(jobs=1)
    assert analysed == ["prepare.py", "fit.py", "app.py"]


def test_reader_that_ran_before_its_writer_runs_again(write, analysed):
    reader = USES_TABLE + "\npd.DataFrame().to_csv('notes.csv')"
    write({"split.py": reader, "b.py": PREPARE + "from sklearn.svm import SVC\nSVC().fit(X, y)"})
    assert found(jobs=1) == [("IMB001", "b.py", 6)]
    assert analysed == ["split.py", "b.py", "split.py"]


def test_edit_that_leaves_the_summary_runs_nothing_else(write, analysed):
    write({"train.py": ACCURACY_THEN_SAVE, "evaluate.py": REPORT})
    found()
    for name, text in ("train.py", ACCURACY_THEN_SAVE), ("evaluate.py", REPORT):
        analysed.clear()
        write({name: f"# A new comment.\n\n{text}"})
        assert found() == []
        assert analysed == [name]


def test_finding_that_cites_the_writer_moves_with_it(write):
    write({"prepare.py": PREPARE, "fit.py": USES_TABLE})
    assert found() == [("IMB001", "prepare.py", 6)]
    write({"prepare.py": "\n" + PREPARE})
    assert found() == [("IMB001", "prepare.py", 7)]


def test_check_of_one_file_leaves_strangers_alone(write, analysed):
    write({"train.py": TRAIN, "app.py": APP, "other.py": LEAK})
    write({"far.py": PREPARE.replace("rows", "trees")})
    found("train.py", jobs=1)
    assert set(analysed) == {"app.py", "train.py"}


def test_first_answer_after_an_edit_runs_only_what_decides_the_files_findings(write, analysed):
    write({"train.py": TRAIN, "app.py": APP, "evaluate.py": REPORT})
    for name, text, codes in ("app.py", APP, ["IMB006"]), ("train.py", TRAIN, []):
        path = Path(name).absolute()
        session = Check([path], Options(cache=False, jobs=1), {}, {})
        session.run()
        analysed.clear()
        first = session.after_edit(path, "\n" + text).findings
        assert analysed == [name] and [finding.code for finding in first] == codes
        settled = check([path], overlays={path: "\n" + text}).findings
        assert first == tuple(finding for finding in settled if finding.path == name)
