"""The vocabulary between the flow and the rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Final, Literal, TypeVar

from imblint.core.record import record
from imblint.facts.gaps import Gap, Lead
from imblint.facts.networks import BatchLoop, Head
from imblint.facts.rows import Event, Filter, Labels, Rebalance, Remedy, Rows
from imblint.flow.conditions import compatible
from imblint.flow.site import Site
from imblint.syntax import nodes as n

T = TypeVar("T")

ScoreKind = Literal["accuracy", "roc auc", "sees the rare class", "loss"]
ACCURACY: Final = "accuracy"
ROC_AUC: Final = "roc auc"
SEES_RARE: Final = "sees the rare class"
LOSS: Final = "loss"

ModelKind = Literal["estimator", "detector", "booster", "network"]
Asker = Literal["function", "method", "scoring", "scorer", "compile", "monitor", "booster", "hand"]
Taken = Literal["first", "largest", "other"]
Level = Literal[
    "labels", "probability", "raw", "unknown", "scaled", "total", "error", "squared error",
    "exponential", "derived",
]  # fmt: skip


@record
class ComputedWeights(Remedy):
    """Class weights from a library call, before anything receives them."""

    site: Site
    labels: Labels


@record
class Weighting(Remedy):
    site: Site
    """The call that receives the weights."""
    parameter: str
    rising: bool | None = None
    """Whether a more frequent class gets more weight, where the formula tells."""
    assumes_rare_positive: bool = False
    numbers: dict[str, float] | None = None
    """Literal weights by label."""
    counted: Labels | None = None
    """The labels that were counted."""
    automatic: bool = False
    """The library computes them from the labels that it is trained on."""
    certain: bool = True
    """False for a value that cannot be seen, and so may be None."""
    searched: bool = False
    in_every_trial: bool = False
    """The search picks how much to weight, but not whether."""
    searched_from_one: bool = False
    """A search that is judged by probabilities can still pick no weight at all."""
    ignored_because: str | None = None
    in_loss: bool = False
    moves_probabilities: bool = True
    library: str | None = None
    """The table of the call that receives the weights."""
    written_at: Site | None = None
    """The last arithmetic on the weights."""
    instead: str | None = None
    """The parameter that works where this one is ignored."""
    raised: str | None = None
    """The class that gets the most weight, where the way it is written tells."""

    @property
    def takes_effect(self) -> bool:
        """It surely weights the model: no search may drop it, and the library heeds it."""
        return self.certain and not self.searched and not self.ignored_because

    @property
    def shifts_probabilities(self) -> bool:
        is_kept = self.takes_effect or (self.in_every_trial and not self.ignored_because)
        return is_kept and self.moves_probabilities


@record
class WeightedSampler:
    rebalance: Rebalance
    by_class: bool = True
    """False for weights of unknown origin, which are not known to rebalance."""
    per_class: bool = False
    exhaustive: bool = False
    """It draws every example, without replacement."""
    counted_at: Site | None = None
    drawn_rows: Rows | None = None
    """The rows whose number it draws."""
    weighed_rows: Rows | None = None
    loader: Site | None = None
    loaded_rows: Rows | None = None

    @property
    def misaligned(self) -> bool:
        weighed, loaded = self.weighed_rows, self.loaded_rows
        if not weighed or not loaded or weighed.origin.unseen or loaded.origin.unseen:
            return False
        sides = [[part.held_out for part in rows.parts] for rows in (weighed, loaded)]
        if sides[0] and sides[0] == sides[1]:
            return False  # one split of parallel tables, or a `setup` that runs twice
        one, other = weighed.origin.file, loaded.origin.file
        if one and other and one.reader == other.reader != "npy" and one.is_other_than(other):
            return not weighed.events(Filter) and not loaded.events(Filter)
        splits = [part.split.site.when for part in (*weighed.parts, *loaded.parts)]
        if not all(compatible(*pair) for pair in combinations(splits, 2)):
            return False  # each was followed through another branch's split
        # Rows that were narrowed in a way that cannot be followed may be that very part.
        fewer = min(weighed, loaded, key=lambda rows: len(rows.parts))
        narrowed = any(
            not (e in weighed.history and e in loaded.history) for e in fewer.events(Filter)
        )
        return weighed.origin is loaded.origin and weighed.parts != loaded.parts and not narrowed


@record
class Model:
    site: Site | None
    name: str | None
    """Its class."""
    fits: list[Fit]
    classifies: bool | None = None
    predicts_labels: bool | None = None
    stated_classes: int | None = None
    """As in `from_pretrained(name, num_labels=5)`."""
    has_tags: bool = False
    """It is built for a multi-label target."""
    is_baseline: bool = False
    is_network: bool = False
    escaped: bool = False
    """It or its predictions went to code that cannot be seen."""
    is_assumed: bool = False
    """Nothing shows it but values that were compared with a threshold and then scored."""
    reloaded: bool = False
    """It may have been trained in another run, under other flags."""
    stands_with: Model | None = None
    """A model whose predictions stand for this one's, where they were gathered together."""
    library: str | None = None
    """The table of its class; of a pipeline or a search, that of the model inside."""
    kind: ModelKind | None = None
    """A `detector` of outliers scores the rare class lowest."""
    score_methods: tuple[str, ...] | None = None
    """The methods that rank examples, best first: empty if it has none, None if unknown."""

    @property
    def has_probabilities(self) -> bool | None:
        return None if self.score_methods is None else "predict_proba" in self.score_methods

    lead: Lead | None = None
    """Where it came from, if its making was not seen."""

    @property
    def loaded_from(self) -> tuple[str, ...] | None:
        """The known end of its file's path, which may be empty. None unless it was loaded."""
        return self.lead.loaded if self.lead else None

    @property
    def may_be_scored_unseen(self) -> bool:
        return self.escaped or bool(self.stands_with and self.stands_with.escaped)


