"""Boil a finished run down to its summary, and say what its findings assume of other entries."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from imblint.core.record import changed
from imblint.domain.escapes import reachable
from imblint.domain.exchange import Saved
from imblint.domain.run import Run
from imblint.domain.sole_models import is_followed, is_remedied, model_of
from imblint.domain.values import Amount, Data, Estimator, Network, SomeModel
from imblint.facts.events import ACCURACY, LOSS, ROC_AUC, SEES_RARE, Model, Score
from imblint.facts.mistake import Mistake
from imblint.facts.remedy_use import in_use
from imblint.facts.rows import Rebalance
from imblint.facts.sorts import is_sort
from imblint.facts.summary import AFTER_LOADING, ANY_FINAL_PART, FINAL_PART, Save, Summary
from imblint.flow.site import Site


class Summariser:
    def __init__(self, run: Run, *, is_test: bool) -> None:
        self._run = run
        self._is_test = is_test
        exchange = run.exchange
        self.called = {definition.key for definition in run.flow.called}
        by_path = {
            (saved.tail, saved.site.when): saved
            for saved in exchange.saved
            if saved.site.root not in self.called
        }
        models = () if is_test else exchange.by_sort.values()  # No app loads what a test saves.
        by_sort = (saved for saved in models if saved.site.root not in self.called)
        self._latest = [*by_path.values(), *by_sort]

    def adds_to(self, usual: Summary) -> bool:
        """Whether it saves under a name that the run with the default config does not."""
        return not {saved.tail for saved in self._latest} <= {save.tail for save in usual.saves}

    def summary(self) -> Summary:
        flow, (node_of, graph) = self._run.flow, self._frozen
        elsewhere = (key for key in self.called if not key.startswith(f"{flow.entry}:"))
        given = () if self._is_test else (*self._scores_given(), *self._used_in_training())
        return Summary(
            tuple(dict.fromkeys(_described(saved, node_of.get(saved)) for saved in self._latest)),
            tuple(sorted(self._run.exchange.loads)),
            graph,
            tuple(sorted({*elsewhere, *given})),
        )

    @cached_property
    def _frozen(self) -> tuple[dict[Saved, str], str]:
        flow, exchange = self._run.flow, self._run.exchange
        of_note = list(filter(_is_of_note, self._latest))
        nodes, graph = exchange.freezer(flow).freeze(of_note) if of_note else ([], "")
        return dict(zip(of_note, nodes, strict=True)), graph

    @cached_property
    def _shared(self) -> dict[Model, str]:
        (_, graph), exchange = self._frozen, self._run.exchange
        return exchange.freezer(self._run.flow).ids_of(Model) if graph or exchange.frozen else {}

    def assumed_by(self, mistake: Mistake) -> tuple[str, ...]:
        """A model that is judged by accuracy here may get its report in the file that loads it."""
        if mistake.unless_used:
            return (_used_remedy(mistake.unless_used),)
        if mistake.unless_trained:
            return (_trained_with(mistake.site.entry),)
        score = mistake.subject
        if not mistake.unless_scored or not isinstance(score, Score):
            return ()
        if ANY_FINAL_PART in mistake.unless_scored:
            return (ANY_FINAL_PART,)
        own = self._trained_alike(score.model) if score.model else []
        shared = self._shared.items()
        names = [name for model, name in shared if any(_stands_for(model, one) for one in own)]
        if names or any(map(self._is_saved_nameless, own)):
            names += dict.fromkeys(map(_loaded_like, own))
            if own[0].is_network:  # A network that is loaded whole does not show its class.
                names.append(_loaded_like(changed(own[0], name=None)))
        names += _built_like(score.model)
        return tuple(
            f"{name} {kind}"
            for name in (*names, *self._written_predictions(score))
            for kind in mistake.unless_scored
        )

    def _trained_alike(self, model: Model) -> list[Model]:
        """It and the others that a flag may put in its place. A reader gets only one of them."""
        ways = {fit.site.address for fit in model.fits}
        alike = (fit.model for fit in self._run.facts.fits if fit.site.address in ways)
        return list(dict.fromkeys([model, *alike]))

    def _is_saved_nameless(self, model: Model) -> bool:
        things = reachable(self._run.exchange.nameless)
        return any(t.model is model for t in things if isinstance(t, Estimator | Network))

    def _written_predictions(self, score: Score) -> list[str]:
        """`table.to_csv(path)` with a column of predictions, which another script may score."""
        exchange, target = self._run.exchange, self._run.facts.target_of(score)
        written = reachable([*exchange.nameless, *(saved.value for saved in exchange.saved)])
        if target and any(isinstance(thing, Data) and thing.prediction for thing in written):
            return [_predictions_of(target.column.name)]
        return []

    def _used_in_training(self) -> Iterator[str]:
        """A baseline may leave aside the weights that a shared module makes for every script."""
        facts = self._run.facts
        if any(fit.site.root is None for fit in facts.fits):
            sites = (remedy.site for remedy in in_use(facts))
            yield from (_used_remedy(site) for site in sites if site.root is None)
            yield from map(_trained_with, self._run.flow.modules)

    def _scores_given(self) -> Iterator[str]:
        facts = self._run.facts
        scored = {(score.model, score.kind) for score in facts.scores}
        on_known_rows = {score.model for score in facts.scores if _is_on_known_rows(score)}
        for score in facts.scores:
            truth, is_traced = score.truth, score.model and score.model.site
            if truth and truth.column.name and truth.rows.origin.file and not is_traced:
                yield f"{_predictions_of(truth.column.name)} {score.kind}"
            if score.site.root is None:
                yield from (f"{name} {score.kind}" for name in _built_like(score.model))
        for model, kind in scored:
            if model and not model.fits and model.loaded_from is not None:
                yield f"{_loaded_like(model)} {kind}"
            if model and self._may_be_any_network(model):
                yield f"{_loaded_like(changed(model, name=None))} {kind}"
        on_final_part = self._on_final_part()
        if on_final_part:
            yield ANY_FINAL_PART
        # The parameter of a helper, such as `def test(model, loader)`, was loaded by no one.
        in_programs = {score.model for score in facts.scores if score.site.root is None}
        for model in on_final_part:
            if not model.fits and (model in in_programs or model.loaded_from is not None):
                yield f"{_loaded_like(model)} {FINAL_PART}"
        for model, name in self._shared.items():
            kinds: set[str] = {kind for other, kind in scored if _stands_for(model, other)}
            if model.reloaded and model in on_known_rows:
                kinds.add(AFTER_LOADING)
            if model in on_final_part:
                kinds.add(FINAL_PART)
            if model.may_be_scored_unseen or not facts.complete:
                kinds |= {ACCURACY, ROC_AUC, SEES_RARE}
            yield from (f"{name} {kind}" for kind in kinds)

    def _may_be_any_network(self, model: Model) -> bool:
        """Weights in the script's own copy of a class, or one of many that a path stands for."""
        run = self._run
        if not model.is_network:
            return False
        if model.reloaded:
            return not model.name and any("*" in tail[-1] for tail in run.exchange.loads)
        is_loaded = not model.fits and model.loaded_from is not None
        classes = (one.cls.definition for one in run.switches if model_of(one.meaning) is model)
        return is_loaded and any(c.line.block.path == run.flow.entry for c in classes)

    def _on_final_part(self) -> set[Model]:
        """The models that were trained elsewhere, and may get their final score here."""
        run, scores = self._run, self._run.facts.scores
        takes_uploads = run.hosts.app is not None or run.uses("streamlit")
        searched = [sweep.truth.rows for sweep in run.facts.sweeps if sweep.picked and sweep.truth]
        found: set[Model] = set()
        for score in scores:
            model, truth = score.model, score.truth
            if not model or model in found or not truth or score.kind == LOSS:
                continue
            is_made_here = model.fits or (model.site and model.site.root and not model.lead)
            if is_made_here and not model.reloaded:
                continue
            if (name := run.facts.part_name(score)) == "val":
                continue
            is_program = score.site.root is None and not takes_uploads
            is_final = (is_program or _is_on_known_rows(score)) and not any(
                map(truth.rows.overlaps, searched)
            )
            if is_final or (name == "test" and not searched):
                found.add(model)
        return found


