"""Lists of files that were not traced, from which a loop over the classes draws."""

from __future__ import annotations

import re

from imblint.domain.run import Run
from imblint.domain.values import EACH, Amount, Data, meaning
from imblint.facts.part_names import words_in
from imblint.facts.rows import ClassPick, Column, Draw, Labels, Origin, Rows
from imblint.flow.site import Site
from imblint.flow.values import Const, Seq, Unknown, Value, contents, number
from imblint.libraries import named
from imblint.syntax import nodes as n

_EVENS = re.compile(r"(?<!im)(?<!un)balanc|(under|over|down|up)_?sampl", re.IGNORECASE)
_FEWEST_DRAWN = 10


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


def is_untraced(files: Value | None) -> bool:
    """A listing, or a list of paths that was made from one."""
    known = meaning(files)
    if isinstance(known, Seq):
        plain = all(is_untraced(one) or not isinstance(one, Data) for one in contents(known))
        return not known.exact and plain
    if isinstance(known, Data):
        return not (known.role or known.rows.course or known.rows.origin.site)
    return isinstance(known, Unknown)


def drawn(
    run: Run, files: Value | None, size: Value | None, grows: bool, site: Site
) -> Data | None:
    """`random.sample(files, quota)` for each class, where the aim is to even them."""
    if not (size and run.flow.loops and is_untraced(files) and _in_a_loop_over_classes(run)):
        return None
    size = meaning(size)
    if (isinstance(size, Amount) and (size.share or 1) < 1) or 0 < (
        number(size) or 0
    ) < _FEWEST_DRAWN:
        return None  # the same share of each class, or a few to look at
    # `min(len(one) for one in lists)`. A plain cap may only save memory.
    is_extreme = isinstance(size, Amount) and size.powers is None and size.share == 1
    return of_each_class(run, grows, site) if grows or is_extreme or _says_so(run, site) else None


def is_surplus(size: Value | None) -> bool:
    """`len(files) - quota`."""
    known = meaning(size)
    made = known.made_at.node if isinstance(known, Amount) and known.made_at else None
    return isinstance(made, n.Binary) and made.op == "-"


def _says_so(run: Run, site: Site) -> bool:
    function = run.flow.frames[-1].function
    size = getattr(getattr(site.node, "index", None), "upper", None)
    if isinstance(site.node, n.Call):
        size = [*site.node.args, *(value for _, value in site.node.keywords), None][1]
    quota = n.dotted(size) if size else None
    if quota and named("files", "fewest", quota.lower()):
        return True
    words = function.definition.name if function else "", site.result(""), quota or ""
    return any(map(_EVENS.search, words))


def of_each_class(run: Run, grows: bool, site: Site) -> Data:
    rows = Rows(run.sources.setdefault((EACH, site.node, site.calls), Origin(unseen=True)))
    pick = ClassPick(Labels(rows, Column(None)), EACH)
    return Data(rows.then(pick, Draw(site, grows, True, True)))
