"""Whether a metric was given the right things: IMB006, IMB015, IMB016, IMB024 and IMB025."""

from __future__ import annotations

import numpy as np

from ..assertions.predictions import CALIBRATION_HELP, miscalibrated_mean
from ..chance import ALPHA
from ..labels import SKEW_RATIO, Array, Labels, read_scores, to_floats, to_numpy
from ..problems import Problem
from .argmax import argmax_behind
from .fingerprints import class_labels, flat_labels
from .history import History
from .models import Model
from .scoring import Score
from .watcher import Watcher

OF_RANKS = (
    "average_precision_score",
    "confusion_matrix_at_thresholds",
    "det_curve",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
)
_OF_PROBABILITIES = (
    "brier_score_loss",
    "calibration_curve",
    "d2_brier_score",
    "d2_log_loss_score",
    "log_loss",
)
_EXCHANGED = "so precision and recall change places"
_WHEN_SWAPPED = {
    "precision_score": "so it computes recall",
    "recall_score": "so it computes precision",
    "sensitivity_score": "so it computes precision",
    "precision_recall_fscore_support": _EXCHANGED,
    "classification_report": _EXCHANGED,
    "classification_report_imbalanced": _EXCHANGED,
    "imbalance_report": _EXCHANGED,
    "fbeta_score": _EXCHANGED,
} | dict.fromkeys(
    ("balanced_accuracy_score", "class_likelihood_ratios", "geometric_mean_score", *OF_RANKS),
    "so it scores the labels against the model",
)
_NETWORK_CALIBRATION_HELP = (
    "shift them back with `runtime_checks.correct_probabilities`, or fit an `IsotonicRegression` "
    "to the model's scores on validation rows at the true base rate"
)


def judge_order(watcher: Watcher, score: Score) -> bool:
    """`recall_score(predicted, y_test)`. Whether the arguments are the wrong way round."""
    harm = _harm_of_swapping(score)
    if not harm or not _is_swapped(watcher.history, score):
        return False
    first, second = ("predictions", "labels") if score.given_first else ("labels", "predictions")
    message = f"`{score.title}` gets the {second} where it takes the {first}, {harm}"
    help = f"pass the {first} first and the {second} second"
    if score.metric in OF_RANKS:
        help += ", as scores rather than classes"
    watcher.report(Problem("IMB015", message, help), score.site, (score.site, "scored"))
    return True


def judge_arguments(watcher: Watcher, score: Score, labels: Labels) -> bool:
    """Whether the predictions are so wrong that the choice of metric is beside the point."""
    if _judge_constant(watcher, score):
        return True
    if score.metric in OF_RANKS:
        _judge_hard_labels(watcher, score, labels)
        _judge_column(watcher, score, labels)
    elif score.metric in _OF_PROBABILITIES:
        _judge_probabilities(watcher, score, labels)
    return False


def _is_swapped(history: History, score: Score) -> bool:
    """A perfect model predicts the labels themselves, so each side must be known for what it is."""
    has_network = history.network.has_one_output is not None
    predicted = flat_labels(score.truth) if history.predictions or has_network else None
    prediction = history.prediction_deciding(predicted)
    if predicted is None or not (prediction or has_network):
        return False
    if history.prediction_deciding(flat_labels(score.given)):
        return False
    as_truth, as_given = class_labels(score.truth), class_labels(score.given)
    if prediction is None:  # What a torch network predicts is not seen.
        is_held_out = as_given is not None and history.role_of(as_given) == "held out"
        return is_held_out and not history.is_labels(as_truth)
    by_counts = None if history.is_labels(as_given) else prediction.model
    return history.is_labels(as_given, by_counts) and not history.is_labels(as_truth, by_counts)


def _harm_of_swapping(score: Score) -> str | None:
    """None for a metric that gives the same either way round."""
    average = score.options.get("average")
    if average == "micro" and score.options.get("labels") is None:
        return None
    is_f1 = score.metric == "f1_score" or score.options.get("beta") == 1
    if is_f1 or score.metric == "jaccard_score":
        return "so the classes are weighted by the predictions" if average == "weighted" else None
    if average == "weighted" and score.metric == "recall_score":
        return None
    return _WHEN_SWAPPED.get(score.metric)


def _judge_hard_labels(watcher: Watcher, score: Score, labels: Labels) -> None:
    history, scores = watcher.history, to_floats(score.given, "y_score")
    if not np.isin(scores[:100], (0, 1, *labels.classes)).all():
        return
    values = set(np.unique(scores).tolist())
    if not (values <= {0, 1} or values <= set(labels.classes)):
        return
    is_float = to_numpy(score.given).dtype.kind == "f"
    if is_float and any(p.is_hard and p.rows == len(scores) for p in history.predictions):
        return
    message = (
        f"`{score.title}` gets hard class predictions, only "
        f"{' and '.join(f'{value:g}' for value in sorted(values))}, so it sees one threshold"
    )
    prediction = history.prediction_deciding(flat_labels(score.given))
    model = prediction.model if prediction and prediction.width is None else Model()
    help = model.scores_help.format(column=_positive_code(score, labels))
    watcher.report(Problem("IMB016", message, help), score.site, (score.site, "scored"))


