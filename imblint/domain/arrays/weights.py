"""From a value given to a weight parameter to the fact that it weights the classes."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts, orders
from imblint.domain.arrays.coercion import filling_of
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import EACH, MAJOR, MINOR, OPAQUE, Amount, Data
from imblint.facts.counts import label_of
from imblint.facts.events import Weighting
from imblint.flow.conditions import both
from imblint.flow.settings import as_configured
from imblint.flow.site import Site
from imblint.flow.values import Const, Dict, Seq, Unknown, Value, constant, contents, flag, is_none
from imblint.libraries import named


def weightings(
    run: Run, site: Site, parameter: str, value: Value | None, library: str | None = None
) -> list[Weighting]:
    """One for each thing that `value` can be and that favours some class."""
    found = []
    for when, option in run.flow.options(amounts.lifted(run, value)) if value else ():
        for thing in reachable([option]):
            if isinstance(thing, Amount) and thing.source:
                thing.source.escaped = True  # from here on the weighting answers for them
        when = both(when, as_configured(option))
        there = changed(site, when=both(site.when, when)) if when else site
        if weighting := _searched_or_given(run, there, parameter, option):
            weighting.library = library
            found.append(weighting)
    run.facts.weightings += found
    return found


def left_to_search(run: Run, candidates: list[Value]) -> Value:
    """One of the `candidates`, as a search will pick it."""
    value = flag(None)
    run.candidates[value] = candidates
    run.escape(Seq([*candidates]), models=False)
    return value


def all_weigh(run: Run, site: Site, parameter: str, candidates: list[Value]) -> Weighting | None:
    """The last one's weighting, if each of them favours some class."""
    tried = [_weighting(run, site, parameter, one) for one in candidates]
    return tried[-1] if tried and all(one and one.certain for one in tried) else None


def _searched_or_given(run: Run, site: Site, parameter: str, value: Value) -> Weighting | None:
    every = all_weigh(run, site, parameter, run.candidates.get(value, []))
    found = every or _weighting(run, site, parameter, value)
    if found and run.candidates and any(item in run.candidates for item in contents(value)):
        found.searched, found.in_every_trial = True, found.certain
        found.searched_from_one = not run.searched_from_one.isdisjoint(contents(value))
    return found


def _weighting(run: Run, site: Site, parameter: str, value: Value) -> Weighting | None:
    if isinstance(value, Unknown) and isinstance(value.default, Seq) and not value.is_input:
        value = value.default  # `--weights 1 4 9`
    known, form = constant(value), named("models", "weight", parameter).get("form")
    if form == "positive" and known is None:
        known = filling_of(value)  # the same for every label
    if is_none(value) or (isinstance(value, Unknown) and value.default and not known):
        return None
    if form == "switch":
        on = str(known).lower() in ("true", "1", "+")
        return Weighting(site, parameter, automatic=True) if on else None
    if isinstance(known, str):
        on = bool(named("models", "weighting", known.lower()))
        return Weighting(site, parameter, automatic=True) if on else None
    amount = amounts.as_amount(run, value)
    if isinstance(known, int | float):
        amount = Amount("class", None, numbers={"0": known})
    if amount is None:
        if form == "per example" or isinstance(value, Const):
            return None
        items = value.items if isinstance(value, Seq) else []
        if len(set(map(constant, items))) == 1 and isinstance(items[0], Const):
            return None  # `[1.0] * n`
        computed = (
            isinstance(value, Data)
            and value.role is not OPAQUE
            and not value.rows.origin.counts
            and (value.column.coding or value.role)
        )
        certain = bool(computed or isinstance(value, Seq) or getattr(value, "entries", None))
        return Weighting(site, parameter, certain=certain, raised=_not_one(value))
    if form not in ("positive", "per example"):
        orders.note_reading(run, amount, site)
    numbers = amount.numbers
    if numbers and len(numbers) == 1:
        ((label, weight),) = numbers.items()
        if form == "positive":
            numbers = {"0": 1, "1": weight}
        else:
            numbers = {label: weight, "others": 1} if isinstance(value, Dict) else None
            if numbers is None:
                return None
    if numbers and len(set(numbers.values()) - {0}) < 2:
        return None  # a zero only leaves a class out, such as the padding
    is_ratio = form == "positive" and amount.shape == "one" and amount.made_at  # of two folders
    if amount.powers == {} and not (numbers or is_ratio):
        return None
    powers = amount.powers or {}
    slope = powers.get(EACH)
    if form == "positive" and amount.shape == "one":
        slope = amounts.positive_slope(powers)
    elif form == "positive" and numbers and len(numbers) > 2:
        numbers = None
    # `[1 / len(clips)] * len(clips)` evens patients, and nothing shows that it evens classes.
    may_even_groups = (
        form == "per example" and amount.shape == "unknown" and not (powers or numbers)
    )
    return Weighting(
        site,
        parameter,
        rising=None if slope is None else slope > 0,
        certain=not may_even_groups,
        assumes_rare_positive=amount.shape == "one" and bool({MAJOR, MINOR} & set(powers)),
        numbers=numbers,
        counted=amount.labels,
        written_at=amount.made_at,
        raised=max(numbers, key=numbers.__getitem__) if numbers else _not_one(value),
    )


def _not_one(weights: Value) -> str | None:
    """`{0: factor, 1: 1}` is written to raise class 0."""
    entries = weights.entries if isinstance(weights, Dict) else {}
    others = [label for label, weight in entries.items() if constant(weight) != 1]
    return label_of(others[0]) if len(others) == 1 else None
