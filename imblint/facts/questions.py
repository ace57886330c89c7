"""The facts of one abstract run, and the questions about them that several rules share."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, cached_property, partial, reduce
from typing import TypeVar

from imblint.core.findings import TargetName
from imblint.core.record import changed
from imblint.facts.balance import Balance
from imblint.facts.events import (
    LOSS,
    ROC_AUC,
    BatchAverage,
    ComputedWeights,
    Counted,
    Fit,
    FocalFactor,
    Model,
    Prediction,
    ProbabilityUse,
    Score,
    Sweep,
    WeightedSampler,
    Weighting,
    by_event,
)
from imblint.facts.gaps import Gap
from imblint.facts.matrices import Matrix
from imblint.facts.mistake import wrong_call
from imblint.facts.networks import Alpha, Entropy, SingleArgmax, only_tempers
from imblint.facts.orders import Order, ReadByPosition
from imblint.facts.part_names import part_name
from imblint.facts.rows import Event, Filter, Labels, Rebalance, Remedy, Rows, Split
from imblint.flow.conditions import (
    Assumption,
    Condition,
    both,
    combine,
    compatible,
    needed_by_both,
)
from imblint.flow.settings import origin_of
from imblint.flow.site import Site
from imblint.flow.values import Const, Unknown, Value
from imblint.syntax.nodes import dotted
from imblint.syntax.places import Place

K = TypeVar("K")
V = TypeVar("V")

_HELD_OUT_NAME = re.compile(r"(?<![a-z])(val|valid|validation|test|eval)(loader|set)?(?![a-z])")


def _grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """Any other key gives an empty list."""
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return found


def _name_sources(labels: Labels, joined: Rebalance) -> bool:
    """Whether the code makes up a label for each joined source: `np.zeros(len(sound))`."""
    drawn = any(other is not joined for other in labels.rows.events(Rebalance))
    return isinstance(labels.column.coding, Const) or not (labels.rows.origin.site or drawn)


def _leaves_out(fit: Fit, drawn: Rebalance) -> bool:
    """`train = df.drop(test.index)`."""
    return any(event.rest_of is drawn for event in fit.rows.events(Filter))


def _weighs_other_groups(fit: Fit, weighting: Weighting) -> bool:
    """Row weights that go by another column, such as a region or a user, favour no class."""
    of_rows = ("sample_weight",) if fit.model.is_network else ("sample_weight", "weight")
    counted = weighting.counted if weighting.parameter in of_rows else None
    return bool(counted and fit.labels and counted.other_column(fit.labels))


class Facts:
    balance_of: Callable[[Labels | None], Balance]
    """Reads data only when a rule asks."""
    name_of: Callable[[Labels], TargetName | None]
    names_read: Container[str]
    """The variables that the code of the file being run has read."""

    def __init__(self) -> None:
        self.rebalances: list[Rebalance] = []
        self.samplers: list[WeightedSampler] = []
        self.splits: list[Split] = []
        self.computed_weights: list[ComputedWeights] = []
        self.weightings: list[Weighting] = []
        self.fits: list[Fit] = []
        self.scores: list[Score] = []
        self.probability_uses: list[ProbabilityUse] = []
        self.corrected_uses: list[ProbabilityUse] = []
        self.calibrations: list[tuple[Site, Prediction]] = []
        self.focal_factors: list[FocalFactor] = []
        self.entropies: list[Entropy] = []
        self.uniform_alphas: list[Alpha] = []
        self.single_argmaxes: list[SingleArgmax] = []
        self.batch_averages: list[BatchAverage] = []
        self.matrices: list[Matrix] = []
        self.read_by_position: list[ReadByPosition] = []
        self.numberings: list[Order] = []
        """Orders in which the code may have numbered its classes."""
        self.sweeps: list[Sweep] = []
        self.given_thresholds: set[object] = set()
        """Unknown values that scores are compared with."""
        self.counted: list[Counted] = []
        self.tallied: list[Labels] = []
        """Columns whose values are counted, as those of a class target are."""
        self.stated_counts: list[tuple[Site, tuple[float, ...]]] = []
        """Whole numbers in the code that are inverted, as class counts are for weights."""
        self.gaps: list[Gap] = []
        """Those that belong to no one training."""
        self.handed_over: set[str] = set()
        """Functions that unseen code may call."""
        self.impossible: list[Condition] = []
        self.complete = True
        """False once a budget ran out, after which nothing is known to be absent."""
        # The rules ask once the run is over, and some of them ask for each finding.
        self.leaks = cache(self._leaks)
        self.part_name = cache(part_name)
        self.rebalanced_evaluations = cache(self._rebalanced_evaluations)

    def add_fit(self, fit: Fit) -> None:
        for weighting in filter(partial(_weighs_other_groups, fit), fit.weightings):
            weighting.escaped = True
            fit.weightings = [one for one in fit.weightings if one is not weighting]
        if fit.model.has_tags:
            fit.rows.origin.is_classes = False
        fit.model.fits.append(fit)
        self.fits.append(fit)

    @cached_property
    def fits_after(self) -> dict[Event, list[Fit]]:
        """The fits on rows that went through each event."""
        return by_event((fit.rows, fit) for fit in self.fits)

    @cached_property
    def fits_with(self) -> dict[Weighting, list[Fit]]:
        return _grouped((weighting, fit) for fit in self.fits for weighting in fit.weightings)

    @cached_property
    def _ways_to(self) -> dict[tuple[object, Place], Condition]:
        """By the way to a training and the place of a remedy, what holds whenever it gets that."""
        ways = _grouped(
            ((training, remedy.site.place), both(fit.site.when, remedy.site.when))
            for fit in self.fits
            for training in (fit.site.address, fit.site.place)
            for remedy in (*fit.rebalances, *fit.weightings)
        )
        return {places: reduce(needed_by_both, conditions) for places, conditions in ways.items()}

    def chosen_together(self, fit: Fit, *remedies: Remedy) -> bool:
        """Whether the flags that bring each remedy to this training, and no others, combine.

        A sampler may be built always and used under a flag. A loss in a loop is met once for each
        loader, and yet needs no flag of the sampler; nor do weights that every caller hands on.
        """
        for training in (fit.site.address, fit.site.place):
            sites = [changed(r.site, when=self._ways_to[training, r.site.place]) for r in remedies]
            # Where its other ways were lost, one remedy seems to need the other's setting too.
            changes = (test for site in sites for test in site.when if test.by_default is False)
            keys = {origin.keys for origin in map(origin_of, changes) if origin}
            if len(keys) > 1 or not self.together(*sites):
                return False
        return True

    def either_way(self, rebalance: Rebalance) -> Site:
        """Its site, without the flags that only choose which data set it evens."""
        site, when = rebalance.site, set(rebalance.site.when)
        twins = [
            set(other.site.when)
            for other in self._rebalances_at[site.place]
            if other.full and not other.ineffective and other.site.calls == site.calls
        ]
        needed = (one for one in site.when if when - {one} | {one.negated()} not in twins)
        return changed(site, when=tuple(needed))

    @cached_property
    def _scores_after(self) -> dict[Event, list[Score]]:
        return by_event((score.rows, score) for score in self.scores)

    @cached_property
    def scores_of(self) -> dict[Model | None, list[Score]]:
        return _grouped((score.model, score) for score in self.scores)

    @cached_property
    def scores_at(self) -> dict[Place, list[Score]]:
        return _grouped((score.site.place, score) for score in self.scores)

    @cached_property
    def _scores_by_kind(self) -> dict[str, list[Score]]:
        return _grouped((score.kind, score) for score in self.scores)

    def together(self, first: Site, second: Site) -> bool:
        """Whether one run of the program does both."""
        joint = {*first.when, *second.when}
        if self._is_in_doubt(first, second) and self._is_in_doubt(second, first):
            return False  # `if ratio > 10` and `if ratio <= 10` may exclude each other
        return (
            compatible(first.when, second.when)
            and combine(self._switches(first), self._switches(second))
            and not any(joint.issuperset(condition) for condition in self.impossible)
        )

    def _switches(self, site: Site) -> Condition:
        """Its condition, without checks of settings such as `if sum(shares) > 1: raise`."""
        return tuple(
            test
            for test in site.when
            if test.by_default is not None
            or not any(condition[-1:] == (test.negated(),) for condition in self.impossible)
        )

    def _is_in_doubt(self, site: Site, other: Site) -> bool:
        """Whether it alone needs a test that was not decided, and that guards against no error."""
        return any(
            isinstance(test.subject, Value)
            and test.by_default is None
            and not test.is_flag
            and test not in other.when
            and not any(_seek_one_file(test, theirs) for theirs in other.when)
            and not any(test.negated() in condition for condition in self.impossible)
            for test in site.when
        )

    def use_elsewhere(self, split: Split) -> Site | None:
        """Where another program trains or scores on parts of this split that were saved."""
        uses: list[Fit | Score] = [
            *self.fits_after[split.training],
            *self.fits_after[split.held_out],
            *self._scores_after[split.held_out],
            *self._scores_after[split.training],  # the validation half of what was set aside
        ]
        return next((use.site for use in uses if use.site.entry != split.site.entry), None)

    def trained_on(self, rows: Rows, fits: list[Fit] | None = None) -> bool:
        return any(
            rows.overlaps(fit.rows) or (fit.labels and rows.overlaps(fit.labels.rows))
            for fit in (self.fits if fits is None else fits)
        )

    def evens_a_target(self, rebalance: Rebalance) -> bool:
        """False where a loader or the code itself evened a column that no classifier learns."""
        labels = rebalance.labels
        if (rebalance.name and rebalance.kind != "batches") or rebalance.kind == "declared":
            return True
        fits = self.fits_after[rebalance] or [
            fit for fit in self.fits if fit.rows.related(rebalance.before)
        ]
        if labels is None:
            return any(fit.labels and _name_sources(fit.labels, rebalance) for fit in fits)
        if not any(fit.labels and isinstance(fit.labels.column.name, str) for fit in fits):
            given = [
                s.labels for s in self.splits if s.labels and s.labels.rows.related(labels.rows)
            ]
            if given and all(map(labels.other_column, given)):
                return False
        return not fits or any(
            fit.model.classifies is not False
            and not (fit.labels and labels.other_column(fit.labels))
            for fit in fits
        )

    def _leaks(self, folds: bool) -> dict[Rebalance, Split]:
        """Each rebalancing whose rows are then split, with the first such split."""
        found: dict[Rebalance, Split] = {}
        for split in self.splits:
            if split.complete and split.folds == folds and self._is_used(split):
                # By hand, features and labels are rebalanced by a call each: one cause.
                rebalanced = (rows.events(Rebalance) for rows in split.inputs)
                for rebalance in next(filter(None, rebalanced), ()):
                    kept_together = split.by_group and rebalance.kind != "under"
                    if compatible(rebalance.site.when, split.site.when) and not kept_together:
                        found.setdefault(rebalance, split)
        return {r: split for r, split in found.items() if self.evens_a_target(r)}

    def _is_used(self, split: Split) -> bool:
        names = [*map(dotted, split.site.assigned()[:2])] if type(split.site) is Site else []
        if "_" in names:  # `_, few = train_test_split(...)` may only take fewer rows to train on
            kept = split.part(held_out=names[0] == "_")
            return bool(self._scores_after[kept]) and not self.fits_after[kept]
        uses = self.fits_after[split.training], self._scores_after[split.held_out]
        # Chunks also serve as batches, shards or the steps of a learning curve.
        return split.evident or (all(uses) if split.folds else any(uses))

    def leak_causes(self, folds: bool) -> list[tuple[Rebalance, Split]]:
        """The leaks to report: of a chain of samplers, the one that does the most harm."""
        leaks = {
            r: s
            for r, s in self.leaks(folds).items()
            # An ensemble that resamples inside `fit` does so after it has set rows aside.
            if r.kind != "batches"
            and not r.augments
            and not any(f.model.name == r.name for f in self.fits_after[r] if r.inside_fit)
        }
        causes: list[tuple[Rebalance, Split]] = []
        covered: set[Rebalance] = set()
        for rebalance in sorted(leaks, key=lambda r: (r.kind != "over", r.kind == "clean")):
            if rebalance not in covered:
                causes.append((rebalance, leaks[rebalance]))
                covered.update(self.chain(rebalance, leaks[rebalance]))
        return causes

    def chain(self, rebalance: Rebalance, split: Split) -> list[Rebalance]:
        """This rebalancing, and those before and after it on the rows' way into the split."""
        return [
            other
            for other, first in self.leaks(split.folds).items()
            if first is split
            and (rebalance in (other, *other.before.history) or other in rebalance.before.history)
        ]

    def _rebalanced_evaluations(self) -> dict[Rebalance, Score | None]:
        """Each rebalancing of held-out rows that are then scored, with the first such score."""
        trained = {rebalance for fit in self.fits for rebalance in fit.rebalances}
        trained.update(r for r in self.rebalances if r.in_training_loop)
        trained.update(self.leaks(folds=False), self.leaks(folds=True))
        found: dict[Rebalance, Score | None] = {}
        for score in sorted(self.scores, key=lambda score: score.kind == LOSS):
            for rebalance in score.rebalances if score.weighted != "otherwise" else ():
                if rebalance not in trained and self._is_held_out(rebalance, score):
                    found.setdefault(rebalance, score)
        for rebalance in self.rebalances:
            if (
                rebalance.handed_on
                and rebalance not in trained
                and self._is_named_held_out(rebalance)
            ):
                found.setdefault(rebalance, None)
        return found

    def _is_named_held_out(self, rebalance: Rebalance) -> bool:
        """Only where rows leave for code that cannot be seen do their names count."""
        parts = rebalance.before.parts
        if parts and not any(part.held_out for part in parts):
            return False
        names = self._names_of(rebalance)
        return bool(_HELD_OUT_NAME.search(names)) and "train" not in names.lower()

    def _names_of(self, rebalance: Rebalance) -> str:
        """What the code calls the loader, or the rows that a library call rebalances."""
        loaders = [s.loader for s in self.samplers if s.rebalance is rebalance and s.loader]
        if not loaders and (rebalance.kind == "batches" or not rebalance.name):
            return ""
        site = loaders[0] if loaders else rebalance.site
        return site.result("") + site.argument(0, "dataset" if loaders else "X", "")

    def _is_held_out(self, rebalance: Rebalance, score: Score) -> bool:
        rows = rebalance.before
        fits = score.trainings()
        if not compatible(rebalance.site.when, score.site.when):
            return False
        if not self.evens_a_target(rebalance):
            return False
        if fits and all(_leaves_out(fit, rebalance) for fit in fits):
            return True
        if self.trained_on(rows, fits or None):
            # Where the code's own split was lost, the loader's name says which part this is.
            is_part = bool(rows.parts) or bool(rows.events(Filter))
            if (
                fits
                and is_part
                and rebalance.kind == "batches"
                and self._is_named_held_out(rebalance)
            ):
                return True
            # A whole table holds the held-out part too.
            return bool(fits) and all(
                len(fit.rows.parts) > len(rows.parts) and not fit.trial for fit in fits
            )
        if rows.parts:
            return any(part.held_out for part in rows.parts)
        if "train" in (names := self._names_of(rebalance)) and not _HELD_OUT_NAME.search(names):
            return False  # a script that only evaluates may score the training loader too
        if score.kind == LOSS and not self._is_named_held_out(rebalance):
            return False  # a training whose gradients were not seen has a loss too
        if fits:
            # Only a training of the same run shows that the model learned from other rows.
            fits = [fit for fit in fits if compatible(fit.site.when, rebalance.site.when)]
            seen = all(f.rebalances or not f.rows.origin.unseen for f in fits)
            return bool(fits) and (seen or self._is_named_held_out(rebalance))
        return not rebalance.escaped and not self.fits and bool(score.model) and score.kind != LOSS

    def target_of(self, score: Score) -> Labels | None:
        """What the scored model was trained on, else what it is compared with."""
        fits = score.trainings()
        return next((fit.labels for fit in fits if fit.labels), score.truth)

    def peers(self, score: Score, *kinds: str) -> Iterator[Score]:
        """The scores of the same model, or of one of its class on the same target.

        A score whose model cannot be told may be any model's. `kinds` narrows them down.
        """
        model, target = score.model, self.target_of(score)
        alike = (fit.model for fit in self.fits if model and fit.model.name == model.name)
        stand_ins = {one.stands_with for one in (model, *alike) if one} - {None}

        def is_peer(other: Score) -> bool:
            if other.model is model or other.model in stand_ins:
                return True
            wraps_unseen = model and model.kind == "estimator" and model.name is None
            if other.model is None or other.model.name is None or wraps_unseen:
                root = other.site.root
                if root and root != score.site.root:
                    return root in self.handed_over  # else nothing runs it
                return other.site.entry == score.site.entry
            theirs = self.target_of(other)
            same_target = not target or not theirs or not target.other_column(theirs)
            return model is not None and other.model.name == model.name and same_target

        among = [self._scores_by_kind[kind] for kind in kinds] or [self.scores]
        return (other for scores in among for other in scores if is_peer(other))

    def favours_common(self, weighting: Weighting) -> bool | None:
        """Whether a more frequent class gets more weight; None if that cannot be told."""
        fits = self.fits_with[weighting]
        target = (fits[-1].labels if fits else None) or weighting.counted
        if weighting.rising is not None:
            counted = weighting.counted
            if counted and target and counted.column.flipped != target.column.flipped:
                return None  # the counts are those of the labels before `1 - y`
            return weighting.rising and not (
                weighting.assumes_rare_positive and self.balance_of(target).majority == "1"
            )
        if weighting.automatic:
            return False
        if not weighting.numbers or weighting.parameter == "alpha":
            return None
        if only_tempers(weighting.numbers) and any(fit.focal for fit in fits):
            return None
        if any(rebalance.full for fit in fits for rebalance in fit.rebalances):
            return None  # no class is frequent any more
        balance, numbers = self.balance_of(target), weighting.numbers
        if balance.state != "skewed" or balance.majority not in numbers:
            return None
        return numbers[balance.majority] > max(
            weight for label, weight in numbers.items() if label != balance.majority
        )

    def undoes(self, weighting: Weighting, rebalance: Rebalance) -> bool:
        """Whether the class that was undersampled is then weighted up again."""
        if rebalance.kind != "under" or rebalance.inside_fit:
            return False
        if weighting.rising is not None:
            counted = weighting.counted
            return weighting.rising and not (counted and counted.rows.events(Rebalance))
        thinned = rebalance.thinned or self.balance_of(rebalance.labels).majority or "0"
        return weighting.raised == thinned

    def is_undone(self, fit: Fit) -> bool:
        return any(self.undoes(w, r) for w in fit.weightings for r in fit.rebalances)

    def wrong_rebalancing_call(
        self, rebalance: Rebalance, faulty: Container[Rebalance], any_entry: bool = False
    ) -> Site | None:
        """`balance(test)`, where `balance(train)` shows that the helper is not at fault.

        What another entry saved does not tell whether it leaked there, so it counts on request.
        """
        site = rebalance.site
        here = (
            r for r in self._rebalances_at[site.place] if any_entry or r.site.entry == site.entry
        )
        return wrong_call(site, [r.site for r in here if r not in faulty])

    @cached_property
    def _rebalances_at(self) -> dict[Place, list[Rebalance]]:
        return _grouped((rebalance.site.place, rebalance) for rebalance in self.rebalances)

    def twins(self, split: Split) -> list[Split]:
        """The splits that this very call makes, one for each branch that leads to it."""
        return self._splits_by_call[split.site.node, split.site.calls]

    @cached_property
    def _splits_by_call(self) -> dict[tuple[object, object], list[Split]]:
        return _grouped(((split.site.node, split.site.calls), split) for split in self.splits)

    def is_last_resort(self, split: Split) -> bool:
        """`if y.value_counts().min() < 2:`, whose other way stratifies. No setting chooses it."""
        site = split.site
        of_the_data = [
            test for test in site.when if not (test.is_flag or isinstance(test.key, str))
        ]
        for twin in self.twins(split) if of_the_data else ():
            if twin.unstratified:
                # It is made either way, so that test does not choose it.
                of_the_data = [test for test in of_the_data if test.negated() not in twin.site.when]
        return bool(of_the_data) and any(
            other.library
            and other.labels
            and not (other.unstratified or other.by_group)
            and other.site.calls == site.calls
            and any(test.negated() in other.site.when for test in of_the_data)
            and any(rows.related(other.labels.rows) for rows in split.inputs)
            for other in self.splits
        )

    def first_score_after(self, split: Split) -> Score | None:
        scores = self._scores_after[split.held_out]
        return min(
            scores, key=lambda score: (score.kind == LOSS, score.kind == ROC_AUC), default=None
        )


def _seek_one_file(first: Assumption, second: Assumption) -> bool:
    """Two tests of whether the same file exists, with the same answer."""
    one, other = (
        t.subject.sought if isinstance(t.subject, Unknown) else None for t in (first, second)
    )
    return one is not None and one == other and first.holds == second.holds
