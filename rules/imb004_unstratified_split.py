"""Classification data is split without regard to its labels.

## What it finds

`train_test_split` without `stratify`, `KFold`, `RepeatedKFold`, `ShuffleSplit`, `xgb.cv` with its
defaults, or torch's `random_split`, applied to a classification target. It is a note when the
class balance is unknown, or when even the rarest class has 5,000 rows or more. A script that only
prepares the parts shows its target by counting the classes.

Splits that are ordered, grouped or made class by class are left alone. A split of one list of ids
is grouped, as its values or a name such as `subjects` show. Also left alone are regression,
multi-label and balanced targets, labels for each pixel or token, and a plain split that stands in
for a stratified one where a test of the data, such as for a class with one row, rules that out. So
are sources that are split one by one and then joined, unless each brings its own labels, and a
subsample whose rest is dropped as `_`. An integer `cv` already stratifies for a classifier.

## Why it matters

Chance decides how many rare rows each part gets, and every rare-class metric swings with that
number. With 10 positives in 1,000 rows, a 20% test part has none at all 11% of the time. With 200
positives in 4,000 rows it gets between 29 and 51 in 95% of splits. With 5,000 in 100,000 the range
is 946 to 1,054, which no longer matters much.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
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

model = LogisticRegression().fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
```

## When to ignore it

When you must reproduce a published split row for row, or when a class has a single member, for
which `stratify=` raises an error. For rows in time order, pass `shuffle=False` or use
`TimeSeriesSplit`: imblint takes both as deliberate.
"""

from collections.abc import Iterator

from imblint.core.findings import IfSkewed
from imblint.facts.events import LOSS, by_event
from imblint.facts.mistake import SETTLE_BALANCE, Mistake, evidence
from imblint.facts.questions import Facts
from imblint.facts.rows import ClassPick, Event, Labels, Rebalance, Split
from imblint.flow.conditions import compatible, is_fallback
from imblint.libraries import named
from imblint.syntax.nodes import dotted

from .advice import code, stratify

SEVERITY = "warning"

_ENOUGH_ROWS = 5000
"""With this many in the rarest class, chance moves its share of a part by a few percent."""
_HARM = "chance decides how much of it each part gets"
_Uses = dict[Event, list[Labels]]


def check(facts: Facts) -> Iterator[Mistake]:
    scored = by_event(
        (score.truth.rows, score.truth)
        for score in facts.scores
        if score.truth and (score.kind != LOSS or (score.model and score.model.classifies))
        if not (score.model and score.model.classifies is False)
    )
    remedied = by_event(
        [(r.before, r.labels) for r in facts.rebalances if r.labels]
        + [(w.counted.rows, w.counted) for w in facts.weightings if w.counted]
    )
    for split in facts.splits:
        site = split.unstratified
        target = _class_target(facts, split, scored, remedied) if site else None
        if site is None or target is None or is_fallback(site.when):
            continue
        if _is_of_one_class(split, target) or split.last_resort:
            continue
        if _is_subsample(split) or _is_of_one_source(facts, split):
            continue
        balance = facts.balance_of(target)
        if balance.state == "balanced":
            continue
        name = split.splitter or split.name
        advice = stratify(split, _labels_argument(facts, split, target))
        before, after = f"`{name}` ignores the labels, and ", f", so {_HARM}"
        message, if_skewed = before + balance.describe() + after, None
        if balance.state == "unknown":
            if known := facts.name_of(target):
                if_skewed = IfSkewed(known, before, after, advice, enough_rows=_ENOUGH_ROWS)
            message = f"`{name}` ignores the labels, so if one class is rare, {_HARM}"
            advice += f"; {SETTLE_BALANCE}"
        plenty = (balance.least_rare_rows or 0) >= _ENOUGH_ROWS
        yield Mistake(
            site,
            message,
            advice,
            [
                *evidence(balance),
                (site, "not stratified"),
                (split.site if split.site is not site else None, "the folds are made here"),
                (facts.use_elsewhere(split), "its parts are used here"),
            ],
            subject=split,
            if_skewed=if_skewed,
            severity="note" if plenty or balance.state == "unknown" else None,
            causes=_rebalances_before(facts, split),
        )


