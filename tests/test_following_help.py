"""Do what a help line says: the code runs on the real library, and the mistake is gone.

Each test checks a small program, rewrites it as the help says, and runs both. `<0>` in a
rewrite stands for the first piece of code that the help quotes.
"""

import re
from textwrap import dedent

import pytest

import imblint

pytestmark = pytest.mark.filterwarnings("ignore")

DATA = """
import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import IsolationForest, RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import *
from sklearn.model_selection import *
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

X, y = make_classification(1200, 6, weights=[0.92], class_sep=0.6, flip_y=0, random_state=1)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
"""
TENSORS = """
import torch
from torch.utils.data import *

torch.manual_seed(0)
inputs, labels = torch.tensor(X_train, dtype=torch.float32), torch.tensor(y_train)
inputs_test, labels_test = torch.tensor(X_test, dtype=torch.float32), torch.tensor(y_test)
"""
TRAIN_NETWORK = """
net = torch.nn.Linear(6, 2)
optimizer = torch.optim.Adam(net.parameters(), lr=0.1)
for epoch in range(8):
    for batch, truth in loader:
        optimizer.zero_grad()
        criterion(net(batch), truth).backward()
        optimizer.step()
"""
CALIBRATION_ROWS = """
X_train, X_valid, y_train, y_valid = train_test_split(
    X_train, y_train, stratify=y_train, random_state=0
)
"""
MODELS = {
    "sklearn": "model = LogisticRegression({})",
    "xgboost": "import xgboost\nmodel = xgboost.XGBClassifier(n_estimators=9, max_depth=2, {})",
    "lightgbm": "import lightgbm\n"
    "model = lightgbm.LGBMClassifier(n_estimators=30, max_depth=2, verbose=-1, {})",
    "catboost": "import catboost\nmodel = catboost.CatBoostClassifier("
    "20, 0.3, 2, verbose=0, allow_writing_files=False, {})",
}
BOOSTERS = {
    "xgboost": ("DMatrix", "params, rows, 9", '"objective": "binary:logistic", "max_depth": 2'),
    "lightgbm": ("Dataset", "params, rows, 30", '"objective": "binary", "verbose": -1'),
    "catboost": (
        "Pool",
        "rows, params",
        '"loss_function": "Logloss", "iterations": 9, "depth": 2, "logging_level": "Silent"',
    ),
}
RECALL = """
model.fit(X_train, y_train)
result = recall_score(y_test, model.predict(X_test))
"""

TRUE_RATE = pytest.approx(0.08, abs=0.025)

each_estimator = pytest.mark.parametrize("library", MODELS)
each_booster = pytest.mark.parametrize("library", BOOSTERS)


def weighted(library, weight):
    option = "class_weight={0: 1, 1: %s}" if library == "sklearn" else "scale_pos_weight=%s"
    return MODELS[library].format(option % weight)


def native(library, function, rows="X_train, y_train", params="", options=""):
    matrix, arguments, usual = BOOSTERS[library]
    return f"""
        import {library}
        rows = {library}.{matrix}({rows})
        params = {{{usual}, {params}}}
        booster = {library}.{function}({arguments}, {options})
    """


def result_of(program):
    names = {}
    exec(compile(program, "<program>", "exec"), names)
    return names.get("result")


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Gives each program's `result`, before and after."""
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    monkeypatch.chdir(tmp_path)

    def follow(code, says, *parts, rewrite, raises=None):
        before = after = "\n".join(map(dedent, (DATA, *parts)))
        [finding] = imblint.check_source(before, tmp_path / "train.py")
        assert finding.code == code
        assert says in f"{finding.message}: {finding.help}"
        quoted = re.findall("`(.+?)`", finding.help)
        for old, new in rewrite.items():
            assert old in after
            after = after.replace(old, re.sub(r"<(\d)>", lambda m: quoted[int(m[1])], new))
        assert imblint.check_source(after, tmp_path / "train.py") == []
        if raises:
            with pytest.raises(Exception, match=raises):
                result_of(before)
        return None if raises else result_of(before), result_of(after)

    return follow


# Rebalancing before a split


def test_split_first_names_the_training_part_of_every_array(follow):
    split = "a, b, c, d = train_test_split(X, y, stratify=y, random_state=0)\n"
    resample = "X, y = RandomOverSampler(random_state=0).fit_resample(X, y)\n"
    leaked, honest = follow(
        "IMB001",
        "resample only `a` and `c`",
        resample + split,
        "result = f1_score(d, KNeighborsClassifier(1).fit(a, c).predict(b))",
        rewrite={resample + split: split + resample.replace("X, y", "<0>, <1>")},
    )
    assert leaked > 0.9 > 0.6 > honest


RESAMPLED = "X, y = RandomOverSampler(random_state=0).fit_resample(X, y)"
PIPELINE = 'Pipeline([("sampler", RandomOverSampler(random_state=0)), ("model", model)])'


@each_estimator
def test_pipeline_in_cross_validation(follow, library):
    leaked, honest = follow(
        "IMB007",
        "in an `imblearn.pipeline.Pipeline`",
        RESAMPLED,
        MODELS[library].format(""),
        'result = cross_val_score(model, X, y, cv=2, scoring="precision").mean()',
        rewrite={RESAMPLED: "", "(model, X": f"({PIPELINE}, X"},
    )
    assert leaked > honest + 0.3


