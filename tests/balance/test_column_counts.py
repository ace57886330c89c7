"""Every answer is compared with what the real reader makes of the same file."""

import gzip
import os
import sys
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imblint.balance import delimited
from imblint.balance.tables import column_counts
from imblint.facts.counts import label_of

BODY = "".join(f"{n},{n % 3},{int(n >= 34)}\n" for n in range(40))
TABLE = "id,site,sick\n" + BODY
FRAME = pd.DataFrame({"id": range(40), "site": [0, 1] * 20, "sick": [0] * 34 + [1] * 6})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.csv"


def ours(path, reader, options, column):
    counts = column_counts(path, reader, options, column)
    return counts and dict(zip(counts.labels, counts.values, strict=True))


def tally(values):
    return dict(Counter(label_of(value) for value in values if not pd.isna(value)))


def pandas_answer(path, options, column, reader="read_csv"):
    frame = getattr(pd, reader)(path, **options)
    return tally(frame.iloc[:, column] if isinstance(column, int) else frame[column])


@pytest.mark.filterwarnings("ignore::pandas.errors.ParserWarning")
@pytest.mark.parametrize(
    ("text", "options", "column"),
    [
        (TABLE, {}, "sick"),
        (TABLE, {}, -2),
        ("\ufeffsick,id\r\n" + "no,1\r\n" * 9 + "yes,2\r\n" * 2, {}, "sick"),
        (TABLE.replace("\n", "\r"), {}, "sick"),
        (TABLE.replace("\n", "\n\n  \n"), {"nrows": 37}, "sick"),
        (TABLE.replace(",", ";"), {"sep": ";"}, "sick"),
        (TABLE.replace(",", "|"), {"delimiter": "|"}, "sick"),
        (TABLE.replace(",", " \t "), {"sep": r"\s+"}, "sick"),
        (TABLE.replace(",", "\t"), {"sep": r"\t"}, "sick"),
        (TABLE.replace(",", " , "), {"sep": r"\s*,\s*"}, "sick"),
        (TABLE.replace(",", "::"), {"sep": "::"}, "sick"),
        (TABLE.replace(",", ", "), {"skipinitialspace": True}, "sick"),
        (TABLE, {"encoding": "utf-16"}, "sick"),
        (TABLE.replace("sick", "fièvre"), {"encoding": "latin-1"}, "fièvre"),
        (BODY, {"header": None}, 2),
        (BODY, {"names": ["a", "b", "c"]}, "c"),
        (BODY, {"names": ["b", "c"]}, "c"),
        (TABLE, {"names": ["a", "b", "c"], "header": 0}, "c"),
        ("Export\n\n" + TABLE, {"skiprows": 2}, "sick"),
        ("Export\n\n" + TABLE, {"header": 1}, "sick"),
        (TABLE, {"skiprows": [1, 40]}, "sick"),
        (TABLE, {"skiprows": range(1, 20)}, "sick"),
        (TABLE, {"usecols": ["sick", "site"]}, 0),
        (TABLE, {"usecols": [2, 0], "index_col": 0}, 0),
        (TABLE, {"index_col": "id"}, 0),
        ("site,sick\n" + BODY, {}, "sick"),
        ("id,site,sick\n" + BODY.replace("\n", ",\n"), {"index_col": False}, -1),
        ("# made today\n" + TABLE + "41,0,1 # late\n#42,0,1\n", {"comment": "#"}, "sick"),
        (TABLE + "41,0,NA\n42,0,\n43\n44,0,1.0\n", {}, "sick"),
        (TABLE + "41,0,?\n", {"na_values": "?"}, "sick"),
        (TABLE + "41,0,-1.0\n", {"na_values": {"sick": [-1]}}, "sick"),
        (TABLE + "41,0,None\n", {"keep_default_na": False}, "sick"),
        (TABLE + '"4,\n""1""",0,"1"\n', {}, "sick"),
        (TABLE + '"41,0,1\n', {"quoting": 3}, "sick"),
        (TABLE + "4\\,1,0,1\n", {"escapechar": "\\"}, "sick"),
        (TABLE + "41,0,1,1\n", {"on_bad_lines": "skip"}, "sick"),
        (TABLE.replace(",", ";") + "41;0;1,0\n", {"sep": ";", "decimal": ","}, "sick"),
        (TABLE, {"low_memory": False, "dtype": {"id": "str"}}, "sick"),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_agrees_with_pandas(path, text, options, column):
    path.write_bytes(text.encode(options.get("encoding", "utf-8")))
    assert ours(path, "read_csv", options, column) == pandas_answer(path, options, column)


def test_read_table_splits_at_tabs(path):
    path.write_text(TABLE.replace(",", "\t"))
    assert ours(path, "read_table", {}, "sick") == pandas_answer(path, {}, "sick", "read_table")


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zip"])
def test_compressed_files_whole_and_cut_short(tmp_path, suffix):
    path = tmp_path / f"data.csv{suffix}"
    FRAME.to_csv(path)
    assert ours(path, "read_csv", {}, "sick") == {"0": 34, "1": 6}
    path.write_bytes(path.read_bytes()[:-30])
    assert ours(path, "read_csv", {}, "sick") is None


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    notes=st.lists(st.text('a ,;\t"\n#é', max_size=6), min_size=8, max_size=8),
    labels=st.sampled_from([(0, 1), (True, False), ("no", "yes, very"), (-1.0, 1.0)]),
    sep=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([0, 1, 2]),
    skipped=st.integers(0, 2),
)
def test_any_table_that_pandas_writes(tmp_path_factory, notes, labels, sep, quoting, skipped):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame({"note": notes, "y": [labels[0]] * 6 + [labels[1]] * 2})
    frame.to_csv(path, sep=sep, quoting=quoting)
    options = {"sep": sep, "index_col": 0, "skiprows": list(range(1, skipped + 1))}
    assert ours(path, "read_csv", options, 1) == pandas_answer(path, options, 1)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TABLE + "41,0,\n", {}),
        (TABLE.replace(",", ";"), {"separator": ";", "n_rows": 37}),
        (BODY, {"has_header": False, "new_columns": ["a", "b", "c"]}),
        ("Export\n" + TABLE + "41,0,?\n", {"skip_rows": 1, "null_values": ["?"]}),
        ("//a\n" + TABLE + "//41,0,1\n", {"comment_prefix": "//", "encoding": "utf8-lossy"}),
    ],
    ids=lambda value: "",
)
def test_agrees_with_polars(path, text, options):
    path.write_text(text)
    expected = tally(pl.read_csv(path, **options)[:, -1])
    assert ours(path, "polars.read_csv", options, -1) == expected


