"""Lists, tuples and dicts: reading, writing, iterating and their methods."""

from __future__ import annotations

from collections.abc import Sequence

from imblint.core.record import changed
from imblint.flow.conditions import Assumption, Condition, compatible
from imblint.flow.domain import Invocation
from imblint.flow.machine import Flow
from imblint.flow.modules import module_attribute
from imblint.flow.operators import MOST_ITEMS, at_most
from imblint.flow.settings import absent
from imblint.flow.values import (
    NONE,
    Class,
    Const,
    Dict,
    Either,
    Entries,
    Function,
    Instance,
    Module,
    Ref,
    Section,
    Seq,
    Setting,
    Slice,
    Thing,
    Unknown,
    Value,
    constant,
    contents,
    flag,
    is_none,
    member,
)
from imblint.syntax import nodes as n

MOST_KINDS = 24
MOST_CHOICES = 8


def new_dict(entries: dict[str, Value] | None = None) -> Dict:
    return Dict(Entries(entries or {}), [])


def pair(*items: Value) -> Seq:
    return Seq(list(items), kind="tuple")


def elements(flow: Flow, value: Value, node: n.Expr) -> Seq:
    """What iterating over `value` gives."""
    if isinstance(value, Either):
        options = [option for _, option in flow.options(value) if not is_none(option)]
        if options and all(isinstance(option, Seq) for option in options):
            lists = [elements(flow, option, node) for option in options]
            if len(lists) == 1 or are_alike(lists):
                return lists[0]
            return Seq([item for one in lists for item in one.items], False)
        return Seq([flow.each(value, lambda option: element(flow, option, node))], False)
    if special := flow.domain.element(value, node):
        return Seq([special], False)
    if isinstance(value, Seq) and value.kind == "steps":
        return Seq([member(value, None)], False)  # two loops over one range share no value
    if isinstance(value, Seq) and value.items:
        return value if value.exact else _distinct(flow, value)
    if isinstance(value, Dict) and (value.entries or value.others):
        keys = [*map(Const, value.entries), *(key for key, _ in value.others)]
        return Seq(keys, not value.others)
    return Seq([member(value, ...)], False)


def are_alike(lists: Sequence[Value]) -> bool:
    """As where a config is read twice."""
    found = (one for one in lists if isinstance(one, Seq))
    return len({(one.exact, *(item.identity() for item in one.items)) for one in found}) == 1


def _distinct(flow: Flow, sequence: Seq) -> Seq:
    """One stand-in for each kind of item, so that loops over gathered lists stay small."""

    def kind(item: Value) -> object:
        if isinstance(item, Seq):
            return tuple(part.identity() for part in item.items)
        if isinstance(item, Either):
            return frozenset(kind(option) for _, option in item.options)
        return Unknown if isinstance(item, Unknown) and not item.meaning else item.identity()

    items = list({kind(item): item for item in sequence.items}.values())
    return Seq(at_most(flow, items, MOST_KINDS), False)


def element(flow: Flow, value: Value, node: n.Expr) -> Value:
    return flow.any_of(elements(flow, value, node).items)


def unpack(flow: Flow, value: Value, count: int, node: n.Expr) -> list[Value]:
    if isinstance(value, Either):
        options = [(when, unpack(flow, v, count, node)) for when, v in flow.options(value)]
        return [flow.join([(when, parts[i]) for when, parts in options]) for i in range(count)]
    value = as_tuple(value)
    if isinstance(value, Seq) and value.exact and len(value.items) == count:
        return value.items
    if parts := flow.domain.unpack(value, count):
        return parts
    if isinstance(value, Unknown):
        return [value.child(position) for position in range(count)]
    if isinstance(value, Seq) and len(value.items) == 1 and not value.exact:
        return value.items * count
    flow.domain.escape(value)
    return [member(Unknown(), None) for _ in range(count)]


def as_tuple(value: Value) -> Value:
    """A named tuple's fields. No other object that lacks these methods can be taken apart."""
    if not isinstance(value, Instance) or not (names := value.cls.fields()):
        return value
    cls = value.cls
    if any(map(cls.find, ("__iter__", "__getitem__", "__init__"))) or value.meaning:
        return value
    return pair(*(value.attributes.get(name) or cls.find(name) or Unknown() for name in names))


def with_fields(flow: Flow, instance: Instance, changes: dict[str, Value]) -> Instance:
    """A copy of the object."""
    fields = flow.slots()
    fields.update(instance.attributes | changes)
    return changed(instance, attributes=fields)


