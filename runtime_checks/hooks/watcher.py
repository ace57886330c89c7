"""`watch()`, and the findings of one block."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Self

from imblint.core.catalog import rules
from imblint.core.findings import Finding, Severity, Span, Step

from ..problems import ImbalanceError, ImbalanceWarning, Problem
from . import dispatch
from .comments import is_suppressed

if TYPE_CHECKING:
    from .history import History

SEVERITIES: dict[str, Severity] = {
    "IMB001": "error",
    "IMB002": "warning",
    "IMB003": "error",
    "IMB004": "warning",
    "IMB005": "error",
    "IMB006": "warning",
    "IMB007": "error",
    "IMB011": "error",
    "IMB012": "error",
    "IMB016": "warning",
}
"""The rules that `watch()` applies."""

Event = tuple[Span, str]
"""A place, and what was done there: "split", "resampled"."""


class Watcher:
    """An open `watch()` block. `findings` lists what it saw, as the linter's `Finding`s."""

    def __init__(self, *, strict: bool = False, ignore: Iterable[str] | str = ()) -> None:
        self.strict = strict
        self.ignored = rule_codes(ignore)
        self.findings: list[Finding] = []
        self._history: History | None = None
        self.begin()

    def __repr__(self) -> str:
        return f"<Watcher: {', '.join(f.code for f in self.findings) or 'no findings'}>"

    def __enter__(self) -> Self:
        if self in dispatch.watchers:
            raise RuntimeError("this watch() is already open")
        self.begin()
        dispatch.attach(self)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        __tracebackhide__ = True
        try:
            # After a failure, the report that would have followed is not held against anyone.
            if error is None or (isinstance(error, SystemExit) and not error.code):
                self.judge()
        finally:
            dispatch.detach(self)
            self._history = None
            self.begin()

    @property
    def history(self) -> History:
        """What has happened to the data, shared with the blocks around this one."""
        outermost = dispatch.watchers[0]
        if outermost._history is None:
            from .history import History

            outermost._history = History()
        return outermost._history

    def begin(self) -> None:
        """Start a block or cell afresh."""
        self._reported: set[tuple[str, Span]] = set()
        self._deferred: dict[Hashable, Callable[[], None]] = {}
        self.steps = 0
        """The calls of a loss in this epoch."""
        self.judged_weights: list[tuple[object, int]] = []
        """The class weights and batch sizes of the losses that this epoch has seen."""
        self.seen_rare_class: set[int] = set()
        """Targets, by their number of classes, that got a metric which sees the rare class."""

    def defer(self, key: Hashable, judgement: Callable[[], None]) -> None:
        """Leave a judgement to the end of the block. It replaces an earlier one of its `key`."""
        self._deferred[key] = judgement

    def judge(self) -> None:
        """End a block or cell."""
        __tracebackhide__ = True
        deferred, self._deferred = self._deferred, {}
        for judgement in deferred.values():
            judgement()

    def report(
        self, problem: Problem, site: Span, *events: Event, severity: Severity | None = None
    ) -> None:
        """Give one finding at `site`, the call that has to change."""
        __tracebackhide__ = True
        code = problem.code
        if code in self.ignored or (code, site) in self._reported:
            return
        self._reported.add((code, site))
        trace = tuple(Step(span, f"{verb} here") for span, verb in events)
        severity = severity or SEVERITIES[code]
        finding = Finding(
            code, rules()[code].name, severity, problem.message, problem.help, site, trace
        )
        if is_suppressed(finding):
            return
        listening = [watcher for watcher in dispatch.watchers if code not in watcher.ignored]
        for watcher in listening:
            watcher.findings.append(finding)
        elsewhere = [f"{verb} {self._where(span, site)}" for span, verb in events if span != site]
        message = problem.message + (f" ({', '.join(elsewhere)})" if elsewhere else "")
        if any(watcher.strict for watcher in listening):
            raise ImbalanceError(code, message, problem.help)
        self.announce(ImbalanceWarning(code, message, problem.help), site)

    def announce(self, warning: ImbalanceWarning, site: Span) -> None:
        # With no registry, Python does not hold back a warning that it has shown before.
        warnings.warn_explicit(warning, ImbalanceWarning, site.path, site.line)

    def file_name(self, path: str) -> str:
        return os.path.basename(path)

    def _where(self, span: Span, site: Span) -> str:
        of_file = "" if span.path == site.path else f" of {self.file_name(span.path)}"
        return f"on line {span.line}{of_file}"


def watch(*, strict: bool = False, ignore: Iterable[str] | str = ()) -> Watcher:
    """Flag imbalance mistakes in scikit-learn, imbalanced-learn and torch as they are made.

        with runtime_checks.watch() as seen:
            train()
        print([finding.code for finding in seen.findings])

    Each is one `ImbalanceWarning` at your line, or with `strict` an `ImbalanceError`.
    `ignore` takes rule codes or names. Results and random numbers are left as they are.
    """
    return Watcher(strict=strict, ignore=ignore)


def rule_codes(selectors: Iterable[str] | str) -> frozenset[str]:
    from imblint.core.errors import UsageError
    from imblint.project.config import resolve_codes

    if isinstance(selectors, str):
        selectors = selectors.replace(",", " ").split()
    try:
        return resolve_codes(map(str, selectors))
    except UsageError as error:
        raise ValueError(str(error)) from None
