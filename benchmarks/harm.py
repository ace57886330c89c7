"""Measure the harm figures of the rule pages: `python benchmarks/harm.py [CODE ...]`.

Each rule has one function, which takes a seed and yields rows: a label, and figures by name. A
figure is printed as its mean over the seeds, with the lowest and highest value in brackets.
"""

import os
import sys
from functools import partial

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from lightgbm import LGBMClassifier
from scipy.stats import hypergeom
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, train_test_split
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, WeightedRandomSampler

SEEDS = range(5)
ROWS, FRESH_ROWS = 4000, 20_000
RATIO = 19  # Negatives for each positive, at 5% positives.
WEIGHTS = {0: 1, 1: RATIO}


def data(seed, shares=(0.95, 0.05)):
    """The rows to work with and the fresh rows: `X, X_new, y, y_new`."""
    X, y = make_classification(
        ROWS + FRESH_ROWS,
        n_features=20,
        n_informative=8,
        n_classes=len(shares),
        weights=list(shares),
        flip_y=0,
        random_state=seed,
    )
    return train_test_split(X, y, train_size=ROWS, stratify=y, random_state=seed)


def logistic(**options):
    return LogisticRegression(max_iter=1000, **options)


def forest(seed, **options):
    return RandomForestClassifier(25, random_state=seed, **options)


def network(seed, X, y, loss=F.cross_entropy, outputs=2, sampler=None):
    """Train a small network, and return the function from rows to its logits."""
    torch.manual_seed(seed)
    X, y = torch.tensor(X).float(), torch.tensor(y)
    model = torch.nn.Sequential(
        torch.nn.Linear(X.shape[1], 32), torch.nn.ReLU(), torch.nn.Linear(32, outputs)
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    loader = DataLoader(range(len(y)), batch_size=128, sampler=sampler, shuffle=sampler is None)
    for _ in range(10):
        for rows in loader:
            optimizer.zero_grad()
            loss(model(X[rows]), y[rows]).backward()
            optimizer.step()
    return lambda rows: model(torch.tensor(rows).float()).detach().numpy()


def network_scores(seed, shares=(0.95, 0.05), **options):
    """The scores on fresh rows of a network with two outputs."""
    X, X_new, y, y_new = data(seed, shares)
    return scores(y_new, network(seed, X, y, **options)(X_new).argmax(1))


def one_logit_scores(seed, loss, shares=(0.95, 0.05)):
    """The same for one output, whose `loss` gets flat logits and float labels."""
    X, X_new, y, y_new = data(seed, shares)
    model = network(seed, X, y, lambda z, t: loss(z[:, 0], t.float()), outputs=1)
    return scores(y_new, model(X_new)[:, 0] > 0)


def scores(y, predicted):
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        y, predicted, average="binary", zero_division=0
    )
    return {"precision": precision, "recall": recall, "F1": f1, "flagged": predicted.mean()}


def ranking(y, score):
    return {
        "ROC AUC": metrics.roc_auc_score(y, score),
        "average precision": metrics.average_precision_score(y, score),
    }


def split_leak(seed, X, y, X_new, y_new):
    """The F1 that a forest reports on a quarter of these rows, and its F1 on fresh ones."""
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=seed)
    model = forest(seed).fit(X, y)
    return {
        "reported F1": metrics.f1_score(y_test, model.predict(X_test)),
        "fresh F1": metrics.f1_score(y_new, model.predict(X_new)),
    }


def class_sampler(y, **options):
    return WeightedRandomSampler((1 / np.bincount(y))[y], len(y), **options)


def focal(ce):
    return (1 - torch.exp(-ce)) ** 2 * ce


def imb001(seed):
    X, X_new, y, y_new = data(seed)
    for sampler in SMOTE, RandomOverSampler, RandomUnderSampler:
        resampled = sampler(random_state=seed).fit_resample(X, y)
        yield sampler.__name__, split_leak(seed, *resampled, X_new, y_new)


def imb002(seed):
    X, X_new, y, y_new = data(seed)
    answers = {"logistic": logistic().fit(X, y).predict(X_new), "constant": np.zeros_like(y_new)}
    for name, predicted in answers.items():
        accuracy = metrics.accuracy_score(y_new, predicted)
        yield name, {"accuracy": accuracy, "recall": metrics.recall_score(y_new, predicted)}
    y = np.repeat([0, 1], [99, 1])
    yield "constant, 1% positives", {"weighted F1": metrics.f1_score(y, 0 * y, average="weighted")}


