"""The words that the tree and the diagram share."""

from __future__ import annotations

from collections.abc import Sequence

from imblint.core.findings import Finding, Span
from imblint.core.picture import Node
from imblint.reports.summary import SEVERITIES

NOTHING_TRAINED = "No training of a classifier was found."


def listed(names: Sequence[str], most: int) -> str:
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def where(span: Span, home: str | None = None) -> str:
    """`train.py:14` or `nb.ipynb:cell 4:2`. The file `home` needs no naming."""
    if span.cell is None:
        return f"line {span.line}" if span.path == home else f"{span.path}:{span.line}"
    return f"{'' if span.path == home else span.path + ':'}cell {span.cell}:{span.line}"


def places(node: Node, home: str | None = None) -> str:
    """The first place, and how many others are folded into it."""
    others = len({where(span) for span in node.spans}) - 1
    return where(node.spans[0], home) + (f" +{others}" if others else "")


def gravest_of_each_rule(findings: Sequence[Finding]) -> list[Finding]:
    by_code: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.code)):
        by_code.setdefault(finding.code, finding)
    return list(by_code.values())
