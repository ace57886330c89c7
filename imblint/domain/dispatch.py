"""Find the row for a call, or else decide what an unlisted call does."""

from __future__ import annotations

import sys
from collections.abc import Callable

from imblint.domain import sklearn, torch, trainers, unseen
from imblint.domain.array_calls import on_array
from imblint.domain.arrays import UNCHANGED
from imblint.domain.call import as_call
from imblint.domain.coercion import as_data, is_data_set, seen_data, through_unknown
from imblint.domain.registry import FAMILIES, FUNCTIONS, METHODS, Call, key_of
from imblint.domain.run import Run
from imblint.domain.values import (
    OPAQUE,
    Amount,
    Criterion,
    Data,
    Inert,
    Network,
    Transformer,
    changed,
    meaning,
)
from imblint.flow.calls import run_function
from imblint.flow.domain import Invocation
from imblint.flow.text import is_text
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Either,
    Function,
    Instance,
    Ref,
    Seq,
    Test,
    Thing,
    Unknown,
    Value,
)

ARRAY_LIBRARIES = {
    "numpy", "pandas", "torch", "scipy", "keras", "builtins", "polars", "cv2", "PIL", "skimage",
    "sklearn", "copy", "math", "random", "librosa", "torchvision", "statistics",
}  # fmt: skip
"""They neither train nor score out of sight, and their `f(x)` means `x.f()`."""
_MOST_COMBINATIONS = 24
_DEVICES = ("cuda", "cpu", "mps")
_BASES_THAT_HOLD_DATA = {
    "ImageFolder",
    "DataLoader",
    "Subset",
    "WeightedRandomSampler",
    "ImbalancedDatasetSampler",
}
_BASE_LOSS = "<base loss>"


def _spread(call: Call, effect: Callable[[Call], Value], allowed: int) -> Value:
    """Run `effect` once for each combination of what the arguments can be."""
    flow = call.run.flow
    places: list[tuple[int | str, Value]] = [*enumerate(call.args), *call.keywords.items()]
    for place, value in places:
        # `stratify=y if ... else None` falls back only where stratifying would raise.
        if isinstance(value, Either) and place != "stratify" and _matters(value):
            count = len(flow.options(value))
            if count > allowed:
                continue

            def with_option(option: Value, place: int | str = place, count: int = count) -> Value:
                args, keywords = list(call.args), dict(call.keywords)
                if isinstance(place, int):
                    args[place] = option
                else:
                    keywords[place] = option
                return _spread(
                    changed(call, args=args, keywords=keywords), effect, allowed // count
                )

            return flow.each(value, with_option)
    return effect(call)


def _matters(choice: Either) -> bool:
    """A choice between devices, seeds or batch sizes is not worth a run of its own."""
    for _, option in choice.options:
        known = meaning(option)
        if isinstance(known, Const):
            if isinstance(known.value, str) and not known.value.startswith(_DEVICES):
                return True
        elif not isinstance(known, Unknown | Inert | Test):
            return True
    return False


def call_function(run: Run, dotted: str, invocation: Invocation) -> Value:
    key = key_of(dotted)
    call = as_call(run, key[1], invocation)
    call.dotted = dotted
    api, by_convention = FUNCTIONS.get(key), FAMILIES.get(key[0])

    def effect(call: Call) -> Value:
        return (
            (api and api.run(call))
            or (by_convention and by_convention(call))
            or _unlisted_function(call, key[0])
        )

    return _spread(call, effect, _MOST_COMBINATIONS)


def _unlisted_function(call: Call, library: str) -> Value:
    run, name = call.run, call.name
    if library in ARRAY_LIBRARIES:
        given = call.values()
        if not given:
            return Unknown()
        if name in ("range", "randint") and len(call.args) > 1:
            given = call.args[1:]
        rest = call.keywords if call.args else dict(list(call.keywords.items())[1:])
        return on_array(changed(call, args=call.args[1:], keywords=rest), given[0])
    if name == "ImbalancedDatasetSampler":
        return FUNCTIONS["torchsampler", name].run(call) or Unknown()
    if made := sklearn.estimator(call):
        return made
    if library in sys.stdlib_module_names:
        return through_unknown(run, call.values()) if library == "itertools" else Unknown()
    return _unseen(call)


