"""A decision threshold is tuned on the labels that give the final score.

## What it finds

Code that searches for the threshold with the best score or the lowest cost on some labels, and
reports a score at that threshold on those labels and on no others. The search may be a loop, a
point on a curve, an Optuna study or a SciPy optimiser. Where the model has two held-out parts,
only the final one counts: the one first scored after training, or else the one named test.
Scores whose model cannot be seen, such as those read from a file, count on a part that a split set
aside or that is named test. Where a flag chooses the labels of the search, each choice counts.

A literal threshold, one derived from costs, and a sweep that is only printed or plotted are fine.
So is the threshold at which cross-validated scores reach a stated precision or recall, and one that
goes to unseen code together with other rows. A search on validation rows is fine if another script
scores a loaded model on other rows, or if it serves several candidates of which one is then tested.
The KS statistic and the equal error rate are not reported. A search that runs only if no threshold
is passed in is left alone where one is, and so is one in `compute_metrics` on rows whose
predictions the caller scores by itself.

## Why it matters

The threshold is a fitted parameter, and the best of many tries is partly luck. The fewer rare rows
there are, the more luck: F1 came out too high by 0.11 with 10 positives in the test set, by 0.04
with 50, and by only 0.015 with 250.

## Bad

```python
import numpy as np
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

scores = LogisticRegression().fit(X_train, y_train).predict_proba(X_test)[:, 1]
thresholds = np.linspace(0.05, 0.95, 19)
best = thresholds[np.argmax([f1_score(y_test, scores >= t) for t in thresholds])]
print(f1_score(y_test, scores >= best))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", thresholds=19)
model.fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## When to ignore it

When the final score comes from data outside the checked code, such as a competition's hidden test
set, or when the rare class has several hundred held-out rows and the bias is too small to matter.
"""

from collections.abc import Iterator

from imblint.facts.events import LOSS, Fit, Score, Sweep
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.facts.rows import Filter, Rows
from imblint.facts.summary import ANY_FINAL_PART, FINAL_PART
from imblint.flow.conditions import compatible

from .advice import tune_threshold

SEVERITY = "warning"


def check(facts: Facts) -> Iterator[Mistake]:
    tuned = [
        (s, s.prediction.tuned_by) for s in facts.scores if s.prediction and s.prediction.tuned_by
    ]
    tuned = [(score, sweep) for score, sweep in tuned if not _is_stopgap(facts, sweep)]
    tuned = [(score, sweep) for score, sweep in tuned if not _is_by_product(facts, score)]
    for score, sweep in reversed(tuned):
        if not sweep.truth or not sweep.picked or not score.truth or not facts.complete:
            continue
        rows = _searched_for(facts, score, sweep)
        if not rows or not _is_held_out(facts, score, sweep, rows):
            continue
        is_tested = any(_is_test_of_winner(facts, other, its, sweep, rows) for other, its in tuned)
        if is_tested and facts.part_name(score) != "test":
            continue
        if not all(_include(other, rows) or _same(other, rows) for other in sweep.handed_on_with):
            continue
        later = (o for o in facts.peers(score) if o.model is score.model or _may_reuse(o, sweep))
        same_run = (other for other in later if compatible(other.site.when, score.site.when))
        honest = (other for other in same_run if _is_honest(facts, other, rows, tuned))
        if facts.part_name(score) == "test":
            # Another command excuses it no more than another file.
            honest = (other for other in honest if not _is_of_other_command(other, score))
        if not all(_is_validation(facts, other, score, sweep) for other in honest):
            continue
        names = set(map(facts.part_name, _on_rows_of(facts, score)))
        if "test" not in names and _may_be_tested_unseen(facts, score, rows):
            continue
        refuted_by = ANY_FINAL_PART if "val" in names else FINAL_PART
        yield Mistake(
            sweep.picked,
            "the decision threshold is picked on the labels that the final score is reported on, "
            "so that score is too high",
            tune_threshold(score.model),
            [
                (sweep.picked, "the threshold is picked here"),
                (score.site, "scored on the same labels here"),
            ],
            subject=score,
            unless_scored=() if "test" in names else (refuted_by,),
        )


