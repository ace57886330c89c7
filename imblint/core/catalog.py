"""The rules by code and name, found without importing them."""

from __future__ import annotations

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from types import ModuleType

RULES_PACKAGE = "imblint.rules"


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    name: str
    module_name: str

    def load(self) -> ModuleType:
        """The module: its docstring is the manual page, and it has `SEVERITY` and `check`."""
        return importlib.import_module(f"{RULES_PACKAGE}.{self.module_name}")


@cache
def rules() -> dict[str, Rule]:
    """By code. `imb001_resample_before_split.py` is IMB001, resample-before-split."""
    found = {}
    for module in pkgutil.iter_modules(importlib.import_module(RULES_PACKAGE).__path__):
        code, _, name = module.name.partition("_")
        if code.startswith("imb"):
            found[code.upper()] = Rule(code.upper(), name.replace("_", "-"), module.name)
    return dict(sorted(found.items()))
