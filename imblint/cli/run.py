"""`imblint run`: run a script under `runtime_checks.watch()`."""

from __future__ import annotations

from pathlib import Path

import click

from imblint.cli import parameters


@click.command(
    short_help="Run a script and check it as it runs.",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("script", type=click.Path(exists=True, dir_okay=False))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ARG]...")
@parameters.ignore
@parameters.config
@parameters.color
def run(
    script: str,
    arguments: tuple[str, ...],
    ignore: tuple[str, ...],
    config: Path | None,
    color: str,
) -> None:
    """Run SCRIPT as Python would, and report the imbalance mistakes that it makes.

    Unlike `imblint check`, this executes your code, and so it sees the real class counts.
    Everything after SCRIPT goes to the script. The exit status is the script's if it fails,
    and otherwise 1 if there are findings.
    """
    from imblint.cli.console import Console
    from imblint.project.config import Options
    from runtime_checks.hooks.script import run_script

    options = Options(ignore=parameters.split_rules(ignore), config_file=config)
    click.get_current_context().exit(run_script(script, arguments, options, Console(color)))
