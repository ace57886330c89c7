"""Searches that call the user's objective back, and so may try decision thresholds."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import searches
from imblint.domain.arrays.weights import left_to_search
from imblint.domain.call import Arg, Call
from imblint.domain.values import Data, LibraryObject, Measure, meaning
from imblint.flow.calls import call_method, call_with
from imblint.flow.containers import new_dict
from imblint.flow.domain import Invocation
from imblint.flow.loops import repeat
from imblint.flow.values import NONE, Dict, Instance, Seq, Unknown, Value, constant, flag, number

_CLEAR_WEIGHT = 3


def _search(call: Call, objective: Value, candidate: Value, *args: Value) -> Value:
    """Call the objective as a loop over candidates would. Gives its best value."""
    run, results = call.run, []

    def rate(_: Value) -> None:
        results.append(call_with(run.flow, objective, call.node, *args))

    before, uses = len(run.facts.scores), len(run.facts.probability_uses)
    repeat(run.flow, Seq([candidate], False), call.node, rate)
    for score in run.facts.scores[before:]:
        score.of_a_trial = True
    for use in run.facts.probability_uses[uses:]:
        use.rates_a_trial = use.is_metric
    searches.note_pick(run, results, call.node)
    best = meaning(results[0])
    if isinstance(best, Data) and isinstance(best.role, Measure):
        return changed(best, role=changed(best.role, best=True))
    return Unknown()


def optimize(call: Call, study: LibraryObject, *, objective: Arg) -> Value:
    """`study.optimize(objective, n_trials=50)`."""
    suggested = new_dict({})
    trial = LibraryObject({"params": suggested})
    trial.library_type = f"{call.library}.Trial"
    best = _search(call, objective or Unknown(), suggested, trial)
    study.arguments.update(params=suggested, value=best)
    return NONE


def suggest(
    call: Call, trial: LibraryObject, *, name: Arg, low: Arg, high: Arg, choices: Arg
) -> Value:
    """`trial.suggest_float("threshold", 0, 1)`."""
    candidates = choices.items if isinstance(choices, Seq) and choices.exact else []
    least, most = number(low), number(high)
    # As weights, next to all of such a range favours one class.
    if high and (least is None or least >= 1) and (most is None or most >= _CLEAR_WEIGHT):
        candidates = [high]
    value, suggested = left_to_search(call.run, candidates), trial.arguments.get("params")
    if least == 1:
        call.run.searched_from_one.add(value)
    if isinstance(suggested, Dict) and isinstance(key := constant(name), str):
        suggested.entries[key] = value
    return value


def outcome(call: Call, study: LibraryObject, *, part: str) -> Value:
    """`study.best_params`, which may hold more than was seen."""
    found = study.arguments.get(part)
    if isinstance(found, Dict):
        return changed(new_dict(dict(found.entries)), others=[(Unknown(), Unknown())])
    return found or Unknown()


def minimize(call: Call, *, objective: Arg, more: Arg) -> Value:
    """`minimize_scalar(lambda t: -f1_score(y, scores > t)).x`."""
    candidate, result = flag(None), flag(None)
    candidate.children = {0: candidate}  # it may be an array of one
    given = more.items if isinstance(more, Seq) else [more] if more else []
    best = _search(call, objective or Unknown(), candidate, candidate, *given)
    result.children = {"x": candidate, "fun": best}
    return result


def over_space(call: Call, *, objective: Arg, space: Arg) -> Value:
    """`fmin(objective, space)`, whose objective gets the space with its values picked."""
    _search(call, objective or Unknown(), space or Unknown(), space or Unknown())
    return Unknown()


def tuned_network(call: Call, tuner: LibraryObject) -> Value:
    """`tuner.hypermodel.build(settings)`."""
    builder, settings = tuner.arguments.get("hypermodel") or Unknown(), Unknown()
    if isinstance(builder, Instance):
        return call.run.call_method(builder, "build", call.node, settings)
    return call_with(call.run.flow, builder, call.node, settings)


def tune_network(call: Call, tuner: LibraryObject) -> Value:
    """`tuner.search(X, y, validation_split=0.2)` fits each network with these arguments."""
    flow, network = call.run.flow, tuned_network(call, tuner)
    call_method(flow, network, "fit", Invocation(call.node, call.args, call.keywords, call.open))
    flow.write(tuner.arguments, "best", network)
    return NONE


def best_networks(call: Call, tuner: LibraryObject) -> Value:
    """`tuner.get_best_models(1)`."""
    return Seq([tuner.arguments.get("best") or Unknown()], False)
