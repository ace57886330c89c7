"""Room for deep recursion, in Python and in libcst's native parser."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from imblint.core.errors import ImblintError
from imblint.sources.limits import MAX_DEPTH, STACK_BYTES

T = TypeVar("T")

_RECURSION_LIMIT = 8 * MAX_DEPTH
_FRAME_SLOTS = 1 << 16
_TUNING = threading.Lock()
"""The settings are the whole process's, so one thread must not undo another's."""


def on_big_stack(work: Callable[[], T]) -> T:
    """Call `work` where the deepest code that `limits` allows cannot overflow the stack."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    # CPython maps and unmaps memory each time that its frames cross the end of a 16 KiB block.
    # An oversized first frame gets a block twice its size, and the rest of that serves all others.
    run.__code__ = run.__code__.replace(co_stacksize=_FRAME_SLOTS)
    with _TUNING, _tuned_interpreter():
        thread = threading.Thread(target=run, daemon=True)
        try:
            thread.start()
        except RuntimeError:
            need = f"{STACK_BYTES >> 20} MiB of address space and one more thread"
            raise ImblintError(f"the parser needs {need}; raise `ulimit -v` or `-u`") from None
        thread.join()
    if errors:
        raise errors[0]
    return results[0]


@contextmanager
def _tuned_interpreter() -> Iterator[None]:
    limit, stack = sys.getrecursionlimit(), threading.stack_size(STACK_BYTES)
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(stack)
