"""Gather a run's facts into trainings: each with the way to its model, and its scores."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from typing import Literal
from zlib import crc32

from imblint.analysis import doubts, stages
from imblint.analysis.result import Doubt, Stage, Training
from imblint.facts.balance import Balance
from imblint.facts.events import LOSS, Fit, Model, Prediction, Score
from imblint.facts.questions import Facts
from imblint.facts.rows import Event, Labels, Part, Rebalance, Rows, Split
from imblint.flow.conditions import Known
from imblint.flow.site import Site

Branch = tuple[Stage, ...]


def learns_classes(fit: Fit) -> bool:
    """A multi-label target is no column of classes, but its loss shows a classifier."""
    if fit.model.classifies is not None:
        return fit.model.classifies
    return fit.labels is None or fit.labels.may_be_classes


class Trainings:
    def __init__(
        self,
        facts: Facts,
        entry: object,
        called: Container[str | None],
        balance_of: Callable[[Labels | None], Balance | None],
    ) -> None:
        self._entry, self._called = entry, called
        self._balance_of = balance_of
        # A pipeline or a search repeats the fit of the model inside it, with the same site.
        self._fits: dict[Site, Fit] = {}
        for fit in facts.fits:
            self._fits.setdefault(fit.site, fit)
        self._models = {fit.model for fit in self._fits.values()}
        self._stage = cache(stages.score)
        self._learned = {(fit.rows.origin, fit.rows.course) for fit in facts.fits}
        self._stood_for: dict[Model | None, list[Fit]] = defaultdict(list)
        for fit in facts.fits:
            self._stood_for[fit.model.stands_with].append(fit)
        self._searches: dict[object, list[Split]] = defaultdict(list)
        self._dividing: dict[Part, list[Split]] = defaultdict(list)
        """`X_val, X_test = train_test_split(X_rest)`, by the part that it divides."""
        for split in facts.splits:
            if split.kind == "search":
                self._searches[split.site.address].append(split)
            elif not split.folds and split.inputs and (parts := split.inputs[0].parts):
                self._dividing[parts[-1]].append(split)
        self._scores: dict[Site | Model | None, list[Score]] = defaultdict(list)
        self._uses: dict[Site | Model | None, list[Branch]] = defaultdict(list)
        for score in filter(self._is_here, facts.scores):
            for owner in self._owners(score.prediction, score.site):
                self._scores[owner].append(score)
        for use in facts.probability_uses:
            if not use.is_metric and not use.is_print and use.site.root not in called:
                for owner in self._owners(use.prediction, use.site):
                    self._uses[owner].append((stages.use(use),))

    def __iter__(self) -> Iterator[Training]:
        fits = [fit for fit in self._fits.values() if fit.site.root not in self._called]
        whole = {fit.site.place for fit in fits if not fit.trial or self._scores[fit.site]}
        for fit in filter(learns_classes, fits):
            is_member = fit.trial and fit.site.place in whole and not self._scores[fit.site]
            if not is_member:
                yield self._trained(fit)
        for owner in dict.fromkeys([*self._scores, *self._uses]):
            if isinstance(owner, Model) and owner.classifies is not False:
                yield from self._untrained(owner)

    def _is_here(self, score: Score) -> bool:
        return score.site.entry == self._entry and score.site.root not in self._called

    def _owners(self, prediction: Prediction | None, site: Site) -> list[Site | Model | None]:
        """The fits behind a prediction, by their sites; without any, its model."""
        if prediction is None:
            return [None]
        model = prediction.model
        fits = prediction.trainings() or model.fits
        # Where the predictions of several models were gathered, one stands for them all.
        fits = fits + self._stood_for[model]
        allows = Known(site.when).allows
        return [at for at in dict.fromkeys(fit.site for fit in fits) if allows(at.when)] or [model]

    def _trained(self, fit: Fit) -> Training:
        scores = self._scores[fit.site]
        ends = [*stages.weights(fit), stages.model(fit)]
        origin = fit.rows.origin
        start = stages.source(origin, None, fit.site)
        # Names are left out of the key: an entry that loads the model may not have them.
        places = [stage.spot[:3] for stage in (start, *stages.history(fit.rows.history), *ends)]
        key = (
            places,
            origin.file and origin.file.path,
            fit.model.name,
            fit.model.site and fit.model.site.place,
        )
        branches = [*self._branches(fit, scores), *self._uses[fit.site]]
        if fit.site.entry != self._entry:
            return _training(key, "loads", [], branches, (), fit.site)
        start = stages.source(origin, self._balance_of(fit.labels), fit.site)
        trunk = [start, *stages.history(self._events(fit)), *ends]
        return _training(key, "trains", trunk, branches, doubts.of_training(fit), fit.site)

    def _events(self, fit: Fit) -> list[Event]:
        """The rows' history, with the splits that only the held-out rows go through."""
        events: list[Event] = []
        for event in fit.rows.history:
            events.append(event)
            if isinstance(event, Part):
                events += (split.training for split in self._dividing[event.other])
        # A search makes its folds before a pipeline's sampler runs.
        inside = [event for event in events if isinstance(event, Rebalance) and event.inside_fit]
        at = events.index(inside[0]) if inside else len(events)
        searches = self._searches.get(fit.site.address, [])
        events[at:at] = [s.training for s in searches if s.site.order > fit.site.order][:1]
        return events

    def _branches(self, fit: Fit, scores: list[Score]) -> Iterator[Branch]:
        has_metric = any(s.kind != LOSS and not self._is_learned(s.rows) for s in scores)
        for score in scores:
            own = [event for event in score.rebalances if event not in fit.rows.history]
            # A loss is worth a line only where it is all that is known of rows that are set aside.
            if score.kind == LOSS and (self._is_learned(score.rows) or (has_metric and not own)):
                continue
            yield *stages.history(own[-1:]), self._stage(score, fit.rows)
        for score in self._scores[None] if len(self._models) == 1 else ():
            if score.rows and score.rows.related(fit.rows):
                stage = self._stage(score, fit.rows)
                yield (stage._replace(detail=f"{stage.detail}, of untraced predictions"),)

    def _is_learned(self, rows: Rows | None) -> bool:
        return rows is None or (rows.origin, rows.course) in self._learned

    def _untrained(self, model: Model) -> Iterator[Training]:
        scores = [score for score in self._scores[model] if score.kind != LOSS]
        branches = [(*stages.history(s.rebalances[-1:]), stages.score(s, None)) for s in scores]
        site = model.lead.site if model.lead else model.site
        is_loaded = model.loaded_from is not None
        if site and (is_loaded or not site.root) and (branches := branches + self._uses[model]):
            stage = stages.untrained(model, site)
            used_at = scores[0].site if scores else site
            yield _training(stage, "scores", [stage], branches, doubts.of_untrained(model), used_at)


def _training(
    key: object,
    role: Literal["trains", "loads", "scores"],
    trunk: list[Stage],
    branches: list[Branch],
    found: Iterable[Doubt],
    site: Site,
) -> Training:
    branches = list(dict.fromkeys(branches))
    paths = {stage.spot.path for stages in (trunk, *branches) for stage in stages}
    return Training(
        f"{crc32(ascii(key).encode()):x}",
        role,
        tuple(sorted(paths)),
        json.dumps([trunk, branches]),
        tuple(dict.fromkeys(found)),
        (site.root,) if site.root else (),
    )
