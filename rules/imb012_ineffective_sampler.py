"""A `WeightedRandomSampler` is set up so that it cannot balance the batches.

## What it finds

A sampler that is given one weight per class instead of one per example, or the weights of a data
set other than the one its loader reads, or that draws every example with `replacement=False`.

## Why it matters

The sampler draws positions in its list of weights. Given two class weights, it returns rows 0 and 1
for ever, without an error: a network's F1 fell from 0.77 to 0.003. Weights made for another data
set belong to the wrong rows. Drawing all rows without replacement only reorders them, so the epoch
is as skewed as before: recall was 0.64 instead of 0.84, though F1 hardly changed (0.76).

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
        if fault := _fault(facts, sampler):
            site = sampler.rebalance.site
            message, advice, label = fault
            if sampler.rebalance in facts.rebalanced_evaluations():
                advice = "remove the sampler: this loader is held out, and needs none"
            elif any(
                w.takes_effect for f in facts.fits_after[sampler.rebalance] for w in f.weightings
            ):
                advice = "shuffle in place of the sampler: the loss already weights the classes"
            steps = [(site, label), (sampler.loader, "its loader")]
            yield Mistake(site, message, advice, steps, causes=[sampler.rebalance])


def _labels(sampler: WeightedSampler) -> str:
    """The `y` of `bincount(y)`, if that is what the loader reads and is in reach of the sampler."""
    counted, rebalance, loaded = sampler.counted_at, sampler.rebalance, sampler.loaded_rows
    if counted and rebalance.labels and loaded and counted.calls == rebalance.site.calls:
        rows = rebalance.labels.rows
        if rows.related(loaded) and rows.parts == loaded.parts:
            return counted.written(0, "", "...")
    return "..."


def _has_a_fitting_twin(facts: Facts, sampler: WeightedSampler) -> bool:
    """The labels are a choice, and one of its options stands for the loader's rows."""
    return any(
        other.rebalance.site.address == sampler.rebalance.site.address
        and other.loaded_rows is sampler.loaded_rows
        and not other.misaligned
        for other in facts.samplers
    )


def _fault(facts: Facts, sampler: WeightedSampler) -> tuple[str, str, str] | None:
    weights = sampler.rebalance.site.argument(0, "weights", "the list of weights")
    # Numbers that were not counted from labels may well be one for each example.
    if sampler.per_class and (sampler.loader or sampler.counted_at or sampler.rebalance.escaped):
        return (
            f"{weights} has one weight per class, so the sampler draws only the first few examples",
            "give each example its class's weight: scikit-learn's "
            f'`compute_sample_weight("balanced", {_labels(sampler)})` of the loader\'s labels',
            "needs one weight per example",
        )
    if sampler.exhaustive:
        return (
            "the sampler draws every example without replacement, so each epoch keeps the "
            "original class shares",
            "pass `replacement=True`",
            "only reorders the examples",
        )
    if sampler.misaligned and not _has_a_fitting_twin(facts, sampler):
        return (
            f"{weights} is computed for other rows than those that the loader reads, so examples "
            "get each other's weights",
            "compute the weights from the labels of the loader's own data set, in its order",
            "weights of another data set",
        )
    return None
