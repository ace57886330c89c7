"""Loss modules. Given an `output`, each is also the function that applies one at once."""

from __future__ import annotations

from imblint.domain.arrays import amounts, loss_terms
from imblint.domain.arrays.coercion import as_data, filling_of
from imblint.domain.arrays.weights import weightings
from imblint.domain.call import Arg, Call
from imblint.domain.effects import weigh
from imblint.domain.run import Run
from imblint.domain.values import Amount, Criterion, Data, Loss, meaning
from imblint.facts.events import LOSS, Score, Weighting
from imblint.flow.conditions import by_default
from imblint.flow.site import Site
from imblint.flow.values import Unknown, Value, constant, is_none, number
from imblint.syntax import nodes as n

_REDUCTIONS = ("mean", "sum", "elementwise_mean", "sum_over_batch_size", "auto")


def entropy(
    call: Call,
    *,
    weight: Arg,
    pos_weight: Arg,
    reduction: Arg,
    reduce: Arg,
    output: Arg,
    truth: Arg,
    binary: bool = False,
    takes_logits: bool = False,
) -> Value:
    """`nn.CrossEntropyLoss(weight=w)` or `F.cross_entropy(logits, y, weight=w)`."""
    run, site = call.run, call.site()
    weight, pos_weight = (None if _are_ones(one) else one for one in (weight, pos_weight))
    unseen = _are_unseen(pos_weight if binary else weight)  # A binary `weight` may be a mask.
    weighs_classes = isinstance(meaning(weight), Amount)
    element_weight = weight if binary and not (pos_weight or call.open) else None
    if binary and weight:
        # Here `weight` is per element, so only weights derived from each label favour a class.
        amount = amounts.as_amount(run, weight)
        if not (amount and amount.shape == "example"):
            run.escape(weight)
            weight = None
    found = weightings(run, site, "weight", weight, call.library)
    found += weightings(run, site, "pos_weight", pos_weight, call.library)
    _note_tags(pos_weight)
    for weighting in found:
        weighting.in_loss = output is None
    reduced = constant(reduction) in _REDUCTIONS and call.constant(reduce, True) is True
    weighted = bool(found) or unseen or weighs_classes
    made = Criterion(site, found, reduced, weighted, name=call.name, binary=binary)
    made.takes_logits, made.element_weight = takes_logits, element_weight
    return _used(call, made, output, truth)


def _are_unseen(weights: Arg) -> bool:
    """False for `config.get("weights", None)`, where nothing shows that there are any."""
    if not isinstance(weights, Unknown):
        return False
    return weights.is_input or not (weights.default and is_none(weights.default))


def _are_ones(weights: Arg) -> bool:
    """`torch.ones(n)` or `[1.0, 1.0]`, the usual stand-in for no weights."""
    if not isinstance(weights, Amount):
        return filling_of(weights) == 1
    if weights.numbers:
        return set(weights.numbers.values()) == {1}
    return weights.powers == {} and not (weights.made_at or weights.labels)


def _note_tags(weights: Arg) -> None:
    """A binary loss with a weight for each column of the target learns a multi-label one."""
    if isinstance(weights, Amount) and weights.of_columns and weights.labels:
        weights.labels.rows.origin.is_classes = False


def reweigh(run: Run, criterion: Criterion, parameter: str, value: Value, site: Site) -> None:
    """`criterion.weight = weights`, as deferred re-weighting does between epochs."""
    if _is_moved(site):
        return
    for earlier in criterion.weightings:
        earlier.escaped = True  # they may have served until now
    criterion.element_weight = None
    kept = criterion.weightings if site.when else []
    criterion.weightings = kept + weightings(run, site, parameter, value, "torch")
    run.overwrite(criterion, weighted=bool(criterion.weightings))


def _is_moved(site: Site) -> bool:
    """`criterion.weight = criterion.weight.to(device)`."""
    source = getattr(site.statement, "value", None)
    while isinstance(source, n.Call) and isinstance(source.func, n.Attribute):
        source = source.func.value
    return isinstance(source, n.Attribute) and n.dotted(source) == n.dotted(site.node)


