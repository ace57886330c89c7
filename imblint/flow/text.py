"""Strings and paths, of which often only a part is known."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from imblint.core.record import changed
from imblint.flow.conditions import by_default
from imblint.flow.settings import derived
from imblint.flow.values import (
    Const,
    Dict,
    Either,
    Seq,
    Text,
    Thing,
    Unknown,
    Value,
    constant,
    contents,
)

_LONGEST = 400
_MOST_PARTS = 40
_MOST_PAGES = 2
_BRACE_FIELD = re.compile(r"\{(\w*)[^{}:]*(?::([^{}]*))?\}")
_PERCENT_FIELD = re.compile(r"%()[-+ 0#]*([\d.]*[sdfgeri])")
_SAME_PATH = {"resolve", "absolute", "expanduser", "as_posix", "open"}
_CUTS = {"split", "rsplit", "partition", "rpartition"}
_PADS = {"ljust", "rjust", "center"}
READS = {"read", "read_text", "read_bytes"}
CONTENT = ("content",)
"""The key of what was read from a path."""
_PURE = {
    "lower", "upper", "casefold", "capitalize", "title", "strip", "lstrip", "rstrip", "replace",
    "removeprefix", "removesuffix", "startswith", "endswith",
}  # fmt: skip


def is_text(value: Value | None) -> bool:
    return isinstance(value, Text) or (isinstance(value, Const) and isinstance(value.value, str))


def parts_of(value: Value | None) -> tuple[str | None, ...]:
    if isinstance(value, Text):
        return value.parts
    if isinstance(value, Either):  # `args.config or "config.yaml"`
        usual = [option for when, option in value.options if when and by_default(when)]
        return parts_of(usual[0]) if len(usual) == 1 else (None,)
    known = constant(value)
    return (None,) if known is None else (str(known),)


def spelled(value: Value | None) -> str | None:
    """The whole string, as it is with each flag at its default."""
    parts = parts_of(value)
    return parts[0] if len(parts) == 1 else None


def pattern_of(value: Value | None) -> str:
    """The string with `*` for each part that is not known."""
    return "".join("*" if part is None else part for part in parts_of(value))


def words_of(value: Value | None) -> str:
    return " ".join(part for part in parts_of(value) if part)


def concatenate(pieces: Sequence[str | tuple[Value, str]]) -> Value:
    """Join plain text and values with their format specs."""
    parts: list[str | None] = []
    fields: list[tuple[Value, str, str]] = []
    certain = True
    for position, piece in enumerate(pieces):
        if isinstance(piece, str):
            new: tuple[str | None, ...] = (piece,)
        else:
            value, spec = piece
            new = (None,) if spec else parts_of(value)
            certain = certain and isinstance(value, Const)
            inner = value.fields if isinstance(value, Text) else ()
            if isinstance(value, Thing | Either | Dict):
                inner = ((value, spec, ""),)
            if inner:
                near = pieces[max(position - 1, 0) : position + 2]
                around = " ".join(p if isinstance(p, str) else words_of(p[0]) for p in near)
                fields += [(v, s, f"{w} {around}"[-_LONGEST:]) for v, s, w in inner]
        for part in new:
            if part is not None and parts and parts[-1] is not None:
                parts[-1] = (parts[-1] + part)[-_LONGEST:]
            elif part is not None or not parts or parts[-1] is not None:
                parts.append(part)
    if certain and None not in parts:
        return Const(parts[0] if parts else "")
    return Text(tuple(parts[-_MOST_PARTS:]), tuple(fields[-_MOST_PARTS:]))


def as_one_page(value: Value) -> Value:
    """`if best: page += "..."` doubles what a report can be, yet only its fields can matter."""
    if not isinstance(value, Either) or len(value.options) <= _MOST_PAGES:
        return value
    pages = [option for _, option in value.options]
    if not all(is_text(page) and "\n" in words_of(page) for page in pages):
        return value
    fields = dict.fromkeys(f for page in pages if isinstance(page, Text) for f in page.fields)
    return Text((None, *parts_of(pages[0])), tuple(fields)) if len(fields) <= _MOST_PARTS else value


def fill(template: Value, args: list[Value], keywords: dict[str, Value], percent: bool) -> Value:
    """`template.format(...)`, or `template % args`."""
    pattern = _PERCENT_FIELD if percent else _BRACE_FIELD
    split = pattern.split(words_of(template))
    pieces: list[str | tuple[Value, str]] = [split[0]]
    for position, start in enumerate(range(1, len(split), 3)):
        name, spec, after = split[start : start + 3]
        index = int(name[:3]) if name.isdecimal() else position
        value = keywords.get(name) or (args[index] if index < len(args) else Unknown())
        pieces += [(value, "" if spec in (None, "s", "d") else spec), after]
    return concatenate(pieces)


def join_path(values: Sequence[Value]) -> Value:
    pieces: list[str | tuple[Value, str]] = []
    for value in values:
        if (parts_of(value)[:1] or ("",))[0] and words_of(value).startswith("/"):
            pieces = []
        pieces += ["/", (value, "")] if pieces else [(value, "")]
    return concatenate(pieces)


def parent(path: Value) -> Value:
    *head, last = parts_of(path) or (None,)
    if last is None or (head and "/" not in last):
        return Text((None,))
    folder = posixpath.dirname(last if head else posixpath.normpath(last))
    return Text((*head, folder)) if head else Const(folder or ".")


def file_name(path: Value) -> str | None:
    """The last part of a path, whose folders need not be known."""
    *head, last = parts_of(path) or (None,)
    return None if last is None or (head and "/" not in last) else posixpath.basename(last)


def existence(path: Value) -> Value | None:
    """Each test has its own answer, as the file may be written between two of them."""
    return changed(Unknown(), sought=pattern_of(path)) if file_name(path) else None


def attribute(text: Value, name: str) -> Value | None:
    if name == "value":  # of an enum's member
        return text
    if name in ("name", "stem") and (own := file_name(text)) and {*"./"} & {*words_of(text)}:
        return derived(text, own if name == "name" else posixpath.splitext(own)[0])
    if name == "parent":
        return parent(text)
    if name == "parents":
        folders = [parent(text)]
        for _ in range(4):
            folders.append(parent(folders[-1]))
        return Seq(folders)
    return None


def method(text: Value, name: str, args: list[Value], keywords: dict[str, Value]) -> Value | None:
    if name == "format":
        return fill(text, args, keywords, percent=False)
    if name == "join" and args:
        fields = (f for item in contents(args[0]) if isinstance(item, Text) for f in item.fields)
        return Text((None,), tuple(fields)[:_MOST_PARTS])
    if name in _PURE | _PADS and isinstance(text, Text) and text.fields:
        return Text((None,), text.fields)
    if name == "joinpath":
        return join_path([text, *args])
    if name in ("with_name", "with_suffix") and args and (own := file_name(text)):
        *head, last = parts_of(text)
        replaced = own if name == "with_name" else posixpath.splitext(own)[1]
        kept = str(last).removesuffix(replaced)
        return concatenate([(Text(tuple(head)), ""), kept, (args[0], "")])
    if name in ("exists", "is_file"):
        return existence(text)
    if name in _SAME_PATH:
        return text
    known = [arg.value for arg in (text, *args) if isinstance(arg, Const)]
    if name in _PURE and len(known) == len(args) + 1:
        try:
            result = getattr(known[0], name)(*known[1:])
        except TypeError:
            return None
        return derived(text, result[-_LONGEST:] if isinstance(result, str) else result)
    if name == "endswith" and isinstance(text, Text) and len(known) == 1:
        own = file_name(text)
        return Const(own.endswith(known[0])) if own and isinstance(known[0], str) else None
    if name == "replace" and isinstance(text, Text) and len(args) == 2:
        old, new = (spelled(arg) for arg in args)
        if old and new is not None:  # `path.replace(".pkl", "_final.pkl")` in an unknown folder
            return Text(tuple(p and p.replace(old, new)[-_LONGEST:] for p in text.parts))
    if name in _CUTS and len(known) == len(args) + 1 and not keywords:
        with suppress(TypeError, ValueError):  # `cfg.target.rsplit(".", 1)`, `"f1,auc".split(",")`
            parts = getattr(known[0], name)(*known[1:])
            if len(parts) <= _MOST_PARTS:
                return Seq([derived(text, part) for part in parts])
    return None
