"""Fold what is nearly the same, as in a loop over models, so that a project fits on a screen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from imblint.core.picture import Experiment, Node

T = TypeVar("T")

_NO_REMEDY = "none"
_CHOICE = "one at a time"


def experiments(unfolded: Iterable[Experiment]) -> list[Experiment]:
    """One for each source of a program, and then one for all programs that do the same."""
    found = list(unfolded)
    keys: list[Callable[[Experiment], Hashable]] = [
        lambda one: (one.programs, _likeness(one.root)),
        lambda one: (one.root.names, _shape(one.root)),
    ]
    for key in keys:
        found = [
            Experiment(
                distinct(program for one in alike for program in one.programs),
                _joined([one.root for one in alike]),
            )
            for alike in _grouped(found, key)
        ]
    found = [one._replace(root=_with_choices(one.root)) for one in found]
    return sorted(found, key=lambda one: (one.root.kind != "data", one.programs))


def _joined(nodes: Sequence[Node]) -> Node:
    children = [child for node in nodes for child in node.children]
    if len(children) == 1 and children[0].kind == "remedy" and children[0][:3] == nodes[0][:3]:
        # One class after another is thinned by hand.
        return _joined([*(node._replace(children=()) for node in nodes), children[0]])
    # A model is alike to another by what follows it, so that is folded first.
    children = [_joined([child]) if child.kind == "model" else child for child in children]
    return _merged(nodes, map(_joined, _grouped(children, _likeness)))


def _merged(nodes: Sequence[Node], children: Iterable[Node]) -> Node:
    return nodes[0]._replace(
        names=distinct(name for node in nodes for name in node.names),
        spans=distinct(span for node in nodes for span in node.spans),
        findings=tuple({f.key: f for node in nodes for f in node.findings}.values()),
        gaps=distinct(gap for node in nodes for gap in node.gaps),
        children=tuple(children),
    )


def _likeness(node: Node) -> Hashable:
    """Scores on the same rows share a line, and so do models that are used alike."""
    if node.kind == "score":
        return node.kind, node.detail
    if node.kind == "model":
        return _shape(node)
    return node.kind, node.names, node.detail, _marks(node)


def _shape(node: Node) -> Hashable:
    names = frozenset(() if node.kind == "model" else node.names)
    return node.kind, names, node.detail, _marks(node), frozenset(map(_shape, node.children))


def _marks(node: Node) -> Hashable:
    return frozenset(f.code for f in node.findings), frozenset(gap.kind for gap in node.gaps)


def _with_choices(node: Node) -> Node:
    """Ways that differ only in their remedies become one: `none, SMOTE, class_weight`."""
    if node.kind == "model":
        return _with_parts_joined(node)
    ways = [_remedies_first(_with_choices(child)) for child in node.children]
    alike = _grouped(ways, lambda way: (way[-1].names, _shape(way[-1])))
    return node._replace(children=tuple(map(_choice, alike)))


def _with_parts_joined(model: Node) -> Node:
    """`accuracy  on X_train (training rows); X_test (held out)`."""

    def joined(scores: list[Node]) -> Node:
        said = [score.detail for score in scores]
        first, *rest = (detail for detail in said if f"{detail}, to select" not in said)
        parts = [first, *(detail.removeprefix("on ") for detail in rest)]
        return _merged(scores, scores[0].children)._replace(detail="; ".join(parts))

    def likeness(step: Node) -> Hashable:
        return (frozenset(step.names), _marks(step)) if step.kind == "score" else id(step)

    return model._replace(children=tuple(map(joined, _grouped(model.children, likeness))))


def _remedies_first(node: Node) -> list[Node]:
    """The sound remedies that a way starts with, and then the step that they lead to."""
    is_plain = node.kind == "remedy" and not (node.findings or node.gaps or node.detail == _CHOICE)
    if is_plain and len(node.children) == 1:
        return [node, *_remedies_first(node.children[0])]
    return [node]


def _choice(ways: list[list[Node]]) -> Node:
    remedies = [step for way in ways for step in way[:-1]]
    if len(ways) == 1:
        return ways[0][0]
    rest = _joined([way[-1] for way in ways])
    if not remedies:
        return rest
    names = (" + ".join(map(_label, way[:-1])) or _NO_REMEDY for way in ways)
    return _merged(remedies, [rest])._replace(names=distinct(names), detail=_CHOICE)


def _label(remedy: Node) -> str:
    name = remedy.names[0]
    return f"{remedy.detail.partition(' ')[0]} {name}" if name == "by hand" else name


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))
