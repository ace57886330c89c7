import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

import runtime_checks as rc


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        rc.BaseRateClassifier(),
        rc.BaseRateClassifier(remedy=RandomOverSampler(random_state=0), correction="prior"),
    ],
)
def test_base_rate_classifier_is_a_proper_estimator(model):
    results = check_estimator(model, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert len(results) > 40


@pytest.fixture(scope="module")
def plenty():
    X, y = make_classification(14_000, 8, n_informative=4, weights=[0.95], random_state=1)
    return X[:3000], y[:3000], X[3000:], y[3000:]


def forest():
    return RandomForestClassifier(30, random_state=0)


@pytest.mark.parametrize(
    "model",
    [
        rc.BaseRateClassifier(),
        rc.BaseRateClassifier(correction="prior"),
        rc.BaseRateClassifier(make_pipeline(StandardScaler(), LogisticRegression()), SMOTE()),
        rc.BaseRateClassifier(forest(), RandomOverSampler(random_state=0), cv=3),
        rc.BaseRateClassifier(forest(), RandomUnderSampler(random_state=0), correction="isotonic"),
        rc.BaseRateClassifier(LogisticRegression(class_weight="balanced"), None),
    ],
)
def test_base_rate_classifier_restores_the_base_rate(plenty, model):
    X, y, X_new, y_new = plenty
    assert model.fit(X, y).predict_proba(X_new)[:, 1].mean() == pytest.approx(y_new.mean(), rel=0.2)


def test_the_default_suits_an_oversampled_forest_where_the_formula_does_not(plenty):
    X, y, X_new, y_new = plenty

    def brier(**options):
        model = rc.BaseRateClassifier(forest(), RandomOverSampler(random_state=0), cv=3, **options)
        return brier_score_loss(y_new, model.fit(X, y).predict_proba(X_new)[:, 1])

    assert brier() < 0.8 * brier(correction="prior")


def test_base_rate_classifier_names_a_remedy_that_cannot_work(data):
    with pytest.raises(ValueError, match="give a sampler"):
        rc.BaseRateClassifier(KNeighborsClassifier()).fit(data.X, data.y)
    with pytest.raises(ValueError, match="remedy=None"):
        rc.BaseRateClassifier(LogisticRegression(class_weight="balanced")).fit(data.X, data.y)


def xgboost(**options):
    return XGBClassifier(n_estimators=30, max_depth=3, n_jobs=1, **options)


def lightgbm(**options):
    return LGBMClassifier(n_estimators=30, num_leaves=8, n_jobs=1, verbose=-1, **options)


def catboost(**options):
    quiet = {"verbose": 0, "allow_writing_files": False}
    return CatBoostClassifier(iterations=30, depth=3, thread_count=1, **quiet, **options)


def small_forest():
    return RandomForestClassifier(15, min_samples_leaf=3, max_samples=0.5, random_state=0)


def shifted(rng, positives, negatives):
    y = rng.permutation(np.repeat([0, 1], [negatives, positives]))
    return rng.normal(size=(len(y), 3)) + 1.6 * y[:, None], y


@pytest.mark.parametrize(("positives", "ratio"), [(20, 50), (200, 50), (2000, 5)])
@pytest.mark.parametrize(
    "make", [LogisticRegression, LinearSVC, small_forest, xgboost, lightgbm, catboost]
)
def test_the_default_is_calibrated_up_to_the_surest_rows(make, positives, ratio):
    rng = np.random.default_rng(0)
    model = rc.BaseRateClassifier(make()).fit(*shifted(rng, positives, positives * ratio))
    X_new, y_new = shifted(rng, 200, 200 * ratio)
    p = model.predict_proba(X_new)[:, 1]
    rc.assert_calibrated(y_new, p)
    surest = np.argsort(-p)[:50]
    assert p[surest].mean() == pytest.approx(y_new[surest].mean(), abs=0.2)


def test_the_curve_bends_for_a_model_of_the_wrong_shape():
    def sample(rows):
        x = rng.normal(size=rows)
        return x[:, None], rng.random(rows) < np.where(x > 1.5, 0.5, 0.01)

    rng = np.random.default_rng(0)
    X_new, y_new = sample(40_000)
    rc.assert_calibrated(y_new, rc.BaseRateClassifier().fit(*sample(10_000)).predict_proba(X_new))


def test_calibration_keeps_the_ranking_and_predict_cuts_at_a_half(data):
    model = rc.BaseRateClassifier().fit(data.X_train, data.y_train)
    p = model.predict_proba(data.X_test)[:, 1]
    weighted = LogisticRegression(class_weight="balanced").fit(data.X_train, data.y_train)
    assert (p.argsort() == weighted.decision_function(data.X_test).argsort()).all()
    assert (model.predict(data.X_test) == (p > 0.5)).all()


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), DecisionTreeClassifier(random_state=0)]
)
def test_several_named_classes_and_folds_in_time(estimator):
    X, y = make_classification(
        9000, 6, n_informative=4, n_classes=3, weights=[0.85, 0.1], random_state=0
    )
    y = np.array(["ok", "late", "lost"])[y]
    model = rc.BaseRateClassifier(estimator, cv=TimeSeriesSplit(3)).fit(X[:6000], y[:6000])
    rc.assert_calibrated(y[6000:], model.predict_proba(X[6000:]))


