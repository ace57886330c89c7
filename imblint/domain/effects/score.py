"""Metric functions and objects, and the scorers that name them."""

from __future__ import annotations

from typing import Any, Literal

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays import amounts, cells, manual_scores, searches
from imblint.domain.arrays.calibration import measured
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.call import Arg, Call
from imblint.domain.effects.count import counted
from imblint.domain.run import Run
from imblint.domain.values import CLASSES, Cutoff, Data, Mask, Measure, Metric, Scorer
from imblint.facts.counts import label_of
from imblint.facts.events import ACCURACY, SEES_RARE, Asker, Score, ScoreKind, Sweep
from imblint.facts.rows import Rebalance
from imblint.flow import calls
from imblint.flow.containers import new_dict, pair
from imblint.flow.domain import Invocation
from imblint.flow.values import Const, Ref, Seq, Unknown, Value, constant, contents
from imblint.libraries import named
from imblint.syntax import nodes as n

_BY_SIZE = ("micro", "weighted")
"""Averages in which the rare class hardly counts."""


def metric(
    call: Call,
    *,
    y_true: Arg,
    y_pred: Arg,
    average: Arg,
    labels: Arg,
    normalized: Arg,
    sample_weight: Arg = None,
    beta: Arg = None,
    pos_label: Arg = None,
    kind: ScoreKind = SEES_RARE,
    takes: Literal["labels", "scores", "probabilities", "anything"] = "labels",
    ordered: bool = False,
    weighted_is_accuracy: bool = False,
    purpose: str = "",
    layout: str | None = None,
    cutoffs: bool = False,
    only_predictions: bool = False,
    follows_shares: bool = False,
    of_one_class: bool = False,
) -> Value:
    """`f1_score(y_test, predicted)`. It is `ordered` if swapping the two changes its value."""
    run, site = call.run, call.site()
    truth, guess = as_data(run, y_true), as_data(run, y_pred)
    if only_predictions and not (truth.prediction or guess.prediction):
        return fresh()
    ordered = ordered and constant(beta) != 1  # which is F1
    if takes == "labels" and labels is None and constant(average) in _BY_SIZE:
        kind, ordered = ACCURACY, constant(average) == "weighted" and not weighted_is_accuracy
    swapped = _are_swapped(truth, guess)
    is_untraced = not (guess.prediction or swapped)
    if swapped:
        truth, guess, y_true, y_pred = guess, truth, y_pred, y_true
    elif takes in ("labels", "scores") and not truth.prediction:
        seen_as = searches.as_decisions if takes == "labels" else searches.as_ranking
        guess = seen_as(run, guess, n.dotted(call.node_of(y_pred)), call.node)
    prediction = guess.prediction
    if prediction and takes == "labels" and prediction.level == "unknown":
        prediction.model.predicts_labels = True  # scores would make this metric raise
    if prediction and takes == "probabilities" and prediction.level != "labels":
        is_raw = prediction.level in ("probability", "total", "exponential")  # of log-probabilities
        measured(run, guess, site, purpose, is_raw=is_raw)
    if layout:
        counted(call, None if swapped or normalized else truth.labels, layout)
    rows = guess.rows if prediction else truth.rows
    found = Score(site, call.name, kind, prediction, truth.labels, rows)
    found.swapped = swapped and ordered and _is_no_comparison(truth, guess)
    found.order_unchecked = ordered and is_untraced
    found.needs_scores, found.by_row = takes == "scores", constant(average) == "samples"
    explicit = {"average", "labels"} & call.keywords.keys()
    if of_one_class and not call.open and (not explicit or constant(average) == "binary"):
        chosen = call.constant(pos_label, 1)
        found.positive = "unknown" if chosen is ... else label_of(chosen)
    is_default = found.needs_scores and not (pos_label or call.open or swapped)
    found.ranks_plain_labels = is_default and _are_plain(y_true, truth)
    if sample_weight:
        run.escape(sample_weight, models=False)
        weights = amounts.as_amount(run, sample_weight)
        if not (weights and weights.falls_with_frequency):
            found.weighted = "otherwise"
        elif kind == ACCURACY:
            found.kind = SEES_RARE  # balanced accuracy
        elif follows_shares and not truth.rows.events(Rebalance):
            found.weighted = "to even classes"
    value = _recorded(call, found, y_true, y_pred)
    return _curve(call, found, value) if cutoffs else cells.matrix(call, value, found, swapped)


def _curve(call: Call, score: Score, value: Data) -> Value:
    """Two rates at each threshold, and the thresholds."""
    sweep = Sweep(call.site(), None, score.truth)
    call.run.facts.sweeps.append(sweep)
    curve = changed(value, role=Measure(score, sweep))
    return pair(curve, curve, changed(value, role=Cutoff(sweep)))


