"""Metric functions, and the scorers that name them."""

from __future__ import annotations

from typing import NamedTuple

from imblint.core.record import record
from imblint.domain import judging
from imblint.domain.coercion import as_data, fresh
from imblint.domain.counting import counted
from imblint.domain.registry import Call, function
from imblint.domain.values import Cutoff, Data, Measure, changed
from imblint.facts.events import ACCURACY, LOSS, ROC_AUC, SEES_RARE, ProbabilityUse, Score, Sweep
from imblint.flow.calls import call as call_value
from imblint.flow.containers import pair
from imblint.flow.domain import Invocation
from imblint.flow.site import Site
from imblint.flow.values import Thing, Value, constant, contents


class Metric(NamedTuple):
    kind: str
    parameters: str = "y_true y_pred"
    ordered: bool = False
    """Swapping labels and predictions changes its value."""
    takes: str = "labels"
    """`labels`, ranking `scores` or `probabilities`."""


_SCORES = "y_true y_score"
METRICS = {
    "sklearn.metrics": {
        "accuracy_score zero_one_loss hamming_loss": Metric(ACCURACY),
        "top_k_accuracy_score": Metric(ACCURACY, _SCORES, takes="anything"),
        "precision_score recall_score fbeta_score balanced_accuracy_score classification_report "
        "precision_recall_fscore_support": Metric(SEES_RARE, ordered=True),
        "f1_score jaccard_score matthews_corrcoef confusion_matrix multilabel_confusion_matrix "
        "class_likelihood_ratios": Metric(SEES_RARE),
        "cohen_kappa_score": Metric(SEES_RARE, "y1 y2"),
        "roc_auc_score roc_curve det_curve": Metric(ROC_AUC, _SCORES, True, "scores"),
        "average_precision_score precision_recall_curve": Metric(
            SEES_RARE, _SCORES, True, "scores"
        ),
        "brier_score_loss": Metric(SEES_RARE, "y_true y_proba", takes="probabilities"),
        "log_loss": Metric(LOSS, "y_true y_proba", takes="probabilities"),
    },
    "sklearn.calibration": {
        "calibration_curve": Metric(LOSS, "y_true y_prob", takes="probabilities"),
    },
    "imblearn.metrics": {
        "geometric_mean_score classification_report_imbalanced sensitivity_score "
        "specificity_score sensitivity_specificity_support": Metric(SEES_RARE, ordered=True),
    },
    "runtime_checks": {
        "imbalance_report": Metric(SEES_RARE, ordered=True),
        "assert_beats_majority": Metric(SEES_RARE),
    },
    "pandas": {"crosstab": Metric(SEES_RARE, "index columns", takes="anything")},
}
_BY_NAME = {
    name: metric
    for rows in METRICS.values()
    for names, metric in rows.items()
    for name in names.split()
}
_DISPLAYS = {
    "ConfusionMatrixDisplay": "confusion_matrix",
    "RocCurveDisplay": "roc_curve",
    "DetCurveDisplay": "det_curve",
    "PrecisionRecallDisplay": "precision_recall_curve",
    "CalibrationDisplay": "calibration_curve",
}
_SCORER_METRICS = {
    "accuracy": "accuracy_score", "balanced_accuracy": "balanced_accuracy_score",
    "roc_auc": "roc_auc_score", "average_precision": "average_precision_score",
    "neg_log_loss": "log_loss", "neg_brier_score": "brier_score_loss", "f1": "f1_score",
    "precision": "precision_score", "recall": "recall_score", "jaccard": "jaccard_score",
    "matthews_corrcoef": "matthews_corrcoef",
}  # fmt: skip
_PURPOSES = {
    "brier_score_loss": "given to the Brier score",
    "log_loss": "given to the log loss",
    "calibration_curve": "drawn as a calibration curve",
}
_LAYOUTS = {
    "classification_report": "report",
    "classification_report_imbalanced": "report",
    "confusion_matrix": "matrix",
}
_OLD_NAMES = ("y_pred", "y_prob", "y_score", "probas_pred")


def score(call: Call, name: str, truth: Data, guess: Data, average: object = None) -> Data:
    """Record that the metric `name` compares these labels and predictions."""
    metric, site = _BY_NAME[name], call.site()
    kind, ordered = metric.kind, metric.ordered
    if metric.takes == "labels" and average in ("micro", "weighted") and "geometric" not in name:
        kind = ACCURACY
        ordered = average == "weighted" and name != "recall_score"
    swapped = bool(truth.prediction and truth.prediction.sure) and not guess.role
    if swapped:
        truth, guess = guess, truth
    prediction = guess.prediction
    if prediction and metric.takes == "labels" and prediction.level == "unknown":
        prediction.model.predicts_labels = True  # scores would make this metric raise
    if prediction and metric.takes == "probabilities" and prediction.level != "labels":
        use = ProbabilityUse(site, prediction, guess.rows, _PURPOSES[name], is_metric=True)
        facts = call.run.facts
        (
            facts.probability_uses if prediction.level == "probability" else facts.corrected_uses
        ).append(use)
    if name in _LAYOUTS:
        plain = not swapped and call.get("normalize", "sample_weight") is None
        counted(call, truth.labels if plain else None, _LAYOUTS[name])
    rows = guess.rows if prediction else truth.rows
    found = Score(site, name, kind, prediction, truth.labels, rows)
    found.swapped = swapped and ordered and not truth.rows.origin.unseen
    found.needs_scores = metric.takes == "scores"
    return judging.scored(call.run, found)


