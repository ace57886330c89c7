"""A metric gets the predictions as `y_true` and the labels as `y_pred`.

## What it finds

Predictions in the first place and labels in the second, in a metric that depends on the order:
precision, recall, F-beta, weighted F1, balanced accuracy, a classification report, ROC AUC or
average precision.

Accuracy, binary and macro F1, MCC and kappa give the same value either way and are left alone, as
is a bare confusion matrix. torchmetrics takes the predictions first, and is checked accordingly.

## Why it matters

The swap turns precision into recall and recall into precision. On even classes the two are often
close; on skewed ones they can be far apart. A recall of 0.77 was reported as 0.21, and a balanced
accuracy of 0.80 as 0.60.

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

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for score in facts.scores:
        if score.swapped and score.prediction:
            guess = score.site.argument(0, "y_true", "the predictions")
            truth = score.site.argument(1, "y_pred", "the labels")
            passed_in = len(score.site.calls) > len(score.prediction.site.calls)
            yield Mistake(
                score.site,
                f"`{score.metric}` gets {guess} as the true labels and {truth} as the predictions, "
                "which changes its value",
                f"pass {truth} first and {guess} second",
                [
                    (score.prediction.site, "predicted here"),
                    (score.site.caller(-1) if passed_in else None, "passed in here"),
                    (score.site, "the arguments are swapped"),
                ],
                subject=score,
                causes=[score],
            )
