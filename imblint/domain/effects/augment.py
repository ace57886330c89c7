"""Calls that make variants of examples."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.arrays import indexing, score_columns
from imblint.domain.arrays.coercion import as_data, fresh
from imblint.domain.arrays.joining import side_by_side
from imblint.domain.call import Arg, Call
from imblint.domain.copied_folders import note_saved_variants
from imblint.domain.values import BATCHES, Data, LibraryObject
from imblint.flow.values import Unknown, Value, constant, contents


def variant(call: Call, data: Data) -> Value:
    """`np.fliplr(image)`: added beside its original, this augments."""
    if data.prediction:
        return score_columns.moved(data)
    return changed(data, augmented=call.site(), columns=None)


def composed(call: Call, *, steps: Arg) -> Value:
    """`Compose([RandomRotation(20), ToTensor()])` varies examples if one of its steps does."""
    found = (step for step in contents(steps or Unknown()) if isinstance(step, LibraryObject))
    return next(found, Unknown())


def batches(call: Call, *, features: Arg, labels: Arg, column: Arg, save_to_dir: Arg) -> Value:
    """`generator.flow(X, y)`, or a table of files with its labels in a `column`."""
    note_saved_variants(call.run, save_to_dir, call.site())
    given = [as_data(call.run, value) for value in (features, labels) if value]
    if not given:
        return fresh(unseen=True)
    if isinstance(name := constant(column), str):
        given.append(as_data(call.run, indexing.column_of(call.run, given[0], name)))
    site = call.site()
    members = (changed(given[0], augmented=site), *given[1:])
    return Data(side_by_side(given).rows, role=BATCHES, members=members, augmented=site)