def imb003(seed):
    X, X_new, y, y_new = data(seed)
    resampled = SMOTE(random_state=seed).fit_resample(X, y)
    for name, make in {"logistic": logistic, "forest": partial(forest, seed)}.items():
        for remedy, weights in {"SMOTE": None, "SMOTE and weights": WEIGHTS}.items():
            model = make(class_weight=weights).fit(*resampled)
            yield f"{name}, {remedy}", scores(y_new, model.predict(X_new))
    weighted = torch.nn.CrossEntropyLoss(torch.tensor([1.0, RATIO]))
    for remedy, loss in {"sampler": F.cross_entropy, "sampler and weights": weighted}.items():
        yield f"network, {remedy}", network_scores(seed, loss=loss, sampler=class_sampler(y))


def imb004(seed):
    """Exact, so the seed plays no part."""
    yield "10 positives in 1,000 rows", {"chance of none": hypergeom(1000, 10, 200).pmf(0)}
    for positives in 200, 5000:
        rows = 20 * positives
        low, high = hypergeom(rows, positives, rows // 5).interval(0.95)
        yield f"{positives:,} positives in {rows:,} rows", {"95% get from": low, "to": high}


def imb005(seed):
    X, X_new, y, y_new = data(seed)
    model = logistic(class_weight="balanced").fit(X, y)
    X_even, y_even = RandomUnderSampler(random_state=seed).fit_resample(X_new, y_new)
    yield "undersampled test set", scores(y_even, model.predict(X_even))
    yield "real class shares", scores(y_new, model.predict(X_new))


def imb006(seed):
    X, X_new, y, y_new = data(seed)
    models = {
        "logistic": logistic(),
        "weighted logistic": logistic(class_weight="balanced"),
        "the same, calibrated": CalibratedClassifierCV(logistic(class_weight="balanced")),
        "weighted LightGBM": LGBMClassifier(class_weight="balanced", n_jobs=1, verbose=-1),
        "oversampled forest": make_pipeline(RandomOverSampler(random_state=seed), forest(seed)),
        "undersampled forest": make_pipeline(RandomUnderSampler(random_state=seed), forest(seed)),
    }
    for name, model in models.items():
        p = model.fit(X, y).predict_proba(X_new)[:, 1]
        # A miss costs 10 and a false alarm 1, so an alarm pays from a risk of 1 in 11.
        cost = np.where(p > 1 / 11, 1 - y_new, 10 * y_new).mean()
        corrected = p / (p + RATIO * (1 - p))
        yield name, {"mean risk": p.mean(), "cost": cost, "risk by the formula": corrected.mean()}


def imb007(seed):
    X, X_new, y, y_new = data(seed)
    X_even, y_even = SMOTE(random_state=seed).fit_resample(X, y)
    pipeline = make_pipeline(SMOTE(random_state=seed), forest(seed))
    f1 = partial(cross_val_score, cv=3, scoring="f1")
    yield "SMOTE, then 3 folds", {"F1": f1(forest(seed), X_even, y_even).mean()}
    yield "SMOTE inside each fold", {"F1": f1(pipeline, X, y).mean()}
    yield "fresh rows", {"F1": metrics.f1_score(y_new, pipeline.fit(X, y).predict(X_new))}

    import keras

    def share(labels, _):
        return labels

    # The label here says whether SMOTE made the row, so that Keras itself counts those rows.
    synthetic = np.arange(len(y_even))[:, None] >= len(y)
    model = keras.Sequential([keras.layers.Dense(1)])
    model.compile(loss="mse", metrics=[share])
    run = model.fit(X_even, 1.0 * synthetic, batch_size=ROWS, validation_split=0.2, verbose=0)
    yield "Keras' validation_split=0.2", {"synthetic share": run.history["val_share"][0]}


def imb008(seed):
    X, X_new, y, y_new = data(seed)
    copies = np.repeat(X[y == 1], 3, axis=0)
    copies += np.random.default_rng(seed).normal(0, 0.1 * X.std(axis=0), copies.shape)
    X, y = np.concatenate([X, copies]), np.concatenate([y, np.ones(len(copies), int)])
    yield "three jittered copies of each positive", split_leak(seed, X, y, X_new, y_new)


def imb009(seed):
    # Texts of 20 random words out of 500. Each positive holds one of 10 telling words.
    rng = np.random.default_rng(seed)
    words, labels = rng.permutation(500), np.repeat([0, 1], [3800, 200])
    texts = rng.choice(words[10:], (len(labels), 20))
    texts[labels == 1, rng.integers(20, size=200)] = rng.choice(words[:10], 200)
    pixels, digits = load_digits(return_X_y=True)
    problems = {
        "token ids": (texts, labels, lambda X: np.stack([np.bincount(t, None, 500) for t in X])),
        "digit images, 8 or not": (pixels, digits == 8, lambda X: X / 16),
    }
    for name, (X, y, encode) in problems.items():
        X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=seed)
        for sampler in SMOTE, RandomOverSampler:
            X_even, y_even = sampler(random_state=seed).fit_resample(X, y)
            score = logistic().fit(encode(X_even), y_even).decision_function(encode(X_test))
            yield f"{name}, {sampler.__name__}", ranking(y_test, score)


