"""Runs the fits of a comparison, sharing what the rows have in common."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from ..labels import Array
from ..remedies.goals import Goal, Predictions
from .candidates import NO_REMEDY, Skipped, obstacle
from .folds import Split

_SECONDS_WITHOUT_A_BAR = 2

Parts = list[tuple[Array, Predictions]]
"""Rows, by their place in the data, with what a model that never saw them says."""


class Data(NamedTuple):
    X: Any
    y: Array
    positive: Any
    """The label of the positive class."""
    transformers: list[Any]


class Task(NamedTuple):
    split: Split
    models: dict[str, Any]


def plan(splits: Iterable[Split], models: dict[str, Any], data: Data) -> list[Task]:
    """Rows stay together if they have transformers to share; apart, they spread over more cores."""
    batches = [models] if data.transformers else [{name: each} for name, each in models.items()]
    return [Task(split, batch) for batch in batches for split in splits]


def run(
    tasks: list[Task], data: Data, n_jobs: int | None, progress: bool | None
) -> tuple[dict[str, dict[int, Parts]], dict[str, Skipped]]:
    """Each row's predictions by fold, and why the rows that failed did."""
    from tqdm import tqdm

    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    predicted: dict[str, dict[int, Parts]] = defaultdict(lambda: defaultdict(list))
    skipped: dict[str, Skipped] = {}
    with tqdm(
        desc="comparing remedies",
        total=sum(len(task.models) for task in tasks),
        unit="fit",
        delay=_SECONDS_WITHOUT_A_BAR,
        leave=False,
        disable=not progress,
    ) as bar:
        results = Parallel(n_jobs, return_as="generator")(delayed(_fit)(t, data) for t in tasks)
        for outcomes, task in zip(results, tasks, strict=True):
            for name, outcome in outcomes.items():
                if isinstance(outcome, Skipped):
                    skipped.setdefault(name, outcome)
                else:
                    for fold, rows in task.split.tests.items():
                        predicted[name][fold].append((rows, outcome[fold]))
            bar.update(len(outcomes))
    return {name: folds for name, folds in predicted.items() if name not in skipped}, skipped


def joined(parts: Parts, X: Any, goal: Goal) -> Predictions:
    predictions = [each for _, each in parts]
    columns = {
        name: np.concatenate([getattr(each, name) for each in predictions])
        for name in ("is_positive", "scores", "is_flagged")
    }
    X = _safe_indexing(X, np.concatenate([rows for rows, _ in parts])) if goal.reads_rows else None
    return replace(predictions[0], X=X, **columns)  # type: ignore[arg-type]


def _fit(task: Task, data: Data) -> dict[str, dict[int, Predictions] | Skipped]:
    try:
        X, y, tests = _transformed(task.split, data)
    except Exception as error:
        return {name: _skip(name, error) for name in task.models}
    rare_rows = int(np.unique(y, return_counts=True)[1].min())
    outcomes: dict[str, dict[int, Predictions] | Skipped] = {}
    for name, model in task.models.items():
        if reason := obstacle(model, X, rare_rows):
            outcomes[name] = Skipped(reason)
            continue
        try:
            fitted = clone(model).fit(X, y)
            outcomes[name] = {
                fold: _predict(fitted, X_test, data.y[task.split.tests[fold]], data.positive)
                for fold, X_test in tests.items()
            }
        except Exception as error:
            outcomes[name] = _skip(name, error)
    return outcomes


def _transformed(split: Split, data: Data) -> tuple[Any, Array, dict[int, Any]]:
    X, y = _safe_indexing(data.X, split.train), data.y[split.train]
    tests = {fold: _safe_indexing(data.X, rows) for fold, rows in split.tests.items()}
    if not data.transformers:
        return X, y, tests
    steps = make_pipeline(*map(clone, data.transformers))
    X = steps.fit_transform(X, y)
    # Step by step, as a pipeline that ends in a stateless step does not count as fitted.
    for _, step in steps.steps:
        tests = {fold: step.transform(rows) for fold, rows in tests.items()}
    return X, y, tests


def _predict(model: Any, X: Any, y: Array, positive: Any) -> Predictions:
    column = int(positive == max(model.classes_))
    has_probabilities = hasattr(model, "predict_proba")
    if has_probabilities:
        scores = model.predict_proba(X)[:, column]
    else:
        scores = np.ravel(model.decision_function(X)) * (1 if column else -1)
    if not np.isfinite(scores).all():
        raise ValueError("the model's scores hold NaN or infinity")
    is_flagged = np.ravel(model.predict(X)) == positive
    return Predictions(y == positive, scores.astype(np.float64), is_flagged, has_probabilities)


def _skip(name: str, error: Exception) -> Skipped:
    """A remedy that fails is a row that says why. Without the plain model there is no table."""
    if name == NO_REMEDY:
        raise error
    message = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    if message.startswith("could not convert string"):
        return Skipped("it needs numbers, but the model is given text")
    return Skipped(message if len(message) < 300 else f"{message[:300]}...")
