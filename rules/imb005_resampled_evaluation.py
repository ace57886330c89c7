"""Held-out data is rebalanced and then scored.

## What it finds

A test or validation part that goes through a sampler, is evened out by hand, or is read through a
loader with a class-weighted sampler, and is then used for a score. What a split set aside counts
as held out, whatever its variable is called.

A sampler inside an imbalanced-learn `Pipeline` is fine, since it acts only during `fit`. So are a
plain bootstrap, `SubsetRandomSampler` and `DistributedSampler`.

## Why it matters

The score then describes a world where the rare class is common. False alarms come from the common
class, so shrinking its share hides most of them. On a rebalanced test set precision and F1 were
both 0.82; at the real class shares they were 0.21 and 0.33. Recall only became noisier.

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

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for rebalance, score in facts.rebalanced_evaluations().items():
        parts = rebalance.before.parts
        call = facts.wrong_rebalancing_call(rebalance, facts.rebalanced_evaluations())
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
