import json
import os
import stat
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interface_samples import notebook, span_of

from imblint.core.errors import UsageError
from imblint.core.findings import Edit
from imblint.fixes.apply import FixError, apply_edits
from imblint.fixes.writing import replace_file
from imblint.sources.reading import load


def edited(data, old, new, path="a.py", cell=None):
    source = load(path, data)
    text = next(each.text for each in source.cells if each.number == cell)
    return apply_edits(data, [Edit(span_of(old, text, path, cell), new)], source)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "first_line"),
    [("utf-8", "# é"), ("utf-8-sig", "# é"), ("latin-1", "# coding: latin-1")],
)
def test_a_script_keeps_every_other_byte(line_end, encoding, first_line):
    def saved(call):
        text = f"{first_line}\n\x0c\ntry:\n\té = {call}  # ü \nexcept E :\n\tpass"
        return text.replace("\n", line_end).encode(encoding)

    assert edited(saved("f(a)"), "f(a)", "g(\n\té)") == saved("g(\n\té)")


def test_new_lines_end_like_the_line_they_start_on():
    assert edited(b"a\nb\r\nc\n", "b", "x\ny") == b"a\nx\r\ny\r\nc\n"


def test_text_that_the_encoding_lacks_is_refused():
    with pytest.raises(FixError, match="cannot be written in"):
        edited(b"# coding: latin-1\nf(a)\n", "f(a)", "f(界)")


def test_a_file_that_changed_since_the_check_is_refused():
    with pytest.raises(FixError, match="no longer as it was checked"):
        apply_edits(b"\nf(a)\n", [Edit(span_of("a", "f(a)"), "b")], load("a.py", "f(a)\n"))


def test_overlapping_edits_are_refused_and_insertions_keep_their_order():
    text = "f(a, b)\n"
    source = load("a.py", text)
    with pytest.raises(FixError, match="overlap"):
        apply_edits(text.encode(), [Edit(span_of(s, text), "") for s in ("a, ", " b")], source)
    at_b = replace(span_of("b", text), end_column=6)
    edits = [Edit(span_of("b", text), "3"), Edit(at_b, "1"), Edit(at_b, "2")]
    assert apply_edits(text.encode(), edits, source) == b"f(a, 123)\n"


LAYOUTS = [
    {},
    {"indent": "\t", "ensure_ascii": True},
    {"indent": None, "separators": (",", ":")},
]


@settings(max_examples=200, derandomize=True, database=None)
@given(
    st.lists(st.text('a"\\\n\té\U0001f600', max_size=8), min_size=4, max_size=4),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_notebook_comes_out_as_its_own_writer_would_save_it(parts, layout, line_end):
    before, old, new, after = parts

    def saved(middle):
        text = notebook("first", f"{before}{middle}{after}.", "last\nlines", **layout)
        return text.replace("\n", line_end).encode()

    assert edited(saved(f"<{old}>"), f"<{old}>", new, "a.ipynb", 3) == saved(new)


@pytest.mark.parametrize(
    "template",
    [
        '\ufeff{"cells": [{"source": "a \\u003c b\\r\\n%s", "cell_type": "code", "n": 1.50}]}',
        '{"worksheets": [{"cells": [{"cell_type": "code", "input": ["a\\/2\\n", "%s"]}]}]}',
        '{"metadata": {"cells": []}, "cells" : [ {"cell_type":"code", "source" : [ "%s" ] } ] }',
    ],
)
def test_unusual_json_survives(template):
    data = (template % "f(x)").encode()
    assert edited(data, "f(x)", "g(y)", "a.ipynb", 1) == (template % "g(y)").encode()


def test_one_fix_can_move_a_line_between_cells():
    data = notebook("move()", "stay()").encode()
    edits = [
        Edit(span_of("move()", "move()", "a.ipynb", 2), ""),
        Edit(span_of(")", "stay()", "a.ipynb", 3), ")\nmove()"),
    ]
    cells = json.loads(apply_edits(data, edits, load("a.ipynb", data)))["cells"]
    assert ["".join(cell["source"]) for cell in cells[1:]] == ["", "stay()\nmove()"]


def test_writing_keeps_the_mode_and_the_link(project):
    real, link = project / "real.py", project / "link.py"
    real.write_text("old")
    real.chmod(0o751)
    link.symlink_to(real)
    replace_file(link, b"new")
    assert link.is_symlink() and real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o751
    assert sorted(os.listdir()) == ["link.py", "pyproject.toml", "real.py"]


def test_a_failed_write_loses_nothing(project, monkeypatch):
    def disk_full(_descriptor):
        raise OSError(28, "No space left on device")

    Path("a.py").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(UsageError, match=r"cannot write a\.py: No space left"):
        replace_file(Path("a.py"), b"new")
    assert Path("a.py").read_text() == "old"
    assert sorted(os.listdir()) == ["a.py", "pyproject.toml"]
