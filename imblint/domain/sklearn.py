"""scikit-learn's classes, told apart by table and by their naming conventions."""

from __future__ import annotations

from imblint.domain import metrics
from imblint.domain.coercion import as_data
from imblint.domain.registry import Call, family, function, key_of, method
from imblint.domain.run import Run
from imblint.domain.values import Estimator, Transformer, changed, meaning
from imblint.facts.events import Model
from imblint.facts.rows import SEVERAL_COLUMNS
from imblint.flow.values import Seq, Unknown, Value, constant

CLASSIFIER_ENDINGS = (
    "Classifier", "ClassifierCV", "NB", "SVC", "LogisticRegression", "LogisticRegressionCV",
    "Perceptron", "DiscriminantAnalysis", "NearestCentroid", "LabelSpreading", "LabelPropagation",
)  # fmt: skip
_REGRESSOR_ENDINGS = (
    "Regressor", "Regression", "SVR", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet",
    "ElasticNetCV", "Lars", "Ranker",
)  # fmt: skip
CLASS_ENDINGS = (
    *CLASSIFIER_ENDINGS,
    *_REGRESSOR_ENDINGS,
    "Scaler",
    "Encoder",
    "Binarizer",
    "Vectorizer",
)
ESTIMATOR_LIBRARIES = {"sklearn", "imblearn", "xgboost", "lightgbm", "catboost"}
_DETECTORS = {"IsolationForest", "OneClassSVM", "LocalOutlierFactor", "EllipticEnvelope"}
WITHOUT_PROBABILITIES = {
    "LinearSVC", "RidgeClassifier", "RidgeClassifierCV", "Perceptron",
    "PassiveAggressiveClassifier", *_DETECTORS,
}  # fmt: skip
_KEEP_CLASSES = {"LabelEncoder", "LabelBinarizer", "OneHotEncoder", "OrdinalEncoder"}


def estimator(call: Call) -> Estimator | None:
    """Any library's `...Classifier` or `...Regressor`."""
    name = call.name
    classifies = name.endswith(CLASSIFIER_ENDINGS) or name in _DETECTORS
    if not classifies and not name.endswith(_REGRESSOR_ENDINGS):
        return None
    has_probabilities: bool | None = classifies and name not in WITHOUT_PROBABILITIES
    if name.startswith("Stacking") or key_of(call.dotted)[0] not in ESTIMATOR_LIBRARIES:
        has_probabilities = None
    elif name in ("SVC", "NuSVC"):
        asked = call.constant("probability", False)
        has_probabilities = None if asked is ... else bool(asked)
    elif name == "SGDClassifier":
        loss = call.constant("loss", "hinge")
        has_probabilities = None if loss is ... else loss in ("log", "log_loss", "modified_huber")
    site = call.site()
    model = Model(site, name, [], classifies, classifies, has_probabilities)
    model.is_baseline = name.startswith("Dummy")
    members = [v for v in call.values() if isinstance(meaning(v), Estimator)]
    kind = "ensemble" if members else "plain"
    return Estimator(name, site, model, call.named(), kind, tuple(members), call.open)


@family("sklearn")
def _by_convention(call: Call) -> Value | None:
    if made := estimator(call):
        return made
    if call.name[0].isupper() and not call.name.endswith("Display"):
        return Transformer(call.name)
    return metrics.old_display(call)


def wrapper(call: Call, kind: str, members: list[Value], inner: Value | None) -> Estimator:
    """An estimator that takes after the one that it wraps."""
    site = call.site()
    options = call.run.flow.options(inner) if inner else []
    wrapped = [known for _, v in options if isinstance(known := meaning(v), Estimator)]
    model = Model(site, None, [])
    if wrapped:
        model = changed(wrapped[0].model, site=site, fits=[], escaped=False)
    return Estimator(call.name, site, model, call.named(), kind, tuple(members), call.open)


def _unnamed(call: Call, steps: Value | None) -> list[Value]:
    """The estimators of a list of `(name, estimator)` pairs."""
    items = steps.items if isinstance(steps, Seq) else [Unknown()]

    def second(step: Value) -> Value:
        return step.items[1] if isinstance(step, Seq) and step.items[1:] else step

    return [call.run.flow.each(item, second) for item in items]


@function("sklearn.pipeline", "Pipeline", "steps")
@function("sklearn.pipeline", "make_pipeline")
@function("imblearn.pipeline", "Pipeline", "steps")
@function("imblearn.pipeline", "make_pipeline")
def _pipeline(call: Call) -> Value:
    steps = _unnamed(call, call.get("steps")) if call.name == "Pipeline" else call.args
    if steps and all(isinstance(step, Transformer) for step in steps):
        return Transformer("Pipeline")
    made = wrapper(call, "pipeline", steps, steps[-1] if steps else None)
    pairs = call.get("steps")
    if isinstance(pairs, Seq):
        made.step_names = tuple(
            constant(p.items[0]) if isinstance(p, Seq) and p.items else None for p in pairs.items
        )
    return made


