"""Library measures of calibration that say nothing of any class."""

from __future__ import annotations

from imblint.domain.arrays.calibration import CALIBRATION_ERROR, measured
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.flow.values import Unknown, Value


def error(call: Call, *, guess: Arg) -> Value:
    """`calibration_error(preds, target)`, which takes logits or probabilities."""
    scores = as_data(call.run, guess)
    if scores.prediction:
        is_raw = scores.prediction.level in ("probability", "raw")
        measured(call.run, scores, call.site(), CALIBRATION_ERROR, is_raw=is_raw)
    return Unknown()
