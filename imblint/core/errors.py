"""The errors that an interface shows as one line."""

from __future__ import annotations

from collections.abc import Iterable


class ImblintError(Exception):
    """A run could not be done. The message is one line that names the cause."""


class UsageError(ImblintError):
    """A path, rule, option or config file is wrong."""


class InternalError(ImblintError):
    """The analysis failed on a file through a fault of its own."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of an error message that offers the nearest valid spelling; empty if none is near."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.6)
    return f"; did you mean `{by_lower_case[nearest[0]]}`?" if nearest else ""
