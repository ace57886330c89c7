"""Observers of torch's samplers, loaders and losses."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from imblint.core.findings import Span

from ..assertions.corrections import MIN_LIFT, SAMPLER_HELP, misfit_sampler
from ..corrections import Correction
from ..labels import Labels
from ..loaders import (
    dataset_labels,
    expected_draws,
    is_weighted,
    sampler_of,
    weight_levels,
    weighting,
)
from ..problems import Problem, percent
from .calls import Call
from .fingerprints import class_labels
from .history import Dataset, Loader
from .loss_arguments import judge_logits, note_element_weight
from .models import Model
from .scoring import report_resampled_evaluation
from .splitting import judge_blind_split, judge_resampled, judge_unstratified
from .training import judge_corrections, judge_weights
from .watcher import Watcher

_WEIGHT_PARAMETER = {
    "binary_cross_entropy_with_logits": "pos_weight",
    "cross_entropy": "weight",
    "nll_loss": "weight",
    "focal_loss": "alpha",
}
_WEIGHTS_JUDGED_AN_EPOCH = 8
_MOST_LEVELS = 1000


def new_sampler(watcher: Watcher, call: Call) -> None:
    watcher.history.sampler_sites.set(call.args[0], call.site())
    _judge_replacement(watcher, call.args[0], call.site())


def new_loader(watcher: Watcher, call: Call) -> None:
    _examine(watcher, call.args[0], call)


def new_optimizer(watcher: Watcher, call: Call) -> None:
    watcher.count("fit")
    watcher.history.network = Model()
    watcher.steps.clear()


def new_epoch(watcher: Watcher, call: Call) -> None:
    history, loader = watcher.history, call.args[0]
    record = history.loaders.get(loader) or _examine(watcher, loader, call)
    if torch.is_grad_enabled():
        history.training_loader = record
        record.dataset.is_trained_on = True
        watcher.judged_weights.clear()
        watcher.steps.clear()
        history.has_trained_network = True
        if record.events:
            history.network.is_remedied, history.network.remedy = True, record.events[0]
            history.last_remedied = history.network
    elif record.events:
        site = call.site()
        watcher.defer(id(record), lambda: _judge_evaluation(watcher, record, site))


def loss(watcher: Watcher, call: Call) -> None:
    output, network = call.argument(0), watcher.history.network
    is_single = output.ndim > 0 and output.numel() == len(output) == call.argument(1).numel()
    network.has_one_output = is_single and network.has_one_output is not False
    judge_logits(watcher, call)
    if call.name.startswith("binary"):
        note_element_weight(watcher, call)
    if (name := _WEIGHT_PARAMETER.get(call.name)) and (weights := call.option(name)) is not None:
        _judge_class_weights(watcher, call, name, weights)


def _judge_class_weights(watcher: Watcher, call: Call, name: str, weights: Any) -> None:
    judged, targets = watcher.judged_weights, call.argument(1)
    if len(judged) >= _WEIGHTS_JUDGED_AN_EPOCH:
        return
    for known, size in judged:
        if known is weights and size == targets.numel():
            return
    if (
        not targets.ndim
        or not call.argument(0).requires_grad
        or np.prod(np.shape(weights)) > _MOST_LEVELS
    ):
        return
    judged.append((weights, targets.numel()))
    history = watcher.history
    record = history.training_loader
    if record is None or len(targets) > (record.batch_size or len(targets)):
        record = _describe(watcher, class_labels(targets))
    is_one_label_a_row = targets.numel() == len(targets) or (name == "weight" and targets.ndim == 2)
    if record.classes is None or record.counts is None or not is_one_label_a_row:
        return
    if np.ndim(weights) == 0 and name == "alpha":
        return  # The customary 0.25 makes up for the focusing factor, and is no class weight.
    if record.by_weight_only:
        correction: Correction | None = _by_rank(name, weights, len(record.counts))
    else:
        correction = weighting(name, weights, record.classes)
    corrections = [*record.corrections, *filter(None, [correction])]
    judge_corrections(
        watcher,
        call.site(),
        history.network,
        record.classes,
        record.counts,
        corrections,
        record.events,
    )


def random_split(watcher: Watcher, call: Call) -> None:
    labels, site = _class_labels_of(call.argument(0)), call.site()
    watcher.count("split")
    first = "split first, then resample only the training part"
    if labels and not judge_resampled(watcher, "IMB001", site, None, labels, first):
        help = "split the indices with `train_test_split(..., stratify=y)`, and use `Subset`"
        judge_unstratified(watcher, site, labels, help, labels.take(call.result[-1].indices))


def _class_labels_of(dataset: Any) -> Labels | None:
    labels = dataset_labels(dataset)
    return labels if labels and class_labels(labels.codes) else None


def _describe(watcher: Watcher, labels: Labels | None) -> Loader:
    if labels is None:
        return Loader()
    record = Loader(replace(labels, codes=np.arange(len(labels.classes))), labels.counts)
    if resampling := watcher.history.resampling_of(labels):
        record.resampling, record.counts = resampling, resampling.original_counts(labels)
        record.corrections.append(resampling.correction(labels))
        record.events.append((resampling.site, "resampled"))
    return record


def _examine(watcher: Watcher, loader: Any, call: Call) -> Loader:
    history, sampler = watcher.history, sampler_of(loader)
    labels = _class_labels_of(loader.dataset)
    if labels:
        judge_blind_split(watcher, labels)
        history.note_labels(None, labels)
    record = history.loaders.set(loader, _describe(watcher, labels))
    known = history.datasets.get(loader.dataset)
    record.dataset = known or history.datasets.set(loader.dataset, Dataset())
    record.batch_size = loader.batch_size
    if not is_weighted(sampler):
        return record
    site = history.sampler_sites.get(sampler) or call.site()
    levels = weight_levels(sampler)
    problem = misfit_sampler(sampler, len(loader.dataset)) or _misaligned(levels, labels)
    if problem:
        watcher.report(problem, site, (site, "built"), (call.site(), "used"))
    if problem or _judge_replacement(watcher, sampler, site):
        return record
    if labels is None:
        if not 2 <= len(levels.classes) <= min(_MOST_LEVELS, len(levels) / 2):
            return record
        labels, record.by_weight_only = levels, True
        names = ("common",) * (len(levels.classes) - 1) + ("rare",)
        record.classes, record.counts = Labels(names, np.arange(len(names))), levels.counts
    drawn = Correction("the sampler", expected_draws(sampler, labels) / labels.counts, False)
    record.corrections.append(drawn)
    if drawn.lift(labels.rare, labels.common) >= MIN_LIFT:
        record.sampler_site = site
        record.events.append((site, "balanced"))
    if len(levels.classes) <= len(labels.classes) and not record.by_weight_only:
        judge_weights(watcher, site, labels, labels.counts, drawn)
    return record


def _judge_replacement(watcher: Watcher, sampler: Any, site: Span) -> bool:
    rows = len(sampler.weights)
    if getattr(sampler, "replacement", True) or sampler.num_samples < rows:
        return False
    if not 2 <= len(weight_levels(sampler).classes) <= max(rows / 2, 2):
        return False  # A weight of its own for each row orders them on purpose.
    message = (
        f"the sampler draws all {rows:,} rows without replacement, so an epoch is only a "
        "shuffle and the classes stay as they were"
    )
    watcher.report(Problem("IMB012", message, SAMPLER_HELP), site, (site, "built"))
    return True


def _misaligned(levels: Labels, labels: Labels | None) -> Problem | None:
    """Weights made from these very classes, but in another order of rows."""
    if labels is None or sorted(levels.counts) != sorted(labels.counts) or labels.skew < MIN_LIFT:
        return None
    rare_rows = labels.codes == labels.rare
    right = int(np.sum(levels.codes[rare_rows] == levels.rare))
    if 2 * right > rare_rows.sum() or len(set(labels.counts.tolist())) < len(labels.counts):
        return None
    message = (
        f"only {right:,} of the {rare_rows.sum():,} rows of {labels.name(labels.rare)} get that "
        "class's weight: the weights are in another order than the data set"
    )
    return Problem("IMB012", message, SAMPLER_HELP)


def _by_rank(name: str, weights: Any, levels: int) -> Correction:
    """With no labels in sight, the heaviest class of the loss is taken to be the sampler's."""
    values = torch.as_tensor(weights).detach().flatten()
    factors = np.ones(levels)
    factors[-1] = float(values[0] if name == "pos_weight" else values.max() / values.min())
    return Correction(f"the loss's {name}", factors)


def _judge_evaluation(watcher: Watcher, record: Loader, site: Span) -> None:
    """A loader is held out if it only ran without gradients, while another one trained."""
    trained = watcher.history.has_trained_network
    if record.dataset.is_trained_on:
        return
    if record.resampling and record.resampling.source == "held out":
        if not record.resampling.is_explained:
            report_resampled_evaluation(watcher, record.resampling, site)
    elif record.sampler_site and trained and record.counts is not None:
        rare = record.counts.argmin()
        drawn = record.counts * np.prod([c.factors for c in record.corrections], axis=0)
        message = (
            "an evaluation loader has a weighted sampler, which takes the rare class from "
            f"{percent(record.counts[rare] / record.counts.sum())} to "
            f"{percent(drawn[rare] / drawn.sum())} of its rows"
        )
        problem = Problem("IMB005", message, "give the sampler to the training loader only")
        watcher.report(problem, record.sampler_site, *record.events, (site, "evaluated"))
