"""Train/test splits and fold splitters."""

from __future__ import annotations

from imblint.core.record import record
from imblint.domain.coercion import as_data
from imblint.domain.registry import Call, function, method
from imblint.domain.values import CLASSES, INDICES, Data, changed, meaning
from imblint.facts.rows import Labels, Split
from imblint.flow.containers import new_dict, pair
from imblint.flow.site import Site
from imblint.flow.values import Seq, Thing, Value

_IGNORE_LABELS = "KFold RepeatedKFold ShuffleSplit"
_MIND_LABELS_OR_ORDER = """
    StratifiedKFold RepeatedStratifiedKFold StratifiedShuffleSplit StratifiedGroupKFold
    TimeSeriesSplit LeaveOneOut LeavePOut
"""
_KEEP_COPIES_TOGETHER = """
    GroupKFold GroupShuffleSplit LeaveOneGroupOut LeavePGroupsOut PredefinedSplit
"""


@record
class Splitter(Thing):
    name: str
    site: Site
    folds: bool

    @property
    def ignores_labels(self) -> bool:
        return self.name in _IGNORE_LABELS.split()


@function("sklearn.model_selection", _IGNORE_LABELS)
@function("sklearn.model_selection", _MIND_LABELS_OR_ORDER)
@function("sklearn.model_selection", _KEEP_COPIES_TOGETHER)
def _splitter(call: Call) -> Value:
    call.parameters = ("n_splits",)
    return Splitter(call.name, call.site(), call.constant("n_splits") != 1)


def record_split(call: Call, arrays: list[Data], labels: Labels | None, name: str) -> Split:
    for data in arrays:
        data.rows.origin.link(arrays[0].rows.origin)
    split = Split(call.site(), name, [data.rows for data in arrays], labels)
    call.run.facts.splits.append(split)
    return split


def sides(split: Split, data: Data) -> list[Value]:
    return [
        changed(data, rows=data.rows.then(part), joined=())
        for part in (split.training, split.held_out)
    ]


def fold_split(call: Call, features: Data, labels: Data | None, cv: Value | None) -> Split:
    """The folds that a `cv` argument makes."""
    arrays = [features, labels] if labels else [features]
    split = record_split(call, arrays, labels.labels if labels else None, call.name)
    split.folds = True
    splitter = meaning(cv)
    if isinstance(splitter, Splitter):
        split.splitter = splitter.name
        split.unstratified = splitter.site if splitter.ignores_labels else None
        if splitter.name in _KEEP_COPIES_TOGETHER.split():
            split.inputs = []
    elif isinstance(splitter, Seq):
        split.inputs = []  # the folds are given, and were recorded where they were made
    return split


@method(Splitter, "split", "X y groups")
def _folds(call: Call, splitter: Splitter) -> Value:
    features = as_data(call.run, call.get("X"))
    labels = as_data(call.run, call.get("y")) if call.get("y") else None
    split = fold_split(call, features, labels, splitter)
    split.name, split.folds = splitter.name, splitter.folds
    if features.role is CLASSES:
        split.unstratified = None
    return Seq([pair(*sides(split, Data(features.rows, role=INDICES)))], False)


@function("sklearn.model_selection", "train_test_split")
def train_test_split(call: Call) -> Value | None:
    arrays = [as_data(call.run, arg) for arg in call.args]
    if not arrays:
        return None
    stratify = call.get("stratify")
    labels = as_data(call.run, stratify) if stratify else arrays[1] if arrays[1:] else None
    split = record_split(call, arrays, labels.labels if labels else None, "train_test_split")
    if labels:
        labels.rows.origin.link(arrays[0].rows.origin)
    # One column or list on its own holds ids or file names, so the split is by group.
    alone = len(arrays) == 1 and (
        arrays[0].role is CLASSES
        or arrays[0].column.name is not None
        or isinstance(call.args[0], Seq)
        or (arrays[0].rows.origin.unseen and not arrays[0].role)
    )
    if not (stratify or alone or call.open) and call.constant("shuffle", True) is True:
        split.unstratified = split.site
    return call.run.flow.sequence([side for data in arrays for side in sides(split, data)])


@function("torch.utils.data", "random_split", "dataset lengths")
def _random_split(call: Call) -> Value:
    data, lengths = as_data(call.run, call.get("dataset")), call.get("lengths")
    count = len(lengths.items) if isinstance(lengths, Seq) and lengths.exact else 2
    split = record_split(call, [data], None, "random_split")
    split.unstratified = split.site
    training, rest = sides(split, changed(data, base=data))
    parts = [training]
    for _ in range(count - 2):
        assert isinstance(rest, Data)
        one, rest = sides(Split(split.site, split.name, []), rest)
        parts.append(one)
    return call.run.flow.sequence([*parts, rest])


@method(Data, "train_test_split")
def _split_data_set(call: Call, data: Data) -> Value:
    training, held_out = sides(record_split(call, [data], None, "train_test_split"), data)
    return new_dict({"train": training, "test": held_out})
