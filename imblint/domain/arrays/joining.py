"""Stacking rows: where rebalancing by hand and augmentation become visible."""

from __future__ import annotations

from itertools import combinations

from imblint.core.record import changed
from imblint.domain.run import Run
from imblint.domain.values import EACH, INDICES, Data, Hits, Loss, Measure, meaning
from imblint.facts.counts import label_of
from imblint.facts.rows import (
    Augment,
    ClassPick,
    Draw,
    Event,
    Filter,
    Part,
    Rebalance,
    RebalanceKind,
    Rows,
    Split,
)
from imblint.flow.conditions import compatible
from imblint.flow.site import Site
from imblint.flow.values import Const, Dict, Seq, contents

_EVEN_ENOUGH = 3


def one_set(pieces: list[Data], nested: bool = False) -> Rows | None:
    """The rows that all pieces share. With `nested`, some may be earlier forms of them."""
    longest = max(pieces, key=lambda data: len(data.rows.course)).rows
    course = longest.course
    for data in pieces:
        if data.rows.course != course:
            own, steps = _steps(data.rows, nested), _steps(longest, nested)
            if not (own <= steps if nested else own == steps):
                return None
        if not nested and not course and not data.rows.related(longest):
            return None
    return longest


def _steps(rows: Rows, alike: bool) -> set[object]:
    """By hand, features and labels are each rebalanced on their own, in `alike` steps."""
    return {
        (e.site.place if e.name else e.kind) if alike and isinstance(e, Rebalance) else e
        for e in rows.course
    }


def stand_in(chosen: Data, pieces: list[Data]) -> Data:
    """One piece stands for all, so what scores it may be scoring the other models too."""
    for data in pieces:
        if isinstance(data.role, Loss) and data is not chosen:
            for weighting in data.role.weightings:
                weighting.escaped = True
        if (
            data.prediction
            and chosen.prediction
            and data.prediction.model is not chosen.prediction.model
        ):
            data.prediction.model.stands_with = chosen.prediction.model
    return chosen.headless() if len(pieces) > 1 else chosen.rearranged()


def gather(run: Run, container: Seq | Dict, pieces: list[Data]) -> Data:
    """A list of examples or batches, seen as one array."""
    if len(pieces) == 1 and not pieces[0].augmented and not _spans_classes(run, container, *pieces):
        only = pieces[0].rearranged()
        # `np.array([row])` still holds one row. Images stay a batch, so that `[0]` takes one.
        listed = container.items if isinstance(container, Seq) and container.exact else []
        is_one = len(listed) == 1 and not only.role and only.content != "pixels"
        return changed(only, single=False) if only.single and not is_one else only
    if not isinstance(container, Seq):
        return side_by_side(pieces)
    if isinstance(container.meaning, Data):
        return container.meaning
    if container.exact and not container.added:
        return side_by_side(pieces)
    additions = [
        (site, data)
        for site, value in container.added
        for item in contents(value)
        if isinstance(data := meaning(item), Data)
    ]
    site = additions[-1][0] if additions else run.here()
    stacked = stack(run, pieces, site, copies=False, at_once=False)
    if copy := _added_copy(additions, pieces):
        stacked = changed(stacked, rows=stacked.rows.then(Augment(copy)), augmented=None)
    container.meaning = stacked
    return stacked


def _spans_classes(run: Run, container: Seq | Dict, piece: Data) -> bool:
    """False for `[x for x, y in pairs if y == label]` inside the loop over the labels."""
    in_loop = isinstance(container, Seq) and 0 < container.born[1] <= len(run.flow.open_loops)
    one_class = in_loop and piece.single and not piece.rows.events(Draw)
    is_filed = container in run.flow.keys  # `rows_of[label]`
    return is_each_class(piece.rows) and not (one_class or is_filed)


