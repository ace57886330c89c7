"""Loading what this or another file has saved."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain import leads
from imblint.domain.call import Arg, Call
from imblint.domain.effects.booster import new_booster
from imblint.domain.effects.network import new_network
from imblint.domain.effects.read import source
from imblint.domain.saved_files import saved_at, tail_of
from imblint.domain.values import Data, Estimator, Network, meaning
from imblint.facts.events import Level
from imblint.facts.gaps import Lead
from imblint.facts.rows import Augment
from imblint.facts.sorts import words
from imblint.flow.containers import pair
from imblint.flow.text import parts_of, spelled
from imblint.flow.values import NONE, Instance, Seq, Unknown, Value, contents, member, number


def value(call: Call, *, path: Arg) -> Value:
    """`joblib.load(path)`."""
    if saved := saved_at(call, path):
        return saved
    if isinstance(path, Data) and path.single and path.rows.events(Augment):
        return changed(path)  # one file of a folder that holds copies
    if (parts_of(path)[-1] or "").endswith(".npy"):
        return source(call, path, "npy")
    unknown = member(Unknown(), None)
    call.run.loaded.add(unknown)
    call.run.leads[unknown] = leads.of_file(call, path, tail_of(path))
    return unknown


def into(call: Call, receiver: Estimator | Network, *, path: Arg, state: Arg) -> Value:
    """`model.load_weights(path)` or `model.load_state_dict(state)`."""
    saved = state or saved_at(call, path)
    for item in contents(saved) if saved else ():
        trained = item.meaning if isinstance(item, Instance) else meaning(item)
        if isinstance(trained, Estimator | Network):
            call.run.overwrite(receiver, model=trained.model)
            break
    else:
        if not receiver.model.fits:
            receiver.model.lead = _file_behind(call, state) or leads.of_file(
                call, path, tail_of(path)
            )
    return NONE


def _file_behind(call: Call, state: Arg) -> Lead | None:
    """`checkpoint.get("model", checkpoint)`, with its keys renamed or not, came from one file."""
    for item in contents(state) if state else ():
        known = meaning(item)
        lead = known.rows.origin.lead if isinstance(known, Data) else call.run.lead_of(item)
        if lead and lead.loaded is not None:
            return lead
    return None


def network(
    call: Call,
    *,
    path: Arg,
    num_labels: Arg = None,
    level: Level = "raw",
    named: bool = True,
    classifies: bool = False,
) -> Value:
    """`AutoModel.from_pretrained(path)`: the one that was saved there, or else a new one."""
    saved = saved_at(call, path)
    if saved is None or not any(isinstance(item, Network | Instance) for item in contents(saved)):
        saved = new_network(call, call.dotted.split(".")[-2] if named else None, level)
        if not (named and may_be_on_a_hub(path)):
            saved.model.lead = leads.of_file(call, path, tail_of(path))
    if classifies and isinstance(saved, Network):
        saved.model.classifies = True
        saved.model.stated_classes = int(number(num_labels) or 0) or None
    return saved


def may_be_on_a_hub(path: Arg) -> bool:
    """`bert-base-cased` and `owner/name` may be, but not `./tuned` or `results/best`."""
    name = spelled(path) or "."
    return name[0] not in "./" and name.count("/") < 2 and bool(words(f"{name.split('/')[-1]}."))


def booster(call: Call, *, path: Arg, params: Arg) -> Value:
    """`lgb.Booster(model_file=path)`."""
    if saved := saved_at(call, path):
        return saved
    made = new_booster(call, params)
    if path:
        made.model.lead = leads.of_file(call, path, tail_of(path))
    return made


def layers(call: Call, state: Network) -> Value:
    """`{name[7:]: w for name, w in state.items()}`: each tensor stands for the whole network."""
    return Seq([pair(Unknown(), state)], False)


def session(call: Call, *, path: Arg) -> Value:
    """`InferenceSession("net.onnx")`: the network that was exported there."""
    loaded = value(call, path=path)
    known = loaded.meaning if isinstance(loaded, Instance) else meaning(loaded)
    return known if isinstance(known, Network) else loaded
