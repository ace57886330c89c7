"""A focal loss takes its focusing factor from a reduced or weighted cross-entropy.

## What it finds

A hand-written focal loss whose factor `(1 - p_t) ** gamma` is computed from a cross-entropy that
was already averaged or summed over the batch, or whose `p_t = exp(-ce)` comes from a cross-entropy
with `weight=` or `pos_weight=`, or already multiplied by class weights. Use `reduction="none"` and
no weights, then multiply by alpha.

## Why it matters

Focal loss needs one factor for each example. After a mean there is one for the whole batch, and the
gradient points exactly where plain cross-entropy's does: a network's F1 was 0.65 instead of 0.80. A
correct focal loss did no better here than plain cross-entropy, which also reached 0.80.

With a class weight `w`, `exp(-ce)` is `p_t ** w` and no longer the probability of the true class.
At a weight of 19, a probability of 0.5 reads as 0.000002. The harm was modest: F1 was 0.68, against
0.73 with the weights applied afterwards.

## Bad

```python
import torch
import torch.nn.functional as F


def focal_loss(logits, labels, gamma=2.0):
    ce = F.cross_entropy(logits, labels)
    p_t = torch.exp(-ce)
    return ((1 - p_t) ** gamma * ce).mean()


model = torch.nn.Linear(4, 2)
y = torch.tensor([0] * 95 + [1] * 5)
focal_loss(model(torch.randn(100, 4)), y).backward()
```

## Good

```python
import torch
import torch.nn.functional as F


def focal_loss(logits, labels, gamma=2.0):
    ce = F.cross_entropy(logits, labels, reduction="none")
    p_t = torch.exp(-ce)
    return ((1 - p_t) ** gamma * ce).mean()


model = torch.nn.Linear(4, 2)
y = torch.tensor([0] * 95 + [1] * 5)
focal_loss(model(torch.randn(100, 4)), y).backward()
```

## When to ignore it

When you must reproduce a result that was obtained with this very loss. A reduced cross-entropy is
also harmless if every batch holds a single example.
"""

from collections.abc import Iterator

from imblint.facts.events import FocalFactor
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.flow.conditions import compatible

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    # Where training is seen and passes a loss by, nothing says that it would get weights.
    trains = any(fit.site.root is None for fit in facts.fits)
    for factor in facts.focal_factors:
        if factor.reduced and not _may_be_unreduced(facts, factor):
            message = (
                "the focusing factor comes from a loss that is already reduced over the batch, so "
                "no example is weighted by its own difficulty"
            )
            advice = 'pass `reduction="none"`, and take the mean after applying the factor'
            if factor.weighted:
                advice += "; apply the class weights then too, not inside the cross-entropy"
            label = "one number for the whole batch"
        elif factor.weighted and not (factor.site.root and trains):
            message = (
                "`p_t` is recovered from a class-weighted cross-entropy, so it is not the true "
                "class's probability"
            )
            advice = "compute `p_t` from an unweighted loss, and multiply by the weights afterwards"
            label = "already multiplied by the class weights"
        else:
            continue
        steps = [(factor.loss, label), (factor.site, "the focusing factor")]
        yield Mistake(
            factor.loss,
            message,
            advice,
            [*steps],
            subject=factor,
            causes=[factor.loss],
            unless_trained=bool(factor.site.root) and not factor.reduced,
        )


def _may_be_unreduced(facts: Facts, factor: FocalFactor) -> bool:
    """A test that has no default, and was not decided, chooses whether to reduce."""
    undecided = tuple(test for test in factor.site.when if test.by_default is None)
    unreduced = (other.site for other in facts.focal_factors if not other.reduced)
    return any(
        not compatible(undecided, site.when) and site.address == factor.site.address
        for site in unreduced
    )
