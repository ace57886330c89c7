"""The lines of config files that a finding's trace shows."""

from __future__ import annotations

from collections.abc import Iterable

from imblint.core.findings import SWITCHED_OFF, Span, Step
from imblint.facts.mistake import Mistake
from imblint.flow.conditions import COMPOUND, TRUTHY
from imblint.flow.settings import origin_of

_ON = "the config chooses this"
_MOST_STEPS = 3


def config_steps(mistake: Mistake, others: Iterable[Mistake]) -> tuple[Step, ...]:
    """The settings that keep these steps from running, and the nearest that chooses each.

    The last step only uses what the others made, and a setting that all share starts the program.
    `others` are the same mistake on other ways: a switch that can be either way is not its cause.
    """
    met = {a for other in others for when in other.conditions for a in when}
    either_way = {a.negated() for a in met if a.key is TRUTHY or a.key is COMPOUND}
    conditions = [[a for a in when if a not in either_way] for when in mistake.conditions]
    steps: dict[Span, str] = {}
    for assumption in dict.fromkeys(one for when in conditions for one in when):
        if assumption.by_default is False and (origin := origin_of(assumption)):
            steps[origin.span()] = SWITCHED_OFF
    for when in conditions[:-1] or conditions:
        own = (
            a for a in reversed(when) if not conditions[1:] or any(a not in c for c in conditions)
        )
        origins = (origin_of(assumption) for assumption in own if assumption.by_default)
        if origin := next((one for one in origins if one and _has_line(one.value)), None):
            steps.setdefault(origin.span(), _ON)
    return tuple(Step(*step) for step in steps.items())[:_MOST_STEPS]


def _has_line(value: object) -> bool:
    """A mapping stands for a key that it leaves out, unless it holds weights by class."""
    return not isinstance(value, dict) or all(str(key).isdecimal() for key in value)
