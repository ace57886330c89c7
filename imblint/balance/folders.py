"""Class counts of an image folder: one subfolder a class."""

from __future__ import annotations

import os
from pathlib import Path

from imblint.facts.counts import Counts, label_of

MAX_ENTRIES = 500_000
_IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".ppm", ".pgm", ".tif", ".tiff", ".webp")


def folder_counts(path: Path) -> Counts | None:
    """Images below each class folder, in the order in which the loaders number the classes.

    None if a class has no images, since the data is then not all here, or if a folder is a link,
    since it may lead out of the project. No file is opened.
    """
    images: dict[str, int] = {}
    pending: list[tuple[str, str | None]] = [(str(path), None)]
    entries_left = MAX_ENTRIES
    try:
        while pending:
            folder, name = pending.pop()
            with os.scandir(folder) as entries:
                for entry in entries:
                    entries_left -= 1
                    if entries_left < 0 or (entry.is_symlink() and entry.is_dir()):
                        return None
                    if entry.name.startswith(".") or entry.name == "__MACOSX":
                        continue
                    if entry.is_dir():
                        images.setdefault(name or entry.name, 0)
                        pending.append((entry.path, name or entry.name))
                    elif name and entry.name.lower().endswith(_IMAGES):
                        images[name] += 1
    except OSError:
        return None
    if len(images) < 2 or 0 in images.values():
        return None
    names = sorted(images)
    return Counts(tuple(map(label_of, names)), tuple(images[name] for name in names))
