"""Scores that are counted by hand, and decision thresholds that are searched for."""

from __future__ import annotations

from typing import Any

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays.coercion import fresh, seen_data
from imblint.domain.arrays.sampling import picked_class
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import (
    CLASSES,
    INDICES,
    Amount,
    Cutoff,
    Data,
    Hits,
    Mask,
    Measure,
    meaning,
)
from imblint.facts.events import (
    ACCURACY,
    ROC_AUC,
    SEES_RARE,
    Model,
    Prediction,
    ProbabilityUse,
    Score,
    Sweep,
)
from imblint.facts.rows import Labels
from imblint.flow.site import Site
from imblint.flow.values import Const, Dict, Seq, Share, Text, Unknown, Value, contents, number
from imblint.libraries import named
from imblint.syntax import nodes as n


def scored(run: Run, score: Score) -> Data:
    """Record a score, and give its value."""
    run.facts.scores.append(score)
    batches.note_score(run, score)
    sweep = score.prediction.trying if score.prediction else None
    if sweep:
        sweep.truth = sweep.truth or score.truth
    return changed(fresh(), role=Measure(score, sweep))


def hardened(data: Data, site: Site) -> Data:
    """`scores > 0.5` or `scores.argmax(1)`: they become labels."""
    if data.prediction is None or data.prediction.level == "labels":
        return data
    return data.at("labels", hardened=site, sure=True, percent=False)


def count_hits(run: Run, data: Data) -> Data:
    """`(predicted == y).sum()`: hits that are summed or branched on are accuracy."""
    hits = data.role
    if isinstance(hits, Hits) and hits.score is None:
        hits.score = Score(hits.site, "accuracy", ACCURACY, hits.prediction, hits.truth, data.rows)
        hits.score.by_hand = True
        scored(run, hits.score)
    if isinstance(hits, Hits) and hits.score and hits.prediction.trying:
        return changed(data, role=Measure(hits.score, hits.prediction.trying))
    return changed(data, single=False) if isinstance(hits, Hits) and data.single else data


def _judged(data: Value | None) -> Prediction | None:
    role = data.role if isinstance(data, Data) else None
    if isinstance(role, Hits):
        return role.prediction
    return role if isinstance(role, Prediction) and role.level in ("labels", "unknown") else None


def by_class(run: Run, judged: Data, truth: Labels | None, node: n.Expr) -> Data:
    """Predictions are counted class by class, as a confusion matrix does."""
    site = run.flow.site(node)
    score = Score(site, "counts by class", SEES_RARE, _judged(judged), truth, judged.rows)
    score.by_hand = True
    return scored(run, score)


def combined(run: Run, left: Data, right: Data, node: n.Expr) -> Data | None:
    """`(pred == 1) & (y == 1)`, `pred * y` and their like."""
    for judged, other in ((left, right), (right, left)):
        if _judged(judged) and (other.role is None or isinstance(other.role, Mask)):
            truth = other.role.labels if isinstance(other.role, Mask) else other.labels
            return by_class(run, judged, truth, node)
    return None


def note_selection(run: Run, data: Data, by: Data, node: n.Expr) -> None:
    """`predicted[y == 1]`, or the same by the positions of that class."""
    if _judged(data) and isinstance(by.role, Mask) and by.role.label:
        by_class(run, data, by.role.labels, node)
    elif _judged(data) and by.role is INDICES and (pick := picked_class(by.rows)):
        by_class(run, data, pick.labels, node)
    elif data.prediction and isinstance(by.role, Hits):  # the classes that were hit
        by_class(run, by, None, node)
    elif (guess := _judged(by)) and not (data.role or by.single) and _is_truth(data, guess):
        by_class(run, by, data.labels, node)  # `y[predicted == 1]`, on the way to a precision


def _is_truth(data: Data, guess: Prediction) -> bool:
    learnt = (fit.labels.column.name for fit in guess.trainings() if fit.labels)
    return data.column.name is not None and data.column.name in learnt


def note_indexing(run: Run, indices: list[Value], node: n.Expr) -> None:
    """`matrix[truth, predicted]`."""
    found = [meaning(index) for index in indices]
    if all(isinstance(index, Data) for index in found) and len(found) == 2:
        for index in found:
            if isinstance(index, Data) and _judged(index):
                by_class(run, index, None, node)


def note_unlisted(run: Run, values: list[Value]) -> None:
    """`np.add.at(table, (labels, said), 1)`: an unknown operation may count class by class."""
    given = [data for data in reachable(values, 1) if isinstance(data, Data)]
    given += [member for data in given for member in data.members]
    meets_others = len(values) > 1 or any(not data.role for data in given)
    for prediction in filter(None, map(_judged, given)) if meets_others and given[1:] else ():
        prediction.model.escaped = True


