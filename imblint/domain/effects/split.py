"""Train/test splits and fold splitters."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import sampling
from imblint.domain.arrays.coercion import as_data, fields_of, lists_files
from imblint.domain.arrays.cuts import one_chunk
from imblint.domain.arrays.joining import is_each_class
from imblint.domain.batches import labels_each_cell
from imblint.domain.call import Arg, Call
from imblint.domain.values import (
    CLASSES,
    INDICES,
    Amount,
    Data,
    LibraryObject,
    Mask,
    Splitter,
    meaning,
)
from imblint.facts.part_names import words_in
from imblint.facts.rows import Labels, Split, SplitKind
from imblint.flow.containers import new_dict, pair
from imblint.flow.values import Const, Dict, Seq, Slice, Text, Unknown, Value, constant
from imblint.libraries import named


def record_split(call: Call, given: list[Data], labels: Labels | None) -> Split:
    for data in given:
        data.rows.origin.link(given[0].rows.origin)
    split = Split(call.site(), call.name, [d.rows for d in given], labels, library=call.library)
    call.run.facts.splits.append(split)
    return split


def sides(split: Split, data: Data) -> list[Data]:
    if isinstance(data.role, Mask) and data.role.label != "1":
        data = changed(data, role=None)  # `y = df.paid == "no"`: from here on that is class 1
    return [changed(data.then(part), joined=()) for part in (split.training, split.held_out)]


def fold_split(
    call: Call, kind: SplitKind, features: Data, labels: Data | None, cv: Value | None
) -> Split:
    """The folds that a `cv` argument makes."""
    split = record_split(
        call, [features, labels] if labels else [features], labels.labels if labels else None
    )
    split.folds, split.kind = True, kind
    how = meaning(cv)
    if isinstance(how, Splitter):
        split.splitter = how.name
        split.unstratified = how.site if how.ignores_labels else None
        split.by_group = how.by_group
    if isinstance(how, Seq):
        split.inputs = []  # the folds were recorded where they were made
    return split


def splitter(
    call: Call, *, count: Arg, ignores_labels: bool = False, by_group: bool = False
) -> Value:
    """`KFold(5)`."""
    return Splitter(call.name, call.site(), constant(count) != 1, ignores_labels, by_group)


def folds(call: Call, how: Splitter, *, features: Arg, labels: Arg) -> Value:
    """`for train, test in kfold.split(X, y)`."""
    data = as_data(call.run, features)
    split = fold_split(call, "loop", data, as_data(call.run, labels) if labels else None, how)
    split.name, split.folds = how.name, how.folds
    # Each file may hold all the rows of one subject.
    if data.role is CLASSES or (not labels and (lists_files(data) or _are_ids(call, data))):
        split.unstratified = None
    return Seq([pair(*sides(split, Data(data.rows, role=INDICES)))], False)


def arrays(call: Call, *, stratify: Arg, shuffle: Arg) -> Value | None:
    """`train_test_split(X, y, stratify=y)`: two parts of each positional argument."""
    given = [as_data(call.run, arg) for arg in call.args]
    if not given:
        return None
    labels = as_data(call.run, stratify) if stratify else given[1] if given[1:] else None
    split = record_split(call, given, labels.labels if labels else None)
    split.arrays = tuple(data.labels for data in given)
    if labels:
        labels.rows.origin.link(given[0].rows.origin)
    # One column or list on its own holds ids or file names, so the split is by group.
    alone = len(given) == 1 and (
        given[0].role is CLASSES
        or (given[0].column.name is not None and not _is_of_class_folders(given[0]))
        or isinstance(call.args[0], Seq)
        or (given[0].rows.origin.unseen and not given[0].role)
        or _are_ids(call, given[0])
    )
    alone = alone and not _holds_records(call.args[0])
    if not (stratify or alone or call.open) and constant(shuffle) is True:
        split.unstratified = split.site
    parts = (
        changed(weights, rows=side.rows)
        if isinstance(weights, Amount) and weights.shape == "example"
        else side
        for data, weights in zip(given, map(meaning, call.args), strict=True)
        for side in sides(split, data)
    )
    return call.run.flow.sequence([*parts])


def _are_ids(call: Call, data: Data) -> bool:
    """A part of a split of ids, or what the code calls subjects. A table has examples."""
    file = data.rows.origin.file
    if file and file.reader != "npy" and data.column.name is None:
        return False
    earlier = (part.split for part in data.rows.parts[-1:])
    if any(len(s.arrays) == 1 and not (s.labels or s.unstratified) for s in earlier):
        return True
    written = words_in(next(iter(getattr(call.node, "args", ())), None))
    return any(named("models", "subjects", word.lower()) for word in written)


def _is_of_class_folders(data: Data) -> bool:
    """`folder.samples` lists the examples, and no groups."""
    file = data.rows.origin.file
    return file is not None and file.reader == "folders"


def _holds_records(value: Value) -> bool:
    return isinstance(value, Seq) and bool(value.items) and all(map(_is_example, value.items))


def _is_example(item: Value) -> bool:
    """`(path, label)`, but not two paths, nor a group's id with its rows."""
    if isinstance(item, Data) and item.library_type == "torch_geometric.Graph":
        return item.single  # one whose nodes have the labels is a group
    fields = item.items if isinstance(item, Seq) and item.exact else [*fields_of(item).values()]
    fields = item.values() if isinstance(item, Dict) else fields
    has_group = any(
        isinstance(one, Seq | Dict) or (isinstance(one, Data) and is_each_class(one.rows))
        for one in fields
    )
    return len(fields) > 1 and not has_group and not all(isinstance(one, Text) for one in fields)


