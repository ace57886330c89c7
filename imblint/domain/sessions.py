"""What a web page keeps from one of its runs to the next."""

from __future__ import annotations

from imblint.domain.effects.show import show_values
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import Data, Estimator, Network
from imblint.flow import containers
from imblint.flow.values import Const, Instance, Unknown, Value
from imblint.syntax import nodes as n

_DEEPEST = 4


def keep(run: Run, session: str, key: Value, value: Value, node: n.Expr) -> None:
    """`st.session_state["answer"] = result`."""
    if not any(map(_scores_a_part, reachable([value], _DEEPEST))):
        show_values(run, [value], node, "kept for a web page")
    # A constant would decide branches, though the page's next run sees another value.
    if not isinstance(key, Const) or isinstance(value, Const):
        return
    kept = run.flow.objects.setdefault(session, Unknown())
    unset = run.hosts.unset.setdefault(key.value, kept.child(key.value))
    containers.set_child(run.flow, kept, key.value, value)
    # One page trains it, and another, which is an exclusive branch, finds it there.
    if isinstance(unset, Unknown) and isinstance(value, Estimator | Network) and value.model.fits:
        unset.meaning, value.model.reloaded = value, True
    elif isinstance(unset, Unknown) and isinstance(value, Instance):
        _pass_on_models(value, unset)


def _pass_on_models(holder: Instance, unset: Unknown) -> None:
    """`st.session_state.system = system`, whose `model` another page reads."""
    for name, held in holder.attributes.items():
        things = (one for one in reachable([held], 1) if isinstance(one, Estimator | Network))
        for thing in (one for one in things if one.model.fits):
            thing.model.reloaded = True
            unset.children = {**(unset.children or {}), name: held}


def _scores_a_part(thing: Value) -> bool:
    """Those of a test set are kept to draw its curves."""
    if not isinstance(thing, Data) or not thing.prediction or thing.single:
        return False
    fits = thing.prediction.trainings()
    return bool(thing.rows.origin.file) or any(fit.rows.related(thing.rows) for fit in fits)
