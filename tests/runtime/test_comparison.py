import runpy
from pathlib import Path
from typing import ClassVar

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler, TomekLinks
from lightgbm import LGBMClassifier
from scipy import sparse, stats
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import IsolationForest, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import f1_score, fbeta_score, make_scorer, recall_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import runtime_checks as rc
from runtime_checks.comparison import fits

matplotlib.use("Agg")
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

ROWS = ["no remedy", "moved threshold", "class weights", "undersampling", "oversampling", "SMOTE"]
FOLDS = ms.StratifiedKFold(5, shuffle=True, random_state=0)
COSTS = {"cost_fp": 1, "cost_fn": 30}


def shifted(rare=40, common=560, distance=1.0):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1], [common, rare]))
    return rng.normal(size=(len(y), 3)) + distance * y[:, None], y


def values(result):
    return [m.value for row in result.rows.values() for m in row.measures.values()]


def skipped(result):
    return {name: row.skipped for name, row in result.rows.items() if row.skipped}


def test_each_row_is_what_cross_validate_gives_for_its_estimator():
    X, y = shifted()
    model = make_pipeline(make_pipeline(StandardScaler()), "passthrough", LogisticRegression())
    result = rc.compare_remedies(model, X, y, cv=FOLDS)
    assert list(result.rows) == ROWS
    names = {"F1": "f1", "average precision": "average_precision", "recall": "recall"}
    names["Brier score"] = "neg_brier_score"
    plain = ms.cross_validate(model, X, y, cv=FOLDS, scoring=names)
    for name in ROWS[2:]:
        scores = ms.cross_validate(result.estimator(name), X, y, cv=FOLDS, scoring=names)
        for column in names:
            measure = result.rows[name].measures[column]
            assert measure.value == pytest.approx(abs(scores[f"test_{column}"].mean()))
        # The Brier score is no measure of counts, so its interval is the textbook one.
        changes = scores["test_Brier score"] - plain["test_Brier score"]
        corrected = changes.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4)
        assert measure.change[1:] == pytest.approx(
            stats.t.interval(0.95, 4, -changes.mean(), corrected)
        )
        flagged = ms.cross_val_predict(result.estimator(name), X, y, cv=FOLDS) == 1
        assert result.rows[name].measures["precision"].value == pytest.approx(y[flagged].mean())


def test_the_threshold_of_a_fold_is_chosen_on_the_other_folds():
    X, y = shifted()
    tests, expected = [test for _, test in FOLDS.split(X, y)], []
    for train, test in FOLDS.split(X, y):
        inner = ms.PredefinedSplit([next(k for k in range(5) if r in tests[k]) for r in train])
        inside = ms.cross_val_predict(
            GaussianNB(), X[train], y[train], cv=inner, method="predict_proba"
        )
        scores = GaussianNB().fit(X[train], y[train]).predict_proba(X[test])[:, 1]
        expected.append(f1_score(y[test], scores >= rc.best_threshold(y[train], inside)))
    result = rc.compare_remedies(GaussianNB(), X, y, cv=FOLDS, samplers=[])
    assert result.rows["moved threshold"].measures["F1"].value == pytest.approx(np.mean(expected))


class Unseen(GaussianNB):
    """Fails if it is asked about an id, in the last column, that it was trained on."""

    fits: ClassVar = []

    def fit(self, X, y, sample_weight=None):
        self.ids_ = X[:, -1]
        self.fits.append(self.ids_)
        return super().fit(X[:, :-1], y, sample_weight)

    def predict_proba(self, X):
        assert not np.isin(X[:, -1], self.ids_).any()
        return super().predict_proba(X[:, :-1])

    def predict(self, X):
        return super().predict(X[:, :-1])


