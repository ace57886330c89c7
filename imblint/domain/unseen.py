"""Objects whose class cannot be seen, understood by how the code uses them."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import manual_scores
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.call import Call
from imblint.domain.effects.network import new_network, output
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import (
    Amount,
    Data,
    Estimator,
    LibraryObject,
    Loss,
    Network,
    Sampler,
    Transformer,
    meaning,
)
from imblint.facts.events import Model, Prediction
from imblint.flow.values import Instance, Unknown, Value
from imblint.libraries import named


def is_of_a_model(method: str) -> bool:
    use = named("models", "method", method)
    return method == "__call__" or (
        use.get("of") in ("estimator", "network") and "at_most" not in use
    )


def estimator_for(run: Run, value: Unknown) -> Estimator:
    site = run.here()
    model = Model(None, None, [], escaped=value not in run.loaded, lead=run.lead_of(value))
    value.meaning = made = Estimator("estimator", site, model, {}, open=True)
    return made


def as_estimator(run: Run, value: Value) -> Estimator | None:
    if isinstance(value, Unknown) and value.meaning is None:
        return estimator_for(run, value)
    known = meaning(value)
    if not isinstance(known, Estimator):
        run.escape(value)
        return estimator_for(run, Unknown()) if isinstance(known, Instance) else None
    return known


def recognise(call: Call, receiver: Unknown) -> Value | None:
    """`thing.fit(X, y)`: what a method's name and arguments say its receiver is."""
    use, count = named("models", "method", call.name), len(call.values())
    if not use.get("arguments", 0) <= count <= use.get("at_most", count):
        return None
    if "keywords" in use and call.keywords.keys().isdisjoint(use["keywords"]):
        return None
    match use.get("of"):
        case "estimator":
            return estimator_for(call.run, receiver)
        case "sampler":
            return Sampler("sampler", call.site(), "declared", False, False)
        case "transformer":
            return Transformer()
        case "network":
            receiver.meaning = network = new_network(call)
            network.model.escaped = receiver.is_input
            network.model.lead = call.run.lead_of(receiver)
            return network
        case "data":
            return as_data(call.run, receiver)
        case "outlet":
            outlet = LibraryObject({})
            outlet.library_type = use["type"]
            return outlet
    return None


def call_object(call: Call, callee: Unknown) -> Value | None:
    """`model(batch)` or `criterion(output, labels)`, in code that uses torch."""
    run = call.run
    if not run.uses("torch") or not call.values():
        return None
    if callee not in run.callees:
        run.callees[callee] = Model(None, None, [], is_network=True, escaped=callee.is_input)
        run.callees[callee].lead = run.lead_of(callee)
    model = run.callees[callee]
    first = seen_data(run, call.values()[0])
    if not (first and first.prediction):
        manual_scores.note_unlisted(run, call.values())  # `metric(labels, said)`
    if first and first.prediction and len(call.values()) > 1:
        run.judges.append((model, first.prediction.model))
        for other in call.values()[1:]:
            run.escape(other, models=False)
        return changed(first, role=Loss(call.site(), first.prediction, criterion=model))
    if not run.flow.open_loops and first is None:
        return None
    for thing in reachable(call.values()):
        if isinstance(thing, Amount):  # `registry[name](weight=weights)` may build a loss
            run.escape(thing)
    result = output(call, Network(model))
    assert isinstance(result, Data) and isinstance(result.role, Prediction)
    result.role.sure = False
    return result
