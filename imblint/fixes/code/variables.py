"""Which assignment a read sees, and which reads an assignment has."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import count
from operator import itemgetter

from imblint.fixes.code.calls import name_of
from imblint.fixes.code.tree import Code, Position, expect, only, remembered, require

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.Module)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_DISPLAYS = {"print", "display", "pprint", "info", "debug"}
_CHANGE_IN_PLACE = {"pop", "fit", "fit_transform", "set_params"}
_ONLY_LOOK = {"head", "tail", "info", "describe", "value_counts", "sum", "mean", "unique", "hist"}


class _Variable:
    """One name in one scope."""

    def __init__(self, code: Code, mentions: list[ast.AST]) -> None:
        self._code = code
        self.bindings = sorted(filter(_binds, mentions), key=lambda n: _takes_effect(code, n))
        self._made = [_takes_effect(code, binding) for binding in self.bindings]
        self.reads = [
            node
            for node in sorted(mentions, key=code.start)
            if isinstance(node, ast.Name)
            and (not isinstance(node.ctx, ast.Store) or type(code.parent[node]) is ast.AugAssign)
        ]

    def seen_by(self, read: ast.AST) -> list[ast.AST]:
        code = self._code
        # A function may be called at any time.
        if self.bindings and _owner(code, self.bindings[0]) is not scope_of(code, read):
            return self.bindings
        first = later = bisect_right(self._made, code.start(read))
        loops = [outer for outer in code.ancestors(read) if isinstance(outer, _LOOPS)]
        while first:
            first -= 1
            if _always_precedes(code, self.bindings[first], read):
                loops = [loop for loop in loops if self._made[first] < code.start(loop)]
                break
        # A loop's next pass sees what the rest of its body assigns.
        last = bisect_right(self._made, code.end(loops[-1])) if loops else later
        return self.bindings[first:last]

    @cached_property
    def readers(self) -> dict[ast.AST, list[ast.Name]]:
        found = defaultdict(list)
        for read in self.reads:
            for binding in self.seen_by(read):
                found[binding].append(read)
        return found

    @cached_property
    def changes(self) -> list[tuple[Position, ast.AST]]:
        """Where it gets another value, or its value is changed in place."""
        code = self._code
        in_place = [(code.start(read), read) for read in self.reads if is_changed_at(code, read)]
        return sorted([*zip(self._made, self.bindings, strict=True), *in_place], key=itemgetter(0))

    @cached_property
    def is_changed_by_a_function(self) -> bool:
        return len({scope_of(self._code, node) for _, node in self.changes}) > 1


def scope_of(code: Code, node: ast.AST) -> ast.AST:
    return next(outer for outer in code.ancestors(node) if isinstance(outer, _SCOPES))


def definitions(code: Code, read: ast.Name) -> list[ast.AST]:
    """The bindings that `read` can see."""
    return _variable(code, read.id, read).seen_by(read)


def definition(code: Code, read: ast.Name) -> ast.AST:
    return only(definitions(code, read))


def assigned_value(code: Code, read: ast.Name) -> ast.expr:
    """The `value` of the `name = value` that `read` sees."""
    binding = definition(code, read)
    statement = code.parent[binding]
    value: ast.expr = getattr(statement, "value", read)
    require(target_of(code, value) is binding)
    return value


def target_of(code: Code, value: ast.AST) -> ast.expr | None:
    """What an expression is assigned to, if that is all its statement does."""
    statement = code.parent[value]
    if isinstance(statement, ast.Assign) and statement.value is value:
        return statement.targets[0] if len(statement.targets) == 1 else None
    if isinstance(statement, ast.AnnAssign) and statement.value is value:
        return statement.target
    return None


def readers(code: Code, binding: ast.Name | ast.arg) -> list[ast.Name]:
    """Every read that may see this binding."""
    name = binding.id if isinstance(binding, ast.Name) else binding.arg
    return _variable(code, name, binding).readers.get(binding, [])


def later_reads(code: Code, read: ast.Name) -> list[ast.Name]:
    """The reads that may see what is done to the value in place at `read`."""
    variable, loops = _variable(code, read.id, read), _LOOPS + _SCOPES[:2]
    outermost = [read, *(outer for outer in code.ancestors(read) if isinstance(outer, loops))][-1]
    since = code.start(outermost)
    seeing = (other for binding in variable.seen_by(read) for other in variable.readers[binding])
    return [r for r in seeing if code.start(r) > since or scope_of(code, r) is not code.module]


def parameter_for(code: Code, given: ast.AST) -> ast.arg | None:
    """The parameter that gets this argument, where a function of this file is called."""
    keyword = call = code.parent[given]
    if isinstance(keyword, ast.keyword):
        call = code.parent[keyword]
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        return None
    match _variables(code, call.func.id)[_home(code, call.func.id, call.func)].bindings:
        case [ast.FunctionDef(args=signature)] if isinstance(keyword, ast.keyword):
            named = (*signature.args, *signature.kwonlyargs)
            return next((parameter for parameter in named if parameter.arg == keyword.arg), None)
        case [ast.FunctionDef(args=signature)] if ast.Starred not in map(type, call.args):
            pairs = zip(call.args, (*signature.posonlyargs, *signature.args), strict=False)
            return next((parameter for value, parameter in pairs if value is given), None)
    return None


def sole_value(code: Code, node: ast.expr) -> ast.expr:
    """The expression behind `node`, which nothing else reads except to show it."""
    if not isinstance(node, ast.Name):
        return node
    value, binding = assigned_value(code, node), definition(code, node)
    assert isinstance(binding, ast.Name)
    require(all(read is node or is_shown(code, read) for read in readers(code, binding)))
    return sole_value(code, value)


def is_shown(code: Code, node: ast.AST) -> bool:
    """Whether the node's statement only prints, or is a bare look at a value."""
    statement = code.statement(node)
    if not isinstance(statement, ast.Expr):
        return False
    value = statement.value
    return not isinstance(value, ast.Call) or name_of(value) in _DISPLAYS | _ONLY_LOOK | {"Counter"}