def _are_swapped(truth: Data, guess: Data) -> bool:
    """`recall_score(predicted, y)`, also with labels that a test made: `y == 3` or `y > 0.5`."""
    are_labels = guess.role in (None, CLASSES) or isinstance(guess.role, Mask)
    return bool(truth.prediction and truth.prediction.sure) and are_labels


def _is_no_comparison(labels: Data, guess: Data) -> bool:
    """Unseen labels may be a second model's, unless they came with the features.

    Scores are no reference, whatever they are compared with.
    """
    are_scores = guess.prediction and guess.prediction.level in ("probability", "raw", "scaled")
    with_features = labels.base or labels.rows.related(guess.rows)
    return bool(are_scores or with_features) or not labels.rows.origin.unseen


def _are_plain(given: Value | None, labels: Data) -> bool:
    is_computed = isinstance(given, Unknown) and isinstance(given.key, tuple)
    return not (labels.role or labels.of_one_class or is_computed)


def threshold(call: Call, *, y_true: Arg, y_score: Arg) -> Value:
    """`best_threshold(y_val, scores)`: every threshold is scored, and one is picked."""
    plain: dict[str, Any] = {"average": None, "labels": None, "normalized": None}
    metric(call, y_true=y_true, y_pred=y_score, **plain, takes="scores", ordered=True)
    site, truth = call.site(), as_data(call.run, y_true)
    call.run.facts.sweeps.append(sweep := Sweep(site, None, truth.labels, site, by_best=True))
    return changed(fresh(), role=Cutoff(sweep))


def _recorded(call: Call, score: Score, truth: Value | None, guess: Value | None) -> Data:
    score.library, score.asked_by = call.library, "function"
    score.truth_node, score.guess_node = call.node_of(truth), call.node_of(guess)
    return manual_scores.scored(call.run, score)


def _ask(run: Run, function: Value, invocation: Invocation, asker: Asker) -> list[Score]:
    """Call a metric on the user's behalf. Gives the scores that stand at the asking call."""
    before = len(run.facts.scores)
    calls.call(run.flow, function, invocation)
    found = [score for score in run.facts.scores[before:] if score.site.node is invocation.node]
    for score in found:
        score.asked_by, score.truth_node, score.guess_node = asker, None, None
    return found


def display(
    call: Call, *, estimator: Arg, X: Arg, y: Arg, guess: Arg, metric: str, method: str = "predict"
) -> Value:
    """`RocCurveDisplay.from_estimator(model, X, y)`, or `.from_predictions(y, guess)`."""
    run, truth = call.run, as_data(call.run, y)
    predicted = guess or run.call_method(estimator, method, call.node, as_data(run, X))
    function = Ref(f"{call.dotted.partition('.')[0]}.{metric}")
    given = Invocation(call.node, [truth, predicted], call.keywords)
    for score in _ask(run, function, given, "function" if guess else "method"):
        nodes = call.node_of(y), call.node_of(guess or X)
        score.truth_node, score.guess_node = nodes[::-1] if truth.prediction else nodes
    return fresh()


def scorer(call: Call, *, metric: Arg, response: Arg) -> Value | None:
    """`make_scorer(f1_score, average="macro")`."""
    keywords = {
        key: value for key, value in call.keywords.items() if value not in (metric, response)
    }
    keywords.pop("greater_is_better", None)
    wants_scores = call.open or (bool(response) and constant(response) not in ("predict", False))
    return Scorer(call.site(), metric, keywords, wants_scores) if metric else None


def apply_scoring(call: Call, scoring: Value | None, truth: Data, labels: Data) -> list[Score]:
    """Score predicted `labels` as a `scoring` argument asks."""
    run, flow, prediction = call.run, call.run.flow, labels.prediction
    assert prediction
    before, probabilities = len(run.facts.scores), labels.at("probability")
    if scoring is None and not call.open:
        scoring = Const("accuracy") if prediction.model.classifies else Seq([])
    for one in contents(scoring or Unknown()):
        if isinstance(name := constant(one), str):
            if row := named("sklearn", "scoring", name):
                given: list[Value] = [truth, probabilities if row.get("scores") else labels]
                average = name.rpartition("_")[2] if "_" in name else "binary"
                asked = Invocation(call.node, given, {"average": Const(average)})
                _ask(run, Ref(f"sklearn.{row['metric']}"), asked, "scoring")
        elif isinstance(one, Scorer):
            given = [truth, probabilities if one.wants_scores else labels]
            statement, flow.statement = flow.statement, one.site.statement
            _ask(run, one.metric, Invocation(one.site.node, given, one.keywords), "scorer")
            flow.statement = statement
        else:
            prediction.model.escaped = True
    return run.facts.scores[before:]


