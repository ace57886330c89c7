"""The loop's guards, driven by a toy rule that can propose fixes no real rule should."""

import re
from pathlib import Path

from interface_samples import finding_at, sources_of, span_of

from imblint.checking.check import Result
from imblint.checking.fix_rounds import Fixer
from imblint.core.findings import Edit, Fix


def fix(files, replacements, asked=None):
    """Each `name()` of `replacements` is a finding, whose fix replaces some text with another."""
    checks = []

    def check(contents):
        texts = files | {path.name: data.decode() for path, data in contents.items()}
        checks.append(texts)
        findings = []
        for path, text in texts.items():
            for line in re.findall(r"(?m)^.+$", text):
                for index, (call, (old, new)) in enumerate(replacements.items()):
                    if call in line:
                        edit = Edit(span_of(old, text, path), new)
                        findings.append(
                            finding_at(
                                span_of(call, text, path),
                                code=f"IMB00{index}",
                                statement=span_of(line, text, path),
                                fix=Fix("replace", (edit,)),
                            )
                        )
        checked = tuple(Path(name).absolute() for name in asked or files)
        return Result(tuple(findings), checked, None, sources_of(texts))

    fixer = Fixer(check, check({}), lambda path: files[path.name].encode())
    fixer.run()
    fixed = {path.name: data.decode() for path, data in fixer.contents.items()}
    return fixed, [reason for _, reason in fixer.refusals()], len(checks) - 1


def test_a_fix_that_uncovers_another_is_followed_up():
    rules = {"a()": ("a()", "b()"), "b()": ("b()", "c()")}
    assert fix({"x.py": "a()\n"}, rules) == ({"x.py": "c()\n"}, [], 2)


def test_independent_fixes_share_one_round():
    rules = {"a()": ("a()", "x()"), "b()": ("b()", "y()")}
    files = {"x.py": "a()\nb()\n", "y.py": "b()\n"}
    assert fix(files, rules) == ({"x.py": "x()\ny()\n", "y.py": "y()\n"}, [], 1)


def test_one_rules_fixes_share_a_round_wherever_they_edit():
    text = "".join(f"a() + {n}\nold{n}\n" for n in range(9))

    def check(contents):
        current = next(iter(contents.values()), text.encode()).decode()
        found = [
            finding_at(span_of(f"+ {n}", current, "x.py"), fix=Fix("renew", (Edit(old, "new"),)))
            for n in range(9)
            if f"old{n}" in current and (old := span_of(f"old{n}", current, "x.py"))
        ]
        checks.append(current)
        return Result(tuple(found), (Path("x.py").absolute(),), None, sources_of({"x.py": current}))

    checks = []
    Fixer(check, check({}), lambda path: text.encode()).run()

    assert [current.count("new") for current in checks] == [0, 9]


def test_overlapping_fixes_take_turns():
    rules = {"outer(": ("outer(inner(", "first(inner("), "inner(": ("inner(", "second(")}
    assert fix({"x.py": "outer(inner())\n"}, rules) == ({"x.py": "first(second())\n"}, [], 2)


def test_a_fix_that_breaks_the_syntax_is_dropped_and_its_neighbour_kept():
    rules = {"a()": ("a()", "f(k=1, k=2)"), "b()": ("b()", "y()")}
    fixed, refusals, _ = fix({"x.py": "a()\nb()\n"}, rules)
    assert (fixed, refusals) == ({"x.py": "a()\ny()\n"}, ["the result would not parse"])


def test_syntax_newer_than_this_python_is_no_obstacle_and_no_excuse():
    files = {"x.py": "type Rows = list[int]\na()\n"}
    assert fix(files, {"a()": ("a()", "b()")})[0] == {"x.py": "type Rows = list[int]\nb()\n"}
    assert fix(files, {"a()": ("a()", "b(")})[:2] == ({}, ["the result would not parse"])


def test_a_fix_that_leaves_its_finding_is_dropped():
    fixed, refusals, _ = fix({"x.py": "a()\n"}, {"a()": ("a()", "a().more")})
    assert (fixed, refusals) == ({}, ["it would not remove the finding"])


def test_fixes_that_undo_each_other_stop():
    rules = {"a()": ("a()", "b()"), "b()": ("b()", "a()")}
    fixed, refusals, _ = fix({"x.py": "a()\n"}, rules)
    assert (fixed, refusals) == ({"x.py": "b()\n"}, ["it would undo an earlier fix"])


def test_only_the_files_asked_for_are_edited():
    files = {"x.py": "a()\n", "helper.py": "a()\n"}
    assert fix(files, {"a()": ("a()", "b()")}, asked=["x.py"])[0] == {"x.py": "b()\n"}