def _searched_for(facts: Facts, score: Score, sweep: Sweep) -> Rows | None:
    """The score's rows, if the search runs on them, or a flag can make it do so."""
    assert sweep.truth and score.truth
    if _same(sweep.truth.rows, score.truth.rows):
        return sweep.truth.rows
    tries = [s for s in facts.scores if s.prediction and s.prediction.trying is sweep and s.truth]
    usual = [s.site for s in tries if s.truth and _same(s.truth.rows, sweep.truth.rows)]
    for other in tries:
        assert other.truth
        instead_of = [site.when for site in usual if site.node is other.site.node]
        flags = {
            test
            for test in other.site.when
            if test.is_flag and any(not compatible(when, (test,)) for when in instead_of)
        }
        is_chosen = flags and flags <= set(score.site.when)
        if is_chosen and _same(other.truth.rows, score.truth.rows):
            return other.truth.rows
    return None


def _is_test_of_winner(facts: Facts, other: Score, its: Sweep, sweep: Sweep, rows: Rows) -> bool:
    """Each candidate model or fold gets this search, and one goes on to the test part."""
    if its.site.node is not sweep.site.node or not (its.truth and other.truth):
        return False
    is_elsewhere = not _same(other.truth.rows, its.truth.rows)
    if not (is_elsewhere and its.truth.rows.related(rows)):
        return False
    is_beside = _same(its.truth.rows, rows) and its.site.calls != sweep.site.calls
    return facts.part_name(other) == "test" or (is_beside and facts.part_name(other) is None)


def _is_of_other_command(other: Score, score: Score) -> bool:
    """Neither function calls the other, and the threshold was not seen to pass between them."""
    is_tuned = other.prediction and other.prediction.tuned_by
    return other.site.root not in (None, score.site.root) and not is_tuned


def _is_stopgap(facts: Facts, sweep: Sweep) -> bool:
    """`if threshold is None:` searches, and nothing shows that the one passed in is None."""
    return any(
        test.subject in facts.given_thresholds and not test.holds and not test.by_default
        for test in sweep.site.when
    )


def _is_by_product(facts: Facts, score: Score) -> bool:
    """`trainer.predict` calls `compute_metrics`, but the caller applies a threshold of its own."""
    made = score.prediction.site if score.prediction else None

    def is_called_back(one: Score) -> bool:
        return made is not None and any(node is made.node for node, _ in one.site.calls)

    return is_called_back(score) and any(
        other.prediction.site is made and not (other.needs_scores or is_called_back(other))
        for other in facts.scores_of[score.model]
        if other.prediction and not other.prediction.tuned_by
    )


def _may_be_tested_unseen(facts: Facts, score: Score, rows: Rows) -> bool:
    """A split set other rows aside too, and the model's way to their scores was lost."""
    spare = {part.other for part in rows.parts if not (part.held_out or part.split.folds)}
    if not spare:
        return False
    untraced = (other.truth for other in facts.scores if other.truth and not other.prediction)
    is_lost = bool(score.model and score.model.may_be_scored_unseen)
    return is_lost or any(spare.intersection(truth.rows.parts) for truth in untraced)


def _is_validation(facts: Facts, other: Score, score: Score, sweep: Sweep) -> bool:
    """Whether `other` is on a part that came before the final one, and without the threshold."""
    assert sweep.picked
    if not other.prediction or other.prediction.tuned_by:
        return False
    parts = other.truth.rows.parts if other.truth else []
    # A library's cross-validation cannot have been given the threshold in some way that was lost.
    cannot_use = other.needs_scores or any(part.split.kind == "cross_val" for part in parts)
    if other.site.order > sweep.picked.order and not cannot_use:
        return False
    own, theirs = (_on_rows_of(facts, one) for one in (score, other))
    if "test" in map(facts.part_name, theirs) or "val" in map(facts.part_name, own):
        return False
    watched = [any(map(_is_during_training, scores)) for scores in (own, theirs)]
    return watched == [False, True] or "test" in map(facts.part_name, own)


