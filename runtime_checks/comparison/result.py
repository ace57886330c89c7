"""A comparison as text, HTML and a picture, and the estimator of each row."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone

from ..report import tables
from ..report.figures import literal, subplots
from ..report.layout import decimals
from .candidates import NO_REMEDY
from .rows import Measure, Outcome

_COLORS = {"better": "#0072b2", "worse": "#d55e00", "no clear change": "#777777"}


@dataclass(frozen=True, repr=False, eq=False)
class RemedyComparison(Outcome):
    """Text when printed, tables in a notebook, and intervals from `plot()`."""

    _estimators: dict[str, Any]

    def estimator(self, name: str | None = None) -> Any:
        """A row's unfitted estimator: by default the winner's, or else that of no remedy."""
        name = (self.winner or NO_REMEDY) if name is None else name
        if name not in self.rows:
            raise ValueError(f"there is no row {name!r}; the rows are {list(self.rows)}")
        if reason := self.rows[name].skipped:
            raise ValueError(f"{name} cannot apply: {reason}")
        return clone(self._estimators[name])

    def plot(self) -> Any:
        """A matplotlib figure of each remedy's change from no remedy, measure by measure."""
        return _draw(self)

    def __repr__(self) -> str:
        return tables.as_text(_tables(self), self.notes, self.verdict)

    def _repr_html_(self) -> str:
        return tables.as_html(_tables(self), self.notes, self.verdict)


def _tables(outcome: Outcome) -> list[tables.Table]:
    plain = outcome.rows[NO_REMEDY]
    digits = {column: _digits(column, outcome) for column in plain.measures}
    has_mean = plain.mean_probability is not None
    values = [["", *digits, *["mean probability"] * has_mean]]
    changes = [["change", *digits]]
    for name, row in outcome.rows.items():
        if row.skipped:
            values.append([name, "skipped", *[""] * (len(values[0]) - 2)])
            continue
        cells = [_value(row.measures[column].value, places) for column, places in digits.items()]
        if row.mean_probability is not None:
            cells.append(_value(row.mean_probability, decimals(plain.mean_probability or 1, 3)))
        values.append([name, *cells])
        if name != NO_REMEDY:
            changes.append([name, *(_interval(row.measures[c], n) for c, n in digits.items())])
    return [values, changes] if changes[1:] else [values]


def _digits(column: str, outcome: Outcome) -> int:
    """Rates get two decimal places. Losses come in any size, and get enough for the lowest."""
    measures = [row.measures[column] for row in outcome.tried.values()]
    sizes = [abs(m.value) for m in measures if abs(m.value) > 0] or [1.0]
    is_loss = measures[0].sign < 0 or measures[0].value < 0
    return min(decimals(min(sizes) / 2), 6) if is_loss else decimals(max(sizes), 2)


def _value(value: float, places: int) -> str:
    return "undefined" if math.isnan(value) else f"{value:z,.{places}f}"


def _interval(measure: Measure, places: int) -> str:
    value, low, high = measure.change
    if math.isnan(value):
        return "undefined"
    return "same" if low == high == 0 else f"[{low:+,.{places}f}, {high:+,.{places}f}]"


def _draw(outcome: Outcome) -> Any:
    names = [name for name in outcome.rows if name != NO_REMEDY]
    plain = outcome.rows[NO_REMEDY].measures
    size = (1.6 + 2 * len(plain), 1.9 + 0.38 * len(names))
    figure, panels = subplots(1, len(plain), sharey=True, figsize=size)
    for axes, (column, base) in zip(panels, plain.items(), strict=True):
        direction = "lower" if base.sign < 0 else "higher"
        start = _value(base.value, _digits(column, outcome))
        axes.set_title(f"{column}\nno remedy: {start}", fontsize=10)
        axes.title.set_fontweight("bold" if column == outcome.goal else "normal")
        axes.set_xlabel(f"{direction} is better", fontsize=9)
        axes.locator_params(axis="x", nbins=4)
        axes.axvline(0, color="black", linewidth=0.8)
        for place, name in enumerate(names):
            if measure := outcome.rows[name].measures.get(column):
                _draw_change(axes, place, measure)
    labels = [literal(name) + " (skipped)" * (name not in outcome.tried) for name in names]
    panels[0].set_yticks(range(len(names)), labels)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    keys = [panels[0].plot([], [], "o-", color=color)[0] for color in _COLORS.values()]
    title = "change from no remedy, with 95% intervals"
    figure.legend(keys, _COLORS, title=title, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(literal(outcome.verdict[0]))
    return figure


def _draw_change(axes: Any, place: int, measure: Measure) -> None:
    value, low, high = measure.change
    is_clear = low > 0 or high < 0
    kind = ("better" if measure.sign * value > 0 else "worse") if is_clear else "no clear change"
    axes.plot([low, high], [place, place], color=_COLORS[kind])
    axes.plot(value, place, "o", color=_COLORS[kind])
