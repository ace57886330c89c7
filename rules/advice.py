"""What to write instead, where that depends on the library and on the object at hand.

Code is quoted only with names that the user's code has at that place. Otherwise it is said in
words. `tests/test_following_help.py` follows each line on the real library.
"""

from __future__ import annotations

from imblint.facts.balance import Balance
from imblint.facts.events import ROC_AUC, BatchAverage, Fit, Model, Prediction, Score, Weighting
from imblint.facts.networks import Entropy, Head
from imblint.facts.rows import Split
from imblint.flow.site import Site
from imblint.syntax import nodes as n

_PIPELINE = "a sampler and the model in an `imblearn.pipeline.Pipeline`"
_FOLD_LOOP = "loop over folds of the rows as they were, and resample each training part"
_RESAMPLE_IN_FOLDS = {
    "cross_val": f"put {_PIPELINE}, and give that the rows as they were",
    "search": f"search over {_PIPELINE}, on the rows as they were; the model's parameters then "
    "need its step's name as a prefix",
    "built in": "this model makes its own folds, so a pipeline around it still leaks: fit it on "
    "the rows as they were, and weight the classes instead",
    "out of bag": f"drop the out-of-bag score, which leaks in a pipeline too: put {_PIPELINE}, "
    "and cross-validate that on the rows as they were",
    "booster": f"{_FOLD_LOOP}; or, for two classes, give `cv` those rows and `scale_pos_weight`",
    "validation_split": "split off the validation rows before resampling, and pass them as "
    "`validation_data`",
    "comparison": "give it the rows as they were: it resamples inside each fold",
}
_STRATIFIED_SPLITTERS = ("KFold", "RepeatedKFold", "ShuffleSplit")
_BOOSTER_METRICS = {
    "xgboost": '`"aucpr"`',
    "lightgbm": '`"average_precision"` (`"auc_mu"` for more than two classes)',
    "catboost": '`"TotalF1:average=Macro"`',
}
_METRIC_OBJECTS = {
    "torchmetrics": 'also track `F1Score` with `average="macro"`, computed once over all batches',
    "evaluate": 'also compute `evaluate.load("f1")` with `average="macro"`',
}
_AVERAGE_PRECISION = {
    "sklearn": "`average_precision_score`",
    "keras": '`AUC(curve="PR")`',
    "torchmetrics": "`AveragePrecision`",
}
_ROW_WEIGHTS = 'one weight a row from scikit-learn\'s `compute_sample_weight("balanced", ...)`'


def code(site: Site, node: n.Expr | None) -> str:
    """An expression of the user's to build advice from, or nothing if it is too long."""
    return "" if isinstance(node, n.Starred) else site.quote(node, "").strip("`")


def weights_name(weighting: Weighting) -> str:
    """`loss * weights[labels]` has no parameter to name."""
    named = isinstance(weighting.site.node, n.Call) and weighting.library
    return f"`{weighting.parameter}`" if named else "the weight factor"


def resample_in_folds(split: Split) -> str:
    by_hand = "split the rows as they were, and resample the training part inside each fold"
    if split.kind == "booster" and split.library == "catboost":
        return _FOLD_LOOP  # its `cv` would weight the scores too
    return _RESAMPLE_IN_FOLDS.get(split.kind, by_hand)


def stratify(split: Split, labels: str) -> str:
    """`labels` is the argument of the split that holds the target, if one does."""
    if split.splitter in _STRATIFIED_SPLITTERS:
        name = split.splitter.replace("KFold", "StratifiedKFold")
        name = name.replace("Shuffle", "StratifiedShuffle")
        unlabelled = split.kind == "loop" and split.labels is None
        return f"use `{name}`" + (", and give its `split` the labels too" if unlabelled else "")
    if split.kind == "booster":
        return "pass `stratified=True`"
    if split.library == "sklearn":
        return f"pass `stratify={labels}`" if labels else "pass these rows' labels as `stratify`"
    if split.library == "datasets":
        return "pass the label column as `stratify_by_column`, after `class_encode_column` on it"
    if split.library == "torch":
        return (
            "split the row numbers with scikit-learn's `train_test_split`, with the labels as "
            "`stratify`, and wrap each part in `Subset`"
        )
    return "split each class on its own, and join the parts"


def better_metric(score: Score) -> str:
    """Beside an accuracy that is the model's only score."""
    site, library = score.site, score.library or ""
    if score.asked_by in ("scoring", "scorer"):
        return 'pass a `scoring` that sees the rare class, such as `"f1_macro"`'
    if score.asked_by == "booster" and library in _BOOSTER_METRICS:
        return f"add {_BOOSTER_METRICS[library]} to the metrics"
    if library in _METRIC_OBJECTS:
        return _METRIC_OBJECTS[library]
    truth, guess = code(site, score.truth_node), code(site, score.guess_node)
    if score.asked_by == "method":
        guess = guess and site.receiver("") and f"{site.receiver('')}.predict({guess})"
    by_batch = score.model and score.model.is_network and site.loops
    gets_classes = score.asked_by == "method" or (score.prediction and score.prediction.is_labels)
    if library == "sklearn" and truth and guess and gets_classes and not by_batch:
        return f"also report recall and precision: `classification_report({truth}, {guess})`"
    # Keras' `Recall()` is no answer: it raises on sparse labels, and is accuracy on one-hot ones.
    return (
        "also report recall and precision: give the labels and the predicted classes of all "
        "held-out rows to scikit-learn's `classification_report`"
    )