def get_item(flow: Flow, value: Value, index: Value, node: n.Expr) -> Value:
    found = _item(flow, value, index, node)
    if isinstance(index, Thing) and isinstance(value, Seq | Dict | Unknown):
        holders = (one for _, one in flow.options(found) if isinstance(one, Seq | Dict | Unknown))
        flow.keys.update(dict.fromkeys(holders, index))
    return found


def _item(flow: Flow, value: Value, index: Value, node: n.Expr) -> Value:
    if isinstance(value, Either):
        return flow.each(value, lambda option: get_item(flow, option, index, node))
    if isinstance(index, Either | Thing) and _is_chosen_unseen(value, index):
        index = flag(None)
    if isinstance(index, Either):
        return flow.each(index, lambda option: get_item(flow, value, option, node))
    if isinstance(value, Module):  # `globals()[name]` or `losses.__dict__[name]`
        name = constant(index)
        return (isinstance(name, str) and module_attribute(flow, value, name)) or Unknown()
    if isinstance(index, Setting) and _is_switch(value):
        index = index.flag
    if isinstance(index, Const):
        key = index.value
        value = as_tuple(value) if isinstance(key, int) else value
        if isinstance(value, Section) and key not in value.entries:
            return absent(value, key)
        if isinstance(value, Dict) and key in value.entries:
            return flow.narrow(value.entries[key])
        if isinstance(value, Dict) and isinstance(key, str) and (own := _unused_default(value)):
            value.entries[key] = own  # It is the same one in every branch that asks for it.
            return own
        exact = isinstance(value, Seq) and value.exact and isinstance(key, int)
        if exact and isinstance(value, Seq) and -len(value.items) <= key < len(value.items):
            return flow.narrow(value.items[key])
    if result := flow.domain.item(value, index, node):
        return result
    if isinstance(value, Seq):
        if isinstance(index, Slice):
            return _slice(flow, value, index)
        if value.items and isinstance(index, Const) and index.value == -1:
            return _some(flow, value.items[-1:], index)
        return _some(flow, value.items, index)
    if isinstance(value, Dict):
        if isinstance(index, Const):
            return _some(flow, [_under(flow, *pair, index) for pair in value.others], index)
        if isinstance(index, Unknown) and not value.others and value.entries:
            usual = index.default.value if isinstance(index.default, Const) else None
            return flow.join(
                [
                    (
                        (
                            Assumption(
                                index, key, True, None if usual is None else key == usual, True
                            ),
                        ),
                        item,
                    )
                    for key, item in value.entries.items()
                ]
            )
        return _some(flow, value.values(), index)
    if isinstance(value, Unknown):
        return value.child(index.value if isinstance(index, Const) else index)
    return Unknown()


def _under(flow: Flow, key: Value, item: Value, wanted: Const) -> Value:
    """`{k: table[k] for k in names}` holds a choice by `k`, which a known key settles."""
    if not isinstance(item, Either):
        return item
    asked = (Assumption(key, wanted.value, True),)
    return flow.join([option for option in item.options if compatible(option[0], asked)])


def _unused_default(mapping: Dict) -> Value | None:
    """A container of its own for a new key of a `defaultdict(list)` or `defaultdict(dict)`."""
    match mapping.others:
        case [(Unknown(), Seq(items=[]) as default)]:
            return changed(default, items=[])
        case [(Unknown(), Dict(others=[]) as inner)] if not inner.entries:
            return new_dict()
    return None


def _is_switch(value: Value) -> bool:
    """`SAMPLERS[cfg.sampler]`: a short table of code, of which any entry can be chosen."""
    if not isinstance(value, Dict) or value.others or len(value.entries) > MOST_CHOICES:
        return False
    if isinstance(value, Section):  # `cfg.loss_options[cfg.loss]`
        return bool(value.entries) and all(isinstance(item, Section) for item in value.values())
    return any(isinstance(item, Function | Class | Ref | Thing) for item in value.values())


def _is_chosen_unseen(table: Value, name: Value) -> bool:
    """`TRAINERS[name]`, where the flag behind `name` was lost. It is a flag all the same."""
    if not isinstance(table, Dict) or not _is_switch(table):
        return False
    is_code = all(isinstance(item, Function | Class | Ref) for item in table.values())
    return is_code and all(constant(option) is None for option in contents(name))


def _some(flow: Flow, values: list[Value], index: Value) -> Value:
    if all(isinstance(value, Const) for value in values):
        return flag(None)
    return flow.any_of(values, None if isinstance(index, Const) else index)


