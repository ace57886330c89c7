"""A metric gets the predictions as `y_true` and the labels as `y_pred`.

## What it finds

Predictions in the first place and labels in the second, in a metric that depends on the order:
precision, recall, F-beta, weighted F1, balanced accuracy, a classification report, ROC AUC or
average precision.

Accuracy, binary and macro F1, MCC and kappa give the same value either way and are left alone, as
is a bare confusion matrix. torchmetrics takes the predictions first, and is checked accordingly.

Where the metric stands in a helper that is itself right, the finding is on the call that swaps.

Where the flow does not show which is which, as with predictions that are read from a file, only
their names can tell. `recall_score(y_pred, y_true)` is then a note.

## Why it matters

The swap turns precision into recall and recall into precision. On even classes the two are often
close; on skewed ones they can be far apart. A weighted logistic regression's recall of 0.86 was
reported as 0.34, and its balanced accuracy of 0.88 as 0.66.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression(class_weight="balanced").fit(X_train, y_train)
print(recall_score(model.predict(X_test), y_test))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression(class_weight="balanced").fit(X_train, y_train)
print(recall_score(y_test, model.predict(X_test)))
```

## When to ignore it

When a model's output really is the reference, for instance when you audit noisy labels against a
model that you trust more.
"""

import re
from collections.abc import Iterator

from imblint.facts.events import Score
from imblint.facts.mistake import Mistake, wrong_call
from imblint.facts.questions import Facts
from imblint.flow.site import Site

from .advice import code

SEVERITY = "error"

_SAYS_PREDICTED = re.compile("pred|hat|prob|score|guess|output", re.IGNORECASE)
_SAYS_TRUE = re.compile("true|truth|actual|gold", re.IGNORECASE)
_MAY_BE_TRUE = re.compile(r"label|target|(?<![a-z])(y|gts?)(?![a-z])", re.IGNORECASE)
_SAYS_EITHER = _SAYS_PREDICTED, _SAYS_TRUE, _MAY_BE_TRUE


def check(facts: Facts) -> Iterator[Mistake]:
    for score in facts.scores:
        if score.order_unchecked and _names_are_swapped(score):
            yield _suspected(score)
        if not score.swapped or not score.prediction:
            continue
        site, predicted = score.site, score.prediction.site
        guess = site.quote(score.guess_node, "the predictions")
        truth = site.quote(score.truth_node, "the labels")
        advice = f"swap {guess} and {truth}"
        passed_in = predicted.calls[: len(site.calls)] != site.calls
        if call := passed_in and _wrong_call(facts, score):
            guess, truth = "the predictions", "the labels"
            advice = "swap the predictions and the labels in this call"
        yield Mistake(
            site,
            f"`{score.metric}` gets {guess} as the true labels and {truth} as the predictions, "
            "which changes its value",
            advice,
            [
                (predicted, "predicted here"),
                (site.caller(-1) if passed_in and not call else None, "passed in here"),
                (site, "they arrive swapped here" if call else "the arguments are swapped"),
            ],
            subject=score,
            causes=[score],
            wrong_call=call or None,
        )


def _names_are_swapped(score: Score) -> bool:
    truth, guess = (code(score.site, node) for node in (score.truth_node, score.guess_node))
    if not _SAYS_PREDICTED.search(truth) or _SAYS_TRUE.search(truth):
        return False
    says_true = _SAYS_TRUE.search(guess) or _MAY_BE_TRUE.search(guess)
    return bool(says_true) and not _SAYS_PREDICTED.search(guess)


def _suspected(score: Score) -> Mistake:
    truth, guess = (score.site.quote(node, "") for node in (score.truth_node, score.guess_node))
    return Mistake(
        score.site,
        f"`{score.metric}` gets {truth} as the true labels and {guess} as the predictions, "
        "which changes its value if they are what their names say",
        f"swap {truth} and {guess}",
        [(score.site, "by their names, the arguments are swapped")],
        severity="note",
    )


def _wrong_call(facts: Facts, score: Score) -> Site | None:
    """A helper is right if another call of it is, or if it says `recall_score(y_true, y_pred)`."""
    site = score.site
    right = [s.site for s in facts.scores_at[site.place] if not s.swapped]
    if call := wrong_call(site, right):
        return call
    guess, truth = code(site, score.guess_node), code(site, score.truth_node)
    says_so = _SAYS_PREDICTED.search(truth) and not _SAYS_PREDICTED.search(guess)
    if not says_so:
        return None
    same_way = (s.site for s in facts.scores_at[site.place] if s.site.calls[-1:] == site.calls[-1:])
    depth = min(map(_depth_of_swap, same_way), default=-1)
    return site.caller(depth if -depth <= len(site.calls) else -1)


def _depth_of_swap(site: Site) -> int:
    """Helpers may hand the pair on in order, from a call that names the predictions first."""
    for depth in range(-1, -len(site.calls) - 1, -1):
        names = (code(site, node) for node in getattr(site.calls[depth][0], "args", ()))
        said = (n for n in names if any(p.search(n) for p in _SAYS_EITHER))
        first = next(said, None)
        if first is None:
            break
        if _SAYS_PREDICTED.search(first) and not _SAYS_TRUE.search(first):
            return depth
    return -1
