"""Class weights that a library computes."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.values import EACH, Amount, Data
from imblint.facts.events import ComputedWeights
from imblint.flow.values import Unknown, Value


def balanced(call: Call, *, labels: Arg, ratio: bool = False) -> Amount:
    """`balanced_class_weights(y)`; with `ratio`, one number for the positive class."""
    source = ComputedWeights(call.site(), as_data(call.run, labels).labels)
    call.run.facts.computed_weights.append(source)
    if ratio:
        return Amount("one", {"0": 1, "1": -1}, source.labels, source=source)
    return Amount("class", {EACH: -1}, source.labels, source=source)


def by_scheme(
    call: Call, *, scheme: Arg, labels: Arg, classes: Arg, per_example: bool = False
) -> Value:
    """`compute_class_weight("balanced", classes=classes, y=y)`."""
    if scheme is None:
        return Unknown()
    data = as_data(call.run, labels)
    weights = amounts.as_amount(call.run, scheme) or balanced(call, labels=data)
    if (listed := amounts.as_amount(call.run, classes)) and len(listed.numbers or ()) == 2:
        weights = changed(weights, of_two_classes=True)
    if isinstance(classes, Data) and classes.order:
        weights = changed(weights, order=classes.order, positional=True)
    return changed(weights, shape="example", rows=data.rows) if per_example else weights