def note_grouping(run: Run, data: Data, node: n.Expr) -> None:
    """`table.groupby("label")` of a frame of hits, or `bincount(labels[hits])`."""
    for column in (data, *map(meaning, (data.columns or {}).values())):
        if isinstance(column, Data) and isinstance(column.role, Hits):
            by_class(run, column, None, node)


def note_cross_table(data: Data, by: Labels | None) -> None:
    """`table.groupby("label")` of a frame of predictions, or the same by several columns."""
    for guess in filter(None, map(_judged, map(meaning, (data.columns or {}).values()))):
        if by is None or _may_be_truth(Data(by.rows, by.column), guess):
            guess.model.escaped = True


def note_store(run: Run, indices: list[Value], value: Value, node: n.Expr) -> None:
    """`correct[label] += hit`."""
    by_label = any(isinstance(meaning(index), Data) for index in indices)
    for _, option in run.flow.options(value) if by_label else ():
        if isinstance(stored := meaning(option), Data) and isinstance(stored.role, Hits):
            by_class(run, stored, None, node)


def note_filed(run: Run, container: Value, value: Value, node: n.Expr) -> None:
    """`said[label].append(predicted)`, `Counter.update(labels[hits])`, or either under a test."""
    keys = [run.flow.keys.get(option) for _, option in run.flow.options(container)]
    for test in (one.subject for one in run.flow.when if one.holds):
        mask = test.role if isinstance(test, Data) else None
        if isinstance(mask, Mask) and mask.label and not mask.label.startswith("not "):
            keys.append(Data(mask.labels.rows, mask.labels.column))
    given = value.items if isinstance(value, Seq) and value.kind == "list" else [value]
    for data in (meaning(option) for one in given[:1] for _, option in run.flow.options(one)):
        if not isinstance(data, Data):
            continue
        if isinstance(container, Dict) or (data.columns and "hit" in data.columns):
            note_grouping(run, changed(data, role=None), node)
        for key in keys:
            if isinstance(key, Data) and (guess := _judged(data)) and _may_be_truth(key, guess):
                by_class(run, data, None, node)


def _may_be_truth(key: Data, guess: Prediction) -> bool:
    """Votes are filed by patient too."""
    learnt = [fit.labels for fit in guess.trainings() if fit.labels]
    return key.role is not INDICES and not (learnt and all(map(key.labels.other_column, learnt)))


def note_tally(run: Run, index: Value, node: n.Expr) -> None:
    """`matrix[truth][predicted] += 1`, or `correct[label] += 1` under a test of a hit."""
    subjects = [a.subject for a in run.flow.when if isinstance(a.subject, Data)]
    for data in (*map(meaning, contents(index)), *subjects):
        if isinstance(data, Data) and _judged(data):
            by_class(run, data, None, node)


def tested(run: Run, data: Data, node: n.Expr) -> None:
    """`if predicted == label:` counts a hit, and `if f1 > best:` picks a threshold."""
    hits = data.role
    if isinstance(hits, Hits) and not hits.score and not hits.of_an_example:
        return  # a prediction is compared with some fixed value, such as an end token
    role = count_hits(run, data).role
    if isinstance(role, Measure) and role.sweep:
        operator = node.op if isinstance(node, n.Binary) else ""
        compared = operator.startswith(("<", ">"))
        if operator not in ("==", "!="):  # `if precision + recall == 0:` only guards a division
            by_best = compared and not role.against_limit
            role.sweep.pick(run.flow.site(node), by_best, role.score.truth)
    for assumption in run.flow.when:
        other = assumption.subject
        if isinstance(other, Data) and (
            Mask in (type(other.role), type(data.role)) or (other.single and data.single)
        ):
            combined(run, other, data, node)


def note_running_best(run: Run, test: n.Expr) -> None:
    """`if f1 > top: top = f1` picks the loop's threshold, even where the way to `f1` was lost."""
    branch = run.flow.statement
    if not (isinstance(test, n.Binary) and test.op[0] in "<>" and isinstance(branch, n.If)):
        return
    cutoff = cutoff_in(run.flow.open_loops[-1])
    sweep = cutoff.role.sweep if cutoff and isinstance(cutoff.role, Cutoff) else None
    assigned = {
        n.dotted(name)
        for line in branch.body
        for target in getattr(line, "targets", ())
        for name in (target.items if isinstance(target, n.Collection) else [target])
    }
    if sweep and sweep.truth and assigned & ({n.dotted(test.left), n.dotted(test.right)} - {None}):
        sweep.pick(run.flow.site(test), by_best=True)


