"""Programs built from varied parts are fixed and really run.

Whatever is fixed, the result runs, no training row is newly scored, and rows keep their labels.
`IMBLINT_FIX_SEEDS=2000` tries more programs.
"""

import functools
import os
import random
import runpy
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier

from imblint.cli import cli

SEEDS = int(os.environ.get("IMBLINT_FIX_SEEDS", "60"))
ROWS = 160
HEAD = """\
import os
import joblib
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.metrics import average_precision_score, f1_score, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split
from sklearn.tree import DecisionTreeClassifier
{star}df = pd.read_csv({file})
X, y = df.drop(columns="label"){values}, df["label"]{values}
model = DecisionTreeClassifier(random_state=0)
"""
SAMPLERS = [
    "SMOTE(random_state=0)",
    "SMOTE(random_state=0)",
    "SMOTE(k_neighbors=12, random_state=0)",
    "SMOTE(sampling_strategy=0.35, random_state=0)",
    "RandomOverSampler(random_state=0)",
    "RandomUnderSampler(random_state=0)",
]
OPTIONS = ["random_state=1"] * 4 + [
    "random_state=1, test_size=0.4",
    "random_state=1, test_size=0.85",
    "random_state=1, train_size=170",
    "shuffle=False",
    "test_size=0.3",
]
SPLIT = "X_train, X_test, y_train, y_test = train_test_split({rows}, {options})\n"
FIT = "model.fit(X_train, y_train)\n"
SCORES = [
    "print(f1_score(y_test, model.predict(X_test)))\n",
    "print(recall_score(model.predict(X_test), y_test))\n",
    "print(roc_auc_score(y_test, model.predict(X_test)))\n",
    "guessed = model.predict(X_test)\nprint(average_precision_score(y_test, guessed))\n",
    "risk = model.predict_proba(X_test)[:, 1]\nprint(roc_auc_score(y_test, risk > 0.5))\n",
]
RESAMPLE = "X_even, y_even = {sampler}.fit_resample(X, y)\n"
EVEN_SPLIT = SPLIT.replace("{rows}", "X_even, y_even")
PLAIN_SPLIT = SPLIT.replace("{rows}", "X, y")
EXPERIMENTS = [
    PLAIN_SPLIT + FIT + "{score}",
    PLAIN_SPLIT + "X_train, y_train = {sampler}.fit_resample(X_train, y_train)\n" + FIT + "{score}",
    PLAIN_SPLIT + FIT + "X_test, y_test = {sampler}.fit_resample(X_test, y_test)\n{score}",
    RESAMPLE + EVEN_SPLIT + FIT + "{score}",
    RESAMPLE + "print(len(y_even))\n" + EVEN_SPLIT + FIT + "{score}",
    RESAMPLE + SPLIT.replace("{rows}", "X_even, y_even, stratify=y_even") + FIT + "{score}",
    RESAMPLE
    + "X_test, X_train, y_test, y_train = train_test_split(X_even, y_even, {options})\n"
    + FIT
    + "{score}",
    RESAMPLE + "print(cross_val_score(model, X_even, y_even, cv={folds}, error_score='raise'))\n",
    RESAMPLE + "print(cross_val_score(model, X_even, y_even, scoring='f1').mean())\n",
    RESAMPLE
    + "search = GridSearchCV(model, {{'max_depth': [2]}}, cv={folds}, error_score='raise')\n"
    + "search.fit(X_even, y_even)\nprint(search.{attribute})\n",
    PLAIN_SPLIT
    + FIT
    + "{score}Z_train, Z_test = train_test_split(X.copy(), {options})\n"
    + "model.fit(Z_train, y_train)\nprint(f1_score(y_test, model.predict(Z_test)))\n",
    PLAIN_SPLIT + FIT + PLAIN_SPLIT + "{score}",
    "train, test = train_test_split(df, {options})\n"
    "model.fit(train.drop(columns='label'), train['label'])\n"
    "print(f1_score(test['label'], model.predict(test.drop(columns='label'))))\n",
    "A, b = np.asarray(X), np.asarray(y)\n"
    "for inner, outer in KFold(3, shuffle=True, random_state=1).split(A, b):\n"
    "    model.fit(A[inner], b[inner])\n    print(f1_score(b[outer], model.predict(A[outer])))\n",
]
COMPANIONS = [
    *[None] * 4,
    "{head}" + PLAIN_SPLIT + "model = joblib.load('model.pkl')\n{score}",
    "{head}" + RESAMPLE + EVEN_SPLIT + "model = joblib.load('model.pkl')\n{score}",
    "{head}" + PLAIN_SPLIT + FIT + "{score}",
    "from train import y_even\nprint(len(y_even))\n",
]


