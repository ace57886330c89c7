"""Labels and scores, from whichever array library they come."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SKEW_RATIO = 3.0
"""Classes are skewed when the largest is this many times the smallest, as in the linter."""


def to_numpy(values: Any) -> Array:
    """A list, tensor, sparse matrix, series or frame as an array; a view where possible."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu().to_dense()
        is_half = tensor.is_floating_point() and tensor.element_size() < 4
        values = tensor.float() if is_half else tensor
    elif hasattr(values, "toarray"):
        values = values.toarray()
    elif hasattr(values, "to_numpy"):
        values = values.to_numpy()
    elif isinstance(values, list | tuple) and values:
        if hasattr(values[0], "detach"):
            values = [to_numpy(value) for value in values]
        elif any(isinstance(value, str) for value in values):
            # NumPy would turn a NaN among strings into the text "nan".
            return np.array(values, dtype=object)
    return np.asarray(values)


def row_count(X: Any) -> int:
    return int(X.shape[0] if hasattr(X, "shape") else len(X))


def to_floats(values: Any, name: str) -> Array:
    """Finite numbers, or a `ValueError` that names the argument."""
    if values is None:
        raise ValueError(f"{name} is None")
    try:
        array = to_numpy(values).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if not array.size:
        raise ValueError(f"{name} is empty")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


def require_probabilities(values: Array, name: str) -> None:
    if values.min() < -1e-6 or values.max() > 1 + 1e-6:
        raise ValueError(
            f"{name} runs from {values.min():.3g} to {values.max():.3g}, so it does not hold "
            "probabilities; apply a sigmoid or softmax to logits first"
        )


def require_equal_lengths(**lengths: int) -> None:
    if len(set(lengths.values())) > 1:
        found = " and ".join(f"{name} has {length:,} rows" for name, length in lengths.items())
        raise ValueError(f"unequal lengths: {found}")


@dataclass(frozen=True)
class Labels:
    """One class a row: `codes` index `classes`, which are sorted."""

    classes: tuple[Any, ...]
    codes: Array
    column: str | None = None
    """The name of the series that held them."""

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Array:
        if len(self.classes) == 2:  # Much faster than `bincount`.
            second = np.count_nonzero(self.codes)
            return np.array([len(self) - second, second])
        return np.bincount(self.codes, minlength=len(self.classes))

    @cached_property
    def pattern(self) -> int:
        return pattern(self.codes)

    @property
    def rare(self) -> int:
        """The code of the smallest class that occurs; of equals, the last."""
        counts = np.where(self.counts > 0, self.counts, len(self) + 1)
        return len(counts) - 1 - int(counts[::-1].argmin())

    @property
    def common(self) -> int:
        return int(self.counts.argmax())

    @property
    def skew(self) -> float:
        return float(self.counts[self.common] / self.counts[self.rare])

    def name(self, code: int) -> str:
        return f"class {self.classes[code]!r}"

    def take(self, rows: Any) -> Labels:
        return Labels(self.classes, self.codes[rows])

    def recoded(self, classes: Sequence[Any]) -> Labels:
        """The same labels as codes into `classes`, which holds all of them."""
        position = {label: code for code, label in enumerate(classes)}
        table = np.array([position[label] for label in self.classes], dtype=np.int32)
        return Labels(tuple(classes), table[self.codes])


def pattern(labels: Array) -> int:
    """A checksum of where the label changes from one row to the next."""
    return zlib.crc32(np.asarray(labels[1:] != labels[:-1]).tobytes())


def read_labels(y: Any, name: str = "y") -> Labels:
    """Integer, string, boolean or one-hot labels."""
    if hasattr(y, "factorize") and y.dtype.kind == "O" and len(y):
        # pandas finds the few distinct strings far faster than Python does.
        positions, distinct = y.factorize(use_na_sentinel=False)
        return _read_objects(to_numpy(distinct).tolist(), name).take(positions)
    values = _one_label_a_row(y, name)
    if values.dtype.kind in "OUST":
        return _read_objects(values.tolist(), name)
    if values.dtype.kind in "iu" and values.min() == 0 and values.max() == 1:
        return Labels((0, 1), values.astype(np.int32))  # The usual case needs no sorting.
    classes = np.unique(values)
    if (classes != classes).any():
        raise ValueError(f"{name} holds NaN labels; drop or label those rows first")
    codes = np.searchsorted(classes, values).astype(np.int32)
    return Labels(_class_names(classes.tolist(), name), codes)


