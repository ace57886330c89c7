"""Observers of Keras 3's `fit` and `evaluate`, on any backend."""

from __future__ import annotations

import sys
from typing import Any

from ..corrections import Correction, class_weights
from ..labels import Labels
from ..loaders import dataset_labels
from ..problems import Problem
from .calls import Call
from .fingerprints import class_labels
from .models import Model
from .monitors import judge_monitors
from .splitting import judge_resampled
from .training import by_class, judge_training
from .watcher import Watcher

_CLASSIFYING = ("crossentropy", "bce", "focal", "hinge")
_VALIDATION_HELP = (
    "split first, resample only the training part, and pass the other as `validation_data`"
)


def fit(watcher: Watcher, call: Call) -> None:
    watcher.count("fit")
    network, X, history = call.args[0], call.argument(1), watcher.history
    model = history.models.set(network, Model())
    _judge_logits(watcher, call, network)
    labels = _labels(watcher, network, X, call.argument(2))
    if labels is None:
        history.note_unseen_training()
        return
    site, rows = call.site(), X if hasattr(X, "shape") else None
    if call.option("validation_split") and call.option("validation_data") is None:
        judge_resampled(watcher, "IMB007", site, rows, labels, _VALIDATION_HELP)
    weights = {
        "class_weight": call.option("class_weight"),
        "sample_weight": by_class(call.option("sample_weight"), labels),
    }
    corrections = [
        Correction(name, class_weights(value, labels, name))
        for name, value in weights.items()
        if value is not None
    ]
    judge_training(watcher, site, model, rows, labels, corrections)


def fitted(watcher: Watcher, call: Call) -> None:
    """Only now does the model know the names of its metrics."""
    validation = call.option("validation_data")
    if validation is None:
        validation = call.argument(1), call.argument(2)
    X, y, *_ = validation if isinstance(validation, tuple | list) else (validation, None)
    _judge_metrics(watcher, call, X, y)


def evaluate(watcher: Watcher, call: Call) -> None:
    _judge_metrics(watcher, call, call.argument(1), call.argument(2))


def new_metric(watcher: Watcher, call: Call) -> None:
    """`keras.metrics.Recall()` may be updated by hand, out of sight."""
    watcher.history.note_metric(None, None)


def _judge_logits(watcher: Watcher, call: Call, network: Any) -> None:
    """On TensorFlow, Keras finds the logits behind the activation and uses those."""
    applied, loss = _squashing(network), getattr(network, "loss", None)
    is_mended = sys.modules["keras"].backend.backend() == "tensorflow"
    if applied and getattr(loss, "from_logits", False) and not is_mended:
        message = f"the loss has `from_logits=True`, but the model ends in a {applied}"
        problem = Problem("IMB020", message, "drop `from_logits=True`")
        watcher.report(problem, call.site(), (call.site(), "trained"))


def _judge_metrics(watcher: Watcher, call: Call, X: Any, y: Any) -> None:
    network = call.args[0]
    labels = _labels(watcher, network, X, y)
    names = [name for name in network.get_metrics_result() if name != "loss"]
    # `weighted_metrics=["accuracy"]` is balanced accuracy, given the weights for it.
    if getattr(getattr(network, "_compile_metrics", None), "_user_weighted_metrics", None):
        names.append("weighted")
    if names:
        watcher.count("score")
    if labels:
        watcher.history.note_labels(None, labels)
    # On several outputs, `Recall()` raises or equals accuracy.
    if _outputs(network) == 1:
        help = "add `keras.metrics.Recall()` and `keras.metrics.Precision()` to its `metrics`"
        if getattr(network.loss, "from_logits", False):
            help += ", with `thresholds=0` for logits"
    else:
        help = "give the `argmax` of its predictions to `runtime_checks.imbalance_report`"
    judge_monitors(watcher, call.site(), watcher.history.model_of(network), labels, names, help)


def _outputs(network: Any) -> int | None:
    """The width of the last layer that has one: `Dense(1)`, then `Activation("sigmoid")`."""
    return next((layer.units for layer in network.layers[:-3:-1] if hasattr(layer, "units")), None)


def _squashing(network: Any) -> str | None:
    """The sigmoid or softmax that a network ends in."""
    last = network.layers[-1] if network.layers else None
    name = getattr(getattr(last, "activation", None), "__name__", type(last).__name__.lower())
    return name if name in ("sigmoid", "softmax") else None


def _labels(watcher: Watcher, network: Any, X: Any, y: Any) -> Labels | None:
    """None for a regression, and for batches that hold their labels out of sight."""
    loss = getattr(network, "loss", None)
    name = loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)
    if not _squashing(network) and not any(word in name.lower() for word in _CLASSIFYING):
        return None
    if y is not None:
        return class_labels(y)
    if hasattr(X, "dataset") and (labels := dataset_labels(X.dataset)):
        return class_labels(labels.codes)
    watcher.note_unwatched("the labels inside a Keras data set")
    return None