def thresholded(run: Run, data: Data, threshold: Value, node: n.Expr) -> Data:
    """Scores compared with a threshold, which may be one that a search tries or has picked."""
    site, prediction = run.flow.site(node), data.prediction
    assert prediction
    if isinstance(threshold, Share) and prediction.level == "probability":
        use = ProbabilityUse(site, prediction, data.rows, "compared with a cost-derived threshold")
        run.facts.probability_uses.append(use)
    labels = hardened(data, site)
    sweep = _sweep_of(run, threshold, site)
    if sweep is None:
        if isinstance(threshold, Unknown):
            run.facts.given_thresholds.add(threshold)
        return labels
    searching = sweep.picked is None or sweep.loop in run.flow.loops or _is_looped(run, threshold)
    return labels.at("labels", **{"trying" if searching else "tuned_by": sweep})


def is_searched(decisions: Data | None) -> bool:
    guess = decisions and decisions.prediction
    return bool(guess and (guess.trying or guess.tuned_by))


def overruled(data: Data, where: Data | None, site: Site) -> Data:
    """`said[scores >= t] = rare`: the labels now depend on that threshold."""
    labels, by = hardened(data, site), where and where.prediction
    if by and is_searched(where):
        return labels.at("labels", trying=by.trying, tuned_by=by.tuned_by)
    return labels


def note_compared(run: Run, mask: Data, threshold: Value) -> None:
    """`saved["score"] >= t` is a filter, unless a metric takes it for predictions."""
    if _is_from_search(run, threshold) or 0 < (number(threshold) or 0) < 1:
        run.compared[mask.role] = threshold


def _is_from_search(run: Run, threshold: Value) -> bool:
    return bool(cutoff_in(threshold)) or _is_looped(run, threshold)


def _assumed(guess: Data, site: Site) -> Data:
    model = Model(None, None, [], escaped=True, is_assumed=True)
    return changed(guess, role=Prediction(site, model, [], "derived", sure=False))


def as_decisions(run: Run, guess: Data, name: str | None, node: n.Expr) -> Data:
    """What a metric of labels gets: perhaps an unseen model's scores, at a search's threshold."""
    site = run.flow.site(node)
    if name:
        run.taken_for_labels[guess, name] = site
    threshold = run.compared.get(guess.role)
    if threshold is None or not _is_from_search(run, threshold):
        return guess
    return thresholded(run, _assumed(guess, site), threshold, node)


def as_ranking(run: Run, guess: Data, name: str | None, node: n.Expr) -> Data:
    """What a metric of scores gets. A threshold or another metric may show that it is labels."""
    site = run.flow.site(node)
    if guess.role in run.compared:
        return hardened(_assumed(guess, site), site)
    other = run.taken_for_labels.get((guess, name or ""))
    if not other or other.calls != site.calls or not set(other.when) <= set(site.when):
        return guess
    if guess.prediction and guess.prediction.level != "derived":
        return guess
    return hardened(guess if guess.prediction else _assumed(guess, other), other)


def cutoff_in(value: Value) -> Data | None:
    """A search's threshold, or the first of one for each label."""
    found = (one for one in map(meaning, contents(value)) if isinstance(one, Data))
    return next((data for data in found if isinstance(data.role, Cutoff)), None)


def step_at(run: Run, steps: Seq, position: Value) -> Value | None:
    """`candidates[i]` changes with the loop, as its own variable does."""
    if not isinstance(any_step := steps.items[0], Unknown) or not _is_looped(run, position):
        return None
    step = any_step.child(position)
    if isinstance(step, Unknown):
        step.parent, step.key = position, ("step",)
    return step


def filled_with(target: Value | None, key: Value, value: Value) -> Data | None:
    """What an array stands for after `thresholds[label] = best`."""
    is_array = isinstance(target, Amount) or (isinstance(target, Data) and not target.columns)
    if isinstance(target, Unknown):
        is_array = not isinstance(target.key, str)
    cutoff = only_cutoff([value]) if is_array and not isinstance(key, Const | Text) else None
    return changed(cutoff) if cutoff else None


def only_cutoff(values: list[Value]) -> Data | None:
    """The threshold among values that hold no score, as in `min(0.95, best)`."""
    held = (meaning(item) for value in values for item in contents(value))
    if any(isinstance(one, Data) and isinstance(one.role, Measure) for one in held):
        return None
    return next(filter(None, map(cutoff_in, values)), None)


def _is_looped(run: Run, value: Value) -> bool:
    current = [item for looped in run.flow.open_loops for item in contents(looped)]
    current += filter(None, map(meaning, [*current]))
    while value not in current:
        if not (isinstance(value, Unknown) and isinstance(value.key, tuple) and value.parent):
            return False
        value = value.parent  # arithmetic on the loop's variable
    return True


