"""What the author calls the rows of a score. Flow cannot tell validation rows from test rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from imblint.facts.events import Score
from imblint.facts.rows import ClassPick, Filter, Part, Rows
from imblint.flow.site import Site
from imblint.syntax import nodes as n

PartName = Literal["val", "test"]

_PART = re.compile(
    r"(?<![a-z])(?:[xy]?(val|valid|validation|test)(?:loader|set)?|[xy]_?(va|te))(?![a-z]|_size)"
)
_ONE_LOADER = re.compile(r"(?:[a-z]*_)?(?<!train_)(?:val|valid|test)_(?:data)?loader")
"""A function that builds one part's loader. Any other may build several."""


def words_in(node: n.Expr | None, whole: bool = False) -> Iterator[str]:
    """The names in `enumerate(self.loaders["val"])`; if `whole`, also of owners and operands."""
    parts: tuple[n.Expr, ...] = ()
    if isinstance(node, n.Call):
        parts = node.func, *node.args
    elif isinstance(node, n.Subscript):
        parts = node.value, node.index
    elif whole and isinstance(node, n.Attribute | n.Binary):
        parts = (node.value,) if isinstance(node, n.Attribute) else (node.left, node.right)
    for part in parts:
        yield from words_in(part, whole)
    if isinstance(node, n.Literal) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, n.Name | n.Attribute):
        yield node.id if isinstance(node, n.Name) else node.name


def part_name(score: Score) -> PartName | None:
    """None where nothing names it, or the code and the data's source disagree."""
    in_code = _first_name(_around(score))
    at_source = _first_name(_sources(score.truth.rows)) if score.truth else None
    return None if {in_code, at_source} == {"val", "test"} else in_code or at_source


def _first_name(phrases: Iterable[Iterable[str]]) -> PartName | None:
    for words in phrases:
        names = {
            (long or short)[0] == "v" for long, short in _PART.findall(" ".join(words).lower())
        }
        if len(names) == 1:
            return "val" if names.pop() else "test"
    return None


def _around(score: Score) -> Iterator[Iterable[str]]:
    """The labels at the metric, and the arguments on the way to it and to the prediction."""
    # Of a score that another file made, the calls are kept but not the argument.
    yield words_in(score.truth_node, whole=True)
    yield from _arguments(score.site)
    if prediction := score.prediction:
        yield prediction.batch.words if prediction.batch else ()
        yield from _arguments(prediction.site, own=True)
        builders = prediction.batch.built_in if prediction.batch else ()
        yield builders if all(map(_ONE_LOADER.fullmatch, builders)) else ()


def _arguments(site: Site, own: bool = False) -> Iterator[Iterable[str]]:
    for node in [site.node] * own + [node for node, _ in reversed(site.calls)]:
        if isinstance(node, n.Call):
            given = [*node.args, *(value for _, value in node.keywords)]
            yield [word for argument in given for word in words_in(argument, whole=True)]


def _sources(rows: Rows) -> Iterator[Iterable[str]]:
    """The file that they were kept in or the value that picked them, since their last split."""
    for event in reversed(rows.history):
        if isinstance(event, Part | Filter) and event.saved_as:
            yield [event.saved_as]
        elif isinstance(event, ClassPick) and not event.label.startswith("not "):
            yield [event.label]
        if isinstance(event, Part):
            return
    if rows.origin.file:
        yield re.split(r"[/\\]", rows.origin.file.path)[-1:]
    if rows.origin.site:
        yield from list(_arguments(rows.origin.site))[:1]  # `Scans(folder, "test")`
    elif lead := rows.origin.lead:
        yield from list(_arguments(lead.site, own=True))[:1]  # it reads its rows out of sight
