"""The small tree that the interpreter walks."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from imblint.core.record import record
from imblint.sources.lexing import words
from imblint.syntax.lines import Line


class Expr:
    """An expression. A bare `Expr` is one whose value is not followed."""

    line: Line | None = None
    """None for one that is not written in the code."""
    ordinal = -1
    """Its number among the expressions of its line."""


@record
class Name(Expr):
    id: str


@record
class Literal(Expr):
    value: object


@record
class FString(Expr):
    parts: list[str | tuple[Expr, str]]
    """Plain text, or a field with its format spec."""


@record
class Attribute(Expr):
    value: Expr
    name: str


@record
class Subscript(Expr):
    value: Expr
    index: Expr


@record
class Slice(Expr):
    lower: Expr | None
    upper: Expr | None
    step: Expr | None


@record
class Call(Expr):
    func: Expr
    args: list[Expr]
    keywords: list[tuple[str | None, Expr]]
    """The name is None for `**mapping`."""


@record
class Binary(Expr):
    """Arithmetic or a comparison."""

    op: str
    left: Expr
    right: Expr


@record
class Unary(Expr):
    op: str
    value: Expr


@record
class Logical(Expr):
    op: str
    left: Expr
    right: Expr


@record
class Conditional(Expr):
    test: Expr
    then: Expr
    otherwise: Expr


@record
class Collection(Expr):
    kind: str
    items: list[Expr]


@record
class Mapping(Expr):
    pairs: list[tuple[Expr | None, Expr]]


@record
class Comprehension(Expr):
    key: Expr | None
    element: Expr
    loops: list[tuple[Expr, Expr, list[Expr]]]
    """Target, iterable and filters, outermost first."""


@record
class Starred(Expr):
    value: Expr


@record
class Walrus(Expr):
    target: Expr
    value: Expr


@record
class Yield(Expr):
    value: Expr


@record
class Lambda(Expr):
    definition: FunctionDef


@record
class Stmt:
    line: Line

    def __post_init__(self) -> None:
        self.ordinal = self.line.statements
        self.line.statements += 1


@record
class Assign(Stmt):
    targets: list[Expr]
    value: Expr


@record
class Declare(Stmt):
    """An annotated name, which a dataclass takes as a field."""

    name: str


@record
class Update(Stmt):
    target: Expr
    operation: Binary


@record
class Delete(Stmt):
    """`del options["sampler"]`. Other deletions are left out."""

    target: Subscript


@record
class Evaluate(Stmt):
    value: Expr


@record
class Return(Stmt):
    value: Expr


@record
class Jump(Stmt):
    kind: str


@record
class If(Stmt):
    test: Expr
    body: list[Stmt]
    orelse: list[Stmt]


@record
class Loop(Stmt):
    target: Expr | None
    """None for `while`, whose test is `source`."""
    source: Expr
    body: list[Stmt]
    assigned: set[str]


@record
class Try(Stmt):
    body: list[Stmt]
    handlers: list[list[Stmt]]


@record
class Parameter:
    name: str
    default: Expr | None
    kind: str
    """`positional`, `keyword`, `*` or `**`."""
    annotation: Expr | None = None


@record
class FunctionDef(Stmt):
    name: str
    qualified_name: str
    """Unique in its cell."""
    decorators: list[Expr]
    read_parameters: Callable[[], list[Parameter]]
    read_body: Callable[[], list[Stmt]]
    size: int = 0
    """The logical lines below its header."""
    is_generator: bool = False

    @cached_property
    def parameters(self) -> list[Parameter]:
        """May be parsed only now."""
        return self.read_parameters()

    @cached_property
    def body(self) -> list[Stmt]:
        """May be parsed only now."""
        return self.read_body()

    @cached_property
    def mentions(self) -> frozenset[str]:
        """The words in its body's code, or in its own line if it has no other. Needs no parse."""
        line = self.line
        return words(line.block.text(line.index + 1, self.size) if self.size else line.text())

    @property
    def key(self) -> str:
        """The same in every analysis of its file, also after an edit elsewhere in it."""
        return f"{self.line.block.path}:{self.line.block.cell.number}:{self.qualified_name}"


@record
class ClassDef(Stmt):
    name: str
    bases: list[Expr]
    body: list[Stmt]
    decorators: list[Expr]


@record
class Import(Stmt):
    module: str
    level: int
    name: str | None
    """What `from` imports, or None for `import module`."""
    alias: str | None


@record
class Outer(Stmt):
    """`global` or `nonlocal`."""

    names: list[str]
    is_global: bool


def dotted(node: Expr | None) -> str | None:
    """`a.b.c` as text, or None for any other expression."""
    if isinstance(node, Name):
        return node.id
    if isinstance(node, Attribute) and (base := dotted(node.value)):
        return f"{base}.{node.name}"
    return None


def names_in(target: Expr) -> list[str]:
    """The variables that assigning to `target` binds."""
    if isinstance(target, Name):
        return [target.id]
    if isinstance(target, Starred):
        return names_in(target.value)
    if isinstance(target, Collection):
        return [name for item in target.items for name in names_in(item)]
    return []
