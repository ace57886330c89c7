"""Measures of calibration."""

from __future__ import annotations

from imblint.domain.run import Run
from imblint.domain.values import Data
from imblint.facts.events import ProbabilityUse
from imblint.syntax import nodes as n

CALIBRATION_ERROR = "given to a calibration error"


def measured(run: Run, scores: Data, node: n.Expr, purpose: str, *, is_raw: bool) -> None:
    """Unless they are the model's own, they are what its own may be compared with."""
    assert scores.prediction
    use = ProbabilityUse(run.flow.site(node), scores.prediction, scores.rows, purpose, True)
    (run.facts.probability_uses if is_raw else run.facts.corrected_uses).append(use)
