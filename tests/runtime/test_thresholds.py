import math

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics

import runtime_checks as rc


def sample(seed=0, rows=200, digits=1):
    """Rounded, so that many scores tie."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < 0.15).astype(int)
    return y, (rng.normal(size=rows) + 1.5 * y).round(digits)


def decisions(scores):
    return [scores >= threshold for threshold in (*np.unique(scores), math.inf)]


@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        (None, metrics.f1_score),
        ("accuracy", metrics.accuracy_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("jaccard", metrics.jaccard_score),
        ("matthews_corrcoef", metrics.matthews_corrcoef),
        ("f1_macro", lambda y, p: metrics.f1_score(y, p, average="macro")),
        (
            metrics.make_scorer(metrics.fbeta_score, beta=2),
            lambda y, p: metrics.fbeta_score(y, p, beta=2),
        ),
    ],
)
def test_no_other_threshold_scores_better(scoring, metric):
    y, scores = sample()
    threshold = rc.best_threshold(y, scores, scoring=scoring)
    assert metric(y, scores >= threshold) == max(metric(y, each) for each in decisions(scores))


def test_a_scorer_finds_the_same_threshold_among_many():
    y, scores = sample(rows=3000, digits=6)
    scorer = metrics.make_scorer(metrics.f1_score)
    assert rc.best_threshold(y, scores, scoring=scorer) == rc.best_threshold(y, scores)


@pytest.mark.parametrize("seed", range(5))
def test_costs_and_floors(seed):
    y, scores = sample(seed)

    def outcome(flagged):
        hits = y[flagged].sum()
        cost = flagged.sum() - hits + 7 * (y.sum() - hits)
        return cost, hits / max(flagged.sum(), 1), hits / y.sum()

    def chosen(**goal):
        return outcome(scores >= rc.best_threshold(y, scores, **goal))

    every = [outcome(flagged) for flagged in decisions(scores)]
    assert chosen(cost_fp=1, cost_fn=7)[0] == min(every)[0]
    assert chosen(min_precision=0.5)[:0:-1] == max((r, p) for _, p, r in every if p >= 0.5)
    assert chosen(min_recall=0.8)[1:] == max((p, r) for _, p, r in every if r >= 0.8)


def test_it_lies_halfway_between_two_scores_or_flags_nothing():
    assert rc.best_threshold([0, 0, 0, 1], [0.1, 0.1, 0.25, 0.75]) == 0.5
    assert rc.best_threshold([0, 1, 0], [0.1, 0.2, 0.3], cost_fp=9, cost_fn=1) == math.inf
    close = np.array([0.5, 0.5, np.nextafter(np.float32(0.5), np.float32(1))], dtype=np.float32)
    assert (close >= rc.best_threshold([0, 0, 1], close)).tolist() == [False, False, True]


def test_the_rarer_class_is_the_positive_one():
    y, scores = sample()
    expected, named = rc.best_threshold(y, scores), pd.Series(np.array(["ok", "fraud"])[y])
    assert rc.best_threshold(named, scores) == expected
    assert rc.best_threshold(named, np.c_[scores, -scores]) == expected
    assert rc.best_threshold(torch.tensor(y), torch.tensor(scores)[:, None]) == expected
    with pytest.raises(ValueError, match="pos_label='ok'"):
        rc.best_threshold(named, -scores)
    assert rc.best_threshold(named, -scores, pos_label="ok") < 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y_true": [0, 0, 0]}, "two classes, but y_true has 1"),
        ({"y_true": [0, 1, 2]}, "one against the rest"),
        ({"y_score": [0.1, 0.2]}, "unequal lengths"),
        ({"y_score": [0.1, math.nan, 0.2]}, "NaN"),
        ({"y_score": [0, 1, 1]}, "only 0 and 1"),
        ({"y_score": np.eye(3)}, "one or two columns"),
        ({"scoring": "roc_auc"}, "same at every threshold"),
        ({"scoring": "f1", "min_recall": 0.5}, "one goal"),
        ({"min_precision": 0.5, "min_recall": 0.5}, "one goal"),
        ({"min_recall": 90}, "share"),
        ({"min_precision": 0.9}, "the highest is 0.5"),
        ({"cost_fp": 1}, "both cost_fp and cost_fn"),
    ],
)
def test_bad_input_is_named(changes, cause):
    with pytest.raises(ValueError, match=cause):
        rc.best_threshold(**{"y_true": [0, 1, 0], "y_score": [0.1, 0.2, 0.3], **changes})
