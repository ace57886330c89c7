"""Reading data by subscripts, loops and unpacking."""

from __future__ import annotations

from collections.abc import Collection

from imblint.core.record import changed
from imblint.domain.arrays import (
    amounts,
    class_lists,
    manual_scores,
    sampling,
    score_columns,
    searches,
)
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.run import Run
from imblint.domain.values import (
    BATCHES,
    CLASSES,
    EACH,
    INDICES,
    OPAQUE,
    Among,
    Amount,
    Data,
    Groups,
    Hits,
    Loss,
    Mask,
    Measure,
    RandomMask,
    meaning,
)
from imblint.facts.counts import label_of
from imblint.facts.events import Prediction
from imblint.facts.rows import (
    SEVERAL_COLUMNS,
    Augment,
    ClassPick,
    Column,
    Content,
    Filter,
    Origin,
    Part,
    Rebalance,
    Rows,
    names_a_part,
)
from imblint.flow import containers
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Instance,
    Seq,
    Slice,
    Test,
    Text,
    Unknown,
    Value,
    constant,
    member,
)
from imblint.libraries import named
from imblint.syntax import nodes as n

IDENTITY = ("identity matrix",)
"""The key of `np.eye(n)`."""
_INVERSE = ("/", True, 1)
"""The key of `1 / unknown`. Looked up by the labels, that is the inverse of their counts."""


def column_of(run: Run, frame: Data, key: object) -> Value:
    """`df["y"]`: what the code assigned to that column, or else the file's own."""

    if names_a_part(key) and not (frame.rows.origin.site or frame.rows.course or frame.role):
        return _part_of(run, frame, key)

    def read(value: Value) -> Value:
        known = meaning(value)
        if known is NONE:  # this branch did not assign it
            return _loaded_column(frame, key)
        if isinstance(known, Amount):
            return changed(known, rows=frame.rows) if known.shape == "example" else known
        if not isinstance(known, Data):
            return Data(frame.rows, Column(str(key), known, True))
        if known.role is INDICES and set(known.rows.parts) - set(frame.rows.parts):
            return known  # `graph.train_mask` marks one part of the rows
        has_name = known.column.name is not None or frame.members
        column = known.column if has_name else Column(str(key), known, known.column.relabelled)
        return changed(known, rows=frame.rows, column=column, single=frame.single)

    return run.flow.each((frame.columns or {}).get(key, NONE), read)


def _part_of(run: Run, parts: Data, name: object) -> Value:
    """`data_sets["test"]`: what was taken for one table is a dict of them."""
    if name in (parts.columns or {}):
        return (parts.columns or {})[name]
    whole = parts.rows.origin
    origin = run.sources.setdefault((whole, name), Origin(unseen=whole.unseen, lead=whole.lead))
    origin.link(whole)
    return changed(parts, rows=Rows(origin), columns=None)


def _loaded_column(frame: Data, key: object) -> Data:
    if isinstance(frame.role, Groups):
        return changed(frame, selection=(key,))
    if frame.role and frame.role is not OPAQUE:
        return frame
    content: Content | None = "token ids" if key == "input_ids" else frame.content
    found = Data(frame.rows, frame.column, content=content, single=frame.single)
    if frame.base is None and not frame.rows.origin.balance:
        file = frame.rows.origin.file
        if file and file.reader == "folders" and named("torchvision", "labelled", str(key)):
            key = "targets"  # the same labels, with their files
        found.column = Column(key if isinstance(key, str | int) else None)
        found.augmented = frame.augmented
    return found


