"""MONAI's transforms of a network's output."""

from __future__ import annotations

from imblint.domain.arrays import manual_scores
from imblint.domain.arrays.coercion import seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.effects import array
from imblint.domain.values import LibraryObject
from imblint.flow.values import Const, Seq, Value, constant, contents, is_none, number


def activation(call: Call, *, sigmoid: Arg, softmax: Arg) -> Value | None:
    """`Activations(softmax=True)`."""
    chosen = [name for name, on in (("sigmoid", sigmoid), ("softmax", softmax)) if constant(on)]
    return _of_steps([Const(chosen[0])]) if chosen else None


def discrete(call: Call, *, argmax: Arg, threshold: Arg) -> Value | None:
    """`AsDiscrete(argmax=True)` decides; with only `to_onehot`, labels stay what they are."""
    if constant(argmax) or number(threshold) is not None:
        return _of_steps([Const("labels")])
    is_plain = all(
        one is None or is_none(one) or constant(one) is False for one in (argmax, threshold)
    )
    return _of_steps([]) if is_plain else None


def composed(call: Call, *, steps: Arg) -> Value | None:
    """`Compose([EnsureType(), Activations(softmax=True)])`."""
    members = (one for one in contents(steps or Seq([])) if isinstance(one, LibraryObject))
    known = [one.arguments["steps"] for one in members if "steps" in one.arguments]
    return _of_steps([step for one in known for step in contents(one)]) if known else None


def _of_steps(steps: list[Value]) -> Value:
    return LibraryObject({"steps": Seq(steps)})


def applied(call: Call, transform: LibraryObject, *, given: Arg) -> Value | None:
    """`post_pred(logits)`."""
    data = seen_data(call.run, given)
    for step in map(constant, contents(transform.arguments["steps"])):
        if data and step == "labels":
            data = manual_scores.hardened(data, call.site())
        elif data:
            squashed = array.probability(
                call, data, squash="softmax" if step == "softmax" else "sigmoid"
            )
            data = seen_data(call.run, squashed)
    return data or given
