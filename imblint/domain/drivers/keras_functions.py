"""The user's own losses and metrics, which Keras calls with each batch's labels and outputs."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays import amounts, loss_terms
from imblint.domain.arrays.coercion import seen_data
from imblint.domain.arrays.weights import weightings
from imblint.domain.call import Call
from imblint.domain.drivers.hooks import call_hook
from imblint.domain.effects.layer import last_of
from imblint.domain.run import Operation, Run
from imblint.domain.values import BATCHES, Amount, Compiled, Data, Loss, Measure, Network
from imblint.facts.events import SEES_RARE, BatchAverage, Fit, Level, Prediction, Score, Weighting
from imblint.facts.networks import only_tempers
from imblint.flow.calls import call_with
from imblint.flow.site import Site
from imblint.flow.values import Const, Function, Partial, Seq, Value, constant, contents, number


def _outputs(call: Call, network: Network, truth: Data, level: Level) -> Data:
    return Data(truth.rows, role=Prediction(call.site(), network.model, [], level))


def _labels(truth: Data) -> Data:
    """A generator stands for its own labels, and Keras hands over those of one batch."""
    return changed(truth, role=None) if truth.role is BATCHES else truth


def run_loss(call: Call, network: Network, loss: Value, truth: Data, fit: Fit) -> bool:
    """`compile(loss=focal(alpha=0.8))` gives its remedies to `fit`. False if none is seen."""
    run, outer, truth = call.run, call.run.operations, _labels(truth)

    def apply(option: Value) -> Value:
        given = truth, _outputs(call, network, truth, "probability")
        operations: list[Operation] = []
        run.operations = operations
        if isinstance(option, Function | Partial):
            result: Value | None = call_with(run.flow, option, call.node, *given)
        else:
            result = call_hook(call, option, "call", *given)
            result = result or call_hook(call, option, "__call__", *given)
        run.operations = outer
        data = seen_data(run, result)
        made = data.role if data and isinstance(data.role, Loss) else None
        found = [w for w in made.weightings if w.certain] if made else []
        found = found or (_by_arithmetic(run, operations, truth) if data else [])
        found = found or _by_picked_outputs(run, operations)
        if made and made.focal:
            fit.focal = changed(made.focal, when=run.flow.when)
            if not (found or made.alpha or made.has_terms):
                _note_alpha_on_labels(run, operations, truth)
            found = [weighting for weighting in found if not only_tempers(weighting.numbers)]
        fit.weightings += found[:1]
        return Const(bool(made or found))

    return all(map(constant, contents(run.flow.each(loss, apply))))


def _is_truth(value: Value, truth: Data) -> bool:
    return isinstance(value, Data) and not value.role and value.column == truth.column


def _has_two_terms(operations: list[Operation], truth: Data) -> bool:
    """`1 - y_true` begins the other class's term."""
    subtracted = (side for op, *sides, _ in operations if op == "-" for side in sides)
    return any(_is_truth(side, truth) for side in subtracted)


def _note_alpha_on_labels(run: Run, operations: list[Operation], truth: Data) -> None:
    """`alpha * y_true * (1 - p) ** gamma`, where each class has its column of `y_true`."""
    scaled = [one for one in operations if one[0] == "*" and not isinstance(one[2], Data)]
    if len(scaled) != 1 or _has_two_terms(operations, truth):
        return
    _, data, factor, site = scaled[0]
    named = (loss_terms.alpha_at(run, factor, second, site) for second in (False, True))
    if _is_truth(data, truth) and (alpha := next(filter(None, named), None)):
        run.facts.uniform_alphas.append(alpha)


def _weighs_loss(operation: Operation) -> bool:
    op, data, other, _ = operation
    return op == "*" and isinstance(data.role, Loss) and isinstance(other, Data) and not other.role


def _by_picked_outputs(run: Run, operations: list[Operation]) -> list[Weighting]:
    """`alpha * focal(where(y == 1, p, 1)) + (1 - alpha) * focal(where(y == 0, p, 0))`."""
    shares: dict[str | None, tuple[Value, Site]] = {}
    for op, data, other, site in operations:
        guess = data.role.prediction if isinstance(data.role, Loss) else data.prediction
        if op == "*" and guess and 0 < (number(other) or 0) < 1:
            shares.setdefault(guess.only_for, (other, site))
    if not shares.keys() >= {"0", "1"}:
        return []
    (rare, site), (common, _) = shares["1"], shares["0"]
    raises = (number(rare) or 0) > (number(common) or 0)
    return weightings(run, site, "weights", Seq([common, rare]), "keras") if raises else []


def _by_arithmetic(run: Run, operations: list[Operation], truth: Data) -> list[Weighting]:
    """`weights * y_true * log(p)`, or `9 * y_true * log(p) + (1 - y_true) * log(1 - p)`."""
    sides: dict[bool, tuple[Value, Site]] = {}
    for op, data, other, site in operations:
        is_truth = _is_truth(data, truth)
        if op != "*" or isinstance(other, Data):
            continue
        if isinstance(other, Amount) and other.shape == "class":
            return weightings(run, site, "weights", other, "keras")
        if is_truth or (not data.role and data.of_one_class):
            sides.setdefault(is_truth, (other, site))
    if True not in sides or not _has_two_terms(operations, truth):
        return []
    (rare, site), (common, _) = sides[True], sides.get(False, (Const(1), None))
    pair = amounts.as_amount(run, Seq([common, rare]))
    numbers = pair.numbers if pair else None
    if numbers and abs(sum(numbers.values()) - 1) < 1e-9 and not any(map(_weighs_loss, operations)):
        return []  # label smoothing
    favours = numbers["1"] >= 2 * numbers["0"] if numbers else pair and pair.powers
    return weightings(run, site, "weights", pair, "keras") if favours else []


def run_metrics(call: Call, network: Network, compiled: Compiled, truth: Data) -> None:
    """`compile(metrics=[f1])`: Keras reports the mean of a function's values over the batches."""
    last = last_of(call.run, network)
    if not (last and last.head.layer):
        return  # its output may be an image, where a mean over images is usual
    for metric in contents(compiled.metrics):
        if not (isinstance(metric, Function) and batches.is_pooled_only(metric.definition.name)):
            continue
        guess = _outputs(call, network, truth, "labels")
        result = call_with(call.run.flow, metric, call.node, _labels(truth), guess)
        role = result.role if isinstance(result, Data) else None
        if isinstance(role, Measure) and role.step == "ratio":
            name, prediction = metric.definition.name, guess.prediction
            score = Score(compiled.site, name, SEES_RARE, prediction, truth.labels, truth.rows)
            call.run.facts.batch_averages.append(BatchAverage(score, role.score.site, "compiled"))
