"""The layers that decide what a network's output is: how wide, and whether it is squashed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from imblint.core.record import changed
from imblint.domain.call import Arg, Call
from imblint.domain.run import Run
from imblint.domain.values import Data, Layer, Network, meaning
from imblint.facts.events import Prediction
from imblint.facts.networks import Head, SingleArgmax, Squash
from imblint.facts.part_names import words_in
from imblint.flow.site import Site
from imblint.flow.values import NONE, Const, Dict, Entries, Seq, Unknown, Value, constant, contents
from imblint.libraries import named
from imblint.syntax import nodes as n

_SQUASHES: dict[object, Squash] = {"sigmoid": "sigmoid", "softmax": "softmax"}
_CLASS = re.compile(r"class(?!if)|label|categor", re.IGNORECASE)


def dense(call: Call, *, width: Arg, activation: Arg = None) -> Layer:
    """`Dense(1, "sigmoid")`. Another run may give a setting another width, so it is unknown."""
    site, squash = call.site(), _SQUASHES.get(constant(activation))
    columns = width.value if type(width) is Const and type(width.value) is int else None
    return Layer(None, Head(site, columns, site if squash else None, squash))


def activation(call: Call, *, function: Arg, squash: Squash | None = None) -> Layer:
    """`Activation("sigmoid")`."""
    return squashing(call.site(), squash or _SQUASHES.get(constant(function)))


def squashing(site: Site, squash: Squash | None) -> Layer:
    # A softmax after one column runs over some other axis, as attention's does.
    return Layer(None, Head(None, None, site if squash else None, squash), squash != "softmax")


def applied(call: Call, layer: Layer, *, inputs: Arg) -> Value:
    """`Activation("sigmoid")(x)`."""
    return stacked(call.run, [inputs or NONE, layer])


def last_of(run: Run, value: Value | None) -> Layer | None:
    known = meaning(value and run.flow.narrow(value))
    if isinstance(known, Network):
        return last_of(run, known.last)
    return known if isinstance(known, Layer) else None


def only_squashes(value: Value | None) -> bool:
    """Whether it is a sigmoid or a softmax on its own."""
    last = value.last if isinstance(value, Network) and not value.model.name else value
    return isinstance(last, Layer) and bool(last.head.squash) and last.head.layer is None


def after(before: Head | None, layer: Layer) -> Head:
    head = layer.head
    kept = before if layer.elementwise else None
    return changed(kept, squashed=head.squashed, squash=head.squash) if kept else head


def stacked(run: Run, layers: Iterable[Value]) -> Value:
    """One layer that stands for these in a row, or `NONE` if the last is not known."""
    head: Head | None = None
    for value in layers:
        layer = last_of(run, value)
        head = after(head, layer) if layer else None
    return Layer(None, head) if head else NONE


def listed(call: Call, layers: Arg) -> Value:
    """The arguments of `Sequential`: the layers, or one list or dict of them."""
    if isinstance(layers, Dict):
        return stacked(call.run, () if layers.others else layers.values())
    if isinstance(layers, Seq):
        return stacked(call.run, layers.items if layers.exact else ())
    is_last = call.args and call.args[-1] is layers
    if call.open:
        return stacked(call.run, call.args[-1:] if is_last and _ends_surely(call) else ())
    return stacked(call.run, call.args if is_last else [layers or NONE])


def _ends_surely(call: Call) -> bool:
    """`Sequential(*layers)`, whose last layer was added outside any loop or branch."""
    flow, node = call.run.flow, call.node
    if not isinstance(node, n.Call) or not node.args or node.keywords:
        return False
    if not isinstance(last := node.args[-1], n.Starred):
        return True
    layers = flow.scope.get(last.value.id) if isinstance(last.value, n.Name) else None
    if not isinstance(layers, Seq) or not layers.added:
        return False
    site, latest = layers.added[-1]
    return latest is call.args[-1] and site.when == flow.when and site.loops == flow.loops


def add(call: Call, network: Network, *, layer: Arg) -> Value:
    """`model.add(Dense(1))`."""
    call.run.overwrite(network, last=stacked(call.run, [network, layer or NONE]))
    return network


def replace(run: Run, network: Network, name: object, layer: Value) -> None:
    """`resnet.fc = nn.Linear(512, 1)`."""
    if _is_head(network, name):
        run.overwrite(network, last=stacked(run, [layer]))
    elif not isinstance(name, str):
        run.overwrite(network, last=NONE)


def replace_within(run: Run, part: Unknown, index: object, layer: Value) -> None:
    """`vgg.classifier[6] = nn.Linear(4096, 1)`."""
    network = part.parent
    if isinstance(network, Network) and _is_head(network, part.key):
        is_last = index in (-1, "head", _family(network).get("last", -1))
        run.overwrite(network, last=stacked(run, [layer]) if is_last else NONE)


def _family(network: Network) -> dict[str, Any]:
    return named("model_zoos", "family", network.model.name or "")


def _is_head(network: Network, name: object) -> bool:
    is_usual = network.model.name and named("models", "head", str(name))
    return bool(is_usual) and name not in _family(network).get("lacks", "").split()


def of_forward(result: Value) -> Value:
    """What all the outputs of a `forward` have in common, or a dict of those that are squashed."""
    outputs = [meaning(one) for one in contents(result)]
    guesses = [one.prediction if isinstance(one, Data) else None for one in outputs]
    heads = [guess.head for guess in guesses if guess and guess.head]
    if parts := _squashed_parts(result):
        return Dict(Entries(parts), [])
    if not heads or len(heads) < len(outputs):
        return NONE
    head = heads[0]
    if not all(other.squashed for other in heads):
        head = changed(head, squashed=None, squash=None)
    if isinstance(result, Seq | Dict) or any(other.width != head.width for other in heads):
        head = changed(head, layer=None, width=None)
    return Layer(None, head)


def _squashed_parts(result: Value) -> dict[object, Value] | None:
    """Of `return probabilities, features`, unless all are squashed."""
    parts: dict[object, Value] = {}
    for key, part in parts_of(result).items():
        head = part.prediction.head if isinstance(part, Data) and part.prediction else None
        parts[key] = Layer(None, head) if head and head.squashed else NONE
    return parts if len({one is NONE for one in parts.values()}) == 2 else None


def parts_of(result: Value) -> dict[object, Value]:
    """Each output of a `forward` that returns several, by its position or key."""
    if isinstance(result, Dict):
        return dict(result.entries)
    return dict(enumerate(result.items)) if isinstance(result, Seq) and result.exact else {}


def head_of(run: Run, network: Network, given: Data) -> Head | None:
    """Of `network(given)`."""
    layer, guess = last_of(run, network), given.prediction
    if layer is None:
        return None
    head = after(guess.head if guess else None, layer)
    squashed = head.squashed and changed(head.squashed, when=run.flow.when)
    return changed(head, squashed=squashed, of_many_rows=not given.single)


def note_argmax(run: Run, data: Data, axis: Arg, site: Site, *, used: bool) -> None:
    """`outputs.argmax(1)`. Unless it is `used`, the code may only want the maximum beside it."""
    guess = data.prediction
    if not guess or not guess.head or guess.head.width != 1 or _is_guarded(guess, site):
        return
    along = constant(axis) if axis else 0
    one_row = data.single and guess.head.of_many_rows
    if along == -1 or along == (0 if one_row else 1):
        is_sure = used and (along != 1 or guess.model.library == "keras")
    elif data.single and not axis:  # One example may still be many windows, slices or steps.
        is_sure = used and _is_called_a_class(site)
    else:
        return
    run.facts.single_argmaxes.append(SingleArgmax(site, guess.head, not is_sure))


def _is_called_a_class(site: Site) -> bool:
    """`label = np.argmax(p)` or `class_names[np.argmax(p)]`."""
    nodes = (*site.assigned(), getattr(site.statement, "value", None))
    return any(_CLASS.search(word) for node in nodes for word in words_in(node))


def _is_guarded(guess: Prediction, site: Site) -> bool:
    """`if outputs.shape[1] > 1:`."""
    return not set(site.when) <= set(guess.site.when)
