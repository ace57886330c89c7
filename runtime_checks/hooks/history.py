"""What has happened to the data, in a few hundred bytes a step: no array is kept.

Rows are recognised by their labels, which scalers, encoders and copies leave alone.
"""

from __future__ import annotations

import zlib
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from imblint.core.findings import Span

from ..corrections import Correction
from ..labels import Array, Labels, read_labels, row_count
from ..leakage.table import Table, spread

if TYPE_CHECKING:
    from .on_torch import Loader

Role = Literal["training", "held out"]

_REMEMBERED = 256
_MOST_CLASSES = 1000
_PROBE_ROWS = 32
_PROBE_COLUMNS = 4


class Fingerprint(NamedTuple):
    """The same for a list of labels however its classes are spelled."""

    counts: tuple[int, ...]
    order: int

    @classmethod
    def of(cls, labels: Labels) -> Fingerprint:
        changes = labels.codes[1:] != labels.codes[:-1]
        return cls(tuple(sorted(labels.counts.tolist())), zlib.crc32(changes.tobytes()))


class Probe(NamedTuple):
    """Traces of the first columns that shifting and scaling leave alone."""

    sample: Array
    """Some rows, standardised."""
    class_means: Array
    """Standardised, so they also survive a shuffle."""

    @classmethod
    def of(cls, X: Any, labels: Labels | None) -> Probe | None:
        try:
            table = Table(
                X.iloc[:, :_PROBE_COLUMNS] if hasattr(X, "iloc") and X.ndim == 2 else X, "X"
            )
        except (TypeError, ValueError):
            return None
        rows = np.arange(table.rows)
        values = table.values(rows, np.arange(min(table.width, _PROBE_COLUMNS)))
        with np.errstate(all="ignore"):
            values = (values - values.mean(axis=0)) / values.std(axis=0)
        means = np.full(values.shape[1], np.nan)
        if labels is not None and len(labels) == table.rows:
            means = values[labels.codes == 0].mean(axis=0)
        return cls(values[spread(rows, _PROBE_ROWS)], means)

    def shares_a_column(self, other: Probe) -> bool:
        in_order = np.abs(self.sample[:, :, None] - other.sample[:, None]).max(axis=0) < 1e-4
        shuffled = np.abs(self.class_means[:, None] - other.class_means) < 1e-6
        return bool(in_order.any() or (shuffled & (np.abs(other.class_means) > 1e-4)).any())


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

    def original_counts(self, labels: Labels) -> Array:
        """`before`, in the order of the classes of `labels`."""
        if Fingerprint.of(labels) != self.fingerprint:
            return self.before
        return self.before[np.argsort(labels.codes[self.first_rows])]

    def correction(self, labels: Labels) -> Correction:
        factors = labels.counts / self.original_counts(labels)
        return Correction(self.sampler, factors, is_weighting=False)


@dataclass(frozen=True)
class Prediction:
    model_id: int
    is_baseline: bool
    rows: int
    is_remedied: bool
    remedy: tuple[Span, str] | None
    """Where the model got its remedy, if that was seen."""
    score_sums: Array | None = None
    has_hard_scores: bool = False
    """Its probabilities are all 0 or 1, as a full-grown tree's are."""


@dataclass(frozen=True)
class BlindSplit:
    """A split that ignored labels which were not in sight. Training shows them."""

    site: Span
    help: str


@dataclass
class History:
    resamplings: deque[Resampling] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    parts: deque[tuple[Fingerprint, Role]] = field(
        default_factory=lambda: deque(maxlen=_REMEMBERED)
    )
    predictions: deque[Prediction] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))
    blind_splits: dict[int, BlindSplit] = field(default_factory=dict)
    """By the number of training rows."""
    remedies: dict[int, tuple[Span, str] | None] = field(default_factory=dict)
    """By the id of a fitted model."""
    last_remedy: tuple[Span, str] | None = None

    sampler_sites: WeakKeyDictionary[Any, Span] = field(default_factory=WeakKeyDictionary)
    loaders: WeakKeyDictionary[Any, Loader] = field(default_factory=WeakKeyDictionary)
    training_loader: Loader | None = None
    """The last one to start an epoch with gradients on."""
    trained_datasets: set[int] = field(default_factory=set)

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

    def note_training(self, labels: Labels) -> None:
        counts = Fingerprint.of(labels).counts
        for resampling in self.resamplings:
            resampling.is_trained_on |= resampling.fingerprint.counts == counts

    def last_prediction(self, rows: int) -> Prediction | None:
        return next((p for p in reversed(self.predictions) if p.rows == rows), None)


def class_labels(y: Any) -> Labels | None:
    """None for what is not a classification target: measurements, ids, a single class."""
    try:
        labels = read_labels(y)
    except (TypeError, ValueError):
        return None
    return labels if 2 <= len(labels.classes) <= min(_MOST_CLASSES, len(labels) / 2) else None


def first_rows(labels: Labels) -> Array:
    return np.unique(labels.codes, return_index=True)[1]
