"""Edits that keep the layout and the comments around them."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

from imblint.core.findings import Edit
from imblint.fixes.code.calls import keywords
from imblint.fixes.code.tree import Code, require

_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant)


def splice(code: Code, near: ast.AST, start: int, end: int, text: str) -> Edit:
    return Edit(code.block[near].span(start, end), text)


def replace(code: Code, node: ast.AST, text: str) -> Edit:
    _require_placed(code, node)
    return splice(code, node, *code.offsets(node), text)


def rename(code: Code, node: ast.Attribute, name: str) -> Edit:
    end = code.offsets(node)[1]
    return splice(code, node, end - len(node.attr), end, name)


def append(code: Code, node: ast.AST, text: str) -> Edit:
    end = code.offsets(node)[1]
    return splice(code, node, end, end, text)


def exchange(code: Code, one: ast.AST, other: ast.AST) -> tuple[Edit, Edit]:
    return replace(code, one, code.text(other)), replace(code, other, code.text(one))


def operand(code: Code, node: ast.AST) -> str:
    """The node's text, safe beside any operator."""
    text = code.text(node)
    return text if isinstance(node, _ATOMS) and "\n" not in text else f"({text})"


def set_keyword(code: Code, call: ast.Call, name: str, value: str) -> Edit:
    if existing := keywords(call).get(name):
        return replace(code, existing.value, value)
    spaced = call.keywords and re.match(r"\w+ = ", code.text(call.keywords[-1]))
    text = f"{name} = {value}" if spaced else f"{name}={value}"
    if items := [*call.args, *call.keywords]:
        return add_item(code, call, items[-1], text)
    end = code.offsets(call)[1] - 1
    return splice(code, call, end, end, text)


def add_item(code: Code, listing: ast.AST, last: ast.AST, text: str) -> Edit:
    """Add an argument or an imported name; on a line of its own if the last has one."""
    source, (start, end) = code.source(last), code.offsets(last)
    tail = source[end : code.offsets(listing)[1]]
    require(re.sub(r"#.*", "", tail).count(")") <= 1)
    indent = _before(source, start)
    if indent.strip() or source[: start - len(indent)].endswith("\\\n"):
        return append(code, last, f", {text}")
    rest, newline, _ = tail.partition("\n")
    if not newline:
        return append(code, last, f",\n{indent}{text}")
    has_comma = rest.lstrip().startswith(",")
    new = f"{rest}\n{indent}{text}," if has_comma else f",{rest}\n{indent}{text}"
    return splice(code, last, end, end + len(rest), new)


def remove_keyword(code: Code, call: ast.Call, keyword: ast.keyword) -> Edit:
    source, (start, end) = code.source(call), code.offsets(keyword)
    require("#" not in code.text(keyword))
    rest = source[end : _line_end(source, end)]
    indent = _before(source, start)
    if not indent.strip() and rest.strip() in ("", ","):
        return splice(code, call, start - len(indent), end + len(rest) + 1, "")
    if comma := re.match(r" *, *", rest):
        return splice(code, call, start, end + comma.end(), "")
    previous = source.rfind(",", 0, start)
    require(not source[previous + 1 : start].strip() and "#" not in _before(source, previous))
    return splice(code, call, previous, end, "")


def lines_of(code: Code, statement: ast.stmt) -> tuple[int, int]:
    """From the statement's indentation to the end of its comment. It must be alone there."""
    source, (start, end) = code.source(statement), code.offsets(statement)
    indent, stop = _before(source, start), _line_end(source, end)
    require(not indent.strip() and source[end:stop].strip(" \t;")[:1] in ("", "#"))
    written = code.block[statement].cell.text
    require(written == source or source[start - len(indent) : stop] in written)
    return start - len(indent), stop


def add_line(code: Code, after: ast.stmt, text: str) -> Edit:
    start, end = lines_of(code, after)
    indent = code.source(after)[start : code.offsets(after)[0]]
    return splice(code, after, end, end, f"\n{indent}{text}")


def remove(code: Code, statement: ast.stmt) -> Edit:
    """Delete a statement. A comment at its end stays."""
    source, (start, stop) = code.source(statement), lines_of(code, statement)
    first, end = code.offsets(statement)
    require(len(code.body(statement)) > 1 and "#" not in code.text(statement))
    if "#" in source[end:stop]:
        return splice(code, statement, first, source.index("#", end), "")
    return _delete_lines(code, statement, start, stop)


def move(
    code: Code, statements: list[ast.stmt], after: ast.stmt, changes: Mapping[ast.AST, str]
) -> list[Edit]:
    """Move statements of one body, with their comments, and with `changes` to their nodes."""
    gaps: list[tuple[ast.stmt, int, int]] = []
    moved = ""
    for statement in statements:
        source, (start, stop) = code.source(statement), lines_of(code, statement)
        earlier = code.previous(statement)
        same_cell = earlier and code.block[earlier] is code.block[statement]
        floor = code.offsets(earlier)[1] if same_cell else 0
        # `# %%` and `#!` lines are not remarks on the statement.
        while start and re.match(r"\s*#(?! ?%|!| In\[)", above := _before(source, start - 1)):
            if start - 1 - len(above) < floor:
                break
            start -= len(above) + 1
        text = source[start:stop]
        inside = [node for node in changes if code.statement(node) is statement]
        for node in sorted(inside, key=code.start, reverse=True):
            _require_placed(code, node)
            first, last = (offset - start for offset in code.offsets(node))
            text = text[:first] + changes[node] + text[last:]
        if gaps and code.source(gaps[-1][0]) is source and gaps[-1][2] + 1 == start:
            start = gaps.pop()[1]
        gaps.append((statement, start, stop))
        moved += f"\n{text}"
    end = lines_of(code, after)[1]
    return [*(_delete_lines(code, *gap) for gap in gaps), splice(code, after, end, end, moved)]


def _require_placed(code: Code, node: ast.AST) -> None:
    # Before 3.12, Python misplaces the fields of an f-string that has several lines.
    require(not isinstance(node, ast.Name) or code.text(node) == node.id)


def _delete_lines(code: Code, statement: ast.stmt, start: int, stop: int) -> Edit:
    source = code.source(statement)
    # IPython refuses a cell magic with nothing under it.
    require(not code.block[statement].cell.text.lstrip().startswith("%%"))
    if stop == len(source):
        return splice(code, statement, max(start - 1, 0), stop, "")
    return splice(code, statement, start, stop + 1, "")


def _before(source: str, offset: int) -> str:
    return source[source.rfind("\n", 0, offset) + 1 : offset]


def _line_end(source: str, offset: int) -> int:
    end = source.find("\n", offset)
    return len(source) if end < 0 else end
