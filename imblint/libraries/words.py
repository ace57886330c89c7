"""The called names through which code can take part in a finding, derived from the tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal, NamedTuple

from imblint.libraries.lookup import table_of
from imblint.libraries.tables import SHARED, load

Use = Literal[
    "rebalance", "draw", "split", "weights", "fit", "predict", "score", "save", "load", "read",
    "move", "wire", "configure",
]  # fmt: skip
USES: dict[str, Use | None] = {
    "resample": "rebalance", "sampler": "rebalance", "augment": "rebalance",
    "draw": "draw", "stack": "draw",
    "split": "split", "stream.mixed": "rebalance", "stream.rejected": "rebalance",
    "stream.interleaved": "rebalance", "move.divided": "split", "move.listed": "read",
    "move.children": "read",
    "move.working_folder": None, "store": "save", "store.read": "read", "store.opened": "move",
    "fastai": "fit", "fastai.restore": "load", "fastai.export": "save",
    "weigh": "weights", "loss": "weights",
    "estimator": "fit", "fit": "fit", "booster": "fit", "keras": "fit", "lightning": "fit",
    "trainer": "fit", "trainer.pipeline": "load", "trainer.save_model": "save",
    "wiring.pooled": None, "wiring.mapped": None, "save.written": None, "booster.native": None,
    "estimator.best_parameters": None, "optimisers.tune_network": "fit",
    "checkpoint": "load", "checkpoint.saver": "save",
    "predict": "predict", "score": "score", "save": "save", "load": "load", "read": "read",
    "move": "move", "wiring": "wire", "lightning_cli": "fit", "automl": "fit",
    "config.file": "configure", "config.saved_or_file": "configure",
    "config.read_into": "configure", "hydra.main": "configure", "hydra.compose": "configure",
}  # fmt: skip
"""By a row's `do`, or its first part. Other effects only carry values from one call to the next."""
ACTIONS: tuple[Use, ...] = ("rebalance", "split", "weights", "fit", "predict", "score", "load")
"""Code with none of these can give no finding."""
_ANY_OBJECT = ("__call__", "forward", "clone")
"""So many objects have these that they say nothing."""


class Words(NamedTuple):
    names: frozenset[str]
    patterns: tuple[str, ...]
    """Such as `*Classifier`."""

    def __contains__(self, name: object) -> bool:
        return self.any_of([str(name)])

    def any_of(self, names: Iterable[str]) -> bool:
        names = set(names)
        if not self.names.isdisjoint(names):
            return True
        text = " ".join(names)
        likely = (p for p in self.patterns if max(p.split("*"), key=len) in text)
        return any(fnmatchcase(name, pattern) for pattern in likely for name in names)


def vocabulary(imports: Iterable[str], *uses: Use) -> Words:
    """The functions, classes and methods with these uses, in code that has these imports."""
    return _words(frozenset(filter(None, map(table_of, imports))).union(SHARED), uses)


@cache
def _words(tables: frozenset[str], uses: tuple[Use, ...]) -> Words:
    names = {name for table in tables for use in uses for name in _names_by_use(table)[use]}
    patterns = sorted(name for name in names if "*" in name)
    return Words(frozenset(names.difference(patterns)), tuple(patterns))


@cache
def _names_by_use(table: str) -> dict[Use, set[str]]:
    found: dict[Use, set[str]] = defaultdict(set)
    for row in load(table).rows():
        effect = row.options.get("do", "")
        use = USES.get(effect, USES.get(effect.partition(".")[0]))
        if use and row.word and row.name not in _ANY_OBJECT:
            found[use].add(row.name.rpartition(".")[2])
    return found
