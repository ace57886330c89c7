"""Counts from Excel and JSON files are those that pandas reads."""

import sys

import pandas as pd
import pytest

from imblint.balance import records
from imblint.balance.tables import counts_or_reason
from imblint.facts.counts import label_of

FRAME = pd.DataFrame({"id": range(40), "sick": [0] * 30 + [None, "NA"] + [1] * 8})
LINES = '{"sick": false}\n' * 9 + '\n{"id": 1}\n{"sick": null}\n' + '{"sick": true}\r\n' * 3


def agrees(path, reader, options, column):
    frame = getattr(pd, reader)(path, **options)
    labels = frame.iloc[:, column] if isinstance(column, int) else frame[column]
    counts = counts_or_reason(path, reader, options, column)
    expected = labels.dropna().map(label_of).value_counts().to_dict()
    return dict(zip(counts.labels, counts.values, strict=True)) == expected


@pytest.fixture
def book(tmp_path):
    with pd.ExcelWriter(tmp_path / "visits.xlsx") as writer:
        FRAME.to_excel(writer, sheet_name="first", index=False)
        FRAME[5:].to_excel(writer, sheet_name="titled", index=False, startrow=2, startcol=1)
    return tmp_path / "visits.xlsx"


@pytest.mark.parametrize(
    ("options", "column"),
    [
        ({}, "sick"),
        ({"nrows": 36}, -1),
        ({"index_col": 0}, "sick"),
        ({"sheet_name": "titled", "header": 2}, "sick"),
        ({"sheet_name": 1, "skiprows": 1, "header": 1}, 2),
    ],
)
def test_agrees_on_excel(book, options, column):
    assert agrees(book, "read_excel", options, column)


def test_an_uncounted_workbook_has_a_reason(book, monkeypatch):
    def reason(**options):
        return counts_or_reason(book, "read_excel", options, "sick")

    assert "no such column" in reason(sheet_name="titled")
    assert "opened or parsed" in reason(sheet_name="absent")
    assert "usecols" in reason(usecols="A")
    monkeypatch.setattr(records, "MAX_SHEET_BYTES", 100)
    assert "too large" in reason(header=0)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "imblint[excel]" in reason()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LINES, {"lines": True}),
        (LINES.replace("\n\n", "\n"), {"lines": True, "nrows": 13}),
        (FRAME.to_json(orient="records"), {}),
    ],
)
def test_agrees_on_json(tmp_path, text, options):
    (path := tmp_path / "visits.json").write_text(text)
    assert agrees(path, "read_json", options, "sick")


@pytest.mark.parametrize("text", [LINES + '{"sick"', "[1, 2]\n", '{"sick": [1]}\n', "[" * 10**5])
def test_other_json_is_not_counted(tmp_path, text):
    (path := tmp_path / "visits.jsonl").write_text(text)
    assert isinstance(counts_or_reason(path, "read_json", {"lines": True}, "sick"), str)
