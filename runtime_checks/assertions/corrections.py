"""Assertions about weights and samplers."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from itertools import islice
from typing import Any

import numpy as np

from ..chance import too_few, too_many
from ..corrections import Correction, class_weights, estimator_corrections, resampled_counts
from ..labels import (
    SKEW_RATIO,
    Array,
    Labels,
    read_label_pair,
    read_labels,
    require_equal_lengths,
    to_numpy,
)
from ..loaders import (
    dataset_labels,
    expected_draws,
    is_weighted,
    labels_of_examples,
    loss_weighting,
    sampler_of,
)
from ..problems import Doubt, Problem, Verdict, conclude, percent

SAMPLER_HELP = (
    "give one weight for each row of the loader's own data set and draw with replacement, "
    "as `runtime_checks.balanced_sampler` does"
)

MIN_LIFT = 1.5
"""A smaller change in a class's weight or share is not a correction."""

_WEIGHT_MAKERS = {
    "sample_weight": 'scikit-learn\'s `compute_sample_weight` with "balanced"',
    "the rows' weight": 'scikit-learn\'s `compute_sample_weight` with "balanced"',
    "the sampler": "`runtime_checks.balanced_sampler`",
    "the loss's pos_weight": "`runtime_checks.pos_weight`",
    "the loss's weight": "`runtime_checks.weighted_loss`",
    "the loss's alpha": 'scikit-learn\'s `compute_class_weight` with "balanced"',
}
_OVERSHOOT = 2.0
_MAX_DRAWS = 200_000


def assert_single_correction(
    loader: Any, loss: Any = None, *, y: Any = None, y_original: Any = None, err_msg: str = ""
) -> None:
    """Fail (IMB003) if two corrections together make the rare class outweigh the common one.

    Give a `DataLoader` and its loss module, with `y` to save reading every example for its
    label. Or give an estimator or pipeline, and in place of `loss` the labels it is fitted on.
    `y_original`, the labels before any resampling, settles whether the rows were rebalanced;
    without it, even classes that are also weighted are taken to have been.
    """
    __tracebackhide__ = True
    is_estimator = hasattr(loader, "get_params")
    if not is_estimator and not (
        isinstance(getattr(loader, "dataset", None), Sized) and callable(loss)
    ):
        raise TypeError(
            "give a DataLoader of a data set with a length and its loss, "
            "or an estimator and its training labels"
        )
    if is_estimator:
        labels = read_labels(y if loss is None else loss)
        corrections = estimator_corrections(loader, labels)
    else:
        labels = _loader_labels(loader, y)
        if is_weighted(sampler := sampler_of(loader)):
            conclude([misfit_sampler(sampler, len(labels))], err_msg)
        drawn = _draws(loader, labels)
        corrections = [Correction("the sampler", drawn / labels.counts, is_weighting=False)]
        if not hasattr(loss, "children"):
            reason = "the loss is a function, so its weights cannot be read; pass a loss module"
            return conclude([Doubt(reason)], err_msg)
        corrections += filter(None, [loss_weighting(loss, labels)])
    if y_original is None:
        return conclude([_with_unknown_history(labels, corrections)], err_msg)
    original, _ = read_label_pair(y_original=y_original, y=labels.classes)
    if original.classes != labels.classes or not original.counts.all():
        raise ValueError("y_original and the training labels have different classes")
    resampling = Correction("resampling", labels.counts / original.counts, is_weighting=False)
    return conclude(
        [double_correction(labels, original.counts, [resampling, *corrections])], err_msg
    )


def assert_weights_favor_rare(weights: Any, y: Any, *, err_msg: str = "") -> None:
    """Fail (IMB011) unless the rarer classes of `y` have the greater weights.

    `weights` is a mapping by label, one weight a class in sorted order, one weight a row, a
    single `pos_weight`, or a torch loss module.
    """
    __tracebackhide__ = True
    labels = read_labels(y)
    source = "the weighting"
    if hasattr(weights, "children"):
        found = loss_weighting(weights, labels)
        weights = found.factors if found else np.ones(len(labels.classes))
        source = found.source if found else "the loss's weight"
    correction = Correction(source, class_weights(weights, labels, "weights"))
    verdict: Verdict = inverted_weights(labels, labels.counts, correction, or_equal=True)
    if not _is_rarer(labels.counts, labels.rare, labels.common):
        verdict = Doubt(
            "no class of y is clearly rarer than another; pass the labels from before resampling"
        )
    conclude([verdict], err_msg)


