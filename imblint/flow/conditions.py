"""Branch conditions, kept so that exclusive branches never combine."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import filterfalse, product
from typing import NamedTuple

TRUTHY = object()
"""The key of a plain truth test. Others are a value that the subject equals, or a tuple of them."""
FALLBACK = object()
"""The key of an `except` block, or of a failed probe such as `hasattr`."""
COMPOUND = object()
"""The key of a test such as `a and b`, which tells its two ways apart."""


class Spelling(NamedTuple):
    """The key of a test such as `name.startswith("auc")`, which is settled once `name` is."""

    method: str
    word: str

    def rules_out(self, holds: bool, other: Assumption) -> bool:
        names = other.key if type(other.key) is tuple else (other.key,)
        return other.holds and all(
            isinstance(name, str) and getattr(name, self.method)(self.word) != holds
            for name in names
        )


class Assumption(NamedTuple):
    subject: object
    key: object
    holds: bool
    by_default: bool | None = None
    """Whether it is so when every flag has its default."""

    is_flag: bool = False
    """It tests a setting, rather than the data or whether something failed."""

    def negated(self) -> Assumption:
        by_default = None if self.by_default is None else not self.by_default
        return Assumption(self.subject, self.key, not self.holds, by_default, self.is_flag)

    def contradicts(self, other: Assumption) -> bool:
        if self.subject is not other.subject:
            return False
        if self.key == other.key:
            return self.holds != other.holds
        if TRUTHY in (self.key, other.key):
            return False
        if type(self.key) is Spelling:
            return self.key.rules_out(self.holds, other)
        if type(other.key) is Spelling:
            return other.key.rules_out(other.holds, self)
        if type(self.key) is not tuple and type(other.key) is not tuple:
            return self.holds and other.holds
        mine, theirs = (set(k) if type(k) is tuple else {k} for k in (self.key, other.key))
        if self.holds and other.holds:
            return mine.isdisjoint(theirs)
        return mine <= theirs if self.holds else other.holds and theirs <= mine


Condition = tuple[Assumption, ...]


def compatible(first: Condition, second: Condition) -> bool:
    for one in first:
        subject = one.subject
        for other in second:
            if other.subject is subject and one is not other and one.contradicts(other):
                return False
    return True


class Known:
    """A long condition that many short ones are held against, each in time of its own length."""

    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self._about: dict[int, list[Assumption]] = {}
        for assumption in condition:
            self._about.setdefault(id(assumption.subject), []).append(assumption)

    def allows(self, condition: Condition) -> bool:
        about = self._about
        for one in condition:
            for other in about.get(id(one.subject), ()):
                if one is not other and one.contradicts(other):
                    return False
        return True


def both(first: Condition, second: Condition) -> Condition:
    if not first or not second:
        return first or second
    return first + tuple(filterfalse(first.__contains__, second))


def common(first: Condition, second: Condition) -> Condition:
    """What is known when one of the two holds."""
    return tuple(filter(second.__contains__, first))


def needed_by_both(first: Condition, second: Condition) -> Condition:
    """As `common`, but `self.args.loss == "focal"` in two classes is one switch."""

    def spelling(test: Assumption) -> object:
        name = getattr(test.subject, "key", None)
        return (name, test.key, test.holds) if test.is_flag and isinstance(name, str) else test

    others = list(map(spelling, second))
    return tuple(test for test in first if spelling(test) in others)


def one_of(first: Condition, second: Condition) -> Condition:
    """As `common`, but `mode == "a"` or `mode == "b"` still says something of `mode`."""
    known = common(first, second)
    if len(known) in (len(first), len(second)):
        return known
    for one, other in product(_choices(first, known), _choices(second, known)):
        if one.subject is other.subject:
            keys = (k for a in (one, other) for k in (a.key if type(a.key) is tuple else [a.key]))
            usual = one.by_default or other.by_default
            known += (one._replace(key=tuple(dict.fromkeys(keys)), by_default=usual),)
    if by_default(first) is by_default(second) is False and by_default(known) is not False:
        known += (Assumption(object(), COMPOUND, True, False, True),)  # some flag must be set
    return known


def _choices(condition: Condition, known: Condition) -> list[Assumption]:
    made = (a for a in condition if a.is_flag and a.holds and type(a.key) in (str, tuple))
    return [choice for choice in made if choice not in known]


def by_default(condition: Condition) -> bool | None:
    answers = {assumption.by_default for assumption in condition}
    if False in answers:
        return False
    return None if None in answers else True


def changed_settings(conditions: Iterable[Condition]) -> int:
    """How far from the usual run they all hold."""
    return len({one for condition in conditions for one in condition if one.by_default is False})


def combine(first: Condition, second: Condition) -> bool:
    """Whether a real run has both: independent flags count only if their defaults agree."""
    if not compatible(first, second):
        return False
    only_first = tuple(a for a in first if a.is_flag and a not in second)
    only_second = tuple(a for a in second if a.is_flag and a not in first)
    return not only_first or not only_second or by_default(only_first + only_second) is True


def is_fallback(condition: Condition, after_try: bool = False) -> bool:
    """With `after_try`, so is the code that follows a `try` whose body returns."""
    return any(a.key is FALLBACK and a.holds and (after_try or not a.by_default) for a in condition)
