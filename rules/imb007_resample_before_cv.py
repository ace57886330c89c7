"""Rows are rebalanced before cross-validation instead of inside each fold.

## What it finds

Rebalanced rows that reach `cross_val_score` or its relatives, `learning_curve`, a search, a `*CV`
estimator, a fold loop, `xgb.cv` or `lgb.cv`. Keras' `validation_split` and a reported
`oob_score_` hold rows out too, and count as well.

Rebalancing each fold's training rows is fine, by hand or in an imbalanced-learn `Pipeline` that is
cross-validated as a whole. A pipeline does not help where its last step holds rows out itself. The
inner folds of stacking and of built-in early stopping are not reported.

## Why it matters

Each validation fold has the wrong class shares and, after oversampling, near copies of training
rows. Scores rise, and a search favours the settings that memorise best. Three folds after SMOTE
reported an F1 of 0.99 for a forest that scored 0.72 on fresh rows; with the sampler in a pipeline
they reported 0.69.

Keras validates on the last rows, which is where samplers append their output: after SMOTE, every
row that `validation_split=0.2` held out was a synthetic positive.

## Bad

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X, y = SMOTE(random_state=0).fit_resample(X, y)

print(cross_val_score(LogisticRegression(), X, y, cv=5, scoring="f1").mean())
```

## Good

```python
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
model = make_pipeline(SMOTE(random_state=0), LogisticRegression())

print(cross_val_score(model, X, y, cv=5, scoring="f1").mean())
```

## When to ignore it

When the fold scores are neither reported nor used to choose anything, as in a smoke test, or when
the code demonstrates the leak on purpose.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

from .advice import resample_in_folds

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for rebalance, split in facts.leak_causes(folds=True):
        name = split.name if " " in split.name else f"`{split.name}`"
        harm = "the validation rows no longer have the true class shares"
        if rebalance.kind == "over":
            harm = "copies of the validation rows are trained on"
        advice = resample_in_folds(split)
        if rebalance.inside_fit and split.kind == "search":
            advice = "put the pipeline inside the search, not the search inside the pipeline"
        yield Mistake(
            rebalance.site,
            f"{rebalance.site.result('the data')} is {rebalance.verb} before {name}, so {harm}",
            advice,
            [
                (rebalance.site, f"{rebalance.verb} here"),
                (split.site, "validated on those rows here"),
            ],
            subject=(rebalance, split),
            wrong_call=facts.wrong_rebalancing_call(rebalance, facts.leaks(folds=True)),
            causes=facts.chain(rebalance, split),
        )