def assert_sampler_balances(
    sampler: Any, y: Any, *, min_ratio: float = 0.5, err_msg: str = ""
) -> None:
    """Fail (IMB012) unless each class is drawn at least `min_ratio` as often as any other.

    `sampler` is a torch sampler or loader, any iterable of row numbers, or an imbalanced-learn
    sampler. A `WeightedRandomSampler` is judged by its weights; other iterables are drawn from.
    """
    __tracebackhide__ = True
    conclude([_balance(sampler, read_labels(y), min_ratio)], err_msg)


def double_correction(
    labels: Labels, counts: Array, corrections: Sequence[Correction]
) -> Problem | None:
    """`counts` are the rows of each class before any of the `corrections`."""
    rare, common = int(counts.argmin()), int(counts.argmax())
    lifts = [correction.lift(rare, common) for correction in corrections]
    total = counts[rare] / counts[common] * np.prod(lifts)
    strong = [(c, lift) for c, lift in zip(corrections, lifts, strict=True) if lift >= MIN_LIFT]
    if len(strong) < 2 or total < _OVERSHOOT:
        return None
    steps = " and ".join(f"{lift:,.1f} times by {c.source}" for c, lift in strong)
    return Problem(
        "IMB003",
        f"{labels.name(rare)} is boosted {steps}, so it counts {total:,.1f} times as much as "
        f"{labels.name(common)}",
        f"keep one correction: drop {' or '.join(c.source for c, _ in strong)}",
    )


def inverted_weights(
    labels: Labels, counts: Array, correction: Correction, *, or_equal: bool = False
) -> Problem | None:
    """`or_equal` also objects if the rarest class only weighs the same as the largest."""
    weights = correction.factors
    common = int(counts.argmax())
    for rare in np.argsort(counts).tolist():
        is_rarest = rare == counts.argmin()
        lift = correction.lift(rare, common)
        # Between the extremes a weight may follow a cost, so only a clear inversion counts.
        limit = (1 + 1e-9 if or_equal else 0.99) if is_rarest else 1 / MIN_LIFT
        if lift < limit and _is_rarer(counts, rare, common):
            return Problem(
                "IMB011",
                f"{correction.source} gives {weights[rare]:.3g} to {labels.name(rare)} "
                f"({counts[rare]:,} rows) and {weights[common]:.3g} to {labels.name(common)} "
                f"({counts[common]:,} rows), so it does not favour the rare class",
                inverse_frequency_help(correction.source, counts),
            )
    return None


def inverse_frequency_help(source: str, counts: Array) -> str:
    """Each kind of weighting takes its weights in a form of its own."""
    if source == "scale_pos_weight":
        return f"give it the negative rows over the positive ones, {counts[0] / counts[1]:.3g} here"
    maker = _WEIGHT_MAKERS.get(source, "`runtime_checks.balanced_class_weights`")
    return f"weight by inverse frequency, as {maker} does"


def misfit_sampler(sampler: Any, rows: int) -> Problem | None:
    """Whether a weighted sampler was made for another number of rows."""
    weights = len(sampler.weights)
    if weights == rows:
        return None
    effect = (
        f"only the first {weights:,} are ever drawn" if weights < rows else "it draws past them"
    )
    message = f"the sampler has {weights:,} weights for {rows:,} rows, so {effect}"
    return Problem("IMB012", message, SAMPLER_HELP)


def _is_rarer(counts: Array, rare: int, common: int) -> bool:
    both = int(counts[rare] + counts[common])
    return counts[common] >= MIN_LIFT * counts[rare] and too_few(int(counts[rare]), both, 0.5)