def test_original_rows_in_a_comparison(follow):
    leaked, honest = follow(
        "IMB007",
        "it resamples inside each fold",
        "from runtime_checks import compare_remedies",
        RESAMPLED,
        "comparison = compare_remedies(KNeighborsClassifier(1), X, y, cv=3)",
        'result = comparison.rows["oversampling"].measures["F1"].value',
        rewrite={RESAMPLED: ""},
    )
    assert leaked > honest + 0.3


def test_pipeline_in_a_search(follow):
    leaked, honest = follow(
        "IMB007",
        "its step's name as a prefix",
        RESAMPLED,
        "model = KNeighborsClassifier()",
        'result = GridSearchCV(model, {"n_neighbors": [1]}, scoring="f1").fit(X, y).best_score_',
        rewrite={RESAMPLED: "", '(model, {"': f'({PIPELINE}, {{"model__'},
    )
    assert leaked > honest + 0.3


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_out_of_bag_score(follow, in_pipeline):
    fit = f"{PIPELINE}.fit(X, y)" if in_pipeline else f"{RESAMPLED}\nmodel.fit(X, y)"
    leaked, honest = follow(
        "IMB007",
        "drop the out-of-bag score",
        "model = RandomForestClassifier(15, oob_score=f1_score, random_state=0)",
        fit,
        "result = model.oob_score_",
        rewrite={
            fit: "",
            "model.oob_score_": f'cross_val_score({PIPELINE}, X, y, cv=2, scoring="f1").mean()',
        },
    )
    assert leaked > honest + 0.3


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_model_that_makes_its_own_folds(follow, in_pipeline):
    fit = f"{PIPELINE}.fit(X, y)" if in_pipeline else f"{RESAMPLED}\nmodel.fit(X, y)"
    leaked, honest = follow(
        "IMB007",
        "weight the classes instead",
        'model = LogisticRegressionCV(Cs=1, cv=2, scoring="precision")',
        fit,
        "result = model.scores_[1].mean()",
        rewrite={fit: "model.fit(X, y)", "Cs=1": 'Cs=1, class_weight="balanced"'},
    )
    assert leaked > honest + 0.3


@pytest.mark.parametrize(
    ("library", "metric", "column"),
    [
        ("xgboost", '"eval_metric": "aucpr"', "test-aucpr-mean"),
        ("lightgbm", '"metric": "average_precision"', "valid average_precision-mean"),
    ],
)
def test_native_cross_validation_with_weights(follow, library, metric, column):
    leaked, honest = follow(
        "IMB007",
        "`scale_pos_weight`",
        RESAMPLED,
        native(library, "cv", "X, y", metric, "nfold=2, stratified=True"),
        f"result = max(booster[{column!r}])",
        rewrite={RESAMPLED: "", metric: f'{metric}, "<1>": 11'},
    )
    assert leaked > honest + 0.15


def test_catboost_loops_over_folds_since_its_cv_weights_the_scores(follow):
    cv = "booster = catboost.cv(rows, params, nfold=2, stratified=True)"
    leaked, honest = follow(
        "IMB007",
        "loop over folds",
        RESAMPLED,
        native("catboost", "cv", "X, y", '"eval_metric": "PRAUC"', "nfold=2, stratified=True"),
        'result = max(booster["test-PRAUC-mean"])',
        rewrite={
            RESAMPLED: "",
            cv: "for a, b in StratifiedKFold(2).split(X, y):\n"
            "    rows = catboost.Pool(*RandomOverSampler().fit_resample(X[a], y[a]))\n"
            "    scores = catboost.train(rows, params).predict(X[b])",
            'max(booster["test-PRAUC-mean"])': "average_precision_score(y[b], scores)",
            "RandomOverSampler()": "RandomOverSampler(random_state=0)",
        },
    )
    assert leaked > honest + 0.15


def keras_model(width, activation, loss, metrics):
    return f"""
        import keras
        keras.utils.set_random_seed(0)
        layer = keras.layers.Dense({width}, activation="{activation}")
        model = keras.Sequential([keras.Input((6,)), layer])
        model.compile(keras.optimizers.Adam(0.2), "{loss}", metrics={metrics})
    """


BINARY_KERAS = keras_model(1, "sigmoid", "binary_crossentropy", "[keras.metrics.Precision()]")
KERAS_FIT = "epochs=8, batch_size=300, verbose=0"


def test_keras_validation_split(follow):
    leaked, honest = follow(
        "IMB007",
        "`validation_data`",
        BINARY_KERAS,
        RESAMPLED,
        f"history = model.fit(X, y, validation_split=0.2, {KERAS_FIT}).history",
        "result = list(history.values())[-1][-1]",
        rewrite={
            "fit_resample(X, y)": "fit_resample(X_train, y_train)",
            "validation_split=0.2": "<0>=(X_test, y_test)",
        },
    )
    assert leaked == 1 > 0.6 > honest


def test_augmenting_after_the_split(follow):
    split = "X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)\n"
    copies = "X = np.concatenate([X, X + np.random.normal(0, 0.001, X.shape)])\n"
    copies += "y = np.concatenate([y, y])\n"
    leaked, honest = follow(
        "IMB008",
        "split first",
        copies + split,
        "result = f1_score(y_test, KNeighborsClassifier(1).fit(X, y).predict(X_test))",
        rewrite={copies + split: split + copies},
    )
    assert leaked > honest + 0.2


