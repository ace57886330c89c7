"""What has happened to the data and the models, in a few hundred bytes a step."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import numpy as np

from imblint.core.findings import Span
from imblint.core.settings import Settings

from ..corrections import Correction
from ..labels import Array, Labels, row_count
from ..problems import Problem
from .fingerprints import Fingerprint, Origin, Probe, flat_labels
from .identities import ByIdentity
from .models import Event, Model, Prediction
from .sightings import Sighting, Target, Unsettled
from .true_scores import TrueScores

Role = Literal["training", "held out"]

_REMEMBERED = 256
_COMPARED = 16
"""How many of the last predictions a metric's argument is compared with."""


@dataclass
class Resampling:
    """The rows that a sampler returned, or a part of them."""

    site: Span
    sampler: str
    fingerprint: Fingerprint
    before: Array
    after: Array
    """The rows of each class."""
    first_rows: Array
    """Where each class first occurs, which ties it to its new name after an encoding."""
    probe: Probe | None = None
    only_cleans: bool = False
    source: Role | None = None
    """The side of a split that the sampler was given."""
    is_trained_on: bool = False
    is_explained: bool = False
    """A finding has already said that these rows should not have been made."""
    true_scores: TrueScores | None = None

    def original_counts(self, labels: Labels) -> Array:
        """`before`, in the order of the classes of `labels`."""
        if Fingerprint.of(labels) != self.fingerprint:
            return self.before
        return self.before[np.argsort(labels.codes[self.first_rows])]

    def correction(self, labels: Labels) -> Correction:
        factors = labels.counts / self.original_counts(labels)
        return Correction(self.sampler, factors, is_weighting=False)


@dataclass(frozen=True)
class LeakedFolds:
    """A cross-validation of resampled rows."""

    site: Span
    before: Array
    after: Array
    true_scores: TrueScores


@dataclass(frozen=True)
class BlindSplit:
    """A split that ignored labels which were not in sight. Training shows them."""

    site: Span
    help: str


@dataclass(frozen=True)
class ScaledLoss:
    """A loss whose `weight` only scales it, which is a mistake unless it is one term of a sum."""

    problem: Problem
    site: Span
    node: Any
    """In the autograd graph."""


@dataclass
class Dataset:
    is_trained_on: bool = False


@dataclass
class Loader:
    """The classes of the rows that training draws from, and what has boosted them."""

    classes: Labels | None = None
    """One row for each class."""
    counts: Array | None = None
    """The rows of each class before any correction."""
    corrections: list[Correction] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    resampling: Resampling | None = None
    by_weight_only: bool = False
    """The labels are out of sight, so rows of one sampler weight stand for a class."""
    sampler_site: Span | None = None
    """Set if its sampler lifts the rare class."""
    dataset: Dataset = field(default_factory=Dataset)
    batch_size: int | None = None


