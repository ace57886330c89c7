"""Labels come from the `argmax` of a single output, so they are all 0.

## What it finds

`argmax`, or the positions from torch's `max`, over the columns of a network whose last layer is
written with one output, such as `Dense(1)` or `nn.Linear(n, 1)`.

An `argmax` over the rows is fine, and an output of unknown width is left alone. One without an
axis, over the output for one example, counts only where the code scores it or calls it a class.

## Why it matters

The largest of one column is always column 0, so class 1 is never predicted, whatever the model has
learned. Where class 1 is rare, a high accuracy hides it. A network with a recall of 0.72 and an
accuracy of 0.98 fell to a recall of 0, and still had an accuracy of 0.95.

## Bad

```python
import torch
from sklearn.metrics import recall_score

torch.manual_seed(0)
X = torch.randn(400, 4)
y = (X[:, 0] > 1.6).float()

model = torch.nn.Linear(4, 1)
torch.nn.BCEWithLogitsLoss()(model(X)[:, 0], y).backward()

predicted = model(X).argmax(dim=1)
print(recall_score(y, predicted))
```

## Good

```python
import torch
from sklearn.metrics import recall_score

torch.manual_seed(0)
X = torch.randn(400, 4)
y = (X[:, 0] > 1.6).float()

model = torch.nn.Linear(4, 1)
torch.nn.BCEWithLogitsLoss()(model(X)[:, 0], y).backward()

predicted = (model(X)[:, 0] > 0).long()
print(recall_score(y, predicted))
```

## When to ignore it

When the axis does not hold classes, as where the network scores each step of a sequence.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

from .advice import cut_single_output

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    scored = {score.prediction.hardened for score in facts.scores if score.prediction}
    for argmax in facts.single_argmaxes:
        if argmax.may_pool and argmax.site not in scored:
            continue
        yield Mistake(
            argmax.site,
            "the model has one output, so the position of the largest is always 0, and class 1 is "
            "never predicted",
            cut_single_output(argmax.head),
            [(argmax.head.layer, "one output"), (argmax.site, "always 0")],
            subject=argmax,
        )
