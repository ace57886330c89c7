import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from project_samples import HELPER, LEAK, LOAD, RESAMPLE, SPLIT_AND_SCORE, USES_HELPER, found

import imblint
from imblint.project.suppressions import Suppressions
from imblint.sources.reading import load
from imblint.sources.source import CellText


def _check(write, statement, **options):
    write({"a.py": f"{LOAD}{statement}\n{SPLIT_AND_SCORE}"})
    return imblint.check_paths("a.py", **options)


@pytest.mark.parametrize(
    "statement",
    [
        f"{RESAMPLE}  # imblint: ignore[IMB001] on purpose",
        f"{RESAMPLE}  #imblint:ignore[ resample-before-split ]",
        f"{RESAMPLE}  # type: ignore  # NOQA:F401,IMB001 why",
        f"# imblint: ignore[imb001]\n# more words\n{RESAMPLE}",
        "X, y = (\n    SMOTE().fit_resample(X, y)\n)  # imblint: ignore[IMB001]",
        "X, y = SMOTE().fit_resample(\n    # imblint: ignore[IMB001]\n    X, y)",
        f"{RESAMPLE}\n\n# imblint: file-ignore[IMB001]",
    ],
)
def test_forms_that_silence(write, statement):
    assert _check(write, statement) == []


@pytest.mark.parametrize(
    ("statement", "note"),
    [
        (f"{RESAMPLE}  # noqa", None),
        (f"{RESAMPLE}  # noqa: F401", None),
        (f"{RESAMPLE}; text = '# imblint: ignore[IMB001]'", None),
        (f"'''\n# imblint: ignore[IMB001]\n'''; {RESAMPLE}", None),
        (f"{RESAMPLE}  # imblint: ignore", "names no rule"),
        (f"{RESAMPLE}  # imblint: ignore[IMB1]", "did you mean `IMB001`?"),
        (f"{RESAMPLE}  # noqa: IMB005", "no IMB005 here"),
        (f"a = 1  # imblint: ignore[IMB001]\n{RESAMPLE}", "no IMB001 here"),
        (f"if len(X):  # imblint: ignore[IMB001]\n    {RESAMPLE}", "no IMB001 here"),
    ],
)
def test_forms_that_do_not(write, statement, note):
    by_code = {finding.code: finding for finding in _check(write, statement)}
    assert by_code.keys() == ({"IMB001", "IMB903"} if note else {"IMB001"})
    if note:
        assert note in by_code["IMB903"].message


def test_unused_note_points_at_the_comment(write):
    [note] = imblint.check_source("x = 1  # imblint: ignore[IMB001] why\n")
    assert (note.severity, note.line, note.column, note.end_column) == ("note", 1, 8, 33)


def test_rule_that_is_not_selected_is_not_judged(write):
    assert imblint.check_source("x = 1  # noqa: IMB001\n", ignore="IMB001") == []


def test_file_that_was_not_checked_is_not_judged(write):
    findings = _check(write, f"{RESAMPLE}  # noqa: IMB001\ndef broken(:")
    assert [finding.code for finding in findings] == ["IMB901"]


def test_comment_covers_only_its_own_cell(write):
    write({"a.ipynb": ["\n" * 5 + "a = 1  # noqa: IMB001", LEAK]})
    assert [(f.code, f.cell) for f in imblint.check_paths(".")] == [("IMB903", 1), ("IMB001", 2)]


def test_comment_in_a_helper_is_used_whichever_file_is_named(write):
    write({"helper.py": HELPER.rstrip() + "  # noqa: IMB001\n", "train.py": USES_HELPER})
    assert found("helper.py") == found("train.py") == found() == []


PIECES = [
    *"#[],: \n'\"\\\t",
    "# imblint: ignore",
    "# noqa:",
    "IMB001",
    "[IMB002]",
    "x",
    "!",
    "%%time",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), st.booleans())
def test_any_note_points_at_a_comment(text, in_notebook):
    source = load("/a.py", (CellText(1, text),) if in_notebook else text)
    for note in Suppressions(source).unused({"IMB001", "IMB002"}):
        written = text.split("\n")[note.line - 1][note.column - 1 : note.end_column - 1]
        assert written.startswith(("# imblint: ignore", "# noqa:"))
