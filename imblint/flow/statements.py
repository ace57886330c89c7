"""Execute statements."""

from __future__ import annotations

from functools import partial

from imblint.flow import containers, operators
from imblint.flow.assignment import assign, rebind, store
from imblint.flow.conditions import FALLBACK, Assumption, is_fallback
from imblint.flow.definitions import execute_class, execute_function
from imblint.flow.loops import repeat
from imblint.flow.machine import EXECUTE, Exit, Flow
from imblint.flow.modules import execute_import
from imblint.flow.truth import decide
from imblint.flow.values import NONE, Const, Dict, Never, Seq, Unknown, Value, flag
from imblint.syntax import nodes as n


def _assign(flow: Flow, node: n.Assign) -> None:
    if node.targets and _counts_one_more(node) and _tally(flow, node.targets[0]):
        return
    value = flow.evaluate(node.value)
    for target in node.targets:
        assign(flow, target, value)


def _counts_one_more(node: n.Assign) -> bool:
    """`counts[key] = counts.get(key, 0) + 1`."""
    value = node.value
    if type(value) is not n.Binary or value.op != "+" or getattr(value.right, "value", 0) != 1:
        return False
    return isinstance(value.left, n.Call) and (n.dotted(value.left.func) or "").endswith(".get")


def _counting_arm(first: list[n.Stmt], second: list[n.Stmt]) -> list[n.Stmt] | None:
    """`counts[key] += 1`, where the other arm only starts the count with `counts[key] = 1`."""
    for arm, other in ((first, second), (second, first)):
        match arm, other:
            case (
                [n.Update(target=n.Subscript(value=counts))],
                [n.Assign(targets=[n.Subscript(value=started)], value=n.Literal(value=1))],
            ) if n.dotted(counts) == n.dotted(started):
                return arm
    return None


def _tally(flow: Flow, target: n.Expr) -> bool:
    if not isinstance(target, n.Subscript):
        return False
    container = flow.evaluate(target.value)
    tally = flow.domain.tally(container, flow.evaluate(target.index), target)
    if tally:
        rebind(flow, target.value, container, tally)
    return tally is not None


def _update(flow: Flow, node: n.Update) -> None:
    target, operation = node.target, node.operation
    right = flow.evaluate(operation.right)

    counts = operation.op == "+" and isinstance(right, Const) and right.value == 1

    def updated(left: Value) -> Value:
        if counts and flow.open_loops and isinstance(left, Unknown) and flow.domain.counted(left):
            return left
        if isinstance(left, Seq) and operation.op == "+":
            containers.extend(flow, left, right, operation)
            return left
        result = operators.binary(flow, operation.op, left, right, operation)
        return flag(None) if isinstance(result, Const) and flow.open_loops else result

    if not isinstance(target, n.Subscript):
        assign(flow, target, updated(flow.evaluate(target)))
        return
    if not (counts and _tally(flow, target)):
        container, index = flow.evaluate(target.value), flow.evaluate(target.index)
        old = containers.get_item(flow, container, index, target)
        store(flow, target, container, index, updated(old))


def _delete(flow: Flow, node: n.Delete) -> None:
    key = flow.evaluate(node.target.index)
    for _, mapping in flow.options(flow.evaluate(node.target.value)):
        if isinstance(mapping, Dict) and isinstance(key, Const) and key.value in mapping.entries:
            flow.write(mapping.entries, key.value, NONE)  # as `pop` does


def _evaluate(flow: Flow, node: n.Evaluate) -> Exit:
    """An exit outside every branch is passed over: the code after it is there to be checked."""
    frame = flow.frames[-1]
    if isinstance(node.value, n.Yield) and frame.function and frame.function.pauses:
        flow.leave(flow.evaluate(node.value.value))
        return "return"
    leaves = isinstance(flow.evaluate(node.value), Never)
    return "raise" if leaves and (flow.when or _ends_function(flow, node)) else None


def _ends_function(flow: Flow, node: n.Stmt) -> bool:
    function = flow.frames[-1].function
    return function is not None and function.definition.body[-1] is node


def _return(flow: Flow, node: n.Return) -> Exit:
    value, frame = flow.evaluate(node.value), flow.frames[-1]
    flow.leave(value)
    if frame.function:
        flow.domain.served(frame.function, value, node.value)
    return "return"


def _if(flow: Flow, node: n.If) -> Exit:
    if counting := _counting_arm(node.body, node.orelse):
        return flow.run(counting)
    yes, no = decide(flow, node.test)
    if yes is None or no is None:
        return flow.run(node.orelse if yes is None else node.body)
    return flow.branch([(yes, partial(flow.run, node.body)), (no, partial(flow.run, node.orelse))])


def _loop(flow: Flow, node: n.Loop) -> Exit:
    counter = _counter(flow, node)

    def body(item: Value) -> Exit:
        flow.statement = node
        if target := node.target or counter:
            assign(flow, target, item)
        if not node.target:
            flow.evaluate(node.source)
        return flow.run(node.body)

    steps = Seq([flag(None)], False) if counter else Unknown()
    source = flow.evaluate(node.source) if node.target else steps
    return repeat(flow, source, node.source, body, node.assigned)


def _counter(flow: Flow, node: n.Loop) -> n.Name | None:
    """`t = 0.1`, then `while t < 0.9:` with `t += 0.05` inside, is a loop over a range."""
    test = node.source
    if node.target or not (isinstance(test, n.Binary) and test.op[0] in "<>"):
        return None
    if not (isinstance(test.left, n.Name) and test.left.id in node.assigned):
        return None
    return test.left if isinstance(flow.scope.names.get(test.left.id), Const) else None


def _try(flow: Flow, node: n.Try) -> Exit:
    if not node.handlers:
        return flow.run(node.body)
    if counting := _counting_arm(node.body, node.handlers[0]):
        return flow.run(counting)
    failed = Assumption(object(), FALLBACK, True, False)

    def handle() -> Exit:
        subject = object()
        return flow.branch(
            [
                ((Assumption(subject, position, True),), partial(flow.run, handler))
                for position, handler in enumerate(node.handlers)
            ]
        )

    start, only_on_failure = flow.when, False

    def attempt() -> Exit:
        nonlocal only_on_failure
        ended = flow.run(node.body)
        only_on_failure = bool(ended) or is_fallback(flow.when[len(start) :])
        return ended

    ended = flow.branch([((failed.negated(),), attempt), ((failed,), handle)])
    if ended is None and only_on_failure and failed.negated() not in flow.when:
        # The body returned. What follows may be the usual way, as when a cache is missing.
        flow.when = start
        flow.assume((failed._replace(by_default=True),))
    return ended


def _outer(flow: Flow, node: n.Outer) -> None:
    for name in node.names:
        scope = flow.scope.parent or flow.scope
        while scope.parent and (node.is_global or name not in scope.names):
            scope = scope.parent
        flow.scope.outer[name] = scope


EXECUTE.update(
    {
        n.Assign: _assign,
        n.Declare: lambda flow, node: None,
        n.Update: _update,
        n.Delete: _delete,
        n.Evaluate: _evaluate,
        n.Return: _return,
        n.Jump: lambda flow, node: node.kind,
        n.If: _if,
        n.Loop: _loop,
        n.Try: _try,
        n.FunctionDef: execute_function,
        n.ClassDef: execute_class,
        n.Import: execute_import,
        n.Outer: _outer,
    }
)
