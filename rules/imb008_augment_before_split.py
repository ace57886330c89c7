"""Augmented copies are added to the data before it is split.

## What it finds

Flipped, rotated, jittered or otherwise altered copies are joined to the original examples, and
the enlarged set is then split, by a library call or by Keras' `validation_split`. A folder counts
too, if the copies are written into it and it is then read as a data set, or its files are listed
and dealt out. Augmenting the training part after the split is fine, and so are transforms applied
as each batch is loaded.

## Why it matters

An example and its near twin land on opposite sides of the split, so the test rewards memory. The
rare class suffers most, since it usually gets the most copies. With three jittered copies of each
positive, a forest reported an F1 of 0.94, and scored 0.71 on fresh rows.

## Bad

```python
import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

rng = np.random.default_rng(0)
X, y = rng.random((400, 64)), np.array([0] * 360 + [1] * 40)
X = np.concatenate([X, X + rng.normal(0, 0.01, X.shape)])
y = np.concatenate([y, y])
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = KNeighborsClassifier(n_neighbors=1).fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## Good

```python
import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

rng = np.random.default_rng(0)
X, y = rng.random((400, 64)), np.array([0] * 360 + [1] * 40)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train = np.concatenate([X_train, X_train + rng.normal(0, 0.01, X_train.shape)])
y_train = np.concatenate([y_train, y_train])

model = KNeighborsClassifier(n_neighbors=1).fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## When to ignore it

When the split keeps each example with all of its copies in a way that imblint cannot see, for
instance through a list of source ids prepared elsewhere.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.facts.rows import Augment
from imblint.flow.conditions import compatible

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for split in (split for split in facts.splits if not split.by_group):
        for augment in (event for rows in split.inputs for event in rows.events(Augment)):
            if not split.complete or not compatible(augment.site.when, split.site.when):
                continue
            score = facts.first_score_after(split)
            yield Mistake(
                augment.site,
                "augmented copies are added before the data is split, so variants of held-out "
                "examples are trained on",
                "split first, then augment only the training part",
                [
                    (augment.site, "copies are added here"),
                    (split.site, "split here"),
                    (score.site if score else None, "this score is inflated"),
                ],
            )