def at_random(
    call: Call, data: Data, *, sizes: Arg, subsets: bool = False, avoidable: bool = True
) -> Value:
    """`random_split(data, [0.8, 0.1, 0.1])`, which ignores the labels.

    That is no accident unless it is `avoidable`: the library can also split class by class.
    """
    count = len(sizes.items) if isinstance(sizes, Seq) and sizes.exact else 2
    split = record_split(call, [data], None)
    avoidable = avoidable and data.role is not CLASSES and not _is_for_segmentation(call)
    split.unstratified = split.site if avoidable else None
    parts = sides(split, changed(data, base=data) if subsets else data)
    for _ in range(count - 2):
        parts += sides(Split(split.site, split.name, []), parts.pop())
    return call.run.flow.sequence([*parts])


def nodes(call: Call, splitter: LibraryObject, *, graph: Arg) -> Value:
    """`RandomNodeSplit()(graph)` gives it three masks. Other kinds fill training class by class."""
    data, kind = as_data(call.run, graph), splitter.arguments.get("split")
    split = record_split(call, [data], None)
    split.name = "RandomNodeSplit"
    if kind is None or constant(kind) == "train_rest":
        split.unstratified = split.site
    rest, test = sides(split, Data(data.rows, role=INDICES))
    training, validation = sides(Split(split.site, split.name, []), rest)
    masks = {"train_mask": training, "val_mask": validation, "test_mask": test}
    return changed(data, columns={**(data.columns or {}), **masks})


def _is_for_segmentation(call: Call) -> bool:
    """The code that splits also names a U-Net or a mean IoU, and the loop may be elsewhere."""
    function = call.run.flow.frames[-1].function
    names = function.definition.mentions if function else call.run.flow.scope.names
    return labels_each_cell(names)


def named_parts(call: Call, data: Data, *, stratify: Arg, shuffle: Arg, library: str) -> Value:
    """`dataset.train_test_split(0.2, stratify_by_column="label")`, in code that uses `library`."""
    split = record_split(call, [data], None)
    split.library = library
    if call.run.uses(library) and not stratify and call.constant(shuffle, True) is True:
        split.unstratified = split.site
    training, held_out = sides(split, data)
    return new_dict({"train": training, "test": held_out})


def at_positions(call: Call, data: Data, *, cuts: Arg) -> Value | None:
    """`np.split(df, [int(0.8 * len(df))])`, or `np.array_split(positions, 5)`."""
    if isinstance(cuts, Const | Unknown) and data.role in (None, INDICES) and not data.single:
        return Seq([one_chunk(call.run, data, call.site())], False)
    if not isinstance(cuts, Seq) or not cuts.exact or not cuts.items:
        return None
    site, bounds = call.site(), zip([None, *cuts.items], [*cuts.items, None], strict=True)
    return pair(*(sampling.sliced(call.run, data, Slice(a, b, None), site) for a, b in bounds))