@pytest.mark.parametrize("correction", ["sigmoid", "isotonic"])
def test_catboost_with_categories_which_scikit_learn_cannot_clone(data, correction):
    X = pd.DataFrame(data.X).add_prefix("x").assign(kind=["a", "b"] * 1000)
    model = rc.BaseRateClassifier(catboost(cat_features=["kind"]), correction=correction, cv=2)
    assert model.fit(X, data.y).predict_proba(X)[:, 1].mean() == pytest.approx(0.05, abs=0.02)


def test_a_class_of_one_row_cannot_be_calibrated(data):
    with pytest.raises(ValueError, match="no row of class 1"), pytest.warns(UserWarning):
        rc.BaseRateClassifier().fit(data.X[:50], [0] * 49 + [1])


@pytest.mark.parametrize(
    ("estimator", "source"),
    [
        (xgboost(scale_pos_weight=19), "scale_pos_weight"),
        (lightgbm(is_unbalance=True), "is_unbalance"),
        (catboost(auto_class_weights="Balanced"), "auto_class_weights"),
        (make_pipeline(StandardScaler(), xgboost(scale_pos_weight=19)), "scale_pos_weight"),
        (BalancedRandomForestClassifier(25, random_state=0), "resampling inside"),
    ],
)
def test_an_estimators_own_remedy_is_not_doubled(data, estimator, source):
    with pytest.raises(ValueError, match=f"{source}.*remedy=None"):
        rc.BaseRateClassifier(estimator, correction="prior").fit(data.X, data.y)
    model = rc.BaseRateClassifier(estimator, None, cv=3).fit(data.X_train, data.y_train)
    assert model.predict_proba(data.X_test)[:, 1].mean() == pytest.approx(0.05, abs=0.02)


def test_the_formula_refuses_weights_on_top_of_a_sampler_unless_they_do_nothing(data):
    def mean_risk(estimator):
        model = rc.BaseRateClassifier(estimator, SMOTE(random_state=0), correction="prior")
        return model.fit(data.X, data.y).predict_proba(data.X)[:, 1].mean()

    with pytest.raises(ValueError, match="would not undo"):
        mean_risk(xgboost(scale_pos_weight=19))
    assert mean_risk(xgboost(scale_pos_weight=1)) == mean_risk(xgboost())
    assert mean_risk(LogisticRegression(class_weight="balanced")) == mean_risk(LogisticRegression())


@pytest.mark.parametrize("remedy", ["weights", SMOTE(random_state=0)])
def test_watch_objects_only_to_rows_that_were_resampled_first(data, remedy):
    with rc.watch(strict=True):
        model = rc.BaseRateClassifier(remedy=remedy).fit(data.X_train, data.y_train)
        brier_score_loss(data.y_test, model.predict_proba(data.X_test)[:, 1])
    with pytest.warns(rc.ImbalanceWarning), rc.watch() as seen:
        model.fit(*SMOTE(sampling_strategy=0.5).fit_resample(data.X_train, data.y_train))
    assert [finding.code for finding in seen.findings] == ["IMB006"]
