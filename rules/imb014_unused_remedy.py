"""A remedy for the imbalance is built but has no effect on training.

## What it finds

Rebalanced rows, class weights or a sampler that are built and then left out of all the training
that follows. Printing their counts or fitting a scaler on them does not count as using them;
returning them, saving them or plotting their features does. Where the training is weighted in
another way, computed weights are reported only if nothing reads their variable. A remedy that a
shared module builds is of use if any script of the project trains with it.

It also finds options that the library accepts and ignores, such as `XGBClassifier(class_weight=)`,
`scale_pos_weight` with a multi-class objective, and the `alpha` of Keras'
`BinaryFocalCrossentropy` without `apply_class_balancing=True`.

## Why it matters

The code and its printed counts say that the imbalance is handled, while the model trains as if
nothing had been done. A logistic regression's recall stayed at 0.46 where SMOTE would have given
0.85. F1 was better without it (0.56 against 0.49), so deleting the remedy can be the right repair
too.

## Bad

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_balanced, y_balanced = SMOTE(random_state=0).fit_resample(X_train, y_train)

model = LogisticRegression().fit(X_train, y_train)
print(recall_score(y_test, model.predict(X_test)))
```

## Good

```python
from imblearn.over_sampling import SMOTE
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
X_balanced, y_balanced = SMOTE(random_state=0).fit_resample(X_train, y_train)

model = LogisticRegression().fit(X_balanced, y_balanced)
print(recall_score(y_test, model.predict(X_test)))
```

## When to ignore it

When the remedy is built only to be looked at, as in a notebook that shows what each sampler does
to the class counts before it trains a baseline.
"""

from collections.abc import Iterator

from imblint.facts.events import ComputedWeights, Fit, Weighting
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.facts.remedy_use import in_use
from imblint.facts.rows import Rebalance, Remedy
from imblint.flow.conditions import compatible
from imblint.flow.site import Site
from imblint.syntax import nodes as n

from .advice import apply_weights, honoured_option

SEVERITY = "warning"

_SPARE = "remove it: the training already corrects for the imbalance in another way"


def check(facts: Facts) -> Iterator[Mistake]:
    for weighting in facts.weightings:
        if reason := weighting.ignored_because:
            yield Mistake(
                weighting.site,
                f"this weighting has no effect: {reason}",
                _instead(facts, weighting),
                [(weighting.site, "ignored")],
            )
    if not facts.complete:
        return
    # A helper's remedy is of use if any call of it is.
    used = {remedy.site.place for remedy in in_use(facts)}
    for remedy, what in _remedies(facts):
        if remedy.site.place not in used and (fit := _training_without(facts, remedy)):
            site, advice = remedy.site, _advice(remedy, fit)
            caller = site.caller(-1)
            if isinstance(remedy, ComputedWeights) and caller and caller.mentions("Sampler"):
                # The class is right, and its object never reaches a loader.
                site, what = caller, f"{caller.result('a sampler')} is built"
                advice = "give it to the training loader as `sampler=`, or remove it"
            elif isinstance(remedy, ComputedWeights) and (unread := _unread(facts, site)):
                site, what = unread, f"{unread.result('a table of class weights')} is computed"
            yield Mistake(
                site,
                f"{what}, but no training uses it",
                advice,
                [(site, "built here"), (fit.site, "trained without it here")],
                unless_used=site,
            )


def _corrects(fit: Fit) -> bool:
    """Putting a second remedy to work here would correct twice."""
    evened = any(rebalance.full for rebalance in fit.rebalances)
    return evened or any(weighting.takes_effect for weighting in fit.weightings)


def _instead(facts: Facts, ignored: Weighting) -> str:
    fits = facts.fits_with[ignored]
    if any(map(_corrects, fits)):
        return _SPARE
    return honoured_option(ignored, fits[0].model if fits else None)


def _advice(remedy: Remedy, fit: Fit) -> str:
    if _corrects(fit):
        return _SPARE
    if isinstance(remedy, ComputedWeights):
        return f"{apply_weights(fit)}; or remove it"
    if not isinstance(remedy, Rebalance):
        return "train with it, or remove it"
    if remedy.kind == "batches":
        return "draw the training batches with it, in place of shuffling, or remove it"
    made_from, trained = remedy.before.parts, fit.rows.parts
    if made_from and made_from != trained and made_from == trained[: len(made_from)]:
        inner = "each fold" if trained[-1].split.folds else "the later split"
        return f"its rows are split again: resample the training part of {inner}, or remove it"
    if made_from != trained:
        return "it is not made from the training part: resample only that part, or remove it"
    return "train on it, or remove it"


