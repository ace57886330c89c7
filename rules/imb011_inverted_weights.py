"""Class weights favour the common class instead of the rare one.

## What it finds

Weights that grow with a class's frequency: positives divided by negatives as `scale_pos_weight`
or `pos_weight`, raw counts or shares as class or sampler weights, and literals that favour the
class known to be the largest.

Inverse frequencies, the effective number of samples and `1 - share` all point the right way. A
focal loss's customary alpha of 0.25 is not reported, nor are weights that raise an undersampled
class again. A formula that several models receive gives one finding.

## Why it matters

The remedy deepens the imbalance that it was meant to offset, and nothing raises an error. A
logistic regression's recall was 0.23 with inverted weights, 0.46 with no weights at all, and 0.86
with the right ones.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
negatives, positives = (y_train == 0).sum(), (y_train == 1).sum()

model = LogisticRegression(class_weight={0: 1, 1: positives / negatives})
model.fit(X_train, y_train)
print(recall_score(y_test, model.predict(X_test)))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
negatives, positives = (y_train == 0).sum(), (y_train == 1).sum()

model = LogisticRegression(class_weight={0: 1, 1: negatives / positives})
model.fit(X_train, y_train)
print(recall_score(y_test, model.predict(X_test)))
```

## When to ignore it

When a false alarm costs far more than a miss and you want a cautious model, or when the weights
restore the real class shares to a sample that was collected with too many positives.
"""

from collections.abc import Iterator

from imblint.facts.events import Fit, Weighting
from imblint.facts.mistake import Mistake, evidence
from imblint.facts.questions import Facts

from .advice import weights_name

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for weighting in facts.weightings:
        if weighting.searched or not facts.favours_common(weighting):
            continue
        fits = facts.fits_with[weighting]
        if any(map(facts.is_undone, fits)):
            continue
        target = (fits[-1].labels if fits else None) or weighting.counted
        are_literals = weighting.rising is None
        formula = None if are_literals else weighting.written_at
        label = "these weights grow with class frequency"
        yield Mistake(
            weighting.site,
            f"{weights_name(weighting)} gives the frequent class more weight, which makes the "
            "imbalance worse",
            _advice(weighting, fits),
            [
                *(evidence(facts.balance_of(target)) if are_literals else []),
                (formula, label),
                (weighting.site, "applied here" if formula else label),
            ],
            subject=weighting,
            causes=[r for r in facts.rebalances if r.site.place == weighting.site.place],
            written_at=formula,
        )


def _advice(weighting: Weighting, fits: list[Fit]) -> str:
    if any(rebalance.full for fit in fits for rebalance in fit.rebalances):
        return "remove the weights: the classes are even already, so flipped ones correct twice"
    if "pos_weight" in weighting.parameter:
        return "divide the number of negatives by the number of positives"
    return "divide the total by each class's count, so that the rare one gets more"
