"""Models and tables that one place saves and another loads, joined by their paths."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path

from imblint.domain.call import Call
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import Data, Estimator, Hits, Measure, Network, Saved, changed
from imblint.facts.events import ACCURACY
from imblint.facts.rows import Filter, Rebalance
from imblint.flow.text import parts_of
from imblint.flow.values import (
    NONE,
    Value,
)


def _tail(path: Value | None) -> tuple[str, ...]:
    """The names that end a path, with `*` for what is not known of the file's own name."""
    written = "".join("*" if part is None else part for part in parts_of(path)).replace("\\", "/")
    *folders, name = posixpath.normpath(written).split("/")
    if not name.partition(".")[0].strip("*_-"):
        return ()
    known = takewhile(lambda folder: "*" not in folder and folder != "..", reversed(folders))
    return (*filter(None, reversed(list(known))), name)


def _agreement(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """How many names the ends of two paths share; 0 if they name different files."""
    if one[-1] != other[-1] and "*" not in one[-1] and "*" not in other[-1]:
        return 0
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    differing = (
        i for i, (a, b) in enumerate(pairs) if not (fnmatchcase(a, b) or fnmatchcase(b, a))
    )
    shared = next(differing, len(pairs))
    return shared if shared == len(pairs) or shared > 1 else 0


def save(call: Call, path: Value | None, value: Value | None) -> Value:
    run = call.run
    if value is None:
        return NONE
    run.escape(value, models=False)
    if tail := _tail(path):
        kept = changed(value) if isinstance(value, Data) else value
        run.saved.append(Saved(tail, run.flow.entry, kept, run.flow.when))
    if any(isinstance(thing, Network | Estimator) for thing in reachable([value])):
        _note_checkpoint(call)
    return NONE


def _note_checkpoint(call: Call) -> None:
    """A model that is saved only if its accuracy passes a test is selected on accuracy."""
    for assumption in call.run.flow.when:
        role = assumption.subject.role if isinstance(assumption.subject, Data) else None
        if isinstance(role, Hits | Measure) and role.score and role.score.kind == ACCURACY:
            call.run.facts.scores.append(changed(role.score, selects=True))


def _is_remedied(value: Value) -> bool:
    models = [thing.model for thing in reachable([value]) if isinstance(thing, Estimator | Network)]
    fits = [fit for model in models for fit in model.fits[-1:]]
    return bool(fits) and all(fit.rebalances or fit.weightings for fit in fits)


def saved_at(call: Call, path: Value | None) -> Value | None:
    """What was saved there. Where possible writers disagree, there is no link."""
    tail, reader = _tail(path), call.run.flow.entry
    if not tail:
        return None

    def closeness(saved: Saved) -> tuple[int, bool, int]:
        folders = zip(saved.writer.parent.parts, reader.parent.parts, strict=False)
        near = sum(a == b for a, b in folders)
        return _agreement(saved.tail, tail), saved.writer == reader, near

    matches = [saved for saved in call.run.saved if _agreement(saved.tail, tail)]
    call.run.loads.add((tail, reader))
    best = max(map(closeness, matches), default=None)
    matches = [saved for saved in matches if closeness(saved) == best]
    if len({saved.writer for saved in matches}) != 1:
        agree = matches and all(_is_remedied(saved.value) for saved in matches)
        return matches[-1].value if agree else None
    latest = {(saved.tail, saved.when): saved for saved in matches}.values()
    return call.run.flow.any_of([_read_back(saved, tail) for saved in latest])


def writers_first(run: Run, entries: Sequence[Path]) -> list[Path]:
    """The entries with each reader after the files that were seen to save something of note."""
    awaited: dict[Path, set[Path]] = {path: set() for path in entries}
    for saved in run.saved if len(entries) > 1 else ():
        for tail, reader in run.loads:
            if reader != saved.writer and _agreement(saved.tail, tail) and _is_of_note(saved.value):
                awaited[reader].add(saved.writer)
    waiting, order = list(entries), []
    while waiting:
        order.append(next((p for p in waiting if awaited[p].isdisjoint(waiting)), waiting[0]))
        waiting.remove(order[-1])
    return order


def _is_of_note(value: Value) -> bool:
    return any(
        thing.rows.events(Rebalance) if isinstance(thing, Data) else thing.model.fits
        for thing in reachable([value])
        if isinstance(thing, Data | Estimator | Network)
    )


def _read_back(saved: Saved, tail: tuple[str, ...]) -> Value:
    if not isinstance(saved.value, Data):
        for thing in reachable([saved.value]):
            if isinstance(thing, Estimator | Network):
                thing.model.reloaded = True
        return saved.value
    # A name with an unknown part stands for many files, each with some of the rows.
    rows = saved.value.rows
    return changed(saved.value, rows=rows if saved.tail[-1] == tail[-1] else rows.then(Filter()))
