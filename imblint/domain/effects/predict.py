"""Calls that predict."""

from __future__ import annotations

from imblint.domain import batches
from imblint.domain.arrays import indexing
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.effects.layer import head_of
from imblint.domain.effects.trainings import is_own_estimator
from imblint.domain.run import Run
from imblint.domain.values import Data, Estimator, Network, meaning
from imblint.facts.events import Fit, Level, Model, Prediction
from imblint.facts.rows import Split
from imblint.flow.conditions import compatible
from imblint.flow.values import Dict, Entries, Instance, Seq, Unknown, Value, constant, contents
from imblint.libraries import named


def _current_fits(run: Run, model: Model) -> list[Fit]:
    """The trainings that may be the latest, given the branches taken."""
    found: list[Fit] = []
    for one in reversed(model.fits):
        if not one.trial and (model.reloaded or compatible(one.site.when, run.flow.when)):
            if not any(set(later.site.when) <= set(one.site.when) for later in found):
                found.append(one)
            if set(one.site.when) <= set(run.flow.when):
                break
    return found


def estimator(
    call: Call, made: Estimator, *, features: Arg, raw: Arg = None, level: Level | None = None
) -> Data:
    """`model.predict(X)`. Without a `level` it is the model's own, unless `raw` is given."""
    model, data = made.model, as_data(call.run, features)
    if level == "probability" and model.classifies is None:
        model.classifies = model.predicts_labels = True
    if model.classifies is False:
        level = "derived"
    elif raw and constant(raw) is not False:
        level = named("models", "output", str(constant(raw))).get("level", "raw")
    elif level is None and model.predicts_labels is not None:
        level = "labels" if model.predicts_labels and not made.is_native else "probability"
    fits = _current_fits(call.run, model)
    last = meaning(made.members[-1]) if made.kind == "pipeline" and made.members else None
    if not model.fits and isinstance(last, Estimator):  # put together from fitted steps
        fits = _current_fits(call.run, last.model)
    prediction = Prediction(call.site(), model, fits, level or "unknown", method=call.name)
    result = Data(data.rows, role=prediction, single=data.single)
    if made.kind == "calibrator":
        call.run.facts.calibrations.append((call.site(), prediction))
    elif data.prediction and not data.prediction.is_labels:  # an isotonic or Platt map
        call.run.facts.calibrations.append((call.site(), data.prediction))
    # Spark adds its predictions to the table that it gets.
    if label := (last if isinstance(last, Estimator) else made).traits.label_column:
        result.columns = {label: indexing.column_of(call.run, data, label)}
    return result


def answer(
    call: Call, made: Estimator, *, features: Arg, raw: Arg = None, level: Level | None = None
) -> Value:
    """`model.predict(X)`, which a pipeline leaves to a last step of the user's own class."""
    last = made.members[-1] if made.kind == "pipeline" and made.members else None
    if isinstance(last, Instance) and last.cls.find(call.name):
        fits = _current_fits(call.run, made.model)
        if fits and all(is_own_estimator(last, one.rows) for one in fits):
            return call.run.call_method(last, call.name, call.node, as_data(call.run, features))
    return estimator(call, made, features=features, raw=raw, level=level)


def network(call: Call, made: Network, *, features: Arg, level: Level | None = None) -> Value:
    """`model.predict(X)` of a Keras model."""
    # A subclass's `call` does not show how it ends: it is taken as a `Sequential` is.
    is_classifier = made.compiled is not None and made.model.classifies
    data = as_data(call.run, features)
    level = level or ("probability" if is_classifier else made.level)
    if made.model.classifies is False or level is None:
        level = "derived"
    if level == "raw" and not made.model.fits:
        return data.recoded()  # a backbone's features
    prediction = Prediction(call.site(), made.model, [], level, method=call.name)
    prediction.head = None if level == "labels" else head_of(call.run, made, data)
    prediction.batch = batches.current_loop(call.run)
    return Data(data.rows, role=prediction, single=data.single)


def out_of_bag(call: Call, made: Estimator) -> None:
    """`forest.oob_score_` is measured on folds of the training rows."""
    for one in _current_fits(call.run, made.model):
        split = Split(call.run.here(), "the out-of-bag score", [one.rows], folds=True)
        split.kind, split.library = "out of bag", call.library
        call.run.facts.splits.append(split)


def outputs(call: Call, made: Network | Estimator, *, features: Arg, names: Arg) -> Value:
    """`session.run(None, {"input": batch})` gives a list of the network's outputs."""
    batch = next(contents(features), None) if features else None
    if isinstance(made, Estimator):  # Its labels come first, unless the outputs are named.
        if names:
            return Unknown()
        levels: tuple[Level, ...] = "labels", "probability"
        return Seq([estimator(call, made, features=batch, level=level) for level in levels])
    prediction = Prediction(call.site(), made.model, [], made.level or "raw")
    return Seq([Data(as_data(call.run, batch).rows, role=prediction)], False)


def named_outputs(call: Call, made: Network) -> Value:
    """`signature(batch)` gives a dict of the network's outputs."""
    given = outputs(call, made, features=next(iter(call.values()), None), names=None)
    return Dict(Entries(), [(Unknown(), output) for output in contents(given)])
