"""Where libcst's nodes lie in the text that they were parsed from.

libcst keeps no positions, and its metadata costs three times the parse. Here a cursor moves
through the text from token to token, past the keywords, operators and comments between them.
"""

from __future__ import annotations

import re
from typing import Any

_PARTS = {
    "Name Integer Float Imaginary SimpleString FormattedStringText TemplatedStringText": "value",
    "FormattedString TemplatedString": "start parts end",
    "FormattedStringExpression TemplatedStringExpression": "{ expression conversion format_spec }",
    "ConcatenatedString BinaryOperation BooleanOperation": "left right",
    "Attribute": "value attr",
    "Subscript": "value [ slice ]",
    "SubscriptElement": "slice",
    "Slice": "lower : upper second_colon step",
    "Call": "func ( args )",
    "Arg": "keyword value",
    "UnaryOperation": "operator expression",
    "Comparison": "left comparisons",
    "ComparisonTarget": "comparator",
    "IfExp": "body test orelse",
    "Tuple": "elements",
    "List": "[ elements ]",
    "Set Dict": "{ elements }",
    "Element": "value comma",
    "StarredElement": "* value",
    "DictElement": "key : value",
    "GeneratorExp": "elt for_in",
    "ListComp": "[ elt for_in ]",
    "SetComp": "{ elt for_in }",
    "DictComp": "{ key : value for_in }",
    "CompFor": "target iter ifs inner_for_in",
    "NamedExpr AugAssign": "target value",
    "Await": "'await expression",
    "Yield": "'yield value",
    "From": "item",
    "Lambda": "'lambda params : body",
    "Parameters": "posonly_params params star_arg kwonly_params star_kwarg",
    "Param": "name annotation default",
    "Annotation": "annotation",
    "Ellipsis": "...",
    "Comma": ",",
    "Colon": ":",
    "Not": "'not",
    "Minus": "-",
    "Plus": "+",
    "BitInvert": "~",
    "Index StarredDictElement Expr Return MatchValue MatchSingleton": "value",
    "Module SimpleStatementLine SimpleStatementSuite IndentedBlock Else Finally": "body",
    "Assign": "targets value",
    "AssignTarget Del": "target",
    "AnnAssign": "target annotation value",
    "Raise": "exc cause",
    "Assert": "test msg",
    "CompIf": "test",
    "If While": "test body orelse",
    "For": "target iter body",
    "With": "lpar items body",
    "WithItem": "item asname",
    "LeftParen": "(",
    "AsName": "name",
    "Try TryStar": "body handlers finalbody",
    "ExceptHandler ExceptStarHandler": "type name body",
    "Match": "'match subject cases",
    "MatchCase": "'case pattern guard body",
    "Decorator": "decorator",
    "FunctionDef": "decorators name type_parameters ( params ) returns body",
    "ClassDef": "decorators name type_parameters lpar bases keywords body",
    "TypeParameters": "[ params ]",
    "TypeParam": "param default",
    "TypeVar": "name bound",
}
"""Each kind of node in source order: its fields, its punctuation, and keywords after a `'`."""
_PARTS_OF = {kind: parts.split() for kinds, parts in _PARTS.items() for kind in kinds.split()}
_LEXEME = re.compile(r"#[^\n]*|\w+|\s+|.")


class Extents:
    """The start and end of each node, by its `id`. Only a tuple's parentheses are part of it."""

    def __init__(self, code: str, tree: object) -> None:
        self.of: dict[int, tuple[int, int]] = {}
        self._code = code
        self._cursor = 0
        self._starts: list[int] = []
        self._visit(tree)

    def _visit(self, node: Any) -> None:
        if isinstance(node, (list, tuple)):
            for item in node:
                self._visit(item)
            return
        kind = type(node).__name__
        parentheses = getattr(node, "lpar", None)
        depth = len(parentheses) if isinstance(parentheses, (list, tuple)) else 0
        own = min(depth, kind == "Tuple")
        for _ in range(depth - own):
            self._pass("(")
        first = len(self._starts)
        for part in ["("] * own + _PARTS_OF.get(kind, []) + [")"] * own:
            value = getattr(node, part, None) if part.isidentifier() else part.removeprefix("'")
            if isinstance(value, str):
                self._pass(value, is_word=kind == "Name")
            elif value:
                self._visit(value)
        if first < len(self._starts) and self._cursor <= len(self._code):
            self.of[id(node)] = self._starts[first], self._cursor
        for _ in range(depth - own):
            self._pass(")")

    def _pass(self, token: str, *, is_word: bool = False) -> None:
        """Move past the token. If it is not there, the cursor ends beyond the text."""
        while lexeme := _LEXEME.match(self._code, self._cursor):
            if self._code.startswith(token, self._cursor) and not (
                is_word and len(lexeme[0]) > len(token)
            ):
                break
            self._cursor = lexeme.end()
        self._starts.append(self._cursor)
        self._cursor += len(token)
