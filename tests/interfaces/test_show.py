"""`imblint show`, the gaps that it marks, and what `check` says of them."""

import json
from pathlib import Path

import pytest
from interface_samples import (
    CLEAN,
    DATA,
    IMPORTS,
    LEAKY,
    LEAKY_NOTEBOOK,
    RESAMPLE,
    SCORE,
    STRATIFIED_SPLIT,
    UNKNOWN_BALANCE,
    imblint,
)

from imblint.checking.check import Options, check
from imblint.project import running
from imblint.reports import pictures
from imblint.reports.terminal import Terminal

PANDAS = IMPORTS + "import joblib, os, sys\nimport pandas as pd\n"
READ = 'df = pd.read_csv({})\nX, y = df.drop(columns="fraud"), df["fraud"]\n'
RAW = PANDAS + READ.format('"rows.csv"')
TRAIN = STRATIFIED_SPLIT + SCORE
PRIVATE = IMPORTS + "import acme\n" + DATA + "X, y = acme.prepare(X, y)\n" + TRAIN
TORCH = """\
import torch
from torchvision.datasets import ImageFolder
from torchvision.models import resnet18
model = resnet18()
criterion = {}
for images, labels in torch.utils.data.DataLoader(ImageFolder("photos")):
    criterion(model(images), labels).backward()
"""


def picture(files, *paths):
    for name, text in files.items():
        Path(name).write_text(text)
    result = check(paths or ["."], Options(cache=False), targets=True)
    assert not result.failures
    return result.picture()


def steps(files, *paths):
    """Each step as one line, without its place."""
    return [
        " ".join(filter(None, (node.kind, ", ".join(node.names), node.detail)))
        + "".join(f" {finding.code}" for finding in node.findings)
        for experiment in picture(files, *paths).experiments
        for node in experiment.root.walk()
    ]


def test_the_tree_of_a_leaky_script():
    Path("train.py").write_text(LEAKY)
    done = imblint("show")
    assert done.stdout == (
        "train.py\n"
        "  data   make_classification()  skewed, rarest class 5% of 2,000  line 6\n"
        "  remedy SMOTE  oversamples                                       line 7\n"
        "         ^ error IMB001 resample-before-split\n"
        "  split  train_test_split  X_tr | X_te                            line 8\n"
        "  model  LogisticRegression                                       line 9\n"
        "  score  f1  on X_te (held out, rebalanced)                       line 10\n"
    )
    assert (done.returncode, done.stderr) == (0, "\nFollowed 1 training.\n")


def test_one_experiment_runs_through_three_files():
    files = {
        "prepare.py": RAW
        + 'train, test = train_test_split(df, stratify=y)\ntrain.to_csv("train.csv")\n'
        + 'test.to_csv("test.csv")\n',
        "train.py": PANDAS
        + READ.format('"train.csv"')
        + 'joblib.dump(LogisticRegression(class_weight="balanced").fit(X, y), "model.pkl")\n',
        "score.py": PANDAS
        + READ.format('"test.csv"')
        + 'print(f1_score(y, joblib.load("model.pkl").predict(X)))\n',
        "rows.csv": "x,fraud\n" + "1,0\n" * 95 + "2,1\n" * 5,
    }
    expected = [
        "data rows.csv fraud: skewed, rarest class 5% of 100",
        "split train_test_split train | test",
        "remedy class_weight weights the classes",
        "model LogisticRegression",
        "score f1 on test (held out)",
    ]
    assert steps(files) == steps(files, "score.py") == expected
    [experiment] = picture(files).experiments
    paths = [node.spans[0].path for node in experiment.root.walk()]
    assert paths == ["prepare.py", "prepare.py", "train.py", "train.py", "score.py"]


