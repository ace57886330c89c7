"""A classifier that trains with a remedy and still gives honest probabilities."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..labels import Array
from .calibration import CalibrationCurve
from .probabilities import correct_probabilities
from .remedied import Remedied, last_step, with_last_step

_CORRECTIONS = ("sigmoid", "isotonic", "prior")


class BaseRateClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Train `estimator` with a remedy, and predict probabilities at the true base rate.

    Parameters
    ----------
    estimator : classifier or pipeline, default=None
        Logistic regression if None. In a pipeline the remedy applies to the last step.
    remedy : "weights", sampler or None, default="weights"
        Balanced weights, an imbalanced-learn sampler, or None if `estimator` has its own.
    correction : {"sigmoid", "isotonic", "prior"}, default="sigmoid"
        The first two calibrate on held-out rows that the remedy never touched, which suits any
        model. "sigmoid" fits one rising curve to the log-odds of all folds, and then the model
        to all rows. "isotonic" averages one model and one staircase a fold.
        "prior" is `correct_probabilities`: one fit, but right only for linear and
        undersampled models.
    cv : int or splitter, default=5
        The calibration folds. A number is lowered to the size of the smallest class.

    `predict` gives the most probable class at the true base rate. That undoes the remedy's push
    towards the rare class, so it may find few rare rows or none. To decide, compare
    `predict_proba` with `cost_threshold`, or use `tune_threshold`.
    """

    def __init__(
        self,
        estimator: Any = None,
        remedy: Any = "weights",
        *,
        correction: str = "sigmoid",
        cv: Any = 5,
    ) -> None:
        self.estimator = estimator
        self.remedy = remedy
        self.correction = correction
        self.cv = cv

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on rows at the true base rate: not resampled."""
        self._check_options()
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_, counts = np.unique(y, return_counts=True)
        if len(counts) < 2:
            raise ValueError(f"y holds {len(counts)} class; at least two classes are needed")
        model = with_last_step(self._base(), lambda step: Remedied(step, self.remedy))
        folds = max(2, min(self.cv, counts.min())) if isinstance(self.cv, int) else self.cv
        if self.correction == "prior":
            self.estimator_ = model.fit(X, y)
            self.beta_ = counts / counts.sum() / last_step(model).training_shares()
        elif self.correction == "isotonic":
            self.estimator_ = CalibratedClassifierCV(
                model, method="isotonic", cv=folds, ensemble=True
            ).fit(X, y)
        else:
            self.curves_ = self._calibrate(model, X, y, folds)
            self.estimator_ = model.fit(X, y)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class in `classes_`, at the base rate seen in `fit`."""
        check_is_fitted(self, "estimator_")
        if self.correction == "sigmoid":
            scores = _scores(self.estimator_, X).T
            columns = [curve(each) for curve, each in zip(self.curves_, scores, strict=True)]
            if len(columns) == 1:
                return np.column_stack([1 - columns[0], columns[0]])
            shares = np.column_stack(columns).clip(min=1e-300)
            return np.asarray(shares / shares.sum(axis=1, keepdims=True))
        probabilities: Array = self.estimator_.predict_proba(X)
        if self.correction == "prior":
            return correct_probabilities(probabilities, self.beta_)
        return probabilities

    def predict(self, X: Any) -> Array:
        """The most probable class at the true base rate, which is seldom the rare one."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = get_tags(self._base()).input_tags
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan and not hasattr(self.remedy, "fit_resample")
        return tags

    def _base(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def _calibrate(self, model: Any, X: Any, y: Array, cv: Any) -> list[CalibrationCurve]:
        """A curve for each column of scores. One fold has too few rare rows, so all are pooled."""
        X, y = indexable(X, y)
        scores, labels = [], []
        for train, test in check_cv(cv, y, classifier=True).split(X, y):
            self._require_each_class(y[train], "a calibration fold trains on")
            fitted = clone(model).fit(_safe_indexing(X, train), y[train])
            scores.append(_scores(fitted, _safe_indexing(X, test)))
            labels.append(y[test])
        columns, held_out = np.concatenate(scores).T, np.concatenate(labels)
        self._require_each_class(held_out, "the calibration folds hold out")
        are_probabilities = hasattr(model, "predict_proba")
        return [
            CalibrationCurve(column, held_out == label, are_probabilities=are_probabilities)
            for column, label in zip(columns, self.classes_[-len(columns) :], strict=True)
        ]

    def _require_each_class(self, y: Array, subject: str) -> None:
        if absent := np.setdiff1d(self.classes_, y).tolist():
            raise ValueError(
                f"{subject} no row of class {absent[0]!r}: "
                "each class needs two rows or more, and a cv that stratifies"
            )

    def _check_options(self) -> None:
        if self.correction not in _CORRECTIONS:
            raise ValueError(f"correction must be one of {_CORRECTIONS}, not {self.correction!r}")
        if self.remedy not in ("weights", None) and not hasattr(self.remedy, "fit_resample"):
            raise ValueError(f"remedy must be 'weights', a sampler or None, not {self.remedy!r}")
        if self.remedy is None and self.correction == "prior":
            raise ValueError("correction='prior' needs a remedy, to know how far the shares moved")


def _scores(model: Any, X: Any) -> Array:
    """A column for each class, or of two classes only the second's."""
    method = model.predict_proba if hasattr(model, "predict_proba") else model.decision_function
    scores = np.asarray(method(X), dtype=np.float64)
    scores = scores.reshape(len(scores), -1)
    return scores[:, 1:] if scores.shape[1] == 2 else scores