def _slice(flow: Flow, sequence: Seq, index: Slice) -> Seq:
    bounds = [b or NONE for b in (index.lower, index.upper, index.step)]
    known = [b.value for b in bounds if isinstance(b, Const) and isinstance(b.value, int | None)]
    if sequence.exact and len(known) == len(bounds) and known[2] != 0:
        return flow.sequence(sequence.items[slice(*known)], kind=sequence.kind)
    return flow.sequence(list(sequence.items), False)


def put(flow: Flow, container: Value, index: Value, value: Value) -> None:
    if isinstance(container, Dict):
        if isinstance(index, Const):
            flow.write(container.entries, index.value, value)
        else:
            _add_pairs(flow, container, [(index, value)])
        if flow.registers_from_afar:
            leave_open(flow, container)
    elif isinstance(container, Seq):
        position = index.value if isinstance(index, Const) else None
        size = len(container.items)
        if container.exact and isinstance(position, int) and -size <= position < size:
            items = list(container.items)
            items[position] = value
            flow.set_field(container, "items", items)
        else:
            _add(flow, container, [value], exact=False)
        container.meaning = None
    elif isinstance(container, Unknown) and isinstance(index, Const):
        set_child(flow, container, index.value, value)
        flow.domain.escape(value)
    else:
        flow.domain.escape(value)


def set_child(flow: Flow, owner: Unknown, key: object, value: Value) -> None:
    """`args.lr = 0.1`: what the code stores in an unseen object is there to be read again."""
    owner.child(key)
    flow.write(owner.children or {}, key, value)


def update(flow: Flow, target: Dict, source: Value, node: n.Expr) -> None:
    """Add the pairs of a dict, or of a sequence of pairs."""
    if isinstance(source, Either):
        options = flow.options(source)
        dicts = [(when, option) for when, option in options if isinstance(option, Dict)]
        for key in dict.fromkeys(key for _, option in dicts for key in option.entries):
            before = target.entries.get(key, NONE)
            choices = [(when, option.entries.get(key, before)) for when, option in dicts]
            flow.write(target.entries, key, flow.join(choices))
        _add_pairs(flow, target, [other for _, option in dicts for other in option.others])
        if any(not isinstance(option, Dict | Const) for _, option in options):
            leave_open(flow, target)
    elif isinstance(source, Dict):
        for key, value in list(source.entries.items()):
            flow.write(target.entries, key, value)
        _add_pairs(flow, target, source.others)
    elif isinstance(source, Seq):
        for item in source.items:
            put(flow, target, *unpack(flow, item, 2, node))
    elif not is_none(source):
        for key, value in (getattr(source, "children", None) or {}).items():
            if isinstance(key, str) and (not isinstance(value, Unknown) or value.default):
                flow.write(target.entries, key, value)  # a flag, or what the code stored there
        leave_open(flow, target)


def _add_pairs(flow: Flow, target: Dict, pairs: list[tuple[Value, Value]]) -> None:
    if pairs:
        room = max(MOST_ITEMS - len(target.others), 0)
        at_most(flow, [value for _, value in pairs], room)
        flow.set_field(target, "others", target.others + pairs[:room])


def leave_open(flow: Flow, target: Dict) -> None:
    """It may have keys that were not seen."""
    if not any(type(value) is Unknown for _, value in target.others):
        _add_pairs(flow, target, [(Unknown(), Unknown())])


def _add(
    flow: Flow, sequence: Seq, values: list[Value], exact: bool, position: int | None = None
) -> None:
    deeper = len(flow.when) > sequence.born[0] or len(flow.open_loops) > sequence.born[1]
    items = sequence.items
    room, position = max(MOST_ITEMS - len(items), 0), len(items) if position is None else position
    if sequence.exact and (not exact or deeper or len(values) > room):
        flow.set_field(sequence, "exact", False)
    if added := at_most(flow, values, room):
        flow.set_field(sequence, "items", items[:position] + added + items[position:])
    sequence.meaning = None


def extend(flow: Flow, sequence: Seq, values: Value, node: n.Expr) -> None:
    more = values if isinstance(values, Seq) else Seq([element(flow, values, node)], False)
    _add(flow, sequence, list(more.items), more.exact)
    _note_additions(flow, sequence, more.items, node)


def _note_additions(flow: Flow, sequence: Seq, values: list[Value], node: n.Expr) -> None:
    if len(sequence.added) < MOST_ITEMS:
        added = [(flow.site(node), v) for v in values if isinstance(v, Thing | Either | Seq)]
        if added:
            flow.set_field(sequence, "added", (*sequence.added, *added))


