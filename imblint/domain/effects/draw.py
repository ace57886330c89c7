"""Drawing rows at random. Joined to the other class, a draw from one class rebalances."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts, class_lists, indexing, joining, sampling
from imblint.domain.arrays.coercion import as_data, fresh, seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.values import EACH, INDICES, Amount, Data, Groups, meaning
from imblint.facts.rows import Filter, Labels, Rebalance
from imblint.flow.values import Const, Dict, Unknown, Value, constant, number
from imblint.syntax import nodes as n


def _blind(call: Call, data: Data, replace: bool, share: float | None) -> Data:
    if replace:
        return data.then(Filter(blind=True))
    rows = joining.set_aside(call.run, data.rows, call.site(), share or 0, call.library)
    return changed(data, rows=rows)


def _evened(call: Call, data: Data, grows: bool, by: Labels | None, full: bool = True) -> Data:
    event = Rebalance(call.site(), "over" if grows else "under", data.rows, by, full)
    return changed(data, rows=call.run.rebalanced(event))


def sample(
    call: Call,
    data: Data,
    *,
    size: Arg,
    share: Arg = None,
    replace: Arg = None,
    weights: Arg = None,
) -> Value:
    """`fraud.sample(n=len(normal), replace=True)` or `df.groupby("y").sample(100)`."""
    repeats, odds = constant(replace) is True, meaning(weights)
    if isinstance(odds, Amount) and odds.falls_with_frequency:
        call.run.escape(odds)  # from here on the drawn rows answer for them
        return _evened(call, data, repeats, odds.labels)
    if isinstance(data.role, Groups):
        frame = changed(data, role=None)
        if share or not data.role.by or sampling.is_handful(size):
            return _blind(call, frame, repeats, number(share))
        return _evened(call, frame, repeats, data.role.by)
    if number(share) == 1 and not repeats:
        return data
    if sampling.picked_class(data.rows):
        return sampling.draw(
            call.run, data, call.site(), share or size or Const(1), repeats, bool(share)
        )
    evened = sampling.matched(call.run, data, call.site(), size, repeats)
    return evened or _blind(call, data, repeats, (number(share) or 1) if share else None)


def by_class(call: Call, data: Data, *, by: Arg, shares: Arg) -> Value:
    """`df.sampleBy("y", {0: 0.1, 1: 1.0})`. Equal shares keep the classes as they were."""
    given = shares.values() if isinstance(shares, Dict) else []
    if len({share.identity() for share in given}) < 2:
        return data.then(Filter(blind=bool(given)))
    labels = as_data(call.run, indexing.select(call.run, data, by or Unknown(), call.node)).labels
    return _evened(call, data, False, labels, full=False)


def together(call: Call, *, size: Arg, replace: Arg) -> Value:
    """`resample(X_rare, y_rare, n_samples=len(common))`: the same draw from each array."""
    arrays = [as_data(call.run, arg) for arg in call.args]
    if not arrays:
        return fresh(unseen=True)
    drawn = call.run, arrays[0], call.site(), size, constant(replace) is not False
    first = sampling.matched(*drawn) or sampling.draw(*drawn)
    added = first.rows.history[len(arrays[0].rows.history) :]
    results: list[Value] = [data.then(*added) for data in arrays]
    return results[0] if len(results) == 1 else call.run.flow.sequence(results)


def choice(
    call: Call, *, population: Arg, size: Arg, replace: Arg, weights: Arg, may_repeat: bool = True
) -> Value | None:
    """`np.random.choice(common, len(rare), replace=False)`."""
    known, odds = meaning(population), meaning(weights)
    repeats = may_repeat and constant(replace) is not False
    if files := class_lists.drawn(call.run, population, size, repeats, call.site()):
        return files
    if size is None and call.run.flow.open_loops and class_lists.are_files(call.run, population):
        name = changed(as_data(call.run, population).then(_few(call, population)), single=True)
        class_lists.note_pick(call.run, population, name)
        return name
    if not repeats:
        class_lists.note_surplus(call.run, size)
    if isinstance(known, Amount) and known.rows:
        population = Data(known.rows, role=INDICES)
    if isinstance(known, Unknown) and getattr(meaning(size), "rows", None):
        population = as_data(call.run, known)  # one folder's files, as many as another has
    data = seen_data(call.run, population)
    if data is None or size is None:
        return data and changed(data.then(_few(call, population)), single=True)
    if isinstance(odds, Amount) and odds.falls_with_frequency:
        call.run.escape(odds)
        return _evened(call, data, True, odds.labels)
    if sampling.picked_class(data.rows):
        if sampling.is_handful(size):
            return data.then(_few(call, population))
        return sampling.draw(call.run, data, call.site(), size, repeats)
    evened = sampling.matched(call.run, data, call.site(), size, repeats)
    return evened or _blind(call, data, repeats, getattr(meaning(size), "share", None))


def _few(call: Call, population: Value | None) -> Filter:
    """A loop inside the one over the classes may run more often for some of them."""
    flow = call.run.flow
    outer = [item for loop in flow.open_loops[:-1] for item in (loop, *getattr(loop, "items", ()))]
    key = n.dotted(getattr(call.node_of(population), "index", None))
    is_repeated = population in outer or flow.scope.get(key or "") in outer
    return Filter(blind=True, few_at_random=not is_repeated)


def by_odds(call: Call, weights: Value, *, replace: Arg) -> Value | None:
    """`torch.multinomial(weights, n, replacement=True)` gives positions, as a sampler does."""
    odds = meaning(weights)
    if not isinstance(odds, Amount) or not (odds.rows and odds.falls_with_frequency):
        return None
    call.run.escape(odds)
    repeats = constant(replace) is True
    full = repeats and not odds.softened and (odds.powers or {})[EACH] <= -1
    return _evened(call, Data(odds.rows, role=INDICES), repeats, odds.labels, full)


def positions(call: Call, *, low: Arg, high: Arg, size: Arg) -> Value | None:
    """`np.random.randint(0, len(rare), len(common))`."""
    rows = amounts.positions_in(meaning(high or low))
    if rows is None or size is None:
        return rows
    return choice(call, population=rows, size=size, replace=None, weights=None)


def repeat(call: Call, data: Data, *, times: Arg) -> Value:
    """`np.repeat(rare, 10, axis=0)` or `df.index.repeat(np.where(df.y == 1, 5, 1))`."""
    each = meaning(times)
    if isinstance(each, Amount) and each.shape == "example" and each.labels:
        return _evened(call, data, True, each.labels, full=each.falls_with_frequency)
    return sampling.repeated(data, call.site())


def head(call: Call, data: Data, *, size: Arg) -> Value:
    """`common.head(len(rare))`."""
    if isinstance(data.role, Groups) and data.role.by and size:
        return sample(call, data, size=size)
    is_optional_limit = isinstance(size, Unknown) and size.is_setting and not constant(size)
    if sampling.picked_class(data.rows) and not is_optional_limit:
        return sampling.draw(call.run, data, call.site(), size or Const(5), False)
    return sampling.matched(call.run, data, call.site(), size) or data.then(
        Filter(by=data.sorted_by)
    )
