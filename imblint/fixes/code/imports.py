"""Make a library's name available, the way that the file imports others."""

from __future__ import annotations

import ast

from imblint.core.findings import Edit
from imblint.fixes.code.edits import add_item, add_line
from imblint.fixes.code.tree import Code, expect, remembered, require
from imblint.fixes.code.variables import dominates


def imported(
    code: Code, module: str, name: str, place: ast.AST, alias: str | None = None
) -> tuple[str, list[Edit]]:
    """How to spell `module.name` at `place`, and the edits that import it.

    `alias` is used where the name means something else in the file.
    """
    imports = [statement for statement in _imports(code) if dominates(code, statement, place)]
    same = [s for s in imports if isinstance(s, ast.ImportFrom) and s.module == module]
    for statement in same:
        for item in statement.names:
            if item.name == name and _means_only(code, item.asname or name, module, statement):
                return item.asname or name, []
    require(imports and not code.is_marimo)
    related = [s for s in imports if _library(s) == module.partition(".")[0]]
    anchor = (same or related or imports)[-1]
    spelling = name if _means_only(code, name, module, anchor) else expect(alias, str)
    require(spelling == name or code.is_free(spelling))
    text = name if spelling == name else f"{name} as {spelling}"
    if same and anchor.names[-1].name != "*":
        return spelling, [add_item(code, anchor, anchor.names[-1], text)]
    return spelling, [add_line(code, anchor, f"from {module} import {text}")]


@remembered
def _imports(code: Code) -> list[ast.Import | ast.ImportFrom]:
    found = (node for node in code.parent if isinstance(node, ast.Import | ast.ImportFrom))
    return sorted(found, key=code.start)


@remembered
def _means_only(code: Code, name: str, module: str, since: ast.stmt) -> bool:
    """Whether nothing but an import from `module` gives the name a value, from `since` on."""
    bindings = [
        node
        for node in code.mentions[name]
        if not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    ]
    stars = [star for star in code.mentions["*"] if code.start(star) > code.start(since)]
    if any(getattr(code.parent[node], "module", None) != module for node in bindings + stars):
        return False
    return bool(bindings) or code.is_free(name)


def _library(statement: ast.Import | ast.ImportFrom) -> str:
    path = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
    return (path or "").partition(".")[0]
