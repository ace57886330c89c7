"""Which callables are watched, and by which observer. A new API is a new row."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .calls import is_library_file


class Observer(NamedTuple):
    module: str
    """Imported at the first call, as it needs NumPy."""
    after: str | None = None
    """The function in it that is told of the call when that has returned."""
    before: str | None = None
    """The one that is told first: a mistake should not wait for a long fit."""
    internal: bool = False
    """It also sees the calls that libraries make."""
    is_step: bool = False
    """It is part of a torch training step, so it must cost next to nothing."""
    is_sampled: bool = False
    """Some of the steps are enough."""
    is_bound_early: bool = False
    """Objects keep this method from when they were made, which may be before the watch."""


_METRIC = Observer("on_metrics", "metric", internal=True)
_RESAMPLE = Observer("on_splits", "resample")
_LOSS = Observer("on_torch", "loss", internal=True, is_step=True, is_sampled=True)
_PREDICT = Observer("on_fits", "predict")
_TRAIN = Observer("on_boosters", "trained", "train")
_CV = Observer("on_boosters", before="train")
_UPDATE = Observer("on_torchmetrics", "update", internal=True, is_step=True, is_bound_early=True)
_LIGHTNING = {
    "LightningModule.log": Observer("on_torchmetrics", "log", internal=True, is_step=True),
    "Trainer.test Trainer.validate": Observer("on_torchmetrics", "evaluate"),
}
_TORCHMETRICS = (
    "accuracy auroc average_precision cohen_kappa confusion_matrix f1_score fbeta_score "
    "hamming_distance jaccard_index matthews_corrcoef precision precision_recall_curve recall roc "
    "specificity stat_scores"
)

_CALLABLES = {
    "imblearn.base": {
        "BaseSampler.fit_resample FunctionSampler.fit_resample": _RESAMPLE,
    },
    "imblearn.pipeline": {"Pipeline.fit_resample": _RESAMPLE},
    "imblearn.metrics": {
        "classification_report_imbalanced geometric_mean_score sensitivity_score "
        "sensitivity_specificity_support": _METRIC,
    },
    "sklearn.model_selection": {
        "train_test_split": Observer("on_splits", "train_test_split"),
        "cross_val_predict": Observer("on_fits", "out_of_fold_predictions", "cross_validate"),
        "cross_val_score cross_validate learning_curve permutation_test_score "
        "validation_curve": Observer("on_fits", before="cross_validate"),
    },
    "sklearn.metrics": {
        "accuracy_score average_precision_score balanced_accuracy_score brier_score_loss "
        "class_likelihood_ratios classification_report cohen_kappa_score confusion_matrix "
        "confusion_matrix_at_thresholds d2_brier_score d2_log_loss_score metric_at_thresholds "
        "det_curve f1_score fbeta_score hamming_loss jaccard_score log_loss matthews_corrcoef "
        "multilabel_confusion_matrix precision_recall_curve precision_recall_fscore_support "
        "precision_score recall_score roc_auc_score roc_curve zero_one_loss": _METRIC,
    },
    "sklearn.calibration": {"calibration_curve": _METRIC},
    "torch.nn.functional": {
        "binary_cross_entropy binary_cross_entropy_with_logits cross_entropy nll_loss": _LOSS,
    },
    "torch.autograd": {"backward": _LOSS._replace(module="loss_arguments", after="backward")},
    "torch.utils.data.dataset": {"random_split": Observer("on_torch", "random_split")},
    "torch.utils.data.sampler": {
        "WeightedRandomSampler.__init__": Observer("on_torch", "new_sampler"),
    },
    "torch.utils.data.dataloader": {
        "DataLoader.__init__": Observer("on_torch", "new_loader"),
        "DataLoader.__iter__": Observer("on_torch", "new_epoch", internal=True),
    },
    "torch.optim.optimizer": {
        "Optimizer.__init__": Observer("on_torch", "new_optimizer", internal=True),
    },
    "torchmetrics.functional.classification": {
        " ".join(
            f"{task}_{name}" for task in ("binary", "multiclass") for name in _TORCHMETRICS.split()
        ): Observer("on_torchmetrics", "function", internal=True, is_step=True),
    },
    "torchmetrics.classification": {
        "BinaryConfusionMatrix.update BinaryPrecisionRecallCurve.update BinaryStatScores.update "
        "MulticlassConfusionMatrix.update MulticlassPrecisionRecallCurve.update "
        "MulticlassStatScores.update": _UPDATE,
    },
    "torchmetrics.metric": {
        "Metric.__init__": Observer("on_torchmetrics", "new_metric", internal=True),
    },
    "lightning.pytorch": _LIGHTNING,
    "pytorch_lightning": _LIGHTNING,
    "keras.metrics": {
        "AUC.__init__ F1Score.__init__ FBetaScore.__init__ Precision.__init__ Recall.__init__ "
        "TruePositives.__init__": Observer("on_keras", "new_metric"),
    },
    "xgboost": {"train": _TRAIN, "cv": _CV, "Booster.predict Booster.inplace_predict": _PREDICT},
    "lightgbm": {"train": _TRAIN, "cv": _CV, "Booster.predict": _PREDICT},
    "catboost": {"train CatBoost.fit": _TRAIN, "cv": _CV, "CatBoost.predict": _PREDICT},
    "runtime_checks.remedies.thresholds": {"best_threshold": _METRIC},
    "runtime_checks.report.imbalance": {"imbalance_report": _METRIC},
    "runtime_checks.remedies.focal": {"focal_loss": _LOSS},
    "runtime_checks.comparison.compare": {
        "compare_remedies": Observer("on_fits", before="compare_remedies"),
    },
    "runtime_checks.assertions.predictions": {"assert_beats_majority": _METRIC},
}

_MODEL_METHODS = {
    "fit": Observer("on_fits", before="fit"),
    "partial_fit": Observer("on_fits", "partial_fit"),
    "score": Observer("on_metrics", "score", "before_score"),
    "predict": _PREDICT,
    "predict_proba": _PREDICT,
    "decision_function": _PREDICT,
}
_SPLITTER_METHODS = {"split": Observer("on_splits", "splitter")}

_FAMILIES = {
    "sklearn.base.ClassifierMixin": _MODEL_METHODS,
    "sklearn.pipeline.Pipeline": _MODEL_METHODS,
    "sklearn.model_selection._search.BaseSearchCV": _MODEL_METHODS,
    "sklearn.feature_selection.RFECV": _MODEL_METHODS,
    "catboost.CatBoostClassifier": _MODEL_METHODS,
    "keras.Model": {
        "fit": Observer("on_keras", "fitted", "fit"),
        "evaluate": Observer("on_keras", "evaluate"),
        "predict": _PREDICT,
    },
    "sklearn.model_selection.BaseCrossValidator": _SPLITTER_METHODS,
    "sklearn.model_selection.BaseShuffleSplit": _SPLITTER_METHODS,
    "sklearn.model_selection._split._RepeatedSplits": _SPLITTER_METHODS,
}
"""The methods of these classes and of all their subclasses in libraries."""

UNWATCHED = {
    "autogluon": "AutoGluon",
    "cuml": "cuML",
    "dask_ml": "Dask-ML",
    "datasets": "Hugging Face datasets",
    "evaluate": "Hugging Face evaluate",
    "fastai": "fastai",
    "fasttext": "fastText",
    "flaml": "FLAML",
    "flax": "Flax",
    "h2o": "H2O",
    "ignite": "Ignite",
    "jax": "JAX",
    "mxnet": "MXNet",
    "paddle": "Paddle",
    "pycaret": "PyCaret",
    "pyspark": "PySpark",
    "pytorch_tabnet": "TabNet",
    "river": "River",
    "skorch": "skorch",
    "statsmodels": "statsmodels",
    "tensorflow": "TensorFlow outside Keras",
    "tf_keras": "Keras 2",
    "torcheval": "TorchEval",
    "tpot": "TPOT",
    "transformers": "Transformers",
}
"""Libraries that split, fit or score out of sight, by package. A run names those that it met."""


def imported_targets() -> Iterator[tuple[Any, str, Observer]]:
    """The module or class, the name in it, and its observer, for what is imported so far."""
    for module_name, groups in _CALLABLES.items():
        for paths, observer in groups.items():
            for path in paths.split():
                class_name, _, name = path.rpartition(".")
                owner = _loaded(module_name, class_name)
                if name in getattr(owner, "__dict__", ()):
                    yield owner, name, observer
    for path, methods in _FAMILIES.items():
        for member in _family(_loaded(*path.rsplit(".", 1))):
            for name, observer in methods.items():
                owner = next((base for base in member.__mro__ if name in vars(base)), None)
                if owner and _is_library_class(owner):
                    yield owner, name, observer


def _loaded(module_name: str, name: str) -> Any:
    module = sys.modules.get(module_name)
    return vars(module).get(name) if module and name else module


def _family(root: Any) -> Iterator[type]:
    if root:
        yield root
        for child in root.__subclasses__():
            yield from _family(child)


def _is_library_class(cls: type) -> bool:
    path = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return path is not None and is_library_file(path)
