"""The user's own losses and metrics, which Keras calls with each batch's labels and outputs."""

from __future__ import annotations

from imblint.domain import batches
from imblint.domain.call import Call
from imblint.domain.drivers.hooks import call_hook
from imblint.domain.effects.layer import last_of
from imblint.domain.values import Compiled, Data, Measure, Network
from imblint.facts.events import SEES_RARE, BatchAverage, Level, Prediction, Score
from imblint.flow.calls import call_with
from imblint.flow.values import Function, Value, contents


def _outputs(call: Call, network: Network, truth: Data, level: Level) -> Data:
    return Data(truth.rows, role=Prediction(call.site(), network.model, [], level))


def run_loss(call: Call, network: Network, loss: Value, truth: Data) -> None:
    """`compile(loss=focal(alpha=0.8))`."""

    def run(option: Value) -> Value:
        given = truth, _outputs(call, network, truth, "probability")
        if isinstance(option, Function):
            return call_with(call.run.flow, option, call.node, *given)
        return call_hook(call, option, "call", *given) or option

    call.run.flow.each(loss, run)


def run_metrics(call: Call, network: Network, compiled: Compiled, truth: Data) -> None:
    """`compile(metrics=[f1])`: Keras reports the mean of a function's values over the batches."""
    last = last_of(call.run, network)
    if not (last and last.head.layer):
        return  # its output may be an image, where a mean over images is usual
    for metric in contents(compiled.metrics):
        if not (isinstance(metric, Function) and batches.is_pooled_only(metric.definition.name)):
            continue
        guess = _outputs(call, network, truth, "labels")
        result = call_with(call.run.flow, metric, call.node, truth, guess)
        role = result.role if isinstance(result, Data) else None
        if isinstance(role, Measure) and role.step == "ratio":
            name, prediction = metric.definition.name, guess.prediction
            score = Score(compiled.site, name, SEES_RARE, prediction, truth.labels, truth.rows)
            call.run.facts.batch_averages.append(BatchAverage(score, role.score.site, "compiled"))