def _added_copy(additions: list[tuple[Site, Data]], pieces: list[Data]) -> Site | None:
    """Where an augmented example is added beside its original, or several times over."""
    for site, data in additions:
        loaded = data.rows.origin.site
        if not data.augmented:
            continue
        if loaded and loaded.loops and len(data.augmented.loops) > len(loaded.loops):
            return site
        # What may be this very variant, or else the original, is no second version.
        same = [s for s, d in additions if d.augmented is data.augmented]
        others = [d for s, d in additions if s not in same and compatible(s.when, site.when)]
        others += [d for d in pieces if all(d is not added for _, added in additions)]
        if any(o.augmented is not data.augmented and o.rows.overlaps(data.rows) for o in others):
            return site
    return None


def side_by_side(pieces: list[Data]) -> Data:
    """Columns joined: the same rows, with the history of the piece that has the most."""
    main = stand_in(max(pieces, key=lambda d: (is_weighted(d), len(d.rows.course))), pieces)
    columns: dict[object, object] = {}
    for data in pieces:
        data.rows.origin.link(main.rows.origin)
        columns |= data.columns or {}
    if len(pieces) == 1:
        return main
    same = all(type(d.role) is type(main.role) and d.column == main.column for d in pieces)
    if same:
        return changed(main, columns=columns or None, as_loaded=False, single=False)
    losses = [data for data in pieces if isinstance(data.role, Loss)]
    if losses and all(data in losses or _may_be_a_penalty(data) for data in pieces):
        loss = max(losses, key=is_weighted)
        return changed(loss, role=changed(loss.role, has_terms=True, by_class=True))
    for data in pieces:
        if isinstance(data.column.name, str) and not data.role:
            columns.setdefault(data.column.name, data)
    measure = next((d.role for d in pieces if isinstance(d.role, Measure)), None)
    varied = main.augmented if all(data.augmented for data in pieces) else None
    return changed(Data(main.rows, role=measure), columns=columns or None, augmented=varied)


def stack(
    run: Run, pieces: list[Data], site: Site, copies: bool = True, at_once: bool = True
) -> Data:
    """Rows joined. With `copies`, the same rows twice are taken for augmentation.

    Pieces that a list gathered over time, not `at_once`, may stand in for each other.
    """
    first = next((d for d in pieces if d.role is None or d.role is INDICES), pieces[0])
    if any(isinstance(d.role, Hits | Loss | Measure) or d.prediction for d in pieces):
        lead = stand_in(
            max(pieces, key=lambda data: bool(data.prediction or is_weighted(data))), pieces
        )
        return changed(lead, single=False)
    shared = _shared_history([data.rows for data in pieces])
    tails = [data.rows.history[len(shared) :] for data in pieces]
    rows = Rows(first.rows.origin, shared)
    foreign = [data for data in pieces if data.rows.origin is not rows.origin]
    for data in foreign:
        data.rows.origin.link(rows.origin)
    rows = rows.then(*_surviving(tails))
    _note_split_apart(tails)
    picks = [
        next((e for e in reversed(tail) if isinstance(e, ClassPick) and e.is_class), None)
        for tail in tails
    ]
    is_matched = any(getattr(event, "matched", None) for tail in tails for event in tail)
    augmented = copies and _adds_copies(pieces)
    if augmented:
        rows = rows.then(Augment(site))
    elif any(picks) and (at_once or any(isinstance(e, Draw) for tail in tails for e in tail)):
        rows = _join_classes(run, rows, tails, picks, site, bool(foreign))
    elif (at_once or is_matched) and (evened := _evened_without_picks(rows, pieces, tails, site)):
        rows = run.rebalanced(evened)
    elif (foreign and not _are_even(pieces)) or any(
        isinstance(event, Filter) for tail in tails for event in tail
    ):
        rows = rows.then(Filter())
    if tagged := _tagged_parts(pieces):
        rows = rows.then(Filter(blind=True, tagged=tagged))
    return changed(
        first,
        rows=rows,
        joined=tuple(data.rows for data in pieces),
        augmented=None if augmented else next((d.augmented for d in pieces if d.augmented), None),
        single=False,
    )


def _are_even(pieces: list[Data]) -> bool:
    """MNIST's two parts are even together too."""
    return all(d.rows.origin.balance == "balanced" and not d.rows.history for d in pieces)