def imb010(seed):
    X, X_new, y, y_new = data(seed)
    p = logistic().fit(X, y).predict_proba(X_new)[:, 1]
    for positives in 10, 50, 250:
        gaps = []
        for draw in range(20):
            p_test, p_rest, y_test, y_rest = train_test_split(
                p, y_new, train_size=20 * positives, stratify=y_new, random_state=draw
            )
            precision, recall, thresholds = metrics.precision_recall_curve(y_test, p_test)
            f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
            gaps.append(f1.max() - metrics.f1_score(y_rest, p_rest >= thresholds[f1.argmax()]))
        yield f"{positives} positives in the test set", {"F1 too high by": np.mean(gaps)}


def imb011(seed):
    X, X_new, y, y_new = data(seed)
    for name, weight in {"inverted": 1 / RATIO, "none": 1, "right": RATIO}.items():
        yield name, scores(y_new, logistic(class_weight={0: 1, 1: weight}).fit(X, y).predict(X_new))


def imb012(seed):
    _, _, y, _ = data(seed)
    samplers = {
        "one weight for each example": class_sampler(y),
        "one weight for each class": WeightedRandomSampler(1 / np.bincount(y), len(y)),
        "no replacement": class_sampler(y, replacement=False),
    }
    for name, sampler in samplers.items():
        yield name, network_scores(seed, sampler=sampler)


def imb013(seed):
    ce, weights = partial(F.cross_entropy, reduction="none"), torch.tensor([1.0, RATIO])
    losses = {
        "plain cross-entropy": F.cross_entropy,
        "right, no weights": lambda z, t: focal(ce(z, t)).mean(),
        "reduced first": lambda z, t: focal(ce(z, t).mean()),
        "right, weights afterwards": lambda z, t: (weights[t] * focal(ce(z, t))).mean(),
        "weighted first": lambda z, t: focal(ce(z, t, weight=weights)).mean(),
    }
    for name, loss in losses.items():
        yield name, network_scores(seed, loss=loss)


def imb014(seed):
    X, X_new, y, y_new = data(seed)
    resampled = SMOTE(random_state=seed).fit_resample(X, y)
    for name, rows in {"SMOTE unused": (X, y), "SMOTE used": resampled}.items():
        yield name, scores(y_new, logistic().fit(*rows).predict(X_new))


def imb015(seed):
    X, X_new, y, y_new = data(seed)
    predicted = logistic(class_weight="balanced").fit(X, y).predict(X_new)
    for metric in metrics.recall_score, metrics.balanced_accuracy_score:
        right, swapped = metric(y_new, predicted), metric(predicted, y_new)
        yield metric.__name__, {"right": right, "swapped": swapped}


def imb016(seed):
    X, X_new, y, y_new = data(seed)
    model = forest(seed).fit(X, y)
    yield "from scores", ranking(y_new, model.predict_proba(X_new)[:, 1])
    yield "from labels", ranking(y_new, model.predict(X_new))


def imb017(seed):
    X, X_new, y, y_new = data(seed, (0.99, 0.01))
    yield "1% positives", ranking(y_new, logistic().fit(X, y).decision_function(X_new))


def imb018(seed):
    X, X_new, y, y_new = data(seed)
    y, predicted = y_new[:2560], network(seed, X, y)(X_new[:2560]).argmax(1)
    rows, by_class = np.arange(len(y)), np.argsort(y, kind="stable")
    batchings = {
        "pooled": [rows],
        **{f"batches of {size}": rows.reshape(-1, size) for size in (16, 32, 256)},
        "batches of 32, sorted by class": by_class.reshape(-1, 32),
    }
    for name, batches in batchings.items():
        f1 = [metrics.f1_score(y[batch], predicted[batch], zero_division=0) for batch in batches]
        yield name, {"F1": np.mean(f1)}


