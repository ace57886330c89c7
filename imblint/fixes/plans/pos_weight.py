"""IMB021: give the number to `pos_weight`."""

from __future__ import annotations

from imblint.core.findings import Fix
from imblint.facts.networks import Entropy
from imblint.fixes.code.calls import keywords, name_of
from imblint.fixes.code.edits import splice
from imblint.fixes.code.tree import expect, require
from imblint.fixes.plans.case import Case


def plan(case: Case) -> Fix:
    code, loss, call = case.code, expect(case.subject, Entropy), case.call
    require(loss.takes_logits and name_of(call) == loss.name)
    here = [one for one in case.facts.entropies if one.criterion.place == loss.criterion.place]
    require(all(one.weight == "one number" and one.raises_positives for one in here))
    # Once the weight works, another remedy would correct twice.
    fits = [fit for fit in case.facts.fits if any(fit.model is one.model for one in here)]
    require(not any(fit.rebalances or fit.weightings or fit.focal for fit in fits))
    given = keywords(call)
    require("pos_weight" not in given)
    if "weight" in given:
        start, text = code.offsets(given["weight"])[0], "pos_"
    else:
        require(len(call.args) == 1 and code.text(call).startswith(f"{code.text(call.func)}("))
        start, text = code.offsets(call.args[0])[0], "pos_weight="
        require(not code.source(call)[code.offsets(call.func)[1] + 1 : start].strip())
    return Fix("pass it as `pos_weight`", (splice(code, call, start, start, text),))
