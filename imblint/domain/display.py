"""Where values meet people: printing, plots, dashboards, web services and command-line flags."""

from __future__ import annotations

import re
from collections.abc import Iterator

from imblint.core.record import record
from imblint.domain import judging
from imblint.domain.escapes import reachable
from imblint.domain.registry import Call, family, function, method
from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, Inert, meaning
from imblint.facts.events import Counted, ProbabilityUse
from imblint.facts.rows import Origin, Rows
from imblint.flow.calls import call as call_value
from imblint.flow.containers import pair
from imblint.flow.domain import Invocation
from imblint.flow.text import is_text, words_of
from imblint.flow.values import (
    FALSE,
    NONE,
    TRUE,
    Const,
    Dict,
    Function,
    Seq,
    Text,
    Thing,
    Unknown,
    Value,
    constant,
    contents,
    flag,
)
from imblint.syntax import nodes as n

_RISK = re.compile(r"probab|\bprob\b|risk|chance|likel|confiden|certain", re.IGNORECASE)
_EXPECTATION = re.compile(r"expect|estimat|budget|forecast|anticipat", re.IGNORECASE)
_ROUTE = re.compile(r"\.(route|get|post|put|api|callback)$|^api_view$")
_SHOWING = {
    "write", "metric", "markdown", "success", "error", "warning", "info", "text", "caption",
    "subheader", "header", "title", "dataframe", "table", "json", "progress",
}  # fmt: skip
_COUNT_PLOTS = {"countplot", "bar", "barh", "barplot", "pie", "hist", "histplot", "histogram"}
PLOTTING = "matplotlib seaborn plotly pylab altair bokeh"


def _probabilities(values: list[Value], words: str) -> Iterator[tuple[Data, str, str]]:
    """Each prediction among the values, with its format spec and the words around it."""
    for value in values:
        keys = " ".join(map(str, value.entries)) if isinstance(value, Dict) else ""
        for item in contents(value):
            fields = item.fields if isinstance(item, Text) else ((item, "", f"{words} {keys}"),)
            for field, spec, around in fields:
                for thing in reachable([field]):
                    if isinstance(thing, Data) and thing.prediction:
                        yield thing, spec, around


def show(run: Run, values: list[Value], node: n.Expr, audience: str | None) -> None:
    """With an audience it is a product's output; without, perhaps only a debug print."""
    words = " ".join(words_of(value) for value in values if is_text(value))
    for data, spec, around in _probabilities(values, words):
        prediction = data.prediction
        assert prediction
        percent = prediction.percent or spec.endswith("%")
        mean_risk = percent and _RISK.search(around)
        if prediction.level == "total" and (mean_risk or _EXPECTATION.search(around)):
            purpose = "reported as an expected total or rate"
        elif prediction.level == "squared error" and "brier" in around.lower():
            purpose = "given to the Brier score"
        elif prediction.level != "probability":
            continue
        elif audience:
            purpose = audience
        else:
            worded = bool(_RISK.search(around)) or data.rows.origin.typed
            familiar = any(fit.rows.related(data.rows) for fit in prediction.trainings())
            familiar = familiar or bool(data.rows.origin.file and not data.single)
            if not (data.single and percent and worded if familiar else worded or percent):
                continue
            purpose = "shown to a person as a risk"
        use = ProbabilityUse(
            run.flow.site(node), prediction, data.rows, purpose, is_print=not audience
        )
        run.facts.probability_uses.append(use)


def printed(run: Run, values: list[Value], node: n.Expr) -> None:
    """Counts that were made in an earlier cell are printed in this one."""
    if run.flow.cell is None:
        return
    for thing in reachable(values):
        made = thing.counted_at if isinstance(thing, Amount) and thing.shape == "class" else None
        if made and made.cell != run.flow.cell:
            earlier = next((c for c in run.facts.counted if c.site.node is made.node), None)
            if earlier:
                run.facts.counted.append(
                    Counted(run.flow.site(node), earlier.layout, earlier.labels)
                )


