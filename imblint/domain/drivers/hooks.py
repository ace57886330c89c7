"""The methods that a framework expects of the user's class, and those that it lends to it."""

from __future__ import annotations

from imblint.domain import batches
from imblint.domain.call import Arg, Call
from imblint.domain.values import Data, Hits, Measure, Metric, meaning
from imblint.facts.events import ACCURACY, ScoreKind
from imblint.flow import calls
from imblint.flow.domain import Invocation
from imblint.flow.values import (
    NONE,
    Dict,
    Entries,
    Function,
    Instance,
    Section,
    Unknown,
    Value,
    constant,
    contents,
)


def call_hook(call: Call, owner: Value | None, name: str, *args: Value) -> Value | None:
    """Call a method if the user's class defines it, with as many arguments as it takes."""
    hook = owner.cls.find(name) if isinstance(owner, Instance) else None
    if not isinstance(hook, Function) or owner is None:
        return None
    kinds = [parameter.kind for parameter in hook.definition.parameters]
    given = list(args if "*" in kinds else args[: kinds.count("positional") - 1])
    return calls.call_method(call.run.flow, owner, name, Invocation(call.node, given, {}))


def own_and_other(callbacks: Value | None) -> tuple[list[Instance], list[Value]]:
    """The callbacks of the user's own classes, whose hooks can be run, and the rest."""
    given = [one for one in contents(callbacks or NONE) if one is not NONE]
    own = [one for one in given if isinstance(one, Instance)]
    return own, [one for one in given if not isinstance(one, Instance)]


def keep_arguments(call: Call, module: Instance) -> Value:
    """`self.save_hyperparameters()` puts the constructor's arguments in `self.hparams`."""
    flow, kept = call.run.flow, Entries()
    given = meaning(call.args[0]) if call.args else None
    if given and not isinstance(constant(given), str) and not isinstance(given, Dict):
        flow.write(module.attributes, "hparams", call.args[0])
        return NONE
    function = flow.frames[-1].function
    for parameter in function.definition.parameters[1:] if function else ():
        value = flow.scope.get(parameter.name) or Unknown()
        is_spread = parameter.kind == "**" and isinstance(value, Dict)
        kept.update(getattr(value, "entries", {}) if is_spread else {parameter.name: value})
    earlier = getattr(module.attributes.get("hparams"), "entries", {})
    entries = Entries({**earlier, **kept, **getattr(given, "entries", {})})
    flow.write(module.attributes, "hparams", Section(entries, [], Unknown()))
    return NONE


def log(call: Call, module: Instance, *, name: Arg, value: Arg, on_epoch: Arg) -> Value:
    """`self.log("val_f1", f1)` or `self.log_dict(scores)`: a callback may monitor the name."""
    if call.constant(on_epoch, True) is not False:
        batches.note_logged(call.run, value or name or NONE, call.node)
    logged = name.entries if isinstance(name, Dict) else {constant(name): value or NONE}
    for key, one in logged.items():
        call.run.flow.write(module.attributes, f"<logged {key}>", one)
    return NONE


def logged_kind(module: Value, name: str) -> ScoreKind | None:
    """The kind of score that a module logs under a name."""
    value = module.attributes.get(f"<logged {name}>") if isinstance(module, Instance) else None
    role = value.role if isinstance(value, Data) else None
    if isinstance(role, Measure):
        return role.score.kind
    return ACCURACY if isinstance(role, Hits) else value.kind if isinstance(value, Metric) else None
