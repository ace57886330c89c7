"""The flags of `imblint run`."""

from __future__ import annotations

from typing import Any

import click

from imblint.cli import parameters
from imblint.cli.parameters import FILE
from imblint.reports import FORMATS


@click.command(
    short_help="Run a script and check it as it runs.",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("script", type=click.Path(readable=False))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ARG]...")
@click.option("-m", "is_module", is_flag=True, help="SCRIPT names a module, as for `python -m`.")
@parameters.ignore
@click.option("--output-format", type=click.Choice(FORMATS), default="full", show_default=True)
@click.option("--baseline", type=FILE, help="Hide the findings accepted in this file.")
@click.option("--write-baseline", type=FILE, help="Accept this run's findings into this file.")
@parameters.config
@parameters.color
def run(**flags: Any) -> None:
    """Run SCRIPT as Python would, and report the imbalance mistakes that it makes.

    Unlike `imblint check`, this executes your code, and so it sees the real class counts.
    Everything after SCRIPT goes to the script. The exit status is the script's if it fails,
    and otherwise 1 if there are findings.
    """
    from imblint.cli.watched_run import Flags, WatchedRun

    click.get_current_context().exit(WatchedRun(Flags(**flags)).run())
