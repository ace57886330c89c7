"""Which code is worth following, told from the words in it, without parsing a function's body."""

from __future__ import annotations

from collections.abc import Iterator, Set
from math import inf
from pathlib import Path

from imblint.flow.domain import Invocation
from imblint.flow.machine import Flow
from imblint.flow.modules import from_stars, is_library, module_attribute
from imblint.flow.site import Site
from imblint.flow.values import (
    Class,
    Const,
    Either,
    Function,
    Imported,
    Instance,
    Module,
    Partial,
    Ref,
    Value,
    contents,
    needed,
)

STEPS_OF_A_HELPER = 400
"""For a function that cannot matter, with those below it: enough for a path or a setting."""
LINES_OF_A_WRAPPER = 2
"""To follow a function this short costs no more than to pass over it."""
STEPS_IN_A_LIBRARY = 100
"""For one call into a project's own library, whose functions are checked in their own files."""
STEPS_IN_LIBRARIES = 250
"""For all such calls of one file. Functions that name a call of note may use three times this."""
STEPS_WITH_A_REMEDY = 3_000
"""For one that is handed rebalanced rows or weights."""
STEPS_OF_A_LIBRARY_FUNCTION = 400
"""For the calls of one that is checked on its own. Those beyond are checked on their own too."""
STEPS_BEFORE_THRIFT = 3_000
"""Until a file has taken this many, calls are followed however often they repeat."""
STEPS_OF_REPEATS = 200
"""From then on, a function that has taken this many runs again only for something new."""

Code = Function | Class


def last_step(flow: Flow, function: Function, invocation: Invocation) -> float:
    """The step after which the calls that this call makes are no longer followed."""
    path, inherited = function.scope.module.path, flow.frames[-1].ends
    if not is_library(flow, path):
        return inf if path == flow.entry else inherited
    if path == flow.entry:
        allowed = function.definition.size + STEPS_OF_A_LIBRARY_FUNCTION if flow.root else inf
    elif not enters_library(flow, function):
        return inherited
    elif any(map(flow.domain.carries_remedy, invocation.values())):
        allowed = STEPS_WITH_A_REMEDY
    else:
        reports = flow.domain.can_report(function.definition.mentions)
        left = STEPS_IN_LIBRARIES * (3 if reports else 1) - flow.steps_in_libraries
        allowed = min(STEPS_IN_A_LIBRARY, left)
    return min(inherited, flow.steps + allowed)


def enters_library(flow: Flow, function: Function) -> bool:
    """Whether a call to it from here is the first on the way into another file of a library."""

    def is_inside(path: Path) -> bool:
        return path != flow.entry and is_library(flow, path)

    caller = flow.frames[-1].function
    return is_inside(function.scope.module.path) and not (
        caller and is_inside(caller.scope.module.path)
    )


def is_worth_calling(flow: Flow, function: Function, invocation: Invocation) -> bool:
    """False deep inside a long helper that cannot matter, such as a network's constructor."""
    if not flow.skips or function.definition.size <= LINES_OF_A_WRAPPER:
        return True
    long = [f.function for f in flow.frames[1:] if flow.steps - f.began > STEPS_OF_A_HELPER]
    # The innermost decides: `run(step)` cannot matter by its own words, though its `step` does.
    helper = next(filter(None, reversed(long)), None)
    if helper is None or can_matter(flow, helper):
        return True
    caller = flow.frames[-1].function
    if can_matter(flow, function) or (caller and can_matter(flow, caller)):
        return True
    return any(map(flow.domain.carries_remedy, invocation.values()))


def is_repeat(flow: Flow, function: Function, invocation: Invocation) -> bool:
    """Whether a costly function has met this call, and each remedy, model and word, before.

    A grid of models and samplers then costs their sum, and not their product.
    """
    met = flow.met.setdefault(function.definition, set())
    known = len(met)
    met.add(invocation.node)
    for value in invocation.values():
        for item in contents(value, 2):
            parts = item.attributes.values() if isinstance(item, Instance) else ()
            met.update(_kind(part) for part in (item, *parts))
    costly = flow.steps > STEPS_BEFORE_THRIFT and flow.spent[function.definition] > STEPS_OF_REPEATS
    return costly and len(met) == known


def _kind(value: Value) -> object:
    """What tells it from other arguments. There are no more kinds than places in the code."""
    if isinstance(value, Const):
        return value.value if isinstance(value.value, str | bool) else None
    if isinstance(value, Code):
        return value.definition
    if isinstance(value, Either):
        return frozenset(_kind(option) for _, option in value.options)
    if isinstance(site := getattr(value, "site", None), Site):
        return site.node
    likeness = value.likeness()
    return None if likeness is value else likeness


