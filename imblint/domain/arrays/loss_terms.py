"""What a loss is made of: its cross-entropies, and a number that scales all of it."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts
from imblint.domain.run import Run
from imblint.domain.values import Amount, Criterion, Data, Loss, meaning
from imblint.facts.events import Prediction
from imblint.facts.networks import Alpha, Entropy
from imblint.flow.conditions import Condition, by_default
from imblint.flow.site import Site
from imblint.flow.values import Const, Either, Instance, Unknown, Value, number
from imblint.syntax import nodes as n

_NEGLIGIBLE = 1e-3


def entropy(run: Run, criterion: Criterion, site: Site, guess: Prediction | None) -> Entropy:
    """Record one application of a cross-entropy."""
    made = Entropy(site, criterion.site, criterion.name or "", criterion.takes_logits)
    head = guess.head if guess else None
    made.model = guess and guess.model
    if guess and head and head.squashed:
        made.squashed, made.by_default = head, _always_meet(head.squashed, guess, criterion, site)
    weight = criterion.element_weight
    if weight and not _depends_on_data(criterion.site.when):
        _note_weight(run, made, weight, head.width if head else None)
    run.facts.entropies.append(made)
    return made


def _always_meet(squashed: Site, guess: Prediction, criterion: Criterion, site: Site) -> bool:
    """False for `if binary: p = sigmoid(z)`, whose test may pick the loss too, out of sight."""

    def added(when: Condition) -> Condition:
        return tuple(one for one in when if one not in guess.site.when)

    together = squashed.calls == site.calls == criterion.site.calls and squashed.when == site.when
    if together and all(one.is_flag for one in added(site.when)):
        return True  # one function does both, so it is wrong whichever setting chooses it
    is_after_model = squashed.calls == site.calls
    is_opted_in = any(one.is_flag and one.by_default is False for one in squashed.when)
    if is_after_model and is_opted_in and any(one.is_flag for one in added(criterion.site.when)):
        return False  # whoever sets the flag for this step may well choose its loss too
    return (
        by_default(added(squashed.when)) is True
        and by_default(added(site.when)) is not False
        and not _depends_on_data(added(site.when))
        and by_default(added(criterion.site.when)) is not False
    )


def _depends_on_data(when: Condition) -> bool:
    return any(isinstance(assumption.subject, Data) for assumption in when)


def _note_weight(run: Run, made: Entropy, weight: Value, width: int | None) -> None:
    amount = amounts.as_amount(run, weight)
    if amount is None:
        made.weight = None if _known_number(weight) in (None, 1) else "one number"
        made.raises_positives = (number(weight) or 0) > 1
        return
    made.weight_site = amount.made_at
    if amount.may_be_array or (amount.labels and not amount.labels.may_be_classes):
        return
    numbers = list((amount.numbers or {}).values())
    is_ratio = amount.shape == "one" and amount.powers and width in (None, 1)
    if is_ratio or (amount.shape == "class" and len(numbers) == 1 and numbers != [1]):
        made.weight = "one number"
        slope = amounts.positive_slope(amount.powers) or 0
        made.raises_positives = slope < 0 or (bool(numbers) and numbers[0] > 1)
    elif amount.falls_with_frequency and amount.shape in ("class", "unknown"):
        is_pair = amount.of_two_classes or (amount.shape == "class" and width == 2)
        made.weight = "class pair" if is_pair and width in (None, 2) else None


def _known_number(value: Value) -> float | None:
    """A parameter's default says nothing of callers that cannot be seen."""
    return None if isinstance(value, Unknown) and value.is_input else number(value)