@pytest.mark.parametrize(
    ("cv", "group_size", "fit_count"),
    [
        (5, 4, 25),
        (2, 4, 16),
        (ms.GroupShuffleSplit(3, random_state=0), 4, 24),
        (ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), 1, 24),
        (ms.TimeSeriesSplit(3), 1, 24),
    ],
)
def test_no_fit_sees_the_rows_or_groups_that_it_scores(cv, group_size, fit_count):
    X, y = shifted(80)
    ids = np.arange(len(y)) // group_size
    Unseen.fits.clear()
    groups = [f"patient {id}" for id in ids] if group_size > 1 else None
    result = rc.compare_remedies(
        Unseen(), np.c_[X, ids], y, cv=cv, groups=groups, samplers=RandomOverSampler()
    )
    assert skipped(result) == {}
    assert len(Unseen.fits) == fit_count


def test_a_real_gain_wins_and_its_estimator_keeps_it():
    X, y = shifted(300, 9700)
    result = rc.compare_remedies(LogisticRegression(), X[:6000], y[:6000], **COSTS)
    assert str(result).startswith(f"Winner on cost: {result.winner}")
    for model in (result.estimator(), result.estimator("moved threshold")):
        assert not hasattr(model, "n_features_in_")
        predicted = model.fit(X[:6000], y[:6000]).predict(X[6000:])
        cost = rc.imbalance_report(y[6000:], predicted, **COSTS).cost.value
        assert cost == pytest.approx(result.rows[result.winner].measures["cost"].value, rel=0.25)


def test_it_says_when_nothing_helps():
    result = rc.compare_remedies(LogisticRegression(), *shifted(), scoring="average_precision")
    assert result.winner is None
    assert str(result).startswith("Nothing beats doing nothing on average precision")
    assert result.estimator().class_weight is None


def test_lifting_f1_to_that_of_guessing_is_no_win():
    result = rc.compare_remedies(LogisticRegression(), *shifted(200, 1800, distance=0))
    assert result.rows["class weights"].measures["F1"].change.low > 0
    assert result.winner is None
    assert "flagging every row" in result.verdict[1]


def test_luck_seldom_gives_a_winner():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "remedies.py"))
    case = GaussianNB(), 20, 180, 0, {"scoring": "average_precision"}
    assert sum(benchmark["names_a_winner"](*case, seed) for seed in range(20)) <= 1


def test_a_rare_digit():
    X, digit = load_digits(return_X_y=True)
    result = rc.compare_remedies(GaussianNB(), X, digit == 8)
    assert result.winner == "moved threshold"


@pytest.mark.parametrize(
    ("model", "without_smote"),
    [
        (XGBClassifier(n_estimators=5, n_jobs=1, enable_categorical=True), True),
        (LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1), True),
        (
            CatBoostClassifier(
                5,
                depth=2,
                thread_count=1,
                verbose=0,
                allow_writing_files=False,
                cat_features=["k"],
            ),
            True,
        ),
        (
            make_pipeline(
                make_column_transformer((OneHotEncoder(), ["k"]), remainder=StandardScaler()),
                LinearSVC(),
            ),
            False,
        ),
    ],
)
def test_boosters_and_pipelines_take_frames_with_categories(model, without_smote):
    X, y = shifted()
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(len(y))[::-1])
    frame["k"] = pd.Categorical(np.arange(len(y)) % 3)
    y = pd.Series(y == 1, index=frame.index)
    result = rc.compare_remedies(model, frame, y, cv=3)
    assert list(skipped(result)) == ["SMOTE"] * without_smote
    assert not without_smote or "column 'k'" in result.rows["SMOTE"].skipped
    plain = recall_score(y, result.estimator("no remedy").fit(frame, y).predict(frame))
    for name in ROWS[1:5]:
        recall = result.rows[name].measures["recall"]
        assert recall.change.value > 0
        assert recall_score(y, result.estimator(name).fit(frame, y).predict(frame)) >= plain


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, pd.DataFrame, pl.DataFrame, sparse.coo_array]
)
def test_any_table_and_any_labels_give_the_same_numbers(convert):
    X, y = shifted()
    model, options = LogisticRegression(tol=1e-9), {"cv": list(FOLDS.split(X, y))}
    options["samplers"] = RandomOverSampler()
    expected = values(rc.compare_remedies(model, X, y, **options))
    named = np.array(["ok", "fraud"])[y].tolist()
    result = rc.compare_remedies(model, convert(X), named, **options)
    assert values(result) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_scorers_see_the_users_labels_and_rows(model):
    def found_amount(estimator, X, y):
        return X[estimator.predict(X) == "fraud", 0].sum()

    X, y = shifted()
    y = np.array(["ok", "fraud"])[y]
    f2 = make_scorer(fbeta_score, beta=2, pos_label="fraud")
    for scoring in ("roc_auc", f2, found_amount):
        result = rc.compare_remedies(model, X, y, cv=FOLDS, scoring=scoring, samplers=[])
        expected = ms.cross_val_score(model, X, y, cv=FOLDS, scoring=scoring).mean()
        assert result.rows["no remedy"].measures[result.goal].value == pytest.approx(expected)
    flagged = result.estimator("moved threshold").fit(X, y).predict(X) == "fraud"
    assert flagged[y == "fraud"].mean() > flagged.mean()


