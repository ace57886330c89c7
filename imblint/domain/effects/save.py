"""Saving models and tables."""

from __future__ import annotations

from imblint.domain.arrays import searches
from imblint.domain.arrays.coercion import seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.copied_folders import note_example
from imblint.domain.escapes import reachable
from imblint.domain.saved_files import save
from imblint.domain.values import Amount, Data, Estimator, LibraryObject, Network
from imblint.facts.rows import Rebalance
from imblint.flow.containers import new_dict, pair
from imblint.flow.text import pattern_of
from imblint.flow.values import NONE, Const, Text, Unknown, Value
from imblint.syntax import nodes as n


def value(
    call: Call, saved: Value, *, path: Arg, readable: bool = False, suffix: str = ""
) -> Value:
    """`joblib.dump(model, path)` or `df.to_csv(path)`. Scores in a `readable` file are reported."""
    if readable or (isinstance(saved, Data) and saved.columns):
        searches.note_reports(call.run, [saved], call.node, only_best=not readable)
    return _save_with_suffix(call, path, saved, suffix)


def _save_with_suffix(call: Call, path: Value | None, saved: Value, suffix: str) -> Value:
    """NumPy adds its own to a name that lacks it, but not to an open file, which looks the same."""
    written = pattern_of(path) if suffix else ""
    if written and not written.endswith((suffix, "*")):
        save(call, Const(written + suffix), saved)
    return save(call, path, saved)


def writer(call: Call, *, file: Arg) -> Value:
    """`csv.writer(file)`."""
    return LibraryObject({"file": file or Unknown()})


def rows(call: Call, made: LibraryObject, *, written: Arg) -> Value | None:
    """`writer.writerow(row)`, for each of some rebalanced rows. Anything else is a report."""
    data = seen_data(call.run, written)
    things = (thing for thing in reachable(call.values()) if isinstance(thing, Data))
    if not data or not data.rows.events(Rebalance) or any(thing.role for thing in things):
        return None
    return save(call, made.arguments["file"], Data(data.rows))


def example(call: Call, data: Data, *, path: Arg) -> Value:
    """`cv2.imwrite(path, image)`."""
    note_example(call.run, path, data, call.site())
    return Unknown()


def archive(call: Call, *, path: Arg) -> Value:
    """`np.savez(path, X=X, y=y)`."""
    unnamed = {f"arr_{i}": array for i, array in enumerate(call.args[1:])}
    return _save_with_suffix(call, path, new_dict(call.keywords | unnamed), ".npz")


def converted(call: Call, model: Value, *, path: Arg) -> Value:
    """`graph, _ = tf2onnx.convert.from_keras(model, output_path=path)`."""
    if path:
        save(call, path, model)
    return pair(model, Unknown())


def written(call: Call, file: Value, *, content: Arg) -> Value:
    """`file.write(graph.SerializeToString())`. Anything but a model is a report."""
    if isinstance(content, Estimator | Network):
        return save(call, file, content)
    # Joined lines, or those of a loop, may give every candidate's score.
    is_one_line = isinstance(call.node_of(content), n.FString) and not call.run.flow.loops
    searches.note_reports(call.run, call.args, call.node, only_best=not is_one_line)
    match content:
        case Text(fields=((dumped, _, _),)) if any(map(_is_weight, reachable([dumped]))):
            return save(call, file, dumped)  # `json.dumps({"pos_weight": ratio})`
    return NONE


def _is_weight(thing: Value) -> bool:
    return isinstance(thing, Amount) and thing.divides_by_a_count