def is_changed_at(code: Code, read: ast.Name) -> bool:
    """Whether this read is the start of `x[i] = ...`, `x.sort()`, `shuffle(x)` or their like."""
    if _binds(read):
        return True
    if parameter := parameter_for(code, read):
        return any(is_changed_at(code, inner) for inner in readers(code, parameter))
    node: ast.expr = read
    while isinstance(outer := code.parent[node], ast.Attribute | ast.Subscript):
        if outer.value is not node:
            return False
        if not isinstance(outer.ctx, ast.Load):
            return True
        node = outer
    if not isinstance(outer, ast.Call):
        return False
    if outer.func is not node:
        return name_of(outer) == "shuffle" and isinstance(code.parent[outer], ast.Expr)
    for_its_effect = isinstance(code.parent[outer], ast.Expr) and not is_shown(code, outer)
    return for_its_effect or name_of(outer) in _CHANGE_IN_PLACE


def holds_at(code: Code, node: ast.AST, later: ast.AST, without: ast.AST | None = None) -> bool:
    """Whether `node` would mean the same if it were written at `later`.

    The statement `without` is taken to be gone.
    """
    start, end = code.end(node), code.start(later)
    if scope_of(code, node) is not scope_of(code, later) or end < start:
        return False
    for loop in set(code.ancestors(later)) - set(code.ancestors(node)):
        if isinstance(loop, _LOOPS + _COMPREHENSIONS):
            end = max(end, code.end(loop))
    for name in names_in(node):
        variable = _variable(code, name.id, name)
        if variable is not _variable(code, name.id, later) or variable.is_changed_by_a_function:
            return False
        first = bisect_left(variable.changes, start, key=itemgetter(0))
        last = bisect_right(variable.changes, end, key=itemgetter(0))
        between = (variable.changes[index][1] for index in range(first, last))
        if any(other is not later and code.statement(other) is not without for other in between):
            return False
    return True


def dominates(code: Code, statement: ast.stmt, node: ast.AST) -> bool:
    """Whether the statement has always run by the time that `node` does."""
    if code.end(statement) > code.start(node):
        return False
    while isinstance(outer := code.parent[statement], ast.With):
        statement = outer
    body = code.body(statement)
    around = (outer for outer in (node, *code.ancestors(node)) if isinstance(outer, ast.stmt))
    return any(code.body(outer) is body for outer in around)


def names_in(node: ast.AST) -> list[ast.Name]:
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def unused_name(code: Code, wanted: str, beside: ast.Name) -> str:
    """A name for a new variable, which is assigned wherever `beside` is.

    Another function's local one is no obstacle. Fixes are applied together, so no two variables
    get the same companion.
    """
    around, taken = set(code.ancestors(beside)), _companions(code)
    names = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(
        name
        for name in names
        if name not in code.unseen
        and around.isdisjoint(_variables(code, name))
        and taken.setdefault(name, beside.id) == beside.id
    )


def is_global(code: Code, name: ast.Name) -> bool:
    return _home(code, name.id, name) is code.module


@remembered
def _companions(code: Code) -> dict[str, str]:
    return {}


def _binds(node: ast.AST) -> bool:
    return not isinstance(node, ast.Name) or not isinstance(node.ctx, ast.Load)


def _owner(code: Code, binding: ast.AST) -> ast.AST:
    return next(n for n in code.ancestors(binding) if isinstance(n, _SCOPES + _COMPREHENSIONS))


@remembered
def _owners(code: Code, name: str) -> set[ast.AST]:
    return {_owner(code, node) for node in code.mentions[name] if _binds(node)}


def _home(code: Code, name: str, place: ast.AST) -> ast.AST:
    """The scope whose variable `name` is, as seen from `place`."""
    owners = _owners(code, name)
    return next((outer for outer in code.ancestors(place) if outer in owners), code.module)


@remembered
def _variables(code: Code, name: str) -> dict[ast.AST, _Variable]:
    mentions = defaultdict(list)
    for node in code.mentions[name]:
        mentions[_home(code, name, node)].append(node)
    return {home: _Variable(code, nodes) for home, nodes in mentions.items()}


def _variable(code: Code, name: str, place: ast.AST) -> _Variable:
    require(name not in code.unseen)
    return expect(_variables(code, name).get(_home(code, name, place)), _Variable)


def _takes_effect(code: Code, binding: ast.AST) -> Position:
    statement = code.statement(binding)
    if isinstance(statement, ast.For) and code.start(binding) < code.start(statement.iter):
        return code.end(statement.iter)
    is_header = hasattr(statement, "body") or isinstance(code.parent[binding], ast.NamedExpr)
    return code.start(binding) if is_header else code.end(statement)


def _always_precedes(code: Code, binding: ast.AST, read: ast.AST) -> bool:
    statement = code.statement(binding)
    if isinstance(code.parent[binding], ast.NamedExpr):
        return False  # `ready and (x := ...)`
    if isinstance(statement, ast.For):
        return not set(statement.body).isdisjoint(code.ancestors(read))
    return dominates(code, statement, read)
