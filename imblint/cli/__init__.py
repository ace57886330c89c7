"""The `imblint` command. A subcommand imports what it needs when it runs, to start quickly."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from imblint.cli.status import INTERRUPTED, TROUBLE
from imblint.core.errors import ImblintError, did_you_mean
from imblint.core.version import __version__
from imblint.syntax import process

COMMANDS = ("check", "show", "explain", "balance", "run", "server")
"""Each is the click command of that name in the module of that name."""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        hint = f"; to check it, run `imblint check {cmd_name}`" if os.path.exists(cmd_name) else ""
        ctx.fail(f"no command `{cmd_name}`{did_you_mean(cmd_name, COMMANDS) or hint}")


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", message="imblint %(version)s")
def cli() -> None:
    """Find class-imbalance mistakes in machine-learning scripts and notebooks.

    Start with `imblint check .`, which reads your code and never runs it.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command. Any failure is one line and status 2, where click would give 1."""
    if arguments is None and sys.argv[1:2] != ["run"]:
        process.take_over()
    try:
        status = cli.main(arguments, prog_name="imblint", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(TROUBLE)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split("\n")))
    except ImblintError as error:
        _fail(str(error))
    except Exception as error:
        if os.environ.get("IMBLINT_DEBUG"):
            raise
        _fail(f"internal error: {error!r}; set IMBLINT_DEBUG=1 to see the traceback")
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str) -> NoReturn:
    from imblint.cli.console import Console

    Console().error(message)
    sys.exit(TROUBLE)
