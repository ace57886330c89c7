"""From predictions to rows, and which remedy wins, if any does, in plain words."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..remedies.goals import Goal, Predictions
from ..report.measures import Estimate
from .candidates import NO_REMEDY, Skipped
from .rows import Measure, Row
from .statistics import BRIER, ONE_TAIL, RATES, Design, Series, goal_series, measure

_FALSE_WINNERS = 0.05
"""How often luck may give a winner, over all remedies together."""


class Verdict(NamedTuple):
    winner: str | None
    sentences: list[str]


def summarise(
    outcomes: dict[str, list[Predictions] | Skipped], goal: Goal, design: Design
) -> tuple[dict[str, Row], Verdict]:
    tried = {name: folds for name, folds in outcomes.items() if isinstance(folds, list)}
    table = {name: measure(folds, goal, design) for name, folds in tried.items()}
    rows = {
        name: Row(skipped=outcome.reason)
        if isinstance(outcome, Skipped)
        else _row(table[name], table[NO_REMEDY], outcome, design)
        for name, outcome in outcomes.items()
    }
    plain, flag_all = tried[NO_REMEDY], None
    if goal.has_threshold(plain[0]):
        flag_all = goal_series([fold.cut_at(-math.inf) for fold in plain], goal, design)
    return rows, _judge(table, goal.name, flag_all, design)


def _row(
    row: dict[str, Series], plain: dict[str, Series], folds: list[Predictions], design: Design
) -> Row:
    measures = {}
    for name, series in row.items():
        value, low, high = design.difference(series, plain[name])
        if name in RATES:  # Two rates cannot differ by more than 1.
            low, high = max(low, -1.0), min(high, 1.0)
        measures[name] = Measure(series.mean, Estimate(value, low, high), series.sign)
    mean = float(np.concatenate([fold.scores for fold in folds]).mean())
    return Row(measures, mean if folds[0].are_probabilities else None)


def _judge(
    table: dict[str, dict[str, Series]], goal: str, flag_all: Series | None, design: Design
) -> Verdict:
    """`flag_all` is the goal of a rule that flags every row, which a winner must beat too.

    Otherwise any remedy would win on noise, by lifting an F1 of 0 to that of guessing.
    """
    scores = {name: row[goal] for name, row in table.items()}
    plain = scores.pop(NO_REMEDY)
    if not scores:
        return Verdict(None, ["No remedy could be tried."])
    ranked = sorted(scores, key=lambda name: -plain.sign * scores[name].mean)
    tail = min(ONE_TAIL, _FALSE_WINNERS / len(scores))
    better = [name for name in ranked if design.beats(scores[name], plain, tail)]
    winners = [name for name in better if not flag_all or design.beats(scores[name], flag_all)]
    if winners:
        return Verdict(winners[0], _about_winner(winners[0], ranked, table, goal, design))
    if better:
        return Verdict(
            None,
            [
                f"No remedy wins on {goal}.",
                f"Some beat doing nothing ({', '.join(better)}), but none clearly beats "
                "flagging every row.",
            ],
        )
    if plain.sign * (scores[ranked[0]].mean - plain.mean) <= 0:
        return Verdict(None, [f"Nothing beats doing nothing on {goal}."])
    return Verdict(
        None,
        [
            f"Nothing beats doing nothing on {goal} by more than luck could explain.",
            f"The closest is {ranked[0]}. More rare rows or repeated folds may settle it.",
        ],
    )


def _about_winner(
    winner: str, ranked: list[str], table: dict[str, dict[str, Series]], goal: str, design: Design
) -> list[str]:
    row, plain = table[winner], table[NO_REMEDY]
    sentences = [f"Winner on {goal}: {winner}, which beats doing nothing."]
    place = ranked.index(winner)
    if place:
        sentences.append(f"Ahead of it, but with a less certain gain: {', '.join(ranked[:place])}.")
    rivals = [n for n in ranked[place + 1 :] if not design.beats(row[goal], table[n][goal])]
    if rivals:
        sentences.append(f"It is not clearly better than: {', '.join(rivals)}.")
    if BRIER in row and design.beats(plain[BRIER], row[BRIER]):
        sentences.append("It makes the probabilities worse; BaseRateClassifier repairs them.")
    return sentences
