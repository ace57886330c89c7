"""The words that the tree and the diagram share."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from imblint.core.findings import Finding, Span
from imblint.core.picture import Node
from imblint.reports.summary import SEVERITIES

NOTHING_TRAINED = "No training of a classifier was found."
_LONGEST_PATH = 36


def listed(names: Sequence[str], most: int) -> str:
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def names(node: Node) -> str:
    return listed(node.names, 4 if node.kind == "score" else 8)


def where(span: Span, home: str | None = None) -> str:
    """`train.py:14` or `nb.ipynb:cell 4:2`. The file `home` needs no naming."""
    if span.cell is None:
        return f"line {span.line}" if span.path == home else f"{span.path}:{span.line}"
    return f"{'' if span.path == home else span.path + ':'}cell {span.cell}:{span.line}"


def place(node: Node, home: str | None = None) -> str:
    """Its first place, with a long path cut to its end."""
    span = node.spans[0]
    if span.path != home and len(span.path) > _LONGEST_PATH:
        end = span.path[3 - _LONGEST_PATH :]
        span = replace(span, path="..." + end[max(end.find(os.sep), 0) :])
    return where(span, home)


def gravest_of_each_rule(findings: Sequence[Finding]) -> list[Finding]:
    by_code: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), f.code)):
        by_code.setdefault(finding.code, finding)
    return list(by_code.values())
