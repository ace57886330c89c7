"""Lightning, the Hugging Face `Trainer` and torchmetrics: loops that the library runs."""

from __future__ import annotations

from imblint.core.record import record
from imblint.domain import augmentation, fitting, judging, keras, saved_files, torch
from imblint.domain.coercion import as_data, fresh
from imblint.domain.metrics import named_metric
from imblint.domain.registry import Call, family, function, method
from imblint.domain.values import BatchSampler, Data, Inert, Network, changed, meaning
from imblint.facts.events import ACCURACY, ROC_AUC, SEES_RARE, Prediction, Score
from imblint.flow import calls
from imblint.flow.containers import element
from imblint.flow.domain import Invocation
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Function,
    Instance,
    Thing,
    Unknown,
    Value,
    contents,
    flag,
)

_STAGES = {
    "fit": [("train", "training_step"), ("val", "validation_step")],
    "validate": [("val", "validation_step")],
    "test": [("test", "test_step")],
}


@record
class Lightning(Thing):
    callbacks: Value | None


@function("lightning", "Trainer")
def _lightning(call: Call) -> Value:
    return Lightning(call.get("callbacks"))


def _hook(call: Call, owner: Value | None, name: str, *args: Value) -> Value | None:
    """Call a method if the user's class defines it, with as many arguments as it takes."""
    hook = owner.cls.find(name) if isinstance(owner, Instance) else None
    if not isinstance(hook, Function) or owner is None:
        return None
    given = list(args[: len(hook.definition.parameters) - 1])
    return calls.call_method(call.run.flow, owner, name, Invocation(call.node, given, {}))


@method(Lightning, "fit", "model train_dataloaders val_dataloaders datamodule")
@method(Lightning, "validate test", "model dataloaders ckpt_path verbose datamodule")
def _run(call: Call, trainer: Lightning) -> Value:
    flow, module = call.run.flow, call.get("model")
    first = call.get("train_dataloaders", "dataloaders")
    source = call.get("datamodule") or (first if isinstance(first, Instance) else module)
    _hook(call, source, "prepare_data")
    _hook(call, source, "setup", Const(call.name))
    for (stage, step), given in zip(
        _STAGES[call.name], (first, call.get("val_dataloaders")), strict=False
    ):
        loader = _hook(call, source, f"{stage}_dataloader") or given
        if loader is None:
            continue

        def run_step(batches: Value, stage: str = stage, step: str = step) -> Value:
            batch = element(flow, batches, call.node)
            flow.open_loops.append(batch)
            result = _hook(call, module, step, batch, flag(None))
            if result is None:
                call.run.escape(batches)
            elif stage == "train":
                loss = result.entries.get("loss") if isinstance(result, Dict) else result
                torch.backward(call, as_data(call.run, loss))
            flow.open_loops.pop()
            return NONE

        flow.each(loader, run_step)
    network = torch.network_of(module) if isinstance(module, Instance) else None
    if network and call.name == "fit":
        keras.note_callbacks(call, network, trainer.callbacks)
    return Unknown()


@record
class Metric(Thing):
    """A metric object of torchmetrics or `evaluate`."""

    name: str
    kind: str
    made: Call


def _metric_object(call: Call, name: str) -> Metric | None:
    kind = named_metric(name)
    if kind is None:
        return None
    average = call.constant("average", "macro" if name.lower().startswith("multiclass") else None)
    if kind == ACCURACY and average in ("macro", "none"):
        kind = SEES_RARE
    elif kind == SEES_RARE and average in ("micro", "weighted"):
        kind = ACCURACY
    return Metric(name, kind, call)


@family("torchmetrics torcheval")
def _torchmetrics(call: Call) -> Value | None:
    if call.name == "MetricCollection":
        members = [m for v in call.values() for m in contents(v) if isinstance(m, Metric)]
        return max(members, key=lambda metric: metric.kind != ACCURACY, default=None)
    metric = _metric_object(call, call.name)
    if metric and call.name[0].islower():
        call.parameters = ("preds", "target")
        return _update(call, metric)
    return metric


@function("evaluate", "load", "path")
@function("datasets", "load_metric", "path")
def _load_metric(call: Call) -> Value | None:
    return _metric_object(call, str(call.constant("path")))


