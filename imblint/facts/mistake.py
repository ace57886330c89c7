"""What a rule reports, before it has positions."""

from __future__ import annotations

from collections.abc import Collection

from imblint.core.findings import IfSkewed, Severity
from imblint.core.problems import SETTLE_BALANCE as SETTLE_BALANCE
from imblint.core.record import record
from imblint.facts.balance import Balance
from imblint.flow.conditions import Condition
from imblint.flow.site import Site
from imblint.syntax import nodes as n

Steps = list[tuple[Site | None, str]]


@record
class Mistake:
    site: Site
    message: str
    help: str
    trace: Steps
    """A step with no site is left out."""
    subject: object = None
    """The fact at fault, for planning a fix."""
    severity: Severity | None = None
    """Where it is not the rule's usual one."""
    causes: Collection[object] = ()
    """The facts that it follows from. A graver rule that reports one of them hides it."""
    unless_scored: tuple[str, ...] = ()
    """Kinds of score that clear it, if another file gives one to the saved model of `subject`."""
    unless_used: Site | None = None
    """Where a remedy is built that clears it, if another script trains with what is built there."""
    unless_trained: bool = False
    """It is cleared by a program that imports its file, and trains without coming to it."""
    wrong_call: Site | None = None
    """The call to change, where `site` lies in a helper that is right as it is."""
    written_at: Site | None = None
    """The faulty formula, where several calls may receive it. One finding stands for them."""
    if_skewed: IfSkewed | None = None

    @property
    def conditions(self) -> list[Condition]:
        return [site.when for site, _ in self.trace if site]


def evidence(balance: Balance) -> Steps:
    if balance.state != "skewed":
        return []
    return [
        (balance.site, "the classes are counted here" if balance.counts else "this shows the skew")
    ]


def wrong_call(site: Site, right: list[Site]) -> Site | None:
    """The innermost call on the way to `site` by which it is never reached rightly."""
    ways = [other.calls for other in right if other.calls and other.root in (None, site.root)]
    shared = {node for calls in ways for node, _ in calls}
    for depth in reversed(range(len(site.calls) if ways else 0)):
        node = site.calls[depth][0]
        if node not in shared and isinstance(node, n.Call):
            # `main()` passes nothing, so there is nothing in it to change.
            return site.caller(depth) if node.args or node.keywords else None
    return None
