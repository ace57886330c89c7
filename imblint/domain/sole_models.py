"""The model that an app shows, where its path leads to no one save.

`load_model(newest_file("runs"))` can only be one of the Keras models that the project saves. If
those that fit best (`facts/sorts.py`) had a remedy, the loaded one had too. Only the uses of its
probabilities learn of this.
"""

from __future__ import annotations

from collections import Counter

from imblint.core.record import changed
from imblint.domain.escapes import reachable
from imblint.domain.exchange import Saved
from imblint.domain.run import Run
from imblint.domain.values import Estimator, Network
from imblint.facts.events import Model
from imblint.facts.sorts import UNSAVED, is_shown_remedied, likeness, sort_tail, words
from imblint.facts.summary import Tail
from imblint.flow.conditions import Condition, by_default
from imblint.flow.site import Site
from imblint.flow.values import Value, contents
from imblint.libraries import named


def note_saved(run: Run, tail: Tail, value: Value, site: Site) -> None:
    """Each model in `value` is saved under its sort, but not the layers of a trained one."""
    things = [thing for thing in reachable([value]) if isinstance(thing, Estimator | Network)]
    outermost = [getattr(item, "meaning", None) or item for item in contents(value)]
    classes = {thing.model for thing in things if thing.model.is_network and thing.model.name}
    trained = [
        thing
        for thing in things
        if thing.model.fits
        and (thing in outermost or thing.model.fits[-1].model not in classes - {thing.model})
    ]
    for thing in trained or [thing for thing in things if thing in outermost]:
        model = thing.model
        is_passed_on = not trained and model.loaded_from is not None
        key = sort_tail(model, tail, (part.model for part in things))
        if key and model.kind != "detector" and not is_passed_on:
            run.exchange.by_sort[key, model] = Saved(key, site, thing, run.facts.counted)


def _note_unsaved(run: Run) -> None:
    """A framework may have saved a network out of sight. Its class still tells it."""
    saved = {model for _, model in run.exchange.by_sort}
    for fit in run.facts.fits:
        model = fit.model
        if model.is_network and model.name and model not in saved and not model.reloaded:
            saved.add(model)
            if is_remedied(model):
                note_saved(run, UNSAVED, Network(model), fit.site)


def identify(run: Run) -> None:
    """Give each use of an unknown model's probabilities the training that it must have had."""
    _note_unsaved(run)
    # A function that was checked on its own, and then called after all, counts as it was called.
    uses, called = run.facts.probability_uses, {definition.key for definition in run.flow.called}
    uses.sort(key=lambda use: use.site.root in called)
    wanted = {
        model: tail
        for model in dict.fromkeys(use.prediction.model for use in uses)
        if not is_followed(model)
        and (file := model.loaded_from) is not None
        and not _is_named_as_another(file)
        and (tail := sort_tail(model, file))
    }
    files = Counter(tail[-1] for tail in set(wanted.values()) if words(tail[-2]))
    trained = {
        t: _trained(run, t, files[t[-1]] <= 1 or not words(t[-2]))
        for t in dict.fromkeys(wanted.values())
    }
    for i, use in enumerate(uses):
        if model := trained.get(wanted.get(use.prediction.model, ())):
            known = changed(use.prediction, model=model, fits=model.fits[-1:])
            uses[i] = changed(use, prediction=known)


def _is_named_as_another(file: Tail) -> bool:
    """`resnet_imagenet.pth` or `churn_calibrated.pkl` is not the model as it was trained here."""
    return any(named("model_zoos", "file", word) for name in file[-1:] for word in words(name))


def _trained(run: Run, wanted: Tail, is_alone: bool) -> Model | None:
    """Unless it `is_alone`, it is one of several files, which may hold other people's models."""
    saved = _saved_here(run, wanted)
    if saved is None:
        saved = run.exchange.received(run.flow, wanted)
    for one in reversed(saved):
        found, model = likeness(one.tail, wanted), model_of(one.value)
        if found and (found.is_clear or is_alone) and is_remedied(model):
            model.reloaded = True
            return model
    return None


def _saved_here(run: Run, wanted: Tail) -> list[Saved] | None:
    """None if this run trains no model that fits."""
    own = [
        (found, saved)
        for (_, model), saved in run.exchange.by_sort.items()
        if is_followed(model) and (found := likeness(saved.tail, wanted))
    ]
    if not own:
        return None
    best = max(found for found, _ in own)
    likeliest = [saved for found, saved in own if found == best]
    remedied = [(saved.site.node, is_remedied(model_of(saved.value))) for saved in likeliest]
    return likeliest if is_shown_remedied(best, remedied) else []


def model_of(thing: object) -> Model:
    return thing.model if isinstance(thing, Estimator | Network) else Model(None, None, [])


def _remedies(model: Model) -> list[Condition]:
    """When its latest training has each remedy."""
    return [
        fit.site.when + site.when
        for fit in model.fits
        if fit.site.node is model.fits[-1].site.node  # one call, a fit for each loss
        for site in (fit.focal, *(remedy.site for remedy in (*fit.rebalances, *fit.weightings)))
        if site and not fit.corrected
    ]


def is_remedied(model: Model) -> bool:
    return bool(_remedies(model))


def is_shifted(model: Model) -> bool:
    """Whether it was trained with a remedy, with each setting as it stands."""
    return any(by_default(when) is not False for when in _remedies(model))


def is_followed(model: Model) -> bool:
    """Whether it is known if it had a remedy."""
    if not model.fits:
        return False
    fit = model.fits[-1]
    return bool(model.site and not fit.gaps and not fit.site.root) or is_remedied(model)