@method(Metric, "__call__ update compute add_batch", "preds target")
def _update(call: Call, metric: Metric) -> Value:
    guess, truth = call.get("preds", "predictions"), call.get("target", "references")
    if guess is None:
        return Unknown()
    data, labels = as_data(call.run, guess), as_data(call.run, truth)
    kind = ACCURACY if call.constant("average") in ("micro", "weighted") else metric.kind
    score = Score(call.site(), metric.name, kind, data.prediction, labels.labels, data.rows)
    score.needs_scores = kind == ROC_AUC or "averageprecision" in metric.name.lower().replace(
        "_", ""
    )
    return judging.scored(call.run, score)


@method(Metric, "reset clone")
def _same_metric(call: Call, metric: Metric) -> Value:
    return metric


@record
class Trainer(Thing):
    arguments: dict[str, Value]
    owner: Instance | None = None


TRAINER_PARAMETERS = "model args data_collator train_dataset eval_dataset"


@function("transformers", "Trainer", TRAINER_PARAMETERS)
def trainer(call: Call) -> Trainer:
    call.parameters = tuple(TRAINER_PARAMETERS.split())
    return Trainer(call.named())


@function("transformers", "TrainingArguments")
def _training_arguments(call: Call) -> Value:
    return keras.Callback(str(call.constant("metric_for_best_model")), call.site(), None)


@family("transformers")
def _pretrained(call: Call) -> Value | None:
    owner = call.dotted.split(".")[-2]
    if call.name != "from_pretrained":
        return Inert("transformers") if call.name[0].isupper() else None
    if "Tokenizer" in owner:
        return augmentation.tokenizer(call)
    if owner.endswith(("Config", "Processor", "Extractor")):
        return Unknown()
    saved = saved_files.saved_at(call, next(iter(call.args), None))
    network = saved if isinstance(saved, Network) else torch.new_network(call, owner)
    network.model.classifies = "Classification" in owner or None
    return network


def _network(call: Call, trainer: Trainer) -> Network:
    given = trainer.arguments.get("model")
    network = torch.network_of(given) if isinstance(given, Instance) else meaning(given)
    if not isinstance(network, Network):
        network = trainer.arguments["model"] = torch.new_network(call)
    return network


@method(Trainer, "train")
def _train(call: Call, trainer: Trainer) -> Value:
    run, network = call.run, _network(call, trainer)
    batches = _hook(call, trainer.owner, "get_train_dataloader")
    data = as_data(run, batches or trainer.arguments.get("train_dataset"))
    sampler = _hook(call, trainer.owner, "_get_train_sampler")
    rows = data.rows
    if isinstance(sampler, BatchSampler):
        rows = rows.then(sampler.fact.rebalance)
    batch = Data(rows, base=data)
    output = Data(rows, role=Prediction(call.site(), network.model, [], "raw"))
    run.flow.open_loops.append(batch)
    loss = _hook(call, trainer.owner, "compute_loss", network, batch)
    if custom := trainer.arguments.get("compute_loss_func"):
        loss = calls.call_with(run.flow, custom, call.node, output, batch)
    torch.backward(call, as_data(run, loss or output))
    run.flow.open_loops.pop()
    if isinstance(arguments := trainer.arguments.get("args"), keras.Callback):
        keras.note_callbacks(call, network, arguments)
    if trainer.arguments.get("eval_dataset"):
        _evaluate(changed(call, args=[], keywords={}), trainer)
    return Unknown()


@method(Trainer, "evaluate predict")
def _evaluate(call: Call, trainer: Trainer) -> Value:
    run, network = call.run, _network(call, trainer)
    data = as_data(run, next(iter(call.values()), trainer.arguments.get("eval_dataset")))
    logits = Data(data.rows, role=Prediction(call.site(), network.model, [], "raw"))
    labels = Data(data.rows)
    columns: dict[object, Value] = {"predictions": logits, "label_ids": labels}
    result = Data(data.rows, members=(logits, labels), columns=columns)
    fitting.watch(call, network.model, [], data)
    if compute := trainer.arguments.get("compute_metrics"):
        calls.call_with(run.flow, compute, call.node, result)
    return (
        changed(result, members=(logits, labels, fresh())) if call.name == "predict" else Unknown()
    )


@method(Trainer, "save_model")
def _save(call: Call, trainer: Trainer) -> Value:
    return saved_files.save(call, next(iter(call.values()), None), _network(call, trainer))
