"""Rows and their history: where they came from, and what was done to them since."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from imblint.core.record import record
from imblint.flow.site import Site

if TYPE_CHECKING:
    from pathlib import Path

    from imblint.facts.counts import Counts
    from imblint.facts.gaps import Gap, Lead

RebalanceKind = Literal["over", "under", "clean", "batches", "declared", "filter"]
SplitKind = Literal[
    "split",
    "loop",
    "cross_val",
    "search",
    "built in",
    "out of bag",
    "booster",
    "validation_split",
    "comparison",
]
Content = Literal["pixels", "token ids"]
_PART_NAMES = {"train", "training", "val", "validation", "dev", "test", "testing"}


def names_a_part(word: object) -> bool:
    return isinstance(word, str) and word.lower() in _PART_NAMES


class DataFile(NamedTuple):
    path: str
    """As the script spells it."""
    script: Path
    reader: str
    """A reader of `balance.tables`, or `folders`."""
    options: dict[str, object]

    def is_other_than(self, other: DataFile) -> bool:
        """False where a path is not known, or may be the other one seen from elsewhere."""
        mine, theirs = (re.findall(r"[^/\\]*[^/\\.]", file.path)[::-1] for file in (self, other))
        return any(a != b for a, b in zip(mine, theirs, strict=False))


@record
class Origin:
    """A source of rows."""

    site: Site | None = None
    file: DataFile | None = None
    counts: Counts | None = None
    """Where the code itself states them."""
    balance: str | None = None
    """Of a library's data set."""
    is_classes: bool | None = None
    """False for a regression or multi-label target."""
    empty: bool = False
    parsed: bool = False
    """It is a field of the records in a JSON file."""
    typed: bool = False
    """A person enters it."""
    random: bool = False
    """It is noise, as a smoke test's input is."""
    unseen: bool = False
    """It came out of code that cannot be seen, so it may be any other rows."""
    of_groups: bool = False
    """It has a row for each group of a table, under that group's id."""
    lead: Lead | None = None
    made_as: str | None = None
    """`Scans('data/scans')`, for the project's own data set that loads its rows by itself."""
    _linked: Origin | None = None

    @property
    def group(self) -> Origin:
        """Features and labels that are used together are one group."""
        root = self
        while root._linked:
            root = root._linked
        if root is not self:
            self._linked = root
        return root

    def link(self, other: Origin) -> None:
        if self.group is not other.group:
            self.group._linked = other.group


class Event:
    """One step in the history of some rows."""


class Remedy:
    """Something built against imbalance, which is of use only if a training gets it."""

    site: Site
    escaped: bool = False


@record
class Rebalance(Event, Remedy):
    site: Site
    kind: RebalanceKind
    """`batches` is a loader's sampler; `declared` and `filter` may do anything to the classes."""
    before: Rows
    labels: Labels | None
    full: bool = True
    """It makes the classes even."""
    name: str | None = None
    """The sampler's class; None by hand."""
    interpolates: Content | None = None
    """The raw input between which it makes up rows."""
    blends: bool = False
    augments: bool = False
    """It adds altered copies, whose leak is one of augmentation."""
    inside_fit: bool = False
    ineffective: bool = False
    in_training_loop: bool = False
    """A loop over its batches computes gradients."""
    handed_on: bool = False
    """Its rows went to unseen code, which may train or score on them."""
    library: str | None = None
    """The table of the sampler; None by hand."""
    thinned: str | None = None
    """The one class that lost rows, where the code names it."""

    @property
    def verb(self) -> str:
        verbs = {"over": "oversampled", "under": "undersampled", "clean": "cleaned"}
        return verbs.get(self.kind, "rebalanced")


@record
class Augment(Event):
    site: Site


@record
class Filter(Event):
    """Some rows were dropped."""

    blind: bool = False
    """At random, so class shares stay as they were."""
    by_positions: bool = False
    """They are unknown, so other positions may give none of these rows."""
    few_at_random: bool = False
    """It leaves a row or a handful, which the next such pick may take again."""
    by: Labels | None = None
    """The column that was tested."""
    rest_of: Rebalance | None = None
    """It leaves the rows that this draw did not take."""
    matched: Draw | None = None
    """It keeps as many rows as another source has, which is that draw's `size`."""
    gap: Gap | None = None
    """The rows went through code that cannot be seen."""
    saved_as: str | None = None
    """The name of the file that the remaining rows were written to."""
    tagged: tuple[tuple[object, str, Rows], ...] = ()
    """For joined tables: a column, the one value that a table had in it, and that table's rows."""


@record
class ClassPick(Event):
    """Only the rows with one value of a column."""

    labels: Labels
    label: str

    @property
    def is_class(self) -> bool:
        """False for `df[df.fold == "train"]`."""
        return not names_a_part(self.label.removeprefix("not "))

    def excludes(self, other: ClassPick) -> bool:
        same_column = self.labels.column.name == other.labels.column.name
        negated = self.label.startswith("not ") or other.label.startswith("not ")
        opposed = self.label.removeprefix("not ") == other.label.removeprefix("not ")
        return same_column and self.label != other.label and negated == opposed


@record
class Draw(Event):
    """One class's rows were thinned or repeated."""

    site: Site
    grows: bool
    deliberate: bool
    """Its size or its replacement shows that evening the classes is the aim."""
    full: bool
    size: object = None
    """Draws of the same share keep the classes as they were."""


