"""Operations that keep an array's rows: elementwise functions, reductions and lookups."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays import (
    amounts,
    arithmetic,
    indexing,
    joining,
    loss_terms,
    manual_scores,
    orders,
    sampling,
    score_columns,
    searches,
)
from imblint.domain.arrays.coercion import (
    as_test,
    fresh,
    is_probability,
    mask_of,
    pooled_predictions,
    seen_data,
)
from imblint.domain.call import Arg, Call
from imblint.domain.effects import layer
from imblint.domain.values import (
    ANY_COLUMN,
    CLASSES,
    EACH,
    INDICES,
    OPAQUE,
    Among,
    Amount,
    Cutoff,
    Data,
    Groups,
    Hits,
    Loss,
    Mask,
    Measure,
    meaning,
)
from imblint.facts.networks import Squash
from imblint.facts.rows import (
    SEVERAL_COLUMNS,
    ClassPick,
    Column,
    Labels,
    Origin,
    Part,
    Rebalance,
    Rows,
)
from imblint.flow.calls import call_with
from imblint.flow.site import Site
from imblint.flow.values import (
    Const,
    Dict,
    Function,
    Partial,
    Ref,
    Seq,
    Unknown,
    Value,
    constant,
    contents,
    number,
)
from imblint.libraries import named
from imblint.syntax import nodes as n

_SMALLEST_IMAGE = 16
"""Tables are reshaped for convolutions too, into smaller grids."""


def same(call: Call, value: Value, *, reshapes: bool = False) -> Value:
    """`x.astype(float)`: the rows, and what their values mean, are as before."""
    if reshapes and isinstance(value, Data):
        return score_columns.moved(value.rearranged())
    return value


def copy(call: Call, value: Value) -> Value:
    """`df.copy()`: changes in place no longer reach the original."""
    return changed(value) if isinstance(value, Data) else value


def recoded(call: Call, data: Data) -> Value:
    """`kmeans.predict(X)`: the same rows with other values."""
    return data.recoded()


def token_ids(call: Call, data: Data, *, dtype: Arg) -> Value:
    """`tokenizer(texts)`. Padding to floats proves nothing: signals are padded too."""
    are_ids = dtype is None or constant(dtype) == "int32"
    return changed(data.recoded(), content="token ids" if are_ids else None)


def operator(call: Call, data: Data, *, other: Arg, op: str) -> Value | None:
    """`predicted.eq(labels)`."""

    def apply(right: Value) -> Value:
        return arithmetic.binary(call.run, op, data, right, call.node) or Unknown()

    return call.run.flow.each(other, apply) if other else None


def unary(call: Call, data: Data, *, op: str) -> Value | None:
    """`torch.exp(-loss)`."""
    return arithmetic.unary(call.run, op, data)


def reduce(call: Call, data: Data, *, axis: Arg, averages: bool = False) -> Value:
    """`(y == 1).sum()` counts a class, and `(predicted == y).mean()` is accuracy."""
    role = data.role
    if isinstance(role, Hits):
        return manual_scores.count_hits(call.run, data)
    if isinstance(role, Loss):
        if axis:
            return loss_terms.summed_along(data, role)
        return changed(data, role=changed(role, reduced=True))
    if data.prediction:
        level, pick = data.prediction.level, sampling.picked_class(data.rows)
        if pick and data.prediction.trying:  # `flagged[y == 1].sum()` are a candidate's hits
            return manual_scores.by_class(call.run, data, pick.labels, call.node)
        if level == "exponential":
            return data
        if averages and (level == "squared error" or (axis and level != "labels")):
            return data.rearranged()
        is_total = level == "probability" or (level == "scaled" and not axis)
        return data.at("total" if is_total else "derived")
    if isinstance(role, Mask):
        count = amounts.count_of(role.labels, role.label)
        return changed(count, may_be_array=bool(axis), in_proportion=averages)
    if isinstance(role, Measure | Cutoff):
        return batches.note_reduction(call.run, data, axis, call.node)
    if isinstance(role, Groups):
        return pooled_predictions(data) or fresh(unseen=True)
    if data.augmented or data.single or (axis and averages):
        return data.recoded()
    count = changed(amounts.count_of(data.labels, "1"), in_proportion=averages)
    return changed(count, may_be_array=bool(axis), of_columns=number(axis) == 0)


def argmax(call: Call, data: Data, *, axis: Arg) -> Value:
    """`scores.argmax(1)` turns scores into labels, and `f1s.argmax()` picks a threshold."""
    searches.note_pick(call.run, [data], call.node, "max" in call.name)
    if data.prediction:
        site = call.site()
        layer.note_argmax(call.run, data, axis, site, used=True)
        return manual_scores.hardened(data, site)
    if data.column[:2] == SEVERAL_COLUMNS[:2] and number(axis) in (1, -1) and not data.role:
        return changed(data, column=ANY_COLUMN).recoded()  # one-hot columns become one class
    return data if isinstance(data.role, Measure) else data.relabelled()


def extreme(
    call: Call, data: Data, *, positions_along: Arg, axis: Arg, with_positions: bool = False
) -> Value:
    """`f1s.max()`, or `_, predicted = outputs.max(1)`."""
    if isinstance(data.role, Measure) and data.role.sweep and not call.args:
        return searches.pick(call.run, data, data.role.sweep, call.node) or data
    of_a_row = number(positions_along or axis) in (1, -1) or (data.single and not call.values())
    if of_a_row and named("arrays", "extreme", call.name):
        data = score_columns.taken(call.run, data, data, "largest", call.node)
    if with_positions or number(positions_along) is not None:
        scores = data if data.prediction else call.run.guessed_prediction(data, call.node)
        site = call.site()
        if positions_along:
            layer.note_argmax(call.run, scores, positions_along, site, used=False)
        scores = scores.rearranged()
        return Seq([scores, manual_scores.hardened(scores, site)], kind="extremes")
    if isinstance(data.role, Groups) and call.name == "max" and len(data.selection) == 1:
        # `df.groupby("patient").sick.max()` is the label of each patient.
        groups = Origin(unseen=True, of_groups=True)
        return Data(Rows(groups), Column(str(data.selection[0]), object(), True))
    is_plain = data.role in (None, CLASSES) or isinstance(data.role, Groups)
    return Unknown() if is_plain else data  # `max(classes) + 1` is only a number


def sort(call: Call, data: Data) -> Value:
    """`results.sort_values("f1")` may pick a threshold."""
    orders.note_sorting(call.run, data)
    names = [constant(item) for value in call.values() for item in contents(value)]
    keys = [data.columns[name] for name in names if data.columns and name in data.columns]
    searches.note_pick(call.run, keys[:1] or [data], call.node)
    if names and isinstance(names[0], str) and not data.role:
        return changed(data, sorted_by=Labels(data.rows, Column(names[0])))
    return orders.ascending(call.run, data, in_place=call.name == "sort") or data


def ranked(call: Call, data: Data) -> Value | None:
    """`scores, classes = torch.sort(outputs)`."""
    if not (data.prediction and data.prediction.model.library == "torch"):
        return None
    return extreme(call, data, positions_along=None, axis=None, with_positions=True)


def element(call: Call, data: Data) -> Value | None:
    """`next(batches)`."""
    return indexing.element(call.run, data)


def describe(call: Call, data: Data) -> Value:
    """`x.dim()` gives no data, and `x.type(float)` the same."""
    return data if call.values() else Unknown()


def argsort(call: Call, data: Data, *, axis: Arg) -> Value:
    """`np.argsort(x)` gives row positions, and `scores.argsort(1)` each row's classes in order."""
    if data.prediction and number(axis) == 1:
        return manual_scores.hardened(data, call.site())
    return data if isinstance(data.role, Measure) else Data(data.rows, role=INDICES)


