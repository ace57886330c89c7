"""Transformers with scikit-learn's interface."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays.coercion import as_data
from imblint.domain.call import Arg, Call
from imblint.domain.values import Kept, Transformer
from imblint.facts.rows import SEVERAL_COLUMNS
from imblint.flow.values import Value


def new(call: Call, *, keeps: Kept | None = None) -> Value:
    """`StandardScaler()`."""
    return Transformer(keeps)


def learn(call: Call, transformer: Transformer, *, features: Arg, labels: Arg) -> Value:
    """`selector.fit(X, y)`, which learns from the labels."""
    if features and labels:
        call.run.escape(features, models=False)
    return transformer


def apply(call: Call, transformer: Value, *, features: Arg, keeps: Kept | None = None) -> Value:
    """`scaler.transform(X)`: only these rows come out, whatever it was fitted on."""
    own = transformer.keeps if isinstance(transformer, Transformer) else None
    data = as_data(call.run, features)
    if data.prediction and not data.prediction.is_labels:  # an isotonic map
        call.run.facts.calibrations.append((call.site(), data.prediction))
    if own == "several targets":
        return changed(data, column=SEVERAL_COLUMNS)
    if "classes" in (own, keeps):
        return data if data.prediction else data.relabelled()
    if own:
        return changed(data.recoded(), content=data.content)
    return changed(data.recoded(), columns=None)
