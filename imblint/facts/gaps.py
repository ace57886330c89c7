"""Where the analysis lost sight of something that a finding may depend on."""

from __future__ import annotations

from imblint.core.picture import GapKind
from imblint.core.record import record
from imblint.facts.summary import Tail
from imblint.flow.site import Site


@record
class Gap:
    site: Site
    kind: GapKind
    cause: str
    advice: str
    """The way to close it."""


@record
class Lead:
    """The call that gave a value which cannot be seen: `fetch_rows()`, `joblib.load(path)`."""

    site: Site
    name: str
    """Of the call, or of the file that it loads."""
    gap: Gap | None = None
    """Counts once a training depends on the value. Without one, it is plain raw data."""
    loaded: Tail | None = None
    """The end of the file's path; empty if nothing of it is known."""
