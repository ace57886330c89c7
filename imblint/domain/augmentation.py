"""Images and text: raw inputs that SMOTE cannot interpolate, and calls that make variants."""

from __future__ import annotations

from imblint.domain import datasets
from imblint.domain.coercion import as_data, seen_data
from imblint.domain.joining import side_by_side
from imblint.domain.registry import Call, family, function, method, words
from imblint.domain.values import BATCHES, Data, changed
from imblint.facts.rows import Origin, Rebalance, Rows
from imblint.flow.containers import pair
from imblint.flow.values import Seq, Thing, Unknown, Value, number

AUGMENTING = words("""
    flip fliplr flipud rot90 roll rotate warpAffine warpPerspective GaussianBlur blur medianBlur
    hflip vflip mirror flip_left_right flip_up_down random_noise gaussian_filter zoom warp
    adjust_brightness adjust_contrast adjust_gamma convertScaleAbs enhance pitch_shift
    time_stretch random_flip_left_right random_flip_up_down random_brightness random_contrast
    random_rotation random_shift random_zoom
""")
_SMALLEST_IMAGE = 16
"""Tables are reshaped for convolutions too, into smaller grids."""


class Augmenter(Thing):
    """An object that makes random variants of what it is called with."""


class Tokenizer(Thing):
    pass


def _variant(call: Call, data: Data) -> Value:
    if data.prediction:
        return data
    return changed(data, augmented=call.site(), columns=None)


method(Data, " ".join(AUGMENTING))(_variant)


@method(Data, "reshape")
def _reshape(call: Call, data: Data) -> Value:
    """Rows that are given a height, a width and colour channels are images, and were before."""
    shape = call.args[0].items if call.args and isinstance(call.args[0], Seq) else call.args
    sizes = [number(size) for size in shape]
    if (
        data.role
        or len(sizes) != 4
        or sizes[3] not in (1, 3)
        or any(size and size < _SMALLEST_IMAGE for size in sizes[1:3])
    ):
        return data
    for rebalance in data.rows.events(Rebalance):
        if rebalance.blends and not data.column.coding:
            rebalance.interpolates = "pixels"
    return changed(data, content="pixels")


@function("cv2", "imread imdecode")
@function("PIL.Image", "open")
@function("keras.utils", "load_img")
@function("skimage.io", "imread")
@function("imageio", "imread")
@function("matplotlib.pyplot", "imread")
def _read_image(call: Call) -> Value:
    given = next(iter(call.values()), Unknown())
    path = seen_data(call.run, given)
    origin = call.run.sources.setdefault(given, Origin(call.site()))
    rows = path.rows if path and path.rows.course else Rows(origin)
    return Data(rows, content="pixels", single=True)


@function("librosa", "load")
@function("torchaudio", "load")
@function("soundfile", "read")
def _read_sound(call: Call) -> Value:
    return pair(changed(_read_image(call), content=None), Unknown())


@family("albumentations imgaug nlpaug audiomentations textattack")
@function("keras.preprocessing.image", "ImageDataGenerator")
def _augmenter(call: Call) -> Value:
    return Augmenter()


@method(Augmenter, "__call__ augment augment_image augment_images random_transform")
def _augment(call: Call, augmenter: Augmenter) -> Value:
    return _variant(call, as_data(call.run, next(iter(call.values()), None)))


@method(Augmenter, "flow", "x y")
@method(Augmenter, "flow_from_dataframe", "dataframe")
def _flow(call: Call, augmenter: Augmenter) -> Value:
    given = [as_data(call.run, v) for name in ("x", "y", "dataframe") if (v := call.get(name))]
    if not given:
        return as_data(call.run, None)
    site = call.site()
    members = (changed(given[0], augmented=site), *given[1:])
    return Data(side_by_side(given).rows, role=BATCHES, members=members, augmented=site)


@method(Augmenter, "flow_from_directory", "directory")
def _flow_from_directory(call: Call, augmenter: Augmenter) -> Value:
    return datasets.batches_from_folder(call)


@function("keras.utils", "pad_sequences", "sequences")
def _token_ids(call: Call, tokenizer: Tokenizer | None = None) -> Value:
    data = as_data(call.run, next(iter(call.values()), None))
    # Padding alone proves nothing: signals are padded too.
    content = "token ids" if tokenizer or call.constant("dtype", "int32") == "int32" else None
    return changed(data.recoded(), content=content)


@function("keras.preprocessing.text", "Tokenizer")
def tokenizer(call: Call) -> Value:
    return Tokenizer()


method(Tokenizer, "__call__ texts_to_sequences encode encode_plus batch_encode_plus")(_token_ids)


@method(Tokenizer, "texts_to_matrix")
def _bag_of_words(call: Call, tokenizer: Tokenizer) -> Value:
    return as_data(call.run, next(iter(call.values()), None)).recoded()


@method(Tokenizer, "fit_on_texts")
@method(Augmenter, "fit")
def _learn(call: Call, thing: Thing) -> Value:
    return thing
