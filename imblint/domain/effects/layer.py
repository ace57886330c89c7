"""The layers that decide what a network's output is: how wide, and whether it is squashed."""

from __future__ import annotations

from collections.abc import Iterable

from imblint.core.record import changed
from imblint.domain.call import Arg, Call
from imblint.domain.run import Run
from imblint.domain.values import Data, Layer, Network, meaning
from imblint.facts.events import Prediction
from imblint.facts.networks import Head, SingleArgmax, Squash
from imblint.flow.site import Site
from imblint.flow.values import NONE, Const, Dict, Seq, Value, constant, contents
from imblint.libraries import named

_SQUASHES: dict[object, Squash] = {"sigmoid": "sigmoid", "softmax": "softmax"}


def dense(call: Call, *, width: Arg, activation: Arg = None) -> Layer:
    """`Dense(1, "sigmoid")`. Another run may give a setting another width, so it is unknown."""
    site, squash = call.site(), _SQUASHES.get(constant(activation))
    columns = width.value if type(width) is Const and type(width.value) is int else None
    return Layer(None, Head(site, columns, site if squash else None, squash))


def activation(call: Call, *, function: Arg) -> Layer:
    """`Activation("sigmoid")`."""
    return squashing(call.site(), _SQUASHES.get(constant(function)))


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
    return stacked(call.run, () if call.open else call.args if is_last else [layers or NONE])


def add(call: Call, network: Network, *, layer: Arg) -> Value:
    """`model.add(Dense(1))`."""
    call.run.overwrite(network, last=stacked(call.run, [network, layer or NONE]))
    return network


def replace(run: Run, network: Network, name: object, layer: Value) -> None:
    """`resnet.fc = nn.Linear(512, 1)`."""
    if network.model.name and named("models", "head", str(name)):
        run.overwrite(network, last=stacked(run, [layer]))
    elif not isinstance(name, str):
        run.overwrite(network, last=NONE)


def of_forward(result: Value) -> Value:
    """What all the outputs of a `forward` have in common."""
    outputs = [meaning(one) for one in contents(result)]
    guesses = [one.prediction if isinstance(one, Data) else None for one in outputs]
    heads = [guess.head for guess in guesses if guess and guess.head]
    if not heads or len(heads) < len(outputs):
        return NONE
    head = heads[0]
    if not all(other.squashed for other in heads):
        head = changed(head, squashed=None, squash=None)
    if isinstance(result, Seq | Dict) or any(other.width != head.width for other in heads):
        head = changed(head, layer=None, width=None)
    return Layer(None, head)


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
        run.facts.single_argmaxes.append(SingleArgmax(site, guess.head, not is_sure))


def _is_guarded(guess: Prediction, site: Site) -> bool:
    """`if outputs.shape[1] > 1:`."""
    return not set(site.when) <= set(guess.site.when)