def test_untouched_test_rows(follow):
    resample = "X_test, y_test = SMOTE(random_state=0).fit_resample(X_test, y_test)"
    inflated, honest = follow(
        "IMB005",
        "score `X_test` untouched",
        resample,
        weighted("sklearn", 11),
        RECALL.replace("recall", "precision"),
        rewrite={resample: ""},
    )
    assert inflated > honest + 0.3


def test_duplicated_token_ids(follow):
    invented, none = follow(
        "IMB009",
        "`RandomOverSampler`",
        """
        from keras.utils import pad_sequences
        ids = pad_sequences([[100 * (row % 7), 100 * (row % 11)] for row in range(1200)])
        ids, y = SMOTE(k_neighbors=20, random_state=0).fit_resample(ids, y)
        result = np.count_nonzero(ids % 100)
        """,
        rewrite={"SMOTE(k_neighbors=20, ": "<0>("},
    )
    assert invented > none == 0


# Accuracy, and ROC AUC, alone


@pytest.mark.parametrize(
    "accuracy",
    [
        "accuracy_score(y_test, guesses)",
        "accuracy_score(guesses, y_test)",
        "accuracy_score(y_pred=guesses, y_true=y_test)",
        "model.score(X_test, y_test)",
    ],
)
def test_report_gets_the_labels_first(follow, accuracy):
    _, report = follow(
        "IMB002",
        "`classification_report(y_test, ",
        "model = LogisticRegression().fit(X_train, y_train)\nguesses = model.predict(X_test)",
        f"result = {accuracy}",
        rewrite={accuracy: "<0>"},
    )
    assert re.search(r"\n +1 .* 24\n", report)  # the rare class's support


def test_scoring_that_sees_the_rare_class(follow):
    accuracy, f1 = follow(
        "IMB002",
        "`scoring`",
        "result = cross_val_score(LogisticRegression(C=1e-4), X, y).mean()",
        rewrite={"X, y).mean": "X, y, <0>=<1>).mean"},
    )
    assert accuracy > 0.9 > 0.5 > f1


@pytest.mark.parametrize(
    ("library", "metric"),
    [("xgboost", '"error"'), ("lightgbm", '"binary_error"'), ("catboost", '"Accuracy"')],
)
def test_metric_of_a_native_booster(follow, library, metric):
    option = "metric" if library == "lightgbm" else "eval_metric"
    before, after = follow(
        "IMB002",
        "to the metrics",
        native(library, "cv", "X, y", f'"{option}": {metric}', "nfold=2, stratified=True"),
        "result = ' '.join(booster)",
        rewrite={metric: "<0>"},
    )
    rare = re.compile("aucpr|average_precision|TotalF1")
    assert rare.search(after) and not rare.search(before)


REPORT = 'result = classification_report({}, output_dict=True)["1"]'


@pytest.mark.parametrize(
    ("loss", "labels"),
    [
        ("sparse_categorical_crossentropy", "y_train"),
        ("categorical_crossentropy", "keras.utils.to_categorical(y_train)"),
    ],
)
def test_keras_is_not_sent_to_its_binary_metrics(follow, loss, labels):
    last = 'result = history["accuracy"][-1]'
    accuracy, rare = follow(
        "IMB002",
        "scikit-learn's `classification_report`",
        keras_model(2, "softmax", loss, ["accuracy"]),
        f"history = model.fit(X_train, {labels}, {KERAS_FIT}).history",
        last,
        rewrite={last: REPORT.format("y_test, model.predict(X_test, verbose=0).argmax(1)")},
    )
    assert rare["support"] == 24 and rare["recall"] < accuracy - 0.3


def test_hits_counted_batch_by_batch(follow):
    hits = "    result += (net(batch).argmax(1) == truth).sum().item() / 300"
    accuracy, rare = follow(
        "IMB002",
        "of all held-out rows",
        TENSORS,
        "loader = DataLoader(TensorDataset(inputs, labels), 300)",
        "criterion = torch.nn.CrossEntropyLoss()",
        TRAIN_NETWORK,
        "result, seen, guessed = 0, [], []",
        f"for batch, truth in DataLoader(TensorDataset(inputs_test, labels_test), 100):\n{hits}",
        rewrite={
            hits: "    seen += truth.tolist()\n    guessed += net(batch).argmax(1).tolist()\n"
            + REPORT.format("seen, guessed")
        },
    )
    assert rare["support"] == 24 and rare["recall"] < accuracy - 0.3


LIGHTNING = """
import lightning, torchmetrics

class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(6, 2)
        self.criterion = torch.nn.CrossEntropyLoss()
        self.metric = torchmetrics.Accuracy("multiclass", num_classes=2)
    def training_step(self, batch, index):
        return self.criterion(self.net(batch[0]), batch[1])
    def test_step(self, batch, index):
        self.metric.update(self.net(batch[0]), batch[1])
        self.log("score", self.metric)
    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.1)

module = Module()
trainer = lightning.Trainer(max_epochs=8, logger=False, enable_checkpointing=False)
trainer.fit(module, DataLoader(TensorDataset(inputs, labels), 300))
result = trainer.test(module, DataLoader(TensorDataset(inputs_test, labels_test), 100))[0]["score"]
"""
TRAINER = """
import transformers

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Linear(6, 2)
    def forward(self, x, labels=None):
        logits = self.net(x)
        loss = None if labels is None else torch.nn.functional.cross_entropy(logits, labels)
        return {"logits": logits} if loss is None else {"loss": loss, "logits": logits}

def metrics(output):
    logits, truth = output
    guesses = logits.argmax(-1)
    return {"score": accuracy_score(truth, guesses)}

def collate(rows):
    x, truth = default_collate(rows)
    return {"x": x, "labels": truth}

arguments = transformers.TrainingArguments(
    learning_rate=0.3, num_train_epochs=8, per_device_train_batch_size=300, save_strategy="no",
    use_cpu=True, report_to="none", remove_unused_columns=False,
)
trainer = transformers.Trainer(
    Net(), arguments, collate, TensorDataset(inputs, labels), compute_metrics=metrics,
)
trainer.train()
result = trainer.evaluate(TensorDataset(inputs_test, labels_test))["eval_score"]
"""


