"""`imblint show`: each experiment as imblint understands it."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from imblint.cli import parameters
from imblint.cli.status import TROUBLE

_IN_ASCII = str.maketrans("│├└─", "||`-")


@click.command(short_help="Draw each experiment, and what could not be followed.")
@parameters.paths
@click.option(
    "--output-format",
    type=click.Choice(["tree", "mermaid", "json"]),
    default="tree",
    show_default=True,
)
@parameters.config
@parameters.no_data
@parameters.no_cache
@parameters.jobs
@parameters.color
def show(
    paths: tuple[str, ...],
    output_format: str,
    config: Path | None,
    no_data: bool,
    no_cache: bool,
    jobs: int | None,
    color: str,
) -> None:
    """Draw each experiment: its rows, splits, remedies, model and scores.

    Findings are marked on the step where they arise. A gap is something that imblint could not
    follow, and that could change a finding. Neither changes the exit status.
    """
    parameters.spare_collections()
    from imblint.checking.check import Options, check
    from imblint.cli.console import Console
    from imblint.reports import pictures, summary
    from imblint.reports.pictures import mermaid

    console = Console(color)
    options = Options(config_file=config, read_data=not no_data, cache=not no_cache, jobs=jobs)
    with console.progress() as progress:
        result = check(paths or ["."], options, progress=progress, targets=True)
    drawn = pictures.render(output_format, result.picture(), console.out)
    console.write(drawn if sys.stdout.encoding.lower() == "utf-8" else drawn.translate(_IN_ASCII))
    if not result.checked:
        console.warn(f"found no scripts or notebooks in {', '.join(paths) or '.'}")
    elif output_format == "tree" and result.coverage.trainings:
        console.say(f"\n{summary.followed(result.coverage, console.err)}.")
    elif output_format == "mermaid" and mermaid.is_too_large(drawn):
        console.warn("this diagram is larger than Mermaid draws by default; name fewer files")
    for failure in result.failures:
        console.error(failure)
    click.get_current_context().exit(TROUBLE if result.failures else 0)
