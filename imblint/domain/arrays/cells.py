"""Follow a confusion matrix through indexing, sums and ratios, as if it had two classes.

`run.cells` knows values by identity, so any operation that is not understood here loses them.
"""

from __future__ import annotations

import re
from typing import Any

from imblint.core.record import changed
from imblint.domain.call import Call
from imblint.domain.run import Run
from imblint.domain.values import Cells, Data, meaning
from imblint.facts.events import Score
from imblint.facts.matrices import CELLS, CLASSES_SWAPPED, FIGURES, Figure, Matrix, Reading
from imblint.flow.domain import Invocation
from imblint.flow.text import is_text, words_of
from imblint.flow.values import Const, Seq, Slice, Text, Unknown, Value, constant, contents, number
from imblint.libraries import named
from imblint.syntax import nodes as n

_WORDS = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_PREDICTED = re.compile("pred|hat|guess", re.IGNORECASE)
_NEGLIGIBLE = 1e-3


def is_matrix(library: str | None, metric: str) -> bool:
    return bool(named("arrays", "matrix", f"{library}.{metric}"))


def _is_in_order(score: Score) -> bool:
    """Where the predictions were not followed, the names of the arguments must tell."""
    truth, guess = (score.site.quote(node, "") for node in (score.truth_node, score.guess_node))
    if score.prediction:
        return True
    return bool(_PREDICTED.search(guess)) and not _PREDICTED.search(truth)


def matrix(call: Call, value: Data, score: Score | None, swapped: bool) -> Data:
    """`value` is what a metric gave, which the library's table may know as a matrix."""
    if not is_matrix(call.library, call.name) or call.open or "normalize" in call.keywords:
        return value
    labels = call.keywords.get("labels")
    order = [*map(constant, labels.items)] if isinstance(labels, Seq) and labels.exact else []
    position = 1 if labels is None or order == [0, 1] else 0 if order == [1, 0] else None
    transposed = swapped if score is None or _is_in_order(score) else None
    made = Matrix(call.site(), score.truth if score else None, transposed, position, [], [])
    call.run.facts.matrices.append(made)
    figures = [FIGURES[cell] for cell in CELLS]
    call.run.cells[value] = Cells(made, [figures[:2], figures[2:]])
    return value


def _as(run: Run, result: Value, cells: Cells | None) -> Value:
    if not isinstance(result, Data):
        return result
    result = changed(result)
    if cells and cells.entries:
        run.cells[result] = cells
    return result


def _rank(entries: Any) -> int:
    return 1 + _rank(entries[0]) if isinstance(entries, list) else 0


def _flat(entries: Any) -> list[Figure]:
    return [f for entry in entries for f in _flat(entry)] if _rank(entries) else [entries]


def _total(figures: list[Figure]) -> Figure | None:
    if any(figure.bottom for figure in figures):
        return None
    return Figure(tuple(map(sum, zip(*(figure.top for figure in figures), strict=True))))


def _is_by_class(entries: Any) -> bool:
    """`np.diag(matrix)`: the same thing for each class."""
    is_pair = _rank(entries) == 1 and len(entries) == 2
    return is_pair and entries[0] == entries[1].rearranged(CLASSES_SWAPPED)


def called(run: Run, name: str, call: Invocation, result: Value) -> Value:
    """`matrix.sum(axis=0)`, with the receiver as the first argument."""
    does = named("arrays", "cells", name).get("does")
    if does == "floor" and len(call.args) == 2:  # `max(tp + fn, 1)` only guards against a zero
        total, floor = sorted(call.args, key=lambda one: one not in run.cells)
        if total in run.cells and 0 < (number(floor) or 0) <= 1:
            return _as(run, total, run.cells[total])
    cells = run.cells.get(call.args[0]) if call.args else None
    if cells is None:
        return result
    entries, rank = cells.entries, _rank(cells.entries)
    axis = next(iter(call.args[1:]), call.keywords.get("axis") or call.keywords.get("dim"))
    is_plain = call.keywords.keys() <= {"axis", "dim", "dtype"}
    columns = [list(column) for column in zip(*entries, strict=True)] if rank == 2 else None
    found: Any = None
    if does == "keep":
        found = entries
    elif does == "flatten" and is_plain and (axis is None or constant(axis) in (-1, 4)):
        found = _flat(entries) if not call.args[2:] else None
    elif does == "transpose" and axis is None:
        found = columns
    elif does == "diagonal" and columns and axis is None and not call.keywords:
        found = [entries[0][0], entries[1][1]]
    elif does == "sum" and is_plain and (axis is None or rank == 1):
        found = _total(_flat(entries))
    elif does == "sum" and is_plain and columns and constant(axis) in (0, 1, -1):
        found = [_total(line) for line in (entries if constant(axis) else columns)]
        found = found if all(found) else None
    elif does == "mean" and _is_by_class(entries) and entries[1].bottom:
        return _as(run, result, changed(cells, entries=entries[1], each=Unknown()))
    return _as(run, result, changed(cells, entries=found))


