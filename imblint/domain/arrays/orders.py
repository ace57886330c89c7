"""The order of per-class values, and whether each still has its label beside it."""

from __future__ import annotations

from imblint.core.record import changed
from imblint.domain.run import Run
from imblint.domain.values import CLASSES, Amount, Data, meaning
from imblint.facts.orders import Order, ReadByPosition
from imblint.flow.site import Site
from imblint.flow.values import Dict, Seq, Unknown, Value, contents
from imblint.syntax import nodes as n


def shared(amounts: list[Amount]) -> Order | None:
    """`counts / counts.sum()` keeps the order. Series in different orders align by label."""
    found = {amount.order for amount in amounts if amount.shape != "one"}
    return found.pop() if len(found) == 1 else None


def gathered(container: Seq | Dict, made: Amount, inner: list[Amount]) -> Amount:
    """`[1 / n for n in counts.values()]` has lost the labels, and so has `dict(enumerate(w))`."""
    size = len(container.items if isinstance(container, Seq) else container.values())
    order = shared(inner) if size == 1 and inner[0].shape != "class" else None
    keys = [key for key, _ in container.others] if isinstance(container, Dict) else []
    unlabelled = all(isinstance(key, Unknown) and key.is_position for key in keys)
    return changed(made, order=order, positional=unlabelled if order else made.positional)


def unordered(value: Value) -> Value:
    """A value that is sorted, or filed under an index, leaves its place in the order."""
    if isinstance(value, Amount | Data) and value.order:
        return changed(value, order=None)
    if isinstance(value, Seq) and value.kind == "tuple":
        items = [item if isinstance(item, Seq) else unordered(item) for item in value.items]
        return value if items == value.items else changed(value, items=items)
    return value


def looked_up(run: Run, table: Dict) -> Value | None:
    """`weights[i]` finds a class by its label, wherever it stands in the dict."""
    if table.entries or any(isinstance(k, Unknown) and k.is_position for k, _ in table.others):
        return None
    found = [*map(unordered, table.values())]
    return None if found == list(table.values()) else run.flow.any_of(found)


def ascending(run: Run, labels: Value | None, in_place: bool) -> Value | None:
    """`sorted(y)` or `y.sort()`: the classes now first appear in the order of their labels."""
    if isinstance(labels, Data) and not labels.role:
        if in_place:
            run.overwrite(labels, sorted_by=labels.labels)
        return changed(labels, sorted_by=labels.labels)
    if not isinstance(labels, Seq) or labels.exact or not labels.items:
        return None
    known = [meaning(item) for item in labels.items]
    plain = [item for item in known if isinstance(item, Data) and not item.role]
    if len(plain) < len(known):
        return None
    items: list[Value] = [changed(item, sorted_by=item.labels) for item in plain]
    if in_place:
        run.flow.set_field(labels, "items", items)
    return run.flow.sequence(items, exact=False)


def note_sorting(run: Run, value: Value | None) -> None:
    """`sorted(counts.items())` or `classes.sort()`."""
    if isinstance(value, Seq) and (items := [*map(unordered, value.items)]) != value.items:
        run.flow.set_field(value, "items", items)
    elif isinstance(value, Data):
        run.overwrite(value, order=None)


def note_reading(run: Run, weights: Amount, site: Site) -> None:
    """`CrossEntropyLoss(weight=weights)` or `weights[labels]`."""
    by_class = weights.shape in ("class", "unknown") and weights.falls_with_frequency
    if by_class and weights.order and weights.positional:
        run.facts.read_by_position.append(ReadByPosition(site, weights.order))


def note_numbering(run: Run, value: Value, node: n.Expr) -> None:
    """`enumerate(labels.unique())` may number the classes in that very order."""
    called = n.dotted(node.func) if isinstance(node, n.Call) else None
    for known in map(meaning, contents(value)) if called in ("enumerate", "zip") else ():
        are_keys = isinstance(known, Amount) and known.shape == "class" and known.of_keys
        are_classes = isinstance(known, Data) and known.role is CLASSES
        if isinstance(known, Amount | Data) and known.order and (are_keys or are_classes):
            run.facts.numberings.append(known.order)


def note_lookup(run: Run, classes: Data) -> None:
    """`names.index(label)` numbers the classes in the order of `names`."""
    if classes.role is CLASSES and classes.order:
        run.facts.numberings.append(classes.order)
