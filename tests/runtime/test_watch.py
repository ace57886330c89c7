"""What `watch()` promises whatever the rule."""

import gc
import importlib
import inspect
import pickle
import random
import sys
import tracemalloc
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import cross_val_score, train_test_split
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

import runtime_checks as rc
from imblint.core import catalog
from imblint.core.settings import Settings
from runtime_checks.hooks import targets, watcher

pytestmark = pytest.mark.filterwarnings("ignore::runtime_checks.ImbalanceWarning")


def codes(seen):
    return [finding.code for finding in seen.findings]


def everything_watched():
    state = {"finders": list(sys.meta_path)}
    for owner, name, _ in targets.imported_targets():
        member = vars(owner)[name]
        function = getattr(member, "fn", member)
        if inspect.isfunction(function):
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            parts = function.__code__, function.__defaults__, function.__kwdefaults__
            state[owner, name] = function, parts, dict(vars(function)), cells
    return state


def test_everything_is_restored_after_an_exception(data):
    with rc.watch():
        accuracy_score(data.y, data.y)  # The observers load, and with them more to watch.
    before = everything_watched()
    with pytest.raises(KeyError), rc.watch() as seen:
        during = everything_watched()
        accuracy_score(data.y, data.y)
        raise KeyError
    assert all(during[key] != before[key] for key in before)
    assert everything_watched() == before
    train_test_split(data.X, data.y)
    assert codes(seen) == []


def test_every_listed_callable_exists():
    for module, groups in targets._CALLABLES.items():
        loaded = importlib.import_module(module)
        found = {(owner, name) for owner, name, _ in targets.imported_targets()}
        for path in " ".join(groups).split():
            owner, _, name = path.rpartition(".")
            assert (getattr(loaded, owner) if owner else loaded, name) in found


def test_severities_are_the_linters():
    for code, severity in watcher.SEVERITIES.items():
        assert severity == catalog.rules()[code].load().SEVERITY


def test_no_result_or_random_stream_changes(data):
    def work():
        random.seed(0), np.random.seed(0), torch.manual_seed(0)
        X_train, X_test, y_train, _ = train_test_split(*SMOTE().fit_resample(data.X, data.y))
        p = RandomForestClassifier(3).fit(X_train, y_train).predict_proba(X_test)
        scores = cross_val_score(LogisticRegression(), data.X, data.X[:, 0] > 0, cv=2, scoring="f1")
        dataset = TensorDataset(
            torch.tensor(data.X[:, :2], requires_grad=True), torch.tensor(data.y)
        )
        loader = DataLoader(dataset, 1000, sampler=rc.balanced_sampler(data.y))
        losses = [rc.weighted_loss(data.y)(*batch).item() for batch in loader]
        streams = random.random(), np.random.random(), torch.rand(1).item()
        return p.tolist(), scores.tolist(), losses, streams

    with rc.watch() as seen:
        watched = work()
    assert codes(seen) == ["IMB001", "IMB003"]
    assert watched == work()


def test_no_large_array_is_kept():
    def work():
        y = np.arange(200_000) % 100 == 0
        X, y = SMOTE(sampling_strategy=0.02).fit_resample(np.random.rand(200_000, 2), y)
        model = LogisticRegression().fit(X, y)
        accuracy_score(y, model.predict(X))
        model.predict_proba(X)
        loader = DataLoader(
            TensorDataset(*map(torch.tensor, (X, y))), sampler=rc.balanced_sampler(y)
        )
        next(iter(loader))
        return [weakref.ref(each) for each in (X, y, model, loader)]

    with rc.watch():
        work()
        tracemalloc.start()
        references = work()
        gc.collect()
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert [reference() for reference in references] == [None] * 4
    assert kept < 100_000


def test_signatures_pickles_and_errors_stay_as_they_were(data):
    functions = (f1_score, F.cross_entropy, LogisticRegression.fit)
    signatures = [inspect.signature(function) for function in functions]
    with rc.watch():
        assert [inspect.signature(function) for function in functions] == signatures
        pickled = pickle.dumps((make_scorer(f1_score), LogisticRegression().fit(data.X, data.y)))
        with pytest.raises(ValueError, match="'average' parameter of f1_score"):
            f1_score([0], [0], average="mean")
    assert b"runtime_checks" not in pickled


def test_strict_raises_at_the_call_or_at_the_end(data):
    with pytest.raises(rc.ImbalanceError) as caught, rc.watch(strict=True):
        train_test_split(data.X, data.y)
        pytest.fail("the split went through")
    assert caught.value.code == "IMB004"
    with pytest.raises(rc.ImbalanceError, match="IMB002"), rc.watch(strict=True):
        accuracy_score(data.y, data.y)


def test_a_warning_can_be_made_an_error(data):
    with warnings.catch_warnings(), pytest.raises(rc.ImbalanceWarning), rc.watch():
        warnings.simplefilter("error", rc.ImbalanceWarning)
        train_test_split(data.X, data.y)


@pytest.mark.parametrize("ignore", ["IMB004", ["imb004", "IMB016"], "unstratified-split, IMB001"])
def test_ignore(data, ignore):
    with rc.watch(ignore=ignore) as seen:
        train_test_split(data.X, data.y)
        accuracy_score(data.y, data.y)
    assert codes(seen) == ["IMB002"]


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        (Settings(), ["IMB004", "IMB002"]),
        (Settings(skew_ratio=25), []),
        (Settings(balance="balanced"), []),
        (Settings(targets={"data.csv:fraud": "balanced"}), []),
        (Settings(targets={"fraud": (60, 40)}), []),
        (Settings(targets={"churn": "balanced"}), ["IMB004", "IMB002"]),
        (Settings(balance="balanced", targets={"fraud": "skewed"}), ["IMB004", "IMB002"]),
    ],
)
def test_the_balance_settings(data, settings, found):
    with rc.Watcher(settings=settings) as seen:
        y = train_test_split(data.X, pd.Series(data.y, name="fraud"), random_state=0)[-1]
        accuracy_score(y.to_numpy(), np.zeros(len(y)))
    assert codes(seen) == found


def test_an_unknown_code_is_refused():
    with pytest.raises(ValueError, match="IMB004"):
        rc.watch(ignore=["IMB4"])


def test_nested_blocks_share_what_they_know_and_warn_once(data):
    with pytest.warns(rc.ImbalanceWarning) as caught, rc.watch() as outer:
        X, y = SMOTE().fit_resample(data.X, data.y)
        with rc.watch() as inner:
            train_test_split(X, y)
        train_test_split(data.X, data.y)
    assert (codes(inner), codes(outer)) == (["IMB001"], ["IMB001", "IMB004"])
    assert len(caught) == 2
    assert [step.message for step in inner.findings[0].trace] == ["resampled here", "split here"]


def test_threads_are_watched_and_a_loop_gives_one_finding(data):
    with rc.watch() as seen, ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: train_test_split(data.X, data.y), range(6)))
    assert codes(seen) == ["IMB004"]


def test_a_model_fitted_before_the_block(data):
    from sklearn.metrics import brier_score_loss

    model = LogisticRegression(class_weight="balanced").fit(data.X, data.y)
    with rc.watch() as seen:
        brier_score_loss(data.y, model.predict_proba(data.X)[:, 1])
    assert codes(seen) == ["IMB006"]
