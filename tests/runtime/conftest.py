import logging
import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import train_test_split

os.environ.setdefault("KERAS_BACKEND", "torch")

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def data():
    """2,000 rows with 100 positives, whole and split."""
    X, y = make_classification(2000, 8, n_informative=4, weights=[0.95], flip_y=0, random_state=3)
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    return SimpleNamespace(X=X, y=y, X_train=X_train, X_test=X_test, y_train=y_train, y_test=y_test)


@pytest.fixture(scope="session")
def false_alarms():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "false_alarms.py")))


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)


@pytest.fixture(autouse=True)
def observers_do_not_fail(caplog):
    """`watch()` swallows its observers' errors, which must not make a silent test pass."""
    caplog.set_level(logging.DEBUG, "runtime_checks")
    yield
    for record in caplog.get_records("call"):
        if record.name == "runtime_checks":
            raise record.exc_info[1]
