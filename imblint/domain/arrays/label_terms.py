"""`alpha * y + (1 - alpha) * (1 - y)`, which gives each example the weight of its class."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts
from imblint.domain.arrays.coercion import mask_of
from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, meaning
from imblint.flow.values import Const, Value, number
from imblint.syntax import nodes as n

_WEIGHT_WORDS = ("alpha", "weight")
"""Label smoothing has the same form, so the numbers must be meant as weights."""


def after(run: Run, op: str, a: Value, b: Value, result: Value, node: n.Expr) -> Value:
    """Remember the halves of such a sum, and turn it into weights if they raise class 1."""
    terms = run.label_terms
    if op == "-" and number(a) == 1 and isinstance(b, Data) and _is_plain(run, b):
        terms[result] = b, "0", Const(1)
    elif op == "*":
        for data, factor in ((a, b), (b, a)):
            is_number = number(factor) is not None or _is_ratio(meaning(factor))
            if isinstance(data, Data) and data.role is None and is_number:
                labels, label, earlier = terms.get(data, (data, "1", Const(1)))
                if number(earlier) == 1:
                    terms[result] = labels, label, factor
    elif op == "+" and a in terms and b in terms and _names_weights(node):
        halves = {label: (labels, factor) for labels, label, factor in (terms[a], terms[b])}
        if len(halves) == 2 and halves["0"][0].rows.related(halves["1"][0].rows):
            (labels, yes), (_, no) = halves["1"], halves["0"]
            weights = amounts.chosen_by_class(run, mask_of(labels, "1"), yes, no)
            # The customary alpha of 0.25 only tempers the focusing.
            if weights and (weights.falls_with_frequency or (number(yes) or 0) > (number(no) or 1)):
                return changed(weights, made_at=run.flow.site(node))
    return result


def _is_plain(run: Run, data: Data) -> bool:
    return data.role is None and data not in run.label_terms


def _is_ratio(value: Value | None) -> bool:
    return isinstance(value, Amount) and value.shape == "one"


def _names_weights(node: n.Expr) -> bool:
    if isinstance(node, n.Binary):
        return _names_weights(node.left) or _names_weights(node.right)
    return any(word in (n.dotted(node) or "").lower() for word in _WEIGHT_WORDS)
