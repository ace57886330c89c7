"""A classifier is judged by accuracy and by nothing that sees the rare class.

## What it finds

A model whose only scores are accuracy under some name: `accuracy_score`, `.score`, default
scoring, `metrics=["accuracy"]`, hits counted by hand, or a micro or support-weighted average.
Recall, precision, an F-score, balanced accuracy, MCC, an AUC, a confusion matrix or a report for
the same model settles it. A balanced target or test set, a regressor and a dummy baseline are left
alone.

It is a note when the class balance is unknown, and when a better metric is reported but a search,
a checkpoint or an early stop still selects on accuracy.

## Why it matters

Always answering with the common class already scores that class's share, so accuracy hardly moves
whether the rare class is found or not. A logistic regression with an accuracy of 0.97 beat the
constant answer's 0.95 by two points, and found only 46% of the positives.

Weighted averages hide as much: at 1% positives, the constant answer has a weighted F1 of 0.985.

Keras' `Recall()` and `Precision()` suit only a model with one sigmoid output. They raise an error
on sparse labels, and on a two-class softmax with one-hot labels both equal accuracy.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(accuracy_score(y_test, model.predict(X_test)))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(classification_report(y_test, model.predict(X_test)))
```

## When to ignore it

When every error costs the same, whichever class it falls on, and you compare the score with the
common class's share. If the classes are even and imblint cannot tell, do not suppress the note:
set `balance` or `targets` in `[tool.imblint]`.
"""

from collections.abc import Iterator

from imblint.core.findings import IfSkewed
from imblint.facts.balance import percent
from imblint.facts.events import ACCURACY, LOSS, ROC_AUC, SEES_RARE, Model, Score
from imblint.facts.mistake import SETTLE_BALANCE, Mistake, evidence
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance

from .advice import better_metric, better_selection

SEVERITY = "warning"

_SO = ", so a constant answer scores well"


def check(facts: Facts) -> Iterator[Mistake]:
    by_model: dict[Model, list[Score]] = {}
    for score in facts.scores:
        if score.kind == ACCURACY and score.model and not score.model.is_baseline:
            by_model.setdefault(score.model, []).append(score)
    for model, scores in by_model.items():
        # An unseen model in a function that nothing calls is a part of some other method.
        if model.classifies is False or (model.site is None and scores[0].site.root):
            continue
        if _is_a_layer(model):
            continue
        reported = [
            score
            for score in scores
            if not _is_progress(facts, score)
            and not _is_on_even_rows(facts, score)
            and not (score.truth and score.truth.rows.origin.is_classes is False)
        ]
        if not reported:
            continue
        seen = any(facts.peers(reported[0], SEES_RARE, ROC_AUC))
        seen = seen or (reported[0].of_a_trial and _is_followed_by_a_report(facts, reported[0]))
        if facts.complete and not seen and not model.may_be_scored_unseen:
            yield from _report(facts, reported[0], alone=True)
        elif selecting := next((score for score in scores if score.selects), None):
            yield from _report(facts, selecting, alone=False)


def _is_a_layer(model: Model) -> bool:
    """One head of a network, whose training and reports go by the whole."""
    is_bare = model.name is None and not model.fits and model.loaded_from is None
    return is_bare and model.library == "torch" and bool(model.site)


def _is_followed_by_a_report(facts: Facts, trial: Score) -> bool:
    """The best settings may go to a class of their own."""
    return any(
        score.kind in (SEES_RARE, ROC_AUC) and score.site.order > trial.site.order
        for score in facts.scores
    )


def _is_progress(facts: Facts, score: Score) -> bool:
    """A network's accuracy on its own training batches judges nothing."""
    model = score.model
    if not model or not model.is_network or not score.rows or not score.by_hand:
        return False
    if any(r.kind == "batches" and r.in_training_loop for r in score.rebalances):
        return True
    return any(
        fit.rows.course == score.rows.course
        for fit in model.fits
        if fit.rows.origin is score.rows.origin
    )


def _is_on_even_rows(facts: Facts, score: Score) -> bool:
    """Long-tailed benchmarks train on a skewed part and test on an even one."""
    trained = facts.target_of(score)
    if not score.truth or not trained or score.truth.rows.origin is trained.rows.origin:
        return False
    return facts.balance_of(score.truth).state == "balanced"


def _report(facts: Facts, score: Score, alone: bool) -> Iterator[Mistake]:
    target = facts.target_of(score)
    balance = facts.balance_of(target)
    if balance.state == "balanced" or (target and not target.may_be_classes):
        return
    if not alone and balance.state == "unknown":
        return
    what = "accuracy"
    if "accuracy" not in score.metric.lower() and not score.metric.startswith("acc"):
        what = f"`{score.metric}` averaged over rows, which follows accuracy"
    message = f"the model is judged only by {what}" if alone else f"the model is selected on {what}"
    advice = better_metric(score) if alone else better_selection(score)
    if_skewed = None
    if balance.state == "unknown":
        if target and (name := facts.name_of(target)):
            model = (score.model and score.model.name) or ""
            if_skewed = IfSkewed(name, f"{message}, but ", _SO, advice, model)
        message += ", which misleads if one class is rare"
        advice += f"; {SETTLE_BALANCE}"
    elif score.rebalances:
        message += f", but {balance.describe()}"
    elif balance.floor and balance.floor < 0.5:
        message += f", but {balance.describe()}, so missing it wholly costs next to nothing"
    elif balance.floor:
        message += (
            f", but {balance.describe()}, so a constant answer scores {percent(balance.floor)}"
        )
    else:
        message += f", but {balance.describe()}{_SO}"
    peers = [peer for peer in facts.scores_of[score.model] if peer.kind != LOSS]
    yield Mistake(
        score.site,
        message,
        advice,
        [
            *evidence(balance),
            (score.site, "the only kind of score" if alone else "selects on accuracy"),
        ],
        severity=None if alone and balance.state == "skewed" else "note",
        subject=score,
        if_skewed=if_skewed,
        unless_scored=(SEES_RARE, ROC_AUC) if alone else (),
        causes=[r for peer in peers for r in _rebalances(peer)],
    )


def _rebalances(score: Score) -> list[Rebalance]:
    """The labels keep their history where the features are read afresh, file by file."""
    return score.rebalances + (score.truth.rows.events(Rebalance) if score.truth else [])