def test_a_seed_fixes_the_table_for_any_number_of_jobs():
    X, y = shifted()
    model = DecisionTreeClassifier(max_features=1, max_depth=4)
    first = rc.compare_remedies(model, X, y)
    assert str(rc.compare_remedies(model, X, y, n_jobs=2)) == str(first)
    assert values(rc.compare_remedies(model, X, y, random_state=1)) != values(first)
    assert model.random_state is None


def test_a_remedy_that_cannot_apply_says_why():
    result = rc.compare_remedies(KNeighborsClassifier(3), *shifted(6, 100))
    assert skipped(result) == {
        "class weights": "KNeighborsClassifier takes no weights",
        "SMOTE": "it needs 6 rare rows, but a fold trains on 4",
    }
    assert "Skipped SMOTE: it needs 6" in str(result)
    with pytest.raises(ValueError, match="SMOTE cannot apply"):
        result.estimator("SMOTE")
    assert "only one row" in skipped(rc.compare_remedies(SVC(), *shifted(2, 50)))["moved threshold"]
    search = ms.GridSearchCV(GaussianNB(), {}, cv=2)
    reasons = skipped(rc.compare_remedies(search, *shifted(), cv=3))
    assert list(reasons) == ROWS[2:]
    assert "cross-validate resampled rows" in reasons["SMOTE"]


def test_text_is_resampled_once_it_is_numbers():
    X, y = shifted()
    texts = [f"w{a:.0f} v{b:.0f}".replace("-", "m") for a, b, _ in X]
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    assert skipped(rc.compare_remedies(model, texts, y, cv=3)) == {}
    model = CatBoostClassifier(
        3, thread_count=1, verbose=0, allow_writing_files=False, cat_features=[0]
    )
    result = rc.compare_remedies(model, np.array(texts, dtype=object)[:, None], y, cv=3)
    assert skipped(result) == {"SMOTE": "it needs numbers, but the model is given text"}


def test_the_users_own_samplers():
    both = sampling_pipeline(SMOTE(sampling_strategy=0.3), RandomUnderSampler())
    samplers = [SMOTE(), TomekLinks(), SMOTE(k_neighbors=2), both]
    model = make_pipeline(FunctionTransformer(np.negative), GaussianNB())
    result = rc.compare_remedies(model, *shifted(), samplers=samplers, cv=3)
    assert list(result.tried)[3:] == ["SMOTE 1", "TomekLinks", "SMOTE 2", "Pipeline"]


def test_names_stay_text():
    X, y = shifted()
    name = "<script>$^$\x1b[31m"
    result = rc.compare_remedies(
        GaussianNB(), X, np.array(["ok", "<b>"])[y], samplers={name: SMOTE()}, cv=3
    )
    html = result._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert "<b>" not in html
    assert "\x1b" not in str(result)
    figure = result.plot()
    figure.canvas.draw()
    assert [axes.get_title().split("\n")[0] for axes in figure.axes] == list(
        result.rows[name].measures
    )
    interval = figure.axes[0].lines[1].get_xdata()
    assert tuple(interval) == result.rows["moved threshold"].measures["F1"].change[1:]


