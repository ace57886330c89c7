"""Lower libcst statements, numbering the logical lines in source order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from imblint.syntax import nodes as n
from imblint.syntax.expressions import ExpressionLowering, operator
from imblint.syntax.lines import Line, Part
from imblint.syntax.parser import cst


class Lowering(ExpressionLowering):
    def __init__(self, part: Part, lines: Iterable[int], scope: str = "") -> None:
        """`lines` are the numbers of the logical lines to come, within the part."""
        super().__init__()
        self.part = part
        self.scope = scope
        self.lines = iter(lines)
        self.last_line = -1
        self.assigned: set[str] = set()

    def next_line(self) -> Line:
        self.last_line = next(self.lines, self.last_line)
        self.line, self.ordinal = Line(self.part, self.last_line), 0
        return self.line

    def statements(self, nodes: Sequence[cst.CSTNode]) -> list[n.Stmt]:
        lowered: list[n.Stmt] = []
        for node in nodes:
            if lower := _LOWER.get(type(node)):
                lowered += lower(self, node)
        return lowered

    def clause(self, node: cst.Else | cst.Finally | cst.ExceptHandler | None) -> list[n.Stmt]:
        if node is None:
            return []
        self.next_line()
        return self.statements(node.body.body)

    def target(self, node: cst.CSTNode) -> n.Expr:
        target = self.expr(node)
        self.assigned.update(n.names_in(target))
        return target

    def simple(self, node: cst.SimpleStatementLine) -> list[n.Stmt]:
        self.next_line()
        return self.statements(node.body)

    def assign(self, node: cst.Assign) -> list[n.Stmt]:
        targets = [self.target(target.target) for target in node.targets]
        return [n.Assign(self.line, targets, self.expr(node.value))]

    def annotated(self, node: cst.AnnAssign) -> list[n.Stmt]:
        target = self.target(node.target)
        lowered: list[n.Stmt] = [n.Declare(self.line, name) for name in n.names_in(target)]
        if node.value:
            lowered.append(n.Assign(self.line, [target], self.expr(node.value)))
        return lowered

    def update(self, node: cst.AugAssign) -> list[n.Stmt]:
        target = self.target(node.target)
        operation = n.Binary(operator(node.operator), target, self.expr(node.value))
        return [n.Update(self.line, target, operation)]

    def delete(self, node: cst.Del) -> list[n.Stmt]:
        target = self.expr(node.target)
        targets = target.items if isinstance(target, n.Collection) else [target]
        return [n.Delete(self.line, one) for one in targets if isinstance(one, n.Subscript)]

    def evaluate(self, node: cst.Expr) -> list[n.Stmt]:
        return [n.Evaluate(self.line, self.expr(node.value))]

    def returns(self, node: cst.Return) -> list[n.Stmt]:
        return [n.Return(self.line, self.optional(node.value) or n.Literal(None))]

    def raises(self, node: cst.Raise) -> list[n.Stmt]:
        """`raise SystemExit(main())` starts a program. Other exceptions only word a message."""
        if isinstance(node.exc, cst.Call) and getattr(node.exc.func, "value", "") == "SystemExit":
            return [n.Evaluate(self.line, self.expr(node.exc)), *self.jump(node)]
        return self.jump(node)

    def jump(self, node: cst.Raise | cst.Break | cst.Continue) -> list[n.Stmt]:
        return [n.Jump(self.line, type(node).__name__.lower())]

    def outer(self, node: cst.Global | cst.Nonlocal) -> list[n.Stmt]:
        names = [item.name.value for item in node.names]
        return [n.Outer(self.line, names, isinstance(node, cst.Global))]

    def imports(self, node: cst.Import) -> list[n.Stmt]:
        return [n.Import(self.line, _path(a.name), 0, None, _alias(a)) for a in node.names]

    def imports_from(self, node: cst.ImportFrom) -> list[n.Stmt]:
        module, level = _path(node.module), len(node.relative)
        if isinstance(node.names, cst.ImportStar):
            return [n.Import(self.line, module, level, "*", None)]
        return [n.Import(self.line, module, level, _path(a.name), _alias(a)) for a in node.names]

    def branch(self, node: cst.If) -> list[n.Stmt]:
        line, test = self.next_line(), self.expr(node.test)
        body = self.statements(node.body.body)
        rest = node.orelse
        orelse = self.branch(rest) if isinstance(rest, cst.If) else self.clause(rest)
        return [n.If(line, test, body, orelse)]

    def match(self, node: cst.Match) -> list[n.Stmt]:
        """A chain of `if`s, in which only value patterns are understood."""
        line, subject = self.next_line(), n.Name("<subject>")
        lowered: list[n.Stmt] = [n.Assign(line, [subject], self.expr(node.subject))]
        rest = lowered
        for case in node.cases:
            line, pattern = self.next_line(), case.pattern
            test = n.Expr()
            if isinstance(pattern, cst.MatchValue | cst.MatchSingleton) and not case.guard:
                test = n.Binary("==", subject, self.expr(pattern.value))
            elif isinstance(pattern, cst.MatchAs) and not (pattern.pattern or case.guard):
                test = n.Literal(True)
            branch = n.If(line, test, self.statements(case.body.body), [])
            rest.append(branch)
            rest = branch.orelse
        return lowered

    def loop(self, node: cst.For | cst.While) -> list[n.Stmt]:
        line = self.next_line()
        target = self.target(node.target) if isinstance(node, cst.For) else None
        source = self.expr(node.iter if isinstance(node, cst.For) else node.test)
        outside, self.assigned = self.assigned, set()
        loop = n.Loop(line, target, source, self.statements(node.body.body), self.assigned)
        outside |= self.assigned
        self.assigned = outside
        if orelse := self.clause(node.orelse):
            return [loop, n.If(line, n.Expr(), orelse, [])]
        return [loop]

    def context(self, node: cst.With) -> list[n.Stmt]:
        line = self.next_line()
        lowered: list[n.Stmt] = []
        for item in node.items:
            targets = [self.target(item.asname.name)] if item.asname else []
            lowered.append(n.Assign(line, targets, self.expr(item.item)))
        return lowered + self.statements(node.body.body)

    def attempt(self, node: cst.Try) -> list[n.Stmt]:
        line = self.next_line()
        body = self.statements(node.body.body)
        handlers = [self.clause(handler) for handler in node.handlers]
        body += self.clause(node.orelse)
        return [n.Try(line, body, handlers), *self.clause(node.finalbody)]

    def decorator(self, node: cst.Decorator) -> n.Expr:
        self.next_line()
        return self.expr(node.decorator)

    def function(self, node: cst.FunctionDef) -> list[n.Stmt]:
        decorators = [self.decorator(decorator) for decorator in node.decorators]
        line = self.next_line()
        names = node.name.value, self.qualified(node.name.value)
        outside = self.assigned, self.yields, self.scope
        self.assigned, self.yields, self.scope = set(), False, f"{names[1]}()"
        parameters = self.parameters(node.params)
        self.scope = names[1]
        body = self.statements(node.body.body)
        lowered = n.FunctionDef(line, *names, decorators, lambda: parameters, lambda: body)
        lowered.size, lowered.is_generator = self.last_line - line.offset, self.yields
        self.assigned, self.yields, self.scope = outside
        self.defined(lowered)
        return [lowered]

    def defined(self, function: n.FunctionDef) -> None:
        """The place to supply what an outline left out of a function."""

    def klass(self, node: cst.ClassDef) -> list[n.Stmt]:
        decorators = [self.decorator(decorator) for decorator in node.decorators]
        line = self.next_line()
        bases = [self.expr(base.value) for base in node.bases]
        outside, self.scope = self.scope, self.qualified(node.name.value)
        body = self.statements(node.body.body)
        self.scope = outside
        return [n.ClassDef(line, node.name.value, bases, body, decorators)]


def _path(node: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_path(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def _alias(node: cst.ImportAlias) -> str | None:
    return _path(node.asname.name) if node.asname else None


_LOWER: dict[type, Callable[[Lowering, Any], list[n.Stmt]]] = {
    cst.SimpleStatementLine: Lowering.simple,
    cst.Assign: Lowering.assign,
    cst.AnnAssign: Lowering.annotated,
    cst.AugAssign: Lowering.update,
    cst.Del: Lowering.delete,
    cst.Expr: Lowering.evaluate,
    cst.Return: Lowering.returns,
    cst.Raise: Lowering.raises,
    cst.Break: Lowering.jump,
    cst.Continue: Lowering.jump,
    cst.Global: Lowering.outer,
    cst.Nonlocal: Lowering.outer,
    cst.Import: Lowering.imports,
    cst.ImportFrom: Lowering.imports_from,
    cst.If: Lowering.branch,
    cst.Match: Lowering.match,
    cst.For: Lowering.loop,
    cst.While: Lowering.loop,
    cst.With: Lowering.context,
    cst.Try: Lowering.attempt,
    cst.TryStar: Lowering.attempt,
    cst.FunctionDef: Lowering.function,
    cst.ClassDef: Lowering.klass,
}
