"""Experiments as a Mermaid flowchart, for a pull request or a README."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count

from imblint.core.picture import Gap, Node, Picture
from imblint.reports.pictures import wording
from imblint.reports.terminal import Terminal, printable

_SHAPES = {"data": "[({})]", "split": "{{{{{}}}}}", "model": "[[{}]]", "score": "([{}])"}
_STYLES = {
    "error": "fill:#ffe3e3,stroke:#c92a2a,stroke-width:2px,color:#000",
    "warning": "fill:#fff3bf,stroke:#e67700,stroke-width:2px,color:#000",
    "note": "fill:#e3fafc,stroke:#0b7285,color:#000",
    "gap": "fill:#f8f9fa,stroke:#862e9c,stroke-dasharray:5 4,color:#000",
}
_MARKUP = re.compile(
    r"[^\w ,.()/|+=?':%-]|(?<![^\W_])_|_(?![^\W_])|:(?! |\d+$)|%(?! |$)",
)
"""All that Mermaid, HTML or Markdown could act on: not `X_test`, `train.py:4` or `2% of`."""
_MOST_CHARACTERS, _MOST_EDGES = 50_000, 500
"""What Mermaid draws by default."""


def render(picture: Picture, terminal: Terminal) -> str:
    lines = list(_Chart().lines(picture))
    used = [name for name in _STYLES if any(line.endswith(f":::{name}") for line in lines)]
    lines += (f"classDef {name} {_STYLES[name]}" for name in used)
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)


def is_too_large(diagram: str) -> bool:
    edges = diagram.count(" --> ") + diagram.count(" -.- ")
    return len(diagram) > _MOST_CHARACTERS or edges > _MOST_EDGES


def _entity(markup: re.Match[str]) -> str:
    # Mermaid acts on `$$x$$` and `fa:fa-car` even as entities, unless something parts them.
    return f"#{ord(markup[0])};" + ("#8203;" if markup[0] in "$:" else "")


def _label(*lines: str) -> str:
    escaped = (_MARKUP.sub(_entity, printable(line)) for line in lines if line)
    return f'"{"<br>".join(escaped)}"'


class _Chart:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._gaps: dict[str, str] = {}
        """One box for each cause."""

    def lines(self, picture: Picture) -> Iterator[str]:
        if not picture.coverage.trainings:
            yield f"nothing[{_label(wording.NOTHING_TRAINED)}]"
        for experiment in picture.experiments:
            yield from self._step(experiment.root, None)
        for gap in picture.gaps:
            yield from self._gap(gap)
        for finding in picture.other_findings:
            label = _label(f"{finding.code} {finding.name}", wording.where(finding.span))
            yield f"n{next(self._numbers)}[{label}]:::{finding.severity}"

    def _step(self, node: Node, parent: str | None) -> Iterator[str]:
        name, findings = f"n{next(self._numbers)}", wording.gravest_of_each_rule(node.findings)
        marks = (f"{finding.code} {finding.name}" for finding in findings)
        label = _label(wording.names(node), node.detail, wording.place(node), *marks)
        shape = _SHAPES.get(node.kind, "[{}]").format(label)
        style = f":::{findings[0].severity}" if findings else ""
        yield f"{f'{parent} --> ' if parent else ''}{name}{shape}{style}"
        for gap in node.gaps:
            yield from self._gap(gap)
        for box in dict.fromkeys(self._gaps[gap.cause] for gap in node.gaps):
            yield f"{box} -.- {name}"
        for child in node.children:
            yield from self._step(child, name)

    def _gap(self, gap: Gap) -> Iterator[str]:
        if gap.cause not in self._gaps:
            self._gaps[gap.cause] = f"n{next(self._numbers)}"
            sentences = f"gap: {gap.cause}", f"to close it, {gap.advice}"
            label = _label(*(s.replace("`", "") for s in sentences), wording.where(gap.span))
            yield f"{self._gaps[gap.cause]}[{label}]:::gap"
