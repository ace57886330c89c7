"""Standard output for results; standard error for everything that is said about them."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from imblint.core.errors import ImblintError
from imblint.reports.terminal import Terminal, printable

QUIET_SECONDS = 0.5
"""A run that is over by then shows no progress bar."""
REDRAW_SECONDS = 0.1


def terminal_for(stream: TextIO, color: str = "auto") -> Terminal:
    """`color` is the flag: `always`, `never` or `auto`."""
    width = None
    with suppress(OSError, ValueError):
        width = os.get_terminal_size(stream.fileno()).columns or None
    if color != "auto":
        return Terminal(color == "always", width)
    if os.environ.get("NO_COLOR"):
        return Terminal(False, width)
    forced = any(os.environ.get(v, "") not in ("", "0") for v in ("FORCE_COLOR", "CLICOLOR_FORCE"))
    return Terminal(forced or _is_capable(stream), width)


def _is_capable(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Console:
    def __init__(self, color: str = "auto", results: TextIO | None = None) -> None:
        self._color = color
        self._results = results or sys.stdout
        self.out = terminal_for(self._results, color)
        self.err = terminal_for(sys.stderr, color)

    def on_stderr(self) -> Console:
        """For results that must stay out of standard output."""
        return Console(self._color, sys.stderr)

    def write(self, result: str | bytes) -> None:
        _write(self._results, result)

    def say(self, line: str) -> None:
        _write(sys.stderr, line + "\n")

    def warn(self, message: str) -> None:
        self.say(f"{self.err.paint('warning:', 'warning')} {printable(message)}")

    def error(self, message: str) -> None:
        self.say(f"{self.err.paint('error:', 'error')} {printable(message)}")

    @contextmanager
    def progress(self) -> Iterator[Callable[[int, int], None] | None]:
        """A bar that appears on a terminal once a run turns out long, and leaves no trace."""
        if not _is_capable(sys.stderr):
            yield None
            return
        first_due = due = time.monotonic() + QUIET_SECONDS

        def draw(done: int, total: int) -> None:
            nonlocal due
            if done < total and time.monotonic() >= due:
                due = time.monotonic() + REDRAW_SECONDS
                count = f" {done:,}/{total:,} files"
                size = max(min((self.err.width or 80) - len(count) - 12, 30), 0)
                bar = "#" * (size * done // total)
                _write(sys.stderr, f"\rChecking [{bar:-<{size}}]{count}\x1b[K")

        def announce() -> None:
            """No count comes while files are searched, or while the first large one is read."""
            nonlocal due
            if due == first_due:
                due = time.monotonic() + REDRAW_SECONDS
                _write(sys.stderr, "\rChecking...\x1b[K")

        try:
            with _alarm(QUIET_SECONDS, announce):
                yield draw
        finally:
            if due != first_due:
                _write(sys.stderr, "\r\x1b[K")


@contextmanager
def _alarm(seconds: float, ring: Callable[[], None]) -> Iterator[None]:
    """By a signal, since a timer's thread would keep the check from forking its workers."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    previous = signal.signal(signal.SIGALRM, lambda *_: ring())
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _write(stream: TextIO, content: str | bytes) -> None:
    if isinstance(content, str):
        content = content.encode(stream.encoding, "backslashreplace")
    try:
        stream.buffer.write(content)
        stream.buffer.flush()
    except OSError as error:
        # Python flushes the stream again at exit, which must not fail a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise ImblintError(f"cannot write the output: {error.strerror}") from error
