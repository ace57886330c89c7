"""A focal loss multiplies every example by the same alpha.

## What it finds

A hand-written focal loss in which one known number, `alpha`, multiplies all examples, and nothing
else depends on the class. It is a note for an alpha below 0.5, which would lower the rare class's
weight if it worked.

An alpha of 1 or 0.5 claims no weighting, and is left alone. So is one that is picked by the label,
or that mixes this loss with another.

## Why it matters

Alpha is meant to weight class 1 by `alpha` and class 0 by `1 - alpha`. One factor for both only
scales the loss, which Adam undoes. A network's recall was 0.75 with no alpha and with a uniform
0.25 or 0.9, and 0.87 with 0.9 by class, which did not raise F1 (0.77 against 0.80). Choose the
number anew when you mend it: 0.25 by class gave a recall of 0.67.

## Bad

```python
import torch
import torch.nn.functional as F


def focal_loss(logits, labels, alpha=0.9, gamma=2.0):
    ce = F.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return (alpha * (1 - torch.exp(-ce)) ** gamma * ce).mean()


model = torch.nn.Linear(4, 1)
y = torch.tensor([0.0] * 95 + [1.0] * 5)
focal_loss(model(torch.randn(100, 4)).squeeze(1), y).backward()
```

## Good

```python
import torch
import torch.nn.functional as F


def focal_loss(logits, labels, alpha=0.9, gamma=2.0):
    ce = F.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    alpha_t = alpha * labels + (1 - alpha) * (1 - labels)
    return (alpha_t * (1 - torch.exp(-ce)) ** gamma * ce).mean()


model = torch.nn.Linear(4, 1)
y = torch.tensor([0.0] * 95 + [1.0] * 5)
focal_loss(model(torch.randn(100, 4)).squeeze(1), y).backward()
```

## When to ignore it

When alpha is meant as a plain scale, or when you must reproduce a result of this very loss.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

SEVERITY = "warning"


def check(facts: Facts) -> Iterator[Mistake]:
    for alpha in facts.uniform_alphas:
        if alpha.value in (0.5, 1):
            continue
        advice = (
            "look up each example's weight by its label, with the most for the rare class: for two "
            f"classes, `{alpha.name}` for class 1 and `1 - {alpha.name}` for class 0"
        )
        if not 0.5 < alpha.value < 1:
            advice += f", with `{alpha.name}` between 0.5 and 1"
        yield Mistake(
            alpha.site,
            f"`{alpha.name}` multiplies every example by {alpha.value:g}, so it weights no class",
            advice,
            [(alpha.site, "the same for every class")],
            subject=alpha,
            severity="note" if alpha.value < 0.5 else None,
            causes=[alpha.entropy] if alpha.entropy else [],
        )
