"""Drawing rows at random or by position: from one class it may be half of a rebalancing."""

from __future__ import annotations

from imblint.domain.coercion import as_data, opposite, seen_data
from imblint.domain.registry import Call, function, method
from imblint.domain.run import Run
from imblint.domain.values import (
    EACH,
    INDICES,
    Amount,
    Data,
    Groups,
    Mask,
    changed,
    meaning,
)
from imblint.facts.rows import ClassPick, Draw, Filter, Part, Rebalance, Rows, Split
from imblint.flow.conditions import Assumption
from imblint.flow.site import Site
from imblint.flow.values import Const, Seq, Slice, Unknown, Value, number

_LONGEST_PREVIEW = 50
_FEWEST_DRAWN = 10
"""Fewer rows of a class are taken to show it, or so that no part lacks it."""


def picked_class(rows: Rows) -> ClassPick | None:
    """The class that these rows were narrowed to, if they have not been split or joined since."""
    for event in reversed(rows.history):
        if isinstance(event, ClassPick):
            return event
        if isinstance(event, Rebalance):
            break
    return None


def _blind_draw(call: Call, data: Data, replace: bool, share: float | None) -> Data:
    """A subsample, which becomes one part of a split if the rest is then taken too."""
    rows = data.rows.then(Filter(blind=True))
    if replace:
        return changed(data, rows=rows)
    split = Split(call.site(), "sample", [data.rows], complete=False)
    call.run.facts.splits.append(split)
    return changed(data, rows=rows.then(split.training if (share or 0) >= 0.5 else split.held_out))


def draw(data: Data, site: Site, size: Value | None, replace: bool, fraction: bool = False) -> Data:
    pick = picked_class(data.rows)
    if pick is None:
        return changed(data, rows=data.rows.then(Filter(blind=True)))
    size, amount = meaning(size), number(size)
    key: object = size
    deliberate, full = replace, False
    if isinstance(size, Amount) and size.powers:
        own = set(size.powers) == {pick.label}
        deliberate, full = not own or (replace and size.share != 1), not own and size.share == 1
        key = float(size.share or 0.5) if own else size.identity()
    elif isinstance(size, Amount) and size.powers is None:
        key = 0.5  # some part of a count, in a way that cannot be followed
    elif fraction:
        key = float(amount or 0.5)
        deliberate = replace and amount != 1
    elif amount is not None:
        key = int(amount)
    if size is None or (key == 1 and isinstance(key, float)):
        return data  # a shuffle or a bootstrap
    event = Draw(site, replace, deliberate, full or (pick.label == EACH and not fraction), key)
    return changed(data, rows=data.rows.then(event))


def kept_by_class(value: Value, assumption: Assumption) -> Value | None:
    """`if label == 1: positives.append(row)` picks a class, as a mask would."""
    mask = assumption.subject.role if isinstance(assumption.subject, Data) else None
    if not isinstance(mask, Mask) or mask.label is None:
        return None
    pick = ClassPick(mask.labels, mask.label if assumption.holds else opposite(mask.label))

    def picked(item: Value) -> Value:
        plain = isinstance(item, Data) and item.role in (None, INDICES)
        return (
            changed(item, rows=item.rows.then(pick)) if plain and isinstance(item, Data) else item
        )

    return (
        changed(value, items=list(map(picked, value.items)))
        if isinstance(value, Seq)
        else picked(value)
    )


def repeated(data: Data, site: Site) -> Data:
    if picked_class(data.rows) is None:
        return data
    return changed(data, rows=data.rows.then(Draw(site, True, True, False)))


def _replaces(call: Call) -> bool:
    return call.constant("replace", True) is not False


@method(Data, "sample", "n frac replace weights")
def _sample(call: Call, data: Data) -> Value:
    run, site, fraction = call.run, call.site(), call.get("frac", "fraction")
    replace = call.constant("replace", False) is True
    weights = meaning(call.get("weights"))
    if isinstance(weights, Amount) and weights.falls_with_frequency:
        kind = "over" if replace else "under"
        return changed(data, rows=run.rebalanced(Rebalance(site, kind, data.rows, weights.labels)))
    if isinstance(data.role, Groups):
        frame = changed(data, role=None)
        if fraction or not data.role.by:
            return changed(frame, rows=data.rows.then(Filter(blind=True)))
        by_class = Rebalance(site, "over" if replace else "under", data.rows, data.role.by)
        return changed(frame, rows=run.rebalanced(by_class))
    if fraction and number(fraction) == 1 and not replace:
        return data
    if picked_class(data.rows):
        return draw(data, site, fraction or call.get("n") or Const(1), replace, bool(fraction))
    return _blind_draw(call, data, replace, (number(fraction) or 1) if fraction else None)


