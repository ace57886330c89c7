"""Parameters that several commands share."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterable
from pathlib import Path

import click

FILE = click.Path(path_type=Path, dir_okay=False, readable=False)


def complete_rule(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Codes and names, also after a comma."""
    from imblint.core import catalog
    from imblint.core.problems import RUN_PROBLEMS

    names = {code: rule.name for code, rule in catalog.rules().items()} | RUN_PROBLEMS
    done, comma, last = typed.rpartition(",")
    words = [*names, *names.values()]
    return [done + comma + word for word in words if word.lower().startswith(last.lower())]


def split_rules(lists: Iterable[str]) -> list[str]:
    """The codes and names in the values of a repeated flag."""
    return " ".join(lists).replace(",", " ").split()


def spare_collections() -> None:
    """A tenth of a cached run would go to collections that find nothing."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


paths = click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(allow_dash=True, readable=False)
)
ignore = click.option(
    "--ignore",
    multiple=True,
    metavar="CODES",
    shell_complete=complete_rule,
    help="Leave these rules out.",
)
config = click.option(
    "--config", type=FILE, help="Read this file instead of the nearest pyproject.toml."
)
no_data = click.option(
    "--no-data", is_flag=True, help="Do not read data files to learn class balance."
)
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="The most worker processes.  [default: one a core]",
)
color = click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="`auto` colours a terminal unless NO_COLOR is set.",
)