def _metric(call: Call, name: str | None = None) -> Value | None:
    run, name = call.run, name or call.name
    first, second = _BY_NAME[name].parameters.split()
    call.parameters = (first, second)
    truth, guess = as_data(run, call.get(first)), as_data(run, call.get(second, *_OLD_NAMES))
    if name == "crosstab" and not (truth.prediction or guess.prediction):
        return fresh()
    average = call.constant("average") if call.get("labels") is None else None
    value = score(call, name, truth, guess, average)
    has_cutoffs = name.endswith("_curve") and name != "calibration_curve"
    if not has_cutoffs or not isinstance(value.role, Measure):
        return value
    sweep = Sweep(call.site(), None, truth.labels)
    curve = changed(value, role=Measure(value.role.score, sweep))
    return pair(curve, curve, changed(value, role=Cutoff(sweep)))


for _module, _rows in METRICS.items():
    for _names, _row in _rows.items():
        function(_module, _names, _row.parameters)(_metric)


@function("sklearn.metrics.RocCurveDisplay", "from_predictions")
def _display_predictions(call: Call) -> Value | None:
    name = _DISPLAYS.get(call.dotted.split(".")[-2])
    return _metric(call, name) and fresh() if name else None


@function("sklearn.metrics.RocCurveDisplay", "from_estimator", "estimator X y")
def display_estimator(call: Call, name: str | None = None) -> Value | None:
    name = name or _DISPLAYS.get(call.dotted.split(".")[-2])
    if name is None:
        return None
    call.parameters = ("estimator", "X", "y")
    judge(call, name, call.get("estimator"), as_data(call.run, call.get("X")), call.get("y"))
    return fresh()


def judge(call: Call, name: str, estimator: Value | None, features: Data, y: Value | None) -> None:
    """Score an estimator with the kind of prediction that the metric takes."""
    asked = "predict" if _BY_NAME[name].takes == "labels" else "predict_proba"
    guess = call.run.call_method(estimator, asked, call.node, features)
    score(call, name, as_data(call.run, y), as_data(call.run, guess))


@record
class Scorer(Thing):
    site: Site
    metric: Value
    keywords: dict[str, Value]
    wants_scores: bool


@function("sklearn.metrics", "make_scorer", "score_func")
def _make_scorer(call: Call) -> Value | None:
    keywords = dict(call.keywords)
    keywords.pop("score_func", None)
    keywords.pop("greater_is_better", None)
    asked = [keywords.pop(k, None) for k in ("response_method", "needs_proba", "needs_threshold")]
    wants_scores = call.open or any(v and constant(v) not in ("predict", False) for v in asked)
    metric = call.get("score_func")
    return Scorer(call.site(), metric, keywords, wants_scores) if metric else None


@function("sklearn.metrics", "get_scorer", "scoring")
def _get_scorer(call: Call) -> Value | None:
    return call.get("scoring")


def apply_scoring(call: Call, scoring: Value | None, truth: Data, labels: Data) -> list[Score]:
    """Score predicted `labels` as a `scoring` argument asks."""
    run, prediction = call.run, labels.prediction
    assert prediction
    before = len(run.facts.scores)
    probabilities = labels.at("probability")
    if scoring is None and not call.open:
        if prediction.model.classifies:
            score(call, "accuracy_score", truth, labels)
        return run.facts.scores[before:]
    for scorer in contents(scoring) if scoring else [None]:
        name = constant(scorer)
        if isinstance(name, str):
            base = max(
                (key for key in _SCORER_METRICS if name.startswith(key)), key=len, default=""
            )
            if metric := _SCORER_METRICS.get(base):
                guess = labels if _BY_NAME[metric].takes == "labels" else probabilities
                score(call, metric, truth, guess, name.rpartition("_")[2])
        elif isinstance(scorer, Scorer):
            _run_scorer(call, scorer, truth, probabilities if scorer.wants_scores else labels)
        else:
            prediction.model.escaped = True
    return run.facts.scores[before:]


def _run_scorer(call: Call, scorer: Scorer, truth: Data, guess: Data) -> None:
    flow = call.run.flow
    statement, flow.statement = flow.statement, scorer.site.statement
    call_value(flow, scorer.metric, Invocation(scorer.site.node, [truth, guess], scorer.keywords))
    flow.statement = statement


def old_display(call: Call) -> Value | None:
    """`plot_confusion_matrix(estimator, X, y)` and its like, which scikit-learn has removed."""
    name = call.name.removeprefix("plot_")
    return display_estimator(call, name) if name in _BY_NAME and name != call.name else None


def named_metric(name: str) -> str | None:
    """The kind of a metric that a deep-learning or boosting library names in its own way."""
    name = name.lower().replace("_", "")
    if "balanced" in name or any(
        word in name
        for word in ("f1", "fbeta", "fscore", "precision", "recall", "kappa", "matthews", "mcc")
    ):
        return SEES_RARE
    if any(
        word in name for word in ("positives", "negatives", "sensitiv", "specific", "confusion")
    ):
        return SEES_RARE
    if name in ("aucpr", "prauc", "auprc", "statscores", "jaccardindex"):
        return SEES_RARE
    if "auc" in name or "roc" in name.removeprefix("micro").removeprefix("macro"):
        return ROC_AUC
    return ACCURACY if "accuracy" in name or name in ("acc", "valacc", "error", "merror") else None
