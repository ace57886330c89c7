"""Where values meet people: printing, plots, dashboards and trackers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from imblint.domain.arrays import cells, manual_scores
from imblint.domain.call import Call
from imblint.domain.escapes import reachable
from imblint.domain.run import Run
from imblint.domain.values import Amount, Data, Inert, meaning
from imblint.facts.events import Counted, ProbabilityUse
from imblint.facts.rows import Origin, Rows
from imblint.flow.text import is_text, words_of
from imblint.flow.values import NONE, Dict, Seq, Text, Value, contents, flag
from imblint.syntax import nodes as n

_DEEPEST_RESULT = 4
"""Of objects inside each other, as in a service's response."""
_RISK = re.compile(r"probab|\bprob\b|risk|chance|likel|confiden|certain", re.IGNORECASE)


_EXPECTATION = re.compile(r"expect|estimat|budget|forecast|anticipat", re.IGNORECASE)


def _probabilities(values: list[Value], words: str) -> Iterator[tuple[Data, str, str]]:
    """Each prediction among the values, with its format spec and the words around it."""
    for value in values:
        keys = " ".join(map(str, value.entries)) if isinstance(value, Dict) else ""
        for item in contents(value):
            fields = item.fields if isinstance(item, Text) else ((item, "", f"{words} {keys}"),)
            for field, spec, around in fields:
                for thing in reachable([field], _DEEPEST_RESULT):
                    if isinstance(thing, Data) and thing.prediction:
                        yield thing, spec, around


def show_values(run: Run, values: list[Value], node: n.Expr, audience: str | None) -> None:
    """With an audience it is a product's output; without, perhaps only a debug print."""
    words = " ".join(words_of(value) for value in values if is_text(value))
    for data, spec, around in _probabilities(values, words):
        prediction = data.prediction
        assert prediction
        percent = prediction.percent or spec.endswith("%")
        mean_risk = percent and _RISK.search(around)
        if prediction.level == "total" and (mean_risk or _EXPECTATION.search(around)):
            purpose = "reported as an expected total or rate"
        elif prediction.level == "squared error" and "brier" in around.lower():
            purpose = "given to the Brier score"
        elif prediction.level not in ("probability", "exponential"):  # of log-probabilities
            continue
        elif audience:
            purpose = audience
        else:
            worded = bool(_RISK.search(around)) or data.rows.origin.typed
            familiar = any(fit.rows.related(data.rows) for fit in prediction.trainings())
            familiar = familiar or bool(data.rows.origin.file and not data.single)
            if not (data.single and percent and worded if familiar else worded or percent):
                continue
            purpose = "shown to a person as a risk"
        use = ProbabilityUse(
            run.flow.site(node), prediction, data.rows, purpose, is_print=not audience
        )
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
    manual_scores.note_reports(call.run, call.args, call.node)
    return NONE


def typed(call: Call) -> Value:
    """`input()`."""
    answer = flag(None)
    answer.meaning = Data(Rows(Origin(typed=True)), single=True)
    return answer


def dashboard(call: Call) -> Value:
    """`st.metric("Risk", p)`."""
    show_values(call.run, call.values(), call.node, "shown to a person")
    return NONE


def widget(call: Call) -> Value:
    """`st.slider(...)`: a setting that a person picks."""
    return flag(None)


def plot(call: Call, *, counts: bool = False) -> Value:
    """`plt.scatter(X, y)` uses resampled rows; a plot of their `counts` does not."""
    for value in () if counts else call.values():
        if isinstance(known := meaning(value), Data):
            call.run.escape(known, models=False)
    return Inert(call.library)


def logged(call: Call) -> Value:
    """`logger.info("F1 %.3f", best)`."""
    cells.note_shown(call.run, call.values(), call.node)
    manual_scores.note_reports(call.run, call.values(), call.node)
    return Inert(call.library)


def track(call: Call, *, may_score: bool = True) -> Value:
    """`mlflow.evaluate(model, data)`."""
    call.run.escape(Seq(call.values()), models=may_score)
    return logged(call)
