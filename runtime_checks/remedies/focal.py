"""Focal loss: cross-entropy times `(1 - p) ** gamma`, with `p` the true class's probability."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Alpha = float | Sequence[float] | Tensor | None

IGNORED_TARGET = -100
"""As in `cross_entropy`."""

_ALPHA_HELP = "give None for no weighting, or one weight a class"
_NUMBERS = (int, float)
"""A tuple, as torch 2.3 cannot compile `int | float`."""
_LARGEST_LOGIT = 1e25
"""Leaves float32 the room to add up a batch."""


def focal_loss(
    logits: Tensor,
    targets: Tensor,
    gamma: float = 2.0,
    alpha: Alpha = 0.25,
    *,
    reduction: str = "mean",
) -> Tensor:
    """The focal loss of raw `logits`. With `gamma=0, alpha=None` it is cross-entropy.

    With one target for each logit the loss is binary (or multi-label). With logits of shape
    `(N, C, ...)` and class indices of shape `(N, ...)` it is multi-class.

    `alpha` is one weight a class, or `None`, or a number. For two classes the number weighs
    the positive class and `1 - alpha` the other; for more it only scales the loss.
    Half-precision logits give a float32 loss.
    """
    _check_options(gamma, alpha, reduction)
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    logits = logits.clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    if logits.numel() == targets.numel():
        losses = _binary(logits, targets.reshape(logits.shape).to(logits.dtype), gamma, alpha)
        counted: Tensor | int = losses.numel()
    elif logits.ndim > 1 and logits[:, 0].numel() == targets.numel():
        targets = targets.reshape(logits[:, 0].shape)
        kept = targets != IGNORED_TARGET
        losses = _multiclass(logits, targets.long() * kept, gamma, alpha) * kept
        counted = kept.sum().clamp(min=1)
    else:
        raise ValueError(
            f"logits of shape {tuple(logits.shape)} do not fit targets of shape "
            f"{tuple(targets.shape)}: give one target a logit, or one class index a row"
        )
    if reduction == "none":
        return losses
    return losses.sum() if reduction == "sum" else losses.sum() / counted


class FocalLoss(nn.Module):
    """`focal_loss` as a module."""

    def __init__(self, gamma: float = 2.0, alpha: Alpha = 0.25, *, reduction: str = "mean") -> None:
        super().__init__()
        _check_options(gamma, alpha, reduction)
        self.gamma = gamma
        self.alpha = alpha
        self.reduction = reduction

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        return focal_loss(logits, targets, self.gamma, self.alpha, reduction=self.reduction)

    def extra_repr(self) -> str:
        return f"gamma={self.gamma}, alpha={self.alpha}, reduction={self.reduction!r}"


def _from_margin(margin: Tensor, gamma: float) -> Tensor:
    """The loss where `p = sigmoid(margin)`.

    The factor is taken in log space: `(1 - p) ** gamma` has no gradient at 1 for `gamma < 1`.
    """
    cross_entropy: Tensor = -F.logsigmoid(margin)
    return cross_entropy * torch.exp(gamma * F.logsigmoid(-margin))


def _binary(logits: Tensor, targets: Tensor, gamma: float, alpha: Alpha) -> Tensor:
    negative, positive = _class_weights(alpha, 2, logits)
    as_positive: Tensor = positive * targets * _from_margin(logits, gamma)
    as_negative: Tensor = negative * (1 - targets) * _from_margin(-logits, gamma)
    return as_positive + as_negative


def _multiclass(logits: Tensor, targets: Tensor, gamma: float, alpha: Alpha) -> Tensor:
    index = targets.unsqueeze(1)
    others = logits.scatter(1, index, -torch.inf).logsumexp(dim=1)
    margin = logits.gather(1, index).squeeze(1) - others
    weights: Tensor = _class_weights(alpha, logits.shape[1], logits)[targets]
    return weights * _from_margin(margin, gamma)


def _class_weights(alpha: Alpha, classes: int, logits: Tensor) -> Tensor:
    if alpha is None:
        return logits.new_ones(classes)
    if classes == 2 and isinstance(alpha, _NUMBERS) and alpha == 1:
        raise ValueError(f"alpha=1 gives the negative class no weight; {_ALPHA_HELP}")
    weights = torch.as_tensor(alpha, dtype=logits.dtype, device=logits.device)
    if weights.ndim == 0:
        return torch.stack([1 - weights, weights]) if classes == 2 else weights.expand(classes)
    if weights.shape != (classes,):
        raise ValueError(f"alpha has {weights.numel()} weights for {classes} classes")
    return weights


def _check_options(gamma: float, alpha: Alpha, reduction: str) -> None:
    if not gamma >= 0:
        raise ValueError(f"gamma must be 0 or more, not {gamma}")
    if isinstance(alpha, _NUMBERS) and not 0 < alpha <= 1:
        raise ValueError(
            f"a single alpha must be above 0 and at most 1, not {alpha}; {_ALPHA_HELP}"
        )
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
