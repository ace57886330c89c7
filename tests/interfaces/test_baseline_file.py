import json
import re
from pathlib import Path

import pytest
from interface_samples import finding_at, sources_of, span_of

from imblint.core.errors import UsageError
from imblint.core.findings import Span, Step
from imblint.reports.baseline import unbaselined, update

FILE = Path("baseline.json")


def findings_in(files):
    """One for each statement that is set between `<<` and `>>`."""
    findings = []
    for path, text in files.items():
        Path(path).write_text(text)
        for match in re.finditer(r"(?s)<<(.*?)>>", text):
            start, end = (span_of(text[:offset], text) for offset in match.span(1))
            span = Span(path, None, start.end_line, start.end_column, end.end_line, end.end_column)
            findings.append(finding_at(span, statement=span))
    return findings


def accept(files, add=True, codes=("IMB001",)):
    checked = [Path(path).absolute() for path in files]
    findings = findings_in(files)
    return update(FILE, findings, sources_of(files), checked=checked, codes=codes, add=add)


def new_lines(files):
    return [f.span.line for f in unbaselined(findings_in(files), FILE, sources_of(files))]


def test_it_survives_moving_and_reformatting():
    accept({"a.py": "<<X = f(a, 'b#')>>\n"})
    assert (
        new_lines({"a.py": 'import os\n\nif x:\n  <<X = f(\n  a,  # why\n  "b#",\n  )>>\n'}) == []
    )
    assert new_lines({"a.py": "<<X = f(a, 'b#c')>>\n"}) == [1]


def test_it_holds_for_one_file_only():
    accept({"a.py": "<<f(a)>>\n"})
    assert new_lines({"b.py": "<<f(a)>>\n"}) == [1]


@pytest.mark.parametrize(
    ("text", "new_line"),
    [("old\n<<f(a)>>\nold\nnew\n<<f(a)>>\n", 5), ("new\n<<f(a)>>\nold\n<<f(a)>>\nold\n", 2)],
)
def test_of_two_equal_statements_the_new_one_is_reported(text, new_line):
    accept({"a.py": "old\n<<f(a)>>\nold\n"})
    assert new_lines({"a.py": text}) == [new_line]


def test_pruning_drops_what_is_mended_and_accepts_nothing():
    accept({"a.py": "<<f(a)>>\n<<f(b)>>\n"})
    assert accept({"a.py": "<<f(b)>>\n<<f(c)>>\n"}, add=False) == (1, 0, 1)
    assert new_lines({"a.py": "<<f(a)>>\n<<f(b)>>\n<<f(c)>>\n"}) == [1, 3]


def test_a_partial_run_keeps_what_it_could_not_see():
    accept({"a.py": "<<f(a)>>\n", "b.py": "<<f(b)>>\n", "deleted.py": "<<f(c)>>\n"})
    Path("deleted.py").unlink()
    assert accept({"a.py": ""}, codes=["IMB002"]) == (2, 0, 1)
    assert accept({"a.py": ""}) == (1, 0, 1)
    assert [entry["path"] for entry in json.loads(FILE.read_text())["findings"]] == ["b.py"]


def test_a_version_1_entry_follows_its_finding_from_a_helper_to_the_call():
    files = {"h.py": "return auc(a, b)\nreturn auc(c, d)\n", "a.py": "first(p, y)\nsecond(p, y)\n"}
    old = {"path": "h.py", "code": "IMB001", "statement": "return auc(a, b)", "context": ""}
    FILE.write_text(json.dumps({"version": 1, "findings": [old]}))
    accepted, new = (
        finding_at(
            span_of(call, files["a.py"], "a.py"),
            trace=(Step(span_of(inner, files["h.py"], "h.py"), "scored here"),),
        )
        for call, inner in [("first(p, y)", "auc(a, b)"), ("second(p, y)", "auc(c, d)")]
    )
    assert unbaselined([accepted, new], FILE, sources_of(files)) == [new]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<<<<<<< HEAD", "is not valid JSON"),
        ('{"version": 3}', "has format version 3"),
        ('{"version": 1, "findings": [{"path": 1}]}', "is not an imblint baseline"),
        ("[]", "is not an imblint baseline"),
    ],
)
def test_a_bad_file_is_named_and_never_overwritten(content, cause):
    FILE.write_text(content)
    for use in (new_lines, accept):
        with pytest.raises(UsageError, match=cause):
            use({"a.py": "<<f(a)>>"})
    assert FILE.read_text() == content


def test_a_missing_file_says_how_to_make_one():
    with pytest.raises(UsageError, match="does not exist; create it with --write-baseline"):
        new_lines({})
