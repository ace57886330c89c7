"""Assertions about how rows were split."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from ..chance import ALPHA
from ..labels import SKEW_RATIO, Labels, read_label_pair, require_equal_lengths, to_numpy
from ..leakage.copies import find_copies
from ..leakage.neighbours import find_interpolated, find_near_duplicates
from ..leakage.table import Table, read_parts
from ..problems import Doubt, Problem, Verdict, conclude, percent

_ROUNDING_ROWS = 1.5
"""A stratified split is off by less than a row, and a little more if a part is split again."""


def assert_no_leakage(
    X_train: Any,
    X_test: Any,
    y_train: Any,
    y_test: Any,
    *,
    groups_train: Any = None,
    groups_test: Any = None,
    interpolated: bool = True,
    near_duplicates: bool = False,
    err_msg: str = "",
) -> None:
    """Fail (IMB001) if test rows are copies of training rows, or SMOTE's blends of them.

    Rows of discrete data that agree by chance are not leaks. With `groups_train` and
    `groups_test`, such as patient ids, no group may be on both sides. `near_duplicates` also
    looks for jittered copies (IMB008); `interpolated=False` skips the search for SMOTE's rows.
    """
    __tracebackhide__ = True
    train_labels, test_labels = read_label_pair(y_train=y_train, y_test=y_test)
    train_table, test_table = Table(X_train, "X_train"), Table(X_test, "X_test")
    require_equal_lengths(X_train=train_table.rows, y_train=len(train_labels))
    require_equal_lengths(X_test=test_table.rows, y_test=len(test_labels))
    train, test = read_parts(train_table, test_table, train_labels, test_labels)

    def verdicts() -> Iterator[Verdict]:
        if groups_train is not None or groups_test is not None:
            yield _shared_groups(groups_train, groups_test, len(train_labels), len(test_labels))
        yield from find_copies(train, test)
        if interpolated:
            yield from find_interpolated(train, test)
        if near_duplicates:
            yield from find_near_duplicates(train, test)

    conclude(verdicts(), err_msg)


def assert_stratified(y_train: Any, y_test: Any, *, rtol: float = 0.05, err_msg: str = "") -> None:
    """Fail (IMB004) if a class's rows are not divided as the whole is.

    A class may be off by rounding, or by `rtol` of the rows it should have. Pass `y_train`
    as it was before any resampling.
    """
    __tracebackhide__ = True
    train, test = read_label_pair(y_train=y_train, y_test=y_test)
    conclude(_stratification(train, test, rtol), err_msg)


def assert_true_base_rate(
    y_eval: Any, y_original: Any, *, rtol: float = 0.1, err_msg: str = ""
) -> None:
    """Fail (IMB005) if the classes of `y_eval` are not as common as in `y_original`.

    A share may be off by chance, or by `rtol` of itself. `y_original` is the whole data set
    or its training part, before any resampling.
    """
    __tracebackhide__ = True
    evaluated, original = read_label_pair(y_eval=y_eval, y_original=y_original)
    if not (evaluated.counts * original.counts).any():
        raise ValueError("y_eval and y_original have no label in common")
    conclude(_base_rate(evaluated, original, rtol), err_msg)


def _shared_groups(groups_train: Any, groups_test: Any, n_train: int, n_test: int) -> Verdict:
    if groups_train is None or groups_test is None:
        raise ValueError("give both groups_train and groups_test, or neither")
    ids = {"groups_train": to_numpy(groups_train), "groups_test": to_numpy(groups_test)}
    train, test = read_label_pair(**ids)
    require_equal_lengths(groups_train=len(train), y_train=n_train)
    require_equal_lengths(groups_test=len(test), y_test=n_test)
    shared = np.flatnonzero((train.counts > 0) & (test.counts > 0))
    if not len(shared):
        return None
    return Problem(
        "IMB001",
        f"{test.counts[shared].sum():,} of the {n_test:,} test rows belong to a group that is "
        f"also in the training set, such as {test.classes[shared[0]]!r}",
        "split by group, with `StratifiedGroupKFold`",
    )


def _stratification(train: Labels, test: Labels, rtol: float) -> Iterator[Verdict]:
    totals = train.counts + test.counts
    if len(totals) < 2:
        yield Doubt(f"both parts hold only {train.name(0)}")
    test_share = len(test) / (len(train) + len(test))
    for code in np.argsort(totals).tolist():
        found, expected = test.counts[code], totals[code] * test_share
        smaller_part = min(expected, totals[code] - expected)
        is_absent = not found or not train.counts[code]
        if abs(found - expected) >= max(_ROUNDING_ROWS, rtol * smaller_part):
            help = "pass the labels to the split as `stratify=`, or use `StratifiedKFold`"
            if train.skew < 1.1 and test.skew >= SKEW_RATIO:
                help = f"if y_train was resampled, pass it as it was before; otherwise {help}"
            yield Problem(
                "IMB004",
                f"{test.name(code)} is {percent(train.counts[code] / len(train))} of the training "
                f"rows but {percent(found / len(test))} of the test rows: {found:,} rows where a "
                f"stratified split gives {expected:,.0f}",
                help,
            )
        elif is_absent:
            yield Doubt(
                f"{test.name(code)} is missing from one part, and with {totals[code]} in all it "
                "has too few rows for a split to be sure to share them"
            )


def _base_rate(evaluated: Labels, original: Labels, rtol: float) -> Iterator[Verdict]:
    rows, classes = len(evaluated), len(original.classes)

    def differs(code: int, found: int) -> bool:
        share = original.counts[code] / len(original)
        if abs(found / rows - share) <= rtol * share:
            return False
        # Fisher's test, as the original labels are a sample too.
        shape = (rows + len(original), found + original.counts[code], rows)
        tail = min(hypergeom.cdf(found, *shape), hypergeom.sf(found - 1, *shape))
        return bool(tail < ALPHA / classes)

    for code in np.argsort(original.counts).tolist():
        if differs(code, evaluated.counts[code]):
            yield Problem(
                "IMB005",
                f"{original.name(code)} is {percent(evaluated.counts[code] / rows)} of the "
                f"{rows:,} evaluation rows but {percent(original.counts[code] / len(original))} "
                "of the original data, so precision and F1 will not hold in use",
                "evaluate on held-out rows as they are; resample only the training part",
            )
    if classes < 2:
        yield Doubt(f"both sets hold only {original.name(0)}")
    elif original.skew < 1.1:
        yield Doubt("y_original is balanced, so rebalancing would not show; was it resampled too?")
    elif not differs(original.rare, round(rows / classes)):
        yield Doubt(f"with {rows:,} evaluation rows, even a fully rebalanced set would pass")
