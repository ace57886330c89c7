"""Each function is a piece of user code. `# expect:` marks the line of each finding."""

import catboost
import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from imblearn.over_sampling import SMOTE
from runtime_expectations import cases_of, check_case
from sklearn.metrics import accuracy_score, brier_score_loss, recall_score, roc_auc_score

XGB = {"objective": "binary:logistic", "nthread": 1, "max_depth": 1}
LGB = {"objective": "binary", "num_threads": 1, "max_depth": 1, "verbose": -1, "n_estimators": 5}
CAT = {"loss_function": "Logloss", "iterations": 2, "thread_count": 1, "depth": 1}
CAT |= {"logging_level": "Silent", "allow_writing_files": False}


def case_resampled_and_weighted(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    xgb.train(XGB | {"scale_pos_weight": 19}, xgb.DMatrix(X, y), 1)  # expect: IMB003 by SMOTE
    xgb.train(XGB, xgb.DMatrix(X, y, weight=1 + 18 * y), 1)  # expect: IMB003
    lgb.train(LGB | {"scale_pos_weight": 19}, lgb.Dataset(X, y))  # expect: IMB003
    lgb.train(LGB | {"is_unbalance": True}, lgb.Dataset(X, y))
    weighted, pool = CAT | {"class_weights": [1, 19]}, catboost.Pool(X, y)
    catboost.train(pool, weighted)  # expect: IMB003
    catboost.CatBoost(weighted).fit(X, y)  # expect: IMB003
    catboost.CatBoostClassifier(**weighted).fit(pool)  # expect: IMB003


def case_two_weightings(d):
    weight = 1 + 18 * d.y
    lgb.train(LGB | {"is_unbalance": True}, lgb.Dataset(d.X, d.y, weight=weight))  # expect: IMB003
    lgb.train(LGB | {"unbalance": True}, lgb.Dataset(d.X, d.y, weight=weight))  # expect: IMB003
    catboost.train(catboost.Pool(d.X, d.y, weight=weight), CAT | {"auto_class_weights": "Balanced"})
    xgb.train(XGB | {"is_unbalance": True}, xgb.DMatrix(d.X, d.y, weight=weight), 1)
    lgb.train(LGB | {"class_weight": "balanced"}, lgb.Dataset(d.X, d.y, weight=weight))


def case_inverted_weights(d):
    xgb.train(XGB | {"scale_pos_weight": 1 / 19}, xgb.DMatrix(d.X, d.y), 1)  # expect: IMB011


def case_resampled_before_cv(d):
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    xgb.cv(XGB, xgb.DMatrix(X, y), 1)
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    lgb.cv(LGB, lgb.Dataset(X, y), nfold=2)
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    catboost.cv(catboost.Pool(X, y), CAT, nfold=2)


def case_unstratified_folds(d):
    xgb.cv(XGB, xgb.DMatrix(d.X, d.y), 1)  # expect: IMB004
    xgb.cv(XGB, xgb.DMatrix(d.X, d.y), 1, stratified=True)
    lgb.cv(LGB, lgb.Dataset(d.X, d.y), nfold=2, stratified=False)  # expect: IMB004
    lgb.cv(LGB, lgb.Dataset(d.X, d.y), nfold=2)
    catboost.cv(catboost.Pool(d.X, d.y), CAT, nfold=2)


def case_only_the_error_is_watched(d):
    train, test = xgb.DMatrix(d.X_train, d.y_train), xgb.DMatrix(d.X_test, d.y_test)
    xgb.train(XGB | {"eval_metric": "error"}, train, 1, evals=[(test, "test")])  # expect: IMB002
    xgb.train(XGB | {"eval_metric": "error"}, train, 1)
    xgb.train(XGB, train, 1, evals=[(test, "test")])
    lgb.cv(LGB, lgb.Dataset(d.X, d.y), nfold=2, metrics="binary_error")  # expect: IMB002
    catboost.cv(catboost.Pool(d.X, d.y), CAT | {"eval_metric": "Accuracy"})  # expect: IMB002


def case_a_watched_metric_sees_the_rare_class(d):
    watched = [lgb.Dataset(d.X_test, d.y_test)]
    params = LGB | {"metric": "binary_error,average_precision"}
    booster = lgb.train(params, lgb.Dataset(d.X_train, d.y_train), valid_sets=watched)
    accuracy_score(d.y_test, booster.predict(d.X_test) > 0.5)


def case_a_classifier_watches_it_too(d):
    model = xgb.XGBClassifier(n_estimators=1, n_jobs=1, eval_metric="aucpr")
    model.fit(d.X_train, d.y_train, eval_set=[(d.X_test, d.y_test)]).score(d.X_test, d.y_test)


def case_resampled_validation_rows(d):
    train = lgb.Dataset(*SMOTE().fit_resample(d.X_train, d.y_train))
    X, y = SMOTE().fit_resample(d.X_test, d.y_test)  # expect: IMB005
    lgb.train(LGB, train, valid_sets=[train, lgb.Dataset(X, y)])
    X, y = SMOTE().fit_resample(d.X_test, d.y_test)  # expect: IMB005
    catboost.CatBoostClassifier(**CAT).fit(d.X_train, d.y_train, eval_set=(X, y))


def case_predictions(d):
    rows = xgb.DMatrix(d.X, d.y)
    p = xgb.train(XGB | {"scale_pos_weight": 19}, rows, 10).predict(rows)
    roc_auc_score(d.y, p)
    brier_score_loss(d.y, p)  # expect: IMB006
    roc_auc_score(d.y, p.round())  # expect: IMB016
    recall_score(p > 0.5, d.y)  # expect: IMB015
    brier_score_loss(d.y, xgb.train(XGB, rows, 10).predict(rows))


def case_regressions(d):
    counts = np.minimum(np.random.poisson(0.2, 2000), 2)
    xgb.cv({"objective": "count:poisson", "nthread": 1}, xgb.DMatrix(d.X, counts), 1)
    lgb.cv(LGB | {"objective": "l2"}, lgb.Dataset(d.X, counts), nfold=2, stratified=False)


@pytest.mark.parametrize("case", cases_of(globals()))
def test_findings(case, data):
    check_case(globals()[case], data)