def test_lightning_metric_object(follow):
    accuracy, f1 = follow(
        "IMB002",
        "`F1Score`",
        TENSORS,
        LIGHTNING,
        rewrite={"Accuracy(": "<0>(", "num_classes=2": "num_classes=2, <1>"},
    )
    assert f1 < accuracy - 0.15


def test_trainer_metrics(follow):
    returned = '    return {"score": accuracy_score(truth, guesses)}'
    accuracy, report = follow(
        "IMB002",
        "`classification_report(truth, guesses)`",
        TENSORS,
        TRAINER,
        rewrite={returned: '    return {"score": <0>}'},
    )
    assert accuracy > 0.9 and re.search(r"\n +1 .* 24\n", report)


def test_average_precision_beside_roc_auc(follow):
    auc, precision = follow(
        "IMB017",
        '`"average_precision"`',
        "X, y = make_classification(2000, weights=[0.98], random_state=0)",
        'result = cross_val_score(LogisticRegression(), X, y, scoring="roc_auc").mean()',
        rewrite={'"roc_auc"': "<0>"},
    )
    assert precision < auc - 0.05


# Stratifying

JUDGE = "print(f1_score(y_b, LogisticRegression().fit(X_a, y_a).predict(X_b)))\nresult = y_b.sum()"


@pytest.mark.parametrize(
    "split",
    [
        "X_a, X_b, y_a, y_b = train_test_split(X, y, random_state=3)",
        "y_a, y_b, X_a, X_b = train_test_split(y, X, random_state=3)",
        "X_a, X_b, _, _, y_a, y_b = train_test_split(X[:, :3], X[:, 3:], y, random_state=3)",
    ],
)
def test_stratify_gets_the_array_of_labels(follow, split):
    by_chance, exact = follow(
        "IMB004", "`stratify=y`", split, JUDGE, rewrite={"state=3": "state=3, <0>"}
    )
    assert by_chance != exact == 24


def test_split_of_a_whole_frame_gets_no_invented_name(follow):
    by_chance, exact = follow(
        "IMB004",
        "pass these rows' labels as `stratify`",
        """
        import pandas as pd
        frame = pd.DataFrame({"size": X[:, 0], "late": y})
        X_a, X_b = train_test_split(frame, random_state=3)
        y_a, y_b = np.array(X_a.pop("late")), np.array(X_b.pop("late"))
        """,
        JUDGE.replace("Regression()", 'Regression(class_weight="balanced")'),
        rewrite={"state=3": 'state=3, <0>=frame["late"]'},
    )
    assert by_chance != exact == 24


@pytest.mark.parametrize(
    "splitter", ["KFold(4)", "ShuffleSplit(2, test_size=0.25, random_state=3)"]
)
def test_stratified_splitter_gets_the_labels(follow, splitter):
    by_chance, exact = follow(
        "IMB004",
        "give its `split` the labels too",
        f"for a, b in {splitter}.split(X):\n    X_a, X_b, y_a, y_b = X[a], X[b], y[a], y[b]",
        JUDGE,
        rewrite={f"in {splitter.partition('(')[0]}": "in <0>", ".split(X)": ".split(X, y)"},
    )
    assert by_chance != exact == 24


def test_torch_split_of_row_numbers(follow):
    split = "train, valid = random_split(data, [600, 300])"
    by_chance, exact = follow(
        "IMB004",
        "wrap each part in `Subset`",
        TENSORS,
        "data = TensorDataset(inputs, labels)",
        split,
        "loader, criterion = DataLoader(train, 300), torch.nn.CrossEntropyLoss()",
        TRAIN_NETWORK,
        "result = labels[valid.indices].sum()",
        rewrite={
            split: "a, b = <0>(np.arange(900), test_size=300, <1>=labels)\n"
            "train, valid = <2>(data, a), <2>(data, b)"
        },
    )
    assert by_chance != exact == 24


# Weights and samplers


@each_estimator
def test_one_remedy_of_two(follow, library):
    twice, once = follow(
        "IMB003",
        "or `SMOTE`",
        "X_train, y_train = SMOTE(random_state=0).fit_resample(X_train, y_train)",
        weighted(library, 11),
        RECALL.replace("recall", "precision"),
        rewrite={weighted(library, 11): MODELS[library].format("")},
    )
    assert twice < once


@pytest.mark.parametrize(
    ("library", "option", "error"),
    [
        ("lightgbm", "is_unbalance=True", "at the same time"),
        ("catboost", 'auto_class_weights="Balanced"', "only one of"),
    ],
)
def test_options_that_the_library_refuses_together(follow, library, option, error):
    _, recall = follow(
        "IMB003",
        "the library raises an error",
        MODELS[library].format(f"scale_pos_weight=11, {option}"),
        RECALL,
        rewrite={f", {option}": ""},
        raises=error,
    )
    assert recall > 0.5