class History:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.resamplings: deque[Resampling] = deque(maxlen=_REMEMBERED)
        self.parts: deque[tuple[Fingerprint, Role]] = deque(maxlen=_REMEMBERED)
        self.origins: dict[Fingerprint, Origin] = {}
        """Of all that was split, trained on or otherwise used as labels."""
        self.blind_splits: dict[int, BlindSplit] = {}
        """By the number of training rows."""
        self.leaked_folds: LeakedFolds | None = None

        self.models: ByIdentity[Model] = ByIdentity()
        self.last_trained: Model | None = None
        self.last_remedied: Model | None = None
        self.predictions: deque[Prediction] = deque(maxlen=_REMEMBERED)
        self.scoring_at: Span | None = None
        """The last call of `.score`."""
        self.sightings: set[Sighting] = set()

        self.network = Model()
        """Stands for whatever torch's last optimizer trains."""
        self.has_trained_network = False
        self.scaled_loss: ScaledLoss | None = None
        self.sampler_sites: ByIdentity[Span] = ByIdentity()
        self.datasets: ByIdentity[Dataset] = ByIdentity()
        self.loaders: ByIdentity[Loader] = ByIdentity()
        self.training_loader: Loader | None = None
        """The last one to start an epoch with gradients on."""

    def resampling_of(self, labels: Labels | None, X: Any = None) -> Resampling | None:
        """The sampler that these rows came from, if any did."""
        if not self.resamplings:
            return None
        if labels is None:
            alike = [r for r in self.resamplings if r.after.sum() == row_count(X)]
        else:
            fingerprint = Fingerprint.of(labels)
            alike = [r for r in self.resamplings if r.fingerprint.counts == fingerprint.counts]
            if same := [r for r in alike if r.fingerprint == fingerprint]:
                return same[-1]
        # Equal counts may be a coincidence, so the features have to agree too.
        probe = Probe.of(X, labels) if alike and X is not None else None
        return next(
            (r for r in reversed(alike) if probe and r.probe and r.probe.shares_a_column(probe)),
            None,
        )

    def role_of(self, labels: Labels) -> Role | None:
        fingerprint = Fingerprint.of(labels)
        roles = {role for known, role in self.parts if known == fingerprint}
        return roles.pop() if len(roles) == 1 else None

    def note_labels(self, X: Any, labels: Labels, *parts: Labels) -> None:
        """These are true labels, and `parts` were made from them."""
        fingerprint = Fingerprint.of(labels)
        origin = self.origins.pop(fingerprint, None) or Origin.of(X, labels)
        self.origins |= dict.fromkeys([fingerprint, *map(Fingerprint.of, parts)], origin)
        while len(self.origins) > _REMEMBERED:
            del self.origins[next(iter(self.origins))]

    def is_labels(self, labels: Labels | None, model: Model | None = None) -> bool:
        """Whether these are known as true labels, or are what `model`'s training left over."""
        if labels is None:
            return False
        if Fingerprint.of(labels) in self.origins:
            return True
        if model is None or len(model.trained_on) != len(labels.classes):
            return False
        whole = tuple(sorted((labels.counts + model.trained_on).tolist()))
        return any(known.counts == whole for known in self.origins)

    def stated_balance(self, labels: Labels) -> Literal["skewed", "balanced"] | None:
        """What the config says of this target. Live labels are known by their column alone."""
        settings, stated = self.settings, self.settings.balance
        if settings.targets:
            origin = self.origins.get(Fingerprint.of(labels))
            column = labels.column or (origin and origin.column)
            for key, value in settings.targets.items():
                if column in (key, key.rpartition(":")[2]):
                    if isinstance(value, tuple):
                        is_skewed = max(value) >= settings.skew_ratio * min(value)
                        value = "skewed" if is_skewed else "balanced"
                    stated = value
        return None if stated == "auto" else stated

    def is_skewed(self, labels: Labels, counts: Array | None = None) -> bool:
        if stated := self.stated_balance(labels):
            return stated == "skewed"
        skew = labels.skew if counts is None else counts.max() / counts.min()
        return bool(skew >= self.settings.skew_ratio)

    def model_of(self, model: Any) -> Model:
        return self.models.get(model) or self.models.set(model, Model.of(model))

    def note_training(self, model: Model, X: Any, labels: Labels) -> None:
        self.note_labels(X, labels)
        model.trained_on, self.last_trained = tuple(labels.counts.tolist()), model
        counts = tuple(sorted(model.trained_on))
        for resampling in self.resamplings:
            resampling.is_trained_on |= resampling.fingerprint.counts == counts

    def note_unseen_training(self) -> None:
        """Its rows cannot be traced, so they may be any resampled ones that are not held out."""
        self.last_trained = None
        for resampling in self.resamplings:
            resampling.is_trained_on |= resampling.source is None

    def recent_predictions(self, rows: int) -> Iterator[Prediction]:
        """Those of so many rows, the last first."""
        return islice((p for p in reversed(self.predictions) if p.rows == rows), _COMPARED)

    def prediction_deciding(self, labels: Array | None) -> Prediction | None:
        """The last prediction that these labels are, or were cut from by a threshold."""
        if labels is None:
            return None
        return next((p for p in self.recent_predictions(len(labels)) if p.decides(labels)), None)

    def prediction_for(self, given: Any, rows: int) -> Prediction | None:
        """The prediction that a metric was given; failing that, the last of as many rows."""
        last = next(self.recent_predictions(rows), None)
        return last and (self.prediction_deciding(flat_labels(given)) or last)

    def target_of(self, labels: Labels, model: Model | None) -> Target:
        resampling = self.resampling_of(labels)
        counts = resampling.original_counts(labels) if resampling else labels.counts
        by_class = tuple(zip(labels.classes, counts.tolist(), strict=True))
        return Target(by_class, model, self.origins.get(Fingerprint.of(labels)))

    def note_metric(
        self, labels: Labels | None, model: Model | None, *, sees_rare_class: bool = True
    ) -> None:
        """A metric other than accuracy. If its labels are out of sight, it may be about any."""
        target = self.target_of(labels, model) if labels else Target()
        self.sightings.add(Sighting(target, sees_rare_class))

    def settles(self, unsettled: Unsettled) -> bool:
        return any(map(unsettled.is_settled_by, list(self.sightings)))
