"""The flags of `imblint check`."""

from __future__ import annotations

from typing import Any

import click

from imblint.cli import parameters
from imblint.cli.parameters import FILE, complete_rule
from imblint.reports import FORMATS


@click.command(short_help="Check scripts, notebooks and folders.")
@parameters.paths
@click.option(
    "--select",
    multiple=True,
    metavar="CODES",
    shell_complete=complete_rule,
    help="Report only these rules: codes, prefixes or names, with commas between.",
)
@parameters.ignore
@click.option("--output-format", type=click.Choice(FORMATS), default="full", show_default=True)
@click.option(
    "--show-notes", is_flag=True, help="Unfold the notes that wait for the class balance."
)
@click.option("--statistics", is_flag=True, help="Count the findings of each rule.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note"]),
    help="The mildest finding that fails the run.  [default: warning]",
)
@click.option("--strict", is_flag=True, help="Warn of each gap that `imblint show` marks.")
@click.option("--exit-zero", is_flag=True, help="Never fail because of findings.")
@click.option("--diff", is_flag=True, help="Show what --fix would change.")
@click.option("--fix", is_flag=True, help="Apply the fixes. They change your results on purpose.")
@click.option("--baseline", type=FILE, help="Hide the findings accepted in this file.")
@click.option("--write-baseline", type=FILE, help="Accept today's findings into this file.")
@click.option("--prune-baseline", is_flag=True, help="Drop mended findings from the baseline.")
@parameters.config
@click.option("--stdin-filename", metavar="NAME", help="The file that standard input stands for.")
@click.option("--force-exclude", is_flag=True, help="Apply `exclude` to named files too.")
@parameters.no_data
@parameters.no_cache
@parameters.jobs
@parameters.color
def check(**flags: Any) -> None:
    """Check files and folders (by default the current one), or standard input with `-`.

    The exit status is 0 if nothing reaches --fail-on, 1 if a finding does, and 2 for bad usage,
    a bad config or an internal error.
    """
    parameters.spare_collections()
    from imblint.cli.check_run import CheckRun, Flags

    click.get_current_context().exit(CheckRun(Flags(**flags)).run())
