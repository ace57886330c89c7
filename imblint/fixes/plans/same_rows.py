"""What counts on a split selecting the rows that it selects today.

A seeded split gives the same rows each time, so code can repeat it: to split a second array, or to
find in `evaluate.py` the rows that `train.py` held out. Change one of the two, and rows part from
their labels, or training rows are scored.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from functools import partial

from imblint.facts.questions import Facts
from imblint.facts.rows import Part, Rows, Split
from imblint.fixes.code.calls import name_of
from imblint.fixes.code.tree import Code, remembered, require
from imblint.fixes.code.values import COLLECTING, dependents, header, literals
from imblint.fixes.plans.case import Case
from imblint.fixes.plans.importers import imported_words, importing, imports, readable
from imblint.sources.workspace import Workspace

_FAMILIES = (
    ("train_test_split", "ShuffleSplit"),
    ("KFold", "RepeatedKFold"),
)
"""With one seed, the splitters of a family select the same rows."""
_FAMILY_OF = {name: family for family in _FAMILIES for name in family}
_IN_ORDER = "in order"
_SAVES_ROWS = re.compile(
    r"\bsave(txt|z\w*)?\b|\bto_(csv|parquet|pickle|feather|excel|json|sql|hdf)"
)
_SAVES_A_MODEL = re.compile(r"dump|save(?!fig)|[cC]heckpoint|log_model")
_LOADS_A_MODEL = re.compile(
    r"(?<![a-z])load(s|_\w*(model|weight|state|obj|checkpoint|pickle|pipe|artifact)\w*)?$"
    r"|read_pickle|Booster"
)
_JOINS = re.compile("|".join([*sorted(COLLECTING), "concat", "hstack"]))
_METRIC = re.compile(r"_(score|curve|report|matrix|loss)$|^(score|evaluate|auc)$")


def require_free_to_choose_rows(case: Case, call: ast.Call, splits: list[Split]) -> None:
    """`call` is the split or the splitter that the fix changes, and `splits` are those it makes."""
    code, seeds = case.code, _seeds(case.code, call)
    if not seeds:
        return
    family = _FAMILY_OF[splits[0].splitter or splits[0].name]
    require(code.unseen.isdisjoint(family))
    require(_crossed(code, case.facts).isdisjoint(split.site.place for split in splits))
    # In a helper, `split(X, y1)` and `split(X, y2)` would each get rows of their own.
    targets = {(s.labels.rows.origin, s.labels.column.name) for s in splits if s.labels}
    require(len(targets) == len({origin.group for origin, _ in targets}))
    require(call not in _paired(code, case.facts, family))
    if _IN_ORDER in seeds and any(split.name == split.splitter for split in splits):
        # Predictions that are joined fold by fold are in the order of the rows, and would not be.
        require(not _calls_in(_dependents(code, call), _JOINS))
    for other in _neighbours(code, case.workspace, family):
        repeats = [
            repeat
            for repeat, name in _splitters(other).items()
            if name in family and _may_match(seeds, _seeds(other, repeat))
        ]
        if repeats or not other.unseen.isdisjoint(family):
            require(not _hands_over(case, code, call, other))
            require(not any(_hands_over(case, other, repeat, code) for repeat in repeats))


def _seeds(code: Code, call: ast.Call) -> set[object]:
    """What decides the rows. Empty if they differ each time; `...` if it cannot be told."""
    options = {keyword.arg: keyword.value for keyword in call.keywords}
    if None in options:
        return {...}
    seeds = literals(code, options.get("random_state"))
    if None in seeds:
        seeds = seeds - {None} | ({...} if _is_seeded_globally(code) else set())
    if _splitters(code).get(call) != "KFold":
        return seeds
    shuffles = {...} if call.args[1:] else literals(code, options.get("shuffle"), False)
    in_order: set[object] = {_IN_ORDER} if shuffles - {True} else set()
    return in_order | seeds if shuffles - {False} else in_order


@remembered
def _is_seeded_globally(code: Code) -> bool:
    return any(re.search("seed|determin|reproduc", name_of(call).lower()) for call in code.calls)


def _may_match(seeds: set[object], others: set[object]) -> bool:
    return bool(seeds and others and (seeds & others or ... in seeds | others))


@remembered
def _splitters(code: Code) -> dict[ast.Call, str]:
    """The file's splits and splitters, also under an alias."""
    names = {name: name for name in _FAMILY_OF}
    for node in code.parent:
        if isinstance(node, ast.alias) and node.asname and node.name in _FAMILY_OF:
            names[node.asname] = node.name
    return {call: names[name_of(call)] for call in code.calls if name_of(call) in names}


