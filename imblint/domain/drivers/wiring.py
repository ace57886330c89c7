"""Pipeline frameworks, which pass one function's result to another by a data set's name.

A data set is also saved under its name, so that steps in other files get it as they would a file.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from imblint.core.record import changed
from imblint.domain.call import Arg, Call
from imblint.domain.hosts import Step
from imblint.domain.run import Run
from imblint.domain.saved_files import save, saved_at
from imblint.domain.values import LibraryObject
from imblint.flow import calls, containers
from imblint.flow.domain import Invocation
from imblint.flow.values import (
    Const,
    Dict,
    Function,
    Ref,
    Seq,
    Value,
    constant,
    contents,
    flag,
)
from imblint.libraries import setting
from imblint.sources.configs import BadConfig
from imblint.syntax import nodes as n


def _name(value: Value | None) -> str | None:
    """`"table@pandas"` is the data set `table`, and the key `["raw", "table"]` too."""
    name = constant(value.items[-1] if isinstance(value, Seq) and value.items else value)
    return name.partition("@")[0] if isinstance(name, str) else None


def _names(given: Value | None, alone: int | None) -> dict[object, str | None]:
    if isinstance(given, Dict):
        return {key: _name(value) for key, value in given.entries.items()}
    if isinstance(given, Seq):
        return {i: _name(item) if given.exact else None for i, item in enumerate(given.items)}
    return {alone: _name(given)} if given else {}


def step(call: Call, *, function: Arg, inputs: Arg, outputs: Arg) -> Value | None:
    """`node(split, "table", ["train", "test"])`."""
    if function is None:
        return None
    taken = {k: name for k, name in _names(inputs, 0).items() if isinstance(k, int | str)}
    made = Step(function, taken, _names(outputs, None), call.node, call.run.flow.statement)
    call.run.hosts.steps.append(made)
    return made


def group(call: Call, *, steps: Arg, inputs: Arg, outputs: Arg, namespace: Arg) -> Value:
    """`pipeline(steps, inputs={"table": "even_table"}, namespace="b")` renames data sets."""
    members = [item for item in contents(steps or Seq([])) if isinstance(item, Step)]
    renamed: dict[object, str | None] = {}
    for given in (inputs, outputs):
        names = _names(given, 0)
        renamed |= names if isinstance(given, Dict) else {name: name for name in names.values()}

    def rename(name: str | None) -> str | None:
        if name in renamed or not namespace:
            return renamed.get(name, name)
        return name and _name(namespace) and f"{_name(namespace)}.{name}"

    if renamed or namespace:
        hosts = call.run.hosts
        hosts.steps = [other for other in hosts.steps if other not in members]
        members = [
            changed(
                member,
                inputs={place: rename(name) for place, name in member.inputs.items()},
                outputs={place: rename(name) for place, name in member.outputs.items()},
            )
            for member in members
        ]
        hosts.steps += members
    return call.run.flow.sequence([*members])


def asset(call: Call) -> Value:
    """`@asset`: each parameter gets the asset of its name."""
    return LibraryObject(call.keywords)


def output(call: Call, *, value: Arg, name: Arg) -> Value | None:
    """`yield Output(train, output_name="train")`."""
    return containers.new_dict({_name(name) or "": value}) if name and value else value


def submit(call: Call, task: Value) -> Value:
    """`train.submit(rows)`, whose future stands for its result."""
    invocation = Invocation(call.node, call.args, call.keywords, call.open)
    result = calls.call(call.run.flow, task, invocation)
    call.run.hosts.futures.update(option for _, option in call.run.flow.options(result))
    return result


def pooled(call: Call) -> Value | None:
    """`executor.submit(predict, rows)`."""
    return submit(changed(call, args=call.args[1:]), call.args[0]) if call.args else None


def mapped(call: Call) -> Value:
    """`executor.map(predict, batches)`."""
    return calls.call_with(call.run.flow, Ref("builtins.map"), call.node, *call.args)


def _asset_step(run: Run, function: Function, decorator: n.Expr) -> Step | None:
    flow, definition = run.flow, function.definition
    named = flow.evaluate(decorator.func if isinstance(decorator, n.Call) else decorator)
    if not isinstance(named, Ref) or setting(named.name, "do") != "wiring.asset":
        return None
    made = flow.evaluate(decorator)
    options = made.arguments if isinstance(made, LibraryObject) else {}
    inputs: dict[int | str, str | None] = {p.name: p.name for p in definition.parameters}
    for parameter, source in getattr(options.get("ins"), "entries", {}).items():
        if not isinstance(source, LibraryObject):
            inputs[parameter] = None
        elif key := source.arguments.get("key"):
            inputs[parameter] = _name(key)
    outputs: dict[object, str | None] = {}
    if isinstance(outs := options.get("outs"), Dict):
        outputs.update(enumerate(outs.entries) if outs.entries.keys() else ())
    elif not options.keys() & {"outs", "specs"}:
        outputs[None] = _name(options.get("key") or options.get("name") or Const(definition.name))
    return Step(function, inputs, outputs, decorator, definition)


def _find_assets(run: Run) -> None:
    flow, hosts = run.flow, run.hosts
    for definition, function in list(flow.defined.items()):
        is_own = isinstance(function, Function) and function.scope.module.path == flow.entry
        if is_own and isinstance(function, Function) and definition not in hosts.assets:
            hosts.assets.add(definition)
            for decorator in function.definition.decorators:
                found = flow.detached(
                    function.scope, partial(_asset_step, run, function, decorator)
                )
                hosts.steps += [found] if found else []


def start(run: Run) -> None:
    """Run the waiting steps, each after those that make its inputs."""
    if run.uses("dagster"):
        _find_assets(run)
    waiting, run.hosts.steps = run.hosts.steps, []
    taken = {name for one in waiting for name in one.inputs.values()}
    while waiting:
        to_come = {name for one in waiting for name in one.outputs.values() if name}
        ready = [one for one in waiting if to_come.isdisjoint(one.inputs.values())] or waiting
        waiting = [one for one in waiting if one not in ready]
        for one in ready:
            _run_step(run, one, taken)


def _run_step(run: Run, one: Step, taken: set[str | None]) -> None:
    run.flow.statement = one.statement
    call = Call(run, "", one.node, [], {}, False)
    given = {place: _data_set(call, name) for place, name in one.inputs.items()}
    args = [value for place, value in given.items() if isinstance(place, int)]
    keywords = {place: value for place, value in given.items() if isinstance(place, str)}
    result = calls.call(run.flow, one.function, Invocation(one.node, args, keywords))
    if not one.outputs:
        run.escape(result)
    for name, value in zip(one.outputs.values(), _results(run, one, result), strict=True):
        if name:
            run.hosts.data_sets[name] = value
            save(call, _path(name), value)
        if not name or name not in taken:
            run.escape(value)


def _results(run: Run, one: Step, result: Value) -> list[Value]:
    flow, places = run.flow, list(one.outputs)
    if places == [None]:
        return [result]
    if isinstance(one.function, Function) and one.function.definition.is_generator:
        yielded = containers.new_dict()
        for item in result.items if isinstance(result, Seq) else ():
            containers.update(flow, yielded, item, one.node)
        return [yielded.entries.get(name) or flag(None) for name in one.outputs.values()]
    if places and all(isinstance(place, int) for place in places):
        return containers.unpack(flow, result, len(places), one.node)
    return [containers.get_item(flow, result, Const(place), one.node) for place in places]


def _path(name: str) -> Value:
    return Const(f"{name}.data set")


def _data_set(call: Call, name: str | None) -> Value:
    known = call.run.hosts.data_sets
    if name in known:
        return known[name]
    value = None
    if name and (name == "parameters" or name.startswith("params:")):
        value = _parameter(call, name.partition(":")[2])
    elif name:
        value = saved_at(call, _path(name))
    if value is None:
        value = flag(None)
        value.is_input = True
    return known.setdefault(name, value) if name else value


def _parameter(call: Call, key: str) -> Value | None:
    """Kedro's `"params:model.weight"`, from the project's `conf/base`. Without a key, all."""
    flow, configuration = call.run.flow, call.run.configuration
    found = containers.new_dict()
    with suppress(BadConfig):
        for path in configuration.matching("*/conf/base/parameters*.y*ml"):
            if flow.entry.is_relative_to(path.as_posix().rpartition("/conf/base/")[0]):
                node = configuration.read(path, "yaml")
                if isinstance(node.value, dict):
                    containers.update(flow, found, configuration.value(node), call.node)
        containers.leave_open(flow, found)
        value: Value = found
        for name in filter(None, key.split(".")):
            if not isinstance(value, Dict) or name not in value.entries:
                return None
            value = value.entries[name]
        return value
    return None
