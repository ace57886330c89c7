"""The linter's suppression comments, which silence `watch()` too."""

from __future__ import annotations

import ast
import linecache
from dataclasses import replace
from pathlib import Path

from imblint.core.findings import Finding


def is_suppressed(finding: Finding) -> bool:
    span = finding.span
    text = "".join(linecache.getlines(span.path))
    if "imblint" not in text and "IMB" not in text:
        return False
    from imblint.project.suppressions import Suppressions
    from imblint.sources.source import Cell, Source

    try:
        nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError:  # The file was edited after it was loaded.
        return False
    for node in nodes:
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            last = node.end_lineno or node.lineno
            if node.lineno <= span.line <= last:
                finding = replace(finding, statement=replace(span, line=node.lineno, end_line=last))
    return Suppressions(Source(Path(span.path), (Cell(None, text, text),))).silence(finding)