@each_estimator
def test_flipped_ratio(follow, library):
    inverted, flipped = follow(
        "IMB011",
        "divide the",
        "ratio = (y_train == 1).sum() / (y_train == 0).sum()",
        weighted(library, "ratio"),
        RECALL,
        rewrite={"1).sum() / (y_train == 0)": "0).sum() / (y_train == 1)"},
    )
    assert inverted + 0.3 < flipped


@pytest.mark.parametrize(
    ("counts", "labels"),
    [
        ("weights = 1 / torch.bincount(labels)", "labels"),
        ("ys = list(y_train)\nweights = [1 / n for n in [ys.count(0), ys.count(1)]]", "..."),
    ],
)
def test_sampler_gets_a_weight_for_each_example(follow, counts, labels):
    two_rows, even = follow(
        "IMB012",
        f'`compute_sample_weight("balanced", {labels})`',
        TENSORS,
        counts,
        "sampler = WeightedRandomSampler(weights, 900)",
        "loader = DataLoader(TensorDataset(inputs, labels), 900, sampler=sampler)",
        "result = len(set(sampler)), labels[list(sampler)].float().mean()",
        rewrite={"(weights, 900)": '(compute_sample_weight("balanced", labels.numpy()), 900)'}
        if labels == "..."
        else {"(weights, 900)": "(<0>, 900)"},
    )
    assert two_rows[0] == 2 and even[0] > 300 and even[1] == pytest.approx(0.5, abs=0.06)


EVEN_SAMPLER = "sampler = WeightedRandomSampler(1 / torch.bincount(labels)[labels], 900)"
LOADER = "loader = DataLoader(TensorDataset(inputs, labels), 300, sampler=sampler)"
WEIGHTED_LOSS = "criterion = torch.nn.CrossEntropyLoss(900 / torch.bincount(labels))"
FLAGGED = "result = net(inputs_test).argmax(1).float().mean()"


@pytest.mark.parametrize(
    ("code", "says", "sampler"),
    [
        ("IMB003", "and shuffle the batches instead", EVEN_SAMPLER),
        ("IMB012", "shuffle in place of the sampler", EVEN_SAMPLER.replace("[labels]", "")),
    ],
)
def test_sampler_beside_a_weighted_loss_is_dropped(follow, code, says, sampler):
    before, once = follow(
        code,
        says,
        *(TENSORS, sampler, LOADER, WEIGHTED_LOSS, TRAIN_NETWORK, FLAGGED),
        "result = result, len(set(loader.sampler))",
        rewrite={sampler: "", "sampler=sampler": "shuffle=True"},
    )
    flagged, rows_drawn = before
    assert flagged > 0.4 if code == "IMB003" else rows_drawn == 2
    assert 0.1 < once[0] < 0.4 and once[1] == 900


def test_flipped_weights_of_a_loss(follow):
    inverted, flipped = follow(
        "IMB011",
        "divide the total by each class's count",
        TENSORS,
        LOADER.replace(", sampler=sampler", ""),
        WEIGHTED_LOSS.replace("900 / torch.bincount(labels)", "torch.bincount(labels) / 900"),
        TRAIN_NETWORK + FLAGGED,
        rewrite={"torch.bincount(labels) / 900": "900 / torch.bincount(labels)"},
    )
    assert inverted < 0.03 < 0.1 < flipped


def test_sampler_that_replaces(follow):
    skewed, even = follow(
        "IMB012",
        "`replacement=True`",
        TENSORS,
        EVEN_SAMPLER.replace("900", "len(labels), replacement=False"),
        "result = labels[list(sampler)].float().mean()",
        rewrite={"replacement=False": "<0>"},
    )
    assert skewed == TRUE_RATE and even == pytest.approx(0.5, abs=0.06)


def test_focal_factor_for_each_example(follow):
    one, each = follow(
        "IMB013",
        '`reduction="none"`',
        TENSORS,
        """
        ce = torch.nn.functional.cross_entropy(torch.nn.Linear(6, 2)(inputs), labels)
        result = (1 - torch.exp(-ce)) ** 2
        (result * ce).mean().backward()
        """,
        rewrite={"(inputs), labels)": "(inputs), labels, <0>)"},
    )
    assert (one.numel(), each.numel()) == (1, 900)


COMPUTED = 'weights = compute_class_weight("balanced", classes=np.unique(y_train), y=y_train)'
ROW_WEIGHTS = 'compute_sample_weight("balanced", y_train)'


@each_estimator
def test_unused_weights_reach_an_estimator(follow, library):
    unused, used = follow(
        "IMB014",
        "`sample_weight` to `fit`",
        COMPUTED,
        MODELS[library].format(""),
        RECALL,
        rewrite={"fit(X_train, y_train)": "fit(X_train, y_train, <0>=weights[y_train])"},
    )
    assert unused + 0.2 < used


@each_booster
def test_unused_weights_reach_a_native_booster(follow, library):
    rows = "xgboost.DMatrix(X_test)" if library == "xgboost" else "X_test"
    unused, used = follow(
        "IMB014",
        "the training data's `weight`",
        COMPUTED,
        native(library, "train"),
        f"result = np.median(booster.predict({rows})[y_test == 1])",
        rewrite={"(X_train, y_train)": "(X_train, y_train, <0>=weights[y_train])"},
    )
    assert unused < used


