"""Scores of single batches, and the ways in which code averages them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from imblint.core.record import changed
from imblint.domain.run import Run
from imblint.domain.values import Data, Measure, meaning
from imblint.facts.events import SEES_RARE, BatchAverage, Score
from imblint.facts.networks import BatchLoop
from imblint.facts.part_names import words_in
from imblint.flow.values import Value, contents, number
from imblint.libraries import named
from imblint.syntax import nodes as n


def current_loop(run: Run) -> BatchLoop | None:
    """The innermost loop over batches that is under way."""
    return next(filter(None, (_loop(run, item) for item in reversed(run.flow.open_loops))), None)


def _loop(run: Run, item: Value) -> BatchLoop | None:
    if item not in run.batch_loops:
        source = run.flow.looped_over.get(item)
        words = [word.lower() for word in words_in(source)]
        loaded = [d for d in map(meaning, contents(item)) if isinstance(d, Data) and d.base]
        # Where the loader was not seen, its name tells batches from folds, queries or images.
        is_named = any(named("models", "batches", word) for word in words)
        is_named = is_named and not words[-1].endswith("loaders")
        steps = isinstance(source, n.Call) and len(source.args) == 3 and "batch" in words[-1]
        loop = BatchLoop(any("train" in word for word in words), words=tuple(words))
        loop.built_in = tuple(data.built_in for data in loaded)
        loop.named_held_out = any(part in word for word in words for part in ("val", "test"))
        is_batched = not any(data.unbatched for data in loaded) and (loaded or is_named or steps)
        run.batch_loops[item] = loop if is_batched else None
    return run.batch_loops[item]


def is_pooled_only(name: str) -> bool:
    """Whether a metric's mean over batches is another number than its value on them all."""
    return "of_counts" in ratio_named(name)


def ratio_named(name: str) -> dict[str, Any]:
    return named("models", "ratio", name.lower().replace("_", ""))


def note_score(run: Run, score: Score) -> None:
    """A metric gets what the network said in this very pass of a loop over batches."""
    loops, loop = run.flow.open_loops, score.prediction and score.prediction.batch
    if loop and loops and _loop(run, loops[-1]) is loop and not _is_of_cells(run, score):
        score.batch = loop


def _is_of_cells(run: Run, score: Score) -> bool:
    """`f1_score(y.flatten(), ...)`, or a helper that does so, may score pixels or tags."""
    words, function = set(words_in(score.truth_node)), run.flow.frames[-1].function
    if function and score.prediction and score.prediction.site.calls != score.site.calls:
        words |= function.definition.mentions
    return "flatten" in words and not _labels_whole_texts(run, score)


def _labels_whole_texts(run: Run, score: Score) -> bool:
    """`logits.argmax(axis=1)` of a transformer. A tagger's classes lie along the next axis."""
    hardened = score.prediction and score.prediction.hardened
    if not (hardened and isinstance(hardened.node, n.Call) and run.uses("transformers")):
        return False
    given = (*hardened.node.args, *(value for _, value in hardened.node.keywords))
    return any(isinstance(one, n.Literal) and one.value == 1 for one in given)


def _sensitive(value: Value | None) -> Score | None:
    role = value.role if isinstance(value, Data) else None
    if not isinstance(role, Measure) or role.score.kind != SEES_RARE or role.score.by_row:
        return None
    return role.score if is_pooled_only(role.score.metric) else None


def labels_each_cell(names: Iterable[str | None]) -> bool:
    """A row of a segmentation or a tagging task has many classes, and so none of its own."""
    return any(named("model_zoos", "dense", name.lower()) for name in names if name)


def _is_per_pixel(run: Run, score: Score) -> bool:
    functions = [frame.function.definition for frame in run.flow.frames[-2:] if frame.function]
    words = {word for function in functions for word in function.mentions}
    words |= {(score.model and score.model.name) or "", *run.flow.imported}
    words |= {word for one in (score.truth_node, score.guess_node) for word in words_in(one)}
    if _labels_whole_texts(run, score):
        words.discard("masks")  # of attention
    is_dense = score.model and labels_each_cell([score.model.name])
    return bool(is_dense) or any(named("models", "per pixel", word.lower()) for word in words)