def item(run: Run, value: Value, index: Value, node: n.Expr) -> Value | None:
    known, by = meaning(value), meaning(index)
    if isinstance(value, Unknown) and value.key is IDENTITY and isinstance(by, Data):
        return by
    if isinstance(value, Seq) and value.kind == "shape":
        return member(Unknown(), None)
    if isinstance(by, Data) and isinstance(by.role, Measure) and by.role.sweep:
        if by.role.score.by_hand and not by.role.step and by.role.sweep.loop in run.flow.loops:
            return by  # `amounts[missed & fraud]` prices one candidate's errors
        if by.role.against_limit and isinstance(known, Data) and isinstance(known.role, Measure):
            return by  # `recall[precision >= 0.9].max()` sums the curve up, as its area does
        return searches.pick(run, value, by.role.sweep, node)
    is_range = isinstance(value, Seq) and value.kind == "steps"
    if is_range and isinstance(value, Seq) and (step := searches.step_at(run, value, index)):
        return step
    if isinstance(by, Seq) and by.kind == "tuple" and by.items:
        manual_scores.note_indexing(run, by.items, node)
        return _two_dimensional(run, value, by, node)
    if isinstance(known, Amount):
        return amounts.item(run, known, index, node)
    if isinstance(known, Dict) and (entry := amounts.entry_of_class(run, known, index)):
        return entry
    if (
        isinstance(value, Unknown)
        and value.key == _INVERSE
        and isinstance(by, Data)
        and not by.role
    ):
        return amounts.item(run, Amount("class", {EACH: -1}), by, node)
    quota = by.upper if isinstance(by, Slice) and not by.lower else None
    if quota and (files := class_lists.drawn(run, value, quota, False, run.flow.site(node))):
        return files
    if isinstance(known, Seq) and isinstance(by, Slice) and not known.exact:
        examples = seen_data(run, known)
        # Other lists of positions may hold whole folds, and a slice of those cuts no rows.
        of_a_class = examples and examples.role == INDICES and sampling.picked_class(examples.rows)
        if examples and (of_a_class or not examples.role) and examples.rows.course:
            return run.flow.sequence([select(run, examples, by, node)], exact=False)
    if isinstance(known, Seq) and (fold := _fold_at(run, known, constant(index))):
        return fold
    if isinstance(known, Seq | Dict) and isinstance(by, Data):
        if not by.role and _is_one_for_each_class(known):
            return None
        amount = amounts.as_amount(run, known)
        are_codes = amount and 0 in (amount.numbers or {}).values() and amounts.are_labels(amount)
        if amount and not are_codes and by.role is not INDICES:
            return amounts.item(run, amount, index, node)
        if isinstance(known, Dict) or by.role not in (INDICES, None) or not by.rows.course:
            return _looked_up(known, by)
    elif not isinstance(known, Data):
        selects = isinstance(by, Data | Test) or (isinstance(by, Slice) and known is value)
        if not (selects and isinstance(known, Unknown | Instance)):
            return None
    return select(run, as_data(run, value), index, node)


def _fold_at(run: Run, folds: Seq, position: object) -> Data | None:
    """`folds[0]` and `folds[1]` share no row, though one value stands for both."""
    fold = folds.items[0] if len(folds.items) == 1 and not folds.exact else None
    if not (isinstance(position, int) and isinstance(fold, Data) and fold.role is INDICES):
        return None
    if not any(part.split.folds and part.held_out for part in fold.rows.parts[-1:]):
        return None
    picked = Filter(blind=True, by_positions=True)
    return fold.then(run.pickings.setdefault((folds, position), picked))


def _is_one_for_each_class(table: Seq | Dict) -> bool:
    """`[[] for _ in classes]` holds no rows to select from."""
    items = table.items if isinstance(table, Seq) else []
    return bool(items) and all(isinstance(one, Seq) and not one.items for one in items)


def _looked_up(table: Seq | Dict, by: Data) -> Value | None:
    """A table of names indexed by labels gives the same classes."""
    values = table.items if isinstance(table, Seq) else table.values()
    if by.role is not CLASSES and values and all(isinstance(value, Const) for value in values):
        return by.relabelled()
    return None


def _two_dimensional(run: Run, value: Value, index: Seq, node: n.Expr) -> Value | None:
    known = meaning(value)
    if isinstance(known, Amount):
        labels = next((one for one in index.items if seen_data(run, one)), None)
        if labels and known.shape == "class":  # `weights[y, None]`
            return amounts.item(run, known, labels, node)
        return known
    if not isinstance(known, Data | Unknown):
        return None
    data = as_data(run, value).rearranged()
    rows, last = index.items[0], index.items[-1]
    chosen = select(run, data, rows, node)
    if not isinstance(chosen, Data) or len(index.items) == 1:
        return chosen
    if isinstance(last, Test) and last.holds and isinstance(last.key, str):
        return column_of(run, chosen, last.key)  # `frame.columns == name`
    key = _only_position(last) if isinstance(last, Slice) else constant(last)
    if isinstance(key, str) or (isinstance(last, Seq) and last.items and last.exact):
        return select(run, chosen, last, node)
    if isinstance(key, int) and not chosen.role and chosen.column.name is None:
        return changed(chosen, column=Column(key, None if data.as_loaded else object()))
    if chosen.prediction and isinstance(whole := meaning(value), Data):
        is_first = key == 0 and len(index.items) == 2 and not isinstance(rows, Const)
        chosen = score_columns.taken(run, whole, chosen, "first" if is_first else "other", node)
    elif not chosen.role and key != 1:
        chosen = changed(chosen, of_one_class=True)
    if chosen.single and last in run.flow.open_loops:  # `matrix[i, j]`
        return changed(chosen, column=SEVERAL_COLUMNS)
    if any(isinstance(i, Slice) and constant(i.step) == -1 for i in index.items[1:]):
        return changed(chosen, augmented=run.flow.site(node))
    return changed(chosen, as_loaded=False)


