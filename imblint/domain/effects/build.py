"""Values that come from nowhere: filled arrays, noise, and objects that only hold arguments."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import amounts, arithmetic, indexing, orders, searches
from imblint.domain.arrays.coercion import is_probability, through_unknown
from imblint.domain.call import Arg, Call
from imblint.domain.values import NOISE, Amount, Data, Inert, LibraryObject, meaning
from imblint.facts.rows import Origin, Rows
from imblint.flow.calls import call_with
from imblint.flow.loops import repeat
from imblint.flow.text import is_text
from imblint.flow.values import (
    NONE,
    Const,
    Dict,
    Function,
    Never,
    Ref,
    Seq,
    Share,
    Unknown,
    Value,
    flag,
    member,
    number,
)


def nothing(call: Call) -> Value:
    """`self.log("loss", loss)`: it only looks at its arguments."""
    return NONE


def unknown(call: Call) -> Value:
    """`np.zeros_like(y)`: the result has nothing of its arguments, and they do not escape."""
    return Unknown()


def inert(call: Call) -> Value:
    """`torch.optim.Adam(...)`: nothing that is done with it matters."""
    return Inert(None)


def inspected(call: Call) -> Value:
    """`shap.TreeExplainer(model)`: rows and weights may be used there, but no model is scored."""
    call.run.escape(Seq(call.values()), models=False)
    return Unknown()


def never_returns(call: Call) -> Value:
    """`parser.error(message)`."""
    return Never()


def argument(call: Call, *, value: Arg) -> Value | None:
    """`nn.DataParallel(model)` stands for the model."""
    return value


def arguments(call: Call) -> Value:
    """`X, y = shuffle(X, y)`."""
    return call.args[0] if len(call.args) == 1 else call.run.flow.sequence(list(call.args))


def gathered(call: Call, *, into: Arg, own: Arg) -> Value | None:
    """`dist.all_gather(outputs, scores)`: every process's value is like this one's."""
    if not (isinstance(into, Seq) and own):
        return None
    for field, value in (("items", [own]), ("exact", False), ("added", ()), ("meaning", None)):
        call.run.flow.set_field(into, field, value)
    return NONE


def passed_through(call: Call) -> Value:
    """`itertools.chain(rows)`: the rows keep their history, and nothing escapes."""
    return through_unknown(call.run, call.values())


def new_object(call: Call) -> Value:
    """`Trainer(model, args)`: the methods of the type that it `gives` say the rest."""
    return LibraryObject(call.named())


def held(call: Call, holder: LibraryObject) -> Value | None:
    """`trainer.model`: what the object was given under that name."""
    return holder.arguments.get(call.name)


def module(call: Call, *, name: str) -> Value:
    """`np.random.default_rng()`: its methods are a module's functions."""
    return Ref(name)


def cost_threshold(call: Call) -> Value:
    """`cost_threshold(cost_fp, cost_fn)`, which holds only for true probabilities."""
    return Share(0.5)


def noise(call: Call) -> Value:
    """`np.random.normal(0, 1, X.shape)`."""
    return Data(Rows(Origin(random=True)), role=NOISE)


def filled(
    call: Call, *, size: Arg, value: Arg, label: int = 0, may_be_weights: bool = False
) -> Value:
    """`np.ones(100)` may be the labels of one class, and `np.empty((0, 3))` has no rows yet."""
    if number(size.items[0] if isinstance(size, Seq) and size.items else size) == 0:
        return Data(Rows(Origin(empty=True)))
    if count := number(size):
        return arithmetic.constant_labels(call.constant(value) if value else label, count)
    return Amount("unknown", {}) if may_be_weights else Unknown()


def ones(call: Call) -> Value:
    """`tf.ones_like(y)`, which nothing can change afterwards."""
    return Const(1)


def identity(call: Call) -> Value:
    """`np.eye(n)`, whose rows are the classes in one-hot form."""
    return member(Unknown(), indexing.IDENTITY)


def tensor_of(call: Call, *, value: Arg) -> Value:
    """`torch.full((n,), 3.0)` may weight the positives of every label, as `[3.0]` does."""
    if isinstance(value, Amount):
        return changed(value, may_be_array=True)
    if isinstance(weight := number(value), float) and weight > 0:  # a whole number is a label
        return Amount("class", None, numbers={"0": weight}, may_be_array=True)
    return Unknown()


def steps(call: Call, *, length: Arg) -> Value:
    """`np.arange(len(X))` gives row positions; any other range gives numbers."""
    known = meaning(length)
    if isinstance(known, Data):
        return known.recoded()
    numbers = Seq([flag(None)], False, "steps")
    if isinstance(known, Amount):
        call.run.ranges[numbers] = known
    return amounts.positions_in(known) or numbers


def pick(call: Call, values: Value, *, key: Arg, keeps_all: bool = False) -> Value | None:
    """`max(thresholds, key=f1_at)` or `sorted(results)`, which may pick a threshold."""
    run, known = call.run, meaning(values)
    items: list[Value] = []
    if call.args[1:] and not keeps_all and (kept := searches.only_cutoff(call.args)):
        return kept
    if isinstance(known, Const) and len(call.args) == 2 and is_probability(meaning(call.args[1])):
        return call.args[1]  # `min(99.9, percent)`
    if keeps_all:
        orders.note_sorting(run, known)
        in_place = call.name == "sort" and not call.dotted
        if not key and (ordered := orders.ascending(run, known, in_place)):
            return ordered

    def rate(candidate: Value) -> None:
        assert key
        items.append(candidate)
        searches.note_pick(run, [call_with(run.flow, key, call.node, candidate)], call.node)

    if isinstance(key, Function):
        repeat(run.flow, values, call.node, rate)
    elif isinstance(known, Seq | Dict):
        items = known.items if isinstance(known, Seq) else [name for name, _ in known.others]
        if not key and not any(isinstance(item, Seq) for item in items):
            are_paths = items and not getattr(known, "exact", True) and all(map(is_text, items))
            return (values if keeps_all else items[0]) if are_paths else None
        searches.note_pick(run, [known], call.node)
        if isinstance(known, Dict) and not items:
            return Unknown()
    else:
        return None
    if keeps_all and isinstance(known, Dict):
        return run.flow.sequence([*map(orders.unordered, items)], exact=False)
    return values if keeps_all else run.flow.any_of(items)
