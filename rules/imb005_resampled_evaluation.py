"""Held-out data is rebalanced and then scored.

## What it finds

A test or validation part that goes through a sampler, is evened out by hand, or is read through a
loader with a class-weighted sampler, and is then used for a score. What a split set aside counts
as held out, whatever its variable is called. A class-balancing `sample_weight` in precision, an
F-score or average precision does the same harm. So does scoring a model on nothing but the
rebalanced rows that it was trained on.

A sampler inside an imbalanced-learn `Pipeline` is fine, since it acts only during `fit`. So are a
plain bootstrap, `SubsetRandomSampler`, `DistributedSampler`, and a subsample that `sample_weight`
brings back to the true class shares.

## Why it matters

The score then describes a world where the rare class is common. False alarms come from the common
class, so shrinking its share hides most of them. On an undersampled test set, a weighted logistic
regression had a precision of 0.89 and an F1 of 0.87; at the real class shares they were 0.34 and
0.47. Recall was 0.86 on both.

## Bad

```python
from imblearn.under_sampling import RandomUnderSampler
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train, y_train = RandomUnderSampler(random_state=0).fit_resample(X_train, y_train)
X_test, y_test = RandomUnderSampler(random_state=0).fit_resample(X_test, y_test)

model = LogisticRegression().fit(X_train, y_train)
print(precision_score(y_test, model.predict(X_test)))
```

## Good

```python
from imblearn.under_sampling import RandomUnderSampler
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train, y_train = RandomUnderSampler(random_state=0).fit_resample(X_train, y_train)

model = LogisticRegression().fit(X_train, y_train)
print(precision_score(y_test, model.predict(X_test)))
```

## When to ignore it

When you resample the held-out rows to match the class shares that the model will meet in use, or a
benchmark prescribes an even test set. To weigh the classes equally in a score, keep the rows as
they are and report balanced accuracy.
"""

from collections.abc import Iterator
from itertools import chain

from imblint.facts.events import LOSS, Score
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance, Rows
from imblint.facts.summary import AFTER_LOADING

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    yield from _rebalanced_rows(facts)
    yield from _balancing_weights(facts)
    if facts.complete:
        yield from _training_rows_only(facts)


def _balancing_weights(facts: Facts) -> Iterator[Mistake]:
    for score in facts.scores:
        if score.weighted != "to even classes" or not score.prediction or not score.truth:
            continue
        trained = facts.trained_on(score.truth.rows, score.prediction.trainings())
        if not trained and facts.balance_of(score.truth).state != "balanced":
            yield Mistake(
                score.site,
                f"`sample_weight` evens the classes, so `{score.metric}` is computed at class "
                "shares that real data does not have",
                "leave `sample_weight` out of the score; weight only the training",
                [(score.site, "scored with class-balancing weights here")],
                subject=score,
            )


def _training_rows_only(facts: Facts) -> Iterator[Mistake]:
    for rebalance in facts.rebalances:
        split_later = any(rebalance in facts.leaks(folds) for folds in (False, True))
        if split_later or rebalance.inside_fit or rebalance.kind not in ("over", "under"):
            continue
        # One model that is also scored elsewhere shows that these are only training scores.
        models = {fit.model for fit in facts.fits_after[rebalance]}
        own = [s for s in facts.scores if s.model in models]
        score = next((s for s in own if s.kind != LOSS), None)
        if not score or any(model.may_be_scored_unseen or model.is_network for model in models):
            continue
        if not all(rebalance in s.rebalances for s in chain(own, facts.peers(score))):
            continue
        if any(_may_be_apart(s.rows, fit.rows) for s in own for fit in facts.fits_after[rebalance]):
            continue
        if not any(s.weighted for s in own) and facts.evens_a_target(rebalance):
            yield Mistake(
                rebalance.site,
                f"the model is scored only on the {rebalance.verb} rows that it was trained on, "
                "at class shares that real data does not have",
                "score it on held-out rows that are not resampled",
                [(rebalance.site, f"{rebalance.verb} here"), (score.site, "scored here")],
                subject=score,
                causes=[rebalance],
                unless_scored=(AFTER_LOADING,),
            )


def _may_be_apart(scored: Rows | None, trained: Rows) -> bool:
    """Each lost rows that the other kept, as in a split that was not understood."""
    return bool(scored and scored.beyond(trained) and trained.beyond(scored))


def _is_by_another_column(rebalance: Rebalance, score: Score) -> bool:
    """So many rows of each customer even no classes, where neither model nor score has that key."""
    key = rebalance.labels
    if rebalance.name or not key or not score.truth:
        return False
    fits = score.trainings()
    targets = [score.truth, *(fit.labels for fit in fits if fit.labels)]
    return all(map(key.other_column, targets))


def _rebalanced_rows(facts: Facts) -> Iterator[Mistake]:
    for rebalance, score in facts.rebalanced_evaluations().items():
        if score and _is_by_another_column(rebalance, score):
            continue
        parts = rebalance.before.parts
        call = facts.wrong_rebalancing_call(
            rebalance, facts.rebalanced_evaluations(), any_entry=True
        )
        if rebalance.kind == "batches":
            message = f"`{rebalance.name}` rebalances a loader of held-out data"
            advice = "give the sampler to the training loader only"
        else:
            rows = rebalance.site.argument(0, "X", "") if rebalance.name and not call else ""
            message = f"held-out data {rows}".strip() + f" is {rebalance.verb}"
            advice = f"score {rows or 'the held-out rows'} untouched; resample only for training"
        yield Mistake(
            rebalance.site,
            f"{message}, so it is scored at class shares that real data does not have",
            advice,
            [
                (parts[-1].split.site if parts else None, "held out here"),
                (rebalance.site, f"{rebalance.verb} here"),
                (
                    next((s.loader for s in facts.samplers if s.rebalance is rebalance), None),
                    "its loader",
                ),
                (score.site if score else None, "scored here"),
            ],
            subject=(rebalance, score),
            causes=[rebalance],
            wrong_call=call,
        )
