"""The part of the configuration that changes what the analysis finds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Balance = Literal["auto", "skewed", "balanced"]
FunctionRole = Literal["sampler", "split", "metric"]


@dataclass(frozen=True, slots=True)
class Settings:
    read_data: bool = True
    skew_ratio: float = 3.0
    balance: Balance = "auto"
    targets: Mapping[str, Balance | tuple[int, ...]] = field(default_factory=dict)
    """By column name, data path or `path:column`: a balance, or the rows of each class."""
    functions: Mapping[str, FunctionRole] = field(default_factory=dict)
    """By dotted name, or its last parts."""
