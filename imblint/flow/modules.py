"""Imports and name lookup. A local module runs when one of its names is needed, or to register."""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path

from imblint.flow.machine import Flow
from imblint.flow.values import (
    Const,
    Deferred,
    Either,
    Imported,
    Module,
    Ref,
    Unknown,
    Value,
    flag,
    needed,
)
from imblint.syntax import nodes as n
from imblint.syntax.parse import Parsed, parse

STEPS_PER_LINE = 150
_STAR_IMPORT = re.compile(r"import[\s\\]*\*")
_REGISTERS = re.compile(r"^@?[\w.]*regist", re.MULTILINE | re.IGNORECASE)
_BUILTINS = {name: Ref(f"builtins.{name}") for name in (*vars(builtins), "display")}


def parsed(flow: Flow, path: Path) -> Parsed:
    if path not in flow.parsed:
        source = flow.workspace.source(path) if path.suffix or path == flow.entry else None
        flow.parsed[path] = parse(source) if source else Parsed([], [], 0)
    return flow.parsed[path]


def module_at(flow: Flow, path: Path) -> Module:
    if path not in flow.modules:
        flow.modules[path] = Module(path)
    return flow.modules[path]


def is_library(flow: Flow, path: Path) -> bool:
    """Whether the file is part of a large package, too costly to follow for each importer."""
    return flow.skips and flow.workspace.library_of(path) is not None


def _start(flow: Flow, module: Module, name: str) -> Parsed:
    module.started = True
    code = parsed(flow, module.path)
    flow.budget += STEPS_PER_LINE * code.lines
    module.scope.names.update(__name__=Const(name), __file__=Const(module.path.as_posix()))
    return code


def run_module(flow: Flow, module: Module, name: str) -> None:
    for block, body in _start(flow, module, name).cells:
        if block.cell.number is not None:
            flow.cell, flow.when = block.cell.number, ()
        last = body[-1] if body and block.cell.number is not None else None
        if not isinstance(last, n.Evaluate):
            flow.run(body)
        elif not flow.run(body[:-1]):
            flow.statement = last
            flow.domain.displayed(flow.evaluate(last.value), last.value)
    flow.cell = None if name == "__main__" else flow.cell


def _open_library(flow: Flow, module: Module) -> None:
    """Each statement of its top level waits until a name that it binds or changes is needed."""
    waiting: dict[str, list[n.Stmt]] = {}
    for _, body in _start(flow, module, module.path.stem).cells:
        for statement in body:
            for name in _changed_by(flow, statement):
                waiting.setdefault(name, []).append(statement)
    done: set[n.Stmt] = set()

    def bind(name: str) -> Value | None:
        for statement in waiting.pop(name, ()):
            if statement not in done:
                done.add(statement)
                flow.detached(module.scope, partial(flow.run, [statement]))
        return module.scope.names.get(name)

    module.bind = bind
    bind("*")


def _changed_by(flow: Flow, statement: n.Stmt) -> list[str]:
    if isinstance(statement, n.Import):
        package = statement.module.partition(".")[0]
        flow.imported.add(package)
        return [statement.alias or statement.name or package]
    if isinstance(statement, n.FunctionDef | n.ClassDef):
        return [statement.name]
    if isinstance(statement, n.Assign):
        return [name for target in statement.targets for name in _roots(target)]
    if isinstance(statement, n.Update | n.Evaluate):
        return _roots(statement.target if isinstance(statement, n.Update) else statement.value)
    inner: list[n.Stmt] = []
    if isinstance(statement, n.If):
        inner = statement.body + statement.orelse
    elif isinstance(statement, n.Try):
        inner = [*statement.body, *chain(*statement.handlers)]
    elif isinstance(statement, n.Loop):
        inner = statement.body
    return [name for part in inner for name in _changed_by(flow, part)]


def _roots(node: n.Expr) -> list[str]:
    """`TABLE` for `TABLE["a"]` and `TABLE.update(more)`; each name of a pattern."""
    if isinstance(node, n.Call) and isinstance(node.func, n.Attribute):
        node = node.func
    while isinstance(node, n.Attribute | n.Subscript):
        node = node.value
    return n.names_in(node)


def module_attribute(flow: Flow, module: Module, name: str) -> Value | None:
    if not module.started and _may_define(flow, module, name):
        if is_library(flow, module.path):
            _open_library(flow, module)
        else:
            flow.detached(module.scope, partial(run_module, flow, module, module.path.stem))
    value = module.scope.get(name)
    if value is None or (isinstance(value, Deferred) and value.is_under_way):
        return _submodule(flow, module, name) or from_stars(flow, module, name)
    return needed(value)