def _judge_constant(watcher: Watcher, score: Score) -> bool:
    """`model.predict(X).argmax(axis=1)`, where the model has one output."""
    history, predicted = watcher.history, flat_labels(score.given)
    if predicted is None or predicted.dtype.kind not in "iuf" or predicted.any():
        return False
    last = next(history.recent_predictions(len(predicted)), None)
    if not (last.width == 1 if last else history.network.has_one_output):
        return False
    position = 0 if score.given_first else 1
    site = argmax_behind(score.site, position, "y_pred", "y_score", "preds")
    if site is None:
        return False
    message = (
        f"the model has one output, so `argmax` over its classes is 0 for all {len(predicted):,} "
        "rows"
    )
    help = "compare the output with a threshold: 0.5 for a probability, 0 for a logit"
    watcher.report(
        Problem("IMB025", message, help), site, (site, "decided"), (score.site, "scored")
    )
    return "IMB025" not in watcher.ignored


def _judge_column(watcher: Watcher, score: Score, labels: Labels) -> None:
    """`roc_auc_score(y, p[:, 0])` and `roc_auc_score(y, p.max(axis=1))`."""
    history, scores = watcher.history, to_numpy(score.given)
    if len(labels.classes) != 2 or scores.size != len(labels):
        return
    scores, positive = scores.ravel(), _positive_code(score, labels)
    for prediction in history.recent_predictions(len(labels)):
        if prediction.width != 2 or prediction.sample is None:
            continue
        given, columns = scores[prediction.sampled_rows], prediction.sample
        if np.allclose(given, columns[:, positive]):
            return
        # Against `y == 0` the other column is the right one.
        if np.allclose(given, columns[:, 1 - positive]):
            is_plain = _are_as_in_training(watcher, labels, prediction.model)
            is_wrong = is_plain or _runs_backwards(scores, labels.codes == positive)
            what = f"the probability of {labels.name(1 - positive)}"
        else:
            is_largest = np.allclose(given, columns.max(axis=1))
            is_wrong = is_largest and history.is_labels(labels, prediction.model)
            what = "each row's largest probability, whichever class has it"
        if is_wrong:
            message = f"`{score.title}` ranks {labels.name(positive)} by {what}"
            problem = Problem("IMB024", message, f"pass column {positive} of the probabilities")
            watcher.report(problem, score.site, (score.site, "scored"))
            return


def _are_as_in_training(watcher: Watcher, labels: Labels, model: Model) -> bool:
    """Known labels, whose rare class is where it was in the model's training."""
    trained = model.trained_on
    if len(trained) != 2 or min(labels.skew, max(trained) / min(trained)) < SKEW_RATIO:
        return False
    return labels.rare == np.argmin(trained) and watcher.history.is_labels(labels, model)


def _runs_backwards(scores: Array, is_positive: Array) -> bool:
    """Whether the positive rows rank lower than the others, beyond chance."""
    from scipy.stats import mannwhitneyu

    test = mannwhitneyu(scores[is_positive], scores[~is_positive], alternative="less")
    return bool(test.pvalue < ALPHA)


def _positive_code(score: Score, labels: Labels) -> int:
    """ROC AUC takes the greater label for the positive one, and the other metrics take 1."""
    positive = score.options.get("pos_label", None if score.metric == "roc_auc_score" else 1)
    return labels.classes.index(positive) if positive in labels.classes else 1


def _judge_probabilities(watcher: Watcher, score: Score, labels: Labels) -> None:
    history = watcher.history
    p = read_scores(score.given, labels, "y_prob", score.options.get("pos_label"))[:, labels.rare]
    model = history.last_remedied
    for prediction in history.predictions:
        sums = prediction.sums
        if sums is not None and prediction.rows == len(p) and np.isclose(sums, p.sum()).any():
            model = prediction.model
    is_overstated = p.sum() > labels.counts[labels.rare]
    if not (model and model.is_remedied and is_overstated and history.is_skewed(labels)):
        return
    if problem := miscalibrated_mean(labels, labels.rare, p, rtol=0.5):
        message = f"`{score.title}` gets probabilities that a remedy has shifted: {problem.message}"
        help = CALIBRATION_HELP if model.is_estimator else _NETWORK_CALIBRATION_HELP
        events = [*filter(None, [model.remedy]), (score.site, "used")]
        watcher.report(Problem("IMB006", message, help), score.site, *events)