def precision_metric(score: Score) -> str:
    """Beside a ROC AUC."""
    library = score.library or ""
    if score.asked_by in ("scoring", "scorer"):
        return 'also report, or score with, `"average_precision"`'
    if score.asked_by == "booster" and library in _BOOSTER_METRICS:
        return f"add {_BOOSTER_METRICS[library]} to the metrics"
    name = _AVERAGE_PRECISION.get(library, "scikit-learn's `average_precision_score`")
    return f"also report {name}, or precision and recall"


def better_selection(score: Score) -> str:
    example = '`"f1_macro"`' if score.asked_by in ("scoring", "scorer") else "macro F1"
    return f"select on a metric that sees the rare class, such as {example}"


def calibrate(model: Model) -> str:
    rows = "validation rows with the true class shares"
    how = f"fit scikit-learn's `LogisticRegression` to the model's log-odds for {rows}"
    if model.kind == "estimator":
        how = f"fit a `CalibratedClassifierCV` around a `FrozenEstimator` of the model on {rows}"
    return f"{how}, and use its probabilities; or train without the remedy and move the threshold"


def tune_threshold(model: Model | None) -> str:
    tool = " or with `TunedThresholdClassifierCV`" if model and model.kind == "estimator" else ""
    return f"pick the threshold on a validation part{tool}, and score on other rows"


def apply_weights(fit: Fit) -> str:
    """Where the weights of the classes go in this training."""
    model = fit.model
    if model.library == "keras":
        return "give `fit` a `class_weight` dict from each class to its weight"
    if model.library == "transformers":
        return "weight the loss with it, in the `Trainer`'s `compute_loss_func`"
    if model.is_network:
        return "weight the loss with it, as a float tensor"
    return f"look up each row's weight in it, and pass those as {_row_weights_place(model)}"


def honoured_option(weighting: Weighting, model: Model | None) -> str:
    if weighting.parameter == "alpha":
        return f"pass `{weighting.instead}`, with `alpha` as the share of weight for class 1"
    return f"instead, pass {_ROW_WEIGHTS} as {_row_weights_place(model)}"


def _row_weights_place(model: Model | None) -> str:
    native = model and model.kind == "booster"
    return "the training data's `weight`" if native else "`sample_weight` to `fit`"


def ranking_scores(score: Score, prediction: Prediction, balance: Balance) -> str:
    """In place of the hard classes that a ranking metric gets."""
    model, site = prediction.model, prediction.site
    if prediction.hardened:
        return "pass the scores from before they are turned into classes"
    if score.asked_by == "scorer":
        return 'give `make_scorer` a `response_method=("predict_proba", "decision_function")`'
    if model.kind == "detector":
        scores = _method_call(score, site, "decision_function", "-")
        if not model.score_methods:
            scores = "the negated `negative_outlier_factor_`"
        return f"pass {scores}, which is highest for outliers"
    if model.kind == "booster":
        raw = "`output_margin=True`" if model.library == "xgboost" else "no `prediction_type`"
        return f"pass the scores that `predict` gives with {raw}"
    if model.is_network:
        return f"pass the scores from {_method_call(score, site, 'predict')}"
    if model.score_methods is None:
        return "pass the model's scores, from `predict_proba` or `decision_function`"
    if not model.score_methods:
        return "this model gives no scores: report `balanced_accuracy_score`, or use one that does"
    method = model.score_methods[0]
    counts = balance.counts
    one_column = method == "predict_proba" and not (counts and len(counts.labels) > 2)
    column = "the positive class's column of " if one_column else ""
    if prediction.method == "cross_val_predict":
        return f'pass {column}what `cross_val_predict` gives with `method="{method}"`'
    other_labels = counts and balance.labels_hold and set(counts.labels) != {"0", "1"}
    # Of the labels 1 and 2, average precision takes the first as positive.
    may_be_first = score.kind != ROC_AUC and score.truth and score.truth.column.relabelled
    if (
        one_column
        and not (other_labels or may_be_first)
        and not score.site.argument(99, "pos_label", "")
    ):
        scores = _method_call(score, site, method, after="[:, 1]")
        if scores.endswith("]`"):
            return f"pass the positive class's probability: {scores}"
    return f"pass {column}{_method_call(score, site, method)}"


def pooled_metric(average: BatchAverage) -> str:
    """In place of a mean over batches."""
    if average.how == "compiled":
        return (
            "pass a metric object, which pools its counts: `keras.metrics.Precision`, `Recall` or "
            "`F1Score`"
        )
    if average.how == "logged":
        return "update a torchmetrics object with each batch, and log that object, not a value"
    if average.score.library == "torchmetrics":
        return "`update` a metric object with each batch, and `compute()` it once, after the loop"
    return "collect the labels and the predictions of all batches, and score once, after the loop"


def weight_positives(loss: Entropy) -> str:
    """In place of a binary cross-entropy's `weight`."""
    if loss.weight == "class pair":
        return "use `CrossEntropyLoss` on the two logits, whose `weight` is by class"
    if loss.takes_logits:
        return "pass it as `pos_weight`, which weights only the positives"
    return "drop the sigmoid, and use `BCEWithLogitsLoss` with this number as `pos_weight`"


def cut_single_output(head: Head) -> str:
    if head.squash == "softmax":
        return "a softmax of one output is always 1: use a sigmoid, and compare it with 0.5"
    cut = "`> 0.5`" if head.squash else "`> 0` for a logit, or `> 0.5` for a probability"
    return f"compare the output with a threshold instead: {cut}"


def _method_call(score: Score, site: Site, method: str, sign: str = "", after: str = "") -> str:
    """`model.predict(X)` with another method, if its names mean the same beside the metric."""
    model, rows = site.receiver(""), site.written(0, "X", "")
    if model and rows and site.calls == score.site.calls:
        return f"`{sign}{model}.{method}({rows}){after}`"
    return f"the model's {'negated ' if sign else ''}`{method}`"
