"""SMOTE or a relative interpolates raw pixels or token ids.

## What it finds

SMOTE, ADASYN or one of their variants applied to padded token ids or to flattened images.
Embeddings, TF-IDF and other numeric features are fine, and so is random over- or undersampling,
which invents no values.

## Why it matters

SMOTE makes a new row between two existing ones. Halfway between word 12 and word 900 lies an
unrelated word, and halfway between two photographs lies a double exposure. On made-up texts in
which one word gives the class away, a bag-of-words model had an average precision of 0.71 after
SMOTE on the token ids, and 0.96 after plain duplication.

The evidence for pixels is weaker. On scikit-learn's small digit images SMOTE did no harm (0.88
either way), and photographs were not measured.

## Bad

```python
from imblearn.over_sampling import SMOTE
from keras.utils import pad_sequences

reviews = [[1 + row % 7, 2 + row % 11, 3 + row % 13][: 2 + row % 2] for row in range(200)]
y_train = [0] * 180 + [1] * 20
token_ids = pad_sequences(reviews, maxlen=4)

token_ids, y_train = SMOTE(random_state=0).fit_resample(token_ids, y_train)
print(token_ids[-3:])
```

## Good

```python
from imblearn.over_sampling import RandomOverSampler
from keras.utils import pad_sequences

reviews = [[1 + row % 7, 2 + row % 11, 3 + row % 13][: 2 + row % 2] for row in range(200)]
y_train = [0] * 180 + [1] * 20
token_ids = pad_sequences(reviews, maxlen=4)

token_ids, y_train = RandomOverSampler(random_state=0).fit_resample(token_ids, y_train)
print(token_ids[-3:])
```

## When to ignore it

When the images are small and aligned, so that a blend of two is still a plausible example, and
SMOTE beats duplication or class weights on untouched held-out data.
"""

from collections.abc import Iterator

from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts

SEVERITY = "warning"

_HARMS = {
    "pixels": ("a blend of two images is no image of the class", "augment the rare class's images"),
    "token ids": ("an id between two words is an unrelated word", "use `RandomOverSampler`"),
}


def check(facts: Facts) -> Iterator[Mistake]:
    for rebalance in facts.rebalances:
        if rebalance.interpolates:
            harm, advice = _HARMS[rebalance.interpolates]
            yield Mistake(
                rebalance.site,
                f"`{rebalance.name}` interpolates raw {rebalance.interpolates}, but {harm}",
                f"{advice}, weight the classes, or interpolate embeddings instead",
                [(rebalance.site, f"{rebalance.interpolates} are interpolated here")],
            )
