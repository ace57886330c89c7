"""Splits and folds that the code cuts by hand. Each is complete once both its sides are taken."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, RandomMask, meaning
from imblint.facts.part_names import words_in
from imblint.facts.rows import ClassPick, Part, Rows, Split
from imblint.flow.site import Site
from imblint.flow.values import Unknown, Value
from imblint.syntax import nodes as n


def is_a_share(cut: Value | None) -> bool:
    """`int(0.8 * len(rows))`, or a position that was computed out of sight. No quota is."""
    if isinstance(cut, Amount):
        return cut.share is None or 0 < cut.share < 1
    return isinstance(cut, Unknown) and cut.default is None


def parts(
    run: Run,
    rows: Rows,
    lower: Value | None,
    upper: Value | None,
    site: Site,
    pick: ClassPick | None = None,
) -> list[Part]:
    """Where `rows[lower:upper]` lies. Classes that are each cut at one share make one split."""
    whole = Rows(rows.origin, rows.history[: rows.history.index(pick)]) if pick else rows
    source = whole.course or whole.origin, pick is not None

    def place(cut: Value | None) -> object:
        """A cut that is computed twice from the same length is the same cut."""
        if isinstance(cut, Amount):
            return cut.share, pick is None and cut.identity()
        return cut and cut.identity()

    def side(cut: Value | None, held_out: bool, by_object: bool = False) -> Part:
        key = source, cut if by_object or (source, cut) in run.cuts else place(cut)
        if key not in run.cuts:
            new = Split(site, "slicing", [], complete=False, evident=False, by_class=bool(pick))
            run.cuts[key] = new, set()
            run.facts.splits.append(new)
        split, sides = run.cuts[key]
        sides.add(held_out)
        split.inputs.append(rows)
        split.complete = len(sides) == 2
        split.evident |= isinstance(cut, Amount) and 0 < (cut.share or 0) < 1
        split.head_is_larger |= isinstance(cut, Amount) and 0.5 < (cut.share or 0) < 1
        return split.part(held_out)

    start, end = meaning(lower), meaning(upper)
    if start is None:
        return [side(end, held_out=False)]
    first = side(start, held_out=True)
    found = [*first.split.after, first]
    if end is not None and first.split.complete:
        # `[a:b]` after `[:a]` is the middle one of three parts, however little is known of `b`.
        middle = side(
            end, held_out=False, by_object=end is not start and place(end) == place(start)
        )
        if middle.split is not first.split:
            middle.split.after = tuple(found)
            found.append(middle)
    return found


def _folds(run: Run, name: str, inputs: list[Rows], site: Site) -> Split:
    split = Split(site, name, inputs, folds=True, complete=False, evident=False, kind="loop")
    run.facts.splits.append(split)
    return split


def one_chunk(run: Run, data: Data, site: Site) -> Data:
    """One of `np.array_split(positions, 5)`, which is a fold if the others are then joined."""
    return data.then(_folds(run, "array_split", [data.rows], site).held_out)


def other_chunks(joined: Data, site: Site) -> Data:
    """`np.concatenate(folds[:i] + folds[i + 1 :])`, in a loop that began after the cut."""
    last = joined.rows.course[-1] if joined.rows.course else None
    if not (isinstance(last, Part) and last.split.name == "array_split" and last.held_out):
        return joined
    if joined.prediction or len(site.loops) <= len(last.split.site.loops):
        return joined
    last.split.complete = True
    history = (event.other if event is last else event for event in joined.rows.history)
    return changed(joined, rows=Rows(joined.rows.origin, tuple(history)))


def fold_mask(run: Run, numbers: Data, held_out: bool, node: n.Expr) -> Data | None:
    """`fold_of == i`, of an array that the code made. A table's column goes with its copies."""
    words = words_in(getattr(node, "left", None))
    if numbers.role or numbers.column.name is not None or not any("fold" in w for w in words):
        return None
    if (numbers, "folds") not in run.cuts:
        run.cuts[numbers, "folds"] = _folds(run, "a fold mask", [], run.flow.site(node)), set()
    split, sides = run.cuts[numbers, "folds"]
    sides.add(held_out)
    split.complete = len(sides) == 2
    return changed(numbers, role=RandomMask(split, held_out))
