"""The help of a live finding fits the object at hand, and following it ends the mistake."""

import keras
import numpy as np
import pandas as pd
import pytest
import torch
import xgboost as xgb
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifier
from sklearn.metrics import (
    average_precision_score,
    brier_score_loss,
    classification_report,
    f1_score,
    roc_auc_score,
)
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, train_test_split
from sklearn.utils.class_weight import compute_sample_weight
from torch.nn import functional as F

import runtime_checks as rc

pytestmark = pytest.mark.filterwarnings("ignore")

XGB = {"objective": "binary:logistic", "nthread": 1}
PROGRAMS = {}


def advises(*words):
    """Marks a program that makes a mistake, and with `mended` does what these words say."""

    def mark(program):
        PROGRAMS[program.__name__] = program, words
        return program

    return mark


@advises("`stratify=frame['fraud']`")
def labels_under_their_own_name(d, mended):
    frame = pd.DataFrame({"fraud": d.y})
    train_test_split(d.X, frame["fraud"], stratify=frame["fraud"] if mended else None)


@advises("`stratify=d.y`")
def labels_as_the_third_array(d, mended):
    train_test_split(d.X, d.X, d.y, stratify=d.y if mended else None)


@advises("`StratifiedKFold`, and give its `split` the labels")
def folds_that_never_got_the_labels(d, mended):
    for rows, _ in StratifiedKFold(2).split(d.X, d.y) if mended else KFold(2).split(d.X):
        LogisticRegression().fit(d.X[rows], d.y[rows])


@advises("`scoring`", '"balanced_accuracy"')
def default_scoring(d, mended):
    cross_val_score(RidgeClassifier(), d.X, d.y, scoring="balanced_accuracy" if mended else None)


@advises("drop `oob_score`")
def out_of_bag(d, mended):
    RandomForestClassifier(5, max_depth=2, oob_score=not mended).fit(
        *SMOTE().fit_resample(d.X, d.y)
    )


@advises('the original rows, and `class_weight="balanced"`')
def an_estimator_with_its_own_folds(d, mended):
    rows = (d.X, d.y) if mended else SMOTE().fit_resample(d.X, d.y)
    LogisticRegressionCV(Cs=1, cv=2, class_weight="balanced" if mended else None).fit(*rows)


@advises("`xgboost.cv` the original rows, and `scale_pos_weight`")
def a_boosters_folds(d, mended):
    rows = (d.X, d.y) if mended else SMOTE().fit_resample(d.X, d.y)
    xgb.cv(XGB | {"scale_pos_weight": 19 if mended else 1}, xgb.DMatrix(*rows), 1, stratified=True)


@advises("drop class_weight='balanced' or is_unbalance=True")
def two_weightings(d, mended):
    options = {"n_estimators": 1, "verbose": -1, "n_jobs": 1, "is_unbalance": not mended}
    LGBMClassifier(class_weight="balanced", **options).fit(d.X, d.y)


@advises("the negative rows over the positive ones, 19 here")
def a_ratio_upside_down(d, mended):
    xgb.train(XGB | {"scale_pos_weight": 19 if mended else 1 / 19}, xgb.DMatrix(d.X, d.y), 1)


@advises("`compute_sample_weight`")
def row_weights_upside_down(d, mended):
    weights = compute_sample_weight("balanced", d.y)
    LogisticRegression().fit(d.X, d.y, weights if mended else 1 / weights)


@advises("`runtime_checks.pos_weight`")
def pos_weight_upside_down(d, mended):
    weight = rc.pos_weight(d.y) if mended else torch.tensor(1 / 19)
    logits = torch.zeros(2000, requires_grad=True)
    F.binary_cross_entropy_with_logits(logits, torch.tensor(d.y).float(), pos_weight=weight)


@advises("`decision_function`")
def labels_of_a_model_without_probabilities(d, mended):
    model = RidgeClassifier(class_weight="balanced").fit(d.X, d.y)
    roc_auc_score(d.y, model.decision_function(d.X) if mended else model.predict(d.X))


