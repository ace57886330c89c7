"""Data sets whose class balance the library or the call states."""

from __future__ import annotations

from imblint.domain import storage
from imblint.domain.coercion import fresh
from imblint.domain.registry import Call, family, function
from imblint.domain.values import BATCHES, Data, changed
from imblint.facts.counts import Counts
from imblint.facts.rows import Origin, Rows, Split
from imblint.flow.containers import new_dict, pair
from imblint.flow.values import Seq, Unknown, Value, number

_EVEN = {
    "load_iris", "load_digits", "load_wine", "load_breast_cancer", "make_moons", "make_circles",
    "make_hastie_10_2", "fetch_olivetti_faces", "MNIST", "FashionMNIST", "KMNIST", "CIFAR10",
    "CIFAR100", "STL10", "mnist", "fashion_mnist", "cifar10", "cifar100", "imdb",
}  # fmt: skip
_IMAGES = {
    "fetch_olivetti_faces",
    "fetch_lfw_people",
    "mnist",
    "fashion_mnist",
    "cifar10",
    "cifar100",
}


def _known(call: Call, name: str, **traits: object) -> Data:
    origin = changed(Origin(call.site()), **traits)
    if name in _EVEN:
        origin.balance = "balanced"
    return Data(Rows(origin), content="pixels" if name in _IMAGES else None)


def stated(call: Call, counts: list[float]) -> Data:
    labels = tuple(map(str, range(len(counts))))
    return _known(call, "", counts=Counts(labels, tuple(counts)))


@function("sklearn.datasets", "load_iris load_digits load_wine load_breast_cancer make_moons")
@function("sklearn.datasets", "make_circles make_hastie_10_2 fetch_olivetti_faces fetch_lfw_people")
@function("sklearn.datasets", "fetch_openml fetch_covtype fetch_kddcup99 fetch_20newsgroups")
@function("torchvision.datasets", "MNIST FashionMNIST KMNIST CIFAR10 CIFAR100 STL10")
def _by_name(call: Call) -> Value:
    uneven = isinstance(call.get("n_samples") or next(iter(call.args), None), Seq)
    return _known(call, "" if uneven else call.name)


@function("sklearn.datasets", "make_regression load_diabetes fetch_california_housing")
@function("sklearn.datasets", "make_multilabel_classification")
def _not_classes(call: Call) -> Value:
    return _known(call, "", is_classes=False)


@function("imblearn.datasets", "fetch_datasets")
def _skewed(call: Call) -> Value:
    return _known(call, "", balance="skewed")


@function("sklearn.datasets", "make_classification", "n_samples n_features")
def _make_classification(call: Call) -> Value:
    rows, classes = call.constant("n_samples", 100), call.constant("n_classes", 2)
    given = call.get("weights")
    if given is None and not call.open:
        return _known(call, "", balance="balanced")
    shares: list[float] = (
        [number(item) or 0 for item in given.items] if isinstance(given, Seq) else [0]
    )
    if len(shares) == (classes - 1 if isinstance(classes, int) else 1):
        shares.append(1 - sum(shares))
    if len(shares) < 2 or min(shares) <= 0:
        return _known(call, "")
    if not isinstance(rows, int):
        labels = tuple(map(str, range(len(shares))))
        return _known(call, "", counts=Counts(labels, tuple(shares), are_shares=True))
    return stated(call, [max(1, round(rows * share)) for share in shares])


@function("sklearn.datasets", "make_blobs", "n_samples")
def _make_blobs(call: Call) -> Value:
    sizes = call.get("n_samples")
    if not isinstance(sizes, Seq):
        return _known(call, "", balance="balanced" if number(sizes) or not sizes else None)
    counts = [number(item) or 0 for item in sizes.items]
    return stated(call, counts) if len(counts) > 1 and all(counts) else _known(call, "")


@function("keras.datasets.mnist", "load_data")
def _keras_data_set(call: Call) -> Value:
    name = call.dotted.split(".")[-2]
    parts = [_known(call, name) for _ in range(2)]
    return pair(*(pair(data, changed(data, content=None)) for data in parts))


@function("torchvision.datasets", "ImageFolder", "root")
def image_folder(call: Call) -> Data:
    return storage.source(call, call.get("root", "directory"), "folders", "pixels")


@function("keras.utils", "image_dataset_from_directory", "directory")
def batches_from_folder(call: Call) -> Value:
    data = changed(image_folder(call), role=BATCHES)
    subset = call.constant("subset")
    if subset is None:
        return data
    key = data.rows.origin, "subset"
    split = call.run.cuts.setdefault(key, (Split(call.site(), "subset", []), set()))[0]
    training, held_out = (
        changed(data, rows=data.rows.then(part)) for part in (split.training, split.held_out)
    )
    return {"both": pair(training, held_out), "training": training}.get(subset, held_out)


@function("datasets", "DatasetDict")
@function("datasets.Dataset", "from_pandas")
def _wrapped(call: Call) -> Value | None:
    return call.args[0] if call.args else new_dict(call.keywords)


@family("datasets")
def _hub_data_set(call: Call) -> Value | None:
    if call.name == "load_dataset":
        return Unknown()
    return None if call.args or call.keywords else fresh()
