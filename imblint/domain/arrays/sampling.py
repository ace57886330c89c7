"""Taking some of the rows: draws from one class, slices, and what is left over."""

from __future__ import annotations

import re
from copy import copy

from imblint.core.record import changed
from imblint.domain.arrays import cuts
from imblint.domain.arrays.coercion import as_data, fields_of, is_one_example, opposite
from imblint.domain.run import Run
from imblint.domain.values import EACH, INDICES, OTHER_CLASS, Amount, Data, Mask, meaning
from imblint.facts.counts import label_of
from imblint.facts.part_names import words_in
from imblint.facts.rows import ClassPick, Column, Draw, Filter, Labels, Part, Rebalance, Rows
from imblint.flow.conditions import Assumption, compatible
from imblint.flow.site import Site
from imblint.flow.values import Const, Dict, Seq, Slice, Unknown, Value, contents, number
from imblint.libraries import named
from imblint.syntax import nodes as n

_BY_CLASS = re.compile(r"(by|per)_(class|label)$|^(class|cls|label)_?(to_|2)?(ind|idx)")
_LONGEST_PREVIEW = 50
_FEWEST_DRAWN = 10
"""Fewer rows of a class are taken to show it, or so that no part lacks it."""


def picked_class(rows: Rows) -> ClassPick | None:
    """The class that these rows were narrowed to, if they have not been split or joined since."""
    for event in reversed(rows.history):
        if isinstance(event, ClassPick) and event.is_class:
            return event
        if isinstance(event, Rebalance):
            break
    return None


def is_handful(size: Value | None) -> bool:
    return 0 < (number(size) or 0) < _FEWEST_DRAWN


def draw(
    run: Run, data: Data, site: Site, size: Value | None, replace: bool, fraction: bool = False
) -> Data:
    """`fraud.sample(n=len(normal), replace=True)`: joined to the other class, this oversamples."""
    pick = picked_class(data.rows)
    if pick is None:
        return data.then(Filter(blind=True))
    size, amount = meaning(size), number(size)
    if not fraction and is_handful(size):
        return data.then(Filter())
    key: object = size
    deliberate, full = replace, False
    if isinstance(size, Amount) and size.powers:
        own = set(size.powers) == {pick.label} or (not replace and _may_be_recoded(size, pick))
        deliberate, full = not own or (replace and size.share != 1), not own and size.share == 1
        # `5000 * y.mean()` is some share of the class, as no more than all of it can be drawn.
        share = size.share if replace or (size.share or 0) <= 1 else None
        if size.in_proportion and size.powers == {pick.label: 1}:
            deliberate, share = False, None  # its natural share, even with replacement
        key = float(share or 0.5) if own else size.identity()
    elif isinstance(size, Amount) and size.powers is None:
        key = 0.5  # some part of a count, in a way that cannot be followed
    elif fraction:
        key = float(amount or 0.5)
        deliberate = replace and amount != 1
    elif amount is not None:
        key = int(amount)
    if size is None or (key == 1 and isinstance(key, float)):
        return data  # a shuffle or a bootstrap
    if pick.label == EACH and not fraction:
        was_even = data.rows.origin.balance == "balanced" and not pick.labels.column.coding
        full = full or is_one_quota(run, size)
        if (was_even and data.rows.narrowings == [pick]) or not (
            full or deliberate or isinstance(key, float)
        ):
            return data.then(Filter())
    return data.then(Draw(site, replace, deliberate, full, key))


def _may_be_recoded(size: Amount, pick: ClassPick) -> bool:
    """A share of `kind != "normal"` may be that of the class which is now picked as 1."""
    is_named = {*OTHER_CLASS, EACH, "<gap>"}.isdisjoint(size.powers or ())
    return is_named and pick.label in ("0", "1") and size.share != 1


def is_one_quota(run: Run, size: Value) -> bool:
    """Whether every class gets this size. A long tail is cut with another for each."""
    if any(size in contents(item) for item in run.flow.open_loops):
        return False
    if isinstance(size, Amount):
        return size.powers == {} and not (size.made_at and size.made_at.loops)
    if isinstance(size, Unknown):
        is_parameter = size.is_input and size.key is None
        return is_parameter or isinstance(size.key, str) or size.default is not None
    return isinstance(size, Const)


