"""imbalanced-learn's samplers, ensembles and batch generators."""

from __future__ import annotations

from imblint.domain.coercion import as_data
from imblint.domain.datasets import stated
from imblint.domain.registry import Call, attributes, family, function, method
from imblint.domain.run import Run
from imblint.domain.values import BATCHES, INDICES, Data, Sampler, changed
from imblint.facts.rows import Filter, Rebalance
from imblint.flow.containers import pair
from imblint.flow.values import Dict, Seq, Unknown, Value, constant, number

SAMPLERS = {
    "imblearn.over_sampling": {
        "over": "RandomOverSampler SMOTE SMOTENC SMOTEN ADASYN BorderlineSMOTE KMeansSMOTE SVMSMOTE"
    },
    "imblearn.combine": {"over": "SMOTEENN SMOTETomek"},
    "imblearn.under_sampling": {
        "under": "RandomUnderSampler NearMiss ClusterCentroids InstanceHardnessThreshold "
        "CondensedNearestNeighbour",
        "clean": "TomekLinks EditedNearestNeighbours RepeatedEditedNearestNeighbours AllKNN "
        "OneSidedSelection NeighbourhoodCleaningRule",
    },
}
ENSEMBLES = {
    "BalancedRandomForestClassifier",
    "BalancedBaggingClassifier",
    "EasyEnsembleClassifier",
    "RUSBoostClassifier",
}
_KINDS = {
    name: kind
    for rows in SAMPLERS.values()
    for kind, names in rows.items()
    for name in names.split()
}


def _sampler(call: Call) -> Value:
    name, kind = call.name, _KINDS[call.name]
    strategy = call.get("sampling_strategy", "ratio") or next(iter(call.args), None)
    if name == "SMOTENC" and "sampling_strategy" not in call.keywords:
        strategy = None
    if isinstance(strategy, Dict):
        sizes = {value.identity() for value in strategy.values()}
        full = len(sizes) == 1 and len(strategy.entries) > 1
    else:
        full = strategy is None or isinstance(constant(strategy), str) or number(strategy) == 1
    interpolates = name == "ADASYN" or ("SMOTE" in name and name not in ("SMOTEN", "SMOTENC"))
    return Sampler(name, call.site(), kind, full and kind != "clean", interpolates)


for _module, _rows in SAMPLERS.items():
    function(_module, " ".join(_rows.values()))(_sampler)


def rebalance(sampler: Sampler, features: Data, labels: Data) -> Rebalance:
    features.rows.origin.link(labels.rows.origin)
    return Rebalance(
        sampler.site,
        sampler.kind,
        features.rows,
        labels.labels,
        sampler.full,
        sampler.name,
        features.content if sampler.interpolates else None,
        sampler.interpolates,
    )


@method(Sampler, "fit_resample fit_sample sample", "X y")
def fit_resample(call: Call, sampler: Sampler) -> Seq:
    features, labels = as_data(call.run, call.get("X")), as_data(call.run, call.get("y"))
    event = rebalance(sampler, features, labels)
    event.site = call.site()
    rows = sampler.latest = call.run.rebalanced(event)
    return pair(changed(features, rows=rows), changed(labels, rows=labels.rows.then(event)))


@attributes(Sampler)
def _kept_rows(run: Run, sampler: Sampler, name: str) -> Value | None:
    if name != "sample_indices_" or sampler.latest is None:
        return None
    indices = Data(sampler.latest, role=INDICES)
    run.escape(indices, models=False)
    return indices


@method(Sampler, "fit set_params set_output")
def _configure(call: Call, sampler: Sampler) -> Value:
    return sampler


@family("smote_variants")
def _variant(call: Call) -> Value | None:
    return (
        Sampler(call.name, call.site(), "over", True, True)
        if call.name[0].isupper() or "SMOTE" in call.name
        else None
    )


@function("imblearn", "FunctionSampler")
def _function_sampler(call: Call) -> Value:
    return Sampler(call.name, call.site(), "filter", False, False)


@function("imblearn.datasets", "make_imbalance", "X y")
def _make_imbalance(call: Call) -> Value:
    features, labels = as_data(call.run, call.get("X")), as_data(call.run, call.get("y"))
    strategy = call.get("sampling_strategy")
    counts = [number(v) or 0 for v in strategy.values()] if isinstance(strategy, Dict) else []
    if len(counts) > 1 and all(counts):
        data = changed(stated(call, counts), content=features.content)
        return pair(data, data)
    skewing = Filter()
    return pair(*(changed(data, rows=data.rows.then(skewing)) for data in (features, labels)))


@function("imblearn.keras", "BalancedBatchGenerator balanced_batch_generator", "X y")
def _balanced_batches(call: Call) -> Value:
    features, labels = as_data(call.run, call.get("X")), as_data(call.run, call.get("y"))
    event = rebalance(Sampler(call.name, call.site(), "batches", True, False), features, labels)
    batches = Data(call.run.rebalanced(event), role=BATCHES, members=(features, labels))
    return batches if call.name[0].isupper() else pair(batches, Unknown())
