"""fastai, whose learner holds the loaders, the model, the loss and the metrics."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import loss_terms, sampling
from imblint.domain.arrays.coercion import as_data, fresh, seen_data
from imblint.domain.call import Arg, Call
from imblint.domain.drivers.keras import report
from imblint.domain.effects import load
from imblint.domain.effects.network import new_network, note_callbacks
from imblint.domain.effects.sampler import even_sampler
from imblint.domain.effects.split import record_split, sides
from imblint.domain.saved_files import save
from imblint.domain.values import INDICES, Compiled, Criterion, Data, LibraryObject, Loss, Network
from imblint.facts.events import Fit, Prediction
from imblint.facts.rows import Part
from imblint.flow import calls
from imblint.flow.containers import pair
from imblint.flow.domain import Invocation
from imblint.flow.text import is_text
from imblint.flow.values import (
    NONE,
    Function,
    Instance,
    Partial,
    Ref,
    Seq,
    Unknown,
    Value,
    constant,
    contents,
    is_none,
    number,
)
from imblint.libraries import named


def loaders(call: Call, *, table: Arg, held_out: Arg, share: Arg = None) -> Value:
    """`ImageDataLoaders.from_df(df)` sets rows aside at random, unless some are `held_out`."""
    data = seen_data(call.run, table)
    positions = seen_data(call.run, held_out)
    if data and positions and positions.role is INDICES:
        drawn = positions.rows.beyond(data.rows)
        if drawn and isinstance(drawn[-1], Part):  # `valid_idx=df.sample(frac=0.2).index`
            training = sampling.without(call.run, data, positions)
            return LibraryObject({"train": training, "valid": data.then(drawn[-1])})
    if data and number(share) == 0:
        return LibraryObject({"train": data, "valid": fresh()})
    if data is None or held_out:
        call.run.escape(table or NONE, models=False)
        return LibraryObject({"train": fresh(), "valid": fresh()})
    training, valid = sides(record_split(call, [data], None), data)
    return LibraryObject({"train": training, "valid": valid})


def from_block(call: Call, block: LibraryObject, *, source: Arg) -> Value:
    """`DataBlock(...).dataloaders(df)` splits at random, unless it has another `splitter`."""
    splitter = block.arguments.get("splitter")
    is_random = splitter is None or isinstance(splitter, LibraryObject)
    is_table = "get_items" not in block.arguments
    return loaders(call, table=source, held_out=None if is_random and is_table else Unknown())


def learner(
    call: Call, *, loaders: Arg, loss: Arg, metrics: Arg, callbacks: Arg, classes: Arg
) -> Value:
    """`vision_learner(dls, resnet18, loss_func=loss, metrics=accuracy)`."""
    network = new_network(call, level="probability")
    given = {"dls": loaders, "loss_func": loss, "metrics": metrics, "cbs": callbacks}
    given |= {"callback_fns": classes, "<network>": network}
    return LibraryObject({name: value for name, value in given.items() if value})


def _network(made: LibraryObject) -> Network:
    network = made.arguments["<network>"]
    assert isinstance(network, Network)
    return network


def _rows(call: Call, made: LibraryObject, part: str) -> Data:
    given = made.arguments.get("dls")
    if isinstance(given, LibraryObject) and part in given.arguments:
        return as_data(call.run, given.arguments[part])
    call.run.escape(given or NONE)
    return as_data(call.run, made.arguments.setdefault(f"<{part}>", fresh(unseen=True)))


def fit(call: Call, made: LibraryObject, *, callbacks: Arg) -> Value:
    """`learn.fit_one_cycle(3)`."""
    run, known, network = call.run, made.arguments, _network(made)
    data, valid, model = _rows(call, made, "train"), _rows(call, made, "valid"), network.model
    rows, others = data.rows, []
    given = Seq([known.get("cbs", NONE), known.get("callback_fns", NONE), callbacks or NONE])
    for when, one in ((w, o) for item in given.items for w, o in run.flow.options(item)):
        for callback in contents(one):
            callback = callback.callee if isinstance(callback, Partial) else callback
            name = callback.name.rpartition(".")[2] if isinstance(callback, Ref) else ""
            if named("fastai", "callback", name).get("evens"):
                rebalance = even_sampler(call, data, name).fact.rebalance
                rebalance.site = changed(rebalance.site, when=rebalance.site.when + when)
                rows = rows.then(rebalance)
            elif not is_none(callback) and not name:
                others.append(callback)

    def train(loss: Value) -> Value:
        one = Fit(call.site(), model, rows, data.labels, [])
        if isinstance(loss, Criterion):
            one.weightings, one.focal = [*loss.weightings], loss.site if loss.focal else None
            model.classifies = loss.classifies
        elif isinstance(loss, Instance | Function):
            output = Data(rows, role=Prediction(call.site(), model, [], "raw"))
            own = seen_data(run, calls.call_with(run.flow, loss, call.node, output, data))
            if own and isinstance(own.role, Loss):
                loss_terms.trained(run, own, own.role)
                one.weightings, one.focal = [*own.role.weightings], own.role.focal
                one.borrowed = own.role.summed
            else:
                run.escape(loss)
        run.facts.add_fit(one)
        return NONE

    run.flow.each(known.get("loss_func", NONE), train)
    report(call, model, Compiled(call.site(), None, known.get("metrics") or Seq([])), valid, valid)
    note_callbacks(call, network, Seq(others))
    return Unknown()


def predict(
    call: Call, made: LibraryObject, *, data: Arg, part: Arg, single: bool = False
) -> Value:
    """`probabilities, labels = learn.get_preds()`, or `name, label, p = learn.predict(image)`."""
    own = "train" if number(part) == 0 else "valid"
    rows = (as_data(call.run, data) if data else _rows(call, made, own)).rows
    prediction = Prediction(call.site(), _network(made).model, [], "probability")
    scores = Data(rows, role=prediction, single=single)
    if single:
        return pair(scores.at("labels"), scores.at("labels"), scores)
    results: dict[str, Value] = {"with_input": Data(rows), "scores": scores, "labels": Data(rows)}
    results |= {"with_decoded": scores.at("labels"), "with_loss": Unknown()}
    asked = {"scores", "labels", *(key for key, value in call.keywords.items() if constant(value))}
    return Seq([value for key, value in results.items() if key in asked])


def interpret(call: Call, made: Value) -> Value:
    """`ClassificationInterpretation.from_learner(learn)` gives a confusion matrix and a report."""
    for one in contents(made):
        if isinstance(one, LibraryObject):
            call.run.escape(one.arguments.get("<network>", NONE))
    return Unknown()


def export(call: Call, made: LibraryObject, *, path: Arg) -> Value:
    """`learn.export("model.pkl")`."""
    return save(call, path, _network(made))


def restore(call: Call, *, path: Arg, file: Arg) -> Value:
    """`load_learner("model.pkl")`, or version 1's `load_learner(folder, "model.pkl")`."""
    path = file if is_text(file) else path
    found = contents(load.network(call, path=path, level="probability", named=False))
    network = next((one for one in found if isinstance(one, Network)), new_network(call))
    return LibraryObject({"<network>": network})


def passed_on(call: Call, *, module: str) -> Value:
    """`partial(...)`, after `from fastai.vision.all import *` brought it from another module."""
    given = Invocation(call.node, call.args, call.keywords, call.open)
    return calls.call(call.run.flow, Ref(f"{module}.{call.name}"), given)