def _sweep_of(run: Run, threshold: Value, site: Site) -> Sweep | None:
    known = cutoff_in(threshold) or meaning(threshold)
    if isinstance(known, Data) and isinstance(known.role, Cutoff | Measure):
        return known.role.sweep  # `np.argmax(f1s) / 100` and `f1s.idxmax()` are thresholds too
    if not _is_looped(run, threshold) or (isinstance(known, Data) and not _is_candidate(known)):
        return None
    sweep = Sweep(site, run.flow.loops[-1] if run.flow.loops else None)
    run.facts.sweeps.append(sweep)
    if isinstance(threshold, Unknown):
        threshold.meaning = changed(fresh(), role=Cutoff(sweep))
        for step in threshold.parent.items if isinstance(threshold.parent, Seq) else ():
            if isinstance(step, Unknown):  # the range may become a column beside the scores
                step.meaning = threshold.meaning
    elif isinstance(threshold, Data):
        threshold.role = Cutoff(sweep)
    return sweep


def _is_candidate(data: Data) -> bool:
    """`for t in np.unique(scores)` tries each score as the threshold."""
    return data.role in (None, CLASSES) or bool(data.prediction and data.single)


def note_pick(run: Run, values: list[Value], node: n.Expr, largest: bool = False) -> None:
    """`argmax`, `max` or a sort of the scores of a sweep."""
    for thing in reachable(values):
        role = thing.role if isinstance(thing, Data) else None
        if isinstance(role, Measure) and (sweep := role.sweep):
            sweep.pick(run.flow.site(node), by_best=True, on=role.score.truth)
            sweep.meets_target = role.against_limit
            sweep.by_largest |= largest and role.mixed and not role.against_limit


def pick(run: Run, candidates: Value, sweep: Sweep, node: n.Expr) -> Value | None:
    """`candidates[position]`, where the position comes from the scores of a sweep."""
    sweep.pick(run.flow.site(node), by_best=False)
    known = meaning(candidates)
    if isinstance(known, Data) and isinstance(known.role, Measure):
        return changed(known, role=changed(known.role, best=True))
    if isinstance(known, Data) and known.columns:
        return known
    if (scores := seen_data(run, known)) and isinstance(scores.role, Measure):
        return scores
    if isinstance(known, Seq) and any(isinstance(item, Seq | Dict) for item in known.items):
        return None
    return changed(fresh(), role=Cutoff(sweep))


def note_handed_on(given: list[Value]) -> None:
    """`report(model, X_test, y_test, threshold)`: unseen code may score these rows at it."""
    found = [data for data in map(meaning, given) if isinstance(data, Data)]
    rows = [data.rows for data in found if not isinstance(data.role, Cutoff | Measure)]
    plain = [data for data in found if not data.role]
    for data in found:
        if (sweep := data.prediction and data.prediction.trying) and len(plain) == 1:
            sweep.truth = sweep.truth or plain[0].labels  # a metric that cannot be seen
        if isinstance(data.role, Cutoff):
            data.role.sweep.handed_on_with += tuple(rows)


def note_reports(run: Run, values: list[Value], node: n.Expr, only_best: bool = False) -> None:
    """The best score of a search is printed or logged as the model's score.

    A list, a table's file or a plot may hold every candidate's score, so there `only_best` counts.
    """
    for value in values if run.facts.sweeps else ():
        for thing in reachable([value]):
            if isinstance(thing, Data):
                _note_report(run, thing, node, only_best or isinstance(value, Seq))


def _note_report(run: Run, data: Data, node: n.Expr, only_best: bool) -> None:
    role = data.role
    sweep = role.sweep if isinstance(role, Measure) else None
    if not isinstance(role, Measure) or not sweep or not sweep.picked or data.columns:
        return
    if role.against_limit or not role.score.prediction:
        return
    # The KS statistic, the equal error rate and recall at a fixed rate sum a ROC curve up.
    if role.score.kind == ROC_AUC and (role.mixed or not sweep.by_largest):
        return
    after_loop = sweep.by_best and sweep.loop is not None and sweep.loop not in run.flow.loops
    if role.best or (after_loop and not only_best):
        tuned = changed(role.score.prediction, trying=None, tuned_by=sweep)
        report = changed(role.score, site=run.flow.site(node), prediction=tuned)
        report.needs_scores = report.swapped = False
        run.facts.scores.append(report)


def metric_named(name: str) -> dict[str, Any]:
    """What a metric is that a library names in its own way: `"val_accuracy"`, `BinaryF1Score`."""
    return named("models", "metric", name.lower().replace("_", ""))
