"""The interpreter's view of the libraries: its questions, answered from the tables."""

from __future__ import annotations

from collections.abc import Sequence, Set
from functools import cache

from imblint.core.record import changed
from imblint.domain import chosen_parts, corrections, dispatch, escapes, sessions, sole_models
from imblint.domain.arrays import (
    amounts,
    arithmetic,
    calibration,
    cells,
    indexing,
    loss_terms,
    manual_scores,
    orders,
    sampling,
    searches,
    storing,
)
from imblint.domain.arrays.coercion import as_data, as_test
from imblint.domain.call import as_call
from imblint.domain.declared import declared
from imblint.domain.drivers import flags, web
from imblint.domain.effects import layer, loss, show
from imblint.domain.effects.network import call_module
from imblint.domain.run import Run
from imblint.domain.values import (
    Amount,
    BatchSampler,
    Criterion,
    Data,
    Estimator,
    Inert,
    LibraryObject,
    Mask,
    Network,
    Parser,
    Sampler,
    meaning,
)
from imblint.facts.questions import Facts
from imblint.facts.rows import Rebalance
from imblint.flow import containers
from imblint.flow.conditions import Assumption
from imblint.flow.domain import Invocation, Limit
from imblint.flow.site import Site
from imblint.flow.values import (
    Const,
    Dict,
    Either,
    Function,
    Instance,
    Ref,
    Seq,
    Test,
    Thing,
    Unknown,
    Value,
    constant,
)
from imblint.libraries import Use, function_rows, headers, load, setting, vocabulary
from imblint.syntax import nodes as n

_REPORTING: tuple[Use, ...] = (
    "rebalance", "draw", "split", "weights", "fit", "predict", "score", "save", "wire"
)  # fmt: skip
_SHORTEST_GUESS = 5


@cache
def _known_by_name() -> list[str]:
    return [table for table, header in headers().items() if header.known_by_name]


def _is_predicted(value: Value) -> bool:
    return isinstance(value, Data) and value.prediction is not None