def _unseen(call: Call, *receiver: Value) -> Value:
    given = [*receiver, *call.values()]
    for value in given:
        call.run.escape(value)
        if isinstance(value, Function) and value.definition.name == "<lambda>":
            call.run.escape(run_function(call.run.flow, value, Invocation.unseen(call.node)))
    return through_unknown(call.run, given)


def base_of(run: Run, instance: Instance) -> Thing | None:
    """What the user's object is by its library base class."""
    if instance.meaning is None and not torch.network_of(instance) and is_data_set(instance):
        return as_data(run, instance)
    return instance.meaning


def _initialise(call: Call, instance: Instance) -> Value:
    """`super().__init__(...)` of a library class."""
    for base in instance.cls.library_bases():
        if base.endswith("Loss"):
            instance.attributes.update(call.keywords)
        if key_of(base) == ("transformers", "Trainer"):
            instance.meaning = made = trainers.trainer(call)
            made.owner = instance
        elif key_of(base)[1] in _BASES_THAT_HOLD_DATA or (
            base.endswith("Loss") and key_of(base) in FUNCTIONS
        ):
            invocation = Invocation(call.node, call.args, call.keywords, call.open)
            built = call_function(call.run, base, invocation)
            if isinstance(built, Criterion):
                instance.attributes[_BASE_LOSS] = built
            elif isinstance(built, Thing):
                instance.meaning = built
    return NONE


def call_method(run: Run, receiver: Value, name: str, invocation: Invocation) -> Value:
    call = as_call(run, name, invocation)
    if isinstance(receiver, Instance):
        if name == "__init__":
            return _initialise(call, receiver)
        if name in ("forward", "__call__") and _BASE_LOSS in receiver.attributes:
            return call_method(run, receiver.attributes[_BASE_LOSS], name, invocation)
        if name in UNCHANGED:
            return receiver
        if name in ("register_buffer", "register_parameter", "add_module") and call.args[1:]:
            receiver.attributes[str(getattr(call.args[0], "value", ""))] = call.args[1]
            return NONE
        if name in ("log", "log_dict", "save_hyperparameters"):
            return NONE
    return _spread(call, lambda call: _method(call, receiver), _MOST_COMBINATIONS)


def _method(call: Call, receiver: Value) -> Value:
    run, name = call.run, call.name
    known = base_of(run, receiver) if isinstance(receiver, Instance) else meaning(receiver)
    if isinstance(known, Data) and known.role is OPAQUE and name in unseen.MODEL_METHODS:
        # Unseen code was given rows and gave back a model.
        known = meaning(run.stand_ins.setdefault(known, Unknown()))
    if isinstance(known, Unknown):
        if name in UNCHANGED:
            return receiver
        if name == "__call__":
            return unseen.call_object(call, known) or _unseen(call)
        known = unseen.recognise(call, known) or known
    if isinstance(known, Dict) and seen_data(run, known):
        return known  # a dict of data sets, mapped or formatted as a whole
    if isinstance(known, Data | Amount | Seq | Test) and name != "__call__":
        return on_array(call, known)
    if known and (api := METHODS.get((type(known), name))):
        result = api.run(call, known)
        if result:
            return receiver if result is known else result
    if isinstance(known, Inert):
        call.dotted = f"{known.library}.{name}"
        by_convention = (
            FAMILIES.get(known.library) if known.library not in ("torch", "keras") else None
        )
        return (by_convention and by_convention(call)) or known
    if isinstance(known, Thing) and name in UNCHANGED:
        return receiver
    if is_text(known) or isinstance(known, Const | Transformer | Ref):
        return Unknown()
    if isinstance(known, Thing) and not isinstance(known, Network):
        return _unseen(call)
    return _unseen(call, *([receiver] if call.values() and isinstance(known, Thing) else []))