def _rebalances_before(facts: Facts, split: Split) -> list[Rebalance]:
    """In any branch: `if skewed: X, y = smote(X, y)` and the split after it are one mistake."""
    return [
        rebalance
        for twin in facts.twins(split)
        if twin is split or not compatible(twin.site.when, split.site.when)
        for rows in twin.inputs
        for rebalance in rows.events(Rebalance)
    ]


def _is_of_one_class(split: Split, target: Labels) -> bool:
    """A split that is made class by class keeps the shares."""
    return any(
        pick.is_class
        and not pick.label.startswith("not ")
        and pick.labels.column.name == target.column.name
        for rows in split.inputs
        for pick in rows.events(ClassPick)
    )


def _is_subsample(split: Split) -> bool:
    """`few, _ = random_split(...)` sets nothing aside."""
    names = [dotted(node) for node in split.site.assigned()]
    return set(names[1:]) == {"_"}


def _is_of_one_source(facts: Facts, split: Split) -> bool:
    """A loop reads a source without labels, such as a class's folder, and gathers its parts."""
    loops, fits = split.site.loops, facts.fits_after[split.training]
    if not (loops and split.arrays and fits) or any(loops[-1] in fit.site.loops for fit in fits):
        return False
    read, labels = split.arrays[0].rows.origin.lead, split.labels and split.labels.rows.origin
    are_made_up = labels and labels.unseen and not labels.lead  # `[label] * len(images)`
    return bool(are_made_up and read and loops[-1] in read.site.loops)


def _labels_argument(facts: Facts, split: Split, target: Labels) -> str:
    """The array whose parts are the labels: by its column, or by the names of its parts."""
    site, name = split.site, target.column.name
    arrays = [code(site, node) for node in getattr(site.node, "args", ())]
    if len(arrays) != len(split.arrays):
        return ""  # `train_test_split(*arrays)`
    parts = [code(site, node) for node in site.assigned()]
    learned = {fit.site.written(1, "y", "") for fit in facts.fits_after[split.training]} - {""}
    for array, labels in zip(arrays, split.arrays, strict=True):
        if name is not None and labels.column.name == name:
            return array
    for array, training in zip(arrays, parts[::2], strict=False):
        if training in learned and len(arrays) > 1:
            return array
    features_then_labels = len(arrays) == 2 and not split.arrays[1].other_column(target)
    return arrays[1] if features_then_labels else ""


def _class_target(facts: Facts, split: Split, scored: _Uses, remedied: _Uses) -> Labels | None:
    """The labels of the split rows, if something shows that they are classes."""
    parts = split.training, split.held_out
    # What learns from the held-out folds learns from predictions, and has a target of its own.
    fits = [fit for part in parts[: 1 if split.folds else 2] for fit in facts.fits_after[part]]
    uses: list[Labels | None] = [fit.labels for fit in fits if fit.model.classifies]
    judged = [labels for part in parts for labels in scored[part]]
    uses += [one for one in judged if not split.folds or one.rows.parts[-1].split is split]
    if not fits or any(fit.model.classifies is not False for fit in fits):
        uses += [labels for part in parts for labels in remedied[part]]
        uses += [fit.labels for fit in fits if any(w.certain for w in fit.weightings)]
        uses += [r.labels for r in _rebalances_before(facts, split) if facts.evens_a_target(r)]
    if split.inputs and not (facts.fits or judged):
        uses += _counted_target(facts, split)
    found = next(filter(None, uses), None)
    if found is None or not found.may_be_classes:
        return None
    given = split.labels
    learned = {use.column.name for use in uses if use}
    several = given and given.column.name is None and len(learned - {None}) > 1
    if several or (given and not given.may_be_classes):
        return None
    return given if given and given.column.name == found.column.name is not None else found


def _counted_target(facts: Facts, split: Split) -> list[Labels]:
    """A script that only prepares the parts shows its target by counting the classes."""
    given = split.labels
    if given is None:
        counted = [one for one in facts.tallied if one.rows.origin is split.inputs[0].origin]
        in_training = {one.column.name for one in counted if split.training in one.rows.parts}
        compared = in_training & {o.column.name for o in counted if split.held_out in o.rows.parts}
        return [
            one
            for one in counted
            if isinstance(name := one.column.name, str)
            and (compared == {name} or named("models", "targets", name.lower()))
        ]
    is_apart = given.column.name is not None or given.rows.origin is not split.inputs[0].origin
    return [
        given
        for one in facts.tallied
        if is_apart and one.rows.origin is given.rows.origin and one.column == given.column
    ]
