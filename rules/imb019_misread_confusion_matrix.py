"""Cells of a confusion matrix get names that contradict its layout.

## What it finds

scikit-learn and torchmetrics put the true classes in the rows and sort the labels, so a two-class
matrix flattens to `tn, fp, fn, tp`. The rule follows the cells through indexing, sums and ratios,
and compares them with the variable, dict key or printed label that names them:

- cells that are unpacked or indexed in another order;
- recall that is divided by column sums, or precision by row sums;
- row 0 called recall or sensitivity, where class 1 is known to be the positive one: it is the rare
  class, or a metric such as `f1_score` scores the same labels with its default `pos_label`.

`labels=[1, 0]`, a transpose and swapped arguments are taken into account. Misnamed cells that only
reach a symmetric figure, such as accuracy, are not reported.

## Why it matters

The common class's figure is reported as the rare one's. A forest's recall of 0.42 showed as 0.999
when it was read from row 0, as 0.97 from `tp, fp, fn, tn`, and as 0.95 from sums along the wrong
axis.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
tp, fp, fn, tn = confusion_matrix(y_test, model.predict(X_test)).ravel()
print("recall", tp / (tp + fn))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
tn, fp, fn, tp = confusion_matrix(y_test, model.predict(X_test)).ravel()
print("recall", tp / (tp + fn))
```

## When to ignore it

When class 0 is the one that you call positive. `labels=[1, 0]` and `pos_label=0` say so to the
libraries and to your readers.
"""

from collections.abc import Iterator

from imblint.facts.matrices import (
    AS_IT_IS,
    CELLS,
    CLASSES_SWAPPED,
    FIGURES,
    TRANSPOSED,
    Figure,
    Matrix,
    Reading,
)
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

SEVERITY = "error"

_NAMES = {figure: name for name, figure in FIGURES.items()}
_WORDS = {
    "tn": "true negatives",
    "fp": "false positives",
    "fn": "false negatives",
    "tp": "true positives",
}


def check(facts: Facts) -> Iterator[Mistake]:
    for matrix in facts.matrices:
        readings = [reading for reading in matrix.readings if _is_comparable(reading)]
        is_settled = bool(readings) and _is_one_positive(facts, matrix, readings)
        positive = 0 if matrix.position_of_one == 0 else 1
        for group in _groups(readings):
            either = not is_settled or group[0].qualified
            if _agree(matrix, group, (0, 1) if either else (positive,)):
                continue
            real = {r: _real_name(r, bool(matrix.transposed), positive) for r in group}
            wrong = [reading for reading in group if real[reading] != reading.name]
            if wrong[0].name in CELLS and not _is_harmed(matrix, group):
                continue
            first = wrong[0]
            said, held = (_WORDS.get(name, name) for name in (first.name, real[first]))
            layout = "predicted" if matrix.transposed else "true"
            yield Mistake(
                first.site,
                f"this is named as the {said}, but by the matrix's layout it is the {held}",
                _advice(matrix, first, positive),
                [(matrix.site, f"its rows are the {layout} classes"), (first.site, f"the {held}")],
                subject=(matrix, real, is_settled),
            )
            break


def _is_comparable(reading: Reading) -> bool:
    """More words may make a name another figure's, as in `one_minus_specificity`."""
    if reading.figure not in _NAMES:
        return False
    views = (_real_name(reading, bool(turned), side) for turned in (0, 1) for side in (0, 1))
    return not reading.qualified or reading.name in views


def _is_one_positive(facts: Facts, matrix: Matrix, readings: list[Reading]) -> bool:
    """Code that gives one name to the figures of both classes has no positive class."""
    named = {(reading.name, reading.figure) for reading in readings}
    if any((name, figure.rearranged(CLASSES_SWAPPED)) in named for name, figure in named):
        return False
    if matrix.position_of_one is None or (truth := matrix.truth) is None:
        return False
    chosen = {s.positive for s in facts.scores if s.truth and s.truth.same_target(truth)} - {None}
    if chosen - {"1"}:
        return False
    balance = facts.balance_of(truth)
    if balance.state == "skewed" and balance.counts and balance.majority:
        return set(balance.counts.labels) == {balance.majority, "1"} and balance.majority < "1"
    return bool(chosen)


def _groups(readings: list[Reading]) -> list[list[Reading]]:
    """The plain cells must agree on one positive class, until a name is used again."""
    groups: list[list[Reading]] = []
    together: list[Reading] = []
    for reading in readings:
        if reading.name not in CELLS or reading.qualified or reading.of_each_class:
            groups.append([reading])
        elif together and all(reading.name != other.name for other in together):
            together.append(reading)
        else:
            groups.append(together := [reading])
    return groups


def _real_name(reading: Reading, transposed: bool, positive: int) -> str:
    figure: Figure = reading.figure.rearranged(TRANSPOSED if transposed else AS_IT_IS)
    as_second = positive or reading.of_each_class
    return _NAMES[figure if as_second else figure.rearranged(CLASSES_SWAPPED)]


def _agree(matrix: Matrix, group: list[Reading], positives: tuple[int, ...]) -> bool:
    return any(
        all(_real_name(reading, transposed, positive) == reading.name for reading in group)
        for transposed in ((False, True) if matrix.transposed is None else (matrix.transposed,))
        for positive in positives
    )


def _is_harmed(matrix: Matrix, group: list[Reading]) -> bool:
    """Whether some result would change if the cells were what their names say."""
    order = list(AS_IT_IS)
    for reading in group:
        meant = CELLS.index(reading.name)
        meant = TRANSPOSED[meant] if matrix.transposed else meant
        if matrix.position_of_one == 0 and not reading.of_each_class:
            meant = CLASSES_SWAPPED[meant]
        here = order.index(reading.figure.top.index(1))
        order[meant], order[here] = order[here], order[meant]
    return any(figure.rearranged(order) != figure for figure in matrix.results)


def _advice(matrix: Matrix, reading: Reading, positive: int) -> str:
    if matrix.transposed:
        return "give the matrix the labels and the predictions in the order that its library takes"
    if reading.name in CELLS and reading.of_each_class:
        return "take false positives from the column sums, and false negatives from the row sums"
    order = f"`{', '.join(CELLS if positive else CELLS[::-1])}`"
    if reading.name in CELLS:
        return f"row by row, the cells are {order}"
    top, bottom = FIGURES[reading.name]
    cell = CELLS[top.index(1)]
    other = next(c for c, times in zip(CELLS, bottom or (), strict=True) if times and c != cell)
    if reading.of_each_class:
        axis, sums = (1, "row") if cell[1] != other[1] else (0, "column")
        return f"divide by the {sums} sums, `sum(axis={axis})`"
    return f"compute `{cell} / ({cell} + {other})`; row by row, the cells are {order}"