def indexed(run: Run, value: Value, index: Value, result: Value) -> Value:
    """`matrix[0, :]`, or `matrix[i, i]` in a loop over the classes."""
    cells = run.cells[value]
    parts = index.items if isinstance(index, Seq) and index.kind == "tuple" else [index]
    each, positions = cells.each, list[int | None]()
    for part in parts:
        if isinstance(part, Slice) and not (part.lower or part.upper or part.step):
            positions.append(None)
        elif isinstance(part, Const) and part.value in (0, 1, 2, 3) and not cells.each:
            positions.append(int(part.value))
        elif isinstance(part, Unknown) and not part.default and each in (None, part):
            each = part
            positions.append(1)
        else:
            return _as(run, result, None)
    mixed = each and (any(isinstance(p, Const) for p in parts) or len(_flat(cells.entries)) == 1)
    by_class = each is cells.each or _rank(cells.entries) == 2 or _is_by_class(cells.entries)
    found = _at(cells.entries, positions) if by_class and not mixed else None
    return _as(run, result, Cells(cells.matrix, found, each))


def _at(entries: Any, positions: list[int | None]) -> Any:
    if not positions:
        return entries
    first, *rest = positions
    if not _rank(entries) or (first or 0) >= len(entries):
        return None
    if first is not None:
        return _at(entries[first], rest)
    found = [_at(entry, rest) for entry in entries]
    return found if all(found) else None


def unpacked(run: Run, value: Value, parts: list[Value]) -> list[Value]:
    """`tn, fp, fn, tp = matrix.ravel()`."""
    cells = run.cells[value]
    if not _rank(cells.entries) or len(cells.entries) != len(parts):
        return parts
    pairs = zip(parts, cells.entries, strict=True)
    return [_as(run, part, changed(cells, entries=entry)) for part, entry in pairs]


def operated(run: Run, op: str, left: Value, right: Value | None, result: Value) -> Value:
    """`tp / (tp + fn + 1e-9)`."""
    a, b = run.cells.get(left), run.cells.get(right or left) if right else None
    if a and b:
        is_total = [side.entries == Figure((1, 1, 1, 1)) for side in (a, b)]
        agree = a.matrix is b.matrix and (a.each is b.each or any(is_total))
        entries = _combined(op, a.entries, b.entries) if agree else None
        return _as(run, result, Cells(a.matrix, entries, a.each or b.each))
    cells, factor = a or b, number(right if a else left)
    if cells is None:
        return result
    if factor and op == "*" and factor != 100:  # a percentage is the same figure
        return _as(run, result, changed(cells, entries=_combined(op, cells.entries, factor)))
    same = factor and (op == "*" or (op == "+" and factor < _NEGLIGIBLE))
    return _as(run, result, cells if same else None)


def _combined(op: str, a: Any, b: Any) -> Any:
    ranks = _rank(a), _rank(b)
    if any(ranks):
        if all(ranks) and (ranks[0] != ranks[1] or len(a) != len(b)):
            return None
        size = len(a if ranks[0] else b)
        pairs = zip(a if ranks[0] else [a] * size, b if ranks[1] else [b] * size, strict=True)
        found = [_combined(op, x, y) for x, y in pairs]
        return found if all(found) else None
    if not isinstance(b, Figure):
        return Figure(tuple(b * times for times in a.top), a.bottom)
    if a.bottom or b.bottom or op not in ("+", "-", "/"):
        return None
    if op == "/":
        return Figure(a.top, b.top)
    return _total([a, b if op == "+" else _combined("*", b, -1)])


def note_name(run: Run, name: str, value: Value, node: n.Expr, shown: bool) -> None:
    """`recall = tp / (tp + fp)`, or `{"recall": ...}`, which also shows it."""
    for _, option in run.flow.options(value):
        if cells := run.cells.get(option):
            _note_name(run, name, cells, node, shown)


def _note_name(run: Run, name: str, cells: Cells, node: n.Expr, shown: bool) -> None:
    by_class = _is_by_class(cells.entries)
    figure = cells.entries[1] if by_class else cells.entries
    if not isinstance(figure, Figure):
        return
    if shown or figure.bottom:
        cells.matrix.results.append(figure)
    words = [word.lower() for word in _WORDS.findall(name)]
    words = [word for word in words if not named("arrays", "neutral", word)]
    whole = named("arrays", "figure", "".join(words)).get("is")
    among = {named("arrays", "figure", word).get("is") for word in words} - {None}
    claim = whole or (among.pop() if len(among) == 1 else None)
    if claim and (claim in CELLS) == (figure.bottom is None):
        each = by_class or bool(cells.each)
        cells.matrix.readings.append(Reading(run.flow.site(node), claim, figure, each, not whole))


def note_shown(run: Run, values: list[Value], node: n.Expr, title: str = "") -> None:
    """`print("recall", value)`, or a function's result, which its name is the `title` of."""
    if not run.cells:
        return
    titles_lead = bool(values) and is_text(values[0])  # not so in `print(tp, "hits", fn, "misses")`
    for value in values:
        if isinstance(value, Text):
            for field, _, around in value.fields:
                note_name(run, around if len(value.fields) == 1 else "", field, node, True)
        for item in contents(value):
            note_name(run, title if item is value else "", meaning(item) or item, node, True)
        title = words_of(value) if titles_lead and isinstance(value, Const) else ""