def read_label_pair(**named: Any) -> tuple[Labels, Labels]:
    """Two sets of labels, as codes into the same classes."""
    first, second = (read_labels(y, name) for name, y in named.items())
    try:
        classes = sorted(dict.fromkeys(first.classes + second.classes))
    except TypeError:
        raise ValueError(
            f"{' and '.join(named)} use different kinds of label, "
            f"such as {first.classes[0]!r} and {second.classes[0]!r}"
        ) from None
    return first.recoded(classes), second.recoded(classes)


def read_training_labels(y: Any) -> Labels:
    labels = read_labels(y)
    if len(labels.classes) < 2:
        raise ValueError(f"y holds only {labels.name(0)}; at least two classes are needed")
    return labels


def _one_label_a_row(y: Any, name: str) -> Array:
    values = to_numpy(y)
    if values.ndim not in (1, 2):
        found = f"shape {values.shape}" if values.ndim else f"a {type(y).__name__}"
        raise ValueError(f"{name} must hold one label a row, not {found}")
    if not values.size:
        raise ValueError(f"{name} is empty")
    if values.ndim == 1 or values.shape[1] == 1:
        return values.ravel()
    values = to_floats(values, name)
    if not (((values == 0) | (values == 1)).all() and (values.sum(axis=1) == 1).all()):
        raise ValueError(
            f"{name} has {values.shape[1]} columns but is not one-hot; "
            "take the argmax of scores, and check multi-label targets one column at a time"
        )
    return np.asarray(values.argmax(axis=1))


def _read_objects(values: list[Any], name: str) -> Labels:
    distinct = set(values)
    # pandas' NA refuses to be compared, so it is known by its type.
    if any(v is None or type(v).__name__ == "NAType" or v != v for v in distinct):
        raise ValueError(f"{name} holds NaN or missing labels; drop or label those rows first")
    try:
        classes = sorted(distinct)
    except TypeError:
        kinds = " and ".join(sorted({type(value).__name__ for value in distinct}))
        raise ValueError(f"{name} mixes labels of type {kinds}") from None
    position = {label: code for code, label in enumerate(classes)}
    codes = np.fromiter(map(position.__getitem__, values), np.int32, len(values))
    return Labels(_class_names(classes, name), codes)


def _class_names(classes: Iterable[Any], name: str) -> tuple[Any, ...]:
    plain = [label.item() if isinstance(label, np.generic) else label for label in classes]
    for label in plain:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"{name} holds {label:.4g}, which is a score or a measurement, not a class label"
            )
    return tuple(int(label) if isinstance(label, float) else label for label in plain)


def class_columns(classes: Sequence[Any], width: int, name: str) -> list[int]:
    """Where each class is found among `width` columns or weights."""
    if len(classes) == width:
        return list(range(width))
    if all(isinstance(label, int) and 0 <= label < width for label in classes):
        return [int(label) for label in classes]
    raise ValueError(f"{name} is for {width} classes, but the labels have {len(classes)}")


def read_scores(scores: Any, labels: Labels, name: str, pos_label: Any = None) -> Array:
    """One column for each class. A single column scores `pos_label`, or else the last class."""
    values = to_floats(scores, name)
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} must have one or two dimensions, not shape {values.shape}")
    require_equal_lengths(**{"y_true": len(labels), name: len(values)})
    if values.ndim == 2 and values.shape[1] > 1:
        return values[:, class_columns(labels.classes, values.shape[1], name)]
    if len(labels.classes) > 2:
        raise ValueError(f"{name} has one column, but there are {len(labels.classes)} classes")
    if pos_label is None:
        pos_label = 1 if labels.classes == (0,) else labels.classes[-1]
    elif len(labels.classes) == 2 and pos_label not in labels.classes:
        raise ValueError(f"pos_label {pos_label!r} is not one of {list(labels.classes)}")
    values = values.ravel()
    return np.column_stack([values if c == pos_label else 1 - values for c in labels.classes])
