"""A `WeightedRandomSampler` is set up so that it cannot balance the batches.

## What it finds

A sampler that is given one weight per class instead of one per example, or the weights of a data
set other than the one its loader reads, or that draws every example with `replacement=False`.

## Why it matters

The sampler draws positions in its list of weights. Given two class weights, it returns rows 0 and
1 for ever, without an error: F1 fell from 0.52 to 0.02. Weights made for another data set belong
to the wrong rows. Drawing all rows without replacement only reorders them, so the epoch is as
skewed as before: recall was 0.34 instead of 0.75.

## Bad

```python
import torch
from torch.utils.data import DataLoader, TensorDataset, WeightedRandomSampler

y = torch.tensor([0] * 950 + [1] * 50)
X = torch.randn(1000, 4) + y[:, None]
class_weights = 1.0 / torch.bincount(y)
sampler = WeightedRandomSampler(class_weights, num_samples=len(y))

model = torch.nn.Linear(4, 2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for inputs, labels in DataLoader(TensorDataset(X, y), batch_size=50, sampler=sampler):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
```

## Good

```python
import torch
from torch.utils.data import DataLoader, TensorDataset, WeightedRandomSampler

y = torch.tensor([0] * 950 + [1] * 50)
X = torch.randn(1000, 4) + y[:, None]
class_weights = 1.0 / torch.bincount(y)
sampler = WeightedRandomSampler(class_weights[y], num_samples=len(y))

model = torch.nn.Linear(4, 2)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for inputs, labels in DataLoader(TensorDataset(X, y), batch_size=50, sampler=sampler):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
```

## When to ignore it

When each item of the data set really is a whole class, as in episodic few-shot training, or when
you want every row once an epoch with the rare ones first.
"""

from collections.abc import Iterator

from imblint.facts.events import WeightedSampler
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for sampler in facts.samplers:
        if fault := _fault(sampler):
            site = sampler.rebalance.site
            message, advice, label = fault
            if sampler.rebalance in facts.rebalanced_evaluations():
                advice = "remove the sampler: this loader is held out, and needs none"
            steps = [(site, label), (sampler.loader, "its loader")]
            yield Mistake(site, message, advice, steps, causes=[sampler.rebalance])


def _fault(sampler: WeightedSampler) -> tuple[str, str, str] | None:
    weights = sampler.rebalance.site.argument(0, "weights", "`weights`")
    if sampler.per_class:
        counted = sampler.counted_at
        labels = counted.written(0, "", counted.receiver("labels")) if counted else "labels"
        return (
            f"{weights} has one weight per class, so the sampler draws only the first few examples",
            f"give each example its class's weight: `{weights.strip('`')}[{labels}]`",
            "needs one weight per example",
        )
    if sampler.exhaustive:
        return (
            "the sampler draws every example without replacement, so each epoch keeps the "
            "original class shares",
            "pass `replacement=True`",
            "only reorders the examples",
        )
    if sampler.misaligned:
        return (
            f"{weights} is computed for other rows than those that the loader reads, so examples "
            "get each other's weights",
            "compute the weights from the labels of the loader's own data set, in its order",
            "weights of another data set",
        )
    return None
