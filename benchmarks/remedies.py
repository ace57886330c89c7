"""How often `compare_remedies` names a winner, and how fast it is.

python benchmarks/remedies.py winners [RUNS]
python benchmarks/remedies.py speed [JOBS]

`speed` compares it with a serial `cross_validate` loop over the same six rows and folds. Set
OMP_NUM_THREADS=1, so that the loop is serial. CPU time is given only for one job.
"""

import sys
import time

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from joblib.externals.loky import get_reusable_executor
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, precision_score
from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV, cross_validate
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import runtime_checks as rc

LINEAR, TREE = LogisticRegression(), DecisionTreeClassifier(min_samples_leaf=5)
RANKING, COSTS = {"scoring": "average_precision"}, {"cost_fp": 1, "cost_fn": 30}

CASES = {
    # The model, its rare and common rows, how far apart the classes lie, and the goal.
    "noise, logistic, F1": (LINEAR, 50, 950, 0, {}),
    "noise, logistic, balanced accuracy": (LINEAR, 50, 950, 0, {"scoring": "balanced_accuracy"}),
    "noise, logistic, average precision, 15 rare rows": (LINEAR, 15, 485, 0, RANKING),
    "noise, tree, ROC AUC": (TREE, 50, 450, 0, {"scoring": "roc_auc"}),
    "noise, tree, a miss costs 30": (TREE, 25, 750, 0, COSTS),
    "signal, logistic, average precision": (LINEAR, 50, 950, 1, RANKING),
    "signal, logistic, equal costs": (LINEAR, 50, 950, 1, {"cost_fp": 1, "cost_fn": 1}),
    "signal, logistic, even classes, accuracy": (LINEAR, 300, 300, 1, {"scoring": "accuracy"}),
    "a remedy helps: a miss costs 30, 20 rare rows": (LINEAR, 20, 980, 1, COSTS),
    "a remedy helps: a miss costs 30, 100 rare rows": (LINEAR, 100, 4900, 1, COSTS),
    "a remedy helps: F1, 100 rare rows": (LINEAR, 100, 4900, 1, {}),
}


def names_a_winner(model, rare, common, distance, goal, seed):
    y = np.repeat([0, 1], [common, rare])
    X = np.random.default_rng(seed).normal(size=(len(y), 3)) + distance * y[:, None]
    return rc.compare_remedies(model, X, y, random_state=seed, **goal).winner is not None


def winners(runs=200):
    for name, case in CASES.items():
        seeds = range(min(runs, 20) if name.startswith("a remedy helps") else runs)
        count = sum(names_a_winner(*case, seed) for seed in seeds)
        print(f"| {name} | {count} of {len(seeds)} |", flush=True)


def by_hand(earlier, model, X, y, cv):
    samplers = RandomUnderSampler(), RandomOverSampler(), SMOTE()
    rows = [
        make_pipeline(*earlier, model),
        TunedThresholdClassifierCV(make_pipeline(*earlier, model), scoring="f1"),
        make_pipeline(*earlier, clone(model).set_params(class_weight="balanced")),
        *(make_pipeline(*earlier, sampler, model) for sampler in samplers),
    ]
    scoring = {name: name for name in ("f1", "average_precision", "recall", "neg_brier_score")}
    scoring["precision"] = make_scorer(precision_score, zero_division=0)
    return [cross_validate(row, X, y, cv=cv, scoring=scoring) for row in rows]


def timed(function, *args, **options):
    start = np.array([time.perf_counter(), time.process_time()])
    function(*args, **options)
    return np.array([time.perf_counter(), time.process_time()]) - start


def speed(jobs=2):
    cv = StratifiedKFold(5, shuffle=True, random_state=0)
    cases = {
        "logistic, 2,000 rows": (2000, [StandardScaler()], LINEAR),
        "logistic, 200,000 rows": (200_000, [StandardScaler()], LINEAR),
        "forest, 5,000 rows": (5000, [], RandomForestClassifier(50)),
        "LightGBM, 20,000 rows": (20_000, [], LGBMClassifier(n_jobs=1, verbose=-1)),
    }
    compare = rc.compare_remedies
    for name, (rows, earlier, model) in cases.items():
        X, y = make_classification(rows, 20, n_informative=6, weights=[0.97], random_state=0)
        estimator = make_pipeline(*earlier, model)
        times = {"loop": timed(by_hand, earlier, model, X, y, cv)}
        times["1 job"] = timed(compare, estimator, X, y, cv=cv, progress=False)
        for state in ("new", "running") if jobs > 1 else ():
            wall, _ = timed(compare, estimator, X, y, cv=cv, progress=False, n_jobs=jobs)
            times[f"{jobs} {state} workers"] = wall, None
        get_reusable_executor(reuse=True).shutdown()
        print(name)
        for way, (wall, cpu) in times.items():
            used = f", CPU {cpu:6.2f} s ({times['loop'][1] / cpu:.1f}x)" if cpu else ""
            print(
                f"  {way:18} wall {wall:6.2f} s ({times['loop'][0] / wall:.1f}x){used}", flush=True
            )


if __name__ == "__main__":
    {"winners": winners, "speed": speed}[sys.argv[1]](*map(int, sys.argv[2:]))
