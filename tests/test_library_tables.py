"""The tables agree with the libraries that they describe."""

import importlib.util
import inspect
import os
import pkgutil

import pytest

import imblint.domain.knowledge  # noqa: F401  (importing it fills the tables)
from imblint.domain import imblearn, sklearn
from imblint.domain.registry import FUNCTIONS

os.environ.setdefault("KERAS_BACKEND", "torch")

GONE = {
    "keras.preprocessing.image.ImageDataGenerator",
    "keras.preprocessing.text.Tokenizer",
}
"""Removed from the library, but common in code that people still run."""
NEEDS_TENSORFLOW = "imblearn.keras."
RENAMED = {"y_proba": "y_pred"}


def installed(api):
    library = api.dotted.partition(".")[0]
    skipped = api.dotted in GONE or api.dotted.startswith(NEEDS_TENSORFLOW)
    return library != "builtins" and not skipped and importlib.util.find_spec(library)


def resolve(dotted):
    if "Halving" in dotted:
        import sklearn.experimental.enable_halving_search_cv  # noqa: F401
    return pkgutil.resolve_name(dotted)


@pytest.mark.parametrize(
    "api", [*filter(installed, FUNCTIONS.values())], ids=lambda api: api.dotted
)
def test_function_exists_with_these_leading_parameters(api):
    target = resolve(api.dotted)
    assert callable(target)
    try:
        parameters = inspect.signature(target).parameters.values()
    except ValueError:
        return  # written in C
    for listed, real in zip(api.parameters, parameters, strict=False):
        if real.kind is real.POSITIONAL_OR_KEYWORD:
            assert real.name in (listed, RENAMED.get(listed))


def test_every_sampler_of_imbalanced_learn_is_listed():
    from imblearn.utils.testing import all_estimators

    listed = {
        name
        for rows in imblearn.SAMPLERS.values()
        for names in rows.values()
        for name in names.split()
    }
    assert {name for name, _ in all_estimators("sampler")} - {"FunctionSampler"} == listed


def test_class_names_tell_scikit_learn_classifiers_from_regressors():
    from sklearn.utils import all_estimators

    classifiers = {name for name, _ in all_estimators("classifier")}
    regressors = {name for name, _ in all_estimators("regressor")}
    assert {n for n in classifiers if not n.endswith(sklearn.CLASSIFIER_ENDINGS)} == {
        "ClassifierChain"
    }
    assert not {name for name in regressors if name.endswith(sklearn.CLASSIFIER_ENDINGS)}


def test_classifiers_without_probabilities_have_none():
    from sklearn.utils import all_estimators

    classes = dict(all_estimators())
    for name in sklearn.WITHOUT_PROBABILITIES & classes.keys():
        assert not hasattr(classes[name], "predict_proba")
