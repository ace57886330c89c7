"""`watch()`, and the findings of one block."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from imblint.core.catalog import rules
from imblint.core.findings import Finding, Severity, Span, Step
from imblint.core.settings import Settings

from ..problems import ImbalanceError, ImbalanceWarning, Problem, TrueScoreWarning
from . import dispatch
from .identities import ByIdentity
from .source import is_suppressed, statement_at

if TYPE_CHECKING:
    from ..labels import Labels
    from .history import History
    from .models import Event
    from .sightings import Unsettled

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
    "IMB015": "error",
    "IMB016": "warning",
    "IMB020": "error",
    "IMB021": "error",
    "IMB023": "error",
    "IMB024": "error",
    "IMB025": "error",
}
"""The rules that `watch()` applies."""

Counted = Literal["split", "resampling", "fit", "cross-validation", "score"]


class Watcher:
    """An open `watch()` block. `findings` lists what it saw, as the linter's `Finding`s."""

    def __init__(
        self,
        *,
        strict: bool = False,
        ignore: Iterable[str] | str = (),
        settings: Settings | None = None,
    ) -> None:
        self.strict = strict
        self.ignored = rule_codes(ignore)
        self.findings: list[Finding] = []
        self.counts: dict[str, int] = dict.fromkeys(get_args(Counted), 0)
        """How many splits, fits, scores and so on it saw."""
        self.unwatched: set[str] = set()
        """What it met and could not read."""
        self._settings = settings or Settings()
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
        outermost: Watcher = dispatch.watchers[0]
        if outermost._history is None:
            from .history import History

            outermost._history = History(outermost._settings)
        return outermost._history

    def begin(self) -> None:
        """Start a block or cell afresh."""
        self._reported: set[tuple[str, Span]] = set()
        self._deferred: dict[Hashable, Callable[[], None]] = {}
        self.steps: Counter[str | None] = Counter()
        """How often each observer of a training step has had a call in this epoch."""
        self.judged_weights: list[tuple[object, int]] = []
        """The class weights and batch sizes of the losses that this epoch has seen."""
        self.tallies: dict[Hashable, Any] = {}
        """The labels that torchmetrics has had at each line."""
        self.tallies_by_metric: ByIdentity[Any] = ByIdentity()
        self.unsettled: dict[Hashable, Unsettled] = {}

    def count(self, what: Counted) -> None:
        for watcher in dispatch.watchers:
            watcher.counts[what] += 1

    def note_unwatched(self, what: str) -> None:
        for watcher in dispatch.watchers:
            watcher.unwatched.add(what)

    def note_classes(self, site: Span, labels: Labels) -> None:
        """The call at `site` was given these labels. A notebook passes that on to the linter."""

    def defer(self, key: Hashable, judgement: Callable[[], None]) -> None:
        """Leave a judgement to the end of the block. It replaces an earlier one of its `key`."""
        self._deferred[key] = judgement

    def judge(self) -> None:
        """End a block or cell."""
        __tracebackhide__ = True
        deferred, self._deferred = self._deferred, {}
        for judgement in deferred.values():
            dispatch.guarded(judgement)
        for unsettled in self.unsettled.values():
            if not self.history.settles(unsettled):
                self.report_unsettled(unsettled)

    def report_unsettled(self, unsettled: Unsettled) -> None:
        __tracebackhide__ = True
        site = unsettled.site
        self.report(unsettled.problem, site, (site, "scored"), severity="warning")

    def report(
        self, problem: Problem, site: Span, *events: Event, severity: Severity | None = None
    ) -> bool:
        """Give one finding at `site`, the call that has to change. False if it is not shown."""
        __tracebackhide__ = True
        code = problem.code
        if code in self.ignored or (code, site) in self._reported:
            return False
        self._reported.add((code, site))
        trace = tuple(Step(span, f"{verb} here") for span, verb in events)
        severity = severity or SEVERITIES[code]
        finding = Finding(
            code, rules()[code].name, severity, problem.message, problem.help, site, trace
        )
        finding = replace(finding, statement=statement_at(site))
        if is_suppressed(finding):
            return False
        listening = [watcher for watcher in dispatch.watchers if code not in watcher.ignored]
        for watcher in listening:
            watcher.findings.append(finding)
        elsewhere = [f"{verb} {self._where(span, site)}" for span, verb in events if span != site]
        message = problem.message + (f" ({', '.join(elsewhere)})" if elsewhere else "")
        if any(watcher.strict for watcher in listening):
            raise ImbalanceError(code, message, problem.help)
        self.announce(ImbalanceWarning(code, message, problem.help), site)
        return True

    def add_true_scores(self, code: str, site: Span, lead: str, scores: str, used: Span) -> None:
        """Complete the finding at `site`. Its warning is out, so the scores get one at the end."""
        for watcher in dispatch.watchers:
            watcher.findings[:] = [
                replace(finding, message=lead + scores) if finding.key == (code, site) else finding
                for finding in watcher.findings
            ]
        warning = TrueScoreWarning(f"after the {code} {self._where(site, used)}, {scores}")
        self.tell_later((code, site), warning, used)

    def tell_later(self, key: tuple[str, Span], warning: Warning, site: Span) -> None:
        """`key` is that of the finding which the warning adds to."""
        self.defer(key, lambda: self.announce(warning, site))

    def announce(self, warning: Warning, site: Span) -> None:
        # With no registry, Python does not hold back a warning that it has shown before.
        warnings.warn_explicit(warning, type(warning), site.path, site.line)

    def file_name(self, path: str) -> str:
        return os.path.basename(path)

    def _where(self, span: Span, site: Span) -> str:
        of_file = "" if span.path == site.path else f" of {self.file_name(span.path)}"
        return f"on line {span.line}{of_file}"


def watch(*, strict: bool = False, ignore: Iterable[str] | str = ()) -> Watcher:
    """Flag imbalance mistakes in scikit-learn, torch, Keras and the boosters as they are made.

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
