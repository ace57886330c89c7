"""A file's imports, picked out of its bytes without parsing it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from imblint.sources.exports import has_code_in_comments

_IMPORT = re.compile(rb"import\b[ \t]*(\([^()]{0,5000}|(?:[^\n#;\\]+|\\\n)*+)")
_HEAD = re.compile(rb"(?:^|[;:]|%time)[ \t]*(?:from[ \t]*([\w.\x80-\xff]+)(?:[ \t]|\\\n)*)?\Z")
_NAME = re.compile(rb"(?:^|[,(]|\n)[ \t]*([\w.\x80-\xff]+)")
_COMMENT_MARK = re.compile(rb"[ \t]*#(?: MAGIC)?")
_TRIPLE_QUOTE = re.compile(rb"\"\"\"|'''")
_AFTER_FROM = re.compile(rb"from[ \t]++(\w++)")
_AFTER_IMPORT = re.compile(rb"import[ \t]++([\w., \t]++)")
_LONGEST_HEAD = 160
_LAST_PATH_PART = rb"""["'/\\ ]([\w.-]++)[/\\]*+(?=["'\n])"""


def imports_in(data: bytes) -> list[str]:
    """`import a.b` gives "a.b", and `from ..a import b, c` gives "..a b c".

    One in a string does not count. One in a comment does only in a notebook export.
    """
    found: list[bytes] = []
    is_export = cache(lambda: has_code_in_comments(data))
    in_docstring = _docstring_test(data)
    for match in _IMPORT.finditer(data):
        start = match.start()
        before = data[max(start - _LONGEST_HEAD, 0) : start].replace(b"\\\n", b" ")
        line = before.rpartition(b"\n")[2]
        if b"#" in line and (mark := _COMMENT_MARK.match(line)) and is_export():
            line = line[mark.end() :]
        head = _HEAD.search(line)
        if head and not any(mark in line for mark in b"#'\"") and not in_docstring(start):
            names = _NAME.findall(match[1])
            found += [b" ".join([head[1], *names])] if head[1] else names
    return [statement.decode(errors="replace") for statement in dict.fromkeys(found)]


def _docstring_test(data: bytes) -> Callable[[int], bool]:
    """Whether a position is inside triple quotes. Ask in rising order."""
    end = 0
    first = _TRIPLE_QUOTE.search(data)
    opening = first.start() if first else -1

    def is_inside(position: int) -> bool:
        nonlocal opening, end
        while 0 <= opening < position and end <= position:
            line = data[data.rfind(b"\n", 0, opening) + 1 : opening]
            is_real = b"#" not in line and not (line.count(b'"') + line.count(b"'")) % 2
            closing = data.find(data[opening : opening + 3], opening + 3) if is_real else -1
            end = max(closing, opening) + 3
            following = _TRIPLE_QUOTE.search(data, end)
            opening = following.start() if following else -1
        return position < end

    return is_inside


def may_import(data: bytes, libraries: frozenset[bytes]) -> bool:
    """A test that is many times quicker than `imports_in`, and errs towards yes."""
    if not libraries.isdisjoint(_AFTER_FROM.findall(data)):
        return True
    listed = b" ".join(_AFTER_IMPORT.findall(data))
    return not libraries.isdisjoint(listed.replace(b",", b" ").replace(b".", b" ").split())


def top_name(statement: str) -> str:
    """The first part of the module that an item of `imports_in` names; empty if relative."""
    return statement.partition(" ")[0].partition(".")[0]


def search_path_hints(data: bytes, is_notebook: bool) -> list[str]:
    """If the code changes where Python looks for modules, the folder names that it spells."""
    # A kernel imports from its working directory, and a script from its own folder.
    edits = (b"sys.path", b"chdir(", b"%cd ") if is_notebook else (b"sys.path",)
    if not any(edit in data for edit in edits):
        return []
    return sorted({name.decode() for name in re.findall(_LAST_PATH_PART, data)})
