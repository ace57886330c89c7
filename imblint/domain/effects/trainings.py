"""The trainings behind one `fit`: of a plain estimator, or of those inside another."""

from __future__ import annotations

from collections.abc import Callable

from imblint.core.record import changed
from imblint.domain.arrays import manual_scores
from imblint.domain.arrays.coercion import as_data
from imblint.domain.arrays.weights import weightings
from imblint.domain.call import Call
from imblint.domain.effects.estimator import objective_named
from imblint.domain.effects.resample import is_full, rebalance_by
from imblint.domain.effects.score import apply_scoring
from imblint.domain.effects.split import fold_split
from imblint.domain.run import Run
from imblint.domain.unseen import as_estimator
from imblint.domain.values import Data, Estimator, Sampler, Structure, Transformer, meaning
from imblint.facts.events import ACCURACY, LOSS, Fit, Model, Prediction, Score, Weighting
from imblint.facts.gaps import Gap
from imblint.facts.rows import SEVERAL_COLUMNS, Rebalance, Rows, Split
from imblint.flow.conditions import both
from imblint.flow.values import Dict, Instance, Seq, Unknown, Value, constant, contents
from imblint.libraries import named


def train_each(
    call: Call, value: Value, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    """Record the training of each estimator that `value` can be."""
    flow, fits = call.run.flow, []
    start = flow.when
    for when, option in flow.options(value):
        flow.spend()
        flow.assume(when)
        made = as_estimator(call.run, option)
        if made:
            new = _KINDS[made.kind](call, made, features, labels, given, trial)
            fits += [_adopt(call.run, made.model, one, trial) for one in new]
        flow.when = start
    return fits


def examples(call: Call, features: Value | None, labels: Value | None) -> tuple[Data, Data]:
    """Features and labels as linked data; without labels, the features bring their own."""
    data = as_data(call.run, features)
    truth = as_data(call.run, labels) if labels else data.members[-1] if data.members else data
    data.rows.origin.link(truth.rows.origin)
    if data.rows.origin is not truth.rows.origin and not data.rows.events(Rebalance):
        # Signals that unseen code read, one for each evened label, are evened too.
        evened = truth.rows.events(Rebalance)
        data = data.then(*evened) if evened else data
    return data, truth


def _adopt(run: Run, model: Model, one: Fit, trial: bool) -> Fit:
    one = changed(one, model=model, trial=trial)
    run.facts.add_fit(one)
    return one


def _own_weightings(run: Run, made: Estimator, labels: Data) -> list[Weighting]:
    found = []
    multiclass = labels.labels.has_many_classes and made.model.kind != "booster"
    if objective := made.parameters.get("objective"):
        multiclass = "multiclass" in objective_named(objective)
    for name, value in made.parameters.items():
        parameter = named("models", "weight", str(name))
        if not parameter.get("of_estimator"):
            continue
        for when, option in run.flow.options(value):
            site = (made.set_at or {}).get(option, made.site)
            is_probed = any(a.by_default is None and a not in made.site.when for a in site.when)
            if is_probed and name in (made.traits.ignores or {}):
                continue  # `if "class_weight" in model.get_params():`
            site = changed(site, when=both(site.when, when)) if when else site
            for weighting in weightings(run, site, name, option, made.model.library):
                weighting.moves_probabilities = not made.traits.recalibrates
                if instead := (made.traits.ignores or {}).get(name):
                    weighting.ignored_because = f"`{made.name}` has no `{name}` parameter"
                    weighting.instead = instead
                elif multiclass and parameter.get("binary_only"):
                    weighting.ignored_because = f"`{name}` applies to binary targets only"
                found.append(weighting)
    return found


def _fit_plain(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    site, rows, traits = call.site(), features.rows, made.traits
    validates = traits.validates_unless and traits.validates_unless not in made.parameters
    if traits.cross_validates or (validates and not (made.open or trial)):
        fold_split(call, "built in", features, labels, made.parameters.get("cv")).name = made.name
    if traits.undersamples:
        inside = Rebalance(made.site, "under", rows, labels.labels, name=made.name, inside_fit=True)
        inside.full = is_full(made.parameters.get("sampling_strategy"))
        inside.library = made.model.library
        rows = call.run.rebalanced(inside)
    own = _own_weightings(call.run, made, labels)
    for weighting in own if traits.undersamples == "after weighting" else ():
        weighting.automatic, weighting.counted = False, labels.labels
    new = Fit(site, made.model, rows, labels.labels, own + given)
    if made.open and made.model.site and new.rebalances:
        # Weights on top of the rebalancing would correct twice.
        cause = f"the `**` arguments of `{made.name}` could not be resolved, and may hold weights"
        new.gaps = (Gap(made.site, "config", cause, "pass the weight parameters by name"),)
    new.stacks_automatic, new.exclusive = not traits.makes_up_since, tuple(traits.exclusive)
    return [new]


def _fit_pipeline(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    flow, start = call.run.flow, call.run.flow.when
    for step in made.members[:-1]:
        for when, option in flow.options(step):
            known = meaning(option)
            if isinstance(known, Sampler):
                flow.assume(when)
                rebalance = rebalance_by(known, features, labels)
                flow.when = start
                rebalance.site = changed(known.site, when=known.site.when + when)
                rebalance.inside_fit = True
                features = changed(features, rows=call.run.rebalanced(rebalance))
            elif not (isinstance(known, Transformer) and known.keeps == "scale"):
                features = changed(features, content=None)
    last = made.members[-1] if made.members else Unknown()
    if not (trial or given) and is_own_estimator(last, features.rows):
        call.run.call_method(last, "fit", call.node, features, labels)
        return [Fit(call.site(), made.model, features.rows, labels.labels, [])]
    inner = train_each(
        call, last, features, labels, given + _own_weightings(call.run, made, labels), trial
    )
    return inner or [Fit(call.site(), made.model, features.rows, labels.labels, given)]


def is_own_estimator(step: Value, rows: Rows) -> bool:
    """A pipeline's last step whose code is followed. Its early stop may split rebalanced rows."""
    return isinstance(step, Instance) and bool(step.cls.find("fit")) and not rows.events(Rebalance)


def _fit_search(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    run, parameters = call.run, made.parameters
    grids = [made.grid] if made.grid else []
    dicts = [
        d for g in grids for d in (g.items if isinstance(g, Seq) else [g]) if isinstance(d, Dict)
    ]
    searched = {
        str(key).rpartition("__")[2]
        for grid in dicts
        for key, values in grid.entries.items()
        # One value for a weight sets it, and searches nothing.
        if not (grid is made.grid and _is_one_weight(key, values))
    }
    run.escape(Seq(grids), models=False)
    fits = train_each(call, made.members[0], features, labels, given, trial=True)
    for one in fits:
        for weighting in one.weightings:
            weighting.searched = weighting.searched or weighting.parameter in searched
        if "sampling_strategy" in searched:
            for rebalance in one.rebalances:
                rebalance.full = rebalance.full and not rebalance.inside_fit
    if constant(parameters.get("cv")) == "prefit":
        return fits
    split = fold_split(call, "search", features, labels, parameters.get("cv"))
    split.name = made.name
    scoring = parameters.get("scoring")
    at_constructor = changed(call, node=made.site.node, open=made.open)
    statement, run.flow.statement = run.flow.statement, made.site.statement
    scores = score_folds(at_constructor, split, made.model, fits, features, labels, scoring)
    run.flow.statement = statement
    refit = constant(parameters.get("refit"))
    for score in scores:
        score.selects = len(scores) == 1 or (score.kind == ACCURACY and refit == "accuracy")
    return fits


def _is_one_weight(key: object, values: Value) -> bool:
    is_one = isinstance(values, Seq) and values.exact and len(values.items) == 1
    return is_one and bool(named("models", "weight", str(key).rpartition("__")[2]))


def _fit_calibrator(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    prefit = constant(made.parameters.get("cv")) == "prefit"
    inner = [] if prefit else train_each(call, made.members[0], features, labels, [], trial=True)
    if inner and constant(made.parameters.get("method")) == "temperature":
        return inner
    return [Fit(call.site(), made.model, features.rows, labels.labels, given)]


def _fit_ensemble(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    if made.traits.several_targets:
        labels = changed(labels, column=SEVERAL_COLUMNS)
    (own,) = _fit_plain(call, made, features, labels, given, trial)
    evened = changed(features, rows=own.rows)
    inner = [f for member in made.members for f in _train_member(call, member, evened, labels)]
    if made.kind == "ensemble":
        own.weightings += [weighting for one in inner for weighting in one.weightings]
        own.borrowed = True
    elif final := made.parameters.get("final_estimator"):  # it alone gives the probabilities
        fits = _train_member(call, final, evened, labels)
        own.weightings += [weighting for one in fits for weighting in one.weightings]
        own.borrowed = True
    return [own]


def _train_member(call: Call, member: Value, features: Data, labels: Data) -> list[Fit]:
    """Once for each `fit`: nested ensembles often share their members."""
    trained = call.members = {} if call.members is None else call.members
    key = member, features.rows, features.content, labels.rows, labels.column, call.run.flow.when
    if key not in trained:
        trained[key] = train_each(call, member, features, labels, [], True)
    return trained[key]


_KINDS: dict[Structure, Callable[..., list[Fit]]] = {
    "plain": _fit_plain,
    "pipeline": _fit_pipeline,
    "search": _fit_search,
    "calibrator": _fit_calibrator,
    "ensemble": _fit_ensemble,
    "stack": _fit_ensemble,
    "frozen": lambda *_: [],
}


def score_folds(
    call: Call,
    split: Split,
    model: Model,
    fits: list[Fit],
    features: Data,
    labels: Data,
    scoring: Value | None,
) -> list[Score]:
    prediction = Prediction(call.site(), model, fits, "labels")
    guess = Data(features.rows.then(split.held_out), role=prediction)
    truth = labels.then(split.held_out)
    return apply_scoring(call, scoring, truth, guess)


def sample_weights(call: Call) -> list[Weighting]:
    """`fit(X, y, sample_weight=w)`, also as `model__sample_weight` or inside `params`."""
    options = dict(call.keywords)
    for name in ("params", "fit_params"):
        if isinstance(more := options.get(name), Dict):
            options |= more.entries
    found = []
    for name, value in options.items():
        last = str(name).rpartition("__")[2]
        if named("models", "weight", last).get("of_fit"):
            found += weightings(call.run, call.site(), last, value, call.library)
        elif named("models", "weight", last).get("of_watched"):
            call.run.escape(value, models=False)
    return found


def weights_within(call: Call, data: Data) -> list[Weighting]:
    """The `weight` that a `DMatrix`, `Dataset` or `Pool` was made with."""
    weight = (data.columns or {}).get("weight") if data.members else None
    found = weightings(call.run, call.site(), "sample_weight", weight, call.library)
    for weighting in found:
        weighting.parameter = "weight"
    return found


def watch_metrics(
    call: Call, made: Estimator, fits: list[Fit], rows: Data, labels: Data, asked: Value | None
) -> None:
    """`eval_metric="aucpr"`: a booster reports it for the rows that it watches."""
    own = (made.parameters.get(name) for name in ("eval_metric", "metric", "custom_metric"))
    prediction = Prediction(call.site(), made.model, fits, "labels")
    for name in map(constant, contents(Seq([*filter(None, [asked] if asked else own)]))):
        kind = manual_scores.metric_named(str(name)).get("kind")
        if kind and (kind != ACCURACY or made.model.kind == "booster"):
            score = Score(prediction.site, name, kind, prediction, labels.labels, rows.rows)
            score.library, score.asked_by = call.library, "booster"
            manual_scores.scored(call.run, score)


def watch(call: Call, model: Model, fits: list[Fit], data: Data) -> None:
    """Rows on which a training reports its loss."""
    site = call.site()
    prediction = Prediction(site, model, fits, "derived")
    manual_scores.scored(
        call.run, Score(site, "the loss", LOSS, prediction, data.labels, data.rows)
    )
