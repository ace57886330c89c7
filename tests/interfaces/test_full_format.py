import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interface_samples import LEAKY, finding_at, notebook, report_of, span_of

from imblint.core.findings import Fix, Span, Step
from imblint.reports import render
from imblint.reports.excerpt import excerpt
from imblint.reports.terminal import Terminal, columns


def shown(fragment, text, label="here", **terminal):
    span = span_of(fragment, text)
    finding = finding_at(span, trace=(Step(span, label),))
    report = report_of([finding], {"train.py": text}, terminal=Terminal(**terminal))
    return render("full", report).splitlines()[2:-2]


def test_the_trace_is_labelled_source_lines():
    steps = (
        Step(span_of("SMOTE().fit_resample(X, y)", LEAKY), "oversampled here"),
        Step(span_of("f1_score(y_te, model.predict(X_te))", LEAKY), "this score is inflated"),
    )
    finding = finding_at(steps[0].span, trace=steps, fix=Fix("move the sampler", ()))
    assert render("full", report_of([finding], {"train.py": LEAKY})) == (
        "error[IMB001]: rows leak\n"
        "  --> train.py:7:16\n"
        " 7 | X_res, y_res = SMOTE().fit_resample(X, y)\n"
        "   |                ^^^^^^^^^^^^^^^^^^^^^^^^^^ oversampled here\n"
        "10 | print(f1_score(y_te, model.predict(X_te)))\n"
        "   |       ----------------------------------- this score is inflated\n"
        "help (fixable): split first\n\n"
    )


def test_each_change_of_file_or_cell_is_named():
    files = {"prep.py": "a = sample()\n", "nb.ipynb": notebook("b = split(a)", "score(b)")}
    steps = (
        Step(span_of("sample()", files["prep.py"], "prep.py"), "first"),
        Step(span_of("split(a)", "b = split(a)", "nb.ipynb", 2), "second"),
        Step(span_of("score(b)", "score(b)", "nb.ipynb", 3), "third"),
    )
    text = render("full", report_of([finding_at(steps[1].span, trace=steps)], files))
    assert text.splitlines()[1:-2] == [
        "  --> nb.ipynb:cell 2:1:5",
        "  ::: prep.py:1:5",
        " 1 | a = sample()",
        "   |     -------- first",
        "  ::: nb.ipynb:cell 2:1:5",
        " 1 | b = split(a)",
        "   |     ^^^^^^^^ second",
        "  ::: cell 3",
        " 1 | score(b)",
        "   | -------- third",
    ]


def test_two_steps_on_one_line_quote_it_once():
    text = "score(predict(X))\n"
    steps = Step(span_of("predict(X)", text), "inner"), Step(span_of(text[:-1], text), "outer")
    report = report_of([finding_at(steps[1].span, trace=steps)], {"train.py": text})
    assert render("full", report).splitlines()[2:-2] == [
        " 1 | score(predict(X))",
        "   |       ---------- inner",
        "   | ^^^^^^^^^^^^^^^^^ outer",
    ]


def test_a_long_span_keeps_its_ends():
    text = "if a:\n    b = f(\n" + "        item,\n" * 9 + "    )\n"
    assert shown(text[text.index("f(") : -1], text) == [
        " 2 |     b = f(",
        " 3 |         item,",
        " 4 |         item,",
        "   | ...",
        "12 |     )",
        "   |     ^^^^^^^^^ here",
    ]


@pytest.mark.parametrize(
    ("before", "drawn", "width"),
    [
        ("\t\t", " " * 8, 8),
        ("データ = ", "データ = ", 9),
        ("e\u0301 = ", "e\u0301 = ", 4),
        ("'\x1b[2J', ", "'\\x1b[2J', ", 11),
        ("'\u202e\x0c', ", "'\\u202e\\x0c', ", 14),
    ],
)
def test_the_underline_stays_under_its_text(before, drawn, width):
    assert shown("f(x)", before + "f(x)\n") == [
        f" 1 | {drawn}f(x)",
        f"   | {' ' * width}^^^^ here",
    ]


def test_a_long_line_is_cut_around_the_span():
    text = "a = [" + "1, " * 5000 + "leak(X), " + "2, " * 5000 + "]\n"
    source, underline = shown("leak(X)", text, width=60)
    assert len(source) == 60 and source.startswith(" 1 | ...") and source.endswith("...")
    assert underline.index("^^^^^^^ here") == source.index("leak(X)")


def test_nothing_is_wider_than_the_terminal():
    span = span_of("SMOTE().fit_resample(X, y)", LEAKY)
    words = "these words go on " * 8
    finding = finding_at(span, message=words, help=words, trace=(Step(span, words),))
    report = report_of([finding], {"train.py": LEAKY}, terminal=Terminal(width=50))
    text = render("full", report)
    assert max(map(len, text.splitlines())) <= 50
    assert text.count("words") == 24


def test_colour_adds_nothing_but_colour():
    coloured = shown("SMOTE()", LEAKY, color=True)
    assert coloured[1].endswith("\x1b[1;31m^^^^^^^ here\x1b[0m")
    assert [re.sub("\x1b.*?m", "", line) for line in coloured] == shown("SMOTE()", LEAKY)


def test_a_file_that_could_not_be_read_has_no_excerpt():
    finding = finding_at(Span("gone.py", None, 1, 1, 1, 1), help="")
    assert render("full", report_of([finding], {})) == (
        "error[IMB001]: rows leak\n  --> gone.py:1:1\n\n"
    )


@settings(max_examples=300, derandomize=True, database=None)
@given(
    st.lists(st.text("a \t界\u0301\x1b\U0001f600", max_size=150), min_size=2, max_size=2),
    st.integers(30, 90),
)
def test_any_line_fits_and_is_underlined_at_the_span(around, room):
    line = "Z".join(around)
    quoted = excerpt([line], span_of("Z", line), room)
    [(_, text)] = quoted.rows
    assert columns(text) <= room
    assert (quoted.start, quoted.end) == (columns(text[: text.index("Z")]), quoted.start + 1)