def _note_split_apart(tails: list[tuple[Event, ...]]) -> None:
    """Sources that bring no labels, and are split each and then joined, are the classes."""
    parts = (next((e for e in tail if isinstance(e, Part)), None) for tail in tails)
    splits = {p.split for p in parts if p and not (p.held_out or p.split.folds)}
    splits = {s for s in splits if not (s.labels and s.labels.rows.origin.site)}
    sources = [split.inputs[0] for split in splits if split.inputs]
    together = all(compatible(a.site.when, b.site.when) for a, b in combinations(splits, 2))
    if together and len(sources) > 1 and not any(map(sources[0].overlaps, sources[1:])):
        for split in splits:
            split.unstratified = None


def _tagged_parts(pieces: list[Data]) -> tuple[tuple[object, str, Rows], ...]:
    """`concat([train.assign(part="train"), test.assign(part="test")])`."""
    if len({tuple(data.rows.parts) for data in pieces}) == 1:
        return ()
    return tuple(
        (column, label_of(tag.value), data.rows)
        for data in pieces
        for column, tag in (data.columns or {}).items()
        if isinstance(tag, Const) and all(column in (d.columns or {}) for d in pieces)
    )


def _evened_without_picks(
    rows: Rows, pieces: list[Data], tails: list[tuple[Event, ...]], site: Site
) -> Rebalance | None:
    """`concat([df, df[df.y > 0]])`, or two sources that were cut to one size."""
    origins = [data.rows.origin for data in pieces]
    for tail in tails:
        for event in (event for event in tail if isinstance(event, Filter)):
            if event.matched and event.matched.size in origins and len(set(origins)) > 1:
                kind: RebalanceKind = "over" if event.matched.grows else "under"
                return Rebalance(event.matched.site, kind, rows, None, len(pieces) == 2)
            repeated = tails.count(tail) > 1 or (len(set(origins)) == 1 and not all(tails))
            if repeated and event.by and isinstance(event.by.column.name, str):
                return Rebalance(site, "over", rows, event.by, full=False)
    return None


def set_aside(run: Run, rows: Rows, site: Site, share: float, library: str | None = None) -> Rows:
    """`df.sample(frac=0.8)`, which becomes one part of a split if the rest is then taken too."""
    split = Split(site, "sample", [rows], complete=False, library=library)
    run.facts.splits.append(split)
    return rows.then(Filter(blind=True), split.part(held_out=share < 0.5))


def _may_be_a_penalty(data: Data) -> bool:
    """`logits.norm()`, in a list or dict of terms that is summed."""
    return data.prediction is not None and data.prediction.level == "derived"


def is_weighted(data: Data) -> bool:
    return isinstance(data.role, Loss) and bool(data.role.weightings)


def is_each_class(rows: Rows) -> bool:
    return any(isinstance(e, ClassPick) and e.label == EACH for e in rows.history)


def _shared_history(all_rows: list[Rows]) -> tuple[Event, ...]:
    """The common start, which ends before a loop's pick of each class in turn."""
    shared = []
    for events in zip(*(rows.history for rows in all_rows), strict=False):
        event = events[0]
        if events.count(event) < len(events) or getattr(event, "label", None) == EACH:
            break
        shared.append(event)
    if len(all_rows) > 1 and all(len(rows.history) == len(shared) for rows in all_rows):
        while shared and isinstance(shared[-1], ClassPick):
            shared.pop()
    return tuple(shared)


def _surviving(tails: list[tuple[Event, ...]]) -> list[Event]:
    """What the joined rows inherit. Both parts of a split undo it."""
    events = list(dict.fromkeys(event for tail in tails for event in tail))
    return [
        event
        for event in events
        if isinstance(event, Rebalance | Augment)
        or (
            isinstance(event, Part)
            and not (event.split.training in events and event.split.held_out in events)
        )
    ]


def _adds_copies(pieces: list[Data]) -> bool:
    for position, one in enumerate(pieces):
        for other in pieces[:position]:
            if one.augmented is not other.augmented and one.rows.overlaps(other.rows):
                return True
            varied = one is not other and (one.column.name, one.selection) == (
                other.column.name,
                other.selection,
            )
            plain = not (one.role or other.role or one.single or _ends_in_pick(one.rows))
            same_rows = one.rows.origin is other.rows.origin and one.rows.origin.file
            if varied and plain and same_rows and one.rows.history == other.rows.history:
                return True
    return False


