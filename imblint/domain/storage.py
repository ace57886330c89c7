"""Files: data that is read, and models and tables that one place saves and another loads."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from imblint.core.record import record
from imblint.domain.coercion import reachable
from imblint.domain.registry import Call, function, method
from imblint.domain.things import Data, Estimator, Hits, Measure, Network, changed, meaning
from imblint.facts.events import ACCURACY
from imblint.facts.rows import DataFile, Filter, Origin, Rebalance, Rows
from imblint.flow import containers
from imblint.flow.conditions import Condition
from imblint.flow.text import parts_of
from imblint.flow.values import (
    NONE,
    Const,
    Instance,
    Seq,
    Unknown,
    Value,
    constant,
    contents,
    member,
)

if TYPE_CHECKING:
    from imblint.domain.knowledge import Knowledge


@record
class Saved:
    tail: tuple[str, ...]
    """The known end of its path."""
    writer: Path
    value: Value
    when: Condition


def whole_path(path: Value | None) -> str | None:
    parts = parts_of(path)
    return parts[0] if len(parts) == 1 else None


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


def source(call: Call, path: Value | None, reader: str, content: str | None = None) -> Data:
    """The rows of a file or folder. Reading it again gives the same rows."""
    lib, written = call.lib, whole_path(path)
    options = {key: _plain(value) for key, value in call.keywords.items()}
    options.pop(call.parameters[0], None)
    if call.open or len(call.args) > 1:
        options["unseen"] = ...
    if reader == "folders":
        options = {}
    key = written, reader, repr(options)
    origin = (... not in options.values() and lib.sources.get(key)) or Origin(call.site())
    origin.file = DataFile(written or "", lib.flow.entry, reader, options)
    if written:
        lib.sources[key] = origin
    return Data(Rows(origin), content=content, as_loaded=True)


def _plain(value: Value) -> object:
    if isinstance(value, Seq) and value.exact:
        items = [_plain(item) for item in value.items]
        return ... if ... in items else items
    if isinstance(value, Const):
        return value.value
    return ... if constant(value) is None else constant(value)


def save(call: Call, path: Value | None, value: Value | None) -> Value:
    lib = call.lib
    if value is None:
        return NONE
    lib.escape(value, models=False)
    if tail := _tail(path):
        kept = changed(value) if isinstance(value, Data) else value
        lib.saved.append(Saved(tail, lib.flow.entry, kept, lib.flow.when))
    if any(isinstance(thing, Network | Estimator) for thing in reachable([value])):
        _note_checkpoint(call)
    return NONE


def _note_checkpoint(call: Call) -> None:
    """A model that is saved only if its accuracy passes a test is selected on accuracy."""
    for assumption in call.lib.flow.when:
        role = assumption.subject.role if isinstance(assumption.subject, Data) else None
        if isinstance(role, Hits | Measure) and role.score and role.score.kind == ACCURACY:
            call.lib.facts.scores.append(changed(role.score, selects=True))


def _is_remedied(value: Value) -> bool:
    models = [thing.model for thing in reachable([value]) if isinstance(thing, Estimator | Network)]
    fits = [fit for model in models for fit in model.fits[-1:]]
    return bool(fits) and all(fit.rebalances or fit.weightings for fit in fits)


def saved_at(call: Call, path: Value | None) -> Value | None:
    """What was saved there. Where possible writers disagree, there is no link."""
    tail, reader = _tail(path), call.lib.flow.entry
    if not tail:
        return None

    def closeness(saved: Saved) -> tuple[int, bool, int]:
        folders = zip(saved.writer.parent.parts, reader.parent.parts, strict=False)
        near = sum(a == b for a, b in folders)
        return _agreement(saved.tail, tail), saved.writer == reader, near

    matches = [saved for saved in call.lib.saved if _agreement(saved.tail, tail)]
    call.lib.loads.add((tail, reader))
    best = max(map(closeness, matches), default=None)
    matches = [saved for saved in matches if closeness(saved) == best]
    if len({saved.writer for saved in matches}) != 1:
        agree = matches and all(_is_remedied(saved.value) for saved in matches)
        return matches[-1].value if agree else None
    latest = {(saved.tail, saved.when): saved for saved in matches}.values()
    return call.lib.flow.any_of([_read_back(saved, tail) for saved in latest])


def writers_first(lib: Knowledge, entries: Sequence[Path]) -> list[Path]:
    """The entries with each reader after the files that were seen to save something of note."""
    awaited: dict[Path, set[Path]] = {path: set() for path in entries}
    for saved in lib.saved if len(entries) > 1 else ():
        for tail, reader in lib.loads:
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


@function("joblib", "dump", "value filename")
@function("pickle", "dump", "obj file")
@function("json", "dump", "obj fp")
@function("torch", "save", "obj f")
@function("skops.io", "dump", "obj file")
@function("keras.saving", "save_model", "model filepath")
def _dump(call: Call) -> Value:
    return save(call, call.get(call.parameters[1]), call.get(call.parameters[0]))


@function("numpy", "save", "file arr")
@function("numpy", "savetxt", "fname X")
@function("numpy", "savez savez_compressed", "file")
def _save_arrays(call: Call) -> Value:
    archive = containers.new_dict(
        call.keywords | {f"arr_{i}": v for i, v in enumerate(call.args[1:])}
    )
    value = archive if call.name.startswith("savez") else call.get("arr", "X")
    return save(call, call.get("file", "fname"), value)


@method(Data, "to_csv to_parquet to_pickle to_feather to_excel to_json write_csv write_parquet")
@method(Estimator, "save_model save")
@method(Network, "save save_weights save_pretrained save_model save_checkpoint")
def _save_self(call: Call, value: Value) -> Value:
    return save(call, next(iter(call.values()), None), value)


@function("joblib", "load", "filename")
@function("pickle", "load", "file")
@function("json", "load", "fp")
@function("torch", "load", "f")
@function("numpy", "load", "file")
@function("skops.io", "load", "file")
@function("pandas", "read_pickle", "filepath_or_buffer")
def _load(call: Call) -> Value | None:
    if ".hub." in call.dotted:
        return None  # it builds an object from its other arguments
    path = call.get(call.parameters[0])
    if saved := saved_at(call, path):
        return saved
    if (_tail(path) or ("",))[-1].endswith(".npy"):
        return source(call, path, "npy")
    unknown = member(Unknown(), None)
    call.lib.loaded.add(unknown)
    return unknown


@method(Estimator, "load_model")
@method(Network, "load_weights load_state_dict")
def _load_into(call: Call, receiver: Estimator | Network) -> Value:
    given = next(iter(call.values()), None)
    saved = given if call.name == "load_state_dict" else saved_at(call, given)
    for value in contents(saved) if saved else ():
        trained = value.meaning if isinstance(value, Instance) else meaning(value)
        if isinstance(trained, Estimator | Network):
            receiver.model = trained.model
            break
    return NONE
