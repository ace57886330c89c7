"""Files that hold arrays by name, as HDF5 and MATLAB files do."""

from __future__ import annotations

from imblint.domain.arrays.coercion import through_unknown
from imblint.domain.call import Arg, Call
from imblint.domain.escapes import reachable
from imblint.domain.leads import of_unseen_call
from imblint.domain.saved_files import save, saved_at
from imblint.domain.values import Data, LibraryObject
from imblint.flow.containers import new_dict
from imblint.flow.values import Dict, Unknown, Value, constant


def read(call: Call, *, path: Arg) -> Value:
    """`loadmat(path)`: the arrays that the project saved there."""
    saved = saved_at(call, path)
    if saved and any(isinstance(thing, Data) for thing in reachable([saved])):
        return saved
    return of_unseen_call(call, through_unknown(call.run, call.values()))


def opened(call: Call, *, path: Arg, mode: Arg) -> Value:
    """`h5py.File(path, "w")` is saved with all that it holds by the end."""
    if constant(mode) not in ("w", "w-", "x"):
        return read(call, path=path)
    arrays = new_dict()
    save(call, path, arrays)
    return _writer(call, arrays)


def put(call: Call, file: LibraryObject, *, name: Arg, data: Arg) -> Value:
    """`file.create_dataset("signals", data=X)`."""
    call.run.escape(data or Unknown(), models=False)
    _file_under(call, file, name, data or Unknown())
    return Unknown()


def group(call: Call, file: LibraryObject, *, name: Arg) -> Value:
    """`file.create_group("train")`."""
    arrays = new_dict()
    _file_under(call, file, name, arrays)
    return _writer(call, arrays)


def _file_under(call: Call, file: LibraryObject, name: Value | None, value: Value) -> None:
    if isinstance(key := constant(name), str):
        call.run.flow.write(file.arguments, key, value)


def _writer(call: Call, arrays: Dict) -> LibraryObject:
    file = LibraryObject(arrays.entries)
    file.library_type = f"{call.library}.Group"
    return file