@function("builtins", "print display")
@function("IPython.display", "display")
@function("click", "echo")
def _print(call: Call) -> Value:
    show(call.run, call.args, call.node, None)
    printed(call.run, call.args, call.node)
    for thing in reachable(arg for arg in call.args if not isinstance(arg, Seq)):
        if isinstance(thing, Data):
            judging.note_report(call.run, thing, call.node)
    return NONE


@function("builtins", "input")
def _input(call: Call) -> Value:
    answer = flag(None)
    answer.meaning = Data(Rows(Origin(typed=True)), single=True)
    return answer


@family("streamlit")
def _dashboard(call: Call) -> Value:
    if call.name.startswith("cache") and call.args:
        return call.args[0]
    if call.name in _SHOWING:
        show(call.run, call.values(), call.node, "shown to a person")
        return NONE
    if call.name in ("columns", "tabs", "container", "expander", "empty", "form"):
        return Inert("streamlit")
    return flag(None)


@function("flask", "jsonify render_template render_template_string flash url_for")
@function("fastapi.responses", "JSONResponse")
@function("django.http", "JsonResponse")
@function("django.shortcuts", "render")
def _respond(call: Call) -> Value:
    show(call.run, call.values(), call.node, "returned by a service")
    return Unknown()


@function("fastapi", "Depends", "dependency")
def _depends(call: Call) -> Value | None:
    provider = call.get("dependency")
    return call_value(call.run.flow, provider, Invocation.unseen(call.node)) if provider else None


def served(run: Run, route: Function, value: Value, node: n.Expr) -> None:
    if any(_ROUTE.search(decorator) for decorator in route.decorators):
        show(run, [value], node, "returned by a service")


@family("gradio")
def _gradio(call: Call) -> Value:
    handler = call.get("fn") or next(iter(call.args), None)
    if isinstance(handler, Function):
        result = call_value(call.run.flow, handler, Invocation.unseen(call.node))
        show(call.run, [result], call.node, "shown to a person")
    return Inert("gradio")


@family(PLOTTING)
def _plot(call: Call) -> Value:
    if call.name not in _COUNT_PLOTS:
        for value in call.values():
            known = meaning(value)
            if isinstance(known, Data):
                call.run.escape(known, models=False)
    return Inert("matplotlib")


@family("logging loguru warnings time datetime tqdm tensorboardX wandb gc tabulate pprint")
def _log(call: Call) -> Value:
    return Inert("logging")


@family("mlflow")
def _track(call: Call) -> Value:
    call.run.escape(call.run.flow.sequence(call.values()), models="log_" not in call.name)
    return Inert("mlflow")


@record
class Parser(Thing):
    defaults: dict[object, Value]


@function("argparse", "ArgumentParser")
def _parser(call: Call) -> Value:
    return Parser({})


@method(Parser, "add_argument")
def _add_argument(call: Call, parser: Parser) -> Value:
    names = [str(constant(arg)) for arg in call.args] or [""]
    spelled = next((name for name in names if name.startswith("--")), names[0])
    name = constant(call.get("dest")) or spelled.lstrip("-").replace("-", "_")
    by_action = {"store_true": FALSE, "store_false": TRUE}.get(call.constant("action"))
    optional = spelled.startswith("-") and not call.get("required")
    default = call.get("default") or by_action or (NONE if optional else None)
    parser.defaults.setdefault(name, flag(default))
    return NONE


@method(Parser, "set_defaults")
def _set_defaults(call: Call, parser: Parser) -> Value:
    parser.defaults.update({name: flag(value) for name, value in call.keywords.items()})
    return NONE


@method(Parser, "add_argument_group add_mutually_exclusive_group add_subparsers add_parser")
def _group(call: Call, parser: Parser) -> Value:
    return parser


@method(Parser, "parse_args parse_known_args")
def _parse(call: Call, parser: Parser) -> Value:
    arguments = flag(None)
    arguments.children = dict(parser.defaults)
    return arguments if call.name == "parse_args" else pair(arguments, Const(()))
