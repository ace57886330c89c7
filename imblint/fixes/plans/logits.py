"""IMB020: take away a sigmoid or softmax that is written as the loss's argument."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.facts.networks import Entropy
from imblint.fixes.code.calls import argument, is_repeatable, keywords, name_of, receiver
from imblint.fixes.code.edits import replace
from imblint.fixes.code.tree import expect, require
from imblint.fixes.plans.case import Case


def plan(case: Case) -> Fix:
    code, loss = case.code, expect(case.subject, Entropy)
    # The same line may also call a loss that needs probabilities.
    require(not case.mistake.wrong_call)
    here = case.recorded_at(loss.site, case.facts.entropies)
    require(all(other.takes_logits for other in here))
    require(set(loss.criterion.when) <= set(loss.site.when))
    squash = expect(argument(case.call, 0, "input"), ast.Call)
    require(name_of(squash) in ("sigmoid", "softmax") and "dtype" not in keywords(squash))
    owner = receiver(squash)
    if code.text(owner) in ("torch", "F", "nn.functional", "torch.nn.functional"):
        logits = argument(squash, 0, "input")
    else:
        # `z.softmax(1)`. `self.sigmoid(z)` is a layer, which may hold more than its name says.
        require(all(isinstance(one, ast.Constant | ast.UnaryOp) for one in squash.args))
        require(all(is_repeatable(one.value) for one in squash.keywords))
        logits = owner
    require("#" not in code.text(squash) and not isinstance(logits, ast.NamedExpr))
    return Fix(f"remove the {name_of(squash)}", (replace(code, squash, code.text(logits)),))
