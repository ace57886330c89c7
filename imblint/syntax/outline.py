"""Choose what libcst gets to see. Its time goes by the node, and most nodes are never needed."""

from __future__ import annotations

import re
import warnings
from symtable import symtable

from imblint.core.record import record
from imblint.syntax.lines import Block

_DEF = re.compile(r"(?:async +)?def +(\w+)")
_IGNORED = re.compile(r"""(raise\b(?! SystemExit))|assert\b|r?['"]{3}""")
_DOCSTRING = re.compile(r'r?"""(?:[^"]++|"(?!""))*+"""' + r"|r?'''(?:[^']++|'(?!''))*+'''")
_LONG_HEADER = 60
"""Characters from which parameters are worth a parse of their own."""


@record
class Outline:
    code: str
    lines: list[int]
    """The logical line that each of its own stands for, counted from the first."""
    bodies: dict[int, int]
    """For the header of each function whose body is left out, how many lines that has."""
    headers: set[int]
    """The headers whose parameters are left out."""


def can_outline(code: str) -> bool:
    """Whether there are bodies to leave out, and no syntax error would go with them.

    Python's own parser is the judge, at a sixth of the cost; a symbol table is its cheapest result.
    """
    if "def " not in code or "\f" in code or re.search(r"\n[ \t]*\\\n", f"\n{code}"):
        return False  # A form feed or a lone backslash hides a line's indentation.
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable(code, "<code>", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def outline(block: Block, first: int, count: int, *, with_bodies: bool) -> Outline:
    """These logical lines, without comments, docstrings and what the lowering would drop."""
    code, extents = block.cell.code, block.logical_lines[first : first + count]
    indents = [*block.indents[first : first + count], -1]
    made, texts = Outline("", [], {}, set()), []
    index = 0
    while index < count:
        text, indent = code[slice(*extents[index])], indents[index]
        line, index = index, index + 1
        if ignored := _IGNORED.match(text):
            if indents[index] == indent and _DOCSTRING.fullmatch(text):
                continue
            if ignored[0].isalpha() and ";" not in text:
                text = ignored[1] or "pass"
        elif not with_bodies and indents[index] > indent and (header := _DEF.match(text)):
            end = index
            while indents[end] > indent:
                end += 1
            # Only the lowering can tell whose `yield` it is.
            if code.find("yield", extents[index][0], extents[end - 1][1]) < 0:
                made.bodies[line], index = end - index, end
                if len(text) > _LONG_HEADER and text[header.end()] == "(":
                    made.headers.add(line)
                    text = f"{header[0]}():"
                text += "pass"
        made.lines.append(line)
        texts.append(" " * (indent - indents[0]) + text)
    made.code = "\n".join([*texts, ""])
    return made
