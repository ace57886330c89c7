"""Text for a terminal or a CI log: colour, width, and keeping users' text inert."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from imblint.core.findings import Span

_STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "gap": "1;35",
    "good": "1;32",
    "margin": "1;34",
    "strong": "1",
    "faint": "2",
    "added": "32",
    "removed": "31",
    "code": "36",
}

# CI runners obey `::name::` at the start of a line, and `##[name]` or `##vso[` anywhere in it.
_CI_COMMAND = re.compile(r"^\s*:(?=:.*::)|##(?:vso)?\[")
_JOINERS = "\u200c\u200d"


class Terminal(NamedTuple):
    color: bool = False
    width: int | None = None
    """None if the text goes to a file or a pipe, where sentences are not wrapped."""

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.color and text else text

    def wrap(self, text: str, indent: int = 0) -> list[str]:
        """The lines of a sentence that starts `indent` columns in."""
        if self.width is None or indent + len(text) <= self.width:
            return [text]
        from textwrap import wrap

        room = max(self.width - indent, 20)
        lines = wrap(text, room, break_long_words=False, break_on_hyphens=False)
        return [printable(line) for line in lines]


def printable(line: str) -> str:
    """Spell out what a terminal or a CI runner would act on instead of showing."""
    if not line.isprintable():
        line = "".join(map(_shown, line))
    return _CI_COMMAND.sub(lambda command: f"{command[0][:-1]}\\x{ord(command[0][-1]):x}", line)


def _shown(character: str) -> str:
    if character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs":
        return character
    return character.encode("unicode_escape").decode()


def columns(text: str) -> int:
    """How wide a terminal draws the text."""
    return len(text) if text.isascii() else sum(map(_character_columns, text))


def _character_columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def place(span: Span) -> str:
    """`train.py:14:9` or `nb.ipynb:cell 4:2:7`, not yet made printable."""
    cell = "" if span.cell is None else f"cell {span.cell}:"
    return f"{span.path}:{cell}{span.line}:{span.column}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
