"""Objects whose class cannot be seen, understood by how the code uses them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from imblint.domain import torch
from imblint.domain.coercion import as_data, seen_data
from imblint.domain.registry import Call
from imblint.domain.things import Data, Estimator, Loss, Network, Sampler, Transformer, changed
from imblint.facts.events import Model, Prediction
from imblint.flow.values import Unknown, Value

if TYPE_CHECKING:
    from imblint.domain.knowledge import Knowledge

_ESTIMATOR_METHODS = {"predict", "predict_proba", "decision_function", "score"}
_NETWORK_METHODS = {"load_state_dict", "state_dict", "eval", "parameters", "compile", "evaluate"}
MODEL_METHODS = {*_ESTIMATOR_METHODS, *_NETWORK_METHODS, "fit", "__call__"}
_DATA_METHODS = {
    "value_counts", "groupby", "unique", "query", "sum", "mean", "backward", "argmax", "sigmoid",
    "softmax", "eq", "topk", "max", "size", "exp", "pow", "iterrows", "apply", "map", "isin",
    "nonzero", "drop", "merge", "assign", "rename", "sort_values", "pop",
}  # fmt: skip


def estimator_for(lib: Knowledge, value: Unknown) -> Estimator:
    site = lib.here()
    model = Model(None, None, [], escaped=value not in lib.loaded)
    value.meaning = made = Estimator("estimator", site, model, {}, open=True)
    return made


def recognise(call: Call, receiver: Unknown) -> Value | None:
    """What a method's name and arguments say its receiver is."""
    name, count = call.name, len(call.values())
    if name in _ESTIMATOR_METHODS or (name == "fit" and count > 1):
        return estimator_for(call.lib, receiver)
    if name in ("fit_resample", "fit_sample") and count == 2:
        return Sampler("sampler", call.site(), "declared", False, False)
    if name in ("transform", "fit_transform", "inverse_transform") and count:
        return Transformer("")
    if name in _NETWORK_METHODS or (name == "train" and not count):
        receiver.meaning = network = torch.new_network(call)
        network.model.escaped = receiver.is_input
        return network
    if name in _DATA_METHODS or (name == "sample" and call.keywords.keys() & {"n", "frac"}):
        return as_data(call.lib, receiver)
    return None


def call_object(call: Call, callee: Unknown) -> Value | None:
    """`model(batch)` or `criterion(output, labels)`, in code that uses torch."""
    lib = call.lib
    if not lib.uses("torch") or not call.values():
        return None
    if callee not in lib.callees:
        lib.callees[callee] = Model(None, None, [], is_network=True, escaped=callee.is_input)
    model = lib.callees[callee]
    first = seen_data(lib, call.values()[0])
    if first and first.prediction and len(call.values()) > 1:
        lib.judges.append((model, first.prediction.model))
        for other in call.values()[1:]:
            lib.escape(other, models=False)
        return changed(first, role=Loss(call.site(), first.prediction, criterion=model))
    if not lib.flow.open_loops and first is None:
        return None
    result = torch.run_network(call, Network(model))
    assert isinstance(result, Data) and isinstance(result.role, Prediction)
    result.role.sure = False
    return result
