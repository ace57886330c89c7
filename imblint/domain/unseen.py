"""Objects whose class cannot be seen, understood by how the code uses them."""

from __future__ import annotations

from imblint.domain import torch
from imblint.domain.coercion import as_data, seen_data
from imblint.domain.registry import Call
from imblint.domain.run import Run
from imblint.domain.values import (
    Data,
    Estimator,
    Loss,
    Network,
    Sampler,
    Transformer,
    changed,
    meaning,
)
from imblint.facts.events import Model, Prediction
from imblint.flow.values import Instance, Unknown, Value

_ESTIMATOR_METHODS = {"predict", "predict_proba", "decision_function", "score"}
_NETWORK_METHODS = {"load_state_dict", "state_dict", "eval", "parameters", "compile", "evaluate"}
MODEL_METHODS = {*_ESTIMATOR_METHODS, *_NETWORK_METHODS, "fit", "__call__"}
_DATA_METHODS = {
    "value_counts", "groupby", "unique", "query", "sum", "mean", "backward", "argmax", "sigmoid",
    "softmax", "eq", "topk", "max", "size", "exp", "pow", "iterrows", "apply", "map", "isin",
    "nonzero", "drop", "merge", "assign", "rename", "sort_values", "pop",
}  # fmt: skip


def estimator_for(run: Run, value: Unknown) -> Estimator:
    site = run.here()
    model = Model(None, None, [], escaped=value not in run.loaded)
    value.meaning = made = Estimator("estimator", site, model, {}, open=True)
    return made


def recognise(call: Call, receiver: Unknown) -> Value | None:
    """What a method's name and arguments say its receiver is."""
    name, count = call.name, len(call.values())
    if name in _ESTIMATOR_METHODS or (name == "fit" and count > 1):
        return estimator_for(call.run, receiver)
    if name in ("fit_resample", "fit_sample") and count == 2:
        return Sampler("sampler", call.site(), "declared", False, False)
    if name in ("transform", "fit_transform", "inverse_transform") and count:
        return Transformer("")
    if name in _NETWORK_METHODS or (name == "train" and not count):
        receiver.meaning = network = torch.new_network(call)
        network.model.escaped = receiver.is_input
        return network
    if name in _DATA_METHODS or (name == "sample" and call.keywords.keys() & {"n", "frac"}):
        return as_data(call.run, receiver)
    return None


def call_object(call: Call, callee: Unknown) -> Value | None:
    """`model(batch)` or `criterion(output, labels)`, in code that uses torch."""
    run = call.run
    if not run.uses("torch") or not call.values():
        return None
    if callee not in run.callees:
        run.callees[callee] = Model(None, None, [], is_network=True, escaped=callee.is_input)
    model = run.callees[callee]
    first = seen_data(run, call.values()[0])
    if first and first.prediction and len(call.values()) > 1:
        run.judges.append((model, first.prediction.model))
        for other in call.values()[1:]:
            run.escape(other, models=False)
        return changed(first, role=Loss(call.site(), first.prediction, criterion=model))
    if not run.flow.open_loops and first is None:
        return None
    result = torch.run_network(call, Network(model))
    assert isinstance(result, Data) and isinstance(result.role, Prediction)
    result.role.sure = False
    return result


def as_estimator(run: Run, value: Value) -> Estimator | None:
    if isinstance(value, Unknown) and value.meaning is None:
        return estimator_for(run, value)
    known = meaning(value)
    if not isinstance(known, Estimator):
        run.escape(value)
        return estimator_for(run, Unknown()) if isinstance(known, Instance) else None
    return known
