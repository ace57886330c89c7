"""The parts of the standard library that move values around."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from math import prod

from imblint.core.record import changed
from imblint.flow import calls, containers, settings, text
from imblint.flow.calls import BUILTINS, call_with, get_attribute, own_attribute
from imblint.flow.conditions import FALLBACK
from imblint.flow.containers import element, elements, pair
from imblint.flow.domain import Invocation
from imblint.flow.machine import Flow
from imblint.flow.operators import MOST_ITEMS
from imblint.flow.values import (
    FALSE,
    NONE,
    TRUE,
    Class,
    Const,
    Dict,
    Either,
    Entries,
    Instance,
    Never,
    Partial,
    Ref,
    Section,
    Seq,
    Setting,
    Slice,
    Super,
    Test,
    Text,
    Thing,
    Unknown,
    Value,
    constant,
    contents,
    flag,
    is_none,
)
from imblint.syntax import nodes as n

Builtin = Callable[[Flow, Invocation], Value | None]
_MOST_REPEATS = 6
_MAPPINGS = {"dict", "Mapping", "MutableMapping", "DictConfig"}
_TYPE_NAMES = {Dict: _MAPPINGS, Section: _MAPPINGS, Text: {"str", "Path"}}


def builtin(*names: str, needs: int = 1) -> Callable[[Builtin], Builtin]:
    """Register a function that understands calls with at least `needs` positional arguments."""

    def register(function: Builtin) -> Builtin:
        def guarded(flow: Flow, call: Invocation) -> Value | None:
            return function(flow, call) if len(call.args) >= needs else None

        BUILTINS.update({(n if "." in n else f"builtins.{n}"): guarded for n in names})
        return function

    return register


@builtin("list", "tuple", "collections.deque", needs=0)
def _list(flow: Flow, call: Invocation) -> Value | None:
    if not call.args:
        return flow.sequence([])
    source = call.args[0]
    if isinstance(source, Dict):
        source = elements(flow, source, call.node)
    if not isinstance(source, Seq):
        return source
    copy = flow.sequence(list(source.items), source.exact)
    copy.added = source.added
    return copy


@builtin("reversed")
def _reversed(flow: Flow, call: Invocation) -> Value | None:
    source, backwards = call.args[0], Slice(None, None, Const(-1))
    if not isinstance(source, Seq | Thing):
        return source
    return containers.get_item(flow, source, backwards, call.node)


@builtin("iter", "tqdm.tqdm", "tqdm.auto.tqdm", "tqdm.notebook.tqdm")
@builtin("tqdm.autonotebook.tqdm", "tqdm.tqdm_notebook", "tqdm.tqdm.tqdm", "rich.progress.track")
@builtin("itertools.cycle", "itertools.islice", "os.path.abspath", "os.path.realpath", "os.fspath")
@builtin("os.path.normpath", "os.path.expanduser", "open", "gzip.open", "textwrap.dedent")
def _same(flow: Flow, call: Invocation) -> Value | None:
    """An open file stands for its path, and a progress bar for what it wraps."""
    return call.args[0]


@builtin("exit", "quit", "sys.exit", "os._exit", "os.abort", needs=0)
def _exit(flow: Flow, call: Invocation) -> Value | None:
    return Never()


@builtin("next")
def _next(flow: Flow, call: Invocation) -> Value | None:
    return element(flow, call.args[0], call.node)


@builtin("dict", "collections.OrderedDict", needs=0)
def _dict(flow: Flow, call: Invocation) -> Value | None:
    if call.args and isinstance(call.args[0], Thing | Unknown):
        return call.args[0]
    if call.args and _may_be_none(call.args[0]):
        return _unless_none(flow, call, _dict)
    result = containers.new_dict()
    if call.args and isinstance(call.args[0], Section):
        result = Section(Entries(), [], call.args[0].rest)
    containers.dict_method(flow, result, "update", call)
    return result


def _may_be_none(value: Value) -> bool:
    return isinstance(value, Either) and any(is_none(option) for _, option in value.options)


def _unless_none(flow: Flow, call: Invocation, function: Builtin) -> Value:
    """`dict(enumerate(weights))` of weights that may be left out keeps their condition."""

    def apply(option: Value) -> Value:
        given = changed(call, args=[option, *call.args[1:]])
        return option if is_none(option) else function(flow, given) or Unknown()

    return flow.each(call.args[0], apply)


@builtin("collections.defaultdict")
def _default_dict(flow: Flow, call: Invocation) -> Value | None:
    return Dict(Entries(), [(Unknown(), call_with(flow, call.args[0], call.node))])


@builtin("types.SimpleNamespace", "argparse.Namespace", needs=0)
def _namespace(flow: Flow, call: Invocation) -> Value | None:
    namespace = Unknown()
    namespace.children = dict(call.keywords.items())
    return namespace


@builtin("collections.namedtuple", needs=2)
def _named_tuple(flow: Flow, call: Invocation) -> Value | None:
    """`namedtuple("Result", "label risk")` is a class with these fields."""
    names = [text.spelled(item) for item in contents(call.args[1])]
    if None in names:
        return None
    fields = " ".join(filter(None, names)).replace(",", " ").split()
    line = copy.copy(flow.statement.line)  # A copy, as a line counts the statements made on it.
    body: list[n.Stmt] = [n.Declare(line, field) for field in fields]
    definition = n.ClassDef(line, text.words_of(call.args[0]), [], body, [])
    return Class(definition, [], {}, flow.scope.module)


@builtin("enumerate")
def _enumerate(flow: Flow, call: Invocation) -> Value | None:
    if _may_be_none(call.args[0]):
        return _unless_none(flow, call, _enumerate)
    source = elements(flow, call.args[0], call.node)
    start = constant(call.args[1] if len(call.args) > 1 else call.keywords.get("start", Const(0)))
    if source.exact and isinstance(start, int):
        return Seq([pair(Const(i), item) for i, item in enumerate(source.items, start)])
    return Seq([pair(changed(flag(None), is_position=start == 0), i) for i in source.items], False)


@builtin("zip")
def _zip(flow: Flow, call: Invocation) -> Value | None:
    sources = [elements(flow, arg, call.node) for arg in call.args]
    if call.open:
        return _columns(sources) or sources[0].items[0]
    longest = max(len(source.items) for source in sources)
    columns = [
        s.items if s.exact or len(s.items) == longest else [flow.any_of(s.items)] * longest
        for s in sources
    ]
    rows: list[Value] = [pair(*row) for row in zip(*columns, strict=False)]
    return Seq(rows, all(source.exact for source in sources))


def _columns(rows: list[Seq]) -> Seq | None:
    """`zip(*rows)`, for any number of rows that are all as long."""
    if not all(row.exact and len(row.items) == len(rows[0].items) for row in rows):
        return None
    return pair(*(Seq([*column], False) for column in zip(*(r.items for r in rows), strict=True)))


@builtin("itertools.chain.from_iterable")
def _flattened(flow: Flow, call: Invocation) -> Value | None:
    lists = elements(flow, call.args[0], call.node).items
    return Seq([item for one in lists for item in elements(flow, one, call.node).items], False)


@builtin("sum", needs=2)
def _sum(flow: Flow, call: Invocation) -> Value | None:
    """`sum(lists, [])`."""
    start = call.args[1]
    return _flattened(flow, call) if isinstance(start, Seq) and not start.items else None


@builtin("itertools.product")
def _product(flow: Flow, call: Invocation) -> Value | None:
    sources = [elements(flow, arg, call.node) for arg in call.args]
    times = constant(call.keywords.get("repeat", Const(1)))
    if not isinstance(times, int) or times > _MOST_REPEATS:
        return None
    columns = [source.items for source in sources] * times
    if prod(map(len, columns)) > MOST_ITEMS:
        columns = [[flow.any_of(items)] for items in columns]
    return Seq([pair(*row) for row in product(*columns)], False)


@builtin("map", needs=2)
def _map(flow: Flow, call: Invocation) -> Value | None:
    function, first, *others = call.args
    if isinstance(first, Seq) and first.exact and first.kind == "tuple" and not others:
        return Seq([call_with(flow, function, call.node, item) for item in first.items])
    args = [element(flow, arg, call.node) for arg in call.args[1:]]
    return Seq([call_with(flow, call.args[0], call.node, *args)], False)


@builtin("functools.reduce", needs=3)
def _reduce(flow: Flow, call: Invocation) -> Value | None:
    """`reduce(getitem, key.split("."), config)`."""
    function, source, result = call.args[:3]
    if not (isinstance(source, Seq) and source.exact):
        return None
    for item in source.items:
        result = call_with(flow, function, call.node, result, item)
    return result


@builtin("range")
def _range(flow: Flow, call: Invocation) -> Value | None:
    """A range is not unrolled: its index is left unknown."""
    return None if any(isinstance(a, Thing) for a in call.args) else Seq([flag(None)], False)


@builtin("len")
def _len(flow: Flow, call: Invocation) -> Value | None:
    source = call.args[0]
    if isinstance(source, Seq) and source.exact and source.items:
        return Const(len(source.items))
    return None


@builtin("int", "float", "bool", "round")
def _number(flow: Flow, call: Invocation) -> Value | None:
    source = call.args[0]
    if isinstance(source, Const) and isinstance(source.value, int | float):
        return source
    if isinstance(source, Setting):  # To YAML, `1e-3` is a string.
        with suppress(TypeError, ValueError):
            return settings.derived(source, float(source.value))
        return source
    return source if isinstance(source, Unknown) else None


@builtin("str", "format", "repr")
def _str(flow: Flow, call: Invocation) -> Value | None:
    if isinstance(call.args[0], Setting) and not call.args[1:]:
        return settings.derived(call.args[0], str(call.args[0].value))
    spec = text.words_of(call.args[1]) if len(call.args) > 1 else ""
    return text.concatenate([(call.args[0], spec)])


@builtin("json.dumps")
def _json(flow: Flow, call: Invocation) -> Value | None:
    return Text((None,), ((call.args[0], "", ""),))


@builtin("os.path.join", "pathlib.Path", "pathlib.PurePath")
def _path(flow: Flow, call: Invocation) -> Value | None:
    return text.join_path(call.args)


@builtin("os.path.exists", "os.path.isfile")
def _exists(flow: Flow, call: Invocation) -> Value | None:
    return text.existence(call.args[0])


@builtin("os.path.dirname")
def _dirname(flow: Flow, call: Invocation) -> Value | None:
    return text.parent(call.args[0])


@builtin("os.path.basename")
def _basename(flow: Flow, call: Invocation) -> Value | None:
    return text.attribute(call.args[0], "name") if text.is_text(call.args[0]) else None


@builtin("enum.auto", needs=0)
def _auto(flow: Flow, call: Invocation) -> Value | None:
    """A member of an enum is its value, and this one needs only to differ from the others."""
    names = [n.dotted(target) for target in getattr(flow.statement, "targets", ())]
    return Const(names[0].lower()) if names and names[0] else None


@builtin("os.getenv", "os.environ.get")
def _environment(flow: Flow, call: Invocation) -> Value | None:
    return flag(call.args[1] if len(call.args) > 1 else NONE)


@builtin("typing.cast", "typing_extensions.cast", needs=2)
def _cast(flow: Flow, call: Invocation) -> Value | None:
    return call.args[1]


@builtin("functools.partial")
def _partial(flow: Flow, call: Invocation) -> Value | None:
    return Partial(call.args[0], call.args[1:], call.keywords)


@builtin("asyncio.to_thread", "anyio.to_thread.run_sync")
@builtin("fastapi.concurrency.run_in_threadpool", "starlette.concurrency.run_in_threadpool")
def _in_a_thread(flow: Flow, call: Invocation) -> Value | None:
    return calls.call(flow, call.args[0], changed(call, args=call.args[1:]))


@builtin("asyncio.run", "asyncio.wait_for", "asyncio.create_task")
def _awaited(flow: Flow, call: Invocation) -> Value | None:
    """A call that is put off is followed where it is written."""
    return call.args[0]


@builtin("asyncio.get_event_loop", "asyncio.get_running_loop", needs=0)
def _event_loop(flow: Flow, call: Invocation) -> Value | None:
    return Ref("asyncio.AbstractEventLoop")


@builtin("asyncio.AbstractEventLoop.run_in_executor", needs=2)
def _in_an_executor(flow: Flow, call: Invocation) -> Value | None:
    return call_with(flow, call.args[1], call.node, *call.args[2:])


@builtin("torch.multiprocessing.spawn")
def _spawn(flow: Flow, call: Invocation) -> Value | None:
    """Each process gets its rank, and then the `args`."""
    given = call.args[1] if call.args[1:] else call.keywords.get("args", pair())
    if not isinstance(given, Seq) or not given.exact:
        return None
    call_with(flow, call.args[0], call.node, Unknown(), *given.items)
    return NONE


@builtin("threading.Thread", "multiprocessing.Process", "torch.multiprocessing.Process", needs=0)
def _worker(flow: Flow, call: Invocation) -> Value | None:
    """Its `target` is followed where it is named, whenever it starts."""
    target, given = call.keywords.get("target"), call.keywords.get("args", pair())
    if not (target and isinstance(given, Seq) and given.exact) or "kwargs" in call.keywords:
        return None
    call_with(flow, target, call.node, *given.items)
    return Unknown()


@builtin("super", needs=0)
def _super(flow: Flow, call: Invocation) -> Value | None:
    function = flow.frames[-1].function
    if function and function.owner and function.definition.parameters:
        instance = flow.scope.names.get(function.definition.parameters[0].name)
        if isinstance(instance, Instance):
            return Super(instance, function.owner)
    return Unknown()


@builtin("getattr", needs=2)
def _getattr(flow: Flow, call: Invocation) -> Value | None:
    owner, name = call.args[:2]

    def get(option: Value) -> Value:
        known = text.spelled(option)
        if not isinstance(option, Const):
            flow.domain.escape(owner)
        if known is None:
            return Unknown()
        if isinstance(owner, Section) and known not in owner.entries and call.args[2:]:
            return settings.absent(owner, known, call.args[2])
        found = get_attribute(flow, owner, known, call.node)
        if isinstance(found, Unknown) and len(call.args) > 2:
            found.default = found.default or call.args[2]
        return found

    return flow.each(name, get)


@builtin("setattr", needs=3)
def _setattr(flow: Flow, call: Invocation) -> Value | None:
    owner, name, value = call.args[:3]
    if isinstance(owner, Instance) and isinstance(name, Const):
        flow.write(owner.attributes, name.value, value)
        return NONE
    if isinstance(owner, Section | Unknown) and isinstance(name, Const):
        containers.put(flow, owner, name, value)
        return NONE
    return None


@builtin("hasattr", needs=2)
def _hasattr(flow: Flow, call: Invocation) -> Value | None:
    name, undecided = str(constant(call.args[1])), Test(Unknown(), FALLBACK, False)

    def probe(owner: Value) -> Value:
        found = own_attribute(flow, owner, name, call.node)
        if found and not isinstance(found, Unknown):
            return TRUE
        if isinstance(owner, Section):
            return settings.absent(owner, ("has", name), FALSE)
        if isinstance(owner, Unknown) and getattr(
            (owner.children or {}).get(name), "default", None
        ):
            return TRUE  # a command-line flag
        answer = flow.domain.has_attribute(owner, name)
        return undecided if answer is None else Const(answer)

    return flow.each(call.args[0], probe)


@builtin("isinstance", needs=2)
def _isinstance(flow: Flow, call: Invocation) -> Value | None:
    wanted = call.args[1].items if isinstance(call.args[1], Seq) else [call.args[1]]
    names = {kind.name.rpartition(".")[2] for kind in wanted if isinstance(kind, Ref)}

    def probe(value: Value) -> Value:
        if isinstance(value, Instance):
            if any(cls in wanted for cls in value.cls.lineage()):
                return TRUE
            plain = all(isinstance(kind, Class) for kind in wanted)
            return FALSE if plain else flag(None)
        own = _TYPE_NAMES.get(type(value))
        if isinstance(value, Const):
            own = {type(value.value).__name__}
        elif isinstance(value, Unknown) and not value.is_input and type(constant(value)) is float:
            own = {"float"}  # `--alpha 0.75` may be another number, but not a list
        elif isinstance(value, Seq) and value.exact:
            own = {value.kind, "Sequence", "Iterable"}
        elif name := flow.domain.class_name(value):
            if any(isinstance(kind, Class) and kind.definition.name == name for kind in wanted):
                return TRUE
            bases = (n.startswith("Base") or "Mixin" in n or name.endswith(n) for n in names)
            if name in names or not any(bases):
                own = {name}
        elif isinstance(value, Thing) and names <= {"str", "dict", "tuple"}:
            return Test(Unknown(), FALLBACK, True)
        return Const(bool(own & names)) if own else flag(None)

    return flow.each(call.args[0], probe)


@builtin("issubclass", needs=2)
def _issubclass(flow: Flow, call: Invocation) -> Value | None:
    wanted = list(contents(call.args[1]))

    def probe(cls: Value) -> Value:
        if isinstance(cls, Class) and any(ancestor in wanted for ancestor in cls.lineage()):
            return TRUE
        is_plain = isinstance(cls, Class | Ref) and all(isinstance(one, Class) for one in wanted)
        return FALSE if is_plain else flag(None)

    return flow.each(call.args[0], probe)
