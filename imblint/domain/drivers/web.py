"""Web services, which call the user's routes and handlers."""

from __future__ import annotations

import re
from functools import partial

from imblint.core.record import changed
from imblint.domain.call import Arg, Call
from imblint.domain.effects.show import show_values
from imblint.domain.hosts import Dependency
from imblint.domain.run import Run
from imblint.domain.values import Inert
from imblint.flow import calls, containers
from imblint.flow.domain import Invocation
from imblint.flow.entry import loads
from imblint.flow.values import (
    Class,
    Dict,
    Function,
    Partial,
    Ref,
    Seq,
    Unknown,
    Value,
    contents,
    needed,
)
from imblint.syntax import nodes as n

_ROUTE = re.compile(
    r"\.(route|api_route|get|post|put|api|callback)$|^(api_view|callback|render\.(text|ui))$"
)
_VIEWS = (".Resource", ".MethodView")
_STARTUP = re.compile(r"\.(on_event|before_first_request|before_serving)$")


def application(call: Call, *, lifespan: Arg) -> Value:
    """`app = FastAPI(lifespan=load_models)`: routes read what start-up has stored."""
    hosts, app = call.run.hosts, Unknown()
    hosts.app, hosts.lifespan = app, (lifespan, call.site()) if lifespan else None
    hosts.is_own_app |= call.run.flow.scope.module.path == call.run.flow.entry
    call.run.flow.objects["flask.current_app"] = app
    hosts.request.children = {"app": app}
    return app


def start(run: Run) -> None:
    """Run the lifespan up to its `yield`. A dict that it yields is each request's `state`."""
    hosts = run.hosts
    if hosts.app is None or hosts.lifespan is None:
        return
    (lifespan, site), hosts.lifespan = hosts.lifespan, None
    run.flow.statement = site.statement
    state = calls.call_with(run.flow, lifespan, site.node, hosts.app)
    for name, value in state.entries.items() if isinstance(state, Dict) else ():
        if isinstance(shared := hosts.request.child("state"), Unknown):
            containers.set_child(run.flow, shared, name, value)


def turn(run: Run, function: Function) -> int | None:
    """When the server calls it: at start-up, as a route, or at shutdown."""
    is_ours = run.hosts.is_own_app or function.scope.module.path == run.flow.entry
    if function.decorators and is_ours:
        if _is_route(function):
            return 0
        if any(map(_STARTUP.search, function.decorators)):
            return 1 if _shuts_down(function) else -1
    return None


def _is_route(function: Function) -> bool:
    name, owner = function.definition.name, function.owner
    if owner and name in ("get", "post", "put"):
        return any(base.endswith(_VIEWS) for base in owner.library_bases())
    is_serverless = [one.name for one in function.definition.parameters] == ["event", "context"]
    return is_serverless or name == "lambda_handler" or any(map(_ROUTE.search, function.decorators))


def _shuts_down(function: Function) -> bool:
    events = (d.args for d in function.definition.decorators if isinstance(d, n.Call))
    return any(isinstance(a, n.Literal) and a.value == "shutdown" for args in events for a in args)


def supplied(run: Run, function: Function) -> dict[str, Value]:
    """The arguments that FastAPI passes: the request, and what each `Depends` provides."""
    given: dict[str, Value] = {}
    for parameter in function.definition.parameters if run.uses("fastapi") else ():
        hint = parameter.annotation
        evaluate = partial(run.flow.evaluate, hint or n.Expr())
        declared = list(contents(run.flow.detached(function.scope, evaluate)))
        if parameter.name in function.defaults:
            declared.append(needed(function.defaults[parameter.name]))
        if wanted := next((d for d in declared if isinstance(d, Dependency)), None):
            given[parameter.name] = _provided(run, wanted.provider or declared[0])
        elif any(isinstance(d, Ref) and d.name.endswith(".Request") for d in declared):
            given[parameter.name] = run.hosts.request
    return given


def _provided(run: Run, provider: Value) -> Value:
    provided = run.hosts.provided
    if provider not in provided:
        provided[provider] = Unknown()  # for one that depends on itself
        code = provider.find("__init__") if isinstance(provider, Class) else provider
        keywords = supplied(run, code) if isinstance(code, Function) else {}
        result = calls.call(run.flow, provider, Invocation(n.Expr(), [], keywords, open=True))
        if isinstance(code, Function) and code.definition.is_generator and isinstance(result, Seq):
            result = containers.element(run.flow, result, n.Expr())
        provided[provider] = result
    return provided[provider]


def respond(call: Call) -> Value:
    """`jsonify(risk=p)`."""
    show_values(call.run, call.values(), call.node, "returned by a service")
    return Unknown()


def served(run: Run, route: Function, value: Value, node: n.Expr) -> None:
    """`@app.post("/predict")` on a function that returns `value`."""
    if _is_route(route):
        show_values(run, [value], node, "returned by a service")


def dependency(call: Call, *, provider: Arg) -> Value:
    """`model = Depends(load_model)`."""
    return Dependency(provider)


def handler(call: Call, *, function: Arg) -> Value:
    """`gr.Interface(predict, ...)` shows what the function returns."""
    if isinstance(function, Function | Partial):
        call.run.hosts.handlers.append((function, call.site(), False))
    return Inert(call.library)


def route(call: Call, *, function: Arg) -> Value:
    """`app.add_url_rule("/risk", view_func=predict)`."""
    if isinstance(function, Function | Partial):
        call.run.hosts.handlers.append((function, call.site(), True))
    return Unknown()


def run_handlers(run: Run) -> None:
    """They run once the page is built, and whatever follows has loaded its model."""

    def is_late(handler: Value) -> bool:
        code = handler.callee if isinstance(handler, Partial) else handler
        return not (isinstance(code, Function) and loads(code))

    waiting, run.hosts.handlers = run.hosts.handlers, []
    for function, site, serves in sorted(waiting, key=lambda one: is_late(one[0])):
        run.flow.statement, run.flow.root, run.flow.when = site.statement, site.root, site.when
        invocation = Invocation.unseen(site.node)
        if serves and isinstance(function, Function):
            invocation = changed(invocation, keywords=supplied(run, function))
        result = calls.call(run.flow, function, invocation)
        purpose = "returned by a service" if serves else "shown to a person"
        show_values(run, [result], site.node, purpose)
    run.flow.root, run.flow.when = None, ()
