"""The values that libraries pass around."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from imblint.core.record import changed, record
from imblint.facts.events import (
    ComputedWeights,
    Level,
    Model,
    Prediction,
    Score,
    ScoreKind,
    Sweep,
    WeightedSampler,
    Weighting,
)
from imblint.facts.matrices import Matrix
from imblint.facts.networks import Alpha, Entropy, Head
from imblint.facts.orders import Order
from imblint.facts.rows import (
    Column,
    Content,
    Event,
    Filter,
    Labels,
    Part,
    Rebalance,
    RebalanceKind,
    Rows,
    Split,
)
from imblint.flow.site import Site
from imblint.flow.values import NONE, Instance, Thing, Unknown, Value

ANY_COLUMN = Column(None)
Shape = Literal["one", "each", "class", "unknown", "example"]
Structure = Literal["plain", "pipeline", "search", "calibrator", "ensemble", "stack", "frozen"]
Kept = Literal["classes", "scale", "content", "several targets"]
LossForm = Literal["entropy", "negated", "p_t", "complement", "derived"]


class Typed(Thing):
    library_type: str | None = None
    """Such as `polars.DataFrame`, whose methods come before those that all its kind share."""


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
    thinned: tuple[Rebalance, ...] = ()
    """It is true for the ids that undersampling kept."""
    filter: Filter | None = None
    """Made at its first use, so that `X[mask]` and `y[mask]` are the same rows."""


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
    mixed: bool = False
    """It is made of several, as `tpr - fpr` is."""
    step: Literal["sum", "ratio", "by row"] | None = None
    """How far counts by hand are on their way to a metric."""


@record
class Cells:
    """What a value holds of a confusion matrix."""

    matrix: Matrix
    entries: Any
    """A `Figure`, or nested lists of them in the value's shape."""
    each: Value | None = None
    """The loop variable that picked a class."""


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
    form: LossForm = "derived"
    """The step on the way from an entropy to the focal factor `1 - exp(-entropy)`."""
    summed: bool = False
    """Its weightings belong to different terms, so they do not multiply."""
    focal: Site | None = None
    criterion: Model | None = None
    """An unseen callable that made it, which is a loss only if this reaches `backward`."""
    classifies: bool | None = None
    entropies: tuple[Entropy, ...] = ()
    has_terms: bool = False
    """Something was added to it."""
    also_on: tuple[Rows, ...] = ()
    """The rows of its other terms."""
    alpha: Alpha | None = None
    by_class: bool = False
    """A factor or a term of it may depend on the class."""


Role = Tag | Mask | Among | RandomMask | Groups | Hits | Measure | Cutoff | Loss | Prediction | None


@record
class Data(Typed):
    """An array, frame, tensor, data set or loader, or one row or number from it."""

    rows: Rows
    column: Column = ANY_COLUMN
    role: Role = None
    content: Content | None = None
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
    sorted_by: Labels | None = None
    order: Order | None = None
    """Of distinct classes, if they are not sorted."""
    of_one_class: bool = False
    """Labels that may mark another class than 1: `1 - y`, or a column of one-hot ones."""
    unbatched: bool = False
    """A loader gives it one example at a time, or all at once."""
    built_in: str = ""
    """The function that made its loader."""

    def identity(self) -> object:
        role = self.role
        kind: object = role
        if isinstance(role, Prediction):
            column = role.column and role.column.which
            head = role.head and (role.head.width, role.head.squash)
            kind = role.model, role.level, role.tuned_by, head, column, *role.fits
        elif isinstance(role, Hits):
            kind = role.prediction.model
        elif isinstance(role, Mask):
            kind = role.label
        elif isinstance(role, Measure):
            kind = role.sweep, role.score.kind, role.against_limit, role.best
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

    def then(self, *events: Event) -> Data:
        return changed(self, rows=self.rows.then(*events))

    def at(self, level: Level, **changes: Any) -> Data:
        """These predictions in another form."""
        return changed(self, role=changed(self.role, level=level, **{"head": None, **changes}))

    def rearranged(self) -> Data:
        """The same values, perhaps in another shape."""
        guess = self.prediction
        if not (guess and guess.head and guess.head.layer):
            return self
        return self.at(guess.level, head=changed(guess.head, layer=None, width=None))

    def headless(self) -> Data:
        """Predictions that are no longer just what the last layer gave."""
        guess = self.prediction
        return self.at(guess.level) if guess and guess.head else self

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

    shape: Shape
    """`one` number, `each` class's own in a loop, by `class`, by `example`, or `unknown`."""
    powers: dict[str, float] | None
    labels: Labels | None = None
    rows: Rows | None = None
    """The examples that it has one entry for, or whose number it is."""
    share: float | None = None
    """The multiple that it is of a plain count."""
    in_proportion: bool = False
    """A class's count was divided by that of all rows: `64 * len(rare) / len(y)`."""
    numbers: dict[str, float] | None = None
    literal_counts: tuple[float, ...] = ()
    """The whole numbers that it was computed from."""
    inverts_counts: bool = False
    softened: bool = False
    """It corrects only in part: by a root or a logarithm, up to a cap, or to uneven shares."""
    quota: float | None = None
    """The share of all draws that its class is meant to get: the 0.2 of `0.2 / count`."""
    by_size: bool = False
    smallest_first: bool = False
    positional: bool = False
    """It has lost its labels."""
    order: Order | None = None
    """If it is not that of the labels."""
    of_keys: bool = False
    """A loop over it gives the classes, as one over a `Counter` does."""
    source: ComputedWeights | None = None
    counted_at: Site | None = None
    made_at: Site | None = None
    """The last arithmetic on it."""
    may_be_array: bool = False
    """What is `one` number here may be one for each column or example."""
    of_columns: bool = False
    """It was summed down the rows of a table, as the tags of a multi-label target are."""
    of_two_classes: bool = False

    @property
    def divides_by_a_count(self) -> bool:
        return any(power < 0 for power in (self.powers or {}).values())

    @property
    def falls_with_frequency(self) -> bool:
        return (self.powers or {}).get(EACH, 0) < 0

    def identity(self) -> object:
        powers = None if self.powers is None else tuple(self.powers.items())
        rows = self.labels and self.labels.rows.course, self.rows and self.rows.origin
        numbers = tuple((self.numbers or {}).values())
        return self.shape, powers, rows, self.source, numbers, self.order and self.order.by