def _loaded_like(model: Model) -> str:
    """A model from a path that no save was linked to may be any saved one that would fit."""
    return f"a loaded {model.name} network" if model.is_network else "a loaded estimator"


def _built_like(model: Model | None) -> list[str]:
    """The function that builds a network stands for its class; a shared loop, for its target."""
    if not (model and model.is_network and model.site):
        return []
    if model.name:
        return [f"a {model.name} trained at {tuple(fit.site.place)!r}" for fit in model.fits[-1:]]
    return [f"a network built at {tuple(model.site.place)!r}"]


def _used_remedy(site: Site) -> str:
    return f"a used remedy at {tuple(site.place)!r}"


def _trained_with(module: Path) -> str:
    return f"a training that imports {module}"


def _predictions_of(column: object) -> str:
    return f"written predictions of {column}"


def _is_on_known_rows(score: Score) -> bool:
    """False for whatever a user uploads."""
    rows = score.truth.rows if score.truth and score.kind != LOSS else None
    return rows is not None and bool(rows.parts or (rows.origin.file and rows.origin.file.path))


def _stands_for(model: Model, other: Model | None) -> bool:
    """The same model, one of its class, or one whose predictions were gathered with its own."""
    return other is not None and (
        other in (model, model.stands_with)
        or other.stands_with is model
        or (model.name is not None and model.name == other.name)
    )


def _is_of_note(saved: Saved) -> bool:
    """Whether a reader would know more with it than with a file of unknown origin."""
    if is_sort(saved.tail):
        return is_followed(model_of(saved.value))
    return isinstance(saved.value, SomeModel) or any(
        thing.rows.course or thing.role or thing.rows.origin.counts or thing.rows.origin.file
        if isinstance(thing, Data)
        else (thing.divides_by_a_count if isinstance(thing, Amount) else thing.model.fits)
        for thing in reachable([saved.value])
        if isinstance(thing, Data | Amount | Estimator | Network)
    )


def _described(saved: Saved, node: str | None) -> Save:
    things = list(reachable([saved.value]))
    models = [thing.model for thing in things if isinstance(thing, Estimator | Network)]
    fits = (fit for model in models for fit in model.fits[-1:])
    remedies = [bool(fit.rebalances or fit.weightings or fit.focal) for fit in fits]
    if not models:
        remedies = [bool(t.rows.events(Rebalance)) for t in things if isinstance(t, Data)]
    if is_sort(saved.tail):
        remedies = list(map(is_remedied, models[-1:]))
    site = saved.site
    return Save(
        saved.tail,
        node,
        is_model=bool(models),
        is_remedied=bool(remedies) and all(remedies),
        call=repr(tuple(site.place)),
        assumes=(site.root,) if site.root else (),
        is_calibrated=any(isinstance(t, Estimator) and t.kind == "calibrator" for t in things),
    )
