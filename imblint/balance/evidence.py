"""Decide a target's class balance from the first evidence that speaks."""

from __future__ import annotations

import posixpath
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from imblint.core.settings import Settings
from imblint.facts.balance import Balance
from imblint.facts.counts import Counts, number_in
from imblint.facts.events import Counted, Weighting
from imblint.facts.questions import Facts
from imblint.facts.rows import FILLED, DataFile, Labels, Origin, Part
from imblint.sources.workspace import Workspace


class Evidence:
    def __init__(self, facts: Facts, entry: Path, workspace: Workspace, settings: Settings) -> None:
        self.entry = entry
        self.facts = facts
        self.workspace = workspace
        self.settings = settings
        self._decided: dict[object, Balance] = {}
        self._read: dict[object, Counts | None] = {}

    def balance_of(self, labels: Labels | None) -> Balance:
        if labels is None:
            return self._default() or Balance("unknown")
        target = self.named(labels)
        before = tuple(target.rows.narrowings)
        key = target.rows.origin, target.column, before
        if key not in self._decided:
            balance = (
                self._configured(target)
                or self._default()
                or self._from_kernel(target)
                or self._stated(target)
                or self._from_file(target)
                or self._from_library(target)
                or self._from_outputs(target)
                or self._from_remedies(target)
                or Balance("unknown", self.why_uncounted(target))
            )
            name = target.column.name
            balance.column = name if isinstance(name, str) else None
            self._decided[key] = balance
        return self._decided[key]

    def is_at_hand(self, labels: Labels | None) -> bool:
        """Whether its balance can be told without reading a data file or another notebook."""
        if labels is None:
            return True
        target = self.named(labels)
        origin = target.rows.origin
        if (origin, target.column, tuple(target.rows.narrowings)) in self._decided:
            return True
        if any(counted.site.entry != self.entry for counted in self.facts.counted):
            return False
        return not (origin.file and self.settings.read_data and self._located(origin.file))

    def named(self, labels: Labels) -> Labels:
        """A loader's batches have no column; what was counted or stratified on tells which."""
        file = labels.rows.origin.file
        if labels.column.name is not None or not file or file.reader == "npy":
            return labels
        named = self._named_uses.get(labels.rows.origin.group, {})
        return next(iter(named.values())) if len(named) == 1 else labels

    @cached_property
    def _named_uses(self) -> dict[Origin, dict[object, Labels]]:
        """For each group of rows, the first use of each column as labels."""
        facts = self.facts
        uses = [
            *(split.labels for split in facts.splits),
            *(weighting.counted for weighting in facts.weightings),
            *(fit.labels for fit in facts.fits),
        ]
        found: dict[Origin, dict[object, Labels]] = {}
        for use in uses:
            if use and use.column.name is not None:
                found.setdefault(use.rows.origin.group, {}).setdefault(use.column.name, use)
        return found

    def keys(self, target: Labels) -> list[str]:
        """The names that the `targets` config may give this target, most specific first."""
        file, name = target.rows.origin.file, target.column.name
        column = [] if name is None else [str(name)] if isinstance(name, str) else []
        if not file or not file.path:
            return column
        written = PurePosixPath(file.path.replace("\\", "/"))
        root = PurePosixPath(self.workspace.root.as_posix())
        names = (written.relative_to(root) if written.is_relative_to(root) else written).parts
        paths = [str(PurePosixPath(*names[start:])) for start in range(len(names))]
        return [f"{path}:{c}" for path in paths for c in column] + column + paths

    def config_key(self, labels: Labels) -> str | None:
        return next(iter(self.keys(self.named(labels))), None)

    def _judge(self, counts: Counts, known_from: str, target: Labels) -> Balance:
        skewed = max(counts.values) >= self.settings.skew_ratio * min(counts.values)
        balance = Balance("skewed" if skewed else "balanced", known_from, counts)
        balance.labels_hold = not target.column.relabelled
        return balance

    def _configured(self, target: Labels) -> Balance | None:
        configured = {
            posixpath.normpath(key): value for key, value in self.settings.targets.items()
        }
        for key in self.keys(target):
            setting = configured.get(posixpath.normpath(key), "auto")
            if isinstance(setting, tuple):
                balance = self._judge(Counts(("",) * len(setting), setting), "the config", target)
                balance.labels_hold = False
                return balance
            if setting != "auto":
                return Balance(setting, "the config")
        return None

    def _default(self) -> Balance | None:
        state = self.settings.balance
        return None if state == "auto" else Balance(state, "the config")

    def _stated(self, target: Labels) -> Balance | None:
        counts = target.rows.origin.counts
        if counts and len(counts.values) > 1 and _is_whole(target, counts):
            balance = self._judge(counts, "the code that makes the data", target)
            balance.site = target.rows.origin.site
            return balance
        trained = {
            f.site.entry for f in self.facts.fits if f.labels and f.labels.same_target(target)
        }
        for site, values in self.facts.stated_counts:
            if site.entry in trained:
                counts = Counts(tuple(map(str, range(len(values)))), values)
                balance = self._judge(counts, "counts written in the code", target)
                balance.site = site
                return balance
        return None

    def _from_file(self, target: Labels) -> Balance | None:
        file, column = target.rows.origin.file, target.column
        if not file or not self.settings.read_data or not _is_whole(target, None):
            return None
        if file.reader != "folders" and column.name is None:
            return None
        if column.coding is FILLED or (isinstance(column.name, int) and column.coding):
            return None
        key = target.rows.origin, column.name
        if key not in self._read:
            self._read[key] = self._count(file, column.name)
        counts = self._read[key]
        if counts is None or not _is_whole(target, counts):
            return None
        kind = "the class folders" if file.reader == "folders" else "the data file"
        balance = self._judge(counts, kind, target)
        balance.site = target.rows.origin.site
        return balance

    def why_uncounted(self, target: Labels) -> str:
        """Why the data file gave no answer."""
        file = target.rows.origin.file
        if not file:
            return "" if target.rows.origin.site else "its rows were not traced to a file"
        if not self.settings.read_data:
            return "reading data files is turned off"
        if not file.path:
            return "the path of its data could not be resolved"
        if not (path := self._located(file)):
            return f"`{file.path}` is not in the project"
        if not _is_whole(target, None):
            return "rows are filtered after the file is read"
        if (target.rows.origin, target.column.name) not in self._read:
            return "the labels are not a column of the file as it is read"
        if self._read[target.rows.origin, target.column.name]:
            return "the labels are recoded after the file is read"
        if file.reader == "folders":
            return "it is not a folder with images in each of several class folders"
        from imblint.balance.tables import counts_or_reason

        reason = counts_or_reason(path, file.reader, file.options, target.column.name or 0)
        return reason if isinstance(reason, str) else "the column has one word among its numbers"

    def _located(self, file: DataFile) -> Path | None:
        from imblint.sources.locate import locate

        path = locate(file.path, file.script, self.workspace)
        elsewhere = PureWindowsPath(file.path)
        if path is None and elsewhere.root and file.reader != "folders":
            # A path on Kaggle, Colab or the author's machine, for a file that now lies here.
            path = locate(elsewhere.name, file.script, self.workspace)
        return path

    def _count(self, file: DataFile, column: str | int | None) -> Counts | None:
        if not (path := self._located(file)):
            return None
        if file.reader == "folders":
            from imblint.balance.folders import folder_counts

            return folder_counts(path)
        from imblint.balance.tables import column_counts

        counts = None if column is None else column_counts(path, file.reader, file.options, column)
        # One word among numbers is a row of units or totals, and no class.
        words = [label for label in counts.labels if number_in(label) is None] if counts else []
        stray = counts and len(words) == 1 < len(counts.labels) - 1 and min(counts.values) == 1
        return None if stray else counts

    def _from_outputs(self, target: Labels) -> Balance | None:
        if not self.facts.counted:
            return None
        from imblint.balance.saved_outputs import printed_for

        found = printed_for(target, self.facts, self.workspace)
        return found and self._as_counted(*found, "a saved output", target)

    def _from_kernel(self, target: Labels) -> Balance | None:
        source = self.workspace.source(self.entry)
        seen = {c.number: c.seen_labels for c in (source.cells if source else ()) if c.seen_labels}
        if not seen:
            return None
        from imblint.balance.saved_outputs import seen_for

        found = seen_for(target, self.facts, seen)
        return found and self._as_counted(*found, "the labels as the cell ran", target)

    def _as_counted(
        self, counts: Counts, counted: Counted, known_from: str, target: Labels
    ) -> Balance:
        assert counted.labels
        in_part = None
        if counted.labels.rows.parts and not counts.are_shares:
            total = sum(counts.values)  # of one part only, so the whole is larger
            in_part = min(counts.values)
            counts = Counts(counts.labels, tuple(v / total for v in counts.values), True)
        balance = self._judge(counts, known_from, target)
        balance.site, balance.rare_rows_in_part = counted.site, in_part
        is_named = any(counts.labels) and counted.layout != "matrix"
        balance.labels_hold = is_named and counted.labels.column == target.column
        return balance

    def _from_library(self, target: Labels) -> Balance | None:
        state = target.rows.origin.balance
        # `X[:5000]` of an even data set is even too.
        is_cut = state == "balanced" and all(isinstance(e, Part) for e in target.rows.narrowings)
        if state and (is_cut or _is_whole(target, None)) and not target.column.coding:
            return Balance(state, "a library's data set", site=target.rows.origin.site)
        return None

    def _weightings(self, target: Labels) -> list[Weighting]:
        fits = [fit for fit in self.facts.fits if fit.labels and fit.labels.same_target(target)]
        return [w for fit in fits for w in fit.weightings] + [
            w for w in self.facts.weightings if w.counted and w.counted.same_target(target)
        ]

    def _from_remedies(self, target: Labels) -> Balance | None:
        for rebalance in self.facts.rebalances:
            labels = rebalance.labels
            on_rows = rebalance.before.related(target.rows) or rebalance in target.rows.history
            by_target = not (labels and labels.other_column(target))
            if on_rows and by_target and self.facts.evens_a_target(rebalance):
                return Balance(
                    "skewed", "the code rebalances it", site=rebalance.site, is_guess=True
                )
        for weighting in self._weightings(target):
            given = (weighting.numbers or {}).values()
            mild = given and max(given) < self.settings.skew_ratio * min(given)
            if weighting.certain and not mild:
                return Balance("skewed", "the code weights it", site=weighting.site, is_guess=True)
        for weights in self.facts.computed_weights:
            if weights.labels.same_target(target):
                return Balance("skewed", "the code weights it", site=weights.site, is_guess=True)
        return None


def _is_whole(target: Labels, counts: Counts | None) -> bool:
    """Whether the source's class shares are still the target's, up to any rebalancing."""
    if counts and target.column.coding and len(counts.values) != 2:
        return False
    return not target.rows.narrowings
