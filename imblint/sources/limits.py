"""What is too large to parse. libcst recurses on the native stack, where overflow is fatal."""

from __future__ import annotations

import re

from imblint.sources.lexing import logical_lines, tokens

MAX_CODE_LENGTH = 1_000_000
MAX_DEPTH = 5_000
STACK_BYTES = 128 << 20
"""Several times what libcst needs at `MAX_DEPTH`."""

_OPERATORS = frozenset("+-*/%@&|^~<>.") | {"and", "or", "not", "if", "for", "lambda", "await"}
_OPENING = frozenset("([{")
_CLOSING = frozenset(")]}")
_FIELD = r"\{[^{}]{100,}+"
"""What may be a long expression in a formatted string."""


def first_too_deep(code: str) -> int | None:
    """The line at which the syntax tree may get deeper than `MAX_DEPTH`, if it does."""
    if len(code) <= MAX_DEPTH:
        return None
    room = MAX_DEPTH - code.count("elif")
    long_lines = (code[start:end] for start, end in logical_lines(code) if end - start > room)
    if all(_levels_at_most(line) <= room for line in long_lines):
        return None

    # Each operator, bracket, adjacent string and `elif` adds a level. Items between commas do not
    # add up, but a chain that goes on after a bracket stands on the deepest item inside it.
    chain = below = 0
    deepest_item = lambdas = 0
    enclosing: list[tuple[int, int, int]] = []
    elif_columns: list[int] = []
    for token in tokens(code):
        text = token[0]
        if text == "lambda":  # The commas between its parameters end nothing.
            lambdas += 1
        elif text in _OPERATORS:
            chain += 1
        elif text[0] in "\"'":
            is_formatted = set(code[max(token.start() - 2, 0) : token.start()]) & set("fFtT")
            fields = re.findall(_FIELD, text) if is_formatted else []
            chain += 1 + max(map(_levels_at_most, fields), default=0)
        elif text in _OPENING:
            enclosing.append((chain + 1, below, deepest_item))
            chain = below = deepest_item = 0
        elif text in _CLOSING and enclosing:
            inner = max(deepest_item, chain + below)
            chain, below, deepest_item = enclosing.pop()
            below = max(below, inner)
        elif text == "," or (text in ("\n", ";") and not enclosing):
            deepest_item = max(deepest_item, chain + below)
            chain = below = 0
            lambdas = lambdas if text == "," else 0
        if text in ("if", "elif") and not enclosing:
            _track_elifs(elif_columns, token)
        if chain + below + lambdas + len(enclosing) + len(elif_columns) > MAX_DEPTH:
            return code.count("\n", 0, token.start()) + 1
    return None


def _levels_at_most(code: str) -> int:
    return sum(map(code.count, (*_OPERATORS, *_OPENING, '"', "'")))


def _track_elifs(columns: list[int], word: re.Match[str]) -> None:
    """Keep `columns` at one item for each `elif` that the code after `word` hangs from."""
    before = word.string[max(word.start() - 1000, 0) : word.start()].rpartition("\n")[2]
    if before.strip():
        return
    is_elif = word[0] == "elif"
    while columns and columns[-1] >= len(before) + is_elif:
        columns.pop()
    if is_elif:
        columns.append(len(before))
