"""Joining arrays, by rows or by columns."""

from __future__ import annotations

from typing import Literal

from imblint.core.record import changed
from imblint.domain.arrays import amounts, arithmetic, cuts, joining, sampling
from imblint.domain.arrays.coercion import as_data, seen_data
from imblint.domain.arrays.joining import side_by_side
from imblint.domain.call import Arg, Call
from imblint.domain.values import Data
from imblint.flow.values import Const, Either, Seq, Unknown, Value, constant
from imblint.syntax import nodes as n

_BY_COLUMN = (1, -1, "columns", "horizontal")


def append(call: Call, data: Data, *, rows: Arg, axis: Arg) -> Value:
    """`np.append(kept, drawn)` or `rare.union(common)`."""
    others = _pieces(call, rows)
    if not others:
        return data
    if constant(axis) in _BY_COLUMN:
        return side_by_side([data, *others])
    if data.rows.origin.empty and not data.columns and others[1:]:
        data, *others = others
    # Each chunk of a file that a loop adds has the rows of the whole, and yet is no copy.
    is_varied = any(piece.augmented for piece in others) and not _fills_a_slot(call.node)
    copies = not call.run.flow.open_loops or is_varied
    return joining.stack(call.run, [data, *others], call.site(), copies)


def _fills_a_slot(node: n.Expr) -> bool:
    """`merged[key].extend(values)`: the slot stands for whatever any key got, in any branch."""
    holder = getattr(getattr(node, "func", None), "value", None)
    return isinstance(holder, n.Subscript) and isinstance(holder.index, n.Name)


def _pieces(call: Call, value: Value | None) -> list[Data]:
    items = value.items if isinstance(value, Seq) else [value] if value else []
    plain = [item for item in items if not isinstance(item, Const)]
    plain = [item for item in plain if not _is_empty_list(item)] or plain
    pieces = [as_data(call.run, item) for item in plain]
    return [data for data in pieces if data.columns or not data.rows.origin.empty] or pieces


def _is_empty_list(value: Value) -> bool:
    """`features = np.array([])`, to which the first values are then joined."""
    return isinstance(value, Seq) and value.exact and not value.items


def concatenate(
    call: Call, *, pieces: Arg, axis: Arg, joins: Literal["rows", "columns", "either"] = "rows"
) -> Value | None:
    """`pd.concat([rare, common.sample(len(rare))])`. `np.hstack` joins `either`, by its input."""

    def join(given: Value) -> Value:
        weights = amounts.as_amount(call.run, given)
        if weights and not seen_data(call.run, given):
            return weights if weights.shape == "example" else changed(weights, shape="unknown")
        if not isinstance(given, Seq) or not given.items:
            return given
        if not given.exact and not any(isinstance(item, Either) for item in given.items):
            gathered = seen_data(call.run, given)
            if gathered and gathered.rows.course != as_data(call.run, given.items[0]).rows.course:
                return gathered
        arrays = _pieces(call, given)
        if not arrays:
            return Unknown()
        if joins == "columns" or constant(axis) in _BY_COLUMN:
            return side_by_side(arrays)
        if literal := arithmetic.joined_literals(arrays):
            return literal
        same_rows = len({data.rows.history for data in arrays}) == 1
        if joins == "either" and same_rows and not sampling.picked_class(arrays[0].rows):
            return side_by_side(arrays)
        site = call.site()
        return cuts.other_chunks(joining.stack(call.run, arrays, site, copies=given.exact), site)

    return call.run.flow.each(pieces, join) if pieces else None
