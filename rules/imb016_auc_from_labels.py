"""A ranking metric gets hard class predictions instead of scores.

## What it finds

ROC AUC, average precision or their curves computed from class labels: the result of a
classifier's `predict`, a comparison with a threshold, rounding or `argmax`. A bare
`make_scorer(roc_auc_score)` passes labels too; write `scoring="roc_auc"` instead. Where the
model cannot be seen, a variable counts as labels if a metric that takes only labels got it first.

The `predict` of a Keras model or of a native XGBoost or LightGBM booster returns scores, and is
fine.

## Why it matters

These metrics measure how well a model orders the rows over all thresholds. Labels leave a curve
with one point on it, and the binary ROC AUC becomes balanced accuracy under another name. A
forest's ROC AUC of 0.95 was reported as 0.71, and its average precision of 0.75 as 0.43.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(average_precision_score(y_test, model.predict(X_test)))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(average_precision_score(y_test, model.predict_proba(X_test)[:, 1]))
```

## When to ignore it

When a competition scores hard labels this way, or when you draw one operating point on another
model's curve. If you want the number itself, `balanced_accuracy_score` gives it its proper name.
"""

from collections.abc import Iterator

from imblint.facts.events import Prediction
from imblint.facts.mistake import Mistake, wrong_call
from imblint.facts.questions import Facts
from imblint.flow.conditions import COMPOUND, is_fallback

from .advice import ranking_scores

SEVERITY = "warning"


def check(facts: Facts) -> Iterator[Mistake]:
    for score in facts.scores:
        prediction = score.prediction
        if not score.needs_scores or not prediction or not prediction.is_labels:
            continue
        model = prediction.model
        if model.is_baseline or is_fallback(score.site.when + prediction.site.when, after_try=True):
            continue
        source = "these are classes, not scores"
        if score.asked_by == "scorer":
            source = "this gives the scorer the classes from `predict`"
        here = facts.scores_at[score.site.place]
        right = [s.site for s in here if s.prediction and not s.prediction.is_labels]
        if any(_is_leftover(prediction, s.prediction) for s in here if s.prediction):
            continue
        passed_in = prediction.site.calls[: len(score.site.calls)] != score.site.calls
        yield Mistake(
            score.site,
            f"`{score.metric}` gets hard class predictions, so it sees one threshold instead of "
            "the ranking",
            ranking_scores(score, prediction, facts.balance_of(facts.target_of(score))),
            [
                (prediction.hardened or prediction.site, source),
                (score.site, "needs scores"),
            ],
            subject=score,
            causes=[score],
            wrong_call=wrong_call(score.site, right) if passed_in else None,
        )


def _is_leftover(labels: Prediction, other: Prediction) -> bool:
    """The `else` of `if metric == "ap" and task.is_binary()`, whose other way gives the scores.

    Which half of the test failed is not known, so nothing shows that this metric gets there. And
    a test with no default may ask for the class of an unseen model, whose `predict` gives scores.
    """
    parting = (test for test in labels.site.when if test.negated() in other.site.when)
    return not other.is_labels and any(
        (test.key is COMPOUND and not test.holds)
        or (test.by_default is None and labels.model.name is None and labels.method is not None)
        for test in parting
    )
