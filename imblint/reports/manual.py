"""The manual page of each code: a rule's docstring, or a few lines on a problem with the run."""

from __future__ import annotations

import inspect
import re
from typing import NamedTuple

from imblint.core import catalog
from imblint.core.findings import Severity
from imblint.core.problems import RUN_PROBLEMS

_RUN_PROBLEMS: dict[str, tuple[Severity, str]] = {
    "IMB900": (
        "warning",
        """A file could not be read, so it was not checked.

        ## What it finds

        A file that cannot be opened, a script whose bytes do not fit its encoding, or a notebook
        that is not valid JSON, as after a merge conflict. The message names the cause.

        ## When to ignore it

        If the file is not meant to be checked, list it under `exclude` in `[tool.imblint]`.
        """,
    ),
    "IMB901": (
        "warning",
        """Code could not be parsed, so it was not checked.

        ## What it finds

        A script or a notebook cell that is not valid Python 3 once its magics are set aside.
        The other cells and files are still checked. Unparsed machine-learning code is a warning,
        so that it never passes unseen; a broken scratch cell is a note.

        ## When to ignore it

        For a template or a file that is broken on purpose, list it under `exclude` in
        `[tool.imblint]`.
        """,
    ),
    "IMB902": (
        "warning",
        """Code is past one of imblint's limits, so it was not fully checked.

        ## What it finds

        A file that is too large, too deeply nested or too costly to follow. The message names the
        limit. Findings that are reported in the file still hold, but others may be missing.

        ## When to ignore it

        For generated code, list the file under `exclude` in `[tool.imblint]`. Otherwise move
        large literals into a data file, or split the expression or the file.
        """,
    ),
    "IMB903": (
        "note",
        """A suppression comment silences nothing.

        ## What it finds

        An `# imblint: ignore[CODE]` or `# noqa: CODE` comment whose rule does not fire on that
        statement. Left in place, it would hide a later, real mistake, so delete it. A comment
        that names no rule, or an unknown one, is reported too.

        ## When to ignore it

        When the finding depends on a data file that only some machines have. Committing the
        output of `imblint balance` makes them agree.
        """,
    ),
    "IMB904": (
        "warning",
        """Part of a training could not be followed, so a mistake there would go unseen.

        ## What it finds

        Each gap that `imblint show` marks: rows, weights or a loss that cannot be traced, a load
        with no known writer, a path or a setting that could not be resolved, or a library that
        imblint does not know. It is reported only with `--strict`, or `strict = true` in
        `[tool.imblint]`. The help line says how to close the gap.

        ## When to ignore it

        Once you have read the code behind the gap yourself. Accept it with
        `# imblint: ignore[IMB904] reason`, or in the baseline, and only new gaps fail a run.
        """,
    ),
}


class Page(NamedTuple):
    code: str
    name: str
    severity: Severity
    markdown: str

    @property
    def summary(self) -> str:
        return self.markdown.partition("\n")[0]

    def description(self) -> str:
        """The first paragraph after the summary, on one line."""
        paragraphs = re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*$", "", self.markdown).strip())
        return " ".join(paragraphs[:2][-1].split())


def page(code: str) -> Page:
    if code in RUN_PROBLEMS:
        severity, text = _RUN_PROBLEMS[code]
        return Page(code, RUN_PROBLEMS[code], severity, inspect.cleandoc(text))
    rule = catalog.rules()[code]
    module = rule.load()
    return Page(code, rule.name, module.SEVERITY, inspect.cleandoc(module.__doc__ or rule.name))


def pages() -> list[Page]:
    return [page(code) for code in (*catalog.rules(), *RUN_PROBLEMS)]
