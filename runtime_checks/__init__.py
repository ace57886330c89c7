"""Reference implementations, assertions and hooks for class imbalance in live arrays.

Each name is imported on first use, so the package loads without its extras.
"""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .assertions.corrections import assert_sampler_balances as assert_sampler_balances
    from .assertions.corrections import assert_single_correction as assert_single_correction
    from .assertions.corrections import assert_weights_favor_rare as assert_weights_favor_rare
    from .assertions.predictions import assert_beats_majority as assert_beats_majority
    from .assertions.predictions import assert_calibrated as assert_calibrated
    from .assertions.splits import assert_no_leakage as assert_no_leakage
    from .assertions.splits import assert_stratified as assert_stratified
    from .assertions.splits import assert_true_base_rate as assert_true_base_rate
    from .comparison.compare import compare_remedies as compare_remedies
    from .comparison.result import RemedyComparison as RemedyComparison
    from .hooks.notebook import load_ipython_extension as load_ipython_extension
    from .hooks.notebook import unload_ipython_extension as unload_ipython_extension
    from .hooks.watcher import Watcher as Watcher
    from .hooks.watcher import watch as watch
    from .problems import ImbalanceError as ImbalanceError
    from .problems import ImbalanceWarning as ImbalanceWarning
    from .problems import InconclusiveWarning as InconclusiveWarning
    from .problems import TrueScoreWarning as TrueScoreWarning
    from .remedies.base_rate import BaseRateClassifier as BaseRateClassifier
    from .remedies.focal import FocalLoss as FocalLoss
    from .remedies.focal import focal_loss as focal_loss
    from .remedies.probabilities import correct_probabilities as correct_probabilities
    from .remedies.probabilities import cost_threshold as cost_threshold
    from .remedies.thresholds import best_threshold as best_threshold
    from .remedies.torch_weights import balanced_sampler as balanced_sampler
    from .remedies.torch_weights import pos_weight as pos_weight
    from .remedies.torch_weights import weighted_loss as weighted_loss
    from .remedies.training import balanced_class_weights as balanced_class_weights
    from .remedies.training import split_then_resample as split_then_resample
    from .remedies.training import tune_threshold as tune_threshold
    from .report.imbalance import ImbalanceReport as ImbalanceReport
    from .report.imbalance import imbalance_report as imbalance_report

_PACKAGES_BY_EXTRA = {
    None: (),
    "runtime": ("numpy", "sklearn"),
    "torch": ("torch", "numpy", "sklearn"),
}

_MODULES: dict[str, tuple[str | None, str]] = {
    "assertions.corrections": (
        "runtime",
        "assert_sampler_balances assert_single_correction assert_weights_favor_rare",
    ),
    "assertions.predictions": ("runtime", "assert_beats_majority assert_calibrated"),
    "assertions.splits": ("runtime", "assert_no_leakage assert_stratified assert_true_base_rate"),
    "comparison.compare": ("runtime", "compare_remedies"),
    "comparison.result": ("runtime", "RemedyComparison"),
    "hooks.notebook": ("runtime", "load_ipython_extension unload_ipython_extension"),
    "hooks.watcher": ("runtime", "Watcher watch"),
    "problems": (None, "ImbalanceError ImbalanceWarning InconclusiveWarning TrueScoreWarning"),
    "remedies.base_rate": ("runtime", "BaseRateClassifier"),
    "remedies.focal": ("torch", "FocalLoss focal_loss"),
    "remedies.probabilities": ("runtime", "correct_probabilities cost_threshold"),
    "remedies.thresholds": ("runtime", "best_threshold"),
    "remedies.torch_weights": ("torch", "balanced_sampler pos_weight weighted_loss"),
    "remedies.training": ("runtime", "balanced_class_weights split_then_resample tune_threshold"),
    "report.imbalance": ("runtime", "ImbalanceReport imbalance_report"),
}
"""The extra that each module needs, and its public names."""

_HOMES = {
    name: (module, extra) for module, (extra, names) in _MODULES.items() for name in names.split()
}


def _missing_package(extra: str | None) -> str | None:
    return next((name for name in _PACKAGES_BY_EXTRA[extra] if not find_spec(name)), None)


# Only what can be imported, so that `import *` and `help` work without torch.
__all__ = [name for name, (_, extra) in _HOMES.items() if not _missing_package(extra)]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, extra = _HOMES[name]
    if package := _missing_package(extra):
        raise ModuleNotFoundError(
            f"runtime_checks.{name} needs {package}, from the imblint[{extra}] extra: "
            f'run `pip install ".[{extra}]"` in your clone of imblint',
            name=package,
        )
    value = globals()[name] = getattr(import_module(f".{module}", __name__), name)
    return value
