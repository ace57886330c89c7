"""The lines of config files that a finding's trace shows."""

from __future__ import annotations

from collections.abc import Iterable

from imblint.core.findings import Finding, Span, Step
from imblint.flow.settings import origin_of
from imblint.flow.site import Site

_ON = "the config chooses this"
_OFF = "this config does not choose it, but another value here would"
_MOST_STEPS = 3


def config_steps(sites: Iterable[Site]) -> tuple[Step, ...]:
    """The settings that some of these steps depend on. One that all do only starts the program."""
    conditions = [site.when for site in sites]
    steps: dict[Span, str] = {}
    for assumption in dict.fromkeys(one for when in conditions for one in when):
        origin = origin_of(assumption)
        if not origin or assumption.by_default is None:
            continue
        is_shared = len(conditions) > 1 and all(assumption in when for when in conditions)
        if not assumption.by_default:
            steps[origin.span()] = _OFF
        elif not is_shared and _has_line(origin.value):
            steps.setdefault(origin.span(), _ON)
    off_first = sorted(steps, key=lambda span: steps[span] != _OFF)
    return tuple(Step(span, steps[span]) for span in off_first[:_MOST_STEPS])


def _has_line(value: object) -> bool:
    """A mapping stands for a key that it leaves out, unless it holds weights by class."""
    return not isinstance(value, dict) or all(str(key).isdecimal() for key in value)


def is_switched_off(finding: Finding) -> bool:
    return any(step.message == _OFF for step in finding.trace)