def test_models_and_remedies_that_are_used_alike_are_folded():
    loop = """\
from sklearn.svm import SVC
for features, labels in [(X_tr, y_tr), SMOTE().fit_resample(X_tr, y_tr)]:
    for model in [LogisticRegression(), SVC()]:
        model.fit(features, labels)
        print(f1_score(y_te, model.predict(X_te)))
"""
    files = {"train.py": IMPORTS + DATA + STRATIFIED_SPLIT + loop}
    assert steps(files)[2:] == [
        "remedy none, SMOTE one at a time",
        "model LogisticRegression, SVC",
        "score f1 on X_te (held out)",
    ]
    assert picture(files).coverage.trainings == 4


@pytest.mark.parametrize(
    ("fit", "scored", "expected"),
    [
        ("X_tr, y_tr", "y_tr, model.predict(X_tr)", "on X_tr (training rows)"),
        ("X, y", "y_te, model.predict(X_te)", "on X_te (training rows included)"),
        ("X_tr, y_tr", "y, model.predict(X)", "on X (training rows included)"),
    ],
)
def test_rows_that_the_model_has_seen_are_not_called_held_out(fit, scored, expected):
    code = f"model = LogisticRegression().fit({fit})\nprint(f1_score({scored}))\n"
    assert expected in steps({"a.py": IMPORTS + DATA + STRATIFIED_SPLIT + code})[-1]


def test_a_search_makes_its_folds_before_its_sampler_runs():
    code = """\
from imblearn.pipeline import make_pipeline
from sklearn.model_selection import GridSearchCV
GridSearchCV(make_pipeline(SMOTE(), LogisticRegression()), {}, scoring="f1").fit(X, y)
"""
    assert steps({"a.py": IMPORTS + DATA + code})[1:] == [
        "split GridSearchCV",
        "remedy SMOTE oversamples",
        "model LogisticRegression",
        "score f1 on held-out folds, to select",
    ]


def test_a_notebook_s_steps_have_cells():
    [experiment] = picture({"a.ipynb": LEAKY_NOTEBOOK}).experiments
    assert [node.spans[0].cell for node in experiment.root.walk()] == [2, 3, 4, 4, 4]


SAVES_RESAMPLED = RAW + RESAMPLE + "X_res.assign(fraud=y_res).to_csv({})\n"
SAVES_MODEL = PANDAS + DATA + TRAIN + "joblib.dump(model, sys.argv[1])\n"
GAPS = {
    "library": {"a.py": PRIVATE},
    "rows": {"a.py": IMPORTS + "def train(X, y):\n    LogisticRegression().fit(X, y)\n"},
    "model": {"a.py": PANDAS + DATA + "eval(sys.argv[1]).fit(X, y)\n"},
    "weights": {"a.py": PANDAS + DATA + "LogisticRegression(class_weight=eval(s)).fit(X, y)\n"},
    "loss": {"a.py": TORCH.format("eval(name)")},
    "config": {"a.py": CLEAN + RESAMPLE + "LogisticRegression(**eval(s)).fit(X_res, y_res)\n"},
    "path": {
        "prepare.py": SAVES_RESAMPLED.format('"even.csv"'),
        "train.py": PANDAS + READ.format("sys.argv[1]") + TRAIN,
    },
    "writer": {
        "prepare.py": SAVES_RESAMPLED.format("sys.argv[1]"),
        "train.py": PANDAS + READ.format('"even.csv"') + TRAIN,
    },
    "limit": {"a.py": CLEAN + RESAMPLE + "def pack(rows):\n    pack(rows)\npack(X_res)\n"},
    "skipped": {"a.py": CLEAN, "b.py": CLEAN + "model.fit(\n"},
}


@pytest.mark.parametrize("kind", GAPS)
def test_each_kind_of_gap(kind):
    assert [gap.kind for gap in picture(GAPS[kind]).gaps] == [kind]


