"""Decision thresholds that are searched for, and the scores that are reported at them."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays.coercion import fresh, seen_data
from imblint.domain.arrays.manual_scores import hardened
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import (
    CLASSES,
    Amount,
    Cutoff,
    Data,
    Measure,
    meaning,
)
from imblint.facts.events import (
    ROC_AUC,
    Model,
    Prediction,
    ProbabilityUse,
    Sweep,
)
from imblint.flow.site import Site
from imblint.flow.values import Const, Dict, Seq, Share, Text, Unknown, Value, contents, number
from imblint.syntax import nodes as n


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
    if is_from_search(run, threshold) or 0 < (number(threshold) or 0) < 1:
        run.compared[mask.role] = threshold


def is_from_search(run: Run, threshold: Value) -> bool:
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
    if threshold is None or not is_from_search(run, threshold):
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
    if (scores := seen_data(run, known)) and isinstance(scores.role, Measure):
        return changed(scores, role=changed(scores.role, best=True))
    if isinstance(known, Data) and known.columns:
        return known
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
