"""Measures of calibration that are written out by hand."""

from __future__ import annotations

from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, Hits, Measure
from imblint.facts.events import ProbabilityUse
from imblint.facts.rows import Filter
from imblint.flow.site import Site
from imblint.flow.values import Value
from imblint.syntax import nodes as n

BRIER_SCORE = "given to the Brier score"
CALIBRATION_ERROR = "given to a calibration error"


def measured(run: Run, scores: Data, site: Site, purpose: str, *, is_raw: bool) -> None:
    """Unless they are the model's own, they are what its own may be compared with."""
    assert scores.prediction
    use = ProbabilityUse(site, scores.prediction, scores.rows, purpose, True)
    (run.facts.probability_uses if is_raw else run.facts.corrected_uses).append(use)


def note_gap(run: Run, left: Value, right: Value, node: n.Expr) -> None:
    """`hits[band].mean() - confidence[band].mean()`, one term of a calibration error."""
    for mean, rate in ((left, right), (right, left)):
        if isinstance(mean, Data) and mean.prediction and _is_rate(rate) and _is_band(mean):
            level = mean.prediction.level
            if level in ("total", "derived"):
                measured(run, mean, run.flow.site(node), CALIBRATION_ERROR, is_raw=level == "total")


def _is_rate(value: Value) -> bool:
    if isinstance(value, Amount):
        return bool(value.labels and value.labels.rows.events(Filter))
    return isinstance(value, Data) and isinstance(value.role, Hits | Measure)


def _is_band(scores: Data) -> bool:
    return any(isinstance(event, Filter) for event in scores.rows.history[-1:])


def note_squared_error(run: Run, errors: Data, node: n.Expr) -> None:
    """`(p - y) ** 2` may be a training loss too, so only its name tells a Brier score."""
    function = run.flow.frames[-1].function
    names = [*map(_name, getattr(run.flow.statement, "targets", ()))]
    words = " ".join([*names, function.definition.name if function else ""]).lower()
    if errors.prediction and "brier" in words and "loss" not in words:
        is_raw = errors.prediction.level == "error"
        measured(run, errors, run.flow.site(node), BRIER_SCORE, is_raw=is_raw)


def note_key(run: Run, key: str, value: Value, node: n.Expr) -> None:
    """`{"brier": np.mean((p - y) ** 2)}`."""
    if "brier" not in key.lower() or "loss" in key.lower():
        return
    for _, errors in run.flow.options(value):
        guess = errors.prediction if isinstance(errors, Data) else None
        if isinstance(errors, Data) and guess and guess.level == "squared error":
            measured(run, errors, run.flow.site(node), BRIER_SCORE, is_raw=True)


def _name(node: n.Expr) -> str:
    """Of `self.brier` or `scores["brier"]`."""
    if isinstance(node, n.Subscript):
        return str(node.index.value) if isinstance(node.index, n.Literal) else _name(node.value)
    return n.dotted(node) or ""
