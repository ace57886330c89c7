"""Saved outputs are made by the real libraries; layouts of older versions are written out."""

import time
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.metrics import classification_report_imbalanced
from sklearn.metrics import classification_report, confusion_matrix

from imblint.balance.outputs import printed_counts
from imblint.facts.counts import label_of

Y = np.array([0] * 170 + [1] * 30)
GUESS = np.roll(Y, 7)
FRAME = pd.DataFrame({"sick": Y, "age": np.arange(200), "site": ["a", "b"] * 100})
SICK = FRAME["sick"]
ROWS = {"0": 170, "1": 30}
UNIQUE = np.unique(Y, return_counts=True)


def read(text):
    return [
        (found.kind, found.name, dict(zip(found.counts.labels, found.counts.values, strict=True)))
        for found in printed_counts(text)
    ]


@pytest.mark.parametrize("value", [1, 1.0, "1", " 1.00", np.int64(1), True, np.True_, "TRUE"])
def test_spellings_of_one_label_match(value):
    assert label_of(value) == "1"


@pytest.mark.parametrize(
    "shown",
    [
        SICK.value_counts(),
        SICK.astype(bool).value_counts(),
        SICK.astype(float).value_counts(),
        SICK.astype("Int64").value_counts(),
        SICK.astype(pd.CategoricalDtype([0, 1, 2])).value_counts(),
        pd.concat([SICK, pd.Series([np.nan] * 3, name="sick")]).value_counts(dropna=False),
        SICK.value_counts().to_frame(),
        SICK.value_counts().reset_index(),
        FRAME[["sick"]].value_counts(),
        FRAME.groupby("sick").size(),
        FRAME.groupby("sick").size().reset_index(),
        FRAME.groupby("sick").count(),
        FRAME.groupby("sick")["age"].count(),
        pd.DataFrame({"Count": SICK.value_counts(), "%": SICK.value_counts(normalize=True)}),
        pl.Series("sick", Y).value_counts(),
        pl.DataFrame({"sick": Y}).group_by("sick").len(),
        f"Before: {SICK.value_counts()}",
        f"Before:\n {SICK.value_counts()}\nDone",
        str(SICK.value_counts()).replace("\n", "\r\n"),
        "0    170\n1     30\nName: sick, dtype: int64",
        "Class counts\n0    170\n1     30\nName: sick, dtype: int64",
        "Counts: 0    170\n1     30\nName: sick, dtype: int64",
        "Counts:\n 0    170\n1     30\nName: sick, dtype: int64",
        "(0    170\n 1     30\n Name: sick, dtype: int64,\n (200, 3))",
        "   sick\n0   170\n1    30",
        "   index  sick\n0      0   170\n1      1    30",
    ],
    ids=lambda shown: "",
)
def test_series(shown):
    assert read(str(shown)) == [("series", "sick", ROWS)]


def test_a_title_is_not_a_column_name():
    assert read(f"After the split:\n{pd.Series(Y).value_counts()}") == [("series", None, ROWS)]


@pytest.mark.parametrize(
    "shown",
    [
        SICK.value_counts(normalize=True),
        (SICK + 0).value_counts(normalize=True).map("{:.1%}".format),
        pl.Series("sick", Y).value_counts(normalize=True, sort=True),
        SICK.value_counts(normalize=True) * 100,
        "0    85.02\n1    14.98\nName: sick, dtype: float64",
    ],
    ids=lambda shown: "",
)
def test_shares_and_percentages_become_fractions(shown):
    (found,) = printed_counts(str(shown))
    assert found.counts.are_shares
    assert found.counts.values == pytest.approx((0.85, 0.15), abs=0.001)


@pytest.mark.parametrize(
    ("kind", "shown"),
    [
        ("mapping", Counter(Y)),
        ("mapping", Counter(Y.astype(bool))),
        ("mapping", Counter(Y.astype(str))),
        ("mapping", f"Shape {Counter(Y.tolist())}"),
        ("mapping", dict(zip(*UNIQUE, strict=True))),
        ("mapping", sorted(Counter(Y).items())),
        ("unique", UNIQUE),
        ("unique", np.unique(Y.astype("float32"), return_counts=True)),
        ("unique", np.unique(Y.astype(str), return_counts=True)),
        ("unique", np.unique_counts(Y)),
        ("unique", "{} {}".format(*UNIQUE)),
        ("array", np.bincount(Y)),
        ("array", repr(np.bincount(Y).astype("int32"))),
        ("report", classification_report(Y, GUESS)),
        ("report", f"Report: {classification_report(Y, GUESS, digits=4)}"),
        ("report", pd.DataFrame(classification_report(Y, GUESS, output_dict=True)).T),
        ("report", classification_report_imbalanced(Y, GUESS)),
        ("matrix", confusion_matrix(Y, GUESS)),
        ("matrix", repr(confusion_matrix(Y, GUESS))),
    ],
    ids=lambda shown: "",
)
def test_other_kinds(kind, shown):
    assert read(str(shown)) == [(kind, None, ROWS)]


