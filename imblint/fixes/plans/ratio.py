"""IMB011: turn the weights the right way up."""

from __future__ import annotations

import ast

from imblint.core.findings import Fix
from imblint.facts.events import Weighting
from imblint.facts.questions import Facts
from imblint.fixes.code import edits
from imblint.fixes.code.calls import constant, name_of, optional_argument, receiver
from imblint.fixes.code.tree import Code, expect, only, remembered, require
from imblint.fixes.code.variables import names_in, sole_value
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import require_unimported

_CONVERT_ARGUMENT = {"tensor", "as_tensor", "Tensor", "FloatTensor", "from_numpy", "array", "float"}
_CONVERT_RECEIVER = {"to", "float", "double", "cuda", "to_dict", "tolist", "item"}
_FIRST_PARAMETERS = {"weight", "weights"}


def plan(case: Case) -> Fix:
    code, weighting = case.code, expect(case.subject, Weighting)
    here = case.recorded_at(weighting.site, case.facts.weightings)
    same = [other for other in here if other.parameter == weighting.parameter]
    require(case.faulty.issuperset(same))
    # Beside another remedy, the right weights would correct twice.
    require(_beside_a_remedy(code, case.facts).isdisjoint(other.site.place for other in same))
    weights = _unwrapped(code, _given(code, case.call, weighting.parameter))
    around = code.statement(weights)
    require_unimported(case, *(n for n in names_in(around) if isinstance(n.ctx, ast.Store)))
    if weighting.rising is None and isinstance(weights, ast.Dict | ast.List):
        pair = weights.values if isinstance(weights, ast.Dict) else weights.elts
        require(len(pair) == 2 and all(isinstance(number, ast.Constant) for number in pair))
        return Fix("swap the two weights", edits.exchange(code, *pair))
    ratio = expect(weights, ast.BinOp)
    require(isinstance(ratio.op, ast.Div) and "#" not in code.text(ratio))
    require(not _guards_against_zero(ratio.right))
    # A class with no rows has a count of zero, which would become the divisor.
    require(not code.uses_any("minlength"))
    flipped = edits.operand(code, ratio.right)
    if constant(ratio.left) != 1:
        flipped += f" / {edits.operand(code, ratio.left)}"
    return Fix("flip the ratio", (edits.replace(code, ratio, flipped),))


@remembered
def _beside_a_remedy(code: Code, facts: Facts) -> set[object]:
    """The places of the weights and samplers that share a training with another."""
    found: set[object] = set()
    for fit in facts.fits:
        remedies = {w.site.place for w in fit.weightings} | {r.site.place for r in fit.rebalances}
        if len(remedies) > 1:
            found |= remedies
    return found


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
