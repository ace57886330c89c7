"""Command-line flags: each is unknown, and has a default."""

from __future__ import annotations

from imblint.domain.call import Arg, Call
from imblint.domain.run import Run
from imblint.domain.values import LibraryObject, Parser
from imblint.flow.calls import call_with, instantiate
from imblint.flow.containers import new_dict, pair
from imblint.flow.domain import Invocation
from imblint.flow.values import (
    FALSE,
    NONE,
    TRUE,
    Class,
    Const,
    Dict,
    Function,
    Ref,
    Seq,
    Value,
    constant,
    flag,
)
from imblint.libraries import setting
from imblint.syntax import nodes as n


def parser(call: Call) -> Value:
    """`argparse.ArgumentParser()`."""
    return Parser({})


def add(call: Call, made: Parser, *, dest: Arg, action: Arg, required: Arg, default: Arg) -> Value:
    """`parser.add_argument("--smote", action="store_true")`."""
    names = [str(constant(arg)) for arg in call.args] or [""]
    spelled = next((name for name in names if name.startswith("--")), names[0])
    name = constant(dest) or spelled.lstrip("-").replace("-", "_")
    by_action = {"store_true": FALSE, "store_false": TRUE}.get(constant(action))
    optional = spelled.startswith("-") and not required
    usual = default or by_action or (NONE if optional else None)
    made.defaults.setdefault(name, call.run.configuration.command_line_flag(name, usual))
    return NONE


def set_defaults(call: Call, parser: Parser) -> Value:
    """`parser.set_defaults(smote=True)`."""
    parser.defaults.update({name: flag(value) for name, value in call.keywords.items()})
    return NONE


def parse(call: Call, made: Parser, *, with_rest: bool = False) -> Value:
    """`parser.parse_args()`."""
    arguments = flag(None)
    arguments.children = dict(made.defaults)
    return pair(arguments, Const(())) if with_rest else arguments


def from_classes(call: Call, parser: LibraryObject) -> Value:
    """`HfArgumentParser((ModelArguments, DataArguments)).parse_args_into_dataclasses()`."""
    flow, given = call.run.flow, next(iter(parser.arguments.values()), NONE)
    classes = given.items if isinstance(given, Seq) else [given]
    unseen = Invocation.unseen(call.node)
    return pair(
        *(instantiate(flow, c, unseen) if isinstance(c, Class) else flag(None) for c in classes)
    )


def option(call: Call, *, default: Arg, is_flag: Arg, required: Arg) -> Value:
    """`@click.option("--smote/--no-smote", default=True)` gives a keyword argument."""
    written = [str(constant(arg)) for arg in call.args] or [""]
    spelled = max(written, key=lambda name: (name.isidentifier(), name.startswith("--")))
    name = spelled.partition("/")[0].strip().lstrip("-").replace("-", "_").lower()
    is_switch = constant(is_flag) or "/" in spelled
    optional = written[0].startswith("-") and not required
    usual = default or (FALSE if is_switch else NONE if optional else None)
    return new_dict({name: call.run.configuration.command_line_flag(name, usual)})


def defaulted(call: Call, *, default: Arg) -> Value:
    """`smote: bool = typer.Option(False)`."""
    given = call.argument("default")
    return flag(None if constant(default) is ... else given)


def field(call: Call, *, default_factory: Arg) -> Value:
    """`weights: list = field(default_factory=lambda: [1, 9])`."""
    if default_factory:
        return call_with(call.run.flow, default_factory, call.node)
    default = call.argument("default")
    return flag(None) if default is None or constant(default) is ... else default


def supplied(run: Run, function: Function) -> dict[str, Value]:
    """The arguments that its decorators give: by name, or in order from the first parameter."""
    flow, definition = run.flow, function.definition
    if definition in run.supplies:
        return run.supplies[definition]
    given = run.supplies[definition] = {}

    def apply() -> None:
        flow.statement = definition
        for node in definition.decorators:
            named = isinstance(node, n.Call) and n.dotted(node.func) and flow.evaluate(node.func)
            if isinstance(named, Ref) and setting(named.name, "supplies"):
                made = flow.evaluate(node)
                names = (parameter.name for parameter in definition.parameters)
                given.update(zip(names, made.items, strict=False) if isinstance(made, Seq) else ())
                given.update(made.entries if isinstance(made, Dict) else ())

    flow.detached(function.scope, apply)
    return given