@record
class Fit:
    site: Site
    model: Model
    rows: Rows
    labels: Labels | None
    weightings: list[Weighting]
    focal: Site | None = None
    trial: bool = False
    """On a clone, for cross-validation."""
    stacks_automatic: bool = True
    """Whether automatic weights multiply with other weights, or make up for them."""
    exclusive: tuple[str, ...] = ()
    """Weight parameters of which the library takes only one, and raises if given more."""
    borrowed: bool = False
    """The remedies are those of an ensemble's members, or of the terms of a summed loss."""
    gaps: tuple[Gap, ...] = ()
    corrected: bool = False
    """The intercept was moved afterwards."""

    @property
    def rebalances(self) -> list[Rebalance]:
        return self.rows.events(Rebalance)


@record
class Sweep:
    """A search over decision thresholds."""

    site: Site
    loop: object
    truth: Labels | None = None
    picked: Site | None = None
    by_best: bool = False
    """It was picked as the best, rather than as one that passes a fixed limit."""
    by_largest: bool = False
    """An `argmax` picked it. An `argmin` may only find where a curve crosses a line."""
    meets_target: bool = False
    """It is the point where a curve reaches a stated value: `(precisions >= 0.9).argmax()`."""
    handed_on_with: tuple[Rows, ...] = ()
    """The rows that went to unseen code together with the threshold."""

    def pick(self, site: Site, by_best: bool, on: Labels | None = None) -> None:
        """Candidates may be scored on several parts. What counts is the one that it picks `on`."""
        if self.picked is None or (by_best and not self.by_best):
            self.picked, self.by_best, self.truth = site, by_best, on or self.truth


@record
class TakenColumn:
    """`first` and `largest` are known to be taken from one probability for each class."""

    site: Site
    which: Taken


@record
class Prediction:
    site: Site
    model: Model
    fits: list[Fit]
    level: Level
    """`raw` is logits or scores. What follows `unknown` in `Level` is computed from them."""
    sure: bool = True
    """False for the result of calling an object that cannot be seen."""
    hardened: Site | None = None
    """Where scores became labels."""
    trying: Sweep | None = None
    tuned_by: Sweep | None = None
    percent: bool = False
    complement: bool = False
    """It was just subtracted from 1."""
    corrected: bool = False
    """Something was added to its log-odds."""
    tempered: bool = False
    """Its logits were divided by a temperature."""
    method: str | None = None
    """The name of the call at `site`, if it is a library's way to predict."""
    only_for: str | None = None
    """The class whose examples kept it, as in `where(y == 1, p, 1)`."""
    column: TakenColumn | None = None
    head: Head | None = None
    batch: BatchLoop | None = None

    @property
    def is_labels(self) -> bool:
        return self.level == "labels" or (
            self.level == "unknown" and bool(self.model.predicts_labels)
        )

    def trainings(self) -> list[Fit]:
        return self.model.fits if self.model.is_network else self.fits


@record
class Score:
    site: Site
    metric: str
    kind: ScoreKind
    prediction: Prediction | None
    truth: Labels | None
    rows: Rows | None
    selects: bool = False
    """It picks a model, rather than reporting on one."""
    of_a_trial: bool = False
    """It rates one candidate of a search over settings."""
    swapped: bool = False
    """Predictions stand in the labels' place, and the order matters."""
    order_unchecked: bool = False
    """The order matters, and the flow does not show whether it is right."""
    needs_scores: bool = False
    by_hand: bool = False
    library: str | None = None
    """The table of the call that computes it; None by hand."""
    asked_by: Asker = "hand"
    truth_node: n.Expr | None = None
    guess_node: n.Expr | None = None
    """The arguments at `site` that really hold the labels and the predictions."""
    weighted: Literal["to even classes", "otherwise"] | None = None
    """How its examples are weighted. Any other way may bring back the true base rate."""
    positive: str | None = None
    """The one class that it scores; `"unknown"` for a `pos_label` that cannot be seen."""
    ranks_plain_labels: bool = False
    """It takes the greater label as positive, and nothing picked a class from the labels."""
    batch: BatchLoop | None = None
    """The loop of which it scores one batch."""
    by_row: bool = False
    """It may be a mean of one value for each row, which batches do not change."""

    @property
    def model(self) -> Model | None:
        return self.prediction.model if self.prediction else None

    @property
    def rebalances(self) -> list[Rebalance]:
        return self.rows.events(Rebalance) if self.rows else []

    def trainings(self) -> list[Fit]:
        return self.prediction.trainings() if self.prediction else []


@record
class BatchAverage:
    """The scores of single batches are averaged."""

    score: Score
    site: Site
    how: Literal["by hand", "logged", "compiled"]


@record
class ProbabilityUse:
    site: Site
    prediction: Prediction
    rows: Rows
    purpose: str
    is_metric: bool = False
    is_print: bool = False
    rates_a_trial: bool = False


@record
class FocalFactor:
    site: Site
    loss: Site
    reduced: bool
    weighted: bool


@record
class Counted:
    """Class counts that a notebook cell may have printed."""

    site: Site
    layout: str
    labels: Labels | None


def by_event(facts: Iterable[tuple[Rows | None, T]]) -> dict[Event, list[T]]:
    """Each fact under every event of its rows but plain filters. Any other event gives none."""
    found = defaultdict(list)
    for rows, fact in facts:
        for event in dict.fromkeys(rows.course) if rows else ():
            found[event].append(fact)
    return found
