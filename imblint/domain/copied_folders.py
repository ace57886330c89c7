"""Folders that the code fills with variants of its examples, and later reads as one set."""

from __future__ import annotations

import posixpath

from imblint.domain.run import Run
from imblint.domain.values import Data
from imblint.facts.rows import Augment
from imblint.flow.conditions import compatible
from imblint.flow.site import Site
from imblint.flow.text import parts_of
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


def copies_in(run: Run, path: Value | None) -> Augment | None:
    """Where an example's variant was put beside it, if this names the folder of all the classes."""
    folder = _folder(path, is_file=False)
    for filled, examples in run.folders.items():
        if folder not in (filled, posixpath.dirname(filled)):
            continue
        for site, data in examples:
            if data.augmented and any(
                other.augmented is not data.augmented
                and other.rows.overlaps(data.rows)
                and compatible(site.when, there.when)
                for there, other in examples
            ):
                return Augment(site)
    return None
