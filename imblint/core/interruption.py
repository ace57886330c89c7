"""Ending a check from another thread, as the language server does at a newer edit."""

is_wanted = False
"""While this is set, the interpreter raises `Interrupted` at its next step."""


class Interrupted(KeyboardInterrupt):
    """Passes wherever Ctrl-C does, so that nothing takes it for a fault in the analysis."""