def rounded(call: Call, data: Data, *, digits: Arg) -> Value:
    """`probabilities.round()` turns them into labels."""
    guess = data.prediction
    whole = digits is None or number(digits) == 0
    if guess and whole and not guess.percent and guess.level not in ("total", "scaled"):
        return manual_scores.hardened(data, call.site())
    return data


def probability(call: Call, data: Data, *, squash: Squash = "sigmoid") -> Value:
    """`torch.sigmoid(logits)`."""
    if data.role in (None, OPAQUE):
        data = call.run.guessed_prediction(data, call.node)
    if not data.prediction:
        return data.recoded()
    head = layer.after(data.prediction.head, layer.squashing(call.site(), squash))
    if data.prediction.level in ("derived", "exponential"):
        return data.at("derived", head=head)
    return data.at("probability", sure=True, head=head)


def still_probability(call: Call, data: Data) -> Value | None:
    """`np.maximum(p, 1 - p)` is a probability too."""
    return score_columns.moved(data.headless()) if is_probability(data) else None


def squared(call: Call, data: Data) -> Value | None:
    """`np.square(p - y)`."""
    return operator(call, data, other=Const(2), op="**") if data.prediction else None


def log_probability(call: Call, data: Data) -> Value:
    """`F.log_softmax(logits)` gives logits again."""
    return data if data.prediction and data.prediction.level == "raw" else data.recoded()


