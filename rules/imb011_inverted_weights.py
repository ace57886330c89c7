"""Class weights favour the common class instead of the rare one.

## What it finds

Weights that grow with a class's frequency: positives divided by negatives as `scale_pos_weight`
or `pos_weight`, raw counts or shares as class or sampler weights, and literals that favour the
class known to be the largest.

Inverse frequencies, the effective number of samples and `1 - share` all point the right way. A
focal loss's customary alpha of 0.25 is not reported.

## Why it matters

The remedy deepens the imbalance that it was meant to offset, and nothing raises an error. Recall
was 0.05 with inverted weights, 0.26 with no weights at all, and 0.79 with the right ones.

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

from imblint.facts.events import Weighting
from imblint.facts.mistake import Mistake, evidence
from imblint.facts.questions import Facts
from imblint.facts.rows import Labels

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    targets = {w: fit.labels for fit in facts.fits for w in fit.weightings}
    for weighting in facts.weightings:
        target = targets.get(weighting) or weighting.counted
        if weighting.searched or not _is_inverted(facts, weighting, target):
            continue
        advice = (
            "flip the weights: divide the total by each class's count, so the rare one gets more"
        )
        if "pos_weight" in weighting.parameter:
            advice = "flip the ratio: divide the number of negatives by the number of positives"
        steps = evidence(facts.balance_of(target)) if weighting.rising is None else []
        yield Mistake(
            weighting.site,
            f"`{weighting.parameter}` gives the frequent class more weight, which makes the "
            "imbalance worse",
            advice,
            [*steps, (weighting.site, "the weights grow with class frequency")],
            subject=weighting,
            causes=[r for r in facts.rebalances if r.site.node is weighting.site.node],
        )


def _is_inverted(facts: Facts, weighting: Weighting, target: Labels | None) -> bool:
    if weighting.rising is not None:
        return weighting.rising and not (
            weighting.assumes_rare_positive and facts.balance_of(target).majority == "1"
        )
    if not weighting.numbers or weighting.parameter == "alpha":
        return False
    if any(r.full for fit in facts.fits if weighting in fit.weightings for r in fit.rebalances):
        return False  # no class is frequent any more
    balance = facts.balance_of(target)
    if balance.state != "skewed" or balance.majority not in weighting.numbers:
        return False
    others = [weight for label, weight in weighting.numbers.items() if label != balance.majority]
    return weighting.numbers[balance.majority] > max(others)
