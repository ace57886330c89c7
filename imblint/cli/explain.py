"""`imblint explain`: the list of rules, or one rule's manual page."""

from __future__ import annotations

import click

from imblint.cli import parameters


@click.command(short_help="List the rules, or show one rule's manual page.")
@click.argument(
    "rule", required=False, metavar="[CODE|NAME]", shell_complete=parameters.complete_rule
)
@parameters.color
def explain(rule: str | None, color: str) -> None:
    """Show what a rule finds, why it matters and what to write instead; or list all rules.

    Piped to a file or a program, the page is Markdown.
    """
    from imblint.cli.console import Console
    from imblint.project.config import resolve_codes
    from imblint.reports import explanation, manual

    console = Console(color)
    if rule is None:
        console.write(explanation.index(manual.pages(), console.out))
    else:
        pages = map(manual.page, sorted(resolve_codes([rule])))
        console.write("\n".join(explanation.page(page, console.out) for page in pages))
