"""Calls that train a model."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain import leads
from imblint.domain.arrays import indexing, loss_terms
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.arrays.weights import weightings
from imblint.domain.batches import current_loop, labels_each_cell
from imblint.domain.call import Arg, Call
from imblint.domain.effects import predict
from imblint.domain.effects.estimator import search
from imblint.domain.effects.score import apply_scoring
from imblint.domain.effects.split import fold_split
from imblint.domain.effects.trainings import (
    examples,
    sample_weights,
    score_folds,
    train_each,
    watch,
    watch_metrics,
    weights_within,
)
from imblint.domain.run import Run
from imblint.domain.unseen import as_estimator
from imblint.domain.values import Amount, Criterion, Data, Estimator, Loss, Measure, meaning
from imblint.facts.events import Fit, Model
from imblint.facts.part_names import words_in
from imblint.facts.rows import Labels, Rebalance, Rows, SplitKind
from imblint.flow.conditions import compatible
from imblint.flow.containers import new_dict
from imblint.flow.values import NONE, Const, Seq, Unknown, Value, constant, number
from imblint.libraries import named


def estimator(
    call: Call,
    made: Estimator,
    *,
    features: Arg,
    labels: Arg,
    watched: Arg = None,
    metrics: Arg = None,
    third: Arg = None,
    criterion: Arg = None,
    drawn_by: Arg = None,
) -> Value:
    """`model.fit(X, y, eval_set=[(X_val, y_val)])`. A `third` argument may be row weights.

    A network may take a `criterion`, and weights that its batches are `drawn_by`: 1 evens them.
    """
    run = call.run
    if labels is None and made.traits.label_column:
        labels = indexing.column_of(run, as_data(run, features), made.traits.label_column)
    data, truth = examples(call, features, labels)
    given = sample_weights(call) + weights_within(call, data)
    if isinstance(third, Amount) and third.shape == "example" and call.args[2:]:
        given += weightings(run, call.site(), "sample_weight", third, call.library)
    if drawn_by and number(drawn_by) is None:
        given += weightings(run, call.site(), "weights", drawn_by, call.library)
    elif number(drawn_by) == 1:
        given += weightings(run, call.site(), "weights", Const("balanced"), call.library)
    if isinstance(criterion, Criterion):
        given += criterion.weightings
    # What a parameter that no row lists does with a loss or with weights is not known.
    run.escape(Seq([v for v in call.keywords.values() if not isinstance(v, Data | Seq)]), False)
    fits = train_each(call, made, data, truth, given, False)
    for rows in watched.items if isinstance(watched, Seq) and watched.kind == "list" else [watched]:
        if rows:
            watch(call, made.model, fits, as_data(run, rows))
            watch_metrics(call, made, fits, as_data(run, rows), truth, metrics)
    return made


def when_built(call: Call, *, features: Arg, labels: Arg) -> Value:
    """`sm.Logit(y, X)`, whose `predict` gives probabilities."""
    site = call.site()
    model = Model(site, call.name, [], True, False, library=call.library, kind="estimator")
    made = Estimator(call.name, site, model, {})
    estimator(call, made, features=features or Unknown(), labels=labels or Unknown())
    return changed(made, kind="frozen")


def tuned(call: Call, *, model: Arg, features: Arg, labels: Arg, scoring: str) -> Value:
    """`tune_threshold(model, X, y)`: a search that is fitted at once."""
    made = search(call, estimator=model, grid=None, scoring=Const(scoring))
    return estimator(call, made, features=features, labels=labels)


def own_score(call: Call, made: Estimator, *, features: Arg, labels: Arg) -> Value:
    """`model.score(X, y)`."""
    guess = predict.estimator(call, made, features=features)
    is_own = made.kind == "search" or made.traits.scores_as_it_selects
    scoring = made.parameters.get("scoring") if is_own else None
    scores = apply_scoring(changed(call, open=False), scoring, as_data(call.run, labels), guess)
    for score in scores:
        if score.site.node is call.node:
            score.asked_by = "method"
            score.truth_node, score.guess_node = call.node_of(labels), call.node_of(features)
    return changed(fresh(), role=Measure(scores[0], None)) if scores else Unknown()


def cross_validate(
    call: Call,
    *,
    estimator: Arg,
    features: Arg,
    labels: Arg,
    cv: Arg,
    scoring: Arg,
    method: Arg,
    predicts: bool = False,
    kind: SplitKind = "cross_val",
) -> Value:
    """`cross_val_score(model, X, y, cv=5)`; `cross_val_predict` if it `predicts`."""
    data, truth = as_data(call.run, features), as_data(call.run, labels)
    split = fold_split(call, kind, data, truth, cv)
    made = as_estimator(call.run, estimator or Unknown())
    if made is None:
        return Unknown()
    parts = data.then(split.training), truth.then(split.training)
    fits = train_each(call, made, *parts, sample_weights(call), trial=True)
    if predicts:
        asked = constant(method) or "decision_function"
        guess = as_data(call.run, call.run.call_method(made, str(asked), call.node, data))
        role = guess.prediction and changed(guess.prediction, fits=fits, method=call.name)
        return Data(data.rows.then(split.held_out), role=role)
    score_folds(
        call, split, made.model, fits, data, truth, scoring or made.parameters.get("scoring")
    )
    if constant(call.keywords.get("return_estimator")) is not True:
        return Unknown()
    results = new_dict()
    results.entries["estimator"] = Seq([Unknown()], False)
    results.others.append((Unknown(), Unknown()))
    return results


def compare(
    call: Call, *, estimator: Arg, features: Arg, labels: Arg, cv: Arg, scoring: str
) -> Value:
    """`compare_remedies(model, X, y)`: a cross-validation that reports `scoring`, among others."""
    given = {"estimator": estimator, "features": features, "labels": labels, "cv": cv}
    return cross_validate(
        call, **given, scoring=Const(scoring), method=None, predicts=False, kind="comparison"
    )


def backward(call: Call, data: Data, *, saliency: bool = False) -> Value:
    """`loss.backward()`: the training loader is the one whose batches reach here."""
    run, loss = call.run, data.role
    if saliency and _is_an_output(call, data):
        return NONE
    batches = run.current_batches()
    own = (one for one in batches if one.rows.related(data.rows))
    batch = next(own, batches[0] if batches else None)
    for one in batches:  # `zip(plain, evened)`: none of them is held out or unused
        for rebalance in one.rows.events(Rebalance):
            rebalance.in_training_loop = True
    prediction = loss.prediction if isinstance(loss, Loss) else data.prediction
    # A network's output stands for one of the loaders that a flag chooses from.
    is_of_this_arm = all(
        compatible(r.site.when, run.flow.when) for r in data.rows.events(Rebalance)
    )
    is_own = is_of_this_arm and batch and data.rows.related(batch.rows)
    rows = batch.rows if batch and not is_own else data.rows
    model = prediction.model if prediction else Model(None, None, [])
    fit = Fit(call.site(), model, rows, Labels(rows, (batch or data).column), [])
    if loop := current_loop(run):
        loop.trains = True
    if isinstance(loss, Loss):
        loss_terms.trained(run, data, loss)
        fit.weightings, fit.focal = list(loss.weightings), loss.focal
        fit.borrowed = loss.summed
        model.classifies = model.classifies or loss.classifies
        if loss.criterion:
            run.criteria.add(loss.criterion)
    if not isinstance(loss, Loss) or loss.criterion:
        fit.gaps = (leads.of_loss(fit.site, loss.criterion if isinstance(loss, Loss) else None),)
    model.is_network, model.kind, model.library = True, "network", model.library or "torch"
    for dense in _labelled_by_cell(run, fit, loss.also_on if isinstance(loss, Loss) else ()):
        dense.origin.is_classes = False
    run.facts.add_fit(fit)
    return NONE


def _is_an_output(call: Call, data: Data) -> bool:
    """`logits[:, top].sum()` of a finished network, whose gradient gives a saliency map."""
    guess, in_loop = data.prediction, bool(call.run.flow.loops)
    if guess and guess.level in ("raw", "probability"):
        return True
    if in_loop or isinstance(data.role, Loss):
        return False
    if guess and (guess.model.reloaded or guess.model.loaded_from is not None):
        return True
    # Of a network that cannot be seen, only the name tells a score from a loss.
    written = words_in(getattr(call.node, "func", None), whole=True)
    return any(named("models", "scores", word.lower()) for word in written)


def _labelled_by_cell(run: Run, fit: Fit, other_terms: tuple[Rows, ...]) -> list[Rows]:
    """The rows that it trains on, unless the overlap is only taken of another term's rows."""
    if labels_each_cell([fit.model.name]):
        return [fit.rows]
    function = run.flow.frames[-1].function
    mentions = function.definition.mentions if function else ()
    names = [name for name in mentions if labels_each_cell([name])]
    variables = filter(None, map(run.flow.scope.get, names))
    held = (meaning(option) for value in variables for _, option in run.flow.options(value))
    overlaps = [data.rows for data in held if isinstance(data, Data)]
    elsewhere = [
        r for r in overlaps if any(map(r.related, other_terms)) and not r.related(fit.rows)
    ]
    if elsewhere and len(elsewhere) == len(overlaps):
        return elsewhere
    return [fit.rows] if names else []
