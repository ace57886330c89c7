"""What stands under the cells: each mistake once, and taken back when it no longer holds."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from imblint.notebook.history import Cell
from imblint.notebook.mistakes import Mistake
from imblint.reports import full
from imblint.reports.report import Report
from imblint.reports.terminal import Terminal
from imblint.sources import source

WIDTH = 88

_PAINTED = re.compile(r"\x1b\[([\d;]+)m(.*?)\x1b\[0m")
_CSS = {
    "1": "font-weight:bold",
    "2": "opacity:.7",
    "31": "color:#e5484d",
    "32": "color:#2e9e5b",
    "33": "color:#c27c00",
    "34": "color:#3e82e0",
    "35": "color:#b45bcf",
    "36": "color:#1598ab",
}
"""For the terminal's styles. Each colour can be read on a light theme and on a dark one."""

Bundle = dict[str, str]


def bundle(draw: Callable[[Terminal], str]) -> Bundle:
    """A report for the terminal, as text and as HTML."""

    def styled(painted: re.Match[str]) -> str:
        style = ";".join(_CSS.get(code, "") for code in painted[1].split(";"))
        return f'<span style="{style}">{painted[2]}</span>'

    coloured = _PAINTED.sub(styled, html.escape(draw(Terminal(True, WIDTH)).rstrip()))
    style = "margin:0;padding:.4em .8em;border-left:3px solid #8888;white-space:pre-wrap"
    return {
        "text/plain": draw(Terminal(False, WIDTH)).rstrip(),
        "text/html": f'<pre style="{style}">{coloured}</pre>',
    }


def described(mistake: Mistake, terminal: Terminal) -> str:
    def quoted(name: str) -> source.Source:
        text = mistake.texts[name]
        return source.Source(Path(name), (source.Cell(None, text, text),))

    return full.render(Report([mistake.finding], quoted, terminal))


@dataclass(slots=True)
class _Output:
    mistake: Mistake
    under: Cell
    display_id: str


class Outputs:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._shown: list[_Output] = []

    def update(self, mistakes: Sequence[Mistake], ran: Cell) -> None:
        """After a cell. A front end that names its cells has cleared that cell's earlier output."""
        cleared = ran if ran.id else None
        waiting = [o for o in self._shown if not (o.under.is_deleted or o.under is cleared)]
        self._shown = []
        for mistake in mistakes:
            same = (o for o in waiting if o.mistake.is_same(mistake))
            output = next((o for o in same if o.mistake.mildness <= mistake.mildness), None)
            if output is None:
                output = _Output(mistake, ran, uuid4().hex)
                self._publish(output, mistake, is_new=True)
            else:
                waiting.remove(output)
                if output.mistake.finding != mistake.finding:
                    self._publish(output, mistake, is_new=False)
            self._shown.append(_Output(mistake, output.under, output.display_id))
        for output in waiting:
            self._publish(output, None, is_new=False)

    def _publish(self, output: _Output, mistake: Mistake | None, *, is_new: bool) -> None:
        if is_new or hasattr(self._shell, "kernel"):  # A terminal cannot take its output back.
            data = bundle(lambda t: described(mistake, t)) if mistake else {"text/plain": ""}
            transient = {"display_id": output.display_id}
            self._shell.display_pub.publish(data, transient=transient, update=not is_new)
