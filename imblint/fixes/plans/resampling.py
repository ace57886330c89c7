"""The statement `X_new, y_new = sampler.fit_resample(X, y)`, which three fixes rework."""

from __future__ import annotations

import ast

from imblint.facts.events import by_event
from imblint.facts.questions import Facts
from imblint.facts.rows import Event, Rebalance, Split
from imblint.fixes.code.calls import argument, is_repeatable, keywords, name_of, receiver
from imblint.fixes.code.tree import Code, expect, remembered, require
from imblint.fixes.code.values import literals, origins
from imblint.fixes.code.variables import definition, readers, target_of
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.sizes import is_counted, needs_two_of_each, rare_rows_in

_USUAL_NEIGHBOURS = 5
_NEIGHBOURS = ("k_neighbors", "n_neighbors")
_SUIT_ANY_ROWS = {
    "random_state", "n_jobs", "kind", "version", "replacement", "shrinkage", "categorical_features",
}  # fmt: skip
_ROOM_FOR_CHANCE = 2
"""An unstratified part is taken to hold half the rare rows that are its due."""
_ROOM_FOR_A_RATIO = 1.25
_LARGEST_SIDE = 32
"""Up to this, a written size is that of a small picture or a grid of plots."""


class Resampling:
    def __init__(self, case: Case) -> None:
        self._case = case
        code, call = case.code, case.call
        require(name_of(call) in ("fit_resample", "fit_sample"))
        require(len(call.args) + len(call.keywords) == 2)
        self.statement = code.statement(call)
        self.sampler = receiver(call)
        self.inputs = [argument(call, 0, "X"), argument(call, 1, "y")]
        results = getattr(target_of(code, call), "elts", ())
        require(len(results) == 2 and all(map(is_repeatable, self.inputs)))
        self.results = [expect(result, ast.Name) for result in results]
        self.readers = [readers(code, result) for result in self.results]
        """Of the features, and of the labels."""
        self.events: list[Rebalance] = case.recorded_at(case.mistake.site, case.facts.rebalances)
        require(case.faulty.issuperset(self.events))
        require(not code.uses_any("sample_indices_", "sampling_strategy_"))

    @property
    def splits(self) -> list[Split]:
        """Every split of the resampled rows, or of a part of them."""
        after = _splits_after(self._case.code, self._case.facts)
        return [split for event in self.events for split in after[event]]

    def is_result(self, node: ast.expr, index: int) -> bool:
        """Whether `node` is always this statement's features (0) or labels (1)."""
        code = self._case.code
        return isinstance(node, ast.Name) and definition(code, node) is self.results[index]

    def require_works_on(self, share: float) -> None:
        """Settings that suit the whole data may be impossible in this share of its rows."""
        code = self._case.code
        for made in origins(code, self.sampler):
            constructor = expect(made, ast.Call)
            options = {name: keyword.value for name, keyword in keywords(constructor).items()}
            if constructor.args and name_of(constructor) != "SMOTENC":
                options["sampling_strategy"] = constructor.args[0]
            require(len(constructor.args) <= 1 and name_of(constructor) != "KMeansSMOTE")
            given = (options.pop(name, None) for name in _NEIGHBOURS)
            neighbours = {k for node in given if node for k in literals(code, node)}
            most = max((expect(k, int) for k in neighbours), default=_USUAL_NEIGHBOURS)
            given = (options.pop(name, None) for name in ("sampling_strategy", "ratio"))
            strategies = {s for node in given for s in literals(code, node, "auto")}
            require(... not in strategies and options.keys() <= _SUIT_ANY_ROWS)
            for event in self.events:
                require(name_of(constructor) == event.name)
                self._require_enough_rows(event, share, most, strategies)

    def _require_enough_rows(
        self, event: Rebalance, share: float, neighbours: int, strategies: set[object]
    ) -> None:
        rare = rare_rows_in(self._case, event.before, event.labels)
        if rare is None:
            require(neighbours <= _USUAL_NEIGHBOURS and share >= 0.5)
            # A class of one row may miss the part, and a sampler raises on a single class.
            require(needs_two_of_each(event) or is_counted(self._case, event.before, event.labels))
        else:
            require(rare * share >= _ROOM_FOR_CHANCE * (neighbours + 1))
        # A ratio raises if the rows are already more even than it asks.
        counts = self._case.facts.balance_of(event.labels).counts
        own = min(counts.values) / max(counts.values) if counts else 1
        least = min(_ROOM_FOR_A_RATIO * own, 1)
        require(all(ratio >= least for ratio in strategies if isinstance(ratio, float)))

    def require_no_written_row_count(self) -> None:
        """`X_test.reshape(1200, 30, 1)` raises once the part has another size."""
        require(not _reshapes_to_a_row_count(self._case.code))


@remembered
def _splits_after(code: Code, facts: Facts) -> dict[Event, list[Split]]:
    return by_event((rows, split) for split in facts.splits for rows in split.inputs)


@remembered
def _reshapes_to_a_row_count(code: Code) -> bool:
    for call in code.calls:
        if name_of(call) in ("reshape", "view") and call.args:
            is_function = name_of(getattr(call.func, "value", call)) in (
                "np",
                "numpy",
                "torch",
                "tf",
            )
            shape = call.args[-1 if is_function else 0]
            rows = (
                shape.elts[0] if isinstance(shape, ast.Tuple | ast.List) and shape.elts else shape
            )
            if any(isinstance(size, int) and size > _LARGEST_SIDE for size in literals(code, rows)):
                return True
    return False
