"""AutoML libraries, which split, train and score inside one call."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import indexing
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.call import Arg, Call
from imblint.domain.effects import predict, read, split
from imblint.domain.effects.estimator import objective_named
from imblint.domain.effects.score import apply_scoring
from imblint.domain.effects.trainings import examples, sample_weights, train_each, watch
from imblint.domain.values import Data, Estimator
from imblint.facts.events import Model
from imblint.flow.text import is_text
from imblint.flow.values import Const, Seq, Unknown, Value, constant


def new(call: Call, *, label: Arg, folds: Arg, task: Arg = None) -> Estimator:
    """`TabularPredictor(label="y")`. It reports scores of its own, which are not followed."""
    site = call.site()
    model = Model(site, call.name, [], escaped=True, library=call.library, kind="estimator")
    model.classifies = objective_named(task).get("classifies")
    parameters = {name: value for name, value in (("label", label), ("folds", folds)) if value}
    return Estimator(call.name, site, model, parameters, open=call.open)


def table(call: Call, *, data: Arg) -> Value:
    """`TabularDataset(frame)`, or `TabularDataset("train.csv")`."""
    return _rows(call, data)


def _rows(call: Call, given: Value | None) -> Data:
    if is_text(given):
        given = read.table(changed(call, args=[], keywords={}), path=given, reader="read_csv")
    return as_data(call.run, given)


def _labels(call: Call, rows: Data, label: Value | None) -> Data:
    name = constant(label)
    column = indexing.column_of(call.run, rows, name) if isinstance(name, str) else rows
    return as_data(call.run, column)


def fit(call: Call, made: Estimator, *, table: Arg, labels: Arg, label: Arg, watched: Arg) -> Value:
    """`search.fit(X, y)`, which validates on parts of these rows unless it is given others.

    A number of `folds` holds even then.
    """
    if label:
        call.run.set_parameter(made, "label", label, call.site())
    rows = _rows(call, table)
    rows, truth = examples(call, rows, labels or _labels(call, rows, made.parameters.get("label")))
    folds = made.parameters.get("folds")
    if not (call.open or made.open) and (constant(folds) if folds else not watched):
        split.fold_split(call, "built in", rows, truth, None).name = made.name
    fits = train_each(call, made, rows, truth, sample_weights(call), False)
    if watched:
        watch(call, made.model, fits, _rows(call, watched))
    return made


def report(call: Call, made: Estimator, *, table: Arg, scoring: str = "f1") -> Value:
    """`predictor.evaluate(test)`, which reports `scoring` among others."""
    if table:
        rows = _rows(call, table)
        guess = predict.estimator(call, made, features=rows, level="labels")
        apply_scoring(
            call, Const(scoring), _labels(call, rows, made.parameters.get("label")), guess
        )
    return Unknown()


def predicted(call: Call, *, table: Arg) -> Value:
    """`predict_model(best)` gives the scored rows, with their classes as `prediction_label`."""
    call.run.escape(Seq(list(call.values())))
    rows = _rows(call, table) if table else fresh()
    guess = predict.estimator(
        call, new(call, label=None, folds=None), features=rows, level="labels"
    )
    return changed(rows, columns={**(rows.columns or {}), "prediction_label": guess})


def cut(call: Call, data: Data, *, ratios: Arg) -> Value:
    """`frame.split_frame([0.7, 0.15])`, whose last part is the rest."""
    sizes = Seq([*ratios.items, Unknown()], ratios.exact) if isinstance(ratios, Seq) else None
    return split.at_random(call, data, sizes=sizes, avoidable=False)


def experiment(call: Call, *, table: Arg, label: Arg, held_out: Arg) -> Value:
    """`setup(data, target="y")` sets rows aside, unless it is given some, and folds the rest."""
    rows = _rows(call, table)
    truth = _labels(call, rows, label)
    if not (held_out or call.open):
        training = split.record_split(call, [rows], truth.labels).training
        rows, truth = rows.then(training), truth.then(training)
    made = new(call, label=label, folds=None)
    fit(call, made, table=rows, labels=truth, label=None, watched=None)
    report(call, made, table=held_out)
    return Unknown()
