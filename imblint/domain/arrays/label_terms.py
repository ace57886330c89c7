"""`alpha * y + (1 - alpha) * (1 - y)`, which gives each example the weight of its class."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts
from imblint.domain.arrays.coercion import mask_of
from imblint.domain.arrays.weights import weightings
from imblint.domain.run import LabelTerm, Run
from imblint.domain.values import EACH, Amount, Data, Loss, Mask, meaning
from imblint.facts.events import Prediction
from imblint.facts.networks import only_tempers
from imblint.flow.values import Const, Value, number
from imblint.syntax import nodes as n

_WEIGHT_WORDS = ("alpha", "weight")
"""Label smoothing has the same form, so the numbers must be meant as weights."""


def after(run: Run, op: str, a: Value, b: Value, result: Value, node: n.Expr) -> Value:
    """Remember the halves of such a sum, and turn it into weights if they favour a class."""
    terms = run.label_terms
    if op == "-" and number(a) == 1 and isinstance(b, Data) and _is_plain(run, b):
        terms[result] = LabelTerm(b, "0", Const(1))
    elif op in ("*", "+", "-") and _is_of_a_network(result) and run.operations is None:
        return _own_terms(run, op, a, b, result, node)
    elif op == "*":
        for data, factor in ((a, b), (b, a)):
            is_number = number(factor) is not None or _is_ratio(meaning(factor))
            if isinstance(data, Data) and data.role is None and is_number:
                labels, label, earlier = terms.get(data, (data, "1", Const(1)))
                if number(earlier) == 1:
                    terms[result] = LabelTerm(labels, label, factor)
    elif op == "+" and a in terms and b in terms and _are_weights(node, terms[a], terms[b]):
        halves = {label: (labels, factor) for labels, label, factor in (terms[a], terms[b])}
        (labels, yes), (others, no) = (halves.get(label, (None, None)) for label in "10")
        if labels and others and yes and no and others.rows.related(labels.rows):
            return _favouring(run, labels, yes, no, node) or result
    return result


def _are_weights(node: n.Expr, *halves: LabelTerm) -> bool:
    """A smoothed label is no ratio of counts, and never above 1."""
    factors = (meaning(half.factor) for half in halves)
    return _names_weights(node) or any(_is_ratio(f) or (number(f) or 0) > 1 for f in factors)


def _favouring(run: Run, labels: Data, yes: Value, no: Value, node: n.Expr) -> Amount | None:
    weights = amounts.chosen_by_class(run, mask_of(labels, "1"), yes, no)
    if weights is None:
        return None
    follows_counts = EACH in (weights.powers or {})  # either way: IMB011 needs those that rise
    if follows_counts or (weights.numbers and not only_tempers(weights.numbers)):
        return changed(weights, made_at=run.flow.site(node))
    return None


def _is_of_a_network(value: Value) -> bool:
    role = value.role if isinstance(value, Data) else None
    return isinstance(role, Loss) or (isinstance(role, Prediction) and role.model.is_network)


def _own_terms(run: Run, op: str, a: Value, b: Value, result: Value, node: n.Expr) -> Value:
    """`alpha * y * log(p) + (1 - alpha) * (1 - y) * log(1 - p)`, with the factors in any order."""
    assert isinstance(result, Data)
    sides = (node.left, node.right) if isinstance(node, n.Binary) else (node, node)
    terms = [_term(run, value, side) for value, side in zip((a, b), sides, strict=True)]
    labels = next((term.labels for term in terms if term.labels), None)
    if op == "*":
        label = next((term.label for term in terms if term.label), None)
        factor = next((term.factor for term in terms if term.factor), None)
        if label or factor:
            run.label_terms[result] = LabelTerm(labels, label, factor)
        return result
    factors = {term.label: term.factor or Const(1) for term in terms}
    guess = result.role.prediction if isinstance(result.role, Loss) else result.prediction
    is_loss = isinstance(result.role, Loss) or (guess and guess.level == "derived")
    if not (labels and is_loss and factors.keys() == {"0", "1"}):
        return result
    weights = _favouring(run, labels, factors["1"], factors["0"], node)
    if weights is None:
        return result
    site = run.flow.site(node)
    loss = result.role if isinstance(result.role, Loss) else Loss(site, guess)
    added = weightings(run, site, "weights", weights)
    return changed(result, role=changed(loss, weightings=(*loss.weightings, *added)))


def _term(run: Run, value: Value, node: n.Expr) -> LabelTerm:
    if value in run.label_terms:
        labels, label, factor = run.label_terms[value]
        is_meant = _is_ratio(factor) or _is_of_a_network(value) or _names_weights(node)
        is_weight = is_meant and number(factor) != 1
        return LabelTerm(labels, label, _unsigned(factor) if factor and is_weight else None)
    if isinstance(value, Data) and isinstance(value.role, Mask):
        return LabelTerm(Data(value.rows, value.role.labels.column), value.role.label, None)
    if isinstance(value, Data) and value.role is None:
        return LabelTerm(value, "1", None)
    is_weight = _is_ratio(value) or (number(value) is not None and _names_weights(node))
    return LabelTerm(None, None, _unsigned(value) if is_weight else None)


def _unsigned(factor: Value) -> Value:
    known = number(factor)
    return factor if known is None else Const(abs(known))


def _is_plain(run: Run, data: Data) -> bool:
    return data.role is None and data not in run.label_terms


def _is_ratio(value: Value | None) -> bool:
    return isinstance(value, Amount) and value.shape == "one"


def _names_weights(node: n.Expr) -> bool:
    if isinstance(node, n.Binary):
        return _names_weights(node.left) or _names_weights(node.right)
    if isinstance(node, n.Unary | n.Subscript):
        return _names_weights(node.value)
    return any(word in (n.dotted(node) or "").lower() for word in _WEIGHT_WORDS)
