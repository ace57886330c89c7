"""`imblint balance`: what is known of each target's classes, as config."""

from __future__ import annotations

from pathlib import Path

import click

from imblint.cli import parameters
from imblint.cli.status import TROUBLE


@click.command(short_help="Show each target's class balance, as config to commit.")
@parameters.paths
@parameters.config
def balance(paths: tuple[str, ...], config: Path | None) -> None:
    """Show the class balance of each target, and where it is known from.

    The output is TOML. Add it to pyproject.toml, and a machine without the data files or the
    notebooks' outputs, such as CI, reports the same findings as this one.
    """
    from imblint.checking.check import Options, check
    from imblint.cli.console import Console
    from imblint.reports.targets import targets_config

    console = Console()
    options = Options(config_file=config, use_baseline=False)
    with console.progress() as progress:
        result = check(paths or ["."], options, progress=progress, targets=True)
    if result.targets:
        console.write(targets_config(result.targets))
    else:
        console.warn("found no classification target")
    for failure in result.failures:
        console.error(failure)
    click.get_current_context().exit(TROUBLE if result.failures else 0)
