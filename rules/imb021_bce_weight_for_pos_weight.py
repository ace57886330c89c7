"""Binary cross-entropy gets a class weight as `weight`, where `pos_weight` was meant.

## What it finds

torch's binary cross-entropy with a `weight`, which is also its constructor's first argument, that
is one number other than 1, or a pair of class weights for a one-hot target of two columns.

One weight for each example, or for each column of a multi-label target, is fine. So is a number
that scales one term of a sum of losses.

## Why it matters

`weight` multiplies the elements of the loss by position, whatever their labels are. One number
scales the whole loss, and a pair scales the two outputs, so the rare class gains nothing. A
network's recall was 0.72 with the class ratio as `weight`, the same as with no weight, and 0.89
with it as `pos_weight`. F1 was better without the remedy (0.80 against 0.72), so deleting it can be
the right repair too.

## Bad

```python
import torch

torch.manual_seed(0)
X = torch.randn(400, 4)
y = (X[:, 0] > 1.6).float()

model = torch.nn.Linear(4, 1)
ratio = (y == 0).sum() / (y == 1).sum()
criterion = torch.nn.BCEWithLogitsLoss(weight=ratio)
criterion(model(X).squeeze(1), y).backward()
```

## Good

```python
import torch

torch.manual_seed(0)
X = torch.randn(400, 4)
y = (X[:, 0] > 1.6).float()

model = torch.nn.Linear(4, 1)
ratio = (y == 0).sum() / (y == 1).sum()
criterion = torch.nn.BCEWithLogitsLoss(pos_weight=ratio)
criterion(model(X).squeeze(1), y).backward()
```

## When to ignore it

When you mean to scale the whole loss. Multiplying the loss by the number says so more plainly.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

from .advice import weight_positives

SEVERITY = "error"

_HARMS = {
    "one number": "one number as `weight`, which scales both classes alike",
    "class pair": "two class weights as `weight`, which scales the two outputs and not the classes",
}


def check(facts: Facts) -> Iterator[Mistake]:
    for loss in facts.entropies:
        if not loss.weight or not (loss.trained_alone or loss.weight == "class pair"):
            continue
        yield Mistake(
            loss.criterion,
            f"`{loss.name}` gets {_HARMS[loss.weight]}",
            weight_positives(loss),
            [(loss.weight_site, "the weight is computed"), (loss.criterion, "ignores the labels")],
            subject=loss,
        )