def is_worth_checking(flow: Flow, function: Function) -> bool:
    """For a function that nothing calls."""
    if not flow.skips or can_matter(flow, function):
        return True
    instance = function.owner and function.owner.instance
    if not instance:
        return False
    used = [
        instance.attributes[name]
        for name in function.definition.mentions & instance.attributes.keys()
    ]
    # An object that was made only to be checked holds nothing that the program relies on.
    counts = flow.domain.carries_remedy if instance.site.root else flow.domain.is_of_note
    return any(
        counts(value) or any(can_matter(flow, code) for code in _code_in(value)) for value in used
    )


def can_matter(flow: Flow, start: Code) -> bool:
    """Whether it, or code that it can reach, names a call that can give a finding."""
    verdicts = flow.verdicts
    if start in verdicts:
        return verdicts[start]
    reached_from: dict[Code, Code | None] = {start: None}
    queue = [start]
    for code in queue:
        for found in [True] if verdicts.get(code) else _leads(flow, code):
            if found is True:
                on_the_way: Code | None = code
                while on_the_way:
                    verdicts[on_the_way], on_the_way = True, reached_from[on_the_way]
                return True
            if isinstance(found, Code) and found not in reached_from and verdicts.get(found, True):
                reached_from[found] = code
                queue.append(found)
    verdicts.update(dict.fromkeys(queue, False))
    return False


def _leads(flow: Flow, code: Code) -> Iterator[Code | bool]:
    """The code that this code names, and True if it matters in itself."""
    if isinstance(code, Class):
        for values in _members(flow, code).values():
            yield from (value for value in values if isinstance(value, Code))
        return
    module, words = code.scope.module, code.definition.mentions
    words = words.union(*(decorator.split(".") for decorator in code.decorators))
    yield flow.domain.can_report(words)
    in_library = is_library(flow, module.path)
    if in_library and module.path != flow.entry:
        return
    yield not in_library and ("import" in words or "global" in words)
    values = [value for word in sorted(words) if (value := code.scope.get(word))]
    if module.stars and not in_library:
        unbound = (word for word in sorted(words) if not code.scope.get(word))
        values += filter(None, (from_stars(flow, module, word) for word in unbound))
    if code.owner:
        members = _members(flow, code.owner)
        values += [value for name in sorted(words & members.keys()) for value in members[name]]
    for value in values:
        if value is not code.owner:  # as in `super(Net, self)`
            yield from _leads_through(flow, value, words, set())


def _leads_through(
    flow: Flow, value: Value, words: Set[str], opened: set[Module]
) -> Iterator[Code | bool]:
    if isinstance(value, Imported) and _is_in_library(flow, value.source()):
        return
    value = needed(value)
    if isinstance(value, Ref):
        yield flow.domain.can_report({value.name.rpartition(".")[2]})  # imported under an alias
    elif isinstance(value, Module):
        if value not in opened:
            opened.add(value)
            for word in sorted(words):
                if attribute := module_attribute(flow, value, word):
                    yield from _leads_through(flow, attribute, words, opened)
    else:
        yield flow.domain.is_of_note(value)
        yield from _code_in(value)


def _code_in(value: Value) -> Iterator[Code]:
    """The functions and classes behind a value, such as those in a table of steps."""
    for item in contents(value):
        while isinstance(item, Partial):
            item = item.callee
        if isinstance(item, Code):
            yield item
        elif isinstance(item, Instance):
            yield item.cls


def _members(flow: Flow, cls: Class) -> dict[str, list[Value]]:
    """By name, what the class has and what that overrides. `super` gives its unseen bases."""
    if cls not in flow.members:
        members = flow.members[cls] = {}
        for base in reversed(cls.declared_bases):
            if isinstance(base, Imported) and _is_in_library(flow, base.source()):
                continue
            for parent in contents(needed(base)):
                if isinstance(parent, Class):
                    members.update(_members(flow, parent))
                else:
                    members["super"] = [parent, *members.get("super", ())]
        for name, value in cls.attributes.items():
            members[name] = [value, *members.get(name, [])[:1]]
    return flow.members[cls]


def _is_in_library(flow: Flow, source: Module | Ref) -> bool:
    return isinstance(source, Module) and is_library(flow, source.path)
