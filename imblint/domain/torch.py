"""PyTorch networks and the backward pass."""

from __future__ import annotations

from imblint.domain.call import as_call
from imblint.domain.coercion import as_data, fresh, seen_data
from imblint.domain.registry import Call, attributes, family, function, method
from imblint.domain.run import Run
from imblint.domain.values import (
    Data,
    Inert,
    Loss,
    Network,
    changed,
    meaning,
)
from imblint.facts.events import Fit, Model, Prediction
from imblint.flow import calls
from imblint.flow.containers import pair
from imblint.flow.domain import Invocation
from imblint.flow.values import (
    FALSE,
    NONE,
    TRUE,
    Function,
    Instance,
    Thing,
    Unknown,
    Value,
    contents,
)

_SQUASHING = {"Sigmoid", "Softmax"}
_LOSS_WORDS = ("loss", "entropy", "criterion")


def new_network(call: Call, name: str | None = None, level: str = "raw") -> Network:
    return Network(Model(call.site(), name, [], is_network=True), level, {})


@family("torch")
def _by_convention(call: Call) -> Value | None:
    if ".optim" in call.dotted or ".amp" in call.dotted or "tensorboard" in call.dotted:
        return Inert("torch")
    if call.name in ("DataParallel", "DistributedDataParallel", "compile", "script", "trace"):
        return next(iter(call.values()), None)
    if ".nn." not in call.dotted or not call.name[0].isupper() or call.name == "Parameter":
        return None
    last = meaning(call.args[-1]) if call.name == "Sequential" and call.args else None
    level = last.level if isinstance(last, Network) else "raw"
    return new_network(call, level="probability" if call.name in _SQUASHING else level)


@family("torchvision timm efficientnet_pytorch pretrainedmodels segmentation_models_pytorch")
def _model_zoo(call: Call) -> Value | None:
    if ".transforms" in call.dotted:
        return Unknown() if call.name[0].isupper() else None
    if ".datasets" in call.dotted:
        return fresh()
    builds = ".models" in call.dotted or call.name in ("create_model", "from_pretrained")
    return new_network(call, call.name) if builds else None


def network_of(instance: Instance) -> Network | None:
    if instance.meaning is None:
        bases = instance.cls.library_bases()
        if instance.cls.find("forward") or any(b.endswith(("Module", "Model")) for b in bases):
            model = Model(instance.site, instance.cls.definition.name, [], is_network=True)
            instance.meaning = Network(model, "unread", {})
    return instance.meaning if isinstance(instance.meaning, Network) else None


def call_module(run: Run, instance: Instance, call: Invocation) -> Value | None:
    """A network's output is its prediction. Only a module that computes a loss must be run."""
    network = network_of(instance)
    forward = instance.cls.find("forward") or instance.cls.find("call")
    if network is None or not isinstance(forward, Function):
        return None
    definition = forward.definition
    inputs = [data for value in call.values() if (data := seen_data(run, value))]
    judges = len(call.values()) > 1 and (
        any(data.prediction for data in inputs)
        or any(word in name.lower() for name in definition.mentions for word in _LOSS_WORDS)
        or any(word in instance.cls.definition.name.lower() for word in _LOSS_WORDS)
    )
    if judges or network.level == "unread":
        result = calls.run_function(run.flow, forward, changed(call, args=[instance, *call.args]))
        outputs = [known for known in map(meaning, contents(result)) if isinstance(known, Data)]
        if judges and (
            any(isinstance(d.role, Loss) for d in outputs) or (inputs[:1] and inputs[0].role)
        ):
            return result
        squashed = outputs and all(
            d.prediction and d.prediction.level == "probability" for d in outputs
        )
        network.level = "probability" if squashed else "raw"
    run.flow.called.add(definition)
    return run_network(as_call(run, "__call__", call), network)


@method(Network, "__call__ forward")
def run_network(call: Call, network: Network) -> Value:
    given = call.values()
    inputs = [data for value in given if (data := seen_data(call.run, value))]
    data = (
        inputs[0]
        if inputs
        else call.run.current_batch() or as_data(call.run, next(iter(given), None))
    )
    if network.level == "probability" and data.prediction and not network.model.name:
        return data.at("probability")  # an activation on its own
    level = network.level if network.level != "unread" else "raw"
    prediction = Prediction(call.site(), network.model, [], level)
    return Data(data.rows, role=prediction, single=data.single)


@method(Network, "train eval", "mode")
def _set_mode(call: Call, network: Network) -> Value:
    mode = FALSE if call.name == "eval" else call.get("mode") or TRUE
    if network.state is not None:
        call.run.flow.write(network.state, "training", mode)
    return network


@method(Network, "state_dict get_weights")
def _state(call: Call, network: Network) -> Value:
    return network


@method(Network, "parameters named_parameters children modules zero_grad summary apply")
def _inspect(call: Call, network: Network) -> Value:
    return Inert("torch")


@attributes(Network)
def _attribute(run: Run, network: Network, name: str) -> Value | None:
    if name == "training":
        return (network.state or {}).get(name)
    return network if name in ("module", "model") else None


@method(Data, "backward")
def backward(call: Call, data: Data) -> Value:
    """The training loader is the one whose batches reach here."""
    run, loss = call.run, data.role
    if (
        data.prediction
        and data.prediction.level in ("raw", "probability")
        and call.name == "backward"
    ):
        return NONE  # the gradient of one output, for a saliency map
    batch = run.current_batch()
    prediction = loss.prediction if isinstance(loss, Loss) else data.prediction
    rows = batch.rows if batch and not data.rows.related(batch.rows) else data.rows
    model = prediction.model if prediction else Model(None, None, [], is_network=True)
    fit = Fit(
        call.site(), model, rows, Data(rows, batch.column if batch else data.column).labels, []
    )
    if isinstance(loss, Loss):
        fit.weightings, fit.focal = list(loss.weightings), loss.focal
        model.classifies = model.classifies or loss.classifies
        if loss.criterion:
            run.criteria.add(loss.criterion)
    model.is_network = True
    run.facts.add_fit(fit)
    return NONE


@method(Inert, "scale")
def _scale(call: Call, scaler: Inert) -> Value | None:
    return next(iter(call.args), None)


class Accelerator(Thing):
    pass


@function("accelerate", "Accelerator")
@function("lightning", "Fabric")
def _accelerator(call: Call) -> Value:
    return Accelerator()


@method(Accelerator, "prepare setup setup_dataloaders gather gather_for_metrics unwrap_model")
def _prepare(call: Call, accelerator: Accelerator) -> Value:
    return call.args[0] if len(call.args) == 1 else pair(*call.args)


@method(Accelerator, "backward")
def _accelerated_backward(call: Call, accelerator: Accelerator) -> Value:
    return backward(call, as_data(call.run, next(iter(call.args), None)))