def _only_position(columns: Slice) -> int | None:
    lower, upper = constant(columns.lower), constant(columns.upper)
    if lower == -1 and columns.upper is None:
        return -1
    return lower if isinstance(lower, int) and upper == lower + 1 else None


def select(run: Run, data: Data, index: Value, node: n.Expr) -> Value:
    """`data[index]`."""
    if isinstance(index, Slice):
        data = score_columns.moved(data) if data.single else data
        return sampling.sliced(run, data, index, run.flow.site(node))
    key = constant(index)
    if isinstance(key, str):
        return column_of(run, data, key)
    if isinstance(key, int):
        if data.members:
            return _member(data, data.members[key % len(data.members)])
        if data.columns and key in data.columns:
            return column_of(run, data, key)
        return changed(data, single=data.role is not INDICES and data.base is None)
    if isinstance(index, Seq) and all(isinstance(i, Const | Text) for i in index.items):
        names = [constant(i) for i in index.items]
        if len(names) == 1 and isinstance(names[0], str) and index.exact:
            return column_of(run, data, names[0])
        if data.columns and index.exact and None not in names:
            data = hiding_predictions(data, data.columns.keys() - names)
        several = index.exact and len(names) > 1 and not data.role
        column = SEVERAL_COLUMNS if several else data.column
        return changed(data, column=column, selection=tuple(names), as_loaded=False)
    by = as_data(run, index) if isinstance(index, Test) else seen_data(run, index)
    if by is None:
        if data.single and index in run.flow.open_loops:  # `matrix[i][j]`, in a loop over `j`
            data = changed(data, column=SEVERAL_COLUMNS)
        if isinstance(index, Unknown) and index.is_input and not data.role:
            # Most likely a column name; the same parameter is the same column.
            data = changed(data, column=Column(None, index))
        picked = Filter(blind=True)
        if isinstance(index, Unknown) and not (data.single or index in run.flow.open_loops):
            picked = run.pickings.setdefault(index, Filter(blind=True, by_positions=True))
        return changed(data, rows=data.rows.then(picked), as_loaded=False)
    manual_scores.note_selection(run, data, by, node)
    if by.role is CLASSES:
        return data
    if isinstance(data.role, Hits) and by.prediction and not by.prediction.is_labels:
        data = changed(data, role=None)  # the hits in a band of confidence judge the confidence
    if isinstance(data.role, Loss) and isinstance(by.role, Mask) and by.role.label in ("0", "1"):
        data = changed(data, role=changed(data.role, by_class=True))
    if data.role is None and isinstance(by.role, Hits):  # `labels[hits]` may be counted by class
        return changed(data, rows=selected_rows(data.rows, by), columns={"hit": by})
    if data.role is CLASSES and by.role is None:
        return by.relabelled()  # `names[label]` is each example's class by name
    if data.role is CLASSES and by.role is INDICES and by.rows.origin.unseen:
        for part in by.rows.parts[-1:]:  # `patients[i]`, for `i` in a fold of their numbers
            part.split.unstratified = None
    if str(by.column.name).endswith("_mask") and not (by.role or by.rows.history):
        picked = run.pickings.setdefault((by.rows.origin, by.column.name), Filter())
        return data.then(picked)  # `graph.test_mask` gives the same nodes each time
    return changed(data, rows=selected_rows(data.rows, by), single=by.single)


