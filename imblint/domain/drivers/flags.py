"""Command-line flags: each is unknown, and has a default."""

from __future__ import annotations

from imblint.domain.call import Arg, Call
from imblint.domain.values import Parser
from imblint.flow.containers import pair
from imblint.flow.values import FALSE, NONE, TRUE, Const, Value, constant, flag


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
    made.defaults.setdefault(name, flag(default or by_action or (NONE if optional else None)))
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
