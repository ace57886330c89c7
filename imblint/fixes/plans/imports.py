"""Make a library's name available, the way that the file imports others."""

from __future__ import annotations

import ast

from imblint.core.findings import Edit
from imblint.fixes.plans.code import Code, expect, require
from imblint.fixes.plans.edits import add_item, add_line
from imblint.fixes.plans.variables import dominates


def imported(
    code: Code, module: str, name: str, place: ast.AST, alias: str | None = None
) -> tuple[str, list[Edit]]:
    """How to spell `module.name` at `place`, and the edits that import it.

    `alias` is used where the name means something else in the file.
    """
    imports = [
        statement
        for outer in reversed([*code.ancestors(place)])
        if isinstance(body := getattr(outer, "body", None), list)
        for statement in body
        if isinstance(statement, ast.Import | ast.ImportFrom) and dominates(code, statement, place)
    ]
    same = [s for s in imports if isinstance(s, ast.ImportFrom) and s.module == module]
    for item in (item for statement in same for item in statement.names if item.name == name):
        if _means_only(code, item.asname or name, module):
            return item.asname or name, []
    spelling = name if _means_only(code, name, module) else expect(alias, str)
    require(imports and not code.is_marimo and _means_only(code, spelling, module))
    text = name if spelling == name else f"{name} as {spelling}"
    if same and same[-1].names[-1].name != "*":
        return spelling, [add_item(code, same[-1], same[-1].names[-1], text)]
    related = [s for s in imports if _library(s) == module.partition(".")[0]]
    return spelling, [add_line(code, (related or imports)[-1], f"from {module} import {text}")]


def _means_only(code: Code, name: str, module: str) -> bool:
    """Whether the name is unused, or is bound by nothing but imports from `module`."""
    bindings = [
        node
        for node in code.mentions[name]
        if not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    ]
    from_module = (getattr(code.parent[node], "module", None) == module for node in bindings)
    return code.is_free(name) or (bool(bindings) and all(from_module))


def _library(statement: ast.Import | ast.ImportFrom) -> str:
    path = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
    return (path or "").partition(".")[0]
