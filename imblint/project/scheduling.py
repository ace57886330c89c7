"""Get the outcome of each unit: from the cache, in this process, or from workers."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import NamedTuple

from imblint.core import catalog
from imblint.project.graph import reachable
from imblint.project.outcome import Memo, Outcome, recall, remember
from imblint.project.project import Project
from imblint.project.units import Unit
from imblint.sources.workspace import Analysis

_BYTES_PER_PROCESS = 30_000
"""Less code than this is analysed in about the time that it takes to start a worker."""
_BYTES_TO_INDEX = 1_000_000
"""And less than this is only searched in that time."""
_BYTES_TO_ISOLATE = 300_000
"""With this much code, running out of memory in libcst must not end the whole run."""


class Task(NamedTuple):
    project: Project
    unit: Unit

    def size(self) -> int:
        paths = reachable(self.unit, self.project.imported_by, max_steps=2)
        return sum(self.project.files.outline(path).size for path in paths)


def index(projects: Sequence[Project], *, jobs: int | None) -> None:
    """Have workers read the files that the cache does not know, if there are enough of them."""
    jobs = jobs or _cores()
    if jobs == 1 or not _can_fork():
        return
    unread = sorted(
        (size, path, number)
        for number, project in enumerate(projects)
        for path in project.paths_to_search
        if (size := project.files.unread_size(path))
    )
    processes = min(jobs, len(unread), sum(size for size, _, _ in unread) // _BYTES_TO_INDEX)
    if processes < 2:
        return

    from imblint.project.workers import run_forked

    def read(share: Iterable[tuple[int, str, int]]) -> list[dict[str, object]]:
        return [projects[number].index(path) for _, path, number in share]

    # Where there is ML to check, one core is better spent on importing the engine.
    sample = unread[len(unread) // 4 :: len(unread) // 8 + 1]
    has_ml = any(projects[number].files.outline(path).shows_ml for _, path, number in sample)
    processes -= has_ml and processes == jobs
    shares = [unread[first::processes] for first in range(processes)]
    work = [partial(read, share) for share in shares]
    for done, found in run_forked(work, processes, _load_engine if has_ml else None):
        for (_, path, number), facts in zip(shares[done], found or (), strict=False):
            projects[number].files.learn(path, facts)


def outcomes(
    tasks: Iterable[Task], memo: Memo, *, jobs: int | None, targets: bool
) -> Iterator[tuple[Task, Outcome]]:
    """In no particular order."""
    pending = []
    for task in tasks:
        if not targets and (outcome := recall(*task, memo)):
            yield task, outcome
        else:
            pending.append(task)
    if pending:
        for task, outcome in _analyse(pending, jobs or _cores(), targets):
            remember(*task, outcome, memo)
            yield task, outcome


def _analyse(tasks: list[Task], jobs: int, targets: bool) -> Iterator[tuple[Task, Outcome]]:
    from imblint.project.running import run_unit
    from imblint.project.stack import on_big_stack

    sizes = {task: task.size() for task in tasks}
    tasks = _in_working_order(sizes)
    work = [partial(run_unit, *task, targets=targets) for task in tasks]
    processes = max(min(jobs, len(tasks), sum(sizes.values()) // _BYTES_PER_PROCESS), 1)
    if not _can_fork() or (processes == 1 and max(sizes.values()) < _BYTES_TO_ISOLATE):
        yield from zip(tasks, map(on_big_stack, work), strict=True)
        return

    from imblint.project.workers import run_forked

    _load_engine()
    for done, outcome in run_forked(work, processes):
        yield tasks[done], outcome or _after_crash(tasks[done], targets)


def _in_working_order(sizes: Mapping[Task, int]) -> list[Task]:
    """Large ones first, but each subfolder's together, while the modules they share are parsed."""
    by_folder = defaultdict(list)
    for task in sorted(sizes, key=lambda task: (-sizes[task], task.unit)):
        root = task.project.root
        top, *rest = os.path.relpath(task.unit[0], root).split(os.sep)
        by_folder[root, top if rest else ""].append(task)
    return [task for tasks in by_folder.values() for task in tasks]


def _load_engine() -> None:
    """Once before forking, rather than in each worker."""
    import_module("imblint.project.running")
    for rule in catalog.rules().values():
        rule.load()


def _after_crash(task: Task, targets: bool) -> Outcome:
    """Check each file of the unit alone, and report those that end their process."""
    from imblint.project.running import out_of_memory, run_unit
    from imblint.project.workers import run_forked

    project, unit = task
    alone = [partial(run_unit, project, (entry,), targets=targets) for entry in unit]
    results = dict(run_forked(alone, 1)) if len(unit) > 1 else {0: None}
    parts = [results[number] or out_of_memory((entry,)) for number, entry in enumerate(unit)]
    analysis = Analysis(
        findings=tuple(finding for part in parts for finding in part.analysis.findings),
        called=frozenset(name for part in parts for name in part.analysis.called),
        targets=tuple(target for part in parts for target in part.analysis.targets),
    )
    return Outcome(analysis, failure=next((part.failure for part in parts if part.failure), None))


def _can_fork() -> bool:
    """Another thread's lock would stay held in the copy."""
    return hasattr(os, "fork") and threading.active_count() == 1


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