@record
class Split:
    site: Site
    name: str
    inputs: list[Rows]
    labels: Labels | None = None
    folds: bool = False
    unstratified: Site | None = None
    """The call that ignores the labels, if one does so by accident."""
    last_resort: bool = False
    """It runs only on data that cannot be stratified. A file that loads its parts needs this."""
    splitter: str | None = None
    complete: bool = True
    """False while only one side of a cut has been taken."""

    evident: bool = True
    """False for slices that are a split only if a model is trained or scored on them."""
    library: str | None = None
    """The table of the call that splits; None for slices and masks."""
    kind: SplitKind = "split"
    arrays: tuple[Labels, ...] = ()
    """Each array that it was given, as a column."""
    by_group: bool = False
    """An example stays with its copies."""
    by_class: bool = False
    """Each class is cut on its own."""
    head_is_larger: bool = False
    """It is a cut that leaves most rows before it."""
    after: tuple[Part, ...] = ()
    """The parts of earlier cuts in which this cut lies."""
    part_names: tuple[str, ...] = ()
    """The variables that get its parts."""

    def __post_init__(self) -> None:
        self.training, self.held_out = Part(self, False), Part(self, True)

    def part(self, held_out: bool) -> Part:
        return self.held_out if held_out else self.training


@record
class Part(Event):
    split: Split
    held_out: bool
    saved_as: str | None = None
    """The name of the file that it was written to."""

    @property
    def other(self) -> Part:
        return self.split.part(not self.held_out)


E = TypeVar("E")


def _passed_by(event: Event, pick: ClassPick) -> bool:
    """The rows of one part were rebalanced and put back, and now another part is picked."""
    if pick.is_class or not isinstance(event, Rebalance):
        return False
    return any(map(pick.excludes, event.before.events(ClassPick)))


@record
class Rows:
    __slots__ = ("__dict__", "_course")  # Outside `__dict__`, it is neither copied nor saved.

    origin: Origin
    history: tuple[Event, ...] = ()

    def then(self, *events: Event) -> Rows:
        return Rows(self.origin, self.history + events)

    def picked(self, labels: Labels, label: str) -> Rows:
        """`df[df.part == "test"]`, which may take a joined table apart again."""
        for i, event in enumerate(self.history):
            tagged = event.tagged if isinstance(event, Filter) else ()
            found = [
                rows
                for column, tag, rows in tagged
                if column == labels.column.name
                and (tag != label[4:] if label.startswith("not ") else tag == label)
            ]
            if len(found) == 1:
                return found[0].then(*self.history[i + 1 :])
        pick = ClassPick(labels, label)
        kept = (event for event in self.history if not _passed_by(event, pick))
        return Rows(self.origin, (*kept, pick))

    def beyond(self, other: Rows) -> list[Event]:
        """The events that these rows went through and the others did not."""
        return [event for event in self.history if event not in other.history]

    def events(self, kind: type[E]) -> list[E]:
        return [event for event in self.history if isinstance(event, kind)]

    @property
    def parts(self) -> list[Part]:
        return [e for e in self.course if type(e) is Part and e.split.complete]

    @property
    def course(self) -> tuple[Event, ...]:
        """The history without plain filters."""
        if not hasattr(self, "_course"):
            self._course = tuple([e for e in self.history if not isinstance(e, Filter)])
        return self._course

    @property
    def narrowings(self) -> list[Event]:
        """The events that may have changed the class shares before any rebalancing."""
        return [
            event
            for event in takewhile(lambda event: not isinstance(event, Rebalance), self.history)
            if isinstance(event, ClassPick)
            or (isinstance(event, Filter) and not event.blind)
            or (
                isinstance(event, Part)
                and not event.split.complete
                and event.split.name != "sample"
                and not (event.split.by_class or event.split.folds)
            )
        ]

    def related(self, other: Rows) -> bool:
        return self.origin.group is other.origin.group

    def overlaps(self, other: Rows) -> bool:
        """Whether one may hold rows of the other: one source, and no split between them."""
        if self.origin is not other.origin:
            return False
        if any(a.excludes(b) for a in self.events(ClassPick) for b in other.events(ClassPick)):
            return False
        return not any(a.split is b.split and a is not b for a in self.parts for b in other.parts)


class Column(NamedTuple):
    name: str | int | None
    coding: object = None
    """Changes whenever classes may have been merged."""
    relabelled: bool = False
    flipped: bool = False
    """Classes 0 and 1 have changed places: `1 - y`."""


FILLED = "filled"
"""The coding of a column whose blanks were filled in."""
SEVERAL_COLUMNS = Column(None, "several")


@record
class Labels:
    """A column that may be a target."""

    rows: Rows
    column: Column

    @property
    def may_be_classes(self) -> bool:
        """False for a regression or multi-label target."""
        return self.rows.origin.is_classes is not False and self.column[:2] != SEVERAL_COLUMNS[:2]

    @property
    def has_many_classes(self) -> bool:
        """Whether the code itself shows that there are more than two."""
        counts = self.rows.origin.counts
        is_whole = not self.column.coding and not self.rows.narrowings
        return counts is not None and len(counts.values) > 2 and is_whole

    def same_target(self, other: Labels) -> bool:
        return self.rows.related(other.rows) and not self.other_column(other)

    def other_column(self, other: Labels) -> bool:
        mine, theirs = self.column.name, other.column.name
        return isinstance(mine, str) and isinstance(theirs, str) and mine != theirs
