"""Run the interpreter with a toy domain, and describe what it knows of a value."""

from collections import defaultdict
from pathlib import Path

from imblint.flow.entry import run_entry
from imblint.flow.machine import Flow
from imblint.flow.values import (
    Class,
    Const,
    Dict,
    Either,
    Function,
    Instance,
    Never,
    Ref,
    Seq,
    Text,
    Thing,
    Unknown,
    contents,
)
from imblint.sources.source import Cell, Source

ROOT = Path("/project")
PROBES = {"reveal", "peek"}
"""Both show their argument. Only `reveal` counts as a call that can give a finding."""


class Rows(Thing):
    def __init__(self, evened_at=None):
        self.evened_at = evened_at
        self.escaped = False

    def likeness(self):
        return (self.evened_at,)


def describe(value):
    match value:
        case Const():
            return repr(value.value)
        case Either():
            return " | ".join(describe(option) for _, option in value.options)
        case Seq():
            items = [*map(describe, value.items), *([] if value.exact else ["..."])]
            return f"[{', '.join(items)}]"
        case Dict():
            pairs = [f"{key!r}: {describe(item)}" for key, item in value.entries.items()]
            return f"{{{', '.join(pairs + ['...'] * bool(value.others))}}}"
        case Text():
            return repr("".join("*" if part is None else part for part in value.parts))
        case Function() | Class():
            return value.definition.name
        case Instance():
            return f"{value.cls.definition.name}()"
        case Ref():
            return value.name
        case Rows():
            return "escaped " * value.escaped + "even " * bool(value.evened_at) + "rows"
    return "?"


class ToyDomain:
    """Knows `rows()`, `even(rows)`, `stop()` and the probes. Other hooks leave Python to it."""

    def __init__(self):
        self.revealed = defaultdict(list)
        self.losses = defaultdict(list)

    def __getattr__(self, hook):
        return lambda *arguments: None

    def guess(self, name):
        return f"toy.{name}" if name in {*PROBES, "rows", "even", "stop"} else None

    def can_report(self, names):
        return "reveal" in names or "even" in names

    def is_of_note(self, value):
        return any(isinstance(item, Rows) for item in contents(value))

    def carries_remedy(self, value):
        return any(isinstance(item, Rows) and item.evened_at for item in contents(value))

    def call(self, name, call):
        match name.removeprefix("toy."):
            case "reveal" | "peek":
                span = self.flow.site(call.node).span
                self.revealed[Path(span.path), span.line].append(describe(call.args[0]))
            case "rows":
                return Rows()
            case "even":
                return Rows(call.node)
            case "stop":
                return Never()
            case _:
                for value in call.values():
                    self.escape(value)
        return Unknown()

    def method(self, receiver, name, call):
        return self.call("?", call)

    def escape(self, value):
        for item in contents(value):
            if isinstance(item, Rows):
                item.escaped = True

    def lost(self, site, cause, values):
        span = site.statement.line.span()
        self.losses[Path(span.path), span.line].append(cause.name)


class Files:
    """A workspace in memory. The package `big` counts as a library."""

    root = ROOT

    def __init__(self, texts):
        self.texts = {ROOT / name: text for name, text in texts.items()}

    def source(self, path):
        text = self.texts.get(path)
        return None if text is None else Source(path, (Cell(None, text, text),))

    def find_module(self, importer, name, level):
        base = (importer.parents[level - 1] if level else ROOT).joinpath(*name.split("."))
        places = (base / "__init__.py", base.with_suffix(".py"))
        return next((path for path in places if path in self.texts), None)

    def library_of(self, path):
        return ROOT / "big" if path.is_relative_to(ROOT / "big") else None


def run(texts):
    """The flow after `main.py` has run."""
    flow = Flow(Files(texts), ToyDomain())
    assert run_entry(flow, ROOT / "main.py"), "the budget ran out"
    return flow
