"""What is remembered of a model, and of each thing that it predicted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from imblint.core.findings import Span

from ..corrections import has_remedy
from ..labels import Array, pattern, to_numpy
from ..leakage.table import spread

Event = tuple[Span, str]
"""A place, and what was done there: "split", "resampled"."""

_SPREAD_ROWS = 128
_TOP_ROWS = 64


@dataclass(eq=False)
class Model:
    """One training of one model."""

    is_estimator: bool = False
    """It has scikit-learn's interface, so scikit-learn can wrap it."""
    is_baseline: bool = False
    is_remedied: bool = False
    remedy: Event | None = None
    """Where it got its remedy, if that was seen."""
    scores_help: str = "pass the model's scores, from before the threshold or `argmax`"
    """How to get scores from it in place of labels. `{column}` is the positive class's."""
    gives_scores: bool = True
    trained_on: tuple[int, ...] = ()
    """The training rows of each class."""
    has_one_output: bool | None = None
    """For a torch network: whether every loss so far got one logit a row."""

    @classmethod
    def of(cls, model: Any) -> Model:
        if not hasattr(model, "predict") or not hasattr(model, "get_params"):
            return cls()
        record = cls(True, type(model).__name__ == "DummyClassifier", has_remedy(model))
        if hasattr(model, "predict_proba"):
            record.scores_help = "pass column {column} of the model's `predict_proba`"
        elif hasattr(model, "decision_function"):
            record.scores_help = "pass what the model's `decision_function` returns"
        else:
            record.gives_scores = False
            record.scores_help = (
                'give the ensemble `voting="soft"` and use its `predict_proba`'
                if getattr(model, "voting", None) == "hard"
                else "this model gives no scores, so judge it by recall and precision"
            )
        return record


@dataclass(frozen=True)
class Prediction:
    """Enough of a model's output to know it again, in the hands of a metric."""

    model: Model
    rows: int
    pattern: int | None = None
    """Set for labels."""
    width: int | None = None
    """Set for scores: how many columns they have."""
    sums: Array | None = None
    """Of each column of scores."""
    is_hard: bool = False
    """Its scores are all 0 or 1, as a full-grown tree's are."""
    sampled_rows: Array | None = None
    sample: Array | None = None
    """The scores of `sampled_rows`, if there are one or two columns."""

    @classmethod
    def of(cls, model: Model, output: Any, *, are_scores: bool) -> Prediction:
        values = to_numpy(output)
        if not are_scores:
            return cls(model, len(values), pattern(values.ravel()))
        values = values.reshape(len(values), -1)
        rows = sample = None
        if values.shape[1] <= 2:
            # The top rows, so that the sample holds some that a threshold would flag.
            top = np.argpartition(values[:, -1], -min(_TOP_ROWS, len(values)))[-_TOP_ROWS:]
            rows = np.union1d(top, spread(np.arange(len(values)), _SPREAD_ROWS))
            sample = values[rows]
        shown = values[:_SPREAD_ROWS] if sample is None else sample
        is_hard = bool(((shown == 0) | (np.abs(shown) == 1)).all())
        sums = values.sum(axis=0, dtype=np.float64)
        return cls(model, len(values), None, values.shape[1], sums, is_hard, rows, sample)

    def decides(self, labels: Array) -> bool:
        """Whether these are the labels that were predicted, or a threshold on the scores."""
        if len(labels) != self.rows:
            return False
        if self.sample is None:
            return self.pattern is not None and self.pattern == pattern(labels)
        ordered = labels[self.sampled_rows][self.sample[:, -1].argsort()]
        return int(np.count_nonzero(ordered[1:] != ordered[:-1])) == 1