def step(made: Estimator, index: Value) -> Value | None:
    """`pipeline["name"]` or `pipeline[-1]`."""
    key = constant(index)
    if isinstance(key, str) and key in made.step_names:
        key = made.step_names.index(key)
    if isinstance(key, int) and -len(made.members) <= key < len(made.members):
        return made.members[key]
    return None


@function("sklearn.model_selection", "GridSearchCV HalvingGridSearchCV", "estimator param_grid")
@function("sklearn.model_selection", "RandomizedSearchCV", "estimator param_distributions")
@function("sklearn.model_selection", "HalvingRandomSearchCV", "estimator param_distributions")
@function("sklearn.model_selection", "TunedThresholdClassifierCV", "estimator")
@function("sklearn.feature_selection", "RFECV", "estimator")
@function("skopt", "BayesSearchCV", "estimator search_spaces")
@function("optuna.integration", "OptunaSearchCV", "estimator param_distributions")
def _search(call: Call) -> Value:
    inner = call.get("estimator") or Unknown()
    return wrapper(call, "search", [inner], inner)


@function("sklearn.calibration", "CalibratedClassifierCV", "estimator")
def calibrator(call: Call) -> Value:
    inner = call.get("estimator", "base_estimator") or Unknown()
    made = wrapper(call, "calibrator", [inner], inner)
    made.model.classifies = made.model.predicts_labels = made.model.has_probabilities = True
    return made


@function("sklearn.frozen", "FrozenEstimator", "estimator")
def _frozen(call: Call) -> Value | None:
    inner = meaning(call.get("estimator"))
    return changed(inner, kind="frozen") if isinstance(inner, Estimator) else inner


@function("sklearn.ensemble", "VotingClassifier", "estimators")
@function("sklearn.ensemble", "StackingClassifier", "estimators final_estimator")
def _committee(call: Call) -> Value | None:
    made = estimator(call)
    assert made
    made.members = tuple(_unnamed(call, call.get("estimators")))
    made.kind = "ensemble" if call.name == "VotingClassifier" else "stack"
    if call.name == "VotingClassifier":
        made.model.has_probabilities = call.constant("voting") == "soft"
    return made


@function("sklearn.multiclass", "OneVsRestClassifier OneVsOneClassifier", "estimator")
@function("sklearn.model_selection", "FixedThresholdClassifier", "estimator")
def _reduction(call: Call) -> Value:
    inner = call.get("estimator") or Unknown()
    return wrapper(call, "pipeline", [inner], inner)


@function("sklearn.base", "clone", "estimator")
def _clone(call: Call) -> Value | None:
    original = meaning(call.get("estimator"))
    if not isinstance(original, Estimator):
        return call.get("estimator")
    model = changed(original.model, fits=[])
    return changed(original, model=model, parameters=dict(original.parameters))


@method(Transformer, "fit set_output set_params")
def _fit_transformer(call: Call, transformer: Transformer) -> Value:
    if len(call.args) > 1:
        call.run.escape(call.args[0], models=False)  # a selector learns from the labels
    return transformer


@method(Transformer, "transform fit_transform inverse_transform", "X")
def transform(call: Call, transformer: Value) -> Value:
    """Only the rows given here come out, whatever the transformer was fitted on."""
    name = transformer.name if isinstance(transformer, Transformer) else ""
    data = as_data(call.run, call.get("X", "y", "raw_documents"))
    if name == "MultiLabelBinarizer":
        return changed(data, column=SEVERAL_COLUMNS)
    if name in _KEEP_CLASSES or call.name == "inverse_transform":
        return data if data.prediction else data.relabelled()
    if name.endswith(("Scaler", "Imputer", "Normalizer")):
        return changed(data.recoded(), content=data.content)
    return changed(data.recoded(), columns=None)


@method(Transformer, "predict fit_predict", "X")
def _cluster(call: Call, transformer: Transformer) -> Value:
    return as_data(call.run, call.get("X")).recoded()


def estimator_attribute(run: Run, made: Estimator, name: str) -> Value | None:
    if name in ("best_estimator_", "estimator_") and made.kind == "search":
        inner = meaning(made.members[0])
        steps = inner.members if isinstance(inner, Estimator) and inner.step_names else None
        best = changed(made, kind="pipeline", name="best estimator")
        if steps and isinstance(inner, Estimator):
            last = changed(best, members=steps[-1:])  # a search fits clones, so it holds the fit
            return changed(best, members=(*steps[:-1], last), step_names=inner.step_names)
        return best
    if name == "named_steps":
        return made
    if name == "steps":
        return Seq([Seq([Unknown(), member]) for member in made.members])
    return None
