"""Experiments as data."""

from __future__ import annotations

from dataclasses import asdict

from imblint.core.findings import Finding
from imblint.core.picture import Gap, Node, Picture
from imblint.reports.json import dump
from imblint.reports.terminal import Terminal


def render(picture: Picture, terminal: Terminal) -> str:
    return dump(as_data(picture))


def as_data(picture: Picture) -> dict[str, object]:
    return {
        "trainings": picture.coverage.trainings,
        "trainings_with_gaps": picture.coverage.with_gaps,
        "experiments": [
            {"programs": list(experiment.programs), "root": _step(experiment.root)}
            for experiment in picture.experiments
        ],
        "gaps": list(map(_gap, picture.gaps)),
        "other_findings": list(map(_finding, picture.other_findings)),
    }


def _step(node: Node) -> dict[str, object]:
    return {
        "kind": node.kind,
        "names": list(node.names),
        "detail": node.detail,
        "places": list(map(asdict, node.spans)),
        "findings": list(map(_finding, node.findings)),
        "gaps": list(map(_gap, node.gaps)),
        "next": list(map(_step, node.children)),
    }


def _gap(gap: Gap) -> dict[str, object]:
    return {"kind": gap.kind, "cause": gap.cause, "help": gap.advice, **asdict(gap.span)}


def _finding(finding: Finding) -> dict[str, object]:
    fields = {name: getattr(finding, name) for name in ("code", "name", "severity", "message")}
    return fields | asdict(finding.span)
