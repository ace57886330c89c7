"""Find the rows for a call, or else decide what an unlisted call does."""

from __future__ import annotations

import sys
from collections.abc import Callable

from imblint.core.record import changed
from imblint.domain import leads, unseen
from imblint.domain.arrays import indexing, searches
from imblint.domain.arrays.coercion import as_data, is_data_set, seen_data, through_unknown
from imblint.domain.binding import run_rows
from imblint.domain.call import Call, as_call
from imblint.domain.effects.network import network_of
from imblint.domain.methods import ANY_VALUE, as_array_method, methods_of, on_array, types_of
from imblint.domain.run import Run
from imblint.domain.values import (
    BATCHES,
    OPAQUE,
    Amount,
    Criterion,
    Data,
    Inert,
    LibraryObject,
    Network,
    Transformer,
    meaning,
)
from imblint.flow.calls import run_function
from imblint.flow.domain import Invocation
from imblint.flow.text import is_text
from imblint.flow.values import (
    NONE,
    Class,
    Const,
    Dict,
    Either,
    Function,
    Instance,
    Ref,
    Section,
    Seq,
    Test,
    Thing,
    Unknown,
    Value,
    number,
)
from imblint.libraries import attribute_row, function_rows, headers, method_row, named, table_of
from imblint.syntax import nodes as n

_MOST_COMBINATIONS = 24
_DEVICES = ("cuda", "cpu", "mps")
_BASE_LOSS = "<base loss>"


def _spread(call: Call, effect: Callable[[Call], Value], allowed: int) -> Value:
    """Run `effect` once for each combination of what the arguments can be."""
    if Either not in map(type, call.values()):
        return effect(call)
    flow = call.run.flow
    places: list[tuple[int | str, Value]] = [*enumerate(call.args), *call.keywords.items()]
    for place, value in places:
        if isinstance(value, Either) and not _is_fallback(place) and _matters(value):
            count = len(flow.options(value))
            if count > allowed:  # the effect follows one option, and the others count as lost
                continue

            def with_option(option: Value, place: int | str = place, count: int = count) -> Value:
                args, keywords = list(call.args), dict(call.keywords)
                if isinstance(place, int):
                    args[place] = option
                else:
                    keywords[place] = option
                return _spread(
                    changed(call, args=args, keywords=keywords), effect, allowed // count
                )

            return flow.each(value, with_option)
    return effect(call)


def _matters(choice: Either) -> bool:
    """A choice between devices, seeds or batch sizes is not worth a run of its own."""
    for _, option in choice.options:
        known = meaning(option)
        if isinstance(known, Const):
            if isinstance(known.value, str) and not known.value.startswith(_DEVICES):
                return True
        elif not isinstance(known, Unknown | Inert | Test):
            return True
    return False


def _is_fallback(place: int | str) -> bool:
    return isinstance(place, str) and "fallback" in named("models", "keyword", place)


def call_function(run: Run, dotted: str, invocation: Invocation) -> Value:
    call = as_call(run, dotted.rpartition(".")[2], invocation)
    call.dotted = dotted
    rows = function_rows(dotted)
    return _spread(
        call, lambda call: run_rows(rows, call) or _unlisted_function(call), _MOST_COMBINATIONS
    )


def _unlisted_function(call: Call) -> Value:
    table = table_of(call.dotted)
    if table and headers()[table].arrays:
        return as_array_method(call, table)
    if call.dotted.partition(".")[0] in sys.stdlib_module_names:
        return leads.of_unseen_call(call, Unknown())
    call.library = table
    known = run_rows(function_rows(call.dotted, "models"), call)
    return known or leads.of_unseen_call(call, _unseen(call))


def _unseen(call: Call, *receiver: Value) -> Value:
    given = [*receiver, *call.values()]
    for value in given:
        call.run.escape(value)
        if isinstance(value, Function) and value.definition.name == "<lambda>":
            call.run.escape(run_function(call.run.flow, value, Invocation.unseen(call.node)))
    searches.note_handed_on(given)
    return through_unknown(call.run, given)


def base_of(run: Run, instance: Instance) -> Thing | None:
    """What the user's object is by its library base class."""
    if instance.meaning is None and not network_of(instance) and is_data_set(instance):
        return as_data(run, instance)
    return instance.meaning


