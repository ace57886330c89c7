"""Which column of a model's probabilities for each class is taken as its score."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.run import Run
from imblint.domain.values import Data
from imblint.facts.events import Prediction, Taken, TakenColumn
from imblint.syntax import nodes as n


def _has_each_class(run: Run, guess: Prediction) -> bool:
    if guess.level != "probability" or guess.column or guess.complement:
        return False
    if guess.model.kind == "estimator":
        # An unseen model may be an old Keras one, whose `predict_proba` gave one column.
        may_be_keras = run.uses("keras") or run.uses("tensorflow")
        return bool(guess.model.classifies and (guess.model.name or not may_be_keras))
    return bool(guess.head and guess.head.squash == "softmax" and guess.head.width != 1)


def moved(data: Data) -> Data:
    """`p.T` or `row[1:]`: position 0 may no longer be class 0."""
    guess = data.prediction
    if guess is None or guess.column or guess.level != "probability":
        return data
    return changed(data, role=changed(guess, column=TakenColumn(guess.site, "other")))


def taken(run: Run, whole: Data, part: Data, which: Taken, node: n.Expr) -> Data:
    """`probabilities[:, 0]` or `probabilities.max(axis=1)`."""
    if not (whole.prediction and part.prediction):
        return part
    is_whole = _has_each_class(run, whole.prediction)
    column = TakenColumn(run.flow.site(node), which if is_whole else "other")
    return changed(part, role=changed(part.prediction, column=column))
