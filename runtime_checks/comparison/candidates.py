"""The rows of a comparison: each remedy as an estimator, or the reason why it cannot apply."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ..labels import Labels
from ..remedies.remedied import Remedied, last_step, own_remedy, unfitted

NO_REMEDY = "no remedy"
MOVED_THRESHOLD = "moved threshold"
CLASS_WEIGHTS = "class weights"


class Skipped(NamedTuple):
    reason: str


def transformers(estimator: Any) -> list[Any]:
    """The steps before the model. No remedy changes them, so a fold fits them once."""
    if not isinstance(estimator, Pipeline):
        return []
    *earlier, last = (step for _, step in estimator.steps)
    return [step for step in earlier if step not in (None, "passthrough")] + transformers(last)


def check_estimator(estimator: Any, labels: Labels) -> None:
    model = last_step(estimator)
    name = type(model).__name__
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise ValueError(f"estimator must be a classifier such as SVC(), not {model!r}")
    if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        raise ValueError(f"{name} has no predict_proba or decision_function, to rank the rows")
    tags = get_tags(model) if hasattr(model, "__sklearn_tags__") else None
    if tags and tags.estimator_type not in ("classifier", None):
        raise ValueError(f"{name} is no classifier, so it does not learn from the classes")
    if tags and tags.input_tags.pairwise:
        raise ValueError(f"{name} takes precomputed pairs of rows, which cannot be resampled")
    for step in transformers(estimator):
        if hasattr(step, "fit_resample"):
            raise ValueError(
                f"the pipeline already has a remedy, {type(step).__name__}; "
                "take it out, and give it in samplers="
            )
    members = [each for each in model.get_params().values() if isinstance(each, BaseEstimator)]
    for member in (model, *members):
        if source := own_remedy(member, labels):
            raise ValueError(f"the estimator already has a remedy, {source}; give it without one")


def seeded(estimator: Any, seed: int) -> Any:
    """A copy with no seed left open, so that rows differ by their remedy alone."""
    copy = unfitted(estimator)
    return copy.set_params(
        **{
            name: seed
            for name, value in copy.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        }
    )


def candidates(model: Any, samplers: Any, seed: int, X: Any) -> dict[str, Any]:
    """What takes the place of the last step, for each row that needs fits of its own."""
    rows = {NO_REMEDY: _clonable(model), CLASS_WEIGHTS: _weighted(model)}
    for name, sampler in _named(samplers).items():
        if name in (*rows, MOVED_THRESHOLD):
            raise ValueError(f"{name!r} is the name of another row; give the sampler its own")
        if isinstance(sampler, type) or not hasattr(sampler, "fit_resample"):
            raise ValueError(f"samplers must be objects such as SMOTE(), not {sampler!r}")
        rows[name] = _resampled(model, seeded(sampler, seed), X)
    return rows


def obstacle(candidate: Any, X: Any, rare_rows: int) -> str | None:
    """Why a sampler that blends neighbours cannot work on a fold's training rows."""
    sampler = candidate.named_steps.get("sampler") if isinstance(candidate, Pipeline) else None
    name = type(sampler).__name__
    neighbours = getattr(sampler, "k_neighbors", None)
    if isinstance(neighbours, int) and rare_rows <= neighbours:
        return f"it needs {neighbours + 1} rare rows, but a fold trains on {rare_rows}"
    if neighbours is None or name in ("SMOTEN", "SMOTENC"):
        return None
    # Categories that are numbers would be blended without any error.
    for column, kind in dict(getattr(X, "dtypes", {}) if hasattr(X, "iloc") else {}).items():
        if str(kind) in ("category", "str", "string"):
            return f"it blends numbers, but column {column!r} holds text or categories; try SMOTENC"
    return None


def _named(samplers: Any) -> dict[str, Any]:
    if samplers is None:
        from imblearn.over_sampling import SMOTE, RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        return {
            "undersampling": RandomUnderSampler(),
            "oversampling": RandomOverSampler(),
            "SMOTE": SMOTE(),
        }
    if isinstance(samplers, Mapping):
        return {str(name): sampler for name, sampler in samplers.items()}
    listed = samplers if isinstance(samplers, list | tuple) else [samplers]
    kinds = [type(sampler).__name__ for sampler in listed]
    return {
        f"{kind} {kinds[: place + 1].count(kind)}" if kinds.count(kind) > 1 else kind: sampler
        for place, (kind, sampler) in enumerate(zip(kinds, listed, strict=True))
    }


def _weighted(model: Any) -> Any:
    name, options = type(model).__name__, model.get_params(deep=False)
    # XGBoost accepts class_weight, and ignores it.
    if "class_weight" in options and not name.startswith("XGB"):
        return clone(model).set_params(class_weight="balanced")
    if "cv" in options:
        return Skipped(f"{name} would also weight the rows that it scores")
    if has_fit_parameter(model, "sample_weight"):
        return Remedied(model, "weights")
    return Skipped(f"{name} takes no weights")


def _resampled(model: Any, sampler: Any, X: Any) -> Any:
    from imblearn.pipeline import Pipeline as SamplingPipeline

    if "cv" in model.get_params(deep=False):
        return Skipped(f"{type(model).__name__} would cross-validate resampled rows")
    # A pipeline of samplers cannot be a step of another.
    steps = sampler.steps if isinstance(sampler, Pipeline) else [("sampler", sampler)]
    if hasattr(X, "iter_columns"):  # imbalanced-learn cannot give back a polars frame.
        steps = [("array", FunctionTransformer(_without_polars)), *steps]
    return SamplingPipeline([*steps, ("model", _clonable(model))])


def _without_polars(X: Any) -> Any:
    return X.to_numpy() if hasattr(X, "iter_columns") else X


def _clonable(model: Any) -> Any:
    try:
        return clone(model)
    except RuntimeError:
        return Remedied(model, None)