def test_unused_weights_reach_keras(follow):
    unused, used = follow(
        "IMB014",
        "`class_weight` dict",
        COMPUTED,
        BINARY_KERAS,
        f"model.fit(X_train, y_train, {KERAS_FIT})",
        "result = recall_score(y_test, model.predict(X_test, verbose=0) > 0.5)",
        rewrite={"epochs=8": "<1>=dict(enumerate(weights)), epochs=8"},
    )
    assert unused + 0.2 < used


def test_unused_weights_reach_lightning(follow):
    unused, used = follow(
        "IMB014",
        "as a float tensor",
        COMPUTED,
        TENSORS,
        LIGHTNING.replace('Accuracy("multiclass"', 'Recall("multiclass", average="macro"'),
        rewrite={"EntropyLoss()": "EntropyLoss(torch.tensor(weights, dtype=torch.float32))"},
    )
    assert unused + 0.05 < used


def test_unused_weights_reach_the_trainer(follow):
    loss = "torch.nn.CrossEntropyLoss(torch.tensor(weights).float())(output['logits'], truth)"
    unused, used = follow(
        "IMB014",
        "`compute_loss_func`",
        COMPUTED,
        TENSORS,
        TRAINER.replace("accuracy_score", "recall_score"),
        rewrite={"=metrics,": f"=metrics, <1>=lambda output, truth, **_: {loss},"},
    )
    assert unused + 0.2 < used


def test_keras_focal_alpha_is_switched_on(follow):
    ignored, heeded = follow(
        "IMB014",
        "`apply_class_balancing=True`",
        BINARY_KERAS.replace(
            '"binary_crossentropy"', "keras.losses.BinaryFocalCrossentropy(alpha=0.9)"
        ),
        f"model.fit(X_train, y_train, {KERAS_FIT})",
        "result = recall_score(y_test, model.predict(X_test, verbose=0) > 0.5)",
        rewrite={"alpha=0.9": "alpha=0.9, <0>"},
    )
    assert ignored + 0.2 < heeded


def test_ignored_option(follow):
    ignored, heeded = follow(
        "IMB014",
        "as `sample_weight` to `fit`",
        MODELS["xgboost"].format('class_weight="balanced"'),
        RECALL,
        rewrite={
            ', class_weight="balanced"': "",
            "fit(X_train, y_train)": f"fit(X_train, y_train, <1>={ROW_WEIGHTS})",
        },
    )
    assert ignored + 0.2 < heeded


# Probabilities

BRIER = "print(brier_score_loss(y_test, risk))\nresult = risk.mean()"


@each_estimator
@pytest.mark.parametrize("remedy", ["weights", "sampler"])
def test_calibrated_estimator(follow, library, remedy):
    resampled = "X_train, y_train = SMOTE(random_state=0).fit_resample(X_train, y_train)\n"
    raw, calibrated = follow(
        "IMB006",
        "overstate the rare class: fit a `CalibratedClassifierCV`",
        CALIBRATION_ROWS,
        weighted(library, 11) if remedy == "weights" else resampled + MODELS[library].format(""),
        "model.fit(X_train, y_train)\nrisk = model.predict_proba(X_test)[:, 1]",
        BRIER,
        rewrite={"risk = model": "risk = <0>(<1>(model)).fit(X_valid, y_valid)"},
    )
    assert raw > 0.15 and calibrated == TRUE_RATE


@pytest.mark.parametrize(
    ("training", "risk", "log_odds"),
    [
        pytest.param(
            TENSORS
            + "loader = DataLoader(TensorDataset(inputs, labels), 300)\n"
            + "criterion = torch.nn.CrossEntropyLoss(torch.tensor([1.0, 11.0]))"
            + TRAIN_NETWORK,
            "net(inputs_test).softmax(1)[:, 1].detach().numpy()",
            "net(torch.tensor({}, dtype=torch.float32)).diff().detach().numpy()",
            id="torch",
        ),
        pytest.param(
            dedent(BINARY_KERAS)
            + f"model.fit(X_train, y_train, class_weight={{0: 1, 1: 11}}, {KERAS_FIT})",
            "model.predict(X_test, verbose=0)[:, 0]",
            "logit(model.predict({}, verbose=0))",
            id="keras",
        ),
        pytest.param(
            native("xgboost", "train", params='"scale_pos_weight": 11'),
            "booster.predict(xgboost.DMatrix(X_test))",
            "booster.predict(xgboost.DMatrix({}), output_margin=True)[:, None]",
            id="xgboost",
        ),
    ],
)
def test_calibrated_network_or_booster(follow, training, risk, log_odds):
    calibrator = f"<0>().fit({log_odds.format('X_valid')}, y_valid)"
    raw, calibrated = follow(
        "IMB006",
        "`LogisticRegression` to the model's log-odds",
        "from scipy.special import logit",
        CALIBRATION_ROWS,
        training,
        f"risk = {risk}",
        BRIER,
        rewrite={risk: f"{calibrator}.predict_proba({log_odds.format('X_test')})[:, 1]"},
    )
    assert raw > 0.15 and calibrated == TRUE_RATE


