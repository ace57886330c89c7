import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from imblearn.over_sampling import SMOTE
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from torch.nn import functional as F

import runtime_checks as rc

Y = [0] * 90 + [1] * 10


def test_balanced_weights_are_a_dict_of_plain_labels():
    assert rc.balanced_class_weights(Y) == pytest.approx({0: 100 / 180, 1: 5})
    weights = rc.balanced_class_weights(pd.Series(["ok", "ok", "ok", "bad"], dtype="category"))
    assert weights == pytest.approx({"bad": 2, "ok": 2 / 3})
    assert [type(label) for label in rc.balanced_class_weights(np.array(Y))] == [int, int]


def test_pos_weight_for_one_label_and_for_several():
    assert float(rc.pos_weight(Y)) == 9
    assert rc.pos_weight([[1, 1], [0, 1], [0, 0], [0, 0]]).tolist() == [3, 1]
    with pytest.raises(ValueError, match="two classes, not 3"):
        rc.pos_weight([0, 1, 2])


def test_balanced_sampler_draws_the_classes_evenly():
    rows = list(rc.balanced_sampler(Y, num_samples=4000, generator=torch.manual_seed(0)))
    assert np.array(Y)[rows].mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("shape", [(), (1,), (2,)])
def test_weighted_loss_is_least_at_even_odds(shape):
    logits = torch.zeros(shape, requires_grad=True)
    rc.weighted_loss(Y)(logits.expand(100, *shape), torch.tensor(Y)).backward()
    assert logits.grad.abs().max() < 1e-5


def test_weighted_loss_leaves_room_for_an_absent_class():
    assert rc.weighted_loss([0, 0, 0, 2], num_classes=4).weight.tolist() == pytest.approx(
        [2 / 3, 1, 2, 1]
    )


def test_weighted_loss_takes_labels_from_zero_as_indices():
    assert len(rc.weighted_loss([0, 0, 2]).weight) == 3


def test_focal_loss_without_focus_is_cross_entropy():
    torch.manual_seed(0)
    logits, classes = torch.randn(6, 4, 3) * 5, torch.randint(4, (6, 3))
    classes[0, 0] = -100
    assert torch.allclose(rc.focal_loss(logits, classes, 0, None), F.cross_entropy(logits, classes))
    soft = torch.rand(6, 4, 3)
    expected = F.binary_cross_entropy_with_logits(logits, soft, reduction="none")
    assert torch.allclose(rc.FocalLoss(0, None, reduction="none")(logits, soft), expected)


def test_focal_loss_follows_its_formula():
    logits, targets = torch.tensor([2.0, -1.0, 0.5]), torch.tensor([1, 1, 0])
    p = torch.where(targets == 1, logits.sigmoid(), 1 - logits.sigmoid())
    expected = -torch.tensor([0.25, 0.25, 0.75]) * (1 - p) ** 2 * p.log()
    assert torch.allclose(rc.focal_loss(logits[:, None], targets), expected.mean())
    two_columns = torch.stack([torch.zeros(3), logits], dim=1)
    assert torch.allclose(rc.focal_loss(two_columns, targets, reduction="sum"), expected.sum())

    logits, alpha = torch.tensor([[1.0, 2.0, -1.0]]), [1.0, 2.0, 7.0]
    p = logits.softmax(1)[0, 2]
    loss = rc.focal_loss(logits, torch.tensor([2]), 1.5, alpha)
    assert torch.allclose(loss, -7 * (1 - p) ** 1.5 * p.log())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("gamma", [0, 0.5, 2])
@pytest.mark.parametrize("columns", [1, 3])
def test_focal_loss_stays_finite(dtype, gamma, columns):
    largest = torch.finfo(dtype).max
    values = torch.tensor([-torch.inf, -largest, -1e4, -90, 0, 90, 1e4, largest], dtype=dtype)
    logits = torch.cartesian_prod(*[values] * columns).reshape(-1, columns).requires_grad_()
    for target in (0, 1):
        loss = rc.focal_loss(logits, torch.full((len(logits),), target), gamma)
        assert loss.isfinite()
        assert torch.autograd.grad(loss, logits)[0].isfinite().all()


def test_focal_loss_still_learns_from_a_badly_wrong_logit():
    logit = torch.tensor([-6e4], dtype=torch.half, requires_grad=True)
    rc.focal_loss(logit, torch.ones(1), alpha=None).backward()
    assert logit.grad.item() == -1


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"gamma": -1}, "gamma"), ({"alpha": 3}, "alpha"), ({"alpha": [1, 2]}, "2 weights for 3")],
)
def test_focal_loss_refuses_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        rc.focal_loss(torch.zeros(2, 3), torch.tensor([0, 1]), **options)


def test_cost_threshold():
    assert rc.cost_threshold(1, 9) == 0.1
    for costs in [(0, 0), (-1, 2), (float("nan"), 1)]:
        with pytest.raises(ValueError, match="costs"):
            rc.cost_threshold(*costs)


def test_correct_probabilities_in_each_form():
    assert rc.correct_probabilities([0, 0.5, 1], 1 / 9) == pytest.approx([0, 0.1, 1])
    assert rc.correct_probabilities([[0.5, 0.5]], 1 / 9)[0] == pytest.approx([0.9, 0.1])
    shares = np.array([0.7, 0.2, 0.1])
    assert rc.correct_probabilities([[1 / 3] * 3], shares * 3)[0] == pytest.approx(shares)
    assert all(rc.correct_probabilities(1.0, b) == 1 for b in np.linspace(0.001, 1, 200))
    with pytest.raises(ValueError, match="logits"):
        rc.correct_probabilities([-2, 3], 0.1)
    with pytest.raises(ValueError, match="one factor for each"):
        rc.correct_probabilities([[1 / 3] * 3], 0.1)


def test_split_then_resample_leaves_the_test_part_alone(data):
    X = pd.DataFrame(data.X)
    X_train, X_test, y_train, y_test = rc.split_then_resample(X, data.y, SMOTE(), random_state=0)
    assert np.bincount(y_train).tolist() == [1425, 1425]
    assert np.bincount(y_test).tolist() == [475, 25]
    assert X_test.equals(X.loc[X_test.index])
    rc.assert_no_leakage(X_train, X_test, y_train, y_test)


def test_split_then_resample_takes_polars(data):
    parts = rc.split_then_resample(pl.DataFrame(data.X), pl.Series(data.y), SMOTE())
    assert [len(part) for part in parts] == [2850, 500, 2850, 500]


def test_tune_threshold_takes_the_rare_class_as_positive(data):
    names = np.array(["ok", "fraud"])
    model = rc.tune_threshold(LogisticRegression(), data.X_train, names[data.y_train])
    plain = LogisticRegression().fit(data.X_train, data.y_train).predict(data.X_test)
    assert model.best_threshold_ < 0.5
    assert f1_score(data.y_test, model.predict(data.X_test) == "fraud") > f1_score(
        data.y_test, plain
    )


def test_tune_threshold_by_costs(data):
    def recall(cost_fn):
        model = rc.tune_threshold(LogisticRegression(), data.X, data.y, cost_fp=1, cost_fn=cost_fn)
        return recall_score(data.y, model.predict(data.X))

    assert recall(50) > recall(1) + 0.3
    with pytest.raises(ValueError, match="both cost_fp and cost_fn"):
        rc.tune_threshold(LogisticRegression(), data.X, data.y, cost_fp=1)
