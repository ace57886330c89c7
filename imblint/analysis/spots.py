"""Places and names of sites, without the parse that a span or another entry's site would need."""

from __future__ import annotations

from imblint.analysis.result import Spot
from imblint.flow.site import Site
from imblint.syntax import nodes as n


def is_at_hand(site: Site) -> bool:
    """False for a site that came with a saved value, and whose file is not parsed."""
    return type(site) is Site


def spot(site: Site, word: str = "") -> Spot:
    if is_at_hand(site) and isinstance(site.node, n.Call):
        word = n.dotted(site.node.func) or word
    place = site.place
    return Spot(place.path, place.cell, place.line, word)


def assigned(site: Site) -> tuple[str, ...]:
    """The variables that get a call's results, here or where a helper returns them to."""
    if not is_at_hand(site):
        return ()
    returned = isinstance(site.statement, n.Return) and site.statement.value is site.node
    receiver = (returned and site.caller(-1)) or site
    return tuple(n.dotted(target) or "" for target in receiver.assigned())


def first_argument(site: Site) -> str:
    """`X_test`, for `model.predict(X_test)`."""
    node = site.node if is_at_hand(site) else None
    given = node.args[0] if isinstance(node, n.Call) and node.args else None
    while isinstance(given, n.Subscript):
        given = given.value
    return n.dotted(given) or ""


def function_name(key: str) -> str:
    """From a `FunctionDef.key`."""
    return key.rpartition(":")[2].lstrip(".")
