"""Comments that silence findings, and the ones among them that silence nothing."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from imblint.core.findings import Finding, Span
from imblint.core.problems import unused_suppression
from imblint.project.config import codes_by_name, nearest_rule
from imblint.sources.lexing import is_code, tokens
from imblint.sources.source import Cell, Source

_OWN = r"#\s*+imblint\s*+:\s*+(?P<file>file-)?ignore\b\s*+(?:\[(?P<rules>[^\[\]#]*+)\])?"
_NOQA = r"#\s*+(?i:noqa)\s*+:(?P<rules>(?:[\s,]*+[A-Z]++\d++\b)++)"
_FORM = "write `# imblint: ignore[IMB001] reason`"


@dataclass(slots=True)
class Suppression:
    span: Span
    rules: list[str]
    """Codes or names, as written."""
    line: int | None
    """The line of code that it stands on or above; None if it is for the whole file."""
    used: set[str] = field(default_factory=set)

    def covers(self, finding: Finding) -> bool:
        if self.line is None:
            return True
        statement = finding.statement or finding.span
        return finding.cell == self.span.cell and any(
            span.line <= self.line <= span.end_line for span in (statement, finding.span)
        )


class Suppressions:
    """Those of one file."""

    def __init__(self, source: Source) -> None:
        self._all = [found for cell in source.cells for found in _in_cell(str(source.path), cell)]
        self._by_name = codes_by_name()

    def silence(self, finding: Finding) -> bool:
        """Whether a comment silences the finding. Each one that does counts as used."""
        covering = [
            suppression
            for suppression in self._all
            if suppression.covers(finding) and finding.code in map(self._code, suppression.rules)
        ]
        for suppression in covering:
            suppression.used.add(finding.code)
        return bool(covering)

    def unused(self, judged: Collection[str]) -> Iterator[Finding]:
        """An IMB903 for each comment that is malformed, or names an idle rule among `judged`."""
        for suppression in self._all:
            span, rules = suppression.span, suppression.rules
            unknown = [rule for rule in rules if self._code(rule) is None]
            idle = [
                code
                for code in dict.fromkeys(map(self._code, rules))
                if code and code in judged and code not in suppression.used and code != "IMB903"
            ]
            if not rules:
                yield unused_suppression(span, "this comment names no rule to ignore", _FORM)
            elif unknown:
                message = f"unknown rule `{unknown[0]}`{nearest_rule(unknown[0])}"
                yield unused_suppression(span, message, "name a rule by its code or its name")
            elif idle:
                listed = " or ".join(idle)
                advice = "remove the comment" if len(idle) == len(rules) else "take it off the list"
                yield unused_suppression(span, f"there is no {listed} here to ignore", advice)

    def _code(self, rule: str) -> str | None:
        code = self._by_name.get(rule.lower(), rule.upper())
        return code if code in self._by_name.values() else None


def _in_cell(path: str, cell: Cell) -> Iterator[Suppression]:
    code = cell.code
    if "imblint" not in code and "IMB" not in code:
        return
    lines = code.split("\n")
    code_lines = [n for n, text in enumerate(lines, 1) if is_code(text)] + [len(lines) + 1]
    line, counted_to = 1, 0
    for token in tokens(code):
        comment = token[0]
        if not comment.startswith("#"):
            continue
        line += code.count("\n", counted_to, token.start())
        counted_to = token.start()
        column = len(lines[line - 1]) - len(comment) + sum(cell.margins[line - 1 : line]) + 1
        for match in (*re.finditer(_OWN, comment), *re.finditer(_NOQA, comment)):
            rules = (match["rules"] or "").replace(",", " ").split()
            is_own = "file" in match.groupdict()
            if not is_own and not (rules := [rule for rule in rules if rule.startswith("IMB")]):
                continue
            start, end = column + match.start(), column + match.start() + len(match[0].rstrip())
            target = code_lines[bisect_left(code_lines, line)] if is_own else line
            span = Span(path, cell.number, line, start, line, end)
            yield Suppression(span, rules, None if is_own and match["file"] else target)