def _remedies(facts: Facts) -> Iterator[tuple[Remedy, str]]:
    for rebalance in facts.rebalances:
        site = rebalance.site
        if (
            any(part.held_out for part in rebalance.before.parts[-1:])
            and rebalance.kind == "batches"
        ):
            continue  # held-out rows are better off without it
        if rebalance.kind == "batches":
            yield rebalance, f"{site.result('a sampler')} is built"
        elif rebalance.kind == "under" and not (rebalance.name or rebalance.full):
            continue  # a quota by hand may as well build a test set at the natural shares
        elif not (rebalance.name or rebalance.full or _is_by_a_target(facts, rebalance)):
            continue  # `np.repeat(nodes_of_one_day, k)` builds edges
        elif not rebalance.inside_fit and facts.evens_a_target(rebalance):
            name = site.result("the data") if rebalance.name else "the data"
            yield rebalance, f"{name} is {rebalance.verb}"
    for weights in facts.computed_weights:
        name = weights.site.result("a table of class weights")
        yield weights, f"{name} is computed"
    for weighting in facts.weightings:
        if weighting.in_loss and weighting.certain:
            yield weighting, f"{weighting.site.result('a loss')} is class-weighted"


def _is_by_a_target(facts: Facts, rebalance: Rebalance) -> bool:
    name = rebalance.labels and rebalance.labels.column.name
    return any(fit.labels and fit.labels.column.name == name for fit in facts.fits)


def _training_without(facts: Facts, remedy: Remedy) -> Fit | None:
    """A training that follows, unless one that cannot be seen into may have the remedy."""
    site = remedy.site
    fits = [fit for fit in facts.fits if _follows(fit.site, site)]
    if not isinstance(remedy, Rebalance):
        # Computed weights are often printed, and then typed in or computed again.
        computed = isinstance(remedy, ComputedWeights)
        given = [weighting for fit in fits for weighting in fit.weightings]
        if computed and given and _unread(facts, site):
            computed = any(weighting.numbers for weighting in given)
            fits = [fit for fit in fits if fit.weightings]
        elsewhere = any(not w.certain or computed or _are_alike(w, remedy) for w in given)
        return fits[0] if fits and not elsewhere else None
    # Rows that were evened by hand are often positions, which are easily lost on the way.
    if any(fit.rows.origin.unseen and not (fit.rows.parts and remedy.name) for fit in fits):
        return None
    if remedy.kind == "batches" and any(fit.rebalances for fit in fits):
        return None  # this one is a spare, or belongs to another loader
    if remedy.kind != "batches":
        fits = [fit for fit in fits if fit.rows.related(remedy.before)]
    return fits[0] if fits else None


def _unread(facts: Facts, site: Site) -> Site | None:
    """Where weights, or a weight helper's result, get a name that the file never reads."""
    caller = site.caller(-1)
    # A method may keep the weights on its object, and a longer function may do more with them.
    helper = getattr(caller and caller.node, "func", None)
    is_helper = isinstance(helper, n.Name) and "weight" in (n.dotted(helper) or "").lower()
    for one in (site, caller) if caller and is_helper else (site,):
        match one.assigned():
            case [n.Name() as target] if one.statement.line.block.path == one.entry:
                is_alone = len(getattr(one.statement, "targets", ())) == 1
                if is_alone and target.id not in facts.names_read:
                    return one
    return None


def _are_alike(given: Weighting, spare: Remedy) -> bool:
    """One set of weights may go to two losses, of which one only evaluates."""
    return isinstance(spare, Weighting) and (
        (given.parameter, given.written_at, given.counted, given.numbers)
        == (spare.parameter, spare.written_at, spare.counted, spare.numbers)
    )


def _follows(later: Site, earlier: Site) -> bool:
    same_run = (later.entry, later.root) == (earlier.entry, earlier.root)
    return same_run and later.order > earlier.order and compatible(later.when, earlier.when)
