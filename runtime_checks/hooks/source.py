"""The user's source at a finding: its statement, its comments and its own names for things."""

from __future__ import annotations

import ast
import linecache
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from imblint.core.findings import Finding, Span

_LONGEST_QUOTE = 40


def column_at(path: str, line: int, offset: int | None) -> int:
    """Code objects and `ast` count bytes from 0; findings count characters from 1."""
    before = linecache.getline(path, line).encode(errors="replace")[: offset or 0]
    return len(before.decode(errors="ignore")) + 1


def span_of(path: str, node: ast.expr | ast.stmt) -> Span:
    last = node.end_lineno or node.lineno
    start = column_at(path, node.lineno, node.col_offset)
    return Span(path, None, node.lineno, start, last, column_at(path, last, node.end_col_offset))


def nodes_around(site: Span) -> list[ast.AST]:
    """The module, the statements and the expressions that hold `site`, outermost first."""

    def holds(node: ast.AST) -> bool:
        if not isinstance(node, ast.expr | ast.stmt):
            return any(map(holds, ast.iter_child_nodes(node)))
        span = span_of(site.path, node)
        starts_before = (span.line, span.column) <= (site.line, site.column)
        return starts_before and (site.end_line, site.end_column) <= (
            span.end_line,
            span.end_column,
        )

    path: list[ast.AST] = [_parse("".join(linecache.getlines(site.path)))]
    while inner := next(filter(holds, ast.iter_child_nodes(path[-1])), None):
        path.append(inner)
    return path


def argument_at(site: Span, position: int, *keywords: str) -> ast.expr | None:
    """What the call at `site` is given at a position, or under one of these keywords."""
    call = nodes_around(site)[-1]
    if not isinstance(call, ast.Call) or any(isinstance(a, ast.Starred) for a in call.args):
        return None
    if position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg in keywords), None)


@lru_cache(maxsize=256)
def quoted_argument(site: Span, function: str, position: int) -> str | None:
    """`df["fraud"]` for position 1 of `train_test_split(X, df["fraud"])`."""
    call, argument = nodes_around(site)[-1], argument_at(site, position)
    if argument and isinstance(call, ast.Call) and ast.unparse(call.func).endswith(function):
        text = ast.unparse(argument)
        return text if len(text) <= _LONGEST_QUOTE else None
    return None


def statement_at(site: Span) -> Span | None:
    """The statement around `site`; of `for x in rows:` and the like, only the header."""
    statement = next((n for n in reversed(nodes_around(site)) if isinstance(n, ast.stmt)), None)
    if statement is None:
        return None
    span = span_of(site.path, statement)
    if not hasattr(statement, "body"):
        return span
    return replace(span, end_line=site.end_line, end_column=site.end_column)


def is_suppressed(finding: Finding) -> bool:
    """The linter's comments silence `watch()` too."""
    text = "".join(linecache.getlines(finding.path))
    if "imblint" not in text and "IMB" not in text:
        return False
    from imblint.project.suppressions import Suppressions
    from imblint.sources.source import Cell, Source

    return Suppressions(Source(Path(finding.path), (Cell(None, text, text),))).silence(finding)


def imported_packages(path: str) -> set[str]:
    """The top-level packages that a file imports, anywhere in it."""
    names = []
    for node in ast.walk(_parse("".join(linecache.getlines(path)))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


@lru_cache(maxsize=4)
def _parse(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:  # The file was edited after it was loaded.
        return ast.Module([], [])
