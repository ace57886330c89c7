"""Models and tables that one place saves and another loads, joined by their paths."""

from __future__ import annotations

import posixpath
from itertools import takewhile

from imblint.core.record import changed
from imblint.domain.call import Call
from imblint.domain.copied_folders import note_example
from imblint.domain.escapes import reachable
from imblint.domain.exchange import Saved
from imblint.domain.sole_models import is_followed, note_saved
from imblint.domain.values import Data, Estimator, Hits, Measure, Network
from imblint.facts.events import ACCURACY
from imblint.facts.gaps import Lead
from imblint.facts.rows import Filter, Part
from imblint.facts.summary import Tail, agreement
from imblint.flow.text import pattern_of
from imblint.flow.values import (
    NONE,
    Const,
    Instance,
    Value,
    contents,
)


def tail_of(path: Value | None) -> Tail:
    """The names that end a path, with `*` for what is not known of the file's own name."""
    if isinstance(path, Const) and not isinstance(path.value, str):
        return ()
    written = pattern_of(path).replace("\\", "/")
    *folders, name = posixpath.normpath(written).split("/")
    if not name.partition(".")[0].strip("*_-"):
        return ()
    known = takewhile(lambda folder: "*" not in folder and folder != "..", reversed(folders))
    return (*filter(None, reversed(list(known))), name)


def save(call: Call, path: Value | None, value: Value | None) -> Value:
    run = call.run
    if value is None:
        return NONE
    run.escape(value, models=False)
    if isinstance(value, Data):
        note_example(run, path, value, call.site())
    if tail := tail_of(path):
        history = value.rows.history if isinstance(value, Data) else ()
        if history and isinstance(history[-1], Filter | Part):
            history[-1].saved_as = tail[-1]
        kept = changed(value) if isinstance(value, Data) else value
        run.exchange.saved.append(Saved(tail, call.site(), kept, run.facts.counted))
    else:
        run.exchange.nameless.append(value)
    if any(isinstance(thing, Network | Estimator) for thing in reachable([value])):
        _note_checkpoint(call)
        _adopt_fitted_steps(value)
        _adopt_trained_head(value)
        note_saved(run, tail, value, call.site())
    return NONE


def _adopt_fitted_steps(value: Value) -> None:
    """A pipeline that is put together only to be saved has the training of its last step."""
    for thing in reachable([value]):
        if isinstance(thing, Estimator) and thing.kind == "pipeline" and not thing.model.fits:
            steps = [step for step in reachable(thing.members[-1:]) if isinstance(step, Estimator)]
            thing.model.fits += [fit for step in steps for fit in step.model.fits if not fit.trial]


def _adopt_trained_head(value: Value) -> None:
    """If `forward` computes the loss or is bypassed, only the last part knows the training."""
    for item in contents(value):
        whole = item.meaning if isinstance(item, Instance) else None
        if isinstance(whole, Network) and not whole.model.fits:
            parts = (one.model for one in reachable([item]) if isinstance(one, Network))
            trained = [*dict.fromkeys(model.fits[-1].model for model in parts if model.fits)]
            if len(trained) == 1:
                whole.model.fits += trained[0].fits
                whole.model.stands_with = trained[0]


def _note_checkpoint(call: Call) -> None:
    """A model that is saved only if its accuracy passes a test is selected on accuracy."""
    for assumption in call.run.flow.when:
        role = assumption.subject.role if isinstance(assumption.subject, Data) else None
        if isinstance(role, Hits | Measure) and role.score and role.score.kind == ACCURACY:
            call.run.facts.scores.append(changed(role.score, selects=True))


def saved_at(call: Call, path: Value | None) -> Value | None:
    """What this run saved there, or else what the project has linked from another entry."""
    tail = tail_of(path)
    found = [_read_back(saved, tail) for saved in _latest(call, tail)]
    return call.run.flow.any_of(found) if found else None


def copy(call: Call, source: Value | None, target: Value | None) -> None:
    """What was saved at one path is now at another too."""
    if tail := tail_of(target):
        call.run.exchange.saved += [changed(s, tail=tail) for s in _latest(call, tail_of(source))]


def _latest(call: Call, tail: Tail) -> list[Saved]:
    flow, exchange = call.run.flow, call.run.exchange
    if not tail:
        return []
    own = [(agreement(saved.tail, tail), saved) for saved in exchange.saved]
    best = max((shared for shared, _ in own), default=0)
    matches = [saved for shared, saved in own if shared == best > 0]
    if not any(any(reachable([saved.value])) for saved in matches):
        matches = exchange.received(flow, tail) or matches
    return list({(saved.tail, saved.site.when): saved for saved in matches}.values())


def _read_back(saved: Saved, tail: Tail) -> Value:
    if not isinstance(saved.value, Data):
        for thing in reachable([saved.value]):
            if isinstance(thing, Estimator | Network):
                thing.model.reloaded = True
                if thing.model.fits and not is_followed(thing.model):  # Another writer may tell.
                    thing.model.lead = Lead(saved.site, tail[-1], None, tail)
        return saved.value
    # A name with an unknown part stands for many files, each with some of the rows.
    rows = saved.value.rows
    return changed(saved.value, rows=rows if saved.tail[-1] == tail[-1] else rows.then(Filter()))
