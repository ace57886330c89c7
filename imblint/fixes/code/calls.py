"""Read a call's arguments."""

from __future__ import annotations

import ast

from imblint.fixes.code.tree import expect, require

_WITHOUT_EFFECT = {
    "array", "asarray", "astype", "drop", "flatten", "float", "long", "ravel", "reshape",
    "squeeze", "to_numpy", "toarray", "tolist", "transform", "unsqueeze", "view",
}  # fmt: skip


def name_of(node: ast.AST) -> str:
    """The last name of `a.b.c` or of a call of it."""
    named = node.func if isinstance(node, ast.Call) else node
    return named.attr if isinstance(named, ast.Attribute) else getattr(named, "id", "")


def receiver(call: ast.Call) -> ast.expr:
    return expect(call.func, ast.Attribute).value


def keywords(call: ast.Call) -> dict[str, ast.keyword]:
    """With `*` or `**` in a call, nobody can tell which arguments it has."""
    require(not any(isinstance(value, ast.Starred) for value in call.args))
    return {expect(keyword.arg, str): keyword for keyword in call.keywords}


def optional_argument(call: ast.Call, position: int | None, *names: str) -> ast.expr | None:
    given = keywords(call)
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given[name].value for name in names if name in given), None)


def argument(call: ast.Call, position: int | None, *names: str) -> ast.expr:
    return expect(optional_argument(call, position, *names), ast.expr)


def truth_and_guess(metric: ast.Call) -> tuple[ast.expr, ast.expr]:
    return argument(metric, 0, "y_true"), argument(metric, 1, "y_pred", "y_score", "probas_pred")


def constant(node: ast.AST | None) -> object:
    """A literal's value; `...` for anything else."""
    return node.value if isinstance(node, ast.Constant) else ...


def is_repeatable(node: ast.AST) -> bool:
    """Whether evaluating it once more, or a little later, does no harm."""
    return all(
        name_of(inner) in _WITHOUT_EFFECT
        if isinstance(inner, ast.Call)
        else not isinstance(inner, ast.NamedExpr | ast.Await | ast.Yield)
        for inner in ast.walk(node)
    )
