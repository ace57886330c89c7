"""What a rule reports, before it has positions."""

from __future__ import annotations

from imblint.core.findings import Severity
from imblint.core.record import record
from imblint.facts.balance import Balance
from imblint.flow.site import Site

Steps = list[tuple[Site | None, str]]

SETTLE_BALANCE = (
    'to settle it, count the classes and set `balance = "skewed"` or `"balanced"`, '
    "or `targets`, in `[tool.imblint]`"
)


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
    hidden_by: tuple[str, ...] = ()


def evidence(balance: Balance) -> Steps:
    if balance.state != "skewed":
        return []
    return [
        (balance.site, "the classes are counted here" if balance.counts else "this shows the skew")
    ]
