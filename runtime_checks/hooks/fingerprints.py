"""Short traces by which rows are known again, so that no array has to be kept.

Rows are recognised by their labels, which scalers, encoders and copies leave alone.
"""

from __future__ import annotations

import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..labels import Array, Labels, read_labels, to_numpy
from ..leakage.table import Table, spread

_MOST_CLASSES = 1000
_PROBE_ROWS = 32
_PROBE_COLUMNS = 4


class Fingerprint(NamedTuple):
    """The same for a list of labels however its classes are spelled."""

    counts: tuple[int, ...]
    order: int

    @classmethod
    def of(cls, labels: Labels) -> Fingerprint:
        return cls(tuple(sorted(labels.counts.tolist())), labels.pattern)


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


class Origin(NamedTuple):
    """The whole data set that some labels are a part of."""

    rows: int | None
    """A checksum of its features, if they could be read and differ from row to row."""
    labels: Fingerprint
    column: str | None

    @classmethod
    def of(cls, X: Any, labels: Labels) -> Origin:
        rows, checksum = spread(np.arange(len(labels)), _PROBE_ROWS), None
        sample = None
        if getattr(X, "ndim", 0) == 2 and X.shape[0] == len(labels):
            if hasattr(X, "iloc"):
                sample = X.iloc[:, :_PROBE_COLUMNS].iloc[rows].to_numpy().tolist()
            elif isinstance(X, np.ndarray):
                sample = X[rows, :_PROBE_COLUMNS].tolist()
        if sample and sample.count(sample[0]) < len(sample) / 2:
            checksum = zlib.crc32(ascii((len(labels), sample)).encode())
        return cls(checksum, Fingerprint.of(labels), labels.column)


def class_labels(y: Any) -> Labels | None:
    """None for what is not a classification target: measurements, ids, a single class."""
    try:
        labels = read_labels(y)
    except (TypeError, ValueError):
        return None
    if not 2 <= len(labels.classes) <= min(_MOST_CLASSES, len(labels) / 2):
        return None
    columns = getattr(y, "columns", [getattr(y, "name", None)])
    is_named = len(columns) == 1 and isinstance(columns[0], str)
    return replace(labels, column=columns[0]) if is_named else labels


def flat_labels(values: Any) -> Array | None:
    """Predicted or true labels as they are, even of one class. None for scores."""
    array = to_numpy(values)
    if not array.ndim or array.size != len(array):
        return None
    is_scores = array.dtype.kind == "f" and (array[:100] % 1 != 0).any()
    return None if is_scores else array.ravel()


def first_rows(labels: Labels) -> Array:
    return np.array([np.argmax(labels.codes == code) for code in range(len(labels.classes))])
