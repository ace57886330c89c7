"""The model that an app shows, where its path cannot be compared with that of any save.

`load_model(newest_file("runs"))` can only be one of the Keras models that the project saves. So
each model is also saved under its sort, and if all of that sort were trained with a remedy, the
loaded one was too. Only the uses of its probabilities learn of this.
"""

from __future__ import annotations

import re
from collections import defaultdict

from imblint.core.record import changed
from imblint.domain.escapes import reachable
from imblint.domain.exchange import Saved
from imblint.domain.run import Run
from imblint.domain.values import Estimator, Network
from imblint.facts.events import Model
from imblint.facts.summary import Tail, agreement
from imblint.flow.conditions import by_default
from imblint.flow.site import Site
from imblint.flow.values import Value

_SAY_NOTHING = frozenset({
    "model", "models", "best", "final", "last", "latest", "trained", "saved", "my", "weights",
    "checkpoint", "ckpt", "classifier", "clf", "pipeline", "net", "epoch", "v",
})  # fmt: skip
"""Words that do not tell one model's file from another's."""


def _sort_of(model: Model) -> str | None:
    """A file name that no real file has. Weights fit only a network of their own class."""
    if not model.is_network:
        return None if model.classifies is False else "=.estimator"
    if model.library == "keras":
        return "=.keras"
    return model.name and f"=.{model.name}"


def note_saved(run: Run, tail: Tail, value: Value, site: Site) -> None:
    """Each model in `value` is saved under its sort, behind the name of its real file."""
    for thing in reachable([value]):
        if isinstance(thing, Estimator | Network) and (sort := _sort_of(thing.model)):
            name = tail[-1] if tail else "*"
            saved = Saved((name, sort), site, thing, run.facts.counted)
            run.exchange.by_sort[name, thing.model] = saved


def identify(run: Run) -> None:
    """Give each use of an unknown model's probabilities the training that it must have had."""
    uses = run.facts.probability_uses
    shown: dict[str | None, dict[Model, None]] = defaultdict(dict)
    for use in uses:
        shown[_sort_of(use.prediction.model)][use.prediction.model] = None
    for sort, models in shown.items():
        files = {model.lead.loaded if model.lead and not model.fits else None for model in models}
        loaded = files.pop()
        # Of several files, some may be other people's models.
        trained = (
            _only_kind(run, sort, loaded) if sort and loaded is not None and not files else None
        )
        for i, use in enumerate(uses):
            if trained and use.prediction.model in models:
                known = changed(use.prediction, model=trained, fits=trained.fits[-1:])
                uses[i] = changed(use, prediction=known)


def _only_kind(run: Run, sort: str, loaded: Tail) -> Model | None:
    """One of the saved models of this sort, if all had a remedy and it may be the loaded one."""
    exchange = run.exchange
    exchange.loads.add((sort,))
    graph, saves = exchange.links.get((sort,), ("", ()))
    own = (saved.value for saved in exchange.by_sort.values() if saved.tail[-1] == sort)
    if not all(save.is_remedied for save in saves) or not all(map(is_shifted, own)):
        return None
    if not any(_may_be_renamed(save.tail[0], loaded) for save in saves):
        return None
    things = [exchange.freezer(run.flow).thaw(graph, s.node).value for s in saves if s.node]
    if not things or not all(map(is_shifted, things)):
        return None
    model: Model = things[-1].model
    model.reloaded = True
    return model


def is_shifted(thing: Value) -> bool:
    """Whether it is a model that was trained with a remedy, with each setting as it stands."""
    fits = thing.model.fits if isinstance(thing, Estimator | Network) else []
    latest = next((fit.site.node for fit in reversed(fits)), None)  # one call, a fit for each loss
    return any(
        by_default(fit.site.when + site.when) is not False
        for fit in fits
        if fit.site.node is latest and not fit.corrected
        for site in (fit.focal, *(remedy.site for remedy in (*fit.rebalances, *fit.weightings)))
        if site
    )


def _may_be_renamed(saved: str, loaded: Tail) -> bool:
    """`best_model.h5` may be a copy of `lungs.h5`, but `faces.h5` is another model."""
    if not loaded or agreement((saved,), loaded[-1:]):
        return True
    return _words(loaded[-1]) <= _words(saved)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", (name.rpartition(".")[0] or name).lower())) - _SAY_NOTHING