def metric_object(
    call: Call,
    *,
    name: Arg,
    average: Arg,
    task: Arg,
    guess: Arg,
    truth: Arg,
    threshold: Arg = None,
    multiclass_average: str | None = None,
) -> Value | None:
    """`F1Score(average="macro")`, known by its name. Given a `guess`, it is updated at once.

    `multiclass_average` is the default for `task="multiclass"`. Other tasks pool no classes.
    """
    spelled, problem = str(constant(name)) if name else call.name, call.constant(task)
    kind = manual_scores.metric_named(spelled).get("kind")
    how = call.constant(average, multiclass_average if problem == "multiclass" else "default")
    if "average" in call.keywords and average is None:
        how = "none"
    if kind == ACCURACY and problem != "binary" and how in ("macro", "none"):
        kind = SEES_RARE
    elif problem in (None, "multiclass"):
        kind = averaged(spelled, kind, how)
    made = Metric(spelled, kind, threshold=threshold) if kind else None
    if made and not name and problem != "binary" and how not in ("macro", "none"):
        made.may_be_micro = "may_be_micro" in batches.ratio_named(spelled)
    return update(call, made, guess=guess, truth=truth) if made and guess else made


def averaged(name: str, kind: ScoreKind | None, how: object) -> ScoreKind | None:
    """An F-score, a precision or a recall that is averaged over rows follows accuracy."""
    counts_hits = kind == SEES_RARE and "ranks" not in manual_scores.metric_named(name)
    return ACCURACY if counts_hits and how in _BY_SIZE else kind


def collection(call: Call, *, metrics: Arg) -> Value | None:
    """`MetricCollection([Accuracy(), Recall()])` or `evaluate.combine(["accuracy", "f1"])`."""
    members: list[Metric] = []
    for one in contents(Seq([metrics or Unknown(), *call.args[1:]])):
        if isinstance(name := constant(one), str):
            one = Metric(name, manual_scores.metric_named(name).get("kind"))
        if not isinstance(one, Metric) or one.kind is None:
            one = Metric("a metric of the user's", None)
        members += one.members or [one]
    return Metric(call.name, None, tuple(members)) if members else None


def update(
    call: Call, made: Metric, *, guess: Arg, truth: Arg, average: Arg = None, overrides: Arg = None
) -> Value:
    """`metric.update(predicted, labels)`. With `overrides`, it may be any other metric."""
    if guess is None and call.name == "compute" and cells.is_matrix(call.library, made.name):
        return cells.matrix(changed(call, name=made.name), fresh(), None, False)
    if guess is None and call.name == "compute" and made in call.run.curves:
        return call.run.curves[made]
    if guess is None or not (made.kind or made.members):
        return Unknown()
    data = as_data(call.run, guess)
    if overrides or any(member.kind is None for member in made.members):
        call.run.escape(data)
    if made.kind is None:
        values = new_dict()
        for member in made.members:
            value = update(call, member, guess=guess, truth=truth, average=average)
            values.others.append((Unknown(), value))
        return values
    labels = as_data(call.run, truth) if truth else Data(data.rows)
    swapped = _are_swapped(labels, data)
    if swapped:
        data, labels, guess, truth = labels, data, truth, guess
    if made.threshold and data.prediction and searches.is_from_search(call.run, made.threshold):
        data = searches.thresholded(call.run, data, made.threshold, call.node)
    kind = averaged(made.name, made.kind, constant(average)) or made.kind
    score = Score(call.site(), made.name, kind, data.prediction, labels.labels, data.rows)
    known = manual_scores.metric_named(made.name)
    score.needs_scores, score.by_row = "ranks" in known, made.may_be_micro
    is_ordered = kind != ACCURACY and ("ranks" in known or "ordered" in known)
    score.swapped = swapped and is_ordered and _is_no_comparison(labels, data)
    score.ranks_plain_labels = score.needs_scores and not swapped and _are_plain(truth, labels)
    value = _recorded(call, score, truth, guess)
    if "cutoffs" in known:
        call.run.curves[made] = _curve(call, score, value)
        return call.run.curves[made]
    return cells.matrix(changed(call, name=made.name), value, score, swapped)


def metered(call: Call, *, value: Arg) -> None:
    """`meter.update(f1)` keeps a running mean, which goes where it is not followed."""
    batches.note_metered(call.run, value, call.node)
