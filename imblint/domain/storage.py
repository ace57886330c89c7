"""Files: data that is read, and models and tables that one place saves and another loads."""

from __future__ import annotations

from imblint.domain.registry import Call, function, method
from imblint.domain.saved_files import save, saved_at
from imblint.domain.values import Data, Estimator, Network, meaning
from imblint.facts.rows import DataFile, Origin, Rows
from imblint.flow import containers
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


def whole_path(path: Value | None) -> str | None:
    parts = parts_of(path)
    return parts[0] if len(parts) == 1 else None


def source(call: Call, path: Value | None, reader: str, content: str | None = None) -> Data:
    """The rows of a file or folder. Reading it again gives the same rows."""
    run, written = call.run, whole_path(path)
    options = {key: _plain(value) for key, value in call.keywords.items()}
    options.pop(call.parameters[0], None)
    if call.open or len(call.args) > 1:
        options["unseen"] = ...
    if reader == "folders":
        options = {}
    key = written, reader, repr(options)
    origin = (... not in options.values() and run.sources.get(key)) or Origin(call.site())
    origin.file = DataFile(written or "", run.flow.entry, reader, options)
    if written:
        run.sources[key] = origin
    return Data(Rows(origin), content=content, as_loaded=True)


def _plain(value: Value) -> object:
    if isinstance(value, Seq) and value.exact:
        items = [_plain(item) for item in value.items]
        return ... if ... in items else items
    if isinstance(value, Const):
        return value.value
    return ... if constant(value) is None else constant(value)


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
    if (parts_of(path)[-1] or "").endswith(".npy"):
        return source(call, path, "npy")
    unknown = member(Unknown(), None)
    call.run.loaded.add(unknown)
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
