"""The statement `X_new, y_new = sampler.fit_resample(X, y)`, which three fixes rework."""

from __future__ import annotations

import ast

from imblint.facts.rows import Rebalance
from imblint.fixes.plans.calls import argument, is_repeatable, keywords, name_of, receiver
from imblint.fixes.plans.case import Case, recorded_at
from imblint.fixes.plans.code import expect, require
from imblint.fixes.plans.variables import assigned_value, definition, readers, target_of

_ROWS_FOR_NEIGHBOURS = 12
"""With fewer in the rarest class, a training part may lack the neighbours that SMOTE needs."""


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
        self.events: list[Rebalance] = recorded_at(case.mistake.site, case.facts.rebalances)
        flagged = {rebalance for rebalance, _ in case.faulty}
        require(flagged.issuperset(self.events))

    def is_result(self, node: ast.expr, index: int) -> bool:
        """Whether `node` is always this statement's features (0) or labels (1)."""
        code = self._case.code
        return isinstance(node, ast.Name) and definition(code, node) is self.results[index]

    def require_works_on_a_part(self) -> None:
        """Row counts that were chosen for the whole data may be impossible in a part of it."""
        code, made = self._case.code, self.sampler
        made = assigned_value(code, made) if isinstance(made, ast.Name) else made
        constructor = expect(made, ast.Call)
        options = keywords(constructor)
        strategies = [options[k].value for k in ("sampling_strategy", "ratio") if k in options]
        if name_of(constructor) != "SMOTENC":
            strategies += constructor.args[:1]
        for strategy in strategies:
            known = assigned_value(code, strategy) if isinstance(strategy, ast.Name) else strategy
            expect(known, ast.Constant)
        for event in self.events:
            rarest = self._case.facts.balance_of(event.labels).rare_rows
            require(name_of(constructor) == event.name)
            require(rarest is None or rarest >= _ROWS_FOR_NEIGHBOURS)