def nonzero(call: Call, data: Data, *, of_cells: bool = False) -> Value:
    """`np.flatnonzero(y == 1)` gives the positions of one class.

    Positions `of_cells` that are kept unflattened are pairs, such as the links of a matrix.
    """
    if isinstance(data.role, Measure) or (data.prediction and _is_assigned_to(call.site())):
        return data
    if of_cells and call.site().assigned() and isinstance(data.role, Mask):
        data = mask_of(data, None)
    mask = data if data.role else mask_of(data, "1")
    return Data(indexing.selected_rows(data.rows, mask), role=INDICES)


def _is_assigned_to(positions: Site) -> bool:
    """`said[np.where(scores > t)] = 1`, where the positions do what their mask would."""
    targets = getattr(positions.statement, "targets", ())
    return any(getattr(target, "index", None) is positions.node for target in targets)


def where(call: Call, test: Data) -> Value:
    """`np.where(y == 1, 10, 1)` weights examples; `np.where(y == 1)` gives positions."""
    if len(call.args) < 2:
        return test.recoded() if call.args else nonzero(call, test)
    given = [meaning(choice) or choice for choice in call.args]
    decides = test.prediction or test.role in call.run.compared
    if decides and all(isinstance(choice, Const) for choice in given):
        return test
    if searches.is_searched(test):  # `np.where(scores >= t, rare, others.argmax(1))`
        guesses = [one for one in given if isinstance(one, Data) and one.prediction]
        if all(one.prediction and one.prediction.is_labels for one in guesses):
            return test
    if weights := amounts.chosen_by_class(call.run, as_test(test), given[0], given[1]):
        return weights
    if all(map(is_probability, given)):
        return given[0]  # `np.where(p > 0.5, p, 1 - p)`
    kept = next((c for c in given if isinstance(c, Data | Amount)), test)
    if isinstance(kept, Amount):
        return changed(kept, may_be_array=True)
    others = [one for one in given[1:] if isinstance(one, Data) and one.role]
    if kept is given[0] and kept.prediction and isinstance(test.role, Mask) and not others:
        return kept.at("derived", only_for=test.role.label)
    if isinstance(kept.role, Loss):
        call.run.escape(Seq([one for one in given if one is not kept]), models=False)
        kept = changed(kept, role=changed(kept.role, by_class=True))
    return kept.recoded()


def mask(call: Call, data: Data, *, among: Arg) -> Value:
    """`df.age.isna()`, or `df.id.isin(ids)`, which takes the ids' split or undersampling."""
    if isinstance(among, Seq) and among.exact and len(among.items) == 1 and not data.role:
        return mask_of(data, indexing.label_in(among.items[0]))
    ids = seen_data(call.run, among)
    parts = ids.rows.events(Part) if ids else []
    if added := [part for part in parts if part not in data.rows.history]:
        if ids and ids.role is CLASSES and not ids.labels.other_column(data.labels):
            for part in added:  # each distinct id brings all its rows, so the split is by group
                part.split.unstratified = None
        return changed(data, role=Among(parts))
    if ids and ids.role is INDICES and data.role in (None, INDICES):
        # Repeated ids select a row once, so only undersampling carries over.
        new = [event for event in ids.rows.beyond(data.rows) if isinstance(event, Rebalance)]
        are_its_ids = ids.rows.origin.of_groups or ids.rows.origin is data.rows.origin
        if are_its_ids and new and all(event.kind == "under" for event in new):
            ids.rows.origin.link(data.rows.origin)
            return changed(data, role=Mask(data.labels, None, tuple(new)))
    if is_probability(data):
        return data.recoded()  # `isfinite(p).mean()` is no expected rate
    is_plain = data.role in (None, INDICES) or isinstance(data.role, Mask)
    return mask_of(data, None) if is_plain else data