def _ends_in_pick(rows: Rows) -> bool:
    return (
        bool(rows.course)
        and isinstance(rows.course[-1], ClassPick | Draw)
        and rows.course[-1] is rows.history[-1]
    )


def _join_classes(
    run: Run,
    rows: Rows,
    tails: list[tuple[Event, ...]],
    picks: list[ClassPick | None],
    site: Site,
    foreign: bool,
) -> Rows:
    """`pd.concat([rare, common.sample(len(rare))])`."""
    chosen = [pick for pick in picks if pick]
    draws = [next((e for e in reversed(t) if isinstance(e, Draw)), None) for t in tails]
    made = [draw for draw in draws if draw]
    repeated = len(set(tails)) < len(tails) or (not all(tails) and not foreign)
    if all(picks) and len({p.label for p in chosen}) == 1 and chosen[0].label != EACH:
        more = [Draw(site, True, True, False)] if repeated else made[:1]
        return rows.then(chosen[0], *more)
    untold = not any(draw.deliberate for draw in made) and any(
        not pick and tail and isinstance(tail[-1], Filter) and not tail[-1].by
        for pick, tail in zip(picks, tails, strict=True)
    )  # what the draw is joined to may have been drawn in the same proportion
    if made and not repeated and (untold or not _evens(made, draws, picks)):
        # One class's rows, thinned group by group, are still a draw from that class.
        within_class = chosen[0].label == EACH and _ends_in_pick(rows)
        share = made[0].size
        if not within_class and all(draws) and isinstance(share, float) and not made[0].grows:
            if any(part.split.by_class for part in rows.events(Part)[-1:]):
                return rows.then(Filter(blind=True))  # the slices are a part already
            return set_aside(run, rows, made[0].site, share)  # a stratified sample
        return rows.then(made[0] if within_class else Filter())
    if foreign and not all(picks) and not any(draw.grows for draw in made):
        return rows.then(Filter())  # absent links beside present ones: no table was thinned
    if not made and not repeated:
        return rows if all(picks) and len(chosen) < 3 else rows.then(Filter())
    grows = repeated or any(draw.grows for draw in made)
    lead = max(made, key=lambda draw: (draw.grows == grows, draw.deliberate), default=None)
    rebalance = Rebalance(
        lead.site if lead else site,
        "over" if grows else "under",
        rows,
        chosen[0].labels,
        full=(bool(made) and all(draw.full for draw in made)) or _same_size(draws),
    )
    drawn = [pick.label for pick, draw in zip(picks, draws, strict=True) if pick and draw]
    if not grows and len(drawn) == 1 and drawn != [EACH]:
        rebalance.thinned = drawn[0]
    for tail in (tail for tail in tails if lead in tail):
        for event in tail[tail.index(lead) :]:
            if isinstance(event, Part):  # each class was split on its own, after this draw
                event.split.inputs[:1] = [one.then(rebalance) for one in event.split.inputs[:1]]
    return run.rebalanced(rebalance)


def _same_size(draws: list[Draw | None]) -> bool:
    sizes = {draw.size if draw else None for draw in draws}
    return len(sizes) == 1 and isinstance(sizes.pop(), int)


def _evens(made: list[Draw], draws: list[Draw | None], picks: list[ClassPick | None]) -> bool:
    """Whether the draws rebalance, rather than keep the shares or create skew on purpose."""
    if any(draw.deliberate for draw in made):
        return True
    if all(draws):
        sizes = {draw.size for draw in made}
        shares = [size for size in sizes if isinstance(size, float)]
        if len(shares) == len(sizes):
            return max(shares) >= 2 * min(shares)  # a clearly different share of each class
        quotas = [size for size in sizes if isinstance(size, int)]
        if len(quotas) == len(sizes):  # numbers far apart may have been worked out from the shares
            return max(quotas) < _EVEN_ENOUGH * min(quotas)
        return not shares and (len(sizes) == 1 or len(made) == 2)
    return any(draw and pick and pick.label != "1" for draw, pick in zip(draws, picks, strict=True))