def _with_unknown_history(labels: Labels, corrections: list[Correction]) -> Verdict:
    if len(labels.classes) < 2:
        return Doubt(f"the labels hold only {labels.name(0)}")
    if problem := double_correction(labels, labels.counts, corrections):
        return problem
    weightings = [correction for correction in corrections if correction.is_weighting]
    if not weightings:
        return None
    weights = np.prod([correction.factors for correction in weightings], axis=0)
    mass = labels.counts * np.prod([correction.factors for correction in corrections], axis=0)
    heavy, light = int(weights.argmax()), int(weights.argmin())
    if weights[heavy] < MIN_LIFT * weights[light] or mass[heavy] < _OVERSHOOT * mass[light]:
        return None
    rows = labels.counts
    if rows[heavy] > MIN_LIFT * rows[light]:
        return None  # The weights favour the common class: a mistake, but another one.
    summary = (
        f"{labels.name(heavy)} has {rows[heavy]:,} rows to the {rows[light]:,} of "
        f"{labels.name(light)}, and {weightings[0].source} makes it count "
        f"{mass[heavy] / max(mass[light], 1e-300):,.1f} times as much"
    )
    if labels.skew >= SKEW_RATIO:
        return Doubt(f"{summary}; pass y_original to show whether the rows were resampled")
    return Problem(
        "IMB003",
        f"the rows are already balanced, yet weighted too: {summary}",
        "keep one correction: resample or weight, not both; if the classes were always this "
        "even and the weights are costs, pass `y_original`",
    )


def _balance(sampler: Any, labels: Labels, min_ratio: float) -> Verdict:
    source = sampler_of(sampler)
    if is_weighted(source) and (problem := misfit_sampler(source, len(labels))):
        return problem
    if len(labels.classes) < 2:
        return Doubt(f"y holds only {labels.name(0)}")
    drawn = _draws(sampler, labels)
    least, most = int(drawn.argmin()), int(drawn.argmax())
    if drawn[least] >= min_ratio * drawn[most] * (1 - 1e-9):
        return None
    summary = (
        f"{labels.name(least)} is {percent(drawn[least] / drawn.sum())} of the rows drawn and "
        f"{labels.name(most)} is {percent(drawn[most] / drawn.sum())}"
    )
    is_exact = is_weighted(source) or hasattr(sampler, "fit_resample")
    both = int(drawn[least] + drawn[most])
    if not is_exact and not too_many(int(drawn[most]), both, 1 / (1 + min_ratio)):
        return Doubt(f"{summary}, but {drawn.sum():,} draws are too few to be sure")
    if not getattr(source, "replacement", True) and is_weighted(source):
        summary += ", since without replacement a rare row is drawn only once"
    help = "raise its `sampling_strategy`" if hasattr(sampler, "fit_resample") else SAMPLER_HELP
    return Problem("IMB012", summary, help)


def _loader_labels(loader: Any, y: Any) -> Labels:
    dataset = loader.dataset
    if y is None:
        return dataset_labels(dataset) or labels_of_examples(dataset)
    labels = read_labels(y)
    require_equal_lengths(dataset=len(dataset), y=len(labels))
    return labels


def _draws(sampler: Any, labels: Labels) -> Array:
    """The rows of each class in one epoch."""
    if hasattr(sampler, "fit_resample"):
        return resampled_counts(sampler, labels, labels.counts)
    sampler = sampler_of(sampler)
    if is_weighted(sampler):
        return expected_draws(sampler, labels)
    if type(sampler).__name__ in ("RandomSampler", "SequentialSampler"):
        return labels.counts
    batches = [to_numpy(batch).ravel() for batch in islice(sampler, _MAX_DRAWS)]
    if not batches:
        raise ValueError("the sampler is empty")
    rows = np.concatenate(batches)
    if rows.dtype.kind not in "iu":
        raise ValueError(f"a sampler must give row numbers, not values such as {rows[0]}")
    if rows.max() >= len(labels):
        raise ValueError(f"the sampler draws row {rows.max():,}, but y has {len(labels):,} rows")
    return labels.take(rows).counts
