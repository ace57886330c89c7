"""`imblint server`."""

from __future__ import annotations

import click

from imblint.core.errors import UsageError


@click.command(short_help="Start the language server for an editor.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # VS Code's client adds it.
def server() -> None:
    """Speak the Language Server Protocol on standard input and output."""
    try:
        from imblint.server import serve
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("pygls", "lsprotocol"):
            raise
        raise UsageError(
            '`imblint server` needs pygls: run `pip install ".[server]"` in your clone of imblint'
        ) from error
    serve()
