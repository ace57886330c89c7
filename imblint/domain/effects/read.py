"""Reading examples from files and folders."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain import leads
from imblint.domain.arrays.coercion import seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.copied_folders import copies_in, note_example, note_saved_variants
from imblint.domain.effects.split import sides
from imblint.domain.saved_files import saved_at, tail_of
from imblint.domain.values import BATCHES, Data
from imblint.facts.rows import Content, DataFile, Origin, Rebalance, Rows, Split
from imblint.flow.containers import pair
from imblint.flow.text import parts_of
from imblint.flow.values import Const, Seq, Unknown, Value, constant


def source(call: Call, path: Value | None, reader: str, content: Content | None = None) -> Data:
    """The rows of a file or folder. Reading it again gives the same rows."""
    run, parts = call.run, parts_of(path)
    written = parts[0] if len(parts) == 1 else None
    options = {key: _plain(value) for key, value in call.keywords.items() if value is not path}
    if call.open or len(call.args) > 1:
        options["unseen"] = ...
    if reader == "folders":
        options = {}
    key = written, reader, repr(options)
    origin = (... not in options.values() and run.sources.get(key)) or Origin(call.site())
    origin.file = DataFile(written or "", run.flow.entry, reader, options)
    tail = None if reader == "folders" else tail_of(path)
    origin.lead = origin.lead or leads.of_file(call, path, tail)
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


def table(call: Call, *, path: Arg, reader: str | None = None) -> Value:
    """`pd.read_csv(path)`. The `reader` is one of `balance.tables`, by default its namesake."""
    return saved_at(call, path) or source(call, path, reader or call.name)


def written(call: Call, *, file: Arg) -> Value | None:
    """`csv.reader(file)`, where the project wrote rebalanced rows to that file."""
    data = seen_data(call.run, saved_at(call, file))
    return Data(data.rows) if data and data.rows.events(Rebalance) else None


def hub(call: Call) -> Value:
    """`load_dataset("imdb")`: one data set or a dict of them, as their use will show."""
    call.run.loaded.add(loaded := Unknown())
    return leads.of_unseen_call(call, loaded)


def folders(
    call: Call, *, path: Arg, subset: Arg, save_to_dir: Arg, batches: bool = False
) -> Value:
    """`ImageFolder(root)`: one folder of images a class."""
    note_saved_variants(call.run, save_to_dir, call.site())
    data = changed(source(call, path, "folders", "pixels"), role=BATCHES if batches else None)
    if copies := copies_in(call.run, path):
        data = data.then(*copies)
    part = call.constant(subset)
    if not batches or part is None:
        return data
    split = Split(call.site(), "subset", [], library=call.library)
    split = call.run.cuts.setdefault((data.rows.origin, "subset"), (split, set()))[0]
    if copies and not split.inputs:
        split.inputs.append(data.rows)
        call.run.facts.splits.append(split)
    training, held_out = sides(split, data)
    return {"both": pair(training, held_out), "training": training}.get(part, held_out)


def image(call: Call, *, path: Arg) -> Data:
    """`cv2.imread(path)`: one example, from the rows that its path came from."""
    paths = seen_data(call.run, path)
    origin = call.run.sources.setdefault(path or Unknown(), Origin(call.site()))
    rows = paths.rows if paths and paths.rows.course else Rows(origin)
    example = Data(rows, content="pixels", single=True)
    note_example(call.run, path, example, call.site(), read=True)
    return example


def sound(call: Call, *, path: Arg) -> Value:
    """`signal, rate = librosa.load(path)`."""
    return pair(changed(image(call, path=path), content=None), Unknown())
