"""The checks of the open files. They run off the protocol's thread, one at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from imblint.checking.check import Check, Memo, Options, Overlay, Result

Overlays = Mapping[Path, Overlay]

_OPTIONS = Options(cache=False, jobs=1, force_exclude=True)


@dataclass(frozen=True, slots=True)
class Answer:
    result: Result
    overlays: Overlays
    """The unsaved text that it is about."""


class Checker:
    """Each file has a check of its own, so that one project's bad config silences no other."""

    def __init__(self) -> None:
        self._memo: Memo = {}
        self.kept: dict[Path, tuple[Check, Overlays]] = {}

    def full(self, path: Path, overlays: Overlays) -> Answer:
        check = Check([path], _OPTIONS, overlays, self._memo)
        result = check.run()
        self.kept[path] = check, overlays
        return Answer(result, overlays)

    def with_experiments(self, path: Path, overlays: Overlays) -> Answer:
        return Answer(Check([path], _OPTIONS, overlays, self._memo).run(targets=True), overlays)

    def first(self, path: Path, overlays: Overlays) -> Answer:
        """From the file's new text, and the rest of the project as the last full check saw it."""
        check, earlier = self.kept[path]
        overlays = {**earlier, path: overlays[path]}
        return Answer(check.after_edit(path, overlays[path]), overlays)
