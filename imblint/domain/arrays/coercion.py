"""See any value as data, and follow data through calls that the tables do not know."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Literal

from imblint.core.record import changed
from imblint.domain.arrays import joining
from imblint.domain.run import Run
from imblint.domain.values import ANY_COLUMN, OPAQUE, OTHER_CLASS, Amount, Data, Mask, meaning
from imblint.facts.counts import label_of
from imblint.facts.gaps import Lead
from imblint.facts.rows import Column, Draw, Filter, Origin, Rows
from imblint.flow.conditions import FALLBACK, TRUTHY
from imblint.flow.values import (
    Dict,
    Either,
    Instance,
    Seq,
    Test,
    Text,
    Unknown,
    Value,
    constant,
    contents,
    is_none,
    member,
)
from imblint.libraries import named

_NUMBER = re.compile(r"\d+(\.\d+)?")


def fresh(unseen: bool = False) -> Data:
    return Data(Rows(Origin(unseen=unseen)))


def opposite(label: str) -> str:
    if label.startswith("not "):
        return label[4:]
    return OTHER_CLASS.get(label, f"not {label}")


def mask_of(data: Data, label: str | None) -> Data:
    return changed(data.recoded(), role=Mask(data.labels, label))


def filling_of(value: Value | None) -> float | None:
    """The one number in `torch.ones(3)` or `[5.0] * 3`."""
    if not isinstance(value, Data) or value.role or value.column != ANY_COLUMN:
        return None
    origin = value.rows.origin
    labels = origin.counts.labels if origin.counts and not origin.site else ()
    return float(labels[0]) if len(labels) == 1 and _NUMBER.fullmatch(labels[0]) else None


def as_test(data: Data) -> Data:
    """`if label:` asks for class 1."""
    is_traced = data.rows.origin.site or (data.single and not data.rows.origin.unseen)
    return mask_of(data, "1") if is_traced and not data.role else data


def is_probability(value: Value | None) -> bool:
    guess = value.prediction if isinstance(value, Data) else None
    return bool(guess and guess.level == "probability")


def pooled_predictions(groups: Data) -> Data | None:
    """`results.groupby("patient").mean()`: the same model's scores, one row for each group."""
    columns = (groups.columns or {}).items()
    pooled = {
        name: one.recoded() for name, one in columns if isinstance(one, Data) and one.prediction
    }
    return Data(groups.rows, columns={**pooled}) if pooled else None


def seen_data(run: Run, value: Value | None) -> Data | None:
    """`value` as data if it is known to hold some."""
    value = meaning(value)
    if isinstance(value, Data):
        return value
    if isinstance(value, Either):
        found = [d for _, option in run.flow.options(value) if (d := seen_data(run, option))]
        return _most_eventful(run, found)
    if isinstance(value, Seq | Dict):
        pieces = list(_pieces(run, value))
        return joining.gather(run, value, pieces) if pieces else None
    if isinstance(value, Instance) and is_data_set(value):
        return as_data(run, value)
    return _drawn_file(value)


def _drawn_file(path: Value | None) -> Data | None:
    """`os.path.join(folder, name)` stands for its example, if a draw picked that name."""
    for field, _, _ in path.fields if isinstance(path, Text) else ():
        for name in contents(field):
            if isinstance(name, Data) and name.single and not name.role and name.rows.events(Draw):
                return name
    return None


def _most_eventful(run: Run, options: list[Data]) -> Data | None:
    """One option stands for all. The remedies that only the others went through count as lost."""
    if not options:
        return None
    chosen = max(options, key=lambda data: (len(data.rows.course), joining.is_weighted(data)))
    for data in options:
        if data is not chosen and (lost := data.rows.beyond(chosen.rows)):
            run.escape(Data(Rows(data.rows.origin, tuple(lost))))
    return joining.stand_in(chosen, options)


def _pieces(run: Run, container: Seq | Dict, depth: int = 3) -> Iterator[Data]:
    for item in dict.fromkeys(
        container.items if isinstance(container, Seq) else container.values()
    ):
        known = meaning(item)
        if isinstance(known, Either):
            inner = [meaning(option) for option in contents(known, depth)]
            known = _most_eventful(run, [data for data in inner if isinstance(data, Data)])
        known = _drawn_file(known) or _as_row(known) or known
        if isinstance(known, Data):
            yield known
        elif isinstance(known, Seq | Dict) and depth:
            parts = list(_pieces(run, known, depth - 1))
            is_record = (
                isinstance(known, Seq) and known.exact and len(parts) == len(known.items) > 1
            )
            if is_record and not any(part.role or part.augmented for part in parts):
                yield changed(joining.side_by_side(parts), members=tuple(parts))
            else:
                yield from parts


def fields_of(value: Value | None) -> dict[Any, Value]:
    """Of a dict, or of a dataclass or named tuple: `Sample(path=row.path, label=row.label)`."""
    if isinstance(value, Instance) and not (value.meaning or value.cls.find("__init__")):
        return value.attributes
    return value.entries if isinstance(value, Dict) and not value.others else {}


def is_one_example(value: Value | None) -> bool:
    """Other records hold results, or whole tables that have to stay apart."""
    found = [field for field in fields_of(value).values() if isinstance(field, Data)]
    return bool(found) and all(one.single and not (one.role or one.augmented) for one in found)


