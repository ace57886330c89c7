"""What every format is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from imblint.core.findings import Finding
from imblint.reports.quoting import SourceByPath
from imblint.reports.terminal import Terminal


class Report(NamedTuple):
    findings: Sequence[Finding]
    source: SourceByPath
    terminal: Terminal = Terminal()
    read_bytes: Callable[[Path], bytes] = Path.read_bytes
    """A file as it is saved, which places a cell's line in the notebook's JSON."""
    failures: Sequence[str] = ()
    folds_notes: bool = False
    """In the full format, many notes that only wait for the class balance become one line."""
