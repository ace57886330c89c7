"""Assignments to a subscript of data: a new column, a mask, or weights by class."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import (
    amounts,
    manual_scores,
    searches,
)
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.arrays.indexing import column_of
from imblint.domain.run import Run
from imblint.domain.values import (
    INDICES,
    OPAQUE,
    Among,
    Amount,
    Data,
    meaning,
)
from imblint.facts.counts import label_of
from imblint.facts.rows import (
    SEVERAL_COLUMNS,
    ClassPick,
    Column,
    Filter,
    Labels,
    names_a_part,
)
from imblint.flow.values import (
    Const,
    Either,
    Seq,
    Slice,
    Unknown,
    Value,
    constant,
    number,
)
from imblint.syntax import nodes as n


def store(run: Run, container: Value, index: Value, value: Value, node: n.Expr) -> Value | None:
    """`df["y"] = labels`, `weights[label] = 1 / count` or `predicted[scores > 0.5] = 1`."""
    target, stored = meaning(container), meaning(value)
    if isinstance(stored, Either):
        stored = amounts.as_amount(run, stored) or stored
    where = (isinstance(index, Seq) and index.kind == "tuple" and index.items) or [index]
    key = constant(where[-1])
    manual_scores.note_store(run, where, value, node)
    if run.facts.sweeps and (thresholds := searches.filled_with(target, where[-1], value)):
        return thresholds
    gets_column = isinstance(key, str) and isinstance(node, n.Subscript)
    if (
        isinstance(target, Unknown)
        and gets_column
        and isinstance(stored, Data)
        and stored.prediction
    ):
        target = as_data(run, container)
    if isinstance(target, Data) and isinstance(key, str):
        by = seen_data(run, where[0]) if len(where) > 1 else None
        if by and by.prediction and isinstance(value, Const):
            value = by
        elif by and _is_fold(by) and isinstance(stored, Const | Unknown):
            value = Data(target.rows, Column(key), Among(by.rows.parts[-1:]))
        elif by and by.role is INDICES and isinstance(stored, Const):
            _tag_part(run, target, key, label_of(stored.value), by)
        return _store_column(run, target, key, value, partly=len(where) > 1)
    if isinstance(stored, Amount) and isinstance(target, Data | Amount | Unknown):
        return None if isinstance(key, str) else amounts.stored(stored, meaning(where[0]))
    if isinstance(target, Unknown) and number(value) == 1 and (labels := _one_hot(where)):
        return labels
    if isinstance(target, Unknown) and not isinstance(where[0], Const) and target.parent is None:
        filling = _marked(run, where[0]) if constant(value) else seen_data(run, value)
        return changed(filling, single=False) if filling else None
    if isinstance(target, Amount) and number(value) and _is_everything(index):
        return amounts.levelled(run, target)
    if isinstance(target, Amount) and target.powers == {}:
        mask = meaning(where[0])  # `weights[y == 1] = 10`
        rest = Const((target.numbers or {}).get("0", 1))
        if isinstance(mask, Data) and (chosen := amounts.chosen_by_class(run, mask, value, rest)):
            return chosen
        return changed(target, powers=None, numbers=None)  # no longer all equal
    if not isinstance(target, Data):
        return None
    by = seen_data(run, where[0])
    blank = target.column.coding
    if isinstance(blank, Unknown) and constant(value) and (marked := _marked(run, where[0])):
        blank.meaning = changed(marked, single=False)  # `graph.train_mask[positions] = True`
    if target.prediction and (isinstance(stored, Const) or searches.is_searched(by)):
        if searches.is_searched(by) or _sets_a_class(stored, node):
            return searches.overruled(target, by, run.flow.site(node))
        return target.headless()
    if by and by.prediction and isinstance(stored, Const):
        return by
    if isinstance(stored, Data) and stored.role and stored.role is not OPAQUE:
        return changed(stored.headless(), single=False)
    if isinstance(stored, Data) and target.rows.origin.counts:
        return changed(stored, single=False)  # an empty array is being filled
    is_filled = isinstance(key, int) and target.rows.origin.counts and not target.rows.origin.site
    return target.recoded() if (by or is_filled) and isinstance(stored, Const) else target


def _sets_a_class(stored: Value | None, node: n.Expr) -> bool:
    """`scores[scores > 0.5] = 1`. A floor, a cap or a zero for some rows leaves them scores."""
    test, value = getattr(node, "index", None), number(stored)
    limit = test.right if isinstance(test, n.Binary) else None
    is_cap = isinstance(limit, n.Literal) and limit.value == value
    return value is None or (value != 0 and value % 1 == 0 and not is_cap)


def _is_everything(index: Value) -> bool:
    return isinstance(index, Slice) and not (index.lower or index.upper or index.step)


def _one_hot(where: list[Value]) -> Data | None:
    """`matrix[i, label] = 1`, which may mark several classes in a row."""
    labels = meaning(where[-1]) if len(where) == 2 else None
    if not isinstance(labels, Data) or labels.role:
        return None
    return changed(labels, column=SEVERAL_COLUMNS if labels.single else labels.column, single=False)


def _is_fold(positions: Data) -> bool:
    """`df.loc[held_out, "fold"] = number`."""
    last = positions.rows.parts[-1:]
    return positions.role is INDICES and any(p.held_out and p.split.folds for p in last)


def _tag_part(run: Run, frame: Data, column: str, tag: str, positions: Data) -> None:
    """`df.loc[val.index, "part"] = "val"`, after which picking that tag gives the part."""
    if parts := [part for part in positions.rows.parts if part not in frame.rows.history]:
        pick = ClassPick(Labels(frame.rows, Column(column)), tag)
        tagged = ((column, tag, frame.rows.then(*parts, pick)),)
        run.overwrite(frame, rows=frame.rows.then(Filter(blind=True, tagged=tagged)))


def _marked(run: Run, index: Value) -> Data | None:
    """What an array of zeros stands for after `mask[positions] = True` or `said[p > t] = 1`."""
    by = seen_data(run, index)
    return by if by and (by.prediction or (by.role is INDICES and by.rows.parts)) else None


def _store_column(run: Run, frame: Data, key: str, value: Value, partly: bool) -> Data:
    if key in ("columns", "index", "name"):
        run.overwrite(frame, as_loaded=False)
        return frame
    if partly and isinstance(value, Const):
        old = seen_data(run, column_of(run, frame, key)) or frame
        value = old.recoded()
    elif isinstance(value, Seq):
        value = amounts.as_amount(run, value) or seen_data(run, value) or value
    stored = meaning(value)
    longer = isinstance(stored, Data) and len(stored.rows.course) > len(frame.rows.course)
    file = frame.rows.origin.file
    is_listing = file and file.reader == "folders"  # `folder.samples = evened`
    if longer and isinstance(stored, Data) and (is_listing or not (file or names_a_part(key))):
        run.overwrite(frame, rows=stored.rows)
    as_loaded = frame.as_loaded and isinstance(stored, Data) and stored.column.name == key
    run.overwrite(frame, columns={**(frame.columns or {}), key: value}, as_loaded=as_loaded)
    return frame
