"""IMB013: take the focusing factor from each example's own, unweighted loss."""

from __future__ import annotations

import ast

from imblint.core.findings import Edit, Fix
from imblint.facts.events import FocalFactor
from imblint.fixes.code import edits
from imblint.fixes.code.calls import (
    constant,
    is_repeatable,
    keywords,
    name_of,
    optional_argument,
)
from imblint.fixes.code.tree import Code, expect, only, require
from imblint.fixes.code.variables import (
    assigned_value,
    holds_at,
    names_in,
    readers,
    scope_of,
    sole_value,
    target_of,
)
from imblint.fixes.plans.case import Case

_FUNCTIONS = {
    "cross_entropy", "nll_loss", "binary_cross_entropy", "binary_cross_entropy_with_logits",
}  # fmt: skip
_MODULES = {"CrossEntropyLoss", "NLLLoss", "BCELoss", "BCEWithLogitsLoss"}
_WEIGHTS = {"weight", "pos_weight"}
_REDUCTIONS = {"mean", "sum"}
_ELEMENTWISE = {"exp", "pow", "clamp", "detach"}


def plan(case: Case) -> Fix:
    code, call, factor = case.code, case.call, expect(case.subject, FocalFactor)
    function = expect(scope_of(code, call), ast.FunctionDef)
    line = factor.site.span
    require(line.path == factor.loss.span.path and line.cell == factor.loss.span.cell)
    require(function.lineno <= line.line <= (function.end_lineno or 0))
    is_functional = name_of(call) in _FUNCTIONS
    configured = call if is_functional else _criterion(code, call)
    options = keywords(configured)
    require(len(configured.args) == (2 if is_functional else 0))
    require(options.keys().isdisjoint({"reduce", "size_average"}))
    changes, steps = [], []
    if factor.reduced:
        changes += _reduce_last(code, call, configured, function)
        steps.append("reduce the loss only after applying the factor")
    if factor.weighted or options.keys() & _WEIGHTS:
        require(is_functional)
        # A `p_t` for each example does not suit a loss that may be reduced.
        require(factor.reduced or constant(optional_argument(call, None, "reduction")) == "none")
        changes.append(_unweighted_probability(code, call))
        steps.append("take `p_t` from an unweighted loss")
    return Fix(", and ".join(steps), tuple(changes))


def _criterion(code: Code, call: ast.Call) -> ast.Call:
    """The constructor of the loss module that only this call uses."""
    made = call.func
    if isinstance(made, ast.Attribute):
        others = [node for node in code.attributes[made.attr] if node is not made]
        made = expect(code.parent[only(others)], ast.Assign).value
    constructor = expect(sole_value(code, made), ast.Call)
    require(name_of(constructor) in _MODULES)
    return constructor


def _reduce_last(
    code: Code, call: ast.Call, configured: ast.Call, function: ast.FunctionDef
) -> list[Edit]:
    given, options = optional_argument(configured, None, "reduction"), keywords(configured)
    method = constant(given) if given else "mean"
    require(method in _REDUCTIONS)
    if method == "mean":
        # The library's mean leaves out ignored examples, and divides by the classes' weights.
        require("ignore_index" not in options)
        require("weight" not in options or name_of(configured).startswith(("binary", "BCE")))
    changes = [edits.set_keyword(code, configured, "reduction", code.quoted("none"))]
    formulas, reductions = _follow(code, call, function)
    if reductions:
        # Until now they met one number. Each has to do what the library did, on every path.
        require(not formulas and all(_is_plain(code, found, method) for found in reductions))
    else:
        last = only(formulas)
        require(call not in ast.walk(last))
        changes.append(edits.replace(code, last, f"{edits.operand(code, last)}.{method}()"))
    return changes


def _is_plain(code: Code, reduction: ast.AST, method: object) -> bool:
    """`loss.mean()` or `torch.mean(loss)`, with no axis."""
    is_method = isinstance(reduction, ast.Attribute)
    call = expect(code.parent[reduction] if is_method else reduction, ast.Call)
    return name_of(call) == method and len(call.args) + len(call.keywords) == (not is_method)


def _follow(
    code: Code, call: ast.Call, function: ast.FunctionDef
) -> tuple[list[ast.expr], list[ast.AST]]:
    """The formulas of the loss that are returned as they are, and the reductions of the others.

    Everything on the way must work as well for one number an example as for one a batch.
    """
    ends: list[ast.expr] = []
    reductions: list[ast.AST] = []
    reached: list[ast.expr] = [call]
    operands = []
    for start in reached:
        node = start
        while not isinstance(outer := code.parent[node], ast.stmt | ast.Tuple | ast.IfExp):
            if isinstance(outer, ast.Call | ast.Attribute) and name_of(outer) in _REDUCTIONS:
                reductions.append(outer)
                break
            if isinstance(outer, ast.BinOp):
                operands += [outer.left] if isinstance(outer.op, ast.Pow) else _sides(outer)
            elif not isinstance(outer, ast.UnaryOp):
                require(name_of(outer) in _ELEMENTWISE)
            node = expect(outer, ast.expr)
        else:
            if variable := target_of(code, node):
                reads = readers(code, expect(variable, ast.Name))
                reached += [read for read in reads if read not in reached]
                continue
            require(isinstance(code.statement(node), ast.Return))
            ends.append(assigned_value(code, node) if isinstance(node, ast.Name) else node)
    for operand in operands:
        require(set(reached) & set(ast.walk(operand)) or _is_number(code, operand, function))
    return list(dict.fromkeys(ends)), reductions


def _sides(operation: ast.BinOp) -> list[ast.expr]:
    return [operation.left, operation.right]


def _is_number(code: Code, node: ast.expr, function: ast.FunctionDef) -> bool:
    """A vector of class weights would not broadcast against a loss for each example."""
    if isinstance(node, ast.Constant):
        return True
    name = name_of(node)
    if isinstance(node, ast.Call) or not name:
        return False
    scope = scope_of(code, function)
    owner = scope if isinstance(scope, ast.ClassDef) else function
    values = []
    for definition in ast.walk(owner):
        if isinstance(definition, ast.FunctionDef):
            parameters = reversed(definition.args.args)
            defaults = zip(parameters, reversed(definition.args.defaults), strict=False)
            values += [default for parameter, default in defaults if parameter.arg == name]
    for mention in code.mentions[owner.name] if values else ():
        use = code.parent[mention]
        if isinstance(use, ast.Call) and use.func is mention:
            values += [keyword.value for keyword in use.keywords if keyword.arg in (name, None)]
            values += use.args if owner is scope else use.args[2:]
    return bool(values) and all(isinstance(constant(value), int | float) for value in values)


def _unweighted_probability(code: Code, call: ast.Call) -> Edit:
    """The weighted loss stays as the term that the factor multiplies."""
    reads = readers(code, expect(target_of(code, call), ast.Name))
    read = only([r for r in reads if any(_is_exp(outer) for outer in code.ancestors(r))])
    require(len(reads) > 1)
    kept = [*call.args, *(k for k in call.keywords if k.arg not in {*_WEIGHTS, "reduction"})]
    require(all(is_repeatable(node) and holds_at(code, node, read) for node in kept))
    require(read.id not in {name.id for node in kept for name in names_in(node)})
    arguments = ", ".join([*map(code.text, kept), f"reduction={code.quoted('none')}"])
    return edits.replace(code, read, f"{code.text(call.func)}({arguments})")


def _is_exp(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and name_of(node) == "exp"