class Knowledge(Run):
    def finish(self) -> Facts:
        sole_models.identify(self)
        return super().finish()

    def knows(self, name: str) -> bool:
        return any(row.word for row in function_rows(name))

    def can_report(self, names: Set[str]) -> bool:
        return (
            vocabulary([*self.flow.imported, *_known_by_name()], *_REPORTING).any_of(names)
            or not names.isdisjoint(load("models").names["reporting"])
            or any(name.rpartition(".")[2] in names for name in self.settings.functions)
        )

    def is_of_note(self, value: Value) -> bool:
        things = escapes.reachable([value])
        return any(isinstance(t, Thing) and not isinstance(t, Inert | Parser) for t in things)

    def carries_remedy(self, value: Value) -> bool:
        return any(
            isinstance(thing, Sampler | Criterion)
            or (isinstance(thing, Amount) and thing.falls_with_frequency)
            or escapes.remedies_of(thing)
            for thing in escapes.reachable([value])
        )

    def injected(self, function: Function, default: Value) -> bool:
        """`def route(model=Depends(load))`: the framework passes what the default stands for."""
        return bool(function.decorators) and not isinstance(default, Const)

    def supplied(self, function: Function, name: str) -> Value | None:
        return flags.supplied(self, function).get(name)

    def start_frameworks(self) -> None:
        web.start(self)
        web.run_handlers(self)
        if self.hosts.steps or self.uses("dagster"):
            from imblint.domain.drivers import wiring

            wiring.start(self)

    def turn(self, function: Function) -> int | None:
        return web.turn(self, function)

    def may_be_fed(self, function: Function) -> bool:
        if web.turn(self, function) == -1 or "state" in function.definition.mentions:
            return True
        return any(map(self.is_of_note, web.supplied(self, function).values()))

    def requested(self, function: Function) -> dict[str, Value]:
        return web.supplied(self, function)

    def lost(self, site: Site, cause: Limit, values: Sequence[Value]) -> None:
        things = escapes.reachable(values)
        self.limits += ((site, cause, lost) for t in things for lost in escapes.remedies_of(t))

    def guess(self, name: str) -> str | None:
        for header in headers().values():
            if name in (header.conventional or ()):
                return (header.conventional or {})[name]
        for table in _known_by_name() if len(name) >= _SHORTEST_GUESS else ():
            for row in load(table).functions.get(name, ()):
                return f"{row.section}.{name}"
        return None

    def call(self, name: str, call: Invocation) -> Value:
        result = self._declared(name, call) or dispatch.call_function(self, name, call)
        return cells.called(self, name.rpartition(".")[2], call, result) if self.cells else result

    def method(self, receiver: Value, name: str, call: Invocation) -> Value:
        result = dispatch.call_method(self, receiver, name, call)
        if receiver in self.cells:
            return cells.called(self, name, changed(call, args=[receiver, *call.args]), result)
        return result

    def intercept(self, callee: Function | Instance, call: Invocation) -> Value | None:
        if isinstance(callee, Instance):
            return call_module(self, callee, call)
        first = next(iter(call.args), None)
        if isinstance(first, Instance) and callee is first.cls.find("forward") and not call.open:
            return call_module(self, first, changed(call, args=call.args[1:]))
        return self._call_declared(callee, call) or chosen_parts.call_for_each(
            self.flow, callee, call
        )

    def _call_declared(self, callee: Function, call: Invocation) -> Value | None:
        if not self.settings.functions:
            return None
        path = callee.scope.module.path.with_suffix("")
        owner = [callee.owner.definition.name] if callee.owner else []
        result = self._declared(".".join([*path.parts[1:], *owner, callee.definition.name]), call)
        if result:
            self.flow.calls[callee.definition] = 1
        return result

    def _declared(self, dotted: str, call: Invocation) -> Value | None:
        for name, role in self.settings.functions.items():
            if f".{dotted}".replace("?", "").endswith(f".{name}"):
                return declared(as_call(self, name.rpartition(".")[2], call), role)
        return None

    def attribute(self, value: Value, name: str, node: n.Expr) -> Value | None:
        result = dispatch.read_attribute(self, value, name, node)
        if result and value in self.cells:
            return cells.called(self, name, Invocation(node, [value], {}), result)
        return result

    def has_attribute(self, value: Value, name: str) -> bool | None:
        known = meaning(value)
        if isinstance(known, Estimator) and name == "predict_proba" and known.model.name:
            return known.model.has_probabilities
        return None

    def class_name(self, value: Value) -> str | None:
        if isinstance(value, BatchSampler):
            return value.fact.rebalance.name
        named = isinstance(value, Estimator | Sampler) and value.name[0].isupper()
        return value.name if named and isinstance(value, Estimator | Sampler) else None

    def item(self, value: Value, index: Value, node: n.Expr) -> Value | None:
        if isinstance(value, Inert):
            return value
        if isinstance(value, Ref) and value.name in self.flow.objects:
            return containers.get_item(self.flow, self.flow.objects[value.name], index, node)
        if isinstance(value, Ref) and setting(value.name, "subscripted"):
            return self.call(value.name, Invocation(node, [index], {}))
        if isinstance(value, Estimator):
            return value.step(constant(index))
        result = indexing.item(self, value, index, node)
        if result is None and isinstance(value, Dict) and not isinstance(index, Const):
            return orders.looked_up(self, value)
        if result and value in self.cells:
            return cells.indexed(self, value, index, result)
        return result

    def store(self, container: Value, index: Value, value: Value, node: n.Expr) -> Value | None:
        corrections.note_store(self, node)
        if key := self.flow.keys.get(container):  # `totals[label]["right"] += hit`
            manual_scores.note_store(self, [key], value, node)
        if isinstance(container, Estimator) and isinstance(index, Const):
            self.set_parameter(container, index.value, value, self.flow.site(node))
            return container
        if isinstance(container, Criterion) and constant(index) == "reduction":
            self.overwrite(container, reduced=constant(value) in ("mean", "sum"))
            return container
        if isinstance(container, Criterion) and constant(index) in ("weight", "pos_weight"):
            loss.reweigh(self, container, constant(index), value, self.flow.site(node))
            return container
        if isinstance(container, Ref) and container.name.endswith((".session", ".session_state")):
            sessions.keep(self, container.name, index, value, node)
        if isinstance(container, LibraryObject) and isinstance(constant(index), str):
            if container.library_type == "windows.Element":
                show.show_values(self, [value], node, "shown to a person")
            elif container.library_type == "h5py.Group":
                self.escape(value, models=False)
            self.flow.write(container.arguments, constant(index), value)
            return container
        if isinstance(container, Network):
            layer.replace(self, container, constant(index), value)
            self.escape(value, models=False)  # `model.criterion = loss` is not read back
        if isinstance(container, Network | Inert):
            return container
        if constant(index) == "text" and (self.uses("kivy") or self.uses("kivymd")):
            show.show_values(self, [value], node, "shown to a person")  # `self.ids.answer.text`
        if isinstance(container, Unknown):
            layer.replace_within(self, container, constant(index), value)
        if isinstance(container, Seq) and (filed := orders.unordered(value)) is not value:
            containers.put(self.flow, container, index, filed)
            return container
        return storing.store(self, container, index, value, node)

    def tally(self, container: Value, index: Value, node: n.Expr) -> Value | None:
        manual_scores.note_tally(self, index, node)
        if isinstance(index, Const | Seq):
            return None
        return amounts.class_counts(as_data(self, index).labels)

    def filed(self, container: Value, value: Value, node: n.Expr) -> None:
        manual_scores.note_filed(self, container, value, node)

    def operate(self, op: str, left: Value, right: Value | None, node: n.Expr) -> Value | None:
        if right is None:
            result = arithmetic.unary(self, op, left)
        else:
            result = arithmetic.binary(self, op, left, right, node)
        return cells.operated(self, op, left, right, result) if result and self.cells else result

    def element(self, value: Value, node: n.Expr) -> Value | None:
        orders.note_numbering(self, value, node)
        if isinstance(value, BatchSampler):
            self.escape(value, models=False)  # its positions are taken by hand
        return value if isinstance(value, Inert) else indexing.element(self, value)

    def unpack(self, value: Value, count: int) -> list[Value] | None:
        if isinstance(value, Inert):
            return [value] * count
        parts = indexing.unpack(self, value, count)
        return cells.unpacked(self, value, parts) if parts and value in self.cells else parts

    def named(self, name: str, value: Value, node: n.Expr, is_key: bool) -> None:
        if self.flow.when and self.flow.loops and self._is_for_the_next_pass():
            self.escape(value, models=False)
        if self.cells:
            cells.note_name(self, name, value, node, shown=is_key)
        if is_key:
            calibration.note_key(self, name, value, node)

    def _is_for_the_next_pass(self) -> bool:
        """`if epoch == 160: criterion = weighted`, after this pass of the loop has trained."""
        trained = self.facts.fits[-1].site if self.facts.fits else None
        in_this_pass = trained is not None and self.flow.loops[-1] in trained.loops
        return bool(trained and in_this_pass and self.flow.when[-1] not in trained.when)

    def tested(self, value: Value, node: n.Expr) -> None:
        for _, option in self.flow.options(value):
            if isinstance(option, Data):
                manual_scores.tested(self, option, node)
        if self.facts.sweeps and self.flow.open_loops:
            searches.note_running_best(self, node)

    def selected(self, test: Value, *constants: Value) -> Value | None:
        if isinstance(test, Either) and all(_is_predicted(one) for _, one in test.options):
            return test  # each threshold that it may be gives labels
        if not isinstance(test, Data):
            return None
        if test.role in self.compared and constants:
            return test
        if isinstance(test.role, Mask):
            if constants and (weights := amounts.chosen_by_class(self, test, *constants)):
                return weights
            return test.recoded() if test.role.label else None
        if test.role is None and test.single:  # `weights.append(9)` under `if label:`
            chosen = constants and amounts.chosen_by_class(self, as_test(test), *constants)
            return chosen or (None if constants else test.recoded())
        return manual_scores.count_hits(self, test) if test.role else None

    def tallied(self, test: Value) -> Value | None:
        if isinstance(test, Test) and isinstance(test.key, str | int):
            return as_data(self, changed(test, subject=Unknown()))  # labels that were not traced
        return test if isinstance(test, Data) and isinstance(test.role, Mask) else None

    def counted(self, counter: Unknown) -> bool:
        counter.meaning = counter.meaning or amounts.counted_by_hand(self.flow.when)
        return isinstance(counter.meaning, Amount)

    def guarded(self, value: Value, assumption: Assumption) -> Value | None:
        return sampling.kept_by_class(self, value, assumption)

    def grouped(self, value: Value, key: Value, node: n.Expr) -> Value | None:
        return sampling.filed_by_class(value, key, node)

    def displayed(self, value: Value, node: n.Expr) -> None:
        show.show_values(self, [value], node, None)
        cells.note_shown(self, [value], node)
        show.note_printed_counts(self, [value], node)
        searches.note_reports(self, [value], node)

    def served(self, function: Function, value: Value, node: n.Expr) -> None:
        loss_terms.finished(self, value)
        cells.note_shown(self, [value], node, function.definition.name)
        web.served(self, function, value, node)

    def changes_next_pass(self, before: Value, after: Value) -> bool:
        old, new = meaning(before), meaning(after)
        if not isinstance(old, Data) or not isinstance(new, Data) or new.role:
            return False
        carried = all(event in new.rows.history for event in old.rows.history)
        grown = len(new.rows.events(Rebalance)) > len(old.rows.events(Rebalance))
        return carried and grown and old.rows.parts == new.rows.parts