def as_decided(flow: Flow, value: Value, when: Condition) -> Value:
    """A constant that a test of the data chose stands for that test, as in `1 if p > t else 0`."""
    when, chosen = value.options[0] if isinstance(value, Either) else (when, value)
    if isinstance(chosen, Const) and when and isinstance(test := when[-1].subject, Thing):
        arms = [option for _, option in value.options] if isinstance(value, Either) else []
        both = arms[:: 1 if when[-1].holds else -1] if len(arms) == 2 else []
        return flow.domain.selected(test, *both) or value
    return value


def list_method(flow: Flow, sequence: Seq, name: str, call: Invocation) -> Value | None:
    if name in ("append", "add") and call.args:
        when = flow.when[sequence.born[0] :]
        added = [as_decided(flow, call.args[0], when)]
        if when and flow.open_loops:
            added = [flow.domain.guarded(added[0], when[-1]) or added[0]]
        if (key := flow.keys.get(sequence)) and flow.open_loops:
            added = [flow.domain.grouped(added[0], key, call.node) or added[0]]
        _add(flow, sequence, added, exact=True)
        _note_additions(flow, sequence, added, call.node)
        if isinstance(call.args[0], Const) and isinstance(added[0], Thing):
            # The arms of the test run apart, so only the list sees the constants of them all.
            flow.set_field(
                sequence, "added", (*sequence.added, (flow.site(call.node), call.args[0]))
            )
    elif name == "insert" and len(call.args) == 2:
        position = call.args[0].value if isinstance(call.args[0], Const) else None
        _add(flow, sequence, call.args[1:], True, position if isinstance(position, int) else 0)
    elif name in ("extend", "update") and call.args:
        extend(flow, sequence, call.args[0], call.node)
    elif name == "copy":
        return flow.sequence(list(sequence.items), sequence.exact)
    elif name in ("pop", "popleft", "remove", "clear", "reverse", "sort"):
        flow.set_field(sequence, "exact", False)
        if sequence.added:  # the item that was added last may no longer stand last
            flow.set_field(sequence, "added", (*sequence.added, (flow.site(call.node), NONE)))
        if name == "sort":
            flow.domain.method(sequence, name, call)
        return _some(flow, sequence.items, Unknown())
    else:
        return None
    return NONE


def dict_method(flow: Flow, mapping: Dict, name: str, call: Invocation) -> Value | None:
    if name == "items":
        pairs: list[Value] = [pair(Const(key), value) for key, value in mapping.entries.items()]
        kind = "settings" if isinstance(mapping, Section) else "list"
        return Seq(pairs + [pair(*other) for other in mapping.others], not mapping.others, kind)
    if name == "keys":
        return elements(flow, mapping, call.node)
    if name == "values":
        return Seq(mapping.values(), not mapping.others)
    if name == "copy":
        return changed(mapping, entries=Entries(mapping.entries), others=list(mapping.others))
    if name == "clear":
        for known in mapping.entries:
            flow.write(mapping.entries, known, NONE)
        return NONE
    if name == "update":
        for source in (*call.args, new_dict(call.keywords)):
            update(flow, mapping, source, call.node)
        return NONE
    if isinstance(mapping, Section) and "DEFAULT" in mapping.entries and call.args[1:]:
        return None  # configparser's `get(section, option)`
    if name in ("get", "pop", "setdefault") and call.args:
        key, fallback = call.args[0], call.args[1] if len(call.args) > 1 else NONE
        if name == "setdefault" and not (isinstance(key, Const) or mapping.values()):
            if isinstance(fallback, Seq) and not fallback.items:
                flow.set_field(fallback, "exact", False)  # later passes add to the same list
            put(flow, mapping, key, fallback)
        # `{name: tensor.to(device) for name, tensor in batch.items()}` holds no settings.
        is_batch = is_none(fallback) and any(isinstance(v, Thing) for _, v in mapping.others)
        if not isinstance(key, Const) or key.value in mapping.entries or is_batch:
            found = get_item(flow, mapping, key, call.node)
            if name == "pop" and isinstance(key, Const):
                flow.write(mapping.entries, key.value, NONE)
            return found
        if isinstance(mapping, Section):
            fallback = absent(mapping, key.value, fallback)
        if name == "setdefault":
            put(flow, mapping, key, fallback)
        elif mapping.others and not isinstance(mapping, Section):
            return flag(fallback)
        return fallback
    return None
