"""Files that are copied or renamed, and models that go through MLflow's store."""

from __future__ import annotations

import re

from imblint.core.record import changed
from imblint.domain.arrays.class_lists import is_redrawn, of_each_class
from imblint.domain.arrays.coercion import fresh, seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.copied_folders import (
    Copies,
    copies_in,
    copies_listed,
    note_example,
    note_removal,
)
from imblint.domain.effects import load
from imblint.domain.effects.split import record_split
from imblint.domain.saved_files import copy, save, tail_of
from imblint.domain.values import Data, SomeModel
from imblint.facts.gaps import Lead
from imblint.facts.rows import Draw, Origin, Rows
from imblint.flow.text import join_path, pattern_of
from imblint.flow.values import NONE, Const, Seq, Text, Unknown, Value

_MODEL_FILE = re.compile(r"\.(pkl|joblib|pth?|ckpt|h5|keras)$")
_ANY_EXAMPLE = re.compile(r"/\*(\.(\*|jpe?g|png|bmp|tiff?|wav))?$")
_STORED = re.compile(r"models:/(?P<name>[^/@]*).*|runs:/[^/]*/(?P<artifact>.*?)/?")


def file(
    call: Call, *, source: Arg, target: Arg, into_folder: bool = False, moves: bool = False
) -> Value | None:
    """`shutil.copy(source, target)`. If it copies `into_folder`, a target with no suffix is one."""
    if source is None or target is None:
        return None
    name, new_name = (pattern_of(path).rpartition("/")[2] for path in (source, target))
    if into_folder and "." in name and not re.search(r"[.*]", new_name):
        target = join_path([target, Const(name)])
    if "*" in name and call.run.flow.open_loops:  # one of many files, which may be examples
        is_folder = into_folder and pattern_of(target).count("/") < pattern_of(source).count("/")
        place = join_path([target, Unknown()]) if is_folder else target
        drawn = None if moves else _drawn(call, source, renames=not is_folder and new_name != "*")
        example = changed(drawn or fresh(), single=True)  # A moved file is only set aside.
        note_example(call.run, source, example, call.site(), read=True)
        note_example(call.run, place, example, call.site())
    # A backup such as `model.pt.bak-*` would only make each reader of the model run again.
    if "*" not in new_name.rpartition(".")[2]:
        copy(call, source, target)
    return target


def _drawn(call: Call, source: Value, renames: bool) -> Data | None:
    """A file that was drawn from its class. Under its own name, a folder holds it only once."""
    run, loops = call.run, call.run.flow.loops
    if renames and loops[1:] and is_redrawn(run, source, loops):  # inside one over the folders
        return of_each_class(run, True, call.site())
    data = seen_data(run, source)
    return data if data and data.rows.events(Draw) else None


def removed(call: Call, *, path: Arg) -> Value:
    """`os.remove(path)`."""
    note_removal(call.run, path, call.site())
    return NONE


def _stored_at(uri: Value | None) -> Value | None:
    """A path that stands for `models:/name/3` or `runs:/id/model`, whichever version or run."""
    found = _STORED.fullmatch(pattern_of(uri))
    if not found:
        return uri
    kind = "registered" if found["artifact"] is None else "logged"
    return Const(f"{found['name'] or found['artifact'] or ''}.{kind} model")


def _registered(name: Value | None) -> Value | None:
    return _stored_at(Const(f"models:/{pattern_of(name)}"))


def log_model(call: Call, *, model: Arg, artifact: Arg, name: Arg, method: Arg) -> Value | None:
    """`mlflow.sklearn.log_model(model, "model", registered_model_name="risk")`."""
    if method:  # The loaded model's `predict` is then another method.
        return None
    uri = Const(f"runs:/*/{pattern_of(artifact) if artifact else 'model'}")
    save(call, _stored_at(uri), model)
    if name:
        copy(call, _stored_at(uri), _registered(name))
    info = Unknown()
    info.children = {"model_uri": uri}
    return info


def register_model(call: Call, *, uri: Arg, name: Arg) -> Value:
    """`mlflow.register_model(f"runs:/{run_id}/model", "risk")`."""
    if tail_of(_stored_at(uri)):
        copy(call, _stored_at(uri), _registered(name))
    else:
        save(call, _registered(name), SomeModel())
    return Unknown()


def load_model(call: Call, *, uri: Arg) -> Value:
    """`mlflow.sklearn.load_model("models:/risk@champion")`."""
    loaded = load.value(call, path=_stored_at(uri))
    return load.value(call, path=Unknown()) if isinstance(loaded, SomeModel) else loaded


def _holding(call: Call, copies: Copies) -> Data:
    return Data(Rows(Origin(call.site()), copies))


def matching(call: Call, *, pattern: Arg) -> Value | None:
    """`glob("models/fold*.pth")`: the pattern stands for each saved model that it matches."""
    copies = copies_in(call.run, pattern)
    if not copies and _ANY_EXAMPLE.search(pattern_of(pattern)):
        copies = copies_listed(call.run, Const(pattern_of(pattern).rpartition("/")[0]))
    if copies:
        return _holding(call, copies)
    written = pattern_of(pattern)
    return Seq([Text((written,))], False) if _MODEL_FILE.search(written) else None


def listed(call: Call, *, folder: Arg) -> Value | None:
    """`os.listdir(folder)`, of one that holds augmented copies."""
    copies = copies_listed(call.run, folder)
    return _holding(call, copies) if copies else None


def children(call: Call, folder: Value) -> Value:
    """`folder.iterdir()`: the examples with their copies, or paths in that folder."""
    return listed(call, folder=folder) or Seq([join_path([folder, Unknown()])], False)


def divided(call: Call, *, folder: Arg, groups: Arg) -> Value:
    """`splitfolders.ratio(folder)` splits each class's files, unless it keeps `groups` together."""
    if not groups and (copies := copies_in(call.run, folder)):
        record_split(call, [_holding(call, copies)], None)
    return Unknown()


def working_folder(call: Call) -> Value:
    """`os.getcwd()`."""
    return Const(".")


def inside(call: Call, folder: Value, *, pattern: Arg) -> Value:
    """`folder.glob("fold*.pth")`."""
    found = matching(call, pattern=pattern and join_path([folder, pattern]))
    if found is None:
        call.run.leads[found := Unknown()] = Lead(call.site(), f"{call.name}()")
    return found


def renamed(call: Call, source: Value, *, target: Arg) -> Value | None:
    """`path.rename(target)`."""
    return file(call, source=source, target=target, moves=True)