def _as_row(record: Value | None) -> Data | None:
    if not is_one_example(record):
        return None
    columns = {name: one for name, one in fields_of(record).items() if isinstance(one, Data)}
    return changed(joining.side_by_side([*columns.values()]), columns={**columns})


def bases_of(instance: Instance, kind: Literal["data", "network"]) -> list[str]:
    bases = instance.cls.library_bases()
    return [b for b in bases if named("models", "base", b.rpartition(".")[2]).get("of") == kind]


def is_data_set(instance: Instance) -> bool:
    return bool(instance.cls.find("__getitem__") or bases_of(instance, "data"))


def as_data(run: Run, value: Value | None) -> Data:
    """`value` as data. An unknown value becomes a source of rows, the same one each time."""
    if isinstance(value, Instance):
        if not isinstance(value.meaning, Data):
            value.meaning = _held_by(run, value)
            run.data_sets[value.meaning] = value
        return value.meaning
    if data := seen_data(run, value):
        return data
    if isinstance(value, Test) and value.key is not FALLBACK:
        label = "1" if value.key is TRUTHY else label_of(value.key)
        return mask_of(as_data(run, value.subject), label if value.holds else opposite(label))
    if isinstance(value, Unknown) and value.meaning is None:
        value.meaning = data = _from_unknown(run, value)
        return data
    if isinstance(value, Seq):
        if not isinstance(value.meaning, Data):
            inner = next((item for item in value.items if isinstance(item, Unknown)), None)
            value.meaning = as_data(run, inner) if inner else fresh()
        return value.meaning
    if isinstance(value, Either):
        # None of them is known to be data, so they all become one source of rows.
        options = [as_data(run, v) for _, v in run.flow.options(value) if not is_none(v)]
        for other in options[1:]:
            other.rows.origin.link(options[0].rows.origin)
        return _most_eventful(run, options) or fresh(unseen=True)
    if isinstance(value, Amount) and value.rows:
        return Data(value.rows).relabelled()
    return fresh(unseen=True)


def _from_unknown(run: Run, value: Unknown) -> Data:
    parent = value.parent
    if isinstance(parent, Unknown) and value.key is ...:
        return changed(as_data(run, parent), single=True)
    data = fresh(unseen=not value.is_input and value not in run.loaded)
    data.rows.origin.lead = run.lead_of(value)
    data.rows.origin.parsed = _is_parsed(run, value)
    if isinstance(parent, Unknown) and value.key is not None and not _was_filled(parent):
        # It may be a frame's column or an archive's array, so it is related but not the same.
        whole = as_data(run, parent) if parent.meaning is None else parent.meaning
        if isinstance(whole, Data):
            data.rows.origin.link(whole.rows.origin)
            data.rows.origin.unseen = whole.rows.origin.unseen
            if parent.is_input and isinstance(value.key, str):
                data.column = Column(value.key)
    return data


def _was_filled(holder: Unknown) -> bool:
    """`graph["user"].y = labels` would be lost if the whole were taken for one table."""
    stores = (one for one in (holder.children or {}).values() if isinstance(one, Unknown))
    return any(isinstance(held, Data) for one in stores for held in (one.children or {}).values())


def _is_parsed(run: Run, value: Value | None) -> bool:
    while isinstance(value, Unknown) and value not in run.parsed:
        value = value.parent
    return value in run.parsed


def _held_by(run: Run, instance: Instance) -> Data:
    """The rows that a data set object was given or loaded."""
    instance.meaning = fresh()  # so that an object that holds itself ends the search
    values = [*instance.arguments, *instance.attributes.values()]
    values.sort(key=lambda value: isinstance(value, Dict))  # every part may share a lookup table
    found = (seen_data(run, value) for value in values)
    held = [data for data in found if data and not joining.is_each_class(data.rows)]
    if not held:
        instance.meaning.rows.origin.lead = Lead(instance.site, instance.cls.definition.name)
        instance.meaning.rows.origin.made_as = _as_called(instance)
        return instance.meaning
    # Of a table and a list of signals with the same history, the one with a known source leads.
    held.sort(key=lambda data: not (data.rows.origin.site or data.rows.origin.lead))
    rows = joining.one_set(held, nested=True)
    if rows is None:
        for data in held:
            run.escape(data)
        return fresh(unseen=True)
    for data in held:
        data.rows.origin.link(rows.origin)
    return Data(rows)


def _as_called(instance: Instance) -> str | None:
    """None unless a known text, such as a path, tells this data set from others of its class."""
    known = [value for value in map(constant, instance.arguments) if value is not None]
    if not any(isinstance(value, str) for value in known):
        return None
    return f"{instance.cls.definition.name}({known})"


def through_unknown(run: Run, values: list[Value]) -> Value:
    """Rows keep their history through an unseen call that takes just one set of them."""
    given = [data for value in values if (data := seen_data(run, value))]
    rows = joining.one_set(given) if given else None
    if rows is None:
        result = member(Unknown(), None)
        if not given:
            run.loaded.add(result)
        return result
    augmented = next((data.augmented for data in given if data.augmented), None)
    column = Column(given[0].column.name if len(given) == 1 else None, object(), True)
    return Data(rows.then(Filter()), column, OPAQUE, augmented=augmented, single=given[0].single)


def lists_files(data: Data) -> bool:
    """A folder's file names on their own."""
    return is_listing(data.rows.origin.lead)


def is_listing(lead: Lead | None) -> bool:
    return bool(lead and named("files", "listing", lead.name.partition("(")[0]))
