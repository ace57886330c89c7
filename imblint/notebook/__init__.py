"""`%load_ext imblint`: findings under the cells of a running notebook, and `%imblint`."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from imblint.core import catalog
from imblint.core.errors import ImblintError
from imblint.notebook.outputs import Bundle, bundle, described
from imblint.notebook.session import Session
from imblint.reports import pictures

_sessions: dict[object, Session] = {}


def load(shell: Any) -> None:
    unload(shell)
    session = _sessions[shell] = Session(shell)
    import_module("imblint.project.running")  # Now, and not in the time of a user's cell.
    for rule in catalog.rules().values():
        rule.load()

    def imblint(line: str) -> None:
        """`%imblint` lists the current findings, and `%imblint show` draws the experiments."""
        refusal = import_module("IPython.core.error").UsageError
        if (command := _COMMANDS.get(line.strip())) is None:
            raise refusal(
                "write `%imblint` for the findings, or `%imblint show` for the experiments"
            )
        try:
            shell.display_pub.publish(command(session))
        except ImblintError as error:
            raise refusal(str(error)) from None

    shell.events.register("post_run_cell", session.after_cell)
    shell.register_magic_function(imblint)


def unload(shell: Any) -> None:
    if session := _sessions.pop(shell, None):
        shell.events.unregister("post_run_cell", session.after_cell)
        del shell.magics_manager.magics["line"]["imblint"]
        if session.live:
            session.live.close()


def _findings(session: Session) -> Bundle:
    mistakes = session.mistakes()
    return bundle(lambda t: "".join(described(m, t) for m in mistakes) or "No findings.")


def _experiments(session: Session) -> Bundle:
    return bundle(partial(pictures.render, "tree", session.picture()))


_COMMANDS = {"": _findings, "show": _experiments}