def matched(
    run: Run, data: Data, site: Site, size: Value | None, replace: bool = False
) -> Data | None:
    """`sound[:len(cracked)]`: joined to that other source, this may even two classes."""
    size = meaning(size)
    if not isinstance(size, Amount) or not size.rows or picked_class(data.rows):
        return None
    if size.powers and size.labels:
        # The rows `df[df.y > 0]` are drawn up to the count of the class `df.y == 0`.
        by = next((event.by for event in data.rows.events(Filter)[-1:]), None)
        if not by or by.column.name is None or by.column.name != size.labels.column.name:
            return None
        rest = ClassPick(by, opposite(next(iter(size.powers))))
        return draw(run, data.then(rest), site, size, replace)
    if (size.share or 0) < 1 or size.rows.origin is data.rows.origin:
        return None
    if _are_absent_links(data, site):
        return None
    splits = [part.split for rows in (size.rows, data.rows) for part in rows.parts[-1:]]
    if splits and not compatible(splits[0].site.when, splits[-1].site.when):
        return None  # one list, as each of two branches made it
    return data.then(Filter(matched=Draw(site, replace, True, size.share == 1, size.rows.origin)))


def _are_absent_links(data: Data, site: Site) -> bool:
    """Negative sampling thins no table. Only names tell its pairs from the files of a class."""
    origin = data.rows.origin
    file = re.split(r"[/\\]", origin.file.path)[-1].partition(".")[0] if origin.file else ""
    words = (*words_in(site.node, whole=True), file, origin.lead.name if origin.lead else "")
    return any(named("models", "absent_links", word.lower()) for word in words)


def kept_by_class(run: Run, value: Value, assumption: Assumption) -> Value | None:
    """`if label == 1: positives.append(row)` picks a class, as a mask would."""
    mask = assumption.subject.role if isinstance(assumption.subject, Data) else None
    if column := _label_field(value, assumption):
        value = as_data(run, value)
        mask = Mask(Labels(value.rows, Column(column)), label_of(assumption.key))
    if not isinstance(mask, Mask) or mask.label is None or not mask.labels.may_be_classes:
        return None
    label = mask.label if assumption.holds else opposite(mask.label)
    return _picked(value, ClassPick(mask.labels, label))


def _label_field(row: Value, assumption: Assumption) -> str | None:
    """The key in `row["label"] == 1`, for a record that was parsed from JSON or the like."""
    field = assumption.subject
    if not (isinstance(field, Unknown) and field.parent is row and isinstance(field.key, str)):
        return None
    is_label = isinstance(assumption.key, int | str) and named("models", "label", field.key.lower())
    return field.key if is_label else None


def filed_by_class(value: Value, key: Value, node: n.Expr) -> Value | None:
    """`rows_of[label].append(row)`. Rows are filed by patient too, so the names count."""
    if not isinstance(key, Data) or key.role or not key.labels.may_be_classes:
        return None
    holder = getattr(getattr(node, "func", None), "value", None)
    written = holder.args[0] if isinstance(holder, n.Call) and holder.args else None
    words = (*words_in(written or getattr(holder, "index", None)), str(key.column.name))
    table = holder.func if isinstance(holder, n.Call) else holder  # `by_class.setdefault(...)`
    is_by_class = any(map(_BY_CLASS.search, words_in(getattr(table, "value", None))))
    if not (is_by_class or any(named("models", "label", word.lower()) for word in words)):
        return None
    if isinstance(value, Unknown) and value.is_position:
        value = Data(key.rows, role=INDICES, single=True)
    return _picked(value, ClassPick(key.labels, EACH))


def _picked(value: Value, pick: ClassPick) -> Value:
    def picked(item: Value) -> Value:
        plain = isinstance(item, Data) and item.role in (None, INDICES)
        return item.then(pick) if plain and isinstance(item, Data) else item

    if isinstance(value, Seq):
        return changed(value, items=list(map(picked, value.items)))
    if not is_one_example(value):
        return picked(value)
    fields = copy(fields_of(value))
    fields.update({name: picked(field) for name, field in fields.items()})
    return changed(value, **{"entries" if isinstance(value, Dict) else "attributes": fields})