def regression(call: Call, *, output: Arg, truth: Arg) -> Value:
    """`nn.MSELoss()`."""
    return _used(call, Criterion(call.site(), [], classifies=False), output, truth)


def focal(
    call: Call,
    *,
    alpha: Arg,
    switch: Arg,
    output: Arg,
    truth: Arg,
    binary: bool = True,
    needs: str | None = None,
    takes_logits: bool = False,
) -> Value:
    """`FocalLoss(alpha=0.75)`. With `needs`, `alpha` counts only if `switch` is on."""
    site, share, found = call.site(), number(alpha), []
    ignored = needs and not call.constant(switch)
    if share is None:
        found = weightings(call.run, site, "alpha", alpha, call.library)
        _note_tags(alpha if binary else None)
    elif binary and (0.5 < share <= 1 or ignored):
        found = [Weighting(site, "alpha", library=call.library)]
        call.run.facts.weightings += found
    for weighting in found if ignored else ():
        weighting.ignored_because, weighting.instead = f"`alpha` needs `{needs}`", needs
    made = Criterion(site, found, focal=True, takes_logits=takes_logits)
    made.name = call.name if takes_logits else None
    return _used(call, made, output, truth)


def balanced(call: Call, *, labels: Arg) -> Value:
    """`weighted_loss(y)`."""
    site = call.site()
    found = weightings(call.run, site, call.name, weigh.balanced(call, labels=labels), call.library)
    for weighting in found:
        weighting.in_loss = True
    return Criterion(site, found, weighted=True)


def _used(call: Call, criterion: Criterion, output: Value | None, truth: Value | None) -> Value:
    return apply(call, criterion, output=output, truth=truth) if output else criterion


def apply(
    call: Call, criterion: Criterion, *, output: Arg, truth: Arg, weights: Arg = None
) -> Value:
    """`criterion(outputs, labels)`, perhaps with `weights` for the examples."""
    run, site = call.run, call.site()
    data, labels = as_data(run, output), as_data(run, truth)
    is_one = _is_one_example(site, data, labels)
    if not data.role:
        data = run.guessed_prediction(data, call.node)
    term = data.role if isinstance(data.role, Loss) else None  # `nll_loss(focus * log_p, y)`
    if guess := term.prediction if term else data.prediction:
        guess.model.classifies = guess.model.classifies or criterion.classifies
        run.facts.scores.append(Score(site, "the loss", LOSS, guess, labels.labels, data.rows))
    loss = Loss(
        site,
        guess,
        (*criterion.weightings, *weightings(run, site, "sample_weight", weights, call.library)),
        criterion.reduced and not is_one,
        criterion.weighted,
        "entropy" if criterion.classifies and not criterion.focal else "derived",
        focal=criterion.site if criterion.focal else term.focal if term else None,
        classifies=criterion.classifies,
    )
    if criterion.name:
        loss.entropies = (loss_terms.entropy(run, criterion, site, guess),)
        loss.by_class = criterion.element_weight is not None
    # Two outputs are more often the two columns of a one-hot target.
    width = guess and (guess.head.width if guess.head else guess.model.stated_classes)
    has_tags = criterion.binary and (width or 0) > 2
    if has_tags and by_default(tuple(a for a in criterion.site.when if a.is_flag)) is not False:
        data.rows.origin.is_classes = labels.rows.origin.is_classes = False
    rows = max(data.rows, labels.rows, key=lambda rows: len(rows.course))
    return Data(rows, labels.column, loss)


def _is_one_example(site: Site, output: Data, labels: Data) -> bool:
    """`for z, t in zip(logits, y)`: a loop takes apart the outputs that were made before it."""
    guess = output.prediction
    is_earlier = len(guess.site.loops) < len(site.loops) if guess else not output.role
    return output.single and labels.single and bool(site.loops) and is_earlier
