"""Folders that the code fills with variants of its examples, and later reads as one set."""

from __future__ import annotations

import posixpath

from imblint.domain.exchange import Saved
from imblint.domain.run import Run
from imblint.domain.values import Data
from imblint.facts.rows import Augment, Origin, Rows
from imblint.facts.summary import Tail
from imblint.flow.conditions import compatible
from imblint.flow.site import Site
from imblint.flow.text import parts_of, spelled
from imblint.flow.values import Value


def _folder(path: Value | None, is_file: bool) -> str | None:
    """The known start of a path: `data/train` for `f"data/train/{label}/{name}.png"`."""
    parts = parts_of(path)
    start, pattern, _ = (parts[0] or "").replace("\\", "/").partition("*")
    folder = posixpath.dirname(start) if is_file or pattern or parts[1:] else start
    return posixpath.normpath(folder) if folder else None


def note_example(run: Run, path: Value | None, data: Data, site: Site) -> None:
    """One example that is read from this path, or written to it."""
    if data.single and (folder := _folder(path, is_file=True)):
        run.folders.setdefault(folder, []).append((site, data))
        _publish(run, folder)


def copies_in(run: Run, path: Value | None) -> Augment | None:
    """Where an example's variant was put beside it, if this names the folder of all the classes."""
    folder = _folder(path, is_file=False)
    near = (filled for filled in run.folders if folder in (filled, posixpath.dirname(filled)))
    own = next(filter(None, (_copies_among(run.folders[filled]) for filled in near)), None)
    return own or _copies_from_elsewhere(run, path)


def _copies_among(examples: list[tuple[Site, Data]]) -> Augment | None:
    for site, data in examples:
        if data.augmented and any(
            other.augmented is not data.augmented
            and other.rows.overlaps(data.rows)
            and compatible(site.when, there.when)
            for there, other in examples
        ):
            return Augment(site)
    return None


def _as_file(folder: str) -> Tail:
    """One name for the whole path, since `raw/train` is not `split/train`."""
    return (f"{folder.lstrip('./')}.copies",)


def _publish(run: Run, filled: str) -> None:
    """Tell the other entries of copies in this folder, which may be that of one class."""
    if any(saved.tail == _as_file(filled) for saved in run.exchange.saved):
        return
    if copies := _copies_among(run.folders[filled]):
        data = Data(Rows(Origin(copies.site), (copies,)))
        for folder in filter(None, (filled, posixpath.dirname(filled))):
            run.exchange.saved.append(Saved(_as_file(folder), copies.site, data, []))


def _copies_from_elsewhere(run: Run, path: Value | None) -> Augment | None:
    """Where another entry put copies into this folder. A pattern may match other files."""
    written = spelled(path)
    if not written or "*" in written:
        return None
    received = run.exchange.received(run.flow, _as_file(posixpath.normpath(written)))
    tables = (saved.value for saved in received if isinstance(saved.value, Data))
    return next((copies for data in tables for copies in data.rows.events(Augment)), None)
