"""Networks: building one, and what calling it gives."""

from __future__ import annotations

from collections.abc import Set

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays import manual_scores
from imblint.domain.arrays.coercion import as_data, bases_of, seen_data
from imblint.domain.call import Arg, Call, as_call
from imblint.domain.effects import layer
from imblint.domain.run import Run
from imblint.domain.saved_files import save
from imblint.domain.values import (
    Amount,
    Callback,
    Criterion,
    Data,
    Inert,
    Loss,
    Metric,
    Network,
    meaning,
)
from imblint.facts.events import ACCURACY, Level, Model, Prediction, Score
from imblint.facts.networks import Squash
from imblint.flow import calls
from imblint.flow.domain import Invocation
from imblint.flow.site import Site
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Function,
    Instance,
    Seq,
    Value,
    constant,
    contents,
    number,
)
from imblint.libraries import headers, table_of

_LOSS_WORDS = ("loss", "entropy", "criterion")


def _model(site: Site, name: str | None, table: str | None) -> Model:
    library = table and (headers()[table].framework or table)
    return Model(site, name, [], is_network=True, library=library, kind="network")


def new_network(call: Call, name: str | None = None, level: Level = "raw") -> Network:
    return Network(_model(call.site(), name, call.library), level)


def new(
    call: Call,
    *,
    last_layer: Arg,
    layers: Arg,
    num_classes: Arg,
    level: Level = "raw",
    named: bool = False,
) -> Value:
    """`nn.Sequential(..., nn.Sigmoid())`, whose output is that of its last layer."""
    if layers and (wrapped := _with_activation(call, layers)):
        return wrapped
    call.run.escape(Seq(call.values()), models=False)  # `nn.ModuleList` may hold weighted losses
    last = meaning(last_layer)
    if isinstance(last, Network) and last.level:
        level = last.level
    network = new_network(call, call.name if named else None, level)
    network.model.stated_classes = int(number(num_classes) or 0) or None
    network.last = layer.listed(call, layers) if layers else NONE
    return network


def _with_activation(call: Call, layers: Value) -> Network | None:
    """`Sequential(trained, Softmax())` is the trained network, giving probabilities."""
    given = layers.items if isinstance(layers, Seq) and layers.exact else call.args
    if len(given) != 2 or call.open:
        return None
    first, last = (network_of(v) if isinstance(v, Instance) else meaning(v) for v in given)
    if not (isinstance(first, Network) and is_finished(first.model) and layer.only_squashes(last)):
        return None
    return changed(first, level="probability", last=layer.listed(call, layers), parts=None)


def holder(call: Call, *, members: Arg) -> Value | None:
    """`nn.ModuleDict({"f1": F1Score()})` stands for its dict, if that holds metrics or losses.

    So does a list of finished models, which is an ensemble.
    """
    held = list(contents(members)) if isinstance(members, Dict | Seq) else []
    known = [one.meaning if isinstance(one, Instance) else meaning(one) for one in held]
    is_ensemble = any(isinstance(one, Network) and is_finished(one.model) for one in known)
    judges = any(isinstance(one, Metric | Criterion) for one in held)
    return members if is_ensemble or judges else None


def linear(call: Call, *, width: Arg) -> Value:
    """`nn.Linear(64, 1)`."""
    return changed(new_network(call), last=layer.dense(call, width=width))


def squashing(call: Call, *, squash: Squash) -> Value:
    """`nn.Sigmoid()`."""
    last = layer.squashing(call.site(), squash)
    return changed(new_network(call, level="probability"), last=last)


def network_of(instance: Instance) -> Network | None:
    """`class Net(nn.Module)`."""
    if instance.meaning is None:
        bases = bases_of(instance, "network")
        if bases or instance.cls.find("forward"):
            table = table_of(bases[0]) if bases else None
            instance.meaning = Network(
                _model(instance.site, instance.cls.definition.name, table), None
            )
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
        or _holds_criterion(instance, definition.mentions)
        or any(word in instance.cls.definition.name.lower() for word in _LOSS_WORDS)
    )
    # An option such as `return_logits=True`, or the mode, may make this call end differently.
    given = (*enumerate(call.args), *call.keywords.items())
    options = {f"={place}": value.value for place, value in given if isinstance(value, Const)}
    switches = _switches(instance, definition.mentions) | options
    if judges or network.level is None or run.switches.get(instance, switches) != switches:
        if judges and instance not in run.switches:  # Each network's own loss is no repeat.
            run.flow.met.pop(definition, None)
        result = calls.run_function(run.flow, forward, changed(call, args=[instance, *call.args]))
        run.switches[instance] = _switches(instance, definition.mentions) | options
        outputs = [known for known in map(meaning, contents(result)) if isinstance(known, Data)]
        if judges and (
            any(isinstance(d.role, Loss) for d in outputs) or (inputs[:1] and inputs[0].role)
        ):
            return result
        if _only_wraps(run, network, outputs):
            return result
        _share_training(instance, network, outputs)
        squashed = outputs and all(
            d.prediction and d.prediction.level == "probability" for d in outputs
        )
        network.level = "probability" if squashed else "raw"
        network.parts = None if squashed else _levels(result)
        by_mode = "training" in definition.mentions and constant(network.training) is False
        run.endings[instance] = NONE if by_mode else layer.of_forward(result)
        network.last = NONE if options else run.endings[instance]
    run.flow.called.add(definition)
    ending = changed(network, last=run.endings.get(instance, NONE)) if options else network
    return output(as_call(run, "__call__", call), ending)


