"""A metric takes the wrong class, or the wrong column of the probabilities, as positive.

## What it finds

- An error: ROC AUC, average precision or their curves get column 0 of `predict_proba` or of a
  softmax, or each row's largest probability, against the plain labels. `1 - p`, a `pos_label`,
  labels that select class 0 and the one column of a sigmoid are fine.
- A warning: [counts](../balance.md) show that a model's only precision, recall or F-score is that
  of the common class. These metrics score label 1 unless `pos_label` names another.

## Why it matters

Column 0 ranks the rows backwards, so a forest's ROC AUC of 0.95 showed as 0.05. The largest
probability is high for confident answers of either class, and ranks neither. And the common class
is easy: an F1 of 0.57 showed as 0.98 with it as the positive one.

## Bad

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(average_precision_score(y_test, model.predict_proba(X_test)[:, 0]))
```

## Good

```python
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

X, y = make_classification(n_samples=2000, weights=[0.95], class_sep=0.5, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)

model = LogisticRegression().fit(X_train, y_train)
print(average_precision_score(y_test, model.predict_proba(X_test)[:, 1]))
```

## When to ignore it

When the common class is the one that matters to you, or a competition prescribes its F1.
"""

from collections.abc import Iterator

from imblint.facts.balance import percent
from imblint.facts.events import ROC_AUC, SEES_RARE, Score, TakenColumn
from imblint.facts.mistake import Mistake, evidence, wrong_call
from imblint.facts.questions import Facts

SEVERITY = "error"

_GIVEN = {
    "first": "the probability of class 0",
    "largest": "each row's largest probability, whichever class has it",
}


def check(facts: Facts) -> Iterator[Mistake]:
    yield from _wrong_columns(facts)
    yield from _common_classes(facts)


def _wrong_columns(facts: Facts) -> Iterator[Mistake]:
    for score in facts.scores:
        if (column := _taken(score)) and _is_wrong(facts, score, column):
            here = facts.scores_at[score.site.place]
            right = [s.site for s in here if not _taken(s)]
            passed_in = column.site.calls[: len(score.site.calls)] != score.site.calls
            yield Mistake(
                score.site,
                f"`{score.metric}` ranks class 1 by {_GIVEN[column.which]}",
                "pass the positive class's column of the probabilities, `[:, 1]`",
                [(column.site, _GIVEN[column.which]), (score.site, "takes class 1 as positive")],
                subject=score,
                wrong_call=wrong_call(score.site, right) if passed_in else None,
                written_at=column.site,
            )


def _taken(score: Score) -> TakenColumn | None:
    column = score.prediction.column if score.prediction else None
    return column if column and column.which in _GIVEN else None


def _is_wrong(facts: Facts, score: Score, column: TakenColumn) -> bool:
    guess, truth = score.prediction, score.truth
    if not (guess and truth and score.ranks_plain_labels):
        return False
    if guess.level != "probability" or guess.complement:
        return False
    if not set(column.site.when) <= set(guess.site.when):
        return False  # as in `p[:, 0] if p.shape[1] == 1 else p[:, 1]`
    learned = next((fit.labels for fit in guess.trainings() if fit.labels), None)
    if learned and (learned.other_column(truth) or not learned.may_be_classes):
        return False
    if learned and not guess.model.is_network:
        codings = {(bool(one.column.coding), one.column.relabelled) for one in (learned, truth)}
        if len(codings) > 1:
            return False
    elif truth.column.coding:
        return False
    if column.which == "first":
        if truth.column.relabelled and score.kind != ROC_AUC:
            return False  # of the labels 1 and 2, average precision takes the first as positive
        balance = facts.balance_of(truth)
        return not (balance.counts and balance.labels_hold and "2" in balance.counts.labels)
    # The largest probability is a fair score against other labels, such as "is it new?".
    classified = (
        other.truth
        for other in facts.scores_of[guess.model]
        if other.prediction and other.prediction.is_labels
    )
    return any(
        one and one.rows.origin is truth.rows.origin and one.column == truth.column
        for one in (learned, *classified)
    )


def _common_classes(facts: Facts) -> Iterator[Mistake]:
    judged = set()
    for score in facts.scores:
        model = score.model
        if not (model and score.positive) or score.needs_scores or model in judged:
            continue
        judged.add(model)
        if model.is_baseline or model.may_be_scored_unseen or not facts.complete:
            continue
        others = (s for s in facts.peers(score, SEES_RARE) if s.positive != score.positive)
        if score.rebalances or score.weighted or any(others):
            continue
        balance = facts.balance_of(score.truth)
        if balance.state != "skewed" or balance.majority != score.positive:
            continue
        if balance.counts and balance.floor and len(balance.counts.labels) == 2:
            asked = score.asked_by == "scoring"
            yield Mistake(
                score.site,
                f"`{score.metric}` scores the class that is {percent(balance.floor)} of the rows, "
                "and nothing scores the rare one",
                'score both classes, as `"f1_macro"` does'
                if asked
                else "pass the rare class's label as `pos_label`",
                [*evidence(balance), (score.site, "takes the common class as positive")],
                subject=score,
                severity="warning",
                unless_scored=(SEES_RARE,),
            )
