"""A weighted or rebalanced model's probabilities are taken at face value.

## What it finds

A model trained with class weights, rebalanced rows or a focal loss, whose output goes into a Brier
score, a log loss, a calibration curve or error, an expected cost or a threshold derived from costs,
or is shown or served as a risk. The model may be saved by one file and loaded by another. Of
several programs that write that file, one with a remedy is enough, unless another calibrates. Where
the paths cannot be compared, the network's class and the words in the file's name pick the
likeliest saved models. If separate calls save those, all must have had a remedy. A network of
another class, or a file with a name of its own, is taken for another model.

Shown means on a page, in a window, in a caption or in a script's printed result. A log line counts
only outside a service, and only if it gives a percentage that it calls a risk or a confidence. A
line that inspects an array, such as its range or the output for random input, does not count.

Scores that only rank rows or meet a tuned or fixed threshold are fine. So are probabilities that
were calibrated on untouched rows or corrected by the ratio of the priors, in the odds, the logits
or the intercept. A temperature mends a focal loss, but cannot undo weights or rebalancing. A raw
answer may stand beside a calibrated one, or in for a calibrator that could not be loaded or that is
on by default.

## Why it matters

The model learns the class shares that it was shown. Where the true rate was 0.05, the mean risk was
0.19 from a weighted logistic regression and 0.27 from an undersampled forest. With a miss costing
ten false alarms, the threshold derived from those costs gave the regression a cost of 0.37 a row,
and 0.17 once it was calibrated. The mean hardly moved for an oversampled forest (0.05) or weighted
LightGBM (0.04).

Calibration is the safer repair, but only on rows with the true class shares: a
`CalibratedClassifierCV` that is fitted on resampled rows mends nothing. For a network or a native
booster, fit a logistic regression to its log-odds on validation rows.

The formula `b*p / (b*p + (1 - p))`, where `b` is the true odds over the training odds, suits linear
and undersampled models: it brought the regression to 0.05 and the undersampled forest to 0.04. It
overcorrects an oversampled forest, here to 0.007.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression(class_weight="balanced").fit(X_train, y_train)
print(brier_score_loss(y_test, model.predict_proba(X_test)[:, 1]))
```

## Good

```python
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = CalibratedClassifierCV(LogisticRegression(class_weight="balanced"))
model.fit(X_train, y_train)
print(brier_score_loss(y_test, model.predict_proba(X_test)[:, 1]))
```

## When to ignore it

When a calibration curve on untouched rows shows that this model's probabilities hold, or when the
weights were chosen to reproduce the class shares that the model will meet in use.
"""

from collections.abc import Iterator

from imblint.facts.events import Fit, ProbabilityUse
from imblint.facts.mistake import Mistake
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance
from imblint.flow.conditions import changed_settings, compatible
from imblint.flow.site import Site

from .advice import calibrate

SEVERITY = "warning"

_FOCAL = "focal-loss"
_HARMS = {
    False: "they overstate the rare class",
    True: "they understate the rare class",
    None: "they do not match the true rates",
}
"""By whether the remedy favours the common class."""
_Shift = tuple[Site, str, bool | None]


def check(facts: Facts) -> Iterator[Mistake]:
    reported = set()
    shifts = [(use, _shift(facts, use)) for use in facts.probability_uses]
    shifts.sort(key=lambda pair: (pair[0].is_print, _unusual(pair[1], pair[0].site)))
    honest = facts.corrected_uses + [use for use, shift in shifts if shift is None]
    for use, shift in shifts:
        place = use.prediction.model, use.site.statement.line.block.path
        if shift is None or place in reported or _is_comparison(use, honest):
            continue
        if _is_a_stand_in(facts, use):
            continue
        reported.add(place)
        site, how, favours_common = shift
        yield Mistake(
            use.site,
            f"the probabilities of a {how} model are {use.purpose}, but {_HARMS[favours_common]}",
            calibrate(use.prediction.model),
            [
                (site, "the focal loss" if how == _FOCAL else f"the model is {how} here"),
                (use.prediction.site, "its probabilities are taken here"),
                (use.site, "used as probabilities here"),
            ],
            causes=use.rows.events(Rebalance) if use.is_metric else (),
        )


def _shift(facts: Facts, use: ProbabilityUse) -> _Shift | None:
    """The remedy that moved the model away from the true base rate. The usual run's comes first."""
    return min(_shifts(facts, use), key=_unusual, default=None)


def _unusual(shift: _Shift | None, *more: Site) -> int:
    return changed_settings(site.when for site in (shift[0], *more)) if shift else 0


def _shifts(facts: Facts, use: ProbabilityUse) -> Iterator[_Shift]:
    for fit in () if use.prediction.corrected else use.prediction.trainings():
        for shift in () if fit.corrected else _remedies(facts, fit, use):
            if shift[1] == _FOCAL and use.prediction.tempered:
                continue  # The focusing flattens the scores and favours no class.
            if use.prediction.model.reloaded or compatible(shift[0].when, use.site.when):
                yield shift


def _remedies(facts: Facts, fit: Fit, use: ProbabilityUse) -> Iterator[_Shift]:
    if facts.is_undone(fit):
        return
    for rebalance in fit.rebalances:
        if (
            rebalance.kind != "clean"
            and not rebalance.ineffective
            and facts.evens_a_target(rebalance)
        ):
            yield rebalance.site, "rebalanced", False
    for weighting in fit.weightings:
        if weighting.shifts_probabilities and not (
            use.rates_a_trial and weighting.searched_from_one
        ):
            yield weighting.site, "class-weighted", facts.favours_common(weighting)
    if fit.focal:
        yield fit.focal, _FOCAL, None


def _is_a_stand_in(facts: Facts, use: ProbabilityUse) -> bool:
    """The raw answer stands beside the calibrated one, or in for it where that is not to be had."""
    raw = use.prediction.site
    for site, given in () if use.is_metric else facts.calibrations:
        flags = [test.by_default for test in site.when if test.is_flag and test not in raw.when]
        if given.site is raw and False not in flags:
            return True
        if not compatible(site.when, raw.when) and all(flags):
            return True
    return False


def _is_comparison(use: ProbabilityUse, honest: list[ProbabilityUse]) -> bool:
    """Raw probabilities measured beside those of a calibrated or plain model."""
    return use.is_metric and any(
        (other.purpose, other.site.entry) == (use.purpose, use.site.entry)
        for other in honest
        if not other.prediction.model.is_baseline
        and (other.site.address != use.site.address or other.prediction.trainings())
        and not _is_set_aside(other, use)
    )


def _is_set_aside(other: ProbabilityUse, use: ProbabilityUse) -> bool:
    """The usual run has `use` in its place: by a flag's default, or past a guard on one weight."""
    mine, theirs = (one.prediction.model.site for one in (use, other))
    is_same_call = bool(mine and theirs and mine.place == theirs.place)
    deciding = [test for test in use.site.when if not compatible((test,), other.site.when)]
    if use.site.loops and any(isinstance(test.key, str) and not test.is_flag for test in deciding):
        return False  # a loop over named variants runs both
    return bool(deciding) and all(
        test.by_default or (is_same_call and not test.is_flag) for test in deciding
    )
