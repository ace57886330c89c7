"""Where values meet people: printing, plots, dashboards and trackers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from imblint.domain.arrays import cells, searches
from imblint.domain.arrays.calibration import BRIER_SCORE
from imblint.domain.call import Call
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, Inert, LibraryObject, meaning
from imblint.facts.events import Counted, ProbabilityUse
from imblint.facts.rows import Origin, Rows
from imblint.flow.text import fill, is_text, words_of
from imblint.flow.values import NONE, Dict, Either, Instance, Seq, Text, Value, contents, flag
from imblint.syntax import nodes as n

Channel = Literal["print", "caption", "log"]

_MOST_RECORDS = 3
_DEEPEST_RESULT = 4
"""Of objects inside each other, as in a service's response."""
_RISK = re.compile(r"probab|\bprob\b|risk|chance|likel|confiden|certain", re.IGNORECASE)
_FIGURE = re.compile(
    r"thresh|cut|debug|(\b|_)(min|max|std|range|diff\w*|scores?|loss)\b", re.IGNORECASE
)
"""Words for what is only computed from probabilities, or ranks by them."""
_CHECK = re.compile(r"debug|sanity|\b(min|std|range|first|shape)\b", re.IGNORECASE)
"""Words of a line that inspects an array."""
_EXPECTATION = re.compile(r"expect|estimat|budget|forecast|anticipat", re.IGNORECASE)


class _Shown(NamedTuple):
    data: Data
    spec: str
    words: str
    """Those around it."""
    is_in_table: bool
    """Its line holds many other figures."""
    is_check: bool


def _probabilities(values: list[Value], words: str) -> Iterator[_Shown]:
    for value in values:
        for item in contents(value):
            fields = item.fields if isinstance(item, Text) else ((item, "", words),)
            for field, spec, around in fields:
                for thing in reachable([field], _DEEPEST_RESULT):
                    if isinstance(thing, Data) and thing.prediction:
                        keys = _keys(field if isinstance(item, Text) else value, _DEEPEST_RESULT)
                        line = words_of(item) if isinstance(item, Text) and not fields[1:] else ""
                        near = " ".join([around, line, *keys])
                        yield _Shown(thing, spec, near, len(fields) > 3, bool(_CHECK.search(words)))


def _keys(value: Value, depth: int) -> Iterator[str]:
    """Those of a dict or a dataclass are printed with it."""
    inner: list[Value] = []
    if isinstance(value, Dict):
        yield from map(str, value.entries)
    elif isinstance(value, Instance):
        yield from value.cls.fields()
    elif isinstance(value, Seq | Either):
        inner = value.items if isinstance(value, Seq) else [one for _, one in value.options]
    for item in inner[:_MOST_RECORDS] if depth else ():
        yield from _keys(item, depth - 1)


def _is_result(shown: _Shown, percent: bool, channel: Channel) -> bool:
    """Whether it is put there for a user to read, and not for debugging."""
    data, prediction = shown.data, shown.data.prediction
    assert prediction
    if not percent and (shown.is_check or data.rows.origin.random):
        return False
    worded, fits = bool(_RISK.search(shown.words)) or data.rows.origin.typed, prediction.trainings()
    familiar = any(fit.rows.related(data.rows) for fit in fits)
    if familiar or (data.rows.origin.file and not data.single):
        if channel == "caption":  # under one of a few examples
            return (percent or worded) and not _FIGURE.search(shown.words)
        return channel == "print" and data.single and percent and worded
    if channel == "log":
        return worded and percent
    # A script that only loads a model has no training to debug.
    is_answer = (prediction.model.reloaded or not fits) and not prediction.batch
    is_figure = shown.is_in_table or _FIGURE.search(shown.words)
    return worded or percent or (is_answer and shown.spec.endswith("f") and not is_figure)


def _purpose(shown: _Shown, audience: str | None, channel: Channel) -> str | None:
    prediction = shown.data.prediction
    assert prediction
    percent, words = prediction.percent or shown.spec.endswith("%"), shown.words
    if prediction.level == "total" and channel == "print":
        if _EXPECTATION.search(words) or (percent and _RISK.search(words)):
            return "reported as an expected total or rate"
        return audience if percent or _RISK.search(words) else None  # a mean over views or models
    if prediction.level == "squared error" and "brier" in words.lower():
        return BRIER_SCORE
    if prediction.level not in ("probability", "exponential"):  # of log-probabilities
        return None
    if audience or _is_result(shown, percent, channel):
        return audience or "shown to a person"
    return None