def repeated(data: Data, site: Site) -> Data:
    """`[fraud] * 10`."""
    if picked_class(data.rows) is None:
        return data
    return data.then(Draw(site, True, True, False))


def sliced(run: Run, data: Data, index: Slice, site: Site) -> Data:
    """`[:cut]` and `[cut:]` of the same rows are a split."""
    # Where the rows are a choice, so is their length: each option has its own cut.
    start, end = (cut and run.flow.narrow(cut) for cut in (index.lower, index.upper))
    index = changed(index, lower=start, upper=end)
    lower = None if number(start) == 0 else start
    if data.single or data.prediction:
        return data
    if lower is None and index.upper is None:
        step, pick = number(index.step) or 1, picked_class(data.rows)
        thins = step > 1 and pick and pick.label != EACH  # `common[::10]`
        return draw(run, data, site, Const(1 / step), False, fraction=True) if thins else data
    cut = meaning(lower or index.upper)
    if pick := picked_class(data.rows):
        return _of_one_class(run, data, pick, changed(index, lower=lower), site)
    at_length = isinstance(cut, Amount) and cut.share == 1 and cut.rows
    if len(data.joined) == 2 and (at_length or data.joined[0].parts != data.joined[1].parts):
        return changed(data, rows=data.joined[lower is not None], joined=())  # taken apart again
    is_multiple = isinstance(cut, Amount) and (cut.share or 0) > 1  # `sound[: 2 * len(cracked)]`
    if at_length or is_multiple or 0 < abs(number(cut) or 0) <= _LONGEST_PREVIEW:
        return (lower is None and matched(run, data, site, cut)) or data.then(Filter())
    return data.then(*cuts.parts(run, data.rows, lower, index.upper, site))


def _of_one_class(run: Run, data: Data, pick: ClassPick, index: Slice, site: Site) -> Data:
    """A slice of one class is a draw, and may also be its share of a split."""
    lower, cut = index.lower, meaning(index.lower or index.upper)
    if pick.label == EACH and _is_a_turn_of_a_sampler(run, site.node):
        return data.then(Draw(site, False, True, True))
    if cuts.is_a_share(cut):
        since = data.rows.history[data.rows.history.index(pick) :]
        parts = cuts.parts(run, data.rows, lower, index.upper, site, pick)
        data = data.then(*parts)
        is_the_rest = lower and (parts[-1].split.complete or parts[-1].split.evident)
        if is_the_rest or any(isinstance(event, Draw) for event in since):
            return data  # the earlier draw, or the other side, says whether the classes are evened
    if pick.label == EACH and (lower is not None or isinstance(cut, Unknown)):
        return data.then(Filter())  # a window of each group's history
    return draw(run, data, site, cut, False)


def _is_a_turn_of_a_sampler(run: Run, node: n.Expr) -> bool:
    """`rows[used : used + self.k]` in `__iter__`: each batch gets as many rows of every class."""
    function, end = (
        run.flow.frames[-1].function,
        getattr(getattr(node, "index", None), "upper", None),
    )
    if not (function and function.definition.name == "__iter__" and isinstance(end, n.Binary)):
        return False
    return end.op == "+" and isinstance(end.right, n.Attribute | n.Literal)


def without(run: Run, data: Data, dropped: Data) -> Data:
    """`df.drop(part.index)`: the other part of a split, or the other class."""
    added = dropped.rows.beyond(data.rows)
    last = added[-1] if added else None
    if isinstance(last, Part):
        last.split.complete = True
        return data.then(last.other)
    if isinstance(last, Rebalance):
        return data.then(Filter(rest_of=last))
    pick = next((event for event in added if isinstance(event, ClassPick)), None)
    if isinstance(last, Draw) and not dropped.rows.related(data.rows):
        return data.then(Filter())  # which rows these are was lost
    if isinstance(last, Draw) and not pick and isinstance(last.size, float) and last.size < 1:
        return data.then(changed(last, size=1 - last.size))  # the rest of that class
    if pick and isinstance(last, Draw) and (last.deliberate or pick.label != "1"):
        thinned = Rebalance(last.site, "under", data.rows, pick.labels, False, thinned=pick.label)
        return changed(data, rows=run.rebalanced(thinned))
    rest = ClassPick(pick.labels, opposite(pick.label)) if pick and last is pick else Filter()
    return data.then(rest)