def build(seed, folder):
    """Write the data and the scripts. Gives each row's label, and the scripts in running order."""
    pick = random.Random(seed).choice
    is_counted = pick([True, True, False])
    rare = pick([1, 7, 13, 20, *[40] * 6] if is_counted else [1, 40])
    labels = np.where(np.arange(ROWS) < rare, 1, pick([0, 0, 2]))
    if pick([True, True, False]):
        np.random.default_rng(seed).shuffle(labels)
    ids = np.arange(ROWS)
    table = {"id": ids * 1.0, "square": ids**2.0, "signal": (labels == 1) * 1.0, "label": labels}
    pd.DataFrame(table).to_csv(folder / "rows.csv", index=False)
    head = HEAD.format(
        star=pick(["", "", "from sklearn.pipeline import *\n"]),
        file="'rows.csv'" if is_counted else "os.environ['ROWS']",
        values=pick(["", ".to_numpy()"]),
    )
    shared = {"sampler": pick(SAMPLERS), "options": pick(OPTIONS), "head": head}

    def fill(template):
        folds = pick(["3", "3", "KFold(3)", "KFold(3, shuffle=True, random_state=0)"])
        attribute = pick(["best_score_", "best_params_['max_depth']", "best_estimator_.tree_"])
        return template.format(score=pick(SCORES), folds=folds, attribute=attribute, **shared)

    body = "".join(fill(pick(EXPERIMENTS)) for _ in range(pick([1, 1, 2, 3])))
    scripts = {"train.py": head + body}
    if companion := pick(COMPANIONS):
        scripts["train.py"] += "joblib.dump(model, 'model.pkl')\n"
        scripts["other.py"] = fill(companion)
    elif pick([True, False, False]):
        indented = "".join(f"    {line}" for line in body.splitlines(keepends=True))
        scripts["train.py"] = f"{head}def run(X, y, model):\n{indented}run(X, y, model)\n"
    for name, text in {**scripts, "pyproject.toml": "[tool.imblint]\n"}.items():
        (folder / name).write_text(text)
    return labels, scripts


class Witness:
    """Sees each training, prediction and score. A made-up row has no id."""

    def __init__(self, labels, monkeypatch):
        self.labels, self.faults, self.latest = labels, set(), None
        self.saw_one_class = False
        self._watch(monkeypatch, DecisionTreeClassifier, "fit", self._fit)
        for name in "predict", "predict_proba":
            self._watch(monkeypatch, DecisionTreeClassifier, name, self._predict)
        for name in "f1_score", "recall_score", "roc_auc_score", "average_precision_score":
            self._watch(monkeypatch, metrics, name, self._score)

    def run(self, scripts):
        self.faults = set()
        with warnings.catch_warnings(action="ignore"):
            for name in scripts:
                np.random.seed(0)
                try:
                    runpy.run_path(name, run_name="__main__")
                finally:
                    sys.modules.pop("train", None)
        return self.faults

    def _watch(self, monkeypatch, owner, name, see):
        real = getattr(owner, name)

        @functools.wraps(real)
        def watched(*args, **kwargs):
            result = real(*args, **kwargs)
            see(result, *args)
            return result

        monkeypatch.setattr(owner, name, watched)

    def _ids(self, rows):
        rows = np.asarray(rows)
        return np.where(rows[:, 0] ** 2 == rows[:, 1], rows[:, 0], -1).astype(int)

    def _check_labels(self, ids, given):
        if (self.labels[ids] != np.asarray(given))[ids >= 0].any():
            self.faults.add("a row has another row's label")

    def _fit(self, _, model, rows, given):
        self.saw_one_class |= len(set(given)) == 1
        model.trained_on_ = set(self._ids(rows)) - {-1}
        self._check_labels(self._ids(rows), given)

    def _predict(self, result, model, rows, *_):
        self.latest = result, self._ids(rows)
        if model.trained_on_.intersection(self.latest[1]):
            self.faults.add("a training row is scored")
        if -1 in self.latest[1]:
            self.faults.add("a made-up row is scored")

    def _score(self, _, first, second):
        guessed, ids = self.latest
        self._check_labels(ids, second if first is guessed else first)


def try_program(seed, folder, monkeypatch):
    """The output of `--fix`, which is empty for a program that did not run before it."""
    labels, scripts = build(seed, folder)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("ROWS", "rows.csv")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    witness = Witness(labels, monkeypatch)
    try:
        before = witness.run(scripts)
    except (ValueError, IndexError, ImportError):
        return ""
    if witness.saw_one_class and "os.environ" in scripts["train.py"]:
        return ""  # without counts, a classifier is taken to have had two classes to learn
    flags = ["--fix", "--no-cache", "--jobs", "1", "--output-format", "concise"]
    result = CliRunner().invoke(cli, ["check", *flags])
    story = f"seed {seed}\n{result.output}" + "".join((folder / n).read_text() for n in scripts)
    assert result.exit_code in (0, 1) and "is not used" not in result.output, story
    try:
        after = witness.run(scripts) if "Applied" in result.output else before
    except Exception as error:
        raise AssertionError(story) from error

    assert after <= before, story
    left = result.output.partition("Applied")[2]
    if left and len(scripts) == 1 and not any(f"IMB00{n}" in left for n in "1457"):
        # Only an unseeded split that is made twice scores training rows with no such finding.
        assert not after or "random_state=1" not in scripts["train.py"].split("model =")[1], story
    return result.output


def test_fixed_programs_run_and_score_honestly(tmp_path):
    outputs = []
    for seed in range(SEEDS):
        (folder := tmp_path / str(seed)).mkdir()
        with pytest.MonkeyPatch.context() as monkeypatch:
            outputs.append(try_program(seed, folder, monkeypatch))

    for code in "IMB001", "IMB004", "IMB005", "IMB007", "IMB015", "IMB016":
        assert any(f"fixed {code}" in output for output in outputs), f"no {code} was fixed"
