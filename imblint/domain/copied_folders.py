"""Folders that the code fills with variants or draws of examples, and later reads as one set."""

from __future__ import annotations

import posixpath
import re

from imblint.domain.arrays import joining
from imblint.domain.arrays.class_lists import is_redrawn
from imblint.domain.exchange import Saved
from imblint.domain.run import Example, Run
from imblint.domain.values import ANY_COLUMN, Data
from imblint.facts.rows import Augment, Draw, Event, Labels, Origin, Rebalance, RebalanceKind, Rows
from imblint.facts.summary import Tail, agreement
from imblint.flow.conditions import compatible
from imblint.flow.site import Site
from imblint.flow.text import parts_of, pattern_of, spelled
from imblint.flow.values import Value

_MOST_COMPARED = 50
_ABSOLUTE = re.compile(r"/|[a-zA-Z]:/")
_HELD_OUT = re.compile(r"(?<![a-z])(val|valid|validation|test)(?![a-z])", re.IGNORECASE)
Copies = tuple[Event, ...]
"""What was done to a folder's examples; empty if nothing was."""


def _folder(path: Value | None, is_file: bool) -> str | None:
    """The known start of a path: `data/train` for `f"data/train/{label}/{name}.png"`."""
    parts = parts_of(path)
    start, pattern, _ = (parts[0] or "").replace("\\", "/").partition("*")
    folder = posixpath.dirname(start) if is_file or pattern or parts[1:] else start
    return posixpath.normpath(folder) if folder else None


def _leaf(path: Value | None, is_file: bool) -> str:
    """The folder that holds the files themselves: `data/train/*`."""
    written = pattern_of(path).replace("\\", "/")
    return posixpath.normpath(posixpath.dirname(written) if is_file else written)


def note_example(run: Run, path: Value | None, data: Data, site: Site, read: bool = False) -> None:
    """One example that is `read` from this path, or written to it."""
    folder, leaf, latest = _folder(path, is_file=True), _leaf(path, is_file=True), run.latest_read
    source = latest if latest and not read and latest.data.rows.overlaps(data.rows) else None
    new = Example(site, data, path, leaf if folder else None, source)
    if read:
        run.latest_read = new
    overwrites = source is not None and source.path is path
    if overwrites or not (folder and (data.single or data.augmented)):
        return
    evened = not (read or data.augmented) and _evening(run, data, site)
    if evened and not _HELD_OUT.search(leaf):  # a quota for a test set is a split
        note_copies(run, folder, leaf, site, (evened,))
    examples = run.folders.setdefault(folder, [])
    examples.append(new)
    if _is_one_of_many(run, new):
        note_copies(run, folder, leaf, site, (Augment(site), *_topping_up(run, new)))
    for other in examples[-_MOST_COMPARED:]:
        if _are_twins(new, other):
            variant = other if other.data.augmented else new
            note_copies(run, folder, variant.leaf or leaf, variant.site)


def _evening(run: Run, example: Data, site: Site) -> Rebalance | None:
    """The files that a draw from each class took are joined by being put in one folder."""
    if not (example.rows.events(Draw) and joining.is_each_class(example.rows)):
        return None
    rows = joining.stack(run, [example], site, copies=False, at_once=False).rows
    run.escape(Data(rows), models=False)
    return None if rows.parts else next(iter(rows.events(Rebalance)), None)


def _is_one_of_many(run: Run, example: Example) -> bool:
    """`for _ in range(5): save(vary(image))`, or a loop over a generator's variants."""
    varied, source = example.data.augmented, example.source
    if not (varied and source):
        return False
    is_deeper = varied.loops != source.site.loops == varied.loops[: len(source.site.loops)]
    looped = (run.flow.looped_over.get(item) for item in run.flow.open_loops)
    return is_deeper or is_redrawn(run, source.path, source.site.loops) or varied.node in looped


def _topping_up(run: Run, variant: Example) -> Copies:
    """A loop over the classes varies files of each at random, until it has enough."""
    loops, source = variant.site.loops, variant.source
    if not (source and loops[1:] and is_redrawn(run, source.path, loops)):
        return ()
    return (_of_untraced_files(variant.site, "over"),)


def _of_untraced_files(site: Site, kind: RebalanceKind) -> Rebalance:
    rows = Rows(Origin(unseen=True))
    evened = Rebalance(site, kind, rows, Labels(rows, ANY_COLUMN), False, augments=kind == "over")
    evened.escaped = True
    return evened


def _are_twins(one: Example, other: Example) -> bool:
    if one.data.augmented is other.data.augmented or not compatible(one.site.when, other.site.when):
        return False
    # Each may be read on its own, from one folder and into one.
    here, there = ((e.leaf, e.source and e.source.leaf) for e in (one, other))
    return (all(here) and here == there) or one.data.rows.overlaps(other.data.rows)


def note_removal(run: Run, path: Value | None, site: Site) -> None:
    """A loop over the classes deletes what each has beyond a quota."""
    folder, leaf = _folder(path, is_file=True), _leaf(path, is_file=True)
    is_surplus = not run.thinning.isdisjoint(run.flow.loops[-2:-1])
    if folder and is_surplus and not _HELD_OUT.search(leaf):
        note_copies(run, folder, leaf, site, (_of_untraced_files(site, "under"),))


def note_saved_variants(run: Run, path: Value | None, site: Site) -> None:
    """`generator.flow(image, save_to_dir=path)`."""
    if folder := _folder(path, is_file=False):
        note_copies(run, folder, _leaf(path, is_file=False), site)


def note_copies(run: Run, filled: str, leaf: str, site: Site, done: Copies = ()) -> None:
    """Tell this entry and the others of copies in a folder, which may be that of one class."""
    folders = [filled, posixpath.dirname(filled)]
    if _ABSOLUTE.match(filled):  # Another script may spell it from the project's root.
        names = filled.split("/")
        folders += ("/".join(names[start:]) for start in range(2, len(names) - 1))
    tails = [_as_file(folder) for folder in dict.fromkeys(folders) if folder]
    if not any(saved.tail == _as_listing(leaf) for saved in run.exchange.saved):
        data = Data(Rows(Origin(site), done or (Augment(site),)))
        run.exchange.saved += [Saved(tail, site, data, []) for tail in (*tails, _as_listing(leaf))]


def _as_file(folder: str) -> Tail:
    """One name for the whole path, since `raw/train` is not `split/train`."""
    return (f"{folder.lstrip('./')}.copies",)


def _as_listing(leaf: str) -> Tail:
    return (f"{leaf.lstrip('./')}.{leaf.lstrip('./').count('/')} deep",)


def copies_in(run: Run, path: Value | None) -> Copies:
    """Where an example's variant was put beside it, if this names the folder of all the classes."""
    folder, written = _folder(path, is_file=False), spelled(path)
    # A pattern may match other files than those that another entry wrote.
    return _copies(run, _as_file(folder), "*" not in (written or "*")) if folder else ()


def copies_listed(run: Run, path: Value | None) -> Copies:
    """The same for a folder that holds the files themselves."""
    is_known = _folder(path, is_file=False)
    return _copies(run, _as_listing(_leaf(path, is_file=False)), True) if is_known else ()


def _copies(run: Run, tail: Tail, from_elsewhere: bool) -> Copies:
    found = [saved for saved in run.exchange.saved if agreement(saved.tail, tail)]
    if not found and from_elsewhere:
        found = run.exchange.received(run.flow, tail)
    tables = (saved.value for saved in found if isinstance(saved.value, Data))
    return next((data.rows.history for data in tables), ())
