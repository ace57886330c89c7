"""Attributes of data and of estimators."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import manual_scores, orders
from imblint.domain.call import Call
from imblint.domain.values import (
    BATCHES,
    CLASSES,
    INDICES,
    BatchSampler,
    Data,
    Estimator,
    Loss,
    Measure,
    meaning,
)
from imblint.flow.values import Seq, Unknown, Value


def output(call: Call, data: Data) -> Value | None:
    """`outputs.logits`. Of plain data, such a name is a column."""
    return data if data.role else None


def positions(call: Call, data: Data, *, of_maximum: bool = False) -> Value:
    """`df.index`, or `outputs.max(1).indices`."""
    orders.note_lookup(call.run, data)
    if data.prediction and of_maximum:
        return manual_scores.hardened(data, call.site())
    if data.rows.origin.of_groups and not data.rows.course:
        return Data(data.rows, role=CLASSES)  # the distinct ids, as `unique` gives them
    return data if isinstance(data.role, Measure) else Data(data.rows, role=INDICES)


def data_set(call: Call, data: Data) -> Value:
    """`loader.dataset`."""
    return call.run.data_sets.get(data.base, data.base) if data.base else data


def sampler(call: Call, loader: Data) -> Value | None:
    """`loader.sampler`, if it evens the batches."""
    last = loader.rows.history[-1:] if loader.role is BATCHES else ()
    return next((BatchSampler(s) for s in call.run.facts.samplers if s.rebalance in last), None)


def table(call: Call, data: Data) -> Value | None:
    """`fetch_openml(name).frame`. Of a file, that name is a column."""
    origin = data.rows.origin
    return data if origin.site and not (origin.file or data.rows.history) else None


def loss(call: Call, data: Data) -> Value | None:
    """`model(**batch).loss`."""
    guess = data.prediction
    return changed(data, role=Loss(guess.site, guess)) if guess else None


def class_names(call: Call, data: Data, *, labels_of_batches: bool = False) -> Value | None:
    """`folder.classes`, which for Keras' batches is each example's label."""
    return None if labels_of_batches and data.role is BATCHES else Data(data.rows, role=CLASSES)


def best_estimator(call: Call, made: Estimator) -> Value | None:
    """`search.best_estimator_`."""
    if made.kind != "search":
        return None
    inner, best = meaning(made.members[0]), changed(made, kind="pipeline", name="best estimator")
    if not (isinstance(inner, Estimator) and inner.step_names and inner.members):
        return best
    last = changed(best, members=inner.members[-1:])  # a search fits clones, so it holds the fit
    return changed(best, members=(*inner.members[:-1], last), step_names=inner.step_names)


def steps(call: Call, made: Estimator) -> Value:
    """`pipeline.steps`."""
    return Seq([Seq([Unknown(), member]) for member in made.members])
