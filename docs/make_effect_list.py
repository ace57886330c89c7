"""Rewrite the list of effects at the end of `libraries.md` from their signatures and docstrings."""

import inspect
from pathlib import Path

from imblint import libraries
from imblint.domain.binding import effect_of

PAGE = Path(__file__).with_name("libraries.md")
HEAD = "| effect | roles | settings | what it handles |\n|---|---|---|---|\n"


def line(name, effect):
    parameters = inspect.signature(effect.function).parameters.values()
    keywords = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    roles = ["*receiver*"] * bool(effect.receiver) + list(effect.roles)
    settings = [keyword for keyword in keywords if keyword not in effect.roles]
    summary = " ".join(inspect.getdoc(effect.function).split())
    return f"| `{name}` | {', '.join(roles)} | {', '.join(settings)} | {summary} |\n"


rows = (row for table in libraries.headers() for row in libraries.load(table).rows())
effects = {row.options["do"]: effect_of(row) for row in rows if "do" in row.options}
lines = [line(name, effects[name]) for name in sorted(effects)]
PAGE.write_text(PAGE.read_text().partition(HEAD)[0] + HEAD + "".join(lines))
