"""Findings as a notebook names their places, and when two of them are one mistake."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

from imblint.core.findings import Finding, Severity, Span
from imblint.notebook.history import Cell


class Origin(NamedTuple):
    """The code that a span lies in."""

    holder: Cell | str
    """A cell, whichever of its runs, or a module's path."""
    name: str
    text: str


IN_A_MAGIC = Origin("", "<cell magic>", "")
"""Python cannot say which cell the code under `%%time` came from."""

Line = tuple[Cell | str, int]


@dataclass(frozen=True, slots=True)
class Mistake:
    finding: Finding
    """Its spans have an origin's name, such as `In [3]`, for a path."""
    texts: dict[str, str]
    line: Line
    cited: frozenset[Line]
    is_live: bool
    """The runtime checks saw it happen."""

    @classmethod
    def of(cls, finding: Finding, origin: Callable[[Span], Origin], *, is_live: bool) -> Mistake:
        finding = replace(finding, fix=None, statement=None)
        origins = {span: origin(span) for span in (finding.span, *(s.span for s in finding.trace))}
        return cls(
            finding.with_spans(lambda span: replace(span, path=origins[span].name, cell=None)),
            {name: text for _, name, text in origins.values()},
            (origins[finding.span].holder, finding.line),
            frozenset((holder, span.line) for span, (holder, _, _) in origins.items()),
            is_live,
        )

    @property
    def mildness(self) -> int:
        return get_args(Severity).index(self.finding.severity)

    @property
    def is_deleted(self) -> bool:
        return isinstance(holder := self.line[0], Cell) and holder.is_deleted

    def is_same(self, other: Mistake) -> bool:
        """The linter and the runtime checks may each blame another step of one mistake."""
        if self.finding.code != other.finding.code:
            return False
        if self.is_live == other.is_live:
            return self.line == other.line
        has_no_place = IN_A_MAGIC.holder in (self.line[0], other.line[0])
        return has_no_place or self.line in other.cited or other.line in self.cited


def once_each(linted: Iterable[Mistake], live: Iterable[Mistake]) -> list[Mistake]:
    """One that both saw has the linter's trace, and the real numbers of the runtime checks."""
    kept: list[Mistake] = []
    for mistake in sorted(linted, key=lambda mistake: mistake.mildness):
        if not any(map(mistake.is_same, kept)):
            kept.append(mistake)
    for seen in live:
        alike = [index for index, mistake in enumerate(kept) if mistake.is_same(seen)]
        if not alike:
            kept.append(seen)
        elif seen.mildness <= (mistake := kept[alike[0]]).mildness:
            message, severity = seen.finding.message, seen.finding.severity
            finding = replace(mistake.finding, message=message, severity=severity)
            kept[alike[0]] = replace(mistake, finding=finding)
    return kept
