"""Class weights stand in another order than the labels, and are read by position.

## What it finds

Weights that come from counts in order of frequency (`value_counts()`, `most_common()`) or of first
appearance (`Counter.values()`, pandas' `unique()`), lose their labels, and are then read by
position: as a loss's `weight`, through `dict(enumerate(...))`, or by indexing with the labels.

Sorting by label and looking up by label are fine. So are rows that come class by class, as those
of `ImageFolder` do, and labels that were numbered in the same order.

It is a warning for two classes. In order of frequency those are right if class 0 is the larger, so
they are reported only where counts show that it is not; and where the number of classes cannot be
told, the finding is a note.

## Why it matters

Each class gets another's weight, and nothing raises an error. Of four classes, the rarest had 2% of
the rows. A network's recall of it was 0.65 with the weights in the right order, 0.35 with no
weights, and 0.20 with them in the order of `value_counts()`.

## Bad

```python
import pandas as pd
import torch
from sklearn.datasets import make_classification

X, y = make_classification(2000, n_informative=4, n_classes=3, weights=[0.04, 0.8], random_state=0)
counts = pd.Series(y).value_counts().to_numpy()
weights = torch.tensor(counts.sum() / counts, dtype=torch.float32)

model = torch.nn.Linear(20, 3)
criterion = torch.nn.CrossEntropyLoss(weight=weights)
criterion(model(torch.tensor(X).float()), torch.tensor(y)).backward()
```

## Good

```python
import pandas as pd
import torch
from sklearn.datasets import make_classification

X, y = make_classification(2000, n_informative=4, n_classes=3, weights=[0.04, 0.8], random_state=0)
counts = pd.Series(y).value_counts().sort_index().to_numpy()
weights = torch.tensor(counts.sum() / counts, dtype=torch.float32)

model = torch.nn.Linear(20, 3)
criterion = torch.nn.CrossEntropyLoss(weight=weights)
criterion(model(torch.tensor(X).float()), torch.tensor(y)).backward()
```

## When to ignore it

When your classes are numbered from the largest to the smallest, or your file is sorted by label.
Sorting the counts costs nothing, though, and stays right when the data changes.
"""

from collections.abc import Iterator

from imblint.core.findings import Severity
from imblint.facts.balance import Balance
from imblint.facts.events import LOSS
from imblint.facts.mistake import Mistake
from imblint.facts.orders import Order
from imblint.facts.questions import Facts

SEVERITY = "error"

_SEVERITIES: dict[int | None, Severity] = {2: "warning", None: "note"}
_ADVICE = {
    "value_counts": "put `.sort_index()` after `value_counts`, on the labels that the model gets",
    "unique": "take the classes from `np.unique`, which sorts them",
}
_LOOK_UP = "look the counts up in the order of the labels, from `sorted` on the counter"


def check(facts: Facts) -> Iterator[Mistake]:
    for reading in facts.read_by_position:
        order = reading.order
        if any(other.by == order.by for other in facts.numberings):
            continue
        balance = facts.balance_of(order.labels)
        classes = _number_of_classes(facts, balance)
        if balance.state == "balanced" or _may_match_labels(order, balance, classes):
            continue
        is_sure = classes is None and order.by == "first appearance"
        yield Mistake(
            reading.site,
            f"the class weights are in order of {order.by}, but are read as if in the order of "
            "the labels",
            _ADVICE.get(order.call, _LOOK_UP),
            [(order.site, f"in order of {order.by}"), (reading.site, "read by position")],
            subject=reading,
            severity=None if is_sure else _SEVERITIES.get(classes),
            written_at=order.site,
        )


def _number_of_classes(facts: Facts, balance: Balance) -> int | None:
    if balance.counts:
        return len(balance.counts.values)
    outputs = [s.prediction for s in facts.scores if s.prediction and s.kind == LOSS]
    widths = [output.head.width for output in outputs if output.head]
    widths += [fit.model.stated_classes for fit in facts.fits]
    if any(widths):
        return max(min(filter(None, widths)), 2)
    return 2 if any(score.positive for score in facts.scores) else None


def _may_match_labels(order: Order, balance: Balance, classes: int | None) -> bool:
    rows, counts = order.labels.rows, balance.counts
    if order.by == "first appearance":
        # Rows that the code gathers itself often come class by class.
        origin = rows.origin
        is_table = origin.file.reader not in ("folders", "npy") if origin.file else origin.parsed
        is_drawn = origin.counts and origin.site
        return not (is_table or is_drawn or any(p.split.library for p in rows.parts))
    if not (counts and balance.labels_hold):
        return classes == 2
    sizes = [size for _, size in sorted(zip(counts.labels, counts.values, strict=True), key=_place)]
    return sizes == sorted(sizes, reverse=not order.rising)


def _place(entry: tuple[str, float]) -> tuple[int, str]:
    return int(entry[0]) if entry[0].isdecimal() else 0, entry[0]