def after(run: Run, op: str, loss: Loss, other: Value, first: bool, node: n.Expr) -> Loss:
    """`loss <op> other`, or the other way round unless the loss comes `first`."""
    peer = other.role if isinstance(other, Data) and isinstance(other.role, Loss) else None
    constant = _one_number(other)
    of_labels = isinstance(other, Amount) or (isinstance(other, Data) and not other.role)
    if op == "**" and first and of_labels and not amounts.is_scalar(other):
        return changed(loss, by_class=True)  # each class has its own gamma
    if op in ("+", "-") and constant is not None:
        return loss if abs(constant) < _NEGLIGIBLE else changed(loss, alpha=None)
    if peer:
        loss = changed(
            loss,
            entropies=tuple(dict.fromkeys(loss.entropies + peer.entropies)),
            has_terms=loss.has_terms or peer.has_terms,
            alpha=loss.alpha or peer.alpha,
            by_class=loss.by_class or peer.by_class or peer.weighted,
        )
    if op in ("+", "-"):
        return changed(loss, has_terms=True, by_class=True)
    if op != "*" or peer or (isinstance(other, Data) and other.prediction):
        return loss
    if constant is not None:
        return changed(loss, alpha=loss.alpha or alpha_at(run, other, first, run.flow.site(node)))
    if loss.alpha and not (loss.alpha.picking or loss.entropies or isinstance(other, Amount)):
        return changed(loss, alpha=changed(loss.alpha, picking=True))
    return changed(loss, by_class=True)


def alpha_at(run: Run, factor: Value, second: bool, site: Site) -> Alpha | None:
    """Any other number is a scale that its author takes for one."""
    node = site.node
    written: n.Expr | None = None
    if isinstance(node, n.Binary):
        written = node.right if second else node.left
    elif isinstance(node, n.Call) and node.args:
        written = node.args[-1 if second else 0]
    if isinstance(written, n.Binary) and written.op == "*" and isinstance(written.left, n.Unary):
        written = written.right  # `-1 * alpha`
    written = written.value if isinstance(written, n.Unary) else written
    while isinstance(written, n.Call) and isinstance(written.func, n.Attribute):
        written = written.func.value  # `alpha.to(device)`
    name = n.dotted(written) or ""
    value = _one_number(factor) if isinstance(factor, Amount) else _known_number(factor)
    if not value or not _is_alpha(run, name, factor) or _is_for_some_rows(site):
        return None
    is_choice = isinstance(factor, Const) and _is_chosen_by_data(run, name)
    return None if is_choice else Alpha(site, name, abs(value))


def _one_number(value: Value) -> float | None:
    """`0.8` or `torch.tensor([0.8])`."""
    if not isinstance(value, Amount):
        return number(value)
    numbers = [*(value.numbers or {}).values()]
    return numbers[0] if len(numbers) == 1 and not value.may_be_array else None


def _is_alpha(run: Run, name: str, factor: Value) -> bool:
    """By its name, or as in `at = self.alpha`."""
    owner = run.flow.scope.get("self")
    held = owner.attributes.items() if name and isinstance(owner, Instance) else ()
    return "alpha" in name.lower() or any(one is factor and "alpha" in key for key, one in held)


def _is_for_some_rows(site: Site) -> bool:
    """`loss[y == 1] *= alpha`, or the same under `if label == 1:`."""
    targets = getattr(site.statement, "targets", None) or [getattr(site.statement, "target", None)]
    return _depends_on_data(site.when) or isinstance(targets[0], n.Subscript)


def _is_chosen_by_data(run: Run, name: str) -> bool:
    """`alpha_t = alpha if label else 1 - alpha`."""
    held = run.flow.scope.get(name)
    return isinstance(held, Either) and any(not a.is_flag for w, _ in held.options for a in w)


def summed_along(data: Data, loss: Loss) -> Data:
    """`(one_hot * focal).sum(1)` picks each example's own class."""
    if not (loss.alpha and loss.alpha.picking):
        return data
    return changed(data, role=changed(loss, alpha=changed(loss.alpha, picking=False)))


def finished(run: Run, value: Value) -> None:
    """The function that applied an alpha returns its loss, or trains on it."""
    for _, option in run.flow.options(value):
        known = meaning(option)
        loss = known.role if isinstance(known, Data) else None
        if not isinstance(loss, Loss) or not loss.alpha or not loss.focal:
            continue
        alpha, here = loss.alpha, run.flow.frames[-1].calls
        is_own = alpha.site.calls == loss.focal.calls == here
        if is_own and not (alpha.picking or loss.by_class or loss.weighted or loss.weightings):
            inner = loss.entropies[0].site if loss.entropies else None
            run.facts.uniform_alphas.append(changed(alpha, entropy=inner))


def trained(run: Run, data: Data, loss: Loss) -> None:
    """`loss.backward()`."""
    finished(run, data)
    for one in loss.entropies:
        one.trained, one.trained_alone = True, one.trained_alone or not loss.has_terms