def test_threshold_tuned_by_cross_validation(follow):
    search = (
        "scores = model.fit(X_train, y_train).predict_proba(X_test)[:, 1]\n"
        "cuts = np.linspace(0.05, 0.95, 91)\n"
        "guesses = scores >= cuts[np.argmax([f1_score(y_test, scores >= t) for t in cuts])]"
    )
    tuned = 'guesses = <0>(model, scoring="f1", thresholds=9).fit(X_train, y_train).predict(X_test)'
    lucky, honest = follow(
        "IMB010",
        "`TunedThresholdClassifierCV`",
        "model = LogisticRegression()",
        search,
        "result = f1_score(y_test, guesses)",
        rewrite={search: tuned},
    )
    assert lucky > honest > 0


# Ranking metrics

RANKED = (
    "model.fit(X_train, y_train)\nresult = average_precision_score(y_test, model.predict(X_test))"
)


@pytest.mark.parametrize(
    "model",
    [
        *(model.format("") for model in MODELS.values()),
        "model = SVC()",
        "model = OneVsOneClassifier(LogisticRegression())",
        'model = GridSearchCV(SVC(), {"C": [1]}, scoring="f1")',
    ],
    ids=[*MODELS, "SVC", "one against one", "search"],
)
def test_scores_from_the_method_that_the_model_has(follow, model):
    hard, ranked = follow(
        "IMB016", "`model.", model, RANKED, rewrite={"model.predict(X_test)": "<0>"}
    )
    assert hard + 0.05 < ranked


def test_model_without_scores(follow):
    auc, renamed = follow(
        "IMB016",
        "gives no scores",
        'model = VotingClassifier([("a", LogisticRegression()), ("b", KNeighborsClassifier())])',
        RANKED.replace("average_precision", "roc_auc"),
        "print(recall_score(y_test, model.predict(X_test)))",
        rewrite={"roc_auc_score": "<0>"},
    )
    assert auc == pytest.approx(renamed)


@pytest.mark.parametrize(
    ("model", "scores"),
    [
        ("IsolationForest(n_estimators=20, random_state=0)", "<0>"),
        ("LocalOutlierFactor(80)", "-model.<0>"),
    ],
)
def test_detector_scores_outliers_highest(follow, model, scores):
    hard, ranked = follow(
        "IMB016",
        "highest for outliers",
        f"""
        rng = np.random.default_rng(0)
        X = np.vstack([rng.normal(size=(450, 4)), rng.normal(0, 4, size=(50, 4))])
        y = np.array([0] * 450 + [1] * 50)
        model = {model}
        flags = model.fit_predict(X)
        flags[flags == 1] = 0
        flags[flags == -1] = 1
        result = roc_auc_score(y, flags)
        """,
        rewrite={"(y, flags)": f"(y, {scores})"},
    )
    assert ranked > max(hard, 0.95)


def test_scores_of_a_native_booster(follow):
    hard, ranked = follow(
        "IMB016",
        "`output_margin=True`",
        native("xgboost", "train").replace("binary:logistic", "binary:hinge"),
        "result = average_precision_score(y_test, booster.predict(xgboost.DMatrix(X_test)))",
        rewrite={"DMatrix(X_test)": "DMatrix(X_test), <1>"},
    )
    assert hard < ranked


@pytest.mark.parametrize(
    ("program", "rewrite"),
    [
        (
            "scorer = make_scorer(average_precision_score)\n"
            "result = cross_val_score(SVC(), X, y, scoring=scorer).mean()",
            {"precision_score)": "precision_score, <1>)"},
        ),
        (
            "result = average_precision_score(y, cross_val_predict(SVC(), X, y))",
            {"SVC(), X, y)": "SVC(), X, y, <1>)"},
        ),
    ],
)
def test_scores_in_cross_validation(follow, program, rewrite):
    hard, ranked = follow("IMB016", "decision_function", program, rewrite=rewrite)
    assert hard + 0.05 < ranked


def test_swapped_arguments(follow):
    precision, recall = follow(
        "IMB015",
        "swap `guesses` and `y_test`",
        weighted("sklearn", 11),
        "guesses = model.fit(X_train, y_train).predict(X_test)",
        "result = recall_score(guesses, y_test), np.mean(guesses[y_test == 1])",
        rewrite={"(guesses, y_test)": "(<1>, <0>)"},
    )
    assert precision[0] < recall[0] == recall[1]


# Networks

LOADERS = """
loader = DataLoader(TensorDataset(inputs, labels), 100)
test_loader = DataLoader(TensorDataset(inputs_test, labels_test), 8)
"""
ONE_OUTPUT = """
net = torch.nn.Linear(6, 1)
optimizer = torch.optim.Adam(net.parameters(), lr=0.1)
for epoch in range(60):
    optimizer.zero_grad()
    criterion(net(inputs)[:, 0], labels.float()).backward()
    optimizer.step()
result = recall_score(y_test, net(inputs_test)[:, 0] > 0)
"""
WEIGHTED_BCE = "criterion = torch.nn.BCEWithLogitsLoss(pos_weight=torch.tensor(11.0))"
WEIGHTED_CE = "criterion = torch.nn.CrossEntropyLoss(torch.tensor([1.0, 11.0]))"
POOLED_RECALL = "recall_score(y_test, net(inputs_test).argmax(1))"


