"""Tables and sentences as text or HTML. Whatever a cell holds stays text."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from textwrap import wrap

from imblint.reports.terminal import columns, printable

Table = list[list[str]]
"""The first row and the first column are headings."""

_WIDTH = 100


def as_text(tables: Sequence[Table], notes: Sequence[str], headline: Sequence[str] = ()) -> str:
    blocks = [_sentences(headline), *map(_text_table, tables), _sentences(notes)]
    return "\n\n".join(filter(None, blocks))


def as_html(tables: Sequence[Table], notes: Sequence[str], headline: Sequence[str] = ()) -> str:
    parts = [*map(_html_table, tables), f"<p>{'<br>'.join(map(escape, notes))}</p>"]
    if headline:
        first, *rest = map(escape, headline)
        parts.insert(0, f"<p>{'<br>'.join([f'<strong>{first}</strong>', *rest])}</p>")
    # The classes keep notebooks from reading a label such as "$5 to $9" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _sentences(sentences: Sequence[str]) -> str:
    lines = (
        line for each in sentences for line in wrap(printable(each), _WIDTH, break_on_hyphens=False)
    )
    return "\n".join(map(printable, lines))


def _text_table(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    gap = "   " if sum(widths) + 3 * (len(widths) - 1) <= _WIDTH else "  "
    lines = []
    for row in rows:
        pads = [" " * (width - columns(cell)) for cell, width in zip(row, widths, strict=True)]
        rest = (pad + cell for pad, cell in zip(pads[1:], row[1:], strict=True))
        lines.append(gap.join([row[0] + pads[0], *rest]).rstrip())
    return "\n".join(lines)


def _html_table(table: Table) -> str:
    heading, *rows = table
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in heading)
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>'
        + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        + "</tr>"
        for name, *cells in rows
    )
    return (
        '<table style="margin: 0 0 1em; text-align: right; white-space: nowrap">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )
