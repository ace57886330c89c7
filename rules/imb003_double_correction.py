"""One training run corrects for the class imbalance twice.

## What it finds

A run that trains on fully rebalanced rows or batches and also applies class weights that are
constants or come from the original counts. The classic case is a `WeightedRandomSampler` with a
weighted loss. Two weightings that multiply, such as LightGBM's `class_weight` and `is_unbalance`,
count too, as do two that the library refuses together.

Weights computed from the rebalanced labels are fine, so `class_weight="balanced"` after SMOTE is
not reported. Nor are weights that finish a partial resampling, weights that raise an undersampled
class again, or remedies in exclusive branches. Remedies behind two flags combine only where the
defaults or a config file switch both on, and never behind two tests that cannot be decided. The
terms of a summed loss do not multiply, and a sampler counts only if its weights are seen to come
from the target's labels. A sampler evens only in part if its weights are softened, capped, blended
with equal ones, or written within a factor of two. A focal alpha of 0.25 is no second remedy, and
nor are row weights that go by another column than the target.

## Why it matters

Each remedy alone makes the classes count equally. Together they make the rare class the dominant
one, and the model raises alarms everywhere. A second correction cut F1 from 0.49 to 0.27 for a
logistic regression, which then flagged 36% of all rows, from 0.72 to 0.41 for a forest, and from
0.77 to 0.60 for a neural network.

## Bad

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_train, y_train = SMOTE(random_state=0).fit_resample(X_train, y_train)

model = LogisticRegression(class_weight={0: 1, 1: 19}).fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression(class_weight={0: 1, 1: 19}).fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## When to ignore it

When the weights state what each error really costs, on top of the class shares, and you have
checked the resulting number of false alarms on untouched held-out data.
"""

from collections.abc import Iterator

from imblint.facts.events import Fit, Weighting
from imblint.facts.mistake import Mistake
from imblint.facts.networks import only_tempers
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance
from imblint.flow.conditions import compatible

from .advice import weights_name

SEVERITY = "error"


def check(facts: Facts) -> Iterator[Mistake]:
    for fit in facts.fits:
        weightings = [weighting for weighting in fit.weightings if weighting.takes_effect]
        for position, weighting in enumerate(weightings):
            for rebalance in fit.rebalances:
                if (
                    _corrects_again(weighting, rebalance)
                    and not (fit.focal and only_tempers(weighting.numbers))
                    and facts.evens_a_target(rebalance)
                    and not facts.undoes(weighting, rebalance)
                    and compatible(rebalance.site.when, weighting.site.when)
                    and facts.together(facts.either_way(rebalance), weighting.site)
                    and facts.chosen_together(fit, rebalance, weighting)
                ):
                    yield _after_rebalancing(fit, rebalance, weighting)
            for earlier in weightings[:position]:
                if _stack(fit, earlier, weighting) and facts.together(earlier.site, weighting.site):
                    yield _stacked(fit, earlier, weighting)


def _corrects_again(weighting: Weighting, rebalance: Rebalance) -> bool:
    """Weights counted after a rebalancing make up only for the skew that is left."""
    if weighting.counted and rebalance.labels and weighting.counted.other_column(rebalance.labels):
        return False  # each head's target has its own remedy
    seen = weighting.counted.rows.events(Rebalance) if weighting.counted else []
    # By hand, the labels are rebalanced by a call of their own.
    counted_after = rebalance in seen or (seen and rebalance.name is None)
    counted_after = counted_after and not weighting.numbers  # constants, looked up by label
    return rebalance.full and not weighting.automatic and not counted_after


def _stack(fit: Fit, first: Weighting, second: Weighting) -> bool:
    if fit.borrowed or first.parameter == second.parameter:
        return False
    if _are_refused(fit, first, second):
        return True
    if first.raised and second.raised and first.raised != second.raised:
        return False  # a focal alpha of 0.25 takes back some of what the class weights give
    if first.automatic or second.automatic:
        return fit.stacks_automatic and not any(rebalance.full for rebalance in fit.rebalances)
    return True


def _are_refused(fit: Fit, first: Weighting, second: Weighting) -> bool:
    return first.parameter in fit.exclusive and second.parameter in fit.exclusive


def _after_rebalancing(fit: Fit, rebalance: Rebalance, weighting: Weighting) -> Mistake:
    evened = "batches" if rebalance.kind == "batches" else "rows"
    remedy = f"`{rebalance.name}`" if rebalance.name else "the resampling"
    weights = weights_name(weighting)
    # A sampler shuffles too, and a loader without one does not.
    then = " (and shuffle the batches instead)" if rebalance.kind == "batches" else ""
    return Mistake(
        weighting.site,
        f"{weights} weights the classes although {remedy} has already evened "
        f"the {evened}, so the imbalance is corrected twice",
        f"keep one remedy: drop {weights} or {remedy}{then}",
        [
            (rebalance.site, f"the {evened} are evened here"),
            (weighting.site, "weighted again here"),
            (fit.site, "this training gets both"),
        ],
        causes=[rebalance],
    )


def _stacked(fit: Fit, first: Weighting, second: Weighting) -> Mistake:
    one, other = weights_name(second), weights_name(first)
    harm = "multiply, so the imbalance is corrected twice"
    if _are_refused(fit, first, second):
        harm = "both correct the imbalance, and the library raises an error when it gets both"
    return Mistake(
        second.site,
        f"{one} and {other} {harm}",
        f"keep one of them: drop {one} or {other}",
        [
            (first.site, "weighted here"),
            (second.site, "weighted again here"),
            (fit.site, "this training gets both"),
        ],
    )
