"""A trained model's intercept, moved by hand back to the true base rate."""

from __future__ import annotations

from imblint.domain.run import Run
from imblint.domain.values import Estimator, Network, meaning
from imblint.flow.values import Instance, contents
from imblint.syntax import nodes as n

_INTERCEPTS = {"intercept_", "bias"}


def note_store(run: Run, target: n.Expr) -> None:
    """`model.intercept_ += np.log(ratio)` or `net.head.bias.data[1] -= shift`."""
    owners, is_intercept = [], False
    while isinstance(target, n.Attribute | n.Subscript):
        is_intercept = is_intercept or getattr(target, "name", None) in _INTERCEPTS
        target = target.value
        owners += [target] if is_intercept else []
    for owner in (item for node in owners for item in contents(run.flow.evaluate(node))):
        known = owner.meaning if isinstance(owner, Instance) else meaning(owner)
        if isinstance(known, Estimator | Network):
            # A pipeline and its last step are trained at one site.
            sites = {fit.site for fit in known.model.fits}
            for fit in run.facts.fits:
                fit.corrected = fit.corrected or fit.site in sites