def _record(run: Run, score: Score, node: n.Expr, logged: bool = False) -> None:
    if not _is_per_pixel(run, score):
        average = BatchAverage(score, run.flow.site(node), "logged" if logged else "by hand")
        run.facts.batch_averages.append(average)


def note_arithmetic(run: Run, op: str, data: Data, other: Value, node: n.Expr) -> Data:
    """`total += f1`; or `hits / positives` of counts that were summed over a batch."""
    role, statement = data.role, run.flow.statement
    divides = op == "/" and number(other) is None
    if (
        divides
        and isinstance(role, Measure)
        and (role.step in ("sum", "ratio") or data in run.cells)
    ):
        return changed(data, role=changed(role, step="ratio", score=_as_named(run, role.score)))
    score = _sensitive(data)
    if op != "+" or not score or not score.batch or score.batch is not current_loop(run):
        return data
    if isinstance(statement, n.Update):
        grows = statement.operation is node
    else:
        grows = not _operands(node).isdisjoint(map(_holder, getattr(statement, "targets", ())))
    if grows and not (isinstance(other, Data) and other.role):
        _record(run, score, node)
    return data


def _as_named(run: Run, score: Score) -> Score:
    """`recall = hit / (hit + missed)` of one batch. Only the name tells it from an overlap."""
    function, statement = run.flow.frames[-1].function, run.flow.statement
    targets = [statement.target] if isinstance(statement, n.Update) else ()
    names = [_holder(target) or "" for target in getattr(statement, "targets", targets)]
    is_helper = score.prediction and len(score.site.calls) > len(score.prediction.site.calls)
    if function and (is_helper or isinstance(statement, n.Return)):
        names.append(function.definition.name)
    name = next(filter(is_pooled_only, names), None)
    if not name or not score.batch or score.batch is not current_loop(run):
        return score
    return score if _is_per_pixel(run, score) else changed(score, metric=name)


def _operands(node: n.Expr) -> set[str]:
    """`mean`, `i` and `f1` in `mean * i + f1`."""
    if isinstance(node, n.Binary):
        return _operands(node.left) | _operands(node.right)
    return {_holder(node) or ""}


def _holder(node: n.Expr) -> str | None:
    """`total`, also in `total["f1"]` and `total.get(name, 0)`."""
    if isinstance(node, n.Call) and isinstance(node.func, n.Attribute):
        node = node.func.value
    return n.dotted(node.value if isinstance(node, n.Subscript) else node)


def note_reduction(run: Run, data: Data, axis: Value | None, node: n.Expr) -> Data:
    """`np.mean(f1s)` after the loop, or `K.sum(y_true * y_pred)`."""
    role, score = data.role, _sensitive(data)
    if score and score.batch and score.batch is not current_loop(run):
        _record(run, score, node)
    if isinstance(role, Measure) and role.score.by_hand and not role.step:
        over_rows = axis is None or number(axis) == 0
        return changed(data, role=changed(role, step="sum" if over_rows else "by row"))
    return data


def note_metered(run: Run, value: Value | None, node: n.Expr) -> None:
    """A library's running mean gets a value in the loop that computed it."""
    score = _sensitive(value)
    if score and score.batch and score.batch is current_loop(run):
        _record(run, score, node)


def note_logged(run: Run, value: Value, node: n.Expr) -> None:
    """`self.log("val_f1", f1)` in a validation step, where Lightning averages what it gets."""
    if any(batch.unbatched for batch in run.current_batches()):
        return  # `DataLoader([graph])`
    for frame in run.flow.frames:
        if frame.function and named("models", "step", frame.function.definition.name):
            for score in filter(None, map(_sensitive, contents(value))):
                if score.site.calls[: len(frame.calls)] == frame.calls:
                    _record(run, score, node, logged=True)