def show_values(
    run: Run, values: list[Value], node: n.Expr, audience: str | None, channel: Channel = "print"
) -> None:
    """With an audience it is a product's output; without, perhaps only a debug print."""
    words = " ".join(words_of(value) for value in values if is_text(value))
    for shown in _probabilities(values, words):
        if (purpose := _purpose(shown, audience, channel)) and (guess := shown.data.prediction):
            site, rows = run.flow.site(node), shown.data.rows
            use = ProbabilityUse(site, guess, rows, purpose, is_print=not audience)
            run.facts.probability_uses.append(use)


def note_printed_counts(run: Run, values: list[Value], node: n.Expr) -> None:
    """Counts that were made in an earlier cell are printed in this one."""
    if run.flow.cell is None:
        return
    for thing in reachable(values):
        made = thing.counted_at if isinstance(thing, Amount) and thing.shape == "class" else None
        if made and made.cell != run.flow.cell:
            earlier = next((c for c in run.facts.counted if c.site.node is made.node), None)
            if earlier:
                run.facts.counted.append(
                    Counted(run.flow.site(node), earlier.layout, earlier.labels)
                )


def printed(call: Call) -> Value:
    """`print(f"risk: {p:.0%}")`."""
    show_values(call.run, call.args, call.node, None)
    cells.note_shown(call.run, call.args, call.node)
    note_printed_counts(call.run, call.args, call.node)
    searches.note_reports(call.run, call.args, call.node)
    return NONE


def typed(call: Call) -> Value:
    """`input()`."""
    answer = flag(None)
    answer.meaning = Data(Rows(Origin(typed=True)), single=True)
    return answer


def dashboard(call: Call) -> Value:
    """`st.metric("Risk", p)`."""
    show_values(call.run, call.values(), call.node, "shown to a person")
    searches.note_reports(call.run, call.values(), call.node, only_best=True)
    return NONE


def element(call: Call) -> Value:
    """`tk.Label(text=f"{p:.0%}")`, whose methods can show more."""
    dashboard(call)
    return LibraryObject({})


def component(call: Call) -> Value:
    """`gr.Label(value=scores)`, whose methods take handlers."""
    dashboard(call)
    return Inert(call.library)


def widget(call: Call) -> Value:
    """`st.slider(...)`: a setting that a person picks."""
    return flag(None)


def plot(call: Call, *, counts: bool = False) -> Value:
    """`plt.scatter(X, y)` uses resampled rows; a plot of their `counts` does not."""
    for value in () if counts else call.values():
        if isinstance(known := meaning(value), Data):
            call.run.escape(known, models=False)
    return Inert(call.library)


def bars(call: Call) -> Value:
    """`px.bar(x=names, y=probabilities)` in a dashboard."""
    if call.run.uses("streamlit"):
        dashboard(call)
    return plot(call, counts=True)


def logged(call: Call) -> Value:
    """`logger.info("F1 %.3f", best)`."""
    cells.note_shown(call.run, call.values(), call.node)
    searches.note_reports(call.run, call.values(), call.node)
    return Inert(call.library)


def announced(call: Call) -> Value:
    """`logger.info(f"risk: {p:.0%}")` may be a script's output, but is not a service's."""
    if call.run.hosts.app is None:
        first, *rest = call.args or [NONE]
        line = fill(first, rest, {}, percent=True) if rest and is_text(first) else first
        show_values(call.run, [line], call.node, None, "log")
    return logged(call)


def caption(call: Call) -> Value:
    """`plt.title(f"{name}: {p:.0%}")` or `cv2.putText(frame, text, ...)`."""
    texts = [value for value in call.values() if any(map(is_text, contents(value)))]
    show_values(call.run, texts, call.node, None, "caption")
    searches.note_reports(call.run, texts, call.node, only_best=True)
    return Inert(call.library)


def tabulated(call: Call) -> Value:
    """`tabulate(rows)` gives them as text."""
    logged(call)
    texts = (cell for rows in call.args[:1] for cell in contents(rows))
    return Text((None,), tuple(f for one in texts if isinstance(one, Text) for f in one.fields))


def track(call: Call, *, may_score: bool = True) -> Value:
    """`mlflow.evaluate(model, data)`."""
    call.run.escape(Seq(call.values()), models=may_score)
    return logged(call)
