"""Note where a value that cannot be seen came from, so that a gap can name its cause."""

from __future__ import annotations

import re
import sys

from imblint.core.record import changed
from imblint.domain.call import Call
from imblint.domain.escapes import reachable
from imblint.domain.values import Data
from imblint.facts.events import Model
from imblint.facts.gaps import Gap, Lead
from imblint.facts.rows import Filter, Rows
from imblint.facts.summary import Tail
from imblint.flow.site import Site
from imblint.flow.text import pattern_of
from imblint.flow.values import Unknown, Value
from imblint.libraries import table_of
from imblint.syntax import nodes as n

TRAINS = re.compile(r"fit_(one_cycle|flat_cos)|fine_?tune|compare_models")
_MAY_TRAIN = re.compile(r"(fit|train)(_(all|models?|classifier))?|create_model")
_DECLARE = "name it under `functions` in `[tool.imblint]` if it splits, resamples or scores"


def of_file(call: Call, path: Value | None, tail: Tail | None) -> Lead:
    """`pd.read_csv(path)`. Without a `tail`, no program is expected to write it."""
    written = pattern_of(path)
    is_named = written.strip("*/\\.")
    node = call.node.args[0] if isinstance(call.node, n.Call) and call.node.args else None
    name = written if is_named else f"{_written(call)}({n.dotted(node) or '...'})"
    behind = call.run.lead_of(path) if tail == () else None
    gap = behind.gap if behind and behind.gap and behind.gap.kind == "config" else None
    return Lead(call.site(), name, gap, tail)


def of_unseen_call(call: Call, result: Value, receiver: Value | None = None) -> Value:
    """`acme.prepare(df)`. The result is given back, with the gap in its history if it has one."""
    run, site = call.run, call.site()
    lead = Lead(site, f"{_written(call)}()", _gap_of(call, site)) if call.dotted else None
    lead = lead or run.lead_of(receiver)
    gap = lead.gap if lead and lead.gap and lead.gap.kind in ("library", "limit") else None
    if _may_train(call, receiver, gap):
        why = gap.cause if gap else "imblint does not know this call"
        cause = f"`{_written(call)}` may train a model: {why}"
        run.gap(site, "library", cause, "check the script as it runs, with `imblint run`")
    if lead is None:
        return result
    if isinstance(result, Unknown):
        run.leads[result] = lead
    elif gap and call.dotted and isinstance(result, Data):
        history = (*result.rows.history[:-1], Filter(gap=gap))
        return changed(result, rows=Rows(result.rows.origin, history))
    return result


def _may_train(call: Call, receiver: Value | None, gap: Gap | None) -> bool:
    """`learner.fine_tune(3)` does. `thing.train(df)` may, but `model.train()` only sets a mode."""
    if TRAINS.fullmatch(call.name):
        return True
    if not (gap and gap.kind == "library" and _MAY_TRAIN.fullmatch(call.name)):
        return False
    if call.name == "fit" and len(call.values()) == 1:
        return False  # It is given no labels.
    if receiver:
        return bool(call.values()) or call.name != "train"
    return any(isinstance(thing, Data) for thing in reachable(call.values()))


def of_loss(site: Site, criterion: Model | None) -> Gap:
    """`loss.backward()`, where `loss` is not known to come from a loss function."""
    if criterion and criterion.lead and criterion.lead.gap:
        return changed(criterion.lead.gap, kind="loss")
    cause = "the loss could not be traced, so it is not known whether it weights the classes"
    return Gap(site, "loss", cause, "build the loss by its class's name, and pass it on as it is")


def _written(call: Call) -> str:
    return (isinstance(call.node, n.Call) and n.dotted(call.node.func)) or call.name


def _gap_of(call: Call, site: Site) -> Gap | None:
    library = call.dotted.partition(".")[0]
    if library in sys.stdlib_module_names or table_of(call.dotted):
        return None
    if call.name == "<unfollowed>":
        cause = f"`{_written(call)}` runs too much code to follow"
        return Gap(site, "limit", cause, _DECLARE)
    if "?" in library:
        return Gap(site, "library", f"the code of `{_written(call)}` was not found", _DECLARE)
    cause = f"`{library}` is neither in the project nor a library that imblint knows"
    return Gap(site, "library", cause, _DECLARE)
