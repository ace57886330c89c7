"""Each function is a piece of user code. `# expect:` marks the line of each finding."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from imblearn.combine import SMOTETomek
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler, TomekLinks
from lightgbm import LGBMClassifier
from runtime_expectations import cases_of, check_case
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    SGDClassifier,
)
from sklearn.metrics import accuracy_score, brier_score_loss, f1_score, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import resample, shuffle
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier

import runtime_checks as rc


def fitted(d, **options):
    return LogisticRegression(**options).fit(d.X_train, d.y_train)


def case_smote_then_split_hides_what_follows(d):
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB001 lie exactly between
    X_train, X_test, y_train, y_test = train_test_split(X, y)
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2).fit(X_train, y_train)
    accuracy_score(y_test, search.predict(X_test))


def case_a_scaler_and_copies_before_the_split(d):
    X, y = RandomOverSampler().fit_resample(d.X, d.y)  # expect: IMB001 from 100 to 1,900 rows
    train_test_split(StandardScaler().fit_transform(X.copy()), list(y), stratify=y)


def case_undersampled_scaled_and_shuffled(d):
    X, y = RandomUnderSampler().fit_resample(d.X, d.y)  # expect: IMB001 false base rate
    train_test_split(*shuffle(StandardScaler().fit_transform(X), y))


def case_projected_and_renamed(d):
    X, y = RandomUnderSampler().fit_resample(d.X, d.y)  # expect: IMB001 'fraud' from 5.0%
    train_test_split(PCA(3).fit_transform(X), np.where(y, "fraud", "ok"))


def case_joined_into_one_frame(d):
    X, y = SMOTETomek().fit_resample(d.X, d.y)  # expect: IMB001
    train_test_split(pd.DataFrame(X).assign(target=y).sample(frac=1))


def case_joined_into_one_matrix(d):
    X, y = RandomUnderSampler().fit_resample(d.X, d.y)  # expect: IMB001
    train_test_split(np.c_[X, y])


def case_two_samplers_in_a_row(d):
    X, y = SMOTE(sampling_strategy=0.3).fit_resample(d.X, d.y)  # expect: IMB001 from 100 to 570
    train_test_split(*RandomUnderSampler().fit_resample(X, y))


def case_cleaning_before_the_split(d):
    X, y = EditedNearestNeighbours().fit_resample(d.X, d.y)  # expect: IMB001 hard rows
    train_test_split(X, y, stratify=y)


def case_oversampled_by_hand(d):
    X = np.vstack([d.X[d.y == 0], resample(d.X[d.y == 1], n_samples=1900)])
    y = np.repeat([0, 1], 1900)
    train_test_split(X, y, stratify=y)  # expect: IMB001 475 of the 475 test rows
    cross_val_score(LogisticRegression(), X, y, cv=2)  # expect: IMB007
    train_test_split(pd.DataFrame(X).assign(target=y), stratify=y)  # expect: IMB001


def case_a_splitter_that_splits_once(d):
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB001
    next(StratifiedShuffleSplit(1).split(X, y))


def case_split_then_resample(d):
    X_train, X_test, y_train, y_test = train_test_split(d.X, d.y, stratify=d.y)
    X_train, y_train = SMOTE().fit_resample(X_train, y_train)
    model = LogisticRegression(class_weight="balanced").fit(X_train, y_train)
    model.score(X_train, y_train)
    f1_score(y_train, model.predict(X_train))
    accuracy_score(y_test, model.predict(X_test))
    roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])


def case_resampled_rows_that_never_reach_the_split(d):
    SMOTE().fit_resample(d.X, d.y)
    rc.split_then_resample(d.X, d.y, SMOTE())


def case_other_data_with_the_same_counts(d):
    RandomUnderSampler().fit_resample(d.X, d.y)
    train_test_split(np.random.default_rng(0).normal(size=(200, 8)), np.arange(200) % 2)


def case_accuracy_alone(d):
    accuracy_score(d.y_test, fitted(d).predict(d.X_test))  # expect: IMB002 of the 25 rows


def case_score_alone_is_one_finding_a_model(d):
    model = fitted(d)
    model.score(d.X_train, d.y_train)
    model.score(d.X_test, d.y_test)  # expect: IMB002 class 0 gives 95.0%


def case_each_short_lived_model_is_judged(d):
    fitted(d).score(d.X_test, d.y_test)  # expect: IMB002
    fitted(d, C=2).score(d.X_test, d.y_test)  # expect: IMB002
    fitted(d, C=3).score(d.X_test, d.y_test)  # expect: IMB002
    fitted(d, C=4).score(d.X_test, d.y_test)  # expect: IMB002


def case_models_that_predict_first_and_are_scored_later(d):
    plain, weighted = (fitted(d, class_weight=w).predict(d.X_test) for w in (None, "balanced"))
    accuracy_score(d.y_test, plain)  # expect: IMB002
    accuracy_score(d.y_test, weighted)  # expect: IMB002


def case_a_metric_on_other_data_settles_nothing(d):
    fitted(d).score(d.X_test, d.y_test)  # expect: IMB002
    X, y = d.X[:300], d.X[:300, 0] > np.median(d.X[:300, 0])
    f1_score(y, LogisticRegression().fit(X, y).predict(X))


def case_a_metric_on_an_equally_rare_target_of_the_same_rows(d):
    for y, is_judged in [(d.y, False), (np.roll(d.y, 1), True)]:
        X_train, X_test, y_train, y_test = train_test_split(d.X, y, stratify=y)
        model = LogisticRegression().fit(X_train, y_train)
        if is_judged:
            f1_score(y_test, model.predict(X_test))
        else:
            model.score(X_test, y_test)  # expect: IMB002


def case_a_metric_on_another_part_of_the_target(d):
    cross_val_score(LogisticRegression(), d.X_train, d.y_train, cv=2)
    names = np.array(["usual", "odd"])
    metrics.classification_report(names[d.y_test[:200]], names[fitted(d).predict(d.X_test[:200])])


def case_a_batch_of_even_classes_is_uneven_by_chance(d):
    accuracy_score([0] * 9 + [1] * 3, [0] * 12)


def case_swapped_arguments(d):
    X_train, X_test, y_train, y_test = train_test_split(d.X, d.y, stratify=d.y)
    model = LogisticRegression(class_weight="balanced").fit(X_train, y_train)
    predicted, flagged = model.predict(X_test), model.predict_proba(X_test)[:, 1] > 0.7
    metrics.recall_score(predicted, y_test)  # expect: IMB015 so it computes precision
    metrics.classification_report(y_pred=list(y_test), y_true=flagged)  # expect: IMB015
    f1_score(predicted, y_test, average="weighted")  # expect: IMB015
    roc_auc_score(predicted, y_test)  # expect: IMB015
    for symmetric in (accuracy_score, f1_score, metrics.matthews_corrcoef):
        symmetric(predicted, y_test)
    metrics.confusion_matrix(predicted, y_test)
    metrics.recall_score(predicted, flagged)


def case_swapped_arguments_in_a_fold(d):
    for train, test in StratifiedKFold(2).split(d.X, d.y):
        model = LogisticRegression().fit(d.X[train], d.y[train])
        metrics.precision_score(model.predict(d.X[test]), d.y[test])  # expect: IMB015


def case_a_perfect_model_predicts_the_labels(d):
    metrics.recall_score(d.y, DecisionTreeClassifier().fit(d.X, d.y).predict(d.X))
    metrics.recall_score(d.y, d.X[:, 0] > 1)


def case_weights_that_restore_the_base_rate(d):
    X, y = RandomUnderSampler().fit_resample(d.X_test, d.y_test)
    metrics.precision_score(y, fitted(d).predict(X), sample_weight=np.where(y, 1, 19))


def three_classes(d):
    """Of 400, 1,500 and 100 rows."""
    return pd.Series(np.repeat([0, 1, 2], [400, 1500, 100]))


def case_weights_in_the_order_of_the_counts(d):
    y = three_classes(d)
    by_size = dict(enumerate(len(y) / y.value_counts().to_numpy()))
    LogisticRegression(class_weight=by_size).fit(d.X, y)  # expect: IMB023 meant for class 1
    LogisticRegression().fit(d.X, y, np.sqrt(y.map(by_size)))  # expect: IMB023
    LogisticRegression(class_weight=(1 / y.value_counts()).to_dict()).fit(d.X, y)
    LogisticRegression(class_weight={0: 1, 1: 2, 2: 9}).fit(d.X, y)
    LogisticRegression(class_weight=y.value_counts().to_dict()).fit(d.X, y)  # expect: IMB011


def case_the_wrong_column(d):
    p = LogisticRegression().fit(d.X, d.y).predict_proba(d.X)
    roc_auc_score(d.y, p[:, 0])  # expect: IMB024 by the probability of class 0
    metrics.precision_recall_curve(d.y, list(1 - p[:, 1]))  # expect: IMB024
    metrics.average_precision_score(d.y + 1, p[:, 1])  # expect: IMB024 ranks class 1 by
    p = LogisticRegression(class_weight="balanced").fit(d.X, d.y).predict_proba(d.X)
    roc_auc_score(d.y, p.max(axis=1))  # expect: IMB024 largest probability


def case_the_wrong_column_of_a_model_without_skill(d):
    noise = np.random.normal(size=(2000, 2))
    p = LogisticRegression().fit(noise, d.y).predict_proba(noise)
    roc_auc_score(d.y, p[:, 0])  # expect: IMB024
    roc_auc_score(d.y == 0, p[:, 0])


def case_the_right_column(d):
    p = LogisticRegression(class_weight="balanced").fit(d.X, d.y).predict_proba(d.X)
    metrics.average_precision_score(d.y, p[:, 0], pos_label=0)
    roc_auc_score(d.y == 0, p[:, 0])
    roc_auc_score(d.y == 0, p[:, 0].astype(np.float32))
    roc_auc_score(d.y, 1 - p[:, 0])
    roc_auc_score(p.argmax(axis=1) == d.y, p.max(axis=1))


def case_only_the_common_class_is_scored(d):
    predicted = LogisticRegression().fit(d.X, 1 - d.y).predict(d.X)
    accuracy_score(1 - d.y, predicted)
    f1_score(1 - d.y, predicted)  # expect: IMB024 class 1, which is 95.0% of the rows
    cross_val_score(LogisticRegression(), d.X, 1 - d.y, scoring="recall", cv=2)  # expect: IMB024


def case_both_classes_are_scored(d):
    predicted = fitted(d).predict(d.X_test)
    metrics.recall_score(d.y_test, predicted, pos_label=0)
    metrics.recall_score(d.y_test, predicted)


def case_accuracy_under_balancing_weights(d):
    model, weights = fitted(d), compute_sample_weight("balanced", d.y_test)
    accuracy_score(d.y_test, model.predict(d.X_test), sample_weight=weights)
    model.score(d.X_test, d.y_test, weights)


def case_accuracy_under_other_weights(d):
    fitted(d).score(d.X_test, d.y_test, np.linspace(1, 2, 500))  # expect: IMB002


def case_a_score_that_is_no_accuracy(d):
    LogisticRegressionCV(Cs=1, cv=2, scoring="f1").fit(d.X, d.y).score(d.X, d.y)


def case_counts_at_each_threshold(d):
    model = fitted(d)
    model.score(d.X_test, d.y_test)
    metrics.confusion_matrix_at_thresholds(d.y_test, model.decision_function(d.X_test))


def case_weighted_f1_is_accuracy(d):
    f1_score(d.y_test, fitted(d).predict(d.X_test), average="weighted")  # expect: IMB002


def case_default_scoring(d):
    cross_val_score(LogisticRegression(), d.X, d.y, cv=2)  # expect: IMB002
    GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2).fit(d.X, d.y)  # expect: IMB002


def case_a_report_follows(d):
    predicted = fitted(d).predict(d.X_test)
    accuracy_score(d.y_test, predicted)
    rc.imbalance_report(d.y_test, predicted)


def case_a_library_measures_recall_for_the_user(d):
    model = fitted(d)
    model.score(d.X_test, d.y_test)
    metrics.get_scorer("recall")(model, d.X_test, d.y_test)


def case_baselines_and_even_classes(d):
    dummy = DummyClassifier().fit(d.X_train, d.y_train)
    dummy.score(d.X_test, d.y_test)
    accuracy_score(d.y_test, dummy.predict(d.X_test))
    even = d.X[:, 0] > np.median(d.X[:, 0])
    X_train, X_test, y_train, y_test = train_test_split(d.X, even)
    LogisticRegression().fit(X_train, y_train).score(X_test, y_test)


def case_resampled_and_weighted(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    X = StandardScaler().fit_transform(X)
    weights = rc.balanced_class_weights(d.y_train)
    LogisticRegression(class_weight=weights).fit(X, y)  # expect: IMB003 19.0 times by SMOTE
    LogisticRegression().fit(X, y, sample_weight=1 + 18 * y)  # expect: IMB003 sample_weight
    XGBClassifier(n_estimators=1, scale_pos_weight=19, n_jobs=1).fit(X, y)  # expect: IMB003
    options = {"iterations": 1, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    CatBoostClassifier(class_weights=[1, 19], **options).fit(X, y)  # expect: IMB003


def case_two_corrections_inside_one_estimator(d):
    model = make_pipeline(SMOTE(), LogisticRegression(class_weight={1: 19}))
    model.fit(d.X, d.y)  # expect: IMB003
    cross_val_score(model, d.X, d.y, scoring="f1", cv=2)  # expect: IMB003
    BalancedRandomForestClassifier(2, class_weight="balanced").fit(d.X, d.y)  # expect: IMB003
    options = {"n_estimators": 1, "verbose": -1, "n_jobs": 1, "is_unbalance": True}
    LGBMClassifier(class_weight="balanced", **options).fit(d.X, d.y)  # expect: IMB003
    weights = compute_sample_weight("balanced", d.y)
    DecisionTreeClassifier(class_weight="balanced").fit(d.X, d.y, weights)  # expect: IMB003


def case_single_corrections(d):
    LogisticRegression(class_weight={1: 19}).fit(*TomekLinks().fit_resample(d.X, d.y))
    X, y = SMOTE(sampling_strategy=0.3).fit_resample(d.X, d.y)
    LogisticRegression(class_weight={1: 3}).fit(X, y)
    LogisticRegression(class_weight={1: 100}).fit(d.X, d.y)
    grid = {"logisticregression__class_weight": [None, {1: 19}]}
    model = make_pipeline(SMOTE(), LogisticRegression(class_weight={1: 19}))
    GridSearchCV(model, grid, scoring="f1", cv=2).fit(d.X, d.y)


def case_unstratified(d):
    train_test_split(d.X, d.y)  # expect: IMB004 only 100 of 2,000 rows
    list(KFold().split(d.X, d.y))  # expect: IMB004
    cross_val_score(LogisticRegression(), d.X, d.y, cv=KFold(2), scoring="f1")  # expect: IMB004


def case_labels_that_show_only_at_the_fit(d):
    frame = pd.DataFrame(d.X).assign(target=d.y)
    train, _ = train_test_split(frame)  # expect: IMB004
    LogisticRegression().fit(*SMOTE().fit_resample(train.drop(columns="target"), train["target"]))
    for rows, _ in KFold(3).split(d.X):  # expect: IMB004
        LogisticRegression().fit(d.X[rows], d.y[rows])


def case_three_classes_split_twice(d):
    X, X_rest, y, _ = train_test_split(d.X, d.y + (d.X[:, 0] > 0))  # expect: IMB004 training rows
    train_test_split(X_rest)
    LogisticRegression().fit(X, y)


def case_a_later_split_of_the_same_size(d):
    train_test_split(d.X, d.X[:, 0])
    X, _, y, _ = train_test_split(d.X, d.y, stratify=d.y)
    LogisticRegression().fit(X, y)


def case_suppression_comments(d):
    # imblint: ignore[unstratified-split] to show what goes wrong
    train_test_split(d.X, d.y)
    train_test_split(d.X, d.y)  # imblint: ignore[IMB001] # expect: IMB004


def case_training_in_batches(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    SGDClassifier().partial_fit(X[::2], y[::2], classes=[0, 1]).score(X, y)


def case_splits_that_need_no_stratifying(d):
    train_test_split(d.X, d.y, shuffle=False)
    list(TimeSeriesSplit().split(d.X, d.y))
    train_test_split(d.X, d.X[:, 0])
    X_train, _, stars, _ = train_test_split(d.X, d.y + (d.X[:, 0] > 0))
    LinearRegression().fit(X_train, stars).score(X_train, stars)
    train_test_split(np.arange(300))
    LogisticRegression().fit(d.X, d.y)


def case_resampled_test_part(d):
    X_train, X_test, y_train, y_test = train_test_split(d.X, d.y, stratify=d.y)
    model = LogisticRegression().fit(*SMOTE().fit_resample(X_train, y_train))
    X_test, y_test = SMOTE().fit_resample(X_test, y_test)  # expect: IMB005 from 5.0% to 50.0%
    accuracy_score(y_test, model.predict(X_test))
    f1_score(y_test, model.predict(X_test))


def case_resampled_rows_that_are_only_scored(d):
    X, y = RandomUnderSampler().fit_resample(d.X_test, d.y_test)  # expect: IMB005
    fitted(d).score(X, y)


def case_a_model_whose_training_is_out_of_sight(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    f1_score(y, X @ np.linalg.lstsq(X, y - 0.5)[0] > 0)


def case_shifted_probabilities(d):
    p = fitted(d, class_weight="balanced").predict_proba(d.X_test)
    brier_score_loss(d.y_test, p[:, 1])  # expect: IMB006 but it is 5.0% of the rows
    metrics.log_loss(d.y_test, p)  # expect: IMB006
    calibration_curve(y_true=d.y_test, y_prob=p[:, 1])  # expect: IMB006
    brier_score_loss(d.y_test, rc.correct_probabilities(p[:, 1], 1 / 19))
    roc_auc_score(d.y_test, p[:, 1])
    p = cross_val_predict(
        make_pipeline(SMOTE(), LogisticRegression()), d.X, d.y, method="predict_proba"
    )
    brier_score_loss(d.y, p[:, 1])  # expect: IMB006


def case_a_weighted_member_of_an_ensemble(d):
    model = VotingClassifier([("a", LogisticRegression(class_weight="balanced"))], voting="soft")
    brier_score_loss(d.y, model.fit(d.X, d.y).predict_proba(d.X)[:, 1])  # expect: IMB006


def case_calibration(d):
    for model in (
        CalibratedClassifierCV(make_pipeline(SMOTE(), LogisticRegression()), cv=2),
        rc.BaseRateClassifier(remedy=SMOTE(), cv=2),
        rc.BaseRateClassifier(correction="prior"),
    ):
        brier_score_loss(d.y_test, model.fit(d.X_train, d.y_train).predict_proba(d.X_test)[:, 1])
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    CalibratedClassifierCV(LogisticRegression(), cv=2).fit(X, y)  # expect: IMB006 false base rate


def case_resampled_before_each_kind_of_cross_validation(d):
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    cross_val_score(LogisticRegression(), X, y, cv=2)
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2).fit(X=X, y=y).score(X, y)
    X, y = RandomUnderSampler().fit_resample(d.X, d.y)  # expect: IMB007
    list(KFold(shuffle=True).split(StandardScaler().fit_transform(X)))
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    RandomForestClassifier(20, max_depth=2, oob_score=True).fit(X, y)
    X, y = SMOTE().fit_resample(d.X, d.y)  # expect: IMB007
    rc.tune_threshold(LogisticRegression(), X, y, cv=2)


def case_resampled_inside_each_fold(d):
    cross_val_score(make_pipeline(SMOTE(), LogisticRegression()), d.X, d.y, scoring="f1", cv=2)
    for train, test in StratifiedKFold(2).split(d.X, d.y):
        model = LogisticRegression().fit(*SMOTE().fit_resample(d.X[train], d.y[train]))
        f1_score(d.y[test], model.predict(d.X[test]))


def case_what_libraries_do_inside(d):
    X, y = SMOTE().fit_resample(d.X_train, d.y_train)
    GradientBoostingClassifier(n_estimators=2, n_iter_no_change=1).fit(X, y)
    StackingClassifier([("a", LogisticRegression())], cv=2).fit(X, y)
    BalancedRandomForestClassifier(3).fit(d.X, d.y)
    RandomForestClassifier(20, max_depth=2, oob_score=True).fit(d.X, d.y)


def case_inverted_weights(d):
    LogisticRegression(class_weight={0: 0.95, 1: 0.05}).fit(d.X, d.y)  # expect: IMB011
    LogisticRegression().fit(d.X, d.y, np.bincount(d.y)[d.y])  # expect: IMB011


def case_weights_with_another_purpose(d):
    LogisticRegression().fit(d.X, d.y, np.linspace(1, 2, 2000) / (1 + d.y))
    X, y = RandomUnderSampler(sampling_strategy=0.25).fit_resample(d.X, d.y)
    LogisticRegression(class_weight={0: 4.75}).fit(X, y)


def case_auc_of_labels(d):
    predicted = fitted(d).predict(d.X_test)
    roc_auc_score(d.y_test, predicted)  # expect: IMB016
    metrics.precision_recall_curve(d.y_test, predicted.astype(float))  # expect: IMB016
    scorer = metrics.make_scorer(roc_auc_score)
    cross_val_score(LogisticRegression(), d.X, d.y, scoring=scorer, cv=2)  # expect: IMB016


def case_auc_of_scores(d):
    tree = DecisionTreeClassifier().fit(d.X_train, d.y_train)
    roc_auc_score(d.y_test, tree.predict_proba(d.X_test)[:, 1])
    roc_auc_score(d.y_test, fitted(d).decision_function(d.X_test))
    cross_val_score(LogisticRegression(), d.X, d.y, scoring="roc_auc", cv=2)


@pytest.mark.parametrize("case", cases_of(globals()))
def test_findings(case, data):
    check_case(globals()[case], data)
