"""The one checking API, under the command line, the language server and the Python functions."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from imblint.core.findings import Finding, Span
from imblint.core.paths import relative
from imblint.project.config import Config, Options
from imblint.project.gathering import Gatherer
from imblint.project.merging import in_doubt, merged, paths_of, place, reported, unchecked
from imblint.project.outcome import Memo, Outcome
from imblint.project.project import Project
from imblint.project.scheduling import Task, index, outcomes
from imblint.project.units import Unit, Units
from imblint.sources.patterns import is_within
from imblint.sources.reading import Content as Overlay
from imblint.sources.source import Source
from imblint.sources.workspace import TargetBalance

__all__ = ["Memo", "Options", "Overlay", "Result", "check"]

Progress = Callable[[int, int], None]
Outcomes = dict[Project, dict[Unit, Outcome]]


@dataclass(frozen=True, slots=True)
class Result:
    """Paths in spans are as the user would type them: relative if below the working directory."""

    findings: tuple[Finding, ...]
    """Sorted by place."""
    checked: tuple[Path, ...]
    """The absolute paths of the files that were asked for and not excluded."""
    config: Config
    """The config in force for the first path."""
    source: Callable[[str], Source | None]
    """The text that was checked, by a span's path."""
    failures: tuple[str, ...] = ()
    """One line for each internal error. Any of them means exit status 2."""
    baselined: int = 0
    """How many findings a baseline hid."""
    targets: tuple[TargetBalance, ...] = ()
    by_program: tuple[Finding, ...] = ()
    """`findings`, once for each program that makes the mistake, as a baseline holds them."""
    unchecked: frozenset[Path] = frozenset()
    """Those of `checked` that could not be checked, or only in part."""
    in_doubt: frozenset[Path] = frozenset()
    """Every file that could not be checked, asked for or not, and the programs that need one."""


def check(
    paths: Iterable[str | os.PathLike[str]],
    options: Options | None = None,
    *,
    overlays: Mapping[Path, Overlay] | None = None,
    progress: Progress | None = None,
    targets: bool = False,
    memo: Memo | None = None,
) -> Result:
    """Check files and folders. Raises `UsageError` for a missing path or a bad config.

    A path with an overlay need not exist, so standard input is `check([name], overlays={name:
    data})`. `progress` is told how many files are done, and of how many. `targets` also lists
    the class balance of each target. With the same `memo`, at first empty, a later check analyses
    only what has changed, unsaved text included.
    """
    options = options or Options()
    names = [os.fspath(path) for path in paths]
    contents = {os.path.abspath(path): content for path, content in (overlays or {}).items()}
    gatherer = Gatherer(options, contents)
    projects = gatherer.projects(names)
    by_project = _analyse(projects, {} if memo is None else memo, options.jobs, progress, targets)
    owners = {path: project for project in projects for path in project.requested}
    show = cache(lambda path: _as_typed(path, names))

    def shown(span: Span) -> Span:
        return replace(span, path=show(span.path))

    def source(name: str) -> Source | None:
        path = os.path.abspath(name)
        return owners.get(path, projects[0]).files.source(path) if projects else None

    by_baseline: dict[Path | None, list[Finding]] = defaultdict(list)
    for project, found in by_project.items():
        baseline = project.config.baseline if options.use_baseline else None
        by_baseline[baseline] += [f.with_spans(shown) for f in reported(project, found)]
        project.cache.save()
    by_program = [
        finding
        for baseline, found in by_baseline.items()
        for finding in _unbaselined(merged(found, by_program=True), baseline, source)
    ]
    findings = merged(by_program)
    balances = {
        replace(target, span=shown(target.span))
        for project, found in by_project.items()
        for unit, outcome in found.items()
        for target in outcome.analysis.targets
        if not project.requested.isdisjoint([*unit, target.span.path])
    }
    first = os.path.abspath(names[0] if names else ".")
    return Result(
        findings=tuple(findings),
        checked=tuple(map(Path, sorted(owners))),
        config=gatherer.configs.at(first),
        source=source,
        failures=tuple(
            f"internal error while checking {', '.join(map(show, unit))}: {outcome.failure}"
            for found in by_project.values()
            for unit, outcome in sorted(found.items())
            if outcome.failure
        ),
        baselined=len({f.key for found in by_baseline.values() for f in found}) - len(findings),
        by_program=tuple(by_program),
        unchecked=frozenset(
            Path(path) for found in by_project.values() for path in unchecked(found) & owners.keys()
        ),
        in_doubt=frozenset(Path(path) for found in by_project.values() for path in in_doubt(found)),
        targets=tuple(sorted(balances, key=lambda target: (place(target.span), repr(target)))),
    )


def _analyse(
    projects: Sequence[Project],
    memo: Memo,
    jobs: int | None,
    progress: Progress | None,
    targets: bool,
) -> Outcomes:
    index(projects, jobs=jobs)
    planners = {project: Units(project) for project in projects}
    by_project: Outcomes = {project: {} for project in projects}

    def cover(files_of: Callable[[Project], Iterable[str]], progress: Progress | None) -> None:
        tasks = [
            Task(project, unit)
            for project, planner in planners.items()
            for unit in planner.touching(files_of(project)).difference(by_project[project])
        ]
        total = sum(len(project.requested) for project in projects)
        results = outcomes(tasks, memo, jobs=jobs, targets=targets)
        for done, (task, outcome) in enumerate(results, 1):
            by_project[task.project][task.unit] = outcome
            if progress:
                progress(total * done // len(tasks), total)

    cover(lambda project: project.requested, progress)
    cover(lambda project: _maybe_called(project, by_project[project]), None)
    return by_project


def _maybe_called(project: Project, found: Mapping[Unit, Outcome]) -> set[str]:
    """Files that were not asked for, but whose importers could overturn a finding."""
    return {
        path
        for unit, outcome in found.items()
        for finding in outcome.analysis.findings
        if finding.assumes_uncalled and not project.requested.isdisjoint(paths_of(finding))
        for path in (*unit, *paths_of(finding))
    } - project.requested


def _unbaselined(
    findings: list[Finding], baseline: Path | None, source: Callable[[str], Source | None]
) -> list[Finding]:
    if baseline is None:
        return findings
    from imblint.reports.baseline import unbaselined

    return unbaselined(findings, baseline, source)


def _as_typed(path: str, names: Sequence[str]) -> str:
    is_near = is_within(path, os.getcwd()) or any(name.startswith(os.pardir) for name in names)
    return relative(path) if is_near else path