@pytest.mark.parametrize("stacked", [np.array(UNIQUE), np.array(UNIQUE).T])
def test_two_stacked_classes_may_also_be_a_matrix(stacked):
    first, second = read(str(stacked))
    assert first == ("unique", None, ROWS)
    assert second[0] == "matrix"


def test_order_of_appearance():
    text = f"{Counter(Y)}\n{SICK.value_counts()}\n{np.bincount(Y)}\n{np.bincount(Y)}\n{UNIQUE}"
    assert [kind for kind, _, _ in read(text)] == ["mapping", "series", "array", "array", "unique"]


@pytest.mark.parametrize(
    "shown",
    [
        pd.Series(np.arange(500) // 2).value_counts(),
        pd.Series(np.arange(500) // 2).value_counts().to_frame(),
        pd.Series(np.arange(500) // 2).value_counts().reset_index(),
        pl.Series(np.arange(50) // 2).value_counts(),
        np.arange(5000) + 9000,
        np.arange(5000).reshape(-1, 2) + 9000,
        FRAME[["sick", "site"]].value_counts(),
        FRAME.groupby(["sick", "site"]).size(),
        FRAME.groupby(["sick", "site"]).size().to_frame(),
        FRAME.groupby("sick")["age"].mean(),
        pd.crosstab(SICK, FRAME["site"]),
        FRAME.tail(),
        FRAME[["age", "sick"]].describe(),
        SICK.tail(),
        FRAME.mask(FRAME == 1).isna().sum().mul([1, 5, 1]),
        FRAME.rename(columns={"sick": "s" * 45, "site": "t" * 45})
        .iloc[-3:, [0, 2, 1]]
        .to_string(line_width=57),
        {"max_depth": [5, 10, 20]},
        np.unique(Y),
        GUESS[:20],
        {0: 0.59, 1: 3.33},
        "torch.Size([32, 10])",
        "0    1.00\n1    0.00\nName: sick, dtype: float64",
        classification_report(Y, GUESS, labels=[1]),
        classification_report(Y, GUESS)[:170],
    ],
    ids=lambda shown: "",
)
def test_what_is_not_a_whole_listing_of_counts(shown):
    assert read(str(shown)) == []


LABELS = st.lists(
    st.from_regex(r"[a-e][a-e<=.-]{0,6}( [a-e]{1,4})?", fullmatch=True),
    min_size=2,
    max_size=8,
    unique=True,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(LABELS, st.data())
def test_any_counts_survive_printing(labels, data):
    rows = {label: data.draw(st.integers(2, 3000)) for label in labels}
    column = pd.Series(np.repeat(list(rows), list(rows.values())), name="kind")
    for shown in (
        column.value_counts(),
        column.value_counts().to_frame(),
        column.value_counts().reset_index(),
        Counter(column),
        np.unique(column, return_counts=True),
    ):
        assert [counts for _, _, counts in read(str(shown))] == [rows]


PIECES = [
    *"[](){},:'\"\n%\\│┆╞└",
    *(
        "  ",
        "    ",
        "0",
        "17",
        "1e999",
        "-3",
        ".5",
        "٣",
        "²",
        "...",
        "count",
        "np.int64(",
        "array(",
    ),
    *("\nName: y, dtype: int64\n", "precision recall f1-score support\n", "accuracy", "[1 50]"),
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from(
        [SICK.value_counts(), FRAME.groupby("sick").count(), UNIQUE, Counter(Y), np.array(UNIQUE)]
    ),
    st.lists(st.tuples(st.integers(0, 80), st.sampled_from(PIECES)), max_size=4),
)
def test_damaged_output_gives_sound_counts_or_none(shown, edits):
    text = str(shown)
    for at, piece in edits:
        text = text[:at] + piece + text[at + 1 :]
    for found in printed_counts(text):
        assert len(set(found.counts.labels)) == len(found.counts.values) >= 2
        assert min(found.counts.values) > 0


@pytest.mark.parametrize(
    "piece", ["[", "[1 ", "{1: 1, ", " ", "1", "['", "[1 2] ", "a    1\n", "  a\n", "dtype: int\n"]
)
def test_long_repetitive_output_is_quick(piece):
    started = time.process_time()
    printed_counts(piece * (100_000 // len(piece)))
    assert time.process_time() - started < 2
