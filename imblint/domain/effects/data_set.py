"""Data sets whose class balance the library or the call states."""

from __future__ import annotations

from typing import Literal

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data, fresh, seen_data
from imblint.domain.arrays.joining import side_by_side
from imblint.domain.call import Arg, Call
from imblint.domain.values import Data
from imblint.facts.counts import Counts
from imblint.facts.rows import Content, Filter, Origin, Rows
from imblint.flow.containers import new_dict, pair
from imblint.flow.values import Dict, Seq, Value, constant, number
from imblint.libraries import named


def known(
    call: Call,
    *,
    sizes: Arg = None,
    balance: Literal["balanced", "skewed"] | None = None,
    content: Content | None = None,
    is_classes: bool | None = None,
) -> Data:
    """`load_iris()`. With a size for each class, its balance is no longer the library's."""
    stated = None if isinstance(sizes, Seq) else balance
    return Data(Rows(Origin(call.site(), balance=stated, is_classes=is_classes)), content=content)


def by_name(call: Call, *, name: Arg) -> Data:
    """`fetch_openml("mnist_784")`."""
    return known(call, **named(str(call.library), "data_set", str(constant(name)).lower()))


def _counted(call: Call, counts: list[float], are_shares: bool = False) -> Data:
    labels = tuple(map(str, range(len(counts))))
    return Data(Rows(Origin(call.site(), counts=Counts(labels, tuple(counts), are_shares))))


def with_shares(call: Call, *, size: Arg, classes: Arg, shares: Arg) -> Value:
    """`make_classification(1000, weights=[0.99])`."""
    if shares is None and not call.open:
        return known(call, balance="balanced")
    given: list[float] = [number(s) or 0 for s in shares.items] if isinstance(shares, Seq) else [0]
    if len(given) == (number(classes) or 2) - 1:
        given.append(1 - sum(given))
    if len(given) < 2 or min(given) <= 0:
        return known(call)
    if not isinstance(rows := constant(size), int):
        return _counted(call, given, are_shares=True)
    return _counted(call, [max(1, round(rows * share)) for share in given])


def with_sizes(call: Call, *, sizes: Arg) -> Value:
    """`make_blobs([1000, 50])`."""
    if not isinstance(sizes, Seq):
        return known(call, balance="balanced" if number(sizes) or not sizes else None)
    counts = [number(item) or 0 for item in sizes.items]
    return _counted(call, counts) if len(counts) > 1 and all(counts) else known(call)


def made_uneven(call: Call, *, features: Arg, labels: Arg, sizes: Arg) -> Value:
    """`make_imbalance(X, y, sampling_strategy={0: 500, 1: 20})`."""
    arrays = as_data(call.run, features), as_data(call.run, labels)
    counts = [number(size) or 0 for size in sizes.values()] if isinstance(sizes, Dict) else []
    if len(counts) > 1 and all(counts):
        data = changed(_counted(call, counts), content=arrays[0].content)
        return pair(data, data)
    skewing = Filter()
    return pair(*(data.then(skewing) for data in arrays))


def dealt(call: Call, labels: Seq) -> Value | None:
    """`np.random.permutation([0, 1, 2, 3] * n)`: pretext labels, not the data's classes."""
    numbers = [number(item) for item in labels.items]
    is_repeated = not labels.exact and len(numbers) > 1 and numbers == [*range(len(numbers))]
    return known(call, is_classes=False) if is_repeated else None


def in_two_parts(
    call: Call, *, balance: Literal["balanced"] | None = None, content: Content | None = None
) -> Value:
    """`(X, y), (X_test, y_test) = mnist.load_data()`."""
    parts = [known(call, balance=balance, content=content) for _ in range(2)]
    return pair(*(pair(data, changed(data, content=None)) for data in parts))


def of_parts(call: Call) -> Value:
    """`DatasetDict(train=a, test=b)`."""
    return call.args[0] if call.args else new_dict(call.keywords)


def graph(call: Call, *, features: Arg, labels: Arg) -> Value | None:
    """`Data(x=x, y=y, train_mask=mask)`: a table whose rows are what `y` labels."""
    given = [data for value in (labels, features) if (data := seen_data(call.run, value))]
    if not given:
        return None
    rows = side_by_side(given).rows
    return Data(rows, columns=dict(call.keywords.items()), single=given[0].single)


def unlisted(call: Call, *, without_arguments: bool = False) -> Value | None:
    """`torchvision.datasets.SVHN(root)`: new rows, of which nothing is known."""
    return None if without_arguments and call.values() else fresh()