def imb019(seed):
    X, X_new, y, y_new = data(seed)
    predicted = forest(seed).fit(X, y).predict(X_new)
    tn, fp, fn, tp = metrics.confusion_matrix(y_new, predicted).ravel()
    yield "right", {"recall": tp / (tp + fn)}
    yield "row 0", {"recall": tn / (tn + fp)}
    yield "unpacked as tp, fp, fn, tn", {"recall": tn / (tn + fn)}
    yield "divided by the column", {"recall": tp / (tp + fp)}


def imb020(seed):
    bce = F.binary_cross_entropy_with_logits
    for share in 0.5, 0.05, 0.01:
        for name, loss in {"logits": bce, "sigmoid": lambda z, t: bce(z.sigmoid(), t)}.items():
            yield f"{share:.0%} positives, {name}", one_logit_scores(seed, loss, (1 - share, share))


def imb021(seed):
    ratio = torch.tensor(float(RATIO))
    yield "no weight", one_logit_scores(seed, torch.nn.BCEWithLogitsLoss())
    yield "weight", one_logit_scores(seed, torch.nn.BCEWithLogitsLoss(weight=ratio))
    yield "pos_weight", one_logit_scores(seed, torch.nn.BCEWithLogitsLoss(pos_weight=ratio))


def imb022(seed):
    def loss(z, t, positive, negative):
        ce = F.binary_cross_entropy_with_logits(z, t, reduction="none")
        return (torch.where(t == 1, positive, negative) * focal(ce)).mean()

    yield "no alpha", one_logit_scores(seed, partial(loss, positive=1.0, negative=1.0))
    for alpha in 0.25, 0.9:
        for name, negative in {"for all": alpha, "by class": 1 - alpha}.items():
            with_alpha = partial(loss, positive=alpha, negative=negative)
            yield f"{alpha} {name}", one_logit_scores(seed, with_alpha)


def imb023(seed):
    X, X_new, y, y_new = data(seed, (0.15, 0.02, 0.75, 0.08))
    counts = pd.Series(y).value_counts()
    orders = {"label order": counts.sort_index(), "value_counts order": counts, "none": counts**0}
    for name, sizes in orders.items():
        loss = torch.nn.CrossEntropyLoss(1 / torch.tensor(sizes.to_list()))
        predicted = network(seed, X, y, loss, outputs=4)(X_new).argmax(1)
        yield name, {"recall of the rarest class": (predicted[y_new == 1] == 1).mean()}


def imb024(seed):
    X, X_new, y, y_new = data(seed)
    model = forest(seed).fit(X, y)
    p, predicted = model.predict_proba(X_new), model.predict(X_new)
    for label in 1, 0:
        yield f"column {label}", {"ROC AUC": metrics.roc_auc_score(y_new, p[:, label])}
        yield f"positive label {label}", {"F1": metrics.f1_score(y_new, predicted, pos_label=label)}


def imb025(seed):
    X, X_new, y, y_new = data(seed)
    bce = torch.nn.BCEWithLogitsLoss()
    logits = network(seed, X, y, lambda z, t: bce(z[:, 0], t.float()), outputs=1)(X_new)
    for name, predicted in {"threshold": logits[:, 0] > 0, "argmax": logits.argmax(1)}.items():
        accuracy = metrics.accuracy_score(y_new, predicted)
        yield name, {"accuracy": accuracy, "recall": metrics.recall_score(y_new, predicted)}


EXPERIMENTS = {name.upper(): run for name, run in globals().items() if name.startswith("imb0")}


def summary(values):
    low, high = min(values), max(values)
    if low == high:
        return f"{round(low, 4):g}"
    return f"{np.mean(values):.4f} [{low:.2f}, {high:.2f}]"


def report(code):
    runs = [dict(EXPERIMENTS[code](seed)) for seed in SEEDS]
    print(code)
    for label, figures in runs[0].items():
        cells = (f"{name} {summary([run[label][name] for run in runs])}" for name in figures)
        print(f"  {label}: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    codes = [code.upper() for code in sys.argv[1:]] or list(EXPERIMENTS)
    if unknown := [code for code in codes if code not in EXPERIMENTS]:
        sys.exit(f"No experiment for {', '.join(unknown)}. Choose from {', '.join(EXPERIMENTS)}.")
    os.environ["KERAS_BACKEND"] = "torch"
    # The order of a sum depends on the number of threads, and training magnifies the difference.
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for code in codes:
            report(code)
