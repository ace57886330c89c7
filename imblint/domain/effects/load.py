"""Loading what this or another file has saved."""

from __future__ import annotations

import re

from imblint.core.record import changed
from imblint.domain import leads
from imblint.domain.call import Arg, Call
from imblint.domain.effects.booster import native, new_booster
from imblint.domain.effects.network import network_of, new, new_network, own_parts
from imblint.domain.effects.read import source
from imblint.domain.saved_files import saved_at, tail_of
from imblint.domain.values import Data, Estimator, Network, meaning
from imblint.facts.events import Level
from imblint.facts.gaps import Lead
from imblint.facts.rows import Augment
from imblint.facts.sorts import words
from imblint.flow.containers import pair
from imblint.flow.text import parts_of, spelled
from imblint.flow.values import (
    NONE,
    Dict,
    Entries,
    Instance,
    Seq,
    Unknown,
    Value,
    constant,
    contents,
    member,
    number,
)

_SIZE = re.compile(r"-(base|large|small|tiny|mini)\b")


def value(call: Call, *, path: Arg) -> Value:
    """`joblib.load(path)`."""
    if saved := saved_at(call, path):
        return saved
    if isinstance(path, Data) and path.single and path.rows.events(Augment):
        return changed(path)  # one file of a folder that holds copies
    if (parts_of(path)[-1] or "").endswith(".npy"):
        return source(call, path, "npy")
    unknown = member(Unknown(), None)
    unknown.is_object = True
    call.run.loaded.add(unknown)
    call.run.leads[unknown] = file_lead(call, path)
    return unknown


def into(call: Call, receiver: Estimator | Network, *, path: Arg, state: Arg) -> Value:
    """`model.load_weights(path)` or `model.load_state_dict(state)`."""
    saved = state or saved_at(call, path)
    items = contents(saved) if saved else ()
    held = [item.meaning if isinstance(item, Instance) else meaning(item) for item in items]
    # Where a flag chooses the network, each one gets its own best weights back.
    for trained in sorted(held, key=lambda one: getattr(one, "model", None) is not receiver.model):
        if isinstance(trained, Estimator | Network):
            call.run.overwrite(receiver, model=trained.model)
            if isinstance(receiver, Estimator) and isinstance(trained, Estimator):
                is_native = receiver.is_native and native(call, trained).is_native
                call.run.overwrite(receiver, is_native=is_native)
            break
    else:
        if not receiver.model.fits:
            receiver.model.lead = _behind(call, state) if state else file_lead(call, path)
    return NONE


def into_module(call: Call, instance: Instance, *, state: Arg) -> Value | None:
    """`net.load_state_dict(state)` loads its head too, which may be called as `net.head(x)`."""
    whole = network_of(instance)
    if whole is None:
        return None
    into(call, whole, path=None, state=state)
    # A gate or an attention layer has a sigmoid too. The head is defined after them.
    heads = [part for part in own_parts(instance) if part.model.name or part.last is not NONE]
    for part in [one for one in heads if one.level != "probability"][-1:]:
        if part.model.fits:
            continue
        if part.model.name and not whole.model.fits:  # its own class may tell which model it is
            part.model.lead = whole.model.lead
        else:
            call.run.overwrite(part, model=whole.model)
    return NONE


def file_lead(call: Call, path: Arg) -> Lead:
    return leads.of_file(call, path, tail_of(path))


def _behind(call: Call, state: Value) -> Lead | None:
    """`checkpoint.get("model", checkpoint)`, with its keys renamed or not, came from one file."""
    run = call.run
    found = [
        known.rows.origin.lead if isinstance(known := meaning(item), Data) else run.lead_of(item)
        for item in contents(state)
    ]
    # Where a helper's renaming was not followed, the file is the latest that was read.
    given = [*filter(None, found)] or [*run.leads.values()][::-1]
    return next((lead for lead in given if lead.loaded is not None), run.lead_of(state))


def network(
    call: Call,
    *,
    path: Arg,
    num_labels: Arg = None,
    problem_type: Arg = None,
    level: Level = "raw",
    named: bool = True,
    classifies: bool = False,
) -> Value:
    """`AutoModel.from_pretrained(path)`: the one that was saved there, or else a new one."""
    saved = saved_at(call, path)
    if saved is None or not any(isinstance(item, Network | Instance) for item in contents(saved)):
        saved = new_network(call, call.dotted.split(".")[-2] if named else None, level)
        if not named or (classifies and not may_be_on_a_hub(path)):
            saved.model.lead = file_lead(call, path)
    if classifies and isinstance(saved, Network):
        saved.model.classifies = True
        saved.model.stated_classes = int(number(num_labels) or 0) or None
        saved.model.has_tags = "multi_label" in (spelled(problem_type) or "")
    return saved


def may_be_on_a_hub(path: Arg) -> bool:
    """`bert-base-cased` and `owner/name` may be, but not `tuned_bert` or `models/spam`."""
    first, *rest = (spelled(path) or ".").split("/")
    if rest and rest[-1].startswith("checkpoint-"):  # as `Trainer` names its folders
        return False
    return len(rest) == 1 and bool(words(f"{first}.")) if rest else bool(_SIZE.search(first))


def booster(call: Call, *, path: Arg, params: Arg) -> Value:
    """`lgb.Booster(model_file=path)`."""
    if saved := saved_at(call, path):
        return native(call, saved) if isinstance(saved, Estimator) else saved
    made = new_booster(call, params)
    if path:
        made.model.lead = file_lead(call, path)
    return made


def layers(call: Call, state: Network) -> Value:
    """`{name[7:]: w for name, w in state.items()}`: each tensor stands for the whole network."""
    return Seq([pair(Unknown(), state)], False)


def session(call: Call, *, path: Arg, level: Level = "raw") -> Value:
    """`InferenceSession("net.onnx")`: the network that was exported there."""
    loaded = value(call, path=path)
    known = loaded.meaning if isinstance(loaded, Instance) else meaning(loaded)
    if isinstance(known, Unknown):
        known = new_network(call, level=level)
        known.model.lead = file_lead(call, path)
    return known if isinstance(known, Network | Estimator) else loaded


def adapted(call: Call, base: Value, *, path: Arg) -> Value:
    """`PeftModel.from_pretrained(base, path)`."""
    network = network_of(base) if isinstance(base, Instance) else meaning(base)
    if isinstance(network, Network):
        into(call, network, path=path, state=None)
    return base


def built(call: Call, *, path: Arg, num_classes: Arg) -> Value:
    """`timm.create_model(name, checkpoint_path=path)`."""
    made = new(call, last_layer=None, layers=None, num_classes=num_classes, named=True)
    return adapted(call, made, path=path) if path and constant(path) != "" else made


def signatures(call: Call, network: Network) -> Value:
    """`loaded.signatures["serving_default"]` calls the network."""
    signature = changed(network, library_type="keras.Signature")
    return Dict(Entries(), [(Unknown(), signature)])
