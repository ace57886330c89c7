"""Run jobs in other processes, where a crash costs only the job that caused it.

`multiprocessing` is slower to import than a small project is to check, its pools die with one
worker, and without `fork` it would run the calling program's main module again.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, NoReturn

from imblint.project.stack import on_big_stack
from imblint.syntax import process


class Job(NamedTuple):
    """A call of `function(shared, *arguments)`. It must pickle, and so must its result."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


Tell = Callable[[Job, Any], Job | None]
"""For a finished job and its result, a job that tells the batch's other workers of it."""


class _Batch:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self.jobs = deque(jobs)
        self.news: list[tuple[int, Job]] = []
        """Each with the worker that it comes from."""
        self._heard: Counter[int] = Counter()

    def news_for(self, worker: int) -> list[Job]:
        unheard = self.news[self._heard[worker] :]
        self._heard[worker] += len(unheard)
        return [job for source, job in unheard if source != worker]


def can_fork() -> bool:
    """Another thread's lock would stay held in the copy."""
    return hasattr(os, "fork") and threading.active_count() == 1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    """Workers that each hold a copy of `shared`, and live until `close` or their parent's end."""

    def __init__(self, shared: object, size: int) -> None:
        self._shared = shared
        self._workers: list[_Worker] = []
        self._is_closed = False
        forks = can_fork()
        gc.freeze()  # Keeps the pages of imported modules shared with the workers.
        for _ in range(size):
            self._workers.append(_fork(shared, self._workers) if forks else _spawn(shared))
        gc.unfreeze()

    def run(
        self, batches: Iterable[Iterable[Job]], tell: Tell = lambda job, result: None
    ) -> Iterator[tuple[Job, Any]]:
        """Start the jobs at once; give each with its result, which is None if its process died.

        A batch stays with one worker, which keeps what it parsed, until the others have no work.
        """
        waiting = deque(_Batch(jobs) for jobs in batches)
        count = sum(len(batch.jobs) for batch in waiting)
        begun = [_Batch(()) for _ in self._workers]
        results: SimpleQueue[tuple[Job, Any]] = SimpleQueue()
        choosing = threading.Lock()

        def next_job(number: int) -> Job | None:
            with choosing:
                if not begun[number].jobs:
                    longest = max(begun, key=lambda batch: len(batch.jobs))
                    begun[number] = waiting.popleft() if waiting else longest
                return begun[number].jobs.popleft() if begun[number].jobs else None

        def feed(number: int) -> None:
            while not self._is_closed and (job := next_job(number)):
                for news in begun[number].news_for(number):
                    self._ask(number, news)
                result = self._ask(number, job)
                if told := tell(job, result):
                    begun[number].news.append((number, told))
                results.put((job, result))

        threads = [threading.Thread(target=feed, args=[n], daemon=True) for n in range(len(begun))]
        for thread in threads:
            thread.start()

        def finished() -> Iterator[tuple[Job, Any]]:
            for _ in range(count):
                yield results.get()
            for thread in threads:
                thread.join()

        return finished()

    def close(self) -> None:
        self._is_closed = True
        for worker in self._workers:
            worker.stop()

    def _ask(self, number: int, job: Job) -> Any:
        try:
            if self._workers[number].has_ended:
                self._workers[number] = _spawn(self._shared)
            return self._workers[number].ask(job)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._workers[number].stop()
            return None


class _Worker:
    def __init__(self, orders: IO[bytes], results: IO[bytes], end: Callable[[], object]) -> None:
        self.orders, self._results, self._end = orders, results, end
        self.unsent: list[object] = []
        self.has_ended = False

    def ask(self, job: Job) -> Any:
        for message in (*self.unsent, job):
            pickle.dump(message, self.orders)
        self.unsent = []
        self.orders.flush()
        return pickle.load(self._results)

    def stop(self) -> None:
        if not self.has_ended:
            self.has_ended = True
            for finish in (self._end, self.orders.close, self._results.close):
                with suppress(OSError):
                    finish()


def _fork(shared: object, others: Iterable[_Worker]) -> _Worker:
    (their_orders, orders), (results, their_results) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        try:
            for end in (orders, *(other.orders.fileno() for other in others)):
                os.close(end)  # Or the worker would not notice its parent's end.
            _serve(shared, os.fdopen(their_orders, "rb"), os.fdopen(their_results, "wb"))
        finally:
            os._exit(1)
    os.close(their_orders)
    os.close(their_results)

    def kill() -> None:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)

    return _Worker(os.fdopen(orders, "wb"), os.fdopen(results, "rb"), kill)


def _spawn(shared: object) -> _Worker:
    from subprocess import PIPE, Popen

    # `-P` keeps the working directory, which holds the code to check, off the module path.
    start = f"from {__name__} import serve_standard_streams as serve; serve()"
    child = Popen([sys.executable, "-P", "-c", start], stdin=PIPE, stdout=PIPE)
    assert child.stdin and child.stdout

    def kill() -> None:
        child.kill()
        child.wait()

    worker = _Worker(child.stdin, child.stdout, kill)
    worker.unsent.append(shared)
    return worker


def serve_standard_streams() -> NoReturn:
    process.take_over()
    try:
        _serve(pickle.load(sys.stdin.buffer), sys.stdin.buffer, sys.stdout.buffer)
    finally:
        os._exit(1)


def _serve(shared: object, orders: IO[bytes], results: IO[bytes]) -> None:
    """One thread only listens, so that the process ends with its parent even in mid-job."""
    jobs: SimpleQueue[Job] = SimpleQueue()

    def listen() -> NoReturn:
        try:
            while True:
                jobs.put(pickle.load(orders))
        finally:
            os._exit(0)

    def work() -> NoReturn:
        while True:
            function, arguments = jobs.get()
            pickle.dump(function(shared, *arguments), results)
            results.flush()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 2)  # A crash is reported as a finding instead.
    threading.Thread(target=listen, daemon=True).start()
    on_big_stack(work)
