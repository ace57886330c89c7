import matplotlib
import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

import runtime_checks as rc

matplotlib.use("Agg")


def noisy(rng, rows, classes=2):
    y = rng.permutation(np.repeat(np.arange(classes), [rows] + [20] * (classes - 1)))
    scores = np.exp(2 * np.eye(classes)[y] + rng.normal(size=(len(y), classes)))
    scores /= scores.sum(axis=1, keepdims=True)
    return y, scores.argmax(axis=1), scores


@pytest.mark.parametrize("classes", [2, 4])
def test_the_numbers_are_scikit_learns(classes):
    y, predicted, scores = noisy(np.random.default_rng(0), 400, classes)
    report = rc.imbalance_report(y, predicted, scores)
    assert (report.confusion == metrics.confusion_matrix(y, predicted)).all()
    assert report.accuracy.value == metrics.accuracy_score(y, predicted)
    assert report.majority_floor == 400 / len(y)
    balanced = metrics.balanced_accuracy_score(y, predicted)
    assert report.balanced_accuracy.value == pytest.approx(balanced)
    ours = [(m.precision[0], m.recall[0], m.f1[0], m.support) for m in report.per_class.values()]
    assert np.allclose(np.transpose(ours), metrics.precision_recall_fscore_support(y, predicted))
    rare = report.per_class[1]
    expected = metrics.average_precision_score(y == 1, scores[:, 1])
    assert (rare.average_precision.value, rare.chance) == pytest.approx((expected, 20 / len(y)))
    wilson = binomtest(report.confusion[1, 1], 20).proportion_ci(method="wilson")
    assert rare.recall[1:] == pytest.approx(tuple(wilson))


def test_the_intervals_cover_the_truth():
    rng = np.random.default_rng(0)

    def estimates(*sample):
        report = rc.imbalance_report(*sample)
        return [report.balanced_accuracy, *report.per_class[1][1:5]]

    samples = [noisy(rng, 400) for _ in range(300)]
    truth = [e.value for e in estimates(*map(np.concatenate, zip(*samples, strict=True)))]
    covered = [
        [e.low <= value <= e.high for e, value in zip(estimates(*sample), truth, strict=True)]
        for sample in samples
    ]
    assert (np.mean(covered, axis=0) > 0.9).all()


def test_the_text_of_a_model_that_finds_nothing():
    text = str(rc.imbalance_report([0] * 990 + [1] * 10, [0] * 1000))
    assert text == (
        "confusion matrix   predicted 0   predicted 1\n"
        "true 0                     990             0\n"
        "true 1                      10             0\n"
        "\n"
        "                                   model   without skill\n"
        "accuracy            0.990 [0.982, 0.995]           0.990\n"
        "balanced accuracy   0.500 [0.498, 0.639]           0.500\n"
        "\n"
        "class   rows           precision              recall                  F1\n"
        "0        990   0.99 [0.98, 0.99]   1.00 [1.00, 1.00]   0.99 [0.99, 1.00]\n"
        "1         10           undefined   0.00 [0.00, 0.28]   0.00 [0.00, 0.43]\n"
        "\n"
        "The model never predicts class 1.\n"
        "With only 10 of class 1, its recall could be anywhere from 0% to 28%.\n"
        "Brackets hold 95% intervals."
    )


def test_labels_stay_text():
    y = ["<b>x</b>"] * 3 + ["\x1b[31m$^$"]
    report = rc.imbalance_report(y, y, [1, 1, 1, 0])
    assert "&lt;b&gt;x" in report._repr_html_()
    assert "<b>" not in report._repr_html_()
    assert "\x1b" not in str(report)


def test_scores_for_the_other_class_are_noticed():
    y, scores = ["ok"] * 90 + ["fraud"] * 10, np.linspace(0, 1, 100)
    assert "pos_label='fraud'" in str(rc.imbalance_report(y, y, scores))
    report = rc.imbalance_report(y, y, scores, pos_label="fraud")
    assert report.per_class["fraud"].average_precision.value == pytest.approx(1)


def test_plot_draws_both_curves():
    y, predicted, scores = noisy(np.random.default_rng(0), 400)
    ranking, calibration = rc.imbalance_report(y, predicted, scores[:, 1]).plot().axes
    assert ranking.lines[0].get_xdata().max() == 1
    assert len(calibration.lines[0].get_xdata()) > 3
    margins = rc.imbalance_report(y, predicted, np.log(scores[:, 1])).plot().axes[1]
    assert "not hold probabilities" in margins.texts[0].get_text()
    with pytest.raises(ValueError, match="y_score"):
        rc.imbalance_report(y, predicted).plot()


def test_cost_cutoffs_and_calibration():
    y, predicted, scores = noisy(np.random.default_rng(0), 400)
    p = scores[:, 1]
    report = rc.imbalance_report(y, predicted, p, cost_fp=2, cost_fn=30, k=10, fpr=0.05)
    _, false_alarms, misses, _ = report.confusion.ravel()
    assert report.cost.value == pytest.approx((2 * false_alarms + 30 * misses) / 420)
    assert report.precision_at_k.value == y[np.argsort(-p)[:10]].mean()
    rates, recalls, _ = metrics.roc_curve(y, p, drop_intermediate=False)
    assert report.recall_at_fpr.value == recalls[rates <= 0.05].max()
    assert report.brier.value == pytest.approx(metrics.brier_score_loss(y, p))
    assert sum(band.rows * band.observed.value for band in report.calibration) == pytest.approx(20)
    assert sum(band.rows * band.predicted for band in report.calibration) == pytest.approx(p.sum())
    for words in ("cost a row", "top 10", "at 5% false", "0.25 to 0.5", "are not calibrated"):
        assert words in str(report)
        assert words in report._repr_html_()


def test_tied_scores_get_no_credit_from_the_order_of_the_rows():
    y = [1] * 10 + [0] * 90
    report = rc.imbalance_report(y, [0] * 100, [0.1] * 100)
    assert (report.precision_at_k.value, report.recall_at_fpr.value) == (0.1, 0)
    assert "not calibrated" not in str(report)


def test_margins_have_no_calibration():
    report = rc.imbalance_report([0, 0, 1], [0, 0, 1], [-2, -1, 3])
    assert (report.brier, report.calibration, report.precision_at_k.value) == (None, [], 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"k": 2}, "need y_score"),
        ({"y_score": [0, 0, 1], "k": 4}, "from 1 to 3"),
        ({"y_score": [0, 0, 1], "k": 0.1}, "whole number"),
        ({"y_score": [0, 0, 1], "fpr": 5}, "from 0 to 1"),
        ({"cost_fn": 5}, "both cost_fp and cost_fn"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        rc.imbalance_report([0, 0, 1], [0, 0, 1], **options)