@remembered
def _metrics(code: Code) -> set[ast.AST]:
    return {call for call in code.calls if _METRIC.search(name_of(call))}


@remembered
def _dependents(code: Code, call: ast.Call) -> set[ast.AST]:
    """A score no longer depends on which row is which."""
    return dependents(code, call, _metrics(code))


def _calls_in(users: set[ast.AST], names: re.Pattern[str]) -> bool:
    nodes = (node for user in users for node in header(user))
    return any(isinstance(node, ast.Call) and names.search(name_of(node)) for node in nodes)


@remembered
def _paired(code: Code, facts: Facts, family: tuple[str, ...]) -> set[ast.Call]:
    """The splits whose results meet those of another with the same seed, in one statement."""
    seeds = {c: _seeds(code, c) for c, name in _splitters(code).items() if name in family}
    if len(seeds) < 2:
        return set()
    nested = {
        frozenset({code.find_call(split.site), code.find_call(part.split.site)})
        for split in facts.splits
        for rows in split.inputs
        for part in rows.parts
    }
    meeting = defaultdict(list)
    for call in filter(seeds.get, seeds):
        for user in _dependents(code, call):
            meeting[user].append(call)
    return {
        call
        for calls in set(map(tuple, meeting.values()))
        for call in calls
        if any(
            other is not call
            and {call, other} not in nested
            and _may_match(seeds[call], seeds[other])
            for other in calls
        )
    }


@remembered
def _crossed(code: Code, facts: Facts) -> set[object]:
    """The places of the splits that a training or a score joins to rows from elsewhere."""

    def places(rows: Rows) -> set[object]:
        return {part.split.site.place for part in rows.events(Part)}

    found: set[object] = set()
    for fit in facts.fits:
        if fit.labels:
            found |= places(fit.rows) ^ places(fit.labels.rows)
    for score in facts.scores:
        if score.rows and score.truth:
            found |= places(score.rows) ^ places(score.truth.rows)
        if score.rows and score.prediction and (scored := places(score.rows)):
            # Unless this run surely trains the model, an earlier one may have saved it.
            fits = score.prediction.trainings()
            is_sure = any(set(fit.site.when) <= set(score.site.when) for fit in fits)
            if not fits or (not is_sure and _calls(code, _LOADS_A_MODEL)):
                found |= scored
            for trained in (places(fit.rows) for fit in fits):
                if scored.isdisjoint(trained):
                    found |= scored | trained
    return found


@remembered
def _neighbours(code: Code, workspace: Workspace, family: tuple[str, ...]) -> list[Code]:
    """The files that make such splits too, and may share a model or rows with this one."""
    saving = f"{_SAVES_ROWS.pattern}|{_SAVES_A_MODEL.pattern}"
    matching = partial(workspace.paths_matching, code.path, "|".join(family))
    paths = matching()
    if paths and not re.search(saving, code.written):
        imported = (path for path in paths if re.search(importing(path), code.written))
        paths = sorted({*imported, *matching(saving), *matching(importing(code.path))})
    return list(map(Code, readable(workspace, paths)))


def _hands_over(case: Case, giver: Code, call: ast.Call, taker: Code) -> bool:
    """Whether the taker may get something that depends on the rows which `call` selects."""
    if _is_imported_by(giver, taker) or _calls_in(_dependents(giver, call), _SAVES_ROWS):
        return True
    # Only a program that trains a model of its own, and loads none, has no use for the saved one.
    return _calls(giver, _SAVES_A_MODEL) and (
        _calls(taker, _LOADS_A_MODEL)
        or not taker.uses_any(".fit(", ".backward(")
        or bool(imported_words(taker, case.workspace))
    )


@remembered
def _is_imported_by(code: Code, importer: Code) -> bool:
    return imports(importer.written, code)


@remembered
def _calls(code: Code, names: re.Pattern[str]) -> bool:
    return any(names.search(name_of(call)) for call in code.calls)
