"""Scores that are counted by hand."""

from __future__ import annotations

from typing import Any

from imblint.core.record import changed
from imblint.domain import batches
from imblint.domain.arrays.coercion import fresh
from imblint.domain.arrays.sampling import picked_class
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import (
    INDICES,
    Data,
    Hits,
    Mask,
    Measure,
    meaning,
)
from imblint.facts.events import (
    ACCURACY,
    SEES_RARE,
    Prediction,
    Score,
)
from imblint.facts.rows import Labels
from imblint.flow.site import Site
from imblint.flow.values import Dict, Seq, Value, contents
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


def metric_named(name: str) -> dict[str, Any]:
    """What a metric is that a library names in its own way: `"val_accuracy"`, `BinaryF1Score`."""
    return named("models", "metric", name.lower().replace("_", ""))