def take(call: Call, data: Data, *, index: Arg, recodes: bool = False) -> Value:
    """`X.take(positions)`."""
    if is_probability(data) and getattr(meaning(index), "prediction", None):
        return score_columns.moved(data.headless())  # `p.gather(1, predicted)`
    if data.role or not index:
        return data.recoded() if recodes else data
    if sampling.picked_class(data.rows) and (size := _length_of_range(call, index)):
        return sampling.draw(call.run, data, call.site(), size, False)
    return indexing.select(call.run, data, index, call.node)


def _length_of_range(call: Call, index: Value) -> Value | None:
    """`common.select(range(len(rare)))` takes the first rows."""
    written = call.node_of(index)
    if isinstance(written, n.Call) and n.dotted(written.func) == "range" and len(written.args) == 1:
        return call.run.flow.evaluate(written.args[0])
    return None


def delete(call: Call, data: Data, *, rows: Arg) -> Value:
    """`np.delete(X, positions)`."""
    data, dropped = score_columns.moved(data), seen_data(call.run, rows)
    return sampling.without(call.run, data, dropped) if dropped else changed(data, as_loaded=False)


def reshape(call: Call, data: Data) -> Value:
    """`X.reshape(-1, 32, 32, 3)`: these rows are images, and were before."""
    data = score_columns.moved(data.rearranged())
    shape = call.args[0].items if call.args and isinstance(call.args[0], Seq) else call.args
    sizes = [number(size) for size in shape]
    if (
        data.role
        or len(sizes) != 4
        or sizes[3] not in (1, 3)
        or any(size and size < _SMALLEST_IMAGE for size in sizes[1:3])
    ):
        return data
    for rebalance in data.rows.events(Rebalance):
        if rebalance.blends and not data.column.coding:
            rebalance.interpolates = "pixels"
    return changed(data, content="pixels")


def mapped(
    call: Call, data: Data, *, function: Arg, looks_up: bool = False, whole_groups: bool = False
) -> Value:
    """`y.map(weights)`, `y.map({"no": 0, "yes": 1})` or `df.apply(function)`."""
    run, how = call.run, meaning(function)
    if isinstance(data.role, Groups):
        return _on_groups(call, data, data.role.by, how, whole_groups)
    if isinstance(how, Function | Partial | Ref):
        return _mapped(call, data, call_with(run.flow, how, call.node, changed(data, single=True)))
    if weights := weights_by_label(call, data, how):
        return weights
    if data.prediction:
        return data
    if isinstance(how, Dict) and looks_up and not how.others:
        targets = [value.identity() for value in how.values()]
        if len(set(targets)) == len(targets):
            return data.relabelled()
    return data.recoded() if data.column.name is not None else changed(data, as_loaded=False)


def weights_by_label(call: Call, labels: Data, table: Value | None) -> Value | None:
    """Each example's entry in `table`, unless that holds new labels."""
    weights = amounts.as_amount(call.run, table)
    if weights and not amounts.are_labels(weights):
        return amounts.item(call.run, weights, labels, call.node)
    return None


def _on_groups(call: Call, data: Data, by: Labels | None, how: Value | None, whole: bool) -> Value:
    frame = changed(data, role=None)
    if by and constant(how) in ("count", "size"):
        return changed(amounts.class_counts(by), shape="example", rows=data.rows)
    if by is None or not isinstance(how, Function) or not whole:
        return frame.recoded()
    group = frame.then(ClassPick(by, EACH))
    result = seen_data(call.run, call_with(call.run.flow, how, call.node, group))
    return joining.stack(call.run, [result], call.site()) if result else fresh(unseen=True)


def _mapped(call: Call, data: Data, result: Value) -> Value:
    known = meaning(result)
    if isinstance(known, Amount):
        return known
    if isinstance(known, Data) and known.role is OPAQUE:
        return changed(known, role=None, single=False)
    if isinstance(known, Data) and (known.role or known.rows.origin is not data.rows.origin):
        return changed(known, rows=data.rows, single=False)
    if data.prediction and all(isinstance(option, Const) for option in contents(result)):
        return manual_scores.hardened(data, call.site())
    if isinstance(known, Data) and data.column.name is None and known.column.name is not None:
        return changed(known, rows=data.rows, single=False)  # a function of each row
    augmented = known.augmented if isinstance(known, Data) else None
    return changed(data.recoded(), augmented=augmented or data.augmented)
