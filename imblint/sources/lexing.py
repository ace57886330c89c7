"""Just enough of Python's lexical rules to tell code from strings and comments.

`tokenize` stops at the first error and knows only the running Python's syntax. These patterns
take any text, in linear time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache


def _quoted(quote: str, *, has_fields: bool) -> str:
    """A string that may lack its end. Since Python 3.12 a field can hold the string's own quote."""
    q = quote[0]
    line_end = r"\n" if len(quote) == 1 else ""
    parts = [rf"[^{q}\\{{{line_end}]++", r"\\[^{]", r"\\"]
    if has_fields:
        parts += [r"\{\{", r"\{[^{}]*+\}"]
    parts.append(r"\{")
    if len(quote) == 3:
        parts.append(f"{q}(?!{q}{q})")
    return f"{quote}(?:{'|'.join(parts)})*+(?:{quote})?"


_QUOTES = ('"""', "'''", '"', "'")
_AFTER_FORMAT_PREFIX = r"(?i:(?<=\b[ft])|(?<=\br[ft])|(?<=\b[ft]r))"
_FORMATTED = "|".join(_quoted(quote, has_fields=True) for quote in _QUOTES)
_PLAIN = "|".join(_quoted(quote, has_fields=False) for quote in _QUOTES)
STRING = rf"""(?=["'])(?:{_AFTER_FORMAT_PREFIX}(?:{_FORMATTED})|{_PLAIN})"""
_OUTSIDE_FIELDS = r"^[^{]+|\}[^{}]*+(?!\})"
_BRACKETS = bytes.maketrans(b"[{]}", b"(())")
_NO_PUNCTUATION = dict.fromkeys(b"!$%&()*+,-./:;<=>?@[\\]^`{|}~'\"#", " ")


@cache
def _token() -> re.Pattern[str]:
    return re.compile(rf"{STRING}|#[^\n]*|\\\n|\w+|\S|\n")


def tokens(code: str, start: int = 0) -> Iterator[re.Match[str]]:
    """Strings, comments, words, line ends and single other characters."""
    return _token().finditer(code, start)


def _pieces(code: str) -> list[tuple[str, str, str, str]]:
    """Each run of bare code, and the formatted string, plain string or comment that ends it."""
    prose = rf"{_AFTER_FORMAT_PREFIX}({_FORMATTED})|({_PLAIN})|(#[^\n]*)"
    return re.findall(rf"""([^"'#]*+)(?:{prose}|\Z)""", code)


def without_prose(code: str) -> str:
    """The code without its comments and plain strings. A formatted string holds code, so stays."""
    return " ".join([bare + formatted for bare, formatted, _, _ in _pieces(code)])


def words(code: str) -> frozenset[str]:
    """The names, keywords and numbers in the code, and in the fields of its formatted strings."""
    bare = [
        f"{bare} {re.sub(_OUTSIDE_FIELDS, ' ', formatted)}" if formatted else bare
        for bare, formatted, _, _ in _pieces(code)
    ]
    return frozenset(" ".join(bare).translate(_NO_PUNCTUATION).split())


@lru_cache(1)  # The check of limits comes just before the parse.
def logical_lines(code: str) -> list[tuple[int, int]]:
    """The offsets of each logical line, without indentation and trailing comment."""
    blanked = [
        bare + '"' * len(formatted or plain) + " " * len(comment)
        for bare, formatted, plain, comment in _pieces(code)
    ]
    found = []
    start = end = offset = depth = 0
    is_open = False
    for line in "".join(blanked).encode("ascii", "replace").translate(_BRACKETS).split(b"\n"):
        if text := line.strip(b" \t\f\\"):
            first = offset + line.index(text)
            if not is_open:
                start, depth, is_open = first, 0, True
            end = first + len(text)
            depth += text.count(b"(") - text.count(b")")
        if is_open and depth <= 0 and not line.endswith(b"\\"):
            found.append((start, end))
            is_open = False
        offset += len(line) + 1
    return [*found, (start, end)] if is_open else found


def statement_end(code: str, start: int) -> int:
    """Where the logical line that begins at `start` ends, before its line end."""
    depth = 0
    for token in tokens(code, start):
        text = token[0]
        if text in "([{":
            depth += 1
        elif text in ")]}":
            depth -= 1
        elif text == "\n" and depth <= 0:
            return token.start()
    return len(code)


def is_code(line: str) -> bool:
    """Whether a line is more than white space or a comment."""
    return line.lstrip()[:1] not in ("", "#")


def parses(code: str | bytes) -> bool:
    """Whether the running Python accepts the code."""
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
