"""What could not be traced of a training, as far as one run can tell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from imblint.analysis.result import Doubt, SavedRows
from imblint.analysis.spots import function_name, spot
from imblint.core.picture import StepKind
from imblint.domain.escapes import reachable
from imblint.domain.exchange import Exchange
from imblint.domain.values import Data
from imblint.facts.events import Fit, Model
from imblint.facts.gaps import Gap, Lead
from imblint.facts.rows import Augment, Filter, Origin, Part, Rebalance
from imblint.flow.site import Site

_PREPARES = re.compile("(?i)split|sampl|balanc|loader|train|prep")
_RAW = re.compile(r"^https?://|(^|[/\\_])(raw|input|external)[/\\]")
_DECLARE = "if a helper splits or resamples them, name it under `functions` in `[tool.imblint]`"
_SPELL_PATH = "spell the file's name in the code, the same where it is saved and loaded"


def recorded(gap: Gap, step: StepKind = "model") -> Doubt:
    return Doubt(gap.kind, spot(gap.site), gap.cause, gap.advice, step)


def of_training(fit: Fit) -> Iterator[Doubt]:
    doubts = [*_of_rows(fit.rows.origin, fit.site), *_of_model(fit)]
    if fit.site.root and any(doubt.kind in ("rows", "model") for doubt in doubts):
        yield _uncalled(fit.site)  # It explains whatever else is missing.
        return
    yield from doubts
    yield from (recorded(event.gap, "data") for event in fit.rows.events(Filter) if event.gap)
    yield from map(recorded, fit.gaps)
    for weighting in fit.weightings:
        if not weighting.certain and not weighting.ignored_because:
            cause = f"the value of `{weighting.parameter}` could not be resolved"
            advice = "compute the weights in the code, or give the setting a default there"
            where = spot(weighting.site)._replace(word=weighting.parameter)
            yield Doubt("weights", where, cause, advice, "remedy")


def _uncalled(site: Site) -> Doubt:
    name = function_name(site.root or "")
    cause = f"no call of `{name}` was found, so what it is given is not known"
    advice = "call it by name from a script, or list the file under `exclude` if it is not used"
    return Doubt("rows", spot(site), cause, advice, "data")


def _of_rows(origin: Origin, used_at: Site) -> Iterator[Doubt]:
    lead = origin.lead
    if lead and lead.loaded is not None:
        if not _RAW.search(lead.name):
            yield _load(lead, "data")
    elif lead and lead.gap:
        # A library that is given no rows and only reads some, as from a database, hides nothing.
        if lead.gap.kind != "library" or origin.unseen or _PREPARES.search(lead.name):
            yield recorded(lead.gap, "data")
    elif not (lead or origin.site or origin.counts):
        cause = "the rows that this trains on could not be traced to their source"
        yield Doubt("rows", spot(used_at), cause, _DECLARE, "data")


def _of_model(fit: Fit) -> Iterator[Doubt]:
    """A network's remedies lie in its loss and its loader, an estimator's in its parameters."""
    model = fit.model
    if model.site or model.name or model.is_network:
        return
    if model.lead and model.lead.gap:
        yield recorded(model.lead.gap)
    else:
        cause = "this model could not be traced to its class, so its weights are not known"
        yield Doubt("model", spot(fit.site), cause, "build it by its class's name in the code")


def of_untrained(model: Model) -> Iterator[Doubt]:
    """`joblib.load(path).predict(X)`, where nothing is known to have saved it."""
    if model.lead and model.lead.loaded is not None:
        yield _load(model.lead, "model")


def saved_rows(exchange: Exchange) -> Iterator[SavedRows]:
    """Only rows that were split or resampled tell a reader more than a raw file does."""
    named = [saved.value for saved in exchange.saved]
    for values, is_named in (named, True), (exchange.nameless, False):
        for table in reachable(values):
            rows = table.rows if isinstance(table, Data) and not table.prediction else None
            if rows and any(isinstance(e, Part | Rebalance | Augment) for e in rows.history):
                lead = rows.origin.lead
                yield SavedRows(is_named, spot(lead.site) if lead else None)


def _load(lead: Lead, step: StepKind) -> Doubt:
    loads: Literal["rows", "model"] = "model" if step == "model" else "rows"
    if lead.loaded:
        cause = f"no program is known to write `{lead.name}`"
        return Doubt("writer", spot(lead.site), cause, _SPELL_PATH, step, loads, lead.loaded)
    if lead.gap:
        return recorded(lead.gap, step)._replace(loads=loads)
    what = "this model is" if step == "model" else "these rows are"
    cause = f"the path that {what} loaded from could not be resolved"
    return Doubt("path", spot(lead.site), cause, _SPELL_PATH, step, loads)