@record
class Traits:
    """What an estimator's row says of how it trains."""

    cross_validates: bool = False
    validates_unless: str | None = None
    """It reports on a part of its rows that it sets aside, unless it gets this parameter."""
    undersamples: Literal["before weighting", "after weighting"] | None = None
    several_targets: bool = False
    recalibrates: bool = False
    """Its probabilities come from a second fit, which gets no class weights."""
    scores_as_it_selects: bool = False
    """Its `score` method uses its `scoring` parameter, as a search's does."""
    label_column: str | None = None
    makes_up_since: str | None = None
    """The release from which its automatic weights make up for `sample_weight`."""
    exclusive: Sequence[str] = ()
    """Weight parameters of which it takes only one."""
    ignores: dict[str, str] | None = None
    """Weight parameters that it accepts without effect, each with the one that works."""


@record
class Estimator(Typed):
    """Anything with scikit-learn's `fit` and `predict`."""

    name: str
    site: Site
    model: Model
    parameters: dict[str, Value]
    kind: Structure = "plain"
    members: tuple[Value, ...] = ()
    open: bool = False
    step_names: tuple[object, ...] = ()
    traits: Traits = Traits()
    grid: Value | None = None
    set_at: dict[Value, Site] | None = None
    """Where each parameter's value was set, if not in the constructor."""
    is_native: bool = False
    """It is a booster whose `predict` gives probabilities, whichever interface trained it."""

    def step(self, key: object) -> Value | None:
        """`pipeline["name"]` or `pipeline[-1]`."""
        if isinstance(key, str) and key in self.step_names:
            key = self.step_names.index(key)
        fits = isinstance(key, int) and -len(self.members) <= key < len(self.members)
        return self.members[key] if fits and isinstance(key, int) else None


@record
class Transformer(Typed):
    keeps: Kept | None = None


@record
class Sampler(Typed):
    name: str
    site: Site
    kind: RebalanceKind
    full: bool
    interpolates: bool
    library: str | None = None
    latest: Rows | None = None
    evens_two: bool = False
    """It levels just the smallest and the largest class, as `"minority"` does."""


@record
class Network(Typed):
    """A torch module or a Keras model."""

    model: Model
    level: Level | None = "raw"
    """Of its output; None until the user's `forward` has been read."""
    training: Value | None = None
    compiled: Value | None = None
    last: Value = NONE
    """A `Layer` for how it ends."""
    parts: dict[object, Level] | None = None
    """By key or position, where it gives both logits and their probabilities."""


@record
class SomeModel(Thing):
    """One of the project's models was registered under a name, but which is not known."""


@record
class Inert(Thing):
    """An object of a library that only draws or logs what it gets."""

    library: str | None
    """The table whose functions are its methods too: `ax.plot` is `plt.plot`."""

    def identity(self) -> object:
        return Inert, self.library


@record
class Layer(Inert):
    """A last layer, or the symbolic output that Keras makes with one."""

    head: Head
    elementwise: bool = False

    def identity(self) -> object:
        return Layer, self.head.width, self.head.squash, self.elementwise


@record
class Criterion(Typed):
    site: Site
    weightings: list[Weighting]
    reduced: bool = True
    weighted: bool = False
    classifies: bool | None = True
    focal: bool = False
    name: str | None = None
    """Of one of torch's cross-entropies."""
    takes_logits: bool = False
    binary: bool = False
    element_weight: Value | None = None
    """A binary loss's `weight`, if it has no `pos_weight`."""


@record
class BatchSampler(Thing):
    fact: WeightedSampler


@record
class LibraryObject(Typed):
    """An object that only the methods of its type give a meaning."""

    arguments: dict[str, Value]
    owner: Instance | None = None
    """The user's subclass of it."""


@record
class Splitter(Typed):
    name: str
    site: Site
    folds: bool
    ignores_labels: bool
    by_group: bool


@record
class Metric(Typed):
    name: str
    kind: ScoreKind | None
    members: tuple[Metric, ...] = ()
    """Those of a collection, which updates them all."""
    pools_classes: bool = False
    """On one-hot labels it counts the hits of all classes together, as accuracy does."""
    may_be_micro: bool = False
    """Its task or its average is not known, and its default is a mean over rows."""
    threshold: Value | None = None
    """At which it turns scores into labels."""


@record
class Parser(Typed):
    defaults: dict[object, Value]


@record
class Scorer(Thing):
    site: Site
    metric: Value
    keywords: dict[str, Value]
    wants_scores: bool


@record
class Compiled(Thing):
    site: Site
    loss: Value | None
    metrics: Value
    weighted_metrics: Value = NONE
    """Those among them that heed the examples' weights."""


@record
class Callback(Thing):
    monitor: str
    site: Site
    saves_to: Value | None
    library: str | None
