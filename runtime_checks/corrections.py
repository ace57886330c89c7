"""How much a sampler, loss or estimator favours each class, read without running it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from imblint.libraries import setting

from .labels import Array, Labels, class_columns, to_floats

_PACKAGES = ("catboost", "imblearn", "lightgbm", "sklearn", "xgboost")
_WEIGHT_OPTIONS = (
    "class_weight",
    "class_weights",
    "scale_pos_weight",
    "is_unbalance",
    "unbalance",
    "unbalanced_sets",
    "auto_class_weights",
)


@dataclass(frozen=True)
class Correction:
    source: str
    """What applies it, in the words of a message."""
    factors: Array
    """How many times over each class counts."""
    is_weighting: bool = True

    def lift(self, rare: int, common: int) -> float:
        return float(self.factors[rare] / max(self.factors[common], 1e-300))


def class_weights(weights: Any, labels: Labels, name: str) -> Array:
    """One weight a class, from a mapping, a `pos_weight`, or one weight a class or a row."""
    if (
        hasattr(weights, "to_dict")
        and getattr(weights, "ndim", 0) == 1
        and len(weights) < len(labels)
    ):
        weights = weights.to_dict()  # A series such as `1 / y.value_counts()` goes by its index.
    if isinstance(weights, Mapping):
        if not any(label in weights for label in labels.classes):
            raise ValueError(
                f"{name} is for {list(weights)[:5]}, but the labels are {list(labels.classes[:5])}"
            )
        weights = [float(weights.get(label, 1)) for label in labels.classes]
    values = to_floats(weights, name).ravel()
    if values.min() < 0:
        raise ValueError(f"{name} holds a negative weight")
    if len(values) == 1 and len(labels.classes) == 2:
        return np.array([1.0, values[0]])
    if len(values) == len(labels) != len(labels.classes):
        return np.asarray(np.bincount(labels.codes, values) / np.maximum(labels.counts, 1))
    # Weights for a few absent classes are plausible; many more were meant for other rows.
    if not len(labels.classes) <= len(values) <= 2 * len(labels.classes):
        raise ValueError(
            f"unequal lengths: {name} has {len(values):,} values, but the labels have "
            f"{len(labels.classes)} classes in {len(labels):,} rows"
        )
    return values[class_columns(labels.classes, len(values), name)]


def resampled_counts(sampler: Any, labels: Labels, counts: Array) -> Array:
    """The rows of each class that an imbalanced-learn sampler aims for. Cleaning aims for none."""
    from imblearn.utils import check_sampling_strategy

    kind = getattr(sampler, "_sampling_type", None)
    if kind not in ("over-sampling", "under-sampling"):
        return counts
    strategy = sampler.sampling_strategy
    # SMOTEENN and SMOTETomek defer to a SMOTE that they are given.
    strategy = getattr(getattr(sampler, "smote", None), "sampling_strategy", strategy)
    y = np.repeat(np.array(labels.classes), counts)
    result = counts.copy()
    for label, rows in check_sampling_strategy(strategy, y, kind).items():
        code = labels.classes.index(label)
        result[code] = rows + counts[code] if kind == "over-sampling" else rows
    return result


def estimator_corrections(
    estimator: Any, labels: Labels, sample_weight: Any = None
) -> list[Correction]:
    """Every correction that fitting `estimator` on `labels` applies, in order."""
    corrections = []
    counts = labels.counts
    for step in _steps(estimator):
        name = type(step).__name__
        if hasattr(step, "fit_resample"):
            resampled = resampled_counts(step, labels, counts)
            corrections.append(Correction(name, resampled / counts, is_weighting=False))
            counts = resampled
        elif hasattr(step, "get_params"):
            options, has_weight = step.get_params(deep=False), sample_weight is not None
            corrections += weightings(
                _library_class(step), options, labels, counts, has_sample_weight=has_weight
            )
            if type(step).__module__.startswith("imblearn.ensemble"):
                inner = _ensemble_counts(step, labels, counts)
                source = f"the resampling inside {name}"
                corrections.append(Correction(source, inner / counts, is_weighting=False))
                counts = inner
    if sample_weight is not None:
        factors = class_weights(sample_weight, labels, "sample_weight")
        corrections.append(Correction("sample_weight", factors))
    return corrections


def searches_weights(estimator: Any) -> bool:
    """Whether a search is left to choose the weights."""
    grids = getattr(estimator, "param_grid", None) or getattr(estimator, "param_distributions", {})
    return any(
        name.rpartition("__")[2] in _WEIGHT_OPTIONS
        for grid in ([grids] if isinstance(grids, Mapping) else grids)
        for name in grid
    )


def _steps(estimator: Any) -> Iterator[Any]:
    """The samplers and models that the rows pass, outermost first."""
    if hasattr(estimator, "best_estimator_"):
        yield from _steps(estimator.best_estimator_)
    elif hasattr(estimator, "steps"):
        yield from (step for _, step in estimator.steps[:-1] if hasattr(step, "fit_resample"))
        yield from _steps(estimator.steps[-1][1])
    else:
        yield estimator
        if (inner := getattr(estimator, "estimator", None)) is not None:
            yield from _steps(inner)


def _ensemble_counts(ensemble: Any, labels: Labels, counts: Array) -> Array:
    from imblearn.under_sampling import RandomUnderSampler

    sampler = getattr(ensemble, "sampler", None)
    if sampler is None:
        sampler = RandomUnderSampler(sampling_strategy=ensemble.sampling_strategy)
    return resampled_counts(sampler, labels, counts)


def weightings(
    name: str,
    options: Mapping[str, Any],
    labels: Labels,
    counts: Array,
    *,
    has_sample_weight: bool = False,
) -> Iterator[Correction]:
    """What the options of an estimator such as `"lightgbm.LGBMClassifier"` do to the classes."""
    given = {
        option: value
        for option in _WEIGHT_OPTIONS
        if (value := options.get(option)) is not None and value is not False
        if _takes_effect(name, option, len(counts))
    }
    if len(given) > 1 and len(given.keys() & (setting(name, "exclusive") or ())) > 1:
        return  # The booster refuses them, and says so itself.
    for option, value in given.items():
        if value is not True and not isinstance(value, str):
            yield Correction(option, class_weights(value, labels, option))
        elif not (has_sample_weight and _makes_up_for_sample_weight(name)):
            power = {"SqrtBalanced": 0.5, "None": 0.0}.get(str(value), 1.0)
            yield Correction(f"{option}={value!r}", (counts.max() / counts) ** power)


def _makes_up_for_sample_weight(name: str) -> bool:
    """Whether the installed release works out "balanced" from the weighted counts."""
    since, package = setting(name, "makes_up_since"), sys.modules.get(name.partition(".")[0])
    return bool(since and package and _release(package.__version__) >= _release(since))


def _library_class(model: Any) -> str:
    """The package and name of a model's class or, for the user's own, of the one it extends."""
    named = [(cls.__module__.partition(".")[0], cls.__name__) for cls in type(model).__mro__]
    return ".".join(next((each for each in named if each[0] in _PACKAGES), named[0]))


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _takes_effect(name: str, option: str, classes: int) -> bool:
    if (option == "scale_pos_weight" or "unbalance" in option) and classes != 2:
        return False
    return not name.startswith("xgboost.") or option == "scale_pos_weight"


def has_remedy(estimator: Any) -> bool:
    """Whether an estimator is set to weight or resample, whatever the labels."""
    options = {"": estimator, **estimator.get_params()}
    return any(
        type(value).__module__.startswith("imblearn.")
        or (
            name.rpartition("__")[2] in _WEIGHT_OPTIONS and value is not None and value is not False
        )
        for name, value in options.items()
    )
