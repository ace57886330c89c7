"""Lower libcst expressions by direct dispatch; a visitor would cost more than the parse."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from imblint.syntax import nodes as n
from imblint.syntax.lines import Line
from imblint.syntax.parser import cst

OPERATORS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//",
    "Modulo": "%", "Power": "**", "MatrixMultiply": "@", "BitAnd": "&", "BitOr": "|",
    "BitXor": "^", "LeftShift": "<<", "RightShift": ">>", "Equal": "==", "NotEqual": "!=",
    "LessThan": "<", "LessThanEqual": "<=", "GreaterThan": ">", "GreaterThanEqual": ">=",
    "In": "in", "NotIn": "not in", "Is": "is", "IsNot": "is not", "And": "and", "Or": "or",
    "Not": "not", "Minus": "-", "Plus": "+", "BitInvert": "~",
}  # fmt: skip
_KEYWORDS = {"True": True, "False": False, "None": None}
_ESCAPE = re.compile(r"\\([\\tn'\"])")
_ESCAPED = {"t": "\t", "n": "\n"}
_LONGEST_NUMBER = 30


class ExpressionLowering:
    line: Line

    def __init__(self) -> None:
        self.yields = False
        self.ordinal = 0
        self.scope = ""
        self._defined: dict[str, int] = {}

    def qualified(self, name: str) -> str:
        """`.Net.forward`, and `.Net.forward#2` if that is defined a second time."""
        name = f"{self.scope}.{name}"
        number = self._defined[name] = self._defined.get(name, 0) + 1
        return name if number == 1 else f"{name}#{number}"

    def expr(self, node: cst.CSTNode) -> n.Expr:
        lower = _LOWER.get(type(node))
        lowered = lower(self, node) if lower else n.Expr()
        if lowered.line is None:  # `await f()` is at `f()`
            lowered.line, lowered.ordinal = self.line, self.ordinal
            self.ordinal += 1
        return lowered

    def optional(self, node: cst.CSTNode | None) -> n.Expr | None:
        return None if node is None else self.expr(node)

    def parameters(self, node: cst.Parameters) -> list[n.Parameter]:
        groups = {
            "positional": [*node.posonly_params, *node.params],
            "*": [node.star_arg] if isinstance(node.star_arg, cst.Param) else [],
            "keyword": node.kwonly_params,
            "**": [node.star_kwarg] if node.star_kwarg else [],
        }
        return [
            n.Parameter(
                param.name.value,
                annotation=self.optional(param.annotation and param.annotation.annotation),
                default=self.optional(param.default),
                kind=kind,
            )
            for kind, params in groups.items()
            for param in params
        ]

    def name(self, node: cst.Name) -> n.Expr:
        if node.value in _KEYWORDS:
            return n.Literal(_KEYWORDS[node.value])
        return n.Name(node.value)

    def integer(self, node: cst.Integer) -> n.Expr:
        if len(node.value) > _LONGEST_NUMBER:
            return n.Expr()
        return n.Literal(int(node.value, 0))

    def real(self, node: cst.Float) -> n.Expr:
        return n.Literal(float(node.value))

    def string(self, node: cst.SimpleString) -> n.Expr:
        quoted = node.value.lstrip("bBrRuU")
        text = quoted[3:-3] if quoted[:3] == quoted[0] * 3 else quoted[1:-1]
        if "\\" in text and "r" not in node.value[: -len(quoted)].lower():
            text = _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), text)
        return n.Literal(text)

    def adjacent(self, node: cst.ConcatenatedString) -> n.Expr:
        return n.Binary("+", self.expr(node.left), self.expr(node.right))

    def formatted(self, node: cst.FormattedString) -> n.Expr:
        parts: list[str | tuple[n.Expr, str]] = []
        for part in node.parts:
            if isinstance(part, cst.FormattedStringText):
                parts.append(part.value)
            elif isinstance(part, cst.FormattedStringExpression):
                spec = "".join(
                    getattr(piece, "value", None) or "" for piece in part.format_spec or ()
                )
                parts.append((self.expr(part.expression), spec))
        return n.FString(parts)

    def attribute(self, node: cst.Attribute) -> n.Expr:
        return n.Attribute(self.expr(node.value), node.attr.value)

    def subscript(self, node: cst.Subscript) -> n.Expr:
        indices = [self.expr(element.slice) for element in node.slice]
        index = indices[0] if len(indices) == 1 else n.Collection("tuple", indices)
        return n.Subscript(self.expr(node.value), index)

    def index(self, node: cst.Index) -> n.Expr:
        return self.expr(node.value)

    def slice(self, node: cst.Slice) -> n.Expr:
        bounds = map(self.optional, (node.lower, node.upper, node.step))
        return n.Slice(*bounds)

    def call(self, node: cst.Call) -> n.Expr:
        call = n.Call(self.expr(node.func), [], [])
        for arg in node.args:
            value = self.expr(arg.value)
            if arg.keyword:
                call.keywords.append((arg.keyword.value, value))
            elif arg.star == "**":
                call.keywords.append((None, value))
            else:
                call.args.append(n.Starred(value) if arg.star else value)
        return call

    def binary(self, node: cst.BinaryOperation) -> n.Expr:
        return n.Binary(operator(node.operator), self.expr(node.left), self.expr(node.right))

    def logical(self, node: cst.BooleanOperation) -> n.Expr:
        return n.Logical(operator(node.operator), self.expr(node.left), self.expr(node.right))

    def unary(self, node: cst.UnaryOperation) -> n.Expr:
        return n.Unary(operator(node.operator), self.expr(node.expression))

    def comparison(self, node: cst.Comparison) -> n.Expr:
        left = self.expr(node.left)
        chain: n.Expr | None = None
        for link in node.comparisons:
            right = self.expr(link.comparator)
            test = n.Binary(operator(link.operator), left, right)
            chain, left = n.Logical("and", chain, test) if chain else test, right
        return chain or left

    def conditional(self, node: cst.IfExp) -> n.Expr:
        return n.Conditional(self.expr(node.test), self.expr(node.body), self.expr(node.orelse))

    def collection(self, node: cst.List | cst.Tuple | cst.Set) -> n.Expr:
        items = [self.expr(e.value if type(e) is cst.Element else e) for e in node.elements]
        return n.Collection(type(node).__name__.lower(), items)

    def starred(self, node: cst.StarredElement) -> n.Expr:
        return n.Starred(self.expr(node.value))

    def mapping(self, node: cst.Dict) -> n.Expr:
        return n.Mapping(
            [(self.optional(getattr(e, "key", None)), self.expr(e.value)) for e in node.elements]
        )

    def comprehension(self, node: cst.ListComp | cst.DictComp) -> n.Expr:
        loops = []
        loop: cst.CompFor | None = node.for_in
        while loop:
            filters = [self.expr(condition.test) for condition in loop.ifs]
            loops.append((self.expr(loop.target), self.expr(loop.iter), filters))
            loop = loop.inner_for_in
        if isinstance(node, cst.DictComp):
            return n.Comprehension(self.expr(node.key), self.expr(node.value), loops)
        return n.Comprehension(None, self.expr(node.elt), loops)

    def walrus(self, node: cst.NamedExpr) -> n.Expr:
        return n.Walrus(self.expr(node.target), self.expr(node.value))

    def awaited(self, node: cst.Await) -> n.Expr:
        return self.expr(node.expression)

    def yielded(self, node: cst.Yield) -> n.Expr:
        self.yields = True
        if isinstance(node.value, cst.From):
            return n.Yield(n.Starred(self.expr(node.value.item)))
        return n.Yield(self.optional(node.value) or n.Literal(None))

    def anonymous(self, node: cst.Lambda) -> n.Expr:
        body: list[n.Stmt] = [n.Return(self.line, self.expr(node.body))]
        parameters = self.parameters(node.params)
        names = "<lambda>", self.qualified("<lambda>")
        return n.Lambda(n.FunctionDef(self.line, *names, [], lambda: parameters, lambda: body))


def operator(node: cst.CSTNode) -> str:
    return OPERATORS[type(node).__name__.removesuffix("Assign")]


_LOWER: dict[type, Callable[[ExpressionLowering, Any], n.Expr]] = {
    cst.Name: ExpressionLowering.name,
    cst.Integer: ExpressionLowering.integer,
    cst.Float: ExpressionLowering.real,
    cst.SimpleString: ExpressionLowering.string,
    cst.ConcatenatedString: ExpressionLowering.adjacent,
    cst.FormattedString: ExpressionLowering.formatted,
    cst.Attribute: ExpressionLowering.attribute,
    cst.Subscript: ExpressionLowering.subscript,
    cst.Index: ExpressionLowering.index,
    cst.Slice: ExpressionLowering.slice,
    cst.Call: ExpressionLowering.call,
    cst.BinaryOperation: ExpressionLowering.binary,
    cst.BooleanOperation: ExpressionLowering.logical,
    cst.UnaryOperation: ExpressionLowering.unary,
    cst.Comparison: ExpressionLowering.comparison,
    cst.IfExp: ExpressionLowering.conditional,
    cst.List: ExpressionLowering.collection,
    cst.Tuple: ExpressionLowering.collection,
    cst.Set: ExpressionLowering.collection,
    cst.StarredElement: ExpressionLowering.starred,
    cst.Dict: ExpressionLowering.mapping,
    cst.ListComp: ExpressionLowering.comprehension,
    cst.SetComp: ExpressionLowering.comprehension,
    cst.DictComp: ExpressionLowering.comprehension,
    cst.GeneratorExp: ExpressionLowering.comprehension,
    cst.NamedExpr: ExpressionLowering.walrus,
    cst.Await: ExpressionLowering.awaited,
    cst.Yield: ExpressionLowering.yielded,
    cst.Lambda: ExpressionLowering.anonymous,
}
