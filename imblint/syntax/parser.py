"""libcst's native parser.

It builds its tree by looking up each node's class in the module `libcst`. Importing those
classes takes longer than checking a script, and making their instances longer than parsing. So in
a process of our own, plain namespaces of the same names stand in for them.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import FunctionType, SimpleNamespace
from typing import Any

from imblint.syntax import process

__all__ = ["Rejected", "cst", "parse_module", "parses"]

_NOTHING = "".format
"""Takes any arguments, and is quicker than a function written in Python."""
_LAYOUT = "SimpleWhitespace ParenthesizedWhitespace TrailingWhitespace Newline EmptyLine Comment"
_OPTIONAL_FIELDS = (
    "annotation asname cause default exc finalbody format_spec guard inner_for_in keyword lower "
    "module msg name orelse pattern star_arg star_kwarg step type upper value"
)
"""The parser leaves these out of a node that has none."""


class Rejected(Exception):
    """libcst cannot parse the code. The argument is the line."""


class _ParserSyntaxError(Exception):
    def __init__(self, *_: object, raw_line: int = 1, **__: object) -> None:
        self.raw_line = raw_line


def _stand_in() -> None:
    spec = find_spec("libcst")
    if spec is None:
        return
    module = sys.modules["libcst"] = module_from_spec(spec)
    base = type("CSTNode", (SimpleNamespace,), dict.fromkeys(_OPTIONAL_FIELDS.split()))

    def node_class(name: str) -> type:
        if not name[0].isupper():
            raise AttributeError(name)
        setattr(module, name, made := type(name, (base,), {}))
        return made

    errors = dict.fromkeys(("ParserSyntaxError", "CSTValidationError"), _ParserSyntaxError)
    vars(module).update(dict.fromkeys(_LAYOUT.split(), _NOTHING), **errors, __getattr__=node_class)


if process.is_ours and "libcst" not in sys.modules:
    _stand_in()

import libcst as cst  # noqa: E402

_native = import_module("libcst.native").parse_module
# For every node, the parser imports `libcst` again, through its caller's `__import__`.
_without_imports: Any = FunctionType(
    (lambda parse, code: parse(code)).__code__, {"__builtins__": {"__import__": _NOTHING}}
)


def parse_module(code: str) -> cst.Module:
    try:
        module: cst.Module = _without_imports(_native, code)
    except (cst.ParserSyntaxError, cst.CSTValidationError, UnicodeError) as error:
        raise Rejected(getattr(error, "raw_line", 1)) from None
    return module


def parses(code: str) -> bool:
    """Whether libcst accepts the code, which may be newer than the running Python."""
    try:
        parse_module(code)
    except Rejected:
        return False
    return True
