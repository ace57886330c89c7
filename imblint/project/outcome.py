"""What analysing a unit gave, what that depended on, and its form in the cache."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from imblint.core.findings import Edit, Finding, Fix, Span, Step
from imblint.project.cache import stamp
from imblint.project.project import Project
from imblint.project.units import Unit
from imblint.sources.workspace import Analysis

_CLASSES = {kind.__name__: kind for kind in (Edit, Finding, Fix, Span, Step)}


@dataclass(slots=True)
class Dependencies:
    digests: dict[str, str] = field(default_factory=dict)
    """Of each source that was read."""
    modules: list[tuple[str, str, int, str | None]] = field(default_factory=list)
    """Each question to `find_module`, and its answer."""
    stamps: dict[str, list[int] | None] = field(default_factory=dict)
    """Of each data file and folder."""
    searches: list[tuple[list[str], list[str]]] = field(default_factory=list)
    """The words of each search through the project, and the files that held them."""

    def still_hold(self, project: Project) -> bool:
        find = project.modules.find
        return (
            all(project.files.digest(path) == digest for path, digest in self.digests.items())
            and all(find(path, name, level) == found for path, name, level, found in self.modules)
            and all(stamp(path) == old for path, old in self.stamps.items())
            and all(project.holding(words) == found for words, found in self.searches)
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    analysis: Analysis = field(default_factory=lambda: Analysis((), frozenset()))
    dependencies: Dependencies | None = None
    """None if the outcome must not be kept."""
    failure: str | None = None
    """What went wrong inside the analysis."""


Memo = dict[tuple[str, str, Unit], Outcome]
"""The latest outcome of each unit, by root and settings, for a caller that checks repeatedly."""


def _memo_key(project: Project, unit: Unit) -> tuple[str, str, Unit]:
    return project.root, repr(project.config.settings), unit


def recall(project: Project, unit: Unit, memo: Memo) -> Outcome | None:
    latest = memo.get(_memo_key(project, unit))
    if latest and latest.dependencies and latest.dependencies.still_hold(project):
        return latest
    if (stored := project.cache.units.get("\0".join(unit))) is None:
        return None
    findings, called, *needs = stored
    dependencies = Dependencies(*needs)
    if not dependencies.still_hold(project):
        return None
    return Outcome(Analysis(_from_json(findings), frozenset(called)), dependencies)


def remember(project: Project, unit: Unit, outcome: Outcome, memo: Memo) -> None:
    """On disk, an outcome for unsaved text would only push out the one for the saved file."""
    memo[_memo_key(project, unit)] = outcome
    analysis, needs = outcome.analysis, outcome.dependencies
    if project.cache.enabled and needs and needs.digests.keys().isdisjoint(project.files.overlays):
        results = [_to_json(analysis.findings), sorted(analysis.called)]
        stored = [*results, needs.digests, needs.modules, needs.stamps, needs.searches]
        project.cache.units["\0".join(unit)] = stored
        project.cache.changed = True


def _to_json(value: Any) -> Any:
    if is_dataclass(value):
        return {type(value).__name__: [_to_json(getattr(value, f.name)) for f in fields(value)]}
    return [_to_json(item) for item in value] if isinstance(value, tuple | list) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        [(name, arguments)] = value.items()
        return _CLASSES[name](*map(_from_json, arguments))
    return tuple(map(_from_json, value)) if isinstance(value, list) else value