@pytest.mark.parametrize(
    ("says", "each", "rewrite"),
    [
        (
            "collect the labels and the predictions",
            "recall_score(truth, guess)",
            {
                "total += recall_score(truth, guess)": "seen += truth; said += guess",
                "total / len(test_loader)": "recall_score(seen, said)",
            },
        ),
        (
            "`compute()` it once",
            "metric(guess, truth)",
            {"total += metric": "metric.<0>", "total / len(test_loader)": "metric.<1>"},
        ),
    ],
)
def test_batches_are_pooled(follow, says, each, rewrite):
    scoring = f"""
        from torchmetrics.classification import BinaryRecall
        metric, total, seen, said = BinaryRecall(), 0.0, [], []
        for batch, truth in test_loader:
            guess = net(batch).argmax(1)
            total += {each}
        result = float(total / len(test_loader)), {POOLED_RECALL}
    """
    parts = TENSORS, LOADERS, WEIGHTED_CE, TRAIN_NETWORK, scoring
    averaged, pooled = follow("IMB018", says, *parts, rewrite=rewrite)
    assert averaged[0] + 0.1 < pooled[0] == pytest.approx(float(pooled[1]))


def test_lightning_logs_the_metric_object(follow):
    program = """
        import lightning
        from torchmetrics.classification import BinaryRecall

        class Task(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.net, self.recall = net, BinaryRecall()

            def test_step(self, batch, index):
                rows, truth = batch
                value = self.recall(self.net(rows).argmax(1), truth)
                self.log("recall", value)

        trainer = lightning.Trainer(accelerator="cpu", logger=False, enable_progress_bar=False)
        result = trainer.test(Task(), test_loader, verbose=False)[0]["recall"]
    """
    parts = TENSORS, LOADERS, WEIGHTED_CE, TRAIN_NETWORK, program
    rewrite = {'"recall", value': '"recall", self.recall'}
    averaged, pooled = follow("IMB018", "log that object", *parts, rewrite=rewrite)
    assert averaged + 0.1 < pooled


def test_keras_gets_a_metric_object(follow):
    program = """
        import keras
        from keras import ops

        def recall(truth, chance):
            found = ops.sum(ops.ravel(truth) * ops.round(ops.ravel(chance)))
            return found / (ops.sum(truth) + 1e-7)

        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.layers.Dense(1, "sigmoid")])
        model.compile(keras.optimizers.Adam(0.1), "binary_crossentropy", metrics=[recall])
        model.fit(X_train, y_train, 300, 5, verbose=0, class_weight={0: 1, 1: 11})
        result = model.evaluate(X_test, y_test, 8, verbose=0)[1]
    """
    rewrite = {"[recall]": "[keras.metrics.<1>()]"}
    averaged, pooled = follow("IMB018", "a metric object", program, rewrite=rewrite)
    assert averaged + 0.1 < pooled


def test_the_loss_gets_logits(follow):
    squashed = ONE_OUTPUT.replace("(inputs)[:, 0]", "(inputs)[:, 0].sigmoid()")
    squashed += "result = float(net(inputs_test).sigmoid().mean())"
    parts = TENSORS, "criterion = torch.nn.BCEWithLogitsLoss()", squashed
    twice, once = follow("IMB020", "before the sigmoid", *parts, rewrite={"].sigmoid()": "]"})
    assert twice < once == TRUE_RATE


@pytest.mark.parametrize("loss", ["BCEWithLogitsLoss", "BCELoss"])
def test_the_ratio_becomes_pos_weight(follow, loss):
    training = ONE_OUTPUT.replace("(inputs)[:, 0]", "(inputs)[:, 0].sigmoid()")
    rewrite = {"BCELoss(weight": "<0>(<1>", ".sigmoid()": ""}
    if loss != "BCELoss":
        training, rewrite = ONE_OUTPUT, {"(weight=": "(<0>="}
    criterion = f"criterion = torch.nn.{loss}(weight=torch.tensor(11.0))"
    idle, working = follow("IMB021", "`pos_weight`", TENSORS, criterion, training, rewrite=rewrite)
    assert idle + 0.2 < working


def test_a_pair_of_weights_goes_to_cross_entropy(follow):
    criterion = """
        weights = compute_class_weight("balanced", classes=np.array([0, 1]), y=y_train)
        criterion = torch.nn.BCEWithLogitsLoss(weight=torch.tensor(weights).float())
    """
    training = TRAIN_NETWORK.replace("truth).back", "torch.eye(2)[truth]).back")
    parts = TENSORS, LOADERS, criterion, training, f"result = {POOLED_RECALL}"
    idle, working = follow("IMB021", "by class", *parts, rewrite={"BCEWithLogitsLoss": "<0>"})
    assert idle + 0.2 < working


def test_alpha_is_looked_up_by_label(follow):
    criterion = """
        def criterion(logits, truth, alpha=0.9):
            ce = torch.nn.BCEWithLogitsLoss(reduction="none")(logits, truth)
            return (alpha * (1 - torch.exp(-ce)) ** 2 * ce).mean()
    """
    rewrite = {"(alpha *": "(torch.where(truth == 1, <0>, <1>) *"}
    idle, working = follow(
        "IMB022", "by its label", TENSORS, criterion, ONE_OUTPUT, rewrite=rewrite
    )
    assert idle + 0.2 < working


def test_one_output_is_cut_at_a_threshold(follow):
    program = ONE_OUTPUT.replace("[:, 0] > 0", ".argmax(1)")
    parts, rewrite = (TENSORS, WEIGHTED_BCE, program), {".argmax(1)": " <0>"}
    constant, cut = follow("IMB025", "for a logit", *parts, rewrite=rewrite)
    assert constant == 0 and cut > 0.5
