"""Web services, which call the user's routes and handlers."""

from __future__ import annotations

import re

from imblint.domain.call import Arg, Call
from imblint.domain.effects.show import show_values
from imblint.domain.run import Run
from imblint.domain.values import Inert
from imblint.flow import calls
from imblint.flow.domain import Invocation
from imblint.flow.values import Function, Unknown, Value
from imblint.syntax import nodes as n

_ROUTE = re.compile(r"\.(route|get|post|put|api|callback)$|^api_view$")


def respond(call: Call) -> Value:
    """`jsonify(risk=p)`."""
    show_values(call.run, call.values(), call.node, "returned by a service")
    return Unknown()


def served(run: Run, route: Function, value: Value, node: n.Expr) -> None:
    """`@app.post("/predict")` on a function that returns `value`."""
    if any(_ROUTE.search(decorator) for decorator in route.decorators):
        show_values(run, [value], node, "returned by a service")


def dependency(call: Call, *, provider: Arg) -> Value | None:
    """`model = Depends(load_model)`."""
    return calls.call(call.run.flow, provider, Invocation.unseen(call.node)) if provider else None


def handler(call: Call, *, function: Arg) -> Value:
    """`gr.Interface(predict, ...)` shows what the function returns."""
    if isinstance(function, Function):
        result = calls.call(call.run.flow, function, Invocation.unseen(call.node))
        show_values(call.run, [result], call.node, "shown to a person")
    return Inert(call.library)