def test_a_loaded_model_with_no_writer_is_a_gap_only_where_something_is_trained():
    scores = RAW + 'print(f1_score(y, joblib.load("model.pkl").predict(X)))\n'
    assert not picture({"score.py": scores}).gaps
    assert [gap.kind for gap in picture({"train.py": SAVES_MODEL}).gaps] == ["writer"]


def test_a_file_in_a_folder_of_raw_data_has_no_writer_to_look_for():
    files = GAPS["writer"] | {"train.py": PANDAS + READ.format('"data/raw/all.csv"') + TRAIN}
    assert not picture(files).gaps


def test_a_training_inside_an_unknown_library_is_not_passed_over():
    drawn = picture({"a.py": RAW + "import acme\nacme.Learner(df).fit_all()\nacme.train(df)\n"})
    assert drawn.coverage.other_gaps and "`acme`" in drawn.gaps[0].cause
    drawn = picture({"a.py": RAW + "from acme import *\nlearner(df).fine_tune(3)\n"})
    assert "`fine_tune` may train a model" in drawn.gaps[0].cause


@pytest.mark.parametrize(
    "code",
    [
        RAW + TRAIN,
        PANDAS + READ.format("sys.argv[1]") + TRAIN,
        PANDAS + "import acme\n" + READ.format("").replace("pd.read_csv", "acme.query") + TRAIN,
        CLEAN + "import acme\nacme.log(X_tr)\nacme.Clusters().fit(X_tr)\n",
        TORCH.format("torch.nn.CrossEntropyLoss()"),
        TORCH.format("torch.nn.CrossEntropyLoss()")
        + "def explain(net, image, kind):\n    score = net(image)[0, kind]\n    score.backward()\n",
    ],
    ids=["raw file", "raw file by argument", "database", "unknown logger", "torch", "saliency"],
)
def test_what_cannot_change_a_finding_is_no_gap(code):
    drawn = picture({"a.py": code})
    assert (drawn.coverage, drawn.gaps) == ((1, 0, 0), ())


def test_the_loss_of_a_stock_transformer_is_no_gap():
    code = RAW + (
        "from transformers import AutoModelForSequenceClassification as Model, Trainer\n"
        'Trainer(model=Model.from_pretrained("bert-base-cased"), train_dataset=df).train()\n'
    )
    assert picture({"a.py": code}).coverage == (1, 0, 0)


def test_declaring_the_function_closes_the_gap():
    config = '[tool.imblint.functions]\n"acme.prepare" = "sampler"\n'
    files = {"a.py": PRIVATE, "pyproject.toml": config}
    assert not picture(files).gaps
    assert "remedy prepare rebalances IMB001" in steps(files)


def test_a_helper_that_a_script_calls_is_not_drawn_on_its_own():
    helper = IMPORTS + "def train(X, y):\n    return LogisticRegression().fit(X, y)\n"
    script = IMPORTS + "from helper import train\n" + DATA + "train(X, y)\n"
    assert picture({"helper.py": helper, "a.py": script}).coverage == (1, 0, 0)


def test_strict_makes_gaps_warnings_that_can_be_accepted():
    Path("a.py").write_text(PRIVATE)
    done = imblint("check")
    closing = "Checked 1 file: no findings. Followed 1 training, 1 with gaps; see `imblint show`.\n"
    assert (done.returncode, done.stderr) == (0, closing)
    done = imblint("check", "--strict", "--output-format", "concise")
    assert done.returncode == 1 and done.stdout.startswith("a.py:8:8: IMB904 `acme` is neither")

    Path("pyproject.toml").write_text("[tool.imblint]\nstrict = true\n")
    assert [finding.code for finding in check(["."]).findings] == ["IMB904"]
    imblint("check", "--write-baseline", "accepted.json")
    assert not check(["."], Options(baseline=Path("accepted.json"))).findings
    Path("a.py").write_text(PRIVATE.replace("(X, y)\n", "(X, y)  # imblint: ignore[IMB904]\n", 1))
    assert not check(["."]).findings


