"""How many rows a class or a part has, since samplers and stratified splits raise on too few."""

from __future__ import annotations

import ast
from typing import NamedTuple

from imblint.facts.rows import Filter, Labels, Part, Rebalance, Rows
from imblint.fixes.code.calls import optional_argument
from imblint.fixes.code.tree import Code, Unproven, expect, require
from imblint.fixes.code.values import literals
from imblint.fixes.plans.case import Case

_USUAL_TEST_SHARE = 0.25
_UNKNOWN_SHARE = 0.1
_DUE_TO_A_PART = 10
"""With fewer rare rows due to a part, chance may have left it a single one."""
_FEWEST_ROWS = 20
_SMALLEST_SHARE = 0.01


class Shares(NamedTuple):
    training: float
    held_out: float


def shares(code: Code, split: ast.Call) -> Shares:
    """The least that each part gets. A number of rows is no share, and may not fit other data."""
    training, held_out = (
        [expect(size, float) for size in _sizes(code, split, name) - {None}]
        for name in ("train_size", "test_size")
    )
    held_out = held_out or [1 - size for size in training] or [_USUAL_TEST_SHARE]
    return Shares(min(training or [1 - size for size in held_out]), min(held_out))


def require_roomy_parts(case: Case, split: ast.Call, target: Labels) -> None:
    """Stratifying raises if a part has fewer rows than there are classes."""
    counts = case.facts.balance_of(target).counts
    classes = len(counts.values) if counts else 2
    total = sum(counts.values) if counts and not counts.are_shares else None
    for name in ("train_size", "test_size"):
        for size in _sizes(case.code, split, name) - {None}:
            if isinstance(size, float):
                smaller = min(size, 1 - size)
                require(smaller >= _SMALLEST_SHARE and (not total or smaller * total >= classes))
            elif isinstance(size, int):
                require(
                    size >= max(classes, _FEWEST_ROWS) and (not total or total - size >= classes)
                )
            else:
                # A setting from outside the code: any part but one of a single row will do.
                require(classes == 2)
    require(not total or total * _USUAL_TEST_SHARE >= classes)


def rare_rows_in(case: Case, rows: Rows, labels: Labels | None) -> float | None:
    """How many rows of the rarest class are due to these, if the source was counted."""
    rare = case.facts.balance_of(labels).rare_rows
    for part in rows.parts if rare else ():
        rare = (rare or 0) * _share_of(case.code, part)
    return rare


def is_counted(case: Case, rows: Rows, labels: Labels | None) -> bool:
    """Whether counts show that each class has two of these rows."""
    # The counts are of the source, and `df.sample(1000)` may keep one row of a class.
    thinned = rows.events(Filter) or any(event.kind == "clean" for event in rows.events(Rebalance))
    fewest = _DUE_TO_A_PART if rows.parts else 2
    if not thinned and (rare := rare_rows_in(case, rows, labels)) is not None:
        return rare >= fewest
    if labels is None or not case.facts.counted:
        return False
    from imblint.balance.saved_outputs import printed_for

    counts, counted = printed_for(labels, case.facts, case.workspace) or (None, None)
    if not (counts and counted and counted.labels) or rows.beyond(counted.labels.rows):
        return False
    # A notebook printed those of these rows, or of a part. Of many classes, a part may lack one.
    shows_all = len(counts.values) == 2 or not counted.labels.rows.beyond(rows)
    return shows_all and not counts.are_shares and min(counts.values) >= 2


def needs_two_of_each(sampling: Rebalance) -> bool:
    """A sampler that makes up rows between neighbours raises on a class of one."""
    return sampling.kind == "over" and sampling.name not in (None, "RandomOverSampler")


def _sizes(code: Code, split: ast.Call, name: str) -> set[object]:
    return literals(code, optional_argument(split, None, name))


def _share_of(code: Code, part: Part) -> float:
    if part.split.folds and not part.held_out:
        return 0.5
    try:
        require(part.split.name == "train_test_split")
        return shares(code, code.call_at(part.split.site))[part.held_out]
    except Unproven:
        return _UNKNOWN_SHARE