def test_a_bar_shows_on_long_runs_and_stays_out_of_logs(capsys, monkeypatch):
    monkeypatch.delitem(fits.sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(fits, "_SECONDS_WITHOUT_A_BAR", 0)
    rc.compare_remedies(GaussianNB(), *shifted(), samplers=[])
    assert capsys.readouterr() == ("", "")
    rc.compare_remedies(GaussianNB(), *shifted(), samplers=[], progress=True)
    assert "/20" in capsys.readouterr().err


X, Y = shifted(10, 50)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": Y[1:]}, "unequal lengths"),
        ({"y": Y * 0}, "only class 0"),
        ({"y": np.arange(60) % 3}, "two classes, but y has 3"),
        ({"y": np.arange(60) == 0}, "only one row"),
        ({"y": X[:, 0]}, "not a class label"),
        ({"X": None}, "X must be"),
        ({"X": X * np.nan}, "NaN"),
        ({"estimator": GaussianNB}, "must be a classifier"),
        ({"estimator": LinearRegression()}, "no predict_proba"),
        ({"estimator": SVC(kernel="precomputed")}, "precomputed"),
        ({"estimator": SVC(class_weight="balanced")}, "already has a remedy, class_weight"),
        ({"estimator": XGBClassifier(scale_pos_weight=5)}, "already has a remedy, scale_pos"),
        ({"estimator": sampling_pipeline(SMOTE(), SVC())}, "already has a remedy, SMOTE"),
        ({"estimator": SVC(), "scoring": "neg_log_loss"}, "scoring cannot judge .* SVC"),
        ({"estimator": IsolationForest()}, "no classifier"),
        (
            {"estimator": VotingClassifier([("a", SVC(class_weight="balanced"))], voting="soft")},
            "already has",
        ),
        ({"scoring": lambda model, X, y: np.nan}, "gives NaN"),
        ({"cv": [([0, 99], [1])] * 2}, "positions of rows"),
        ({"scoring": "f11"}, "get_scorer_names"),
        ({"scoring": f1_score}, "make_scorer"),
        ({"scoring": ["f1", "recall"]}, "one name"),
        ({"scoring": "f1", **COSTS}, "either scoring"),
        ({"cost_fn": 5}, "both cost_fp and cost_fn"),
        ({"cost_fp": -1, "cost_fn": 5}, "not negative"),
        ({"pos_label": "fraud"}, "pos_label"),
        ({"samplers": [SMOTE]}, "objects such as"),
        ({"samplers": {"no remedy": SMOTE()}}, "another row"),
        ({"cv": 1}, "at least 2"),
        ({"cv": ms.StratifiedShuffleSplit(1)}, "two folds or more"),
        ({"cv": ms.LeaveOneOut()}, "holds out no row"),
        ({"cv": [(range(60), range(60))] * 2}, "trains on rows that it holds out"),
        ({"groups": Y}, "only one group"),
        ({"groups": Y[1:]}, "unequal lengths"),
        ({"groups": [None, "a"] * 30}, "missing ids"),
        ({"groups": np.arange(60) // 2, "cv": list(FOLDS.split(X, Y))}, "group on both sides"),
    ],
)
def test_bad_input_is_named(changes, cause):
    with pytest.raises(ValueError, match=cause):
        rc.compare_remedies(**{"estimator": GaussianNB(), "X": X, "y": Y, **changes})


def test_watch_objects_only_to_rows_that_were_resampled_first():
    X, y = shifted()
    with rc.watch(strict=True):
        for scoring in (None, "accuracy", "neg_brier_score", "roc_auc"):
            result = rc.compare_remedies(LogisticRegression(), X, y, scoring=scoring, cv=3)
        for name in result.rows:
            scores = result.estimator(name).fit(X, y).predict_proba(X)
        rc.best_threshold(y, scores, scoring="f1_weighted")
    with pytest.warns(rc.ImbalanceWarning), rc.watch() as seen:
        rc.compare_remedies(LogisticRegression(), *SMOTE().fit_resample(X, y), cv=3)
    assert [finding.code for finding in seen.findings] == ["IMB007"]
