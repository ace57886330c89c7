"""Fitting anything with scikit-learn's interface."""

from __future__ import annotations

from imblint.domain import imblearn, judging, metrics, splitting, unseen
from imblint.domain.coercion import as_data
from imblint.domain.registry import Call, method
from imblint.domain.run import Run
from imblint.domain.values import (
    Data,
    Estimator,
    Sampler,
    Transformer,
    changed,
    meaning,
)
from imblint.domain.weights import weightings
from imblint.facts.events import ACCURACY, LOSS, Fit, Model, Prediction, Score, Weighting
from imblint.facts.rows import SEVERAL_COLUMNS, Rebalance, Split
from imblint.flow.values import Const, Dict, Seq, Unknown, Value, constant

WEIGHT_PARAMETERS = (
    "class_weight", "class_weights", "scale_pos_weight", "is_unbalance", "auto_class_weights",
)  # fmt: skip
_GRIDS = ("param_grid", "param_distributions", "search_spaces")
_MAKE_UP_FOR_SAMPLE_WEIGHT = {"LogisticRegression", "RandomForestClassifier"}


def fit(
    call: Call, value: Value, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    """Record the training of each estimator that `value` can be."""
    flow, fits = call.run.flow, []
    start = flow.when
    for when, option in flow.options(value):
        flow.spend()
        flow.assume(when)
        made = unseen.as_estimator(call.run, option)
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
    return data, truth


def _adopt(run: Run, model: Model, one: Fit, trial: bool) -> Fit:
    one = changed(one, model=model, trial=trial)
    run.facts.add_fit(one)
    return one


def own_weightings(run: Run, made: Estimator) -> list[Weighting]:
    found = []
    for name in WEIGHT_PARAMETERS:
        found += weightings(run, made.site, name, made.parameters.get(name))
    for weighting in found:
        if weighting.parameter == "class_weight" and made.name.startswith("XGB"):
            weighting.ignored_because = f"`{made.name}` has no `class_weight` parameter"
        multiclass = str(constant(made.parameters.get("objective"))).startswith("multi")
        if weighting.parameter in ("scale_pos_weight", "is_unbalance") and multiclass:
            weighting.ignored_because = f"`{weighting.parameter}` applies to binary targets only"
    return found


def _fit_plain(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    site, rows = call.site(), features.rows
    if made.name.endswith("CV"):
        split = splitting.fold_split(call, features, labels, made.parameters.get("cv"))
        split.name = made.name
    if made.name in imblearn.ENSEMBLES:
        inside = Rebalance(made.site, "under", rows, labels.labels, name=made.name, inside_fit=True)
        rows = call.run.rebalanced(inside)
    own = own_weightings(call.run, made)
    if made.name == "BalancedRandomForestClassifier":
        for weighting in own:
            weighting.automatic, weighting.counted = False, labels.labels
    new = Fit(site, made.model, rows, labels.labels, own + given)
    new.stacks_automatic = made.name not in _MAKE_UP_FOR_SAMPLE_WEIGHT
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
                rebalance = imblearn.rebalance(known, features, labels)
                flow.when = start
                rebalance.site = changed(known.site, when=known.site.when + when)
                rebalance.inside_fit = True
                features = changed(features, rows=call.run.rebalanced(rebalance))
            elif not (isinstance(known, Transformer) and known.name.endswith("Scaler")):
                features = changed(features, content=None)
    last = made.members[-1] if made.members else Unknown()
    inner = fit(call, last, features, labels, given + own_weightings(call.run, made), trial)
    return inner or [Fit(call.site(), made.model, features.rows, labels.labels, given)]


def _fit_search(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    run, parameters = call.run, made.parameters
    grids = [grid for name in _GRIDS if (grid := parameters.get(name))]
    dicts = [
        d for g in grids for d in (g.items if isinstance(g, Seq) else [g]) if isinstance(d, Dict)
    ]
    searched = {str(key).rpartition("__")[2] for grid in dicts for key in grid.entries}
    run.escape(Seq(grids), models=False)
    fits = fit(call, made.members[0], features, labels, given, trial=True)
    for one in fits:
        for weighting in one.weightings:
            weighting.searched = weighting.searched or weighting.parameter in searched
        if "sampling_strategy" in searched:
            for rebalance in one.rebalances:
                rebalance.full = rebalance.full and not rebalance.inside_fit
    if constant(parameters.get("cv")) == "prefit":
        return fits
    split = splitting.fold_split(call, features, labels, parameters.get("cv"))
    split.name = made.name
    scoring = parameters.get("scoring")
    if made.name == "TunedThresholdClassifierCV" and scoring is None:
        scoring = Const("balanced_accuracy")
    at_constructor = changed(call, node=made.site.node, open=made.open)
    statement, run.flow.statement = run.flow.statement, made.site.statement
    scores = score_folds(at_constructor, split, made.model, fits, features, labels, scoring)
    run.flow.statement = statement
    refit = constant(parameters.get("refit"))
    for score in scores:
        score.selects = len(scores) == 1 or (score.kind == ACCURACY and refit == "accuracy")
    return fits


def _fit_calibrator(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    prefit = constant(made.parameters.get("cv")) == "prefit"
    inner = [] if prefit else fit(call, made.members[0], features, labels, [], trial=True)
    if inner and constant(made.parameters.get("method")) == "temperature":
        return inner
    return [Fit(call.site(), made.model, features.rows, labels.labels, given)]


def _fit_ensemble(
    call: Call, made: Estimator, features: Data, labels: Data, given: list[Weighting], trial: bool
) -> list[Fit]:
    if made.name == "MultiOutputClassifier":
        labels = changed(labels, column=SEVERAL_COLUMNS)
    (own,) = _fit_plain(call, made, features, labels, given, trial)
    evened = changed(features, rows=own.rows)
    inner = [f for member in made.members for f in fit(call, member, evened, labels, [], True)]
    if made.kind == "ensemble":
        own.weightings += [weighting for one in inner for weighting in one.weightings]
        own.borrowed = True
    return [own]


_KINDS = {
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
    truth = changed(labels, rows=labels.rows.then(split.held_out))
    return metrics.apply_scoring(call, scoring, truth, guess)


def sample_weights(call: Call) -> list[Weighting]:
    options = dict(call.keywords)
    for name in ("params", "fit_params"):
        if isinstance(more := options.get(name), Dict):
            options |= more.entries
    found = []
    for name, value in options.items():
        last = str(name).rpartition("__")[2]
        if last in ("sample_weight", "class_weight"):
            found += weightings(call.run, call.site(), last, value)
    return found


@method(Estimator, "fit partial_fit", "X y")
def fit_method(call: Call, made: Estimator) -> Value:
    run = call.run
    features, labels = examples(call, call.get("X", "x", "X_train"), call.get("y", "y_train"))
    fits = fit(call, made, features, labels, sample_weights(call), trial=False)
    watched = call.get("eval_set", "validation_data")
    for rows in watched.items if isinstance(watched, Seq) and watched.kind == "list" else [watched]:
        if rows:
            watch(call, made.model, fits, as_data(run, rows))
    return made


def watch(call: Call, model: Model, fits: list[Fit], data: Data) -> None:
    """Rows on which a training reports its loss."""
    site = call.site()
    prediction = Prediction(site, model, fits, "derived")
    judging.scored(call.run, Score(site, "the loss", LOSS, prediction, data.labels, data.rows))


@method(Estimator, "set_params")
def _set_params(call: Call, made: Estimator) -> Value:
    for name, value in call.keywords.items():
        last = name.rpartition("__")[2]
        owner = meaning(made.members[-1]) if made.members and "__" in name else made
        if isinstance(owner, Estimator):
            owner.parameters = {**owner.parameters, last: value}
            if last in WEIGHT_PARAMETERS:
                owner.site = call.site()
    return made