@function("sklearn.utils", "resample")
def _resample(call: Call) -> Value:
    site, replace = call.site(), _replaces(call)
    arrays = [as_data(call.run, arg) for arg in call.args]
    if not arrays:
        return as_data(call.run, None)
    first = draw(arrays[0], site, call.get("n_samples"), replace)
    added = first.rows.history[len(arrays[0].rows.history) :]
    results: list[Value] = [changed(data, rows=data.rows.then(*added)) for data in arrays]
    return results[0] if len(results) == 1 else call.run.flow.sequence(results)


@function("numpy.random", "choice", "a size replace p")
@function("random", "choices", "population")
@function("random", "sample", "population k")
def choice(call: Call) -> Value | None:
    source, size = call.get("a", "population"), call.get("size", "k")
    known = meaning(source)
    if isinstance(known, Amount) and known.rows:
        source = Data(known.rows, role=INDICES)
    data = seen_data(call.run, source)
    if data is None:
        return None
    if size is None:
        return changed(data, single=True)
    replace = call.name != "sample" and _replaces(call)
    weights = meaning(call.get("p", "weights"))
    if isinstance(weights, Amount) and weights.falls_with_frequency:
        evened = Rebalance(call.site(), "over", data.rows, weights.labels)
        return changed(data, rows=call.run.rebalanced(evened))
    if picked_class(data.rows):
        return draw(data, call.site(), size, replace)
    return _blind_draw(call, data, replace, getattr(meaning(size), "share", None))


@method(Data, "repeat tile repeat_interleave", "repeats")
def _repeat(call: Call, data: Data) -> Value:
    return repeated(data, call.site())


@method(Data, "head tail", "n")
def _head(call: Call, data: Data) -> Value:
    if isinstance(data.role, Groups) and data.role.by and call.get("n"):
        return _sample(call, data)
    if picked_class(data.rows):
        return draw(data, call.site(), call.get("n") or Const(5), False)
    return changed(data, rows=data.rows.then(Filter()))


def sliced(run: Run, data: Data, index: Slice, site: Site) -> Data:
    """`[:cut]` and `[cut:]` of the same rows are a split."""
    lower = None if number(index.lower) == 0 else index.lower
    if (lower is None and index.upper is None) or data.single or data.prediction:
        return data
    cut = meaning(lower or index.upper)
    if pick := picked_class(data.rows):
        if pick.label == EACH and (lower is not None or isinstance(cut, Unknown)):
            return changed(data, rows=data.rows.then(Filter()))  # a window of each group's history
        if 0 < (number(cut) or 0) < _FEWEST_DRAWN:
            return changed(data, rows=data.rows.then(Filter()))
        return draw(data, site, cut, False)
    at_length = isinstance(cut, Amount) and cut.share == 1 and cut.rows
    if len(data.joined) == 2 and (at_length or data.joined[0].parts != data.joined[1].parts):
        return changed(data, rows=data.joined[lower is not None], joined=())  # taken apart again
    if at_length or 0 < abs(number(cut) or 0) <= _LONGEST_PREVIEW:
        return changed(data, rows=data.rows.then(Filter()))
    # A cut that is computed twice from the same length is the same cut.
    where = (cut.share, cut.identity()) if isinstance(cut, Amount) else cut and cut.identity()
    key = data.rows.course or data.rows.origin, where
    if key not in run.cuts:
        run.cuts[key] = Split(site, "slicing", [], complete=False, evident=False), set()
        run.facts.splits.append(run.cuts[key][0])
    split, sides = run.cuts[key]
    held_out = lower is not None
    sides.add(held_out)
    split.inputs.append(data.rows)
    split.complete = len(sides) == 2
    split.evident |= isinstance(cut, Amount) and 0 < (cut.share or 0) < 1
    return changed(data, rows=data.rows.then(split.part(held_out)))


def without(run: Run, data: Data, dropped: Data) -> Data:
    """The rows that remain when those of `dropped` are removed."""
    added = dropped.rows.beyond(data.rows)
    last = added[-1] if added else None
    if isinstance(last, Part):
        last.split.complete = True
        return changed(data, rows=data.rows.then(last.other))
    pick = next((event for event in added if isinstance(event, ClassPick)), None)
    if pick and isinstance(last, Draw) and (last.deliberate or pick.label != "1"):
        thinned = Rebalance(last.site, "under", data.rows, pick.labels, full=False)
        return changed(data, rows=run.rebalanced(thinned))
    rest = ClassPick(pick.labels, opposite(pick.label)) if pick and last is pick else Filter()
    return changed(data, rows=data.rows.then(rest))
