"""Check each cell that a kernel runs, together with those before it."""

from __future__ import annotations

import re
import sys
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

from imblint.checking.check import Memo, Options, Result, check
from imblint.core.errors import ImblintError
from imblint.core.findings import Span
from imblint.core.picture import Experiment, Node, Picture
from imblint.notebook import live
from imblint.notebook.history import History, Run
from imblint.notebook.mistakes import Mistake, Origin, once_each
from imblint.notebook.outputs import Outputs
from imblint.reports.terminal import printable

_NAME = "<string>"
"""Text of this name imports the modules around it, but no project is searched on its account."""
_OPTIONS = Options(ignore=("syntax-error", "unused-suppression"), cache=False, jobs=1)
"""The kernel reports bad syntax itself, and a suppressed mistake may be completed later."""
_LONGEST_OUTPUT = 5_000


class Session:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._history = History()
        self._by_file_name: dict[str, Run] = {}
        self._memo: Memo = {}
        self._outputs = Outputs(shell)
        self._troubles: set[str] = set()
        self.live = live.Live(shell) if live.is_installed() else None
        # The last input is the cell that is loading the extension.
        for count, text in enumerate(shell.history_manager.input_hist_raw[1:-1], 1):
            self._add(None, text, count, None)

    def after_cell(self, result: Any) -> None:
        """Never raises. Code that a magic or the front end runs is no cell of the user's."""
        try:
            if result and result.info.store_history and result.info.raw_cell.strip():
                self._after_cell(result)
        except KeyboardInterrupt:
            pass
        except Exception as error:
            is_known = isinstance(error, ImblintError)
            self._complain(str(error) if is_known else f"internal error: {error!r}")

    def _check(self, *, targets: bool = False) -> Result:
        overlays = {Path(_NAME): self._history.program()}
        result = check([_NAME], _OPTIONS, overlays=overlays, memo=self._memo, targets=targets)
        for failure in result.failures:
            self._complain(failure)
        return result

    def mistakes(self) -> list[Mistake]:
        result = self._check()
        linted = [
            Mistake.of(finding, lambda span: self._origin(span, result), is_live=False)
            for finding in result.findings
        ]
        selected = result.config.selected - (self.live.ignored if self.live else set())
        return [
            mistake
            for mistake in once_each(linted, self.live.mistakes if self.live else ())
            if mistake.finding.code in selected and not mistake.is_deleted
        ]

    def picture(self) -> Picture:
        result = self._check(targets=True)

        def named(span: Span) -> Span:
            return replace(span, path=self._origin(span, result).name, cell=None)

        def with_names(node: Node) -> Node:
            children = tuple(map(with_names, node.children))
            return node._replace(spans=tuple(map(named, node.spans)), children=children)

        picture = result.picture()
        return picture._replace(
            experiments=tuple(
                Experiment(("this session",), with_names(one.root)) for one in picture.experiments
            ),
            gaps=tuple(gap._replace(span=named(gap.span)) for gap in picture.gaps),
            other_findings=tuple(found.with_spans(named) for found in picture.other_findings),
        )

    def _origin(self, span: Span, result: Result) -> Origin:
        if span.path == _NAME and span.cell:
            run = self._history.run(span.cell)
            count = run.cell.count if run.until_error is None else run.count
            return Origin(run.cell, f"In [{count}]", run.text)
        source = result.source(span.path)
        text = source.cells[0].text if source and span.path != _NAME else ""
        return Origin(str(Path(span.path).absolute()), span.path, text)

    def _after_cell(self, result: Any) -> None:
        info, count = result.info, result.execution_count
        kernel = getattr(self._shell, "kernel", None)
        request = self._shell.parent_header if kernel else {}
        self._history.delete(request.get("metadata", {}).get("deletedCells") or ())
        run = self._add(getattr(info, "cell_id", None), info.raw_cell, count, result)
        if self.live:
            self.live.after(run, self._by_file_name)
        self._outputs.update(self.mistakes(), run.cell)

    def _add(self, cell_id: str | None, raw: str, count: int, result: Any) -> Run:
        shell = self._shell
        file_name = shell.compile.get_code_name(raw, shell.transform_cell(raw), count)
        text = re.sub(r"\A\s*\n", "", raw)  # IPython counts lines from the first with any text.
        run = self._history.add(cell_id, text, count, result and _error_line(result, file_name))
        shown = shell.history_manager.output_hist_reprs.get(count, "")
        run.outputs = (shown,) if 0 < len(shown) <= _LONGEST_OUTPUT else ()
        self._by_file_name[file_name] = run
        return run

    def _complain(self, trouble: str) -> None:
        if trouble not in self._troubles:
            self._troubles.add(trouble)
            print(printable(f"imblint: {trouble}"), file=sys.stderr)


def _error_line(result: Any, file_name: str) -> int | None:
    """The line of the cell at which it stopped, if it did."""
    if result.success:
        return None
    frames = traceback.walk_tb(result.error_in_exec and result.error_in_exec.__traceback__)
    return next((line for frame, line in frames if frame.f_code.co_filename == file_name), 1)
