"""What other files take from this one by importing it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from pathlib import Path

from imblint.fixes.code.tree import Code, remembered, require
from imblint.fixes.code.variables import is_global
from imblint.fixes.plans.case import Case
from imblint.sources.source import Source
from imblint.sources.workspace import Workspace

_IMPORTING = r"(?m)(?:^[ \t]*(?:from|import)\b|%run\b|import_module|run_path|run_module|exec\b)"


def require_unimported(case: Case, *variables: ast.Name) -> None:
    """The fix removes these, or gives them another value."""
    shared = [variable.id for variable in variables if is_global(case.code, variable)]
    # What `%run` runs may read any of a notebook's variables.
    require(not (shared and case.code.uses_any("%run")))
    require(not any(is_imported(case, name) for name in shared))


def require_no_other_caller(case: Case) -> None:
    """Another file may give a function other data or models than this run did."""
    code, site = case.code, case.mistake.site
    for step in (site, *map(site.caller, range(len(site.calls)))):
        if call := step and code.find_call(step):
            outermost = [call, *code.ancestors(call)][-2]
            if isinstance(outermost, ast.ClassDef) or (
                isinstance(outermost, ast.FunctionDef) and ast.unparse(outermost.args)
            ):
                require(not is_imported(case, outermost.name))


def is_imported(case: Case, name: str) -> bool:
    words = imported_words(case.code, case.workspace)
    return name in words or "*" in words


def imports(text: str, module: Code | Source) -> bool:
    return bool(re.search(importing(module.path), text))


def importing(module: Path) -> str:
    """A pattern for code that may import or run the module."""
    name = re.escape(_module_name(module))
    return rf"{_IMPORTING}[^\n(]*(?:\([^()]*)?(?<!\w){name}(?!\w)"


def readable(workspace: Workspace, paths: Iterable[Path]) -> list[Source]:
    return list(filter(None, map(workspace.source, paths)))


def text_of(source: Source) -> str:
    return "\n".join(cell.text for cell in source.cells)


@remembered
def imported_words(code: Code, workspace: Workspace) -> set[str]:
    """Every word of the importers. `*` if one hands on all the names, to files that we miss."""
    name, words = re.escape(_module_name(code.path)), set()
    paths = workspace.paths_matching(code.path, name, importing(code.path))
    for text in map(text_of, readable(workspace, paths)):
        words.update(re.findall(r"\w+", text))
        if re.search(rf"\b{name}\s+import\s+\*", text):
            words.add("*")
    return words


def _module_name(module: Path) -> str:
    return module.parent.name if module.stem == "__init__" else module.stem