def hiding_predictions(frame: Data, gone: Collection[object]) -> Data:
    """A table that is shown without these columns does not show what they held."""
    held = (frame.columns or {}).items()
    kept = {k: v for k, v in held if not (k in gone and getattr(v, "prediction", None))}
    return changed(frame, columns=kept or None)


def selected_rows(rows: Rows, by: Data) -> Rows:
    """`X[y == 1]` or `X[train_positions]`."""
    role = by.role
    if isinstance(role, Mask):
        if role.label:
            return rows.picked(role.labels, role.label)
        if role.thinned:
            return rows.then(*(event for event in role.thinned if event not in rows.history))
        role.filter = role.filter or Filter(by=role.labels)
        return rows.then(role.filter)
    if isinstance(role, Among):
        return rows.then(*(part for part in role.parts if part not in rows.history))
    if isinstance(role, RandomMask):
        role.split.inputs.append(rows)
        return rows.then(role.split.part(role.held_out))
    if isinstance(role, Prediction | Hits):
        return rows.then(Filter())
    added = by.rows.beyond(rows)
    if not any(isinstance(event, Part) for event in added):
        # Positions worked out from several views of each example put no copies into these rows.
        added = [event for event in added if not isinstance(event, Augment)]
    # Copies stand at the end, where positions that were counted without them do not reach.
    is_earlier = by.rows.origin is rows.origin and any(
        isinstance(event, Rebalance) and event.kind == "over" for event in rows.beyond(by.rows)
    )
    for event in added:
        if isinstance(event, Part) and not is_earlier:
            event.split.inputs.append(rows)
    if added:
        by.rows.origin.link(rows.origin)
    return rows.then(*added) if role is INDICES or added else rows.then(Filter())


def _member(whole: Data, part: Data) -> Data:
    return changed(part, rows=whole.rows, single=whole.single)


def element(run: Run, value: Value) -> Value | None:
    known = meaning(value)
    is_loader = isinstance(known, Instance) and getattr(known.meaning, "role", None) is BATCHES
    if isinstance(known, Instance) and (is_loader or known.cls.find("__getitem__")):
        known = as_data(run, known)
    if isinstance(known, Instance) and known.cls.find("__iter__"):
        return _next_of(run, known)
    if isinstance(known, Amount):
        return amounts.element(known)
    if not isinstance(known, Data):
        return None
    if known.role is BATCHES:
        return changed(known, role=None)
    if isinstance(known.role, Groups):
        by = known.role.by
        rows = known.rows.then(ClassPick(by, EACH) if by else Filter())
        return Seq([Data(known.rows, role=CLASSES), changed(known, rows=rows, role=None)])
    return changed(known, single=True)


def _next_of(run: Run, wrapper: Instance) -> Value | None:
    """The user's own iterable, such as one that moves a loader's batches to a device."""
    items = run.call_method(wrapper, "__iter__", n.Expr())
    if items is wrapper:
        return run.call_method(wrapper, "__next__", n.Expr())
    return containers.element(run.flow, items, n.Expr()) if isinstance(items, Seq | Data) else None


def unpack(run: Run, value: Value, count: int) -> list[Value] | None:
    known = meaning(value)
    if isinstance(known, Amount):
        return amounts.unpack(known, count)
    if isinstance(known, Seq) and known.kind == "shape":
        return [known.items[0], *(member(Unknown(), None) for _ in range(count - 1))]
    if not isinstance(known, Data):
        return None
    if len(known.members) == count:
        return [_member(known, part) for part in known.members]
    if known.role is INDICES and count == 2 and sampling.picked_class(known.rows):
        # `left, right = np.where(links == 0)`: cells of a matrix are no class of examples.
        return [Data(Rows(known.rows.origin, (Filter(),)), role=INDICES)] * count
    if known.role is OPAQUE:
        return [known.then(Filter()) for _ in range(count)]
    if known.prediction and known.prediction.level == "unknown":
        return [known.recoded() for _ in range(count)]  # some of several results may be scores
    riders = known.columns or {} if known.base else {}
    return [riders.get(i) or changed(known, members=()) for i in range(count)]


def label_in(value: Value | None) -> str | None:
    """The class that a value names: a constant, or each in turn."""
    known = meaning(value)
    if isinstance(known, Const):
        return label_of(known.value)
    if isinstance(known, Unknown):
        return EACH if known.default is None else label_in(known.default)
    if isinstance(known, Data) and known.role is CLASSES:
        return EACH
    return None
