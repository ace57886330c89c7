"""Saving models and tables."""

from __future__ import annotations

from imblint.domain.call import Arg, Call
from imblint.domain.saved_files import save
from imblint.flow.containers import new_dict
from imblint.flow.values import Value


def value(call: Call, saved: Value, *, path: Arg) -> Value:
    """`joblib.dump(model, path)` or `df.to_csv(path)`."""
    return save(call, path, saved)


def archive(call: Call, *, path: Arg) -> Value:
    """`np.savez(path, X=X, y=y)`."""
    unnamed = {f"arr_{i}": array for i, array in enumerate(call.args[1:])}
    return save(call, path, new_dict(call.keywords | unnamed))
