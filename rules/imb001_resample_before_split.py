"""Rows are rebalanced before they are split into a training part and a held-out part.

## What it finds

The output of an imbalanced-learn sampler, or rows rebalanced by hand with `resample`, `sample`,
indices or repetition, reaches a train/test or train/validation split. A slice counts as a split,
also where each class is cut on its own. Files count too: those that a loop over the classes draws
to one size, or copies at random, in memory or into a folder that is then split. A plain cap on each
class's files may only save memory, and counts only where the code calls it balancing. Deleting
what each class's folder has beyond a quota counts.
A split whose other side goes to `_` counts only if the side that is kept is scored.
A sampler that only cleans, such as `TomekLinks`, gives a warning instead of an error.

## Why it matters

Oversampling puts copies or blends of one row on both sides, so the model is tested on what it has
memorised. Undersampling leaks nothing, but leaves a test set where the rare class is not rare.

A forest reported an F1 of 0.99 after SMOTE, and scored 0.70 on fresh rows. With random oversampling
the two figures were 1.00 and 0.64, and with undersampling 0.88 and 0.42.

## Bad

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X, y = SMOTE(random_state=0).fit_resample(X, y)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## Good

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train, y_train = SMOTE(random_state=0).fit_resample(X_train, y_train)

model = LogisticRegression().fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## When to ignore it

When the code demonstrates the leak on purpose. Also when you undersample only to make a huge table
manageable and report nothing but ROC AUC, which does not depend on the class shares.
"""

from collections.abc import Iterator

from imblint.facts.events import ROC_AUC
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.facts.rows import Split

SEVERITY = "error"

_HARMS = {
    "over": "copies of held-out rows are trained on",
    "under": "the held-out part no longer has the true class shares",
    "clean": "the hardest rows are missing from the held-out part",
}


def check(facts: Facts) -> Iterator[Mistake]:
    for rebalance, split in facts.leak_causes(folds=False):
        harm = _HARMS.get(rebalance.kind, "the held-out part is rebalanced too")
        if "SMOTE" in (rebalance.name or "") or rebalance.name == "ADASYN":
            harm = f"synthetic {harm}"
        rows = rebalance.site.result("the data")
        score = facts.first_score_after(split)
        if score and score.kind == ROC_AUC and rebalance.kind == "under":
            score = None  # it does not depend on the class shares
        yield Mistake(
            rebalance.site,
            f"{rows} is {rebalance.verb} before it is split, so {harm}",
            f"split first, then resample only {_training_part(facts, split)}",
            [
                (rebalance.site, f"{rebalance.verb} here"),
                (split.site, "split here"),
                (facts.use_elsewhere(split) if not score else None, "its parts are used here"),
                (score.site if score else None, "this score is inflated"),
            ],
            subject=(rebalance, split),
            wrong_call=facts.wrong_rebalancing_call(rebalance, facts.leaks(folds=False)),
            causes=facts.chain(rebalance, split),
            severity="warning" if rebalance.kind == "clean" else None,
        )


def _training_part(facts: Facts, split: Split) -> str:
    """`X_train, X_test, y_train, y_test = ...` gives every other name, if those are trained on."""
    site = split.site
    names = [site.quote(name, "") for name in site.assigned()]
    in_pairs = split.kind == "split" and split.library and len(names) == 2 * len(split.inputs)
    reversed_roles = facts.fits_after[split.held_out] and not facts.fits_after[split.training]
    if in_pairs and names and all(names) and not reversed_roles:
        *others, last = names[::2]
        return f"{', '.join(others)} and {last}" if others else last
    return "the training part"
