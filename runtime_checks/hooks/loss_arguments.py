"""Whether a torch loss was given the right things, by its autograd graph: IMB020 and IMB021."""

from __future__ import annotations

from typing import Any

from ..problems import Problem
from .calls import Call, is_users_call
from .history import ScaledLoss
from .watcher import Watcher

_OWN_SQUASHING = {
    "binary_cross_entropy_with_logits": "sigmoid",
    "cross_entropy": "softmax",
    "focal_loss": "sigmoid or softmax",
}
_SQUASHINGS = {"SigmoidBackward0": "sigmoid", "SoftmaxBackward0": "softmax"}
_REARRANGING = (
    "Alias",
    "Clone",
    "IndexBackward",
    "Permute",
    "Reshape",
    "SelectBackward",
    "Slice",
    "Squeeze",
    "TBackward",
    "ToCopy",
    "Transpose",
    "UnsafeView",
    "Unsqueeze",
    "View",
)
"""The nodes that move values about and change none."""

_SUMMING = ("Add", "Cat", "Stack", "Sub")
_FEWEST_ONE_HOT_ROWS = 16
"""Fewer rows of a multi-label target may be one-hot by chance."""

_MOST_STEPS_TO_LOSS = 6


def judge_logits(watcher: Watcher, call: Call) -> None:
    """`cross_entropy(logits.softmax(1), y)`."""
    node = call.argument(0).grad_fn
    while node and node.name().startswith(_REARRANGING):
        node = node.next_functions[0][0]
    applied, own = node and _SQUASHINGS.get(node.name()), _OWN_SQUASHING.get(call.name)
    if applied and own and is_users_call(call.frame):
        message = (
            f"the loss applies a {own} itself, but gets the output of a {applied}, so the model "
            "can hardly learn to be sure"
        )
        help = f"give the loss the raw logits, and apply the {applied} only to predict"
        watcher.report(Problem("IMB020", message, help), call.site(), (call.site(), "computed"))


def note_element_weight(watcher: Watcher, call: Call) -> None:
    """`BCEWithLogitsLoss(weight=ratio)`. It is judged by `backward`, which shows any other term."""
    weight, target, node = call.option("weight"), call.argument(1), call.result.grad_fn
    if weight is None or weight.requires_grad or call.option("pos_weight") is not None or not node:
        return
    has_logits = call.name.endswith("with_logits")
    if weight.numel() == 1 and target.numel() > 1 and weight.item() != 1:
        message = f"`weight` is the one number {weight.item():.3g}, so it scales every row's loss"
        help = (
            "pass it as `pos_weight=`"
            if has_logits
            else "drop the sigmoid, and use `BCEWithLogitsLoss(pos_weight=...)`"
        )
    elif tuple(weight.shape) == (2,) and weight[0] != weight[1] and _is_one_hot_pair(target):
        message = "`weight` scales each of the two columns, in the rows of both classes"
        help = "give logits and class indices to `CrossEntropyLoss(weight=...)`"
    else:
        return
    if is_users_call(call.frame):
        problem = Problem("IMB021", f"{message} alike and favours no class", help)
        watcher.history.scaled_loss = ScaledLoss(problem, call.site(), node)


def backward(watcher: Watcher, call: Call) -> None:
    history, root = watcher.history, call.argument(0)
    scaled, history.scaled_loss = history.scaled_loss, None
    if scaled and _is_only_term(getattr(root, "grad_fn", None), scaled.node, _MOST_STEPS_TO_LOSS):
        watcher.report(scaled.problem, scaled.site, (scaled.site, "weighted"))


def _is_one_hot_pair(target: Any) -> bool:
    is_pair = target.ndim == 2 and target.shape[1] == 2 and len(target) >= _FEWEST_ONE_HOT_ROWS
    return is_pair and bool((target.sum(dim=1) == 1).all())


def _is_only_term(node: Any, loss: Any, steps: int) -> bool:
    """In `bce + dice`, the weight sets the balance between the two."""
    if node is loss or node is None or not steps:
        return node is loss
    inputs = [child for child, _ in node.next_functions if child is not None]
    if len(inputs) > 1 and node.name().startswith(_SUMMING):
        return False
    return any(_is_only_term(child, loss, steps - 1) for child in inputs)
