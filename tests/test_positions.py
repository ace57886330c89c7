"""Spans are worked out without libcst's metadata. CPython's parser is the judge of them."""

import ast
import json
import random
import sysconfig
from pathlib import Path

import libcst
import pytest
from marked_code import FIXTURES

from imblint.sources.reading import load
from imblint.syntax import nodes as n
from imblint.syntax.parse import parse
from imblint.syntax.places import Place, place_of, resolve
from imblint.syntax.positions import offsets

AWKWARD = [
    "x = (f(1)) + ((g)(2))\n",
    "f(x for x in g()); h((y for y in k()), *m(), **n())\n",
    "größe = f('ü😀', g())  # f()\n",
    "x = f(  # a comment with ) and '\n    g(),\n\n    # another\n    h(),\n)\n",
    "x = f() + \\\n    g()\n",
    "if f(): g()\nelif h(): k()\nelse: m()\nn()\n",
    "if a:\n\tif f():\n\t\tpass\n\telif g():\n\t\th()\n",
    "try: f()\nexcept (A, B) as e: g()\nelse: h()\nfinally: k()\nm()\n",
    "try:\n    f()\nexcept* A:\n    g()\nh()\n",
    "@d\n# why\n@e\ndef a(x=g()):\n    return h()\n",
    "@d\nclass A(g()):\n    x: int = h()\n",
    "async def a():\n    async with f() as x, g():\n        await h()\n",
    "with (\n    f() as a,\n    g() as b,\n):\n    h()\n",
    "for x in f():\n    g()\nelse:\n    h()\nwhile k(): m()\n",
    "match f():\n    case 1:\n        g()\n    case _: h()\nk()\n",
    'x = """a ( # \n \\""" """ + f()\ng()\n',
    "x = f'{f():>{w}} {{ ( # ' + g(r'\\'')\nh()\n",
    "x = lambda a=f(): g(a)\n",
    "\x0c\nf()\n\x0cg()\n",
    "x = f() \\\n\ng()\n",
    "f();\ng() ;  h()",
    "x = a[f() : g(), ::h()] if not(k())else[m()]\n",
    "x = a[(f()), :]\n",
    "x = 1\n\\\n\nf()\n",
    "def a():\n    '''(\n    '''\n    # )\n\n    f()\n  # odd\ng()\n",
]


def calls_in(node, statement=None):
    """Each lowered call, with the statement that it is in."""
    if isinstance(node, n.Stmt):
        statement = node
    if isinstance(node, n.Call):
        yield node, statement
    if isinstance(node, n.FunctionDef):
        node = [node.decorators, node.parameters, node.body]
    if isinstance(node, n.Expr | n.Stmt | n.Parameter):
        node = [getattr(node, name) for name in getattr(node, "_fields", ())]
    if isinstance(node, list | tuple):
        for child in node:
            yield from calls_in(child, statement)


def our_spans(source):
    calls = calls_in(parse(source).cells)
    spans = [at.line.block.span(*offsets(call, at.line)) for call, at in calls]
    return {(span.line, span.column, span.end_line, span.end_column) for span in spans}


def cpythons_spans(code):
    lines = code.split("\n")

    def column(line, utf8_offset):
        return len(lines[line - 1].encode()[:utf8_offset].decode()) + 1

    return {
        (
            c.lineno,
            column(c.lineno, c.col_offset),
            c.end_lineno,
            column(c.end_lineno, c.end_col_offset),
        )
        for c in ast.walk(ast.parse(code))
        if isinstance(c, ast.Call)
    }


@pytest.mark.parametrize("code", AWKWARD)
def test_awkward_code(code):
    assert our_spans(load("a.py", code)) == cpythons_spans(code)


@pytest.mark.parametrize("code", AWKWARD)
def test_a_saved_place_is_found_again_after_an_edit_of_comments(code):
    saved = json.dumps([place_of(*call) for call in calls_in(parse(load("a.py", code)).cells)])
    edited = parse(load("a.py", f"# A new comment.\n\n{code}"))
    found = [resolve(edited, Place(*place)) for place in json.loads(saved)]
    assert found == list(calls_in(edited.cells))


def test_real_files():
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    small = [path for path in library if path.stat().st_size < 40_000]
    fixtures = sorted(FIXTURES.glob("imb0*/*.py"))
    pick = random.Random(0).sample
    compared = 0
    for path in pick(small, 12) + pick(fixtures, 30):
        source = load(str(path), path.read_bytes())
        ours = our_spans(source)
        # Calls in `assert`, `raise` and annotations are not lowered.
        assert ours <= cpythons_spans(source.cells[0].code), path
        compared += len(ours)
    assert compared > 500


@pytest.mark.parametrize("field", ["d['(']", 'd["("]', 'd["#"]', 'f"{d[")"]}"', "(\n1\n)"])
def test_fields_of_python_3_12_do_not_shift_later_lines(field):
    code = f'x = f"{{{field}}}"\nf()\ng()\n'
    last = code.count("\n")
    assert our_spans(load("a.py", code)) == {(last - 1, 1, last - 1, 4), (last, 1, last, 4)}


def test_libcst_is_left_as_it_was():
    parse(load("a.py", "x = 1\n"))
    assert isinstance(libcst.SimpleWhitespace(" "), libcst.SimpleWhitespace)
    with pytest.raises(libcst.CSTValidationError):
        libcst.Name("not a name")