def _on_rows_of(facts: Facts, score: Score) -> list[Score]:
    rows = score.truth and score.truth.rows
    return [
        s for s in facts.scores_of[score.model] if rows and s.truth and _same(s.truth.rows, rows)
    ]


def _is_during_training(score: Score) -> bool:
    fits = score.trainings()
    return any(
        fit.site.node is score.site.node
        or (fit.model.is_network and set(fit.site.loops[:-1]) & set(score.site.loops))
        for fit in fits
    )


def _may_reuse(other: Score, sweep: Sweep) -> bool:
    """A model that is trained afresh may get the threshold in a way that cannot be followed."""
    in_folds = other.rows and any(part.split.folds for part in other.rows.parts)
    return other.site.order > sweep.site.order and not in_folds


def _same(one: Rows, other: Rows) -> bool:
    return one.overlaps(other) and one.parts == other.parts and not _apart(one, other)


def _way_to(rows: Rows) -> list[object]:
    return [(part.split.site.address, part.held_out) for part in rows.parts]


def _include(whole: Rows, part: Rows) -> bool:
    """The table that these rows were picked from, or the same rows taken one by one."""
    only_blind = all(isinstance(event, Filter) and event.blind for event in whole.beyond(part))
    return whole.origin is part.origin and only_blind and bool(part.course)


def _apart(one: Rows, other: Rows) -> bool:
    """`y[first_mask]` and `y[second_mask]` may have no row in common."""
    return all(
        any(isinstance(e, Filter) and (e.by_positions or not e.blind) for e in a.beyond(b))
        for a, b in ((one, other), (other, one))
    )


def _trained_on(facts: Facts, rows: Rows, fits: list[Fit]) -> bool:
    return facts.trained_on(rows, [fit for fit in fits if not _apart(rows, fit.rows)])


def _is_held_out(facts: Facts, score: Score, sweep: Sweep, rows: Rows) -> bool:
    if score.rows and any(part.held_out and part.split.folds for part in score.rows.parts):
        return not sweep.meets_target  # its score there only confirms the target
    if rows.parts:
        return rows.parts[-1].held_out or (
            not facts.trained_on(rows) and any(p.held_out for p in rows.parts)
        )
    if score.model and score.model.is_assumed:
        return facts.part_name(score) == "test"  # with no model in sight, it may be any column
    # A function that is checked on its own may be given validation rows.
    seen = rows.origin.site is not None or score.site.root is None
    own = score.trainings()  # not a calibrator's
    return seen and not rows.origin.unseen and not _trained_on(facts, rows, own or facts.fits)


def _is_honest(facts: Facts, score: Score, rows: Rows, tuned: list[tuple[Score, Sweep]]) -> bool:
    """A score on other held-out rows, which did not pick a threshold of their own."""
    if score.kind == LOSS or score.selects or not score.truth:
        return False
    other = score.truth.rows
    nameless = [bool(one.origin.file and not one.origin.file.path) for one in (other, rows)]
    if nameless == [True, False]:
        return False  # whatever a user uploads
    if any(_include(one, rows) for one in (other, score.rows) if one):
        return False
    if score.prediction and score.prediction.trying and not other.related(rows):
        return False  # the same search, on another source that its labels may come from
    if other.parts and _way_to(other) == _way_to(rows):
        return False  # the same part, of another file that the table may be read from
    picked_there = any(sweep.truth and _same(sweep.truth.rows, other) for _, sweep in tuned)
    if not score.prediction and not other.parts:
        return False  # neither its model nor its labels were followed
    fits = score.prediction.trainings() if score.prediction else facts.fits
    trained = _trained_on(facts, other, fits)
    return not (_same(other, rows) or picked_there or trained)
