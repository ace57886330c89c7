import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import runtime_checks as rc
from runtime_checks.leakage.table import Table

pytestmark = pytest.mark.filterwarnings("error")

CONTAINERS = {
    "list": lambda X: X.tolist(),
    "numpy": np.asarray,
    "column-major": np.asfortranarray,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "tensor": lambda X: torch.tensor(X, dtype=torch.float32, requires_grad=True),
    "images": lambda X: X.reshape(len(X), 2, 2, -1),
}


def split(X, y):
    return train_test_split(X, y, stratify=y, random_state=0)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("sampler", "words"), [(RandomOverSampler, "475 of the 475 test rows"), (SMOTE, "between")]
)
def test_oversampling_before_the_split_in_any_container(data, container, sampler, words):
    wrap = CONTAINERS[container]
    X_train, X_test, *labels = split(*sampler(random_state=0).fit_resample(data.X, data.y))
    for X_other in (wrap(X_test), X_test):
        with pytest.raises(rc.ImbalanceError, match=f"IMB001: .*{words}"):
            rc.assert_no_leakage(wrap(X_train), X_other, *labels)
    X_train, y_train = sampler(random_state=0).fit_resample(data.X_train, data.y_train)
    rc.assert_no_leakage(wrap(X_train), wrap(data.X_test), y_train, data.y_test)


@pytest.mark.parametrize(
    "sampler", [ADASYN(), BorderlineSMOTE(), SMOTEENN(), SMOTE(sampling_strategy=0.3)], ids=repr
)
def test_interpolated_rows_show_through_a_scaler_and_a_cast(data, sampler):
    X, y = sampler.set_params(random_state=0).fit_resample(data.X, data.y)
    with pytest.raises(rc.ImbalanceError, match="between two training rows"):
        rc.assert_no_leakage(*split(StandardScaler().fit_transform(X).astype(np.float32), y))


@pytest.mark.parametrize("sampler", [RandomOverSampler, SMOTE])
@pytest.mark.parametrize("columns", [2, 30])
def test_ten_rare_rows_are_enough(sampler, columns):
    y = np.r_[np.zeros(190, int), np.ones(10, int)]
    X = np.random.default_rng(0).normal(size=(200, columns))
    with pytest.raises(rc.ImbalanceError):
        rc.assert_no_leakage(*split(*sampler(random_state=0).fit_resample(X, y)))


def test_oversampling_shows_among_natural_duplicates():
    rng = np.random.default_rng(0)
    X, y = rng.random((4000, 20)) < 0.15, rng.random(4000) < 0.05
    rc.assert_no_leakage(*split(X, y), interpolated=False)
    with pytest.raises(rc.ImbalanceError, match="class True"):
        rc.assert_no_leakage(*split(*RandomOverSampler(random_state=0).fit_resample(X, y)))


def test_repeats_in_the_source_are_not_blamed_on_resampling(data):
    X = data.X.copy()
    X[data.y == 1] = X[data.y == 1][np.arange(100) % 40]
    with pytest.raises(rc.ImbalanceError) as caught:
        rc.assert_no_leakage(*split(X, data.y))
    assert caught.value.help.startswith("drop the duplicated rows")
    kept = np.unique(X, axis=0, return_index=True)[1]
    rc.assert_no_leakage(*split(X[kept], data.y[kept]))


def test_smote_on_flags_stored_as_floats():
    rng = np.random.default_rng(0)
    X, y = (rng.random((4000, 8)) < 0.1).astype(float), rng.random(4000) < 0.05
    with pytest.raises(rc.ImbalanceError, match="between the 2 levels"):
        rc.assert_no_leakage(*split(*SMOTE(random_state=0).fit_resample(X, y)))


def test_a_word_that_one_class_holds_only_in_a_repeated_text():
    X, y = np.random.default_rng(0).random((800, 4)), np.arange(800) % 2
    X[y == 0, 0] = np.resize([0] * 9 + [0.9], 400)
    X[y == 1, 0] *= np.arange(400) % 2
    rc.assert_no_leakage(*split(X, y))


def test_categories_described_by_floats_leave_doubt():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 6))[rng.integers(300, size=400)], np.arange(400) % 10 == 0
    with pytest.warns(rc.InconclusiveWarning, match="duplicated records or categories"):
        rc.assert_no_leakage(*split(X, y))


def test_a_few_copies_of_measurements_are_no_coincidence(data):
    X_test = np.vstack([data.X_train[:2], data.X_test[2:]])
    with pytest.raises(rc.ImbalanceError, match=r"2 of the 500 test rows .* too precise"):
        rc.assert_no_leakage(data.X_train, X_test, data.y_train, data.y_test)
    with pytest.raises(rc.ImbalanceError, match="also appear"):
        rc.assert_no_leakage(*split(np.vstack([data.X] * 2), np.r_[data.y, data.y]))