@pytest.mark.parametrize(
    ("reader", "text", "options", "column"),
    [
        ("loadtxt", "# id site sick\n" + BODY.replace(",", "  "), {}, -1),
        ("loadtxt", TABLE, {"delimiter": ",", "skiprows": 1, "max_rows": 37}, 2),
        ("loadtxt", BODY, {"delimiter": ",", "usecols": (-1, 0)}, 0),
        ("loadtxt", BODY.replace(",1\n", ",yes\n"), {"delimiter": ",", "dtype": "str"}, -1),
        ("genfromtxt", TABLE + "41,0,?\n", {"delimiter": ","}, -1),
        ("genfromtxt", TABLE, {"delimiter": ",", "skip_header": 5}, -1),
    ],
    ids=lambda value: "",
)
def test_agrees_with_numpy(path, reader, text, options, column):
    path.write_text(text)
    expected = tally(getattr(np, reader)(path, **options)[:, column])
    assert ours(path, reader, options, column) == expected


@pytest.mark.parametrize("dtype", ["int64", "float64", "bool", "category", "str"])
@pytest.mark.parametrize(
    ("options", "column"), [({}, "sick"), ({}, -1), ({"columns": ["sick", "site"]}, 0)]
)
def test_agrees_on_parquet(path, dtype, options, column):
    FRAME.astype({"sick": dtype}).set_index(FRAME["id"].astype(str).rename("key")).to_parquet(path)
    expected = pandas_answer(path, options, column, "read_parquet")
    assert ours(path, "read_parquet", options, column) == expected


def test_parquet_is_unknown_when_filtered_or_without_pyarrow(path, monkeypatch):
    FRAME.to_parquet(path)
    assert ours(path, "read_parquet", {"filters": [("site", "=", 1)]}, "sick") is None
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert ours(path, "read_parquet", {}, "sick") is None


@pytest.mark.parametrize(
    "options",
    [
        *({name: ...} for name in ("sep", "nrows", "skiprows", "header", "usecols", "na_values")),
        *({name: ...} for name in ("encoding", "index_col", "names", "converters", "compression")),
        {"usecols": ["sick", ...]},
        {"na_values": {"sick": ...}},
        {"na_values": {...: "1"}},
        {"sep": None},
        {"sep": "(,+)+x"},
        {"header": [0, 1]},
        {"chunksize": 10},
        {"skipfooter": 3},
        {"nrows": -1},
        {"quotechar": "ab"},
        {"encoding": "no-such"},
        {"encoding": "zip"},
    ],
    ids=str,
)
def test_options_that_are_not_followed(path, options):
    path.write_text(TABLE)
    assert ours(path, "read_csv", options, "sick") is None


@pytest.mark.parametrize("reader", ["read_csv", "read_parquet", "polars.read_csv", "loadtxt"])
@pytest.mark.parametrize(
    "contents",
    [
        b"",
        b"sick\n",
        b"version https://git-lfs.github.com/spec/v1\noid sha256:00ff\nsize 150828752\n",
        TABLE.encode() + b"41,0,1,1\n",
        TABLE.encode() + b"41,\xff,1\n",
        b"y\n" + b"1\n" * 9,
        b"y\n" + b"0.5\n0.25\n" * 9,
        b"".join(b"%d\n" % (n // 3) for n in range(900)),
    ],
    ids=["empty", "header", "lfs", "ragged", "bytes", "constant", "continuous", "ids"],
)
def test_files_without_readable_classes(path, reader, contents):
    path.write_bytes(contents)
    assert ours(path, reader, {}, -1) is None


def test_an_open_quote_hides_the_rest_of_the_file(path):
    path.write_text(TABLE + '"41,0,1\n' + BODY)
    assert ours(path, "read_csv", {}, "sick") is None


@pytest.mark.parametrize("column", ["absent", 3, -4])
def test_a_column_that_is_not_there(path, column):
    path.write_text(TABLE)
    assert ours(path, "read_csv", {}, column) is None


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened(path):
    os.mkfifo(path)
    assert ours(path, "read_csv", {}, "sick") is None


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", len(TABLE) - 1), ("MAX_ROWS", 39)])
def test_limits_hold_for_packed_files_too(path, monkeypatch, limit, value):
    packed = path.with_suffix(".gz")
    path.write_text(TABLE)
    packed.write_bytes(gzip.compress(TABLE.encode()))
    monkeypatch.setattr(delimited, limit, value)
    assert ours(path, "read_csv", {}, "sick") is None
    assert ours(packed, "read_csv", {}, "sick") is None
