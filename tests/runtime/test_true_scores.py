"""The score at the true base rate, against the score on rows that really have that rate."""

import re

import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)

import runtime_checks as rc

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, y = make_classification(40_000, 5, weights=[0.98], flip_y=0, class_sep=0.7, random_state=1)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
MODEL = LogisticRegression(class_weight="balanced").fit(X_train, y_train)


def told(seen, title):
    (finding,) = seen.findings
    pattern = rf"{title} (?:is|averages) ([\d.]+) here, and ([\d.]+) at the true rate"
    return [float(number) for number in re.search(pattern, finding.message).groups()]


def precision(X, y):
    return metrics.precision_score(y, MODEL.predict(X))


def f1(X, y):
    return metrics.f1_score(y, MODEL.predict(X))


def ranking(X, y):
    return metrics.average_precision_score(y, MODEL.predict_proba(X)[:, 1])


@pytest.mark.parametrize(
    ("title", "asked", "meant"),
    [
        ("precision", precision, precision),
        ("F1", f1, f1),
        ("average precision", ranking, ranking),
        ("accuracy", lambda X, y: MODEL.score(X, y), MODEL.score),
        ("precision", lambda X, y: metrics.classification_report(y, MODEL.predict(X)), precision),
        ("precision", lambda X, y: rc.imbalance_report(y, MODEL.predict(X)), precision),
        (
            "average precision",
            lambda X, y: metrics.roc_auc_score(y, MODEL.decision_function(X)),
            ranking,
        ),
    ],
)
def test_resampled_held_out_rows(title, asked, meant):
    with rc.watch() as seen:
        rows = RandomOverSampler(random_state=0).fit_resample(X_test, y_test)
        asked(*rows)
    assert told(seen, title) == pytest.approx([meant(*rows), meant(X_test, y_test)], abs=0.015)
    assert seen.findings[0].message.endswith("at the true rate of 2.0%")


@pytest.mark.parametrize("sampler", [RandomUnderSampler, RandomOverSampler])
def test_rows_resampled_before_the_split(sampler):
    with pytest.warns(UserWarning) as caught, rc.watch() as seen:
        parts = train_test_split(*sampler(random_state=0).fit_resample(X, y), random_state=0)
        precision(parts[0], parts[2])
        here = precision(parts[1], parts[3])
        f1(parts[1], parts[3])
    assert told(seen, "precision") == pytest.approx([here, precision(X, y)], abs=0.015)
    assert told(seen, "F1")[1] == pytest.approx(f1(X, y), abs=0.03)
    assert ("still an upper bound" in seen.findings[0].message) == (sampler is RandomOverSampler)
    assert [w.category for w in caught] == [rc.ImbalanceWarning, rc.TrueScoreWarning]


def by_function(X, y):
    return cross_val_score(LogisticRegression(), X, y, cv=3, scoring="precision").mean()


def by_prediction(X, y):
    return metrics.precision_score(y, cross_val_predict(LogisticRegression(), X, y, cv=3))


def by_loop(X, y):
    scores = []
    for train, test in StratifiedKFold(3).split(X, y):
        model = LogisticRegression().fit(X[train], y[train])
        scores.append(metrics.precision_score(y[test], model.predict(X[test])))
    return np.mean(scores)


@pytest.mark.parametrize("cross_validate", [by_function, by_prediction, by_loop])
def test_rows_resampled_before_cross_validation(cross_validate):
    with rc.watch() as seen:
        here = cross_validate(*RandomUnderSampler(random_state=0).fit_resample(X, y))
    assert told(seen, "precision") == pytest.approx([here, precision(X, y)], abs=0.015)


def test_a_finding_that_is_left_out_gets_no_scores(recwarn):
    with rc.watch() as seen:
        rows = RandomUnderSampler().fit_resample(X, y)  # imblint: ignore[IMB001] on purpose
        precision(*train_test_split(*rows)[1::2])
    assert seen.findings == list(recwarn) == []
