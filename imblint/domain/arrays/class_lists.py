"""Lists of files that were not traced, from which a loop over the classes draws."""

from __future__ import annotations

import re

from imblint.domain.arrays.amounts import size_of
from imblint.domain.arrays.coercion import is_listing, lists_files
from imblint.domain.arrays.sampling import is_handful, is_one_quota
from imblint.domain.run import Run
from imblint.domain.values import EACH, Amount, Data, meaning
from imblint.facts.part_names import words_in
from imblint.facts.rows import ClassPick, Column, Draw, Labels, Origin, Rows
from imblint.flow.site import Site
from imblint.flow.values import Const, Seq, Text, Value, contents
from imblint.libraries import named
from imblint.syntax import nodes as n

_EVENS = re.compile(r"(?<!im)(?<!un)balanc|(under|over|down|up)_?sampl", re.IGNORECASE)
_RESIZED = re.compile(r"(down|up)_?sampled", re.IGNORECASE)
"""In a function's name, as in `load_downsampled_images`, this may speak of the resolution."""


def _in_a_loop_over_classes(run: Run) -> bool:
    """Files are grouped by patient or video too, so the loop's names count."""
    flow, function = run.flow, run.flow.frames[-1].function
    loops = flow.open_loops
    sources = (word for loop in loops for word in words_in(flow.looped_over.get(loop)))
    if any(named("files", "classes", word.lower()) for word in sources):
        return True
    looped = [item for loop in loops for item in contents(loop)]
    is_unrolled = len(flow.loops) > len(flow.open_loops)
    given = {one.name for one in function.definition.parameters} if function else ()
    return any(
        (value in looped or (is_unrolled and _is_a_name(value) and name not in given))
        and named("files", "class", name.lower())
        for name, value in flow.scope.names.items()
    )


def _is_a_name(value: Value) -> bool:
    return isinstance(value, Const) and isinstance(value.value, str)


def are_files(run: Run, files: Value | None) -> bool:
    """A listing, or a list of paths that was made from one. A signal is cut and drawn from too."""
    known = meaning(files)
    if isinstance(known, Seq):
        items = contents(known)
        traced = (isinstance(one, Data) and not are_files(run, one) for one in items)
        is_named = any(isinstance(one, Text) or are_files(run, one) for one in items)
        return not known.exact and is_named and not any(traced)
    if isinstance(known, Data):
        return lists_files(known) and not (known.role or known.rows.course)
    return is_listing(run.lead_of(known))


def drawn(
    run: Run, files: Value | None, size: Value | None, grows: bool, site: Site
) -> Data | None:
    """`random.sample(files, quota)` for each class, where the aim is to even them."""
    if not (size and run.flow.loops and are_files(run, files) and _in_a_loop_over_classes(run)):
        return None
    size = meaning(size)
    if _is_a_share(size) or _follows_the_count(size, files) or is_handful(size):
        return None  # the same share of each class, or a few to look at
    # `min(len(one) for one in lists)`. A plain cap may only save memory.
    is_extreme = isinstance(size, Amount) and size.powers is None and size.share == 1
    is_meant = grows or is_extreme or _says_so(run, size, site)
    return of_each_class(run, grows, site) if is_meant else None


def _is_a_share(size: Value | None) -> bool:
    return isinstance(size, Amount) and (size.share or 1) < 1


def _follows_the_count(size: Value | None, files: Value | None) -> bool:
    """`ratio * len(files)` keeps the classes as they were."""
    known = meaning(files)
    if not (isinstance(size, Amount) and size.rows and isinstance(known, Data)):
        return False
    return size.powers == {} and size.rows.origin is known.rows.origin and not _is_surplus(size)


def note_pick(run: Run, files: Value | None, name: Data) -> None:
    """`random.choice(files)`, in a loop that may run more often for a smaller class."""
    turn = run.flow.open_loops[-1]
    turns = (
        size_of(turn) if isinstance(turn, Data) else run.ranges.get(getattr(turn, "parent", None))
    )
    if not _follows_the_count(turns, files):
        run.redrawing[run.flow.loops[-1]] = name


def is_redrawn(run: Run, path: Value | None, loops: tuple[object, ...]) -> bool:
    """The innermost of these loops picked this very file at random."""
    name = run.redrawing.get(loops[-1]) if loops else None
    fields = path.fields if isinstance(path, Text) else ()
    return name is not None and (path is name or any(one is name for one, *_ in fields))


def note_surplus(run: Run, size: Value | None) -> None:
    """`random.sample(files, len(files) - quota)`, for each class."""
    if run.flow.loops and _is_surplus(size) and _in_a_loop_over_classes(run):
        run.thinning.add(run.flow.loops[-1])


def _is_surplus(size: Value | None) -> bool:
    """`len(files) - quota`, where the quota is no share of those files."""
    known = meaning(size)
    made = known.made_at.node if isinstance(known, Amount) and known.made_at else None
    return isinstance(made, n.Binary) and made.op == "-" and not _is_a_share(known)


def _says_so(run: Run, size: Value | None, site: Site) -> bool:
    """A split that keeps the shares is called balanced too, so a function's name needs a quota."""
    function = run.flow.frames[-1].function if size and is_one_quota(run, size) else None
    node = getattr(getattr(site.node, "index", None), "upper", None)
    if isinstance(site.node, n.Call):
        node = [*site.node.args, *(value for _, value in site.node.keywords), None][1]
    quota = n.dotted(node) if node else None
    if quota and named("files", "fewest", quota.lower()):
        return True
    purpose = _RESIZED.sub("", function.definition.name) if function else ""
    words = purpose, site.result(""), quota or ""
    return any(map(_EVENS.search, words))


def of_each_class(run: Run, grows: bool, site: Site) -> Data:
    rows = Rows(run.sources.setdefault((EACH, site.node, site.calls), Origin(unseen=True)))
    pick = ClassPick(Labels(rows, Column(None)), EACH)
    return Data(rows.then(pick, Draw(site, grows, True, True)))
