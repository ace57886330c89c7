"""A classifier that applies a remedy inside `fit`, so that each fold gets its own."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from ..corrections import estimator_corrections
from ..labels import Array, Labels, read_labels

_ONE_REMEDY = "remove it, or give remedy=None with the default correction"


def last_step(estimator: Any) -> Any:
    """The model at the end of a pipeline, or the estimator itself."""
    return last_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def unfitted(estimator: Any) -> Any:
    """`clone`, which on its own refuses `CatBoostClassifier(cat_features=[...])`."""
    if isinstance(estimator, Pipeline):
        pipeline = copy(estimator)
        pipeline.steps = [(name, unfitted(step)) for name, step in estimator.steps]
        return pipeline
    if type(estimator).__module__.startswith("catboost"):
        return type(estimator)(**estimator.get_params())
    return clone(estimator, safe=False)


def with_last_step(estimator: Any, change: Callable[[Any], Any]) -> Any:
    """An unfitted copy of `estimator`, with `change` applied to its last step."""
    model = unfitted(estimator)
    if not isinstance(model, Pipeline):
        return change(model)
    name, step = model.steps[-1]
    model.steps[-1] = name, with_last_step(step, change)
    return model


def own_remedy(estimator: Any, labels: Labels) -> str | None:
    """The option or step by which `estimator` already favours a class, if any does."""
    corrections = estimator_corrections(estimator, labels)
    return next((c.source for c in corrections if not np.allclose(c.factors, c.factors[0])), None)


class Remedied(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`estimator`, trained with balanced weights ("weights"), a sampler, or as it is (None)."""

    def __init__(self, estimator: Any, remedy: Any) -> None:
        self.estimator = estimator
        self.remedy = remedy

    def __sklearn_clone__(self) -> Self:
        return type(self)(unfitted(self.estimator), unfitted(self.remedy))

    def fit(self, X: Any, y: Any) -> Self:
        model = unfitted(self.estimator)
        options = {}
        if self.remedy == "weights":
            if not has_fit_parameter(model, "sample_weight"):
                raise ValueError(
                    f"{type(model).__name__} takes no weights; give a sampler as the remedy"
                )
            if source := own_remedy(model, read_labels(y)):
                raise ValueError(f"the estimator has its own remedy, {source}; {_ONE_REMEDY}")
            options["sample_weight"] = compute_sample_weight("balanced", y)
        elif self.remedy is not None:
            X, y = clone(self.remedy).fit_resample(X, y)
        self.estimator_ = model.fit(X, y, **options)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._mass = np.bincount(codes, options.get("sample_weight"))
        self._counts = np.bincount(codes)
        return self

    def training_shares(self) -> Array:
        """Each class's share of the training, after the remedy."""
        labels = read_labels(np.repeat(self.classes_, self._counts))
        if source := own_remedy(self.estimator, labels):
            raise ValueError(
                f"the estimator has its own remedy, {source}, which the prior's formula "
                f"would not undo; {_ONE_REMEDY}"
            )
        return np.asarray(self._mass / self._mass.sum())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    @property
    def n_features_in_(self) -> Any:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)