def test_mixed_frames_with_gaps_and_reordered_columns(data):
    frame = pd.DataFrame(data.X).assign(
        city=np.resize(["Oslo", "Lima", None], 2000),
        day=pd.date_range("2020", periods=2000, tz="UTC"),
        count=pd.array(np.resize([1, None, 3], 2000), dtype="Int64"),
    )
    frame.iloc[::7, 0] = np.nan
    rc.assert_no_leakage(*split(frame, data.y))
    rows = np.r_[np.arange(2000), np.repeat(np.flatnonzero(data.y), 9)]
    X_train, X_test, *labels = split(frame.iloc[rows], data.y[rows])
    with pytest.raises(rc.ImbalanceError, match="250 of the 250"):
        rc.assert_no_leakage(X_train, X_test[X_test.columns[::-1]], *labels)


def test_texts_are_rows_too():
    texts, y = [f"message {i}" for i in range(400)], [i % 20 == 0 for i in range(400)]
    rc.assert_no_leakage(*split(texts, y), interpolated=False)
    with pytest.raises(rc.ImbalanceError):
        rc.assert_no_leakage(*split(texts + texts[::20] * 9, y + [True] * 180))


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits, load_iris])
def test_real_data_sets_are_clean(load):
    is_rounded = load is not load_breast_cancer
    parts = split(*load(return_X_y=True))
    rc.assert_no_leakage(*parts, near_duplicates=True, interpolated=not is_rounded)


def test_it_says_when_it_cannot_tell():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(2000, 3)), rng.random(2000) < 0.05
    with pytest.warns(rc.InconclusiveWarning, match="chance could explain.*unrounded") as caught:
        rc.assert_no_leakage(*split(X, y))
    assert caught[0].filename == __file__


def test_an_interpolated_series_is_not_taken_for_smote():
    rng = np.random.default_rng(0)
    times, knots = np.sort(rng.uniform(0, 99, 2000)), rng.normal(size=(5, 100))
    X = np.column_stack([np.interp(times, np.arange(100), column) for column in knots])
    with pytest.warns(rc.InconclusiveWarning, match="interpolated series"):
        rc.assert_no_leakage(*split(X, times // 10 == 3))


@pytest.mark.parametrize("copies", [1, 3, 18])
def test_near_duplicates_on_request(data, copies):
    rare = np.repeat(data.X[data.y == 1], copies, axis=0)
    jittered = rare + np.random.default_rng(0).normal(0, 0.02, rare.shape)
    parts = split(np.vstack([data.X, jittered]), np.r_[data.y, np.ones(len(rare), int)])
    rc.assert_no_leakage(*parts)
    with pytest.raises(rc.ImbalanceError, match=r"IMB008: .* near-duplicate"):
        rc.assert_no_leakage(*parts, near_duplicates=True)


def test_groups_on_both_sides(data):
    parts = data.X_train, data.X_test, data.y_train, data.y_test
    train = [f"p{i // 5}" for i in range(1500)]
    rc.assert_no_leakage(*parts, groups_train=train, groups_test=["new"] * 500)
    with pytest.raises(rc.ImbalanceError, match=r"3 of the 500 .* such as 'p7'"):
        rc.assert_no_leakage(*parts, groups_train=train, groups_test=["p7"] * 3 + ["new"] * 497)
    with pytest.raises(ValueError, match="both groups_train and groups_test"):
        rc.assert_no_leakage(*parts, groups_train=train)


@pytest.mark.parametrize("levels", [(0, 1), (-1, 1)])
def test_hashes_separate_rows_of_two_levels(levels):
    rows = np.array(levels)[np.arange(1 << 17)[:, None] >> np.arange(17) & 1]
    assert len(set(Table(rows, "X").hashes(np.zeros(17, bool)).tolist())) == len(rows)


def test_hashes_go_by_value():
    def hashes(row):
        return Table(row, "X").hashes(np.zeros(3, bool))

    assert hashes([[0.0, np.nan, 2.0]]) == hashes(np.array([[-0.0, -np.nan, 2]], np.float32))
    assert hashes([[0, 1, 2]]) == hashes(sparse.csr_array([[0.0, 1, 2]])) != hashes([[0, 2, 1]])


def test_the_overlap_check_does_not_copy_its_input():
    X, y = np.random.default_rng(0).random((200_000, 30)), np.arange(200_000) % 20 == 0
    check = rc.assert_no_leakage
    tracemalloc.start()
    check(X[:160_000], X[160_000:], y[:160_000], y[160_000:], interpolated=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
