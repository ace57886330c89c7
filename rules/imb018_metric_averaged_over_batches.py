"""A metric that needs all the rows is computed on each batch, and then averaged.

## What it finds

Precision, recall, a binary or macro F-score, kappa, MCC or average precision of single held-out
batches, whose values are averaged: in a running sum, a list or a meter, by Lightning's `self.log`
in a validation or test step, or by Keras, which does so with a plain function in `metrics=`. A
ratio that is counted by hand is known by its name, such as `recall`.

Accuracy, losses and ROC AUC are left alone, as are means over folds or images, training batches,
balanced targets, and a running value where the same rows are also scored together, by that
metric or in a classification report.

## Why it matters

These metrics are ratios of counts, and a mean of ratios is not the ratio of the sums, even when it
is weighted by batch size. A batch with no rare example scores 0 whatever the model says. A
network's true F1 of 0.80 showed as 0.39 at a batch size of 16 and as 0.58 at 32. At 256 the harm
was small (0.78). On rows that were sorted by class, batches of 32 gave 0.04.

## Bad

```python
import torch
from sklearn.metrics import f1_score
from torch.utils.data import DataLoader, TensorDataset

X_test = torch.randn(400, 4)
y_test = (X_test[:, 0] > 1.6).long()
loader = DataLoader(TensorDataset(X_test, y_test), batch_size=16)
model = torch.nn.Linear(4, 2)

total = 0.0
for rows, labels in loader:
    total += f1_score(labels, model(rows).argmax(1), zero_division=0)
print(total / len(loader))
```

## Good

```python
import torch
from sklearn.metrics import f1_score
from torch.utils.data import DataLoader, TensorDataset

X_test = torch.randn(400, 4)
y_test = (X_test[:, 0] > 1.6).long()
loader = DataLoader(TensorDataset(X_test, y_test), batch_size=16)
model = torch.nn.Linear(4, 2)

truth, predicted = [], []
for rows, labels in loader:
    truth += labels.tolist()
    predicted += model(rows).argmax(1).tolist()
print(f1_score(truth, predicted, zero_division=0))
```

## When to ignore it

When each batch is a unit that you mean to score on its own, such as one patient or one graph, or
when every batch holds hundreds of examples of each class.
"""

from collections.abc import Iterator

from imblint.facts.events import BatchAverage
from imblint.facts.mistake import Mistake, evidence
from imblint.facts.questions import Facts

from .advice import pooled_metric

SEVERITY = "warning"


def check(facts: Facts) -> Iterator[Mistake]:
    for average in facts.batch_averages:
        score = average.score
        if average.how == "by hand" and not _is_the_report(facts, average):
            continue
        balance = facts.balance_of(facts.target_of(score))
        if balance.state == "balanced":
            continue
        steps = [(score.site, "scores one batch"), (average.site, "the values are averaged")]
        if average.how == "compiled":
            steps = [(average.site, "counts one batch"), (score.site, "Keras averages the values")]
        yield Mistake(
            score.site,
            f"`{score.metric}` is computed on each batch and averaged, which is not its value on "
            "all the rows",
            pooled_metric(average),
            [*evidence(balance), *steps],
            subject=average,
        )


def _is_the_report(facts: Facts, average: BatchAverage) -> bool:
    """False on training rows, and for a running value beside the pooled one."""
    score = average.score
    loop, rows = score.batch, score.rows
    if not (loop and rows and score.model) or loop.trains:
        return False
    if not loop.named_held_out and facts.trained_on(rows, score.model.fits):
        return False
    return not any(
        other.prediction and other.prediction.batch is loop and not other.batch
        for other in facts.scores_of[score.model]
        if other.metric == score.metric
        or (score.by_hand and other.kind == score.kind)
        or "report" in other.metric
    )
