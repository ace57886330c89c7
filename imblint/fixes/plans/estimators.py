"""Which estimators surely have which method. The flow also goes by naming conventions."""

from __future__ import annotations

from imblint.facts.events import Model
from imblint.fixes.code.tree import Code, require

_DECIDE_BY_MARGIN = {
    "SVC", "NuSVC", "LinearSVC", "SGDClassifier", "Perceptron", "PassiveAggressiveClassifier",
    "LogisticRegression", "LogisticRegressionCV", "LinearDiscriminantAnalysis",
    "QuadraticDiscriminantAnalysis", "GradientBoostingClassifier",
    "HistGradientBoostingClassifier", "AdaBoostClassifier",
}  # fmt: skip
_WITH_DECISION_FUNCTION = _DECIDE_BY_MARGIN | {"RidgeClassifier", "RidgeClassifierCV"}
ONE_LABEL_A_ROW = _DECIDE_BY_MARGIN | {
    "LGBMClassifier", "GaussianNB", "MultinomialNB", "BernoulliNB", "ComplementNB",
    "BaggingClassifier", "VotingClassifier", "BalancedBaggingClassifier", "EasyEnsembleClassifier",
    "RUSBoostClassifier",
}  # fmt: skip
_KNOWN = _WITH_DECISION_FUNCTION | ONE_LABEL_A_ROW | {
    "RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier", "MLPClassifier",
    "KNeighborsClassifier", "XGBClassifier", "XGBRFClassifier", "CatBoostClassifier",
    "BalancedRandomForestClassifier",
}  # fmt: skip
_SWITCHES = {"SGDClassifier": "loss", "SVC": "probability", "NuSVC": "probability"}
_OTHER_SHAPES = ("OneVsOne", "OutputCode", "MultiOutput", "ClassifierChain", "MultiLabel")


def scoring_method(code: Code, models: list[Model]) -> str:
    """The method that gives scores for all of these."""
    require(not code.uses_any(*_OTHER_SHAPES))
    if all(_has_probabilities(code, model) for model in models):
        return "predict_proba"
    # A calibrator goes by the name of the model inside it, but has no decision function.
    require(not (code.uses_any("Calibrated") and any(m.has_probabilities for m in models)))
    require(all(model.name in _WITH_DECISION_FUNCTION for model in models))
    return "decision_function"


def _has_probabilities(code: Code, model: Model) -> bool:
    switch = _SWITCHES.get(model.name or "")
    may_be_searched = switch and code.uses_any(f"{switch}'", f'{switch}"', "set_params")
    return bool(model.has_probabilities) and model.name in _KNOWN and not may_be_searched