def test_show_uses_the_cache_of_check_and_reads_only_what_no_rule_asked_for(monkeypatch):
    Path("a.py").write_text(CLEAN)
    Path("b.py").write_text((RAW + TRAIN).replace("f1_score", "matthews_corrcoef"))
    Path("rows.csv").write_text("x,fraud\n" + "1,0\n" * 95 + "2,1\n" * 5)
    check(["."])
    ran, run_entry = [], running.run_entry
    monkeypatch.setattr(
        running, "run_entry", lambda *a: ran.append(Path(a[1]).name) or run_entry(*a)
    )
    for _ in range(2):
        assert "5% of 100" in pictures.render("tree", check(["."], targets=True).picture())
    assert ran == ["b.py"]


def test_a_project_with_no_training_says_so():
    Path("a.py").write_text("print('hello')\n")
    assert imblint("show").stdout == "No training of a classifier was found.\n"
    assert "No training" in pictures.render("mermaid", picture({}))


def test_json_holds_the_same_steps():
    data = json.loads(pictures.render("json", picture({"train.py": LEAKY})))
    [remedy] = data["experiments"][0]["root"]["next"]
    assert (data["trainings"], remedy["names"], remedy["places"][0]["line"]) == (1, ["SMOTE"], 7)
    assert [finding["code"] for finding in remedy["findings"]] == ["IMB001"]


def test_users_text_stays_text():
    name = r'"\x1b[31m\"]<b>*x* `y` ##[error] %%{init}%% $$z$$.csv"'
    drawn = picture({"a.py": PANDAS + READ.format(name) + TRAIN})
    tree = pictures.render("tree", drawn, Terminal(width=60))
    assert "\x1b" not in tree and "##[" not in tree
    label = pictures.render("mermaid", drawn).splitlines()[1].partition('"')[2].rpartition('"')[0]
    assert set(label.replace("<br>", "")).isdisjoint('"<>*`[]$\x1b')
    assert "%%" not in label and "#36;#36;" not in label


def test_many_notes_that_wait_for_the_balance_fold_into_one_line():
    for number in range(5):
        Path(f"a{number}.py").write_text(UNKNOWN_BALANCE)
    assert imblint("check").stdout.count("note[IMB004]") == 5
    Path("b.py").write_text(UNKNOWN_BALANCE)
    assert imblint("check").stdout.startswith("note: 6 notes (IMB004) hold only if")
    assert imblint("check", "--show-notes").stdout.count("note[IMB004]") == 6
    assert imblint("check", "--output-format", "concise").stdout.count("IMB004") == 6


@pytest.mark.parametrize(
    ("path", "rows", "reason"),
    [
        ("sys.argv[1]", "", "could not be resolved"),
        ('"other.csv"', "", "`other.csv` is not in the project"),
        ('"rows.csv"', "x,label\n1,0\n", "has no such column"),
        ('"rows.csv"', "x,fraud\n1,0.5\n2,0.25\n", "are not classes"),
        ('"rows.csv", converters=converters', "x,fraud\n1,0\n", "as this call does"),
    ],
)
@pytest.mark.parametrize("remedy", ["", RESAMPLE])
def test_balance_gives_the_reason_why_it_cannot_count(path, rows, reason, remedy):
    Path("rows.csv").write_text(rows)
    Path("a.py").write_text(PANDAS + READ.format(path) + TRAIN + remedy)
    [target] = check(["."], targets=True).targets
    assert reason in target.known_from


def test_a_model_that_a_service_trains_and_saves_as_it_starts():
    app = """\
from contextlib import asynccontextmanager
from fastapi import FastAPI
@asynccontextmanager
async def lifespan(app):
    joblib.dump(LogisticRegression().fit(X, y), "model.pkl")
    yield
app = FastAPI(lifespan=lifespan)
"""
    assert steps({"app.py": PANDAS + DATA + app})[-1] == "model LogisticRegression"
