"""Loss functions and modules."""

from __future__ import annotations

from imblint.domain import amounts
from imblint.domain.coercion import as_data
from imblint.domain.counting import balanced_weights
from imblint.domain.registry import Call, function, method
from imblint.domain.values import Criterion, Data, Loss
from imblint.domain.weights import weightings
from imblint.facts.events import LOSS, Score, Weighting
from imblint.flow.values import Unknown, Value, number

_FUNCTIONAL = "torch.nn.functional"


@function(
    "torch.nn", "CrossEntropyLoss NLLLoss", "weight size_average ignore_index reduce reduction"
)
@function("torch.nn", "BCEWithLogitsLoss", "weight size_average reduce reduction pos_weight")
@function("torch.nn", "BCELoss", "weight size_average reduce reduction")
def _criterion(call: Call) -> Criterion:
    run, site = call.run, call.site()
    weight, positive = call.get("weight"), call.get("pos_weight")
    weighted = bool(weight or positive)
    if "bce" in call.name.lower() or "binary" in call.name:
        # Here `weight` is per element, so only weights derived from each label favour a class.
        amount = amounts.as_amount(run, weight)
        if weight and not (amount and amount.shape == "example"):
            run.escape(weight)
            weight = None
    found = weightings(run, site, "weight", weight) + weightings(run, site, "pos_weight", positive)
    for weighting in found:
        weighting.in_loss = call.name[0].isupper()
    reduction = call.constant("reduction", "mean")
    reduced = reduction in ("mean", "sum") and call.constant("reduce", True) is True
    unseen = any(isinstance(v, Unknown) for v in (call.get("weight"), positive))
    return Criterion(site, found, reduced, weighted and (bool(found) or unseen))


@function("torch.nn", "MSELoss L1Loss SmoothL1Loss HuberLoss")
def _regression_criterion(call: Call) -> Criterion:
    return Criterion(call.site(), [], classifies=False)


@function("runtime_checks", "FocalLoss", "gamma alpha")
@function("keras.losses", "BinaryFocalCrossentropy", "apply_class_balancing alpha")
@function("keras.losses", "CategoricalFocalCrossentropy", "alpha")
@function("tensorflow_addons.losses", "SigmoidFocalCrossEntropy")
@function("kornia.losses", "FocalLoss", "alpha")
def _focal_criterion(call: Call) -> Criterion:
    site, alpha = call.site(), call.get("alpha")
    share = number(alpha)
    found = []
    if share is None:
        found = weightings(call.run, site, "alpha", alpha)
    elif call.name != "CategoricalFocalCrossentropy":
        ignored = call.name.startswith("Binary") and not call.constant("apply_class_balancing")
        if share > 0.5 or ignored:
            found = [Weighting(site, "alpha")]
            call.run.facts.weightings += found
        if ignored:
            found[0].ignored_because = "`alpha` needs `apply_class_balancing=True`"
    return Criterion(site, found, focal=True)


@function("runtime_checks", "weighted_loss", "y")
def _weighted_loss(call: Call) -> Value:
    site = call.site()
    weights = balanced_weights(call, as_data(call.run, call.get("y")))
    found = weightings(call.run, site, call.name, weights)
    for weighting in found:
        weighting.in_loss = True
    return Criterion(site, found, weighted=True)


@method(Criterion, "__call__ forward", "input target")
def apply(call: Call, criterion: Criterion) -> Value:
    run, site = call.run, call.site()
    given = call.get("input", "inputs", "logits")
    output = as_data(run, given)
    if not output.role:
        output = run.guessed_prediction(output, call.node)
    truth = as_data(run, call.get("target", "targets"))
    if output.prediction:
        model = output.prediction.model
        model.classifies = model.classifies or criterion.classifies
        run.facts.scores.append(
            Score(site, "the loss", LOSS, output.prediction, truth.labels, output.rows)
        )
    loss = Loss(
        site,
        output.prediction,
        tuple(criterion.weightings),
        criterion.reduced,
        criterion.weighted,
        "entropy" if criterion.classifies and not criterion.focal else "derived",
        criterion.site if criterion.focal else None,
        classifies=criterion.classifies,
    )
    rows = max(output.rows, truth.rows, key=lambda rows: len(rows.course))
    return Data(rows, truth.column, loss)


@function(_FUNCTIONAL, "cross_entropy nll_loss", "input target weight size_average ignore_index")
@function(_FUNCTIONAL, "binary_cross_entropy", "input target weight size_average reduce reduction")
@function(
    _FUNCTIONAL,
    "binary_cross_entropy_with_logits",
    "input target weight size_average reduce reduction pos_weight",
)
def _functional(call: Call) -> Value:
    return apply(call, _criterion(call))


@function(_FUNCTIONAL, "mse_loss l1_loss smooth_l1_loss", "input target")
def _functional_regression(call: Call) -> Value:
    return apply(call, _regression_criterion(call))


@function("torchvision.ops", "sigmoid_focal_loss", "inputs targets alpha")
@function("runtime_checks", "focal_loss", "logits targets gamma alpha")
def _functional_focal(call: Call) -> Value:
    return apply(call, _focal_criterion(call))
