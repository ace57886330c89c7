"""The values that libraries pass around."""

from __future__ import annotations

from typing import Any

from imblint.core.record import changed as changed
from imblint.core.record import record
from imblint.facts.events import (
    ComputedWeights,
    Model,
    Prediction,
    Score,
    Sweep,
    WeightedSampler,
    Weighting,
)
from imblint.facts.rows import Column, Labels, Part, Rebalance, Rows, Split
from imblint.flow.site import Site
from imblint.flow.values import Thing, Unknown, Value

ANY_COLUMN = Column(None)


def meaning(value: Value | None) -> Value | None:
    return (value.meaning or value) if isinstance(value, Unknown) else value


@record
class Tag:
    name: str


INDICES = Tag("row positions")
CLASSES = Tag("the distinct values of a column")
BATCHES = Tag("a loader")
NOISE = Tag("random numbers")
OPAQUE = Tag("the result of code that cannot be seen")


@record
class Mask:
    """True for the rows of one class; with no label, for any other selection."""

    labels: Labels
    label: str | None


@record
class RandomMask:
    split: Split
    held_out: bool


@record
class Among:
    """True for the rows whose id lies in one part of a split of the ids."""

    parts: list[Part]


@record
class Groups:
    by: Labels | None


@record
class Hits:
    """Predictions compared with labels, or a sum of that."""

    site: Site
    prediction: Prediction
    truth: Labels
    of_an_example: bool
    score: Score | None = None


@record
class Measure:
    """A metric's value, or something computed from one."""

    score: Score
    sweep: Sweep | None
    against_limit: bool = False
    best: bool = False
    """It is the score at the threshold that the sweep picked."""


@record
class Cutoff:
    sweep: Sweep


@record
class Loss:
    site: Site
    prediction: Prediction | None
    weightings: tuple[Weighting, ...] = ()
    reduced: bool = False
    weighted: bool = False
    form: str = "derived"
    """On the way to a focal factor: `entropy`, `negated`, `p_t`, `complement`."""
    focal: Site | None = None
    criterion: Model | None = None
    """An unseen callable that made it, which is a loss only if this reaches `backward`."""
    classifies: bool | None = None


Role = Tag | Mask | Among | RandomMask | Groups | Hits | Measure | Cutoff | Loss | Prediction | None


@record
class Data(Thing):
    """An array, frame, tensor, data set or loader, or one row or number from it."""

    rows: Rows
    column: Column = ANY_COLUMN
    role: Role = None
    content: str | None = None
    """`pixels` or `token ids`."""
    columns: dict[object, Value] | None = None
    """Columns that the code assigned."""
    members: tuple[Data, ...] = ()
    """What a data set's item unpacks into."""
    base: Data | None = None
    """The data set under a loader or a subset."""
    joined: tuple[Rows, ...] = ()
    augmented: Site | None = None
    single: bool = False
    selection: tuple[object, ...] = ()
    """The names of the columns that it was narrowed to."""
    as_loaded: bool = False
    """Its columns still stand where the file has them."""

    def identity(self) -> object:
        role = self.role
        kind: object = role
        if isinstance(role, Prediction):
            kind = role.model, role.level, role.tuned_by, *role.fits
        elif isinstance(role, Hits):
            kind = role.prediction.model
        elif isinstance(role, Mask):
            kind = role.label
        elif isinstance(role, Measure):
            kind = role.sweep, role.score.kind
        columns = tuple(self.columns or ())
        return self.rows.origin, self.rows.course, self.column.name, kind, self.augmented, columns

    def likeness(self) -> object:
        return tuple(rebalance.site.node for rebalance in self.rows.events(Rebalance)[-1:])

    @property
    def labels(self) -> Labels:
        return Labels(self.rows, self.column)

    @property
    def prediction(self) -> Prediction | None:
        return self.role if isinstance(self.role, Prediction) else None

    def at(self, level: str, **changes: Any) -> Data:
        """These predictions in another form."""
        return changed(self, role=changed(self.role, level=level, **changes))

    def recoded(self) -> Data:
        """The same rows with other values."""
        if self.prediction:
            return self.at("derived")
        role = self.role if isinstance(self.role, Hits | Measure | Cutoff) else None
        if isinstance(self.role, Loss):
            return changed(self, role=changed(self.role, form="derived"))
        column = Column(self.column.name, object(), True)
        return changed(self, column=column, role=role, content=None, as_loaded=False)

    def relabelled(self) -> Data:
        """The same classes under other names."""
        return changed(self, column=self.column._replace(relabelled=True), as_loaded=False)


EACH, MAJOR, MINOR = "<each>", "<major>", "<minor>"
OTHER_CLASS = {"0": "1", "1": "0", MAJOR: MINOR, MINOR: MAJOR}
"""Labels for a class's own count, and for the largest and the smallest class."""


@record
class Amount(Thing):
    """Counts or weights, as a product of powers of class frequencies."""

    shape: str
    """`one` number, `each` class's own in a loop, by `class`, by `example`, or `unknown`."""
    powers: dict[str, float] | None
    labels: Labels | None = None
    rows: Rows | None = None
    """The examples that it has one entry for, or whose number it is."""
    share: float | None = None
    """The multiple that it is of a plain count."""
    numbers: dict[str, float] | None = None
    literal_counts: tuple[float, ...] = ()
    """The whole numbers that it was computed from."""
    inverts_counts: bool = False
    softened: bool = False
    """A root or a logarithm was taken, so it corrects only in part."""
    by_size: bool = False
    positional: bool = False
    source: ComputedWeights | None = None
    counted_at: Site | None = None

    @property
    def falls_with_frequency(self) -> bool:
        return (self.powers or {}).get(EACH, 0) < 0

    def identity(self) -> object:
        powers = None if self.powers is None else tuple(self.powers.items())
        rows = self.labels and self.labels.rows.course
        return self.shape, powers, rows, self.source, tuple((self.numbers or {}).values())


@record
class Estimator(Thing):
    """Anything with scikit-learn's `fit` and `predict`."""

    name: str
    site: Site
    model: Model
    parameters: dict[str, Value]
    kind: str = "plain"
    members: tuple[Value, ...] = ()
    open: bool = False
    step_names: tuple[object, ...] = ()


@record
class Transformer(Thing):
    name: str


@record
class Sampler(Thing):
    name: str
    site: Site
    kind: str
    full: bool
    interpolates: bool
    latest: Rows | None = None


@record
class Network(Thing):
    """A torch module or a Keras model."""

    model: Model
    level: str = "raw"
    state: dict[str, Value] | None = None


@record
class Inert(Thing):
    """An object of a library that only draws or logs what it gets."""

    library: str

    def identity(self) -> object:
        return Inert, self.library


@record
class Criterion(Thing):
    site: Site
    weightings: list[Weighting]
    reduced: bool = True
    weighted: bool = False
    classifies: bool | None = True
    focal: bool = False


@record
class BatchSampler(Thing):
    fact: WeightedSampler
