"""Run what the projects demand: in this process, or in workers if there is enough to do."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from imblint.core import catalog
from imblint.facts.summary import Links, Summary
from imblint.project.demand import Demand
from imblint.project.graph import reachable
from imblint.project.linking import Guessed
from imblint.project.outcome import Outcome
from imblint.project.project import Project

if TYPE_CHECKING:
    from imblint.project.workers import Job, Pool

Progress = Callable[[int, int], None]
"""Told how many files are done, and of how many. It may raise to end the check."""

_BYTES_PER_PROCESS = 30_000
"""Less code than this is analysed in about the time that it takes to fork a worker."""
_BYTES_TO_INDEX = 500_000
"""And less than this is only searched in that time."""
_SLOWER_WITHOUT_FORK = 20
_BYTES_TO_ISOLATE = 300_000
"""With this much code, running out of memory in libcst must not end the whole run."""
_IMPORT_STEPS = 2
_PREPARES = re.compile("prep|process|convert|augment|split|clean|extract|feature|ingest|data|eda")
_USES = re.compile("eval|test|predict|infer|app|api|serv|report|explain|analy")
"""Names only put the entries in order. A wrong guess costs a second run, and changes no finding."""


class Task(NamedTuple):
    project: int
    entry: str
    links: Links | None
    targets: bool


def index(projects: Sequence[Project], *, jobs: int | None) -> None:
    """Read the files that the cache does not know: in workers, if there are enough of them."""
    unread = sorted(
        (size, number, path)
        for number, project in enumerate(projects)
        for path in project.paths_to_search
        if (size := project.files.unread_size(path))
    )
    worth = sum(size for size, _, _ in unread) / _BYTES_TO_INDEX
    if worth < 2 or (processes := _processes(jobs, len(unread), worth)) < 2:
        _index(projects, [(number, path) for _, number, path in unread])
        return

    from imblint.project import workers

    files = [(number, path) for _, number, path in reversed(unread)]
    shares = [files[first :: 8 * processes] for first in range(8 * processes)]
    has_ml = any(projects[number].has(path, "ml") for number, path in shares[-1][::2][:8])
    pool = workers.Pool(projects, processes)
    try:
        results = pool.run([workers.Job(_index, (share,))] for share in shares)
        if has_ml:
            _load_engine()
        for job, found in results:
            for (number, path), facts in zip(job.arguments[0], found or (), strict=False):
                projects[number].files.learn(path, facts)
    finally:
        pool.close()


def settle(
    demands: Sequence[Demand], *, jobs: int | None, targets: bool, progress: Progress | None
) -> None:
    """Run entries until every project's summaries agree with each other."""
    projects = [demand.project for demand in demands]
    runner = Runner(projects, jobs)
    total = sum(len(project.requested) for project in projects)
    done = shown = 0
    try:
        while tasks := [
            Task(number, entry, links, targets)
            for number, demand in enumerate(demands)
            for entry, links in demand.due().items()
        ]:
            known = done + len(tasks)
            for task, outcome in runner.run(tasks):
                demands[task.project].record(task.entry, outcome)
                done += 1
                if progress:
                    progress(shown := max(shown, total * done // known), total)
    finally:
        runner.close()


class Runner:
    """Starts its workers when they first pay, and keeps them for the later rounds."""

    def __init__(self, projects: Sequence[Project], jobs: int | None) -> None:
        self._projects = projects
        self._jobs = jobs
        self._pool: Pool | None = None

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Outcome]]:
        """In no particular order."""
        from imblint.project import workers
        from imblint.project.stack import on_big_stack

        sizes = {(task.project, task.entry): self._size(task) for task in tasks}
        batches = self._batches(tasks, lambda task: sizes[task.project, task.entry])
        if self._pool is None:
            processes = _processes(self._jobs, len(tasks), sum(sizes.values()) / _BYTES_PER_PROCESS)
            is_risky = max(sizes.values()) >= _BYTES_TO_ISOLATE and workers.can_fork()
            if processes > 1 or is_risky:
                _load_engine()
                self._pool = workers.Pool(self._projects, max(processes, 1))
        if self._pool is None:
            for task in (task for batch in batches for task in batch):
                yield task, on_big_stack(partial(_run, self._projects, task))
            return
        from imblint.project.running import out_of_memory

        jobs = [[workers.Job(_run, (task,)) for task in batch] for batch in batches]
        for job, outcome in self._pool.run(jobs, _tell):
            yield job.arguments[0], outcome or out_of_memory(job.arguments[0].entry)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def _size(self, task: Task) -> int:
        project = self._projects[task.project]
        return sum(map(project.files.size, reachable([task.entry], project.imported_by, 1)))

    def _batches(self, tasks: Iterable[Task], size: Callable[[Task], int]) -> list[list[Task]]:
        """Each family's together, with likely writers before their readers. Large ones first."""
        by_family = defaultdict(list)
        for task in sorted(tasks, key=self._stage):
            by_family[task.project, self._projects[task.project].families.of(task.entry)].append(
                task
            )
        return sorted(by_family.values(), key=lambda batch: -sum(map(size, batch)))

    def _stage(self, task: Task) -> tuple[int, int, str]:
        """A guess at its place in a pipeline: it prepares rows, trains, or uses a model."""
        project = self._projects[task.project]
        own = project.files.traits(task.entry)
        near = reachable([task.entry], project.imported_by, _IMPORT_STEPS)
        traits = {trait for path in near for trait in project.files.traits(path)}
        name = os.path.basename(task.entry).lower()
        if "saves" in traits and _PREPARES.search(name):
            return 0, 0, task.entry
        if "saves" in traits and "fits" in (own if _USES.search(name) else traits):
            return 1, -self._size(task), task.entry
        if "saves" in traits and "restores" not in traits:
            return 0, 0, task.entry
        return 3 if "restores" in traits else 2, -self._size(task), task.entry


def _processes(jobs: int | None, tasks: int, worth: float) -> int:
    from imblint.project.workers import can_fork, cores

    return min(jobs or cores(), tasks, int(worth / (1 if can_fork() else _SLOWER_WITHOUT_FORK)))


def _index(projects: Sequence[Project], files: list[tuple[int, str]]) -> list[dict[str, Any]]:
    return [projects[number].index(path) for number, path in files]


def _run(projects: Sequence[Project], task: Task) -> Outcome:
    from imblint.project.running import run_entry

    project = projects[task.project]
    links = Guessed(project.shelf, task.entry) if task.links is None else task.links
    outcome = run_entry(project, task.entry, links, task.targets)
    _shelve(projects, task.project, task.entry, outcome.analysis.summary)
    return outcome


def _tell(job: Job, outcome: Outcome | None) -> Job | None:
    """A worker that knows what the others saved guesses more links right."""
    if not (outcome and outcome.analysis.summary.saves):
        return None
    task = job.arguments[0]
    return job._replace(
        function=_shelve, arguments=(task.project, task.entry, outcome.analysis.summary)
    )


def _shelve(projects: Sequence[Project], number: int, entry: str, summary: Summary) -> None:
    projects[number].shelf.add(entry, summary)


def _load_engine() -> None:
    """Once before forking, rather than in each worker."""
    import_module("imblint.project.running")
    for rule in catalog.rules().values():
        rule.load()
