"""ROC AUC is the only metric beside accuracy for a very rare class.

## What it finds

A model that is judged by ROC AUC, alone or with accuracy, where counts show that the rare class
makes up less than 5% of the rows. Reporting precision, recall or average precision as well
settles it. Without counts the rule says nothing.

## Why it matters

ROC AUC measures false alarms as a share of the common class. When that class is huge, a small share
of it still outnumbers the true positives, so a model can look excellent while most of its alarms
are wrong. At 1% positives, a logistic regression's ROC AUC of 0.91 went with an average precision
of 0.45.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=4000, weights=[0.99], random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

scores = LogisticRegression().fit(X_train, y_train).predict_proba(X_test)[:, 1]
print(roc_auc_score(y_test, scores))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=4000, weights=[0.99], random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

scores = LogisticRegression().fit(X_train, y_train).predict_proba(X_test)[:, 1]
print(roc_auc_score(y_test, scores), average_precision_score(y_test, scores))
```

## When to ignore it

When ROC AUC is the prescribed metric, or when you compare data sets with different class shares
and need a figure that does not depend on them.
"""

from collections.abc import Iterator

from imblint.facts.events import ROC_AUC, SEES_RARE
from imblint.facts.mistake import Mistake, evidence
from imblint.facts.questions import Facts

from .advice import precision_metric

SEVERITY = "note"

_VERY_RARE = 0.05


def check(facts: Facts) -> Iterator[Mistake]:
    judged = set()
    for score in facts.scores:
        model = score.model
        if score.kind != ROC_AUC or model is None or model in judged or not facts.complete:
            continue
        judged.add(model)
        if model.may_be_scored_unseen or model.is_baseline or any(facts.peers(score, SEES_RARE)):
            continue
        balance = facts.balance_of(facts.target_of(score))
        if (balance.rare_share or 1) < _VERY_RARE:
            yield Mistake(
                score.site,
                f"only ROC AUC looks past accuracy, but {balance.describe()}, so it can "
                "be high while most alarms are false",
                precision_metric(score),
                [*evidence(balance), (score.site, "does not show precision")],
                subject=score,
                unless_scored=(SEES_RARE,),
            )
