"""The one checking API, under the command line, the language server and the Python functions."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from imblint.analysis.result import TargetBalance
from imblint.core.findings import Finding, Span
from imblint.core.paths import relative
from imblint.core.picture import Coverage, Picture
from imblint.project.config import Config, Options
from imblint.project.coverage import Followed
from imblint.project.demand import Demand
from imblint.project.gathering import Gatherer
from imblint.project.merging import in_doubt, merged, place, reported, unchecked
from imblint.project.outcome import Memo
from imblint.project.scheduling import Progress, Runner, Task, index, settle
from imblint.sources.patterns import is_within
from imblint.sources.reading import Content as Overlay
from imblint.sources.source import Source

__all__ = ["Check", "Memo", "Options", "Overlay", "Result", "check"]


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
    roots: Mapping[Path, Path] = field(default_factory=dict)
    """The project folder of each of `checked`."""
    coverage: Coverage = field(default_factory=Coverage)
    picture: Callable[[], Picture] = Picture
    """Draws the experiments. All their class counts are there if `targets` was asked for."""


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
    return Check(paths, options or Options(), overlays or {}, memo).run(progress, targets=targets)


class Check:
    """One check. An editor keeps it, to answer the next keystroke from what it already knows."""

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        options: Options,
        overlays: Mapping[Path, Overlay],
        memo: Memo | None,
    ) -> None:
        self._names = [os.fspath(path) for path in paths]
        self._options = options
        self._memo = {} if memo is None else memo
        contents = {os.path.abspath(path): content for path, content in overlays.items()}
        gatherer = Gatherer(options, contents)
        self._projects = gatherer.projects(self._names)
        self._config = gatherer.configs.at(os.path.abspath(self._names[0] if self._names else "."))
        self._owners = {path: project for project in self._projects for path in project.requested}
        self._show = cache(lambda path: _as_typed(path, self._names))
        self._demands: list[Demand] = []
        self._found: tuple[Finding, ...] = ()

    def run(self, progress: Progress | None = None, *, targets: bool = False) -> Result:
        jobs = self._options.jobs
        index(self._projects, jobs=jobs)
        self._demands = [Demand(project, self._memo, counts=targets) for project in self._projects]
        settle(self._demands, jobs=jobs, targets=targets, progress=progress)
        result = self._result(targets)
        self._found = result.findings
        return result

    def after_edit(self, path: Path, content: Overlay) -> Result:
        """A first answer for one file: it runs again, but not every file that depends on it."""
        name, runner = str(path), Runner(self._projects, jobs=1)
        shown_by = {f.entry for f in self._found if f.entry and f.path == self._show(name)}
        for number, demand in enumerate(self._demands):
            demand.project.files.replace(name, content)
            tasks = [Task(number, *due, False) for due in demand.edited(name, shown_by).items()]
            for task, outcome in runner.run(tasks) if tasks else ():
                demand.record(task.entry, outcome)
        return self._result()

    def _result(self, targets: bool = False) -> Result:
        demands, owners = self._demands, {p: d.project for d in self._demands for p in d.asked_for}
        by_baseline: dict[Path | None, list[Finding]] = defaultdict(list)
        followed = list(map(Followed, demands))
        for demand, trainings in zip(demands, followed, strict=True):
            baseline = demand.project.config.baseline if self._options.use_baseline else None
            found = reported(demand, trainings)
            by_baseline[baseline] += [finding.with_spans(self._shown) for finding in found]
            demand.project.cache.save()
        by_program = [
            finding
            for baseline, found in by_baseline.items()
            for finding in _unbaselined(merged(found, by_program=True), baseline, self._source)
        ]
        findings = merged(by_program)
        outcomes = [item for demand in demands for item in sorted(demand.outcomes.items())]
        coverage = Coverage(*map(sum, zip(*(one.coverage() for one in followed), strict=True)))
        return Result(
            findings=tuple(findings),
            checked=tuple(map(Path, sorted(owners))),
            config=self._config,
            source=self._source,
            failures=tuple(
                f"internal error while checking {self._show(entry)}: {outcome.failure}"
                for entry, outcome in outcomes
                if outcome.failure
            ),
            baselined=len({f.key for found in by_baseline.values() for f in found}) - len(findings),
            by_program=tuple(by_program),
            unchecked=frozenset(map(Path, unchecked(dict(outcomes)) & owners.keys())),
            in_doubt=frozenset(Path(path) for demand in demands for path in in_doubt(demand)),
            roots={Path(path): Path(project.root) for path, project in owners.items()},
            targets=self._targets(followed) if targets else (),
            coverage=coverage,
            picture=partial(self._picture, followed, by_program, coverage),
        )

    def _targets(self, followed: list[Followed]) -> tuple[TargetBalance, ...]:
        balances = {
            TargetBalance(target.key, self._shown(trainings.span(target.spot)), *target[2:])
            for demand, trainings in zip(self._demands, followed, strict=True)
            for entry, outcome in demand.outcomes.items()
            for target in outcome.analysis.targets
            if entry in self._owners or target.spot.path in self._owners
        }
        return tuple(sorted(balances, key=lambda target: (place(target.span), repr(target))))

    def _picture(
        self, followed: list[Followed], findings: list[Finding], coverage: Coverage
    ) -> Picture:
        from imblint.checking.drawing import Drawing

        drawing = Drawing(self._show)
        for trainings in followed:
            drawing.add(trainings)
        return drawing.picture(findings, coverage)

    def _shown(self, span: Span) -> Span:
        return replace(span, path=self._show(span.path))

    def _source(self, name: str) -> Source | None:
        path, projects = os.path.abspath(name), self._projects
        return self._owners.get(path, projects[0]).files.source(path) if projects else None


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