def _may_define(flow: Flow, module: Module, name: str) -> bool:
    """A module whose text lacks the name, and any `import *`, is not parsed in search of it."""
    texts = _texts(flow, module)
    return name == "__file__" or any(name in text or _STAR_IMPORT.search(text) for text in texts)


def _texts(flow: Flow, module: Module) -> list[str]:
    source = flow.workspace.source(module.path) if module.path.suffix else None
    return [cell.code for cell in source.cells] if source else []


def _submodule(flow: Flow, package: Module, name: str) -> Module | None:
    if package.path.suffix and package.path.name != "__init__.py":
        return None
    inside = package.path if package.path.suffix else package.path / "__init__.py"
    path = flow.workspace.find_module(inside, name, 1)
    return module_at(flow, path) if path else None


def from_stars(flow: Flow, module: Module, name: str) -> Value | None:
    stars, module.stars = module.stars, []  # so that a cycle of star imports ends
    try:
        for source in map(needed, reversed(stars)):
            if isinstance(source, Ref) and flow.domain.knows(f"{source.name}.{name}"):
                return Ref(f"{source.name}.{name}")
            if isinstance(source, Module) and (value := module_attribute(flow, source, name)):
                return value
        return None
    finally:
        module.stars = stars


def lookup(flow: Flow, name: str) -> Value:
    flow.scope.module.read.add(name)
    value = flow.scope.get(name)
    if value is not None:
        if isinstance(value, Deferred):
            value = value.get()
        return flow.narrow(value) if type(value) is Either else value
    if name in _BUILTINS:
        return _BUILTINS[name]
    module = flow.scope.module
    value = from_stars(flow, module, name)
    if value is None:
        conventional = flow.domain.guess(name)
        value = Ref(conventional) if conventional else flag(None)
        if isinstance(value, Unknown):
            value.is_input = True
    module.scope.names[name] = value
    return value


def execute_import(flow: Flow, node: n.Import) -> None:
    module, package = flow.scope.module, node.module.partition(".")[0]
    flow.imported.add(package)
    if node.name == "*":
        module.stars.append(Deferred(partial(_find, flow, module, node.module, node.level)))
        return
    name = node.alias or node.name or package
    # Not undone with a branch: code after `try: import x` means the x that it imports.
    scope = flow.scope.outer.get(name, flow.scope)
    path = node.module if node.alias or node.name else package
    source = partial(_find, flow, module, path, node.level)
    is_named_alike = name == node.name and path.endswith(module.path.stem)
    if is_named_alike and name in scope.names and source() is module:
        return  # a script that imports itself gets what it has already defined
    scope.names[name] = Imported(source, partial(_imported, flow, source, node.name))
    if not is_library(flow, module.path):
        use = f"{node.alias or node.name or node.module}."
        if not any(use in text for text in _texts(flow, module)):
            _let_register(flow, _whole_module(flow, module, node), set())


def _whole_module(flow: Flow, importer: Module, node: n.Import) -> Module | Ref:
    """`a.b` for both `import a.b` and `from a import b`."""
    return _find(flow, importer, ".".join(filter(None, (node.module, node.name))), node.level)


def _let_register(flow: Flow, module: Module | Ref, seen: set[Module]) -> None:
    """No name will make a module run that is imported only to put its classes in a registry."""
    if isinstance(module, Ref) or module.started or module in seen or is_library(flow, module.path):
        return
    seen.add(module)
    if module.path.name == "__init__.py":
        for _, body in parsed(flow, module.path).cells:
            for node in body:
                if isinstance(node, n.Import):
                    _let_register(flow, _find(flow, module, node.module, node.level), seen)
                    _let_register(flow, _whole_module(flow, module, node), seen)
    if not module.started and any(map(_REGISTERS.search, _texts(flow, module))):
        before, flow.registers_from_afar = flow.registers_from_afar, True
        flow.detached(module.scope, partial(run_module, flow, module, module.path.stem))
        flow.registers_from_afar = before


def _imported(flow: Flow, find: Callable[[], Module | Ref], name: str | None) -> Value:
    source = find()
    if name is None:
        return source
    if isinstance(source, Ref):
        return Ref(f"{source.name}.{name}")
    return module_attribute(flow, source, name) or Ref(f"{source.path.stem}?.{name}")


def _find(flow: Flow, importer: Module, name: str, level: int) -> Module | Ref:
    path = flow.workspace.find_module(importer.path, name, level)
    return module_at(flow, path) if path else Ref("?." * bool(level) + name)
