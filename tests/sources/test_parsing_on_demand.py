"""However little of a file libcst is given, the lowered tree is that of the whole file."""

import json
import random
import subprocess
import sys
from pathlib import Path

import lowered_text
import pytest
from lowered_text import lowered

from imblint.sources.reading import load
from imblint.syntax import on_demand
from imblint.syntax.parse import parse

FIXTURES = Path(__file__).parents[2] / "fixtures"
AWKWARD = [
    'def a():\n    """Only a docstring."""\n',
    'def a():\n    """x""" + f("""y""")\n    g()\n',
    'def a():\n    x = """\nnot the end\n"""\n# nor this\n    return [\n1]\nb = 1\n',
    "class A:\n\tdef a(self):\n\t\tif x:\n\t\t\treturn 1\n\t\treturn 2\n\tb = 1\n",
    "def a():\n    assert x; f()\n    assert y\n    raised = 1\n    raise E(x) from y\n",
    "def a():\n    def b():\n        yield\n    return b\ndef c(): yield from d\n",
    "@d(1)\nasync def a(first_parameter=lambda x=1: x, /, *rest, key: int = f(2), **more) -> int:\n"
    "    return await first_parameter\n",
    "if a:\n    def b():\n        x = 1 + \\\n2\nelse:\n    def b(*, c): return\n",
    "def größe():\n    return f('ü😀', b'\\t', R'\\t', '', '''a''', f'{x!r:>{w}} {{y}}')\nz = 1",
    "def a():\n    match x:\n        case 1 if y: f()\n        case [*_]: g()\n"
    "        case _: h()\n",
    "def a():\n    try:\n        from . import b as c\n    except: raise\n"
    "    return x[:, 1:], {**y}\n",
    "def a():\n    with b, c as d:\n        for e in [f for f in g if h for i in j]: k: int\n",
    "def a():\n    return 1 +\n",
]
SAMPLES = AWKWARD + [
    path.read_text() for path in random.Random(0).sample(sorted(FIXTURES.glob("imb0*/*.py")), 15)
]


@pytest.fixture
def parses(monkeypatch):
    """The code that libcst is given."""
    given, parse_module = [], on_demand.parse_module
    monkeypatch.setattr(on_demand, "parse_module", lambda c: given.append(c) or parse_module(c))
    return given


def statements(code, path):
    [(_, body)] = parse(load(path, code)).cells
    return body


@pytest.mark.parametrize("code", SAMPLES)
def test_the_outline_changes_nothing(code, monkeypatch):
    outlined = lowered(code, "outlined.py")
    monkeypatch.setattr(on_demand, "can_outline", lambda code: False)
    assert outlined == lowered(code, "whole.py")


def test_the_stand_ins_for_libcsts_classes_change_nothing():
    command = [sys.executable, lowered_text.__file__]
    output = subprocess.check_output(command, input=json.dumps(SAMPLES), text=True)
    assert json.loads(output) == json.loads(json.dumps([lowered(code) for code in SAMPLES]))


def test_a_body_is_parsed_when_it_is_first_read(parses):
    code = 'def a():\n    """doc"""\n    # remark\n    return b.c(d=f"text {e}", g="plain")\n'
    [function] = statements(code, "first_read.py")
    assert function.mentions == {"return", "b", "c", "d", "f", "e", "g"}
    assert not function.is_generator
    assert "b.c" not in "".join(parses)
    assert len(function.body) == 1
    assert "b.c" in parses[-1]


def test_only_the_edited_function_is_parsed_again(parses):
    code = "def a():\n    return first()\ndef b():\n    return second()\n"
    for function in statements(code, "edited.py"):
        assert function.body
    assert parse(load("edited.py", code.replace("first()", "first("))).failures
    parses.clear()
    a, b = statements(code.replace("return first()", "x = 1\n    return x"), "edited.py")
    assert (a.body[1].line.span().line, b.body[0].line.span().line) == (3, 5)
    assert "second" not in "".join(parses)


def test_a_syntax_error_in_a_function_that_is_never_read_is_reported():
    [failure] = parse(load("broken.py", "def a():\n    x = 1\n    y = = 2\n")).failures
    assert (failure.span.line, failure.reason) == (3, "invalid syntax")


@pytest.mark.parametrize(
    "newer",
    ["type T[X = int] = X", "x = t'{y}'", "try: pass\n    except A, B: pass", 'x = f"{y["z"]}"'],
)
def test_syntax_up_to_python_3_14_is_read(newer):
    [function] = statements(f"def a[T]():\n    {newer}\n    return f(1)\n", "newer.py")
    assert function.body[-1].line.text() == "return f(1)"


def test_a_function_that_only_libcst_refuses_is_reported(monkeypatch):
    parsed = parse(load("refused.py", "x = 1\ndef a():\n    return 1\n"))

    def refuse(code):
        raise on_demand.Rejected(1)

    monkeypatch.setattr(on_demand, "parse_module", refuse)
    assert parsed.cells[0][1][1].body
    assert [failure.span.line for failure in parsed.failures] == [2]


def test_a_functions_key_is_its_own_and_survives_edits_elsewhere():
    code = "class A:\n    def f(self): pass\n    def f(self): pass\ndef f(): pass\n"

    def keys(code):
        *_, owner, function = statements(code, "keys.py")
        return [definition.key for definition in (*owner.body, function)]

    assert len(set(keys(code))) == 3
    assert keys(code) == keys(f"import os\ndef g(): pass\n{code}")