@advises('`voting="soft"`')
def labels_of_a_hard_vote(d, mended):
    model = VotingClassifier([("a", LogisticRegression())], voting="soft" if mended else "hard")
    model.fit(d.X, d.y)
    roc_auc_score(d.y, model.predict_proba(d.X)[:, 1] if mended else model.predict(d.X))


@advises("column 0 of the model's `predict_proba`")
def labels_one_and_two(d, mended):
    model = LogisticRegression().fit(d.X, 2 - d.y)
    average_precision_score(
        2 - d.y, model.predict_proba(d.X)[:, 0] if mended else model.predict(d.X)
    )


@advises("`output_margin=True`")
def labels_of_a_hinge_booster(d, mended):
    rows = xgb.DMatrix(d.X, d.y)
    booster = xgb.train(XGB | {"objective": "binary:hinge"}, rows, 8)
    roc_auc_score(d.y, booster.predict(rows, output_margin=mended))


@advises("`runtime_checks.correct_probabilities`", "`IsotonicRegression`")
def probabilities_of_a_booster(d, mended):
    rows = xgb.DMatrix(d.X, d.y)
    p = xgb.train(XGB | {"scale_pos_weight": 19, "max_depth": 1}, rows, 10).predict(rows)
    brier_score_loss(d.y, rc.correct_probabilities(p, 1 / 19) if mended else p)


@advises("the original rows, with the sampler in a pipeline inside it")
def a_calibration_on_resampled_rows(d, mended):
    model = make_pipeline(SMOTE(), LogisticRegression()) if mended else LogisticRegression()
    rows = (d.X, d.y) if mended else SMOTE().fit_resample(d.X, d.y)
    CalibratedClassifierCV(model, cv=2).fit(*rows)


@advises("`keras.metrics.Recall()`", "`thresholds=0`")
def keras_with_one_logit(d, mended):
    model = keras.Sequential([keras.layers.Dense(1)])
    metrics = ["accuracy", keras.metrics.Recall(thresholds=0)] if mended else ["accuracy"]
    model.compile("sgd", keras.losses.BinaryCrossentropy(from_logits=True), metrics=metrics)
    model.fit(d.X, d.y, batch_size=2000, verbose=0)


@advises("the `argmax` of its predictions")
def keras_with_two_outputs(d, mended):
    model = keras.Sequential([keras.layers.Dense(2, "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(d.X, d.y, batch_size=2000, verbose=0)
    if mended:
        rc.imbalance_report(d.y, model.predict(d.X, 2000, verbose=0).argmax(axis=1))


@advises("`pos_label=0`")
def the_common_class_as_positive(d, mended):
    predicted = LogisticRegression().fit(d.X, 1 - d.y).predict(d.X)
    f1_score(1 - d.y, predicted, pos_label=0 if mended else 1)


@pytest.mark.parametrize("name", PROGRAMS)
def test_following_the_help(name, data):
    program, words = PROGRAMS[name]
    with rc.watch() as seen:
        program(data, mended=False)
    (finding,) = seen.findings
    assert all(part in finding.help for part in words), finding.help
    with rc.watch(strict=True):
        program(data, mended=True)


def test_correct_code_on_real_skewed_data_gives_no_finding():
    X, digits = load_digits(return_X_y=True)
    X, y = X / 16, np.where(digits == 8, "eight", "other")
    with rc.watch(strict=True) as seen:
        X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
        model = make_pipeline(SMOTE(random_state=0), LogisticRegression())
        cross_val_score(model, X_train, y_train, cv=3)
        model.fit(X_train, y_train).score(X_test, y_test)
        classification_report(y_test, model.predict(X_test))
        average_precision_score(y_test, model.predict_proba(X_test)[:, 0], pos_label="eight")
        roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])
        rc.best_threshold(y_test == "eight", model.predict_proba(X_test)[:, 0])
    assert list(seen.counts.values()) == [1, 0, 1, 1, 5]
