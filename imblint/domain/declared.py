"""The private functions that the config declares."""

from __future__ import annotations

from imblint.domain.arrays import manual_scores
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.call import Call
from imblint.domain.effects.split import record_split, sides
from imblint.domain.escapes import reachable
from imblint.domain.values import Data, Estimator, Network
from imblint.facts.events import SEES_RARE, Score
from imblint.facts.rows import Rebalance
from imblint.flow.containers import pair
from imblint.flow.values import Const, Unknown, Value


def declared(call: Call, role: str) -> Value:
    """A call to a function that the config names as a `sampler`, a `split` or a `metric`."""
    run, site = call.run, call.site()
    given = [v for v in call.values() if not isinstance(v, Const)]
    if role == "metric":
        things = list(reachable(given))
        data = [thing for thing in things if isinstance(thing, Data)]
        judged = next((d for d in data if d.prediction), data[0] if data else None)
        for thing in things:
            if isinstance(thing, Estimator | Network):
                thing.model.escaped = True
        truth = next((d.labels for d in data if not d.role), None)
        prediction, rows = (judged.prediction, judged.rows) if judged else (None, None)
        return manual_scores.scored(run, Score(site, call.name, SEES_RARE, prediction, truth, rows))
    arrays = [d for v in given if (d := seen_data(run, v))] or [as_data(run, v) for v in given[:2]]
    if not arrays:
        return Unknown()
    labels = arrays[1].labels if arrays[1:] else None
    if role == "split":
        split = record_split(call, arrays, labels)
        return pair(*(side for data in arrays for side in sides(split, data)))
    event = Rebalance(site, "declared", arrays[0].rows, labels, name=call.name)
    run.rebalanced(event)
    results = [data.then(event) for data in arrays]
    return pair(*results) if results[1:] else results[0]