def _only_wraps(run: Run, outer: Network, outputs: list[Data]) -> bool:
    """An ensemble, or a module that adds a softmax, passes on what finished models say."""
    inner = outputs[0].prediction if outputs else None
    may_train = run.flow.loops and constant(outer.training) is not False
    return bool(inner and is_finished(inner.model) and not (may_train or is_finished(outer.model)))


def own_parts(instance: Instance) -> list[Network]:
    """The networks and layers that a module holds."""
    held = (network_of(v) if isinstance(v, Instance) else v for v in instance.attributes.values())
    return [part for part in held if isinstance(part, Network)]


def _share_training(instance: Instance, whole: Network, outputs: list[Data]) -> None:
    """The part whose output `forward` returns may be called or saved on its own."""
    giving = {data.prediction.model for data in outputs if data.prediction}
    for part in own_parts(instance):
        if giving == {part.model} and not is_finished(part.model):
            part.model.fits = whole.model.fits


def is_finished(model: Model) -> bool:
    return bool(model.fits or model.loaded_from is not None)


def _levels(result: Value) -> dict[object, Level] | None:
    """Of `return logits, logits.softmax(1)` or such a dict. Attention is no class's probability."""
    parts = layer.parts_of(result)
    guesses = {
        key: part.prediction if isinstance(part, Data) else None for key, part in parts.items()
    }
    logits = [guess.site for guess in guesses.values() if guess and guess.level == "raw"]
    levels: dict[object, Level] = {
        key: "probability"
        if guess and guess.level == "probability" and guess.site in logits
        else "raw"
        for key, guess in guesses.items()
    }
    return levels if "probability" in levels.values() else None


def _switches(instance: Instance, names: Set[str]) -> dict[str, object]:
    """The options and layers that a `forward` reads. Once one is replaced, it is read again."""
    held = ((name, instance.attributes[name]) for name in names & instance.attributes.keys())
    return {k: v for k, v in held if isinstance(v, Network) or isinstance(constant(v), bool | str)}


def _holds_criterion(instance: Instance, names: Set[str]) -> bool:
    held = (instance.attributes[name] for name in names & instance.attributes.keys())
    return any(isinstance(one, Criterion) for value in held for one in contents(value))


def output(call: Call, network: Network) -> Value:
    """`model(batch)`."""
    given = call.values()
    for value in given[1:]:
        if isinstance(value, Amount):  # inverse degrees as `edge_weight`
            call.run.escape(value)
    inputs = [data for value in given if (data := seen_data(call.run, value))]
    data = (
        inputs[0]
        if inputs
        else call.run.current_batch() or as_data(call.run, next(iter(given), None))
    )
    head = layer.head_of(call.run, network, data)
    if network.level == "probability" and data.prediction and not network.model.name:
        return data.at("probability", head=head)  # an activation on its own
    prediction = Prediction(call.site(), network.model, [], network.level or "raw")
    prediction.head, prediction.batch = head, batches.current_loop(call.run)
    result = Data(data.rows, role=prediction, single=data.single)
    endings = layer.parts_of(network.last)
    if levels := network.parts or dict.fromkeys(endings, prediction.level):
        parts = {}
        for key, level in levels.items():
            ending = changed(network, last=endings.get(key, NONE))
            parts[key] = result.at(level, head=layer.head_of(call.run, ending, data))
        result.columns, result.members = {**parts}, tuple(parts.values()) if 0 in parts else ()
    return result


def set_mode(call: Call, network: Network, *, mode: Arg, training: bool) -> Value:
    """`model.train()` or `model.eval()`."""
    call.run.overwrite(network, training=mode or Const(training))
    return network


def mode(call: Call, network: Network) -> Value | None:
    """`self.training`."""
    return network.training


def register(call: Call, instance: Instance, *, name: Arg, value: Arg) -> Value:
    """`self.register_buffer("weight", weights)`."""
    call.run.flow.write(instance.attributes, str(constant(name)), value or NONE)
    return NONE


def callback(call: Call, *, monitor: Arg, path: Arg) -> Value:
    """`ModelCheckpoint(path, monitor="val_accuracy")`."""
    return Callback(str(constant(monitor)), call.site(), path, call.library)


def note_callbacks(call: Call, network: Network, callbacks: Value | None) -> None:
    """A callback may save the network, select it by accuracy, or score it out of sight."""
    model = network.model
    for one in contents(callbacks) if callbacks else ():
        if not isinstance(one, Callback):
            model.escaped = model.escaped or not isinstance(one, Inert)
            continue
        if one.saves_to:
            save(call, one.saves_to, network)
        if manual_scores.metric_named(one.monitor).get("kind") == ACCURACY:
            prediction = Prediction(one.site, model, [], "labels")
            score = Score(one.site, "accuracy", ACCURACY, prediction, None, None, selects=True)
            score.library, score.asked_by = one.library, "monitor"
            call.run.facts.scores.append(score)