def _initialise(call: Call, instance: Instance) -> Value:
    """`super().__init__(weight=w)`, where the base is a library's class."""
    for base in instance.cls.library_bases():
        name = base.rpartition(".")[2]
        if (kind := named("models", "base", name)).get("of") == "loss":
            if "first" in kind:
                instance.attributes[kind["first"]] = call.args[0] if call.args else NONE
            instance.attributes.update(call.keywords)
        rows = [row for row in function_rows(base) if row.options.get("inherited")]
        built = run_rows(rows, changed(call, name=name, dotted=base))
        if isinstance(built, LibraryObject):
            built.owner = instance
        if isinstance(built, Criterion):
            instance.attributes[_BASE_LOSS] = built
        elif isinstance(built, Thing):
            instance.meaning = built
    return NONE


def call_method(run: Run, receiver: Value, name: str, invocation: Invocation) -> Value:
    call = as_call(run, name, invocation)
    if name == "result" and receiver in run.hosts.futures:
        return receiver
    if isinstance(receiver, Function) and receiver.decorators:
        return run_rows(methods_of(("tasks.Task",), name), call, receiver) or _unseen(call)
    if isinstance(receiver, Section | Class):
        kind = type(receiver).__name__
        rows = methods_of((f"configs.{kind}", f"models.{kind}"), name)
        if result := run_rows(rows, call, receiver):
            return result
    if isinstance(receiver, Instance):
        if name == "__init__":
            return _initialise(call, receiver)
        if _BASE_LOSS in receiver.attributes and method_row("models.Criterion", name):
            return call_method(run, receiver.attributes[_BASE_LOSS], name, invocation)
        if result := run_rows(methods_of(("models.Instance", ANY_VALUE), name), call, receiver):
            return result
    return _spread(call, lambda call: _method(call, receiver), _MOST_COMBINATIONS)


def _method(call: Call, receiver: Value) -> Value:
    run, name = call.run, call.name
    known = base_of(run, receiver) if isinstance(receiver, Instance) else meaning(receiver)
    if isinstance(known, Data) and _is_a_model(known, name):
        known = meaning(run.stand_ins.setdefault(known, Unknown()))
    if isinstance(known, Unknown):
        if method_row(ANY_VALUE, name):
            return receiver
        if name == "__call__":
            result = unseen.call_object(call, known)
            return result or leads.of_unseen_call(call, _unseen(call), known)
        known = unseen.recognise(call, known) or known
    if isinstance(known, Dict) and seen_data(run, known):
        return known  # a dict of data sets, mapped or formatted as a whole
    if isinstance(known, Data | Amount | Seq | Test) and name != "__call__":
        return on_array(call, known)
    if isinstance(known, Thing):
        if result := run_rows(methods_of(types_of(run, known), name), call, known):
            return receiver if result is known else result
        if isinstance(known, Inert):
            rows = function_rows(name, known.library) if known.library else ()
            return run_rows(rows, call) or known
        if method_row(ANY_VALUE, name):
            return receiver
    if is_text(known) and (result := run_rows(methods_of(("files.Path",), name), call, known)):
        return result
    if isinstance(known, Const) and number(known) and method_row(ANY_VALUE, name):
        return receiver  # `torch.tensor(5.0).to(device)`; a zero is there to be added to
    if is_text(known) or isinstance(known, Const | Transformer | Ref):
        return Unknown()
    result = _unseen(call, *([receiver] if call.values() and isinstance(known, Network) else []))
    return leads.of_unseen_call(call, result, known)


def _is_a_model(data: Data, method: str) -> bool:
    """Unseen code was given rows and gave back a model, or a table of results held one."""
    if data.role is OPAQUE:
        return unseen.is_of_a_model(method) or bool(leads.TRAINS.fullmatch(method))
    return not data.role and method.startswith("predict") and unseen.is_of_a_model(method)


def read_attribute(run: Run, value: Value, name: str, node: n.Expr) -> Value | None:
    if isinstance(value, Unknown) and value.meaning is None:
        view = attribute_row("arrays.Data", name)
        return value if view and view.options.get("do") == "array.same" else None
    if isinstance(value, Seq) and value.kind == "extremes":
        return value.items[name == "indices"]
    known = base_of(run, value) if isinstance(value, Instance) else meaning(value)
    if isinstance(known, Inert) or not isinstance(known, Thing):
        return known if isinstance(known, Inert) else None
    if (
        isinstance(value, Instance)
        and isinstance(known, Data)
        and not named("models", "inherited", name)
    ):
        return None
    rows = [row for kind in types_of(run, known) if (row := attribute_row(kind, name))]
    result = run_rows(rows, Call(run, name, node, [], {}, False), known) if rows else None
    if result or not isinstance(known, Data) or (rows and "do" not in rows[-1].options):
        return result
    return Data(known.rows) if known.role is BATCHES else indexing.column_of(run, known, name)
