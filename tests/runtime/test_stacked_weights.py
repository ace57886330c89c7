"""What the tables say of "balanced" beside `sample_weight`, against the installed estimators."""

import inspect

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification
from sklearn.utils import all_estimators
from sklearn.utils.class_weight import compute_sample_weight

import runtime_checks as rc

pytestmark = pytest.mark.filterwarnings("ignore")

X, y = make_classification(400, 5, weights=[0.9], class_sep=0.4, random_state=0)
SMALL = {"random_state": 0, "max_depth": 2, "n_estimators": 10, "Cs": [1.0], "cv": 2, "nu": 0.15}
LIGHTGBM = {"n_estimators": 30, "max_depth": 1, "verbose": -1, "n_jobs": 1}
CATBOOST = {"iterations": 30, "depth": 1, "learning_rate": 0.3, "thread_count": 1}
CATBOOST |= {"verbose": 0, "allow_writing_files": False}


def weighted_estimators():
    for _, cls in all_estimators("classifier"):
        options = inspect.signature(cls.__init__).parameters
        if "class_weight" in options and "sample_weight" in inspect.signature(cls.fit).parameters:
            yield cls, {k: v for k, v in SMALL.items() if k in options}, "class_weight", "balanced"
    yield LGBMClassifier, LIGHTGBM, "class_weight", "balanced"
    yield LGBMClassifier, LIGHTGBM, "is_unbalance", True
    yield CatBoostClassifier, CATBOOST, "auto_class_weights", "Balanced"
    yield CatBoostClassifier, CATBOOST, "scale_pos_weight", 9


def scores(model):
    method = getattr(model, "decision_function", None) or model.predict_proba
    return method(X).reshape(len(X), -1)[:, -1]


@pytest.mark.parametrize(("cls", "options", "option", "value"), list(weighted_estimators()))
def test_a_double_correction_is_reported_where_the_weights_multiply(cls, options, option, value):
    weights = compute_sample_weight("balanced", y)
    with rc.watch(ignore="IMB002") as seen:
        both = scores(cls(**options, **{option: value}).fit(X, y, sample_weight=weights))
    once, twice = (scores(cls(**options).fit(X, y, sample_weight=weights**n)) for n in (1, 2))
    multiplies = np.abs(both - twice).mean() < np.abs(both - once).mean() - 1e-3
    assert [finding.code for finding in seen.findings] == ["IMB003"] * bool(multiplies)


def test_options_that_a_booster_refuses_are_left_to_it():
    with rc.watch() as seen, pytest.raises(Exception, match="is_unbalance and scale_pos_weight"):
        LGBMClassifier(is_unbalance=True, scale_pos_weight=9, **LIGHTGBM).fit(X, y)
    assert seen.findings == []
