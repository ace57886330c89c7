"""The interpreter's view of the libraries: it looks calls up in the tables and records facts."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import cache

from imblint.domain import (
    amounts,
    arithmetic,
    companion,
    dispatch,
    display,
    drawing,
    escapes,
    indexing,
    judging,
    torch,
)
from imblint.domain.coercion import as_data
from imblint.domain.registry import ATTRIBUTES, FUNCTIONS, as_call, key_of
from imblint.domain.run import Run
from imblint.domain.sklearn import CLASS_ENDINGS, ESTIMATOR_LIBRARIES, step
from imblint.domain.values import (
    Amount,
    Criterion,
    Data,
    Estimator,
    Inert,
    Mask,
    Network,
    Sampler,
    changed,
    meaning,
)
from imblint.facts.rows import Rebalance
from imblint.flow.conditions import Assumption
from imblint.flow.domain import Invocation, Limit
from imblint.flow.site import Site
from imblint.flow.values import (
    Const,
    Function,
    Instance,
    Never,
    Ref,
    Seq,
    Thing,
    Unknown,
    Value,
    constant,
)
from imblint.syntax import nodes as n

_CONVENTIONAL = {
    "np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "sns": "seaborn", "torch": "torch",
    "nn": "torch.nn", "tf": "tensorflow", "os": "os", "joblib": "joblib", "pickle": "pickle",
}  # fmt: skip


_WITHOUT_DATA = Inert, display.Parser
_REPORTING = (
    "ampl|SMOTE|ADASYN|Tomek|Neighbour|NearMiss|alanc|_weight|[sS]plit|Fold|Leave|cross_val|CV$"
    "|score|_curve|report|matrix|loss|Loss|entropy|Focal|Trainer|Checkpoint|choice|dump$"
)


@cache
def _reporting_names() -> frozenset[str]:
    listed = {name for _, name in FUNCTIONS if re.search(_REPORTING, name)}
    methods = """fit fit_generator
    joblib partial_fit fit_resample fit_sample sample backward score evaluate
    predict predict_proba decision_function class_weight sample_weight pos_weight scale_pos_weight
    no_grad inference_mode load_state_dict load_model save_model cv torchmetrics concat to_csv"""
    return frozenset(listed - {"split"} | set(methods.split()))


class Knowledge(Run):
    def knows(self, name: str) -> bool:
        key = key_of(name)
        return key in FUNCTIONS or (
            key[0] in ESTIMATOR_LIBRARIES and key[1].endswith(CLASS_ENDINGS)
        )

    def can_report(self, names: Set[str]) -> bool:
        return not names.isdisjoint(_reporting_names()) or any(
            name.rpartition(".")[2] in names for name in self.settings.functions
        )

    def is_of_note(self, value: Value) -> bool:
        things = escapes.reachable([value])
        return any(isinstance(t, Thing) and not isinstance(t, _WITHOUT_DATA) for t in things)

    def carries_remedy(self, value: Value) -> bool:
        return any(
            isinstance(thing, Sampler)
            or (isinstance(thing, Amount) and thing.falls_with_frequency)
            or escapes._remedies(thing)
            for thing in escapes.reachable([value])
        )

    def injected(self, function: Function, default: Value) -> bool:
        """`def route(model=Depends(load))`: the framework passes what the default stands for."""
        return bool(function.decorators) and not isinstance(default, Const)

    def lost(self, site: Site, cause: Limit) -> None:
        self.limits.append((site, cause))

    def guess(self, name: str) -> str | None:
        for library in ("sklearn", "imblearn"):
            if len(name) > 4 and (api := FUNCTIONS.get((library, name))):
                return api.dotted
        return _CONVENTIONAL.get(name)

    def call(self, name: str, call: Invocation) -> Value:
        if name == "streamlit.stop":
            return Never()
        return self._declared(name, call) or dispatch.call_function(self, name, call)

    def method(self, receiver: Value, name: str, call: Invocation) -> Value:
        if isinstance(receiver, display.Parser) and name in ("error", "exit"):
            return Never()
        return dispatch.call_method(self, receiver, name, call)

    def intercept(self, callee: Function | Instance, call: Invocation) -> Value | None:
        if isinstance(callee, Instance):
            return torch.call_module(self, callee, call)
        first = next(iter(call.args), None)
        if isinstance(first, Instance) and callee is first.cls.find("forward") and not call.open:
            return torch.call_module(self, first, changed(call, args=call.args[1:]))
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
                return companion.declared(as_call(self, name.rpartition(".")[2], call), role)
        return None

    def attribute(self, value: Value, name: str, node: n.Expr) -> Value | None:
        if isinstance(value, Unknown) and value.meaning is None:
            return value if name in indexing.VIEWS else None
        if isinstance(value, Seq) and value.kind == "extremes":
            return value.items[name == "indices"]
        known: Value | None
        if isinstance(value, Instance):
            known = dispatch.base_of(self, value)
            if isinstance(known, Data) and name not in ("targets", "samples", "imgs", "classes"):
                return None
        else:
            known = meaning(value)
        if isinstance(known, Inert):
            return known
        read = ATTRIBUTES.get(type(known))
        return read(self, known, name) if read else None

    def has_attribute(self, value: Value, name: str) -> bool | None:
        known = meaning(value)
        if isinstance(known, Estimator) and name == "predict_proba" and known.model.name:
            return known.model.has_probabilities
        return None

    def class_name(self, value: Value) -> str | None:
        named = isinstance(value, Estimator | Sampler) and value.name[0].isupper()
        return value.name if named and isinstance(value, Estimator | Sampler) else None

    def item(self, value: Value, index: Value, node: n.Expr) -> Value | None:
        if isinstance(value, Inert):
            return value
        if isinstance(value, Ref) and value.name in ("numpy.c_", "numpy.r_"):
            joins = "numpy.column_stack" if value.name == "numpy.c_" else "numpy.concatenate"
            return self.call(joins, Invocation(node, [index], {}))
        if isinstance(value, Estimator):
            return step(value, index)
        return indexing.item(self, value, index, node)

    def store(self, container: Value, index: Value, value: Value, node: n.Expr) -> Value | None:
        if isinstance(container, Estimator) and isinstance(index, Const):
            container.parameters = {**container.parameters, index.value: value}
            return container
        if isinstance(container, Criterion) and constant(index) == "reduction":
            container.reduced = constant(value) in ("mean", "sum")
            return container
        if isinstance(container, Ref) and container.name.endswith((".session", ".session_state")):
            display.show(self, [value], node, "kept for a web page")
        if isinstance(container, Network | Inert):
            return container
        return indexing.store(self, container, index, value, node)

    def tally(self, container: Value, index: Value, node: n.Expr) -> Value | None:
        judging.note_tally(self, index, node)
        if isinstance(index, Const | Seq):
            return None
        return amounts.class_counts(as_data(self, index).labels)

    def operate(self, op: str, left: Value, right: Value | None, node: n.Expr) -> Value | None:
        if right is None:
            return arithmetic.unary(self, op, left)
        return arithmetic.binary(self, op, left, right, node)

    def element(self, value: Value, node: n.Expr) -> Value | None:
        return value if isinstance(value, Inert) else indexing.element(self, value)

    def unpack(self, value: Value, count: int) -> list[Value] | None:
        return [value] * count if isinstance(value, Inert) else indexing.unpack(self, value, count)

    def tested(self, value: Value, node: n.Expr) -> None:
        for _, option in self.flow.options(value):
            if isinstance(option, Data):
                judging.tested(self, option, node)

    def selected(self, test: Value) -> Value | None:
        if not isinstance(test, Data):
            return None
        if isinstance(test.role, Mask):
            return test.recoded() if test.role.label else None
        return judging.count_hits(self, test) if test.role else None

    def guarded(self, value: Value, assumption: Assumption) -> Value | None:
        return drawing.kept_by_class(value, assumption)

    def displayed(self, value: Value, node: n.Expr) -> None:
        display.show(self, [value], node, None)
        display.printed(self, [value], node)

    def served(self, function: Function, value: Value, node: n.Expr) -> None:
        display.served(self, function, value, node)

    def changes_next_pass(self, before: Value, after: Value) -> bool:
        old, new = meaning(before), meaning(after)
        if not isinstance(old, Data) or not isinstance(new, Data) or new.role:
            return False
        carried = all(event in new.rows.history for event in old.rows.history)
        grown = len(new.rows.events(Rebalance)) > len(old.rows.events(Rebalance))
        return carried and grown and old.rows.parts == new.rows.parts
