"""IMB011: turn the weights the right way up."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.facts.events import Weighting
from imblint.fixes.plans import edits
from imblint.fixes.plans.calls import constant, name_of, optional_argument, receiver
from imblint.fixes.plans.case import Case, recorded_at
from imblint.fixes.plans.code import Code, expect, only, require
from imblint.fixes.plans.variables import sole_value

_CONVERT_ARGUMENT = {"tensor", "as_tensor", "Tensor", "FloatTensor", "from_numpy", "array", "float"}
_CONVERT_RECEIVER = {"to", "float", "double", "cuda", "to_dict", "tolist", "item"}
_FIRST_PARAMETERS = {"weight", "weights"}


def plan(case: Case) -> Fix:
    code, weighting = case.code, expect(case.subject, Weighting)
    here = recorded_at(weighting.site, case.facts.weightings)
    require(all(w in case.faulty for w in here if w.parameter == weighting.parameter))
    # The right weights on rebalanced rows would correct twice.
    fits = [fit for fit in case.facts.fits if any(w in here for w in fit.weightings)]
    require(not any(fit.rebalances for fit in fits))
    weights = _unwrapped(code, _given(code, case.call, weighting.parameter))
    if weighting.rising is None and isinstance(weights, ast.Dict | ast.List):
        pair = weights.values if isinstance(weights, ast.Dict) else weights.elts
        require(len(pair) == 2 and all(isinstance(number, ast.Constant) for number in pair))
        return Fix("swap the two weights", edits.exchange(code, *pair))
    ratio = expect(weights, ast.BinOp)
    require(isinstance(ratio.op, ast.Div) and "#" not in code.text(ratio))
    require(not _guards_against_zero(ratio.right))
    flipped = edits.operand(code, ratio.right)
    if constant(ratio.left) != 1:
        flipped += f" / {edits.operand(code, ratio.left)}"
    return Fix("flip the ratio", (edits.replace(code, ratio, flipped),))


def _given(code: Code, call: ast.Call, parameter: str) -> ast.expr:
    """The parameter's value, as an argument or in a dictionary of parameters."""
    for keyword in call.keywords:
        if keyword.arg == parameter:
            return keyword.value
    if parameter in _FIRST_PARAMETERS:
        require(name_of(call)[:1].isupper())
        return expect(optional_argument(call, 0), ast.expr)
    spread = [keyword.value for keyword in call.keywords if keyword.arg in (None, "params")]
    options = expect(sole_value(code, only(spread or call.args[:1])), ast.Dict)
    pairs = zip(options.keys, options.values, strict=True)
    return only([value for key, value in pairs if constant(key) == parameter])


def _unwrapped(code: Code, node: ast.expr) -> ast.expr:
    """The formula inside variables, conversions and containers."""
    node = sole_value(code, node)
    if isinstance(node, ast.Call):
        if name_of(node) in _CONVERT_ARGUMENT and node.args:
            return _unwrapped(code, node.args[0])
        if name_of(node) in _CONVERT_RECEIVER:
            return _unwrapped(code, receiver(node))
    elif isinstance(node, ast.DictComp | ast.Subscript):
        return _unwrapped(code, node.value)
    elif isinstance(node, ast.ListComp):
        return _unwrapped(code, node.elt)
    elif isinstance(node, ast.Dict | ast.List):
        items = node.values if isinstance(node, ast.Dict) else node.elts
        computed = [item for item in items if constant(item) != 1]
        if len(items) <= 2 and len(computed) == 1 and constant(computed[0]) is ...:
            return _unwrapped(code, computed[0])
    return node


def _guards_against_zero(divisor: ast.expr) -> bool:
    """After a flip, the guard would be on the wrong side."""
    is_sum = isinstance(divisor, ast.BinOp) and isinstance(divisor.op, ast.Add)
    if is_sum and any(isinstance(term, ast.Constant) for term in ast.iter_child_nodes(divisor)):
        return True
    return name_of(divisor) in ("max", "maximum", "clamp", "clip", "clamp_min")
