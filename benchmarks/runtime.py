"""The speed and memory of the exact-overlap check, and what `watch()` costs.

OMP_NUM_THREADS=1 python benchmarks/runtime.py
"""

import os
import statistics
import time
import tracemalloc

os.environ.setdefault("KERAS_BACKEND", "torch")

import keras
import numpy as np
import pandas as pd
import torch
import torchmetrics
import xgboost
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.preprocessing import StandardScaler
from torch.utils.data import DataLoader, TensorDataset

import runtime_checks as rc

ROUNDS = 60


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def overlap(layout, copies, interpolated=False):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1_000_000, 30)), (rng.random(1_000_000) < 0.05).astype(int)
    X[800_000 : 800_000 + copies], y[800_000 : 800_000 + copies] = X[:copies], y[:copies]
    frames = pd.DataFrame(X[:800_000]), pd.DataFrame(X[800_000:])
    parts = frames if layout == "frames" else (X[:800_000], X[800_000:])

    def check():
        try:
            rc.assert_no_leakage(*parts, y[:800_000], y[800_000:], interpolated=interpolated)
        except rc.ImbalanceError:
            assert copies
        else:
            assert not copies

    ours = min(seconds(check) for _ in range(5))
    merge = min(seconds(lambda: frames[1].merge(frames[0])) for _ in range(2))
    print(
        f"overlap, {layout}, {copies:,} copies, {interpolated=}: "
        f"{ours:.2f} s against {merge:.2f} s for a merge "
        f"({merge / ours:.0f} times); memory {peak_bytes(check) / X.nbytes:.0%} of the input"
    )


def grid_search(X, y):
    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), LogisticRegression())
    grid = {"logisticregression__C": [0.01, 0.1, 1, 10]}
    GridSearchCV(model, grid, scoring="f1").fit(X, y)


def training_loop(X, y):
    data = TensorDataset(torch.tensor(X, dtype=torch.float32), torch.tensor(y))
    model = torch.nn.Sequential(torch.nn.Linear(20, 64), torch.nn.ReLU(), torch.nn.Linear(64, 2))
    optimizer, loss = torch.optim.Adam(model.parameters()), rc.weighted_loss(y)
    loader = DataLoader(data, batch_size=32, shuffle=True)
    for _ in range(5):
        for inputs, targets in loader:
            optimizer.zero_grad()
            loss(model(inputs), targets).backward()
            optimizer.step()


def script_of_small_fits(X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    X_train, y_train = SMOTE(random_state=0).fit_resample(X_train, y_train)
    for model in (LogisticRegression(), RandomForestClassifier(10, random_state=0)):
        model.fit(X_train, y_train)
        classification_report(y_test, model.predict(X_test))
        roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])


def metrics_on_each_batch(X, y):
    metrics = [torchmetrics.Accuracy("binary"), torchmetrics.F1Score("binary")]
    model = torch.nn.Sequential(torch.nn.Linear(20, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
    data = TensorDataset(torch.tensor(X, dtype=torch.float32), torch.tensor(y))
    with torch.no_grad():
        for inputs, targets in DataLoader(data, batch_size=32):
            for metric in metrics:
                metric(model(inputs)[:, 0], targets)


def keras_fit(X, y):
    model = keras.Sequential([keras.layers.Dense(64, "relu"), keras.layers.Dense(1, "sigmoid")])
    model.compile("adam", "binary_crossentropy", metrics=["auc"])
    model.fit(X, y, class_weight={0: 1, 1: 19}, batch_size=64, verbose=0)


def native_booster(X, y):
    rows = xgboost.DMatrix(X, y)
    params = {"objective": "binary:logistic", "scale_pos_weight": 19, "nthread": 1}
    roc_auc_score(y, xgboost.train(params, rows, 50).predict(rows))


def overhead(work, X, y):
    def plain():
        work(X, y)

    def watched():
        with rc.watch(strict=True):
            work(X, y)

    watched()  # The first run imports the observers.
    pairs = []
    for turn in range(ROUNDS):
        order = (plain, watched) if turn % 2 else (watched, plain)
        times = {each: seconds(each) for each in order}
        pairs.append((times[plain], times[watched]))
    added = statistics.median(after / before - 1 for before, after in pairs)
    usual = statistics.median(before for before, _ in pairs)
    print(f"watch(), {work.__name__}: {added:+.1%} on {usual:.2f} s (median of {ROUNDS} pairs)")


WATCHED = (
    grid_search,
    script_of_small_fits,
    training_loop,
    metrics_on_each_batch,
    keras_fit,
    native_booster,
)


def main():
    for layout in ("arrays", "frames"):
        for copies in (0, 20_000):
            overlap(layout, copies)
    overlap("arrays", 0, interpolated=True)
    X, y = make_classification(4000, weights=[0.95], random_state=0)
    for work in WATCHED:
        overhead(work, X, y)


if __name__ == "__main__":
    main()
