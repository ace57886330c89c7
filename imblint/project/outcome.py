"""What analysing an entry gave, what that depended on, and its form in the cache."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from imblint.analysis.result import Analysis, Doubt, SavedRows, Spot, Target, Training, Witness
from imblint.core.findings import Edit, Finding, Fix, IfSkewed, Span, Step, TargetName
from imblint.core.paths import stamp
from imblint.facts.summary import Links, Save, Summary
from imblint.project.cache import digest
from imblint.project.project import Project

_CLASSES = {
    kind.__name__: kind
    for kind in (
        Analysis,
        Doubt,
        Edit,
        Finding,
        Fix,
        IfSkewed,
        Save,
        SavedRows,
        Span,
        Spot,
        Step,
        Summary,
        Target,
        TargetName,
        Training,
        Witness,
    )
}


@dataclass(slots=True)
class Dependencies:
    digests: dict[str, str] = field(default_factory=dict)
    """Of each source that was read."""
    modules: list[tuple[str, str, int, str | None]] = field(default_factory=list)
    """Each question to `find_module`, and its answer."""
    stamps: dict[str, list[int] | None] = field(default_factory=dict)
    """Of each data file and folder."""
    searches: list[tuple[str, list[str], list[str]]] = field(default_factory=list)
    """Each question to `paths_matching`, and its answer."""
    libraries: dict[str, str | None] = field(default_factory=dict)
    """For each folder that was asked about, the project's own library that it is in."""
    configs: dict[str, str] = field(default_factory=dict)
    """For each question to `config_files`, the digest of its answer."""

    def still_hold(self, project: Project) -> bool:
        find = project.modules.find
        return (
            all(project.files.digest(path) == old for path, old in self.digests.items())
            and all(find(path, name, level) == found for path, name, level, found in self.modules)
            and all(stamp(path) == old for path, old in self.stamps.items())
            and all(project.configs_digest(near) == old for near, old in self.configs.items())
            and all(project.matching(near, what) == found for near, what, found in self.searches)
            and all(project.modules.own_library(f) == old for f, old in self.libraries.items())
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    analysis: Analysis = field(default_factory=Analysis)
    dependencies: Dependencies | None = None
    """None if the outcome must not be kept."""
    links: str = ""
    """The `fingerprint` of what it loaded from other entries."""
    failure: str | None = None
    """What went wrong inside the analysis."""

    def still_holds(self, project: Project) -> bool:
        return self.dependencies is not None and self.dependencies.still_hold(project)


UNRUN = Outcome()
Memo = dict[tuple[str, str], dict[str, Outcome]]
"""The latest outcome of each entry, by root and settings, for a caller that checks repeatedly."""


def fingerprint(links: Links) -> str:
    return digest(ascii(sorted(links.items())).encode()) if links else ""


class Outcomes:
    """What is kept of a project's earlier runs: in memory, and in its cache."""

    def __init__(self, project: Project, memo: Memo) -> None:
        self._project = project
        self._latest = memo.setdefault((project.root, repr(project.config.settings)), {})

    def recall(self, entry: str) -> tuple[Outcome, bool]:
        """The outcome that is known, and whether it still holds."""
        outcome = self._latest.get(entry, UNRUN)
        if outcome.still_holds(self._project):
            return outcome, True
        if stored := self._project.cache.outcomes.get(entry):
            analysis, links, *needs = stored
            outcome = Outcome(_from_json(analysis), Dependencies(*needs), links)
            return outcome, outcome.still_holds(self._project)
        return outcome, False

    def remember(self, entry: str, outcome: Outcome) -> None:
        """On disk, an outcome for unsaved text would only push out the one for the saved file."""
        self._latest[entry] = outcome
        cache, needs = self._project.cache, outcome.dependencies
        is_saved = needs and needs.digests.keys().isdisjoint(self._project.files.overlays)
        if cache.enabled and needs and is_saved:
            analysis = _to_json(outcome.analysis)
            parts = (getattr(needs, part.name) for part in fields(needs))
            cache.outcomes[entry] = [analysis, outcome.links, *parts]
            cache.changed = True


def _to_json(value: Any) -> Any:
    if is_dataclass(value):
        return {type(value).__name__: [_to_json(getattr(value, f.name)) for f in fields(value)]}
    if not isinstance(value, tuple | list):
        return value
    items = list(map(_to_json, value))
    return {type(value).__name__: items} if hasattr(value, "_fields") else items


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        [(name, arguments)] = value.items()
        return _CLASSES[name](*map(_from_json, arguments))
    return tuple(map(_from_json, value)) if isinstance(value, list) else value
